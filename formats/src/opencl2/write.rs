//! Writes the outer file of an OpenCL 2.0 binary.

use std::borrow::Cow;

use super::{Binary, COMPILE_OPTIONS, COMPILER_VERSION, ISA_METADATA, MACHINES, METADATA, PROGRAM};
use crate::driver::{Image, Part, Result, Symbol, invalid};
use crate::elf::abi;

const USUAL_ISA_METADATA: [u8; 20] = [0, 0, 0x68, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0x42, 9, 0, 0, 0, 0, 0, 0];

impl Binary {
    pub fn write(&self) -> Result<Vec<u8>> {
        self.clone().into_bytes()
    }

    /// The same as [`Self::write`], but the memory of the code becomes the file's.
    pub fn into_bytes(mut self) -> Result<Vec<u8>> {
        let text = std::mem::take(&mut self.text);
        self.image(text.into())?.arranged(self.extras.outline.as_ref())?.write()
    }

    /// `programs` stands for [`Binary::text`]. If it is owned, it grows into the file without being copied.
    pub(super) fn image<'a>(&'a self, programs: Cow<'a, [u8]>) -> Result<Image<'a>> {
        let outlined = self.extras.outline.as_ref().map(|outline| outline.flags);
        let Some(code) = self.driver.code_of(self.device).or(outlined) else {
            return invalid(format!("driver {} has no OpenCL 2.0 binaries for {}", self.driver.0, self.device.name));
        };
        let has_kernels = !self.kernels.is_empty();
        let has_inner_file = self.driver.has_inner_file();
        if !has_inner_file && [&self.rodata, &self.data, &self.samplers].iter().any(|data| !data.is_empty()) {
            return invalid("drivers before 191205 have no global data and no samplers");
        }

        let mut image = Image::outer(self.is_64, MACHINES[usize::from(self.is_64)], code);
        let mut add =
            |name, flags, is_present| if is_present { image.add(Part::bytes(name, flags, 1, vec![])) } else { 0 };
        let comment = add(".comment", 0, true);
        let rodata = add(".rodata", abi::SHF_ALLOC.0, has_kernels);
        let text = add(".text", abi::SHF_ALLOC.0 | abi::SHF_EXECINSTR.0, has_kernels || has_inner_file);
        image.add_extra_sections(&self.extras);

        if !self.compile_options.is_empty() {
            image.append(Symbol::local(COMPILE_OPTIONS, abi::STT_OBJECT, comment), &self.compile_options);
        }
        for kernel in &self.kernels {
            image.append(Symbol::local(METADATA.around(&kernel.name), abi::STT_OBJECT, rodata), &kernel.metadata);
        }
        // The symbol's section counts from 7 even where an earlier section is missing.
        if let Some((index, brig)) = (7..).zip(&self.extras.sections).find(|(_, section)| section.name == b".brig") {
            image.symbols.push(Symbol::local("__BRIG__", abi::STT_OBJECT, index).at(0, brig.data.len()));
        }
        if has_inner_file {
            let inner = self.inner_image(programs)?.arranged(self.inner_extras.outline.as_ref())?;
            image.parts[text].data = self.write_inner(inner)?.into();
        } else if has_kernels {
            self.add_programs(&mut image, programs, text, rodata);
        }
        image.append(Symbol::local(COMPILER_VERSION, abi::STT_OBJECT, comment), &self.compiler_version);
        image.add_exports(&self.extras)?;
        Ok(image)
    }

    /// Without an inner file, the kernels lie side by side in the section `text`.
    fn add_programs<'a>(&self, image: &mut Image<'a>, programs: Cow<'a, [u8]>, text: usize, rodata: usize) {
        let ranges = self.kernels.iter().map(|kernel| kernel.stub.start..kernel.code.end);
        let parts = ranges.clone().map(|range| programs.get(range).unwrap_or_default());
        let mut end = 0;
        let mut is_packed = true;
        for ((kernel, range), part) in self.kernels.iter().zip(ranges).zip(parts.clone()) {
            image.symbols.push(Symbol::local(PROGRAM.around(&kernel.name), abi::STT_FUNC, text).at(end, part.len()));
            let isa_metadata = kernel.isa_metadata.as_deref().unwrap_or(&USUAL_ISA_METADATA);
            image.append(Symbol::local(ISA_METADATA.around(&kernel.name), abi::STT_OBJECT, rodata), isa_metadata);
            is_packed &= range.start == end;
            end += part.len();
        }
        image.parts[text].data =
            if is_packed && end == programs.len() { programs } else { parts.collect::<Vec<_>>().concat().into() };
    }
}

impl super::Kernel {
    /// Whether the writer needs to be told the ISA metadata.
    pub fn has_unusual_isa_metadata(&self) -> bool {
        self.isa_metadata.as_ref().is_some_and(|metadata| *metadata != USUAL_ISA_METADATA)
    }
}
