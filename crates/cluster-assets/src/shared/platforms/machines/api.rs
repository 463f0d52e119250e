//! The traits through which a platform describes its machines for OpenShift's Machine API.
//!
//! A platform implements [`Machines`], with its own types for a pool's settings and for the values
//! in `platform-facts.yaml`. A blanket impl then provides [`MachineApi`], which hides those types
//! so that it can be a trait object.

use super::{
    context::{MachineContext, MachineInputs, MachinePool},
    layout::{ControlPlaneTemplate, Layout, MachineSet, Zone},
    objects,
};
use crate::shared::{manifests::generated::ManifestFile, platforms::facts::Fact};
use asset_graph::{Diagnostic, Result};
use install_config::{Config, Lint};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use std::collections::BTreeSet;

/// The largest `controlPlane.replicas` for which Machines are generated; more is an error. It is
/// far more members than etcd can handle.
const MAX_CONTROL_PLANE_REPLICAS: u32 = 99;
/// The numbers of replicas that a ControlPlaneMachineSet may have. A control plane of another size
/// gets only its Machines.
const CONTROL_PLANE_SET_SIZES: [u32; 2] = [3, 5];

/// Describes a platform's machines, so that OpenShift's Machines and MachineSets can be generated.
/// It is implemented by the struct that holds the config's `platform.NAME` section.
pub(crate) trait Machines {
    /// The struct that holds a machine pool's `platform.NAME` section of the config.
    type Settings: DeserializeOwned;
    /// The struct that receives the values that [`Machines::pool_facts`] requests from
    /// `platform-facts.yaml`. It should deny unknown fields, so that tests fail if a requested key
    /// and its field are spelled differently.
    type Facts: DeserializeOwned;
    const INFO: MachineInfo;

    /// Lists the values that this machine pool needs from `platform-facts.yaml`, the file in which
    /// the user writes what only the cloud's API could tell.
    fn pool_facts(&self, _pool: &MachinePool<Self::Settings>) -> Vec<Fact> {
        Vec::new()
    }

    /// Returns the zones that the pool uses, each with the provider spec of a machine in it.
    fn zones(
        &self,
        context: &MachineContext<Self::Facts>,
        pool: &MachinePool<Self::Settings>,
    ) -> Result<Vec<Zone>>;

    /// Distributes the pool's replicas over `zones`, as individual Machines or as MachineSets.
    fn lay_out(
        &self,
        _context: &MachineContext<Self::Facts>,
        pool: &MachinePool<Self::Settings>,
        zones: &[Zone],
    ) -> Result<Layout> {
        Ok(Layout::spread(pool, pool.replicas, zones))
    }

    /// Returns the ControlPlaneMachineSet's template, or `None` if the platform has no such object.
    /// `spec` is the provider spec of the last control-plane Machine.
    fn control_plane_template(
        &self,
        spec: Value,
        pool: &MachinePool<Self::Settings>,
        zones: &[Zone],
    ) -> Option<ControlPlaneTemplate>;

    /// Returns a setting in a pool's config that has no effect on the generated Machines, so that
    /// the user can be warned. Returns `None` if there is no such setting.
    fn unused_setting(_settings: &Self::Settings) -> Option<UnusedSetting> {
        None
    }
}

/// The [`Machines::Facts`] type for a platform whose Machines need nothing from
/// `platform-facts.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoFacts {}

/// The fixed, per-platform options for generating Machines and MachineSets.
pub(crate) struct MachineInfo {
    /// Whether the default boot image comes from the release's CoreOS stream.
    pub(crate) boots_from_stream: bool,
    /// Whether the machine-role and machine-type labels go on the MachineSet's own metadata too.
    /// Its Machine template always has them.
    pub(crate) sets_have_role_labels: bool,
    pub(crate) zone_fields: ZoneFields,
}

/// The provider spec fields, as JSON pointers, that are compared to match a newly generated
/// MachineSet with the same set from the previous run.
#[derive(Clone, Copy, Default)]
pub(crate) struct ZoneFields {
    /// JSON pointers to the provider spec fields that identify a MachineSet's zone.
    pub(crate) zone: &'static [&'static str],
    /// JSON pointers to the provider spec fields that distinguish MachineSets in the same zone,
    /// such as the volume type. A set can still be matched by its zone if these change.
    pub(crate) within_zone: &'static [&'static str],
}

impl ZoneFields {
    /// Builds the value for a platform where the provider spec fields at `zone` (JSON pointers) are
    /// enough to identify a pool's MachineSet.
    pub(crate) const fn zone(zone: &'static [&'static str]) -> Self {
        Self {
            zone,
            within_zone: &[],
        }
    }
}

/// A machine pool's setting that the generated Machines cannot express, so that the user is warned
/// to apply it by hand. Only a tool that creates the infrastructure could apply it.
pub(crate) struct UnusedSetting {
    /// The name of the config field with the unused setting, relative to the pool's
    /// `platform.NAME`.
    pub(crate) field: &'static str,
    /// The subfield that has no effect, such as `profile`, or `None` if the whole field has no
    /// effect.
    pub(crate) part: Option<&'static str>,
    /// What the user must do by hand to apply the unused setting, such as "attach the volumes".
    pub(crate) manual_step: &'static str,
}

/// The Machine API's objects for all pools of a cluster.
#[derive(Default)]
pub(crate) struct ClusterMachines {
    pub(super) control_plane_files: Vec<ManifestFile>,
    /// The compute pools' manifests other than MachineSets: the Machines and IP address objects of
    /// hosts with static addresses.
    pub(super) compute_files: Vec<ManifestFile>,
    /// The MachineSets of all compute pools. Their file paths are assigned later.
    pub(super) sets: Vec<MachineSet>,
}

/// Generates the Machines and MachineSets of all machine pools on one platform. It is the
/// object-safe form of [`Machines`], and is implemented for every type that has that trait.
pub(crate) trait MachineApi {
    fn machine_info(&self) -> MachineInfo;

    /// Lists the values that the machine pools need from `platform-facts.yaml`. A key may be listed
    /// more than once.
    fn wanted_facts(&self, config: &Config) -> Result<Vec<Fact>>;

    /// Returns the Machines, MachineSets and related objects of all pools.
    fn cluster_machines(
        &self,
        config: &Config,
        infra_id: &str,
        inputs: &MachineInputs,
    ) -> Result<ClusterMachines>;

    /// Returns warnings about pool settings in the config that have no effect on the generated
    /// Machines, at most one for each pool.
    fn unused_setting_warnings(&self, config: &Config) -> Result<Vec<Diagnostic>>;
}

impl<P: Machines> MachineApi for P {
    fn machine_info(&self) -> MachineInfo {
        P::INFO
    }

    fn wanted_facts(&self, config: &Config) -> Result<Vec<Fact>> {
        let pools = MachinePool::all(config)?;
        Ok(pools
            .iter()
            .flat_map(|pool| self.pool_facts(pool))
            .collect())
    }

    fn cluster_machines(
        &self,
        config: &Config,
        infra_id: &str,
        inputs: &MachineInputs,
    ) -> Result<ClusterMachines> {
        let context = MachineContext::new(config, infra_id, inputs)?;
        let mut machines = ClusterMachines::default();
        for pool in MachinePool::all(config)? {
            if pool.is_control_plane() && pool.replicas > MAX_CONTROL_PLANE_REPLICAS {
                let error = Diagnostic::error("is too many replicas for a control plane", "use 3");
                return Err(error.in_field("controlPlane.replicas").into());
            }
            let zones = self.zones(&context, &pool)?;
            let mut layout = self.lay_out(&context, &pool, &zones)?;
            let mut files = objects::machines(config, infra_id, &pool.name, &layout);
            files.append(&mut layout.other_files);
            if pool.is_control_plane() {
                if CONTROL_PLANE_SET_SIZES.contains(&pool.replicas)
                    && let Some(last) = layout.machines.pop()
                    && let Some(template) = self.control_plane_template(last, &pool, &zones)
                {
                    files.push(objects::control_plane_set(
                        config,
                        infra_id,
                        &pool.name,
                        pool.replicas,
                        template,
                    ));
                }
                machines.control_plane_files.extend(files);
            } else if let Some(zone) = repeated_zone(&zones) {
                return Err(pool.error("zones", format!("lists {zone} twice"), "remove one"));
            } else {
                machines.compute_files.extend(files);
            }
            machines.sets.extend(layout.sets);
        }
        Ok(machines)
    }

    fn unused_setting_warnings(&self, config: &Config) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        for pool in MachinePool::all(config)? {
            let Some(unused) = P::unused_setting(&pool.settings) else {
                continue;
            };
            let problem = match unused.part {
                Some(part) => format!("sets {part}, which has no effect on any Machine"),
                None => "has no effect on any Machine".into(),
            };
            let fix = format!(
                "{} yourself, because installer does not provision infrastructure",
                unused.manual_step
            );
            let warning = Lint::UnusedSetting.warning(problem, fix);
            warnings.push(warning.in_field(pool.field_path(unused.field)));
        }
        // Pools that inherit the setting all point at `defaultMachinePlatform`.
        warnings.dedup_by(|a, b| a.field == b.field);
        Ok(warnings)
    }
}

/// Returns the first MachineSet name suffix that occurs twice in `zones`, if any. A repeat would
/// give two MachineSets the same name.
fn repeated_zone(zones: &[Zone]) -> Option<&str> {
    let mut seen = BTreeSet::new();
    zones
        .iter()
        .filter_map(|zone| zone.name_suffix.as_deref())
        .find(|suffix| !seen.insert(*suffix))
}
