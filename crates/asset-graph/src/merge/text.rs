//! What a file means beyond its values: its header and its comments.

use crate::merge::sides::Sides;
use std::collections::BTreeMap;

const JINJA_MARKS: [&[u8]; 3] = [b"{{", b"{%", b"{#"];
/// The ways in which user-data may start. cloud-init ignores any other.
const HEADERS: [&str; 7] = [
    "#cloud-",
    "#!",
    "#include",
    "#part-handler",
    "content-type:",
    "mime-version:",
    "\u{1f}",
];

/// As cloud-init tests it.
fn starts_with(bytes: &[u8], header: &str) -> bool {
    let start = bytes.trim_ascii_start().get(..header.len());
    start.is_some_and(|start| start.eq_ignore_ascii_case(header.as_bytes()))
}

pub(super) fn is_template(bytes: &[u8]) -> bool {
    starts_with(bytes, "## template: jinja")
}

/// What follows a template's header, or else all of it.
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

pub(super) fn is_cloud_config(bytes: &[u8]) -> bool {
    starts_with(body(bytes), "#cloud-config")
}

pub(super) fn has_lost_its_header(generated: &[u8], mine: &[u8]) -> bool {
    is_cloud_config(generated) && !HEADERS.iter().any(|header| starts_with(body(mine), header))
}

pub(super) fn has_lost_its_jinja(generated: &[u8], mine: &[u8]) -> bool {
    is_template(generated)
        && !is_template(mine)
        && jinja_marks(generated) > 0
        && jinja_marks(mine) > 0
}

/// A template with a word for each expression, and any other text as it is. `None` if statements
/// or comments of Jinja's decide which of its lines count.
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

/// Whether one side has added Jinja's marks, and the other has made them run, or stopped them.
pub(super) fn changes_what_jinja_means(sides: Sides<&[u8]>, merged: &[u8]) -> bool {
    [sides.mine, sides.new].into_iter().any(|side| {
        is_template(side) != is_template(merged) && jinja_marks(side) > jinja_marks(sides.base)
    })
}

fn jinja_marks(bytes: &[u8]) -> usize {
    bytes
        .windows(2)
        .filter(|pair| JINJA_MARKS.contains(pair))
        .count()
}

/// How often each comment occurs. A `#` in a string counts too, which at worst costs a backup.
pub(super) fn comments(bytes: &[u8]) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for line in yaml::decode(bytes).iter().flat_map(|text| text.lines()) {
        if let Some((_, comment)) = line.split_once('#') {
            *counts.entry(comment.trim_end().into()).or_default() += 1;
        }
    }
    counts
}

pub(super) fn drops_a_comment(sides: Sides<&[u8]>, merged: &[u8]) -> bool {
    let (generated, kept) = (comments(sides.base), comments(merged));
    comments(sides.mine).iter().any(|(comment, count)| {
        *count > generated.get(comment).unwrap_or(&0) + kept.get(comment).unwrap_or(&0)
    })
}
