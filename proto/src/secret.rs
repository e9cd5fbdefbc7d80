//! Files that hold a token or a key.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn read_secret<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let text = std::fs::read_to_string(path)?;
    Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?)
}

pub(crate) fn write_secret(path: &Path, value: &impl Serialize) -> io::Result<()> {
    write_owner_only(path, &(serde_json::to_string_pretty(value)? + "\n"))
}

/// A temporary file has mode 0600 from its creation, and the rename shows it whole or not at all.
pub fn write_owner_only(path: &Path, text: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
