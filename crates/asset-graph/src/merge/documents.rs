//! Pairs up the YAML documents in different versions of a file by `kind` and name, not by position.

use crate::merge::values;
use crate::sides::{ConflictingValue, Prefer, Sides};
use serde_json::{Map, Value};
use std::collections::BTreeSet;

/// Does a three-way merge of a file's parsed documents, and adds the path of each conflicting value
/// to `conflicts`. The result has the user's order, with newly generated documents at the end.
pub(super) fn merge(
    sides: Sides<&[Value]>,
    prefer: Option<Prefer>,
    conflicts: &mut Vec<ConflictingValue>,
) -> Vec<Value> {
    let all = [sides.base, sides.mine, sides.new];
    let [base, mine, new] = as_single_values(all);
    match values::merge(&base, &mine, &new, prefer, conflicts) {
        Value::Object(mut by_key) if !are_single(all) => {
            let order = keys(sides.mine).into_iter().chain(keys(sides.new));
            order.filter_map(|key| by_key.remove(&key)).collect()
        }
        document => vec![document],
    }
}

/// Returns whether each of the given versions of a file has exactly one document.
fn are_single<const N: usize>(sides: [&[Value]; N]) -> bool {
    sides.iter().all(|side| side.len() == 1)
}

/// Turns each version of a file from a list of documents into one value, so that they can be
/// compared: the document itself if every version has just one, and otherwise a map of the
/// documents by their [`keys`].
pub(super) fn as_single_values<const N: usize>(sides: [&[Value]; N]) -> [Value; N] {
    if are_single(sides) {
        return sides.map(|side| side[0].clone());
    }
    sides.map(|side| Map::from_iter(keys(side).into_iter().zip(side.iter().cloned())).into())
}

/// Returns a unique key for each document: its `kind` and `metadata.name` as `KIND/NAME`, or
/// `document N` if it has neither or repeats an earlier key.
pub(super) fn keys(documents: &[Value]) -> Vec<String> {
    let mut keys = Vec::new();
    let mut seen = BTreeSet::new();
    for document in documents {
        let parts = [&document["kind"], &document["metadata"]["name"]];
        let parts: Vec<&str> = parts.into_iter().filter_map(Value::as_str).collect();
        let key = parts.join("/");
        if !key.is_empty() && seen.insert(key.clone()) {
            keys.push(key);
        } else {
            keys.push(format!("document {}", keys.len() + 1));
        }
    }
    keys
}
