//! Explains a syntax error in JSON that a person has typed or pasted.

use crate::error::{CURLY_QUOTES, Error};

/// Converts the syntax `error` that serde_json found in `text` to an error with a cause and a fix.
/// serde_json's syntax errors include no value from the text.
pub fn json_error(text: &str, error: &serde_json::Error) -> Error {
    let mut line = error.line().max(1);
    let earlier_lines = text.split_inclusive('\n').take(line - 1);
    let offset = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let (before, rest) = text.split_at_checked(offset).unwrap_or_default();
    let message = error.to_string();
    let (cause, fix) = if rest.starts_with(CURLY_QUOTES) {
        (
            "this line has curly quotes",
            "replace them with straight double quotes (\")",
        )
    } else if rest.starts_with('\u{a0}') {
        (
            "this line has a non-breaking space",
            "replace it with a regular space",
        )
    } else if rest.starts_with(['}', ']']) && before.trim_end().ends_with(',') {
        line = before.trim_end().lines().count();
        ("a comma follows the last item", "remove the comma")
    } else {
        (
            message.split(" at line ").next().unwrap_or_default(),
            "check this line and the one before it",
        )
    };
    Error::with_fix(line, format!("not valid JSON: {cause}"), fix)
}
