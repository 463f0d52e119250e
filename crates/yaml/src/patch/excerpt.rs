//! Cuts consecutive entries out of a map or a list, as a short document that can be edited alone.

use std::{ops::Range, str::FromStr};
use yaml_edit::{AsYaml, SyntaxKind, YamlFile, YamlNode};

/// A range of a text's bytes, and the text that takes its place.
pub(super) type Splice = (Range<usize>, String);

/// Parses a YAML document with `yaml-edit`, and returns the file and its root node, or `None`
/// unless the root is a map or a list. The two share one syntax tree, so printing the file shows
/// the edits made to the root.
pub(super) fn parse(text: &str) -> Option<(YamlFile, YamlNode)> {
    let file = YamlFile::from_str(text).ok()?;
    let document = file.document()?;
    let mapping = document.as_mapping().map(YamlNode::Mapping);
    let root = mapping.or_else(|| document.as_sequence().map(YamlNode::Sequence))?;
    Some((file, root))
}

/// Returns the byte range of each entry of a map or a list, in the text of the whole document.
pub(super) fn entry_ranges(collection: &YamlNode) -> Vec<Range<usize>> {
    let children = collection
        .as_node()
        .into_iter()
        .flat_map(|node| node.children());
    children
        .filter(|child| {
            matches!(
                child.kind(),
                SyntaxKind::MAPPING_ENTRY | SyntaxKind::SEQUENCE_ENTRY
            )
        })
        .map(|entry| entry.text_range().into())
        .collect()
}

/// Returns the value of the entry that has `key` in a map, or `index` in a list.
pub(super) fn child(collection: &YamlNode, key: Option<&str>, index: usize) -> Option<YamlNode> {
    match key {
        Some(key) => collection.as_mapping()?.get(key),
        None => collection.as_sequence()?.get(index),
    }
}

/// Returns `text` with each byte range in `splices` replaced by its string, or `None` if two ranges
/// overlap.
pub(super) fn splice(text: &str, mut splices: Vec<Splice>) -> Option<String> {
    splices.sort_by_key(|(range, _)| range.start);
    let mut spliced = String::new();
    let mut copied = 0;
    for (range, replacement) in splices {
        spliced += text.get(copied..range.start)?;
        spliced += &replacement;
        copied = range.end;
    }
    Some(spliced + text.get(copied..)?)
}

/// A prefix and a suffix that turn some entries, cut from a map or list, into a YAML document of
/// their own. Values added to that document get the same indentation and quotes as in the original.
pub(super) struct Frame {
    pub(super) before: String,
    pub(super) after: &'static str,
    /// Whether the entries come from a flow collection (`[...]` or `{...}`). The wrapped document
    /// is then a list of two items: a sample string that sets the quoting style, and the
    /// collection.
    pub(super) is_flow: bool,
}

impl Frame {
    /// Returns the prefix and suffix that make entries cut from `collection` a document of their
    /// own. `entry_start` is the byte offset in `text` of one entry, which gives the indentation.
    pub(super) fn of(collection: &YamlNode, text: &str, entry_start: usize) -> Option<Self> {
        if !is_flow(collection) {
            let line = text.get(..entry_start)?.rsplit('\n').next()?;
            return Some(Self {
                before: " ".repeat(line.chars().count()),
                after: "",
                is_flow: false,
            });
        }
        // `yaml-edit` quotes a new string if the strings around it are quoted, as they are in JSON.
        let sample = if starts_with_quoted_string(collection) {
            "\"a\""
        } else {
            "a"
        };
        let (open, after) = if collection.as_mapping().is_some() {
            ('{', "\n}]")
        } else {
            ('[', "\n]]")
        };
        Some(Self {
            before: format!("[{sample}, {open}"),
            after,
            is_flow: true,
        })
    }

    /// Wraps the text `entries` in the prefix and suffix, which makes it a YAML document.
    pub(super) fn around(&self, entries: &str) -> String {
        [&self.before, entries, self.after].concat()
    }

    /// Returns the map or list of the wrapped entries, given the `root` of a document made by
    /// [`Self::around`].
    pub(super) fn collection(&self, root: YamlNode) -> Option<YamlNode> {
        if self.is_flow {
            root.as_sequence()?.get(1)
        } else {
            Some(root)
        }
    }
}

/// Returns whether a node is a map in braces or a list in brackets.
fn is_flow(node: &YamlNode) -> bool {
    node.as_mapping()
        .is_some_and(|mapping| mapping.is_flow_style())
        || node
            .as_sequence()
            .is_some_and(|sequence| sequence.is_flow_style())
}

/// Returns whether the first string in the outermost `[...]` or `{...}` around `collection` is in
/// double quotes, as in JSON.
fn starts_with_quoted_string(collection: &YamlNode) -> bool {
    let ancestors = collection
        .as_node()
        .into_iter()
        .flat_map(|node| node.ancestors());
    let outermost = ancestors
        .filter(|node| YamlNode::from_syntax(node.clone()).is_some_and(|node| is_flow(&node)))
        .last();
    let mut tokens = outermost
        .iter()
        .flat_map(|node| node.descendants_with_tokens())
        .filter_map(|element| element.into_token());
    tokens
        .find(|token| token.kind() == SyntaxKind::STRING)
        .is_some_and(|token| token.text().starts_with('"'))
}
