//! A mock model on loopback, which makes a list of tool calls in any of three vendors' APIs.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use super::Agent::{self, *};

pub struct Model {
    pub url: String,
    requests: Arc<Mutex<Vec<Value>>>,
}

/// A call of one of a server's tools, or with no server, of one of the client's own.
pub struct ToolCall {
    pub server: Option<&'static str>,
    pub tool: String,
    pub arguments: Value,
}

impl ToolCall {
    fn joined_name(&self, separator: &str) -> String {
        self.server.map_or(self.tool.clone(), |server| ["mcp", server, &self.tool].join(separator))
    }
}

impl Model {
    pub fn start(agent: Agent, calls: &[(&str, Value)]) -> Self {
        let calls: Vec<_> =
            calls.iter().map(|(tool, with)| (tool.to_string(), with.clone())).collect();
        Self::deciding(agent, move |_, results| {
            let (tool, arguments) = calls.get(results.len())?.clone();
            Some(ToolCall { server: Some("tackboard"), tool, arguments })
        })
    }

    /// `next` gets each request and the results in it. With `None`, the model ends its turn.
    pub fn deciding(
        agent: Agent,
        next: impl Fn(&Value, &[String]) -> Option<ToolCall> + Clone + Send + 'static,
    ) -> Self {
        Self::answering(move |request| {
            let results = results(agent, request);
            ("200 OK".into(), turn(agent, results.len(), next(request, &results)))
        })
    }

    /// `answer` gives the status, with any further header lines after it, and the body.
    pub fn answering(answer: impl Fn(&Value) -> (String, String) + Clone + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<Value>>>::default();
        let received = requests.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (answer, received) = (answer.clone(), received.clone());
                std::thread::spawn(move || {
                    let Ok(request) = body(&stream) else {
                        return respond(&stream, "404 Not Found", "");
                    };
                    let (status, events) = answer(&request);
                    received.lock().unwrap().push(request);
                    respond(&stream, &status, &events)
                });
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

fn body(stream: &TcpStream) -> io::Result<Value> {
    let mut reader = BufReader::new(stream);
    let head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length =
        |line: String| line.to_lowercase().strip_prefix("content-length: ")?.parse::<usize>().ok();
    let mut body = vec![0; head.filter_map(length).sum()];
    reader.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}

fn respond(mut stream: &TcpStream, status: &str, events: &str) -> io::Result<()> {
    let headers = "Content-Type: text/event-stream\r\nConnection: close";
    write!(
        stream,
        "HTTP/1.1 {status}\r\n{headers}\r\nContent-Length: {}\r\n\r\n{events}",
        events.len()
    )
}

/// The text of each tool result in a request.
pub fn results(agent: Agent, request: &Value) -> Vec<String> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let within = |turns: &str, key: &str| -> Vec<Value> {
        items(&request[turns]).iter().flat_map(|turn| items(&turn[key])).collect()
    };
    let (parts, kind, result) = match agent {
        ClaudeCode => (within("messages", "content"), "/tool_use_id", "/content"),
        Codex => (items(&request["input"]), "/output", "/output"),
        Gemini => (within("contents", "parts"), "/functionResponse", "/functionResponse/response"),
    };
    let parts = parts.iter().filter(|part| part.pointer(kind).is_some());
    parts.map(|part| text_of(part.pointer(result).unwrap())).collect()
}

fn text_of(result: &Value) -> String {
    let texts: Vec<_> = match result {
        Value::String(text) => return text.clone(),
        Value::Array(blocks) => blocks.iter().map(|block| text_of(&block["text"])).collect(),
        Value::Object(fields) => fields.values().map(text_of).collect(),
        _ => return result.to_string(),
    };
    texts.join("\n")
}

/// The model's turn as server-sent events: one call, or a last word.
pub fn turn(agent: Agent, step: usize, call: Option<ToolCall>) -> String {
    let id = format!("call_{step}");
    let events = match agent {
        ClaudeCode => anthropic(&id, call),
        Codex => openai(&id, call),
        Gemini => google(call),
    };
    let event = |data: &Value| match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    };
    events.iter().map(event).collect()
}

fn anthropic(id: &str, call: Option<ToolCall>) -> Vec<Value> {
    let (block, delta, stop) = match call {
        Some(call) => (
            json!({"type": "tool_use", "id": id, "name": call.joined_name("__"), "input": {}}),
            json!({"type": "input_json_delta", "partial_json": call.arguments.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Done."}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn openai(id: &str, call: Option<ToolCall>) -> Vec<Value> {
    let item = match call {
        Some(ToolCall { server, tool, arguments }) => {
            let namespace = server.map(|server| format!("mcp__{}", server.replace('-', "_")));
            json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": tool, "arguments": arguments.to_string()})
        }
        None => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
        }
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1, "total_tokens": 2});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

fn google(call: Option<ToolCall>) -> Vec<Value> {
    let part = call.map_or(
        json!({"text": "Done."}),
        |call| json!({"functionCall": {"name": call.joined_name("_"), "args": call.arguments}}),
    );
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
    let usage = json!({"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2});
    vec![json!({"candidates": [candidate], "usageMetadata": usage})]
}
