//! Splits text into lines, and converts their ends between CRLF and LF.

use std::borrow::Cow;

/// Returns the lines of `text`, each with its line end.
pub(crate) fn split(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// Returns `text` with CRLF line ends converted to LF. Makes no copy if `text` has no carriage
/// return.
pub(crate) fn unix(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\r') {
        return text.into();
    }
    let mut unix = Vec::with_capacity(text.len());
    for line in split(text) {
        push_line(&mut unix, line, false);
    }
    unix.into()
}

/// Returns whether two texts are equal apart from their line ends.
pub(crate) fn are_alike(one: &[u8], other: &[u8]) -> bool {
    one == other || unix(one) == unix(other)
}

/// Returns a line without its line feed and the carriage returns before that. There may be several,
/// since a careless conversion adds one to a line that already ends in CRLF.
pub(crate) fn without_line_end(line: &[u8]) -> &[u8] {
    let mut content = line.strip_suffix(b"\n").unwrap_or(line);
    while let Some(shorter) = content.strip_suffix(b"\r") {
        content = shorter;
    }
    content
}

/// Appends `line` to `text`, ending in CRLF if `with_return` is set and in LF otherwise. A line
/// without a line feed gets no line end.
pub(crate) fn push_line(text: &mut Vec<u8>, line: &[u8], with_return: bool) {
    text.extend(without_line_end(line));
    if line.ends_with(b"\n") {
        text.extend(if with_return { &b"\r\n"[..] } else { b"\n" });
    }
}
