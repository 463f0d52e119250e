//! Lists the paths of the fields in which two versions of an object differ.

use super::{FIELD_MANAGER, body::remove};
use crate::cluster::printable;
use base64::{Engine, prelude::BASE64_STANDARD};
use cluster_assets::quantity;
use serde_json::Value;
use std::collections::BTreeSet;

/// The fields that the server changes by itself, each with the JSON pointer of its parent.
const SERVER_FIELDS: [(&str, &str); 8] = [
    ("", "status"),
    ("/metadata", "creationTimestamp"),
    ("/metadata", "generation"),
    ("/metadata", "managedFields"),
    ("/metadata", "resourceVersion"),
    ("/metadata", "uid"),
    (
        "/metadata/annotations",
        "deprecated.daemonset.template.generation",
    ),
    (
        "/metadata/annotations",
        "kubectl.kubernetes.io/last-applied-configuration",
    ),
];

/// Returns the items of a list, or none for any other value.
pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the entries of a map, or none for any other value.
pub(super) fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// Returns the set of fields that were last applied to the object, in the notation of
/// `managedFields`. Returns null if there is none.
pub(super) fn own_fields(live: &Value) -> &Value {
    let mut managers = items(&live["metadata"]["managedFields"]).iter();
    let own =
        managers.find(|entry| entry["manager"] == FIELD_MANAGER && entry["operation"] == "Apply");
    own.map_or(&Value::Null, |entry| &entry["fieldsV1"])
}

/// Returns the paths at which the result of a dry run differs from the cluster's object.
pub(super) fn exact(live: &Value, dry_run: &Value) -> Vec<String> {
    let mut paths = BTreeSet::new();
    add_unequal(&settings(live), &settings(dry_run), "", &mut paths);
    paths.into_iter().collect()
}

/// Estimates the paths that applying `body` would change, for when the server refuses the dry run.
/// `file` is the object as its file has it.
///
/// The server's defaults are not known here. So a field counts if the cluster's object lacks the
/// file's value, or if it was applied earlier and has left the file.
pub(super) fn estimate(live: &Value, body: &Value, file: &Value) -> Vec<String> {
    let mut wanted = settings(body);
    if wanted["kind"] == "Secret" {
        for (key, text) in entries(&body["stringData"]) {
            let encoded = BASE64_STANDARD.encode(text.as_str().unwrap_or_default());
            if wanted["data"].is_object() || wanted["data"].is_null() {
                wanted["data"][key] = encoded.into();
            }
        }
        remove(&mut wanted, "", "stringData");
    }
    let mut paths = BTreeSet::new();
    add_missing(&wanted, live, "", &mut paths);
    add_removed(own_fields(live), file, "", &mut paths);
    paths.into_iter().collect()
}

/// Returns the object without the fields that the server changes by itself.
fn settings(object: &Value) -> Value {
    let mut settings = object.clone();
    for (parent, key) in SERVER_FIELDS {
        remove(&mut settings, parent, key);
    }
    settings
}

/// Returns the path of the field `key` in the map at `path`.
fn child(path: &str, key: &str) -> String {
    let key = printable(&yaml::shown_key(key));
    match path {
        "" => key,
        _ if key.contains(['.', '/']) => format!("{path}[{key}]"),
        _ => format!("{path}.{key}"),
    }
}

/// Adds each path at or below `path` where the two values differ. A list whose length differs counts
/// as one field.
fn add_unequal(old: &Value, new: &Value, path: &str, paths: &mut BTreeSet<String>) {
    match (old, new) {
        _ if old == new => {}
        (Value::Object(_), Value::Object(_)) => {
            let keys: BTreeSet<_> = entries(old)
                .chain(entries(new))
                .map(|(key, _)| key)
                .collect();
            for key in keys {
                add_unequal(&old[key], &new[key], &child(path, key), paths);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                add_unequal(old, new, &format!("{path}[{index}]"), paths);
            }
        }
        _ => {
            paths.insert(path.into());
        }
    }
}

/// Adds each path at or below `path` where `live` lacks a value of `wanted`.
fn add_missing(wanted: &Value, live: &Value, path: &str, paths: &mut BTreeSet<String>) {
    match wanted {
        Value::Object(fields) => {
            for (key, value) in fields {
                add_missing(value, &live[key], &child(path, key), paths);
            }
        }
        Value::Array(list) if list.len() == items(live).len() => {
            for (index, item) in list.iter().enumerate() {
                add_missing(item, &live[index], &format!("{path}[{index}]"), paths);
            }
        }
        _ if is_stored_as(wanted, live) => {}
        _ => {
            paths.insert(path.into());
        }
    }
}

/// Returns whether the server may store the scalar `wanted` as `live`. It leaves out zero values,
/// gives null a default, and has its own spelling for quantities.
fn is_stored_as(wanted: &Value, live: &Value) -> bool {
    let amount = |value: &Value| value.as_f64().or_else(|| quantity(value.as_str()?));
    let is_zero = wanted == "" || wanted == false || wanted == 0;
    wanted == live
        || wanted.is_null()
        || is_zero && live.is_null()
        || amount(wanted).is_some() && amount(wanted) == amount(live)
}

/// Adds the path of each field that the set `owned` lists, and that `file` no longer has.
fn add_removed(owned: &Value, file: &Value, path: &str, paths: &mut BTreeSet<String>) {
    for (step, below) in entries(owned) {
        if let Some(key) = step.strip_prefix("f:") {
            match file.get(key) {
                Some(value) => add_removed(below, value, &child(path, key), paths),
                None => {
                    paths.insert(child(path, key));
                }
            }
        } else if let Some(keys) = step.strip_prefix("k:") {
            // The keys of a list item may include a default that the file leaves out.
            let keys: Value = serde_json::from_str(keys).unwrap_or_default();
            let has_keys = |item: &Value| {
                entries(&keys).all(|(key, value)| item.get(key).is_none_or(|own| own == value))
            };
            if let Some(index) = items(file).iter().position(has_keys) {
                add_removed(below, &file[index], &format!("{path}[{index}]"), paths);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn parse(fields: &str) -> Value {
        yaml::documents(&format!("{{{fields}}}")).unwrap().remove(0)
    }

    #[test]
    fn a_dry_run_differs_in_these_paths() {
        let cases: [(&str, &str, &[&str]); 7] = [
            ("status: {a: 1}", "status: {a: 2}", &[]),
            (
                "metadata: {generation: 1}",
                "metadata: {generation: 2}",
                &[],
            ),
            ("spec: {status: 1}", "spec: {status: 2}", &["spec.status"]),
            (
                "data: {a: x, b: x, tls.key: x}",
                "data: {b: x, c: x, tls.key: z}",
                &["data.a", "data.c", "data[tls.key]"],
            ),
            ("a: [{b: 1}, {b: 2}]", "a: [{b: 1}, {b: 3}]", &["a[1].b"]),
            ("a: [x]", "a: [x, z]", &["a"]),
            ("a: {}", "a: {token=hunter2: x}", &["a[token...]"]),
        ];
        for (live, dry_run, paths) in cases {
            assert_eq!(exact(&parse(live), &parse(dry_run)), paths, "{dry_run}");
        }
    }

    #[test]
    fn without_a_dry_run_these_paths_are_estimated() {
        let port = r#"f:ports: {'k:{"port":1,"protocol":"TCP"}': {f:port: {}, f:name: {}}}"#;
        // The cluster's object, the fields that were applied, the file, and the paths.
        let cases: [(&str, &str, &str, &[&str]); 8] = [
            ("a: 1, default: 2", "f:a: {}", "a: 1", &[]),
            ("cpu: 500m", "", "cpu: 0.5, flag: false, list: []", &[]),
            ("a: 1", "", "a: 2, b: {c: x}", &["a", "b.c"]),
            ("a: 1, b: 1", "f:a: {}, f:b: {}", "a: 1", &["b"]),
            ("a: [x, z]", "f:a: {}", "a: [x]", &["a"]),
            (
                "ports: [{port: 1, name: a, protocol: TCP}]",
                port,
                "ports: [{port: 1}]",
                &["ports[0].name"],
            ),
            (
                "kind: Secret, data: {a: eA==, b: eA==}",
                "",
                "kind: Secret, stringData: {a: x, b: z}",
                &["data.b"],
            ),
            ("status: {a: 1}", "", "status: {a: 2}", &[]),
        ];
        for (live, owned, file, paths) in cases {
            let mut live = parse(live);
            live["metadata"]["managedFields"] =
                json!([{"manager": "kubectl", "operation": "Apply", "fieldsV1": parse(owned)}]);
            assert_eq!(estimate(&live, &parse(file), &parse(file)), paths, "{file}");
        }
    }
}
