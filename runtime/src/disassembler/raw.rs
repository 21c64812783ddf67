//! The source of bare instructions, in either dialect.

use std::io::Write;

use gcnkit_analysis::{Image, Program};
use gcnkit_isa::gpus::ClrxDevice;

use super::listing::distances::{self, CodeLayout, Labels, TARGET_REASON};
use super::listing::{self, Content, Findings, Listing, Part, Span, Style, scan};
use super::{Error, Options, language};
use crate::containers::hsa::print;
use crate::instruction::clrx;
use crate::{Dialect, Target};

pub(super) fn write(bytes: &[u8], options: &Options, out: &mut dyn Write) -> Result<(), Error> {
    let mut target = options.target()?.ok_or_else(|| Error::UnknownGpu("bare instructions name no GPU".into()))?;
    let is_clrx = options.dialect == Some(Dialect::Clrx);
    options.adjust(&mut target)?;
    if !is_clrx {
        target = language::detect(target, &[bytes], options)?;
    }
    let program = Program::new(Image::from_code(target, bytes));
    let (mut preamble, mut style) = (Vec::new(), options.style());
    if is_clrx {
        preamble = clrx_preamble(&target)?.into();
        target = target.for_clrx();
        style = Style {
            print: |it, symbolic, out| clrx::print(it, clrx::Style::default(), symbolic, out),
            comment: "#",
            ..style
        };
    } else {
        print::preamble(&target, &mut preamble);
        preamble.extend(b".elf_type none\n\n");
    }
    let findings = scan_code(&program, &target, bytes);
    let mut listing = Listing { bytes, label_prefix: ".L".into(), spans: findings.spans, ..Listing::default() };
    listing.add_targets(findings.branch_targets);
    add_references(&mut listing, &program, is_clrx);
    listing.finish();
    Ok(listing::write(&[Part::Text(preamble), Part::Listing(&listing)], &style, out)?)
}

fn scan_code(program: &Program, target: &Target, bytes: &[u8]) -> Findings {
    let mut findings = Findings::default();
    for (range, is_data) in CodeLayout::new(program).divide(0, 0..bytes.len() as u64) {
        if is_data {
            findings.spans.push(Span { range, content: Content::Data });
        } else {
            findings.append(scan(target, bytes, range, None));
        }
    }
    findings
}

fn add_references(listing: &mut Listing, program: &Program, is_clrx: bool) {
    let mut unresolved = program.references.unresolved.clone();
    let format_operand = |value: &str| if is_clrx { format!("lit({value})") } else { value.to_owned() };
    for distance in &program.references.distances {
        let is_added = program.image.contains(distance.to) && {
            let (from, to) = (listing.label_anchor(&distance.from), listing.label(distance.to.offset.into()));
            let labels = Labels { from: from.into(), to: to.into() };
            let text =
                distances::format_distance(distance, distance.to.subtract(distance.from.location), &labels, is_clrx);
            listing.add_distance(distance.site.offset.into(), text, format_operand)
        };
        unresolved.extend((!is_added).then_some(distance.site));
    }
    if unresolved.is_empty() {
        return;
    }
    let pins = distances::list_pins(program, &unresolved).into_iter().map(|(pin, reason)| (pin.offset.into(), reason));
    let end = (listing.size(), TARGET_REASON);
    let start = listing.label(0).into();
    for (offset, reason) in pins.chain([end]) {
        if listing.starts_line(offset) {
            listing.mark_line(offset, distances::format_pin(&start, offset, reason));
        }
    }
}

fn clrx_preamble(target: &Target) -> Result<String, Error> {
    let device = ClrxDevice::of(target.gpu).ok_or(Error::WrongDialect("CLRX's dialect does not have this GPU"))?;
    Ok(format!(".rawcode\n.gpu {}\n{}\n", device.name, if target.wave32 { ".wave32\n" } else { "" }))
}
