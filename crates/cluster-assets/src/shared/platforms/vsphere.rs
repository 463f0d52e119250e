//! The VMware vSphere platform: supplies the vSphere-specific parts of the generated files.

mod machines;
mod provider_config;
mod section;

use super::{
    cloud::{Cloud, PlatformData},
    common::pool_settings,
    interface::{ControllerManager, Info, Infrastructure, ManagerObjects, OpenShift, Platform},
    machines::api::MachineApi,
    on_premises::{self, machine_networks},
};
use crate::{
    foundation::{
        json::{items_mut, remove_fields, unless_empty, without_nulls},
        sections::read_section,
    },
    shared::objects::{config_map, opaque_secret},
};
use asset_graph::Result;
use install_config::{Change, Config, PlatformName, Pool};
use ipnet::IpNet;
use section::{FailureDomain, MachineSettings, VSphere};
use serde_json::{Value, json};
use user_data::Node;

/// The name of OpenShift's Secret with the vCenters' logins.
const SECRET: &str = "vsphere-creds";

platform!(VSphere = "vsphere");

impl Platform for VSphere {
    fn info(&self) -> Info {
        Info {
            secret_name: Some(SECRET),
            has_secret_metadata: true,
            ..Info::named("VSphere")
        }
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

impl OpenShift for VSphere {
    fn infrastructure(&self, cloud: &Cloud) -> Result<Infrastructure> {
        let config = &cloud.config;
        let mut networks = machine_networks(config);
        if config.release_has(Change::VSphereVipNetworks) {
            let vips = config
                .platform
                .api_vips
                .iter()
                .chain(&config.platform.ingress_vips);
            networks.extend(vips.map(|vip| IpNet::from(*vip).to_string()));
        }
        let Infrastructure {
            mut spec,
            mut status,
        } = self.vip_settings.infrastructure(config, &networks);
        if config.release_has(Change::VSphereVipListsOnly) {
            remove_fields(&mut status, &["apiServerInternalIP", "ingressIP"]);
        }

        let mut vcenters = Vec::new();
        for vcenter in &self.vcenters {
            vcenters.push(json!({
                "server": vcenter.server,
                "port": vcenter.port,
                "datacenters": vcenter.datacenters,
            }));
        }
        let complete = self
            .failure_domains
            .iter()
            .filter(|domain| is_complete(domain));
        let domains: Value = complete
            .map(|domain| failure_domain(domain, cloud))
            .collect();
        spec["vcenters"] = vcenters.into();
        spec["failureDomains"] = unless_empty(domains);
        spec["nodeNetworking"] = if config.has_gate("VSphereMultiNetworks") {
            self.node_networking(config)
        } else {
            json!({"external": {}, "internal": {}})
        };
        Ok(Infrastructure { spec, status })
    }

    fn provider_config(&self, cloud: &Cloud) -> Result<Option<Value>> {
        let mut gates = cloud.config.feature_gates.iter();
        let is_ini = !cloud.config.release_has(Change::NoVSphereIni)
            && gates.any(|gate| gate.name == "VSphereMultiVCenters" && !gate.is_on);
        let config = if is_ini {
            provider_config::as_ini(self, SECRET, &cloud.infra_id)?
        } else if cloud.config.release_has(Change::VSphereNodesInConfig) {
            let nodes = read_section(&self.node_networking(&cloud.config))?;
            provider_config::as_short_yaml(self, SECRET, &nodes)?
        } else {
            provider_config::as_yaml(self, SECRET, None)?
        };
        Ok(Some(json!({"config": config})))
    }

    fn secret_data(&self, _: &Cloud, _: &PlatformData) -> Result<Value> {
        Ok(self.logins())
    }

    fn redact(&self, config: &Config, section: &mut Value) {
        remove_fields(section, &["username", "password"]);
        if !config.release_has(Change::WholeVSphereCopy) {
            remove_fields(
                section,
                &["dnsRecordsType", "hosts", "loadBalancer", "nodeNetworking"],
            );
        }
        for vcenter in items_mut(section, "/vcenters") {
            remove_fields(vcenter, &["user", "password", "port"]);
        }
    }

    fn metadata(&self, _: &Cloud, _: &str) -> Result<Option<Value>> {
        let mut accounts = Vec::new();
        for vcenter in &self.vcenters {
            accounts.push(json!({
                "vCenter": vcenter.server,
                "username": vcenter.user,
                "password": vcenter.password,
            }));
        }
        Ok(Some(
            json!({"VCenters": accounts, "terraform_platform": "vsphere"}),
        ))
    }

    fn has_custom_boot_image(&self, config: &Config) -> bool {
        let has_template = self
            .failure_domains
            .iter()
            .any(|domain| domain.topology.template.is_some());
        config.release_has(Change::MoreBootImageUpdates)
            && (has_template || self.cluster_os_image.is_some())
    }

    /// Returns the Linux device path of the pool's data disk called `name`, or `None` if there is
    /// no such disk. The path follows from the disk's position in `dataDisks`, since the disks are
    /// attached in that order after the OS disk.
    fn data_disk(&self, pool: &Pool, _: usize, name: &str) -> Option<String> {
        let settings: MachineSettings = pool_settings(pool, PlatformName::VSphere).ok()??;
        let unit = 1 + settings
            .data_disks?
            .iter()
            .position(|disk| disk.name.as_deref() == Some(name))?;
        Some(format!(
            "/dev/disk/by-path/pci-0000:03:00.0-scsi-0:0:{unit}:0"
        ))
    }

    fn bootstrap(&self, cloud: &Cloud, node: &mut Node) -> Result<()> {
        if !cloud.config.platform.api_vips.is_empty() {
            on_premises::take_over_dns(node, "")?;
        }
        Ok(())
    }
}

impl ControllerManager for VSphere {
    fn objects(&self, _: &Cloud, _: &PlatformData) -> Result<ManagerObjects> {
        let nodes = self.node_networking.as_ref();
        let config =
            json!({"vsphere.conf": provider_config::as_yaml(self, "vsphere-cloud-secret", nodes)?});
        Ok(ManagerObjects {
            config: Some(config_map("kube-system/vsphere-cloud-config", config)),
            credentials: Some(opaque_secret(
                "kube-system/vsphere-cloud-secret",
                self.logins(),
            )),
        })
    }
}

impl VSphere {
    /// Returns the data of a Secret with each vCenter's user name and password.
    fn logins(&self) -> Value {
        let mut data = json!({});
        for vcenter in &self.vcenters {
            data[format!("{}.username", vcenter.server)] = json!(vcenter.user);
            data[format!("{}.password", vcenter.server)] = json!(vcenter.password);
        }
        data
    }

    /// Returns `nodeNetworking` for OpenShift's Infrastructure object, which selects the nodes'
    /// internal and external addresses. Unless the config sets it, both come from the machine
    /// networks.
    fn node_networking(&self, config: &Config) -> Value {
        if let Some(configured) = &self.node_networking {
            return without_nulls(json!(configured));
        }
        let side = json!({"networkSubnetCidr": machine_networks(config)});
        json!({"external": side, "internal": side})
    }
}

/// Returns whether a failure domain names a compute cluster, and its first network (if any) has a
/// name. A domain converted from vSphere's deprecated top-level config fields may lack either.
fn is_complete(domain: &FailureDomain) -> bool {
    let first_network = domain.networks().first();
    domain.topology.compute_cluster.is_some() && first_network.is_none_or(|name| !name.is_empty())
}

/// Returns a failure domain's entry for `failureDomains` in OpenShift's Infrastructure object.
fn failure_domain(domain: &FailureDomain, cloud: &Cloud) -> Value {
    let FailureDomain { name, topology, .. } = domain;
    let infra_id = &cloud.infra_id;
    let suffix = domain.template_suffix(&cloud.config);
    let default_template = format!("/{}/vm/{infra_id}{suffix}", topology.datacenter);
    let mut spec = json!({
        "name": name,
        "region": domain.region,
        "zone": domain.zone,
        "server": domain.server,
        "topology": {
            "datacenter": topology.datacenter,
            "datastore": topology.datastore,
            "computeCluster": topology.compute_cluster,
            "networks": topology.networks,
            "resourcePool": topology.resource_pool,
            "folder": topology.folder,
            "template": topology.template.as_ref().unwrap_or(&default_template),
        },
    });
    if domain.is_host_group() {
        let group = format!("{infra_id}-{name}");
        spec["regionAffinity"] = json!({"type": domain.region_type});
        spec["zoneAffinity"] = json!({
            "type": "HostGroup",
            "hostGroup": {"hostGroup": topology.host_group, "vmGroup": group, "vmHostRule": group},
        });
    }
    spec
}
