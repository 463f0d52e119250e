//! Merges one part of a config over another before either is checked: a config over its base, and a
//! host's `node` over its pool's. Each value keeps its place in the text.

use crate::fields::{Field, ValueType};
use std::collections::{BTreeMap, HashMap, HashSet};
use yaml::{Content, Place, Tree};

/// The lists whose items are appended to the base's, instead of replacing them.
const APPENDED: [&str; 2] = ["patches", "extraManifests"];
const HOST_NODE: &str = "compute[].hosts[].node";
/// The fields below which a null is kept, although the base has nothing for it to remove.
const KEEP_NULLS: [&str; 2] = [HOST_NODE, "patches"];

/// One entry of a mapping: its key, the key's place, and its value.
type MapEntry = (String, Place, Tree);

/// Merges `over` into `base`, whose row in the field table is `field`. Mappings merge by key, and
/// lists of named items by name. Null removes a key, a key with nothing after it changes nothing,
/// and any other value replaces the base's.
pub(crate) fn merge(base: &mut Tree, over: Tree, field: Option<&Field>) {
    merge_with(base, over, field, false);
}

/// Merges as [`merge`] does, but keeps nulls as values if `keeps_nulls`. That is so below a host's
/// `node`, where a null has yet to remove the pool's value.
fn merge_with(base: &mut Tree, mut over: Tree, field: Option<&Field>, keeps_nulls: bool) {
    let path = field.map_or("", |field| field.path);
    let keeps_nulls = keeps_nulls || path == HOST_NODE;
    match (&mut base.content, &mut over.content) {
        (Content::Map(entries), Content::Map(more)) => {
            merge_entries(entries, std::mem::take(more), field, keeps_nulls)
        }
        (Content::List(items), Content::List(more)) if APPENDED.contains(&path) => {
            items.append(more)
        }
        (Content::List(items), Content::List(more)) if are_named(items) && are_named(more) => {
            merge_named(items, std::mem::take(more), field);
        }
        _ => return *base = added(over, field, keeps_nulls),
    }
    base.place = over.place;
}

/// Merges the entries of a mapping into those of the base's mapping.
fn merge_entries(
    entries: &mut Vec<MapEntry>,
    more: Vec<MapEntry>,
    field: Option<&Field>,
    keeps_nulls: bool,
) {
    let child = |key: &str| field.and_then(|field| child_of(field, key));
    // A field's name matches in any letter case, and a key of the user's choice only exactly.
    let canonical = |key: &str| child(key).map_or(key, |child| child.name()).to_owned();
    // Of a key that the base has in two letter cases, the first is used.
    let keys = entries.iter().map(|(key, ..)| canonical(key));
    let mut positions: HashMap<String, usize> = keys.zip(0..entries.len()).rev().collect();
    // In a map of strings, such as labels, a key with nothing after it has the empty string.
    let is_string_map = field.is_some_and(|field| field.item_type == ValueType::StringMap);
    let mut removed = HashSet::new();
    for (key, place, value) in more {
        let (name, child) = (canonical(&key), child(&key));
        match positions.get(&name) {
            Some(_) if value.is_omitted() && !is_string_map => {}
            _ if is_removal(&value) && !keeps_nulls => removed.extend(positions.remove(&name)),
            Some(&index) => {
                entries[index].1 = place;
                merge_with(&mut entries[index].2, value, child, keeps_nulls);
            }
            None => entries.push((key, place, added(value, child, keeps_nulls))),
        }
    }
    let kept = entries
        .drain(..)
        .enumerate()
        .filter(|(index, _)| !removed.contains(index));
    *entries = kept.map(|(_, entry)| entry).collect();
}

/// Returns whether a value was typed as `null` or `~`, as opposed to being left out.
fn is_removal(value: &Tree) -> bool {
    matches!(value.content, Content::Null) && !value.is_omitted()
}

/// Prepares a value that the base does not have. Its nulls have nothing to remove, and are dropped
/// unless `keeps_nulls`.
fn added(mut value: Tree, field: Option<&Field>, keeps_nulls: bool) -> Tree {
    if !keeps_nulls {
        drop_removals(&mut value, field);
    }
    value
}

/// Drops each key whose value is null, at any depth. It leaves free-form values and the fields of
/// `KEEP_NULLS` as they are.
fn drop_removals(tree: &mut Tree, field: Option<&Field>) {
    if field
        .is_some_and(|field| field.item_type == ValueType::Any || KEEP_NULLS.contains(&field.path))
    {
        return;
    }
    match &mut tree.content {
        Content::Map(entries) => {
            entries.retain(|(.., value)| !is_removal(value));
            for (key, _, value) in entries {
                drop_removals(value, field.and_then(|field| child_of(field, key)));
            }
        }
        Content::List(items) => items.iter_mut().for_each(|item| drop_removals(item, field)),
        Content::Null | Content::Scalar { .. } => {}
    }
}

/// Returns the row for a key below `field`, or `None` if the key is unknown or of the user's
/// choice.
fn child_of<'a>(field: &'a Field, key: &str) -> Option<&'a Field> {
    if field.item_type == ValueType::ObjectMap {
        None
    } else {
        field.child(key)
    }
}

/// Returns the `name` field of a list item.
fn name_of(item: &Tree) -> Option<&str> {
    match &member(item, "name")?.content {
        Content::Scalar { text, .. } => Some(text),
        _ => None,
    }
}

/// Returns whether a list has items, and each of them has a `name`.
fn are_named(items: &[Tree]) -> bool {
    !items.is_empty() && items.iter().all(|item| name_of(item).is_some())
}

/// Merges each item of `more` into the item with the same name, or appends it.
fn merge_named(items: &mut Vec<Tree>, more: Vec<Tree>, field: Option<&Field>) {
    let names = items
        .iter()
        .enumerate()
        .map(|(index, item)| (name_of(item).map(String::from), index));
    let mut unmerged: BTreeMap<_, _> = names.collect();
    for item in more {
        match unmerged.remove(&name_of(&item).map(String::from)) {
            Some(index) => merge(&mut items[index], item, field),
            None => items.push(added(item, field, false)),
        }
    }
}

/// Returns the value of a mapping's key, which matches in any letter case.
pub(crate) fn member<'a>(tree: &'a Tree, key: &str) -> Option<&'a Tree> {
    let Content::Map(entries) = &tree.content else {
        return None;
    };
    entries
        .iter()
        .find(|(name, ..)| name.eq_ignore_ascii_case(key))
        .map(|(.., value)| value)
}

/// Returns the value of a mapping's key for changing. The key matches in any letter case.
pub(crate) fn member_mut<'a>(tree: &'a mut Tree, key: &str) -> Option<&'a mut Tree> {
    let Content::Map(entries) = &mut tree.content else {
        return None;
    };
    entries
        .iter_mut()
        .find(|(name, ..)| name.eq_ignore_ascii_case(key))
        .map(|(.., value)| value)
}

/// Returns the items of the list below `key`, or none if there is no such list.
fn items_mut<'a>(tree: &'a mut Tree, key: &str) -> &'a mut [Tree] {
    match member_mut(tree, key).map(|list| &mut list.content) {
        Some(Content::List(items)) => items,
        _ => &mut [],
    }
}

/// Replaces the `node` section of each host with that section merged over its pool's.
pub(crate) fn inherit_nodes(config: &mut Tree) {
    for name in ["controlPlane", "arbiter"] {
        if let Some(pool) = member_mut(config, name) {
            inherit_in(pool);
        }
    }
    for pool in items_mut(config, "compute") {
        inherit_in(pool);
    }
}

/// Merges the `node` section of each host of one pool over the pool's.
fn inherit_in(pool: &mut Tree) {
    let shared = member(pool, "node").cloned().unwrap_or(Tree {
        place: Place::default(),
        content: Content::Null,
    });
    for host in items_mut(pool, "hosts") {
        if let Some(node) = member_mut(host, "node")
            && matches!(node.content, Content::Map(_))
        {
            let overrides = std::mem::replace(node, shared.clone());
            merge(node, overrides, Field::find("compute.node").ok());
        }
    }
}
