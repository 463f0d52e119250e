//! The checked config. Defaults are filled in, and old spellings are converted.

mod queries;

use crate::Release;
use base64::{Engine, prelude::BASE64_STANDARD};
use ipnet::IpNet;
use jiff::SignedDuration;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::{collections::BTreeMap, net::IpAddr};

/// Declares structs that are read from the checked values, in which whatever is absent is empty.
macro_rules! sections {
    ($($item:item)*) => {$(
        #[derive(Clone, Default, Hash, Deserialize)]
        #[serde(rename_all = "camelCase", default)]
        $item
    )*};
}

sections! {
    /// A checked `install-config.yaml`. docs/reference/config-fields.md describes each field.
    pub struct Config {
        /// `metadata.name`.
        #[serde(skip)]
        pub name: String,
        /// Empty if there is none.
        pub base_domain: String,
        /// What kind of cluster this is.
        pub distribution: Distribution,
        /// Where it runs.
        #[serde(skip)]
        pub platform: Platform,
        /// Its networks.
        pub networking: Networking,
        /// Absent where nodes join an existing cluster.
        pub control_plane: Option<Pool>,
        /// OpenShift's third member of etcd, beside a control plane of two.
        pub arbiter: Option<Pool>,
        /// The workers' pools.
        pub compute: Vec<Pool>,
        /// JSON on one line.
        pub pull_secret: Option<String>,
        /// As written. [`Config::ssh_keys`] has the keys.
        pub ssh_key: Option<String>,
        /// How nodes reach the outside.
        pub proxy: Option<Proxy>,
        /// PEM.
        pub additional_trust_bundle: Option<String>,
        /// The older spelling of the mirrors. [`Config::mirrors`] has both.
        pub image_content_sources: Vec<Mirror>,
        /// The registry mirrors.
        pub image_digest_sources: Vec<Mirror>,
        /// OpenShift's set of feature gates.
        pub feature_set: Option<String>,
        /// Whether nodes run in FIPS mode.
        pub fips: bool,
        /// Whether the cluster exists.
        pub installed: bool,
        /// Replaces the random prefix of cloud resources' names.
        #[serde(rename = "infraID")]
        pub infra_id: Option<String>,
        /// OpenShift's release image, unless an override names another.
        pub release_image: Option<String>,
        /// Empty but on OpenShift.
        #[serde(skip)]
        pub release: Release,
        /// Where machines fetch their Ignition files.
        #[serde(rename = "pointerURL")]
        pub pointer_url: Option<String>,
        /// Empty on OpenShift and EKS.
        pub kubernetes: Kubernetes,
        /// Empty but on `kubernetes`.
        pub pki: Pki,
        /// Empty unless nodes join a cluster that was made elsewhere.
        pub existing_cluster: ExistingCluster,
        /// OpenShift's bootstrap machine, if it is listed.
        pub bootstrap_host: Option<Host>,
        /// In the order in which they apply.
        pub patches: Vec<Patch>,
        /// Files and folders, from the config's folder.
        pub extra_manifests: Vec<String>,
        /// Whether Machines are written, if the config says.
        #[serde(rename = "machineAPI")]
        pub machine_api: Option<bool>,
        /// What is written to `delivery/`.
        pub outputs: Vec<String>,
        /// Where DNS records point if there are no VIPs.
        #[serde(rename = "loadBalancerIP")]
        pub load_balancer_ip: Option<IpAddr>,
        /// Every field, those that are only carried through included.
        #[serde(skip)]
        pub values: Value,
    }

    /// The one section below `platform`.
    pub struct Platform {
        /// Its key. Empty if there is none.
        pub name: String,
        /// The fields below `platform.NAME`.
        pub section: Value,
        /// The API's virtual addresses, on premises.
        pub api_vips: Vec<IpAddr>,
        /// The routers' virtual addresses, on premises.
        pub ingress_vips: Vec<IpAddr>,
    }

    /// The cluster's networks, each list with at most two IP families.
    pub struct Networking {
        /// OpenShift's network plugin.
        pub network_type: String,
        /// The pods'.
        pub cluster_network: Vec<Network>,
        /// The machines'.
        pub machine_network: Vec<Network>,
        /// Whether `machine_network` is only the platform's default.
        #[serde(skip)]
        pub is_machine_network_default: bool,
        /// The services'.
        pub service_network: Vec<IpNet>,
    }

    /// One network of a list.
    pub struct Network {
        /// With no host bits set.
        pub cidr: IpNet,
        /// The prefix length of each node's share of a pod network.
        pub host_prefix: Option<u32>,
    }

    /// Machines that are alike.
    pub struct Pool {
        /// Unique among the pools.
        pub name: String,
        /// How many machines it has.
        pub replicas: u32,
        /// As Go names it, such as `amd64`.
        pub architecture: String,
        /// `Enabled` or `Disabled` on OpenShift, and otherwise empty.
        pub hyperthreading: String,
        /// Its machines' settings, below the platform's name.
        pub platform: Value,
        /// What runs on its machines.
        pub node: NodeSettings,
        /// The machines that get a file of their own.
        pub hosts: Vec<Host>,
    }

    /// A pool's `node` section.
    pub struct NodeSettings {
        /// Absent on OpenShift.
        pub os: Option<Os>,
        /// Whether the image has the container runtime and Kubernetes.
        pub preinstalled: bool,
        /// Those that the kubelet registers with.
        pub labels: BTreeMap<String, String>,
        /// Those that the kubelet registers with.
        pub taints: Vec<Taint>,
        /// 0 for the kubelet's default.
        pub max_pods: u32,
        /// Replaces the service network's tenth address.
        #[serde(rename = "clusterDNS")]
        pub cluster_dns: Option<IpAddr>,
        /// Flags by name, without the dashes.
        pub kubelet_extra_args: BTreeMap<String, String>,
        /// Run before the kubelet starts.
        pub pre_bootstrap_commands: Vec<String>,
        /// Run after the node has joined.
        pub post_bootstrap_commands: Vec<String>,
        /// The user's own cloud-init or Ignition, to build on.
        #[serde(deserialize_with = "from_base64")]
        pub user_data: Option<Vec<u8>>,
        /// An account that gets a generated SSH key.
        pub management_user: Option<String>,
        /// Present on AKS, and only there.
        pub bootstrapping_method: Option<BootstrappingMethod>,
        /// Empty unless the method uses one.
        pub bootstrap_token: String,
        /// The Azure identity that the pool's machines share.
        pub managed_identity: ManagedIdentity,
        /// The audience of Azure's tokens.
        #[serde(rename = "serverAppID")]
        pub server_app_id: String,
        /// The user's own files.
        pub files: Vec<NodeFile>,
        /// The addresses to which the node forwards no connection from its pods.
        pub blocked_metadata_addresses: Vec<IpAddr>,
        /// The time servers.
        pub ntp: Vec<String>,
        /// Each is one plain word.
        pub kernel_arguments: Vec<String>,
        /// In netplan's format, or null.
        pub network: Value,
    }

    /// A change to generated objects. Exactly one of its last three fields is set.
    pub struct Patch {
        /// A valid glob.
        pub target: String,
        /// Absent for any.
        pub kind: Option<String>,
        /// Absent for any.
        pub name: Option<String>,
        /// Absent for any.
        pub namespace: Option<String>,
        /// By RFC 7386.
        pub merge: Value,
        /// By RFC 6902.
        pub json_patch: Value,
        /// Whether the objects are left out.
        pub delete: bool,
    }

    /// A file that the user wants on a machine.
    pub struct NodeFile {
        /// Absolute.
        pub path: String,
        /// Absent for an empty file.
        #[serde(deserialize_with = "from_base64")]
        pub content: Option<Vec<u8>>,
        /// In octal, or empty. [`NodeFile::permissions`] has the number.
        pub mode: String,
        /// Whether it comes from a variable or from an encrypted file.
        pub is_confidential: bool,
    }

    /// Keeps pods off a node.
    pub struct Taint {
        /// As a label's.
        pub key: String,
        /// May be empty.
        pub value: String,
        /// Such as `NoSchedule`.
        pub effect: String,
    }

    /// An identity in Azure.
    pub struct ManagedIdentity {
        /// Picks one of a machine's identities.
        #[serde(rename = "clientID")]
        pub client_id: Option<String>,
        /// Its user name in the cluster.
        #[serde(rename = "objectID")]
        pub object_id: Option<String>,
    }

    /// One machine.
    pub struct Host {
        /// Its host name, unique among all pools.
        pub name: String,
        /// The link that gets the addresses.
        pub interface: Option<String>,
        /// With their prefix lengths. The first is the node's IP.
        pub addresses: Vec<IpNet>,
        /// That of the default route.
        pub gateway: Option<IpAddr>,
        /// Its DNS servers.
        pub nameservers: Vec<IpAddr>,
        /// In lower case, with colons.
        pub mac: Option<String>,
        /// Its own settings, already merged over its pool's.
        pub node: Option<Box<NodeSettings>>,
        /// Its own identity in Azure.
        pub managed_identity: ManagedIdentity,
    }

    /// At least one of the URLs is present, and may hold a password.
    pub struct Proxy {
        /// For plain HTTP.
        pub http_proxy: Option<String>,
        /// For HTTPS.
        pub https_proxy: Option<String>,
        /// Domains and networks, joined by commas, or `*`.
        pub no_proxy: Option<String>,
    }

    /// Other places for a registry or repository.
    pub struct Mirror {
        /// What is mirrored.
        pub source: String,
        /// In the order in which they are tried.
        pub mirrors: Vec<String>,
        /// Whether the source may be asked after them.
        pub source_policy: Option<String>,
    }

    /// The `kubernetes` section.
    pub struct Kubernetes {
        /// MAJOR.MINOR.PATCH, with no `v`.
        pub version: String,
        /// HOST:PORT.
        pub endpoint: String,
        /// Further names and addresses in the API server's certificate.
        #[serde(rename = "extraSANs")]
        pub extra_sans: Vec<String>,
        /// The address that one ready control-plane node holds.
        pub vip: Option<IpAddr>,
        /// Whether Secrets are encrypted in etcd.
        pub encrypt_secrets: bool,
        /// Replaces each download site. It has no final slash, and may hold a password.
        #[serde(rename = "packageURL")]
        pub package_url: Option<String>,
        /// The only key that apt trusts for Kubernetes' packages, if it is named.
        pub package_key_fingerprint: Option<String>,
        /// How long a bootstrap token is valid on AKS. Zero is for ever.
        #[serde(rename = "bootstrapTokenTTL")]
        pub bootstrap_token_ttl: SignedDuration,
    }

    /// The `pki` section.
    pub struct Pki {
        /// Holds the CAs, which otherwise are part of the identity.
        pub folder: Option<String>,
        /// Such as `ecdsa-p256`.
        pub key_algorithm: String,
    }

    /// The cluster that nodes join.
    pub struct ExistingCluster {
        /// As its cloud knows it.
        pub name: String,
        /// An https URL.
        pub endpoint: String,
        /// PEM.
        pub certificate_authority: String,
    }
}

/// What kind of cluster the files are for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Distribution {
    /// An OpenShift cluster.
    #[default]
    Openshift,
    /// A cluster that kubeadm makes.
    Kubernetes,
    /// Nodes for an EKS cluster.
    Eks,
    /// Nodes for an AKS cluster.
    Aks,
}

impl Distribution {
    /// As the config spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Openshift => "openshift",
            Self::Kubernetes => "kubernetes",
            Self::Eks => "eks",
            Self::Aks => "aks",
        }
    }
}

/// A node's operating system.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Os {
    /// Flatcar Container Linux.
    Flatcar,
    /// Fedora CoreOS.
    FedoraCoreos,
    /// Ubuntu Server.
    Ubuntu,
    /// Debian.
    Debian,
    /// Windows Server.
    Windows,
    /// Amazon Linux 2023.
    Al2023,
    /// Bottlerocket.
    Bottlerocket,
}

/// How an AKS node's kubelet authenticates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub enum BootstrappingMethod {
    /// Asks for a certificate with the Arc machine's identity.
    UseArcMsiToMakeCSR,
    /// Asks for a certificate with the virtual machine's identity.
    UseAzureMsiToMakeCSR,
    /// Always uses the Arc machine's identity.
    UseArcMsiDirectly,
    /// Always uses the virtual machine's identity.
    UseAzureMsiDirectly,
    /// Asks for a certificate through AKS's own service.
    UseSecureTLSBootstrapping,
    /// Asks for a certificate with a bootstrap token.
    UseTLSBootstrapToken,
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<u8>>, D::Error> {
    BASE64_STANDARD
        .decode(String::deserialize(deserializer)?)
        .map(Some)
        .map_err(serde::de::Error::custom)
}

impl Config {
    pub(crate) fn from_checked(values: Value, release: &Release) -> serde_json::Result<Self> {
        let (name, section) = values["platform"]
            .as_object()
            .and_then(|platforms| platforms.iter().next())
            .unzip();
        let section = section.cloned().unwrap_or_default();
        let vips = |keys: [&str; 2]| {
            keys.iter()
                .find_map(|key| Vec::deserialize(&section[key]).ok())
                .unwrap_or_default()
        };
        let (api_vips, ingress_vips) = (
            vips(["apiVIPs", "api_vips"]),
            vips(["ingressVIPs", "ingress_vips"]),
        );
        let mut config = Self {
            name: String::deserialize(&values["metadata"]["name"])?,
            platform: Platform {
                name: name.cloned().unwrap_or_default(),
                section,
                api_vips,
                ingress_vips,
            },
            release: release.clone(),
            ..Self::deserialize(&values)?
        };
        for pool in &mut config.compute {
            pool.hosts.shrink_to_fit();
        }
        config.values = values;
        Ok(config)
    }
}
