//! Reading one argument as models really send it.

use serde_json::Value;

use super::arg::{Arg, Kind, Pass};

/// The largest integer that a JSON number holds exactly in every client.
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;

#[derive(Clone)]
pub enum Given {
    Text(String),
    Number(i64),
    True,
    List(Vec<String>),
}

/// `None` is absent. An error continues a sentence that starts with the argument's name.
pub fn read(arg: &Arg, sent: &Value) -> Result<Option<Given>, String> {
    if sent.is_null() || (sent == "" && !arg.required) {
        return if arg.required { Err("is required".into()) } else { Ok(None) };
    }
    Ok(match arg.kind {
        Kind::Text | Kind::Name => Some(Given::Text(text(arg, sent)?)),
        Kind::Number => Some(Given::Number(number(arg, sent)?)),
        Kind::Count => Some(number(arg, sent)?).filter(|count| *count != 0).map(Given::Number),
        Kind::Boolean => boolean(sent)?.then_some(Given::True),
        Kind::List => Some(list(sent)?).filter(|items| !items.is_empty()).map(Given::List),
    })
}

fn text(arg: &Arg, sent: &Value) -> Result<String, &'static str> {
    let text = sent.as_str().ok_or("must be a string")?;
    if (arg.not_blank || arg.pass == Pass::ForceReason) && is_blank(text) {
        return Err("must not be blank");
    }
    if arg.kind == Kind::Name && !is_name(text) {
        return Err("must be at most 64 letters, digits, `.`, `_` or `-`");
    }
    Ok(text.into())
}

pub fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

fn number(arg: &Arg, sent: &Value) -> Result<i64, String> {
    let number = sent.as_f64().or_else(|| sent.as_str()?.trim().parse().ok());
    let whole = number.filter(|number: &f64| number.fract() == 0.0 && number.abs() <= MAX_EXACT);
    match whole.ok_or("must be a whole number")? as i64 {
        ..0 if arg.pass == Pass::Kept => Err("must not be negative".into()),
        number if number > arg.max => Err(format!("must be at most {}", arg.max)),
        number => Ok(number),
    }
}

fn boolean(sent: &Value) -> Result<bool, &'static str> {
    let word = sent.as_str().map_or_else(|| sent.to_string(), |word| word.trim().to_lowercase());
    match word.as_str() {
        "true" | "1" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err("must be true or false"),
    }
}

fn list(sent: &Value) -> Result<Vec<String>, &'static str> {
    let items = match sent.as_str() {
        Some(text) if text.trim_start().starts_with('[') => serde_json::from_str(text).ok(),
        Some(text) if text.contains(',') => {
            return Err(
                "must be an array of strings: text with a comma may be one item or several",
            );
        }
        Some(text) => Some(vec![text.to_owned()]),
        None => serde_json::from_value(sent.clone()).ok(),
    };
    let mut items: Vec<String> = items.ok_or("must be an array of strings")?;
    items.retain(|item| !item.is_empty());
    if items.iter().any(|item| is_blank(item)) {
        return Err("must not hold a blank item");
    }
    Ok(items)
}

/// Nothing but what Python's `strip` removes, so that tack would read it as empty.
fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || ('\x1c'..='\x1f').contains(&c))
}
