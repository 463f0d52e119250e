//! The checks on OpenShift's Machines and MachineSets: for pool settings that they ignore,
//! MachineSets that are not generated, and patches that would now change another zone.

use super::{
    NAMED_BY_NUMBER, api::ZoneFields, are_wanted, are_written, numbering::zone_of,
    touched::MACHINE_SET_PREFIX,
};
use crate::{
    foundation::plan::Plan,
    shared::{
        checks::{RunResult, check},
        manifests::patches::{self, PatchSet, targets::PatchTargets},
        nodes::pools::worker_replicas,
        platforms::registry::platform,
    },
};
use asset_graph::{Diagnostic, FileReport, Outcome};
use install_config::{Distribution, Lint, Patch, Pool};
use serde_json::Value;

check!(unused_settings, if |plan| plan.generates_for(Distribution::Openshift) && are_wanted(plan));

/// Warns of pool settings in the config that have no effect on the generated Machines, or that
/// `machineAPI` has no effect on this platform.
fn unused_settings(RunResult { plan, .. }: &RunResult) -> Vec<Diagnostic> {
    let config = plan.config();
    // If the platform or a pool cannot be read, the assets report that.
    let Ok(platform) = platform(config) else {
        return Vec::new();
    };
    let Some(api) = platform.machine_api() else {
        let problem = format!("has no effect on platform {}", config.platform.name);
        let warning = Lint::UnusedSetting.warning(problem, "remove it");
        return vec![warning.in_field("machineAPI")];
    };
    api.unused_setting_warnings(config).unwrap_or_default()
}

check!(no_machine_sets);

/// Warns if this run generates no MachineSets although openshift-install would, and the config has
/// workers or pool settings that would need them. There is no warning if the user has added
/// MachineSet files.
fn no_machine_sets(RunResult { plan, outcome, .. }: &RunResult) -> Option<Diagnostic> {
    let has_added_sets = outcome
        .added
        .iter()
        .any(|path| path.contains("_worker-machineset-"));
    if has_added_sets || are_written(plan) {
        return None;
    }
    let workers = worker_replicas(&plan.config);
    let has_machine_api =
        plan.is_openshift() && platform(&plan.config).ok()?.info().has_machine_api;
    if !has_machine_api || plan.targets.is_empty() {
        return None;
    } else if workers == 0 {
        let has_settings = |pool: &&Pool| {
            pool.platform
                .as_object()
                .is_some_and(|platforms| !platforms.is_empty())
        };
        let pool = plan.config.pools().find(has_settings)?;
        let problem = format!(
            "is not set, so no Machines are generated, and the platform settings of the pool {} \
             have no effect",
            pool.name
        );
        let fix = "apply these settings to the machines yourself, or on a cloud platform set \
            `machineAPI: true`";
        return Some(
            Lint::NoMachineSets
                .warning(problem, fix)
                .in_field("machineAPI"),
        );
    }
    let problem =
        "no Machines or MachineSets are generated, although openshift-install would generate them";
    let warning = Lint::NoMachineSets.warning(
        problem,
        format!(
            "provision the {workers} workers yourself, or on a cloud platform set `machineAPI: \
             true`"
        ),
    );
    Some(warning.in_field("compute"))
}

check!(patches_that_moved, if Plan::is_openshift);

/// A MachineSet's file, with its set as the last run and this run generate it. Both are patched.
struct SetFile<'a> {
    report: &'a FileReport,
    old: Option<Value>,
    new: Option<Value>,
}

/// Refuses each patch that picks a MachineSet by its number, if this run puts another zone under
/// that number. Nothing is written, so the error stays until the user decides.
fn patches_that_moved(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let all_patches = &plan.config.patches;
    let is_rerun = machine_sets(outcome).any(|file| file.base().is_some());
    let has_changed = machine_sets(outcome).any(|file| file.base() != file.generated());
    if all_patches.is_empty() || !is_rerun || !has_changed {
        return Vec::new();
    }
    let fields = zone_fields(plan).unwrap_or_default();
    let targets = PatchTargets::new(all_patches);
    let files: Vec<SetFile> = machine_sets(outcome).map(SetFile::read).collect();
    let targeting_each_set: Vec<Vec<usize>> = machine_sets(outcome)
        .map(|file| targets.patches_for(&file.path))
        .collect();
    let patch_set = PatchSet::new(all_patches);
    let (zone_is_patched, mut moved): (Vec<&SetFile>, Vec<&SetFile>) = files
        .iter()
        .partition(|file| file.has_patched_zone(&patch_set, fields));
    moved.retain(|file| file.has_new_zone(fields) && !file.is_deleted_by(all_patches, &targets));

    let labels = outcome.labels();
    let mut errors = Vec::new();
    for (index, patch) in all_patches.iter().enumerate() {
        let skips_a_file = targeting_each_set
            .iter()
            .any(|indexes| indexes.binary_search(&index).is_err());
        let names_a_number = patch.name.is_some() && labels.contains(NAMED_BY_NUMBER);
        if !labels.contains(&*patches::machine_set_label(index)) || !skips_a_file && !names_a_number
        {
            continue;
        }
        let label = patches::label(index);
        let is_hit = |file: &&SetFile| file.report.has_label(&label);
        // The zone that such a patch replaces is not recorded, so any other change may be a move.
        let has_moved = if patch.deletes() || zone_is_patched.iter().any(is_hit) {
            !moved.is_empty()
        } else {
            let mut hit = moved.iter().copied().filter(is_hit);
            hit.any(|file| file.old.is_some() && !has_followed(patch, file, &files, fields))
        };
        if has_moved {
            let error = Lint::PatchMoved.error(
                "selects MachineSets by number, but this run assigns those numbers to different \
                 zones",
                "add new zones at the end of the list, or change the patch to use its zone's new \
                 number. If the patch is already correct, run once with `--allow patch-moved`",
            );
            errors.push(error.in_field(format!("patches[{index}].target")));
        }
    }
    errors
}

/// Returns whether the zone that `file` now holds had the change of `patch` in the last run too. The
/// user has then given the patch that zone's new number.
fn has_followed(patch: &Patch, file: &SetFile, files: &[SetFile], fields: ZoneFields) -> bool {
    let for_any_set = PatchSet::new(&[Patch {
        name: None,
        ..patch.clone()
    }]);
    let zone = file.new.as_ref().map(|set| zone_of(set, fields));
    let mut old_sets = files.iter().filter_map(|file| file.old.as_ref());
    old_sets.any(|old| {
        Some(zone_of(old, fields)) == zone
            && file.patched(&for_any_set, old.clone()).as_ref() == Some(old)
    })
}

impl<'a> SetFile<'a> {
    fn read(report: &'a FileReport) -> Self {
        let object = |bytes: Option<&[u8]>| {
            let objects = yaml::documents(&yaml::decode(bytes?).ok()?).ok()?;
            objects.into_iter().next()
        };
        Self {
            report,
            old: object(report.base()),
            new: object(report.generated()),
        }
    }

    /// Returns `set` with the patches for this file applied, or `None` if one fails.
    fn patched(&self, patches: &PatchSet, set: Value) -> Option<Value> {
        let mut patched = patches.apply(&self.report.path, vec![set], false).ok()?;
        Some(yaml::unfreeze(&patched.documents.pop()?))
    }

    /// Returns whether the file has another zone than in the last run, or is new or dropped.
    fn has_new_zone(&self, fields: ZoneFields) -> bool {
        let [old, new] = [&self.old, &self.new].map(Option::as_ref);
        old.map(|set| zone_of(set, fields)) != new.map(|set| zone_of(set, fields))
    }

    /// Returns whether a patch sets the zone of this file's MachineSet.
    fn has_patched_zone(&self, patches: &PatchSet, fields: ZoneFields) -> bool {
        let Some(mut set) = self.new.clone() else {
            return false;
        };
        for pointer in fields.zone {
            let pointer = format!("/spec/template/spec/providerSpec/value{pointer}");
            if let Some(zone) = set.pointer_mut(&pointer) {
                *zone = Value::Null;
            }
        }
        let patched = self.patched(patches, set.clone());
        patched.is_some_and(|patched| zone_of(&patched, fields) != zone_of(&set, fields))
    }

    /// Returns whether the file is dropped because a patch now deletes its set.
    fn is_deleted_by(&self, all_patches: &[Patch], targets: &PatchTargets) -> bool {
        let deletes = |index: usize| {
            let (patch, old) = (&all_patches[index], self.old.as_ref());
            patch.deletes() && old.is_some_and(|old| patches::selects(patch, old))
        };
        self.new.is_none()
            && targets
                .patches_for(&self.report.path)
                .into_iter()
                .any(deletes)
    }
}

/// Returns the provider spec fields that identify a MachineSet's zone, or `None` if no Machines can
/// be generated for the platform.
fn zone_fields(plan: &Plan) -> Option<ZoneFields> {
    let platform = platform(&plan.config).ok()?;
    Some(platform.machine_api()?.machine_info().zone_fields)
}

/// Returns the run's [`FileReport`] for each MachineSet file.
fn machine_sets(outcome: &Outcome) -> impl Iterator<Item = &FileReport> {
    outcome
        .files
        .iter()
        .filter(|file| file.path.starts_with(MACHINE_SET_PREFIX))
}
