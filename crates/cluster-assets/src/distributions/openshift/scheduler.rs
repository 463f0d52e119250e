//! The cluster-wide settings of the scheduler.

use crate::{
    foundation::inputs::InstallConfig,
    shared::{
        manifests::generated::ManifestFile, nodes::pools::worker_replicas, objects::cluster_config,
    },
};
use asset_graph::Result;
use install_config::Config;
use serde_json::json;

manifest!(
    /// Generates the Scheduler object. It lets ordinary pods run on the control plane if there are
    /// no workers.
    Scheduler = "scheduler", render(config: InstallConfig)
);

fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let spec = json!({
        "mastersSchedulable": worker_replicas(config) == 0,
        "policy": {"name": ""},
        "profileCustomizations": {"dynamicResourceAllocation": ""},
    });
    let scheduler = cluster_config("Scheduler", spec, json!({}));
    Ok(vec![ManifestFile::new(
        "manifests/cluster-scheduler-02-config.yml",
        scheduler,
    )])
}
