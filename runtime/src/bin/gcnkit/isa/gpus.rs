//! Lists of GPUs.

use gcnkit_isa::gpus::{Capability, GPUS, Gpu};
use gcnkit_isa::instructions::{InstructionSet, Mnemonic, Suffix};

fn with_sets() -> impl Iterator<Item = (&'static Gpu, &'static InstructionSet)> {
    let processors = GPUS.iter().filter(|gpu| gpu.machine != 0);
    processors.filter_map(|gpu| Some((gpu, InstructionSet::named(gpu.instruction_set)?)))
}

pub fn all() -> Vec<String> {
    let row = |[name, family, waves, features, aliases]: [&str; 5]| {
        format!("{name:<17}{family:<9}{waves:<7}{features:<22}{aliases}").trim_end().to_owned()
    };
    let mut lines = vec![row(["GPU", "Family", "Waves", "Features", "Other names"])];
    for (gpu, set) in with_sets() {
        let held = |names: &[(Capability, &'static str)]| {
            let held = names.iter().filter(|(capability, _)| gpu.has(*capability));
            held.map(|(_, name)| *name).collect::<Vec<_>>().join(" ")
        };
        let waves = held(&[(Capability::Wave32, "32"), (Capability::Wave64, "64")]);
        let features = held(&[
            (Capability::Xnack, "xnack"),
            (Capability::Sramecc, "sramecc"),
            (Capability::True16, "true16"),
            (Capability::Provisional, "provisional"),
        ]);
        lines.push(row([gpu.name, set.family.as_str(), &waves, &features, &gpu.aliases.join(" ")]));
    }
    lines
}

/// A line for each run of GPUs that have an instruction under the same name.
pub fn having(name: &str) -> Option<Vec<String>> {
    let mnemonic = Mnemonic::named(Suffix::split(name.as_bytes()).0)?;
    let name_in = |set: &InstructionSet| {
        let mut names = std::iter::once(mnemonic).chain(mnemonic.other_names());
        names.find_map(|name| set.forms(name).first()).map(|form| form.mnemonic().as_str())
    };
    let found: Vec<_> = with_sets().filter_map(|(gpu, set)| Some((name_in(set)?, gpu.name))).collect();
    let line = |run: &[(&str, &str)]| {
        format!("{}: {}", run[0].0, run.iter().map(|(_, gpu)| *gpu).collect::<Vec<_>>().join(" "))
    };
    (!found.is_empty()).then(|| found.chunk_by(|a, b| a.0 == b.0).map(line).collect())
}
