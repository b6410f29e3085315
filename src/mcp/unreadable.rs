//! Input that is not JSON. A request still gets an error, under its id if that can be found.

use std::fmt;

use rmcp::ErrorData;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};

use super::wire::Incoming;

/// `start` is as much of the message as was read.
pub fn refuse(start: &[u8], error: ErrorData) -> Incoming {
    let mut head = Head::default();
    let is_whole = serde_json::Deserializer::from_slice(start).deserialize_map(&mut head).is_ok();
    if head.is_response || (is_whole && head.id.is_null()) {
        return Incoming::Ignored;
    }
    Incoming::Refused(json!({"jsonrpc": "2.0", "id": head.id, "error": error}))
}

/// The top-level keys that were seen before parsing failed.
#[derive(Default)]
struct Head {
    id: Value,
    is_response: bool,
}

impl<'de> Visitor<'de> for &mut Head {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            self.is_response |= key == "result" || key == "error";
            if key == "id" {
                self.id = map.next_value()?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
