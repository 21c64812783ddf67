//! Makes the distances within some code follow an edit, or refuse it. Only an exact source has this.

use std::ops::Range;

use gcnkit_analysis::{Anchor, Distance, DistanceField, Image, KernelEntry, Location, Program, Section};

use super::{Code, Region};
use crate::Target;
use crate::disassembler::listing::distances::{self, CodeLayout, Labels, TARGET_REASON};

impl Code<'_> {
    /// Each region comes with the range of its instructions or data.
    pub(super) fn find_references(&mut self, target: &Target, regions: &[(&Region, Range<usize>)]) {
        let locate = |offset: usize| Location::new(0, offset as u64);
        let code = Section { bytes: self.bytes, address: Some(0), is_code: true, is_writable: false };
        let data = Section { bytes: self.trailing_data, address: Some(self.bytes.len() as u64), ..Section::default() };
        let mut image = Image::new(*target, vec![code, data]);
        for (region, range) in regions {
            let start = locate(region.offset);
            match region.target {
                Some(target) => image.add_kernel(start, KernelEntry::new(locate(range.start), target.wave32, false)),
                None => image.data.push(start..locate(range.end)),
            }
        }
        let program = Program::new(image);
        self.layout = CodeLayout::new(&program);

        let mut unresolved = program.references.unresolved.clone();
        for distance in &program.references.distances {
            unresolved.extend(self.add_distance(&program, distance).is_none().then_some(distance.site));
        }
        if unresolved.is_empty() {
            return;
        }
        self.labels.add_targets([0]);
        let start = self.numbered_label(0).into();
        let pins = distances::list_pins(&program, &unresolved).into_iter().filter(|(pin, _)| pin.section == 0);
        for (Location { offset, .. }, reason) in pins.chain([(locate(self.bytes.len()), TARGET_REASON)]) {
            let assertion = distances::format_pin(&start, offset.into(), reason);
            self.assertions.entry(offset as usize).or_default().push(assertion);
        }
    }

    /// Fails for a distance that is stored in the trailing data, or that leads outside the code and that data.
    fn add_distance(&mut self, program: &Program, distance: &Distance) -> Option<()> {
        let get_position = |location: Location| {
            let start = program.image.get_section(location).address.filter(|_| program.image.contains(location))?;
            Some(start as i64 + i64::from(location.offset))
        };
        let (from, to) = (get_position(distance.from.location)?, get_position(distance.to)?);
        let is_relocated = |field: DistanceField| self.relocations.contains_key(&(field.location.offset as usize));
        (distance.site.section == 0 && !distance.encoding.get_field().is_some_and(is_relocated)).then_some(())?;
        self.labels.add_targets([to]);
        let labels =
            Labels { from: self.label_anchor(&distance.from, from).into(), to: self.numbered_label(to).into() };
        let text = distances::format_distance(distance, to - from, &labels, true);
        self.assertions.entry(distance.site.offset as usize).or_default().extend(text.assertion);
        for (DistanceField { location, size }, value) in text.fields {
            let offset = location.offset as usize;
            if size == 8 {
                self.distances.insert(offset + 4, format!("({value})>>32"));
            }
            self.distances.insert(offset, if size == 8 { format!("({value})&0xffffffff") } else { value });
        }
        Some(())
    }

    fn label_anchor(&mut self, anchor: &Anchor, position: i64) -> Vec<u8> {
        let Some(instruction) = anchor.instruction else {
            self.labels.add_targets([position]);
            return self.numbered_label(position);
        };
        self.pc_readers.insert(instruction.offset as usize);
        self.pc_label(instruction.offset as usize).into_bytes()
    }
}
