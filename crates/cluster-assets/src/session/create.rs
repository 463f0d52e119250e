//! The session's methods that write to the install directory.

use super::{
    ca_expiry,
    expiry::Expiry,
    generate::secret_places,
    git::secret_files::{Scope, SecretFiles, ignore_new_identity},
    open::Session,
    options::Choices,
    paths,
};
use crate::foundation::{history::Remembered, plan::Plan};
use asset_graph::{Encrypted, FileReport, Outcome, Result, Rotate, create_folders};
use install_config::Lint;
use std::{path::PathBuf, thread};

/// What [`Session::create`] has done.
pub struct Created {
    /// The plan of the run.
    pub plan: Plan,
    /// What became of each file.
    pub outcome: Outcome,
    /// The folder with the backups of the edits and keys that the run replaced, if there are any.
    pub backups: Option<PathBuf>,
    /// The path of the secrets file, if this run created it.
    pub new_identity: Option<PathBuf>,
    /// The user's manifests that this run has told git to ignore, since they hold a secret.
    pub ignored_manifests: Vec<String>,
    /// The generated certificate that expires first.
    pub expiry: Option<Expiry>,
    /// Whether the run first completed an interrupted one. Those changes are not in `outcome`.
    pub was_interrupted: bool,
}

impl Session<'_> {
    /// Brings the directory up to date: generates, checks and commits. After an error, nothing has
    /// been written.
    pub fn create(mut self, choices: &Choices) -> Result<Created> {
        let mut outcome = self.dry_run(choices)?;
        self.record_ca_expiry(&mut outcome, &choices.rotate);
        self.add_summary(&mut outcome)?;
        let (secret_files, ignored_manifests) = self.keep_secrets_from_git(&mut outcome)?;
        let scope = self.git_scope(&outcome, &secret_files)?;

        // The search for certificates takes as long as the checks, so it runs beside them.
        let mut expiry = None;
        thread::scope(|threads| {
            threads.spawn(|| expiry = Expiry::first(&outcome, FileReport::result));
            self.check(&outcome, &secret_files, scope)
        })?;
        Expiry::refuse_if_past(expiry.as_ref(), self.plan.now)?;
        self.reporter.refuse_denied_warnings()?;

        let new_identity = self.prepare_secrets_file(&outcome)?;
        let was_interrupted = self.store.was_interrupted();
        let backups = self.store.commit(&outcome)?;
        if scope == Scope::BeforeIgnoring {
            let programs = self.plan.environment.programs();
            let exposure = secret_files.exposure(&programs, Scope::AfterIgnoring);
            self.reporter.warn(exposure.warnings);
        }
        create_manifest_folders(&self.plan);
        Ok(Created {
            plan: self.plan,
            outcome,
            backups,
            new_identity,
            ignored_manifests,
            expiry,
            was_interrupted,
        })
    }

    /// Returns the files that [`Session::create`] would write, before the check stage. It fails on
    /// the first asset's error, or on conflicts.
    pub fn dry_run(&self, choices: &Choices) -> Result<Outcome> {
        let outcome = self.generate(choices)?;
        self.require_success(&outcome)?;
        Ok(outcome)
    }

    /// Moves the identity to `state/secrets.sops.json`, encrypted as the user's `.sops.yaml` says.
    pub fn encrypt(self) -> Result<Encrypted> {
        self.reporter.refuse_denied_warnings()?;
        self.store.encrypt(&secret_places())
    }

    /// Records when the cluster's first CA expires. The CAs exist only after the graph has run.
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

    /// Returns what git can be asked before the commit. If the commit adds ignore rules, git is
    /// asked about ignored files only afterwards.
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

    /// Returns the path of the secrets file if this run creates it. The directory's `.gitignore`
    /// cannot name a plain-text file outside it, so git is told to ignore that one first.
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
