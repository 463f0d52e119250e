//! Removes secrets from the logs and files that are gathered from hosts.
//!
//! Unlike the [`Censor`](super::censor::Censor), which hides a whole text on a suspicion, this
//! keeps all that stands around a secret, since a log is read for its errors.

use super::{
    censor::{HIDDEN, SHORT_LENGTH},
    escapes::{is_inside_a_name, pattern_for, percent_decoded_with_indices, with_whole_escapes},
    known::{SecretTexts, is_pem_body},
    patterns::is_url_with_password,
    shapes::{Shapes, is_base64},
    values,
};
use aho_corasick::AhoCorasick;
use asset_graph::{Error, Result};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use regex::Regex;
use serde_json::Value;
use std::{collections::BTreeSet, ops::Range};

/// A known secret with fewer bytes is not searched for, since that would tear every sentence apart.
const MIN_LENGTH: usize = 3;
/// The length up to which a secret of only letters may also be a word in a name.
const MAX_WORD_LENGTH: usize = 15;

/// Replaces the secrets in a text: those of an install directory, and whatever looks like one.
pub struct Redactor {
    shapes: Shapes,
    known: Vec<Known>,
    /// The searcher for the lines of keys, and for the known secrets in base64 and in hexadecimal.
    encoded: AhoCorasick,
}

/// A secret to search for.
struct Known {
    /// Matches the secret, plain or escaped.
    pattern: Regex,
    /// Whether the secret may be part of a name by chance, and so counts only where it stands alone.
    is_word: bool,
}

impl Redactor {
    pub(super) fn new(shapes: Shapes, secrets: &SecretTexts) -> Result<Self> {
        let (mut known, mut encoded) = (Vec::new(), BTreeSet::new());
        for secret in secrets.0.iter().filter(|text| text.len() >= MIN_LENGTH) {
            if secret.len() >= SHORT_LENGTH {
                encoded.extend(encodings(secret));
            }
            // A proxy's address helps to find a fault, so only the password is cut out of its URL.
            // The known texts have such a URL both with and without its scheme.
            let is_url = is_url_with_password(secret)
                || secret.starts_with("//") && is_url_with_password(&format!("http:{secret}"));
            if is_pem_body(secret) {
                // A pattern for each line of each key would be slow.
                encoded.extend(escaped_base64(secret));
            } else if !is_url {
                let is_letters = secret.bytes().all(|byte| byte.is_ascii_lowercase());
                known.push(Known {
                    pattern: pattern_for(secret).map_err(|_| {
                        Error::failed("a secret is too long to be searched for in the logs")
                    })?,
                    is_word: secret.len() < SHORT_LENGTH
                        || is_letters && secret.len() <= MAX_WORD_LENGTH,
                });
            }
        }
        Ok(Self {
            shapes,
            known,
            encoded: AhoCorasick::new(encoded).map_err(Error::failed)?,
        })
    }

    /// Returns a redactor that takes every value in these private files for a secret.
    pub fn for_private_files<'a>(contents: impl IntoIterator<Item = &'a [u8]>) -> Result<Self> {
        let mut secrets = SecretTexts::default();
        for content in contents {
            let text = String::from_utf8_lossy(content);
            values::of_private_file(&text).for_each(|word| secrets.add(word));
        }
        Self::new(Shapes::new().map_err(Error::failed)?, &secrets)
    }

    /// Returns `text` with `(secret)` in place of each secret.
    pub fn redact(&self, text: &str) -> String {
        let places = self.find(text).into_iter();
        let places = places.chain(self.find_percent_encoded(text));
        let mut places = Vec::from_iter(places.map(|place| with_whole_escapes(text, place)));
        places.retain(|place| !place.is_empty());
        places.sort_by_key(|place| place.start);
        let mut redacted = String::with_capacity(text.len());
        let mut end = 0;
        for place in places {
            if place.start > end || redacted.is_empty() {
                redacted.push_str(&text[end..place.start]);
                redacted.push_str(HIDDEN);
            }
            end = end.max(place.end);
        }
        redacted + &text[end..]
    }

    /// Returns the places of the secrets in `text`, except those that only percent-decoding shows.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut places = self.shapes.find(text);
        for secret in &self.known {
            let found = secret.pattern.find_iter(text).map(|found| found.range());
            places.extend(found.filter(|place| !secret.is_word || !is_inside_a_name(text, place)));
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

    /// Returns the places of the secrets that words show once their percent-encoding is removed.
    fn find_percent_encoded(&self, text: &str) -> Vec<Range<usize>> {
        let is_in_word = |letter: char| letter.is_ascii_graphic() && !"\"\\".contains(letter);
        let (mut places, mut end) = (Vec::new(), 0);
        for (percent, _) in text.match_indices('%') {
            if percent < end {
                continue;
            }
            let start = text[..percent].trim_end_matches(is_in_word).len();
            end = text.len() - text[percent..].trim_start_matches(is_in_word).len();
            let (decoded, indices) = percent_decoded_with_indices(&text[start..end]);
            if decoded.len() < end - start {
                let found = self.find(&decoded).into_iter();
                places.extend(
                    found.map(|place| start + indices[place.start]..start + indices[place.end]),
                );
            }
        }
        places
    }
}

/// Returns `secret` in hexadecimal, and in base64 once and twice. It may have been in JSON before.
fn encodings(secret: &str) -> Vec<String> {
    let escaped = json_escaped(secret);
    // Go escapes these too.
    let by_go = escaped
        .replace('&', r"\u0026")
        .replace('<', r"\u003c")
        .replace('>', r"\u003e");
    let mut encodings = Vec::new();
    for text in BTreeSet::from([secret, &json_escaped(&escaped), &escaped, &by_go]) {
        encodings.extend([hex::encode(text), hex::encode_upper(text)]);
        for once in in_base64(text) {
            encodings.extend(in_base64(&once));
            encodings.extend([once.replace('+', "-").replace('/', "_"), once]);
        }
    }
    encodings
}

/// Returns a line of base64 as it is, and with each way in which JSON and XML escape `+` and `/`.
fn escaped_base64(line: &str) -> impl Iterator<Item = String> {
    let pluses = ["+", "&#43;", "&#x2B;", "&#x2b;", r"\u002B", r"\u002b"];
    pluses.into_iter().flat_map(move |plus| {
        let line = line.replace('+', plus);
        ["/", r"\/", "&#47;", "&#x2F;"].map(|slash| line.replace('/', slash))
    })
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
