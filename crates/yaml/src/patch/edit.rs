//! Replaces, removes and inserts entries in the text of a YAML document, with the `yaml-edit`
//! crate.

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

/// The syntax in which a new or replaced value is written into a YAML document.
#[derive(Clone, Copy)]
pub(super) enum Style {
    /// The value is written as indented YAML, which reads best but is not valid in every position.
    Block,
    /// The value is written as JSON on one line, which is valid in any map or list.
    Json,
}

/// Applies edits to YAML text. Each method returns `None` if it cannot make its edit.
#[derive(Clone, Copy)]
pub(super) struct Editor {
    pub(super) style: Style,
    /// About how many entries of a map or list are changed or inserted at a time. Larger edits are
    /// split up, since `yaml-edit` is slow on long maps and lists.
    pub(super) batch_size: usize,
}

/// A position in a map or list where entries are left out while it is edited, since `yaml-edit` is
/// slow on long collections. They are spliced into the text afterwards.
struct Gap<'a> {
    collection: YamlNode,
    /// The index in `collection` of the entry before which the left-out entries belong.
    index: usize,
    missing: Missing<'a>,
}

/// The entries that were left out of a map or list to keep it short, and must be put into the text
/// after editing.
enum Missing<'a> {
    /// The original text of unchanged entries that were cut out before editing.
    Text(&'a str),
    /// Many consecutive new entries. Only the first two and `last` are in the map or list so far.
    /// `middle` holds those that belong between them.
    Inserted {
        middle: &'a [(Key<'a>, &'a Value)],
        last: (Key<'a>, &'a Value),
    },
}

impl Editor {
    /// Returns the YAML `text` with the edits in `steps` made to its top-level map or list.
    pub(super) fn apply(self, text: &str, steps: &[Step]) -> Option<String> {
        let (file, root) = excerpt::parse(text)?;
        let (mut gaps, mut removals) = (Vec::new(), Vec::new());
        self.edit_collection(&root, steps, &mut gaps, &mut removals)?;
        // Keys are removed after all other edits, for two reasons. A map that lost all its keys
        // before it got new ones would be rewritten as `{}`. And if a removed value has an anchor,
        // the anchor must move to an alias that the other edits do not replace.
        for (map, key) in removals {
            map.as_mapping()?.remove(key)?;
        }
        let text = file.to_string();
        let fillings = gaps.iter().map(|gap| self.fill(gap, &text));
        excerpt::splice(&text, fillings.collect::<Option<_>>()?)
    }

    /// Applies `steps` to a map or a list, and leaves two jobs to the caller. `gaps` gets the
    /// entries to splice into the text later: most of a long insertion, and unchanged entries that
    /// were cut out for speed. `removals` gets the keys to remove, each with its map.
    fn edit_collection<'a>(
        self,
        collection: &YamlNode,
        steps: &'a [Step],
        gaps: &mut Vec<Gap<'a>>,
        removals: &mut Vec<(YamlNode, &'a str)>,
    ) -> Option<()> {
        // Changes to a map are collected in the loop, and then sorted by key.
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
                    self.edit_collection(
                        &excerpt::child(collection, *key, index)?,
                        inner,
                        gaps,
                        removals,
                    )?;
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
        removals.extend(removed_keys.iter().map(|key| (collection.clone(), **key)));
        Some(())
    }

    /// Returns the position in `text` and the string to insert there, for the entries that `gap`
    /// left out. New entries are formatted by appending them, in batches, to a copy of the two
    /// entries before the gap, which gives them the same indentation and separator.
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

    /// Converts `value` to a `yaml-edit` node, written in `self.style`.
    fn node(self, value: &Value) -> Option<YamlNode> {
        let text = match self.style {
            Style::Block => to_string(&json!({"value": value})).ok()?,
            Style::Json => format!("value: {value}\n"),
        };
        Document::from_str(&text).ok()?.get("value")
    }
}
