//! Adds a missing final newline to YAML text, without changing the values that it parses to.

use regex_lite::Regex;
use std::{borrow::Cow, sync::LazyLock};

/// Matches a line that ends in the header of a block scalar, such as `|`, `>2+` or `|- # comment`.
static BLOCK_HEADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^|\s)([|>])(\d?)[-+]?(\d?)(\s+#.*|\s*)$").expect("the pattern is a constant")
});

/// Returns the YAML `text` with a final newline, so that more can be appended. If the text ends
/// inside a block scalar, the block's `|` or `>` gets a `-`, so that the newline does not become
/// part of its value.
pub fn end_last_line(text: &str) -> Cow<'_, str> {
    if text.is_empty() || text.ends_with('\n') {
        return text.into();
    }
    let mut lines: Vec<Cow<str>> = text.split('\n').map(Cow::from).collect();
    if let Some(index) = open_block(&lines) {
        lines[index] = BLOCK_HEADER
            .replace(&lines[index], "$1$2$3$4-$5")
            .into_owned()
            .into();
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    (lines.join("\n") + line_end).into()
}

/// If the last of `lines` is inside a YAML block scalar, returns the index of the line with that
/// block's `|` or `>` header. The block's own text may look like a header, so the outermost match
/// is taken.
fn open_block(lines: &[Cow<str>]) -> Option<usize> {
    let (last, earlier) = lines
        .split_last()
        .filter(|(last, _)| !last.trim().is_empty())?;
    let mut depth = indentation(last);
    let mut header = None;
    for (index, line) in earlier.iter().enumerate().rev() {
        if line.trim().is_empty() || indentation(line) >= depth {
            continue;
        }
        // What follows `- key: |` at the depth of `key` is no part of the block.
        let item = line.trim_start_matches([' ', '-']);
        let owner = if item.starts_with(['|', '>']) {
            indentation(line)
        } else {
            line.len() - item.len()
        };
        if owner < depth && !item.starts_with('#') && BLOCK_HEADER.is_match(line) {
            header = Some(index);
        }
        depth = indentation(line);
    }
    header
}

/// Returns the number of spaces at the start of a line.
fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}
