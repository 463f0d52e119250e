//! Works out which entries of a document's text must be replaced, removed or inserted.

use serde_json::{Map, Value};
use std::collections::{BTreeSet, HashMap, VecDeque};
use yaml_edit::{Mapping, Sequence, YamlNode};

/// The key of an entry in a map, or `None` for an item of a list.
pub(super) type Key<'a> = Option<&'a str>;

/// One edit to a YAML map or list. A collection's edits are listed in the order of its text: one
/// for each existing entry, with any `Insert` and `Restore` between them.
#[derive(Clone)]
pub(super) enum Step<'a> {
    /// Leaves an existing map entry or list item as it is.
    Keep,
    /// Replaces the whole value of an existing map entry or list item.
    Replace(Key<'a>, &'a Value),
    /// Edits inside the value of an existing entry, which is itself a map or a list.
    Descend(Key<'a>, Vec<Step<'a>>),
    /// Removes an existing map entry or list item.
    Remove(Key<'a>),
    /// Adds new entries: at this position in a list, or at the end of a map.
    Insert(Vec<(Key<'a>, &'a Value)>),
    /// Puts back the text of unchanged entries, which was cut out so that the map or list is quick
    /// to edit.
    Restore(String),
}

impl Step<'_> {
    /// Returns how many entries this edit leaves at its position in the parsed map or list.
    /// `Restore` counts as 0, since its text is put back only after editing.
    pub(super) fn entries_after(&self) -> usize {
        match self {
            Self::Keep | Self::Replace(..) | Self::Descend(..) => 1,
            Self::Remove(_) | Self::Restore(_) => 0,
            Self::Insert(entries) => entries.len(),
        }
    }
}

/// Returns the number of entries that `steps` change, at any depth.
pub(super) fn edit_count(steps: &[Step]) -> usize {
    let counts = steps.iter().map(|step| match step {
        Step::Keep | Step::Restore(_) => 0,
        Step::Replace(..) | Step::Remove(_) => 1,
        Step::Descend(_, inner) => 1 + edit_count(inner),
        Step::Insert(entries) => entries.len(),
    });
    counts.sum()
}

/// Returns `"path"` or `"name"`, whichever field first can identify the items of all `lists`: every
/// item has it as a string, and it is unique within each list. Returns `None` if neither can.
pub fn list_key(lists: &[&[Value]]) -> Option<&'static str> {
    ["path", "name"].into_iter().find(|key| {
        lists.iter().all(|list| {
            let names = list.iter().filter_map(|item| item[key].as_str());
            BTreeSet::from_iter(names).len() == list.len()
        })
    })
}

/// Returns the edits that change the YAML map `mapping` from the value `old` to `new`. Returns
/// `None` if a key must be removed that is not in the map's own text, as when `<<` merges it in.
pub(super) fn mapping_steps<'a>(
    mapping: &Mapping,
    old: &'a Map<String, Value>,
    new: &'a Map<String, Value>,
) -> Option<Vec<Step<'a>>> {
    let mut steps = Vec::new();
    let mut in_text = BTreeSet::new();
    for entry in mapping.entries() {
        let name = entry
            .key_node()
            .and_then(|key| Some(key.as_scalar()?.as_string()));
        let known = name.and_then(|name| old.get_key_value(&name));
        let Some((key, before)) = known.filter(|(key, _)| entry.key_matches(key)) else {
            steps.push(Step::Keep);
            continue;
        };
        in_text.insert(key);
        steps.push(match new.get(key) {
            Some(after) => entry_step(Some(key), entry.value_node(), before, after),
            None => Step::Remove(Some(key)),
        });
    }
    if old
        .keys()
        .any(|key| !new.contains_key(key) && !in_text.contains(key))
    {
        return None;
    }
    for (key, value) in new {
        if !in_text.contains(key) && old.get(key) != Some(value) {
            push_insert(&mut steps, Some(key), value);
        }
    }
    Some(steps)
}

/// Returns the edits that change the YAML list `sequence` from the value `old` to `new`. Old and
/// new items are matched by `path` or `name` (see [`list_key`]). Failing that, they are matched by
/// position if the lengths are equal, and otherwise by value.
fn sequence_steps<'a>(sequence: &Sequence, old: &'a [Value], new: &'a [Value]) -> Vec<Step<'a>> {
    let key = list_key(&[old, new]);
    let identity = |item: &'a Value| key.map_or(item, |key| &item[key]);
    let mut positions: HashMap<&Value, VecDeque<usize>> = HashMap::new();
    for (position, item) in old.iter().enumerate() {
        positions
            .entry(identity(item))
            .or_default()
            .push_back(position);
    }
    // The nodes are not collected, since each one that is held makes getting the next one slower.
    let mut nodes = sequence.values();
    let mut steps = Vec::new();
    // The old items before this position are paired or removed.
    let mut next = 0;
    for item in new {
        let paired = if key.is_none() && old.len() == new.len() {
            Some(next)
        } else {
            positions.get_mut(identity(item)).and_then(|candidates| {
                std::iter::from_fn(|| candidates.pop_front()).find(|position| *position >= next)
            })
        };
        let Some(position) = paired else {
            push_insert(&mut steps, None, item);
            continue;
        };
        steps.extend((next..position).map(|_| Step::Remove(None)));
        steps.push(entry_step(
            None,
            nodes.nth(position - next),
            &old[position],
            item,
        ));
        next = position + 1;
    }
    steps.extend((next..old.len()).map(|_| Step::Remove(None)));
    steps
}

/// Returns the edit that changes one entry's value from `old` to `new`. `node` is that value in the
/// parsed text. A map or a list is edited entry by entry where possible, and is replaced as a whole
/// if it is or becomes empty.
fn entry_step<'a>(
    key: Key<'a>,
    node: Option<YamlNode>,
    old: &'a Value,
    new: &'a Value,
) -> Step<'a> {
    if old == new {
        return Step::Keep;
    }
    let inner = match (node, old, new) {
        (Some(YamlNode::Mapping(mapping)), Value::Object(old), Value::Object(new))
            if !old.is_empty() && !new.is_empty() =>
        {
            mapping_steps(&mapping, old, new)
        }
        (Some(YamlNode::Sequence(sequence)), Value::Array(old), Value::Array(new))
            if !old.is_empty() && !new.is_empty() =>
        {
            Some(sequence_steps(&sequence, old, new))
        }
        _ => None,
    };
    inner.map_or(Step::Replace(key, new), |steps| Step::Descend(key, steps))
}

/// Appends the insertion of one entry to `steps`. If the last element is already an `Insert`, the
/// entry is added to that.
fn push_insert<'a>(steps: &mut Vec<Step<'a>>, key: Key<'a>, value: &'a Value) {
    match steps.last_mut() {
        Some(Step::Insert(entries)) => entries.push((key, value)),
        _ => steps.push(Step::Insert(vec![(key, value)])),
    }
}
