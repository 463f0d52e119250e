//! From files and bytes to text.

use crate::error::Error;

/// UTF-8, or UTF-16 with a byte order mark, as text with Unix line ends.
pub fn decode(bytes: &[u8]) -> Result<String, Error> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    match text
        .lines()
        .position(|line| line.contains('\0') || malformed && line.contains('\u{fffd}'))
    {
        Some(index) => Err(Error::with_fix(
            index + 1,
            "the text is not UTF-8",
            "save the file as UTF-8",
        )),
        None => Ok(text.replace("\r\n", "\n")),
    }
}

/// The text of each document, with the line at which it starts.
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
