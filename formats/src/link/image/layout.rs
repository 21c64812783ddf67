//! How a linked file is arranged, where a linker is free to choose.

use super::HashShapes;

/// The choices that do not change what a file means. The default is what LLD does, but for `pad_relro`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// Names of sections, tables included. Any other section goes where its kind belongs.
    pub section_order: Vec<Vec<u8>>,
    /// Local symbols that come first in `.symtab`.
    pub local_order: Vec<usize>,
    /// Symbols whose slots come first in `.got`.
    pub got_order: Vec<usize>,
    /// Adds `.relro_padding`.
    pub pad_relro: bool,
    pub hashes: HashShapes,
    pub quirks: Vec<Quirk>,
}

/// A way in which older linkers differ from LLD 22.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    /// The header's entry point is the start of `.text`.
    EntryAtText,
    /// Each segment starts on a new page of the file.
    SeparatePages,
    /// What is read-only after relocation shares a segment with other writable data.
    OneWritableSegment,
    /// `PT_GNU_RELRO` does not extend to the end of its page.
    ExactRelro,
    /// Local symbols of one name share its bytes in `.strtab`.
    SharedNames,
    /// `.hash` has no entry size, and its chains run from the first symbol to the last.
    ForwardHashChains,
    /// Notes are loaded, but their section headers have neither that flag nor an address.
    UnmarkedNotes,
}

impl Layout {
    pub(super) fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }
}
