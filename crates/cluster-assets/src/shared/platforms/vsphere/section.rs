//! The types of vSphere's section of the config.

use crate::shared::platforms::on_premises::VipSettings;
use install_config::{Change, Config};

choices! {
    /// What a host with a static address is used for.
    #[serde(rename_all = "kebab-case")]
    pub(super) enum HostRole { Bootstrap, ControlPlane, Compute }
}

sections! {
    /// The config's `platform.vsphere`. Its deprecated top-level fields have already been converted
    /// to `vcenters` and `failureDomains`.
    pub(super) struct VSphere {
        pub(super) vcenters: Vec<Vcenter>,
        #[serde(default)]
        pub(super) failure_domains: Vec<FailureDomain>,
        /// The rules for which of a node's addresses are internal or external. They are copied to
        /// OpenShift's Infrastructure object, or else to the cloud provider's config.
        pub(super) node_networking: Option<NodeNetworking>,
        #[serde(rename = "clusterOSImage")]
        pub(super) cluster_os_image: Option<String>,
        #[serde(default)]
        pub(super) hosts: Vec<Host>,
        #[serde(default)]
        pub(super) default_machine_platform: MachineSettings,
        #[serde(flatten)]
        pub(super) vip_settings: VipSettings,
    }

    /// How the cloud provider picks the addresses that a node reports.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct NodeNetworking {
        pub(super) external: AddressFilter,
        pub(super) internal: AddressFilter,
    }

    /// The conditions that a node's internal or external address meets.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct AddressFilter {
        pub(super) exclude_network_subnet_cidr: Option<Vec<String>>,
        /// The name of the port group.
        pub(super) network: Option<String>,
        pub(super) network_subnet_cidr: Option<Vec<String>>,
    }

    /// A vCenter server, and the login for it.
    pub(super) struct Vcenter {
        pub(super) server: String,
        pub(super) port: Option<u32>,
        /// The SHA-1 fingerprint of the server's certificate. Without it, the certificate is not
        /// verified.
        pub(super) thumbprint: Option<String>,
        pub(super) user: String,
        pub(super) password: String,
        pub(super) datacenters: Vec<String>,
    }

    /// A place for machines in one vCenter, and the region and zone that it stands for.
    pub(super) struct FailureDomain {
        pub(super) name: String,
        pub(super) region: String,
        pub(super) region_type: Option<String>,
        pub(super) zone: String,
        pub(super) zone_type: Option<String>,
        pub(super) server: String,
        pub(super) topology: Topology,
    }

    /// The objects of the vCenter's inventory that a failure domain's machines use.
    pub(super) struct Topology {
        pub(super) datacenter: String,
        pub(super) datastore: String,
        pub(super) compute_cluster: Option<String>,
        pub(super) networks: Option<Vec<String>>,
        pub(super) resource_pool: Option<String>,
        pub(super) folder: Option<String>,
        pub(super) host_group: Option<String>,
        /// The VM template that machines are cloned from.
        pub(super) template: Option<String>,
        #[serde(rename = "tagIDs", default)]
        pub(super) tag_ids: Vec<String>,
    }

    /// A machine with static addresses.
    pub(super) struct Host {
        pub(super) role: Option<HostRole>,
        pub(super) failure_domain: Option<String>,
        #[serde(default)]
        pub(super) network_device: NetworkDevice,
    }

    /// The static network settings of a host's first device.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct NetworkDevice {
        pub(super) gateway: Option<String>,
        /// The device's static IP addresses, each with its prefix length, such as `192.0.2.21/24`.
        pub(super) ip_addrs: Vec<String>,
        pub(super) nameservers: Option<Vec<String>>,
    }

    /// The machine settings of a pool, or the defaults in `defaultMachinePlatform`.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct MachineSettings {
        pub(super) cores_per_socket: Option<u32>,
        pub(super) cpus: Option<u32>,
        pub(super) data_disks: Option<Vec<DataDisk>>,
        #[serde(rename = "memoryMB")]
        pub(super) memory_mb: Option<u32>,
        pub(super) os_disk: OsDisk,
        /// The names of the pool's failure domains.
        pub(super) zones: Vec<String>,
    }

    /// An extra disk that is attached to a VM in addition to its OS disk. It is copied unchanged to
    /// the Machine's provider spec.
    pub(super) struct DataDisk {
        pub(super) name: Option<String>,
        pub(super) provisioning_mode: Option<String>,
        #[serde(rename = "sizeGiB")]
        pub(super) size_gib: Option<u32>,
    }

    /// The disk that a VM boots from.
    #[derive(Default)]
    #[serde(default)]
    pub(super) struct OsDisk {
        #[serde(rename = "diskSizeGB")]
        pub(super) size_gb: Option<u32>,
    }
}

impl FailureDomain {
    /// Returns whether the zone is a group of ESXi hosts, instead of a whole compute cluster.
    pub(super) fn is_host_group(&self) -> bool {
        self.zone_type.as_deref() == Some("HostGroup")
    }

    /// Returns what follows the infra ID in the default name of the VM template.
    pub(super) fn template_suffix(&self, config: &Config) -> String {
        if config.release_has(Change::VSphereTemplateNames) {
            format!("-rhcos-{}", self.name)
        } else {
            format!("-rhcos-{}-{}", self.region, self.zone)
        }
    }

    pub(super) fn networks(&self) -> &[String] {
        self.topology.networks.as_deref().unwrap_or_default()
    }
}
