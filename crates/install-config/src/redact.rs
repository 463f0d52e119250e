//! Makes a copy of the config's values in which the secrets are hidden.

use crate::{
    config::Config,
    fields::{Field, ValueType},
};
use serde_json::Value;
use std::collections::HashSet;

/// The text that replaces a secret.
const HIDDEN: &str = "(secret)";

impl Config {
    /// Returns all of the config's values, with `(secret)` in place of each secret. `known` is
    /// [`Loaded::secrets`](crate::Loaded::secrets).
    pub fn without_secrets(&self, known: &[String]) -> Value {
        let mut values = self.values.clone();
        let secrets = known.iter().filter(|secret| !secret.is_empty());
        let secrets = secrets.map(|secret| secret.trim()).collect();
        hide(&mut values, Some(Field::root()), &secrets);
        values
    }
}

/// Replaces the secrets in `value`, whose row in the table is `field`. Below a key of the user's
/// choice, `field` is `None`.
fn hide(value: &mut Value, field: Option<&Field>, known: &HashSet<&str>) {
    let is_secret =
        field.is_some_and(|field| field.is_secret() || field.item_type == ValueType::Bytes);

    match value {
        Value::Array(items) => {
            for item in items {
                hide(item, field, known);
            }
        }
        Value::Object(fields) if !is_secret => {
            fields.remove("isConfidential");
            for (key, value) in fields {
                hide(value, field.and_then(|field| field.child(key)), known);
            }
        }
        Value::String(text) if known.contains(text.trim()) || has_password(text) => {
            *value = HIDDEN.into()
        }
        _ if is_secret => *value = HIDDEN.into(),
        _ => {}
    }
}

/// Returns whether `text` is a URL with a password.
fn has_password(text: &str) -> bool {
    text.contains('@') && url::Url::parse(text).is_ok_and(|url| url.password().is_some())
}
