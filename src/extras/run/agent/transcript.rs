//! Turns a known client's streaming JSON into text, and takes the figures from it.
//!
//! A line that is not understood is kept as it is, so a change of format costs only the figures.

use std::collections::HashMap;

use serde_json::Value;

use super::client::Client;
use crate::extras::team::{clip, run_folder::Usage};

/// Of a tool's arguments or result, which can be a whole file.
const MAX_STEP_BYTES: usize = 4_000;
/// In lower case. They are looked for only in a client's own errors, never in a tool's output.
const LIMIT_WORDS: [&str; 8] = [
    "429",
    "usage limit",
    "rate limit",
    "limit reached",
    "hit your",
    "quota",
    "overloaded",
    "credit balance",
];

pub struct Transcript {
    client: Client,
    /// The tokens of each of Claude Code's messages, which count if it is cut off before its totals.
    messages: HashMap<String, Usage>,
    totals: Option<Usage>,
    refused: u64,
    /// Gemini CLI sends its words in pieces, with no end of line.
    is_mid_line: bool,
    pub reported_limit: bool,
}

impl Transcript {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            messages: HashMap::new(),
            totals: None,
            refused: 0,
            is_mid_line: false,
            reported_limit: false,
        }
    }

    /// What the log is to have for one line of output.
    pub fn read(&mut self, line: &str) -> String {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        if self.client == Client::Gemini && event["type"] == "message" && event["delta"] == true {
            self.is_mid_line = true;
            return text(&event["content"]).into();
        }
        let understood = match self.client {
            Client::ClaudeCode => self.claude_code(&event),
            Client::Codex => self.codex(&event),
            Client::Gemini => self.gemini(&event),
        };
        let start = if std::mem::take(&mut self.is_mid_line) { "\n" } else { "" };
        match understood.as_deref().unwrap_or(line).trim_end() {
            "" => start.into(),
            lines => format!("{start}{lines}\n"),
        }
    }

    pub fn usage(&self) -> Usage {
        let mut so_far = Usage::default();
        for message in self.messages.values() {
            so_far += *message;
        }
        let usage = self.totals.unwrap_or(so_far);
        Usage { refused: usage.refused.max(self.refused), ..usage }
    }

    fn claude_code(&mut self, event: &Value) -> Option<String> {
        let tokens = |usage: &Value| {
            let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
            Usage {
                input_tokens: inputs.iter().map(|key| number(&usage[key])).sum(),
                output_tokens: number(&usage["output_tokens"]),
                ..Usage::default()
            }
        };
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
            ("assistant" | "user", _) => {
                if let Some(id) = message["id"].as_str() {
                    // An answer shows that an earlier limit has passed.
                    self.reported_limit = false;
                    self.messages.insert(id.into(), tokens(&message["usage"]));
                }
                let blocks =
                    message["content"].as_array()?.iter().map(|block| match text(&block["type"]) {
                        "tool_use" => call(text(&block["name"]), &block["input"]),
                        "tool_result" => result(&block["content"]),
                        _ => text(&block["text"]).into(),
                    });
                blocks.collect::<Vec<_>>().join("\n")
            }
            ("result", _) => {
                self.totals = Some(Usage {
                    cost_usd: event["total_cost_usd"].as_f64().filter(|cost| *cost > 0.0),
                    refused: event["permission_denials"].as_array().map_or(0, Vec::len) as u64,
                    ..tokens(&event["usage"])
                });
                if event["is_error"] != true {
                    return Some(String::new());
                }
                let line = self.error(event["result"].as_str().unwrap_or(text(&event["subtype"])));
                self.reported_limit |= event["api_error_status"] == 429;
                line
            }
            _ => return None,
        })
    }

    fn codex(&mut self, event: &Value) -> Option<String> {
        let item = &event["item"];
        Some(match (event["type"].as_str()?, text(&item["type"])) {
            ("thread.started" | "turn.started", _) => String::new(),
            ("turn.completed", _) => {
                *self.totals.get_or_insert_default() += plain_tokens(&event["usage"]);
                self.reported_limit = false;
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
                self.totals = Some(plain_tokens(&event["stats"]));
                self.reported_limit = false;
                error["message"].as_str().map(|message| self.error(message)).unwrap_or_default()
            }
            _ => return None,
        })
    }

    fn error(&mut self, message: &str) -> String {
        let lowered = message.to_lowercase().replace('_', " ");
        self.reported_limit |= LIMIT_WORDS.iter().any(|words| lowered.contains(words));
        format!("Error: {message}")
    }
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
    format!("> {tool}: {}", clip(&arguments, MAX_STEP_BYTES))
}

/// `content` is a text, or a list of blocks of text.
fn result(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten().map(|block| text(&block["text"]));
    let whole = content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n");
    clip(&whole, MAX_STEP_BYTES).lines().map(|line| format!("  {line}\n")).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
