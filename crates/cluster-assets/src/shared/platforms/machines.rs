//! Generates the manifests of OpenShift's Machines, MachineSets and ControlPlaneMachineSet.
//!
//! Each platform describes its machines in `NAME/machines.rs`, through the traits of [`api`].

pub(super) mod api;
pub(super) mod boot_images;
mod checks;
pub(super) mod context;
pub(super) mod layout;
mod numbering;
pub(super) mod objects;
pub(crate) mod touched;

use super::{cloud::PlatformData, facts::FactsFile, registry::platform};
use crate::{
    foundation::{
        groups::MANIFEST_FILES,
        identity::InfraId,
        inputs::{InstallConfig, Preloaded},
        json::without_nulls,
        plan::{MachineApiChoice, Plan},
        stream,
    },
    shared::manifests::{
        generated::{ManifestFile, Written},
        patches::PatchSet,
    },
};
use asset_graph::{Result, register};
use boot_images::BootImages;
use context::MachineInputs;
use install_config::{Config, Pin};
use layout::MachineSet;
use numbering::Numbering;
use touched::{Touched, TouchedSets};

/// An internal marker on the MachineSets' files when the sets' names end in an index instead of a
/// zone name. The check for patches that may hit another zone reads it.
const NAMED_BY_NUMBER: &str = "named-by-number";

asset!(
    /// The asset that generates the Machine API's manifests (Machines, MachineSets and related
    /// objects) for all machine pools.
    MachineManifests = "machine-api", render(
    config: InstallConfig,
    infra_id: InfraId,
    inputs: Preloaded<MachineInputs> = |plan| Preloaded::new("machine-facts", read_inputs(plan)),
    touched: Touched,
) -> Vec<ManifestFile>);
register!(MANIFEST_FILES, |plan: Plan| are_written(plan)
    .then_some(Written(MachineManifests)));

/// Returns whether this run generates Machines and MachineSets: the platform must support them, and
/// [`are_wanted`] must be true.
pub(crate) fn are_written(plan: &Plan) -> bool {
    platform(&plan.config).is_ok_and(|platform| platform.machine_api().is_some())
        && are_wanted(plan)
}

/// Returns whether this run should generate Machines and MachineSets: they are either required (as
/// by `machineAPI: true`), or optional with all their inputs present. See [`MachineApiChoice`]. The
/// result can be true on a platform that does not support Machines.
pub(crate) fn are_wanted(plan: &Plan) -> bool {
    match plan.machine_api {
        MachineApiChoice::Required => true,
        MachineApiChoice::IfPossible => can_be_written(plan),
        MachineApiChoice::Off => false,
    }
}

/// Returns whether the config, `platform-facts.yaml` and the known boot images are enough to
/// generate Machines. It finds out by generating them and discarding the result.
fn can_be_written(plan: &Plan) -> bool {
    let trial = read_inputs(plan)
        .and_then(|inputs| render(&plan.config, "trial", &inputs, &TouchedSets::default()));
    trial.is_ok_and(|files| !files.is_empty())
}

/// Reads what the platform's Machines need besides the config: values from `platform-facts.yaml`,
/// and the release's boot images.
fn read_inputs(plan: &Plan) -> Result<MachineInputs> {
    let config = plan.config();
    let platform = platform(config)?;
    let Some(api) = platform.machine_api() else {
        return Ok(MachineInputs::default());
    };
    let wanted = api.wanted_facts(config)?;
    let facts = FactsFile::of(plan).look_up(config.platform.name.name(), &wanted)?;
    let mut stream = None;
    if api.machine_info().boots_from_stream {
        let pin = Pin::read(&plan.dir)?;
        stream = stream::find(pin.as_ref(), config.os_stream(), &plan.environment)?;
    }
    Ok(MachineInputs {
        facts: PlatformData::of(&facts)?,
        boot_images: stream.as_ref().map(BootImages::from_stream),
    })
}

fn render(
    config: &Config,
    infra_id: &str,
    inputs: &MachineInputs,
    touched: &TouchedSets,
) -> Result<Vec<ManifestFile>> {
    let platform = platform(config)?;
    let Some(api) = platform.machine_api() else {
        return Ok(Vec::new());
    };
    let info = api.machine_info();
    let machines = api.cluster_machines(config, infra_id, inputs)?;
    let mut files = machines.control_plane_files;
    if let Some(allowed) = &touched.frozen_control_plane {
        files.retain(|file| allowed.contains(&file.path));
    }
    files.extend(machines.compute_files);

    let object_of =
        |set: MachineSet| objects::machine_set(config, infra_id, set, info.sets_have_role_labels);
    let patches = PatchSet::new(&config.patches);
    let patched_object = |path: &str, set: &MachineSet| {
        let objects = vec![without_nulls(object_of(set.clone()))];
        let mut patched = patches.apply(path, objects, false).ok()?;
        Some(yaml::unfreeze(&patched.documents.pop()?))
    };
    let numbering = Numbering {
        touched,
        zone_fields: info.zone_fields,
        patched_object: &patched_object,
    };
    let label = numbering::are_named_by_number(&machines.sets).then_some(NAMED_BY_NUMBER);
    for (path, set) in numbering.assign_files(machines.sets) {
        files.push(ManifestFile::new(path, object_of(set)).with_labels(label));
    }
    Ok(files)
}
