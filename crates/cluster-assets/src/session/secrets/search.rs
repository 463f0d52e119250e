//! Finds secrets that a user has put into files which are otherwise public, so that git can be told
//! to ignore those files.

use super::{censor::Censor, patterns::has_bootstrap_token};
use crate::{
    foundation::{identity::public_identity, plan::Plan},
    shared::{
        manifests::{butane::machine_config_files, patches::CUSTOMIZED, split::holds_a_secret},
        nodes::machine::is_secret_on_node,
        platforms::assets::secret_credentials,
    },
};
use asset_graph::{Edit, FileReport, SecretSearch, Store};
use serde_json::Value;
use std::{fmt, sync::OnceLock};
use user_data::contents::Contents;

/// The secrets to search the user's files for: those in the config, in the secrets file and in the
/// cloud's credentials. Secrets that this run generates are not among them.
pub(in crate::session) struct KnownSecrets {
    /// The run's inputs, kept so that the cloud's credentials can be read when first needed.
    plan: Plan,
    /// The secret values of the config and of the secrets file.
    values: Vec<Value>,
    /// The searcher for `values` and the cloud's credentials. It is built at the first search, so
    /// the credentials are not read before that.
    censor: OnceLock<Censor>,
}

impl KnownSecrets {
    pub(in crate::session) fn new(plan: &Plan, config_secrets: &[String], store: &Store) -> Self {
        let public = public_identity();
        let is_secret =
            |name: &str| !name.ends_with(".crt") && !public.iter().any(|public| public == name);
        let real = config_secrets
            .iter()
            .filter(|secret| !install_config::is_example_pull_secret(secret));
        let identity = store.identity().filter(|(name, _)| is_secret(name));
        let identity = identity.map(|(_, entry)| entry.clone());
        Self {
            plan: plan.clone(),
            values: real.cloned().map(Value::from).chain(identity).collect(),
            censor: OnceLock::new(),
        }
    }

    /// Returns a [`Censor`] that finds and hides these secrets. The first call reads the cloud's
    /// credentials.
    pub(in crate::session) fn censor(&self) -> &Censor {
        self.censor.get_or_init(|| Censor::of_values(self.values()))
    }

    /// Returns the secret values, including the cloud's credentials.
    pub(in crate::session) fn values(&self) -> Vec<Value> {
        let mut values = self.values.clone();
        values.push(secret_credentials(&self.plan).into());
        values
    }

    /// Whether a file's content, `bytes`, holds one of these secrets that is too distinctive to be
    /// there by chance.
    pub(in crate::session) fn are_repeated_in(&self, bytes: &[u8]) -> bool {
        self.censor()
            .certainly_holds_a_secret(&yaml::decode(bytes).unwrap_or_default())
    }

    /// Whether a file holds a known secret, a private key, a Secret or a bootstrap token. If the
    /// file is user-data or has a MachineConfig, the files that it writes are searched too.
    pub(in crate::session) fn finds_any_secret(&self, bytes: &[u8]) -> bool {
        let is_in_text = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            holds_a_secret(bytes)
                || has_bootstrap_token(&text)
                || self.censor().certainly_holds_a_secret(&text)
        };
        let by_user_data = Contents::of(bytes).unwrap_or_default().files.into_values();
        let mut written = by_user_data.chain(machine_config_files(bytes));
        is_in_text(bytes) || written.any(|file| is_in_text(&file.content.unwrap_or_default()))
    }
}

/// Whether the user-data in `bytes` writes a file on the node whose mode or content marks it as
/// secret. Commands, which [`Contents`] lists under names without a leading slash, do not count.
fn writes_a_private_file(bytes: &[u8]) -> bool {
    let mut files = Contents::of(bytes).unwrap_or_default().files.into_iter();
    files.any(|(path, file)| {
        path.starts_with('/') && is_secret_on_node(file.mode, &file.content.unwrap_or_default())
    })
}

impl SecretSearch for KnownSecrets {
    /// Whether the user has put a secret into a generated file, by an edit, a patch or
    /// `extraManifests`. Files that the user has not changed are not searched: text that the
    /// program itself puts into a public file is not secret, even if a password equals it.
    fn finds_secret_in(&self, file: &FileReport) -> bool {
        let result = file.result().unwrap_or_default();
        let generated = file.generated().unwrap_or_default();
        if file.has_label(CUSTOMIZED) {
            return self.finds_any_secret(result)
                || generated != result && self.finds_any_secret(generated);
        }
        file.edit == Edit::Edited
            && (self.finds_any_secret(result) && !self.finds_any_secret(generated)
                || writes_a_private_file(result) && !writes_a_private_file(generated))
    }
}

impl fmt::Debug for KnownSecrets {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("KnownSecrets")
            .finish_non_exhaustive()
    }
}
