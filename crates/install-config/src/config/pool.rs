//! Pools of machines, and the hosts that they list.

use super::{
    declare::{choices, sections},
    described::{DescribedNetwork, NetworkState},
    links::LinksByKind,
    node::{ManagedIdentity, NodeSettings},
};
use ipnet::IpNet;
use serde::Deserialize;
use serde_json::Value;
use std::net::IpAddr;

sections! {
    /// A group of machines with the same settings: the control plane, the arbiter or some workers.
    #[derive(Default)]
    #[serde(default)]
    pub struct Pool {
        /// The pool's name, which no other pool has.
        pub name: String,
        /// The number of machines in the pool.
        pub replicas: u32,
        /// The processor architecture of the pool's machines.
        pub architecture: Architecture,
        /// Whether simultaneous multithreading is on, or `None` on distributions other than OpenShift.
        pub hyperthreading: Option<Switch>,
        /// The machines' platform settings, such as the instance type, below a key that is the
        /// platform's name. Each platform deserializes them into its own struct.
        pub platform: Value,
        /// The settings of the operating system and the kubelet on the pool's machines.
        pub node: NodeSettings,
        /// The pool's machines that the config describes one by one. Each gets its own user-data
        /// file.
        pub hosts: Vec<Host>,
        /// The data disks that OpenShift wipes, formats and mounts.
        pub disk_setup: Vec<DiskSetup>,
        /// The settings with which each machine of a two-node control plane powers the other off.
        pub fencing: Option<Fencing>,
    }

    /// One machine that the config describes individually, with its name and network settings.
    #[derive(Default)]
    #[serde(default)]
    pub struct Host {
        /// The host name, which no other host in any pool has.
        pub name: String,
        /// The name of the network interface that gets the host's static addresses.
        pub interface: Option<String>,
        /// The static addresses, with their prefix lengths. The first is the node's IP address.
        pub addresses: Vec<IpNet>,
        /// The gateway of the default route.
        pub gateway: Option<IpAddr>,
        /// The addresses of the host's DNS servers.
        pub nameservers: Vec<IpAddr>,
        /// The MAC address of the host's interface, in lower case and with colons.
        pub mac: Option<String>,
        /// The OS and kubelet settings of this host: its own `node` section merged over its pool's.
        /// It is `None` if the host has no such section.
        pub node: Option<Box<NodeSettings>>,
        /// The Azure managed identity of this one host, as opposed to the one that its pool shares.
        pub managed_identity: ManagedIdentity,
        /// The machine's MAC addresses other than `mac`, from `agent-config.yaml` or
        /// `platform.baremetal.hosts`.
        #[serde(skip)]
        pub other_macs: Vec<String>,
        /// The network of a host that comes from one of those two, or `None` for a host that its
        /// pool lists. If it is set, `mac`, `addresses`, `gateway` and `nameservers` only sum it up.
        #[serde(skip)]
        pub described_network: Option<DescribedNetwork>,
    }

    /// A data disk to set up, and its purpose: an item of a pool's `diskSetup`. An incomplete item
    /// passes validation, and causes a warning when its MachineConfig is generated.
    pub struct DiskSetup {
        /// What the disk is used for. It selects which of `etcd`, `swap` and `user_defined` names
        /// the disk.
        #[serde(rename = "type")]
        pub purpose: Option<DiskPurpose>,
        /// The data disk that holds etcd's data, if `purpose` is [`DiskPurpose::Etcd`].
        pub etcd: Option<DiskTarget>,
        /// The data disk that becomes swap space, if `purpose` is [`DiskPurpose::Swap`].
        pub swap: Option<DiskTarget>,
        /// The data disk and its mount path, if `purpose` is [`DiskPurpose::UserDefined`].
        pub user_defined: Option<DiskTarget>,
    }

    /// The data disk that an item of `diskSetup` uses.
    pub struct DiskTarget {
        /// The name of one of the pool's `dataDisks`.
        #[serde(rename = "platformDiskID")]
        pub platform_disk_id: Option<String>,
        /// The folder at which the disk is mounted. Only a user-defined disk has one.
        pub mount_path: Option<String>,
    }

    /// The settings with which each machine of a two-node control plane can power the other off.
    pub struct Fencing {
        /// The address and login of each control-plane machine's baseboard management controller
        /// (BMC).
        #[serde(default)]
        pub credentials: Vec<FencingCredentials>,
    }

    /// The address of a machine's management controller, and the account to log in with.
    #[derive(Default)]
    #[serde(default)]
    pub struct FencingCredentials {
        /// The name of the node whose power this baseboard management controller (BMC) controls, or
        /// `None` if only `mac_address` identifies the node.
        pub host_name: Option<String>,
        /// One of the node's MAC addresses, in lower case with colons. It identifies the node if
        /// there is no `host_name`.
        pub mac_address: Option<String>,
        /// The Redfish URL of the node's baseboard management controller (BMC).
        pub address: String,
        /// The user name for the node's baseboard management controller (BMC).
        pub username: String,
        /// The password for the node's baseboard management controller (BMC).
        pub password: String,
        /// Whether the TLS certificate of the node's baseboard management controller (BMC) is
        /// verified, or `None` for the cluster's default.
        pub certificate_verification: Option<Switch>,
    }
}

choices! {
    /// A processor architecture, named as in Go and Kubernetes.
    #[derive(Default)]
    pub enum Architecture {
        /// 64-bit x86.
        #[default]
        Amd64 = "amd64",
        /// 64-bit Arm.
        Arm64 = "arm64",
        /// Little-endian 64-bit IBM Power.
        Ppc64le = "ppc64le",
        /// IBM Z.
        S390x = "s390x",
    }

    /// The value of a field that turns something on or off.
    pub enum Switch {
        /// The feature is on.
        Enabled = "Enabled",
        /// The feature is off.
        Disabled = "Disabled",
    }

    /// What a data disk is used for.
    pub enum DiskPurpose {
        /// The disk is mounted at `/var/lib/etcd`.
        Etcd = "etcd",
        /// The disk becomes swap space.
        Swap = "swap",
        /// The disk is mounted at a path that the user chooses.
        UserDefined = "user-defined",
    }
}

impl Architecture {
    /// Every architecture.
    pub(crate) const ALL: [Self; 4] = [Self::Amd64, Self::Arm64, Self::Ppc64le, Self::S390x];

    /// Returns the name that Linux uses, such as `x86_64`. Release tags and boot images use it too.
    pub fn linux_name(self) -> &'static str {
        match self {
            Self::Amd64 => "x86_64",
            Self::Arm64 => "aarch64",
            Self::Ppc64le | Self::S390x => self.name(),
        }
    }

    /// Returns the architecture that Linux calls `name`.
    pub(crate) fn from_linux_name(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|known| known.linux_name() == name)
    }
}

impl Pool {
    /// Returns a copy of this pool with `host` as its only machine, and with that host's `node`
    /// settings. Returns `None` if the host has no `node` section of its own.
    pub fn variant(&self, host: &Host) -> Option<Self> {
        Some(Self {
            node: NodeSettings::clone(host.node.as_ref()?),
            name: self.name.clone(),
            replicas: 1,
            architecture: self.architecture,
            hyperthreading: self.hyperthreading,
            platform: self.platform.clone(),
            hosts: vec![host.clone()],
            disk_setup: self.disk_setup.clone(),
            fencing: self.fencing.clone(),
        })
    }

    /// Returns the OS and kubelet settings of `host`: its own if it has a `node` section, and
    /// otherwise this pool's.
    pub fn node_of<'a>(&'a self, host: &'a Host) -> &'a NodeSettings {
        host.node.as_deref().unwrap_or(&self.node)
    }
}

impl Host {
    /// Returns every MAC address by which the machine is recognised when it boots, in lower case
    /// and with colons.
    pub fn macs(&self) -> impl Iterator<Item = &str> {
        self.mac.iter().chain(&self.other_macs).map(String::as_str)
    }

    /// Returns the network that the host's `networkConfig` describes, if it has one.
    pub fn network_state(&self) -> Option<&NetworkState> {
        match self.described_network.as_ref()? {
            DescribedNetwork::State(state) => Some(state),
            DescribedNetwork::Unspecified => None,
        }
    }

    /// Returns all static addresses of the host: first its `addresses`, and then those of the
    /// interfaces in `node.network`. Among the interfaces, those with a default route come first.
    pub fn all_addresses(&self, node: &NodeSettings) -> Vec<IpNet> {
        // The value is null if the node has no `network`.
        let kinds = LinksByKind::deserialize(&node.network).unwrap_or_default();
        let mut links: Vec<_> = [&kinds.bonds, &kinds.ethernets, &kinds.vlans]
            .into_iter()
            .flat_map(|links| links.values())
            .collect();
        links.sort_by_key(|link| !link.has_default_route());
        let of_links = links.into_iter().flat_map(|link| link.static_addresses());
        self.addresses.iter().copied().chain(of_links).collect()
    }
}
