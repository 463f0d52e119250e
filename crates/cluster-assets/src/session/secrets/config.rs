//! Makes copies of the config in which the secrets are hidden.

use super::{
    censor::{Censor, HIDDEN},
    patterns::{is_url_with_password, may_patch_a_secret},
};
use crate::{foundation::json::items_mut, shared::manifests::patches::checks::writes_data};
use install_config::{Config, Field};
use serde_json::Value;
use std::collections::BTreeSet;

/// The config fields that hold free text, such as commands, into which a user may have copied a
/// password.
const FREE_TEXT_FIELDS: [&str; 6] = [
    "merge",
    "jsonPatch",
    "preBootstrapCommands",
    "postBootstrapCommands",
    "kernelArguments",
    "kubeletExtraArgs",
];

/// Returns the config with `(secret)` in place of each secret field, each URL with a password,
/// and each value that equals one of the config's `secrets`.
pub(in crate::session) fn without_secret_fields(config: &Config, secrets: &[String]) -> Value {
    let mut values = config.values.clone();
    let secrets = secrets.iter().filter(|secret| !secret.is_empty());
    let secrets = secrets.map(|secret| secret.trim()).collect();
    hide_fields(&mut values, Some(Field::root()), &secrets);
    values
}

/// Returns the config as `show config` prints it, with `(secret)` in place of the secret fields and
/// of each patch, command and argument that may hold a secret.
pub(in crate::session) fn for_display(
    config: &Config,
    secrets: &[String],
    censor: &Censor,
) -> Value {
    let mut values = without_secret_fields(config, secrets);
    for (shown, patch) in items_mut(&mut values, "/patches")
        .iter_mut()
        .zip(&config.patches)
    {
        let is_for_secret = writes_data(patch) || may_patch_a_secret(&shown.to_string());
        let fields = shown.as_object_mut().into_iter().flatten();
        for (_, change) in fields.filter(|(key, _)| *key == "merge" || *key == "jsonPatch") {
            if is_for_secret || censor.may_be_secret(&change.to_string()) {
                *change = HIDDEN.into();
            }
        }
    }
    hide_in_free_text(&mut values, false, censor);
    values
}

/// Replaces with `(secret)`, at any depth of `value`, each secret field, URL with a password, and
/// string in `secrets`. `field` is the config schema's entry for `value`, or `None` if it has none.
fn hide_fields(value: &mut Value, field: Option<&Field>, secrets: &BTreeSet<&str>) {
    let is_secret = field.is_some_and(|field| field.is_secret() || field.type_name == "bytes");
    match value {
        Value::Array(items) => {
            for item in items {
                hide_fields(item, field, secrets);
            }
        }
        Value::Object(fields) if !is_secret => {
            // The config's reader adds this flag. It is not a field that users can write.
            fields.remove("isConfidential");
            for (key, value) in fields {
                hide_fields(value, field.and_then(|field| field.child(key)), secrets);
            }
        }
        Value::String(text) if secrets.contains(text.trim()) || is_url_with_password(text) => {
            *value = HIDDEN.into()
        }
        _ if is_secret => *value = HIDDEN.into(),
        _ => {}
    }
}

/// Replaces with `(secret)` each string that may hold a secret and is nested in one of the
/// [`FREE_TEXT_FIELDS`]. `is_free_text` is true if `value` is itself in such a field. Strings
/// elsewhere are left alone: if a password were `master`, every name or address with that word in
/// it would be hidden too.
fn hide_in_free_text(value: &mut Value, is_free_text: bool, censor: &Censor) {
    match value {
        Value::String(text) if is_free_text && censor.may_be_secret(text) => *value = HIDDEN.into(),
        Value::Array(items) => {
            for item in items {
                hide_in_free_text(item, is_free_text, censor);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let is_free_text = is_free_text || FREE_TEXT_FIELDS.contains(&key.as_str());
                hide_in_free_text(field, is_free_text, censor);
            }
        }
        _ => {}
    }
}
