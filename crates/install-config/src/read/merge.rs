//! Merges parsed YAML before it is validated: a config over the one that it `extends`, and a host's
//! `node` over its pool's. Each value keeps its position in the text.

use crate::fields::{Field, ValueType};
use std::collections::{BTreeMap, HashMap, HashSet};
use yaml::{Content, Place, Tree};

/// The lists that a config appends to, instead of replacing, when it `extends` another config.
const APPENDED: [&str; 2] = ["patches", "extraManifests"];
const HOST_NODE: &str = "compute[].hosts[].node";
/// The fields in which a `null` survives merging, even if the config being extended has no value
/// for it to remove. Such a `null` takes effect later, on a pool's setting or a patched object.
const KEEP_NULLS: [&str; 2] = [HOST_NODE, "patches"];

/// One entry of a mapping: its key, the key's place, and its value.
type MapEntry = (String, Place, Tree);

/// Merges the YAML `over` into `base`. `field` describes the config field that both are values of,
/// if it is known.
///
/// Mappings merge by key, and lists whose items all have a `name` merge by name. The lists in
/// [`APPENDED`] are concatenated. An explicit `null` removes a key, a key with no value changes
/// nothing, and any other value replaces the one in `base`.
pub(crate) fn merge(base: &mut Tree, over: Tree, field: Option<&Field>) {
    merge_with(base, over, field, false);
}

/// Merges as [`merge`] does, except that with `keeps_nulls` a `null` is kept instead of removing
/// its key. That is needed in a host's `node`, where the `null` must later remove the pool's value.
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

/// Merges the mapping entries `more` into `entries`, by key. An explicit `null` removes its key,
/// unless `keeps_nulls`. `field` describes the mapping, if it is a known config field.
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

/// Returns whether a value is an explicit `null` or `~`, which removes its key in a merge. A key
/// with nothing after its colon is not a removal.
fn is_removal(value: &Tree) -> bool {
    matches!(value.content, Content::Null) && !value.is_omitted()
}

/// Returns `value` ready to be inserted where there is nothing to merge it with. Keys set to `null`
/// have nothing to remove there, so they are dropped unless `keeps_nulls`.
fn added(mut value: Tree, field: Option<&Field>, keeps_nulls: bool) -> Tree {
    if !keeps_nulls {
        drop_removals(&mut value, field);
    }
    value
}

/// Removes each key that is explicitly `null` from `tree`, at any depth, except inside fields of
/// type `any` and those in [`KEEP_NULLS`]. `field` describes `tree`, if it is known.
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

/// Returns the description of the config field `key` below `field`, or `None` if the key is unknown
/// or is one that the user chooses, such as an interface's ID.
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

/// Merges each item of `more` into the item of `items` with the same `name`, or appends it if there
/// is none.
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

/// Returns a mutable reference to the value of `key` in the mapping `tree`, ignoring the key's
/// letter case.
pub(crate) fn member_mut<'a>(tree: &'a mut Tree, key: &str) -> Option<&'a mut Tree> {
    let Content::Map(entries) = &mut tree.content else {
        return None;
    };
    entries
        .iter_mut()
        .find(|(name, ..)| name.eq_ignore_ascii_case(key))
        .map(|(.., value)| value)
}

/// Returns the items of the list at `key` in the mapping `tree`, or an empty slice if there is no
/// such list.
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
