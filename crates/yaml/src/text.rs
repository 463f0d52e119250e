//! Decodes bytes to text, and splits a text into its documents.

use crate::error::Error;

/// Decodes UTF-8, or UTF-16 with a byte order mark, to text with Unix line ends. Fails on any other
/// encoding, and on a NUL character.
///
/// A carriage return without a line feed is a line end only if the first line ends that way.
/// Otherwise it is kept, since a script may use the character as data.
pub fn decode(bytes: &[u8]) -> Result<String, Error> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let mut text = text.replace("\r\n", "\n");
    if text.lines().next().is_some_and(|line| line.contains('\r')) {
        text = text.replace('\r', "\n");
    }
    let replaced = text.find('\u{fffd}').filter(|_| malformed);
    match text.find('\0').into_iter().chain(replaced).min() {
        Some(offset) => Err(Error::with_fix(
            text[..offset].matches('\n').count() + 1,
            "the text is not UTF-8",
            "save the file as UTF-8",
        )),
        None => Ok(text),
    }
}

/// Returns the text of each document, with the number of the line at which it starts. Joined
/// together, the parts give `text` again.
pub fn split(text: &str) -> Vec<(usize, &str)> {
    let is_marker = |line: &str, marker| {
        line.strip_prefix(marker)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
    };
    let mut parts = Vec::new();
    let (mut first_line, mut start, mut offset, mut has_content) = (1, 0, 0, false);
    let mut previous = "";
    for (index, line) in text.split_inclusive('\n').enumerate() {
        // Comments and directives before a marker belong to the document after it.
        if has_content && (is_marker(line, "---") || is_marker(previous, "...")) {
            parts.push((first_line, &text[start..offset]));
            (first_line, start, has_content) = (index + 1, offset, false);
        }
        has_content |= !line.trim().is_empty() && !line.trim_start().starts_with(['#', '%']);
        offset += line.len();
        previous = line;
    }
    parts.push((first_line, &text[start..]));
    parts
}
