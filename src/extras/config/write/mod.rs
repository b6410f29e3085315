//! `--write`: merging snippets into the client's files, which the user also edits.

mod json;
mod toml;

use std::{io::ErrorKind, path::Path};

use serde_json::Value;

use super::snippet::{Snippet, is_toml, remove};
use crate::{
    error::Fatal,
    extras::atomic::{self, Readers},
    paths::{line_at, read_text},
};

const BOM: &str = "\u{feff}";

/// No file is touched unless each of them can be read and merged.
pub fn all(snippets: &[&Snippet]) -> Result<(), Fatal> {
    let mut edits = Vec::new();
    for snippets in snippets.chunk_by(|one, next| one.file == next.file) {
        let file = std::path::absolute(&snippets[0].file)?;
        let text = merged(&file, snippets)
            .map_err(|cause| format!("{}: {cause}; nothing was written", file.display()))?;
        edits.push((file, text));
    }
    for (file, text) in edits {
        let name = file.display();
        if let Some(text) = text {
            atomic::write(&file, &text, Readers::Unchanged)
                .map_err(|cause| format!("cannot write {name}: {cause}"))?;
            say!("wrote {name}");
        } else {
            say!("{name} is up to date");
        }
    }
    Ok(())
}

/// A file's settings. Null if it is missing or malformed.
pub fn read_or_null(file: &Path) -> Value {
    read(file).unwrap_or_default()
}

pub fn read(file: &Path) -> Result<Value, Fatal> {
    parse(file, &read_text(file)?)
}

fn parse(file: &Path, text: &str) -> Result<Value, Fatal> {
    if is_toml(file) { toml::read(text) } else { json::read(text) }
}

/// The file's new text, or `None` if it already says all this.
fn merged(file: &Path, snippets: &[&Snippet]) -> Result<Option<String>, Fatal> {
    let bytes = match std::fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let whole = str::from_utf8(&bytes)
        .map_err(|error| format!("line {} is not UTF-8", line_at(&bytes, error.valid_up_to())))?;
    let (bom, text) = whole.strip_prefix(BOM).map_or(("", whole), |text| (BOM, text));
    let edit = if is_toml(file) { toml::edit } else { json::edit };
    let merge = |mut settings: Value| -> Result<Value, String> {
        for snippet in snippets {
            snippet.merge_into(&mut settings)?;
        }
        Ok(settings)
    };

    let old = parse(file, text)?;
    // An edit leaves each key in its place, so keys that move are deleted by an edit of their own.
    let mut kept = old.clone();
    for key in snippets.iter().flat_map(|snippet| &snippet.moved) {
        remove(&mut kept, key);
    }
    let new = merge(kept.clone())?;
    if new == old && kept == old {
        return Ok(None);
    }
    if file.metadata().is_ok_and(|file| file.permissions().readonly()) {
        return Err("it is read-only".into());
    }
    let text = if kept == old { text.into() } else { edit(text, &old, &kept)? };
    let text = edit(&text, &kept, &new)?;
    // If the edit has worked, merging once more changes nothing.
    if !parse(file, &text).is_ok_and(|written| merge(written.clone()) == Ok(written)) {
        return Err("its layout cannot be kept, so merge by hand what `config` prints".into());
    }
    Ok(Some(format!("{bom}{text}")))
}
