//! Evaluates one asset: takes its output from the cache or the secrets file, or generates it, and
//! merges its files with the user's edits.

use crate::{
    bytes::Bytes,
    error::{Error, Result, guard::Guard},
    fingerprint::Fingerprint,
    graph::{
        dag::Work,
        files::{FileEntry, Files, FolderEdits, Listing},
        job::{AnyOutput, Job, Lifecycle, Outputs, downcast},
    },
    paths::is_plain_relative,
    run::{
        context::{AssetResult, Run, Status},
        report::FileReport,
        request::Rotate,
    },
    store::cache::{AssetRecord, FileRecord},
};
use diagnostic::Diagnostic;
use petgraph::graph::NodeIndex;
use std::{collections::BTreeMap, sync::atomic::Ordering, time::Instant};

impl AssetResult {
    /// Returns the asset's files with the user's edits merged in, as they will be on disk and as
    /// dependent assets see them.
    fn reconciled_files(&self) -> Files {
        let present = self.files.iter().filter_map(|file| {
            Some((
                file.path.clone(),
                FileEntry::new(file.result.clone()?, file.secret),
            ))
        });
        Files {
            by_path: present.collect(),
            labels: self.record.labels.clone(),
        }
    }
}

impl Outputs for Run<'_> {
    fn output(&self, node: NodeIndex) -> Result<&AnyOutput> {
        let output = self.slots[node.index()].output.get_or_init(|| {
            match self
                .result(node)
                .filter(|result| result.record.files.is_some())
            {
                Some(result) => Ok(Box::new(result.reconciled_files())),
                None => self.generate(node).map_err(Box::new),
            }
        });
        output.as_ref().map_err(|error| Error::clone(error))
    }
}

impl Run<'_> {
    /// Evaluates the asset at `node`, whose parents must have been evaluated already. Records, logs
    /// and returns its status.
    pub(super) fn visit(&self, node: NodeIndex) -> &Status {
        let asset = &self.graph.dag[node];
        let _span = tracing::debug_span!("asset", name = asset.name).entered();
        let start = Instant::now();
        let status = self.slots[node.index()]
            .status
            .get_or_init(|| self.evaluate(node));
        let summary = match (status, asset.lifecycle) {
            (Status::Blocked, _) => "blocked",
            (Status::Failed(_), _) => "failed",
            (_, Lifecycle::Input) => "read",
            _ if self.was_generated(node) => "generated",
            (_, Lifecycle::Derived) => "cached",
            (_, Lifecycle::Identity | Lifecycle::Renewable) => "kept",
        };
        tracing::debug!(time = ?start.elapsed(), "{summary}");
        status
    }

    /// Computes the result of the asset at `node`. Returns `Blocked` instead if a parent did not
    /// succeed, or if the asset needs stored secrets that cannot be read.
    fn evaluate(&self, node: NodeIndex) -> Status {
        let is_kept = self.graph.dag[node].lifecycle.is_kept();
        if is_kept && self.lacks_identity() && !self.request.placeholders {
            return Status::Blocked;
        }
        let Some(inputs) = self.inputs(node) else {
            return Status::Blocked;
        };
        match self.compute(node, inputs) {
            Ok(result) => Status::Done(Box::new(result)),
            Err(error) => Status::Failed(error.into()),
        }
    }

    /// Returns whether the stored keys and IDs are unavailable, because the secrets file is
    /// missing, is unreadable or does not match `state/lock.json`.
    fn lacks_identity(&self) -> bool {
        self.guards.iter().any(Guard::identity_is_unreadable)
    }

    /// Returns one hash over the program's build ID and the fields and parents' outputs of the
    /// asset at `node`. Returns `None` if a parent has not finished successfully.
    fn inputs(&self, node: NodeIndex) -> Option<Fingerprint> {
        let mut parents = Vec::new();
        for parent in self.graph.parents(node) {
            parents.push((
                &self.graph.dag[parent].name,
                &self.result(parent)?.record.output,
            ));
        }
        let value_fingerprint = &self.graph.dag[node].value_fingerprint;
        Some(Fingerprint::of(&(
            &self.request.build,
            value_fingerprint,
            parents,
        )))
    }

    /// Takes the output of the asset at `node` from the cache or the secrets file, or generates it,
    /// and merges any files with the user's edits. `inputs` is the hash of all that the asset
    /// depends on.
    fn compute(&self, node: NodeIndex, inputs: Fingerprint) -> Result<AssetResult> {
        let asset = &self.graph.dag[node];
        let mut result = AssetResult::default();
        result.record.inputs = inputs;
        result.is_placeholder = self.request.placeholders
            && self.graph.parents(node).into_iter().any(|parent| {
                self.result(parent)
                    .is_some_and(|parent| parent.is_placeholder)
            });
        let Work::Job(job) = &asset.work else {
            let output = self.output(node)?;
            result.record.output = match asset.work {
                Work::Edits { .. } => Fingerprint::of(downcast::<FolderEdits>(output)?),
                _ => Fingerprint::of(downcast::<Listing>(output)?),
            };
            return Ok(result);
        };

        let mut output = match (asset.lifecycle, self.unchanged(node, &result.record.inputs)) {
            (Lifecycle::Identity | Lifecycle::Renewable, _) if self.lacks_identity() => {
                self.public_or_placeholder(node, job.as_ref(), &mut result)?
            }
            (Lifecycle::Identity | Lifecycle::Renewable, _) => {
                self.keep_or_replace(node, job.as_ref(), &mut result)?
            }
            (Lifecycle::Derived, Some(record)) if record.files.is_none() => {
                result.record = record.clone();
                return Ok(result);
            }
            (Lifecycle::Derived, Some(record)) => match self.files_from_bases(record) {
                Some(files) => Box::new(files),
                None => self.generate(node)?,
            },
            (Lifecycle::Derived, None) | (Lifecycle::Input, _) => self.generate(node)?,
        };
        if let Some(files) = output.downcast_mut::<Files>() {
            self.reconcile(files, &mut result)?;
        }
        result.record.output = job.fingerprint(&output)?;
        result.record.parts = job.parts(&output)?;
        // An output of files is not kept, since few are read by a child and `output` can rebuild
        // them. It cannot in a run with placeholders, whose reports leave out what was generated.
        if result.record.files.is_none() || self.request.placeholders {
            self.slots[node.index()].output.get_or_init(|| Ok(output));
        }
        Ok(result)
    }

    /// Produces the output of `node` without looking at the cache: calls the asset's `generate`, or
    /// reads the user's added or edited files in a folder.
    fn generate(&self, node: NodeIndex) -> Result<AnyOutput> {
        let asset = &self.graph.dag[node];
        self.slots[node.index()]
            .generated
            .store(true, Ordering::Relaxed);
        match &asset.work {
            Work::Job(job) => job.generate(self),
            Work::Edits {
                folder,
                lists_unedited,
            } => Ok(Box::new(self.reconciler.edits(folder, *lists_unedited)?)),
            Work::Listing(folder) => Ok(Box::new(self.reconciler.list(folder)?)),
            Work::Unplanned => Err(Error::failed(format!("{} was not planned", asset.name))),
        }
    }

    /// Rebuilds an asset's cached files from their copies in `state/base/`, so that it need not be
    /// generated. Returns `None` if a copy is missing or does not match its hash in `record`.
    fn files_from_bases(&self, record: &AssetRecord) -> Option<Files> {
        let mut files = Files {
            by_path: BTreeMap::new(),
            labels: record.labels.clone(),
        };
        for (path, recorded) in record.files.as_ref()? {
            let base = self.store.base(path, None).ok()??;
            if base.fingerprint() != recorded.content {
                return None;
            }
            files
                .by_path
                .insert(path.clone(), FileEntry::new(base, recorded.secret));
        }
        Some(files)
    }

    /// Returns an output for a key or ID asset when the secrets file cannot be read. Uses the copy
    /// in `state/lock.json` if there is one. Otherwise generates a throwaway value, and marks
    /// `result` as depending on one.
    fn public_or_placeholder(
        &self,
        node: NodeIndex,
        job: &dyn Job,
        result: &mut AssetResult,
    ) -> Result<AnyOutput> {
        let name = &self.graph.dag[node].name;
        if let Some(lock) = &self.store.lock
            && let Some(output) = lock.public.get(name).and_then(|entry| job.load(entry))
        {
            return Ok(output);
        }
        result.is_placeholder = true;
        self.generate(node)
    }

    /// Returns the stored output of the asset at `node` from the secrets file. If its entry is
    /// absent, being rotated or due for renewal, generates a new output, and puts the new entry in
    /// `result`.
    fn keep_or_replace(
        &self,
        node: NodeIndex,
        job: &dyn Job,
        result: &mut AssetResult,
    ) -> Result<AnyOutput> {
        let asset = &self.graph.dag[node];
        let entry = self.secrets.identity.get(&asset.name);
        let is_rotated = match &self.request.rotate {
            Rotate::Nothing => false,
            Rotate::Named(names) => entry.is_some() && names.contains(&asset.name),
            Rotate::All => true,
        };
        if is_rotated {
            result.reason = Some("rotated".into());
        } else if let Some(entry) = entry {
            result.reason = match (job.load(entry), asset.lifecycle) {
                (Some(kept), Lifecycle::Renewable) => match job.renewal(&kept, self)? {
                    None => return Ok(kept),
                    reason => reason,
                },
                (Some(kept), _) => return Ok(kept),
                (None, Lifecycle::Renewable) => Some("damaged".into()),
                (None, _) => {
                    let path = self.store.secrets.path.clone();
                    return Err(Guard::DamagedSecrets { path }.into());
                }
            };
        }
        let output = self.generate(node)?;
        let saved = job.save(&output)?;
        if saved.is_null() && entry.is_none() {
            result.reason = None;
        } else {
            result.entry = Some(saved);
        }
        Ok(output)
    }

    /// Merges each generated file with the user's edits. Afterwards `files` has what will be on
    /// disk, and `result` has a report for each file.
    fn reconcile(&self, files: &mut Files, result: &mut AssetResult) -> Result<()> {
        let mut records = Vec::new();
        let has_placeholder_parent = result.is_placeholder;
        for (path, mut file) in std::mem::take(&mut files.by_path) {
            check_output(&path, &file)?;
            records.push((
                path.clone(),
                FileRecord {
                    content: file.bytes.fingerprint(),
                    secret: file.secret,
                },
            ));
            file.secret = file.secret || self.is_confidential(&file.bytes);
            let mut report = self.reconciler.reconcile(&path, Some(&file))?;
            report.labels = files.labels.get(&path).cloned().unwrap_or_default();
            let search = self.request.secret_search.as_ref().filter(|_| !file.secret);
            if search.is_some_and(|search| search.finds_secret_in(&report)) {
                file.secret = true;
                report = FileReport {
                    labels: report.labels,
                    ..self.reconciler.reconcile(&path, Some(&file))?
                };
            }
            let content = report.result.clone();
            if has_placeholder_parent || self.request.placeholders && file.secret {
                result.is_placeholder = true;
                report.forget_result();
            }
            if let Some(bytes) = content {
                files
                    .by_path
                    .insert(path, FileEntry::new(bytes, file.secret));
            }
            result.files.push(report);
        }
        result.record.files = Some(records);
        result.record.labels = files.labels.clone();
        Ok(())
    }

    /// Returns whether `bytes` contain one of the secret strings in the request's `confidential`
    /// list.
    fn is_confidential(&self, bytes: &Bytes) -> bool {
        let mut texts = self.request.confidential.iter();
        texts.any(|text| String::from_utf8_lossy(bytes).contains(text))
    }
}

/// Fails if a generated file's `path` lies outside the output directory or in `state/`, or if the
/// file is larger than [`yaml::MAX_FILE_BYTES`].
fn check_output(path: &str, file: &FileEntry) -> Result<()> {
    if !is_plain_relative(path) || path.starts_with("state/") {
        return Err(Error::failed(format!("an asset may not write {path}")));
    }
    // The next run could not read a larger file.
    if file.bytes.len() as u64 > yaml::MAX_FILE_BYTES {
        let problem = format!(
            "would be larger than the limit of {} MiB",
            yaml::MAX_FILE_BYTES >> 20
        );
        return Err(
            Diagnostic::error(problem, "reduce the content that is embedded in this file")
                .in_file(path)
                .into(),
        );
    }
    Ok(())
}
