//! The Machines on IBM Cloud VPC: their zones, subnets and provider spec.

use super::{IbmCloud, MachineSettings, SubnetFacts};
use crate::shared::platforms::{
    facts::{Fact, Shape},
    lenient::Lenient,
    machines::{
        api::{MachineInfo, Machines, UnusedSetting, ZoneFields},
        context::{MachineContext, MachinePool, sorted_unique},
        layout::{ControlPlaneTemplate, Zone, suffix_in_region},
    },
};
use asset_graph::Result;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

type Context<'a> = MachineContext<'a, MachineFacts>;
type Pool = MachinePool<MachineSettings>;

/// The values from `platform-facts.yaml` that are needed to generate Machines on IBM Cloud VPC.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MachineFacts {
    /// The region's availability zones. They are read only if the config names no existing VPC, and
    /// some pool lists no zones.
    zones: Vec<String>,
    /// The subnets of the existing VPC, by name.
    subnets: BTreeMap<String, Lenient<SubnetFacts>>,
}

impl MachineFacts {
    fn zone_of(&self, subnet: &str) -> Option<&String> {
        let zone = self.subnets.get(subnet)?.as_ref()?.zone.as_ref();
        zone.filter(|zone| !zone.is_empty())
    }
}

impl Machines for IbmCloud {
    type Settings = MachineSettings;
    type Facts = MachineFacts;
    const INFO: MachineInfo = MachineInfo {
        boots_from_stream: false,
        sets_have_role_labels: false,
        zone_fields: ZoneFields::zone(&["/zone"]),
    };

    fn pool_facts(&self, pool: &Pool) -> Vec<Fact> {
        let target = format!("ibmcloud target -r {}", self.region);
        if self.vpc_name.is_some() {
            let command = format!(
                "{target} && ibmcloud is subnets --output json; write NAME: {{id: ID, zone: ZONE}}"
            );
            vec![Fact::required("subnets", Shape::Map, command)]
        } else if pool.settings.zones.as_ref().is_none_or(Vec::is_empty) {
            let command = format!("{target} && ibmcloud is zones");
            vec![Fact::required("zones", Shape::List, command)]
        } else {
            Vec::new()
        }
    }

    fn zones(&self, context: &Context, pool: &Pool) -> Result<Vec<Zone>> {
        let (role, field, subnets) = if pool.is_control_plane() {
            (
                "control-plane",
                "controlPlaneSubnets",
                &self.control_plane_subnets,
            )
        } else {
            ("compute", "computeSubnets", &self.compute_subnets)
        };
        let mut subnet_by_zone = BTreeMap::new();
        for subnet in subnets {
            let Some(zone) = context.facts.zone_of(subnet) else {
                return Err(pool.error(
                    "zones",
                    format!(
                        "cannot be determined: ibmcloud.subnets in the platform facts has no zone \
                         for {subnet}"
                    ),
                    "add the zone that `ibmcloud is subnets --output json` shows",
                ));
            };
            subnet_by_zone.entry(zone).or_insert(subnet);
        }
        let names = match &pool.settings.zones {
            Some(names) if !names.is_empty() => names.clone(),
            _ => sorted_unique(subnet_by_zone.keys().copied().chain(&context.facts.zones)),
        };
        let mut zones = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let existing = subnet_by_zone.get(name).copied();
            if existing.is_none() && !subnets.is_empty() {
                return Err(pool.error(
                    "zones",
                    format!("includes {name}, which has no subnet"),
                    format!("add a subnet in that zone to {field}"),
                ));
            }
            let subnet = context.name_or(existing, &format!("-subnet-{role}-{name}"));
            let host = pool.settings.dedicated_hosts.get(index);
            let mut provider_spec = self.provider_spec(context, pool, name, &subnet);
            provider_spec["dedicatedHost"] = host
                .map(|host| context.name_or(host.name.as_ref(), &format!("-dhost-{role}-{name}")))
                .into();
            zones.push(Zone {
                name_suffix: Some(suffix_in_region(name, &self.region)),
                provider_spec,
                ..Zone::default()
            });
        }
        Ok(zones)
    }

    fn control_plane_template(
        &self,
        _: Value,
        _: &Pool,
        _: &[Zone],
    ) -> Option<ControlPlaneTemplate> {
        None
    }

    fn unused_setting(settings: &MachineSettings) -> Option<UnusedSetting> {
        let is_set = settings
            .dedicated_hosts
            .iter()
            .any(|host| host.profile.is_some());
        is_set.then_some(UnusedSetting {
            field: "dedicatedHosts",
            part: Some("profile"),
            manual_step: "create the dedicated hosts that the Machines refer to",
        })
    }
}

impl IbmCloud {
    /// Returns the provider spec of a machine in a zone, without its dedicated host.
    fn provider_spec(&self, context: &Context, pool: &Pool, zone: &str, subnet: &str) -> Value {
        let (infra_id, settings) = (context.infra_id, &pool.settings);
        let mut groups = vec!["cluster-wide", "openshift-net"];
        if pool.is_control_plane() {
            groups.extend(["control-plane", "cp-internal"]);
        }
        let groups: Value = groups
            .iter()
            .map(|name| format!("{infra_id}-sg-{name}"))
            .collect();
        json!({
            "apiVersion": "ibmcloudproviderconfig.openshift.io/v1beta1",
            "kind": "IBMCloudMachineProviderSpec",
            "bootVolume": {"encryptionKey": settings.boot_volume.encryption_key.as_deref().unwrap_or("")},
            "credentialsSecret": {"name": "ibmcloud-credentials"},
            "image": format!("{infra_id}-rhcos"),
            "networkResourceGroup": self.network_resource_group_name,
            "primaryNetworkInterface": {"securityGroups": groups, "subnet": subnet},
            "profile": settings.profile.as_deref().unwrap_or("bx2-4x16"),
            "region": self.region,
            "resourceGroup": context.name_or(self.resource_group_name.as_ref(), ""),
            "userDataSecret": pool.user_data_secret(),
            "vpc": context.name_or(self.vpc_name.as_ref(), "-vpc"),
            "zone": zone,
        })
    }
}

#[test]
fn the_machine_settings_match_the_field_table() {
    crate::foundation::sections::assert_matches_table::<MachineSettings>(
        "compute.platform.ibmcloud",
    );
}
