//! `--write`: merging snippets into files that are somebody else's.

mod atomic;
mod json;
mod toml;

use std::{io::ErrorKind, path::Path};

use serde_json::Value;

use super::snippet::{Snippet, is_toml};
use crate::{error::Fatal, paths::line_at};

const BOM: &str = "\u{feff}";

/// No file is touched unless each of them can be read and merged.
pub fn all(snippets: &[Snippet]) -> Result<(), Fatal> {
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
            atomic::write(&file, &text).map_err(|cause| format!("cannot write {name}: {cause}"))?;
            say!("wrote {name}");
        } else {
            say!("{name} is up to date");
        }
    }
    Ok(())
}

/// The file's new text, or `None` if it already says all this.
fn merged(file: &Path, snippets: &[Snippet]) -> Result<Option<String>, Fatal> {
    let bytes = match std::fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let whole = str::from_utf8(&bytes)
        .map_err(|error| format!("line {} is not UTF-8", line_at(&bytes, error.valid_up_to())))?;
    let (bom, text) = whole.strip_prefix(BOM).map_or(("", whole), |text| (BOM, text));
    let read = if is_toml(file) { toml::read } else { json::read };
    let edit = if is_toml(file) { toml::edit } else { json::edit };
    let merge = |mut settings: Value| {
        snippets.iter().try_for_each(|snippet| snippet.merge_into(&mut settings)).map(|()| settings)
    };

    let old = read(text)?;
    let new = merge(old.clone())?;
    if new == old {
        return Ok(None);
    }
    if file.metadata().is_ok_and(|file| file.permissions().readonly()) {
        return Err("it is read-only".into());
    }
    let text = edit(text, &old, &new)?;
    if !read(&text).is_ok_and(|written| merge(written.clone()) == Ok(written)) {
        return Err("its layout cannot be kept, so merge by hand what `config` prints".into());
    }
    Ok(Some(format!("{bom}{text}")))
}
