//! The block between `# BEGIN installer` and `# END installer` in one of git's ignore files, and
//! the escaping of the paths in it.

use std::{collections::BTreeSet, path::Path};

/// The line that closes each block that the installer maintains in a git ignore file.
const END: &str = "# END installer";

/// The characters that need a backslash in a path in an ignore file.
const SPECIAL: [char; 6] = ['\\', '*', '?', '[', ']', ' '];

/// A git ignore file, split into one `# BEGIN installer` to `# END installer` block and the text
/// before and after it.
pub(super) struct Block<'a> {
    /// The `# BEGIN installer` line that opens the block.
    begin: &'a str,
    before: Vec<u8>,
    /// The lines of the block, including its `BEGIN` and `END` lines. Empty if the ignore file has
    /// no such block.
    pub(super) inside: Vec<&'a [u8]>,
    after: Vec<u8>,
}

impl<'a> Block<'a> {
    /// Finds the last block in the ignore file `text` that opens with the line `begin`. If there is
    /// none, or it is not closed, returns an empty block at the end of the text.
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

    /// Returns the text of the whole ignore file, with the block's content replaced by `lines`.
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

/// Returns the text for a git ignore file that ignores exactly `paths`, one per line.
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

/// Returns whether a line of a git ignore file has a `*` wildcard that is not escaped.
pub(super) fn is_pattern(line: &str) -> bool {
    line.replace("\\*", "").contains('*')
}

/// Escapes `path` for a git ignore file, so that its special characters match literally.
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

/// Removes the backslash escapes from a path in a git ignore file.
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

/// Returns `path` relative to `folder`, for use in a git ignore file. Returns `None` if it lies
/// outside `folder`, is not UTF-8, or has a line break.
pub(crate) fn relative_line(path: &Path, folder: &Path) -> Option<String> {
    let name = path.strip_prefix(folder).ok()?.to_str()?;
    (!name.contains(['\n', '\r'])).then(|| name.into())
}
