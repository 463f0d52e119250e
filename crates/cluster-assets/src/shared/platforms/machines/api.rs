//! The traits through which a platform describes its machines.
//!
//! A platform implements [`Machines`], with its own types for a pool's settings and for the facts.
//! That gives it [`MachineApi`], which hides those types so that it can be a trait object.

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

/// The most control-plane Machines that are written. It is far more than etcd can take.
const MAX_CONTROL_PLANE_REPLICAS: u32 = 99;

/// A platform's description of its machines. The struct of its section of the config implements it.
pub(crate) trait Machines {
    /// The fields below a pool's `platform.NAME`.
    type Settings: DeserializeOwned;
    /// The facts that [`Machines::pool_facts`] asks for. The struct should deny unknown fields, so
    /// that a key that is spelled differently in the two places fails the tests.
    type Facts: DeserializeOwned;
    const INFO: MachineInfo;

    /// Returns what the pool needs from `platform-facts.yaml`.
    fn pool_facts(&self, _pool: &MachinePool<Self::Settings>) -> Vec<Fact> {
        Vec::new()
    }

    /// Returns the zones that the pool uses, each with the provider spec of a machine in it.
    fn zones(
        &self,
        context: &MachineContext<Self::Facts>,
        pool: &MachinePool<Self::Settings>,
    ) -> Result<Vec<Zone>>;

    /// Distributes the pool's replicas over its zones.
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

    /// Returns a setting that the pool has, but that has no effect on its Machines.
    fn unused_setting(_settings: &Self::Settings) -> Option<UnusedSetting> {
        None
    }
}

/// The [`Machines::Facts`] of a platform whose Machines need none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoFacts {}

/// The constants of a platform's machines.
pub(crate) struct MachineInfo {
    /// Whether the default boot image comes from the release's CoreOS stream.
    pub(crate) boots_from_stream: bool,
    /// Whether a MachineSet itself has the role labels, as its template always does.
    pub(crate) sets_have_role_labels: bool,
    pub(crate) zone_fields: ZoneFields,
}

/// The fields of a provider spec by which a rerun recognizes a MachineSet, as JSON pointers.
#[derive(Clone, Copy, Default)]
pub(crate) struct ZoneFields {
    /// The fields that tell one zone from another.
    pub(crate) zone: &'static [&'static str],
    /// The fields that tell two sets in one zone apart. A set that changes them is still the same set.
    pub(crate) within_zone: &'static [&'static str],
}

impl ZoneFields {
    /// Returns the fields of a platform on which a pool has at most one MachineSet in each zone.
    pub(crate) const fn zone(zone: &'static [&'static str]) -> Self {
        Self {
            zone,
            within_zone: &[],
        }
    }
}

/// A pool's setting that only matters to a tool that provisions the infrastructure.
pub(crate) struct UnusedSetting {
    /// The field below the pool's `platform.NAME` that the warning points at.
    pub(crate) field: &'static str,
    /// The name of the unused part, if the rest of the field is used.
    pub(crate) part: Option<&'static str>,
    /// What the user has to do by hand, such as "attach the volumes".
    pub(crate) manual_step: &'static str,
}

/// The Machine API's objects for all pools of a cluster.
#[derive(Default)]
pub(crate) struct ClusterMachines {
    pub(super) control_plane_files: Vec<ManifestFile>,
    /// The compute pools' files other than MachineSets. Only static addresses need any.
    pub(super) compute_files: Vec<ManifestFile>,
    /// The MachineSets, which have no files yet.
    pub(super) sets: Vec<MachineSet>,
}

/// A platform's Machine API, for all pools at once. Every implementor of [`Machines`] has it.
pub(crate) trait MachineApi {
    fn machine_info(&self) -> MachineInfo;

    /// Returns what the pools need from `platform-facts.yaml`. A fact may be listed more than once.
    fn wanted_facts(&self, config: &Config) -> Result<Vec<Fact>>;

    /// Returns the Machines, MachineSets and related objects of all pools.
    fn cluster_machines(
        &self,
        config: &Config,
        infra_id: &str,
        inputs: &MachineInputs,
    ) -> Result<ClusterMachines>;

    /// Returns a warning for each setting that has no effect on the Machines.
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
                let error = Diagnostic::error("is more than a control plane can have", "use 3");
                return Err(error.in_field("controlPlane.replicas").into());
            }
            let zones = self.zones(&context, &pool)?;
            let mut layout = self.lay_out(&context, &pool, &zones)?;
            let mut files = objects::machines(infra_id, &pool.name, &layout);
            files.append(&mut layout.other_files);
            if pool.is_control_plane() {
                if pool.replicas > 1
                    && let Some(last) = layout.machines.pop()
                    && let Some(template) = self.control_plane_template(last, &pool, &zones)
                {
                    files.push(objects::control_plane_set(
                        infra_id,
                        &pool.name,
                        pool.replicas,
                        template,
                    ));
                }
                machines.control_plane_files.extend(files);
            } else if let Some(zone) = repeated_zone(&zones) {
                return Err(pool.error("zones", format!("has {zone} twice"), "remove one"));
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
                Some(part) => format!("has {part}, which shapes no Machine"),
                None => "shapes no Machine".into(),
            };
            let fix = format!(
                "{} yourself, since nothing is provisioned",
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

/// Returns a name suffix that two zones share, which would give two MachineSets one name.
fn repeated_zone(zones: &[Zone]) -> Option<&str> {
    let mut seen = BTreeSet::new();
    zones
        .iter()
        .filter_map(|zone| zone.name_suffix.as_deref())
        .find(|suffix| !seen.insert(*suffix))
}
