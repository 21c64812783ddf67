//! Clang's offload bundles, the fat binaries of HIP: alone or inside a host program, plain or compressed.

mod compressed;
mod plain;
mod read;
mod replace;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

pub use compressed::{Compression, Method};
pub use replace::replace;

use crate::elf::{self, File, abi};

const HOST_SECTION: &[u8] = b".hip_fatbin";

/// HIP aligns the entries of a bundle to this, and other users of the format to less.
const HIP_ALIGNMENT: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("no offload bundle found")]
    NotABundle,
    #[error("damaged offload bundle: {0}")]
    Damaged(String),
    #[error("a bundle would expand to {0} bytes; the most is 4 GiB, and for a whole file 1000 times its size")]
    ExpandsTooFar(u64),
    #[error("no code object matches; there are: {}", .available.join(", "))]
    NoMatch { available: Vec<String> },
    #[error("several code objects match: {}", .matching.join(", "))]
    Ambiguous { matching: Vec<String> },
    #[error("the new code object does not suit its place: {0}")]
    Unsuitable(String),
    #[error("the bundle would take {needed} bytes, and the host file has room for {room}")]
    DoesNotFit { needed: usize, room: usize },
    #[error(transparent)]
    Elf(#[from] elf::Error),
}

#[derive(Clone, Debug)]
pub struct Bundle<'a> {
    /// Its position among the file's bundles, from 0.
    pub number: usize,
    /// Its bytes in the file.
    pub range: Range<usize>,
    pub compression: Option<Compression>,
    pub entries: Vec<Entry>,
    /// Decompressed.
    contents: Cow<'a, [u8]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    pub id: String,
    /// Its bytes in the decompressed bundle.
    pub range: Range<usize>,
}

impl Entry {
    /// Such as `gfx90a:xnack-`. The host's entry has none.
    pub fn target(&self) -> Option<&str> {
        self.id.find("-gfx").map(|dash| &self.id[dash + 1..])
    }
}

impl Bundle<'_> {
    pub fn code(&self, entry: &Entry) -> &[u8] {
        &self.contents[entry.range.clone()]
    }
}

/// Whether the file is a bundle, or a host program with bundles in it.
pub fn is_bundle(file: &[u8]) -> bool {
    area(file).is_some()
}

/// The part of the file in which bundles lie.
fn area(file: &[u8]) -> Option<Range<usize>> {
    if starts_bundle(file) {
        return Some(0..file.len());
    }
    let host = File::read(file).ok().filter(|host| host.machine != abi::EM_AMDGPU)?;
    let section = host.section_named(HOST_SECTION).filter(|section| !section.data.is_empty())?;
    let start = section.header.sh_offset as usize;
    Some(start..start + section.data.len())
}

fn starts_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(plain::MAGIC) || bytes.starts_with(compressed::MAGIC)
}

/// Where the next bundle starts, at `from` or after the padding that follows it.
fn next_start(file: &[u8], from: Range<usize>) -> Option<usize> {
    let first_bytes = memchr::memchr2_iter(plain::MAGIC[0], compressed::MAGIC[0], &file[from.clone()]);
    first_bytes.map(|offset| from.start + offset).find(|&start| starts_bundle(&file[start..from.end]))
}

/// The file's bundles. An error ends the list.
pub fn bundles(file: &[u8]) -> Result<impl Iterator<Item = Result<Bundle<'_>, Error>>, Error> {
    Selection::default().bundles(file)
}

/// Makes a bundle of IDs and their code. clang puts an empty entry for the host first.
///
/// ```
/// use gcnkit_formats::bundle::{self, Selection};
///
/// let entries = [("host-x86_64-unknown-linux-gnu-", &b""[..]), ("hipv4-amdgcn-amd-amdhsa--gfx90a", b"code")];
/// let file = bundle::write(&entries, None)?;
/// let (bundle, entry) = Selection { target: Some("gfx90a".into()), bundle: None }.find(&file)?;
/// assert_eq!(bundle.code(&entry), b"code");
/// # Ok::<(), bundle::Error>(())
/// ```
pub fn write(entries: &[(&str, &[u8])], compression: Option<Compression>) -> Result<Vec<u8>, Error> {
    pack(entries, HIP_ALIGNMENT, compression)
}

fn pack(entries: &[(&str, &[u8])], alignment: usize, compression: Option<Compression>) -> Result<Vec<u8>, Error> {
    let packed = plain::write(entries, alignment);
    match compression {
        Some(compression) => compressed::write(&packed, compression),
        None => Ok(packed),
    }
}

/// Narrows down a file's code objects.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// A GPU with the features that matter, such as `gfx90a` or `gfx90a:xnack-`.
    pub target: Option<String>,
    pub bundle: Option<usize>,
}

impl Selection {
    /// The bundles that may hold selected code. An error ends the list.
    pub fn bundles<'a>(
        &self,
        file: &'a [u8],
    ) -> Result<impl Iterator<Item = Result<Bundle<'a>, Error>> + use<'a>, Error> {
        read::bundles(file, self.bundle)
    }

    pub fn matches(&self, bundle: &Bundle, entry: &Entry) -> bool {
        let Some(actual) = entry.target().filter(|_| !entry.range.is_empty()) else { return false };
        let has_all = |wanted: &str| wanted.split(':').all(|part| actual.split(':').any(|has| has == part));
        self.bundle.is_none_or(|number| number == bundle.number) && self.target.as_deref().is_none_or(has_all)
    }

    /// The one code object that is selected.
    pub fn find<'a>(&self, file: &'a [u8]) -> Result<(Bundle<'a>, Entry), Error> {
        self.find_where(file, |_| true)
    }

    /// The one code object that is selected and whose bytes pass a test.
    pub fn find_where<'a>(&self, file: &'a [u8], test: impl Fn(&[u8]) -> bool) -> Result<(Bundle<'a>, Entry), Error> {
        let mut found = None;
        let mut matching = Vec::new();
        for bundle in self.bundles(file)? {
            let bundle = bundle?;
            let is_match = |entry: &&Entry| self.matches(&bundle, entry) && test(bundle.code(entry));
            let mut entries: Vec<Entry> = bundle.entries.iter().filter(is_match).cloned().collect();
            // `gfx90a` means the entry of just that name, if there is one beside `gfx90a:xnack+`.
            if entries.iter().any(|entry| entry.target() == self.target.as_deref()) {
                entries.retain(|entry| entry.target() == self.target.as_deref());
            }
            matching
                .extend(entries.iter().filter_map(Entry::target).map(|it| format!("{it} in bundle {}", bundle.number)));
            found = entries.pop().map(|entry| (bundle, entry)).or(found);
        }
        match found {
            _ if matching.len() > 1 => Err(Error::Ambiguous { matching }),
            Some(found) => Ok(found),
            None => Err(Error::NoMatch { available: targets(file)? }),
        }
    }
}

/// Those of all bundles, in order and each once.
fn targets(file: &[u8]) -> Result<Vec<String>, Error> {
    let mut targets = BTreeSet::new();
    for bundle in bundles(file)? {
        targets.extend(bundle?.entries.iter().filter_map(|entry| entry.target().map(str::to_owned)));
    }
    Ok(targets.into_iter().collect())
}
