//! Editing JSON, with or without comments, only where its meaning changes.

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstObject, CstRootNode},
};
use serde_json::{Map, Value};

use crate::error::Fatal;

/// Comments and trailing commas are all that any client accepts beyond JSON.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub fn read(text: &str) -> Result<Value, Fatal> {
    Ok(jsonc_parser::parse_to_serde_value(text, &JSONC)?)
}

pub fn edit(text: &str, old: &Value, new: &Value) -> Result<String, Fatal> {
    let root = CstRootNode::parse(text, &JSONC)?;
    if let Some(new) = new.as_object() {
        edit_object(&root.object_value_or_set(), old, new);
    }
    Ok(root.to_string())
}

fn edit_object(object: &CstObject, old: &Value, new: &Map<String, Value>) {
    for (key, value) in new.iter().filter(|(key, value)| old.get(key) != Some(value)) {
        // Of two equal keys, clients read the last.
        let mut properties = object.properties().into_iter();
        let Some(property) = properties.rfind(|it| it.decoded_name().as_ref() == Some(key)) else {
            object.append(key, input(value));
            continue;
        };
        match (property.object_value(), property.array_value(), &old[key], value) {
            (Some(inner), _, old, Value::Object(new)) => edit_object(&inner, old, new),
            (_, Some(inner), Value::Array(old), Value::Array(new)) => edit_array(&inner, old, new),
            _ => property.set_value(input(value)),
        }
    }
    for property in object.properties() {
        if property.decoded_name().is_some_and(|key| !new.contains_key(&key)) {
            property.remove();
        }
    }
}

fn edit_array(array: &CstArray, old: &[Value], new: &[Value]) {
    let mut new = new.iter().peekable();
    for (element, old) in array.elements().into_iter().zip(old) {
        if new.next_if_eq(&old).is_none() {
            element.remove();
        }
    }
    for value in new {
        array.append(input(value));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
