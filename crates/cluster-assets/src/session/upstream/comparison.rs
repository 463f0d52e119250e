//! Compares what openshift-install has written with what this program generates, ignoring the
//! differences that come only from how each program writes its files.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

/// Annotations that are ignored when comparing openshift-install's manifests with this program's.
/// The two fill them in differently, and they have no effect on the cluster.
const DESCRIPTIVE_ANNOTATIONS: [&str; 4] = [
    "kubernetes.io/description",
    "openshift.io/description",
    "auth.openshift.io/certificate-not-after",
    "auth.openshift.io/certificate-not-before",
];

/// Whether `config`, a value in this program's config, agrees with `upstream`, the same value in
/// openshift-install's. Maps in `config` may have extra fields. Whitespace around strings is
/// ignored, and `false` in `upstream` matches an absent value.
pub(super) fn is_subset(upstream: &Value, config: &Value) -> bool {
    match (upstream, config) {
        (Value::Object(fields), _) => fields
            .iter()
            .all(|(key, value)| is_subset(value, &config[key])),
        (Value::Array(upstream), Value::Array(config)) => {
            upstream.len() == config.len()
                && upstream.iter().zip(config).all(|(a, b)| is_subset(a, b))
        }
        (Value::String(upstream), Value::String(config)) => upstream.trim() == config.trim(),
        (Value::Bool(false), Value::Null) => true,
        _ => upstream == config,
    }
}

/// Whether `on_disk` parses to the same YAML values as `generated`, ignoring empty fields and
/// descriptive annotations. False if `on_disk` has a comment, since that would be a user's edit.
pub(super) fn is_equivalent(on_disk: &[u8], generated: &[u8]) -> bool {
    let values = |bytes| documents(bytes).map(|documents| normalized(documents.into()));
    !has_comment(on_disk) && values(on_disk).is_some_and(|found| Some(found) == values(generated))
}

/// Parses a YAML or JSON file, or returns `None` if it is neither.
pub(super) fn documents(bytes: &[u8]) -> Option<Vec<Value>> {
    yaml::documents(&yaml::decode(bytes).ok()?).ok()
}

fn has_comment(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes)
        .lines()
        .any(|line| line.starts_with('#') || line.contains(" #"))
}

/// Prepares a value for comparison: removes [`DESCRIPTIVE_ANNOTATIONS`], and the nulls and empty
/// maps that Go writes. A string that holds a YAML mapping is replaced by its parsed form.
fn normalized(value: Value) -> Value {
    match value {
        Value::Object(fields) => Value::Object(
            fields
                .into_iter()
                .filter(|(key, _)| !DESCRIPTIVE_ANNOTATIONS.contains(&key.as_str()))
                .map(|(key, value)| (key, normalized(value)))
                .filter(|(_, value)| !value.is_null() && *value != json!({}))
                .collect(),
        ),
        Value::Array(items) => items.into_iter().map(normalized).collect(),
        Value::String(text) => embedded_documents(&text).map_or(text.into(), normalized),
        other => other,
    }
}

/// Parses a string as YAML, after decoding it if it is base64. The result is `None` unless the
/// string holds a mapping without comments.
fn embedded_documents(text: &str) -> Option<Value> {
    let decoded = BASE64_STANDARD.decode(text).unwrap_or(text.into());
    // Go writes a blanked password as an empty string, where this program leaves the field out.
    let decoded = String::from_utf8(decoded).ok()?.replace(": \"\"\n", ":\n");
    let documents = documents(decoded.as_bytes())?;
    let is_mapping = documents.first()?.is_object();
    (is_mapping && !has_comment(decoded.as_bytes())).then(|| documents.into())
}
