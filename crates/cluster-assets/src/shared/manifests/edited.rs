//! Reads fields back from a file that the user may have edited, and changes them in its text.

use crate::foundation::json::to_yaml;
use asset_graph::{Diagnostic, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The fields that a child needs. Where a string is meant, a bare scalar keeps its text.
pub(crate) fn read_fields<T: DeserializeOwned>(path: &str, text: &str, wanted: &str) -> Result<T> {
    // The parser's own message may quote a secret.
    serde_yaml::from_str(text).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        bad_edit(path, line, format!("expected {wanted}")).into()
    })
}

/// The fault of an edit that leaves a generated file unusable.
pub(crate) fn bad_edit(path: &str, line: usize, problem: impl ToString) -> Diagnostic {
    let fix = format!("correct it, or run: installer reset {path}");
    Diagnostic::error(problem, fix)
        .named("invalid-manifest")
        .at(path, line)
}

/// One document's text with a new value. It keeps the user's comments and spelling where it can.
pub(crate) fn rewrite(text: &str, old: &Value, new: &Value) -> Result<String> {
    let is_hand_written = text.contains('#') || yaml::freeze(text) != text;
    if is_hand_written && let Some(patched) = yaml::patch(text, old, new) {
        return Ok(patched);
    }
    to_yaml(new)
}
