//! Reads and writes the JSON files in `state/`, each of which carries the number of its format.

use crate::{
    error::{Error, Result, guard::Guard},
    migrations,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::path::Path;

/// Returns a value as indented JSON with a final line end.
pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value).map_err(Error::failed)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Parses a JSON file from `state/`, and migrates it to the current format version. Fails if a
/// newer release's format is found. Returns `None` if the file is damaged; the parser's message is
/// dropped, since it may quote a secret.
pub(crate) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    path: &Path,
) -> std::result::Result<Option<T>, Guard> {
    let Ok(mut value) = serde_json::from_slice::<Value>(bytes) else {
        return Ok(None);
    };
    let Some(format @ 1..) = value["format"].as_u64() else {
        return Ok(None);
    };
    if format > migrations::FORMAT {
        return Err(Guard::NewerFormat {
            path: path.into(),
            format,
        });
    }
    migrations::migrate(&mut value, format);
    Ok(T::deserialize(value).ok())
}
