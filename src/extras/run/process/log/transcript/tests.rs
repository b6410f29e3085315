//! Lines as the real clients print them, without the fields that are not read.
//! `tests/it/config/agents/output.rs` has the clients themselves print them.

use serde_json::json;

use super::{Complaint::*, Format::*, *};

fn read(format: Format, events: &[Value]) -> (Transcript, String) {
    let mut transcript = Transcript::new(format);
    let log = events.iter().map(|event| transcript.read(&event.to_string())).collect();
    (transcript, log)
}

#[test]
fn what_a_client_complains_of() {
    let limit = Some(Limit { resets_at: None });
    let timed = Some(Limit { resets_at: Timestamp::from_second(7200).ok() });
    let failed = |text: &str| json!({"type": "result", "is_error": true, "result": text});
    let event = |status: &str, overage: bool| {
        let info = json!({"status": status, "resetsAt": 7200, "isUsingOverage": overage});
        json!({"type": "rate_limit_event", "rate_limit_info": info})
    };
    let retry = json!({"type": "system", "subtype": "api_retry", "error_status": 429});
    let answer = json!({"type": "assistant", "message": {"id": "1", "content": []}});
    let codex = |text: &str| vec![json!({"type": "turn.failed", "error": {"message": text}})];
    let gemini = |text: &str, status: &str| {
        vec![json!({"type": "error", "message": text}), json!({"type": "result", "status": status})]
    };
    for (format, events, expected) in [
        (ClaudeCode, vec![event("rejected", false), failed("You've hit your limit")], timed),
        (ClaudeCode, vec![event("rejected", false)], timed),
        (ClaudeCode, vec![event("allowed", false), failed("Overloaded")], limit),
        (ClaudeCode, vec![event("rejected", true)], None),
        (ClaudeCode, vec![retry.clone()], limit),
        (ClaudeCode, vec![retry, answer], None),
        (ClaudeCode, vec![json!({"type": "result", "stop_reason": "refusal"})], Some(ModelRefuses)),
        (ClaudeCode, vec![failed("Not logged in · Please run /login")], Some(NoLogin)),
        (ClaudeCode, vec![failed("Prompt is too long")], None),
        (Codex, codex("Selected model is at capacity. Please try a different model."), limit),
        (Codex, codex("Your workspace is out of credits. Ask your workspace owner"), limit),
        (Codex, codex("unexpected status 401 Unauthorized: Incorrect API key"), Some(NoLogin)),
        (Codex, codex("Invalid prompt: your prompt was flagged as"), Some(ModelRefuses)),
        (Codex, codex("unexpected status 400, url: http://127.0.0.1:42940/v1"), None),
        (Gemini, gemini("It was blocked due to safety settings.", "error"), Some(ModelRefuses)),
        (Gemini, gemini("[API Error: API key not valid.]", "error"), Some(NoLogin)),
        (Gemini, gemini("Quota exceeded", "success"), None),
    ] {
        let (transcript, log) = read(format, &events);
        assert_eq!(transcript.complaint(), expected, "{events:?}");
        assert!(!log.contains('{'), "{log}");
    }
}

#[test]
fn all_tokens_are_counted_once() {
    let turn = json!({"input_tokens": 100, "output_tokens": 10});
    let model = json!({"inputTokens": 50_000, "cacheReadInputTokens": 100, "outputTokens": 20});
    let bare = json!({"type": "result", "usage": turn});
    let whole = json!({"type": "result", "usage": turn, "modelUsage": {"a": model, "b": model}});
    let message = |id: &str| json!({"type": "assistant", "message": {"id": id, "usage": turn, "content": []}});
    let stats = json!({"total_tokens": 5110, "input_tokens": 100, "output_tokens": 10});
    for (format, events, expected) in [
        (ClaudeCode, vec![whole.clone(), whole], (100_200, 40)),
        (ClaudeCode, vec![bare.clone(), bare.clone()], (200, 20)),
        // It was cut off after its first result.
        (ClaudeCode, vec![message("1"), message("1"), bare, message("2")], (200, 20)),
        (Gemini, vec![json!({"type": "result", "stats": stats})], (100, 5010)),
    ] {
        let usage = read(format, &events).0.usage();
        assert_eq!((usage.input_tokens, usage.output_tokens), expected, "{events:?}");
    }
}

#[test]
fn words_that_come_in_pieces_are_given_as_whole_lines() {
    let piece = |text: &str| json!({"type": "message", "delta": true, "content": text});
    let (mut transcript, log) = read(Gemini, &[piece("One li"), piece("ne\nAnd "), piece("more")]);
    assert_eq!([log, transcript.unfinished_line()], ["One line\n", "And more\n"]);
}
