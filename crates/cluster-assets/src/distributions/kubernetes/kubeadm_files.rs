//! `kubeadm/`: the configs that users edit. They hold no token or key.

use crate::{
    foundation::{groups::MANIFESTS, inputs::InstallConfig, json::unless_empty, plan::Plan},
    shared::{
        manifests::generated::{ManifestFile, Written},
        nodes::{
            addresses::is_ipv6_first,
            kubelet::{self, Flag},
            pools::worker_replicas,
            windows::RUNTIME_SOCKET,
        },
        platforms::registry::platform,
    },
};
use asset_graph::{Result, register};
use install_config::{Config, Distribution, Os, PlatformName, Pool};
use serde_json::{Value, json};

pub(crate) const ENCRYPTION_FLAG: &str = "encryption-provider-config";
/// In the folder that kubeadm mounts for the API server anyway.
pub(super) const ENCRYPTION_PATH: &str = "/etc/kubernetes/pki/encryption.yaml";
/// A step on the node fills it in.
const AWS_PROVIDER_ID: &str = "aws:///ZONE/INSTANCE";
pub(crate) const INIT_PATH: &str = "kubeadm/init.yaml";
const API_VERSION: &str = "kubeadm.k8s.io/v1beta4";
pub(super) const CONTROL_PLANE_TAINT: &str = "node-role.kubernetes.io/control-plane";
/// The default lies in `/usr`, which is read-only on Flatcar and Fedora CoreOS.
const WRITABLE_PLUGIN_DIR: &str = "/var/lib/kubelet/volumeplugins";

pub(super) fn join_path(pool: &Pool) -> String {
    format!("kubeadm/join-{}.yaml", pool.name)
}

asset!(KubeadmFiles = "kubeadm", render(config: InstallConfig) -> Vec<ManifestFile>);
register!(MANIFESTS, |plan: Plan| plan
    .is(Distribution::Kubernetes)
    .then_some(Written(KubeadmFiles)));

pub(super) fn render(config: &Config) -> Result<Vec<ManifestFile>> {
    let mut files = Vec::new();
    if let Some(pool) = &config.control_plane {
        // An unspecified address has kubeadm take the default route's, of that family.
        let api = json!({"bindPort": bind_port(config), "advertiseAddress": is_ipv6_first(config).then_some("::")});
        let registration = registration(config, pool)?;
        let init = json!({
            "apiVersion": API_VERSION,
            "kind": "InitConfiguration",
            "localAPIEndpoint": api,
            "nodeRegistration": registration,
        });
        files.push(ManifestFile::with_objects(
            INIT_PATH,
            vec![init, cluster(config), kubelet_config(config)],
        ));
        let mut join = join(config, registration);
        join["controlPlane"] = json!({"localAPIEndpoint": api});
        files.push(ManifestFile::new(join_path(pool), join));
    }
    for pool in &config.compute {
        let join = join(config, registration(config, pool)?);
        files.push(ManifestFile::new(join_path(pool), join));
    }
    Ok(files)
}

/// With no load balancer between, the API servers themselves listen on the endpoint's port.
fn bind_port(config: &Config) -> u16 {
    let kubernetes = &config.kubernetes;
    let endpoint = kubernetes.vip.and(kubernetes.endpoint.as_ref());
    endpoint
        .and_then(|endpoint| endpoint.rsplit(':').next()?.parse().ok())
        .unwrap_or(6443)
}

/// Whether the pool's nodes must ask EC2 who they are.
pub(super) fn needs_provider_id(config: &Config, pool: &Pool) -> bool {
    config.is_on(PlatformName::Aws) && !pool.node.kubelet_extra_args.contains_key("provider-id")
}

fn join(config: &Config, registration: Value) -> Value {
    json!({
        "apiVersion": API_VERSION,
        "kind": "JoinConfiguration",
        "discovery": {"bootstrapToken": {"apiServerEndpoint": config.kubernetes.endpoint}},
        "nodeRegistration": registration,
    })
}

pub(super) fn registration(config: &Config, pool: &Pool) -> Result<Value> {
    let is_control_plane = config.control_plane.iter().any(|own| own.name == pool.name);
    let taints = if is_control_plane {
        control_plane_taints(config, pool)
    } else {
        taints(pool)
    };
    let flags = unless_empty(kubelet_flags(config, pool)?);
    Ok(json!({"criSocket": runtime_socket(pool), "kubeletExtraArgs": flags, "taints": taints}))
}

/// `None` has kubeadm look for it.
fn runtime_socket(pool: &Pool) -> Option<&'static str> {
    match (pool.node.os, pool.node.preinstalled) {
        (Some(Os::Windows), _) => Some(RUNTIME_SOCKET),
        (_, true) => None,
        (Some(Os::FedoraCoreos), false) => Some("unix:///var/run/crio/crio.sock"),
        (_, false) => Some("unix:///var/run/containerd/containerd.sock"),
    }
}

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

fn taints(pool: &Pool) -> Vec<Value> {
    let mut taints = Vec::new();
    for taint in &pool.node.taints {
        let value = Some(&taint.value).filter(|value| !value.is_empty());
        taints.push(json!({"key": taint.key, "value": value, "effect": taint.effect}));
    }
    taints
}

/// Any list replaces kubeadm's own taint. With no workers, pods have nowhere else to go.
fn control_plane_taints(config: &Config, pool: &Pool) -> Vec<Value> {
    let mut taints = taints(pool);
    let is_named = pool
        .node
        .taints
        .iter()
        .any(|taint| taint.key == CONTROL_PLANE_TAINT);
    if worker_replicas(config) > 0 && !is_named {
        taints.insert(
            0,
            json!({"key": CONTROL_PLANE_TAINT, "effect": "NoSchedule"}),
        );
    }
    taints
}

fn plugin_dir(config: &Config) -> Option<&'static str> {
    config
        .pools_and_variants()
        .any(|pool| matches!(pool.node.os, Some(Os::Flatcar | Os::FedoraCoreos)))
        .then_some(WRITABLE_PLUGIN_DIR)
}

fn controller_manager_flags(config: &Config) -> Vec<Flag> {
    let networks = &config.networking.cluster_network;
    let mut flags = Vec::new();
    for network in networks {
        let name = match (networks.len(), network.cidr.addr().is_ipv4()) {
            (1, _) => "node-cidr-mask-size",
            (_, true) => "node-cidr-mask-size-ipv4",
            (_, false) => "node-cidr-mask-size-ipv6",
        };
        if let Some(prefix) = network.host_prefix {
            flags.push(Flag::new(name, prefix));
        }
    }
    if let Some(dir) = plugin_dir(config) {
        flags.push(Flag::new("flex-volume-plugin-dir", dir));
    }
    flags
}

fn cluster(config: &Config) -> Value {
    let networking = &config.networking;
    let pods: Vec<String> = networking
        .cluster_network
        .iter()
        .map(|network| network.cidr.to_string())
        .collect();
    let services: Vec<String> = networking
        .service_network
        .iter()
        .map(ToString::to_string)
        .collect();
    let mut cluster = json!({
        "apiVersion": API_VERSION,
        "kind": "ClusterConfiguration",
        "clusterName": config.name,
        "kubernetesVersion": config.kubernetes.version.as_ref().map(|version| format!("v{version}")),
        "controlPlaneEndpoint": config.kubernetes.endpoint,
        "encryptionAlgorithm": config.key_algorithm().name().to_uppercase(),
        "networking": {
            "dnsDomain": "cluster.local",
            "podSubnet": pods.join(","),
            "serviceSubnet": services.join(","),
        },
    });
    let mut names = config.kubernetes.extra_sans.clone();
    if let Some(vip) = config.kubernetes.vip.map(|vip| vip.to_string())
        && !names.contains(&vip)
    {
        names.push(vip);
    }
    if !names.is_empty() {
        cluster["apiServer"]["certSANs"] = names.into();
    }
    if config.kubernetes.encrypt_secrets {
        cluster["apiServer"]["extraArgs"] = json!([Flag::new(ENCRYPTION_FLAG, ENCRYPTION_PATH)]);
    }
    let flags = controller_manager_flags(config);
    if !flags.is_empty() {
        cluster["controllerManager"] = json!({"extraArgs": flags});
    }
    cluster
}

fn kubelet_config(config: &Config) -> Value {
    json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "cgroupDriver": "systemd",
        "volumePluginDir": plugin_dir(config),
    })
}
