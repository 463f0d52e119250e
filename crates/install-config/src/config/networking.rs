//! The cluster's networks, and how it reaches the outside: the proxy and the registry mirrors.

use super::declare::{choices, sections, unless_zero};
use ipnet::IpNet;

choices! {
    /// Whether a mirrored registry is tried when all of its mirrors fail.
    pub enum SourcePolicy {
        /// Images are pulled only from the mirrors, and never from the original registry.
        NeverContactSource = "NeverContactSource",
        /// Images are pulled from the original registry if all of its mirrors fail.
        AllowContactingSource = "AllowContactingSource",
    }

    /// Whether an OpenShift cluster installs the Network Observability operator.
    pub enum ObservabilityPolicy {
        /// The operator is installed, and collects network flows.
        InstallAndEnable = "InstallAndEnable",
        /// The operator is not installed.
        NoAction = "NoAction",
    }
}

sections! {
    /// The config's `networking` section: the networks of machines, pods and Services, and the
    /// network plugin.
    #[derive(Default)]
    #[serde(default)]
    pub struct Networking {
        /// The name of OpenShift's network plugin, or `None` on the other distributions.
        pub network_type: Option<String>,
        /// The networks from which pods get their addresses.
        pub cluster_network: Vec<Network>,
        /// The MTU of OpenShift's pod network, or `None` to let the cluster choose.
        #[serde(rename = "clusterNetworkMTU", deserialize_with = "unless_zero")]
        pub cluster_network_mtu: Option<u32>,
        /// The networks in which the machines' addresses lie.
        pub machine_network: Vec<Network>,
        /// Whether the user left the machine network out of the config. `machine_network` is then
        /// the platform's default, or empty.
        #[serde(skip)]
        pub is_machine_network_default: bool,
        /// The networks from which Services get their addresses, one for each IP family.
        pub service_network: Vec<IpNet>,
        /// The settings of OpenShift's Network Observability.
        pub network_observability: Observability,
        /// The settings of the OVN-Kubernetes plugin. See [`Networking::join_subnet`].
        ovn_kubernetes_config: Option<OvnConfig>,
    }

    /// The config's `networking.networkObservability` section.
    #[derive(Default)]
    pub struct Observability {
        /// Whether the operator is installed, or `None` to let the cluster choose.
        pub installation_policy: Option<ObservabilityPolicy>,
    }

    /// The settings of the OVN-Kubernetes network plugin, from `networking.ovnKubernetesConfig`.
    struct OvnConfig {
        ipv4: Option<OvnRanges>,
    }

    /// The address ranges that OVN-Kubernetes uses internally, for one IP family.
    struct OvnRanges {
        internal_join_subnet: Option<IpNet>,
    }

    /// A pod or machine network: one item of `networking.clusterNetwork` or
    /// `networking.machineNetwork`.
    pub struct Network {
        /// The range of addresses, with no host bits set.
        pub cidr: IpNet,
        /// The prefix length of each node's share of a pod network.
        pub host_prefix: Option<u32>,
    }

    /// The cluster's HTTP proxy settings. At least one of `http_proxy` and `https_proxy` is set,
    /// and either may hold a password.
    #[derive(Default)]
    pub struct Proxy {
        /// The URL of the proxy for HTTP requests.
        pub http_proxy: Option<String>,
        /// The URL of the proxy for HTTPS requests.
        pub https_proxy: Option<String>,
        /// The domains and networks to reach directly, joined by commas, or `*` for all.
        pub no_proxy: Option<String>,
    }

    /// A registry or repository, and the mirrors that hold the same images.
    #[derive(Default)]
    #[serde(default)]
    pub struct Mirror {
        /// The registry or repository that is mirrored.
        pub source: String,
        /// The mirrors, in the order in which they are tried.
        pub mirrors: Vec<String>,
        /// Whether the original registry is tried when all of its mirrors fail. `None` means that
        /// it is.
        pub source_policy: Option<SourcePolicy>,
    }
}

impl Networking {
    /// Returns the IPv4 range that replaces OVN-Kubernetes' default join subnet, if one is set.
    pub fn join_subnet(&self) -> Option<IpNet> {
        self.ovn_kubernetes_config
            .as_ref()?
            .ipv4
            .as_ref()?
            .internal_join_subnet
    }
}

impl Mirror {
    /// Returns whether the original registry must not be contacted, even when every mirror fails.
    pub fn blocks_source(&self) -> bool {
        self.source_policy == Some(SourcePolicy::NeverContactSource)
    }
}
