//! The checks on the config's `patches` that need the files to which they apply.

use super::label;
use crate::{
    foundation::plan::Plan,
    shared::checks::{RunResult, check},
};
use asset_graph::{Diagnostic, FileReport, Outcome};
use install_config::{Lint, Patch, PatchAction};
use serde_json::Value;

check!(unused_patches);

/// Warns of each patch that matches no object. Only a run that has generated everything can tell.
fn unused_patches(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    if plan.targets.is_empty()
        || outcome.errors().next().is_some()
        || !outcome.guards.is_empty() && !plan.lacks_secrets
    {
        return Vec::new();
    }
    let unused = (0..plan.config.patches.len()).filter(|index| !outcome.has_label(&label(*index)));
    let warning = Lint::PatchMatchesNothing.warning(
        "matches no generated object",
        "compare it, and its kind and name, with the files",
    );
    unused
        .map(|index| warning.clone().in_field(format!("patches[{index}].target")))
        .collect()
}

check!(secrets_in_patches, if |plan| !plan.config.patches.is_empty() && plan.is_in_git());

/// Warns of each patch that writes a secret, since git must then ignore the config.
fn secrets_in_patches(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let warning = Lint::InlineSecret.warning(
        "writes a secret, so git ignores this file, unless it tracks it already",
        "put the object into a file that sops encrypts, and list that in extraManifests",
    );
    let fields = fields_with_secrets(plan, outcome).into_iter();
    fields
        .map(|field| warning.clone().in_field(field))
        .collect()
}

/// Returns the path of the `merge` or `jsonPatch` field of each patch that writes a secret.
pub(crate) fn fields_with_secrets(plan: &Plan, outcome: &Outcome) -> Vec<String> {
    let mut fields = Vec::new();
    for (index, patch) in plan.config.patches.iter().enumerate() {
        let label = label(index);
        let is_of_secret = |file: &FileReport| file.has_label(&label) && file.is_secret();
        if holds_a_key(patch) || writes_data(patch) && outcome.files.iter().any(is_of_secret) {
            fields.push(format!("patches[{index}].{}", patch.action.field()));
        }
    }
    fields
}

fn holds_a_key(patch: &Patch) -> bool {
    match &patch.action {
        PatchAction::Merge(change) | PatchAction::JsonPatch(change) => {
            change.to_string().contains("PRIVATE KEY-----")
        }
        PatchAction::Delete => false,
    }
}

/// Whether a patch puts a value where a Secret or a ConfigMap has its content.
pub(crate) fn writes_data(patch: &Patch) -> bool {
    let is_data =
        |name: &str, value: &Value| ["data", "stringData"].contains(&name) && !value.is_null();
    match &patch.action {
        PatchAction::Merge(fields) => fields
            .as_object()
            .into_iter()
            .flatten()
            .any(|(name, value)| is_data(name, value)),
        PatchAction::JsonPatch(operations) => {
            operations
                .as_array()
                .into_iter()
                .flatten()
                .any(|operation| {
                    let path = operation["path"].as_str().unwrap_or("");
                    is_data(path.split('/').nth(1).unwrap_or(""), &operation["value"])
                })
        }
        PatchAction::Delete => false,
    }
}
