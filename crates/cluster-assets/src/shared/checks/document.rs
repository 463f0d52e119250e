//! Finds one document in a YAML or JSON file, and the line and the name of a value in it.

use json_patch::jsonptr::Pointer;
use serde_json::Value;
use yaml::{Content, Tree};

/// One parsed document of a file, with the position of each of its values.
pub(super) struct Document {
    pub(super) value: Value,
    tree: Tree,
    /// The number of lines in the file before the document's text.
    offset: usize,
}

impl Document {
    /// Returns the document of a file that includes `line`, or its first document for line 0.
    /// Returns `None` if that document cannot be parsed.
    pub(super) fn at_line(bytes: &[u8], line: usize) -> Option<Self> {
        let text = yaml::decode(bytes).ok()?;
        let mut parts = yaml::split(&text).into_iter();
        Self::parse(parts.rfind(|(first, _)| *first <= line.max(1))?)
    }

    /// Returns this document's counterpart in another version of its file: the document of the same
    /// kind and, if there are several, of the same name and namespace.
    pub(super) fn find_in(&self, bytes: &[u8]) -> Option<Self> {
        let text = yaml::decode(bytes).ok()?;
        let documents = yaml::split(&text).into_iter().filter_map(Self::parse);
        documents
            .filter(|other| other.value["kind"] == self.value["kind"])
            .min_by_key(|other| self.differences(other))
    }

    /// Returns whether `other` has another kind, another name and another namespace, in this order.
    pub(super) fn differences(&self, other: &Self) -> [bool; 3] {
        ["/kind", "/metadata/name", "/metadata/namespace"]
            .map(|pointer| other.value.pointer(pointer) != self.value.pointer(pointer))
    }

    /// Returns the line in the file of the value at a JSON pointer. For a missing value, returns
    /// the line of the nearest value that would contain it.
    pub(super) fn line_of(&self, pointer: &str) -> usize {
        let (mut node, mut line) = (&self.tree, self.tree.place.line);
        for key in keys(pointer) {
            let child = match &node.content {
                Content::Map(entries) => {
                    let entry = entries.iter().find(|(name, ..)| *name == key);
                    entry.map(|(_, place, child)| (child, place.line))
                }
                Content::List(items) => {
                    let item = key.parse().ok().and_then(|index: usize| items.get(index));
                    item.map(|item| (item, item.place.line))
                }
                Content::Null | Content::Scalar { .. } => None,
            };
            let Some(child) = child else { break };
            (node, line) = child;
        }
        self.offset + line
    }

    fn parse((first_line, text): (usize, &str)) -> Option<Self> {
        let tree = yaml::tree(text).ok()?;
        Some(Self {
            value: tree.value(),
            tree,
            offset: first_line - 1,
        })
    }
}

/// Returns the keys and list indexes of a JSON pointer. A malformed pointer has none.
pub(super) fn keys(pointer: &str) -> Vec<String> {
    let tokens = Pointer::parse(pointer)
        .into_iter()
        .flat_map(Pointer::tokens);
    tokens.map(|token| token.decoded().into()).collect()
}

/// Converts a JSON pointer into `document` to the form that messages use, such as `spec.files[0]`.
pub(super) fn field_path(document: &Value, pointer: &str) -> String {
    let (mut path, mut value) = (String::new(), document);
    for key in keys(pointer) {
        if let (Value::Array(_), Ok(index)) = (value, key.parse::<usize>()) {
            path += &format!("[{index}]");
            value = &value[index];
        } else {
            path += if path.is_empty() { "" } else { "." };
            path += &yaml::shown_key(&key);
            value = &value[&key];
        }
    }
    path
}
