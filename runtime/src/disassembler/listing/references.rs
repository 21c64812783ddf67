//! Adds the text of distances to a listing.

use gcnkit_analysis::{Anchor, DistanceField};

use super::distances::DistanceText;
use super::{Field, Listing, MarkKind};

impl Listing<'_> {
    /// The label that stands for an anchor. That of an instruction is within its line, so that nothing comes between.
    pub fn label_anchor(&mut self, anchor: &Anchor) -> Vec<u8> {
        let Some(instruction) = anchor.instruction else { return self.anonymous_label(anchor.location.offset.into()) };
        let offset = u64::from(instruction.offset);
        let label = format!("{}pc_{:x}", self.label_prefix, self.address.wrapping_add(offset)).into_bytes();
        self.mark(offset, MarkKind::Attached(label.clone()));
        label
    }

    pub fn mark_line(&mut self, offset: u64, line: impl AsRef<[u8]>) {
        self.mark(offset, MarkKind::Lines([b"\t", line.as_ref(), b"\n"].concat()));
    }

    /// Returns whether a line can stand for each field. `format_operand` makes a literal of an expression.
    pub fn add_distance(&mut self, site: u64, text: DistanceText, format_operand: impl Fn(&str) -> String) -> bool {
        if let Some(assertion) = text.assertion {
            self.mark_line(site, assertion);
        }
        text.fields.into_iter().all(|(DistanceField { location, size }, value)| {
            let range = u64::from(location.offset)..u64::from(location.offset) + u64::from(size);
            let lines = format!("\t{} {value}\n", if size == 8 { ".quad" } else { ".long" }).into_bytes();
            self.add_field(Field { range, operand: Some(format_operand(&value).into_bytes()), lines })
        })
    }
}
