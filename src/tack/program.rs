//! Which program is tack.

use std::path::{Path, PathBuf};

use crate::error::{Code, Failure};

pub const UPGRADE: &str = "`uv tool upgrade tackboard` (or `pipx upgrade tackboard`)";

#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    /// A wrapper's own arguments, which go before ours.
    pub args: Vec<String>,
}

impl Program {
    pub(super) fn named(tack_cmd: &str) -> Result<Self, Failure> {
        let mut words = if Path::new(tack_cmd).is_file() {
            vec![tack_cmd.to_owned()]
        } else {
            shell_words::split(tack_cmd)
                .map_err(|error| not_found(&format!("TACK_CMD is not shell words: {error}")))?
        }
        .into_iter();
        let name = words.next().unwrap_or_default();
        let path = which::which(&name)
            .map_err(|_| not_found(&format!("There is no program {name:?} to run")))?;
        Ok(Self { path, args: words.collect() })
    }
}

pub(super) fn not_found(cause: &str) -> Failure {
    let message = format!(
        "{cause}. Install tack with `uv tool install tackboard --python 3.12`, or set TACK_CMD to \
         the command that runs it."
    );
    Failure::new(Code::TackNotFound, message)
}
