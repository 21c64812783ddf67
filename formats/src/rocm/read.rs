//! Reads the parts of a linked HSA code object that CLRX's dialect can describe.

use foldhash::HashMap;
use gcnkit_isa::gpus::{CLRX_DEVICES, ClrxDevice, Gpu, Version};
use gcnkit_isa::kernel::Header;

use super::{Binary, DESCRIPTOR_SIZE, Layout, METADATA_NOTES, Region, RegionKind, TARGET_NOTE};
use crate::driver::{Elf, Export, Result, Symbol, View, elf_machine};
use crate::elf::abi;

impl Binary {
    pub fn recognises(bytes: &[u8]) -> bool {
        elf_machine(bytes) == Some(abi::EM_AMDGPU.0)
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        let elf = Elf::read(View::new(bytes), "ELF file")?;
        let layout = match elf.index_of(".AMDGPU.config") {
            _ if elf.file.header.abi_version != 0 => Layout::Llvm10,
            Some(_) => Layout::Old,
            None => Layout::New,
        };
        let mut binary = Self {
            layout,
            isa_version: elf.isa_version()?,
            flags: elf.file.header.flags,
            code: elf.bytes_of(".text"),
            rodata: elf.section(".rodata").map(|rodata| rodata.bytes.to_vec()),
            comment: elf.bytes_of(".comment"),
            regions: read_regions(&elf, layout)?,
            ..Self::default()
        };
        for note in elf.notes()? {
            let metadata =
                METADATA_NOTES.iter().position(|&(owner, kind)| (owner.as_bytes(), kind) == (note.owner, note.kind));
            if let Some(index) = metadata {
                binary.metadata = note.data.bytes.to_vec();
                binary.has_packed_metadata = index == 1;
            } else if (note.owner, note.kind) == (b"AMD", TARGET_NOTE) {
                binary.target = note.data.bytes.split(|&byte| byte == 0).next().unwrap_or_default().to_vec();
            }
        }
        binary.read_got(&elf)?;
        Ok(binary)
    }

    /// The device that the ISA note names, or else the one that the flags do.
    pub fn device(&self) -> Option<&'static ClrxDevice> {
        let Some(version) = self.isa_version else { return ClrxDevice::of(Gpu::with_machine(self.flags as u8)?) };
        let is = |(major, minor, stepping): Version| [major, minor, stepping].map(u32::from) == version;
        let exact = CLRX_DEVICES.iter().find(|device| is(device.gallium) || is(device.amdcl2));
        exact.or_else(|| CLRX_DEVICES.iter().find(|device| u32::from(device.rocm.0) == version[0]))
    }

    fn read_got(&mut self, elf: &Elf) -> Result<()> {
        let (Some(_), Some(table)) = (elf.index_of(".got"), elf.index_of(".dynsym")) else { return Ok(()) };
        for (_, symbol) in elf.relocations(".rela.dyn", &elf.symbol_table(table)?)? {
            self.got.push(symbol.name.clone());
            if let Some(value) = offset_in(elf, ".rodata", symbol) {
                let name = symbol.name.clone();
                let section = Some(b".rodata".to_vec());
                self.extras.symbols.push(Export {
                    name,
                    section,
                    info: symbol.info,
                    other: 0,
                    value,
                    size: symbol.size,
                });
            }
        }
        Ok(())
    }
}

/// Where a symbol is in a section, if it is in that one.
fn offset_in(elf: &Elf, name: &str, symbol: &Symbol) -> Option<u64> {
    let section = elf.file.sections.get(symbol.section).filter(|section| section.name == name.as_bytes())?;
    Some(symbol.value.wrapping_sub(section.header.sh_addr))
}

fn read_regions(elf: &Elf, layout: Layout) -> Result<Vec<Region>> {
    let descriptors = elf.symbols.iter().filter(|_| layout == Layout::Llvm10);
    let descriptors: HashMap<_, _> = descriptors
        .filter_map(|symbol| Some((symbol.name.strip_suffix(b".kd")?, offset_in(elf, ".rodata", symbol)?)))
        .collect();
    let code = elf.section(".text").unwrap_or_default();
    let rodata = elf.section(".rodata").unwrap_or_default();
    let mut regions = Vec::new();
    for symbol in &elf.symbols {
        let Some(offset) = offset_in(elf, ".text", symbol) else { continue };
        let kind = match (symbol.info.st_type(), layout) {
            (abi::STT_AMDGPU_HSA_KERNEL, _) | (abi::STT_FUNC, Layout::Llvm10) => RegionKind::Kernel,
            (abi::STT_FUNC, Layout::Old) => RegionKind::Function,
            (abi::STT_OBJECT, _) if symbol.info.st_bind() == abi::STB_GLOBAL => RegionKind::Data,
            _ => continue,
        };
        let has_header = kind != RegionKind::Data && layout != Layout::Llvm10;
        code.slice(offset, if has_header { Header::SIZE as u64 } else { 0 }, symbol.name.escape_ascii())?;
        let descriptor = descriptors.get(&symbol.name[..]).copied();
        descriptor.map(|offset| rodata.slice(offset, DESCRIPTOR_SIZE, "kernel descriptor")).transpose()?;
        regions.push(Region { name: symbol.name.clone(), kind, offset, size: symbol.size, descriptor });
    }
    Ok(regions)
}
