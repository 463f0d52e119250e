//! The user's own files that a run reads, and which of them hold a secret as plain text.

use super::{
    git::{Holders, Inputs},
    patch_lints,
    run::Session,
    setup,
};
use crate::{
    foundation::pki_folder::keys_in,
    shared::{manifests::extra, platforms::credentials},
};
use asset_graph::{Outcome, Result};
use install_config::{FILE_NAME, Lint};
use programs::sops;
use std::path::PathBuf;

impl Session<'_> {
    /// Has the commit tell git to ignore each secret input, and returns all files that hold a secret.
    pub(super) fn keep_secrets_from_git(&self, outcome: &mut Outcome) -> Result<Holders> {
        let mut inputs = self.inputs(outcome);
        let holders = self.holders_with(&inputs, outcome);
        inputs.extend(
            self.configs_with_secrets(outcome)
                .into_iter()
                .map(|path| (path, true)),
        );
        inputs.insert(
            self.store.secrets_path().into(),
            !self.store.encrypts_secrets(),
        );
        let is_allowed = self.reporter.allows(Lint::SecretInGit);
        for (path, is_secret) in inputs {
            outcome.note_input(setup::resolve(&path)?, is_secret && !is_allowed);
        }
        Ok(holders)
    }

    pub(super) fn holders(&self, outcome: &Outcome) -> Holders {
        self.holders_with(&self.inputs(outcome), outcome)
    }

    fn holders_with(&self, inputs: &Inputs, outcome: &Outcome) -> Holders {
        // Who allows secrets in git, as with git-crypt, means their successors too.
        let renews_keys =
            self.store.changes_keys(outcome) && !self.reporter.allows(Lint::SecretInGit);
        Holders::find(&self.plan, &self.store, inputs, outcome, renews_keys)
    }

    /// The config and its bases, the files that they refer to, keys, manifests and credentials.
    fn inputs(&self, outcome: &Outcome) -> Inputs {
        let plan = &self.plan;
        let mut inputs = Inputs::from([(plan.dir.join(FILE_NAME), false)]);
        let mut add = |path: PathBuf, is_secret| *inputs.entry(path).or_default() |= is_secret;
        for reference in &self.references {
            add(
                reference.path.clone(),
                reference.is_secret && !reference.is_encrypted,
            );
        }
        for folder in plan.pki_folder().into_iter().chain([plan.dir.join("tls")]) {
            for key in keys_in(&folder) {
                add(folder.join(key), true);
            }
        }
        let added = outcome.added_files();
        for (path, bytes) in added.iter() {
            let is_encrypted = added.is_secret(path);
            add(
                plan.dir.join(path),
                !is_encrypted && self.search.are_in(bytes),
            );
        }
        let credentials = credentials::possible_files(&plan.environment)
            .filter(|path| path.is_file())
            .filter_map(|path| Some((path.clone(), yaml::read_file(&path).ok()?)));
        for (path, bytes) in extra::sources(plan).into_iter().chain(credentials) {
            add(
                path,
                !sops::is_encrypted(&bytes) && self.search.are_in(&bytes),
            );
        }
        inputs
    }

    /// The config, or those of its bases, in which a secret is written. A user who allows
    /// `inline-secret` wants them in git.
    fn configs_with_secrets(&self, outcome: &Outcome) -> Vec<PathBuf> {
        if self.reporter.allows(Lint::InlineSecret) {
            return Vec::new();
        }
        let of_patches = patch_lints::fields_with_secrets(&self.plan, outcome);
        let fields = self.inline_secrets.iter().chain(&of_patches);
        fields.map(|field| self.reporter.file_of(field)).collect()
    }
}
