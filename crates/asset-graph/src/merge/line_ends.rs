//! Undoes a conversion of line ends. git and editors convert them without being asked, which is not
//! an edit by the user, and which breaks scripts.

use crate::{
    bytes::line_ends::{push_line, split, without_line_end},
    merge::lines::hunks,
};
use std::borrow::Cow;

/// Undoes a CRLF or LF conversion of `text`, an edited version of `generated`. If any line that the
/// two share ends differently, every shared line gets its ending from `generated`, and other lines
/// get LF (CRLF if all of `generated` uses it). Otherwise `text` is returned unchanged.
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
        push_line(&mut restored, line, with_return);
    }
    restored.into()
}

fn is_crlf(line: &[u8]) -> bool {
    line.ends_with(b"\r\n")
}

/// Returns the lines without their line ends.
fn contents<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    lines.iter().map(|line| without_line_end(line)).collect()
}
