//! The commands that messages suggest.

/// Returns the command that discards the user's edits to the file at `path`, quoted for a shell.
pub fn reset_command(path: &str) -> String {
    format!("installer reset {}", diagnostic::shell_word(path))
}
