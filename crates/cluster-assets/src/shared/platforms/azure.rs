//! The Azure platform, including Azure Stack Hub: supplies the Azure-specific parts of the generated
//! files.

mod machines;
mod principal;
mod section;
mod stack;

use super::{
    cloud::{Cloud, CredentialSources, PlatformData},
    common::{METADATA_SERVICE, any_compute_pool, csi_driver, key_value_list, pool_settings},
    facts::{Fact, Shape},
    interface::{
        AZURE_USER_DATA_LIMIT, ControllerManager, Info, Infrastructure, ManagerFile,
        ManagerObjects, OpenShift, Platform,
    },
    machines::api::MachineApi,
    on_premises,
};
use crate::{
    foundation::{declare::promised, json::without_nulls},
    shared::{manifests::generated::ManifestFile, objects::opaque_secret},
};
use asset_graph::{Diagnostic, Result};
use install_config::{Change, Config, PlatformName, Pool};
use principal::{Account, Principal};
use section::{Azure, CloudName, IdentityType, MachineSettings, SubnetRole};
use serde_json::{Value, json};
use std::net::IpAddr;
use user_data::Node;

/// The fixed address at which a VM reaches the agent on its Azure host.
const HOST_AGENT: &str = "168.63.129.16";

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
        let mut facts = self.user_dns.facts();
        let id = |key, shape, query| {
            let command = format!("az account show -o tsv --query {query}");
            Fact::optional(key, shape).printed_by(&command)
        };
        let subscription = id("subscriptionID", Shape::Guid, "id");
        facts.push(subscription.required_unless(principal::has_subscription));
        let tenant = id("tenantID", Shape::TenantId, "tenantId");
        facts.push(tenant.required_unless(principal::has_tenant));
        if self.is_stack() && config.is_openshift() {
            let command = format!(
                "az rest --skip-authorization-header --url '{}/metadata/endpoints?api-version=1.0'",
                self.stack_endpoint()?.trim_end_matches('/')
            );
            facts.push(Fact::required("stackMetadata", Shape::Map, command));
        }
        Ok(facts)
    }

    fn credentials(&self, sources: &CredentialSources) -> Result<PlatformData> {
        PlatformData::of(&principal::find(sources)?)
    }

    fn account(&self, credentials: &PlatformData) -> Result<PlatformData> {
        PlatformData::of(&credentials.read::<Principal>()?.account)
    }

    fn no_proxy(&self) -> Vec<String> {
        let mut direct = vec![METADATA_SERVICE.into()];
        if self.cloud_name != CloudName::Public {
            direct.push(HOST_AGENT.into());
        }
        direct.extend(self.arm_endpoint.clone());
        direct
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

impl OpenShift for Azure {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        let status = json!({
            "cloudName": self.cloud_name,
            "resourceGroupName": self.resource_group(&cloud.infra_id),
            "networkResourceGroupName": self.network_resource_group(&cloud.infra_id),
            "armEndpoint": self.arm_endpoint,
            "resourceTags": key_value_list(self.user_tags.iter().flatten()),
            "ipFamily": self.ip_family,
            "cloudLoadBalancerConfig": self.user_dns.load_balancer_config(&cloud.facts),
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
        if self.user_dns.is_on() {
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
            spec["publicZone"] = dns_zone(&account, group, "dnszones", base_domain);
        }
        if !self.is_stack() {
            let (group, name) = (
                self.resource_group(&cloud.infra_id),
                cloud.config.cluster_domain(),
            );
            spec["privateZone"] = dns_zone(&account, &group, "privateDnsZones", &name);
        } else if cloud.config.release_has(Change::StackPrivateZone)
            && let Some(group) = &self.base_domain_resource_group_name
        {
            spec["privateZone"] = dns_zone(&account, group, "dnszones", base_domain);
        }
        Ok(spec)
    }

    fn secret_data(&self, cloud: &Cloud, credentials: &PlatformData) -> Result<Value> {
        let principal: Principal = credentials.read()?;
        Ok(json!({
            "azure_subscription_id": principal.account.subscription_id,
            "azure_tenant_id": principal.account.tenant_id,
            "azure_client_id": principal.client_id,
            "azure_client_secret": principal.client_secret,
            "azure_region": self.region,
            "azure_resource_prefix": cloud.infra_id,
            "azure_resourcegroup": self.resource_group(&cloud.infra_id),
        }))
    }

    fn further_manifests(&self, cloud: &Cloud) -> Result<Vec<ManifestFile>> {
        let Some(set) = &self.default_machine_platform.os_disk.disk_encryption_set else {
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

    fn internal_addresses(&self, _: &Config, facts: &PlatformData) -> Vec<IpAddr> {
        self.user_dns.internal_addresses(facts)
    }

    fn missing_facts(&self, facts: &PlatformData) -> Option<Diagnostic> {
        self.user_dns
            .missing_facts(facts, "azure", "az network lb list")
    }

    fn has_custom_boot_image(&self, config: &Config) -> bool {
        config.release_has(Change::MoreBootImageUpdates)
            && any_compute_pool(config, &self.default_machine_platform, |settings| {
                settings.os_image.is_some()
            })
    }

    /// Returns the device path of the pool's `dataDisks[index]`, made from its logical unit number
    /// (LUN). Returns `None` unless that disk has a LUN and its `nameSuffix` is `name`, so the
    /// config's `diskSetup` and `dataDisks` must list disks in the same order.
    fn data_disk(&self, pool: &Pool, index: usize, name: &str) -> Option<String> {
        let settings: MachineSettings = pool_settings(pool, PlatformName::Azure).ok()??;
        let disk = settings.data_disks.get(index)?;
        let lun = disk
            .lun
            .filter(|_| disk.name_suffix.as_deref() == Some(name))?;
        Some(format!("/dev/disk/azure/scsi1/lun{lun}"))
    }

    fn bootstrap(&self, _: &Cloud, node: &mut Node) -> Result<()> {
        if self.user_dns.is_on() {
            on_premises::add_dns_prepender(node)?;
        }
        Ok(())
    }
}

impl ControllerManager for Azure {
    fn objects(&self, cloud: &Cloud, _: &PlatformData) -> Result<ManagerObjects> {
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

    /// Returns `armEndpoint`, the URL of an Azure Stack Hub's resource manager. Config validation
    /// requires it on a Stack Hub.
    fn stack_endpoint(&self) -> Result<&str> {
        promised(
            self.arm_endpoint.as_deref(),
            "a Stack Hub has an armEndpoint",
        )
    }

    /// Returns the resource group of the cluster's resources.
    fn resource_group(&self, infra_id: &str) -> String {
        self.resource_group_name
            .clone()
            .unwrap_or_else(|| format!("{infra_id}-rg"))
    }

    /// Returns the resource group of the virtual network.
    fn network_resource_group(&self, infra_id: &str) -> String {
        self.network_resource_group_name
            .clone()
            .unwrap_or_else(|| self.resource_group(infra_id))
    }

    /// Returns whether the Kubernetes cloud provider logs in to Azure with the VMs' managed
    /// identity. On OpenShift, that is only where openshift-install would have created the managed
    /// identity.
    fn uses_managed_identity(&self, cloud: &Cloud) -> Result<bool> {
        if self.is_stack() || !gets_identity(&self.default_machine_platform, cloud) {
            return Ok(false);
        }
        for pool in cloud.config.pools() {
            let settings = pool_settings(pool, PlatformName::Azure)?;
            if settings.is_none_or(|settings| gets_identity(&settings, cloud)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns the JSON text of the config file for Kubernetes' Azure cloud provider.
    fn provider_json(&self, cloud: &Cloud) -> Result<String> {
        let infra_id = &cloud.infra_id;
        let account: Account = cloud.account.read()?;
        let node_subnet = self
            .subnets
            .iter()
            .find(|subnet| subnet.role == SubnetRole::Node);
        let is_basic = self.is_stack() && cloud.config.release_lacks(Change::StackStandardBalancer);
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
            "resourceGroup": self.resource_group(&cloud.infra_id),
            "location": self.region,
            "vnetName": cloud.name_or(self.virtual_network.as_ref(), "-vnet"),
            "vnetResourceGroup": self.network_resource_group(&cloud.infra_id),
            "subnetName": cloud.name_or(node_subnet.map(|subnet| &subnet.name), "-worker-subnet"),
            "securityGroupName": format!("{infra_id}-nsg"),
            "routeTableName": format!("{infra_id}-node-routetable"),
            "vmType": "standard",
            "loadBalancerSku": if is_basic { "basic" } else { "standard" },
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

/// Returns whether VMs with these settings get an Azure managed identity for the cloud provider to
/// log in with. It is false if `identity.type` is `None`, and on OpenShift also if the settings
/// list user-assigned identities.
fn gets_identity(MachineSettings { identity, .. }: &MachineSettings, cloud: &Cloud) -> bool {
    let is_user_assigned =
        cloud.config.is_openshift() && !identity.user_assigned_identities.is_empty();
    identity.r#type != Some(IdentityType::None) && !is_user_assigned
}

/// Returns `{"id": ...}` with the resource ID of an Azure DNS zone, for OpenShift's DNS manifest.
/// `group` is the zone's resource group, and `kind` is `dnszones` or `privateDnsZones`.
fn dns_zone(account: &Account, group: &str, kind: &str, name: &str) -> Value {
    let group = format!(
        "/subscriptions/{}/resourceGroups/{group}",
        account.subscription_id
    );
    json!({"id": format!("{group}/providers/Microsoft.Network/{kind}/{name}")})
}
