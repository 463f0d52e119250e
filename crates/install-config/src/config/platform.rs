//! The `platform` section: which infrastructure the machines run on.

use super::declare::choices;
use serde::Deserialize;
use serde_json::Value;
use std::net::IpAddr;

/// The platform that the config names, and its settings.
#[derive(Clone, Default, Hash)]
pub struct Platform {
    /// Which platform the config selects, by the key below `platform`, such as `aws`.
    pub name: PlatformName,
    /// Whether the config says `powervc`, IBM's product built on OpenStack. `name` is then
    /// [`PlatformName::OpenStack`].
    pub is_powervc: bool,
    /// The platform's settings as JSON, such as the fields below `platform.aws`. It is null if the
    /// config has no `platform`.
    pub section: Value,
    /// The virtual IP addresses of the API, on the on-premises platforms.
    pub api_vips: Vec<IpAddr>,
    /// The virtual IP addresses of the ingress routers, on the on-premises platforms.
    pub ingress_vips: Vec<IpAddr>,
}

choices! {
    /// The infrastructure on which the machines run.
    #[derive(Default)]
    pub enum PlatformName {
        /// Amazon Web Services.
        Aws = "aws",
        /// Microsoft Azure, or Azure Stack Hub.
        Azure = "azure",
        /// Physical machines that OpenShift manages.
        Baremetal = "baremetal",
        /// A platform whose cloud controller the user supplies.
        External = "external",
        /// Google Cloud.
        Gcp = "gcp",
        /// IBM Cloud VPC.
        IbmCloud = "ibmcloud",
        /// No integration with any infrastructure. An EKS or AKS config without `platform` has
        /// this value too.
        #[default]
        None = "none",
        /// Nutanix.
        Nutanix = "nutanix",
        /// OpenStack, or IBM PowerVC.
        OpenStack = "openstack",
        /// oVirt.
        Ovirt = "ovirt",
        /// IBM Power Virtual Server.
        PowerVs = "powervs",
        /// VMware vSphere.
        VSphere = "vsphere",
    }
}

/// The virtual IP addresses in a platform's section. oVirt spells the keys with underscores.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Vips {
    #[serde(rename = "apiVIPs", alias = "api_vips")]
    api: Vec<IpAddr>,
    #[serde(rename = "ingressVIPs", alias = "ingress_vips")]
    ingress: Vec<IpAddr>,
}

impl Platform {
    /// Builds the `Platform` from the validated value of the config's `platform` field. That has at
    /// most one key, except that validation copies a `powervc` section to `openstack`.
    pub(super) fn from_checked(platforms: &Value) -> serde_json::Result<Self> {
        let mut sections = platforms.as_object().into_iter().flatten();
        let Some((name, section)) =
            sections.find_map(|(key, section)| Some((key.parse().ok()?, section)))
        else {
            return Ok(Self::default());
        };
        let vips = Vips::deserialize(section)?;
        Ok(Self {
            name,
            is_powervc: platforms["powervc"].is_object(),
            section: section.clone(),
            api_vips: vips.api,
            ingress_vips: vips.ingress,
        })
    }

    /// Returns `defaultMachinePlatform`, the default settings of every pool's machines, or null.
    pub fn machine_defaults(&self) -> &Value {
        &self.section["defaultMachinePlatform"]
    }
}
