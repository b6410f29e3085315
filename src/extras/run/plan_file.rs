//! `--plan`: a Markdown plan as one ready task. Nothing parses it; its worker splits it.

use std::path::Path;

use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use super::{Run, board::Board};
use crate::{error::Fatal, extras::hex, paths::read_text, tack::Command};

/// With the instructions, this fits in the 65,536 bytes of a task's description.
const MAX_BYTES: usize = 60_000;
/// A file this long is too large in any encoding, and is not read.
const MAX_FILE_BYTES: u64 = 4 * MAX_BYTES as u64;
/// tack allows 200.
const TITLE_CHARACTERS: usize = 150;
const INSTRUCTIONS: &str = "\
This task is a whole plan.

If it has no prerequisites yet, write no code. Call `split` with the tasks that carry the plan out. \
Their workers will not see the plan, so give each a description that stands alone: the goal, and how \
to check it. Name what each needs in depends_on. A task that is still large can be split again.

When they are done, this task comes back with them as its prerequisites. Then check the project \
against every point of the plan. Mend a small gap yourself, and `split` again for a large one. Hand in \
with a report of what you checked.

The plan:

";

pub struct Plan {
    text: String,
}

pub fn read(path: &Path) -> Result<Plan, Fatal> {
    let refusal = |fault: &str| format!("the plan {} {fault}", path.display());
    let too_large =
        refusal(&format!("is larger than {MAX_BYTES} bytes. Give it in parts, one for each run"));
    if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        return Err(too_large.into());
    }
    let text = read_text(path).map_err(|error| refusal(&format!("cannot be read: {error}")))?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n").trim().to_owned();
    if text.is_empty() {
        return Err(refusal(&format!("is empty. It may hold up to {MAX_BYTES} bytes")).into());
    }
    if text.contains(['\0', char::REPLACEMENT_CHARACTER]) {
        return Err(refusal("is not text in UTF-8. Save it as that").into());
    }
    if text.len() > MAX_BYTES {
        return Err(too_large.into());
    }
    Ok(Plan { text })
}

impl Plan {
    pub async fn add(&self, run: &Run) -> Result<(), Fatal> {
        // The label finds the task again, even after the person has edited it. Only the words count,
        // since an editor may change the spaces when it saves the file.
        let words: String =
            self.text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect();
        let label = format!("plan:{}", hex(&Sha256::digest(words)[..6]));
        let _only_one = run.folder.lock("plan").await?;
        if let Some(id) = run.lander.labelled(&label).await?.into_iter().map(|task| task.id).min() {
            run.terminal.line(&id, "holds this plan already, so nothing is added");
            return Ok(());
        }
        let heading = self.text.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
        let create = Command::write("create --status=ready")
            .target_status(Some("ready"))
            .option("description", [format!("{INSTRUCTIONS}{}", self.text)])
            .option("label", [label])
            .operand("title", format!("Plan: {heading:.TITLE_CHARACTERS$}"));
        let board = Board::new(&run.gateway, &run.policy.run);
        let made = board.call("create", None, async |call| call.step(create).await).await?;
        run.terminal.line(made.task["id"].as_str().unwrap_or_default(), "holds the plan");
        Ok(())
    }
}
