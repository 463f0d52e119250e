//! Splits text into lines, and converts their ends between CRLF and LF.

use std::borrow::Cow;

pub(crate) fn split(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

/// The text with no carriage return before a line feed.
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

pub(crate) fn are_alike(one: &[u8], other: &[u8]) -> bool {
    one == other || unix(one) == unix(other)
}

/// A conversion that knows no better puts a second return before a CRLF, so all are dropped.
pub(crate) fn without_line_end(line: &[u8]) -> &[u8] {
    let mut content = line.strip_suffix(b"\n").unwrap_or(line);
    while let Some(shorter) = content.strip_suffix(b"\r") {
        content = shorter;
    }
    content
}

pub(crate) fn push_line(text: &mut Vec<u8>, line: &[u8], with_return: bool) {
    text.extend(without_line_end(line));
    if line.ends_with(b"\n") {
        text.extend(if with_return { &b"\r\n"[..] } else { b"\n" });
    }
}
