//! Carries out steps on a document's text with `yaml-edit`, one after another.

use crate::{
    patch::{
        excerpt::{self, Frame, Splice},
        plan::{Key, Step},
    },
    write::to_string,
};
use serde_json::{Value, json};
use std::str::FromStr;
use yaml_edit::{Document, YamlNode};

/// How a new value is written.
#[derive(Clone, Copy)]
pub(super) enum Style {
    /// As indented YAML, which reads best but does not fit everywhere.
    Block,
    /// As JSON on one line, which fits into any collection.
    Json,
}

/// The settings of one attempt to edit a text. Each method returns `None` if it cannot make its edit.
#[derive(Clone, Copy)]
pub(super) struct Editor {
    pub(super) style: Style,
    /// The number of edits to one collection that are made on the same excerpt.
    pub(super) batch_size: usize,
}

/// A place in the edited text at which entries are still missing. Gaps keep a collection short
/// while it is edited, and are filled afterwards.
struct Gap<'a> {
    collection: YamlNode,
    /// The index in `collection` of the entry after the gap.
    index: usize,
    missing: Missing<'a>,
}

/// The entries that belong into a [`Gap`].
enum Missing<'a> {
    /// Unchanged entries, as the text that was cut out.
    Text(&'a str),
    /// The middle of a long insertion. Its first two entries stand before the gap, and `last` after it.
    Inserted {
        middle: &'a [(Key<'a>, &'a Value)],
        last: (Key<'a>, &'a Value),
    },
}

impl Editor {
    /// Returns `text` with `steps` applied to its root.
    pub(super) fn apply(self, text: &str, steps: &[Step]) -> Option<String> {
        let (file, root) = excerpt::parse(text)?;
        let mut gaps = Vec::new();
        self.edit_collection(&root, steps, &mut gaps)?;
        let text = file.to_string();
        let fillings = gaps.iter().map(|gap| self.fill(gap, &text));
        excerpt::splice(&text, fillings.collect::<Option<_>>()?)
    }

    /// Applies `steps` to a map or a list, and adds to `gaps` what it leaves for later.
    fn edit_collection<'a>(
        self,
        collection: &YamlNode,
        steps: &'a [Step],
        gaps: &mut Vec<Gap<'a>>,
    ) -> Option<()> {
        // A map's values are set in the order of their keys. Keys are removed last, since a map
        // that is empty in between would turn into `{}`.
        let (mut assignments, mut removed_keys) = (Vec::new(), Vec::new());
        let mut index = 0;
        for step in steps {
            match step {
                Step::Keep => index += 1,
                Step::Replace(key, value) => {
                    match key {
                        Some(key) => assignments.push((*key, *value)),
                        None => collection
                            .as_sequence()?
                            .set(index, self.node(value)?)
                            .then_some(())?,
                    }
                    index += 1;
                }
                Step::Descend(key, inner) => {
                    self.edit_collection(&excerpt::child(collection, *key, index)?, inner, gaps)?;
                    index += 1;
                }
                Step::Remove(Some(key)) => removed_keys.push(key),
                Step::Remove(None) => drop(collection.as_sequence()?.remove(index)?),
                Step::Restore(text) => gaps.push(Gap {
                    collection: collection.clone(),
                    index,
                    missing: Missing::Text(text),
                }),
                Step::Insert(entries) => {
                    let entries = match &entries[..] {
                        [first, second, middle @ .., last] if middle.len() > self.batch_size => {
                            gaps.push(Gap {
                                collection: collection.clone(),
                                index: index + 2,
                                missing: Missing::Inserted {
                                    middle,
                                    last: *last,
                                },
                            });
                            &[*first, *second, *last]
                        }
                        all => all,
                    };
                    for &(key, value) in entries {
                        match key {
                            Some(key) => assignments.push((key, value)),
                            None => collection.as_sequence()?.insert(index, self.node(value)?),
                        }
                        index += 1;
                    }
                }
            }
        }
        assignments.sort_by_key(|(key, _)| *key);
        for (key, value) in assignments {
            collection.as_mapping()?.set(key, self.node(value)?);
        }
        removed_keys.sort();
        for key in removed_keys {
            collection.as_mapping()?.remove(key)?;
        }
        Some(())
    }

    /// Returns the splice that puts a gap's missing entries into `text`. New entries are appended
    /// in batches to an excerpt of the two entries before the gap, and so get their
    /// indentation and separator.
    fn fill(self, gap: &Gap, text: &str) -> Option<Splice> {
        let ranges = excerpt::entry_ranges(&gap.collection);
        let [first, second, next, ..] = ranges.get(gap.index.checked_sub(2)?..)? else {
            return None;
        };
        let place = next.start..next.start;
        let (middle, last) = match gap.missing {
            Missing::Text(text) => return Some((place, text.into())),
            Missing::Inserted { middle, last } => (middle, last),
        };
        let frame = Frame::of(&gap.collection, text, first.start)?;
        let document = frame.around(text.get(first.start..second.end)?);
        let mut filling = String::new();
        for batch in middle.chunks(self.batch_size) {
            let (file, root) = excerpt::parse(&document)?;
            let collection = frame.collection(root)?;
            for (key, value) in batch.iter().chain([&last]) {
                match key {
                    Some(key) => collection.as_mapping()?.set(key, self.node(value)?),
                    None => collection.as_sequence()?.push(self.node(value)?),
                }
            }
            let ranges = excerpt::entry_ranges(&collection);
            filling += file
                .to_string()
                .get(ranges.get(2)?.start..ranges.last()?.start)?;
        }
        Some((place, filling))
    }

    /// Returns `value` as a node that can be put into a document.
    fn node(self, value: &Value) -> Option<YamlNode> {
        let text = match self.style {
            Style::Block => to_string(&json!({"value": value})).ok()?,
            Style::Json => format!("value: {value}\n"),
        };
        Document::from_str(&text).ok()?.get("value")
    }
}
