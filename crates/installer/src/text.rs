//! Makes a user's text safe to print, and to paste into a shell.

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

/// Returns `word` as one argument of a shell command, quoted if it needs to be.
pub(crate) fn shell_word(word: &str) -> String {
    if word
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-+:@".contains(c))
    {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
