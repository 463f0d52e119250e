//! Applies the `merge` or the `jsonPatch` of one patch to one object.
//!
//! The patch and the object are both frozen (see [`yaml::freeze`]), so that each scalar is written
//! out exactly as the user wrote it.

use json_patch::{PatchOperation, jsonptr::PointerBuf};
use serde_json::{Map, Value};
use std::collections::HashMap;
use yaml::Size;

/// The list fields in kubeadm's configs that a `merge` patch joins by each item's `name`, instead
/// of replacing the whole list.
const NAMED_LISTS: [&str; 4] = ["extraArgs", "extraEnvs", "extraVolumes", "kubeletExtraArgs"];

/// How a `merge` patch combines a list in the patch with the list that the object already has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ListMerge {
    /// The patch's list replaces the object's list, as JSON Merge Patch (RFC 7386) specifies.
    Replace,
    /// The kubeadm lists in [`NAMED_LISTS`] are joined by each item's `name`, so that adding one
    /// flag removes no other. All other lists are replaced.
    JoinKubeadmLists,
}

/// Merges `patch` into `target`, by RFC 7386: maps are merged, and a null removes its key.
pub(super) fn merge(target: &mut Value, patch: &Value, list_merge: ListMerge) {
    let Value::Object(changes) = patch else {
        return target.clone_from(patch);
    };
    let mut fields = match target.take() {
        Value::Object(fields) => fields,
        _ => Map::new(),
    };
    for (key, change) in changes {
        let key = yaml::frozen_key(&fields, key);
        let is_joined =
            list_merge == ListMerge::JoinKubeadmLists && NAMED_LISTS.contains(&key.as_str());
        match (fields.get_mut(&key), change) {
            (_, Value::Null) => drop(fields.remove(&key)),
            (Some(Value::Array(items)), Value::Array(added)) if is_joined => {
                join_by_name(items, added)
            }
            _ => merge(fields.entry(key).or_insert(Value::Null), change, list_merge),
        }
    }
    *target = fields.into();
}

/// Merges `patch_items` into `items`, matching them by `name`. If a name occurs once in each list,
/// the two items are merged in place. Otherwise (a flag may be repeated) the patch's items are
/// appended, and the existing items of that name are removed.
fn join_by_name(items: &mut Vec<Value>, patch_items: &[Value]) {
    let mut patch_by_name: HashMap<&Value, Vec<&Value>> = HashMap::new();
    for item in patch_items {
        patch_by_name.entry(&item["name"]).or_default().push(item);
    }
    let mut counts: HashMap<Value, usize> = HashMap::new();
    for item in items.iter() {
        *counts.entry(item["name"].clone()).or_default() += 1;
    }
    let is_merged = |name: &Value| {
        counts.get(name) == Some(&1) && patch_by_name.get(name).is_some_and(|all| all.len() == 1)
    };
    items.retain_mut(|item| match patch_by_name.get(&item["name"]) {
        Some(changes) if is_merged(&item["name"]) => {
            merge(item, changes[0], ListMerge::Replace);
            true
        }
        Some(_) => false,
        None => true,
    });
    let added = patch_items.iter().filter(|item| !is_merged(&item["name"]));
    items.extend(added.cloned());
}

/// Why an operation of a `jsonPatch` cannot be applied.
pub(super) enum OperationError {
    /// The operation does not fit the object, for example because its path is missing.
    Mismatch(json_patch::PatchErrorKind),
    /// The patched object would exceed a limit on size or depth. The string names the limit, such
    /// as `64 levels of nesting`.
    Limit(String),
}

/// Applies one JSON Patch (RFC 6902) operation to `object`. `copied` is the running total of what
/// `copy` operations have added to the file, which is limited since each can double the object.
pub(super) fn apply_operation(
    object: &mut Value,
    mut operation: PatchOperation,
    copied: &mut Size,
) -> Result<(), OperationError> {
    use PatchOperation::{Add, Copy, Move, Remove, Replace, Test};
    let (path, from) = match &mut operation {
        Add(add) => (&mut add.path, None),
        Remove(remove) => (&mut remove.path, None),
        Replace(replace) => (&mut replace.path, None),
        Test(test) => (&mut test.path, None),
        Move(moved) => (&mut moved.path, Some(&mut moved.from)),
        Copy(copy) => (&mut copy.path, Some(&mut copy.from)),
    };
    for pointer in from.into_iter().chain([path]) {
        *pointer = with_frozen_keys(pointer, object);
    }
    let new_value = match &operation {
        Add(add) => Some(&add.value),
        Replace(replace) => Some(&replace.value),
        Move(moved) => object.pointer(moved.from.as_str()),
        Copy(copy) => {
            let value = object.pointer(copy.from.as_str());
            *copied += value.map(Size::of).unwrap_or_default();
            value
        }
        Test(test) if has_value(object.pointer(test.path.as_str()), &test.value) => return Ok(()),
        Test(_) | Remove(_) => None,
    };
    let level = operation.path().count();
    let too_deep = new_value.and_then(|value| Size::exceeded_depth_limit(value, level));
    if let Some(limit) = too_deep.or(copied.exceeded_copy_limit()) {
        return Err(OperationError::Limit(limit));
    }
    json_patch::patch_unsafe(object, &[operation])
        .map_err(|error| OperationError::Mismatch(error.kind))
}

/// Returns whether `found` equals `wanted`, for JSON Patch's `test` operation. Scalars are compared
/// by value and not by spelling, so the octal `0022` equals `18`.
fn has_value(found: Option<&Value>, wanted: &Value) -> bool {
    found.map(yaml::unfreeze) == Some(yaml::unfreeze(wanted))
}

/// Rewrites a JSON pointer so that it resolves in `object`, where [`yaml::freeze`] has replaced
/// ambiguous keys such as `80` or `on` with placeholder strings.
fn with_frozen_keys(pointer: &PointerBuf, object: &Value) -> PointerBuf {
    let mut frozen = PointerBuf::new();
    for token in pointer.tokens() {
        let key = match object.pointer(frozen.as_str()) {
            Some(Value::Object(fields)) => yaml::frozen_key(fields, &token.decoded()),
            _ => token.decoded().into(),
        };
        frozen.push_back(key);
    }
    frozen
}
