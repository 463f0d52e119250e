//! Checks the final manifests against the rules of the programs that install OpenShift: the
//! operators' `render` commands on the bootstrap host, and the machine config operator.
//!
//! None of these programs can report to the user. They fail on the bootstrap host, or leave an
//! operator degraded, until the install times out.

mod capabilities;
mod etcd;
mod feature_gate;
pub(super) mod ignition;
mod infrastructure;
pub(super) mod inspector;
mod machine_config;
mod names;
mod network;
mod node_settings;
mod operator_paths;
mod os_stream;
mod pasted;
mod pools;
mod proxy;
mod registries;
mod release_login;
mod required;
mod selector;
mod served;

use crate::{
    foundation::plan::Plan,
    shared::{checks::RunResult, manifests::split::Manifest},
};

/// The API group of the cluster-wide settings, such as Infrastructure and Proxy.
const CONFIG_GROUP: &str = "config.openshift.io";
/// The API group of MachineConfig and the kinds that go with it.
const MACHINE_CONFIG_GROUP: &str = "machineconfiguration.openshift.io";

/// Returns whether the files are for an OpenShift cluster that has yet to be installed. Only the
/// bootstrap reads the manifests, so they cannot harm a cluster that is running.
pub(super) fn will_bootstrap(plan: &Plan) -> bool {
    plan.is_openshift() && !plan.config.is_installed()
}

/// Returns the objects of one API group and kind, ordered by path.
fn of_kind<'a>(
    result: &'a RunResult,
    group: &'a str,
    kind: &'a str,
) -> impl Iterator<Item = &'a Manifest> {
    let objects = result.all_objects();
    objects.filter(move |manifest| manifest.id.kind == kind && manifest.id.group == group)
}

/// Returns the cluster-wide settings of one kind, which are in the object named `cluster`.
fn cluster_settings<'a>(result: &'a RunResult, kind: &'a str) -> Option<&'a Manifest> {
    of_kind(result, CONFIG_GROUP, kind).find(|manifest| manifest.id.name == "cluster")
}

/// Returns the ConfigMap with this namespace and name.
fn config_map<'a>(result: &'a RunResult, namespace: &str, name: &str) -> Option<&'a Manifest> {
    of_kind(result, "", "ConfigMap")
        .find(|map| map.id.namespace == namespace && map.id.name == name)
}
