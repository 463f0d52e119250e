//! git and editors change line ends without being asked. That is no edit, and it breaks scripts.

use super::lines::{hunks, split};
use std::borrow::Cow;

/// The text with no carriage return before a line feed.
pub(crate) fn unix(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\r') {
        return text.into();
    }
    let mut unix = Vec::with_capacity(text.len());
    for line in split(text) {
        push(&mut unix, line, false);
    }
    unix.into()
}

pub(crate) fn are_alike(one: &[u8], other: &[u8]) -> bool {
    one == other || unix(one) == unix(other)
}

/// If a line that `text` shares with `generated` has another end, the whole was converted. Each
/// such line then gets its end back, and the others get a line feed, unless `generated` has none.
pub(super) fn restore<'a>(text: &'a [u8], generated: &[u8]) -> Cow<'a, [u8]> {
    if !text.contains(&b'\r') && !generated.contains(&b'\r') || str::from_utf8(text).is_err() {
        return text.into();
    }
    let (lines, originals) = (split(text), split(generated));
    let is_all_crlf = generated.contains(&b'\r')
        && originals
            .iter()
            .all(|line| is_crlf(line) || !line.ends_with(b"\n"));
    let mut wanted = Vec::new();
    let mut is_converted = false;
    let mut original = 0;
    let changes = hunks(&contents(&originals), &contents(&lines));
    let mut changes = changes.into_iter().peekable();
    while wanted.len() < lines.len() {
        if let Some(hunk) = changes.next_if(|hunk| hunk.new.start == wanted.len()) {
            wanted.resize(hunk.new.end, is_all_crlf);
            original = hunk.old.end;
        } else {
            is_converted |= is_crlf(lines[wanted.len()]) != is_crlf(originals[original]);
            wanted.push(is_crlf(originals[original]));
            original += 1;
        }
    }
    if !is_converted {
        return text.into();
    }
    let mut restored = Vec::new();
    for (line, with_return) in lines.into_iter().zip(wanted) {
        push(&mut restored, line, with_return);
    }
    restored.into()
}

fn is_crlf(line: &[u8]) -> bool {
    line.ends_with(b"\r\n")
}

fn contents<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    lines.iter().map(|line| content(line)).collect()
}

/// A conversion that knows no better puts a second return before a CRLF, so all are dropped.
fn content(line: &[u8]) -> &[u8] {
    let mut content = line.strip_suffix(b"\n").unwrap_or(line);
    while let Some(shorter) = content.strip_suffix(b"\r") {
        content = shorter;
    }
    content
}

fn push(text: &mut Vec<u8>, line: &[u8], with_return: bool) {
    text.extend(content(line));
    if line.ends_with(b"\n") {
        text.extend(if with_return { &b"\r\n"[..] } else { b"\n" });
    }
}
