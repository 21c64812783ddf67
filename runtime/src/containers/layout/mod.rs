//! The `.elf_*` directives, with which a disassembled source says how its file was laid out.

mod parse;
mod print;

use gcnkit_formats::elf::{File, Object};
use gcnkit_formats::recipe::{Built, Quirk, Recipe};

pub use parse::directive;
pub use print::{print, put_name};

use crate::assembler::Output;
use crate::{Diagnostic, Goal};

const QUIRK_NAMES: [(Quirk, &str); 7] = [
    (Quirk::EntryAtText, "entry_at_text"),
    (Quirk::SeparatePages, "separate_pages"),
    (Quirk::OneWritableSegment, "one_writable_segment"),
    (Quirk::ExactRelro, "exact_relro"),
    (Quirk::SharedNames, "shared_names"),
    (Quirk::ForwardHashChains, "forward_hash_chains"),
    (Quirk::UnmarkedNotes, "unmarked_notes"),
];

/// What a source's `.elf_*` directives have said.
#[derive(Clone, Debug)]
pub struct Layout {
    recipe: Recipe,
    /// The output is the code alone.
    is_bare: bool,
    pins: Vec<Pin>,
}

/// A place that may not move.
#[derive(Clone, Debug)]
struct Pin {
    section: Vec<u8>,
    offset: u64,
    address: u64,
}

impl Default for Layout {
    fn default() -> Self {
        Self { recipe: Recipe { is_linked: true, ..Recipe::default() }, is_bare: false, pins: Vec::new() }
    }
}

impl Layout {
    /// Whether the file's addends are in their fields, where that does not follow from the target.
    pub fn get_implicit_addends(&self) -> Option<bool> {
        if self.recipe.is_linked { Some(false) } else { self.recipe.implicit_addends }
    }

    /// Makes the file that the source `name` describes. Without a `goal`, its object is to be linked with others.
    pub fn apply(
        &self,
        name: &str,
        object: Object,
        goal: Option<Goal>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Output, Vec<Diagnostic>> {
        let is_relocatable = !self.recipe.is_linked && !self.is_bare;
        let is_final = goal.is_some_and(|goal| goal == Goal::Loadable || is_relocatable);
        let built = if is_final { self.file(object) } else { self.object(object).map_err(|error| vec![error]) };
        let named = |message: String| format!("{name}: {message}");
        let built = built.map_err(|errors| Vec::from_iter(errors.into_iter().map(named).map(Diagnostic::error)))?;
        warnings.extend(built.warnings.into_iter().map(named).map(Diagnostic::warning));
        Ok(built.output)
    }

    fn file(&self, object: Object) -> Result<Built<Output>, Vec<String>> {
        let Built { output, warnings } = match self.is_bare {
            true => Built { output: bare_code(object).map_err(|error| vec![error])?, warnings: Vec::new() },
            false => {
                self.recipe.build(object).map_err(|errors| Vec::from_iter(errors.iter().map(ToString::to_string)))?
            }
        };
        self.moved_pin(&output).map_or(Ok(Built { output: Output::Bytes(output), warnings }), |error| Err(vec![error]))
    }

    fn object(&self, object: Object) -> Result<Built<Output>, String> {
        if self.recipe.is_linked && !self.pins.is_empty() {
            return Err("linking with other code would move what .elf_pin holds in place".into());
        }
        self.moved_pin(&[]).map_or(Ok(()), Err)?;
        let Built { output, warnings } = self.recipe.prepare_for_linking(object).map_err(|error| error.to_string())?;
        Ok(Built { output: Output::Object(output), warnings })
    }

    fn moved_pin(&self, output: &[u8]) -> Option<String> {
        let file = File::read(output).ok().filter(|_| self.recipe.is_linked);
        self.pins.iter().find_map(|Pin { section, offset, address }| {
            let start = file.as_ref().map_or(Some(0), |file| Some(file.section_named(section)?.header.sh_addr))?;
            let actual = start.wrapping_add(*offset);
            (actual != *address).then(|| {
                format!(
                    "the place of `.elf_pin {address:#x}` in {} has moved to {actual:#x}, which may break a computation on \
                     the program counter; write that computation with labels, then remove the pins",
                    section.escape_ascii()
                )
            })
        })
    }
}

fn bare_code(object: Object) -> Result<Vec<u8>, String> {
    let mut filled = object.sections.into_iter().filter(|section| section.size() > 0);
    match (filled.next().unwrap_or_default(), filled.next()) {
        (code, None) if code.relocations.is_empty() => Ok(code.data),
        _ => Err("`.elf_type none` allows one section, and nothing that needs a relocation".into()),
    }
}
