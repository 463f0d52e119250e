//! Paths such as `compute[0].node.os`, which name a value in the config.

use serde_json::Value;

/// Splits a config path into its keys and list indexes. An index keeps its closing bracket, so that
/// it differs from a key: `a[0].b` gives `a`, `0]` and `b`.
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

/// Returns the list index in an item of [`segments`], such as 0 for `0]`, or `None` if the item is
/// a key.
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
