//! The conflict markers that a change adds.

use super::Repository;
use crate::extras::run::Obstacle;

/// Enough to show the author what is meant.
const MAX_FILES: usize = 20;
const FINDING: &str = ": leftover conflict marker";
/// The bits of the exit code of `git diff-tree --exit-code --check`.
const DIFFERS: i32 = 1;
const HAS_FINDINGS: i32 = 2;

impl Repository {
    /// `FILE:LINE` of each file's first marker. `None` if `new` changes nothing at all.
    pub(super) async fn markers_added(
        &self,
        old: &str,
        new: &str,
    ) -> Result<Option<Vec<String>>, Obstacle> {
        let only_markers = ["-c", "core.whitespace=-trailing-space,-space-before-tab"];
        let diff = ["diff-tree", "-r", "--find-renames", "--ignore-submodules=none"];
        let mut command = self
            .git
            .command(&[&only_markers[..], &diff, &["--exit-code", "--check", old, new]].concat());
        self.use_attributes_of(new, &mut command);
        let output = self.git.output(command, "").await?;
        if !output.code.is_some_and(|code| (DIFFERS..=DIFFERS + HAS_FINDINGS).contains(&code)) {
            return output.file().map(|_| None);
        }

        let printed = output.printed()?;
        let findings: Vec<_> = printed
            .lines()
            .filter_map(|line| line.strip_suffix(FINDING)?.rsplit_once(':'))
            .collect();
        let mut places = Vec::new();
        for in_one_file in findings.chunk_by(|one, next| one.0 == next.0) {
            let (file, _) = in_one_file[0];
            let Ok(text) = self.git.run(&["cat-file", "blob", &format!("{new}:{file}")]).await
            else {
                continue;
            };
            let lines: Vec<_> = text.lines().collect();
            let mut numbers = in_one_file.iter().flat_map(|(_, number)| number.parse::<usize>());
            let is_marker = |number: &usize| {
                lines.get(number.wrapping_sub(1)).is_some_and(|line| !is_underline(line))
            };
            places.extend(numbers.find(is_marker).map(|number| format!("{file}:{number}")));
            if places.len() == MAX_FILES {
                break;
            }
        }
        Ok(Some(places))
    }
}

/// git also finds `=======` under a heading of seven letters. A conflict's first and last lines
/// have a label.
fn is_underline(line: &str) -> bool {
    let line = line.trim_end();
    line.chars().all(|c| line.starts_with(c))
}
