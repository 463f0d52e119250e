//! The `nodeRegistration` section of kubeadm's configs, as the install config determines it.

use crate::{
    foundation::json::unless_empty,
    shared::{
        nodes::{
            addresses::is_ipv6_first,
            kubelet::{self, Flag},
            pools::worker_replicas,
            windows::RUNTIME_SOCKET,
        },
        platforms::registry::platform,
    },
};
use asset_graph::Result;
use install_config::{Config, Os, Pool, Taint, TaintEffect};
use serde_json::{Value, json};

/// The key of the taint that keeps ordinary pods off the control plane.
pub(super) const CONTROL_PLANE_TAINT: &str = "node-role.kubernetes.io/control-plane";
/// A dummy value for the kubelet's `--provider-id` on AWS. At boot, `45-aws.sh` replaces it with
/// the instance's real zone and ID.
const AWS_PROVIDER_ID: &str = "aws:///ZONE/INSTANCE";

/// The `nodeRegistration` of a pool's kubeadm config: the CRI socket, kubelet flags and taints.
pub(super) struct Registration {
    /// The container runtime's socket, or `None` to have kubeadm detect it.
    pub(super) cri_socket: Option<&'static str>,
    pub(super) kubelet_flags: Vec<Flag>,
    pub(super) taints: Vec<Taint>,
}

impl Registration {
    pub(super) fn new(config: &Config, pool: &Pool) -> Result<Self> {
        Ok(Self {
            cri_socket: runtime_socket(pool),
            kubelet_flags: kubelet_flags(config, pool)?,
            taints: taints(config, pool),
        })
    }

    /// Returns the `nodeRegistration` section of a kubeadm config. `taints` is written even if
    /// empty, since kubeadm would otherwise taint a control-plane node.
    pub(super) fn to_value(&self) -> Value {
        json!({
            "criSocket": self.cri_socket,
            "kubeletExtraArgs": unless_empty(&self.kubelet_flags),
            "taints": self.taints.iter().map(taint_value).collect::<Value>(),
        })
    }
}

/// Returns a taint as kubeadm reads it.
pub(super) fn taint_value(taint: &Taint) -> Value {
    let value = Some(&taint.value).filter(|value| !value.is_empty());
    json!({"key": taint.key, "value": value, "effect": taint.effect})
}

/// Returns whether the pool's nodes must look up their provider ID in EC2's metadata service.
pub(super) fn needs_provider_id(config: &Config, pool: &Pool) -> bool {
    platform(config).is_ok_and(|platform| platform.info().needs_provider_id)
        && !pool.node.kubelet_extra_args.contains_key("provider-id")
}

/// Returns the socket of the container runtime that the node installs. On a preinstalled Linux
/// image it returns `None`, and kubeadm detects the socket.
fn runtime_socket(pool: &Pool) -> Option<&'static str> {
    match (pool.node.os, pool.node.preinstalled) {
        (Some(Os::Windows), _) => Some(RUNTIME_SOCKET),
        (_, true) => None,
        (Some(Os::FedoraCoreos), false) => Some("unix:///var/run/crio/crio.sock"),
        (_, false) => Some("unix:///var/run/containerd/containerd.sock"),
    }
}

/// Returns the kubelet's flags for a pool. A flag in `kubeletExtraArgs` replaces a generated one of
/// the same name.
fn kubelet_flags(config: &Config, pool: &Pool) -> Result<Vec<Flag>> {
    let node = &pool.node;
    let mut flags = Vec::new();
    if platform(config)?.controller_manager().is_some() {
        flags.push(Flag::new("cloud-provider", "external"));
    }
    if needs_provider_id(config, pool) {
        flags.push(Flag::new("provider-id", AWS_PROVIDER_ID));
    }
    if let Some(address) = node.cluster_dns {
        flags.push(Flag::new("cluster-dns", address));
    }
    flags.extend(kubelet::max_pods(node));
    if is_ipv6_first(config) {
        flags.push(Flag::new("node-ip", "::"));
    }
    flags.extend(kubelet::labels(node).unless_empty());
    flags.retain(|flag| !node.kubelet_extra_args.contains_key(&flag.name));
    flags.extend(kubelet::extra(node));
    Ok(flags)
}

/// Returns the pool's taints. A control plane also gets kubeadm's usual taint, unless there are no
/// workers for pods to run on.
fn taints(config: &Config, pool: &Pool) -> Vec<Taint> {
    let mut taints = pool.node.taints.clone();
    let is_control_plane = config
        .control_plane
        .iter()
        .any(|other| other.name == pool.name);
    let is_listed = taints.iter().any(|taint| taint.key == CONTROL_PLANE_TAINT);
    if is_control_plane && !is_listed && worker_replicas(config) > 0 {
        let taint = Taint {
            key: CONTROL_PLANE_TAINT.into(),
            value: String::new(),
            effect: TaintEffect::NoSchedule,
        };
        taints.insert(0, taint);
    }
    taints
}
