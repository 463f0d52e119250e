//! Warnings about OpenShift's Machines and MachineSets: pool settings that they ignore, MachineSets
//! that are not generated, and patches that may now hit another zone.

use super::{
    NAMED_BY_NUMBER, api::ZoneFields, are_wanted, are_written, numbering::zone_of,
    touched::MACHINE_SET_PREFIX,
};
use crate::{
    foundation::plan::Plan,
    shared::{
        checks::{RunResult, check},
        manifests::patches::{self, targets::PatchTargets},
        nodes::pools::worker_replicas,
        platforms::registry::platform,
    },
};
use asset_graph::{Diagnostic, FileReport, Outcome};
use install_config::{Distribution, Lint, Patch, Pool};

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
            "is not set, so no Machines are written, and the platform settings of the pool {} shape nothing",
            pool.name
        );
        let fix = "give the machines these settings yourself, or on a cloud set machineAPI: true";
        return Some(
            Lint::NoMachineSets
                .warning(problem, fix)
                .in_field("machineAPI"),
        );
    }
    let problem = "no Machines or MachineSets are written, unlike with openshift-install";
    let warning = Lint::NoMachineSets.warning(
        problem,
        format!("provision the {workers} workers yourself, or on a cloud set machineAPI: true"),
    );
    Some(warning.in_field("compute"))
}

check!(patches_that_moved, if Plan::is_openshift);

/// Warns if this run changes which zone a numbered MachineSet file holds, since a patch in the
/// config may then hit the wrong zone. It reports each patch that targets only some of those files,
/// or that selects a set whose name ends in an index.
fn patches_that_moved(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let all_patches = &plan.config.patches;
    let targets = PatchTargets::new(all_patches);
    let fields = zone_fields(plan).unwrap_or_default();
    if all_patches.is_empty() || !have_zones_changed(all_patches, &targets, fields, outcome) {
        return Vec::new();
    }
    let labels = outcome.labels();
    let targeting_each_set: Vec<Vec<usize>> = machine_sets(outcome)
        .map(|file| targets.patches_for(&file.path))
        .collect();
    let picks_by_number = |(index, patch): &(usize, &Patch)| {
        let is_for_sets = patch.target.starts_with(MACHINE_SET_PREFIX)
            || labels.contains(&*patches::machine_set_label(*index));
        let skips_a_file = targeting_each_set
            .iter()
            .any(|indexes| indexes.binary_search(index).is_err());
        let names_a_number = patch.name.is_some() && labels.contains(NAMED_BY_NUMBER);
        is_for_sets && (skips_a_file || names_a_number)
    };
    let warning = Lint::PatchMoved.warning(
        "picks MachineSets by their number, and this run changes their zones",
        "check that its files still hold the zones that you mean",
    );
    let moved = all_patches.iter().enumerate().filter(picks_by_number);
    moved
        .map(|(index, _)| warning.clone().in_field(format!("patches[{index}].target")))
        .collect()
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

/// Returns whether any MachineSet file has a different zone than when it was last generated. A new
/// or dropped file counts too, unless a patch deleted its set. It is false on the first run.
fn have_zones_changed(
    all_patches: &[Patch],
    targets: &PatchTargets,
    fields: ZoneFields,
    outcome: &Outcome,
) -> bool {
    let object = |bytes: Option<&[u8]>| {
        let objects = yaml::documents(&yaml::decode(bytes?).ok()?).ok()?;
        objects.into_iter().next()
    };
    let has_new_zone = |file: &FileReport| {
        let (old, new) = (object(file.base()), object(file.generated()));
        let deletes = |index: usize| {
            let patch = &all_patches[index];
            patch.deletes() && old.as_ref().is_some_and(|old| patches::selects(patch, old))
        };
        let is_deleted = new.is_none() && targets.patches_for(&file.path).into_iter().any(deletes);
        !is_deleted
            && old.as_ref().map(|set| zone_of(set, fields))
                != new.as_ref().map(|set| zone_of(set, fields))
    };
    let is_rerun = machine_sets(outcome).any(|file| file.base().is_some());
    is_rerun && machine_sets(outcome).any(has_new_zone)
}
