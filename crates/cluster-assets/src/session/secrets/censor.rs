//! Searches a text for the cluster's secrets, in plain or encoded form.

use super::{
    known::SecretTexts,
    patterns::{decodings, has_sensitive_word, looks_random},
    user_files::UserFiles,
};
use crate::{foundation::identity::public_identity, shared::manifests::split::secret_values};
use aho_corasick::{AhoCorasick, AhoCorasickKind};
use asset_graph::Outcome;
use serde_json::Value;
use std::sync::OnceLock;

/// The text that is shown in place of a secret.
pub(super) const HIDDEN: &str = "(secret)";
/// A secret with fewer bytes than this could match by chance, so it counts only as a whole word,
/// and only as a suspicion.
pub(super) const SHORT_LENGTH: usize = 6;
/// An all-lower-case secret with fewer bytes than this may be an ordinary word, such as `password`,
/// so finding it is no proof of a leak.
const WORD_LENGTH: usize = 12;
/// How many layers of encoding a search removes, as in base64 inside percent-encoding.
const MAX_ENCODINGS: usize = 3;

/// Holds a cluster's secret values, and finds or hides them in text that is about to be printed.
#[derive(Default)]
pub struct Censor {
    /// JSON values whose strings are secrets, such as the config's passwords and the entries of the
    /// secrets file.
    values: Vec<Value>,
    /// The content of the files that may hold a Secret object.
    manifests: Vec<Vec<u8>>,
    /// The automaton that searches for all known secrets at once. It is built at the first search,
    /// which most runs never make.
    matcher: OnceLock<Option<AhoCorasick>>,
    /// The files inside user-data that the user has supplied.
    pub(super) user_files: UserFiles,
    /// Whether the user has asked to see secrets in diffs and conflicts.
    pub(super) shows_secrets: bool,
}

/// How much evidence a search needs to call a text secret.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// A match is any known secret (a short one only as a whole word), or text that looks like a
    /// secret.
    Suspected,
    /// A match is a known secret of at least [`SHORT_LENGTH`] bytes.
    Known,
    /// A match is a known secret of at least [`SHORT_LENGTH`] bytes that cannot be an ordinary
    /// lower-case word.
    Certain,
}

impl Censor {
    /// Returns a censor that knows the strings in `values`, the secret entries of the secrets file, and
    /// the values of the Kubernetes Secrets in `outcome`.
    pub(in crate::session) fn of_run(
        mut values: Vec<Value>,
        user_files: UserFiles,
        outcome: &Outcome,
    ) -> Self {
        let public = public_identity();
        for (name, entry) in outcome.identity() {
            if !public.iter().any(|public| public == name) {
                values.push(entry.clone());
            }
        }
        // A host's file holds no Secret that a manifest lacks, and there may be thousands.
        let generated = outcome
            .files
            .iter()
            .filter(|file| file.is_secret() && !file.path.starts_with("hosts/"))
            .filter_map(|file| file.result());
        let added = outcome.added_files().iter().map(|(_, bytes)| bytes);
        Self {
            values,
            user_files,
            manifests: generated.chain(added).map(Vec::from).collect(),
            ..Self::default()
        }
    }

    /// Returns a censor whose diffs and conflicts hide nothing, for `--show-secrets`.
    pub fn showing_secrets() -> Self {
        Self {
            shows_secrets: true,
            ..Self::default()
        }
    }

    /// Returns a censor that treats the strings in `values` as secrets, except in public fields
    /// such as `email`.
    pub(super) fn of_values(values: Vec<Value>) -> Self {
        Self {
            values,
            ..Self::default()
        }
    }

    /// Whether `text` holds one of the cluster's secrets, or looks like a secret. Such a text is
    /// not printed.
    pub(in crate::session) fn may_be_secret(&self, text: &str) -> bool {
        self.finds_in(text, MAX_ENCODINGS, Evidence::Suspected)
    }

    /// Whether `text` holds one of the cluster's secrets, very short ones aside. Merely looking
    /// secret does not count, so this suits field names, which may well contain a word such as
    /// "token".
    pub(super) fn holds_a_known_secret(&self, text: &str) -> bool {
        self.finds_in(text, MAX_ENCODINGS, Evidence::Known)
    }

    /// Whether `text` holds one of the cluster's secrets that is too distinctive to be there by
    /// chance. This decides whether git ignores a file, where a false match would do harm.
    pub(super) fn certainly_holds_a_secret(&self, text: &str) -> bool {
        self.finds_in(text, MAX_ENCODINGS, Evidence::Certain)
    }

    /// Returns a text with `(secret)` in place of each known secret that it holds unencoded.
    pub(in crate::session) fn hide_in(&self, text: &str) -> String {
        let found = self.known_in(text, Evidence::Suspected);
        match found.max_by_key(|secret| secret.len()) {
            Some(secret) => {
                Vec::from_iter(text.split(secret).map(|rest| self.hide_in(rest))).join(HIDDEN)
            }
            None => text.into(),
        }
    }

    /// Whether `text` holds a secret, by the standard of `evidence`. Decodes up to `encodings`
    /// nested layers of base64, hexadecimal or percent-encoding, and searches those too.
    fn finds_in(&self, text: &str, encodings: usize, evidence: Evidence) -> bool {
        let is_known = self.known_in(text, evidence).next().is_some();
        if is_known
            || evidence == Evidence::Suspected && (has_sensitive_word(text) || looks_random(text))
        {
            return true;
        }
        encodings > 0
            && decodings(text, SHORT_LENGTH)
                .iter()
                .any(|inner| self.finds_in(inner, encodings - 1, evidence))
    }

    /// Returns the known secrets that appear literally in `text`, except those too short or too
    /// common for the level of `evidence`.
    fn known_in<'a>(&self, text: &'a str, evidence: Evidence) -> impl Iterator<Item = &'a str> {
        let matcher = self.matcher.get_or_init(|| {
            // The default automaton takes longer to build than most runs spend searching.
            let kind = Some(AhoCorasickKind::ContiguousNFA);
            AhoCorasick::builder()
                .kind(kind)
                .build(self.secret_texts().0)
                .ok()
        });
        let matches = matcher
            .iter()
            .flat_map(move |matcher| matcher.find_overlapping_iter(text));
        matches.filter_map(move |found| {
            let secret = &text[found.range()];
            let is_whole_word = !text[..found.start()].ends_with(char::is_alphanumeric)
                && !text[found.end()..].starts_with(char::is_alphanumeric);
            let is_ordinary_word =
                secret.len() < WORD_LENGTH && secret.bytes().all(|byte| byte.is_ascii_lowercase());
            let counts = match evidence {
                Evidence::Suspected => secret.len() >= SHORT_LENGTH || is_whole_word,
                Evidence::Known => secret.len() >= SHORT_LENGTH,
                Evidence::Certain => secret.len() >= SHORT_LENGTH && !is_ordinary_word,
            };
            counts.then_some(secret)
        })
    }

    fn secret_texts(&self) -> SecretTexts {
        let mut texts = SecretTexts::default();
        for bytes in &self.manifests {
            for value in secret_values(bytes) {
                texts.add(&value);
            }
        }
        // A Secret's short values are mostly settings, such as `true`.
        texts.0.retain(|text| text.len() >= SHORT_LENGTH);
        for value in &self.values {
            texts.add_value(value);
        }
        texts
    }
}
