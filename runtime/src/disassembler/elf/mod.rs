//! The source of an ELF code object, relocatable or linked.
//!
//! The file is taken apart into an object and a recipe. The addresses that a linker filled in become relocations
//! again, each section becomes a listing, and the recipe becomes the `.elf_*` directives at the end.

mod excerpt;
mod kernels;
mod notes;
mod pointers;
mod regions;
mod registers;
mod relocations;
mod sections;
mod symbols;

use std::io::Write;

use foldhash::HashMap;
use gcnkit_formats::elf::{File, Header, Object, abi};
use gcnkit_formats::hsa::Note;
use gcnkit_formats::recipe::{Recipe, Recovered};

use self::pointers::Pointers;
use super::listing::distances::CodeLayout;
use super::listing::{self, Listing, Part};
use super::{Error, Options};
use crate::assembler::{self, NoIncludes};
use crate::containers::hsa::print;
use crate::containers::layout;
use crate::{Diagnostic, Dialect, ElfIdentity, Format, Goal, Target};

/// The source of a file up to this size is assembled again, which takes no time that anyone would notice.
const ALWAYS_VERIFIED_SIZE: usize = 128 << 10;

/// A place in a section of the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Spot {
    section: usize,
    offset: u64,
}

pub(super) fn write(bytes: &[u8], options: &Options, out: &mut dyn Write) -> Result<Vec<String>, Error> {
    options.require(Dialect::Llvm, "a code object needs LLVM's dialect to come back; clrxdisasm lists it in CLRX's")?;
    let mut file = Recovered::read(&File::read(bytes)?)?;
    let mut target = target(&file.object, options)?;
    let kernels = kernels::find(&mut file, &mut target, options)?;
    let program = registers::analyze(&file, &kernels, target);
    let usages = program.compute_register_usage();
    let mut plans = regions::plan(&file.object, &kernels, &target, &CodeLayout::new(&program));
    let mut pointers = Pointers::classify(&file, &program);
    drop(program);
    pointers.add_relocations_to(&mut file);
    let Recovered { object, recipe, addresses, .. } = &file;

    let mut source = Source { file: &file, target, listings: Vec::new(), recipe: recipe.clone() };
    for (index, (section, plan)) in object.sections.iter().zip(&mut plans).enumerate() {
        let is_apart = !recipe.is_linked || !section.is_loaded();
        let label_prefix = if is_apart && index > 0 { format!(".L{index}_") } else { ".L".into() };
        let mut listing =
            Listing { bytes: &section.data, address: addresses[index], label_prefix, ..Listing::default() };
        plan.move_into(&mut listing, &target, pointers.unresolved.is_empty());
        source.listings.push(listing);
    }
    let mut unplaced = source.add_symbols(&kernels);
    let leading_lines = source.record_original(bytes, &kernels, &usages);
    for (listing, plan) in source.listings.iter_mut().zip(plans) {
        listing.add_targets(plan.found.branch_targets);
    }
    source.add_kernel_guards(&kernels);
    source.add_pointers(&mut pointers);
    source.add_relocations(&pointers, &kernels);
    match &options.kernel {
        Some(name) => {
            let excerpt = source.find_excerpt(name, &kernels)?;
            source.write_excerpt(&excerpt, &pointers, leading_lines, options, out).map(|()| Vec::new())
        }
        None => {
            source.add_pins(&pointers);
            unplaced.before.splice(..0, leading_lines);
            source.write_all(bytes, unplaced, options, out)
        }
    }
}

fn target(object: &Object, options: &Options) -> Result<Target, Error> {
    let Header { os_abi, abi_version, flags, .. } = object.header;
    let identity = ElfIdentity { os_abi, abi_version, flags };
    let sections = object.sections.iter().filter(|section| section.kind == abi::SHT_NOTE);
    let notes: Vec<Note> = sections.flat_map(|section| Note::read_all(&section.data)).collect();
    let target = match (print::target(identity, &notes), options.target()?) {
        (Ok(own), Some(given)) if own.gpu.name != given.gpu.name => {
            Target { format: own.format, code_object_version: own.code_object_version, ..given }
        }
        (Ok(own), _) => own,
        (Err(_), Some(given)) => Target::from_elf(identity, Some(given.gpu))?,
        (Err(error), None) => return Err(Error::UnknownGpu(error.to_string())),
    };
    Ok(super::language::detect_in_object(target, object, options)?)
}

struct Source<'a> {
    file: &'a Recovered,
    target: Target,
    /// One for each section.
    listings: Vec<Listing<'a>>,
    recipe: Recipe,
}

impl Source<'_> {
    fn mark_line(&mut self, spot: Spot, line: impl AsRef<[u8]>) {
        self.listings[spot.section].mark_line(spot.offset, line);
    }

    fn preamble(&self) -> Vec<u8> {
        let mut text = Vec::new();
        print::preamble(&self.target, &mut text);
        text
    }

    fn write_all(
        mut self,
        original: &[u8],
        unplaced: symbols::Unplaced,
        options: &Options,
        out: &mut dyn Write,
    ) -> Result<Vec<String>, Error> {
        let significant = self.address_significance();
        let mut occurrences = HashMap::default();
        let mut openings: Vec<_> =
            (0..self.listings.len()).map(|index| self.open_section(index, &mut occurrences)).collect();
        self.listings.iter_mut().for_each(Listing::finish);
        self.state_target();

        let mut parts = vec![Part::Text(self.preamble()), Part::Text(unplaced.before)];
        let (readable, opaque) = sections::reading_order(&self.file.object);
        let mut section =
            |&index: &usize| [Part::Text(std::mem::take(&mut openings[index])), Part::Listing(&self.listings[index])];
        parts.extend(readable.iter().flat_map(&mut section));
        parts.extend([unplaced.after, significant].map(Part::Text));
        parts.extend(opaque.iter().flat_map(&mut section));

        let object = &self.file.object;
        let mut recipe = self.recipe;
        let built = if options.verify || original.len() <= ALWAYS_VERIFIED_SIZE {
            let mut text = Vec::new();
            listing::write(&parts, &options.style(), &mut text)?;
            out.write_all(&text)?;
            assemble(&[text, layout::print(&recipe, &self.target)].concat(), &self.target)
        } else {
            listing::write(&parts, &options.style(), out)?;
            recipe.build(object.clone()).map(|built| built.output).map_err(|errors| errors[0].to_string())
        };
        let completed =
            built.and_then(|built| recipe.complete(object, &built, original).map_err(|error| error.to_string()));
        out.write_all(&layout::print(&recipe, &self.target))?;
        Ok(Vec::from_iter(
            completed.err().map(|error| format!("this source does not assemble to the same file: {error}")),
        ))
    }

    /// Adds to the recipe what the target's directives would not give.
    fn state_target(&mut self) {
        let object = &self.file.object;
        let recipe = &mut self.recipe;
        let ElfIdentity { os_abi, abi_version, flags } = self.target.elf_identity();
        recipe.header = Some(object.header).filter(|&it| it != Header { is_64: true, os_abi, abi_version, flags });
        let has_relocations = object.sections.iter().any(|section| !section.relocations.is_empty());
        let is_usual = object.implicit_addends == (self.target.format != Format::Hsa);
        recipe.implicit_addends =
            (has_relocations && !recipe.is_linked && !is_usual).then_some(object.implicit_addends);
    }
}

/// What `gcnkit asm` makes of a source, or its first error.
fn assemble(text: &[u8], target: &Target) -> Result<Vec<u8>, String> {
    let options = assembler::Options { target_given: false, ..assembler::Options::new(Dialect::Llvm, *target) };
    let build = crate::build(&[assembler::Source { name: "source", text }], &options, &NoIncludes, Goal::Loadable);
    let error = build.diagnostics.into_iter().find(Diagnostic::is_error);
    build.bytes.ok_or_else(|| error.map(|error| error.message).unwrap_or_default())
}
