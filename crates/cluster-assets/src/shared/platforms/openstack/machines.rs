//! The Machines on OpenStack: their zones, root volumes, networks and provider spec.

use super::{MachineSettings, OpenStack};
use crate::shared::{
    nodes::addresses::is_ipv6_first,
    platforms::machines::{
        api::{MachineInfo, Machines, NoFacts, UnusedSetting, ZoneFields},
        context::{MachineContext, MachinePool},
        layout::{ControlPlaneTemplate, Zone},
        objects::NAMESPACE,
    },
};
use asset_graph::Result;
use serde_json::{Value, json};

type Context<'a> = MachineContext<'a, NoFacts>;
type Pool = MachinePool<MachineSettings>;

impl Machines for OpenStack {
    type Settings = MachineSettings;
    type Facts = NoFacts;
    const INFO: MachineInfo = MachineInfo {
        boots_from_stream: false,
        sets_have_role_labels: true,
        zone_fields: ZoneFields {
            zone: &["/availabilityZone"],
            within_zone: &["/rootVolume/availabilityZone", "/rootVolume/volumeType"],
        },
    };

    /// Returns a [`Zone`] for each index into the pool's lists `zones`, `rootVolume.zones` and
    /// `rootVolume.types`, taken in parallel. A list with one item applies to every index. Longer
    /// lists must be of equal length.
    fn zones(&self, context: &Context, pool: &Pool) -> Result<Vec<Zone>> {
        let settings = &pool.settings;
        if settings.flavor.is_none() {
            return Err(pool.error(
                "type",
                "is required to generate the pool's Machines",
                "set it to a flavor from `openstack flavor list`",
            ));
        }
        let lists: [&[String]; 3] = match &settings.root_volume {
            Some(volume) => [&settings.zones, &volume.zones, &volume.types],
            None => [&settings.zones, &[], &[]],
        };
        let count = lists.iter().map(|list| list.len()).fold(1, usize::max);
        if lists
            .iter()
            .any(|list| list.len() > 1 && list.len() != count)
        {
            return Err(pool.error(
                "rootVolume",
                "has a number of zones or types that does not match the pool's zones",
                "list either one value, or one value for each zone",
            ));
        }
        let mut zones = Vec::new();
        for index in 0..count {
            let [zone, volume_zone, volume_type] =
                lists.map(|list| list.get(index).or(list.first()));
            let volume = settings.root_volume.as_ref();
            let volume =
                volume.map(|_| json!({"availabilityZone": volume_zone, "volumeType": volume_type}));
            zones.push(Zone {
                name_suffix: Some(index.to_string()),
                failure_domain: json!({"availabilityZone": zone, "rootVolume": volume}),
                provider_spec: self.provider_spec(context, pool, zone, volume),
                ..Zone::default()
            });
        }
        Ok(zones)
    }

    fn control_plane_template(
        &self,
        mut spec: Value,
        pool: &Pool,
        zones: &[Zone],
    ) -> Option<ControlPlaneTemplate> {
        spec["availabilityZone"] = Value::Null;
        if pool.settings.root_volume.is_some() {
            spec["rootVolume"]["availabilityZone"] = Value::Null;
            spec["rootVolume"]["volumeType"] = Value::Null;
        } else if pool.settings.zones.is_empty() {
            return Some(ControlPlaneTemplate::new(spec, "OpenStack", &[]));
        }
        Some(ControlPlaneTemplate::new(spec, "OpenStack", zones))
    }

    fn unused_setting(settings: &MachineSettings) -> Option<UnusedSetting> {
        settings
            .server_group_policy
            .is_some()
            .then_some(UnusedSetting {
                field: "serverGroupPolicy",
                part: None,
                manual_step: "set the policy on the server group",
            })
    }
}

impl OpenStack {
    /// Returns the `networks` of a Machine's provider spec: the cluster's network, followed by the
    /// pool's `additionalNetworkIDs`.
    fn networks(&self, context: &Context, pool: &Pool) -> Vec<Value> {
        let port = &self.control_plane_port;
        let mut subnets: Vec<Value> = port
            .fixed_ips
            .iter()
            .map(|fixed| json!({"filter": fixed.subnet}))
            .collect();
        if subnets.is_empty() {
            subnets.push(
                json!({"filter": {"tags": format!("openshiftClusterID={}", context.infra_id)}}),
            );
        }
        let mut networks = vec![json!({"filter": port.network, "subnets": subnets})];
        for id in &pool.settings.additional_network_ids {
            networks.push(json!({"filter": {}, "noAllowedAddressPairs": true, "uuid": id}));
        }
        networks
    }

    /// Returns the provider spec of a machine in a zone. `root_volume` has the zone and the type of
    /// its root volume, if it boots from one.
    fn provider_spec(
        &self,
        context: &Context,
        pool: &Pool,
        zone: Option<&String>,
        mut root_volume: Option<Value>,
    ) -> Value {
        let (config, infra_id, settings) = (context.config, context.infra_id, &pool.settings);
        let name = format!("{infra_id}-{}", pool.base_role());
        // An image that is given by its URL is uploaded under the default name.
        let image_name = self
            .cluster_os_image
            .as_ref()
            .filter(|image| !image.contains("://"));
        let mut image = context.name_or(image_name, "-rhcos");
        // With a root volume, the image is the volume's source, and the server's `image` is empty.
        if let Some((spec, volume)) = root_volume.as_mut().zip(settings.root_volume.as_ref()) {
            spec["diskSize"] = volume.size.into();
            spec["sourceUUID"] = std::mem::take(&mut image).into();
        }
        let mut groups = vec![json!({"filter": {}, "name": name})];
        for id in &settings.additional_security_group_ids {
            groups.push(json!({"filter": {}, "uuid": id}));
        }
        let server_group = match zone {
            Some(zone) if !pool.is_control_plane() => format!("{name}-{zone}"),
            _ => name.clone(),
        };
        let first_ip = self.control_plane_port.fixed_ips.first();
        let primary_subnet = first_ip.and_then(|fixed| fixed.subnet.as_ref()?.id.as_ref());
        json!({
            "apiVersion": "machine.openshift.io/v1alpha1",
            "kind": "OpenstackProviderSpec",
            "availabilityZone": zone,
            "cloudName": "openstack",
            "cloudsSecret": {"name": "openstack-cloud-credentials", "namespace": NAMESPACE},
            "configDrive": is_ipv6_first(config) && config.networking.service_network.len() == 1,
            "flavor": settings.flavor,
            "image": image,
            "networks": self.networks(context, pool),
            "primarySubnet": primary_subnet,
            "rootVolume": root_volume,
            "securityGroups": (!config.platform.is_powervc).then_some(groups),
            "serverGroupName": server_group,
            "serverMetadata": {"Name": name, "openshiftClusterID": infra_id},
            "tags": [format!("openshiftClusterID={infra_id}")],
            "userDataSecret": pool.user_data_secret(),
        })
    }
}

#[test]
fn the_machine_settings_match_the_field_table() {
    crate::foundation::sections::assert_matches_table::<MachineSettings>(
        "compute.platform.openstack",
    );
}
