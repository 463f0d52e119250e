//! The block between `# BEGIN installer` and `# END installer` in one of git's ignore files, and
//! the escaping of the paths in it.

use std::{collections::BTreeSet, path::Path};

/// The line that closes every block.
const END: &str = "# END installer";

/// The characters that need a backslash in a path in an ignore file.
const SPECIAL: [char; 6] = ['\\', '*', '?', '[', ']', ' '];

/// An ignore file, split into one block of the engine's and the text around it.
pub(super) struct Block<'a> {
    /// The line that opens the block.
    begin: &'a str,
    before: Vec<u8>,
    /// The lines of the block, with both markers. It is empty if the file has no such block.
    pub(super) inside: Vec<&'a [u8]>,
    after: Vec<u8>,
}

impl<'a> Block<'a> {
    /// Splits `text` at the last block that opens with `begin`. If there is none, or it is not
    /// closed, all of the text comes before an empty block.
    pub(super) fn find(text: &'a [u8], begin: &'a str) -> Self {
        let lines: Vec<&[u8]> = text.split_inclusive(|byte| *byte == b'\n').collect();
        let mut range = lines.len()..lines.len();
        if let Some(start) = lines.iter().rposition(|line| is_marker(line, begin))
            && let Some(length) = lines[start..].iter().position(|line| is_marker(line, END))
        {
            range = start..start + length + 1;
        }
        Self {
            begin,
            before: lines[..range.start].concat(),
            after: lines[range.end..].concat(),
            inside: lines[range].into(),
        }
    }

    /// Returns the block's lines that are UTF-8, without their line ends.
    pub(super) fn lines(&self) -> impl Iterator<Item = &'a str> {
        let lines = self
            .inside
            .iter()
            .filter_map(|line| str::from_utf8(line).ok());
        lines.map(|line| line.trim_end_matches(['\r', '\n']))
    }

    /// Returns the paths in the block's lines that start with `prefix`, without that prefix. Lines
    /// with a wildcard are left out.
    pub(super) fn paths(&self, prefix: &str) -> Vec<String> {
        let prefix = escape(prefix);
        let rests = self.lines().filter_map(|line| line.strip_prefix(&prefix));
        rests
            .filter(|rest| !is_pattern(rest))
            .map(unescape)
            .collect()
    }

    /// Returns the file's text with `lines` between the block's markers.
    pub(super) fn replace(&self, lines: &str) -> Vec<u8> {
        let mut text = self.before.clone();
        if !text.is_empty() && !text.ends_with(b"\n") {
            text.push(b'\n');
        }
        text.extend(format!("{}\n{lines}{END}\n", self.begin).bytes());
        text.extend(&self.after);
        text
    }
}

/// Returns a line for each path, which ignores just that path.
pub(super) fn lines_of(paths: &BTreeSet<String>) -> String {
    paths
        .iter()
        .map(|path| format!("/{}\n", escape(path)))
        .collect()
}

/// Returns whether a line is `marker`, apart from white space at its end.
fn is_marker(line: &[u8], marker: &str) -> bool {
    line.trim_ascii_end() == marker.as_bytes()
}

/// Returns whether a line has a `*` that is not escaped.
pub(super) fn is_pattern(line: &str) -> bool {
    line.replace("\\*", "").contains('*')
}

/// Returns a pattern that matches only `path`.
pub(super) fn escape(path: &str) -> String {
    let mut escaped = String::new();
    for character in path.chars() {
        if SPECIAL.contains(&character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Returns the path that an escaped pattern stands for.
fn unescape(pattern: &str) -> String {
    let mut path = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        path.extend(if character == '\\' {
            characters.next()
        } else {
            Some(character)
        });
    }
    path
}

/// Returns `path` relative to `folder`. Returns `None` if it lies elsewhere, or if a line of an
/// ignore file cannot name it.
pub(crate) fn relative_line(path: &Path, folder: &Path) -> Option<String> {
    let name = path.strip_prefix(folder).ok()?.to_str()?;
    (!name.contains(['\n', '\r'])).then(|| name.into())
}
