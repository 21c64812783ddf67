//! The code and kernels of an ELF code object, relocatable or linked.

use foldhash::HashMap;
use gcnkit_formats::elf::{AddressMap, Extent, File, FileSection, Header, Symbol, abi};
use gcnkit_formats::hsa::metadata::{self, Value};
use gcnkit_formats::hsa::{Note, NoteKind};
use gcnkit_formats::recipe::Recovered;
use gcnkit_isa::kernel::{DESCRIPTOR, Field};

use super::{Binary, Code, Error, Kernel, shaders};
use crate::containers::hsa::print;
use crate::{ElfIdentity, Target};

/// All sections of an ELF file with their relocations, which the program analysis needs.
#[derive(Clone, Debug)]
pub(super) struct Contents {
    pub file: Recovered,
    /// For each section of code, its index in `file`.
    pub code_indices: Vec<usize>,
}

impl Contents {
    /// There are none for a file without code, or one that marks a linker's table as code.
    fn read(file: &File, code_count: usize) -> Result<Option<Self>, Error> {
        if code_count == 0 {
            return Ok(None);
        }
        let file = Recovered::read(file)?;
        let sections = &file.object.sections;
        let code_indices: Vec<_> = (0..sections.len()).filter(|&index| sections[index].is_code()).collect();
        Ok((code_indices.len() == code_count).then_some(Self { file, code_indices }))
    }
}

struct Reader<'a> {
    file: &'a File<'a>,
    symbols: &'a [Symbol],
    /// For each section of code, its index in the file.
    indices: Vec<usize>,
    /// Of the sections of code.
    addresses: AddressMap,
    binary: Binary,
}

pub(super) fn read(bytes: &[u8], given: Option<Target>) -> Result<Binary, Error> {
    let file = File::read(bytes)?;
    if file.machine != abi::EM_AMDGPU {
        return Err(Error::UnknownFormat);
    }
    let note_sections = file.sections.iter().filter(|section| section.header.sh_type == abi::SHT_NOTE);
    let notes: Vec<_> = note_sections.flat_map(|section| Note::read_all(&section.data)).collect();
    let table = file.find_section(abi::SHT_SYMTAB).or_else(|| file.find_section(abi::SHT_DYNSYM));
    let symbols = table.map(|table| file.symbols(table)).transpose()?.unwrap_or_default();

    let is_code = |index: &usize| file.sections[*index].header.sh_flags.contains(abi::SHF_EXECINSTR);
    let indices: Vec<_> = (0..file.sections.len()).filter(is_code).collect();
    let code = |section: &FileSection| Code { name: section.name.to_vec(), ..Code::text(section.data.to_vec()) };
    let sections = indices.iter().map(|&index| code(&file.sections[index])).collect();
    let binary = Binary::new(target(file.header, &notes, given)?, sections, Vec::new());

    let addresses = indices.iter().enumerate().map(|(section, &index)| {
        let FileSection { header, data, .. } = &file.sections[index];
        Extent { section, address: header.sh_addr, size: data.len() as u64 }
    });
    let mut reader = Reader { file: &file, symbols: &symbols, addresses: addresses.collect(), indices, binary };
    reader.read_symbols();
    let mut binary = reader.binary;
    binary.elf = Contents::read(&file, binary.sections.len())?;
    add_metadata(&mut binary, &notes);
    if let Some(config) = file.sections.iter().find(|section| section.name == shaders::CONFIG_SECTION) {
        let given = given.filter(|given| given.gpu.name == binary.target.gpu.name);
        binary.shaders = shaders::of_mesa(&binary, &config.data, given.unwrap_or(binary.target).wave32);
    }
    Ok(binary)
}

fn target(header: Header, notes: &[Note], given: Option<Target>) -> Result<Target, Error> {
    let identity = ElfIdentity { os_abi: header.os_abi, abi_version: header.abi_version, flags: header.flags };
    match (print::target(identity, notes), given) {
        (Ok(target), _) => Ok(target),
        (Err(_), Some(given)) => Ok(Target::from_elf(identity, Some(given.gpu))?),
        (Err(error), None) => Err(Error::UnknownGpu(error.to_string())),
    }
}

/// The first note that lists a kernel describes it.
fn add_metadata(binary: &mut Binary, notes: &[Note]) {
    let mut entries = HashMap::default();
    for note in notes {
        if note.kind() == Some(NoteKind::PalRegisters) {
            binary.shaders = shaders::of_pal_registers(binary, note.data);
        }
        let Some(mut document) = note.read_metadata() else { continue };
        let is_v2 = note.kind() == Some(NoteKind::YamlMetadata);
        let (list, key) = if is_v2 { ("Kernels", "Name") } else { ("amdhsa.kernels", ".symbol") };
        if binary.shaders.is_empty() {
            binary.shaders = shaders::of_pal(binary, &document);
        }
        for entry in metadata::take_items(&mut document, list).into_iter().rev() {
            if let Some(name) = metadata::get(&entry, key).and_then(Value::as_slice) {
                entries.entry(name.strip_suffix(b".kd").unwrap_or(name).to_vec()).or_insert(entry);
            }
        }
    }
    // Local kernels can share a name. The last of each takes the entry, and only the others copy it.
    let last: HashMap<_, _> = binary.kernels.iter().map(|kernel| kernel.name.clone()).zip(0..).collect();
    for (index, kernel) in binary.kernels.iter_mut().enumerate() {
        let name = &kernel.name;
        kernel.metadata = if last[name] == index { entries.remove(name) } else { entries.get(name).cloned() };
    }
}

impl Reader<'_> {
    /// A symbol's section in the file, and its offset there.
    fn place(&self, symbol: &Symbol) -> Option<(usize, usize)> {
        let section = self.file.sections.get(symbol.section()?)?;
        let start = if self.file.kind == abi::ET_REL { 0 } else { section.header.sh_addr };
        let offset = symbol.value.checked_sub(start).filter(|&offset| offset <= section.data.len() as u64)?;
        Some((symbol.section()?, offset as usize))
    }

    /// The same among the sections of code.
    fn place_in_code(&self, symbol: &Symbol) -> Option<(usize, usize)> {
        let (index, offset) = self.place(symbol)?;
        Some((self.indices.binary_search(&index).ok()?, offset))
    }

    fn read_symbols(&mut self) {
        let in_code = self.symbols.iter().filter_map(|symbol| Some((&symbol.name[..], self.place_in_code(symbol)?)));
        let labels: HashMap<_, _> = in_code.collect();
        for symbol in self.symbols {
            match (symbol.kind, self.place_in_code(symbol)) {
                (abi::STT_FUNC, Some((section, offset))) => {
                    self.binary.sections[section].functions.push((symbol.name.clone(), offset));
                }
                (abi::STT_AMDGPU_HSA_KERNEL, Some((section, offset))) => {
                    let kernel = Kernel::at(&symbol.name, self.binary.target, section, offset);
                    self.binary.kernels.push(kernel.with_header(&self.binary.sections[section].bytes));
                }
                _ => self.binary.kernels.extend(self.described_kernel(symbol, &labels)),
            }
        }
    }

    /// The kernel that `symbol` is the descriptor of.
    fn described_kernel(&self, symbol: &Symbol, labels: &HashMap<&[u8], (usize, usize)>) -> Option<Kernel> {
        let (name, (index, offset)) = (symbol.name.strip_suffix(b".kd")?, self.place(symbol)?);
        let descriptor = self.file.sections[index].data[offset..].get(..DESCRIPTOR.size)?;
        let distance = DESCRIPTOR.get(self.binary.target.gpu, descriptor, Field::EntryOffset);
        let (section, start) = self.locate(symbol.value.wrapping_add(distance)).or(labels.get(name).copied())?;
        Some(Kernel::at(name, self.binary.target, section, start).with_settings(&DESCRIPTOR, descriptor))
    }

    /// The place in the code of an address of a linked file.
    fn locate(&self, address: u64) -> Option<(usize, usize)> {
        let (section, offset) = self.addresses.holding(address).filter(|_| self.file.kind != abi::ET_REL)?;
        Some((section, offset as usize))
    }
}
