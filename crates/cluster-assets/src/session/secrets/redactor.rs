//! Removes secrets from the logs and files that are gathered from hosts.
//!
//! Unlike the [`Censor`](super::censor::Censor), which hides a whole text on a suspicion, this
//! keeps all that stands around a secret, since a log is read for its errors.

use super::{
    censor::{HIDDEN, SHORT_LENGTH},
    known::SecretTexts,
    patterns::{is_url_with_password, percent_decoded},
    shapes::{Shapes, is_base64},
};
use aho_corasick::AhoCorasick;
use asset_graph::{Error, Result};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use serde_json::Value;
use std::{collections::BTreeSet, ops::Range};

/// Replaces the secrets in a text: those of an install directory, and whatever looks like one.
pub struct Redactor {
    shapes: Shapes,
    /// The searcher for the known secrets as they are, and as a JSON string has them.
    plain: AhoCorasick,
    /// The searcher for the known secrets in base64 and in hexadecimal.
    encoded: AhoCorasick,
}

impl Redactor {
    pub(super) fn new(shapes: Shapes, secrets: &SecretTexts) -> Result<Self> {
        let (mut plain, mut encoded) = (BTreeSet::new(), BTreeSet::new());
        for secret in &secrets.0 {
            let escaped = json_escaped(secret);
            // Go escapes these too.
            let by_go = escaped
                .replace('&', r"\u0026")
                .replace('<', r"\u003c")
                .replace('>', r"\u003e");
            plain.extend([secret.clone(), json_escaped(&escaped), escaped, by_go]);
        }
        for secret in plain.iter().filter(|text| text.len() >= SHORT_LENGTH) {
            encoded.insert(hex::encode(secret));
            for once in in_base64(secret) {
                encoded.extend(in_base64(&once));
                encoded.insert(once.replace('+', "-").replace('/', "_"));
                encoded.insert(once);
            }
        }
        // A proxy's address helps to find a fault, so only the password is cut out of its URL. The
        // known texts have such a URL both with and without its scheme.
        plain.retain(|text| {
            !is_url_with_password(text)
                && !(text.starts_with("//") && is_url_with_password(&format!("http:{text}")))
        });
        Ok(Self {
            shapes,
            plain: AhoCorasick::new(plain).map_err(Error::failed)?,
            encoded: AhoCorasick::new(encoded).map_err(Error::failed)?,
        })
    }

    /// Returns `text` with `(secret)` in place of each secret.
    pub fn redact(&self, text: &str) -> String {
        let mut places = self.find(text);
        places.extend(self.find_percent_encoded(text));
        places.sort_by_key(|place| place.start);
        let mut redacted = String::with_capacity(text.len());
        let mut end = 0;
        for mut place in places {
            // Taking the `n` of a `\n` would leave a JSON string with a broken escape.
            if text[..place.start].ends_with('\\') && text[place.start..].starts_with('n') {
                place.start -= 1;
            }
            if place.start > end || redacted.is_empty() {
                redacted.push_str(&text[end..place.start]);
                redacted.push_str(HIDDEN);
            }
            end = end.max(place.end);
        }
        redacted + &text[end..]
    }

    /// Returns the places of the secrets in `text`, except those that are percent-encoded.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut places = self.shapes.find(text);
        for found in self.plain.find_overlapping_iter(text) {
            let is_whole_word = !text[..found.start()].ends_with(char::is_alphanumeric)
                && !text[found.end()..].starts_with(char::is_alphanumeric);
            if found.len() >= SHORT_LENGTH || is_whole_word {
                places.push(found.range());
            }
        }
        // The whole run goes, since the letters on both sides hold some of the secret's bits.
        let mut end = 0;
        for found in self.encoded.find_iter(text) {
            if found.end() > end {
                let start = text[..found.start()].trim_end_matches(is_base64).len();
                end = text.len() - text[found.end()..].trim_start_matches(is_base64).len();
                places.push(start..end);
            }
        }
        places
    }

    /// Returns the places of the words that hold a secret once their percent-encoding is removed.
    fn find_percent_encoded(&self, text: &str) -> Vec<Range<usize>> {
        let is_in_word = |letter: char| letter.is_ascii_graphic() && !"\"\\".contains(letter);
        let (mut places, mut end) = (Vec::new(), 0);
        for (percent, _) in text.match_indices('%') {
            if percent < end {
                continue;
            }
            let start = text[..percent].trim_end_matches(is_in_word).len();
            end = text.len() - text[percent..].trim_start_matches(is_in_word).len();
            let word = &text[start..end];
            let decoded = percent_decoded(word);
            if decoded != word && !self.find(&decoded).is_empty() {
                places.push(start..end);
            }
        }
        places
    }
}

/// Returns `text` as it stands between the quotes of a JSON string.
fn json_escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].into()
}

/// Returns the letters that `text` becomes within longer base64, for each of the three alignments.
/// The letters that also depend on its neighbours are left out.
fn in_base64(text: &str) -> [String; 3] {
    [0_usize, 1, 2].map(|offset| {
        let bytes = [&[0; 2][..offset], text.as_bytes()].concat();
        let encoded = BASE64_STANDARD_NO_PAD.encode(&bytes);
        encoded[(offset * 4).div_ceil(3)..bytes.len() * 4 / 3].into()
    })
}

#[cfg(test)]
mod tests;
