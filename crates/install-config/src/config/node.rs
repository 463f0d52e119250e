//! The `node` section of a pool or a host: the operating system and the kubelet.

use super::{
    declare::{choices, from_base64, sections, unless_zero},
    disk::RootDeviceHints,
};
use serde_json::Value;
use std::{collections::BTreeMap, net::IpAddr, num::ParseIntError};

sections! {
    /// The operating system and kubelet settings of a machine, from the `node` section of a pool or
    /// a host.
    #[derive(Default)]
    #[serde(default)]
    pub struct NodeSettings {
        /// The operating system, or `None` on OpenShift, whose release decides it.
        pub os: Option<Os>,
        /// Whether the machine's OS image already has the container runtime and Kubernetes.
        pub preinstalled: bool,
        /// The labels that the kubelet registers the node with.
        pub labels: BTreeMap<String, String>,
        /// The taints that the kubelet registers the node with.
        pub taints: Vec<Taint>,
        /// The most pods that the kubelet runs, or `None` for its default.
        #[serde(deserialize_with = "unless_zero")]
        pub max_pods: Option<u32>,
        /// The address of the pods' DNS server, or `None` for the default: the service network's
        /// address plus ten, such as `10.96.0.10`.
        #[serde(rename = "clusterDNS")]
        pub cluster_dns: Option<IpAddr>,
        /// The additional flags of the kubelet, by name without the leading dashes.
        pub kubelet_extra_args: BTreeMap<String, String>,
        /// The commands that run before the kubelet starts.
        pub pre_bootstrap_commands: Vec<String>,
        /// The commands that run after the node has joined.
        pub post_bootstrap_commands: Vec<String>,
        /// The user's cloud-init or Ignition document, which the generated user-data builds on.
        #[serde(deserialize_with = "from_base64")]
        pub user_data: Option<Vec<u8>>,
        /// The name of an account to create, with sudo and a generated SSH key.
        pub management_user: Option<String>,
        /// The way the kubelet authenticates. It is always set on AKS, and never elsewhere.
        pub bootstrapping_method: Option<BootstrappingMethod>,
        /// The token with which the node joins an existing cluster, if it joins with a token.
        pub bootstrap_token: Option<String>,
        /// The Azure identity that the pool's machines share.
        pub managed_identity: ManagedIdentity,
        /// The application ID for which the kubelet requests its Azure tokens (their audience). It
        /// is set on AKS, unless the node authenticates with a bootstrap token.
        #[serde(rename = "serverAppID")]
        pub server_app_id: Option<String>,
        /// The files that the user wants written on each machine.
        pub files: Vec<NodeFile>,
        /// The addresses of the cloud's instance metadata service that pods on the node are blocked
        /// from reaching.
        pub blocked_metadata_addresses: Vec<IpAddr>,
        /// The names or addresses of the time servers.
        pub ntp: Vec<String>,
        /// The arguments to add to the kernel's command line. Each is one word that needs no shell
        /// quoting.
        pub kernel_arguments: Vec<String>,
        /// The path of the disk that the `live` and `ipxe` outputs overwrite with the system.
        pub install_disk: Option<String>,
        /// The properties of that disk, if the config gives them in place of its path.
        pub root_device_hints: Option<RootDeviceHints>,
        /// The machine's network interfaces in netplan's format, or null if the config declares
        /// none.
        pub network: Value,
    }

    /// A file that the user wants written on a machine.
    #[serde(try_from = "NodeFileFields")]
    pub struct NodeFile {
        /// The absolute path on the machine.
        pub path: String,
        /// The file's content, which may be empty.
        pub content: Vec<u8>,
        /// The file's permission bits. The default is 0600 if the content has a private key or
        /// comes from an environment variable or an encrypted file, and otherwise 0644.
        pub mode: u32,
        /// Whether the content comes from an environment variable or from an encrypted file.
        pub is_confidential: bool,
    }

    /// An item of `node.files` as deserialized, before it becomes a [`NodeFile`]. Its mode is still
    /// a string of octal digits.
    #[derive(Default)]
    #[serde(default)]
    struct NodeFileFields {
        path: String,
        #[serde(deserialize_with = "from_base64")]
        content: Option<Vec<u8>>,
        mode: Option<String>,
        /// Whether the file's content comes from an environment variable or an encrypted file.
        /// Validation adds this key; the user cannot write it.
        is_confidential: bool,
    }

    /// A taint, which keeps pods that do not tolerate it off a node.
    pub struct Taint {
        /// The taint's key, which has the form of a label's key.
        pub key: String,
        /// The taint's value, which Kubernetes allows to be empty.
        #[serde(default)]
        pub value: String,
        /// What happens to a pod that does not tolerate the taint.
        pub effect: TaintEffect,
    }

    /// A managed identity in Azure.
    #[derive(Default)]
    pub struct ManagedIdentity {
        /// The managed identity's client ID, which selects it among the identities that a machine
        /// has.
        #[serde(rename = "clientID")]
        pub client_id: Option<String>,
        /// The object ID, which is the identity's user name in the cluster.
        #[serde(rename = "objectID")]
        pub object_id: Option<String>,
    }
}

choices! {
    /// A node's operating system.
    pub enum Os {
        /// Flatcar Container Linux.
        Flatcar = "flatcar",
        /// Fedora CoreOS.
        FedoraCoreos = "fedora-coreos",
        /// Ubuntu Server.
        Ubuntu = "ubuntu",
        /// Debian.
        Debian = "debian",
        /// Windows Server.
        Windows = "windows",
        /// Amazon Linux 2023.
        Al2023 = "al2023",
        /// Bottlerocket.
        Bottlerocket = "bottlerocket",
    }

    /// How an AKS node's kubelet authenticates.
    pub enum BootstrappingMethod {
        /// The kubelet requests its client certificate with the managed identity of an Azure Arc
        /// machine.
        UseArcMsiToMakeCSR = "UseArcMsiToMakeCSR",
        /// The kubelet requests its client certificate with the managed identity of an Azure VM.
        UseAzureMsiToMakeCSR = "UseAzureMsiToMakeCSR",
        /// The kubelet authenticates every request with the managed identity of an Azure Arc
        /// machine.
        UseArcMsiDirectly = "UseArcMsiDirectly",
        /// The kubelet authenticates every request with the managed identity of an Azure VM.
        UseAzureMsiDirectly = "UseAzureMsiDirectly",
        /// The kubelet gets a certificate through AKS's secure TLS bootstrap service.
        UseSecureTLSBootstrapping = "UseSecureTLSBootstrapping",
        /// The kubelet requests a certificate with a bootstrap token.
        UseTLSBootstrapToken = "UseTLSBootstrapToken",
    }

    /// What happens to a pod that does not tolerate a taint.
    pub enum TaintEffect {
        /// The pod is not scheduled on the node.
        NoSchedule = "NoSchedule",
        /// The pod is scheduled on the node only if no other will do.
        PreferNoSchedule = "PreferNoSchedule",
        /// The pod is not scheduled on the node, and is evicted if it runs there.
        NoExecute = "NoExecute",
    }
}

impl BootstrappingMethod {
    /// Returns whether the method is for machines that are connected to Azure Arc.
    pub(crate) fn is_for_arc(self) -> bool {
        matches!(self, Self::UseArcMsiToMakeCSR | Self::UseArcMsiDirectly)
    }

    /// Returns whether the kubelet logs in to the API server as an Azure managed identity, which
    /// therefore needs RBAC roles in the cluster.
    pub(crate) fn uses_managed_identity(self) -> bool {
        match self {
            Self::UseArcMsiToMakeCSR
            | Self::UseAzureMsiToMakeCSR
            | Self::UseArcMsiDirectly
            | Self::UseAzureMsiDirectly => true,
            Self::UseSecureTLSBootstrapping | Self::UseTLSBootstrapToken => false,
        }
    }

    /// Maps a `...MsiDirectly` method to its `...MsiToMakeCSR` counterpart, which uses the managed
    /// identity only to request a client certificate. Returns `None` for the other methods.
    pub(crate) fn with_csr(self) -> Option<Self> {
        match self {
            Self::UseArcMsiDirectly => Some(Self::UseArcMsiToMakeCSR),
            Self::UseAzureMsiDirectly => Some(Self::UseAzureMsiToMakeCSR),
            Self::UseArcMsiToMakeCSR
            | Self::UseAzureMsiToMakeCSR
            | Self::UseSecureTLSBootstrapping
            | Self::UseTLSBootstrapToken => None,
        }
    }
}

impl TryFrom<NodeFileFields> for NodeFile {
    type Error = ParseIntError;

    fn try_from(fields: NodeFileFields) -> Result<Self, ParseIntError> {
        let content = fields.content.unwrap_or_default();
        let has_key = || String::from_utf8_lossy(&content).contains("PRIVATE KEY-----");
        let mode = match &fields.mode {
            Some(octal) => u32::from_str_radix(octal, 8)?,
            None if fields.is_confidential || has_key() => 0o600,
            None => 0o644,
        };
        Ok(Self {
            path: fields.path,
            content,
            mode,
            is_confidential: fields.is_confidential,
        })
    }
}
