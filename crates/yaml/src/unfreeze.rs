//! Reads frozen values back as plain values.

use crate::{
    documents::documents,
    spelling::{PREFIX, thaw},
};
use serde_json::Value;

/// Returns a frozen value as [`documents`] would have read the original text, with each placeholder
/// parsed as a scalar.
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
