//! A tool's full schema, which the parser reads. Clients get less of it: see `mcp/tools.rs`.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Deserialize;
use serde_json::Value;

use super::values::Format;

pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    simplify(&mut schema);
    schema
}

/// Removes null as a type, since an optional argument is simply left out. Makes booleans optional,
/// and also lists that may be empty.
fn simplify(schema: &mut Value) {
    // An `Option` has the type `["string", "null"]`.
    if let Some(first) = schema["type"].get(0).cloned() {
        schema["type"] = first;
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(Value::is_string);
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if let Some(items) = schema.get_mut("items") {
        simplify(items);
    }
    if schema["type"] == "object" {
        let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
        for property in properties.values_mut() {
            simplify(property);
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| {
                name.as_str().is_some_and(|name| when_absent(&properties[name]).is_none())
            });
        }
        schema["properties"] = properties.into();
    }
}

/// The default of an argument that was left out: false for a boolean, and empty for a list.
pub fn when_absent(schema: &Value) -> Option<Value> {
    match schema["type"].as_str()? {
        "boolean" => Some(false.into()),
        "array" if schema["minItems"].is_null() => Some(Value::Array(Vec::new())),
        _ => None,
    }
}

pub fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

pub fn format(schema: &Value) -> Option<Format> {
    Format::deserialize(&schema["format"]).ok()
}
