//! Removes the secrets from an error of kustomize, which may quote a generator's values, a patch or
//! a whole object.

use super::walk::{Role, Source};
use serde_json::Value;
use std::collections::BTreeSet;

/// What starts an object, a patch or a list of bytes in a message. The rest is dropped.
const DUMPS: [&str; 5] = ["{", "map[", "line [", "\\n", "literal sources ["];
/// The keys below which a document has a Secret's values.
const SECRET_KEYS: [&str; 4] = ["data", "stringData", "literals", "value"];
/// The most characters that are shown. They are the last ones, since the cause comes last.
const MAX_CHARS: usize = 600;

/// Returns `message` without objects, and with stars for each word that is part of a secret value
/// in the `sources`.
pub(super) fn without_secrets(message: &str, sources: &[Source]) -> String {
    let end = DUMPS.iter().filter_map(|start| message.find(start)).min();
    let mut shown = String::new();
    let secrets = secret_words(sources);
    // The YAML parser quotes the start of a value in backticks, so no whole word would match.
    let kept = &message[..end.unwrap_or(message.len())];
    let kept = if kept.contains('`') {
        programs::without_quoted(kept)
    } else {
        kept.into()
    };
    for piece in kept.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        shown += if secrets.contains(word) { "***" } else { word };
        shown += &piece[word.len()..];
    }
    if message.contains("invalid literal source") {
        shown += "each entry in a generator's `literals` must be KEY=VALUE";
    } else if end.is_some() {
        shown += "...";
    }
    let excess = shown.chars().count().saturating_sub(MAX_CHARS);
    shown.chars().skip(excess).collect()
}

fn is_separator(character: char) -> bool {
    !character.is_alphanumeric()
}

/// Returns the words of the secret values in the `sources`.
fn secret_words(sources: &[Source]) -> BTreeSet<String> {
    let mut values = Vec::new();
    for source in sources {
        let bytes = yaml::read_file(&source.path).unwrap_or_default();
        let text = yaml::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        if source.role == Role::Yaml {
            collect_in_text(&text, &mut values);
        } else if source.is_secret {
            values.push(text);
        }
    }
    let words = values.iter().flat_map(|value| value.split(is_separator));
    words
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// Adds the secret values in the documents of `text` to `values`. An object of another kind than
/// those that make a Secret has none.
fn collect_in_text(text: &str, values: &mut Vec<String>) {
    for document in yaml::documents(text).unwrap_or_default() {
        let kind = document["kind"].as_str().unwrap_or("Kustomization");
        let parts = [
            "Secret",
            "Kustomization",
            "Component",
            "Transformer",
            "List",
        ];
        if !document.is_string() && parts.iter().any(|part| kind.contains(part)) {
            collect(&document, false, values);
        }
    }
}

fn collect(value: &Value, is_secret: bool, values: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields
                .iter()
                .filter(|(key, _)| *key != "configMapGenerator")
            {
                collect(
                    field,
                    is_secret || SECRET_KEYS.contains(&key.as_str()),
                    values,
                );
            }
        }
        Value::Array(items) => items
            .iter()
            .for_each(|item| collect(item, is_secret, values)),
        Value::String(text) if is_secret => values.push(text.clone()),
        // A patch or a plugin's config may be written as a string.
        Value::String(text) if text.contains(':') => collect_in_text(text, values),
        other if is_secret => values.push(other.to_string()),
        _ => {}
    }
}
