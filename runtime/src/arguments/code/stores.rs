//! Rebuilds an argument in scratch memory, laid out as in C.

use gcnkit_isa::idioms::Purpose;

use super::plan::{self, Load};
use super::{Code, DWORD, Segment, Sgprs};
use crate::arguments::Argument;

/// Every GPU's stores take a constant offset below this.
const STORE_REACH: u64 = 2048;

#[derive(Clone, Copy, Debug)]
pub struct Scratch {
    /// Where the argument goes in each work-item's scratch memory. A multiple of 4.
    pub offset: u64,
    /// The first of two free VGPRs.
    pub first_free_vgpr: u64,
    /// The buffer resource and the wave's offset, where the hardware does not set scratch memory up.
    pub buffer: Option<(Sgprs, Sgprs)>,
}

/// Bytes that keep their distances on the way.
#[derive(Clone, Copy)]
struct Run {
    from: u64,
    to: u64,
    size: u64,
}

/// An argument that is passed whole is one run, with its padding.
fn runs(argument: &Argument) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for leaf in &argument.leaves {
        let new = Run { from: leaf.offset, to: leaf.inner_offset, size: leaf.size };
        match runs.last_mut() {
            Some(run) if new.to >= run.to && new.from + run.to == run.from + new.to => {
                run.size = run.size.max(new.to + new.size - run.to);
            }
            _ => runs.push(new),
        }
    }
    runs
}

pub fn store(segment: Segment, argument: &Argument, scratch: Scratch) -> Code {
    let runs = runs(argument);
    let end = runs.iter().map(|run| (run.from + run.size).div_ceil(DWORD)).max().unwrap_or(0);
    let wanted = end - runs.iter().map(|run| run.from / DWORD).min().unwrap_or(0);
    // One load if one is enough, else the largest. It must lie within the segment.
    let sizes = plan::sizes(segment.gpu).filter(|&count| count * DWORD <= segment.size);
    let count = sizes.clone().filter(|&count| count >= wanted).min().or(sizes.max()).unwrap_or(1);

    let mut code = Code::new(segment);
    let window = code.allocate(count);
    let mut storer = Storer { code, scratch, window, loaded: None, address: None };
    for Run { from, to, size } in runs {
        let mut done = 0;
        while done < size {
            let piece = if (to + done).is_multiple_of(DWORD) && size - done >= DWORD { DWORD } else { 1 };
            storer.piece(from + done, scratch.offset + to + done, piece);
            done += piece;
        }
    }
    storer.code
}

struct Storer {
    code: Code,
    scratch: Scratch,
    /// The SGPRs that hold the part of the segment that is `loaded`.
    window: Sgprs,
    loaded: Option<Load>,
    /// What the VGPR for addresses holds.
    address: Option<u64>,
}

impl Storer {
    /// The SGPRs with the first and the last of some bytes.
    fn fetch(&mut self, from: u64, size: u64) -> [Sgprs; 2] {
        let dwords = [from / DWORD, (from + size - 1) / DWORD];
        let load = self.loaded.filter(|load| dwords.iter().all(|&dword| load.has(dword))).unwrap_or_else(|| {
            let latest = (self.code.segment.size / DWORD).saturating_sub(self.window.count);
            let load = Load { first: dwords[0].min(latest), count: self.window.count };
            self.code.load(load, self.window);
            self.code.add(Purpose::WaitForLoads, &[]);
            load
        });
        self.loaded = Some(load);
        dwords.map(|dword| Sgprs::one(self.window.first + dword - load.first))
    }

    fn piece(&mut self, from: u64, to: u64, size: u64) {
        let [data, address] = [0, 1].map(|index| format!("v{}", self.scratch.first_free_vgpr + index));
        let ([low, high], shift) = (self.fetch(from, size), 8 * (from % DWORD));
        if shift == 0 {
            self.code.add(Purpose::SetVgpr, &[("to", &data), ("from", &low)]);
        } else {
            self.code.add(Purpose::JoinInVgpr, &[("to", &data), ("low", &low), ("high", &high), ("shift", &shift)]);
        }
        let (base, offset) = (to - to % STORE_REACH, to % STORE_REACH);
        if self.address.replace(base) != Some(base) {
            self.code.add(Purpose::SetVgpr, &[("to", &address), ("from", &base)]);
        }
        let (resource, wave_offset) = self.scratch.buffer.unwrap_or((self.window, self.window));
        self.code.add_sized(
            Purpose::Store,
            size,
            &[
                ("data", &data),
                ("address", &address),
                ("offset", &offset),
                ("resource", &resource),
                ("wave_offset", &wave_offset),
            ],
        );
        self.code.add(Purpose::AfterStore, &[]);
    }
}
