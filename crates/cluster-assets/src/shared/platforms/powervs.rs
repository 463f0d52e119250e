//! The IBM Power Virtual Server platform: reads `platform.powervs` from the config, and supplies
//! the platform-specific parts of the generated files.

mod machines;

use super::{
    cloud::{Cloud, CredentialSources, PlatformData},
    common::{ServiceEndpoint, pool_settings},
    facts::{Fact, Shape},
    ibm,
    interface::{ControllerManager, Info, Infrastructure, ManagerObjects, OpenShift, Platform},
    machines::api::MachineApi,
};
use crate::{
    foundation::json::{unless_empty, without_nulls},
    shared::objects::MachineConfig,
};
use asset_graph::Result;
use install_config::{Change, Config, PlatformName, Pool};
use serde::Deserialize;
use serde_json::{Value, json};
use user_data::quote;

/// Pairs of a Power VS region and the VPC region at the same site, where their names differ.
const VPC_REGIONS: [(&str, &str); 8] = [
    ("dal", "us-south"),
    ("lon", "eu-gb"),
    ("mad", "eu-es"),
    ("osa", "jp-osa"),
    ("sao", "br-sao"),
    ("syd", "au-syd"),
    ("tor", "ca-tor"),
    ("wdc", "us-east"),
];

/// Pairs of a key in the cloud provider's config and the service whose endpoint it overrides.
const ENDPOINT_KEYS: [(&str, &str); 5] = [
    ("g2EndpointOverride", "VPC"),
    ("iamEndpointOverride", "IAM"),
    ("powerVSEndpointOverride", "Power"),
    ("rcEndpointOverride", "ResourceController"),
    ("rmEndpointOverride", "ResourceManager"),
];

sections! {
    /// The config's `platform.powervs`.
    struct PowerVs {
        region: String,
        zone: String,
        #[serde(rename = "powervsResourceGroup")]
        resource_group: String,
        /// The GUID of an existing Power VS workspace.
        #[serde(rename = "serviceInstanceGUID")]
        workspace: Option<String>,
        #[serde(rename = "tgName")]
        transit_gateway: Option<String>,
        /// The image that the control plane boots from.
        #[serde(rename = "clusterOSImage")]
        cluster_os_image: Option<String>,
        vpc_name: Option<String>,
        vpc_region: Option<String>,
        #[serde(default)]
        vpc_subnets: Vec<String>,
        #[serde(default)]
        service_endpoints: Vec<ServiceEndpoint>,
        #[serde(default)]
        default_machine_platform: MachineSettings,
    }

    /// The machine settings of a pool, or the defaults in `defaultMachinePlatform`.
    #[derive(Default)]
    #[serde(default)]
    struct MachineSettings {
        #[serde(rename = "memoryGiB")]
        memory_gib: Option<u32>,
        proc_type: Option<String>,
        /// The number of cores, in steps of 0.25, as a number or a string.
        processors: Option<Value>,
        /// The level of simultaneous multithreading.
        smt_level: Option<String>,
        sys_type: Option<String>,
        #[serde(rename = "volumeIDs")]
        volume_ids: Option<Vec<String>>,
    }
}
platform!(PowerVs = "powervs");

/// The names of an existing VPC's subnets, as the user gives them in `platform-facts.yaml`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VpcFacts {
    vpc_subnets: Option<Vec<String>>,
}

impl Platform for PowerVs {
    fn info(&self) -> Info {
        Info::named("PowerVS")
    }

    fn facts(&self, config: &Config) -> Result<Vec<Fact>> {
        let mut facts = ibm::facts(config);
        if let Some(vpc) = &self.vpc_name
            && self.vpc_subnets.is_empty()
        {
            let command = format!("ibmcloud is subnets --vpc {}", quote::shell(vpc));
            facts.push(Fact::required("vpcSubnets", Shape::List, command));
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

impl OpenShift for PowerVs {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        let facts: ibm::Facts = cloud.facts.read()?;
        let endpoints = unless_empty(&self.service_endpoints);
        Ok(Infrastructure {
            spec: json!({"serviceEndpoints": endpoints}),
            status: json!({
                "region": self.region,
                "zone": self.zone,
                "resourceGroup": self.resource_group,
                "cisInstanceCRN": facts.cis_instance,
                "dnsInstanceCRN": facts.dns_instance,
                "serviceEndpoints": endpoints,
            }),
        })
    }

    fn provider_config(&self, cloud: &Cloud) -> Result<Option<Value>> {
        Ok(Some(json!({"config": self.provider_ini(cloud)?})))
    }

    fn dns(&self, cloud: &Cloud) -> Result<Value> {
        ibm::dns(cloud)
    }

    fn ovn_settings(&self, _: &Config) -> Option<Value> {
        Some(json!({"gatewayConfig": {"routingViaHost": true, "ipv4": {}, "ipv6": {}}}))
    }

    fn machine_configs(&self, _: &Config, pool: &Pool) -> Result<Vec<MachineConfig>> {
        let role = &pool.name;
        let arguments = [
            "rd.multipath=default",
            "root=/dev/disk/by-label/dm-mpath-root",
        ];
        let mut configs = vec![MachineConfig::new(
            format!("{role}-multipath"),
            json!({"kernelArguments": arguments}),
        )];
        let settings: Option<MachineSettings> = pool_settings(pool, PlatformName::PowerVs)?;
        let level = settings.and_then(|settings| settings.smt_level);
        if let Some(level) = level.or_else(|| self.default_machine_platform.smt_level.clone()) {
            configs.push(multithreading(role, &level));
        }
        Ok(configs)
    }

    fn metadata(&self, cloud: &Cloud, _: &str) -> Result<Option<Value>> {
        let facts: ibm::Facts = cloud.facts.read()?;
        Ok(Some(without_nulls(json!({
            "BaseDomain": cloud.config.base_domain,
            "cisInstanceCRN": facts.cis_instance.as_deref().unwrap_or(""),
            "dnsInstanceCRN": facts.dns_instance.as_deref().unwrap_or(""),
            "powerVSResourceGroup": self.resource_group,
            "region": self.region,
            "vpcRegion": self.vpc_region.as_deref().unwrap_or(""),
            "zone": self.zone,
            "serviceInstanceGUID": self.workspace.as_deref().unwrap_or(""),
            "serviceEndpoints": unless_empty(&self.service_endpoints),
            "transitGatewayName": self.transit_gateway.as_deref().unwrap_or(""),
            "vpcName": self.vpc_name.as_deref().unwrap_or(""),
        }))))
    }
}

impl ControllerManager for PowerVs {
    fn objects(&self, cloud: &Cloud, credentials: &PlatformData) -> Result<ManagerObjects> {
        ibm::manager_objects(&self.provider_ini(cloud)?, credentials)
    }
}

impl PowerVs {
    /// Returns the IBM Cloud VPC region: the config's `vpcRegion`, or else the VPC region at the
    /// same site as the Power VS region.
    fn vpc_region(&self) -> &str {
        let paired = VPC_REGIONS.iter().find(|(power, _)| *power == self.region);
        self.vpc_region
            .as_deref()
            .or(paired.map(|(_, vpc)| *vpc))
            .unwrap_or(&self.region)
    }

    /// Returns the names of the VPC's subnets, from the config or else from `platform-facts.yaml`.
    /// If neither lists them, returns the names that openshift-install would give to new subnets.
    fn subnets(&self, cloud: &Cloud) -> Result<Vec<String>> {
        if !self.vpc_subnets.is_empty() {
            return Ok(self.vpc_subnets.clone());
        }
        if let Some(subnets) = cloud.facts.read::<VpcFacts>()?.vpc_subnets {
            return Ok(subnets);
        }
        let (infra_id, region) = (&cloud.infra_id, self.vpc_region());
        let zones = if region == "eu-es" { 1..=2 } else { 1..=3 };
        Ok(zones
            .map(|zone| format!("{infra_id}-vpcsubnet-{region}-{zone}"))
            .collect())
    }

    /// Returns the INI text of the config file for Kubernetes' IBM cloud provider on Power VS.
    fn provider_ini(&self, cloud: &Cloud) -> Result<String> {
        let infra_id = &cloud.infra_id;
        let vpc = ibm::Vpc {
            region: self.vpc_region(),
            resource_group: &self.resource_group,
            name: &self.vpc_name.clone().unwrap_or(format!("vpc-{infra_id}")),
            subnets: &self.subnets(cloud)?,
        };
        let mut ini = ibm::provider_ini(cloud, &vpc)?;
        let (id, name) = match &self.workspace {
            Some(id) => (id.as_str(), String::new()),
            None => ("", format!("{infra_id}-power-iaas")),
        };
        ini.set("powerVSCloudInstanceID", id);
        ini.set("powerVSCloudInstanceName", &name);
        ini.set("powerVSRegion", &self.region);
        ini.set("powerVSZone", &self.zone);
        let lacks_manager_key = cloud.config.release_lacks(Change::PowerVsManagerEndpoint);
        for (key, service) in ENDPOINT_KEYS {
            if service == "ResourceManager" && lacks_manager_key {
                continue;
            }
            ini.set(
                key,
                ibm::endpoint(&self.service_endpoints, service).unwrap_or(""),
            );
        }
        ini.finish()
    }
}

/// Returns the MachineConfig that sets a role's level of simultaneous multithreading at boot.
fn multithreading(role: &str, level: &str) -> MachineConfig {
    let unit = format!(
        "[Unit]\nDescription=Set the level of simultaneous multithreading\n\
         After=network-online.target\nBefore=crio.service\n\n\
         [Service]\nType=oneshot\nRemainAfterExit=yes\n\
         ExecStart=/usr/sbin/ppc64_cpu --smt={level}\n\n\
         [Install]\nWantedBy=multi-user.target\n"
    );
    let name = format!("{role}-powersmt");
    let units = json!([{"name": format!("99-{name}.service"), "enabled": true, "contents": unit}]);
    MachineConfig::new(name, json!({"config": {"systemd": {"units": units}}}))
}
