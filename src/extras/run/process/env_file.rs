//! The variables in a `.env` file, exactly as they are written.
//!
//! The libraries for this expand `$NAME` and refuse unusual lines. Either would let a secret through
//! that the project's own loader reads as it stands.

use std::path::Path;

use crate::paths::read_text;

/// A file that cannot be read has none.
pub fn read(path: &Path) -> Vec<(String, String)> {
    parse(&read_text(path).unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n"))
}

fn parse(mut rest: &str) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    while let Some(line) = rest.split_inclusive('\n').next() {
        let mut next_line = &rest[line.len()..];
        if let Some((name, value)) = line.split_once('=')
            && !name.trim_start().starts_with('#')
            && let Some(name) = name.split_whitespace().next_back()
        {
            // A value in quotes can go on for several lines.
            let from_value = &rest[line.len() - value.trim_start().len()..];
            let value = match in_quotes(from_value).filter(|_| !value.trim().is_empty()) {
                Some((value, after)) => {
                    next_line = after;
                    value
                }
                None => value.split(" #").next().unwrap_or_default().trim(),
            };
            variables.push((name.into(), value.into()));
        }
        rest = next_line;
    }
    variables
}

/// What stands between the quotes with which `text` begins, and what follows them.
fn in_quotes(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let inside = &text[1..];
    let (end, _) = inside.match_indices(quote).find(|(at, _)| !inside[..*at].ends_with('\\'))?;
    Some((&inside[..end], &inside[end + 1..]))
}

#[cfg(test)]
#[test]
fn values_are_read_as_they_are_written() {
    for (text, expected) in [
        ("A=1\n\n# B=2\nexport C = two words # why\n", "A=1 C=two words"),
        ("A=\"x # $y\" # why\nB='z'", "A=x # $y B=z"),
        ("A=\"one\ntwo=2\"\nB=a=b", "A=one\ntwo=2 B=a=b"),
        ("A=\n\"B\"\nnonsense\nC=\"open", "A= C=\"open"),
    ] {
        let read: Vec<_> =
            parse(text).iter().map(|(name, value)| format!("{name}={value}")).collect();
        assert_eq!(read.join(" "), expected);
    }
}
