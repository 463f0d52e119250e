//! Applies the `merge` or the `jsonPatch` of one patch to one object.
//!
//! The patch and the object are both frozen (see [`yaml::freeze`]), so that each scalar keeps its spelling.

use json_patch::{PatchOperation, jsonptr::PointerBuf};
use serde_json::{Map, Value};
use yaml::Size;

/// The lists of kubeadm's configs whose items have a `name`.
const NAMED_LISTS: [&str; 4] = ["extraArgs", "extraEnvs", "extraVolumes", "kubeletExtraArgs"];

/// What a merge does with a list.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lists {
    /// Every list is replaced, as RFC 7386 has it.
    Replace,
    /// kubeadm's named lists are joined, so that adding one flag removes no other.
    JoinKubeadmLists,
}

/// Lays `patch` over `target`, by RFC 7386.
pub(super) fn merge(target: &mut Value, patch: &Value, lists: Lists) {
    let Value::Object(changes) = patch else {
        return target.clone_from(patch);
    };
    let mut fields = match target.take() {
        Value::Object(fields) => fields,
        _ => Map::new(),
    };
    for (key, change) in changes {
        let key = yaml::spelt_key(&fields, key);
        let is_joined = lists == Lists::JoinKubeadmLists && NAMED_LISTS.contains(&key.as_str());
        match (fields.get_mut(&key), change) {
            (_, Value::Null) => drop(fields.remove(&key)),
            (Some(Value::Array(items)), Value::Array(more)) if is_joined => join(items, more),
            _ => merge(fields.entry(key).or_insert(Value::Null), change, lists),
        }
    }
    *target = fields.into();
}

/// Joins two lists by `name`. A flag may be given several times, and the patch's items then replace them all.
fn join(items: &mut Vec<Value>, more: &[Value]) {
    let count =
        |list: &[Value], name: &Value| list.iter().filter(|own| own["name"] == *name).count();
    let mut added = Vec::new();
    for item in more {
        let name = &item["name"];
        if count(items, name) == 1
            && count(more, name) == 1
            && let Some(own) = items.iter_mut().find(|own| own["name"] == *name)
        {
            merge(own, item, Lists::Replace);
        } else {
            items.retain(|own| own["name"] != *name);
            added.push(item.clone());
        }
    }
    items.append(&mut added);
}

/// Why an operation cannot be applied.
pub(super) enum Failure {
    /// It does not fit the object.
    Mismatch(json_patch::PatchErrorKind),
    /// It would pass this limit.
    Limit(String),
}

/// Applies one operation of RFC 6902. `copied` is the size of all that earlier ones have copied in this file.
pub(super) fn operate(
    object: &mut Value,
    mut operation: PatchOperation,
    copied: &mut Size,
) -> Result<(), Failure> {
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
        *pointer = with_spelt_keys(pointer, object);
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
        Test(test) if holds(object.pointer(test.path.as_str()), &test.value) => return Ok(()),
        Test(_) | Remove(_) => None,
    };
    let level = operation.path().count();
    let too_deep = new_value.and_then(|value| Size::exceeded_depth_limit(value, level));
    if let Some(limit) = too_deep.or(copied.exceeded_copy_limit()) {
        return Err(Failure::Limit(limit));
    }
    json_patch::patch_unsafe(object, &[operation]).map_err(|error| Failure::Mismatch(error.kind))
}

/// A `test` compares values, and not how they are spelt.
fn holds(found: Option<&Value>, wanted: &Value) -> bool {
    found.map(yaml::without_spelling) == Some(yaml::without_spelling(wanted))
}

/// The same pointer, with each key as the object has it.
fn with_spelt_keys(pointer: &PointerBuf, object: &Value) -> PointerBuf {
    let mut spelt = PointerBuf::new();
    for token in pointer.tokens() {
        let key = match object.pointer(spelt.as_str()) {
            Some(Value::Object(fields)) => yaml::spelt_key(fields, &token.decoded()),
            _ => token.decoded().into(),
        };
        spelt.push_back(key);
    }
    spelt
}
