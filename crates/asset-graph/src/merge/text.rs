//! Inspects what a file means beyond its values: its cloud-init header, its Jinja syntax and its
//! comments.

use crate::sides::Sides;
use std::collections::BTreeMap;

/// The marks that open an expression, a statement and a comment in Jinja.
const JINJA_MARKS: [&[u8]; 3] = [b"{{", b"{%", b"{#"];
/// The prefixes that cloud-init accepts at the start of user-data. The last is the first byte of
/// gzip data.
const HEADERS: [&str; 7] = [
    "#cloud-",
    "#!",
    "#include",
    "#part-handler",
    "content-type:",
    "mime-version:",
    "\u{1f}",
];

/// Returns whether a text starts with `header`. Like cloud-init, it ignores case and leading white
/// space.
fn starts_with(bytes: &[u8], header: &str) -> bool {
    let start = bytes.trim_ascii_start().get(..header.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(header.as_bytes()))
}

/// Returns whether a text has the header that makes cloud-init render it with Jinja.
pub(super) fn is_template(bytes: &[u8]) -> bool {
    starts_with(bytes, "## template: jinja")
}

/// Returns `bytes` without its `## template: jinja` header line, if it has one.
fn body(bytes: &[u8]) -> &[u8] {
    if !is_template(bytes) {
        return bytes;
    }
    bytes
        .trim_ascii_start()
        .splitn(2, |byte| *byte == b'\n')
        .nth(1)
        .unwrap_or_default()
}

/// Returns whether a text starts with `#cloud-config`, after any Jinja header.
pub(super) fn is_cloud_config(bytes: &[u8]) -> bool {
    starts_with(body(bytes), "#cloud-config")
}

/// Returns whether the user's edit has removed the `#cloud-config` header: `generated` has it, and
/// the user's version `mine` has no header that cloud-init accepts.
pub(super) fn has_lost_its_header(generated: &[u8], mine: &[u8]) -> bool {
    is_cloud_config(generated) && !HEADERS.iter().any(|header| starts_with(body(mine), header))
}

/// Returns whether the user has removed the Jinja header from a template that still has Jinja
/// syntax.
pub(super) fn has_lost_its_jinja(generated: &[u8], mine: &[u8]) -> bool {
    is_template(generated)
        && !is_template(mine)
        && jinja_marks(generated) > 0
        && jinja_marks(mine) > 0
}

/// Replaces each `{{ ... }}` in a Jinja template with a dummy word, so that the text can be parsed.
/// Text that is no template is returned unchanged. Returns `None` if the structure depends on
/// Jinja: there are statements or comments, or an expression is unclosed, fills a line or spans
/// lines.
pub(super) fn without_jinja(bytes: &[u8]) -> Option<Vec<u8>> {
    if !is_template(bytes) {
        return Some(bytes.into());
    }
    let text = str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains("{%") && !text.contains("{#"))?;
    let mut pieces = text.split("{{");
    let mut plain = pieces.next()?.to_owned();
    for (index, piece) in pieces.enumerate() {
        let (expression, rest) = piece.split_once("}}")?;
        let is_whole_line =
            plain.trim_end_matches(' ').ends_with('\n') && rest.starts_with(['\r', '\n']);
        if is_whole_line || expression.contains('\n') {
            return None;
        }
        plain += &format!("jinja{index}{rest}");
    }
    Some(plain.into())
}

/// Returns whether a merge changes how newly added `{{`, `{%` or `{#` are read: the user or the
/// generator has added some, and `merged` differs from their version in having the Jinja header.
pub(super) fn changes_what_jinja_means(sides: Sides<&[u8]>, merged: &[u8]) -> bool {
    [sides.mine, sides.new].into_iter().any(|side| {
        is_template(side) != is_template(merged) && jinja_marks(side) > jinja_marks(sides.base)
    })
}

/// Counts the occurrences of `{{`, `{%` and `{#`, which open Jinja syntax.
fn jinja_marks(bytes: &[u8]) -> usize {
    bytes
        .windows(2)
        .filter(|pair| JINJA_MARKS.contains(pair))
        .count()
}

/// Returns how often each `#` comment occurs in a text. A `#` in a string is counted too, which at
/// worst causes a needless backup of the file.
pub(super) fn comments(bytes: &[u8]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for line in yaml::decode(bytes).iter().flat_map(|text| text.lines()) {
        if let Some((_, comment)) = line.split_once('#') {
            *counts.entry(comment.trim_end().into()).or_default() += 1;
        }
    }
    counts
}

/// Returns whether `merged` lacks a comment that the user has added.
pub(super) fn drops_a_comment(sides: Sides<&[u8]>, merged: &[u8]) -> bool {
    let (generated, kept) = (comments(sides.base), comments(merged));
    comments(sides.mine).iter().any(|(comment, count)| {
        *count > generated.get(comment).unwrap_or(&0) + kept.get(comment).unwrap_or(&0)
    })
}
