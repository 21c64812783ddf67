//! What a source has in every container: kernels, and sections that belong to a kernel or to the file.

mod exports;

use foldhash::HashMap;
use gcnkit_formats::driver::{Extras, Half, Outline};
use gcnkit_formats::elf::{self, RelocationKind, abi};
use gcnkit_isa::gpus::ClrxDevice;

use super::registers::{Attribution, Usage};
use super::{Failure, Input};
use crate::assembler::{Assembler, Location, Place, Result, Section, SectionId, SectionKind, SectionRequest};
use crate::assembler::{Relocation, SymbolId};
use crate::instruction::Value;
use crate::syntax::shown;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Owner {
    #[default]
    Main,
    /// The inner file of an OpenCL 2.0 binary.
    Inner,
    Kernel(usize),
}

/// What a section is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Code,
    /// Data whose address is not known yet.
    Loaded,
    /// Like `Loaded`, and takes no room in the file.
    Zeros,
    /// Data whose labels are plain offsets.
    Data,
    Settings,
}

pub const CONFIG: &str = ".config";
pub const TEXT: &str = ".text";
pub const CONTROL_DIRECTIVE: &str = ".control_directive";

pub struct Kernel {
    pub name: Vec<u8>,
    pub location: Location,
    pub usage: Usage,
    pub wave32: bool,
    /// Whether `.wave32` or `.nowave32` stood in its code.
    pub has_wave_directive: bool,
    /// For SGPRs and VGPRs, whether the configuration leaves the count out. `None` without a configuration.
    pub infers_counts: [Option<bool>; 2],
}

#[derive(Default)]
pub struct Program {
    pub kernels: Vec<Kernel>,
    pub owner: Owner,
    /// Whether kernels start at labels in one section of code, instead of having one each.
    pub shares_code: bool,
    /// After `.from_binary`, raw parts may stand beside a configuration, and only the format limits a setting.
    pub is_from_binary: bool,
    /// Of the code that the debug sections describe.
    pub code_checksum: Option<u32>,
    /// What a relocated word holds, if not the container's usual value.
    pub placeholder: Option<u32>,
    pub outlines: HashMap<Owner, Outline>,
    /// The fields of outlines that are given by labels.
    pub(super) late_fields: Vec<super::outline::LateField>,
    pub(super) attribution: Attribution,
    kernel_indices: HashMap<Vec<u8>, usize>,
    owners: HashMap<SectionId, Owner>,
    /// Where each owner was left.
    last_sections: HashMap<Owner, SectionId>,
    /// The sections that have a role in the container.
    parts: HashMap<(Owner, &'static str), SectionId>,
    /// The others, with the attributes that they are written with.
    extras: HashMap<Owner, Vec<(SectionId, elf::Section)>>,
    extra_ids: HashMap<(Owner, Vec<u8>), SectionId>,
}

/// Sections that describe the machine code, and are wrong once it changes.
pub fn describes_code(section: &[u8]) -> bool {
    section.starts_with(b".debug") || [&b".AMDGPU.disasm"[..], b".AMDGPU.csdata", b".astext"].contains(&section)
}

/// FNV-1a
pub fn checksum<'a>(code: impl IntoIterator<Item = &'a u8>) -> u32 {
    code.into_iter().fold(0x811c_9dc5, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

pub fn device(asm: &Assembler) -> Result<&'static ClrxDevice, String> {
    asm.clrx_device().ok_or_else(|| {
        format!("this container cannot hold code for {}; use the hsa or raw format", asm.target.gpu.name)
    })
}

impl Program {
    pub fn kernel_named(&self, name: &[u8]) -> Option<usize> {
        self.kernel_indices.get(name).copied()
    }

    pub(super) fn add_kernel(&mut self, asm: &Assembler, name: Vec<u8>) -> usize {
        self.kernel_indices.insert(name.clone(), self.kernels.len());
        let location = asm.location();
        let wave32 = asm.target.wave32;
        self.kernels.push(Kernel {
            name,
            location,
            usage: Usage::default(),
            wave32,
            has_wave_directive: false,
            infers_counts: [None; 2],
        });
        self.kernels.len() - 1
    }

    /// The kernel that a directive is about.
    pub fn kernel(&self, input: &Input) -> Result<usize> {
        match self.owner {
            Owner::Kernel(index) => Ok(index),
            _ => input.refuse("belongs after .kernel"),
        }
    }

    /// The kernel whose configuration a directive is part of.
    pub fn configured_kernel(&self, input: &Input) -> Result<usize> {
        input.require(self.is_in(input.asm, CONFIG), "belongs in a kernel's configuration, after .config")?;
        self.kernel(input)
    }

    pub fn is_in(&self, asm: &Assembler, name: &'static str) -> bool {
        self.find(self.owner, name) == Some(asm.section())
    }

    pub fn find(&self, owner: Owner, name: &'static str) -> Option<SectionId> {
        self.parts.get(&(owner, name)).copied()
    }

    pub fn owner_of(&self, section: SectionId) -> Option<Owner> {
        self.owners.get(&section).copied()
    }

    pub fn has_any(&self, kernel: usize, names: &[&'static str]) -> bool {
        names.iter().any(|name| self.find(Owner::Kernel(kernel), name).is_some())
    }

    pub fn bytes(&self, asm: &Assembler, owner: Owner, name: &'static str) -> Option<Vec<u8>> {
        self.find(owner, name).map(|id| asm.sections[id].data.clone())
    }

    /// The same without a copy. The section keeps its size.
    pub fn take_bytes(&self, asm: &mut Assembler, owner: Owner, name: &'static str) -> Vec<u8> {
        let Some(id) = self.find(owner, name) else { return Vec::new() };
        let section = &mut asm.sections[id];
        section.skipped = section.size();
        std::mem::take(&mut section.data)
    }

    /// Adds a section that cannot be found again by its name.
    pub fn add(&mut self, asm: &mut Assembler, owner: Owner, name: &[u8], holds: Holds) -> SectionId {
        let mut section = match holds {
            Holds::Code => Section::text(),
            Holds::Loaded | Holds::Data => Section::new(name, SectionKind::Bytes),
            Holds::Zeros => Section::new(name, SectionKind::Zeros),
            Holds::Settings => Section::new(name, SectionKind::Settings),
        };
        section.numeric_labels = holds == Holds::Data;
        let id = asm.sections.add(section);
        self.owners.insert(id, owner);
        id
    }

    /// Finds or adds a section that has a role in the container.
    pub fn part(&mut self, asm: &mut Assembler, owner: Owner, name: &'static str, holds: Holds) -> SectionId {
        let id = self.find(owner, name).unwrap_or_else(|| self.add(asm, owner, name.as_bytes(), holds));
        self.parts.insert((owner, name), id);
        id
    }

    pub fn open(&mut self, asm: &mut Assembler, owner: Owner, name: &'static str, holds: Holds) -> SectionId {
        let id = self.part(asm, owner, name, holds);
        self.enter(asm, owner, id)
    }

    pub fn has_extra(&self, owner: Owner, name: &[u8]) -> bool {
        self.extra_ids.contains_key(&(owner, name.to_vec()))
    }

    /// Finds or adds a section of the author's own.
    pub fn extra(&mut self, asm: &mut Assembler, owner: Owner, request: &SectionRequest) -> SectionId {
        let wanted = &request.section;
        if let Some(&id) = self.extra_ids.get(&(owner, wanted.name.clone())) {
            return id;
        }
        let kind = match wanted.kind {
            SectionKind::Note if request.kind_stated => abi::SHT_NOTE,
            SectionKind::Zeros if request.kind_stated => abi::SHT_NOBITS,
            _ => abi::SHT_PROGBITS,
        };
        let flags = if request.flags_stated {
            wanted.flags & (Section::WRITE | Section::ALLOCATE | Section::EXECUTE)
        } else {
            0
        };
        let mut section = elf::Section::new(&wanted.name[..], kind, abi::SectionFlags(flags));
        section.alignment = if request.alignment_stated { wanted.alignment } else { 1 };

        let id = self.add(asm, owner, &wanted.name, Holds::Data);
        self.extra_ids.insert((owner, wanted.name.clone()), id);
        self.extras.entry(owner).or_default().push((id, section));
        id
    }

    /// Enters a section of the file itself: one of `parts`, or else one of the author's own.
    pub fn open_in_main(
        &mut self,
        asm: &mut Assembler,
        request: &SectionRequest,
        parts: &[(&'static str, Holds)],
    ) -> SectionId {
        let section = match parts.iter().find(|(name, _)| name.as_bytes() == request.section.name) {
            Some(&(name, holds)) => self.part(asm, Owner::Main, name, holds),
            None => self.extra(asm, Owner::Main, request),
        };
        self.enter(asm, Owner::Main, section)
    }

    pub fn enter(&mut self, asm: &mut Assembler, owner: Owner, section: SectionId) -> SectionId {
        self.owner = owner;
        self.last_sections.insert(owner, section);
        asm.switch_to(section);
        if !self.shares_code {
            let kernel = if let Owner::Kernel(index) = owner { Some(index) } else { None };
            self.attribute_to(kernel.filter(|_| self.is_in(asm, TEXT)));
        }
        section
    }

    /// Returns to the section where `owner` was left.
    pub fn resume(&mut self, asm: &mut Assembler, owner: Owner) {
        if let Some(&section) = self.last_sections.get(&owner) {
            self.enter(asm, owner, section);
        }
    }

    /// Where a kernel's label is in the shared code.
    pub fn kernel_offset(&self, asm: &mut Assembler, index: usize, code: Option<SectionId>) -> Result<usize, Failure> {
        let name = &self.kernels[index].name;
        let place = asm.symbols.find(name).and_then(|id| place_of(asm, id));
        match place.filter(|place| Some(place.section) == code) {
            Some(place) if place.offset <= asm.sections[place.section].size() => Ok(place.offset as usize),
            _ => Err(self.failure(index, "needs a label of its name in .text")),
        }
    }

    /// `reason` continues a sentence that starts with the kernel's name.
    pub fn failure(&self, kernel: usize, reason: impl std::fmt::Display) -> Failure {
        let Kernel { name, location, .. } = &self.kernels[kernel];
        Failure { location: Some(*location), message: format!("kernel {} {reason}", shown(name)) }
    }

    /// The 128 bytes that end a kernel's header, if the source gives them.
    pub fn control_directive(&self, asm: &Assembler, kernel: usize) -> Result<Option<[u8; 128]>, Failure> {
        let wrong_size =
            |bytes: Vec<u8>| self.failure(kernel, format!("has {} bytes of control directives, not 128", bytes.len()));
        let bytes = self.bytes(asm, Owner::Kernel(kernel), CONTROL_DIRECTIVE);
        bytes.map(|bytes| bytes.try_into().map_err(wrong_size)).transpose()
    }

    /// The author's sections and the outline of one ELF file. Symbols are left to the container.
    pub fn extras(&self, asm: &Assembler, owner: Owner) -> Extras {
        let sections = self.extras.get(&owner).into_iter().flatten().map(|(id, section)| match section.kind {
            abi::SHT_NOBITS => elf::Section { reserved: asm.sections[*id].size(), ..section.clone() },
            _ => elf::Section { data: asm.sections[*id].data.clone(), ..section.clone() },
        });
        Extras { sections: sections.collect(), symbols: Vec::new(), outline: self.outlines.get(&owner).cloned() }
    }

    /// Empties the debug sections, if they describe other code than the source now has.
    pub fn drop_stale_sections(&self, asm: &mut Assembler, extras: &mut Extras, checksum: impl FnOnce() -> u32) {
        if self.code_checksum.is_some_and(|stated| stated != checksum()) {
            for section in extras.sections.iter_mut().filter(|section| describes_code(&section.name)) {
                section.data.clear();
                let name = shown(&section.name);
                asm.warning(
                    Location::default(),
                    format!("{name} is left empty: it describes the code before the edit"),
                );
            }
        }
    }

    /// Fills a relocated word, and returns which half of which place it receives.
    pub fn relocate(&self, asm: &mut Assembler, relocation: &Relocation, usual: u32) -> Option<(Half, Place)> {
        let half = match relocation.kind {
            RelocationKind::Abs32 | RelocationKind::Abs32Lo => Half::Low,
            RelocationKind::Abs32Hi => Half::High,
            _ => return None,
        };
        let target = asm.symbols[relocation.symbol?].place()?;
        let section = &mut asm.sections[relocation.place.section];
        let is_code = section.is_code();
        let word = section.data.get_mut(relocation.place.offset as usize..)?.first_chunk_mut().filter(|_| is_code)?;
        *word = self.placeholder.unwrap_or(usual).to_le_bytes();
        Some((half, Place { offset: target.offset.wrapping_add_signed(relocation.addend), ..target }))
    }
}

/// Where a symbol is, unless it is a number.
fn place_of(asm: &mut Assembler, id: SymbolId) -> Option<Place> {
    asm.symbols[id].place().or_else(|| asm.resolve_symbol(id).ok().and_then(|resolved| asm.place_of(&resolved)))
}

/// A number, or the offset of a place in `section`. Any section will do if there is none.
pub fn offset_of(asm: &mut Assembler, value: Value, section: Option<SectionId>) -> Option<u64> {
    let resolved = asm.resolve(value).ok()?;
    let place = asm.place_of(&resolved).filter(|place| section.is_none_or(|section| section == place.section));
    place.map(|place| place.offset).or(resolved.number().map(|number| number as u64))
}
