//! [`RunResult`]: the final files of a run, as the checks read them.

use crate::{
    foundation::{parallel, plan::Plan},
    shared::manifests::{
        oc_mirror::{Install, Obstacle, is_in_place},
        split::{Manifest, split},
    },
};
use asset_graph::{Diagnostic, FileReport, Outcome};
use serde::de::DeserializeOwned;
use std::{cell::OnceCell, collections::BTreeMap};

/// The Kubernetes objects of each generated or user-added file in the manifest folders, by path.
/// Deleted files and those with a merge conflict are left out. `None` means that the file cannot be
/// parsed, which the `ShippedManifests` asset reports.
type ManifestFiles<'a> = BTreeMap<&'a str, Option<Vec<Manifest>>>;

/// A type into which [`RunResult::objects`] deserializes the Kubernetes objects of one kind. It
/// needs only the fields that its caller reads.
pub(crate) trait Object: DeserializeOwned {
    /// The `kind` of the Kubernetes objects that this type reads, such as `MachineConfig`.
    const KIND: &'static str;
}

/// The input of every check: the run's config and options, and the files as the run would write
/// them.
pub(crate) struct RunResult<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) outcome: &'a Outcome,
    /// The parsed manifests, on first use. An unchanged rerun does not need them.
    manifest_files: OnceCell<ManifestFiles<'a>>,
    /// What decides which of oc-mirror's objects are shipped, on first use.
    install: OnceCell<Install>,
}

impl<'a> RunResult<'a> {
    pub(super) fn new(plan: &'a Plan, outcome: &'a Outcome) -> Self {
        Self {
            plan,
            outcome,
            manifest_files: OnceCell::new(),
            install: OnceCell::new(),
        }
    }

    fn manifest_files(&self) -> &ManifestFiles<'a> {
        self.manifest_files.get_or_init(|| {
            let settled = self.outcome.files.iter().filter(|file| file.is_settled());
            let generated = settled.filter_map(|file| Some((file.path.as_str(), file.result()?)));
            let mut files = Vec::from_iter(self.outcome.added_files().iter().chain(generated));
            files.retain(|(path, _)| self.plan.is_manifest_path(path));
            let parsed = parallel::map(&files, |&(path, bytes)| (path, split(path, bytes).ok()));
            parsed.into_iter().collect()
        })
    }

    /// Returns what the run found and would do for the generated file at `path`, or `None` if that
    /// is not a generated file.
    pub(crate) fn file(&self, path: &str) -> Option<&'a FileReport> {
        let files = &self.outcome.files;
        let index = files.binary_search_by(|file| file.path.as_str().cmp(path));
        files.get(index.ok()?)
    }

    /// Returns the objects in one file of manifests. A deleted file has none. The result is `None`
    /// if the file's final content is not known or cannot be parsed.
    pub(crate) fn manifests_in(&self, path: &str) -> Option<&[Manifest]> {
        match self.manifest_files().get(path) {
            Some(objects) => objects.as_deref(),
            None => self
                .file(path)
                .is_none_or(FileReport::is_settled)
                .then_some(&[]),
        }
    }

    /// Returns every Kubernetes object that the cluster gets, ordered by path.
    pub(crate) fn all_objects(&self) -> impl Iterator<Item = &Manifest> {
        let objects = self.objects_with_obstacles();
        objects.filter_map(|(manifest, obstacle)| obstacle.is_none().then_some(manifest))
    }

    /// Returns every Kubernetes object in the manifest folders, each with what keeps it out of the
    /// install, if anything does.
    pub(crate) fn objects_with_obstacles(
        &self,
    ) -> impl Iterator<Item = (&Manifest, Option<Obstacle>)> {
        let objects = self.manifest_files().values().flatten().flatten();
        let install = self
            .install
            .get_or_init(|| Install::of(objects.clone(), is_in_place(&self.plan.config)));
        objects.map(|manifest| (manifest, install.obstacle(manifest)))
    }

    /// Returns each Kubernetes object of the kind `T::KIND`, both as a [`Manifest`], which has its
    /// file and line, and deserialized as `T`. Objects that fail to deserialize are skipped.
    pub(crate) fn objects<T: Object>(&self) -> Vec<(&Manifest, T)> {
        self.all_objects()
            .filter(|manifest| manifest.id.kind == T::KIND)
            .filter_map(|manifest| Some((manifest, T::deserialize(&manifest.value).ok()?)))
            .collect()
    }

    /// Calls `check` on each generated file, and returns the diagnostics, each with its file's path
    /// set. `check_each_file!` uses this.
    pub(crate) fn check_each_file(
        &self,
        check: impl Fn(&Plan, &FileReport) -> Option<Diagnostic>,
    ) -> Vec<Diagnostic> {
        let files = self.outcome.files.iter();
        files
            .filter_map(|file| Some(check(self.plan, file)?.in_file(&file.path)))
            .collect()
    }
}
