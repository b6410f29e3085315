//! Turns a known client's streaming JSON into text, and takes the figures from it.
//!
//! A line that is not understood is kept as it is, so a change of format costs only the figures.

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;

use crate::extras::{
    run::process::secrets::mask,
    team::{clip, run_folder::Usage},
};

/// Of a tool's arguments or result, which can be a whole file.
const MAX_STEP_BYTES: usize = 4_000;
/// Whole words in lower case. They are looked for only in a client's own errors, never in a tool's
/// output, and the first row that matches counts.
const COMPLAINTS: [(Complaint, &[&str]); 3] = [
    (
        Complaint::Limit { resets_at: None },
        &[
            "429",
            "usage limit",
            "rate limit",
            "limit reached",
            "hit your",
            "quota",
            "overloaded",
            "at capacity",
            "credit balance",
            "out of credits",
        ],
    ),
    (
        Complaint::NoLogin,
        &[
            "401",
            "run login",
            "not logged in",
            "invalid api key",
            "api key not valid",
            "sign in again",
        ],
    ),
    (Complaint::ModelRefuses, &["flagged", "blocked due to safety"]),
];

/// Whose streaming JSON it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    ClaudeCode,
    Codex,
    Gemini,
}

/// Why a client says that it cannot go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Complaint {
    Limit { resets_at: Option<Timestamp> },
    NoLogin,
    ModelRefuses,
}

pub struct Transcript {
    format: Format,
    /// The tokens of each of Claude Code's messages, which count if it is cut off before its totals.
    messages: HashMap<String, Usage>,
    totals: Usage,
    refused: u64,
    /// Gemini CLI sends its words in pieces, with no end of line.
    unfinished: String,
    /// The last one, unless the model has answered since.
    complaint: Option<Complaint>,
    /// Of the limit that Claude Code has reached.
    resets_at: Option<Timestamp>,
}

impl Transcript {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            messages: HashMap::new(),
            totals: Usage::default(),
            refused: 0,
            unfinished: String::new(),
            complaint: None,
            resets_at: None,
        }
    }

    /// The whole lines that the log is to have for one line of output.
    pub fn read(&mut self, line: &str) -> String {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        if self.format == Format::Gemini && event["type"] == "message" && event["delta"] == true {
            self.unfinished += text(&event["content"]);
            let whole = self.unfinished.rfind('\n').map_or(0, |end| end + 1);
            return self.unfinished.drain(..whole).collect();
        }
        let understood = match self.format {
            Format::ClaudeCode => self.claude_code(&event),
            Format::Codex => self.codex(&event),
            Format::Gemini => self.gemini(&event),
        };
        self.unfinished_line() + &as_lines(understood.as_deref().unwrap_or(line))
    }

    pub fn unfinished_line(&mut self) -> String {
        as_lines(&std::mem::take(&mut self.unfinished))
    }

    pub fn usage(&self) -> Usage {
        let mut so_far = Usage::default();
        for message in self.messages.values() {
            so_far += *message;
        }
        Usage {
            input_tokens: self.totals.input_tokens.max(so_far.input_tokens),
            output_tokens: self.totals.output_tokens.max(so_far.output_tokens),
            cost_usd: self.totals.cost_usd,
            refused: self.totals.refused.max(self.refused),
        }
    }

    pub fn complaint(&self) -> Option<Complaint> {
        Some(match self.complaint? {
            Complaint::Limit { .. } => Complaint::Limit { resets_at: self.resets_at },
            other => other,
        })
    }

    fn claude_code(&mut self, event: &Value) -> Option<String> {
        let message = &event["message"];
        Some(match (event["type"].as_str()?, text(&event["subtype"])) {
            ("system", "init") => format!("Model: {}", text(&event["model"])),
            ("system", "permission_denied") => {
                self.refused += 1;
                String::new()
            }
            ("system", "api_retry") => {
                self.error(&format!("{} {}", event["error_status"], text(&event["error"])))
            }
            // Its own bookkeeping, such as that a command is slow or has made a commit.
            ("system", _) => String::new(),
            ("rate_limit_event", _) => self.claude_code_limit(&event["rate_limit_info"]),
            // Its result repeats this.
            ("assistant", _) if event["is_api_error_message"] == true => String::new(),
            ("assistant" | "user", _) => {
                if let Some(id) = message["id"].as_str() {
                    // An answer shows that an earlier limit has passed.
                    self.complaint = None;
                    self.messages.insert(id.into(), message_tokens(&message["usage"]));
                }
                let blocks =
                    message["content"].as_array()?.iter().map(|block| match text(&block["type"]) {
                        "tool_use" => call(text(&block["name"]), &block["input"]),
                        "tool_result" => result(&block["content"]),
                        _ => text(&block["text"]).into(),
                    });
                blocks.collect::<Vec<_>>().join("\n")
            }
            ("result", _) => self.claude_code_result(event),
            _ => return None,
        })
    }

    /// It also reports a limit that has not been reached, or that paid usage has replaced.
    fn claude_code_limit(&mut self, limit: &Value) -> String {
        let is_reached = limit["status"] == "rejected" && limit["isUsingOverage"] != true;
        let second = limit["resetsAt"].as_i64().filter(|_| is_reached);
        self.resets_at = second.and_then(|second| Timestamp::from_second(second).ok());
        let Some(time) = self.resets_at else { return String::new() };
        self.error(&format!("The usage limit is reached, and resets at {time}"))
    }

    /// A sub-agent that works in the background leads to a second result.
    fn claude_code_result(&mut self, event: &Value) -> String {
        // `usage` is only the last turn's, without sub-agents. `modelUsage` is the whole session's.
        self.totals += message_tokens(&event["usage"]);
        if let Some(models) = event["modelUsage"].as_object().filter(|models| !models.is_empty()) {
            let total = |keys: &[&str]| models.values().map(|model| sum(model, keys)).sum();
            self.totals.input_tokens =
                total(&["inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens"]);
            self.totals.output_tokens = total(&["outputTokens"]);
        }
        let cost = event["total_cost_usd"].as_f64().filter(|cost| *cost > 0.0);
        self.totals.cost_usd = cost.or(self.totals.cost_usd);
        let denials = event["permission_denials"].as_array().map_or(0, Vec::len);
        self.totals.refused = self.totals.refused.max(denials as u64);

        self.complaint = None;
        let mut line = String::new();
        if event["is_error"] == true {
            line = self.error(event["result"].as_str().unwrap_or(text(&event["subtype"])));
        }
        // Its fields say more surely than its words.
        self.complaint = match (text(&event["stop_reason"]), event["api_error_status"].as_u64()) {
            ("refusal", _) => Some(Complaint::ModelRefuses),
            (_, Some(429)) => Some(Complaint::Limit { resets_at: None }),
            (_, Some(401)) => Some(Complaint::NoLogin),
            _ => self.complaint,
        };
        line
    }

    fn codex(&mut self, event: &Value) -> Option<String> {
        let item = &event["item"];
        Some(match (event["type"].as_str()?, text(&item["type"])) {
            ("thread.started" | "turn.started", _) => String::new(),
            ("turn.completed", _) => {
                self.totals += plain_tokens(&event["usage"]);
                self.complaint = None;
                String::new()
            }
            ("error", _) => self.error(text(&event["message"])),
            ("turn.failed", _) => self.error(text(&event["error"]["message"])),
            ("item.started", "command_execution") => call("shell", &item["command"]),
            ("item.started", "mcp_tool_call") => call(text(&item["tool"]), &item["arguments"]),
            ("item.started" | "item.updated", _) => String::new(),
            ("item.completed", kind) => {
                self.refused += u64::from(item["status"] == "declined");
                match kind {
                    "command_execution" => result(&item["aggregated_output"]),
                    "mcp_tool_call" if item["error"].is_object() => {
                        result(&item["error"]["message"])
                    }
                    "mcp_tool_call" => result(&item["result"]["content"]),
                    "file_change" => call("edit", &item["changes"]),
                    "agent_message" | "reasoning" => text(&item["text"]).into(),
                    "error" => format!("Warning: {}", text(&item["message"])),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    fn gemini(&mut self, event: &Value) -> Option<String> {
        let error = &event["error"];
        Some(match event["type"].as_str()? {
            "init" => format!("Model: {}", text(&event["model"])),
            // The first one only repeats the prompt.
            "message" if event["role"] == "user" => String::new(),
            "message" => text(&event["content"]).into(),
            "tool_use" => call(text(&event["tool_name"]), &event["parameters"]),
            "tool_result" => {
                // A tool that may never run without asking is not even offered.
                let refusals = ["policy_violation", "tool_not_registered"];
                self.refused += u64::from(refusals.contains(&text(&error["type"])));
                result(event.get("output").unwrap_or(&error["message"]))
            }
            "error" => self.error(text(&event["message"])),
            "result" => {
                let stats = &event["stats"];
                self.totals = plain_tokens(stats);
                // Its thinking is only in the total.
                let rest = number(&stats["total_tokens"]).saturating_sub(self.totals.input_tokens);
                self.totals.output_tokens = self.totals.output_tokens.max(rest);
                if event["status"] == "success" {
                    self.complaint = None;
                }
                error["message"].as_str().map(|message| self.error(message)).unwrap_or_default()
            }
            _ => return None,
        })
    }

    fn error(&mut self, message: &str) -> String {
        let lowered = message.to_lowercase();
        let words = lowered.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let words = format!(" {} ", words.collect::<Vec<_>>().join(" "));
        let is_said = |phrase: &&str| words.contains(&format!(" {phrase} "));
        let found = COMPLAINTS.iter().find(|(_, phrases)| phrases.iter().any(is_said));
        self.complaint = found.map(|(complaint, _)| *complaint).or(self.complaint);
        format!("Error: {message}")
    }
}

fn as_lines(text: &str) -> String {
    match text.trim_end() {
        "" => String::new(),
        lines => format!("{lines}\n"),
    }
}

fn message_tokens(usage: &Value) -> Usage {
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Usage { input_tokens: sum(usage, &inputs), ..plain_tokens(usage) }
}

fn plain_tokens(usage: &Value) -> Usage {
    Usage {
        input_tokens: number(&usage["input_tokens"]),
        output_tokens: number(&usage["output_tokens"]),
        ..Usage::default()
    }
}

fn call(tool: &str, arguments: &Value) -> String {
    let command = arguments.as_str().or(arguments["command"].as_str());
    let arguments = command.map_or_else(|| arguments.to_string(), Into::into);
    format!("> {tool}: {}", clip(&mask(&arguments), MAX_STEP_BYTES))
}

/// `content` is a text, or a list of blocks of text.
fn result(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().map(|block| text(&block["text"]));
    let whole = content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n");
    clip(&mask(&whole), MAX_STEP_BYTES).lines().map(|line| format!("  {line}\n")).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn sum(object: &Value, keys: &[&str]) -> u64 {
    keys.iter().map(|key| number(&object[key])).fold(0, u64::saturating_add)
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
