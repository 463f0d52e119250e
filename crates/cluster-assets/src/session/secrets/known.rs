//! Breaks secrets into the texts to search for: a pull secret into its passwords, for example.

use super::patterns::{
    TOKEN_LENGTHS, base64_decoded, first_value, has_sensitive_word, is_ordinary, percent_decoded,
};
use serde_json::Value;
use std::collections::BTreeSet;

/// The fields of a pull secret or a key pair that are not secret, and may well appear elsewhere.
const PUBLIC_FIELDS: [&str; 4] = ["email", "public", "serveraddress", "username"];
/// A secret of this many bytes or more is not searched for as a whole. Such a text looks random, and
/// is hidden for that reason anyway.
const MAX_LENGTH: usize = 256;
/// The length of a full line in the body of a PEM block.
pub(super) const PEM_LINE_LENGTH: usize = 64;

/// Whether `line` is 64 base64 characters, as in the body of a PEM block. A word such as "pass" in
/// such a line is there by chance.
pub(super) fn is_pem_body(line: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/';
    line.len() == PEM_LINE_LENGTH && line.bytes().all(is_base64)
}

/// Whether the `value` of the first setting in `line` is no secret by itself. That is so for a boolean,
/// and for a plain setting after a password, as in `sesame;Port=443`.
fn is_public_setting(line: &str, value: &str) -> bool {
    let follows_password = !first_value(line).contains([':', '=']);
    ["true", "false", "null"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word))
        || follows_password && is_ordinary(value) && !has_sensitive_word(line)
}

/// A set of texts that are known to be secret.
#[derive(Default)]
pub(super) struct SecretTexts(pub(super) BTreeSet<String>);

impl SecretTexts {
    /// Adds each string in `value` as a secret, except those under [`PUBLIC_FIELDS`] such as
    /// `email`, and the made-up logins for registries in the domain `invalid`.
    pub(super) fn add_value(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add(text),
            Value::Array(items) => items.iter().for_each(|item| self.add_value(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    if !PUBLIC_FIELDS.contains(&key.as_str()) && !key.ends_with(".invalid") {
                        self.add_value(field);
                    }
                }
            }
            _ => {}
        }
    }

    /// Adds `secret` and its secret parts, such as the password in a base64 login. Of a JSON
    /// object, only the values are added. Of a multi-line text, only lines with a word such as
    /// "token" are.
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

    /// Adds `line` as a secret, and also its secret part: a URL's password, the value of a
    /// `key: value` pair, or a bootstrap token's second half.
    fn add_line(&mut self, line: &str) {
        let url = url::Url::parse(line).ok();
        let password = url
            .as_ref()
            .and_then(|url| url.password())
            .map(percent_decoded);
        let value = line
            .split_once([':', '='])
            .map(|(_, value)| value.trim_matches([' ', '"', '\'']))
            .filter(|value| !is_public_setting(line, value));
        let token_secret = line
            .split_at_checked(TOKEN_LENGTHS[0])
            .and_then(|(_, rest)| rest.strip_prefix('.'));
        let parts = [Some(line), password.as_deref(), value, token_secret];
        for text in parts.into_iter().flatten() {
            self.add_whole(text);
        }
    }

    /// Adds `text` as a secret without its parts, unless it is too long or only punctuation.
    pub(super) fn add_whole(&mut self, text: &str) {
        if text.len() < MAX_LENGTH && text.contains(char::is_alphanumeric) {
            self.0.insert(text.into());
        }
    }
}
