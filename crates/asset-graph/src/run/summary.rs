//! Gathers the results of a run's assets into one [`Outcome`].

use crate::{
    error::{Error, Result},
    graph::{
        files::{Files, Labels, Listing},
        job::Lifecycle,
    },
    migrations::{self, ReleaseBehavior},
    paths::{enclosing, is_plain_relative, is_within},
    run::{
        context::{AssetResult, Run, Status},
        guards,
        outcome::Outcome,
        report::{Edit, FileReport},
        request::Rotate,
    },
    secrets::identity::Secrets,
    state::lock::Lock,
    store::cache::Cache,
};
use diagnostic::Diagnostic;
use petgraph::graph::NodeIndex;
use programs::sops;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The name of the asset that writes each file, by the file's path.
type Claims<'a> = HashMap<String, &'a str>;

impl<'a> Run<'a> {
    /// Combines the assets' results into an [`Outcome`]. Also runs the checks that need the full
    /// list of files, such as that no two assets write the same path.
    pub(super) fn into_outcome(mut self) -> Result<Outcome> {
        let graph = self.graph;
        let is_complete = graph
            .dag
            .node_indices()
            .all(|node| self.result(node).is_some());
        let mut outcome = self.empty_outcome();
        let chains = self.note_changes(&mut outcome);

        let mut claims = Claims::new();
        let mut listings = Vec::new();
        for (name, node) in &graph.by_name {
            let slot = std::mem::take(&mut self.slots[node.index()]);
            match slot.status.into_inner() {
                Some(Status::Done(mut result)) => {
                    let chain = chains.get(node).map_or(&[][..], Vec::as_slice);
                    self.claim_files(
                        name,
                        std::mem::take(&mut result.files),
                        chain,
                        &mut claims,
                        &mut outcome.files,
                    )?;
                    outcome.add_result(name, graph.dag[*node].lifecycle, *result);
                }
                Some(Status::Failed(error)) => outcome.add_failure(name, *error),
                Some(Status::Blocked) | None => {}
            }
            if let Some(Ok(output)) = slot.output.into_inner()
                && let Ok(listing) = output.downcast::<Listing>()
            {
                listings.push(*listing);
            }
        }

        outcome.add_listings(listings, &claims);
        outcome
            .files
            .extend(self.unclaimed_files(&claims, is_complete)?);
        outcome.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        self.note_edits(&mut outcome);
        outcome.lock_files();
        outcome.lock_public_identity();
        outcome
            .guards
            .extend(guards::unwritable_secrets(self.store, &outcome));
        self.check_inputs_are_no_outputs(&outcome.files)?;
        if is_complete {
            self.check_resets(&outcome.files)?;
        }
        Ok(outcome)
    }

    /// Returns an [`Outcome`] with no asset's result in it yet. It starts with all stored keys and
    /// IDs, so that an entry that no asset uses any more stays in the secrets file.
    fn empty_outcome(&self) -> Outcome {
        let old = match &self.store.lock {
            Some(lock) if self.request.rotate != Rotate::All => lock.clone(),
            _ => Lock::default(),
        };
        let mut pins = old.pins;
        pins.extend(self.secrets.pins.clone());
        pins.extend(self.request.pins.clone());
        Outcome {
            files: Vec::new(),
            added: Vec::new(),
            skipped: Vec::new(),
            replaced: BTreeMap::new(),
            generated: BTreeSet::new(),
            changed: BTreeSet::new(),
            guards: self.guards.clone(),
            errors: BTreeMap::new(),
            secrets: Secrets {
                format: migrations::FORMAT,
                owner: self.request.owner.clone(),
                pins: pins.clone(),
                identity: self.secrets.identity.clone(),
            },
            lock: Lock {
                format: migrations::FORMAT,
                owner: self.request.owner.clone(),
                pins,
                targets: self.graph.targets.clone(),
                overrides: self.request.overrides.clone(),
                remembered: self.request.remembered.clone(),
                deleted: self.reconciler.deleted.clone(),
                private: BTreeSet::new(),
                behavior: ReleaseBehavior::CURRENT,
                ..old
            },
            cache: Cache {
                build: self.request.build.clone(),
                records: BTreeMap::new(),
                ignored_manifests: BTreeSet::new(),
                edited: BTreeMap::new(),
                checked: None,
            },
            last_checked: self.store.cache().checked.clone(),
            request: self.request.clone(),
            added_files: Files::new(),
            unmerged_files: BTreeMap::new(),
            inputs: Default::default(),
        }
    }

    /// Records in `outcome` which assets were generated and which have changed. Returns, for each
    /// asset whose files change, the list of causes from [`Run::why`].
    fn note_changes(&self, outcome: &mut Outcome) -> BTreeMap<NodeIndex, Vec<String>> {
        let mut chains = BTreeMap::new();
        for (name, node) in &self.graph.by_name {
            if self.was_generated(*node) {
                outcome.generated.insert(name.clone());
            }
            if self.has_changed(*node) {
                outcome.changed.insert(name.clone());
            }
            if self.result(*node).is_some_and(AssetResult::changes_files) {
                chains.insert(*node, self.why(*node));
            }
        }
        chains
    }

    /// Compares each file's edits with those that the last run left, and records this run's in the
    /// new cache.
    fn note_edits(&self, outcome: &mut Outcome) {
        let last = self.store.cache();
        for file in &mut outcome.files {
            let edited = file.disk.as_ref().filter(|_| file.was_edited);
            let edited = edited.map(|bytes| bytes.checksum());
            file.has_other_edits =
                !last.records.is_empty() && edited.as_ref() != last.edited.get(&file.path);
            if let Some(result) = &file.result
                && file.was_edited
                && !file.edit_has_ended()
            {
                outcome
                    .cache
                    .edited
                    .insert(file.path.clone(), result.checksum());
            }
        }
    }

    /// Records in `claims` that `asset` writes `files`, and moves them to `reports`, each with the
    /// reasons for its change, based on the asset's causes in `chain`. Fails if another asset
    /// writes one of the same paths.
    fn claim_files(
        &self,
        asset: &'a str,
        files: Vec<FileReport>,
        chain: &[String],
        claims: &mut Claims<'a>,
        reports: &mut Vec<FileReport>,
    ) -> Result<()> {
        for mut file in files {
            file.why = self.explain(&file, chain);
            if let Some(first) = claims.insert(file.path.clone(), asset) {
                return Err(Error::TwoOwners {
                    path: file.path,
                    first: first.into(),
                    second: asset.into(),
                });
            }
            reports.push(file);
        }
        Ok(())
    }

    /// Returns reports for the files that earlier runs generated and this run has not. If every
    /// asset succeeded (`is_complete`), they count as no longer generated. Otherwise they are
    /// marked as unknown, since an asset that did not finish may still generate them.
    fn unclaimed_files(&self, claims: &Claims, is_complete: bool) -> Result<Vec<FileReport>> {
        let mut last_labels = Labels::new();
        if !is_complete {
            for record in self.store.cache().records.values() {
                last_labels.extend(record.labels.clone());
            }
        }
        let mut files = Vec::new();
        for path in self
            .store
            .bases
            .paths()
            .filter(|path| !claims.contains_key(*path))
        {
            let mut file;
            if is_complete {
                file = self.reconciler.reconcile(path, None)?;
                file.why = vec!["no longer generated".into()];
            } else {
                file = self.reconciler.inspect(path, None)?;
                file.unknown = true;
                file.labels = last_labels.remove(path).unwrap_or_default();
            }
            files.push(file);
        }
        if is_complete {
            files.extend(self.secret_files_without_base(claims)?);
        }
        Ok(files)
    }

    /// Returns removal reports for the secret files that are no longer generated and whose copies
    /// in `state/base/` are gone. A file is included only if its recorded checksum shows it is
    /// unedited.
    fn secret_files_without_base(&self, claims: &Claims) -> Result<Vec<FileReport>> {
        let (store, mut files) = (self.store, Vec::new());
        let listed_folders: Vec<&str> = self.graph.listed_folders().collect();
        for path in store.checksums.secret_paths() {
            let is_candidate = !claims.contains_key(path)
                && !store.bases.contains(path)
                && is_plain_relative(path)
                && !listed_folders.iter().any(|folder| is_within(path, folder));
            if is_candidate
                && let Some(bytes) = store.read(path)?
                && store.checksums.was_secret(path, &bytes.checksum())
            {
                let mut file = FileReport::unchanged(path, None, Some(bytes), Edit::None, true);
                file.result = None;
                file.why = vec!["no longer generated".into()];
                files.push(file);
            }
        }
        Ok(files)
    }

    /// Fails if a path that the user asked to reset matches none of the generated `files`.
    fn check_resets(&self, files: &[FileReport]) -> Result<()> {
        let mut unmatched: BTreeSet<&str> = self.request.reset.iter().map(String::as_str).collect();
        for folder in files.iter().flat_map(|file| enclosing(&file.path)) {
            unmatched.remove(folder);
        }
        for path in &self.request.reset {
            if unmatched.contains(path.as_str()) {
                let problem = format!("cannot reset {path}: no generated file has this path");
                return Err(Diagnostic::error(
                    problem,
                    "use a path relative to the install directory",
                )
                .into());
            }
        }
        Ok(())
    }
}

impl Outcome {
    /// Records a finished asset's result in the outcome's new cache, secrets and `state/lock.json`.
    fn add_result(&mut self, name: &str, lifecycle: Lifecycle, result: AssetResult) {
        self.cache.records.insert(name.into(), result.record);
        if let Some(reason) = result.reason {
            self.replaced.insert(name.into(), reason);
        }
        // The guards have already compared a kept entry with the lock.
        let is_locked = result.entry.is_none() && self.lock.identity.contains_key(name);
        match result.entry {
            Some(Value::Null) => self.secrets.identity.remove(name),
            Some(entry) => self.secrets.identity.insert(name.into(), entry),
            None => None,
        };
        if lifecycle == Lifecycle::Identity
            && !is_locked
            && let Some(fingerprint) = self.secrets.fingerprint(name)
        {
            self.lock.identity.insert(name.into(), fingerprint);
        }
    }

    /// Records the error of the asset or the added file called `name`.
    fn add_failure(&mut self, name: &str, error: Error) {
        self.errors.insert(name.into(), error);
    }

    /// Records the files that the user has added, except those at a path that an asset writes
    /// (`claims`). A file that could not be decrypted is also recorded as an error.
    fn add_listings(&mut self, listings: Vec<Listing>, claims: &Claims) {
        for listing in listings {
            for (path, file) in listing.files.by_path {
                if !claims.contains_key(&path) {
                    self.added.push(path.clone());
                    self.added_files.by_path.insert(path, file);
                }
            }
            for (path, error) in listing.undecrypted {
                let problem = format!("is encrypted, and cannot be read: {error}");
                let mut diagnostic = Diagnostic::error(problem, sops::advice(&error));
                if !matches!(error, programs::Error::Damaged(_)) {
                    diagnostic = diagnostic.named("missing-secret");
                }
                self.add_failure(&path, diagnostic.in_file(&path).into());
                self.added.push(path);
            }
            self.skipped.extend(listing.skipped);
        }
    }

    /// Copies the secrets file's entries that the request declares `public` to the new
    /// `state/lock.json`.
    fn lock_public_identity(&mut self) {
        for name in &self.request.public {
            if let Some(entry) = self.secrets.identity.get(name) {
                self.lock.public.insert(name.clone(), entry.clone());
            }
        }
    }

    /// Records in the new `state/lock.json` which generated files the user has deleted, and which
    /// hold a secret.
    fn lock_files(&mut self) {
        let mut private = Vec::new();
        for file in &self.files {
            let is_deleted = file.edit == Edit::Deleted;
            if is_deleted {
                self.lock.deleted.insert(file.path.clone());
            } else {
                self.lock.deleted.remove(&file.path);
            }
            if file.secret && (file.result.is_some() || is_deleted) {
                private.push(file.path.clone());
            }
        }
        self.lock.private = BTreeSet::from_iter(private);
    }
}
