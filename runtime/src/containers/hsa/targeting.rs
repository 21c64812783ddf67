//! The directives that state the target: they set what the caller left open, and must agree with the rest.

use gcnkit_formats::hsa::{IsaVersion, NoteKind};
use gcnkit_isa::gpus::{Capability, Gpu};

use super::{Hsa, Result, notes, payloads, predefined};
use crate::assembler::Assembler;
use crate::syntax::{Operands, SyntaxError};
use crate::{Feature, Format, Target};

pub fn switch(asm: &mut Assembler, feature: &str, on: bool) -> Result {
    asm.target.set_feature(feature, on).map_err(|error| SyntaxError::statement(error.to_string()))
}

/// Keeps the features that the caller has chosen, although the release may have other defaults.
fn set_llvm_version(asm: &mut Assembler, version: i64) -> Result {
    asm.target.set_llvm_version(version).map_err(|error| SyntaxError::statement(error.to_string()))?;
    let features = if asm.target_given { &asm.options.features[..] } else { &[] };
    features.iter().try_for_each(|&(feature, on)| switch(asm, feature, on))
}

/// How to ask for a version of the code object in the command that is running.
fn version_flag(asm: &Assembler, version: u8) -> String {
    format!("--{}code-object-version={version}", if asm.options.drop_in { "amdhsa-" } else { "" })
}

fn is_at_start(asm: &Assembler) -> bool {
    asm.sections.ids().all(|section| asm.sections[section].size() == 0)
}

fn text(operands: &mut Operands) -> Result<String> {
    Ok(String::from_utf8_lossy(&operands.string()?).into_owned())
}

/// Reads an ID as this version of the code object spells it. Before v4, a feature that is not named is off.
fn read_id(id: &str, version: u8) -> Result<Target, String> {
    let mut named = Target::parse(id).map_err(|error| error.to_string())?;
    if named.format == Format::Hsa && version < 4 && !id.contains([':', '+']) {
        let has_xnack_stepping = named.gpu.has(Capability::XnackStepping) && !id.ends_with(named.gpu.name);
        let _ = named.set_feature("xnack", has_xnack_stepping);
        let _ = named.set_feature("sramecc", false);
    }
    Ok(named)
}

impl Hsa {
    /// `.amdhsa_code_object_version N`
    pub(super) fn code_object_version(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        let (at, mut wanted) = (*operands, asm.target);
        wanted.set_code_object_version(asm.constant(operands)?).map_err(|error| at.error(error.to_string()))?;
        let old = asm.target.code_object_version;
        let new = wanted.code_object_version;
        // Versions 2 and 3 read the source differently, so it is too late to cross over to or from them.
        if old != new && old.min(new) < 4 && !is_at_start(asm) {
            return Err(at.error(format!("put this ahead of all code and data, or pass {}", version_flag(asm, new))));
        }
        self.set_version(asm, new);
        Ok(())
    }

    /// `.gcnkit_llvm_version N`
    pub(super) fn llvm_version(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        let version = asm.constant(operands)?;
        self.llvm_version_stated = true;
        set_llvm_version(asm, version)
    }

    fn is_llvm_version_fixed(&self, asm: &Assembler) -> bool {
        self.llvm_version_stated || asm.options.llvm_version_given
    }

    fn set_version(&mut self, asm: &mut Assembler, version: u8) {
        let old = std::mem::replace(&mut asm.target.code_object_version, version);
        if (old == 2) != (version == 2) {
            self.counters = predefined::define(asm);
        }
        self.version_stated = true;
    }

    /// Something that only one old version has chooses that version, if it comes first and none is chosen.
    pub(super) fn need_old_version(&mut self, asm: &mut Assembler, version: u8, what: &str) -> Result {
        require_hsa(asm, what)?;
        if asm.target.code_object_version == version {
            return Ok(());
        }
        if self.version_stated || asm.options.version_given || !is_at_start(asm) {
            let flag = version_flag(asm, version);
            return Err(SyntaxError::statement(format!("{what} belongs to code object v{version}; pass {flag}")));
        }
        self.set_version(asm, version);
        Ok(())
    }

    /// `.amdgcn_target "ID"`
    pub(super) fn target_id(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        let at = *operands;
        let id = text(operands)?;
        if id.contains('+')
            && !id.contains(':')
            && asm.target.format == Format::Hsa
            && asm.target.code_object_version > 3
        {
            self.need_old_version(asm, 3, "this spelling of a target")?;
        }
        let mut named = read_id(&id, asm.target.code_object_version).map_err(|message| at.error(message))?;
        if Format::from_triple(&id).is_err() && !asm.options.drop_in {
            named.format = asm.target.format;
        }
        if !asm.target_given {
            return self.adopt(asm, named);
        }
        if asm.target.format == Format::Hsa && named.format != Format::Hsa && !asm.options.drop_in && is_at_start(asm) {
            asm.target.format = named.format;
            self.counters = predefined::define(asm);
        }
        let mut target = asm.target;
        let features = [(named.xnack, &mut target.xnack), (named.sramecc, &mut target.sramecc)];
        let mut agrees = (named.gpu, named.format) == (target.gpu, target.format);
        for (stated, feature) in features {
            // LLVM 14, which the drop-ins follow for the old versions, leaves the features to the flags.
            if *feature == Feature::Any && (!asm.options.drop_in || asm.target.code_object_version > 3) {
                *feature = stated;
            }
            agrees &= match (asm.target.format, asm.target.code_object_version) {
                (Format::Hsa, 4..) => stated == *feature,
                // Version 2 has no way to spell most features.
                (Format::Hsa, 2) if !id.contains('+') && !named.gpu.has(Capability::XnackStepping) => true,
                _ => stated == Feature::Any || stated.is_on_or_any() == feature.is_on_or_any(),
            };
        }
        if !agrees {
            let given = asm.target.full_id();
            return Err(at.error(format!("the source is for {id}, but is being assembled for {given}")));
        }
        asm.target = target;
        if named.llvm_version > target.llvm_version && !self.is_llvm_version_fixed(asm) {
            set_llvm_version(asm, named.llvm_version.into())?;
        }
        Ok(())
    }

    /// Takes the GPU and the kind of output from the source.
    fn adopt(&mut self, asm: &mut Assembler, named: Target) -> Result {
        let llvm_version = if self.is_llvm_version_fixed(asm) { asm.target.llvm_version } else { named.llvm_version };
        asm.target = Target { code_object_version: asm.target.code_object_version, ..named };
        asm.target_given = true;
        set_llvm_version(asm, llvm_version.into())?;
        self.counters = predefined::define(asm);
        Ok(())
    }

    /// `.hsa_code_object_version MAJOR, MINOR`
    pub(super) fn version_note(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        self.need_old_version(asm, 2, ".hsa_code_object_version")?;
        let major = notes::word(asm, operands)?;
        operands.comma()?;
        let words = [major, notes::word(asm, operands)?].map(u32::to_le_bytes);
        notes::append(asm, NoteKind::CodeObjectVersion, words.as_flattened()).map(drop)
    }

    /// `.hsa_code_object_isa [MAJOR, MINOR, STEPPING, "VENDOR", "ARCHITECTURE"]`
    pub(super) fn isa_version_note(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        self.need_old_version(asm, 2, ".hsa_code_object_isa")?;
        let mut numbers = <[u8; 3]>::from(asm.target.gpu.version).map(u32::from);
        let mut names = [b"AMD".to_vec(), b"AMDGPU".to_vec()];
        let is_stated = !operands.is_empty();
        if is_stated {
            for number in &mut numbers {
                *number = notes::word(asm, operands)?;
                operands.comma()?;
            }
            names[0] = operands.string()?;
            operands.comma()?;
            names[1] = operands.string()?;
        }
        let isa = IsaVersion { numbers, vendor: &names[0], architecture: &names[1] };
        if let Some(gpu) = isa.version().and_then(Gpu::with_version).filter(|_| is_stated && !asm.target_given) {
            let mut named = Target::new(gpu).map_err(|error| SyntaxError::statement(error.to_string()))?;
            if gpu.has(Capability::XnackStepping) {
                let _ = named.set_feature("xnack", Some(gpu.version) != isa.version());
            }
            self.adopt(asm, named)?;
        }
        require_gpu(asm)?;
        notes::append(asm, NoteKind::IsaVersion, &payloads::isa_version(&asm.target, isa)).map(drop)
    }

    /// `.amd_amdgpu_isa "ID"`
    pub(super) fn isa_name_note(&mut self, asm: &mut Assembler, operands: &mut Operands) -> Result {
        let at = *operands;
        let name = text(operands)?;
        if !asm.target_given {
            self.adopt(asm, read_id(&name, asm.target.code_object_version).map_err(|message| at.error(message))?)?;
        }
        payloads::check_isa_name(&asm.target, &name).map_err(|message| at.error(message))?;
        notes::append(asm, NoteKind::IsaName, name.as_bytes()).map(drop)
    }
}

pub fn require_gpu(asm: &Assembler) -> Result {
    if asm.target_given {
        return Ok(());
    }
    Err(SyntaxError::statement("no GPU is chosen; pass --gpu, or start the source with .amdgcn_target"))
}

fn require_hsa(asm: &Assembler, what: &str) -> Result {
    if asm.target.format == Format::Hsa {
        return Ok(());
    }
    Err(SyntaxError::statement(format!("{what} needs an HSA code object, whose triple is amdgcn-amd-amdhsa")))
}

/// For what came with code object v3.
pub fn require_new_version(asm: &Assembler, what: &str) -> Result {
    require_hsa(asm, what)?;
    if asm.target.code_object_version > 2 {
        return Ok(());
    }
    Err(SyntaxError::statement(format!("{what} needs code object v3 or later; pass {}", version_flag(asm, 3))))
}
