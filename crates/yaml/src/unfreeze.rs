//! Converts values that hold the placeholders of [`freeze`](crate::freeze) back to ordinary values.

use crate::{
    documents::documents,
    spelling::{PREFIX, thaw},
};
use serde_json::Value;

/// Replaces each placeholder that [`freeze`](crate::freeze) left in a value with the parsed scalar,
/// so that the placeholder for `1.10` becomes the number 1.1. In contrast, [`thaw`] works on text,
/// and restores the spelling.
pub fn unfreeze(frozen: &Value) -> Value {
    match frozen {
        Value::String(word) if word.starts_with(PREFIX) => {
            let spelling = thaw(word);
            let read = documents(&spelling).ok().and_then(|mut all| all.pop());
            read.unwrap_or_else(|| spelling.into())
        }
        Value::Array(items) => items.iter().map(unfreeze).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (thaw(key).into_owned(), unfreeze(value)))
            .collect(),
        other => other.clone(),
    }
}
