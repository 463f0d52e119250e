//! The check stage: registered checks that look at the files as a run would leave them.
//!
//! The stage runs after every file is generated, patched and merged with the user's edits, and
//! before anything is written. So a check sees the same object whether it came from the config, a
//! patch, a hand edit, an added file or an import. Checks run on every run, since their warnings
//! must be repeated.
//!
//! To add a check, write a function beside its subject and register it there:
//!
//! ```text
//! check!(unused_role, if |plan| plan.is_openshift());
//!
//! fn unused_role(result: &RunResult) -> Vec<Diagnostic> {
//!     for (manifest, config) in result.objects::<MachineConfig>() { ... }
//! }
//! ```

use super::manifests::split::{Manifest, split};
use crate::foundation::plan::Plan;
use asset_graph::{Diagnostic, FileReport, Outcome, inventory};
use serde::de::DeserializeOwned;
use std::{cell::OnceCell, cmp::Reverse, collections::BTreeMap};

/// One registered check. [`check!`] and [`check_each_file!`] make it.
pub(crate) struct Check {
    /// The path of its function. Checks are sorted by it, since the linker gives them no order.
    pub(crate) name: &'static str,
    /// Whether the check concerns this plan.
    pub(crate) applies: fn(&Plan) -> bool,
    /// Returns the check's warnings and errors.
    pub(crate) run: fn(&RunResult) -> Vec<Diagnostic>,
}
inventory::collect!(Check);

/// Registers a function as a check, for every plan or for those that meet a condition.
///
/// The function takes a [`RunResult`], and returns an `Option` or a `Vec` of diagnostics.
macro_rules! check {
    ($function:ident) => {
        $crate::shared::checks::check!($function, if |_| true);
    };
    ($function:ident, if $applies:expr) => {
        $crate::shared::checks::check!(@submit $function, $applies, |result| {
            Vec::from_iter($function(result))
        });
    };
    (@submit $function:ident, $applies:expr, $run:expr) => {
        asset_graph::inventory::submit!($crate::shared::checks::Check {
            name: concat!(module_path!(), "::", stringify!($function)),
            applies: $applies,
            run: $run,
        });
    };
}

/// Registers a function as a check of each generated file. The diagnostic is blamed on that file.
///
/// The function takes the [`Plan`] and a [`FileReport`], and returns an `Option<Diagnostic>`.
macro_rules! check_each_file {
    ($function:ident) => {
        $crate::shared::checks::check!(@submit $function, |_| true, |result| {
            result.check_each_file($function)
        });
    };
}
pub(crate) use {check, check_each_file};

/// A kind of Kubernetes object, with the fields that a check reads.
pub(crate) trait Object: DeserializeOwned {
    /// The value of its `kind` field.
    const KIND: &'static str;
}

/// What a check looks at: the plan, and the files as the run would leave them.
pub(crate) struct RunResult<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) outcome: &'a Outcome,
    /// Every generated and added file in the manifest folders, by path.
    manifest_files: BTreeMap<&'a str, ManifestText<'a>>,
}

/// The final content of one file of manifests. It is parsed only if a check asks for its objects,
/// since a directory may have thousands.
struct ManifestText<'a> {
    bytes: &'a [u8],
    text: OnceCell<String>,
    /// `None` if the file cannot be parsed. The asset that ships the manifests reports that.
    objects: OnceCell<Option<Vec<Manifest>>>,
}

/// Runs every registered check, and returns their warnings and errors.
pub(crate) fn run_all(plan: &Plan, outcome: &Outcome) -> Vec<Diagnostic> {
    let result = RunResult::new(plan, outcome);
    let mut checks: Vec<&Check> = inventory::iter::<Check>.into_iter().collect();
    // In descending order, the general checks of `shared` come before those of `distributions`.
    checks.sort_by_key(|check| Reverse(check.name));
    checks.retain(|check| (check.applies)(plan));
    checks
        .iter()
        .flat_map(|check| (check.run)(&result))
        .collect()
}

impl<'a> RunResult<'a> {
    fn new(plan: &'a Plan, outcome: &'a Outcome) -> Self {
        let settled = outcome.files.iter().filter(|file| file.is_settled());
        let generated = settled.filter_map(|file| Some((file.path.as_str(), file.result()?)));
        let files = outcome.added_files().iter().chain(generated);
        let manifest_files = files
            .filter(|(path, _)| plan.is_manifest_path(path))
            .map(|(path, bytes)| (path, ManifestText::new(bytes)))
            .collect();
        Self {
            plan,
            outcome,
            manifest_files,
        }
    }

    /// Returns the report of the generated file at a path.
    pub(crate) fn file(&self, path: &str) -> Option<&'a FileReport> {
        let files = &self.outcome.files;
        let index = files.binary_search_by(|file| file.path.as_str().cmp(path));
        files.get(index.ok()?)
    }

    /// Returns the objects in one file of manifests. A deleted file has none. The result is `None`
    /// if the file's final content is not known or cannot be parsed.
    pub(crate) fn manifests_in(&self, path: &str) -> Option<&[Manifest]> {
        match self.manifest_files.get(path) {
            Some(file) => file.objects(path),
            None => self
                .file(path)
                .is_none_or(FileReport::is_settled)
                .then_some(&[]),
        }
    }

    /// Returns the objects of each file whose text has one of these words, in the order of the paths.
    pub(crate) fn manifests_mentioning(&self, words: &[&str]) -> impl Iterator<Item = &Manifest> {
        self.manifest_files
            .iter()
            .filter(move |(_, file)| words.iter().any(|word| file.text().contains(word)))
            .flat_map(|(path, file)| file.objects(path).unwrap_or_default())
    }

    /// Returns every object of one kind, each with the manifest that says where it is written.
    /// An object that does not fit the type is skipped.
    pub(crate) fn objects<T: Object>(&self) -> Vec<(&Manifest, T)> {
        let read = |manifest: &Manifest| {
            serde_json::from_value(yaml::documents(&manifest.text).ok()?.pop()?).ok()
        };
        self.manifests_mentioning(&[T::KIND])
            .filter(|manifest| manifest.id.kind == T::KIND)
            .filter_map(|manifest| Some((manifest, read(manifest)?)))
            .collect()
    }

    /// Applies a check to each generated file. [`check_each_file!`] calls this.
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

impl<'a> ManifestText<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            text: OnceCell::new(),
            objects: OnceCell::new(),
        }
    }

    fn text(&self) -> &str {
        self.text
            .get_or_init(|| yaml::decode(self.bytes).unwrap_or_default())
    }

    fn objects(&self, path: &str) -> Option<&[Manifest]> {
        self.objects
            .get_or_init(|| split(path, self.bytes).ok())
            .as_deref()
    }
}
