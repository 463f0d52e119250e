//! Reads fields back from a file that the user may have edited, and changes them in its text.

use crate::foundation::json::to_yaml;
use asset_graph::{Diagnostic, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Deserializes `text`, the YAML of the file at `path`, which the user may have edited. An unquoted
/// scalar such as `1.10` keeps its text if the field is a string. `wanted` describes the expected
/// content, for the error message.
pub(crate) fn read_fields<T: DeserializeOwned>(path: &str, text: &str, wanted: &str) -> Result<T> {
    // The parser's message may quote a secret.
    serde_yaml::from_str(text).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        bad_edit(path, line, format!("expected {wanted}")).into()
    })
}

/// Returns the error for an edit that makes a generated file unusable.
pub(crate) fn bad_edit(path: &str, line: usize, problem: impl ToString) -> Diagnostic {
    let fix = format!("correct it, or run `{}`", asset_graph::reset_command(path));
    Diagnostic::error(problem, fix)
        .named("invalid-manifest")
        .at(path, line)
}

/// Returns `text`, a YAML document with the value `old`, changed to have the value `new`. The
/// user's comments and the exact text of scalars are kept where possible.
pub(crate) fn rewrite(text: &str, old: &Value, new: &Value) -> Result<String> {
    let is_hand_written = text.contains('#') || yaml::freeze(text) != text;
    if is_hand_written && let Some(patched) = yaml::patch(text, old, new) {
        return Ok(patched);
    }
    to_yaml(new)
}
