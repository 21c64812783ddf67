//! Has LLVM assemble many descriptors or headers in one run.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use gcnkit_import::reference::{Reference, Subtarget};
use gcnkit_isa::gpus::Gpu;
use gcnkit_snapshots::pins::settings::{DEFAULTS, format_block, format_output, get_triple, read_blocks};
use gcnkit_snapshots::pins::{Context, Probe};

/// The output for each probe, or `None` if LLVM rejects it.
pub fn query_blocks(
    reference: &Reference,
    gpu: &'static Gpu,
    context: Context,
    probes: &[&Probe],
) -> Result<Vec<Option<String>>> {
    let defaults = Probe { context, text: DEFAULTS.to_owned() };
    let all_probes = [&defaults].into_iter().chain(probes.iter().copied());
    let sources: Vec<_> = all_probes.enumerate().map(|(index, probe)| format_block(gpu, probe, index)).collect();
    let sources: Vec<_> = sources.iter().map(String::as_str).collect();
    let subtarget = Subtarget { triple: get_triple(context).into(), cpu: gpu.name.into(), features: String::new() };

    let mut blocks = assemble_blocks(reference, &subtarget, context, &sources)?.into_iter();
    let Some(baseline) = blocks.next().flatten() else { return Ok(vec![None; probes.len()]) };
    Ok(probes.iter().zip(blocks).map(|(probe, block)| Some(format_output(probe, &block?, &baseline))).collect())
}

/// A source with an error has no object, so the blocks that the messages point to are left out of a second run.
/// If they point to none, each half is assembled apart.
fn assemble_blocks(
    reference: &Reference,
    subtarget: &Subtarget,
    context: Context,
    sources: &[&str],
) -> Result<Vec<Option<Vec<u8>>>> {
    if sources.is_empty() {
        return Ok(Vec::new());
    }
    let messages = match reference.assemble_object(subtarget, &sources.concat())? {
        Ok(object) => {
            let blocks = read_blocks(&object, context)?;
            ensure!(blocks.len() == sources.len(), "got {} blocks; expected {}", blocks.len(), sources.len());
            return Ok(blocks.into_iter().map(Some).collect());
        }
        Err(_) if sources.len() == 1 => return Ok(vec![None]),
        Err(messages) => messages,
    };
    let assemble = |sources: &[&str]| assemble_blocks(reference, subtarget, context, sources);
    let rejected = find_rejected(sources, &messages);
    if rejected.is_empty() {
        let (first, second) = sources.split_at(sources.len() / 2);
        return Ok([assemble(first)?, assemble(second)?].concat());
    }
    let indices = 0..sources.len();
    let remaining: Vec<_> =
        indices.clone().filter(|index| !rejected.contains(index)).map(|index| sources[index]).collect();
    let mut blocks = assemble(&remaining)?.into_iter();
    Ok(indices.map(|index| if rejected.contains(&index) { None } else { blocks.next().flatten() }).collect())
}

/// The indices of the sources that have a line which `messages` name.
fn find_rejected(sources: &[&str], messages: &str) -> HashSet<usize> {
    let index_by_line: Vec<_> =
        (0..).zip(sources).flat_map(|(index, source)| source.lines().map(move |_| index)).collect();
    let lines = messages.lines().filter_map(parse_line_number);
    lines.filter_map(|line| index_by_line.get(line.checked_sub(1)?).copied()).collect()
}

/// A message starts with `<stdin>:LINE:` or `<inline asm>:LINE:`.
fn parse_line_number(message: &str) -> Option<usize> {
    message.split_once(">:")?.1.split(':').next()?.parse().ok()
}
