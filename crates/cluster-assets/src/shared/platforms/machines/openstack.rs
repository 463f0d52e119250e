use super::site::{MachinePool, Machines, NAMESPACE, Place, Site, Template, items, texts};
use crate::shared::nodes::addresses::is_ipv6_first;
use asset_graph::Result;
use serde_json::{Value, json};

pub(super) struct OpenStack;

impl Machines for OpenStack {
    /// The lists of zones, of the volumes' zones and of their types pair up. A list of one serves all.
    fn places(&self, site: &Site, pool: &MachinePool) -> Result<Vec<Place>> {
        if pool.settings["type"].is_null() {
            return Err(site.fault(
                pool,
                "type",
                "is required for its Machines",
                "name a flavor, from `openstack flavor list`",
            ));
        }
        let volume = &pool.settings["rootVolume"];
        let lists = [
            pool.zones(),
            texts(&volume["zones"]),
            texts(&volume["types"]),
        ];
        let count = lists.iter().map(Vec::len).max().unwrap_or(0).max(1);
        if lists
            .iter()
            .any(|list| list.len() > 1 && list.len() != count)
        {
            return Err(site.fault(
                pool,
                "rootVolume",
                "has zones or types that do not pair up with the pool's zones",
                "give one, or one for each zone",
            ));
        }
        let mut places = Vec::new();
        for index in 0..count {
            let [zone, volume_zone, volume_type] = lists
                .each_ref()
                .map(|list| list.get(index).or(list.first()));
            let root_volume = volume
                .is_object()
                .then(|| json!({"availabilityZone": volume_zone, "volumeType": volume_type}));
            let domain = json!({"availabilityZone": zone, "rootVolume": root_volume});
            places.push(Place {
                suffix: index.to_string(),
                provider: provider(site, pool, &domain),
                domain,
                more: Value::Null,
            });
        }
        Ok(places)
    }

    fn template(&self, mut provider: Value, places: &[Place], _: &MachinePool) -> Option<Template> {
        let has_domains =
            !provider["availabilityZone"].take().is_null() || provider["rootVolume"].is_object();
        if let Some(volume) = provider["rootVolume"].as_object_mut() {
            volume.retain(|key, _| key != "availabilityZone" && key != "volumeType");
        }
        Some(Template::new(
            provider,
            "OpenStack",
            if has_domains { places } else { &[] },
        ))
    }

    fn labels_sets(&self) -> bool {
        true
    }

    fn idle_fields(&self) -> &'static [(&'static str, &'static str)] {
        &[("serverGroupPolicy", "give it to the server group")]
    }
}

fn networks(site: &Site, pool: &MachinePool) -> Vec<Value> {
    let port = &site.section["controlPlanePort"];
    let mut subnets: Vec<Value> = items(&port["fixedIPs"])
        .iter()
        .map(|fixed| json!({"filter": fixed["subnet"]}))
        .collect();
    if subnets.is_empty() {
        subnets.push(json!({"filter": {"tags": format!("openshiftClusterID={}", site.id)}}));
    }
    let mut networks = vec![
        json!({"filter": {"id": port["network"]["id"], "name": port["network"]["name"]}, "subnets": subnets}),
    ];
    for id in items(&pool.settings["additionalNetworkIDs"]) {
        networks.push(json!({"filter": {}, "noAllowedAddressPairs": true, "uuid": id}));
    }
    networks
}

fn provider(site: &Site, pool: &MachinePool, domain: &Value) -> Value {
    let (name, config) = (format!("{}-{}", site.id, pool.base_role()), site.config);
    // A URL is of an image that is uploaded under the usual name.
    let own_image = site.section["clusterOSImage"]
        .as_str()
        .filter(|own| !own.contains("://"));
    let image = site.name_or(&own_image.into(), "-rhcos");
    let mut groups = vec![json!({"filter": {}, "name": name})];
    groups.extend(
        items(&pool.settings["additionalSecurityGroupIDs"])
            .iter()
            .map(|id| json!({"filter": {}, "uuid": id})),
    );
    let own_zone = domain["availabilityZone"]
        .as_str()
        .filter(|_| !pool.is_control_plane());
    let mut provider = json!({
        "apiVersion": "machine.openshift.io/v1alpha1",
        "kind": "OpenstackProviderSpec",
        "availabilityZone": domain["availabilityZone"],
        "cloudName": "openstack",
        "cloudsSecret": {"name": "openstack-cloud-credentials", "namespace": NAMESPACE},
        "configDrive": is_ipv6_first(config) && config.networking.service_network.len() == 1,
        "flavor": pool.settings["type"],
        "image": image,
        "networks": networks(site, pool),
        "primarySubnet": site.section["controlPlanePort"]["fixedIPs"][0]["subnet"]["id"],
        "rootVolume": domain["rootVolume"],
        "securityGroups": (!config.platform.is_powervc).then_some(groups),
        "serverGroupName": own_zone.map_or(name.clone(), |zone| format!("{name}-{zone}")),
        "serverMetadata": {"Name": name, "openshiftClusterID": site.id},
        "tags": [format!("openshiftClusterID={}", site.id)],
        "userDataSecret": pool.user_data(),
    });
    if provider["rootVolume"].is_object() {
        provider["rootVolume"]["diskSize"] = pool.settings["rootVolume"]["size"].clone();
        provider["rootVolume"]["sourceUUID"] = std::mem::replace(&mut provider["image"], "".into());
    }
    provider
}
