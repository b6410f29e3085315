//! A tool's schema: in full for our own parser, and cut down for clients.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};

pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    simplify(&mut schema);
    schema
}

/// Absence takes the place of null. A switch is optional, and so is a list that may be empty.
fn simplify(schema: &mut Value) {
    if let Some(first) = schema["type"].get(0).cloned() {
        schema["type"] = first;
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(Value::is_string);
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    schema.get_mut("items").into_iter().for_each(simplify);
    if schema["type"] == "object" {
        let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
        properties.values_mut().for_each(simplify);
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| {
                name.as_str().is_some_and(|name| when_absent(&properties[name]).is_none())
            });
        }
        schema["properties"] = properties.into();
    }
}

/// The value of an argument that was left out, unless that is simply nothing.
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

/// Only keywords that every client accepts: one schema that a client rejects can cost all tools.
pub fn published(schema: &Value) -> Map<String, Value> {
    let keyword = |name: &str| {
        let value =
            schema.get(name).filter(|value| value.as_array().is_none_or(|all| !all.is_empty()))?;
        let value = match name {
            "items" => Map::from_iter(
                published(value).into_iter().filter(|(name, _)| name != "description"),
            )
            .into(),
            "properties" => {
                properties(schema).map(|(name, schema)| (name, published(schema))).collect()
            }
            _ => value.clone(),
        };
        Some((name.to_owned(), value))
    };
    ["type", "properties", "required", "items", "enum", "description"]
        .into_iter()
        .filter_map(keyword)
        .collect()
}

#[cfg(test)]
#[test]
fn what_clients_choke_on_is_not_published() {
    #[derive(JsonSchema)]
    #[allow(dead_code)]
    struct Sample {
        /// One
        /// line
        count: Option<u32>,
        stage: Option<super::values::Stage>,
        switch: bool,
        list: Vec<String>,
        text: String,
    }
    let expected = serde_json::json!({"type": "object", "required": ["text"], "properties": {
        "count": {"type": "integer", "description": "One line"},
        "stage": {"type": "string", "enum": ["work", "review"]},
        "switch": {"type": "boolean"},
        "list": {"type": "array", "items": {"type": "string"}},
        "text": {"type": "string"},
    }});
    assert_eq!(Value::from(published(&of::<Sample>())), expected);
}
