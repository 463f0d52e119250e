//! The Machines on GCP: their zones, images and provider spec.

use super::{Gcp, MachineSettings, SecureBoot};
use crate::{
    foundation::json::{overlay, unless_empty},
    shared::platforms::{
        facts::{Fact, Shape},
        machines::{
            api::{MachineInfo, Machines, ZoneFields},
            context::{MachineContext, MachinePool, nonzero_or, sorted_unique},
            layout::{ControlPlaneTemplate, Zone, suffix_in_region},
            objects::API_VERSION,
        },
    },
};
use asset_graph::Result;
use install_config::Architecture;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

type Context<'a> = MachineContext<'a, MachineFacts>;
type Pool = MachinePool<MachineSettings>;

/// The Compute Engine machine families that support only Hyperdisk volumes.
const HYPERDISK_FAMILIES: [&str; 6] = ["c4", "c4a", "c4d", "n4", "n4d", "m4"];

/// The values from `platform-facts.yaml` that are needed to generate Machines on GCP.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MachineFacts {
    /// The region's zones that offer the machine type.
    zones: Vec<String>,
}

impl Machines for Gcp {
    type Settings = MachineSettings;
    type Facts = MachineFacts;
    const INFO: MachineInfo = MachineInfo {
        boots_from_stream: true,
        sets_have_role_labels: false,
        zone_fields: ZoneFields::zone(&["/zone"]),
    };

    fn pool_facts(&self, pool: &Pool) -> Vec<Fact> {
        if !pool.settings.zones.is_empty() {
            return Vec::new();
        }
        let command = format!(
            "gcloud compute machine-types list --project {} --filter='name={} AND zone~{}-' --format='value(zone)'",
            self.project,
            machine_type(pool),
            self.region
        );
        vec![Fact::required("zones", Shape::List, command)]
    }

    fn zones(&self, context: &Context, pool: &Pool) -> Result<Vec<Zone>> {
        let mut names = pool.settings.zones.clone();
        if names.is_empty() {
            names = sorted_unique(&context.facts.zones);
        }
        let common = self.provider_spec(context, pool)?;
        let zone = |name: &String| Zone {
            name_suffix: Some(suffix_in_region(name, &self.region)),
            provider_spec: overlay(common.clone(), json!({"zone": name})),
            failure_domain: json!({"zone": name}),
            ..Zone::default()
        };
        Ok(names.iter().map(zone).collect())
    }

    fn control_plane_template(
        &self,
        mut spec: Value,
        _: &Pool,
        zones: &[Zone],
    ) -> Option<ControlPlaneTemplate> {
        spec["zone"] = "".into();
        Some(ControlPlaneTemplate::new(spec, "GCP", zones))
    }
}

impl Gcp {
    /// Returns the provider spec of the pool's machines, without their zone.
    fn provider_spec(&self, context: &Context, pool: &Pool) -> Result<Value> {
        let (infra_id, settings, role) = (context.infra_id, &pool.settings, pool.base_role());
        let labels: BTreeMap<&str, &str> = self
            .user_labels
            .iter()
            .filter_map(|label| Some((label.key.as_deref()?, label.value.as_deref().unwrap_or(""))))
            .collect();
        let mut tags = settings.tags.clone();
        let (subnet, account_letter) = if pool.is_control_plane() {
            tags.extend([format!("{infra_id}-control-plane"), infra_id.into()]);
            (&self.control_plane_subnet, 'm')
        } else {
            tags.push(format!("{infra_id}-worker"));
            (&self.compute_subnet, 'w')
        };
        let account = context.name_or(
            settings.service_account.as_ref(),
            &format!(
                "-{account_letter}@{}.iam.gserviceaccount.com",
                project_in_email(&self.project)
            ),
        );
        Ok(json!({
            "apiVersion": API_VERSION,
            "kind": "GCPMachineProviderSpec",
            "canIPForward": false,
            "confidentialCompute": settings.confidential_compute,
            "credentialsSecret": {"name": "gcp-cloud-credentials"},
            "deletionProtection": false,
            "disks": [{
                "autoDelete": true,
                "boot": true,
                "encryptionKey": settings.os_disk.encryption_key,
                "image": image(context, pool)?,
                "labels": labels,
                "sizeGb": nonzero_or(settings.os_disk.size_gb, 128),
                "type": disk_type(pool),
            }],
            "labels": unless_empty(&labels),
            "machineType": machine_type(pool),
            "networkInterfaces": [{
                "network": context.name_or(self.network.as_ref(), "-network"),
                "projectID": self.network_project,
                "subnetwork": context.name_or(subnet.as_ref(), &format!("-{role}-subnet")),
            }],
            "onHostMaintenance": settings.on_host_maintenance,
            "projectID": self.project,
            "region": self.region,
            "resourceManagerTags": unless_empty(&self.user_tags),
            "serviceAccounts": [{"email": account, "scopes": ["https://www.googleapis.com/auth/cloud-platform"]}],
            "shieldedInstanceConfig": {"secureBoot": settings.secure_boot.filter(|choice| *choice == SecureBoot::Enabled)},
            "tags": tags,
            "userDataSecret": pool.user_data_secret(),
        }))
    }
}

/// Returns a project's ID as it appears in the address of a service account. An ID of the form
/// `DOMAIN:NAME` appears as `NAME.DOMAIN`.
fn project_in_email(project: &str) -> String {
    match project.split_once(':') {
        Some((domain, name)) => format!("{name}.{domain}"),
        None => project.into(),
    }
}

/// Returns the pool's machine type, or else the default for its architecture.
fn machine_type(pool: &Pool) -> &str {
    let default = match pool.architecture {
        Architecture::Arm64 => "t2a-standard-4",
        Architecture::Amd64 | Architecture::Ppc64le | Architecture::S390x => "n2-standard-4",
    };
    pool.settings.machine_type.as_deref().unwrap_or(default)
}

/// Returns the resource path of the image to boot: the pool's `osImage`, or else the OpenShift
/// release's image.
fn image(context: &Context, pool: &Pool) -> Result<String> {
    let (project, name) = if let Some(image) = &pool.settings.os_image
        && let Some(name) = &image.name
    {
        let project = image.project.as_ref();
        (project.ok_or_else(|| pool.no_image_error("osImage"))?, name)
    } else {
        let image = context.boot_image(pool, "osImage", |images| images.gcp())?;
        (&image.project, &image.name)
    };
    Ok(format!("projects/{project}/global/images/{name}"))
}

/// Returns the pool's disk type, or else the default for its machine family.
fn disk_type(pool: &Pool) -> &str {
    let family = machine_type(pool).split('-').next();
    let needs_hyperdisk = family.is_some_and(|family| HYPERDISK_FAMILIES.contains(&family));
    let default = if needs_hyperdisk {
        "hyperdisk-balanced"
    } else {
        "pd-ssd"
    };
    pool.settings
        .os_disk
        .disk_type
        .as_deref()
        .unwrap_or(default)
}

#[test]
fn the_machine_settings_match_the_field_table() {
    crate::foundation::sections::assert_matches_table::<MachineSettings>("compute.platform.gcp");
}
