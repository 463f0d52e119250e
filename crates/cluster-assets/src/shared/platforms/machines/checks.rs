//! The checks on the Machines and MachineSets, and on their absence.

use super::{NAMED_BY_NUMBER, SETS, are_written, numbering::zone_of};
use crate::{
    foundation::plan::Plan,
    shared::{
        checks::{RunResult, check, check_each_file},
        manifests::patches,
        nodes::pools::worker_replicas,
        platforms::registry::platform,
    },
};
use asset_graph::{Diagnostic, FileReport, Outcome};
use install_config::{Lint, Patch, PlatformName, Pool};

check_each_file!(image_not_in_region);

/// Warns if the release has no boot image in the region. One file stands for all of the Machines.
fn image_not_in_region(plan: &Plan, file: &FileReport) -> Option<Diagnostic> {
    if !plan.config.is_on(PlatformName::Aws) || !file.path.ends_with("_master-machines-0.yaml") {
        return None;
    }
    let copy = format!(
        "-ami-{}\n",
        plan.config.platform.section["region"].as_str()?
    );
    let problem =
        "boots from an image named INFRA_ID-ami-REGION, since the release has none in this region";
    String::from_utf8_lossy(file.result()?)
        .contains(&copy)
        .then(|| {
            Lint::ImageNotInRegion.warning(problem, "copy one there under that name, or set amiID")
        })
}

check!(no_machine_sets);

/// Warns if no MachineSets are written on a platform where openshift-install writes them.
fn no_machine_sets(RunResult { plan, outcome, .. }: &RunResult) -> Option<Diagnostic> {
    let has_own = outcome
        .added
        .iter()
        .any(|path| path.contains("_worker-machineset-"));
    if has_own || are_written(plan) {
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

/// Warns of each patch that picks MachineSets by number, when this run changes their zones.
fn patches_that_moved(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let all = &plan.config.patches;
    if all.is_empty() || !have_zones_changed(all, outcome) {
        return Vec::new();
    }
    let warning = Lint::PatchMoved.warning(
        "picks MachineSets by their number, and this run changes their zones",
        "check that its files still hold the zones that you mean",
    );
    let moved = all
        .iter()
        .enumerate()
        .filter(|(index, patch)| picks_by_number(*index, patch, outcome));
    moved
        .map(|(index, _)| warning.clone().in_field(format!("patches[{index}].target")))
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

/// Whether the MachineSets' zones differ from those of the last run.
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
