use super::{
    cloud::{Cloud, Record, Search},
    common::{ServiceEndpoint, csi_driver, pool_section},
    facts::{Fact, Shape},
    ibm,
    interface::{ControllerManager, Info, Infrastructure, ManagerObjects, OpenShift, Platform},
};
use crate::{
    foundation::{
        declare::promised,
        json::{unless_empty, without_nulls},
    },
    shared::manifests::generated::ManifestFile,
};
use asset_graph::{Diagnostic, Result};
use install_config::{Config, Lint, Pool};
use serde::Deserialize;
use serde_json::{Value, json};

sections! {
    struct IbmCloud {
        region: String,
        resource_group_name: Option<String>,
        vpc_name: Option<String>,
        #[serde(default)]
        control_plane_subnets: Vec<String>,
        #[serde(default)]
        compute_subnets: Vec<String>,
        #[serde(default)]
        service_endpoints: Vec<ServiceEndpoint>,
        default_machine_platform: Option<Machines>,
    }

    struct Machines {
        zones: Option<Vec<String>>,
        boot_volume: Option<BootVolume>,
    }

    struct BootVolume {
        encryption_key: Option<String>,
    }
}
platform!(IbmCloud = "ibmcloud");

#[derive(Deserialize)]
struct RegionFacts {
    zones: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct SubnetFacts {
    /// By name, each with its `id`.
    subnets: Value,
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
        for (_, pool) in roles(config) {
            if self.vpc_name.is_none() && self.zones_of(config, pool)?.is_none() {
                let command = format!("ibmcloud target -r {} && ibmcloud is zones", self.region);
                facts.push(Fact::required("zones", Shape::List, command));
                break;
            }
        }
        Ok(facts)
    }

    fn credentials(&self, search: &Search) -> Result<Record> {
        ibm::credentials(search)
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
        let Some(key) = self.volume_key() else {
            return Ok(Vec::new());
        };
        let driver = json!({"driverType": "IBMCloud", "ibmcloud": {"encryptionKeyCRN": key}});
        Ok(vec![csi_driver("vpc.block.csi.ibm.io", driver)])
    }

    fn missing_facts(&self, facts: &Record) -> Option<Diagnostic> {
        if self.subnet_ids(facts).is_some() {
            return None;
        }
        let warning = Lint::SubnetIdsUnknown.warning(
            "its subnets' IDs are not all known, so metadata.json lists their names",
            "add what `ibmcloud is subnets` shows to platform-facts.yaml: ibmcloud: {subnets: {NAME: {id: ..., zone: ...}}}",
        );
        Some(warning.in_field("platform.ibmcloud.vpcName"))
    }

    fn metadata(&self, cloud: &Cloud, _: &str) -> Result<Option<Value>> {
        let facts: ibm::Facts = cloud.facts.read()?;
        Ok(Some(without_nulls(json!({
            "accountID": facts.account_id,
            "baseDomain": cloud.config.base_domain,
            "cisInstanceCRN": facts.cis_instance,
            // A CRN's eighth field is the instance.
            "dnsInstanceID": facts.dns_instance.as_ref().and_then(|crn| crn.split(':').nth(7)),
            "region": self.region,
            "resourceGroupName": self.resource_group(cloud),
            "serviceEndpoints": unless_empty(&self.service_endpoints),
            "subnets": unless_empty(self.subnet_ids(&cloud.facts).unwrap_or(self.own_subnets())),
            "vpc": self.vpc_name,
        }))))
    }
}

impl ControllerManager for IbmCloud {
    fn objects(&self, cloud: &Cloud, credentials: &Record) -> Result<ManagerObjects> {
        ibm::manager_objects(&self.provider_ini(cloud)?, credentials)
    }
}

impl IbmCloud {
    fn resource_group(&self, cloud: &Cloud) -> String {
        cloud.name_or(self.resource_group_name.as_ref(), "")
    }

    fn volume_key(&self) -> Option<&String> {
        let machines = self.default_machine_platform.as_ref()?;
        machines.boot_volume.as_ref()?.encryption_key.as_ref()
    }

    /// Absent for all of the region's.
    fn zones_of(&self, config: &Config, pool: &Pool) -> Result<Option<Vec<String>>> {
        let own = pool_section::<Machines>(config, pool)?.and_then(|machines| machines.zones);
        let zones = own.or_else(|| self.default_machine_platform.clone()?.zones);
        Ok(zones.filter(|zones| !zones.is_empty()))
    }

    fn own_subnets(&self) -> Vec<String> {
        [self.control_plane_subnets.as_slice(), &self.compute_subnets].concat()
    }

    fn subnet_ids(&self, facts: &Record) -> Option<Vec<String>> {
        let known = facts
            .read::<SubnetFacts>()
            .map_or(Value::Null, |facts| facts.subnets);
        let id = |name: &String| known[name]["id"].as_str().map(String::from);
        self.own_subnets().iter().map(id).collect()
    }

    /// The user's, or else those that openshift-install would make.
    fn subnets(&self, cloud: &Cloud) -> Result<Vec<String>> {
        let mut subnets = self.own_subnets();
        if !subnets.is_empty() {
            return Ok(subnets);
        }
        let region: RegionFacts = cloud.facts.read()?;
        for (role, pool) in roles(&cloud.config) {
            let zones = self.zones_of(&cloud.config, pool)?.or(region.zones.clone());
            for zone in promised(zones, "a pool's zones are given or looked up")? {
                subnets.push(format!("{}-subnet-{role}-{zone}", cloud.infra_id));
            }
        }
        subnets.sort();
        Ok(subnets)
    }

    fn provider_ini(&self, cloud: &Cloud) -> Result<String> {
        let vpc = ibm::Vpc {
            region: &self.region,
            resource_group: &self.resource_group(cloud),
            name: &cloud.name_or(self.vpc_name.as_ref(), "-vpc"),
            subnets: &self.subnets(cloud)?,
        };
        let endpoints = &self.service_endpoints;
        let mut ini = ibm::provider_ini(cloud, &vpc)?;
        ini.set_if_any("iamEndpointOverride", ibm::endpoint(endpoints, "IAM"));
        // The provider adds the API's version itself.
        let unversioned = ibm::endpoint(endpoints, "VPC")
            .map(|url| url.trim_end_matches('/').trim_end_matches("/v1"));
        ini.set_if_any("g2EndpointOverride", unversioned);
        ini.set_if_any(
            "rmEndpointOverride",
            ibm::endpoint(endpoints, "ResourceManager"),
        );
        ini.finish()
    }
}

/// The pools whose zones name the subnets, each with its word in those names.
fn roles(config: &Config) -> impl Iterator<Item = (&'static str, &Pool)> {
    let compute = config.compute.first().map(|pool| ("compute", pool));
    compute.into_iter().chain(
        config
            .control_plane
            .iter()
            .map(|pool| ("control-plane", pool)),
    )
}
