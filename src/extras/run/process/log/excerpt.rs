//! The part of a program's output that is worth quoting to an agent or a person.
//!
//! The end of a test runner's output is often a list of the tests that passed. So this knows how the
//! common runners mark a pass and a failure. For any other program it gives the last lines.

use crate::extras::team::clip;

/// With a few sentences before it, this fits in one of tack's notes.
const EXCERPT_BYTES: usize = 1_200;
/// Of these, for the first failure. The rest is for the last lines.
const FAILURE_BYTES: usize = 800;
const LINE_BYTES: usize = 240;
/// `go test -v` says what is wrong before it says that the test failed.
const LINES_BEFORE_FAILURE: usize = 2;

/// How a line starts that tells nothing about a failure: a pass, or a runner's bookkeeping.
const NOISE_STARTS: [&str; 11] = [
    "ok ",
    "ok\t",
    "✓",
    "✔",
    "√",
    "PASS",
    "--- PASS",
    "=== RUN",
    "# Subtest",
    "duration_ms:",
    "type: '",
];
const NOISE_PARTS: [&str; 2] = [" PASSED", " ... ok"];
/// A stack's frames in the language's own code.
const FOREIGN_FRAMES: [&str; 4] =
    ["node:internal/", "node:async_hooks", "/node_modules/", "at /rustc/"];
/// How a line starts that names a failed test.
const FAILURE_STARTS: [&str; 7] = ["FAIL", "--- FAIL", "not ok ", "✖ ", "✕ ", "× ", "✗ "];
const FAILURE_PARTS: [&str; 3] = [" FAILED", " ... FAIL", " ... ERROR"];
/// Compilers and linters name no test.
const ERROR_PARTS: [&str; 5] = ["error:", "error[", " error TS", "Error:", "ERROR"];
/// In lower case, as Unix, Node, Docker and Windows say it.
const ADDRESS_IN_USE: [&str; 4] = [
    "address already in use",
    "addrinuse",
    "port is already allocated",
    "only one usage of each socket address",
];

pub struct Excerpt {
    /// The line that tells most: a failed test, an error, or else the last one.
    pub line: Option<String>,
    pub lines: String,
}

impl Excerpt {
    /// For an agent, whose last words matter most.
    pub fn of_end(output: &str) -> Self {
        let lines: Vec<_> =
            output.trim().lines().map(|line| clip(line, EXCERPT_BYTES / 2)).collect();
        let end = &lines[lines.len() - how_many_fit(lines.iter().rev(), EXCERPT_BYTES)..];
        Self { line: end.last().map(|line| clip(line.trim(), LINE_BYTES)), lines: end.join("\n") }
    }

    /// For a set-up or a check.
    pub fn of_failure(output: &str) -> Self {
        let lines: Vec<_> = telling_lines(output).map(|line| clip(line, LINE_BYTES)).collect();
        let has_error = |line: &String| ERROR_PARTS.iter().any(|part| line.contains(part));
        let failure = lines.iter().position(|line| names_a_failure(line));
        let Some(first) = failure.or_else(|| lines.iter().position(has_error)) else {
            return Self::of_end(output);
        };
        let start = first.saturating_sub(LINES_BEFORE_FAILURE);
        let end = start + how_many_fit(lines[start..].iter(), FAILURE_BYTES);
        // What room is left goes to the last lines, and then to those before the failure.
        let (before, failure, after) = (&lines[..start], &lines[start..end], &lines[end..]);
        let mut room = EXCERPT_BYTES - bytes(failure);
        let last = &after[after.len() - how_many_fit(after.iter().rev(), room)..];
        let gap = (last.len() < after.len()).then(|| "…".to_owned());
        room = if gap.is_some() { 0 } else { room - bytes(last) };
        let earlier = &before[before.len() - how_many_fit(before.iter().rev(), room)..];
        let kept = [earlier, failure, gap.as_slice(), last].concat();
        let words: Vec<_> = lines[first].split_whitespace().collect();
        Self { line: Some(words.join(" ")), lines: kept.join("\n") }
    }
}

/// A test that passed may have such words in its name.
pub fn finds_address_in_use(output: &str) -> bool {
    let mut lines = telling_lines(output).map(str::to_lowercase);
    let names_a_port = |line: &str| line.contains("port ") && line.contains("already in use");
    lines.any(|line| names_a_port(&line) || ADDRESS_IN_USE.iter().any(|it| line.contains(it)))
}

fn telling_lines(output: &str) -> impl Iterator<Item = &str> {
    output.lines().map(str::trim_end).filter(|line| !is_noise(line.trim_start()))
}

fn is_noise(line: &str) -> bool {
    matches!(line, "" | "---" | "...")
        || NOISE_STARTS.iter().any(|start| line.starts_with(start))
        || NOISE_PARTS.iter().any(|part| line.contains(part))
        || (line.starts_with("at ") && FOREIGN_FRAMES.iter().any(|part| line.contains(part)))
}

fn names_a_failure(line: &str) -> bool {
    FAILURE_STARTS.iter().any(|start| line.trim_start().starts_with(start))
        || FAILURE_PARTS.iter().any(|part| line.contains(part))
}

fn how_many_fit<'a>(lines: impl Iterator<Item = &'a String>, room: usize) -> usize {
    let mut used = 0;
    let fits = |line: &&String| {
        used += line.len() + 1;
        used <= room
    };
    lines.take_while(fits).count()
}

fn bytes(lines: &[String]) -> usize {
    lines.iter().map(|line| line.len() + 1).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each sample is what a real runner printed for one failed test and then 40 that passed.
    #[test]
    fn a_runners_failure_is_shown_and_its_passes_are_not() {
        for (runner, line, detail) in [
            ("pytest", "test_a.py::test_total FAILED", "assert (1 + 2) == 4"),
            ("cargo", "test total ... FAILED", "right: 4"),
            ("node", "✖ total", "3 == 4"),
            ("node-tap", "not ok 1 - total", "3 == 4"),
            ("vitest", "× a.test.mjs > total", "expected 3 to be 4"),
            ("jest", "FAIL ./a.test.js", "Received: 3"),
            ("go", "--- FAIL: TestTotal", "got 3, want 4"),
        ] {
            let path =
                format!("{}/fixtures/failed-checks/{runner}.txt", env!("CARGO_MANIFEST_DIR"));
            let output = std::fs::read_to_string(path).unwrap();
            let Excerpt { line: found, lines } = Excerpt::of_failure(&output);
            assert!(
                found.unwrap().starts_with(line) && lines.contains(detail),
                "{runner}: {lines}"
            );
            // vitest quotes the source around the failure.
            let is_a_pass =
                |line: &str| line.to_lowercase().contains("handled") && !line.contains("=>");
            assert!(!lines.lines().any(is_a_pass), "{runner}: {lines}");
        }
    }

    #[test]
    fn other_output_gives_its_first_error_or_its_last_line_within_the_bound() {
        let flood = format!("{}\n", "é".repeat(5_000)).repeat(20);
        for (output, line) in [
            ("", None),
            ("Fetching\nNo network\n\n", Some("No network")),
            ("a.ts(1,7): error TS2322: No\nFound 1.", Some("a.ts(1,7): error TS2322: No")),
            ("Error: only logged\nFAILED a.py::b", Some("FAILED a.py::b")),
            (&format!("{flood}FAIL one\n{flood}"), Some("FAIL one")),
            (&format!("{flood}The end"), Some("The end")),
        ] {
            let excerpt = Excerpt::of_failure(output);
            assert_eq!(excerpt.line.as_deref(), line);
            assert!(excerpt.lines.contains(line.unwrap_or_default()));
            assert!(excerpt.lines.len() <= EXCERPT_BYTES + "…".len());
        }
    }

    #[test]
    fn an_address_in_use_counts_only_in_a_failure() {
        for (output, expected) in [
            ("Error: listen EADDRINUSE: address already in use :::3000", true),
            ("E   OSError: [Errno 98] Address already in use", true),
            ("Error: Port 5173 is already in use", true),
            ("AssertionError: this email is already in use", false),
            ("✓ retries on EADDRINUSE\n✕ total", false),
        ] {
            assert_eq!(finds_address_in_use(output), expected, "{output}");
        }
    }
}
