//! The `baremetal` platform, on which OpenShift manages physical hosts: reads `platform.baremetal`
//! from the config, and supplies the platform-specific parts of the generated files.

use super::{
    cloud::Cloud,
    interface::{Info, Infrastructure, OpenShift, Platform},
    on_premises::{self, VipSettings, machine_networks},
};
use crate::{
    foundation::json::{items_mut, remove_fields},
    shared::{manifests::generated::ManifestFile, objects::config_map},
};
use asset_graph::Result;
use install_config::{Capability, Config};
use ipnet::IpNet;
use serde_json::{Value, json};
use std::net::IpAddr;
use user_data::{Node, network::Network};

sections! {
    /// The config's `platform.baremetal`.
    struct Baremetal {
        #[serde(rename = "libvirtURI")]
        libvirt_uri: String,
        /// The CA certificates, in PEM, that verify the hosts' baseboard management controllers.
        #[serde(rename = "bmcVerifyCA")]
        bmc_authority: Option<String>,
        #[serde(rename = "bootstrapExternalStaticIP")]
        bootstrap_address: Option<String>,
        #[serde(rename = "bootstrapExternalStaticGateway")]
        bootstrap_gateway: Option<String>,
        /// The bootstrap host's DNS servers, separated by commas or semicolons.
        #[serde(rename = "bootstrapExternalStaticDNS")]
        bootstrap_nameservers: Option<String>,
        #[serde(rename = "externalMACAddress")]
        bootstrap_mac: Option<String>,
        #[serde(flatten)]
        vip_settings: VipSettings,
    }
}
platform!(Baremetal = "baremetal");

impl Platform for Baremetal {
    fn info(&self) -> Info {
        Info::named("BareMetal")
    }

    fn openshift(&self) -> &dyn OpenShift {
        self
    }
}

impl OpenShift for Baremetal {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        Ok(self
            .vip_settings
            .infrastructure(&cloud.config, &machine_networks(&cloud.config)))
    }

    fn redact(&self, _: &Config, section: &mut Value) {
        for host in items_mut(section, "/hosts") {
            remove_fields(&mut host["bmc"], &["username", "password"]);
            let links = items_mut(host, "/networkConfig/interfaces");
            for login in links.iter_mut().filter_map(|link| link.get_mut("802.1x")) {
                remove_fields(login, &["password", "private-key-password"]);
            }
        }
    }

    fn metadata(&self, _: &Cloud, _: &str) -> Result<Option<Value>> {
        Ok(Some(json!({
            "libvirtURI": self.libvirt_uri,
            "bootstrapProvisioningIP": "",
            "provisioningHostIP": "",
        })))
    }

    fn further_manifests(&self, _: &Cloud) -> Result<Vec<ManifestFile>> {
        let Some(pem) = &self.bmc_authority else {
            return Ok(Vec::new());
        };
        let object = config_map(
            "openshift-machine-api/bmc-verify-ca",
            json!({"verify_ca.crt": pem}),
        );
        Ok(vec![ManifestFile::new(
            "manifests/bmc-verify-ca-configmap.yaml",
            object,
        )])
    }

    fn user_data_suffix(&self, config: &Config, role: &str) -> &'static str {
        if role != "worker" || config.has_capability(Capability::MachineApi) {
            "-managed"
        } else {
            ""
        }
    }

    fn bootstrap(&self, cloud: &Cloud, node: &mut Node) -> Result<()> {
        if let Some(address) = self.static_address(&cloud.config) {
            let servers = self
                .bootstrap_nameservers
                .as_deref()
                .unwrap_or("")
                .split([',', ';']);
            let network = Network {
                interface: None,
                addresses: &[address],
                gateway: self
                    .bootstrap_gateway
                    .as_ref()
                    .and_then(|text| text.parse().ok()),
                nameservers: &Vec::from_iter(servers.flat_map(|text| text.trim().parse())),
            };
            network.add_for_network_manager_by_mac(node, self.bootstrap_mac.as_deref());
        }
        // These settings let a DHCPv6 server recognize the host by its MAC address.
        on_premises::take_over_dns(
            node,
            "\n[connection]\nipv6.dhcp-duid=ll\nipv6.dhcp-iaid=mac\n",
        )
    }
}

impl Baremetal {
    /// Returns `bootstrapExternalStaticIP` with the prefix length of the machine network that
    /// contains it. Returns `None` if the address is unset, invalid or in no machine network.
    /// Config validation warns of the last case.
    fn static_address(&self, config: &Config) -> Option<IpNet> {
        let address: IpAddr = self.bootstrap_address.as_ref()?.parse().ok()?;
        let mut networks = config.networking.machine_network.iter();
        let network = networks.find(|network| network.cidr.contains(&address))?;
        IpNet::new(address, network.cidr.prefix_len()).ok()
    }
}
