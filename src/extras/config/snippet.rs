//! A part of a client's file, and how it is merged with what the file already holds.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::error::Fatal;

pub struct Snippet {
    pub content: Value,
    pub file: PathBuf,
    /// Takes out of a file's settings what an earlier snippet of this kind put there.
    pub remove_old: Box<dyn Fn(&mut Value)>,
    /// JSON pointers to keys that must move to the end of their object. Others keep their place.
    pub moved: Vec<String>,
}

impl Snippet {
    pub fn text(&self) -> Result<String, Fatal> {
        let content = &self.content;
        Ok(if is_toml(&self.file) { toml::to_string(content)? } else { format!("{content:#}") })
    }

    pub fn merge_into(&self, settings: &mut Value) -> Result<(), String> {
        (self.remove_old)(settings);
        merge(settings, &self.content, "the top level")
    }
}

pub fn is_toml(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "toml")
}

/// Only adds: a value that is still there after `remove_old` is the user's.
fn merge(settings: &mut Value, added: &Value, name: &str) -> Result<(), String> {
    match (settings, added) {
        (settings @ Value::Null, _) => *settings = added.clone(),
        (Value::Object(settings), Value::Object(added)) => {
            for (key, value) in added {
                merge(settings.entry(key).or_insert(Value::Null), value, &format!("`{key}`"))?;
            }
        }
        (Value::Array(items), Value::Array(added)) => {
            let missing: Vec<_> = added.iter().filter(|item| !items.contains(item)).collect();
            items.extend(missing.into_iter().cloned());
        }
        (_, Value::Object(_)) => return Err(format!("{name} should hold keys and values")),
        (_, Value::Array(_)) => return Err(format!("{name} should be a list")),
        _ => {}
    }
    Ok(())
}

/// Removes what is at a JSON pointer, if anything is.
pub fn remove(settings: &mut Value, pointer: &str) {
    if let Some((parent, key)) = pointer.rsplit_once('/')
        && let Some(Value::Object(parent)) = settings.pointer_mut(parent)
    {
        parent.shift_remove(key);
    }
}
