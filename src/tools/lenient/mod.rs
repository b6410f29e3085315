//! Converts loosely typed arguments, such as `"5"` for 5, to what their schema expects.
//!
//! Models quote numbers, send one item for a list, and fill what they do not need with `""`, 0 or
//! null. Where the meaning is plain it is taken. Where it is not, the refusal names the argument.

use serde_json::{Map, Value};

use super::{
    schema::{format, properties, when_absent},
    values::{self, Format, STATUSES, is_blank},
};
use crate::{error::Failure, settings::is_name};

/// The largest integer that a JSON number holds exactly in every client.
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;

/// Bounds the search for slipped markup, which reads the text again for each opening tag.
const MAX_OPENINGS: usize = 32;

/// Arguments that Gemini CLI, Cline, Cursor and n8n add to every call for their own use.
const ADDED_BY_CLIENTS: &str =
    "wait_for_previous task_progress random_string tool toolCallId sessionId action chatInput";

/// `path` is the prefix of a nested argument's name. Unknown arguments are refused, unless `ignored`.
pub fn object(
    schema: &Value,
    sent: &Map<String, Value>,
    path: &str,
    ignored: &[String],
) -> Result<Value, Failure> {
    let is_from_client =
        |name: &str| path.is_empty() && ADDED_BY_CLIENTS.split(' ').any(|own| own == name);
    let is_unknown = |name: &&String| {
        schema["properties"][name].is_null() && !ignored.contains(name) && !is_from_client(name)
    };
    if let Some(name) = sent.keys().find(is_unknown) {
        let valid: Vec<_> = properties(schema).map(|(name, _)| name.as_str()).collect();
        let takes = if valid.is_empty() { "no arguments".into() } else { valid.join(", ") };
        let problem = format!("is unknown: this takes {takes}");
        return Err(
            Failure::argument(&format!("{path}{name:.100}"), problem).detail("valid", valid)
        );
    }
    refuse_swallowed_argument(schema, sent, path)?;
    let mut clean = Map::new();
    for (name, property) in properties(schema) {
        let required =
            schema["required"].as_array().is_some_and(|all| all.iter().any(|n| n == name));
        let path = format!("{path}{name}");
        let given = match sent.get(name) {
            None | Some(Value::Null) => None,
            Some(sent) if sent == "" && !required => None,
            Some(sent) => value(property, sent, &path)?,
        };
        if given.is_none() && required {
            return Err(Failure::argument(&path, "is required"));
        }
        if let Some(value) = given.or_else(|| when_absent(property)) {
            clean.insert(name.clone(), value);
        }
    }
    Ok(clean.into())
}

/// Models write a call as markup. When that slips, one argument's text runs on into the next, and
/// tack would store the markup and never see the second argument.
fn refuse_swallowed_argument(
    schema: &Value,
    sent: &Map<String, Value>,
    path: &str,
) -> Result<(), Failure> {
    let is_absent = |name: &&str| {
        !schema["properties"][name].is_null()
            && sent.get(*name).is_none_or(|value| value.is_null() || value == "")
    };
    for (name, text) in sent.iter().filter_map(|(name, value)| Some((name, value.as_str()?))) {
        if let Some(swallowed) = opened_after_the_end(name, text).find(is_absent) {
            let problem = format!(
                "was swallowed by `{path}{name}`, whose text runs on past its closing tag. Send the \
                 call again, with each as an argument of its own"
            );
            return Err(Failure::argument(&format!("{path}{swallowed}"), problem));
        }
    }
    Ok(())
}

/// The arguments that `text` opens after it has closed the argument `name`, whose text it is.
fn opened_after_the_end<'a>(name: &str, text: &'a str) -> impl Iterator<Item = &'a str> {
    const OPENING: &str = "<parameter name=\"";
    // A tag that the text has opened itself is quoted markup, and ends nothing.
    let closes = |before: &str, tag: &str| {
        let closing = format!("</{tag}>");
        before.trim_end().ends_with(&closing)
            && before.matches(&closing).count() > before.matches(&format!("<{tag}")).count()
    };
    let mut openings = text.match_indices(OPENING).map(|(at, _)| at).take(MAX_OPENINGS);
    let end = openings.find(|at| closes(&text[..*at], name) || closes(&text[..*at], "parameter"));
    let rest = end.map_or("", |end| &text[end..]);
    rest.split(OPENING).filter_map(|opened| Some(opened.split_once("\">")?.0))
}

/// `None` if the value is a placeholder, such as 0 or `[]`, that means absent.
fn value(schema: &Value, sent: &Value, path: &str) -> Result<Option<Value>, Failure> {
    let refuse = |problem: String| Failure::argument(path, problem);
    Ok(match schema["type"].as_str() {
        Some("integer") => number(schema, sent).map_err(refuse)?.map(Into::into),
        Some("boolean") => Some(boolean(sent).map_err(refuse)?.into()),
        Some("array") => {
            let items = list(schema, sent).map_err(refuse)?;
            let item = |(at, sent): (usize, &Value)| match sent {
                Value::Object(_) => value(&schema["items"], sent, &format!("{path}[{at}]")),
                _ => value(&schema["items"], sent, path),
            };
            let items: Result<Vec<_>, _> = items.iter().enumerate().map(item).collect();
            Some(items?).filter(|items| !items.is_empty()).map(Into::into)
        }
        Some("object") => {
            let fields = sent.as_object().ok_or_else(|| refuse("must hold objects".into()))?;
            Some(object(schema, fields, &format!("{path}."), &[])?)
        }
        _ => Some(text(schema, sent).map_err(refuse)?.into()),
    })
}

// Each error below continues a sentence that starts with the argument's name.

fn text(schema: &Value, sent: &Value) -> Result<String, String> {
    let text = sent.as_str().ok_or("must be a string")?;
    let choices = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let clean = match format(schema) {
        Some(Format::NotBlank) if is_blank(text) => return Err("must not be blank".into()),
        Some(Format::Name) if !is_name(text) => {
            return Err("must be at most 64 letters, digits, `.`, `_` or `-`".into());
        }
        Some(Format::TaskId) => values::task_id(text),
        Some(Format::Status) => values::choice(text, STATUSES.iter().copied()).map(Into::into),
        _ => values::choice(text, choices).map(Into::into),
    };
    Ok(clean.unwrap_or_else(|| text.into()))
}

fn number(schema: &Value, sent: &Value) -> Result<Option<i64>, String> {
    let number = sent.as_f64().or_else(|| sent.as_str()?.trim().parse().ok());
    let whole = number.filter(|number: &f64| number.fract() == 0.0 && number.abs() <= MAX_EXACT);
    // This is how schemars describes Rust's `NonZero` types.
    let is_non_zero = schema["not"]["const"] == 0 || schema["minimum"] == 1;
    match (whole.ok_or("must be a whole number")? as i64, schema["maximum"].as_i64()) {
        (0, _) if is_non_zero => Ok(None),
        (..0, _) if schema["minimum"].is_u64() => Err("must not be negative".into()),
        (number, Some(max)) if number > max => Err(format!("must be at most {max}")),
        (number, _) => Ok(Some(number)),
    }
}

fn boolean(sent: &Value) -> Result<bool, String> {
    let word = sent.as_str().map_or_else(|| sent.to_string(), |word| word.trim().to_lowercase());
    match word.as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err("must be true or false".into()),
    }
}

fn list(schema: &Value, sent: &Value) -> Result<Vec<Value>, String> {
    let items = match sent.as_str() {
        Some(text) if text.trim_start().starts_with('[') => serde_json::from_str(text).ok(),
        Some(text) if text.contains(',') => {
            return Err("must be an array: text with a comma may be one item or several".into());
        }
        Some(_) => Some(vec![sent.clone()]),
        None => sent.as_array().cloned(),
    };
    let mut items: Vec<Value> = items.ok_or("must be an array")?;
    items.retain(|item| item != "");
    match schema["maxItems"].as_u64() {
        _ if items.iter().filter_map(Value::as_str).any(is_blank) => {
            Err("must not hold a blank item".into())
        }
        Some(max) if items.len() as u64 > max => Err(format!("must hold at most {max} items")),
        _ => Ok(items),
    }
}

#[cfg(test)]
mod tests;
