//! The IBM Cloud VPC platform: reads `platform.ibmcloud` from the config, and supplies the
//! platform-specific parts of the generated files.

mod machines;

use super::{
    cloud::{Cloud, CredentialSources, PlatformData},
    common::{ServiceEndpoint, csi_driver, pool_settings},
    facts::{Fact, Shape},
    ibm,
    interface::{ControllerManager, Info, Infrastructure, ManagerObjects, OpenShift, Platform},
    lenient::Lenient,
    machines::api::MachineApi,
};
use crate::{
    foundation::{
        declare::promised,
        json::{unless_empty, without_nulls},
    },
    shared::manifests::generated::ManifestFile,
};
use asset_graph::{Diagnostic, Result};
use install_config::{Config, Lint, PlatformName, Pool};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

sections! {
    /// The config's `platform.ibmcloud`.
    struct IbmCloud {
        region: String,
        resource_group_name: Option<String>,
        network_resource_group_name: Option<String>,
        vpc_name: Option<String>,
        #[serde(default)]
        control_plane_subnets: Vec<String>,
        #[serde(default)]
        compute_subnets: Vec<String>,
        #[serde(default)]
        service_endpoints: Vec<ServiceEndpoint>,
        #[serde(default)]
        default_machine_platform: MachineSettings,
    }

    /// The machine settings of a pool, or the defaults in `defaultMachinePlatform`.
    #[derive(Default)]
    #[serde(default)]
    struct MachineSettings {
        boot_volume: BootVolume,
        /// The dedicated host in each zone, in the order of `zones`.
        dedicated_hosts: Vec<DedicatedHost>,
        #[serde(rename = "type")]
        profile: Option<String>,
        zones: Option<Vec<String>>,
    }

    /// The volume that an instance boots from.
    #[derive(Default)]
    #[serde(default)]
    struct BootVolume {
        /// The Cloud Resource Name (CRN) of the key that encrypts the boot volume.
        encryption_key: Option<String>,
    }

    /// An IBM Cloud dedicated host for a pool's VMs. `name` selects an existing host. `profile` is
    /// the hardware type of a new host, which the user must create.
    struct DedicatedHost {
        name: Option<String>,
        profile: Option<String>,
    }
}
platform!(IbmCloud = "ibmcloud");

/// The zones and subnets from `platform-facts.yaml` that the cloud provider's config file and
/// `metadata.json` need.
#[derive(Deserialize)]
struct VpcFacts {
    /// The region's zones.
    zones: Option<Vec<String>>,
    /// The subnets of an existing VPC, by name.
    #[serde(default)]
    subnets: BTreeMap<String, Lenient<SubnetFacts>>,
}

/// An existing IBM Cloud subnet, as the user describes it in `platform-facts.yaml`.
#[derive(Deserialize)]
struct SubnetFacts {
    id: Lenient<String>,
    zone: Lenient<String>,
}

impl Platform for IbmCloud {
    fn info(&self) -> Info {
        Info {
            user_data_limit: Some(64 * 1024),
            secret_name: Some("ibmcloud-credentials"),
            ..Info::named("IBMCloud")
        }
    }

    fn facts(&self, config: &Config) -> Result<Vec<Fact>> {
        let mut facts = ibm::facts(config);
        if config.is_openshift() && self.vpc_name.is_some() {
            facts.push(Fact::optional("subnets", Shape::Map));
        }
        for (_, pool) in pools_with_subnets(config) {
            if self.vpc_name.is_none() && self.zones_of(pool)?.is_none() {
                let command = format!("ibmcloud target -r {} && ibmcloud is zones", self.region);
                facts.push(Fact::required("zones", Shape::List, command));
                break;
            }
        }
        Ok(facts)
    }

    fn credentials(&self, sources: &CredentialSources) -> Result<PlatformData> {
        ibm::credentials(sources)
    }

    fn machine_api(&self) -> Option<&dyn MachineApi> {
        Some(self)
    }

    fn openshift(&self) -> &dyn OpenShift {
        self
    }

    fn controller_manager(&self) -> Option<&dyn ControllerManager> {
        Some(self)
    }
}

impl OpenShift for IbmCloud {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        let facts: ibm::Facts = cloud.facts.read()?;
        let status = json!({
            "location": self.region,
            "resourceGroupName": self.resource_group(cloud),
            "providerType": "VPC",
            "cisInstanceCRN": facts.cis_instance,
            "dnsInstanceCRN": facts.dns_instance,
            "serviceEndpoints": unless_empty(&self.service_endpoints),
        });
        Ok(Infrastructure {
            spec: Value::Null,
            status,
        })
    }

    fn provider_config(&self, cloud: &Cloud) -> Result<Option<Value>> {
        Ok(Some(json!({"config": self.provider_ini(cloud)?})))
    }

    fn dns(&self, cloud: &Cloud) -> Result<Value> {
        ibm::dns(cloud)
    }

    fn further_manifests(&self, _: &Cloud) -> Result<Vec<ManifestFile>> {
        let Some(key) = &self.default_machine_platform.boot_volume.encryption_key else {
            return Ok(Vec::new());
        };
        let driver = json!({"driverType": "IBMCloud", "ibmcloud": {"encryptionKeyCRN": key}});
        Ok(vec![csi_driver("vpc.block.csi.ibm.io", driver)])
    }

    fn missing_facts(&self, facts: &PlatformData) -> Option<Diagnostic> {
        if self.subnet_ids(facts).is_some() {
            return None;
        }
        let warning = Lint::SubnetIdsUnknown.warning(
            "the IDs of some of this VPC's subnets are unknown, so metadata.json lists the \
             subnets by name",
            "add the values from `ibmcloud is subnets` to platform-facts.yaml, as `ibmcloud: \
             {subnets: {NAME: {id: ..., zone: ...}}}`",
        );
        Some(warning.in_field("platform.ibmcloud.vpcName"))
    }

    fn metadata(&self, cloud: &Cloud, _: &str) -> Result<Option<Value>> {
        let facts: ibm::Facts = cloud.facts.read()?;
        Ok(Some(without_nulls(json!({
            "accountID": facts.account_id,
            "baseDomain": cloud.config.base_domain,
            "cisInstanceCRN": facts.cis_instance,
            // A CRN's eighth field is the instance's ID.
            "dnsInstanceID": facts.dns_instance.as_ref().and_then(|crn| crn.split(':').nth(7)),
            "region": self.region,
            "resourceGroupName": self.resource_group(cloud),
            "serviceEndpoints": unless_empty(&self.service_endpoints),
            "subnets": unless_empty(self.subnet_ids(&cloud.facts).unwrap_or(self.existing_subnets())),
            "vpc": self.vpc_name,
        }))))
    }
}

impl ControllerManager for IbmCloud {
    fn objects(&self, cloud: &Cloud, credentials: &PlatformData) -> Result<ManagerObjects> {
        ibm::manager_objects(&self.provider_ini(cloud)?, credentials)
    }
}

impl IbmCloud {
    /// Returns the name of the cluster's resource group: the config's, or else the infra ID (the
    /// cluster's unique prefix for resource names).
    fn resource_group(&self, cloud: &Cloud) -> String {
        cloud.name_or(self.resource_group_name.as_ref(), "")
    }

    /// Returns the zones that the config names for a pool, or `None` if it uses the whole region.
    fn zones_of(&self, pool: &Pool) -> Result<Option<Vec<String>>> {
        let settings: Option<MachineSettings> = pool_settings(pool, PlatformName::IbmCloud)?;
        let zones = settings.and_then(|settings| settings.zones);
        let zones = zones.or_else(|| self.default_machine_platform.zones.clone());
        Ok(zones.filter(|zones| !zones.is_empty()))
    }

    /// Returns the names of the subnets that the config lists, the control plane's first.
    fn existing_subnets(&self) -> Vec<String> {
        [self.control_plane_subnets.as_slice(), &self.compute_subnets].concat()
    }

    /// Returns the IDs of the subnets that the config lists by name, or `None` if
    /// `platform-facts.yaml` lacks any of the IDs.
    fn subnet_ids(&self, facts: &PlatformData) -> Option<Vec<String>> {
        let known = facts
            .read::<VpcFacts>()
            .map(|facts| facts.subnets)
            .unwrap_or_default();
        let id = |name: &String| known.get(name)?.as_ref()?.id.0.clone();
        self.existing_subnets().iter().map(id).collect()
    }

    /// Returns the subnet names that the config lists. If it lists no subnets, returns the names
    /// that openshift-install would give to new ones.
    fn subnets(&self, cloud: &Cloud) -> Result<Vec<String>> {
        let mut subnets = self.existing_subnets();
        if !subnets.is_empty() {
            return Ok(subnets);
        }
        let facts: VpcFacts = cloud.facts.read()?;
        for (role, pool) in pools_with_subnets(&cloud.config) {
            let zones = self.zones_of(pool)?.or(facts.zones.clone());
            for zone in promised(zones, "a pool's zones are given or looked up")? {
                subnets.push(format!("{}-subnet-{role}-{zone}", cloud.infra_id));
            }
        }
        subnets.sort();
        Ok(subnets)
    }

    /// Returns the INI text of the config file for Kubernetes' IBM cloud provider.
    fn provider_ini(&self, cloud: &Cloud) -> Result<String> {
        let vpc = ibm::Vpc {
            region: &self.region,
            resource_group: &self.resource_group(cloud),
            name: &cloud.name_or(self.vpc_name.as_ref(), "-vpc"),
            subnets: &self.subnets(cloud)?,
        };
        let endpoints = &self.service_endpoints;
        let mut ini = ibm::provider_ini(cloud, &vpc)?;
        ini.set_if_present("iamEndpointOverride", ibm::endpoint(endpoints, "IAM"));
        // The provider adds the API's version itself.
        let unversioned = ibm::endpoint(endpoints, "VPC")
            .map(|url| url.trim_end_matches('/').trim_end_matches("/v1"));
        ini.set_if_present("g2EndpointOverride", unversioned);
        ini.set_if_present(
            "rmEndpointOverride",
            ibm::endpoint(endpoints, "ResourceManager"),
        );
        ini.finish()
    }
}

/// Returns the pools for which openshift-install creates a subnet per zone: the first compute pool
/// and the control plane. Each comes with the word used in its subnets' names, `compute` or
/// `control-plane`.
fn pools_with_subnets(config: &Config) -> impl Iterator<Item = (&'static str, &Pool)> {
    let compute = config.compute.first().map(|pool| ("compute", pool));
    compute.into_iter().chain(
        config
            .control_plane
            .iter()
            .map(|pool| ("control-plane", pool)),
    )
}
