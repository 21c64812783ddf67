//! Keeps the work linear where many headers or symbols point at the same bytes.

use super::Error;

/// How much may still be taken out of some part of a file.
pub(crate) struct Allowance(usize);

impl Allowance {
    /// Real files share the ends of names, and little else.
    pub fn for_size(size: usize) -> Self {
        Self(size.saturating_mul(16).saturating_add(4 << 20))
    }

    pub fn take<'a>(&mut self, bytes: &'a [u8]) -> Result<&'a [u8], Error> {
        let overlap = || Error::Damaged("its sections or names overlap many times over".into());
        self.0 = self.0.checked_sub(bytes.len()).ok_or_else(overlap)?;
        Ok(bytes)
    }
}
