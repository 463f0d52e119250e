//! The Machines, MachineSets and ControlPlaneMachineSet, from what each platform says of its zones.

mod aws;
mod azure;
mod checks;
mod gcp;
mod ibmcloud;
mod numbering;
mod nutanix;
mod objects;
mod openstack;
mod powervs;
mod site;
mod vsphere;

use super::facts::FactsFile;
use crate::shared::checks::{RunResult, check};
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
        patches::Patched,
    },
};
use asset_graph::{Diagnostic, Result, register};
use install_config::{Config, Distribution, Lint, Pin, PlatformName};
use numbering::Touched;
use serde_json::Value;
use site::{Known, Machines, Place, Set, Site, pools};
use std::collections::BTreeSet;

/// The start of the path of each MachineSet's file.
pub(crate) const SETS: &str = "openshift/99_openshift-cluster-api_worker-machineset-";
/// Far more than etcd can take.
const MOST_MACHINES: u32 = 99;
/// The label of a MachineSet's file, if the set's name says nothing of its zone.
const NAMED_BY_NUMBER: &str = "named-by-number";

fn machines_of(config: &Config) -> Option<&'static dyn Machines> {
    Some(match config.platform.name {
        PlatformName::Aws => &aws::Aws,
        PlatformName::Azure => &azure::Azure,
        PlatformName::Gcp => &gcp::Gcp,
        PlatformName::IbmCloud => &ibmcloud::IbmCloud,
        PlatformName::Nutanix => &nutanix::Nutanix,
        PlatformName::OpenStack => &openstack::OpenStack,
        PlatformName::PowerVs => &powervs::PowerVs,
        PlatformName::VSphere => &vsphere::VSphere,
        PlatformName::Baremetal
        | PlatformName::External
        | PlatformName::None
        | PlatformName::Ovirt => return None,
    })
}

asset!(MachineApi = "machine-api", render(
    config: InstallConfig,
    infra_id: InfraId,
    known: Preloaded<Known> = |plan| Preloaded::new("machine-facts", look_up(plan)),
    touched: Preloaded<Touched> = |plan| Preloaded::new("machine-sets", Ok(plan.touched_sets.clone().into())),
) -> Vec<ManifestFile>);
register!(MANIFEST_FILES, |plan: Plan| are_written(plan)
    .then_some(Written(MachineApi)));

pub(crate) fn are_written(plan: &Plan) -> bool {
    machines_of(&plan.config).is_some() && are_wanted(plan)
}

/// Whether the config or the directory's history asks for Machines. The platform may have none.
pub(crate) fn are_wanted(plan: &Plan) -> bool {
    match plan.machine_api {
        MachineApiChoice::Required => true,
        MachineApiChoice::IfPossible => can_be_written(plan),
        MachineApiChoice::Off => false,
    }
}

/// Whether all that they are made from is there.
fn can_be_written(plan: &Plan) -> bool {
    let trial =
        look_up(plan).and_then(|known| render(&plan.config, "trial", &known, &Touched::default()));
    trial.is_ok_and(|files| !files.is_empty())
}

fn look_up(plan: &Plan) -> Result<Known> {
    let config = plan.config();
    let Some(machines) = machines_of(config) else {
        return Ok(Known::default());
    };
    let mut wanted = Vec::new();
    for pool in pools(config) {
        wanted.extend(machines.facts(config, &pool));
    }
    let facts = FactsFile::of(plan).look_up(config.platform.name.name(), &wanted)?;
    let mut stream = None;
    if machines.boots_from_stream() {
        stream = stream::known(Pin::read(&plan.dir)?.as_ref(), &plan.environment)?;
    }
    Ok(Known {
        facts: facts.into(),
        stream,
    })
}

fn render(
    config: &Config,
    infra_id: &str,
    known: &Known,
    touched: &Touched,
) -> Result<Vec<ManifestFile>> {
    let Some(machines) = machines_of(config) else {
        return Ok(Vec::new());
    };
    let site = Site::new(config, infra_id, known);
    let (mut files, mut sets) = (Vec::new(), Vec::new());
    for pool in pools(config) {
        if pool.is_control_plane() && pool.replicas > MOST_MACHINES {
            let fault = Diagnostic::error("is more than a control plane can have", "use 3");
            return Err(fault.in_field("controlPlane.replicas").into());
        }
        let places = machines.places(&site, &pool)?;
        let layout = machines.lay_out(&site, &pool, &places)?;
        let mut own = objects::machines(&site, &pool, &layout.machines);
        own.extend(layout.others);
        if pool.is_control_plane() {
            let template = layout
                .machines
                .last()
                .and_then(|last| machines.template(last.clone(), &places, &pool));
            own.extend(
                template
                    .filter(|_| pool.replicas > 1)
                    .map(|template| objects::control_plane(&site, &pool, template)),
            );
            own.retain(|file| touched.wants(&file.path));
        } else if let Some(twice) = repeated(&places) {
            return Err(site.fault(&pool, "zones", format!("has {twice} twice"), "remove one"));
        }
        files.extend(own);
        sets.extend(layout.sets);
    }
    let object_of = |set: Set| objects::machine_set(&site, set, machines.labels_sets());
    let patched_provider = |path: &str, set: &Set| {
        let objects = vec![without_nulls(object_of(set.clone()))];
        let patched = Patched::new(path, objects, &config.patches, false).ok();
        let object = patched.and_then(|mut patched| patched.documents.pop());
        let object = object.as_ref().map(yaml::without_spelling);
        numbering::provider_of(&object.unwrap_or_default()).clone()
    };
    let label = numbering::are_named_by_number(&sets).then_some(NAMED_BY_NUMBER);
    for (path, set) in touched.number(sets, &patched_provider) {
        files.push(ManifestFile::new(path, object_of(set)).with_labels(label));
    }
    Ok(files)
}

fn repeated(places: &[Place]) -> Option<&str> {
    let mut seen = BTreeSet::new();
    places
        .iter()
        .map(|place| place.suffix.as_str())
        .find(|suffix| !seen.insert(*suffix))
}

/// Whether a dotted path leads to a value, in any item of the lists on its way.
fn is_set(value: &Value, path: &str) -> bool {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => items.iter().any(|item| is_set(item, path)),
        (_, Some((first, rest))) => is_set(&value[first], rest),
        (_, None) => !value[path].is_null(),
    }
}

check!(unused_settings, if |plan| plan.generates_for(Distribution::Openshift) && are_wanted(plan));

/// Warns of each setting that has no effect on the Machines.
fn unused_settings(RunResult { plan, .. }: &RunResult) -> Vec<Diagnostic> {
    let config = plan.config();
    let Some(machines) = machines_of(config) else {
        let problem = format!("has no effect on platform {}", config.platform.name);
        let warning = Lint::UnusedSetting
            .warning(problem, "remove it")
            .in_field("machineAPI");
        return vec![warning];
    };
    let mut warnings = Vec::new();
    for pool in pools(config) {
        for (field, what) in machines
            .idle_fields()
            .iter()
            .filter(|(field, _)| is_set(&pool.settings, field))
        {
            let (field, problem) = match field.split_once('.') {
                Some((first, rest)) => (first, format!("has {rest}, which shapes no Machine")),
                None => (*field, "shapes no Machine".into()),
            };
            let warning = Lint::UnusedSetting.warning(
                problem,
                format!("{what} yourself, since nothing is provisioned"),
            );
            warnings.push(warning.in_field(pool.field(config, field)));
        }
    }
    warnings.dedup_by(|a, b| a.field == b.field);
    warnings
}
