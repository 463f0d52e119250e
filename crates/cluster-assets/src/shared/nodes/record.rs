//! Defines the record that a node keeps in an annotation of its Node: what it was made from.
//!
//! Comparing that record with the one that the directory gives now shows, by the API alone, whether
//! a machine is out of date and in what way. Later releases read it, so its names must not change.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The annotation of a Node that holds its [`NodeRecord`], as JSON.
pub const RECORD_ANNOTATION: &str = "installer/made-from";
/// The annotation of a Node that holds the SHA-256, in hex, of the ClusterConfiguration that it
/// follows: the text of `data.ClusterConfiguration` in the ConfigMap `kubeadm-config`.
pub const CLUSTER_CONFIG_ANNOTATION: &str = "installer/kubeadm-config";
/// The annotation of a Node that holds the SHA-256, in hex, of the KubeletConfiguration that it
/// follows: the text of `data.kubelet` in the ConfigMap `kubelet-config`.
pub const KUBELET_CONFIG_ANNOTATION: &str = "installer/kubelet-config";

/// What a node was made from. A record with an unknown field or part does not parse, since it comes
/// from a later release and would be misread.
#[derive(Debug, Default, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NodeRecord {
    /// The name of the machine's pool.
    pub pool: String,
    /// Whether the machine was made from a listed host's file, and not from its pool's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_host: bool,
    /// The Kubernetes version, such as `1.34.3`.
    pub version: String,
    /// A short keyed hash of each part of the machine's settings. An empty part is left out.
    pub parts: BTreeMap<Part, String>,
    /// The labels with which the node registers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    /// The taints with which the node registers, sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taints: Vec<NodeTaint>,
}

/// A taint with which a node registers.
#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeTaint {
    /// The taint's key.
    pub key: String,
    /// The taint's value, which may be empty.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub value: String,
    /// The taint's effect, such as `NoSchedule`.
    pub effect: String,
}

/// A group of a machine's settings that are compared together, since a change to any of them needs
/// the same action.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    /// `node.os` and `node.preinstalled`.
    Os,
    /// `node.network`, and a host's own interface, addresses, gateway and name servers.
    Network,
    /// `sshKey`, and `node.managementUser` with its key.
    Accounts,
    /// `node.userData`.
    UserData,
    /// `node.preBootstrapCommands` and `node.postBootstrapCommands`.
    Commands,
    /// `node.kernelArguments`.
    KernelArguments,
    /// The cluster's CA. On the control plane, also the other CAs, the service-account key and the
    /// key that encrypts Secrets.
    Keys,
    /// The cluster's endpoint. On the control plane, also the virtual IP, and the address and port
    /// that the API server advertises.
    ControlPlaneAddress,
    /// `node.files`.
    Files,
    /// The proxy, the trusted CAs, the mirrors, the logins and the registry of the pause image.
    Runtime,
    /// The kubelet's flags other than labels and taints, its patches and its drop-ins.
    Kubelet,
    /// The patches of the static pods, the proxy that they use, and the cloud provider's config.
    ControlPlane,
    /// The installer's scripts and units, their variables, the sysctls and the time servers.
    System,
}

impl Part {
    /// Returns whether the part is fixed at the first boot, so that a change needs a new machine.
    pub fn is_fixed(self) -> bool {
        match self {
            Self::Os
            | Self::Network
            | Self::Accounts
            | Self::UserData
            | Self::Commands
            | Self::KernelArguments
            | Self::Keys
            | Self::ControlPlaneAddress => true,
            Self::Files | Self::Runtime | Self::Kubelet | Self::ControlPlane | Self::System => {
                false
            }
        }
    }

    /// Returns a phrase that names the part in a message, such as "the network settings".
    pub fn description(self) -> &'static str {
        match self {
            Self::Os => "the operating system",
            Self::Network => "the network settings",
            Self::Accounts => "the SSH keys or the management user",
            Self::UserData => "node.userData",
            Self::Commands => "the bootstrap commands",
            Self::KernelArguments => "the kernel arguments",
            Self::Keys => "the cluster's keys",
            Self::ControlPlaneAddress => "the control plane's address",
            Self::Files => "node.files",
            Self::Runtime => "the container runtime's settings",
            Self::Kubelet => "the kubelet's settings",
            Self::ControlPlane => "the control plane's settings",
            Self::System => "the system settings and setup scripts",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_keeps_its_json_form() {
        let text = r#"{"pool":"a","isHost":true,"version":"1.34.3","parts":{"os":"1","network":"1","accounts":"1","userData":"1","commands":"1","kernelArguments":"1","keys":"1","controlPlaneAddress":"1","files":"1","runtime":"1","kubelet":"1","controlPlane":"1","system":"1"},"labels":{"b":"c"},"taints":[{"key":"d","effect":"NoSchedule"},{"key":"e","value":"f","effect":"NoExecute"}]}"#;
        let record: NodeRecord = serde_json::from_str(text).unwrap();
        assert_eq!(serde_json::to_string(&record).unwrap(), text);
    }

    #[test]
    fn a_record_from_a_later_release_does_not_parse() {
        let parse = serde_json::from_str::<NodeRecord>;
        assert!(parse(r#"{"pool":"a","version":"1","parts":{"os":"1"}}"#).is_ok());
        assert!(parse(r#"{"pool":"a","version":"1","parts":{"disks":"1"}}"#).is_err());
        assert!(parse(r#"{"pool":"a","version":"1","parts":{},"disks":[]}"#).is_err());
        assert!(parse("{}").is_err());
    }
}
