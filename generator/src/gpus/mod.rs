//! Reads `gpus.ron`, works out what each row inherits, and emits the processors.

mod clrx;
mod model;

use std::iter::successors;

use model::{Capability, ExtraSgprs, Lds, ScalarOffset, SgprFile, VgprFile};
use serde::Deserialize;

use crate::emit::{Expression, Slice, StringPool, emit_array, format_struct};
use crate::{Error, Files, Output};

/// Declares the columns that a row takes from its base unless it has them itself. A list is a [`Slice`].
macro_rules! inherited_columns {
    ($($column:ident: $type:ty),* $(,)?) => {
        #[derive(Clone, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Row<'a> {
            name: &'a str,
            base: Option<&'a str>,
            machine: Option<u8>,
            #[serde(default)]
            aliases: Vec<&'a str>,
            #[serde(default)]
            has: Vec<Capability>,
            #[serde(default)]
            lacks: Vec<Capability>,
            $($column: Option<$type>,)*
        }

        impl<'a> Row<'a> {
            fn inherit_columns(&mut self, base: &Row<'a>) {
                $(self.$column = self.$column.take().or_else(|| base.$column.clone());)*
            }

            fn inherited_columns(&self) -> Vec<(&'static str, Option<Expression>)> {
                vec![$((stringify!($column), self.$column.as_ref().map(Expression::from_value)),)*]
            }
        }
    };
}

inherited_columns! {
    version: (u8, u8, u8),
    instruction_set: &'a str,
    llvm_generation: u32,
    since_llvm: u8,
    later_capabilities: Slice<(u8, Capability)>,
    sgprs: SgprFile,
    sgpr_occupancy: Slice<(u32, u32)>,
    extra_sgprs: ExtraSgprs,
    user_sgprs: u32,
    vgprs: u32,
    agprs: u32,
    wave64_vgprs: VgprFile,
    wave32_vgprs: VgprFile,
    waves_per_simd: u32,
    simds_per_cu: u32,
    barriers_per_cu: u32,
    lds: Lds,
    scratch_granule: u32,
    instruction_cache_line: u32,
    scalar_offset: ScalarOffset,
}

/// The rows of `gpus.ron`, each complete with what it inherits.
pub(crate) struct Gpus<'a> {
    rows: Vec<Row<'a>>,
}

impl<'a> Gpus<'a> {
    pub fn read(files: &'a Files) -> Result<Self, Error> {
        let mut gpus = Self { rows: Vec::new() };
        for mut row in files.parse::<Vec<Row>>("gpus.ron")? {
            gpus.check_unique(files, &row)?;
            if let Some(base) = row.base {
                let base = gpus.row(base).ok_or_else(|| files.error(base, format!("no row above is called {base}")))?;
                row.inherit_columns(base);
                row.has.extend(base.has.iter().filter(|capability| !row.lacks.contains(capability)));
            }
            gpus.rows.push(row);
        }
        Ok(gpus)
    }

    fn check_unique(&self, files: &Files, row: &Row) -> Result<(), Error> {
        for other in &self.rows {
            let mut names = row.aliases.iter().chain([&row.name]);
            if let Some(name) = names.find(|name| other.name == **name || other.aliases.contains(name)) {
                return Err(files.error(name, format!("the name {name} is taken")));
            }
            if row.machine.is_some_and(|machine| machine != 0) && row.machine == other.machine {
                return Err(files.error(row.name, format!("{} has the same machine number", other.name)));
            }
        }
        Ok(())
    }

    fn row(&self, name: &str) -> Option<&Row<'a>> {
        self.rows.iter().find(|row| row.name == name)
    }

    fn processors(&self) -> impl Iterator<Item = &Row<'a>> {
        self.rows.iter().filter(|row| row.machine.is_some())
    }

    /// One bit for each processor that derives from one of `on`, or any if that is empty, and from none of `not`.
    pub fn select(&self, files: &Files, on: &[&str], not: &[&str]) -> Result<u128, Error> {
        let on = if on.is_empty() { u128::MAX } else { self.derived_from(files, on)? };
        Ok(on & !self.derived_from(files, not)?)
    }

    /// A row counts as derived from itself.
    fn derived_from(&self, files: &Files, names: &[&str]) -> Result<u128, Error> {
        if let Some(name) = names.iter().find(|name| self.row(name).is_none()) {
            return Err(files.error(name, format!("no row of gpus.ron is called {name}")));
        }
        let derives =
            |row| successors(Some(row), |row: &&Row| self.row(row.base?)).any(|row| names.contains(&row.name));
        Ok(self.processors().enumerate().map(|(index, row)| u128::from(derives(row)) << index).sum())
    }

    /// For each processor, the place of the list that names it or the nearest of its bases.
    pub fn nearest(&self, files: &Files, lists: &[&[&str]]) -> Result<Vec<usize>, Error> {
        self.derived_from(files, &lists.concat())?;
        let nearest = |row| {
            let mut rows = successors(Some(row), |row: &&Row| self.row(row.base?));
            rows.find_map(|row| lists.iter().position(|names| names.contains(&row.name)))
        };
        let unserved = |row: &Row| files.error(row.name, format!("no generation serves {}", row.name));
        self.processors().map(|row| nearest(row).ok_or_else(|| unserved(row))).collect()
    }

    /// The place of a processor in the generated array.
    fn index(&self, files: &Files, name: &str) -> Result<usize, Error> {
        let index = self.processors().position(|row| row.name == name);
        index.ok_or_else(|| files.error(name, format!("no processor is called {name}")))
    }
}

fn format_processor(files: &Files, index: u8, row: &Row) -> Result<Expression, Error> {
    let mut fields = vec![
        ("index", Expression::from_value(&index)),
        ("name", Expression::from_value(&row.name)),
        ("aliases", Expression::from_value(&row.aliases.as_slice())),
        ("machine", Expression::from_value(&row.machine.unwrap_or_default())),
        ("capabilities", Expression::from_call("Capability::set", &row.has.as_slice())),
    ];
    for (column, value) in row.inherited_columns() {
        fields.push((column, value.ok_or_else(|| files.error(row.name, format!("{} has no {column}", row.name)))?));
    }
    Ok(format_struct("Gpu", fields))
}

pub fn generate(files: &Files) -> Result<Output, Error> {
    let gpus = Gpus::read(files)?;
    let (mut processors, mut names) = (Vec::new(), Vec::new());
    for (index, row) in (0u8..).zip(gpus.processors()) {
        processors.push(format_processor(files, index, row)?);
        names.extend(row.aliases.iter().chain([&row.name]).map(|name| (name, index)));
    }
    let mut scope = codegen::Scope::new();
    let mut strings = StringPool::default();
    scope.raw(include_str!("model.rs"));
    emit_array(&mut scope, "pub static GPUS", "Gpu", &processors);
    strings.emit_map(&mut scope, "GPU_INDICES", "u8", names);
    clrx::generate(files, &gpus, &mut scope, &mut strings)?;
    strings.emit(&mut scope);
    Ok(Output { name: "gpus.rs", code: scope.to_string() })
}
