//! Refuses a change in `kubeadm/` to a value that other generated files take from the install
//! config, since the files would then disagree.

use super::file::File;
use crate::{
    distributions::kubernetes::{kubeadm_files, mounts::PKI_FOLDER},
    shared::components::place::Located,
};
use asset_graph::Diagnostic;
use install_config::{Config, Lint};
use serde_json::Value;

/// The values of the ClusterConfiguration that other files repeat: each one's path, what still uses
/// the config's value, and the config's field.
const SHARED_VALUES: [(&str, &str, &str); 4] = [
    (
        "controlPlaneEndpoint",
        "the join configurations and auth/kubeconfig",
        "kubernetes.endpoint",
    ),
    (
        "kubernetesVersion",
        "the nodes' package versions",
        "kubernetes.version",
    ),
    (
        "networking.podSubnet",
        "NO_PROXY and installer's network checks",
        "networking.clusterNetwork",
    ),
    (
        "networking.serviceSubnet",
        "NO_PROXY and installer's network checks",
        "networking.serviceNetwork",
    ),
];

fn drift(value: &Located, problem: impl ToString, fix: impl ToString) -> Diagnostic {
    value.error_as(Lint::KubeadmDrift, problem, fix)
}

/// Compares the final ClusterConfiguration with the one that the config gives.
pub(super) fn in_cluster(config: &Config, cluster: &Located) -> Vec<Diagnostic> {
    let generated = Located {
        value: &kubeadm_files::cluster(config),
        place: cluster.place.clone(),
    };
    let mut errors = Vec::new();
    for (path, users, field) in SHARED_VALUES {
        let [found, wanted] = [cluster, &generated].map(|document| {
            let text = document.get(path).text().unwrap_or_default();
            match path {
                "kubernetesVersion" => text.trim_start_matches('v'),
                _ => text.trim_end_matches(":6443"),
            }
        });
        if found != wanted {
            let problem =
                format!("differs from the value in install-config.yaml, which {users} still use");
            errors.push(drift(
                &cluster.get(path),
                problem,
                format!("undo this change, and set {field} in install-config.yaml instead"),
            ));
        }
    }
    let folder = cluster.get("certificatesDir");
    if folder
        .text()
        .is_some_and(|path| path.trim_end_matches('/') != PKI_FOLDER)
    {
        let problem = "is not the directory that the CAs are written to on the nodes, so kubeadm \
            would generate different CAs";
        errors.push(drift(&folder, problem, "remove it"));
    }
    errors
}

/// Checks that an InitConfiguration or JoinConfiguration keeps its role, its port and its cluster.
pub(super) fn in_node(config: &Config, file: &File) -> Vec<Diagnostic> {
    let document = file.node_document();
    let mut errors = Vec::new();
    if document.value.is_null() {
        return errors;
    }
    let role = document.get("controlPlane");
    let is_control_plane = file.is_for_control_plane(config);
    if !file.is_init() && role.is_set() != is_control_plane {
        errors.push(if is_control_plane {
            let problem = "is missing, so the control-plane machines would join as workers";
            drift(&role, problem, "restore it")
        } else {
            let problem = "is set for workers, which do not have the control plane's keys";
            drift(
                &role,
                problem,
                "remove it. To add control-plane nodes, increase controlPlane.replicas",
            )
        });
    }
    let port = file.api_endpoint().get("bindPort");
    let number = port
        .value
        .as_u64()
        .filter(|port| *port != 0)
        .unwrap_or(6443);
    if is_control_plane
        && config.kubernetes.vip.is_some()
        && number != u64::from(kubeadm_files::bind_port(config))
    {
        let problem =
            "differs from the endpoint's port, and the virtual IP (VIP) does not forward ports";
        errors.push(drift(
            &port,
            problem,
            "set the port in kubernetes.endpoint instead",
        ));
    }
    let server = document.get("discovery.bootstrapToken.apiServerEndpoint");
    if server.is_set() && *server.value != Value::from(config.kubernetes.endpoint.clone()) {
        errors.push(drift(
            &server,
            "differs from the endpoint in the config, so the machines may fail to join, or join a \
             different cluster",
            "change the endpoint in the config instead",
        ));
    }
    errors
}
