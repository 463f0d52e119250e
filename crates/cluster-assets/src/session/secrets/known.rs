//! Breaks secrets into the texts to search for: a pull secret into its passwords, for example.

use super::patterns::{TOKEN_LENGTHS, base64_decoded, has_sensitive_word, percent_decoded};
use serde_json::Value;
use std::collections::BTreeSet;

/// The fields of a pull secret or a key pair that are not secret, and may well appear elsewhere.
const PUBLIC_FIELDS: [&str; 4] = ["email", "public", "serveraddress", "username"];
/// Texts of this length or more are not searched for. They look random, and are hidden for that.
const MAX_LENGTH: usize = 256;

/// Whether a line is a full line of base64 in PEM. A word that it seems to have is there by chance.
fn is_pem_body(line: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
    line.len() == 64 && line.bytes().all(is_base64)
}

/// A set of texts that are known to be secret.
#[derive(Default)]
pub(super) struct SecretTexts(pub(super) BTreeSet<String>);

impl SecretTexts {
    /// Adds every string in a JSON value, except those in public fields.
    pub(super) fn add_value(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add(text),
            Value::Array(items) => items.iter().for_each(|item| self.add_value(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    if !PUBLIC_FIELDS.contains(&key.as_str()) {
                        self.add_value(field);
                    }
                }
            }
            _ => {}
        }
    }

    /// Adds a secret and the secrets inside it. From a text of several lines, only the lines with a
    /// sensitive word are added.
    pub(super) fn add(&mut self, secret: &str) {
        if let Ok(fields @ Value::Object(_)) = serde_json::from_str(secret) {
            return self.add_value(&fields);
        }
        let is_one_line = !secret.trim().contains('\n');
        let decoded = base64_decoded(secret.trim()).filter(|_| is_one_line);
        for line in secret.lines().chain(decoded.as_deref()) {
            if is_one_line || !is_pem_body(line) && has_sensitive_word(line) {
                self.add_line(line.trim());
            }
        }
    }

    /// Adds a line, and its secret part if it is a URL, a `key: value` pair or a bootstrap token.
    fn add_line(&mut self, line: &str) {
        let url = url::Url::parse(line).ok();
        let password = url
            .as_ref()
            .and_then(|url| url.password())
            .map(percent_decoded);
        let value = line
            .split_once([':', '='])
            .map(|(_, value)| value.trim_matches([' ', '"', '\'']));
        let token_secret = line
            .split_at_checked(TOKEN_LENGTHS[0])
            .and_then(|(_, rest)| rest.strip_prefix('.'));
        let parts = [Some(line), password.as_deref(), value, token_secret];
        for text in parts.into_iter().flatten() {
            if text.len() < MAX_LENGTH && text.contains(char::is_alphanumeric) {
                self.0.insert(text.into());
            }
        }
    }
}
