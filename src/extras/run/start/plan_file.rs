//! `--plan`: a Markdown plan as one ready task. Nothing parses it; its worker splits it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::{
    error::Fatal,
    extras::{
        hex,
        run::{Run, board::Board, folder::Folder},
    },
    paths::read_text,
    tack::Command,
};

const MAX_BYTES: usize = 1_000_000;
/// A file this long is too large in any encoding, and is not read.
const MAX_FILE_BYTES: u64 = 4 * MAX_BYTES as u64;
/// With the instructions, this fits in the 65,536 bytes of a task's description.
const MAX_BYTES_IN_TASK: usize = 60_000;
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

";

pub struct Plan {
    text: String,
    /// It may hold files that the plan names, and that are in no commit.
    pub folder: PathBuf,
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
    Ok(Plan { text, folder: std::path::absolute(path)?.with_file_name("").canonicalize()? })
}

/// Where plans that are too long for a task are kept, as they were when they were added.
fn long_plans(folder: &Folder) -> PathBuf {
    folder.path().join("plans")
}

/// The folders that agents must be able to read.
pub fn folders_to_read(run: &Run) -> Vec<PathBuf> {
    let long_plans = Some(long_plans(&run.folder)).filter(|folder| folder.exists());
    run.plan.iter().map(|plan| plan.folder.clone()).chain(long_plans).collect()
}

impl Plan {
    pub async fn add(&self, run: &Run) -> Result<(), Fatal> {
        // The label finds the task again, even after the person has edited it. Only the words count,
        // since an editor may change the spaces when it saves the file.
        let words: String =
            self.text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect();
        let hash = hex(&Sha256::digest(words)[..6]);
        let label = format!("plan:{hash}");
        let _only_one = run.folder.lock("plan").await?;
        if let Some(id) = run.lander.labelled(&label).await?.into_iter().map(|task| task.id).min() {
            run.terminal.line(&id, "holds this plan already, so nothing is added. To have it done again, change its words");
            return Ok(());
        }
        let mut description = format!("{INSTRUCTIONS}The plan:\n\n{}", self.text);
        if self.text.len() > MAX_BYTES_IN_TASK {
            let file = long_plans(&run.folder).join(format!("{hash}.md"));
            fs::create_dir_all(long_plans(&run.folder))?;
            fs::write(&file, &self.text)?;
            description = format!(
                "{INSTRUCTIONS}The plan is too long to stand here. Read all of it, in {}. The parts' \
                 workers can read that file too, so a description may point to a section of it.",
                file.display()
            );
        }
        let heading = heading(&self.text);
        let create = Command::write("create --status=ready")
            .target_status(Some("ready"))
            .option("description", [description])
            .option("label", [label])
            .operand("title", format!("Plan: {heading:.TITLE_CHARACTERS$}"));
        let board = Board::new(&run.gateway, &run.policy.run);
        let made = board.call("create", None, async |call| call.step(create).await).await?;
        run.terminal.line(made.task["id"].as_str().unwrap_or_default(), "holds the plan");
        Ok(())
    }
}

/// The first heading, or if there is none, the first line of text. Front matter is neither.
fn heading(markdown: &str) -> String {
    let front_matter = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    let line_from = |is_start: fn(&Tag) -> bool| -> String {
        let events = Parser::new_ext(markdown, front_matter)
            .skip_while(|event| !matches!(event, Event::Start(tag) if is_start(tag)));
        let mut line = String::new();
        for event in events {
            match event {
                Event::Text(text) | Event::Code(text) => line += &text,
                Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item)
                | Event::SoftBreak
                | Event::HardBreak => break,
                _ => {}
            }
        }
        line
    };
    Some(line_from(|tag| matches!(tag, Tag::Heading { .. })))
        .filter(|heading| !heading.is_empty())
        .unwrap_or_else(|| line_from(|tag| matches!(tag, Tag::Paragraph | Tag::Item)))
}

#[cfg(test)]
#[test]
fn the_title_is_the_first_heading() {
    for plan in [
        "# A shop\n\n## CSV",
        "---\ntitle: x\n# A comment\n---\n\n# A `shop`",
        "+++\ntitle = 'x'\n+++\nA shop\n======\n",
        "<!-- Generated -->\n```sh\n# Not this\n```\n## A **shop** ##",
        "---\ntitle: x\n---\nA shop\nwith no heading",
        "- A shop\n- A till",
    ] {
        assert_eq!(heading(plan), "A shop", "{plan}");
    }
}
