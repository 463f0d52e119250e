//! How a pool's machines are distributed over its zones.

use super::context::MachinePool;
use crate::shared::manifests::generated::ManifestFile;
use serde_json::{Value, json};

/// One zone or failure domain of a pool, with the settings of the pool's machines there.
#[derive(Clone, Default)]
pub(crate) struct Zone {
    /// What follows the infra ID and the role in the name of the zone's MachineSet, if anything.
    pub(crate) name_suffix: Option<String>,
    /// The `providerSpec.value` of a Machine in the zone.
    pub(crate) provider_spec: Value,
    /// The zone's entry in the ControlPlaneMachineSet's `failureDomains`, or null.
    pub(crate) failure_domain: Value,
    /// Further fields for the Machine spec in the zone's MachineSet, such as taints, or null.
    pub(crate) extra_spec: Value,
}

/// Returns the name suffix for a zone whose name starts with its region: `a` for `us-central1-a`.
pub(crate) fn suffix_in_region(zone: &str, region: &str) -> String {
    zone.trim_start_matches(&format!("{region}-")).into()
}

/// The machines of a compute pool in one zone.
#[derive(Clone)]
pub(crate) struct MachineSet {
    pub(crate) role: String,
    pub(crate) replicas: u32,
    pub(crate) zone: Zone,
}

/// The ControlPlaneMachineSet's description of the control-plane machines.
pub(crate) struct ControlPlaneTemplate {
    /// The provider spec that all of them share.
    pub(super) provider_spec: Value,
    /// The `failureDomains` over which they are spread, or null.
    pub(super) failure_domains: Value,
}

impl ControlPlaneTemplate {
    /// Makes a template with a failure domain for each zone. `platform` is the platform's name in
    /// OpenShift's API, such as `AWS`.
    pub(crate) fn new(provider_spec: Value, platform: &str, zones: &[Zone]) -> Self {
        let domains: Vec<&Value> = zones.iter().map(|zone| &zone.failure_domain).collect();
        let failure_domains = (!domains.is_empty())
            .then(|| json!({"platform": platform, platform.to_lowercase(): domains}));
        Self {
            provider_spec,
            failure_domains: failure_domains.into(),
        }
    }
}

/// The Machines and MachineSets of one pool.
#[derive(Default)]
pub(crate) struct Layout {
    /// The provider spec of each Machine.
    pub(crate) machines: Vec<Value>,
    /// A label for the first Machine's file, through which a check can warn once for the pool.
    pub(crate) first_machine_label: Option<&'static str>,
    pub(crate) sets: Vec<MachineSet>,
    /// Further files that the Machines need, such as their address claims.
    pub(crate) other_files: Vec<ManifestFile>,
}

impl Layout {
    /// Spreads replicas evenly over the zones. The control plane gets Machines, which take the zones
    /// in turn. A compute pool gets a MachineSet for each zone, and the first ones get the remainder.
    pub(crate) fn spread<S>(pool: &MachinePool<S>, replicas: u32, zones: &[Zone]) -> Self {
        let mut layout = Self::default();
        if pool.is_control_plane() {
            let in_turn = zones.iter().cycle().take(replicas as usize);
            layout.machines = in_turn.map(|zone| zone.provider_spec.clone()).collect();
            return layout;
        }
        let count = zones.len() as u32;
        for (index, zone) in (0..).zip(zones) {
            layout.sets.push(MachineSet {
                role: pool.name.clone(),
                replicas: replicas / count + u32::from(index < replicas % count),
                zone: zone.clone(),
            });
        }
        layout
    }
}
