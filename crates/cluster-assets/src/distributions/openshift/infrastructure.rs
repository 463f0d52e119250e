//! The Infrastructure object, from which the operators learn the platform and the topology.

use super::{api_names, cloud_provider_config};
use crate::shared::{
    manifests::generated::ManifestFile,
    nodes::pools::{control_plane_replicas, worker_replicas},
    objects::cluster_config,
    platforms::{assets::CloudAsset, cloud::Cloud, registry::platform},
};
use asset_graph::Result;
use install_config::Config;
use serde_json::json;

pub(super) const PATH: &str = "manifests/cluster-infrastructure-02-config.yml";

manifest!(
    /// Generates the Infrastructure object, and any further manifests that the platform needs.
    Infrastructure = "infrastructure", render(cloud: CloudAsset)
);

fn render(cloud: &Cloud) -> Result<Vec<ManifestFile>> {
    let config = &cloud.config;
    let platform = platform(config)?;
    let (name, api_name) = (config.platform.name.name(), platform.info().api_name);
    let of_platform = platform.openshift().infrastructure(cloud)?;
    let cloud_config = match platform.openshift().provider_config(cloud)? {
        Some(_) => json!({"name": cloud_provider_config::NAME, "key": "config"}),
        None => json!({"name": ""}),
    };
    let spec = json!({"cloudConfig": cloud_config, "platformSpec": {"type": api_name, name: of_platform.spec}});
    let status = json!({
        "apiServerInternalURI": api_names::internal_url(config),
        "apiServerURL": api_names::external_url(config),
        "controlPlaneTopology": control_plane_topology(config),
        "cpuPartitioning": config.cpu_partitioning_mode,
        "etcdDiscoveryDomain": "",
        "infrastructureName": cloud.infra_id,
        "infrastructureTopology": infrastructure_topology(config),
        "platform": api_name,
        "platformStatus": {"type": api_name, name: of_platform.status},
    });
    let mut files = platform.openshift().further_manifests(cloud)?;
    files.push(ManifestFile::new(PATH, cluster_config("Infrastructure", spec, status)).required());
    Ok(files)
}

/// Returns how redundant the control plane is, as a value of `controlPlaneTopology`.
fn control_plane_topology(config: &Config) -> &'static str {
    match (control_plane_replicas(config), &config.arbiter) {
        (1, _) => "SingleReplica",
        (_, Some(_)) => "HighlyAvailableArbiter",
        (2, None) => "DualReplica",
        (_, None) => "HighlyAvailable",
    }
}

/// Returns whether services such as the router can run on several nodes, as a value of
/// `infrastructureTopology`.
fn infrastructure_topology(config: &Config) -> &'static str {
    // With no workers, the control plane's machines run the workloads.
    let workload_nodes = match worker_replicas(config) {
        0 => control_plane_replicas(config).into(),
        workers => workers,
    };
    if workload_nodes == 1 {
        "SingleReplica"
    } else {
        "HighlyAvailable"
    }
}
