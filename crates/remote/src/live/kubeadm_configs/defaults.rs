//! Fills in the defaults that kubeadm adds to its documents before it stores them.

use super::Component;
use serde_json::{Value, json};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// The sections of a ClusterConfiguration that take flags, as JSON pointers.
const FLAG_SECTIONS: [&str; 4] = [
    "/apiServer",
    "/controllerManager",
    "/scheduler",
    "/etcd/local",
];
/// The position of the cluster's DNS Service in the service network.
const DNS_OFFSET: u8 = 10;

/// Returns a ClusterConfiguration in the version v1beta4, with kubeadm's defaults.
pub(super) fn cluster(mut document: Value) -> Value {
    if document["apiVersion"] == "kubeadm.k8s.io/v1beta3" {
        migrate(&mut document);
    }
    let mut defaults = json!({
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "kind": "ClusterConfiguration",
        "caCertificateValidityPeriod": "87600h0m0s",
        "certificateValidityPeriod": "8760h0m0s",
        "certificatesDir": "/etc/kubernetes/pki",
        "clusterName": "kubernetes",
        "encryptionAlgorithm": "RSA-2048",
        "imageRepository": "registry.k8s.io",
        "networking": {"dnsDomain": "cluster.local", "serviceSubnet": "10.96.0.0/12"},
    });
    if document["etcd"]["external"].is_null() {
        defaults["etcd"] = json!({"local": {"dataDir": "/var/lib/etcd"}});
    }
    let mut document = overlay(defaults, document);
    if let Some(Value::String(version)) = document.get_mut("kubernetesVersion")
        && version.starts_with(|first: char| first.is_ascii_digit())
    {
        version.insert(0, 'v');
    }
    document
}

/// Converts a ClusterConfiguration from v1beta3, which has flags as maps, to v1beta4.
fn migrate(document: &mut Value) {
    document["apiVersion"] = "kubeadm.k8s.io/v1beta4".into();
    if let Some(Value::Object(api_server)) = document.get_mut("apiServer") {
        api_server.remove("timeoutForControlPlane");
    }
    for section in FLAG_SECTIONS {
        if let Some(flags) = document.pointer_mut(&format!("{section}/extraArgs"))
            && let Some(map) = flags.as_object()
        {
            let as_item = |(name, value)| json!({"name": name, "value": value});
            *flags = map.iter().map(as_item).collect();
        }
    }
}

/// Returns a KubeletConfiguration with kubeadm's defaults, some of which follow from `cluster`.
pub(super) fn kubelet(document: Value, cluster: &Value) -> Value {
    let certificates = cluster["certificatesDir"].as_str().unwrap_or_default();
    let defaults = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {
            "anonymous": {"enabled": false},
            "webhook": {"enabled": true},
            "x509": {"clientCAFile": format!("{}/ca.crt", certificates.trim_end_matches('/'))},
        },
        "authorization": {"mode": "Webhook"},
        "cgroupDriver": "systemd",
        "clusterDNS": Vec::from_iter(dns_address(cluster)),
        "clusterDomain": cluster["networking"]["dnsDomain"],
        "healthzBindAddress": "127.0.0.1",
        "healthzPort": 10248,
        "staticPodPath": "/etc/kubernetes/manifests",
    });
    // kubeadm turns the rotation on whatever the document says.
    overlay(
        overlay(defaults, document),
        json!({"rotateCertificates": true}),
    )
}

/// Returns a KubeProxyConfiguration with kubeadm's defaults. `document` is null if there is none.
pub(super) fn proxy(document: Value, cluster: &Value) -> Value {
    let defaults = json!({
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "clientConnection": {"kubeconfig": "/var/lib/kube-proxy/kubeconfig.conf"},
        "clusterCIDR": cluster["networking"]["podSubnet"].as_str().unwrap_or_default(),
    });
    overlay(defaults, document)
}

/// Returns the directory's document `new` with the defaults that kubeadm chose for the stored one,
/// `old`, by its own version or by the machine that it ran on.
pub(super) fn with_choices_of(component: Component, old: &Value, mut new: Value) -> Value {
    let choices: &[(&str, &str)] = match component {
        Component::Cluster => {
            keep_endpoint_port(old, &mut new);
            &[]
        }
        // kubeadm sets this where systemd-resolved runs.
        Component::Kubelet => &[("resolvConf", "/run/systemd/resolve/resolv.conf")],
        // The address follows the first node's IP family. The newest kubeadm names the mode that
        // kube-proxy takes by default.
        Component::Proxy => &[
            ("bindAddress", "0.0.0.0"),
            ("bindAddress", "::"),
            ("mode", "iptables"),
        ],
    };
    for (field, choice) in choices {
        // An empty resolvConf is a setting of its own.
        let is_unset = new[field].is_null() || component == Component::Proxy && new[field] == "";
        if is_unset && old[field] == *choice {
            new = overlay(new, json!({*field: choice}));
        }
    }
    new
}

/// Keeps the stored endpoint if the directory names the same host without a port. kubeadm has added
/// the first node's port to it.
fn keep_endpoint_port(old: &Value, new: &mut Value) {
    if let Some(stored) = old["controlPlaneEndpoint"].as_str()
        && let Some((host, _)) = stored.rsplit_once(':')
        && let Some(endpoint) = new.get_mut("controlPlaneEndpoint")
        && endpoint == host.trim_matches(['[', ']'])
    {
        *endpoint = stored.into();
    }
}

/// Returns the address of the cluster's DNS Service, which lies in the first service network.
fn dns_address(cluster: &Value) -> Option<IpAddr> {
    let networks = cluster["networking"]["serviceSubnet"].as_str()?;
    let (address, prefix) = networks.split(',').next()?.trim().split_once('/')?;
    let prefix: u32 = prefix.parse().ok()?;
    Some(match address.parse().ok()? {
        IpAddr::V4(address) => {
            let network = address.to_bits() & !u32::MAX.checked_shr(prefix).unwrap_or(0);
            Ipv4Addr::from_bits(network.checked_add(DNS_OFFSET.into())?).into()
        }
        IpAddr::V6(address) => {
            let network = address.to_bits() & !u128::MAX.checked_shr(prefix).unwrap_or(0);
            Ipv6Addr::from_bits(network.checked_add(DNS_OFFSET.into())?).into()
        }
    })
}

/// Lays `document` over `defaults`. A null, an empty string or an empty list keeps the default.
fn overlay(defaults: Value, document: Value) -> Value {
    match (defaults, document) {
        (Value::Object(mut fields), Value::Object(given)) => {
            for (key, value) in given {
                let default = fields.remove(&key).unwrap_or_default();
                fields.insert(key, overlay(default, value));
            }
            fields.into()
        }
        (Value::Null, given) => given,
        (default, given) if given.is_null() || given == "" || given == json!([]) => default,
        (_, given) => given,
    }
}
