//! Applies the config's `patches` to a file's objects, before any hand edit is merged.
//!
//! Patches and objects are both frozen (see [`yaml::freeze`]): a scalar that YAML readers disagree
//! on, such as `1.10` or `NO`, is replaced by a placeholder, so that it is written out unchanged.

mod apply;
mod change;
pub(crate) mod checks;
mod set;
pub(crate) mod targets;

pub(crate) use set::{PatchSet, selects};

use super::notation::Notation;
use crate::foundation::{inputs::InstallConfig, plan::Plan};
use asset_graph::{Asset, Error, Files, Result, Values};
use serde_json::Value;

/// The internal tag of a generated file that has content from the user, through a patch or
/// `extraManifests`. Such files are searched for secrets.
pub(crate) const CUSTOMIZED: &str = "customized";

/// The asset whose output is the config's patches. Manifests depend on it and not on the whole
/// config, so that a change to another field does not make them all stale.
#[derive(Hash)]
pub struct Patches;

impl Asset for Patches {
    type Plan = Plan;
    type Output = PatchSet;
    type Parents = (InstallConfig,);

    fn name(&self) -> String {
        "patches".into()
    }

    fn parents(&self, plan: &Plan) -> Self::Parents {
        (InstallConfig::of(plan),)
    }

    fn generate(&self, (config,): Values<'_, Self>) -> Result<PatchSet> {
        Ok(PatchSet::new(&config.patches))
    }
}

/// Returns `patch-INDEX`, the internal tag put on each file that the config's `patches[index]` has
/// changed or deleted.
pub(crate) fn label(index: usize) -> String {
    format!("patch-{index}")
}

/// Returns the internal tag put on each file with a MachineSet that the config's `patches[index]`
/// has changed or deleted. Checks need it, since a deleted file has no `kind` left to read.
pub(crate) fn machine_set_label(index: usize) -> String {
    format!("patch-{index}-machine-set")
}

/// The YAML documents of one manifest file, after the config's patches have been applied.
pub(crate) struct Patched {
    /// The file's documents, with the placeholders of [`yaml::freeze`]. A document that a patch has
    /// deleted is null.
    pub(crate) documents: Vec<Value>,
    /// The indexes in the config's `patches` of those that matched an object in this file.
    applied: Vec<usize>,
    /// Whether the file had a MachineSet before it was patched.
    is_machine_set: bool,
}

impl PatchSet {
    /// Applies each patch whose `target` matches `path` to that file's `documents`. If
    /// `is_required`, a patch fails if it empties the file, or adds or removes one of kubeadm's
    /// main documents.
    pub(crate) fn apply(
        &self,
        path: &str,
        mut documents: Vec<Value>,
        is_required: bool,
    ) -> Result<Patched> {
        let is_machine_set = documents
            .iter()
            .any(|object| object["kind"] == "MachineSet");
        let applied = apply::apply_all(self, path, &mut documents, is_required)?;
        Ok(Patched {
            documents,
            applied,
            is_machine_set,
        })
    }
}

impl Patched {
    /// Returns whether the file has no object, and so is not written.
    pub(super) fn is_left_out(&self) -> bool {
        self.documents.iter().all(Value::is_null)
    }

    /// Returns whether any patch matched an object in the file, even if no value changed.
    pub(super) fn is_changed(&self) -> bool {
        !self.applied.is_empty()
    }

    /// Returns `files` with the file at `path` tagged by each patch that was applied to it (see
    /// [`label`]), so that checks can tell which patches were used.
    pub(super) fn add_labels(&self, mut files: Files, path: &str) -> Files {
        for index in &self.applied {
            files = files
                .with_label(path, &label(*index))
                .with_label(path, CUSTOMIZED);
            if self.is_machine_set {
                files = files.with_label(path, &machine_set_label(*index));
            }
        }
        files
    }

    /// Serializes the documents that no patch has deleted as one YAML text.
    pub(super) fn to_yaml(&self) -> Result<String> {
        let mut texts = Vec::new();
        for document in self.documents.iter().filter(|document| !document.is_null()) {
            texts.push(Notation::Yaml.write(document).map_err(Error::failed)?);
        }
        Ok(texts.join("---\n"))
    }
}
