//! Recording what differs between two commits, for the person and the reviewer to read.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
};

use super::command::Git;
use crate::extras::{
    run::{Obstacle, process::log},
    team::{
        Change, ChangedFile, LineCounts,
        diff::{Diff, FileDiff},
        run_folder::RunFolder,
    },
};

/// Of one file's diff.
const MAX_FILE_BYTES: usize = 1_000_000;
/// Of all files. Each has an equal share of what is left, so that none can crowd out the others.
const MAX_RECORD_BYTES: usize = 40_000_000;
/// How each file's part of a patch begins.
const HEADING: &[u8] = b"diff --git ";
/// How the lines begin that only repeat what the list of files says.
const REPEATED: [&str; 8] = [
    "index ",
    "--- ",
    "+++ ",
    "similarity index ",
    "rename from ",
    "rename to ",
    "new file mode 100644",
    "deleted file mode 100644",
];

/// Saves what `new` changes in `old` as the record of the commit `handed_in`, and gives its files.
pub async fn record_diff(
    git: &Git,
    records: &RunFolder,
    task_id: &str,
    handed_in: &str,
    old: &str,
    new: &str,
) -> Result<Vec<ChangedFile>, Obstacle> {
    let files = file_diffs(git, old, new).await?;
    Diff::save(records, task_id, handed_in, &files)?;
    log::prune(&records.diffs());
    Ok(files.into_iter().map(|diff| diff.file).collect())
}

async fn file_diffs(git: &Git, old: &str, new: &str) -> Result<Vec<FileDiff>, Obstacle> {
    // A patch can have any size, so it is never held in memory as a whole.
    let output = tempfile::NamedTempFile::new()?;
    let to_output = format!("--output={}", output.path().display());
    let listing = ["diff-tree", "-r", "-z", "--raw", "--numstat", "--patch", &to_output];
    // A deleted file must not pass as renamed to one that only looks like it, as all empty ones do.
    let finding = ["--find-renames=80%", "--no-rename-empty", "--ignore-submodules=none"];
    git.run(&[&listing[..], &finding, &[old, new]].concat()).await?;

    let output = BufReader::new(File::open(output.path())?);
    Ok(tokio::task::spawn_blocking(|| read(output)).await.map_err(io::Error::from)??)
}

/// git prints the same files three times: each with its status, with its counts, and with its patch.
fn read(mut output: impl BufRead) -> io::Result<Vec<FileDiff>> {
    let mut statuses = Vec::new();
    while output.fill_buf()?.starts_with(b":") {
        statuses.push(read_status(&mut output)?);
    }
    for (file, _) in &mut statuses {
        file.lines = read_counts(&mut output, file.change)?;
    }
    // An empty field ends the lists, and the first file's heading follows.
    output.skip_until(b'\n')?;

    let mut room = MAX_RECORD_BYTES;
    let mut files = Vec::new();
    let count = statuses.len();
    for (file, parts) in statuses {
        let limit = MAX_FILE_BYTES.min(room / (count - files.len()));
        let mut diff = FileDiff { file, text: String::new(), cut: false };
        for _ in 0..parts {
            read_part(&mut output, &mut diff, limit)?;
        }
        room -= diff.text.len();
        files.push(diff);
    }
    Ok(files)
}

/// A file, and how many parts of the patch are about it.
fn read_status(output: &mut impl BufRead) -> io::Result<(ChangedFile, usize)> {
    let facts = read_field(output)?;
    let (change, parts) = match facts.rsplit(' ').next().and_then(|status| status.get(..1)) {
        Some("A") => (Change::Added, 1),
        Some("D") => (Change::Deleted, 1),
        Some("R") => (Change::Renamed, 1),
        // A file that became a link, say, is shown as removed and then as added.
        Some("T") => (Change::Modified, 2),
        _ => (Change::Modified, 1),
    };
    let from = (change == Change::Renamed).then(|| read_field(output)).transpose()?;
    Ok((ChangedFile { path: read_field(output)?, change, from, lines: None }, parts))
}

fn read_counts(output: &mut impl BufRead, change: Change) -> io::Result<Option<LineCounts>> {
    let counts = read_field(output)?;
    if change == Change::Renamed {
        let _both_paths = (read_field(output)?, read_field(output)?);
    }
    // A binary file has `-` for both numbers.
    let mut numbers = counts.split('\t').map_while(|number| number.parse().ok());
    Ok(numbers.next().zip(numbers.next()).map(|(added, removed)| LineCounts { added, removed }))
}

fn read_field(output: &mut impl BufRead) -> io::Result<String> {
    let mut field = Vec::new();
    output.read_until(0, &mut field)?;
    Ok(String::from_utf8_lossy(&field).trim_end_matches('\0').into())
}

/// Reads up to and with the next heading, and adds to `diff` until its text has `limit` bytes.
fn read_part(output: &mut impl BufRead, diff: &mut FileDiff, limit: usize) -> io::Result<()> {
    let mut is_before_hunks = true;
    let mut line = Vec::new();
    while read_start_of_line(output, &mut line)? && !line.starts_with(HEADING) {
        is_before_hunks &= !line.starts_with(b"@@");
        let is_repeated = || REPEATED.iter().any(|start| line.starts_with(start.as_bytes()));
        if diff.cut || (is_before_hunks && is_repeated()) {
            continue;
        }
        let line = String::from_utf8_lossy(&line);
        let fitting = line.floor_char_boundary(limit - diff.text.len());
        diff.text.push_str(&line[..fitting]);
        diff.cut = fitting < line.len();
    }
    Ok(())
}

/// Skips what is too long ever to be kept. False at the end of the output.
fn read_start_of_line(output: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    output.take(MAX_FILE_BYTES as u64 + 1).read_until(b'\n', line)?;
    if !line.ends_with(b"\n") {
        output.skip_until(b'\n')?;
    }
    Ok(!line.is_empty())
}
