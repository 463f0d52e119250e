//! The Machines on Power VS, where all machines of a cluster are in one zone.

use super::{MachineSettings, PowerVs};
use crate::shared::platforms::{
    facts::{Fact, Shape},
    machines::{
        api::{MachineInfo, Machines, UnusedSetting, ZoneFields},
        context::{MachineContext, MachinePool, nonzero_or},
        layout::{ControlPlaneTemplate, Zone},
    },
};
use asset_graph::Result;
use serde::Deserialize;
use serde_json::{Value, json};

type Context<'a> = MachineContext<'a, MachineFacts>;
type Pool = MachinePool<MachineSettings>;

/// The values from `platform-facts.yaml` that are needed to generate Machines on Power VS.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct MachineFacts {
    /// The system types that the zone offers, such as `s922`.
    system_types: Vec<String>,
}

impl Machines for PowerVs {
    type Settings = MachineSettings;
    type Facts = MachineFacts;
    const INFO: MachineInfo = MachineInfo {
        boots_from_stream: false,
        sets_have_role_labels: false,
        zone_fields: ZoneFields::zone(&[]),
    };

    fn pool_facts(&self, pool: &Pool) -> Vec<Fact> {
        if pool.settings.sys_type.is_some() {
            return Vec::new();
        }
        let command = format!(
            "ibmcloud pi datacenter get {}; copy its supported systems",
            self.zone
        );
        vec![Fact::required("systemTypes", Shape::List, command)]
    }

    fn zones(&self, context: &Context, pool: &Pool) -> Result<Vec<Zone>> {
        let (infra_id, settings) = (context.infra_id, &pool.settings);
        let types = &context.facts.system_types;
        let default_type = types.iter().find(|name| *name == "s922").or(types.first());
        let workspace = match &self.workspace {
            Some(guid) => json!({"id": guid, "type": "ID"}),
            None => json!({"name": format!("{infra_id}-power-iaas"), "type": "Name"}),
        };
        let image = match &self.cluster_os_image {
            Some(name) if pool.is_control_plane() => name.clone(),
            _ => format!("rhcos-{infra_id}"),
        };
        let mut balancers =
            vec![json!({"name": format!("{infra_id}-loadbalancer-int"), "type": "Application"})];
        if context.is_public() {
            balancers
                .push(json!({"name": format!("{infra_id}-loadbalancer"), "type": "Application"}));
        }
        // The API takes a whole number or a string, but no fraction.
        let processors = match &settings.processors {
            Some(fraction) if fraction.is_f64() => fraction.to_string().into(),
            Some(count) if *count != 0 => count.clone(),
            _ => json!("0.5"),
        };
        let provider_spec = json!({
            "apiVersion": "machine.openshift.io/v1",
            "kind": "PowerVSMachineProviderConfig",
            "credentialsSecret": {"name": "powervs-credentials"},
            "image": {"name": image, "type": "Name"},
            "keyPairName": format!("{infra_id}-key"),
            "loadBalancers": pool.is_control_plane().then_some(balancers),
            "memoryGiB": nonzero_or(settings.memory_gib, 32),
            "network": {"regex": format!("^DHCPSERVER.*{infra_id}.*_Private$"), "type": "RegEx"},
            "processorType": settings.proc_type.as_deref().unwrap_or("Shared"),
            "processors": processors,
            "serviceInstance": workspace,
            "systemType": settings.sys_type.as_ref().or(default_type),
            "userDataSecret": pool.user_data_secret(),
        });
        Ok(vec![Zone {
            provider_spec,
            ..Zone::default()
        }])
    }

    fn control_plane_template(
        &self,
        spec: Value,
        _: &Pool,
        _: &[Zone],
    ) -> Option<ControlPlaneTemplate> {
        Some(ControlPlaneTemplate::new(spec, "PowerVS", &[]))
    }

    fn unused_setting(settings: &MachineSettings) -> Option<UnusedSetting> {
        settings.volume_ids.is_some().then_some(UnusedSetting {
            field: "volumeIDs",
            part: None,
            manual_step: "attach the volumes",
        })
    }
}

#[test]
fn the_machine_settings_match_the_field_table() {
    crate::foundation::sections::assert_matches_table::<MachineSettings>(
        "compute.platform.powervs",
    );
}
