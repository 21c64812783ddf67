//! Spreads the two passes over long code, finding and printing, over the cores.

use std::io;
use std::ops::Range;

use rayon::prelude::*;

use crate::pipeline::with_pipeline;

/// How many bytes of code one job takes.
pub const JOB_SIZE: u64 = 32 << 10;

/// Decoding that starts anywhere falls into step within a few instructions.
const RUN_UP: u64 = 128;

/// Scans `range` in parts. `scan` takes the instructions that start within a part, and returns where the last ends.
pub fn scan_in_parts<T: Send>(range: Range<u64>, scan: impl Fn(Range<u64>) -> (T, u64) + Sync) -> Vec<(T, u64)> {
    if range.end - range.start <= JOB_SIZE {
        return vec![scan(range)];
    }
    // Each part guesses where its first instruction starts, and is scanned again if its neighbour disagrees.
    let starts: Vec<u64> = range.clone().step_by(JOB_SIZE as usize).collect();
    let guess = |&start: &u64| {
        let first = scan(start.saturating_sub(RUN_UP).max(range.start)..start).1;
        let part = first..range.end.min(start + JOB_SIZE);
        (part.clone(), scan(part))
    };
    let mut at = range.start;
    let confirm = |(part, guessed): (Range<u64>, (T, u64))| {
        let found = if part.start == at { guessed } else { scan(at..part.end) };
        at = found.1;
        found
    };
    starts.par_iter().map(guess).collect::<Vec<_>>().into_iter().map(confirm).collect()
}

/// Prints each job into an empty buffer, and writes the buffers in order.
pub fn print_in_order<'j, J: Send>(
    jobs: &'j mut [J],
    print: impl Fn(&mut J, &mut Vec<u8>) + Sync,
    mut write: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    if let [job] = jobs {
        let mut text = Vec::new();
        print(job, &mut text);
        return write(&text);
    }
    let print = |(job, mut text): (&'j mut J, Vec<u8>)| {
        text.clear();
        print(job, &mut text);
        (job, text)
    };
    with_pipeline(print, |pipeline| {
        let (mut jobs, mut spare) = (jobs.iter_mut(), Vec::new());
        loop {
            while pipeline.has_room()
                && let Some(job) = jobs.next()
            {
                pipeline.push((job, std::mem::take(&mut spare)));
            }
            let Some((_, text)) = pipeline.pop() else { return Ok(()) };
            write(&text)?;
            spare = text;
        }
    })
}
