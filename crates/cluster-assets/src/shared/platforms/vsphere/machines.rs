//! The Machines on vSphere: their failure domains, static addresses and provider spec.

use super::section::{FailureDomain, Host, HostRole, MachineSettings, NetworkDevice, VSphere};
use crate::{
    foundation::json::{overlay, unless_empty},
    shared::{
        manifests::generated::ManifestFile,
        objects::object,
        platforms::machines::{
            api::{MachineInfo, Machines, NoFacts, ZoneFields},
            context::{MachineContext, MachinePool, nonzero_or},
            layout::{ControlPlaneTemplate, Layout, Zone},
            objects::{API_VERSION, NAMESPACE, machine_name},
        },
    },
};
use asset_graph::{Diagnostic, Result};
use ipnet::IpNet;
use serde_json::{Value, json};
use std::{collections::BTreeMap, net::IpAddr};

type Context<'a> = MachineContext<'a, NoFacts>;
type Pool = MachinePool<MachineSettings>;

/// The API group of the IP pools that static addresses are claimed from.
const IP_POOL_GROUP: &str = "installer.openshift.io";

impl Machines for VSphere {
    type Settings = MachineSettings;
    type Facts = NoFacts;
    const INFO: MachineInfo = MachineInfo {
        boots_from_stream: false,
        sets_have_role_labels: false,
        zone_fields: ZoneFields {
            zone: &[
                "/workspace/server",
                "/workspace/resourcePool",
                "/workspace/vmGroup",
            ],
            within_zone: &[
                "/workspace/datastore",
                "/network/devices/0/networkName",
                "/template",
            ],
        },
    };

    fn zones(&self, context: &Context, pool: &Pool) -> Result<Vec<Zone>> {
        let domains = self.pool_domains(pool)?;
        if domains.is_empty() || domains.iter().any(|domain| domain.networks().is_empty()) {
            return Err(pool.error(
                "zones",
                "needs a failure domain with a network for the pool's Machines",
                "add a failure domain with a network to failureDomains",
            ));
        }
        // With static addresses, machines that the sets make later need as many as the first host.
        let addresses = self
            .pool_hosts(pool)
            .first()
            .map(|host| &host.network_device);
        let zone = |(index, domain): (usize, &FailureDomain)| Zone {
            name_suffix: Some(index.to_string()),
            provider_spec: provider_spec(context, pool, domain, addresses),
            failure_domain: json!({"name": domain.name}),
            ..Zone::default()
        };
        Ok(domains.into_iter().enumerate().map(zone).collect())
    }

    /// Spreads the pool's replicas evenly over `zones`. But if the config's `hosts` gives the pool
    /// static IP addresses, each replica becomes a Machine with IPAddressClaims, and the
    /// MachineSets start with 0 replicas.
    fn lay_out(&self, context: &Context, pool: &Pool, zones: &[Zone]) -> Result<Layout> {
        let hosts = self.pool_hosts(pool);
        if hosts.is_empty() {
            return Ok(Layout::spread(pool, pool.replicas, zones));
        }
        if hosts.len() < pool.replicas as usize {
            let role = if pool.is_control_plane() {
                "control-plane"
            } else {
                "compute"
            };
            let error = Diagnostic::error(
                format!("has too few hosts with the role {role}"),
                "add a host for each replica",
            );
            return Err(error.in_field("platform.vsphere.hosts").into());
        }
        let mut layout = Layout::spread(pool, 0, zones);
        let (by_name, in_turn) = (self.domains_by_name(), self.pool_domains(pool)?);
        let placed = hosts.iter().zip(in_turn.iter().cycle());
        for (index, (host, next_domain)) in placed.take(pool.replicas as usize).enumerate() {
            let chosen = host
                .failure_domain
                .as_ref()
                .and_then(|name| by_name.get(name));
            let (domain, device) = (chosen.unwrap_or(next_domain), &host.network_device);
            layout
                .machines
                .push(provider_spec(context, pool, domain, Some(device)));
            let name = machine_name(context.infra_id, &pool.name, index);
            layout.other_files.extend(address_claims(&name, device)?);
        }
        Ok(layout)
    }

    fn control_plane_template(
        &self,
        mut spec: Value,
        pool: &Pool,
        zones: &[Zone],
    ) -> Option<ControlPlaneTemplate> {
        let replicas = pool.replicas as usize;
        let last_host = self.pool_hosts(pool).into_iter().take(replicas).next_back();
        spec["network"] =
            json!({"devices": last_host.map(|host| [static_addressing(&host.network_device)])});
        spec["template"] = "".into();
        spec["workspace"] = json!({});
        Some(ControlPlaneTemplate::new(
            spec,
            "VSphere",
            &zones[..zones.len().min(replicas)],
        ))
    }
}

impl VSphere {
    fn domains_by_name(&self) -> BTreeMap<&String, &FailureDomain> {
        self.failure_domains
            .iter()
            .map(|domain| (&domain.name, domain))
            .collect()
    }

    /// Returns the failure domains that the pool's `zones` names, or else all of them.
    fn pool_domains(&self, pool: &Pool) -> Result<Vec<&FailureDomain>> {
        if pool.settings.zones.is_empty() {
            return Ok(self.failure_domains.iter().collect());
        }
        let by_name = self.domains_by_name();
        let find = |name: &String| {
            by_name.get(name).copied().ok_or_else(|| {
                let problem = format!("includes {name}, which is not a defined failure domain");
                pool.error("zones", problem, "add it to failureDomains")
            })
        };
        pool.settings.zones.iter().map(find).collect()
    }

    /// Returns the entries of the config's `platform.vsphere.hosts` (machines with static IP
    /// addresses) that have the pool's role.
    fn pool_hosts(&self, pool: &Pool) -> Vec<&Host> {
        let role = if pool.is_control_plane() {
            HostRole::ControlPlane
        } else {
            HostRole::Compute
        };
        self.hosts
            .iter()
            .filter(|host| host.role == Some(role))
            .collect()
    }
}

/// Returns the provider spec of a machine in a failure domain. With `addresses`, its first network
/// device has static addresses instead of DHCP.
fn provider_spec(
    context: &Context,
    pool: &Pool,
    domain: &FailureDomain,
    addresses: Option<&NetworkDevice>,
) -> Value {
    let (infra_id, settings) = (context.infra_id, &pool.settings);
    let FailureDomain { name, topology, .. } = domain;
    let mut devices: Vec<Value> = domain
        .networks()
        .iter()
        .map(|name| json!({"networkName": name}))
        .collect();
    if let Some((first, addresses)) = devices.first_mut().zip(addresses) {
        *first = overlay(first.take(), static_addressing(addresses));
    }
    let default_folder = format!("/{}/vm/{infra_id}", topology.datacenter);
    json!({
        "apiVersion": API_VERSION,
        "kind": "VSphereMachineProviderSpec",
        "credentialsSecret": {"name": "vsphere-cloud-credentials"},
        "dataDisks": settings.data_disks,
        "diskGiB": nonzero_or(settings.os_disk.size_gb, 120),
        "memoryMiB": nonzero_or(settings.memory_mb, 16384),
        "network": {"devices": devices},
        "numCPUs": nonzero_or(settings.cpus, 4),
        "numCoresPerSocket": nonzero_or(settings.cores_per_socket, 4),
        "snapshot": "",
        "tagIDs": unless_empty(&topology.tag_ids),
        "template": context.name_or(topology.template.as_ref(), &domain.template_suffix(context.config)),
        "userDataSecret": pool.user_data_secret(),
        "workspace": {
            "datacenter": topology.datacenter,
            "datastore": topology.datastore,
            "folder": topology.folder.as_ref().unwrap_or(&default_folder),
            // The config's rules fill in the resource pool, unless the flat form names no cluster.
            "resourcePool": topology.resource_pool.as_deref().unwrap_or("/Resources"),
            "server": domain.server,
            "vmGroup": domain.is_host_group().then(|| format!("{infra_id}-{name}")),
        },
    })
}

/// Returns the provider spec's network device fields for static addressing: the name servers, and
/// one IP pool reference for each address of `device`.
fn static_addressing(device: &NetworkDevice) -> Value {
    let pools: Value = (0..device.ip_addrs.len())
        .map(|index| json!({"group": IP_POOL_GROUP, "name": format!("default-{index}"), "resource": "IPPool"}))
        .collect();
    json!({"addressesFromPools": pools, "nameservers": device.nameservers})
}

/// Returns an IPAddressClaim, and the IPAddress that fulfils it, for each address of a machine.
fn address_claims(machine: &str, device: &NetworkDevice) -> Result<Vec<ManifestFile>> {
    let gateway: Option<IpAddr> = device.gateway.as_ref().and_then(|text| text.parse().ok());
    let mut files = Vec::new();
    for (index, address) in device.ip_addrs.iter().enumerate() {
        let address: IpNet = address.parse().map_err(|_| {
            let problem =
                format!("includes {address}, which is not an IP address with a prefix length");
            Diagnostic::error(problem, "use an address such as 192.0.2.21/24")
                .in_field("platform.vsphere.hosts")
        })?;
        let name = format!("{machine}-claim-0-{index}");
        let ip_pool = json!({"apiGroup": IP_POOL_GROUP, "kind": "IPPool", "name": format!("default-{index}")});
        let claim = json!({
            "metadata": {"finalizers": ["machine.openshift.io/ip-claim-protection"]},
            "spec": {"poolRef": ip_pool},
            "status": {"addressRef": {"name": name}},
        });
        let assignment = json!({"spec": {
            "address": address.addr(),
            "claimRef": {"name": name},
            "gateway": gateway.filter(|gateway| gateway.is_ipv4() == address.addr().is_ipv4()),
            "poolRef": ip_pool,
            "prefix": address.prefix_len(),
        }});
        for (word, kind, body) in [
            ("claim", "IPAddressClaim", claim),
            ("address", "IPAddress", assignment),
        ] {
            let object = object(
                "ipam.cluster.x-k8s.io/v1beta1",
                kind,
                &format!("{NAMESPACE}/{name}"),
                body,
            );
            let path = format!("openshift/99_openshift-machine-api_{word}-{name}.yaml");
            files.push(ManifestFile::new(path, object));
        }
    }
    Ok(files)
}

#[test]
fn the_machine_settings_match_the_field_table() {
    crate::foundation::sections::assert_matches_table::<MachineSettings>(
        "compute.platform.vsphere",
    );
}
