//! Paths such as `compute[0].node.os`, which name a value in the config.

use serde_json::Value;

/// Splits a path into its keys and indexes. `a[0].b` gives `a`, `0]` and `b`: the bracket tells an
/// index from a key.
pub(crate) fn segments(path: &str) -> impl Iterator<Item = &str> {
    let mut rest = path;
    // This scans bytes and not characters, since every look-up in the draft runs it.
    std::iter::from_fn(move || {
        let is_separator = |byte: u8| byte == b'.' || byte == b'[';
        let tail = &rest[rest.bytes().position(|byte| !is_separator(byte))?..];
        let segment;
        (segment, rest) = tail.split_at(tail.bytes().position(is_separator).unwrap_or(tail.len()));
        Some(segment)
    })
}

/// Returns the list index that a segment stands for, or `None` if it is a key.
pub(crate) fn index(segment: &str) -> Option<usize> {
    segment.strip_suffix(']')?.parse().ok()
}

/// Returns the value at `path` below `value`, or null if there is none.
pub(crate) fn descend<'a>(value: &'a Value, path: &str) -> &'a Value {
    segments(path).fold(value, |value, segment| match index(segment) {
        Some(index) => &value[index],
        None => &value[segment],
    })
}

/// Returns `path` and the path of each field that contains it, innermost first.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        path.rfind(['.', '[']).map(|end| &path[..end])
    })
}
