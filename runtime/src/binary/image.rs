//! Describes a binary to the program analysis.

use gcnkit_analysis::{Image, KernelEntry, KernelUsage, Location, Program, Section};
use gcnkit_isa::kernel::{Field, Layout};

use super::{Binary, Code, Kernel};

impl Binary {
    /// The kernels, and then the shaders.
    pub fn list_entry_points(&self) -> impl Iterator<Item = &Kernel> + Clone {
        self.kernels.iter().chain(&self.shaders)
    }

    /// The location in the image of an offset in one of [`Binary::sections`].
    pub(crate) fn locate(&self, section: usize, offset: usize) -> Location {
        Location::new(self.elf.as_ref().map_or(section, |elf| elf.code_indices[section]), offset as u64)
    }

    /// Its kernels are those of [`Binary::list_entry_points`].
    pub(crate) fn create_image(&self) -> Image<'_> {
        let mut image = match &self.elf {
            Some(elf) => Image::from_file(self.target, &elf.file),
            None => Image::new(self.target, self.sections.iter().map(convert_section).collect()),
        };
        for kernel in self.list_entry_points() {
            let location = self.locate(kernel.section, kernel.code.start);
            let get = |(layout, bytes): &(&Layout, Vec<u8>)| {
                layout.get(kernel.target.gpu, bytes, Field::KernargPreloadLength)
            };
            let preloads = KernelEntry::has_preload_entry(kernel.target.gpu, kernel.settings.as_ref().map_or(0, get));
            let entry = KernelEntry::new(location, kernel.target.wave32, preloads);
            image.add_kernel(self.locate(kernel.section, kernel.start), entry);
        }
        image
    }

    /// The register usage of each of [`Binary::list_entry_points`].
    pub fn compute_register_usage(&self) -> Vec<KernelUsage> {
        if self.list_entry_points().next().is_none() {
            return Vec::new();
        }
        Program::new(self.create_image()).compute_register_usage()
    }
}

fn convert_section(code: &Code) -> Section<'_> {
    Section { bytes: &code.bytes, is_code: true, ..Section::default() }
}
