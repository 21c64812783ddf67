//! Leads the linker's errors back to source lines. Only a failed build pays for that, by reading its sources again.

use foldhash::HashMap;
use gcnkit_formats::link::{self, REFERENCED_BY};

use crate::assembler::{Includes, Options, Pass, Source, run_pass};
use crate::{Diagnostic, Dialect};

/// Gives each error that names a relocation the position of the statement that made it.
pub fn add_positions(errors: &mut [Diagnostic], inputs: &[Source], options: &Options, includes: &dyn Includes) {
    let mut errors_by_reference = HashMap::<String, Vec<&mut Diagnostic>>::default();
    for error in errors.iter_mut().filter(|_| options.dialect == Dialect::Llvm && !options.drop_in) {
        if let Some(reference) = error.message.split(REFERENCED_BY).nth(1) {
            errors_by_reference.entry(reference.to_owned()).or_default().push(error);
        }
    }
    for input in inputs {
        if errors_by_reference.is_empty() {
            return;
        }
        let (_, trace) =
            run_pass(&[*input], options, includes, Pass { is_traced: true, has_other_inputs: true, facts: None });
        for (section, offset, location) in &trace.relocations {
            let reference = link::place(input.name, section, *offset);
            for error in errors_by_reference.remove(&reference).unwrap_or_default() {
                *error = Diagnostic { message: std::mem::take(&mut error.message), ..trace.describe(*location) };
            }
        }
    }
}
