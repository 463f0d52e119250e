//! Makes a user's text safe to print.

/// Returns `line` with its control characters escaped, except tabs, so that it cannot drive the
/// terminal.
pub(crate) fn printable(line: &str) -> String {
    let mut text = String::new();
    for character in line.chars() {
        if character.is_control() && character != '\t' {
            text.extend(character.escape_default());
        } else {
            text.push(character);
        }
    }
    text
}
