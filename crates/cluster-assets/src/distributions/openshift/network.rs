//! The settings of the pod and service networks.

use crate::{
    foundation::{inputs::InstallConfig, json::overlay},
    shared::{
        manifests::generated::ManifestFile,
        objects::{cluster_config, object},
        platforms::registry::platform,
    },
};
use asset_graph::Result;
use install_config::Config;
use serde_json::{Value, json};

manifest!(
    /// Generates the cluster's Network config object. Also generates the network operator's config
    /// if OVN-Kubernetes needs non-default settings.
    Network = "network", render(config: InstallConfig)
);

fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let observability = config.networking.network_observability.installation_policy;
    let spec = json!({
        "networkType": config.networking.network_type,
        "networkObservability": observability.map(|policy| json!({"installationPolicy": policy})),
        // An empty policy blocks every external IP.
        "externalIP": {"policy": {}},
        "networkDiagnostics": {"mode": "", "sourcePlacement": {}, "targetPlacement": {}},
    });
    let network = cluster_config("Network", overlay(networks(config), spec), json!({}));
    let mut files =
        vec![ManifestFile::new("manifests/cluster-network-02-config.yml", network).required()];
    if config.networking.network_type.as_deref() == Some("OVNKubernetes")
        && let Some(ovn) = ovn_settings(config)?
    {
        files.push(operator_config(config, ovn));
    }
    Ok(files)
}

/// Returns the pod and Service CIDRs as a JSON object with `clusterNetwork` and `serviceNetwork`,
/// for the `spec` of a Network object.
fn networks(config: &Config) -> Value {
    let pods = config.networking.cluster_network.iter();
    let pods: Value = pods
        .map(|entry| json!({"cidr": entry.cidr, "hostPrefix": entry.host_prefix}))
        .collect();
    json!({"clusterNetwork": pods, "serviceNetwork": config.networking.service_network})
}

/// Returns the settings of OVN-Kubernetes, or `None` if the operator's defaults will do.
fn ovn_settings(config: &Config) -> Result<Option<Value>> {
    let mut ovn = platform(config)?.openshift().ovn_settings(config);
    if let Some(subnet) = config.networking.join_subnet() {
        ovn.get_or_insert(json!({}))["ipv4"] = json!({"internalJoinSubnet": subnet});
    }
    Ok(ovn)
}

/// Returns the network operator's config, with the given OVN-Kubernetes settings.
fn operator_config(config: &Config, ovn: Value) -> ManifestFile {
    let ovn = overlay(ovn, json!({"egressIPConfig": {}}));
    let spec = json!({
        "defaultNetwork": {"type": "OVNKubernetes", "ovnKubernetesConfig": ovn},
        "disableNetworkDiagnostics": false,
        "managementState": "Managed",
    });
    let body = json!({"spec": overlay(networks(config), spec), "status": {"readyReplicas": 0}});
    let network = object("operator.openshift.io/v1", "Network", "cluster", body);
    ManifestFile::new("manifests/cluster-network-03-config.yml", network)
}
