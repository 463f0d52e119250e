use super::{
    objects::API,
    site::{MachinePool, Machines, Place, Site, Template, items, sorted, text, texts},
};
use crate::{
    foundation::json::{overlay, unless_empty},
    shared::platforms::facts::{Fact, Shape},
};
use asset_graph::Result;
use install_config::{Architecture, Config};
use serde_json::{Map, Value, json};

pub(super) struct Gcp;

impl Machines for Gcp {
    fn facts(&self, config: &Config, pool: &MachinePool) -> Vec<Fact> {
        let [project, region] =
            ["projectID", "region"].map(|key| text(&config.platform.section[key]));
        let command = format!(
            "gcloud compute machine-types list --project {project} --filter='name={} AND zone~{region}-' --format='value(zone)'",
            text(&machine_type(pool))
        );
        Vec::from_iter(
            pool.zones()
                .is_empty()
                .then(|| Fact::required("zones", Shape::List, command)),
        )
    }

    fn boots_from_stream(&self) -> bool {
        true
    }

    fn places(&self, site: &Site, pool: &MachinePool) -> Result<Vec<Place>> {
        let zones = Some(pool.zones())
            .filter(|own| !own.is_empty())
            .unwrap_or_else(|| sorted(texts(&site.facts["zones"])));
        let common = provider(site, pool)?;
        let place = |zone: &String| Place {
            suffix: zone
                .trim_start_matches(&format!("{}-", site.region()))
                .into(),
            provider: overlay(common.clone(), json!({"zone": zone})),
            domain: json!({"zone": zone}),
            more: Value::Null,
        };
        Ok(zones.iter().map(place).collect())
    }

    fn template(&self, mut provider: Value, places: &[Place], _: &MachinePool) -> Option<Template> {
        provider["zone"] = "".into();
        Some(Template::new(provider, "GCP", places))
    }
}

fn machine_type(pool: &MachinePool) -> Value {
    pool.or(
        "/type",
        if pool.architecture == Architecture::Arm64 {
            "t2a-standard-4"
        } else {
            "n2-standard-4"
        },
    )
}

fn image(site: &Site, pool: &MachinePool) -> Result<String> {
    let mut image = &pool.settings["osImage"];
    if image["name"].is_null() {
        image = &site.images(pool, "osImage")?["images"]["gcp"];
    }
    let (project, name) = image["project"]
        .as_str()
        .zip(image["name"].as_str())
        .ok_or_else(|| site.no_image(pool, "osImage"))?;
    Ok(format!("projects/{project}/global/images/{name}"))
}

/// The newer families take only one kind of disk.
fn usual_disk(pool: &MachinePool) -> &'static str {
    let machine_type = machine_type(pool);
    let family = text(&machine_type).split('-').next().unwrap_or("");
    if ["c4", "c4a", "c4d", "n4", "n4d", "m4"].contains(&family) {
        "hyperdisk-balanced"
    } else {
        "pd-ssd"
    }
}

fn provider(site: &Site, pool: &MachinePool) -> Result<Value> {
    let (id, section, settings) = (site.id, site.section, &pool.settings);
    let (project, role) = (text(&section["projectID"]), pool.base_role());
    let labels: Map<_, _> = items(&section["userLabels"])
        .iter()
        .map(|label| (text(&label["key"]).into(), text(&label["value"]).into()))
        .collect();
    let mut tags = texts(&settings["tags"]);
    if pool.is_control_plane() {
        tags.extend([format!("{id}-control-plane"), id.into()]);
    } else {
        tags.push(format!("{id}-worker"));
    }
    let subnet = &section[if pool.is_control_plane() {
        "controlPlaneSubnet"
    } else {
        "computeSubnet"
    }];
    let account = site.name_or(
        &settings["serviceAccount"],
        &format!("-{}@{project}.iam.gserviceaccount.com", &role[..1]),
    );
    Ok(json!({
        "apiVersion": API,
        "kind": "GCPMachineProviderSpec",
        "canIPForward": false,
        "confidentialCompute": settings["confidentialCompute"],
        "credentialsSecret": {"name": "gcp-cloud-credentials"},
        "deletionProtection": false,
        "disks": [{
            "autoDelete": true,
            "boot": true,
            "encryptionKey": settings["osDisk"]["encryptionKey"],
            "image": image(site, pool)?,
            "labels": labels,
            "sizeGb": pool.or("/osDisk/DiskSizeGB", 128),
            "type": pool.or("/osDisk/diskType", usual_disk(pool)),
        }],
        "labels": unless_empty(&labels),
        "machineType": machine_type(pool),
        "networkInterfaces": [{
            "network": site.name_or(&section["network"], "-network"),
            "projectID": section["networkProjectID"],
            "subnetwork": site.name_or(subnet, &format!("-{role}-subnet")),
        }],
        "onHostMaintenance": settings["onHostMaintenance"],
        "projectID": project,
        "region": site.region(),
        "resourceManagerTags": unless_empty(&section["userTags"]),
        "serviceAccounts": [{"email": account, "scopes": ["https://www.googleapis.com/auth/cloud-platform"]}],
        "shieldedInstanceConfig": {"secureBoot": (settings["secureBoot"] == "Enabled").then_some("Enabled")},
        "tags": tags,
        "userDataSecret": pool.user_data(),
    }))
}
