//! The Machines on Nutanix: their failure domains, disks and provider spec.

use super::{FailureDomain, MachineSettings, Nutanix, StorageResource};
use crate::{
    foundation::json::unless_empty,
    shared::platforms::machines::{
        api::{MachineInfo, Machines, NoFacts, ZoneFields},
        context::{MachineContext, MachinePool, nonzero_or},
        layout::{ControlPlaneTemplate, Layout, Zone},
    },
};
use asset_graph::Result;
use serde_json::{Value, json};
use std::collections::BTreeMap;

type Context<'a> = MachineContext<'a, NoFacts>;
type Pool = MachinePool<MachineSettings>;

impl Machines for Nutanix {
    type Settings = MachineSettings;
    type Facts = NoFacts;
    const INFO: MachineInfo = MachineInfo {
        boots_from_stream: false,
        sets_have_role_labels: false,
        zone_fields: ZoneFields::zone(&["/failureDomain/name"]),
    };

    /// Returns a [`Zone`] for each of the pool's failure domains. A pool without failure domains
    /// gets a single zone, on the first Nutanix cluster in the config's `prismElements`.
    fn zones(&self, context: &Context, pool: &Pool) -> Result<Vec<Zone>> {
        if pool.settings.failure_domains.is_empty() {
            let unnamed = FailureDomain {
                prism_element: self.prism_elements.first().cloned(),
                subnets: self.subnets.clone(),
                ..FailureDomain::default()
            };
            return Ok(vec![Zone {
                provider_spec: self.provider_spec(context, pool, &unnamed)?,
                ..Zone::default()
            }]);
        }
        let domains: BTreeMap<&String, &FailureDomain> = self
            .failure_domains
            .iter()
            .filter_map(|domain| Some((domain.name.as_ref()?, domain)))
            .collect();
        let mut zones = Vec::new();
        for (index, name) in pool.settings.failure_domains.iter().enumerate() {
            let Some(domain) = domains.get(name) else {
                let problem =
                    format!("includes {name}, which is not one of the platform's failure domains");
                return Err(pool.error(
                    "failureDomains",
                    problem,
                    "add it to platform.nutanix.failureDomains",
                ));
            };
            zones.push(Zone {
                name_suffix: Some(index.to_string()),
                provider_spec: self.provider_spec(context, pool, domain)?,
                failure_domain: json!({"name": name}),
                ..Zone::default()
            });
        }
        Ok(zones)
    }

    /// Spreads the pool's replicas evenly over its failure domains. A domain that gets 0 replicas
    /// gets no MachineSet. The remaining sets are numbered in the order of their domains' names.
    fn lay_out(&self, _: &Context, pool: &Pool, zones: &[Zone]) -> Result<Layout> {
        let mut layout = Layout::spread(pool, pool.replicas, zones);
        if !pool.settings.failure_domains.is_empty() {
            layout.sets.retain(|set| set.replicas > 0);
            layout
                .sets
                .sort_by_cached_key(|set| set.zone.failure_domain.to_string());
            for (index, set) in layout.sets.iter_mut().enumerate() {
                set.zone.name_suffix = Some(index.to_string());
            }
        }
        Ok(layout)
    }

    fn control_plane_template(
        &self,
        mut spec: Value,
        pool: &Pool,
        zones: &[Zone],
    ) -> Option<ControlPlaneTemplate> {
        if pool.settings.failure_domains.is_empty() {
            return Some(ControlPlaneTemplate::new(spec, "Nutanix", &[]));
        }
        spec["failureDomain"] = Value::Null;
        spec["cluster"] = json!({"type": ""});
        spec["subnets"] = json!([]);
        Some(ControlPlaneTemplate::new(spec, "Nutanix", zones))
    }
}

impl Nutanix {
    fn provider_spec(
        &self,
        context: &Context,
        pool: &Pool,
        domain: &FailureDomain,
    ) -> Result<Value> {
        let settings = &pool.settings;
        let project = match (&settings.project.uuid, &settings.project.name) {
            (Some(uuid), _) => by_uuid(uuid),
            (None, Some(name)) => json!({"type": "name", "name": name}),
            (None, None) => json!({"type": ""}),
        };
        let disk_gib = u64::from(nonzero_or(settings.os_disk.size_gib, 120));
        Ok(json!({
            "apiVersion": "machine.openshift.io/v1",
            "kind": "NutanixMachineProviderConfig",
            "bootType": settings.boot_type.as_deref().unwrap_or(""),
            "categories": settings.categories,
            "cluster": domain.cluster_uuid().map(by_uuid),
            "credentialsSecret": {"name": "nutanix-credentials"},
            "dataDisks": data_disks(pool, domain)?,
            "failureDomain": domain.name.as_ref().map(|name| json!({"name": name})),
            "gpus": settings.gpus,
            "image": {"name": context.name_or(self.preloaded_image.as_ref(), "-rhcos"), "type": "name"},
            "memorySize": quantity(nonzero_or(settings.memory_mib, 16384).into()),
            "project": project,
            "subnets": domain.subnets.iter().map(by_uuid).collect::<Value>(),
            "systemDiskSize": quantity(disk_gib * 1024),
            "userDataSecret": pool.user_data_secret(),
            "vcpuSockets": nonzero_or(settings.cpus, if pool.is_control_plane() { 8 } else { 4 }),
            "vcpusPerSocket": nonzero_or(settings.cores_per_socket, 1),
        }))
    }
}

/// Returns a reference to a Nutanix resource by its UUID, for a Machine's provider spec. The `type`
/// is `uuid` here, but `UUID` in OpenShift's Infrastructure object.
fn by_uuid(uuid: &String) -> Value {
    json!({"type": "uuid", "uuid": uuid})
}

/// Returns a size as a Kubernetes quantity, in the largest unit that gives a whole number.
fn quantity(mebibytes: u64) -> String {
    let (mut number, mut units) = (mebibytes, ["Mi", "Gi", "Ti", "Pi"].as_slice());
    while number.is_multiple_of(1024) && units.len() > 1 {
        (number, units) = (number / 1024, &units[1..]);
    }
    format!("{number}{}", units[0])
}

/// Returns a UUID reference to `resource`, a data disk's image or storage container, or null if
/// `resource` is `None`. An entry of `in_domain` (the failure domain's resources) with the same
/// `referenceName` is used in its place. A missing UUID is an error.
fn storage_reference(
    pool: &Pool,
    resource: Option<&StorageResource>,
    in_domain: &[StorageResource],
) -> Result<Value> {
    let Some(resource) = resource else {
        return Ok(Value::Null);
    };
    let name = &resource.reference_name;
    let listed = in_domain
        .iter()
        .find(|entry| name.is_some() && entry.reference_name == *name);
    listed
        .unwrap_or(resource)
        .uuid
        .as_ref()
        .map(by_uuid)
        .ok_or_else(|| {
            pool.error(
                "dataDisks",
                "refers to an image or a storage container without a uuid",
                "add the uuid, from Prism Central",
            )
        })
}

fn data_disks(pool: &Pool, domain: &FailureDomain) -> Result<Value> {
    let mut disks = Vec::new();
    for disk in &pool.settings.data_disks {
        let storage_config = match &disk.storage_config {
            Some(storage) => json!({
                "diskMode": storage.disk_mode.as_deref().unwrap_or(""),
                "storageContainer": storage_reference(pool, storage.storage_container.as_ref(), &domain.storage_containers)?,
            }),
            None => Value::Null,
        };
        disks.push(json!({
            "diskSize": disk.disk_size,
            "deviceProperties": disk.device_properties,
            "storageConfig": storage_config,
            "dataSource": storage_reference(pool, disk.data_source_image.as_ref(), &domain.data_source_images)?,
        }));
    }
    Ok(unless_empty(disks))
}

#[test]
fn the_machine_settings_match_the_field_table() {
    crate::foundation::sections::assert_matches_table::<MachineSettings>(
        "compute.platform.nutanix",
    );
}
