//! tack's release number.

use std::fmt;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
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

#[cfg(test)]
#[test]
fn only_tackboards_own_announcement_is_a_version() {
    let read = |text: &str| Version::announced(text.as_bytes());
    assert_eq!(read("tack (tackboard) 0.10.0\n"), Some(Version(0, 10, 0)));
    assert_eq!(read("tack (tackboard) 1.2rc\n"), Some(Version(1, 2, 0)));
    assert_eq!(read("tack 1.08"), None);
    assert!(Version(0, 10, 0) > Version(0, 9, 9));
}
