//! What a check-up finds.

use std::{fmt::Write, process::ExitCode};

use serde::Serialize;
use serde_json::Value;

use crate::{error::Fatal, print, tack::Board};

#[derive(Serialize, Default)]
pub struct Report {
    #[serde(rename = "document")]
    pub(super) reader: Reader,
    pub ok: bool,
    pub(super) tack: Option<String>,
    pub(super) tack_version: Option<String>,
    pub(super) board: Option<String>,
    pub(super) actor: Option<String>,
    pub(super) role: Option<String>,
    pub(super) toolsets: Vec<String>,
    /// What `tack doctor` printed.
    pub(super) verdict: Option<Value>,
    pub checks: Vec<Check>,
}

/// Whom a report is for.
#[derive(Serialize, Default, Clone, Copy, PartialEq)]
pub enum Reader {
    #[serde(rename = "doctor")]
    Operator,
    /// An agent is not told how to lift a guard. Nor is it shown a wrapper's arguments, which may
    /// hold a secret.
    #[default]
    #[serde(rename = "board_info")]
    Agent,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub board: Option<String>,
    pub level: Level,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

#[derive(Serialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    Error,
}

impl Report {
    #[cfg_attr(not(feature = "oauth"), allow(dead_code, reason = "only extras use it"))]
    pub fn for_operator() -> Self {
        Self { reader: Reader::Operator, ok: true, ..Self::default() }
    }

    pub fn pass(&mut self, name: &'static str, message: impl Into<String>) {
        self.checks.push(Check {
            name,
            board: None,
            level: Level::Ok,
            message: message.into(),
            fix: None,
        });
    }

    /// Marks the checks from `first` on as being about one of several boards.
    pub(super) fn label_board(&mut self, first: usize, board: &Board) {
        for check in &mut self.checks[first..] {
            check.board.clone_from(&board.name);
        }
    }

    pub fn problem(
        &mut self,
        name: &'static str,
        level: Level,
        message: impl Into<String>,
        fix: &str,
    ) {
        self.ok &= level != Level::Error;
        self.checks.push(Check {
            name,
            board: None,
            level,
            message: message.into(),
            fix: Some(fix.into()),
        });
    }

    /// `if_ok` is the last line of a report with no error.
    pub fn print(&self, json: bool, if_ok: &str) -> Result<ExitCode, Fatal> {
        print(&if json { serde_json::to_string(self)? } else { self.text_with(if_ok)? })?;
        Ok(if self.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn text_with(&self, if_ok: &str) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        for check in &self.checks {
            let level = match check.level {
                Level::Ok => "ok",
                Level::Warning => "warning",
                Level::Error => "ERROR",
            };
            let board = check.board.as_ref().map(|board| format!("{board}: ")).unwrap_or_default();
            writeln!(text, "{level:8} {:9} {board}{}", check.name, check.message)?;
            if let Some(fix) = &check.fix {
                writeln!(text, "{:18} Fix: {fix}", "")?;
            }
        }
        write!(
            text,
            "\n{}",
            if self.ok { if_ok } else { "Not usable until each ERROR is fixed." }
        )?;
        Ok(text)
    }
}
