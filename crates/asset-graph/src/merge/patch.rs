//! Applies changed values to the user's YAML file, and keeps its comments and the way its scalars
//! were typed.

use crate::merge::{documents::keys, format::frozen};
use serde_json::Value;
use std::collections::BTreeMap;

/// Edits the YAML text `bytes`, which parses to the documents `old`, so that it parses to `new` but
/// keeps its comments. Returns `None` if the text cannot be edited. The caller must check the
/// result by parsing it.
pub(super) fn apply(bytes: &[u8], old: &[Value], new: &[Value]) -> Option<Vec<u8>> {
    let text = frozen(bytes).ok()?;
    let old_keys = keys(old);
    let new_keys = if old.len() == 1 && new.len() == 1 {
        old_keys.clone()
    } else {
        keys(new)
    };
    let mut wanted: BTreeMap<&String, &Value> = new_keys.iter().zip(new).collect();
    let mut old_documents = old_keys.iter().zip(old);
    let mut result = String::new();
    for (_, part) in yaml::split(&text) {
        if yaml::documents(part).ok()?.is_empty() {
            result += part;
            continue;
        }
        let (key, old_document) = old_documents.next()?;
        if let Some(new_document) = wanted.remove(key) {
            result += &yaml::end_last_line(&yaml::patch(part, old_document, new_document)?);
        }
    }
    for added in new_keys.iter().filter_map(|key| wanted.get(key)) {
        result += &format!("---\n{}", yaml::to_string(added).ok()?);
    }
    let result = yaml::thaw(&result);
    if bytes.windows(2).any(|pair| pair == b"\r\n") {
        return Some(result.replace('\n', "\r\n").into());
    }
    Some(result.as_bytes().into())
}
