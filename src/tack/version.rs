//! tack's release number.

use std::fmt;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Reads `tack (tackboard) X.Y.Z`, which no other program prints.
    pub(super) fn announced(stdout: &[u8]) -> Option<Self> {
        let text = str::from_utf8(stdout).ok()?.strip_prefix("tack (tackboard) ")?;
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).map(|part| part.parse().ok());
        Some(Self(numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
