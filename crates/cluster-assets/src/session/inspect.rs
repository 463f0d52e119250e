//! What a session tells without writing.

use super::{
    censor::{Censor, HIDDEN},
    expiry::Expiry,
    git::Scope,
    options::Choices,
    patch_lints::writes_data,
    run::Session,
};
use crate::{
    foundation::{json::items_mut, pki_folder::is_missing_secret},
    shared::platforms::assets::CREDENTIALS,
};
use asset_graph::{Action, Error, FileReport, Guard, Outcome, Result};
use serde_json::Value;

const FREE_TEXT: [&str; 6] = [
    "merge",
    "jsonPatch",
    "preBootstrapCommands",
    "postBootstrapCommands",
    "kernelArguments",
    "kubeletExtraArgs",
];

/// What a rerun would do.
pub struct Preview {
    /// What would become of each file, as far as that can be told.
    pub outcome: Outcome,
    /// What would stop it, apart from conflicts.
    pub errors: Vec<Error>,
    /// Whether it would first complete an interrupted run.
    pub was_interrupted: bool,
    /// Shows what changes, without the secrets.
    pub censor: Censor,
    /// The first of our certificates to expire, in the files as they are on disk.
    pub expiry: Option<Expiry>,
}

/// What [`Session::validate`] has found.
pub struct Validation {
    /// Empty if the directory is valid.
    pub errors: Vec<Error>,
    /// Why a part could not be checked. A clone has neither the secrets nor a cloud's credentials.
    pub unchecked: Vec<Error>,
}

impl Session<'_> {
    /// The config with its bases and its defaults, and a mark in place of each secret.
    pub fn shown_config(&self) -> Value {
        let mut config = self.plan.config.without_secrets(&self.secrets);
        let censor = self.search.censor();
        for (patch, typed) in items_mut(&mut config, "/patches")
            .iter_mut()
            .zip(&self.plan.config.patches)
        {
            let whole = patch.to_string();
            let is_of_secret = writes_data(typed)
                || ["secret", "Secret", "cred", "\"/data"]
                    .iter()
                    .any(|word| whole.contains(word));
            for (_, change) in patch
                .as_object_mut()
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key == "merge" || *key == "jsonPatch")
            {
                if is_of_secret || censor.may_be_secret(&change.to_string()) {
                    *change = HIDDEN.into();
                }
            }
        }
        hide_in_free_text(&mut config, false, censor);
        config
    }

    /// What a rerun would do, as far as its errors let that be told.
    pub fn preview(&self, choices: &Choices) -> Result<Preview> {
        let outcome = self.run(choices)?;
        let refusal = self.review(&outcome, &self.holders(&outcome)?, Scope::All);
        let mut errors: Vec<Error> = outcome.guards.iter().cloned().map(Error::Guard).collect();
        for (_, error) in outcome.errors() {
            errors.push(self.reporter.locate(error.clone()));
        }
        let expiry = Expiry::first(&outcome, FileReport::on_disk);
        if outcome
            .files
            .iter()
            .all(|file| file.action() == Action::None)
        {
            errors.extend(Expiry::check(expiry.as_ref(), self.plan.now).err());
        } else {
            errors.extend(self.expired(&outcome));
        }
        errors.extend(refusal);
        Ok(Preview {
            censor: Censor::new(&self.secrets, &outcome, &self.plan.request().public),
            outcome,
            errors,
            expiry,
            was_interrupted: self.store.was_interrupted(),
        })
    }

    /// Finds what a run for the session's targets would refuse.
    pub fn validate(&self) -> Result<Validation> {
        let outcome = self.run(&Choices::default())?;
        let (mut errors, mut unchecked) = (Vec::new(), Vec::new());
        for guard in outcome.guards.iter().cloned() {
            let is_damaged = matches!(
                &guard,
                Guard::Undecryptable {
                    cause: programs::Error::Damaged(_),
                    ..
                }
            );
            let list = if guard.hides_identity() && !is_damaged {
                &mut unchecked
            } else {
                &mut errors
            };
            list.push(guard.into());
        }
        let mut found: Vec<(&str, &Error)> = outcome.errors().collect();
        if let Some(Err(error)) = self.plan.checked_pki() {
            found.push(("", error));
        }
        for (asset, error) in found {
            let is_excused =
                asset == CREDENTIALS || self.plan.lacks_secrets && is_missing_secret(error);
            let list = if is_excused {
                &mut unchecked
            } else {
                &mut errors
            };
            list.push(self.reporter.locate(error.clone()));
        }
        if outcome.errors().next().is_some() {
            errors.extend(self.manifests(&outcome).err());
        }
        errors.extend(self.expired(&outcome));
        let conflicts = outcome.conflicts();
        if !conflicts.is_empty() {
            errors.push(self.without_secrets(Error::Conflicts(conflicts)));
        }
        errors.extend(self.review(&outcome, &self.holders(&outcome)?, Scope::All));
        Ok(Validation { errors, unchecked })
    }

    /// The assets whose output is not what the last run recorded.
    pub fn stale_assets(&self) -> Result<Vec<String>> {
        Ok(self.run(&Choices::default())?.changed.into_iter().collect())
    }

    /// Only a run that has generated every file can tell that renewal would not mend it.
    fn expired(&self, outcome: &Outcome) -> Option<Error> {
        if outcome
            .files
            .iter()
            .any(|file| file.action() == Action::Unknown)
        {
            return None;
        }
        Expiry::check(
            Expiry::first(outcome, FileReport::result).as_ref(),
            self.plan.now,
        )
        .err()
    }
}

/// Patches, commands and arguments may repeat a password. Names and addresses are left alone, since a password
/// such as `master` would hide them all.
fn hide_in_free_text(value: &mut Value, is_free_text: bool, censor: &Censor) {
    match value {
        Value::String(text) if is_free_text && censor.may_be_secret(text) => *value = HIDDEN.into(),
        Value::Array(items) => {
            for item in items {
                hide_in_free_text(item, is_free_text, censor);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let is_free_text = is_free_text || FREE_TEXT.contains(&key.as_str());
                hide_in_free_text(field, is_free_text, censor);
            }
        }
        _ => {}
    }
}
