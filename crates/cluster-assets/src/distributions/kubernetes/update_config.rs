//! Writes the config with which `kubeadm init` and its phases act on a node that already exists.
//!
//! It is `kubeadm/init.yaml` with that node's own settings in the InitConfiguration.

use super::{
    documents::{Document, KubeadmKind, of_kind},
    mounts::PKI_FOLDER,
    node_registration,
};
use crate::foundation::json::{overlay, remove_fields, text, texts, to_yaml};
use asset_graph::Result;
use serde_json::{Value, json};
use std::net::IpAddr;

/// The `certificatesDir` of a worker's config: a folder that does not exist. In the real one,
/// kubeadm would find a CA without its key, and ask for all of a control plane's certificates.
const NO_CERTIFICATES: &str = "/etc/installer/no-certificates";

/// The settings of one node for kubeadm's InitConfiguration.
pub(super) struct NodeConfig {
    pub(super) is_control_plane: bool,
    /// The node's `nodeRegistration`, with its name.
    pub(super) registration: Value,
    /// The address that the node's API server advertises.
    pub(super) address: IpAddr,
    /// The port on which the node's API server listens.
    pub(super) port: u64,
    /// The `patches` section of the node's config for `kubeadm join`, or null.
    pub(super) patches: Value,
}

/// Returns the KubeletConfiguration among `documents`, or an empty one if the user has removed it.
pub(super) fn kubelet_config(documents: &[Document]) -> Value {
    let kind = KubeadmKind::Kubelet;
    overlay(empty(kind), of_kind(documents, kind).clone())
}

/// Returns the ClusterConfiguration among `documents` as `kubeadm init` stores it: an addon whose
/// phase the InitConfiguration skips is disabled.
pub(super) fn cluster_config(documents: &[Document]) -> Value {
    let mut cluster = of_kind(documents, KubeadmKind::Cluster).clone();
    let skipped = texts(&of_kind(documents, KubeadmKind::Init)["skipPhases"]);
    for (section, phase) in [("dns", "addon/coredns"), ("proxy", "addon/kube-proxy")] {
        if skipped.contains(&"addon") || skipped.contains(&phase) {
            cluster = overlay(cluster, json!({section: {"disabled": true}}));
        }
    }
    cluster
}

/// Returns the config for `node` as YAML. `documents` are those of `kubeadm/init.yaml`, with the
/// added volumes.
pub(super) fn render(documents: &[Document], node: &NodeConfig) -> Result<String> {
    let mut kubelet = kubelet_config(documents);
    let mut cluster = cluster_config(documents);
    if !node.is_control_plane {
        kubelet = with_client_ca(kubelet, &cluster);
        cluster = overlay(cluster, json!({"certificatesDir": NO_CERTIFICATES}));
    }
    let init = init_config(of_kind(documents, KubeadmKind::Init), node);
    let mut config = String::new();
    for document in documents {
        config += &document.with_value(match KubeadmKind::of(&document.value) {
            Some(KubeadmKind::Init) => &init,
            Some(KubeadmKind::Cluster) => &cluster,
            Some(KubeadmKind::Kubelet) => &kubelet,
            _ => &document.value,
        })?;
    }
    if of_kind(documents, KubeadmKind::Kubelet).is_null() {
        config += &format!("\n---\n{}", to_yaml(&kubelet)?);
    }
    Ok(config)
}

/// Returns the InitConfiguration of `node`. A control-plane node keeps the other settings of
/// `edited`, the first node's, such as the phases to skip.
fn init_config(edited: &Value, node: &NodeConfig) -> Value {
    let mut init = empty(KubeadmKind::Init);
    let mut registration = node.registration.clone();
    if node.is_control_plane {
        init = overlay(init, edited.clone());
        // With the directory's token, a restore would let every old user-data file join again.
        remove_fields(&mut init, &["bootstrapTokens"]);
    } else {
        node_registration::add_taints_flag(&mut registration);
    }
    remove_fields(
        &mut init,
        &["localAPIEndpoint", "nodeRegistration", "patches"],
    );
    let own = json!({
        "localAPIEndpoint": {"advertiseAddress": node.address, "bindPort": node.port},
        "nodeRegistration": registration,
    });
    init = overlay(init, own);
    if !node.patches.is_null() {
        init["patches"] = node.patches.clone();
    }
    init
}

/// Returns `kubelet` with the `clientCAFile` that kubeadm derives from `cluster`, unless it has
/// one.
fn with_client_ca(kubelet: Value, cluster: &Value) -> Value {
    if !text(&kubelet["authentication"]["x509"]["clientCAFile"]).is_empty() {
        return kubelet;
    }
    let folder = match text(&cluster["certificatesDir"]) {
        "" => PKI_FOLDER,
        folder => folder.trim_end_matches('/'),
    };
    let x509 = json!({"clientCAFile": format!("{folder}/ca.crt")});
    overlay(kubelet, json!({"authentication": {"x509": x509}}))
}

fn empty(kind: KubeadmKind) -> Value {
    json!({"apiVersion": kind.api_version(), "kind": kind.name()})
}
