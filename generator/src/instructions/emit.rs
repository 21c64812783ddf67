//! Writes the arrays as Rust.

use codegen::Scope;
use databake::{Bake, BakeSize, CrateEnv, TokenStream, quote};
use indexmap::IndexSet;
use zerocopy::{Immutable, IntoBytes};

use super::Tables;
use super::arrays::Arrays;
use super::groups::Groups;
use super::index::Mnemonics;
use super::model::{self, Field, InstructionSet, Piece, Span, Syntax, Text};
use crate::emit::{StringPool, emit_array, emit_value};

// Most pieces and fields are absent, and naming those shortens the build.
impl Bake for Piece {
    fn bake(&self, _: &CrateEnv) -> TokenStream {
        let Self { mask, word, turn } = self;
        if *self == Self::default() {
            quote!(NO_PIECE)
        } else {
            quote!(Piece { mask: #mask, word: #word, turn: #turn })
        }
    }
}

impl Bake for Field {
    fn bake(&self, environment: &CrateEnv) -> TokenStream {
        let (pieces, holds) = (self.pieces.bake(environment), self.holds);
        if *self == Self::default() { quote!(NO_FIELD) } else { quote!(Field { pieces: #pieces, holds: #holds }) }
    }
}

// Deriving `Bake` needs this trait on every field.
impl BakeSize for Piece {
    fn borrows_size(&self) -> usize {
        0
    }
}

impl BakeSize for Field {
    fn borrows_size(&self) -> usize {
        0
    }
}

fn array(scope: &mut Scope, name: &str, item_type: &str, items: &[impl Bake]) {
    emit_array(scope, &format!("pub(super) static {name}"), item_type, items);
}

/// Writes an array as its bytes, which rustc takes in far quicker than as many expressions.
fn packed_array<T: IntoBytes + Immutable>(scope: &mut Scope, name: &str, item_type: &str, items: &[T]) {
    let (length, bytes) = (items.len(), items.as_bytes().escape_ascii());
    scope.raw(format!("pub(super) static {name}: [{item_type}; {length}] = zerocopy::transmute!(*b\"{bytes}\");"));
}

/// Gives a type one constant for each name, in order.
fn constants<'a>(scope: &mut Scope, owner: &str, names: impl Iterator<Item = &'a str>) {
    let block = scope.new_impl(owner);
    for (index, name) in names.enumerate() {
        block.associate_const(name.to_uppercase(), "Self", format!("Self({index})"), "pub");
    }
}

/// For each name that an instruction has had, the span of all its names.
fn renamings(tables: &Tables, mnemonics: &Mnemonics, arrays: &mut Arrays) -> Vec<Span> {
    let listed = tables.vocabulary.renamed.iter().map(|names| names.split_whitespace().collect());
    let aliases = tables.sets.iter().flat_map(|set| &set.aliases).map(|(alias, name)| vec![*alias, *name]);
    let families: IndexSet<Vec<&str>> = listed.chain(aliases).collect();
    let numbers = |names: &Vec<&str>| names.iter().filter_map(|name| mnemonics.number(name)).collect::<Vec<_>>();
    families.iter().map(|names| arrays.shorts.run(&numbers(names))).collect()
}

/// Mnemonics have a hash function of their own, which `phf::Map` does not allow.
fn emit_name_maps(scope: &mut Scope, tables: &Tables, arrays: &Arrays) {
    let mut strings = StringPool::default();
    strings.emit_map(scope, "SET_INDICES", "u8", tables.sets.iter().map(|set| set.name).zip(0_u8..));
    let flags = arrays.spellings.items.iter().filter(|spelling| spelling.syntax == Syntax::Flag(1));
    let keywords =
        flags.map(|flag| String::from_utf8_lossy(Span(flag.keyword.0, flag.keyword.1).of(&arrays.text.items)));
    let keywords: IndexSet<_> = keywords.collect();
    strings.emit_map(scope, "FLAG_KEYWORDS", "()", keywords.into_iter().map(|keyword| (keyword, ())));
    strings.emit(scope);
}

pub fn rust(
    tables: &Tables,
    sets: &[InstructionSet],
    mnemonics: &Mnemonics,
    groups: &Groups,
    mut arrays: Arrays,
) -> String {
    let mut texts = |names: &mut dyn Iterator<Item = &&str>| names.map(|name| arrays.text(name)).collect::<Vec<Text>>();

    let group_names = texts(&mut groups.names.iter());
    let table_names = texts(&mut tables.name_tables.iter());
    let suffix_texts = texts(&mut tables.vocabulary.suffixes.iter());
    let mnemonic_names: Vec<_> = mnemonics.names.iter().map(|name| arrays.padded_text(name)).collect();
    let renamings = renamings(tables, mnemonics, &mut arrays);

    let mut scope = Scope::new();
    for source in model::SOURCE {
        scope.raw(source);
    }
    constants(&mut scope, "Group", groups.names.iter().copied());
    constants(&mut scope, "NameTable", tables.name_tables.iter().copied());

    let module = scope.new_module("arrays");
    module.import("super", "*");
    let data = module.scope();
    data.raw("const NO_PIECE: Piece = Piece { mask: 0, word: 0, turn: 0 };");
    data.raw("const NO_FIELD: Field = Field { pieces: [NO_PIECE; 3], holds: 0 };");
    // The packed arrays have the byte order of the machine that builds them.
    data.raw(format!("const _: () = assert!(cfg!(target_endian = \"little\") == {});", cfg!(target_endian = "little")));
    let text = String::from_utf8_lossy(&arrays.text.items).into_owned() + &" ".repeat(model::TEXT_BLOCK);
    emit_value(data, "pub(super) static TEXT", "&str", &text.as_str());
    // As an array, its length is a constant.
    data.raw(format!("pub(super) static TEXT_BYTES: [u8; {}] = *b\"{}\";", text.len(), text.as_bytes().escape_ascii()));
    emit_value(data, "pub(super) const MNEMONIC_SEED", "u64", &mnemonics.hash.seed);
    array(data, "MNEMONIC_PILOTS", "u8", &mnemonics.hash.pilots);
    array(data, "MNEMONIC_REMAP", "u32", &mnemonics.hash.remap);
    array(data, "MNEMONICS", "Text", &mnemonic_names);
    array(data, "RENAMINGS", "Span", &renamings);
    // A constant, so that the comparisons with it are compiled to a few instructions.
    emit_array(data, "pub(super) const SUFFIXES", "&str", &tables.vocabulary.suffixes);
    array(data, "SUFFIX_TEXTS", "Text", &suffix_texts);
    array(data, "GROUP_NAMES", "Text", &group_names);
    array(data, "TABLE_NAMES", "Text", &table_names);
    array(data, "CANDIDATES", "Candidate", &arrays.candidates);
    array(data, "SETS", "InstructionSet", sets);
    emit_value(data, "pub(super) const ORIGINAL_SET_COUNT", "usize", &tables.sets.len());
    emit_array(data, "pub const LLVM_VERSIONS", "u8", &tables.llvm_versions);
    packed_array(data, "FORMS", "Form", &arrays.forms.items);
    array(data, "LAYOUTS", "Layout", &arrays.layouts.items);
    array(data, "OPERANDS", "OperandSpec", &arrays.operands.items);
    array(data, "MODIFIERS", "Modifier", &arrays.modifiers.items);
    array(data, "SPELLINGS", "Spelling", &arrays.spellings.items);
    array(data, "PARTS", "Part", &arrays.parts.items);
    array(data, "RULES", "Rule", &arrays.rules.items);
    array(data, "NAMES", "Name", &arrays.names.items);
    array(data, "NAMED_REGISTERS", "NamedRegister", &arrays.named_registers.items);
    array(data, "INLINE_FLOATS", "InlineFloat", &arrays.inline_floats.items);
    array(data, "OPCODE_SPACES", "OpcodeSpace", &arrays.opcode_spaces.items);
    packed_array(data, "GUESS_ROWS", "GuessRow", &arrays.guess_rows.items);
    packed_array(data, "GUESSES", "Guess", &arrays.guesses.items);
    array(data, "SIGNS", "Signs", &arrays.signs.items);
    packed_array(data, "CODES", "Codes", &arrays.codes.items);
    array(data, "GROUP_SETS", "u128", &arrays.group_sets.items);
    packed_array(data, "LOOKUPS", "u64", &arrays.lookups.items);
    packed_array(data, "SHORTS", "u16", &arrays.shorts.items);
    packed_array(data, "LONGS", "u32", &arrays.longs.items);
    emit_name_maps(&mut scope, tables, &arrays);
    scope.to_string()
}
