//! Editing TOML only where its meaning changes.

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};

use crate::{error::Fatal, paths::line_at};

pub fn read(text: &str) -> Result<Value, Fatal> {
    // The error's own text would quote the line, which may hold another server's key.
    toml::from_str(text).map_err(|error| {
        let line = line_at(text.as_bytes(), error.span().unwrap_or_default().start);
        format!("{} on line {line}", error.message()).into()
    })
}

pub fn edit(text: &str, old: &Value, new: &Value) -> Result<String, Fatal> {
    let mut document: DocumentMut = text.parse()?;
    edit_table(document.as_table_mut(), old, new)?;
    Ok(with_line_endings_of(text, &document.to_string()))
}

/// toml_edit ends each line with LF, whatever it read.
fn with_line_endings_of(original: &str, edited: &str) -> String {
    let is_crlf = original.contains("\r\n");
    let had = |line| original.split_inclusive('\n').any(|original| original == line);
    let lines = edited.split_inclusive('\n').map(|line| {
        let stays = !is_crlf || line.ends_with("\r\n") || had(line);
        if stays { line.into() } else { line.replace('\n', "\r\n") }
    });
    lines.collect()
}

fn edit_table(table: &mut dyn TableLike, old: &Value, new: &Value) -> Result<(), Fatal> {
    let fields = |value| Value::as_object(value).into_iter().flatten();
    for (key, _) in fields(old).filter(|(key, _)| new.get(key).is_none()) {
        table.remove(key);
    }
    for (key, value) in fields(new).filter(|(key, value)| old.get(key) != Some(value)) {
        match table.get_mut(key) {
            Some(item) => edit_item(item, &old[key], value)?,
            None => {
                table.insert(key, item_of(value)?);
            }
        }
    }
    Ok(())
}

fn edit_item(item: &mut Item, old: &Value, new: &Value) -> Result<(), Fatal> {
    match (item, old, new) {
        (Item::ArrayOfTables(tables), Value::Array(old), Value::Array(new)) => {
            edit_tables(tables, old, new)?;
        }
        (Item::Table(table), _, Value::Object(_)) => edit_table(table, old, new)?,
        (Item::Value(toml_edit::Value::InlineTable(table)), _, Value::Object(_)) => {
            edit_table(table, old, new)?;
        }
        (Item::Value(value), ..) => {
            let comments = value.decor().clone();
            *value = item_of(new)?.into_value().map_err(|_| "a value is missing")?;
            *value.decor_mut() = comments;
        }
        (item, ..) => *item = item_of(new)?,
    }
    Ok(())
}

/// A new table takes the place of one that is removed, and so keeps the comments there.
fn edit_tables(tables: &mut ArrayOfTables, old: &[Value], new: &[Value]) -> Result<(), Fatal> {
    let mut added = new.iter().filter(|table| !old.contains(table));
    for (mut table, old) in std::mem::take(tables).into_iter().zip(old) {
        if new.contains(old) {
            tables.push(table);
        } else if let Some(new) = added.next() {
            edit_table(&mut table, old, new)?;
            tables.push(table);
        }
    }
    for new in added {
        tables.push(table_of(new)?);
    }
    Ok(())
}

fn item_of(value: &Value) -> Result<Item, Fatal> {
    Ok(match value {
        Value::Object(_) => table_of(value)?.into(),
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            items.iter().map(table_of).collect::<Result<ArrayOfTables, _>>()?.into()
        }
        _ => toml::Value::try_from(value)?.to_string().parse::<toml_edit::Value>()?.into(),
    })
}

fn table_of(value: &Value) -> Result<Table, Fatal> {
    let mut table = Table::new();
    table.set_implicit(value.as_object().is_some_and(|fields| !fields.is_empty()));
    edit_table(&mut table, &Value::Null, value)?;
    Ok(table)
}
