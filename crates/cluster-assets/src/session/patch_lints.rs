//! The warnings about `patches` that need the files to which they apply.

use super::{git::is_in_git, touched::SETS};
use crate::{
    foundation::plan::Plan,
    shared::{
        manifests::patches,
        platforms::machines::{NAMED_BY_NUMBER, zone_of},
    },
};
use asset_graph::{Diagnostic, FileReport, Outcome};
use install_config::{Lint, Patch, PatchAction};
use serde_json::Value;

pub(super) fn of_outcome(plan: &Plan, outcome: &Outcome) -> Vec<Diagnostic> {
    let mut warnings = idle(plan, outcome);
    for (index, patch) in plan.config.patches.iter().enumerate() {
        let field = format!("patches[{index}]");
        if picks_by_number(index, patch, outcome)
            && have_zones_changed(&plan.config.patches, outcome)
        {
            let warning = Lint::PatchMoved.warning(
                "picks MachineSets by their number, and this run changes their zones",
                "check that its files still hold the zones that you mean",
            );
            warnings.push(warning.in_field(format!("{field}.target")));
        }
    }
    for field in fields_with_secrets(plan, outcome) {
        if is_in_git(&plan.dir) {
            let warning = Lint::InlineSecret.warning(
                "writes a secret, so git ignores this file, unless it tracks it already",
                "put the object into a file that sops encrypts, and list that in extraManifests",
            );
            warnings.push(warning.in_field(field));
        }
    }
    warnings
}

/// The `merge` or `jsonPatch` field of each patch that writes a secret.
pub(super) fn fields_with_secrets(plan: &Plan, outcome: &Outcome) -> Vec<String> {
    let mut fields = Vec::new();
    for (index, patch) in plan.config.patches.iter().enumerate() {
        let label = patches::label(index);
        let is_of_secret = |file: &FileReport| file.has_label(&label) && file.is_secret();
        if holds_a_key(patch) || writes_data(patch) && outcome.files.iter().any(is_of_secret) {
            fields.push(format!("patches[{index}].{}", patch.action.field()));
        }
    }
    fields
}

/// Only a run that has generated everything can tell.
fn idle(plan: &Plan, outcome: &Outcome) -> Vec<Diagnostic> {
    if plan.targets.is_empty()
        || outcome.errors().next().is_some()
        || !outcome.guards.is_empty() && !plan.lacks_secrets
    {
        return Vec::new();
    }
    let idle =
        (0..plan.config.patches.len()).filter(|index| !outcome.has_label(&patches::label(*index)));
    let warning = Lint::PatchMatchesNothing.warning(
        "matches no generated object",
        "compare it, and its kind and name, with the files",
    );
    idle.map(|index| warning.clone().in_field(format!("patches[{index}].target")))
        .collect()
}

fn machine_sets(outcome: &Outcome) -> impl Iterator<Item = &FileReport> {
    outcome
        .files
        .iter()
        .filter(|file| file.path.starts_with(SETS))
}

/// Whether a patch tells MachineSets apart by the number in their file or name.
fn picks_by_number(index: usize, patch: &Patch, outcome: &Outcome) -> bool {
    let is_for_sets =
        patch.target.starts_with(SETS) || outcome.has_label(&patches::machine_set_label(index));
    let skips_a_file = machine_sets(outcome).any(|file| !patches::targets(patch, &file.path));
    let names_a_number = patch.name.is_some() && outcome.has_label(NAMED_BY_NUMBER);
    is_for_sets && (skips_a_file || names_a_number)
}

/// Whether the MachineSets' zones are not those of the last run.
fn have_zones_changed(all: &[Patch], outcome: &Outcome) -> bool {
    let object = |bytes: Option<&[u8]>| {
        let objects = yaml::documents(&yaml::decode(bytes?).ok()?).ok()?;
        objects.into_iter().next()
    };
    let has_new_zone = |file: &FileReport| {
        let (old, new) = (object(file.base()), object(file.generated()));
        let deletes = |patch: &Patch| {
            patch.deletes()
                && patches::targets(patch, &file.path)
                && old.as_ref().is_some_and(|old| patches::selects(patch, old))
        };
        let is_deleted = new.is_none() && all.iter().any(deletes);
        !is_deleted && old.as_ref().map(zone_of) != new.as_ref().map(zone_of)
    };
    let is_rerun = machine_sets(outcome).any(|file| file.base().is_some());
    is_rerun && machine_sets(outcome).any(has_new_zone)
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
pub(super) fn writes_data(patch: &Patch) -> bool {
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
