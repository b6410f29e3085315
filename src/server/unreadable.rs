//! Requests that rmcp drops in silence although they have an id. JavaScript clients send one
//! whenever a string was cut in the middle of an emoji.

use rmcp::{model::RequestId, transport::async_rw::DEFAULT_MAX_LINE_LENGTH};
use tokio::sync::mpsc;

/// Takes the input in any pieces, and reports each such request with its cause.
pub fn watch_lines(report: mpsc::UnboundedSender<(RequestId, String)>) -> impl FnMut(&[u8]) {
    #[derive(serde::Deserialize)]
    struct Addressed {
        id: RequestId,
    }
    let mut line = Vec::new();
    move |bytes| {
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            if line.len() <= DEFAULT_MAX_LINE_LENGTH {
                line.extend(part);
            }
            if !part.ends_with(b"\n") {
                continue;
            }
            let line = std::mem::take(&mut line);
            if let Err(error) = serde_json::from_slice::<serde_json::Value>(&line)
                && let Ok(Addressed { id }) = serde_json::from_slice(&line)
            {
                let cause =
                    format!("Nothing ran: the request is not valid Unicode JSON ({error}).");
                let _ = report.send((id, cause));
            }
        }
    }
}
