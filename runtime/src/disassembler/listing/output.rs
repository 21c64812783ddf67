//! Prints listings on all cores, and writes them in order.

use std::io::{self, Write};
use std::ops::Range;

use super::{Listing, Printer, Style};
use crate::disassembler::cores::{JOB_SIZE, print_in_order};

pub enum Part<'a> {
    Text(Vec<u8>),
    Listing(&'a Listing<'a>),
}

enum Piece<'a> {
    Text(&'a [u8]),
    Spans(&'a Listing<'a>, Range<usize>),
}

#[derive(Default)]
struct Job<'a> {
    pieces: Vec<Piece<'a>>,
    size: u64,
}

impl Job<'_> {
    fn run(&self, style: &Style, out: &mut Vec<u8>) {
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => out.extend_from_slice(text),
                Piece::Spans(listing, spans) => Printer::print(listing, spans.clone(), style, out),
            }
        }
    }
}

pub fn write(parts: &[Part], style: &Style, out: &mut dyn Write) -> io::Result<()> {
    print_in_order(&mut plan(parts), |job, text| job.run(style, text), |text| out.write_all(text))
}

fn plan<'a>(parts: &'a [Part<'a>]) -> Vec<Job<'a>> {
    let (mut jobs, mut job) = (Vec::new(), Job::default());
    for part in parts {
        let (listing, mut spans) = match part {
            Part::Text(text) => {
                job.pieces.push(Piece::Text(text));
                continue;
            }
            Part::Listing(listing) => (listing, 0..listing.spans.len()),
        };
        for index in spans.clone() {
            let range = &listing.spans[index].range;
            job.size = job.size.saturating_add(range.end - range.start);
            if job.size >= JOB_SIZE && index + 1 < spans.end {
                job.pieces.push(Piece::Spans(listing, spans.start..index + 1));
                jobs.push(std::mem::take(&mut job));
                spans.start = index + 1;
            }
        }
        job.pieces.push(Piece::Spans(listing, spans));
    }
    jobs.push(job);
    jobs
}
