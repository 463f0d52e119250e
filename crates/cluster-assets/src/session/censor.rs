//! Tells whether a text may hold a secret: by the words in it, by what looks drawn at random, and
//! by the secrets that the run knows, however they are encoded.

use crate::shared::manifests::split::secret_values;
use aho_corasick::AhoCorasick;
use asset_graph::Outcome;
use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use serde_json::Value;
use std::collections::BTreeSet;
use std::sync::OnceLock;

/// What is shown in place of a secret.
pub(super) const HIDDEN: &str = "(secret)";
const WORDS: [&str; 16] = [
    "pass",
    "pwd",
    " -u ",
    "secret",
    "token",
    "credential",
    "private key",
    "apikey",
    "accesskey",
    "-key",
    "_key",
    "\"auth\"",
    "authorization",
    "bearer ",
    "base64,",
    "!!binary",
];
/// The fields of a pull secret or a key pair that are no secret, and so may well stand elsewhere too.
const PUBLIC_FIELDS: [&str; 4] = ["email", "public", "serveraddress", "username"];
/// A shorter secret would match by chance, so it counts only as a whole word.
const SHORT_LENGTH: usize = 6;
/// A shorter secret of lower-case letters may be an ordinary word, such as `password`.
const WORD_LENGTH: usize = 12;
const MAX_LENGTH: usize = 256;
const RANDOM_BASE64_LENGTH: usize = 24;
const RANDOM_HEX_LENGTH: usize = 32;
const TOKEN_ID_LENGTH: usize = 6;
const MAX_ENCODINGS: usize = 3;

/// Takes a piece of base64 that was cut anywhere at its end.
const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// The secrets of one run, which no report may show.
#[derive(Default)]
pub struct Censor {
    /// The config's secrets, and the identity's.
    values: Vec<Value>,
    /// The files that may hold a Secret.
    manifests: Vec<Vec<u8>>,
    /// Built at the first search, which most runs never make.
    known: OnceLock<Option<AhoCorasick>>,
}

/// How much a search takes for a secret.
#[derive(Clone, Copy, PartialEq)]
enum Search {
    /// Any known secret, and whatever looks like one.
    Suspected,
    /// A known secret that is not short.
    Known,
    /// A known secret that is neither short nor an ordinary word.
    Certain,
}

/// The texts that are known to be secret.
#[derive(Default)]
struct Known(BTreeSet<String>);

impl Censor {
    /// `public` names the entries of the identity that are no secret.
    pub(super) fn new(of_config: &[String], outcome: &Outcome, public: &[String]) -> Self {
        let mut values = vec![Value::from(of_config)];
        for (name, entry) in outcome.identity() {
            if !public.iter().any(|own| own == name) {
                values.push(entry.clone());
            }
        }
        let manifests = outcome
            .files
            .iter()
            .filter(|file| file.is_secret() && !file.path.starts_with("hosts/"));
        let added = outcome.added_files().iter().map(|(_, bytes)| bytes);
        let manifests = manifests.filter_map(|file| file.result()).chain(added);
        Self {
            values,
            manifests: manifests.map(Vec::from).collect(),
            known: OnceLock::new(),
        }
    }

    /// For use without a run. Every text in `values` is secret.
    pub(super) fn of_values(values: Vec<Value>) -> Self {
        Self {
            values,
            ..Self::default()
        }
    }

    fn known_texts(&self) -> BTreeSet<String> {
        let mut known = Known::default();
        for bytes in &self.manifests {
            for value in secret_values(bytes) {
                known.learn(&value);
            }
        }
        // A Secret's short values are mostly settings, such as `true`.
        known.0.retain(|text| text.len() >= SHORT_LENGTH);
        for value in &self.values {
            known.learn_values(value);
        }
        known.0
    }

    pub(super) fn may_be_secret(&self, text: &str) -> bool {
        self.finds_in(text, MAX_ENCODINGS, Search::Suspected)
    }

    /// For a name, which may well have a word such as "token" in it.
    pub(super) fn holds_a_known_secret(&self, text: &str) -> bool {
        self.finds_in(text, MAX_ENCODINGS, Search::Known)
    }

    /// For a decision that changes what git takes, where a match by chance would do harm.
    pub(super) fn certainly_holds_a_secret(&self, text: &str) -> bool {
        self.finds_in(text, MAX_ENCODINGS, Search::Certain)
    }

    /// The text with a mark in place of each known secret.
    pub(super) fn hide_in(&self, text: &str) -> String {
        let found = self.known_in(text, Search::Suspected);
        let longest = found.max_by_key(|secret| secret.len());
        match longest {
            Some(secret) => {
                Vec::from_iter(text.split(secret).map(|rest| self.hide_in(rest))).join(HIDDEN)
            }
            None => text.into(),
        }
    }

    /// The known secrets that stand in a text as they are.
    fn known_in<'a>(&self, text: &'a str, search: Search) -> impl Iterator<Item = &'a str> {
        let known = self
            .known
            .get_or_init(|| AhoCorasick::new(self.known_texts()).ok());
        let matches = known
            .iter()
            .flat_map(move |known| known.find_overlapping_iter(text));
        matches.filter_map(move |found| {
            let secret = &text[found.range()];
            let is_whole_word = !text[..found.start()].ends_with(char::is_alphanumeric)
                && !text[found.end()..].starts_with(char::is_alphanumeric);
            let is_ordinary_word =
                secret.len() < WORD_LENGTH && secret.bytes().all(|byte| byte.is_ascii_lowercase());
            let counts = match search {
                Search::Suspected => secret.len() >= SHORT_LENGTH || is_whole_word,
                Search::Known => secret.len() >= SHORT_LENGTH,
                Search::Certain => secret.len() >= SHORT_LENGTH && !is_ordinary_word,
            };
            counts.then_some(secret)
        })
    }

    fn finds_in(&self, text: &str, encodings: usize, search: Search) -> bool {
        let is_known = self.known_in(text, search).next().is_some();
        if is_known
            || search == Search::Suspected && (has_sensitive_word(text) || looks_random(text))
        {
            return true;
        }
        encodings > 0
            && decodings(text)
                .iter()
                .any(|inner| self.finds_in(inner, encodings - 1, search))
    }
}

impl Known {
    fn learn_values(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.learn(text),
            Value::Array(items) => items.iter().for_each(|item| self.learn_values(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    if !PUBLIC_FIELDS.contains(&key.as_str()) {
                        self.learn_values(field);
                    }
                }
            }
            _ => {}
        }
    }

    /// Also what is secret inside it, such as a pull secret's passwords.
    fn learn(&mut self, secret: &str) {
        if let Ok(fields @ Value::Object(_)) = serde_json::from_str(secret) {
            return self.learn_values(&fields);
        }
        let is_one_line = !secret.trim().contains('\n');
        let decoded = base64_text(secret.trim()).filter(|_| is_one_line);
        for line in secret.lines().chain(decoded.as_deref()) {
            if is_one_line || has_sensitive_word(line) {
                self.learn_line(line.trim());
            }
        }
    }

    fn learn_line(&mut self, line: &str) {
        let url = url::Url::parse(line).ok();
        let password = url
            .as_ref()
            .and_then(|url| url.password())
            .map(percent_decoded);
        let value = line
            .split_once([':', '='])
            .map(|(_, value)| value.trim_matches([' ', '"', '\'']));
        // A bootstrap token's secret follows its ID.
        let after_id = line
            .split_at_checked(TOKEN_ID_LENGTH)
            .and_then(|(_, rest)| rest.strip_prefix('.'));
        for text in [Some(line), password.as_deref(), value, after_id]
            .into_iter()
            .flatten()
        {
            if text.len() < MAX_LENGTH && text.contains(char::is_alphanumeric) {
                self.0.insert(text.into());
            }
        }
    }
}

pub(super) fn has_sensitive_word(text: &str) -> bool {
    let lower = text.to_lowercase();
    let mut hosts = lower
        .split("://")
        .skip(1)
        .filter_map(|rest| rest.split(['/', ' ']).next());
    // As in `certificateKey`.
    text.contains("Key")
        || WORDS.iter().any(|word| lower.contains(word))
        || hosts.any(|host| host.contains('@'))
}

fn base64_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/')
}

/// An image's digest is no secret.
fn looks_random(text: &str) -> bool {
    let text = text.replace("sha256:", "sha256x");
    base64_runs(&text).any(|run| {
        let kinds = [u8::is_ascii_uppercase, u8::is_ascii_digit];
        run.len() >= RANDOM_BASE64_LENGTH
            && kinds
                .iter()
                .all(|is_kind| run.as_bytes().iter().any(is_kind))
            || run.len() >= RANDOM_HEX_LENGTH && run.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// What a text or its words stand for, if they are encoded.
fn decodings(text: &str) -> Vec<String> {
    let mut decodings = Vec::new();
    if text.contains('%') {
        decodings.push(percent_decoded(text));
    }
    // As `od` and `xxd` print it.
    let digits: String = text.split_whitespace().collect();
    decodings.extend(
        hex::decode(digits)
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok()),
    );
    for run in base64_runs(text).filter(|run| run.len() >= SHORT_LENGTH) {
        decodings.extend(base64_text(run));
        decodings.extend(
            hex::decode(run)
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok()),
        );
    }
    decodings
}

fn base64_text(encoded: &str) -> Option<String> {
    String::from_utf8(LENIENT_BASE64.decode(encoded).ok()?).ok()
}

fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into()
}
