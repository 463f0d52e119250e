mod principal;
mod stack;

use super::{
    cloud::{Cloud, Record, Search},
    common::{METADATA_SERVICE, any_sets, csi_driver, key_value_list, pool_section},
    facts::{Fact, Shape},
    interface::{
        AZURE_USER_DATA_LIMIT, ControllerManager, Info, Infrastructure, ManagerFile,
        ManagerObjects, OpenShift, Platform,
    },
    on_premises,
    own_dns::OwnDns,
};
use crate::{
    foundation::{declare::promised, json::without_nulls},
    shared::{manifests::generated::ManifestFile, objects::opaque_secret},
};
use asset_graph::{Diagnostic, Result};
use install_config::{Change, Config, Pool};
use principal::{Account, Principal};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::IpAddr;
use user_data::Node;

const HOST_AGENT: &str = "168.63.129.16";

choices! {
    enum CloudName {
        #[serde(rename = "AzurePublicCloud")]
        Public,
        #[serde(rename = "AzureUSGovernmentCloud")]
        UsGovernment,
        #[serde(rename = "AzureChinaCloud")]
        China,
        #[serde(rename = "AzureGermanCloud")]
        German,
        #[serde(rename = "AzureStackCloud")]
        Stack,
    }

    #[serde(rename_all = "kebab-case")]
    enum SubnetRole { Node, ControlPlane }

    enum IdentityType { None, UserAssigned }
}

sections! {
    struct Azure {
        region: String,
        cloud_name: CloudName,
        arm_endpoint: Option<String>,
        base_domain_resource_group_name: Option<String>,
        resource_group_name: Option<String>,
        network_resource_group_name: Option<String>,
        virtual_network: Option<String>,
        #[serde(default)]
        subnets: Vec<Subnet>,
        #[serde(default)]
        user_tags: BTreeMap<String, String>,
        default_machine_platform: Option<Machines>,
        #[serde(flatten)]
        own_dns: OwnDns,
    }

    struct Subnet {
        name: String,
        role: SubnetRole,
    }

    struct Machines {
        identity: Option<Identity>,
        os_disk: Option<OsDisk>,
    }

    struct Identity {
        r#type: Option<IdentityType>,
        #[serde(default)]
        user_assigned_identities: Vec<Value>,
    }

    struct OsDisk {
        disk_encryption_set: Option<EncryptionSet>,
    }

    struct EncryptionSet {
        name: Option<String>,
        resource_group: Option<String>,
        subscription_id: Option<String>,
    }
}
platform!(Azure = "azure");

impl Platform for Azure {
    fn info(&self) -> Info {
        Info {
            user_data_limit: Some(AZURE_USER_DATA_LIMIT),
            has_account: true,
            has_separate_var: true,
            secret_name: Some("azure-credentials"),
            ..Info::named("Azure")
        }
    }

    fn facts(&self, config: &Config) -> Result<Vec<Fact>> {
        let mut facts = self.own_dns.facts();
        facts.extend(["subscriptionID", "tenantID"].map(|key| Fact::optional(key, Shape::Text)));
        if self.is_stack() && config.is_openshift() {
            let command = format!(
                "az rest --skip-authorization-header --url '{}/metadata/endpoints?api-version=1.0'",
                self.stack_endpoint()?.trim_end_matches('/')
            );
            facts.push(Fact::required("stackMetadata", Shape::Map, command));
        }
        Ok(facts)
    }

    fn credentials(&self, search: &Search) -> Result<Record> {
        Record::of(&principal::find(search)?)
    }

    fn account(&self, credentials: &Record) -> Result<Record> {
        Record::of(&credentials.read::<Principal>()?.account)
    }

    fn no_proxy(&self) -> Vec<String> {
        let mut direct = vec![METADATA_SERVICE.into()];
        if self.cloud_name != CloudName::Public {
            direct.push(HOST_AGENT.into());
        }
        direct.extend(self.arm_endpoint.clone());
        direct
    }

    fn openshift(&self) -> &dyn OpenShift {
        self
    }

    fn controller_manager(&self) -> Option<&dyn ControllerManager> {
        Some(self)
    }
}

impl OpenShift for Azure {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        let status = json!({
            "cloudName": self.cloud_name,
            "resourceGroupName": self.resource_group(cloud),
            "networkResourceGroupName": self.network_resource_group(cloud),
            "armEndpoint": self.arm_endpoint,
            "resourceTags": key_value_list(&self.user_tags),
            "ipFamily": cloud.config.release_has(Change::IpFamily).then_some("IPv4"),
            "cloudLoadBalancerConfig": self.own_dns.load_balancer_config(&cloud.facts),
        });
        Ok(Infrastructure {
            spec: Value::Null,
            status,
        })
    }

    fn provider_config(&self, cloud: &Cloud) -> Result<Option<Value>> {
        let mut data = json!({"config": self.provider_json(cloud)?});
        if self.is_stack() {
            data["endpoints"] = stack::environment(self.stack_endpoint()?, &cloud.facts)?.into();
        }
        Ok(Some(data))
    }

    fn dns(&self, cloud: &Cloud) -> Result<Value> {
        if self.own_dns.is_on() {
            return Ok(json!({"publicZone": {}, "privateZone": {}}));
        }
        let mut spec = json!({});
        let account: Account = cloud.account.read()?;
        let base_domain = promised(
            cloud.config.base_domain.as_ref(),
            "OpenShift has a base domain",
        )?;
        if cloud.config.has_public_ingress() {
            let group = self.base_domain_resource_group_name.as_ref();
            let group = promised(group, "a public zone has a resource group")?;
            spec["publicZone"] = zone(&account, group, "dnszones", base_domain);
        }
        if !self.is_stack() {
            let (group, name) = (self.resource_group(cloud), cloud.config.cluster_domain());
            spec["privateZone"] = zone(&account, &group, "privateDnsZones", &name);
        } else if cloud.config.release_has(Change::StackPrivateZone)
            && let Some(group) = &self.base_domain_resource_group_name
        {
            spec["privateZone"] = zone(&account, group, "dnszones", base_domain);
        }
        Ok(spec)
    }

    fn secret_data(&self, cloud: &Cloud, credentials: &Record) -> Result<Value> {
        let principal: Principal = credentials.read()?;
        Ok(json!({
            "azure_subscription_id": principal.account.subscription_id,
            "azure_tenant_id": principal.account.tenant_id,
            "azure_client_id": principal.client_id,
            "azure_client_secret": principal.client_secret,
            "azure_region": self.region,
            "azure_resource_prefix": cloud.infra_id,
            "azure_resourcegroup": self.resource_group(cloud),
        }))
    }

    fn further_manifests(&self, cloud: &Cloud) -> Result<Vec<ManifestFile>> {
        let Some(set) = self.encryption_set() else {
            return Ok(Vec::new());
        };
        let account: Account = cloud.account.read()?;
        let driver = json!({"driverType": "Azure", "azure": {"diskEncryptionSet": {
            "name": set.name,
            "resourceGroup": set.resource_group,
            "subscriptionID": set.subscription_id.as_ref().unwrap_or(&account.subscription_id),
        }}});
        Ok(vec![csi_driver("disk.csi.azure.com", driver)])
    }

    fn metadata(&self, _: &Cloud, _: &str) -> Result<Option<Value>> {
        let zone_group = self.base_domain_resource_group_name.as_deref();
        Ok(Some(json!({
            "armEndpoint": self.arm_endpoint.as_deref().unwrap_or(""),
            "baseDomainResourceGroupName": zone_group.unwrap_or(""),
            "cloudName": self.cloud_name,
            "region": self.region,
            "resourceGroupName": self.resource_group_name.as_deref().unwrap_or(""),
        })))
    }

    fn internal_addresses(&self, _: &Config, facts: &Record) -> Vec<IpAddr> {
        self.own_dns.internal_addresses(facts)
    }

    fn missing_facts(&self, facts: &Record) -> Option<Diagnostic> {
        self.own_dns
            .missing_facts(facts, "azure", "az network lb list")
    }

    fn has_own_boot_image(&self, config: &Config) -> bool {
        config.release_has(Change::MoreBootImageUpdates)
            && any_sets(config, &config.compute, "osImage")
    }

    /// The two lists are in the same order.
    fn data_disk(&self, pool: &Pool, index: usize, name: &str) -> Option<String> {
        let disk = &pool.platform["azure"]["dataDisks"][index];
        let lun = disk["lun"]
            .as_u64()
            .filter(|_| disk["nameSuffix"] == name)?;
        Some(format!("/dev/disk/azure/scsi1/lun{lun}"))
    }

    fn bootstrap(&self, _: &Cloud, node: &mut Node) -> Result<()> {
        if self.own_dns.is_on() {
            on_premises::add_dns_prepender(node)?;
        }
        Ok(())
    }
}

impl ControllerManager for Azure {
    fn objects(&self, cloud: &Cloud, _: &Record) -> Result<ManagerObjects> {
        let data = json!({"cloud-config": self.provider_json(cloud)?});
        let config = opaque_secret("kube-system/azure-cloud-provider", data);
        Ok(ManagerObjects {
            config: Some(config),
            credentials: None,
        })
    }

    fn file(&self) -> Option<ManagerFile> {
        Some(ManagerFile {
            key: "cloud-config",
            path: "/etc/kubernetes/azure.json",
        })
    }
}

impl Azure {
    fn is_stack(&self) -> bool {
        self.cloud_name == CloudName::Stack
    }

    fn stack_endpoint(&self) -> Result<&str> {
        promised(
            self.arm_endpoint.as_deref(),
            "a Stack Hub has an armEndpoint",
        )
    }

    fn resource_group(&self, cloud: &Cloud) -> String {
        cloud.name_or(self.resource_group_name.as_ref(), "-rg")
    }

    fn network_resource_group(&self, cloud: &Cloud) -> String {
        self.network_resource_group_name
            .clone()
            .unwrap_or_else(|| self.resource_group(cloud))
    }

    fn encryption_set(&self) -> Option<&EncryptionSet> {
        let machines = self.default_machine_platform.as_ref()?;
        machines.os_disk.as_ref()?.disk_encryption_set.as_ref()
    }

    /// OpenShift relies on the machines' identity only where openshift-install would have made one.
    fn uses_managed_identity(&self, cloud: &Cloud) -> Result<bool> {
        if self.is_stack() || !gets_identity(self.default_machine_platform.as_ref(), cloud) {
            return Ok(false);
        }
        for pool in cloud.config.pools() {
            if gets_identity(pool_section(&cloud.config, pool)?.as_ref(), cloud) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn provider_json(&self, cloud: &Cloud) -> Result<String> {
        let infra_id = &cloud.infra_id;
        let account: Account = cloud.account.read()?;
        let node_subnet = self
            .subnets
            .iter()
            .find(|subnet| subnet.role == SubnetRole::Node);
        let config = without_nulls(json!({
            "cloud": self.cloud_name,
            "tenantId": account.tenant_id,
            "subscriptionId": account.subscription_id,
            "aadClientId": "",
            "aadClientSecret": "",
            "aadClientCertPath": "",
            "aadClientCertPassword": "",
            "useManagedIdentityExtension": self.uses_managed_identity(cloud)?,
            "userAssignedIdentityID": "",
            "resourceManagerEndpoint": self.arm_endpoint,
            "resourceGroup": self.resource_group(cloud),
            "location": self.region,
            "vnetName": cloud.name_or(self.virtual_network.as_ref(), "-vnet"),
            "vnetResourceGroup": self.network_resource_group(cloud),
            "subnetName": cloud.name_or(node_subnet.map(|subnet| &subnet.name), "-worker-subnet"),
            "securityGroupName": format!("{infra_id}-nsg"),
            "routeTableName": format!("{infra_id}-node-routetable"),
            "vmType": "standard",
            "loadBalancerSku": "standard",
            "cloudProviderBackoff": true,
            "cloudProviderBackoffDuration": 6,
            "useInstanceMetadata": (!self.is_stack()).then_some(true),
            "excludeMasterFromStandardLB": false,
            "putVMSSVMBatchSize": 0,
            "enableMigrateToIPBasedBackendPoolAPI": false,
        }));
        Ok(format!("{config:#}\n"))
    }
}

fn gets_identity(machines: Option<&Machines>, cloud: &Cloud) -> bool {
    let Some(identity) = machines.and_then(|machines| machines.identity.as_ref()) else {
        return true;
    };
    let has_own = cloud.config.is_openshift() && !identity.user_assigned_identities.is_empty();
    identity.r#type != Some(IdentityType::None) && !has_own
}

fn zone(account: &Account, group: &str, kind: &str, name: &str) -> Value {
    let group = format!(
        "/subscriptions/{}/resourceGroups/{group}",
        account.subscription_id
    );
    json!({"id": format!("{group}/providers/Microsoft.Network/{kind}/{name}")})
}
