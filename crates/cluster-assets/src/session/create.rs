//! The session's methods that write to the install directory.

use super::{
    ca_expiry,
    expiry::{Expiry, files_with_certificates},
    generate::secret_places,
    git::secret_files::{Scope, SecretFiles, ignore_new_identity},
    open::Session,
    options::{Choices, Listener, Options},
    paths,
};
use crate::{
    foundation::{history::Remembered, plan::Plan, targets::Targets},
    shared::checks,
};
use asset_graph::{Access, Encrypted, FileReport, Outcome, Result, Rotate, create_folders};
use install_config::Lint;
use serde::Deserialize;
use serde_json::json;
use std::path::PathBuf;

/// What [`Session::create`] has done.
pub struct Created {
    /// The run's inputs: the config, the options and the records of earlier runs.
    pub plan: Plan,
    /// What the run did to each generated file.
    pub outcome: Outcome,
    /// The folder with backups of the edited files and keys that the run replaced, or `None` if it
    /// made no backup.
    pub backups: Option<PathBuf>,
    /// The path of the secrets file, if this run created it.
    pub new_identity: Option<PathBuf>,
    /// The paths of the user's own manifests that this run has newly added to git's ignore rules,
    /// since they hold a secret.
    pub ignored_manifests: Vec<String>,
    /// The paths of the newly ignored files that butane or kubectl reads. They are listed apart,
    /// since they cannot be encrypted.
    pub ignored_sources: Vec<String>,
    /// The generated certificate or bootstrap token that expires first, if there is any.
    pub expiry: Option<Expiry>,
    /// Whether the run began by finishing the writes of an interrupted earlier run. Those writes
    /// are not listed in `outcome`.
    pub was_interrupted: bool,
}

impl<'a> Session<'a> {
    /// Opens a session for a dry run in a directory that has no config yet, and need not exist.
    /// `files`, pairs of a path and its content, are read as if they were in the directory.
    pub fn for_dry_run_with(
        options: &Options,
        files: Vec<(String, Vec<u8>)>,
        targets: Targets,
        listener: &'a dyn Listener,
    ) -> Result<Self> {
        let mut store = options.open_store(Access::DryRun)?;
        store.supply(files)?;
        Self::with_store(store, options, Access::DryRun, targets, None, listener)
    }

    /// Brings the install directory up to date: generates the files, checks them, and writes them.
    /// If generating or checking fails, nothing is written.
    ///
    /// In a session opened with [`Access::DryRun`], it stops after the checks and writes nothing.
    pub fn create(mut self, choices: &Choices) -> Result<Created> {
        let mut outcome = self.dry_run(choices)?;
        self.record_ca_expiry(&mut outcome, &choices.rotate);
        self.add_summary(&mut outcome)?;
        let (secret_files, ignored_manifests) = self.keep_secrets_from_git(&mut outcome)?;
        let (ignored_sources, ignored_manifests) = self.split_by_reader(ignored_manifests);
        let scope = self.git_scope(&outcome, &secret_files)?;
        let is_dry_run = self.store.is_dry_run();
        let is_content_clean = self.check(&outcome, &secret_files, scope)?;
        let circumstances = checks::circumstances(&self.plan);
        let expiry = match outcome.last_check(&circumstances).map(Option::deserialize) {
            Some(Ok(expiry)) => expiry,
            _ => Expiry::first(files_with_certificates(&outcome), FileReport::result),
        };
        if is_content_clean {
            outcome.mark_checked(&circumstances, json!(expiry));
        }
        Expiry::refuse_if_past(expiry.as_ref(), self.plan.now)?;
        self.reporter.refuse_denied_warnings()?;

        let was_interrupted = self.store.was_interrupted();
        let (mut new_identity, mut backups) = (None, None);
        if !is_dry_run {
            new_identity = self.prepare_secrets_file(&outcome)?;
            backups = self.store.commit(&outcome)?;
            if scope == Scope::BeforeIgnoring {
                let programs = self.plan.environment.programs();
                let exposure = secret_files.exposure(&programs, Scope::AfterIgnoring);
                self.reporter.warn(exposure.warnings);
            }
            create_manifest_folders(&self.plan);
        }
        Ok(Created {
            plan: self.plan,
            outcome,
            backups,
            new_identity,
            ignored_manifests,
            ignored_sources,
            expiry,
            was_interrupted,
        })
    }

    /// Generates in memory the files that [`Session::create`] would write, without running the
    /// checks on them. Fails if a file cannot be generated, if the stored keys cannot be used, or
    /// if the user's edits conflict with generated changes.
    pub fn dry_run(&self, choices: &Choices) -> Result<Outcome> {
        let outcome = self.generate(choices)?;
        self.require_success(&outcome)?;
        Ok(outcome)
    }

    /// Encrypts the secrets file with sops, as the user's `.sops.yaml` says, and moves it to
    /// `state/secrets.sops.json`.
    pub fn encrypt(self) -> Result<Encrypted> {
        self.reporter.refuse_denied_warnings()?;
        self.store.encrypt(&secret_places())
    }

    /// Adds the earliest expiry of the cluster's CAs to `outcome`, to be saved in
    /// `state/lock.json`. This is a separate step because the CAs exist only after generation.
    fn record_ca_expiry(&mut self, outcome: &mut Outcome, rotate: &Rotate) {
        self.plan.ca_expiry = ca_expiry::after_run(&self.plan, outcome, rotate);
        let remembered = Remembered {
            ca_expiry: self.plan.ca_expiry,
            ..Remembered::default()
        };
        for (key, value) in remembered.to_map() {
            outcome.remember(&key, value);
        }
    }

    /// Chooses what to ask git about the files with secrets before the run writes. If the run will
    /// add ignore rules, the question of which files are ignored must wait until afterwards.
    fn git_scope(&self, outcome: &Outcome, secret_files: &SecretFiles) -> Result<Scope> {
        let dir = paths::resolve(&self.plan.dir)?;
        let programs = self.plan.environment.programs();
        let adds_rules = !secret_files.are_outside_git()
            && (self.store.changes_gitignore(outcome)?
                || secret_files.has_exposed_file_outside(&dir, &programs));
        Ok(if adds_rules {
            Scope::BeforeIgnoring
        } else {
            Scope::All
        })
    }

    /// Returns the path of the secrets file if this run will create it, or else `None`. If the new
    /// file is unencrypted and outside the install directory, where `.gitignore` cannot name it,
    /// this also adds it to git's exclude list.
    fn prepare_secrets_file(&self, outcome: &Outcome) -> Result<Option<PathBuf>> {
        let path = self.store.secrets_path();
        if !outcome.has_identity() || path.exists() {
            return Ok(None);
        }
        let dir = paths::resolve(&self.plan.dir)?;
        if !path.starts_with(&dir)
            && !self.store.encrypts_secrets()
            && !self.reporter.allows(Lint::SecretInGit)
        {
            ignore_new_identity(&dir, path, &self.plan.environment.programs())?;
        }
        Ok(Some(path.into()))
    }
}

/// Creates the folders for the user's manifests. They are only a convenience, so a failure does not
/// fail the run.
fn create_manifest_folders(plan: &Plan) {
    for folder in plan.manifest_folders() {
        let folder = plan.dir.join(folder);
        if let Err(error) = create_folders(&folder) {
            tracing::info!("cannot create {}: {error}", folder.display());
        }
    }
}
