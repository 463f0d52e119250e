//! Finds the secrets that a user has put into files that are otherwise public.

use super::censor::Censor;
use crate::{
    foundation::plan::Plan,
    shared::{
        manifests::{patches::CUSTOMIZED, split::holds_a_secret},
        nodes::machine::is_secret_on_node,
        platforms::assets::secret_credentials,
    },
};
use asset_graph::{Edit, FileReport, SecretSearch, Store};
use serde_json::Value;
use std::{fmt, sync::OnceLock};
use user_data::contents::Contents;

/// The lengths of the two parts of a bootstrap token.
const TOKEN_LENGTHS: [usize; 2] = [6, 16];
/// The token in Kubernetes' own documentation, which samples and comments repeat.
const SAMPLE_TOKEN: &str = "abcdef.0123456789abcdef";

/// The secrets that are known before a run: the config's, the identity's and the cloud's.
pub(super) struct KnownSecrets {
    plan: Plan,
    values: Vec<Value>,
    /// Built at the first search, since it reads the cloud's credentials.
    censor: OnceLock<Censor>,
}

impl KnownSecrets {
    pub(super) fn new(plan: &Plan, of_config: &[String], store: &Store) -> Self {
        let public = Plan::public_identity();
        let is_secret =
            |name: &str| !name.ends_with(".crt") && !public.iter().any(|own| own == name);
        let mut values = vec![Value::from(of_config)];
        for (_, entry) in store.identity().filter(|(name, _)| is_secret(name)) {
            values.push(entry.clone());
        }
        Self {
            plan: plan.clone(),
            values,
            censor: OnceLock::new(),
        }
    }

    pub(super) fn censor(&self) -> &Censor {
        self.censor.get_or_init(|| {
            let mut values = self.values.clone();
            values.push(secret_credentials(&self.plan).into());
            Censor::of_values(values)
        })
    }

    /// Whether a text has one of the known secrets themselves.
    pub(super) fn has_known_one(&self, bytes: &[u8]) -> bool {
        self.censor()
            .certainly_holds_a_secret(&yaml::decode(bytes).unwrap_or_default())
    }

    /// Whether a file has a private key, a Secret, a bootstrap token or a known password. Of
    /// user-data, the files that it writes are searched too.
    pub(super) fn are_in(&self, bytes: &[u8]) -> bool {
        let is_in_text = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            holds_a_secret(bytes)
                || has_token(&text)
                || self.censor().certainly_holds_a_secret(&text)
        };
        let mut written = Contents::of(bytes).unwrap_or_default().files.into_values();
        is_in_text(bytes) || written.any(|file| is_in_text(&file.content.unwrap_or_default()))
    }
}

/// Whether user-data writes a file whose mode or wording says that it is secret. Commands have no path.
fn writes_a_private_file(bytes: &[u8]) -> bool {
    let mut files = Contents::of(bytes).unwrap_or_default().files.into_iter();
    files.any(|(path, file)| {
        path.starts_with('/') && is_secret_on_node(file.mode, &file.content.unwrap_or_default())
    })
}

impl SecretSearch for KnownSecrets {
    /// What the program itself puts into a public file is no secret, even if a password is the same text.
    fn finds_one_in(&self, file: &FileReport) -> bool {
        if file.edit != Edit::Edited && !file.has_label(CUSTOMIZED) {
            return false;
        }
        let (result, generated) = (
            file.result().unwrap_or_default(),
            file.generated().unwrap_or_default(),
        );
        if file.has_label(CUSTOMIZED) {
            return self.are_in(result) || self.are_in(generated);
        }
        self.are_in(result) && !self.are_in(generated)
            || writes_a_private_file(result) && !writes_a_private_file(generated)
    }
}

impl fmt::Debug for KnownSecrets {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("KnownSecrets")
            .finish_non_exhaustive()
    }
}

/// Whether a line names a token, and has a word in the form of a bootstrap token.
fn has_token(text: &str) -> bool {
    let is_token =
        |word: &str| word.split('.').map(str::len).eq(TOKEN_LENGTHS) && word != SAMPLE_TOKEN;
    let mut lines = text
        .lines()
        .filter(|line| line.contains("token") || line.contains("Token"));
    lines.any(|line| {
        line.split(|c| !matches!(c, 'a'..='z' | '0'..='9' | '.'))
            .any(is_token)
    })
}
