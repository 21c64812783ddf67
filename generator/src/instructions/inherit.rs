//! Applies each instruction set's differences to its base.

use super::schema::{Encoding, Hardware, Map, Opcodes, Revision, Shape, Slot};
use crate::{Error, Files};

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub table: &'a str,
    pub opcode: u16,
    pub mnemonic: &'a str,
    pub shape: &'a str,
}

/// An instruction set with everything that it inherits.
#[derive(Clone, Default)]
pub struct Set<'a> {
    pub name: &'a str,
    /// The oldest release of LLVM that has the set in this state.
    pub llvm_version: u8,
    pub features: Vec<&'a str>,
    pub hardware: Hardware<'a>,
    /// Those that it or an ancestor has dropped.
    pub dropped_encodings: Map<'a, Encoding<'a>>,
    /// By mnemonic.
    pub rows: Map<'a, Vec<Row<'a>>>,
    pub aliases: Map<'a, &'a str>,
    /// It is a twin in CLRX's dialect. Only those have the fields below.
    pub is_clrx: bool,
    /// Indexes the dialect's changes.
    pub changes: Vec<usize>,
    pub shapes: Map<'a, Shape<'a>>,
    /// For a table of names, what its names may start with.
    pub prefixes: Map<'a, &'a str>,
}

/// The files that sets are made from.
pub struct Sources<'a> {
    files: &'a Files,
    /// Each set comes after its base.
    hardware: Vec<(&'a str, Hardware<'a>)>,
    /// Opcodes, then corrections.
    opcodes: Vec<(&'a str, Opcodes<'a>)>,
    /// By release of LLVM, oldest first.
    revisions: Vec<(u8, Map<'a, Revision<'a>>)>,
}

impl<'a> Sources<'a> {
    pub fn read(files: &'a Files) -> Result<Self, Error> {
        let hardware = sort_by_inheritance(files, files.parse_all("instructions/hardware")?)?;
        let mut opcodes = files.parse_all::<Opcodes>("instructions/opcodes")?;
        opcodes.extend(files.parse_all("instructions/corrections")?);
        let mut revisions = Vec::new();
        for (name, changes) in files.parse_all::<Map<Revision>>("instructions/llvm")? {
            let misnamed = |_| Error::Missing(format!("instructions/llvm/{name}.ron is not named after a version"));
            revisions.push((name.parse().map_err(misnamed)?, changes));
        }
        let mut names = opcodes.iter().map(|(name, _)| name).chain(revisions.iter().flat_map(|(_, sets)| sets.keys()));
        if let Some(name) = names.find(|name| hardware.iter().all(|(set, _)| set != *name)) {
            return Err(
                files.error(name, format!("there are changes to {name}, but no instructions/hardware/{name}.ron"))
            );
        }
        Ok(Self { files, hardware, opcodes, revisions })
    }

    /// Oldest first.
    pub fn llvm_versions(&self) -> impl Iterator<Item = u8> {
        self.revisions.iter().map(|(version, _)| *version)
    }

    /// The sets that a release of LLVM has, each after its base.
    pub fn build_sets(&self, llvm_version: u8) -> Result<Vec<Set<'a>>, Error> {
        let mut sets: Vec<Set> = Vec::new();
        for (name, hardware) in &self.hardware {
            let root = || Set { llvm_version: self.llvm_versions().next().unwrap_or_default(), ..Set::default() };
            let base = sets.iter().find(|set| Some(set.name) == hardware.base).cloned();
            let is_too_new = hardware.since_llvm > Some(llvm_version) || hardware.base.is_some() && base.is_none();
            if is_too_new {
                continue;
            }
            let mut set = Set { name, ..base.unwrap_or_else(root) };
            set.llvm_version = set.llvm_version.max(hardware.since_llvm.unwrap_or_default());
            set.change_hardware(self.files, hardware.clone())?;
            for (_, opcodes) in self.opcodes.iter().filter(|(owner, _)| owner == name) {
                set.change_rows(self.files, opcodes)?;
            }
            for (version, revisions) in self.revisions.iter().filter(|(version, _)| *version <= llvm_version) {
                let Some(revision) = revisions.get(name) else { continue };
                set.llvm_version = set.llvm_version.max(*version);
                set.change_hardware(self.files, revision.hardware.clone())?;
                set.change_rows(self.files, &revision.opcodes)?;
            }
            sets.push(set);
        }
        Ok(sets)
    }

    /// Each set as the oldest LLVM has it, and then each later state of a set, oldest first.
    pub fn build_all_versions(&self) -> Result<(Vec<Set<'a>>, Vec<Set<'a>>), Error> {
        let (mut originals, mut revised) = (Vec::<Set>::new(), Vec::new());
        for version in self.llvm_versions() {
            for set in self.build_sets(version)?.into_iter().filter(|set| set.llvm_version == version) {
                let is_new = originals.iter().all(|original| original.name != set.name);
                if is_new { originals.push(set) } else { revised.push(set) }
            }
        }
        Ok((originals, revised))
    }
}

type NamedHardware<'a> = (&'a str, Hardware<'a>);

fn sort_by_inheritance<'a>(
    files: &Files,
    mut unsorted: Vec<NamedHardware<'a>>,
) -> Result<Vec<NamedHardware<'a>>, Error> {
    let mut sorted: Vec<NamedHardware> = Vec::new();
    while let Some((_, first)) = unsorted.first() {
        let is_sorted = |base| sorted.iter().any(|(name, _)| *name == base);
        let Some(ready) = unsorted.iter().position(|(_, hardware)| hardware.base.is_none_or(is_sorted)) else {
            let base = first.base.unwrap_or_default();
            return Err(files.error(base, format!("the base {base} is missing, or the bases form a circle")));
        };
        sorted.push(unsorted.remove(ready));
    }
    Ok(sorted)
}

fn not_in_base(files: &Files, name: &str) -> Error {
    files.error(name, format!("the base has no {name} to drop"))
}

fn drop_all<'a, T>(files: &Files, map: &mut Map<'a, T>, names: &'a str) -> Result<(), Error> {
    names
        .split_whitespace()
        .try_for_each(|name| map.shift_remove(name).map(drop).ok_or_else(|| not_in_base(files, name)))
}

impl<'a> Set<'a> {
    fn change_hardware(&mut self, files: &Files, change: Hardware<'a>) -> Result<(), Error> {
        for feature in change.features.split_whitespace() {
            match feature.strip_prefix('-') {
                Some(gone) if !self.features.contains(&gone) => return Err(not_in_base(files, gone)),
                Some(gone) => self.features.retain(|kept| *kept != gone),
                None => self.features.push(feature),
            }
        }
        let hardware = &mut self.hardware;
        hardware.base = change.base.or(hardware.base);
        hardware.family = change.family.or(hardware.family);
        hardware.sgprs = change.sgprs.or(hardware.sgprs);
        hardware.vgprs = change.vgprs.or(hardware.vgprs);
        hardware.trap_temporaries = change.trap_temporaries.or(hardware.trap_temporaries);
        hardware.inline_integers = change.inline_integers.or(hardware.inline_integers);
        hardware.inline_floats.extend(change.inline_floats);
        drop_all(files, &mut hardware.registers, change.drop_registers)?;
        hardware.registers.extend(change.registers);
        for name in change.drop_names.split_whitespace() {
            let whole_table = hardware.names.get_mut(name).map(Map::clear).is_some();
            if !whole_table && hardware.names.values_mut().filter_map(|table| table.shift_remove(name)).count() == 0 {
                return Err(not_in_base(files, name));
            }
        }
        for (table, names) in change.names {
            hardware.names.entry(table).or_default().extend(names);
        }
        hardware.parts.extend(change.parts);
        for name in change.drop_encodings.split_whitespace() {
            let encoding = hardware.encodings.shift_remove(name).ok_or_else(|| not_in_base(files, name))?;
            self.dropped_encodings.insert(name, encoding);
        }
        for name in change.restore_encodings.split_whitespace() {
            let encoding = self.dropped_encodings.shift_remove(name);
            hardware
                .encodings
                .insert(name, encoding.ok_or_else(|| files.error(name, format!("no ancestor drops {name}")))?);
        }
        for (name, encoding) in change.encodings {
            let base = hardware.encodings.entry(name).or_default();
            *base = encoding.over(base);
        }
        Ok(())
    }

    fn change_rows(&mut self, files: &Files, change: &Opcodes<'a>) -> Result<(), Error> {
        for name in &change.drop {
            if self.rows.swap_remove(name).is_none() && self.aliases.swap_remove(name).is_none() {
                files.missing_instruction(not_in_base(files, name))?;
            }
        }
        let mut added: Map<Vec<Row>> = Map::new();
        for (table, rows) in &change.tables {
            for &(opcode, mnemonic, shape) in rows {
                added.entry(mnemonic).or_default().push(Row { table, opcode, mnemonic, shape });
            }
        }
        self.rows.extend(added);
        self.aliases.extend(change.aliases.iter());
        // An alias ends with its instruction, or when an instruction takes its name.
        let rows = &self.rows;
        let holds = |alias: &str, name: &str| rows.contains_key(name) && !rows.contains_key(alias);
        if let Some((alias, name)) = change.aliases.iter().find(|(alias, name)| !holds(alias, name)) {
            files.missing_instruction(
                files.error(alias, format!("{alias} is an instruction itself, or {name} is none")),
            )?;
        }
        self.aliases.retain(|alias, name| holds(alias, name));
        Ok(())
    }

    /// The encoding called `name`, completed from those that it is like.
    pub fn encoding(&self, files: &Files, name: &'a str) -> Result<Encoding<'a>, Error> {
        self.encoding_within(files, name, self.hardware.encodings.len())
    }

    fn encoding_within(&self, files: &Files, name: &'a str, depth: usize) -> Result<Encoding<'a>, Error> {
        let own = self.hardware.encodings.get(name);
        let own = own.ok_or_else(|| files.error(name, format!("{} has no encoding called '{name}'", self.name)))?;
        let depth = depth.checked_sub(1).ok_or_else(|| files.error(name, format!("{name} is like itself")))?;
        let mut whole = Encoding::default();
        for like in own.like.unwrap_or_default().split_whitespace() {
            whole = self.encoding_within(files, like, depth)?.after(&whole);
        }
        Ok(Encoding { tables: own.tables.clone(), when: own.when, ..own.clone().after(&whole) })
    }
}

fn joined<T: Clone>(first: &Option<Vec<T>>, second: &Option<Vec<T>>) -> Option<Vec<T>> {
    Some(first.iter().chain(second).flatten().cloned().collect())
}

impl<'a> Encoding<'a> {
    /// Takes what it leaves out from `base`.
    fn over(self, base: &Self) -> Self {
        let mut slots = base.slots.clone();
        for (name, slot) in self.slots {
            let base = slots.entry(name).or_default();
            *base = slot.over(base);
        }
        Self {
            like: self.like.or(base.like),
            tables: self.tables.or_else(|| base.tables.clone()),
            when: self.when.or(base.when),
            gives: self.gives.or(base.gives),
            words: self.words.or(base.words),
            issue: self.issue.or(base.issue),
            suffixes: self.suffixes.or(base.suffixes),
            shows_suffix: self.shows_suffix.or(base.shows_suffix),
            opcode: self.opcode.or(base.opcode),
            fixed: self.fixed.or_else(|| base.fixed.clone()),
            preset: self.preset.or_else(|| base.preset.clone()),
            constant_bus: self.constant_bus.or_else(|| base.constant_bus.clone()),
            slots,
            modifiers: self.modifiers.or_else(|| base.modifiers.clone()),
            rules: self.rules.or_else(|| base.rules.clone()),
        }
    }

    /// Like [`Self::over`], but its lists continue those of `earlier`.
    fn after(self, earlier: &Self) -> Self {
        Self {
            fixed: Some(
                earlier.fixed.iter().chain(&self.fixed).flatten().map(|(place, value)| (*place, *value)).collect(),
            ),
            preset: joined(&earlier.preset, &self.preset),
            modifiers: joined(&earlier.modifiers, &self.modifiers),
            rules: joined(&earlier.rules, &self.rules),
            ..self.over(earlier)
        }
    }
}

impl Slot<'_> {
    pub fn over(self, base: &Self) -> Self {
        // The three ways to place an operand exclude each other.
        let moved = self.bits.is_some() || self.implied.is_some() || self.list.is_some();
        let place = if moved { &self } else { base };
        Self {
            bits: place.bits,
            implied: place.implied,
            list: place.list.clone(),
            takes: self.takes.or(base.takes),
            syntax: self.syntax.or_else(|| base.syntax.clone()),
            size: self.size.or_else(|| base.size.clone()),
            shortest: self.shortest.or(base.shortest),
            neg: self.neg.or(base.neg),
            abs: self.abs.or(base.abs),
            sext: self.sext.or(base.sext),
            high: self.high.or(base.high),
            accumulator: self.accumulator.or(base.accumulator),
            present: self.present.or(base.present),
            off: self.off.or(base.off),
            unused: self.unused.or(base.unused),
            options: self.options.or(base.options),
        }
    }
}
