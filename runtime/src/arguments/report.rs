//! Signatures as a table for people.

use std::fmt::Write;

use super::Signature;

/// Each kernel's arguments with their leaves, and the bytes between them that nothing uses.
pub fn table(signatures: &[Signature]) -> String {
    let mut out = String::new();
    for Signature { name, size, alignment, arguments, .. } in signatures {
        let gap = if out.is_empty() { "" } else { "\n" };
        let _ =
            writeln!(out, "{gap}kernel {name}: {size} bytes, aligned to {alignment}\n  offset    size  class  path");
        let mut rows = Rows { out: &mut out, end: 0 };
        for argument in arguments {
            rows.padding(argument.offset, "");
            let described = format!("{}: {}", argument.name, argument.type_name);
            if let [leaf] = &argument.leaves[..]
                && leaf.path == argument.name
            {
                rows.row(leaf.offset, leaf.size, &format!("{:?}", leaf.class), &described);
            } else {
                rows.row(argument.offset, argument.size, "", &described);
                for leaf in &argument.leaves {
                    rows.padding(leaf.offset, "  ");
                    rows.row(leaf.offset, leaf.size, &format!("{:?}", leaf.class), &format!("  {}", leaf.path));
                }
                rows.padding(argument.offset + argument.size, "  ");
            }
        }
        rows.padding(*size, "");
    }
    out
}

struct Rows<'a> {
    out: &'a mut String,
    /// How far the leaves and the padding so far reach.
    end: u64,
}

impl Rows<'_> {
    fn row(&mut self, offset: u64, size: u64, class: &str, text: &str) {
        let _ = writeln!(self.out, "{offset:8}{size:8}  {:5}  {text}", class.to_lowercase());
        self.end = self.end.max(if class.is_empty() { offset } else { offset + size });
    }

    fn padding(&mut self, until: u64, indent: &str) {
        if until > self.end {
            self.row(self.end, until - self.end, "-", &format!("{indent}(padding)"));
        }
    }
}
