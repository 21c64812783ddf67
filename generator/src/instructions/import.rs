//! What the importer needs: the tables as owned data, and the shapes to try, lowered for each set.
//!
//! Nothing that is generated for the importer depends on `opcodes/`, so it gives the same results without those files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use wildmatch::WildMatch;

use super::Tables;
use super::arrays::Arrays;
use super::groups::Groups;
use super::inherit::{self, Sources};
use super::lower::{INPUT_ONLY, Lowering};
use super::model::{Candidate, Form};
use super::schema::{ImportSettings, Map, Opcodes, SetImport, Shape};
use super::tags::Tags;
use crate::{Error, Files, Purpose};

const SETTINGS: &str = "instructions/import/settings.ron";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub table: String,
    pub opcode: u16,
    pub mnemonic: String,
    pub shape: String,
}

/// The instructions of a set, with its base's and its corrections.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SetRows {
    pub name: String,
    pub base: Option<String>,
    /// By mnemonic.
    pub rows: BTreeMap<String, Vec<Row>>,
    pub aliases: BTreeMap<String, String>,
}

/// A directory of tables, as the importer reads it.
pub struct ImportTables {
    files: Files,
}

impl ImportTables {
    pub fn read(directory: &Path) -> Result<Self, Error> {
        Ok(Self { files: Files::read(directory, Purpose::Import)? })
    }

    /// The sets that a release of LLVM has, each after its base.
    pub fn build_sets(&self, llvm_version: u8) -> Result<Vec<SetRows>, Error> {
        let row = |row: &inherit::Row| Row {
            table: row.table.into(),
            opcode: row.opcode,
            mnemonic: row.mnemonic.into(),
            shape: row.shape.into(),
        };
        let set_rows = |set: &inherit::Set| SetRows {
            name: set.name.into(),
            base: set.hardware.base.map(Into::into),
            rows: set.rows.iter().map(|(name, rows)| (name.to_string(), rows.iter().map(row).collect())).collect(),
            aliases: set.aliases.iter().map(|(alias, name)| (alias.to_string(), name.to_string())).collect(),
        };
        Ok(Sources::read(&self.files)?.build_sets(llvm_version)?.iter().map(set_rows).collect())
    }

    /// The mnemonics and aliases that the corrections of a set state or drop.
    pub fn get_corrected_names(&self, set: &str) -> Result<Vec<&str>, Error> {
        let corrections = self.files.parse_all::<Opcodes>("instructions/corrections")?;
        let mut names = Vec::new();
        for (_, correction) in corrections.iter().filter(|(name, _)| *name == set) {
            names.extend(correction.tables.values().flatten().map(|row| row.1));
            names.extend(correction.drop.iter().chain(correction.aliases.keys()));
        }
        Ok(names)
    }

    pub fn get_settings(&self, set: &str) -> Result<SetImport<'_>, Error> {
        Ok(self.files.parse::<ImportSettings>(SETTINGS)?.sets.swap_remove(set).unwrap_or_default())
    }

    /// Each alias that some GPU has, with a mnemonic that it can stand for.
    pub fn get_alias_candidates(&self) -> Result<BTreeSet<(&str, &str)>, Error> {
        let by_mnemonic: Map<&str> = self.files.parse("instructions/import/aliases.ron")?;
        let pairs = by_mnemonic.into_iter().map(|(name, list)| list.split_whitespace().map(move |alias| (alias, name)));
        Ok(pairs.flatten().collect())
    }

    /// Those to try on a GPU that LLVM cannot disassemble.
    pub fn get_mnemonic_candidates(&self) -> Result<Vec<&str>, Error> {
        Ok(self.files.parse::<&str>("instructions/import/mnemonics.ron")?.split_whitespace().collect())
    }

    /// The shapes that listings never show, so that disassembling cannot find their instructions.
    pub fn get_input_only_shapes(&self) -> Result<BTreeSet<&str>, Error> {
        let shapes = self.files.parse_all::<Map<Shape>>("instructions/shapes")?.into_iter().flat_map(|(_, file)| file);
        let is_input_only = |shape: &Shape| shape.iter().all(|(_, tags)| Tags::of(tags).has(INPUT_ONLY));
        Ok(shapes.filter(|(_, shape)| is_input_only(shape)).map(|(name, _)| name).collect())
    }

    /// For each mnemonic in an encoding, a value of `Form::groups` that has its `rule_groups`.
    pub fn get_group_indices<'a>(&'a self, forms: &[(&'a str, &'a str)]) -> Result<Vec<u16>, Error> {
        let mut groups = Groups::read(&self.files)?;
        let masks = get_rule_group_masks(&self.files, &groups)?;
        let index_of = |all: u128| masks.iter().rfold(0, |index, mask| index << 1 | u16::from(all & mask != 0));
        Ok(forms.iter().map(|(mnemonic, encoding)| index_of(groups.of(mnemonic, encoding, ""))).collect())
    }
}

fn get_rule_group_masks(files: &Files, groups: &Groups) -> Result<Vec<u128>, Error> {
    let get_mask = |name: &&str| {
        let index = groups.names.iter().position(|known| known == name);
        index.map(|index| 1 << index).ok_or_else(|| files.error(name, format!("there is no group called '{name}'")))
    };
    files.parse::<ImportSettings>(SETTINGS)?.rule_groups.iter().map(get_mask).collect()
}

/// Starts the sets of groups with each combination of the `rule_groups`, so that bit `n` of an index is group `n`.
pub(super) fn reserve_group_sets(files: &Files, groups: &Groups, arrays: &mut Arrays) -> Result<(), Error> {
    let masks = get_rule_group_masks(files, groups)?;
    for index in 0..1_usize << masks.len() {
        let included = masks.iter().enumerate().filter(|(bit, _)| index >> bit & 1 != 0);
        arrays.group_sets.index(included.map(|(_, mask)| mask).sum());
    }
    Ok(())
}

fn select_shapes<'a>(tables: &Tables<'a>, patterns: &str) -> Vec<&'a str> {
    let (excluded, included): (Vec<_>, Vec<_>) = patterns.split_whitespace().partition(|text| text.starts_with('!'));
    let matches = |patterns: &[&str], path: &str| {
        patterns.iter().any(|pattern| WildMatch::new(pattern.trim_start_matches('!')).matches(path))
    };
    let paths = tables.shape_files.iter().map(|(shape, file)| (*shape, format!("{file}/{shape}")));
    paths.filter(|(_, path)| matches(&included, path) && !matches(&excluded, path)).map(|(shape, _)| shape).collect()
}

/// For each set that has a table of opcodes, each shape in each of its tables, where the encodings suit the shape.
pub(super) fn candidates(tables: &Tables, arrays: &mut Arrays) -> Result<Vec<Candidate>, Error> {
    let settings: ImportSettings = tables.files.parse(SETTINGS)?;
    let shapes: Map<_> =
        settings.shapes.iter().map(|(table, patterns)| (*table, select_shapes(tables, patterns))).collect();
    let mut candidates = Vec::new();
    for original in &tables.sets {
        let SetImport { llvm, has_no_table, .. } = settings.sets.get(original.name).cloned().unwrap_or_default();
        if has_no_table {
            continue;
        }
        let llvm_version = llvm.unwrap_or(original.llvm_version);
        let mut revisions = tables.revised_sets.iter().filter(|set| set.name == original.name);
        let set = revisions.rfind(|set| set.llvm_version <= llvm_version).unwrap_or(original);
        let mut lowering = Lowering::new(tables, set)?;
        let served = set.hardware.encodings.values().filter_map(|encoding| encoding.tables.as_ref());
        for table in served.flat_map(|tables| tables.keys().copied()).collect::<BTreeSet<_>>() {
            for &shape in tables.find(&shapes, table, "entry of `shapes` in import/settings.ron")? {
                let row = inherit::Row { table, opcode: 0, mnemonic: shape, shape };
                let Ok(variants) = lowering.variants(&row, arrays) else { continue };
                let form = |variant: super::lower::Variant| Form {
                    rank: 0,
                    mnemonic: 0,
                    layout: variant.layout,
                    opcode: variant.opcode_offset,
                    groups: 0,
                    modes: variant.modes,
                    suffix: variant.suffix,
                };
                let forms: Vec<_> = variants.filter(|variant| !variant.input_only).map(form).collect();
                let (set, table, shape) = (arrays.text(set.name), arrays.text(table), arrays.text(shape));
                candidates.push(Candidate { set, llvm_version, table, shape, forms: arrays.forms.run(&forms) });
            }
        }
    }
    Ok(candidates)
}
