//! Cuts consecutive entries out of a map or a list, as a short document that can be edited alone.

use std::{ops::Range, str::FromStr};
use yaml_edit::{AsYaml, SyntaxKind, YamlFile, YamlNode};

/// A range of a text's bytes, and the text that takes its place.
pub(super) type Splice = (Range<usize>, String);

/// Parses a document whose root is a map or a list. Returns the file, which prints the text, and
/// the root. An edit to the root changes the file.
pub(super) fn parse(text: &str) -> Option<(YamlFile, YamlNode)> {
    let file = YamlFile::from_str(text).ok()?;
    let document = file.document()?;
    let mapping = document.as_mapping().map(YamlNode::Mapping);
    let root = mapping.or_else(|| document.as_sequence().map(YamlNode::Sequence))?;
    Some((file, root))
}

/// Returns where each entry of a map or a list stands in the text of its file.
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

/// Returns `text` with each splice made, or `None` if two of them overlap.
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

/// The text to put around some entries of a collection, so that they form a document in which new
/// values get the same indentation and quotes as in the original.
pub(super) struct Frame {
    pub(super) before: String,
    pub(super) after: &'static str,
    /// Whether the collection is in brackets. It is then the second item of the document's root list.
    pub(super) is_flow: bool,
}

impl Frame {
    /// Returns the frame for entries of `collection`, one of which starts at `entry_start` in `text`.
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

    /// Returns the document that holds `entries`.
    pub(super) fn around(&self, entries: &str) -> String {
        [&self.before, entries, self.after].concat()
    }

    /// Returns the collection that holds the entries, given the root of the framed document.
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

/// Returns whether the first string within the outermost brackets around `collection` has double quotes.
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
