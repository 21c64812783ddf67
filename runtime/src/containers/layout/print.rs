//! Prints a recipe as `.elf_*` directives.

use gcnkit_formats::elf::Header;
use gcnkit_formats::recipe::{Alias, GnuHashShape, Name, Piece, Recipe};

use super::QUIRK_NAMES;
use crate::Target;
use crate::disassembler::listing::{is_word, put_string};

const LINE_WIDTH: usize = 120;
const BYTES_PER_LINE: usize = 24;

/// Appends a name as a word, or else as a string.
pub fn put_name(name: &[u8], out: &mut Vec<u8>) {
    if is_word(name) { out.extend_from_slice(name) } else { put_string(name, out) }
}

pub fn print(recipe: &Recipe, target: &Target) -> Vec<u8> {
    let mut text = Text(b"\n// How the file is laid out. Sizes and addresses are computed.\n".to_vec());
    text.line(format!(".elf_type {}", if recipe.is_linked { "linked" } else { "relocatable" }));
    if let Some(Header { is_64, os_abi, abi_version, flags }) = recipe.header {
        let class = if is_64 { 64 } else { 32 };
        text.line(format!(
            ".elf_header elf{class}, {os_abi}, {abi_version}, {flags:#x}, \"{}\" // in place of this target's",
            target.id()
        ));
    }
    if let Some(is_implicit) = recipe.implicit_addends {
        text.line(format!(".elf_relocations {}", if is_implicit { "rel" } else { "rela" }));
    }
    text.linker_choices(recipe);
    text.list(".elf_sections", &recipe.sections);
    text.list(".elf_symbols", &recipe.symbols);
    text.list(".elf_local_symbols", &recipe.locals);
    text.list(".elf_got", &recipe.got);
    recipe.aliases.iter().for_each(|alias| text.alias(alias));
    text.original(recipe);
    text.0
}

struct Text(Vec<u8>);

impl Text {
    fn line(&mut self, line: impl AsRef<[u8]>) {
        self.0.extend(line.as_ref().iter().chain(b"\n"));
    }

    fn string(&mut self, directive: &str, string: &[u8]) {
        self.0.extend(directive.bytes().chain(*b" "));
        put_string(string, &mut self.0);
        self.0.push(b'\n');
    }

    fn list(&mut self, directive: &str, names: &[Name]) {
        let mut line = Vec::new();
        for name in names {
            if !line.is_empty() && line.len() + name.len() + 2 > LINE_WIDTH {
                self.line(std::mem::take(&mut line));
            }
            line.extend(if line.is_empty() { format!("{directive} ") } else { ", ".into() }.bytes());
            put_name(name, &mut line);
        }
        if !line.is_empty() {
            self.line(line);
        }
    }

    fn linker_choices(&mut self, recipe: &Recipe) {
        let quirks = QUIRK_NAMES.iter().filter(|(quirk, _)| recipe.quirks.contains(quirk));
        self.list(".elf_quirks", &quirks.map(|&(_, name)| name.into()).collect::<Vec<_>>());
        if let Some(soname) = &recipe.soname {
            self.string(".elf_soname", soname);
        }
        if recipe.symbolic {
            self.line(".elf_symbolic");
        }
        if let Some(buckets) = recipe.hashes.buckets {
            self.line(format!(".elf_hash {buckets}"));
        }
        if let Some(GnuHashShape { buckets, filter_words, shift }) = recipe.hashes.gnu {
            self.line(format!(".elf_gnu_hash {buckets}, {filter_words}, {shift}"));
        }
    }

    fn alias(&mut self, alias: &Alias) {
        self.0.extend(b".elf_alias ");
        put_name(&alias.label, &mut self.0);
        self.0.extend(b", ");
        put_string(&alias.name, &mut self.0);
        let attributes = alias
            .attributes
            .map(|(kind, binding, visibility)| format!(", {}, {}, {}", kind.0, binding.0, visibility.0));
        self.line(attributes.unwrap_or_default());
    }

    /// What holds only as long as nothing is edited.
    fn original(&mut self, recipe: &Recipe) {
        if let Some(fingerprint) = recipe.fingerprint {
            self.line(format!(".elf_fingerprint {fingerprint:#018x} // tells whether an edit has made anything stale"));
        }
        if let Some(reason) = &recipe.frozen {
            self.string(".elf_frozen", reason.as_bytes());
        }
        for piece in &recipe.delta {
            match piece {
                Piece::Copy { offset, size } => self.line(format!(".elf_copy {offset:#x}, {size:#x}")),
                Piece::Bytes(bytes) => bytes.chunks(BYTES_PER_LINE).for_each(|line| self.string(".elf_bytes", line)),
            }
        }
    }
}
