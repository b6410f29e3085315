//! The token file. It holds hashes only, and is replaced whole, so a reader needs no lock.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    error::Fatal,
    extras::{
        atomic::{self, Readers},
        hex,
    },
    paths::read_text,
};

const FIRST_VERSION: u32 = 1;
/// It is written only when needed, and a server that would ignore `boards` then refuses the file.
const VERSION_WITH_BOARDS: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    tokens: Vec<Token>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Token {
    pub agent: String,
    pub role: String,
    /// `None` is every board.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub boards: Option<Vec<String>>,
    pub sha256: String,
    pub created: Timestamp,
    pub expires: Option<Timestamp>,
}

impl Token {
    /// The record to store, and the secret to hand out.
    pub fn issue(
        agent: String,
        role: String,
        boards: Option<Vec<String>>,
        expires: Option<Timestamp>,
    ) -> Result<(Self, String), Fatal> {
        let secret = new_secret()?;
        let created = Timestamp::now();
        Ok((Self { agent, role, boards, sha256: hash(&secret), created, expires }, secret))
    }

    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|expires| expires <= Timestamp::now())
    }
}

pub fn new_secret() -> Result<String, Fatal> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(|error| error.to_string())?;
    Ok(format!("tbm_{}", hex(&random)))
}

/// A fast hash is enough for 256 random bits, and comparing hashes reveals nothing by its timing.
pub fn hash(secret: &str) -> String {
    hex(&Sha256::digest(secret))
}

#[derive(Clone)]
pub struct TokenFile(pub PathBuf);

impl TokenFile {
    pub fn read(&self) -> Result<Vec<Token>, String> {
        Ok(self.read_unless_empty()?.unwrap_or_default())
    }

    pub fn read_unless_empty(&self) -> Result<Option<Vec<Token>>, String> {
        let unreadable =
            |cause: String| format!("the token file {} cannot be read: {cause}", self.0.display());
        let text = read_text(&self.0).map_err(|error| unreadable(error.to_string()))?;
        if text.trim().is_empty() {
            return Ok(None);
        }
        // serde's own message would quote the file, where somebody may have pasted a token.
        let Stored { version, tokens } = serde_json::from_str(&text).map_err(|error| {
            unreadable(format!("line {} is not as `token new` writes it", error.line()))
        })?;
        match version {
            FIRST_VERSION | VERSION_WITH_BOARDS => Ok(Some(tokens)),
            _ => Err(unreadable(format!("format {version} needs a newer tackboard-mcp"))),
        }
    }

    pub fn update(
        &self,
        change: impl FnOnce(&mut Vec<Token>) -> Result<(), String>,
    ) -> Result<(), Fatal> {
        // Each link to the file must lead to the same lock.
        let path = atomic::link_target(&self.0);
        let folder = path.parent().unwrap_or(Path::new("."));
        let unwritable =
            |error| format!("the token file {} cannot be written: {error}", path.display());
        fs::create_dir_all(folder).map_err(unwritable)?;
        // The file itself cannot carry the lock, because it is replaced.
        let lock = File::create(path.with_added_extension("lock")).map_err(unwritable)?;
        lock.lock()?;

        let mut tokens = if path.try_exists()? { self.read()? } else { Vec::new() };
        change(&mut tokens)?;
        let has_boards = tokens.iter().any(|token| token.boards.is_some());
        let version = if has_boards { VERSION_WITH_BOARDS } else { FIRST_VERSION };
        let text = serde_json::to_string_pretty(&Stored { version, tokens })?;
        Ok(atomic::write(&path, &(text + "\n"), Readers::OwnerOnly).map_err(unwritable)?)
    }
}

/// A browser sends a fragment to no server, in no log and in no referrer.
pub fn sign_in_link(base: &str, secret: &str) -> String {
    format!("{base}/#token={secret}")
}
