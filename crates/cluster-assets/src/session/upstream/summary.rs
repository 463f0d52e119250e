//! Writes a summary in the format of openshift-install's state file. It has the few entries that
//! users' scripts read from that file, and no secret.

use super::state_file::{CONFIG, IDS, STATE, is_summary};
use crate::foundation::{
    identity::{ClusterId, RandomInfraId},
    json::remove_fields,
    plan::Plan,
};
use crate::session::{open::Session, secrets::config::without_secret_fields};
use asset_graph::{Asset, Outcome, Result};
use serde_json::{Value, json};

/// The config field names of earlier OpenShift releases, which scripts still read. Each row has a
/// JSON pointer to a config section, the old name, and a pointer to the current field within that
/// section.
const OLD_SPELLINGS: [(&str, &str, &str); 6] = [
    ("/networking", "machineCIDR", "/machineNetwork/0/cidr"),
    ("/platform/baremetal", "apiVIP", "/apiVIPs/0"),
    ("/platform/baremetal", "ingressVIP", "/ingressVIPs/0"),
    ("/platform/vsphere", "apiVIP", "/apiVIPs/0"),
    ("/platform/vsphere", "ingressVIP", "/ingressVIPs/0"),
    ("/platform/vsphere", "vCenter", "/vcenters/0/server"),
];

impl Session<'_> {
    /// Queues a write of `.openshift_install_state.json` in `outcome`, with the cluster's IDs and
    /// config for scripts that read that file. It does so for OpenShift only.
    ///
    /// Only a run under the name `openshift-install` creates the file, and any later run keeps it
    /// current. A state file that openshift-install has written is never replaced.
    pub(in crate::session) fn add_summary(&self, outcome: &mut Outcome) -> Result<()> {
        if !self.plan.is_openshift() {
            return Ok(());
        }
        let existing = self.store.content(STATE)?;
        if existing.as_deref().map_or(self.is_drop_in, is_summary) {
            let summary = summary(&self.plan, outcome, &self.config_secrets);
            outcome.also_write(STATE, format!("{summary:#}\n").into());
        }
        Ok(())
    }
}

/// Returns the content for `.openshift_install_state.json`: the cluster's IDs, and its config
/// without the secrets and the patches.
fn summary(plan: &Plan, outcome: &Outcome, secrets: &[String]) -> Value {
    let entry = |name: String| {
        outcome
            .identity()
            .find(|(entry, _)| *entry == name)
            .map(|(_, value)| value.clone())
    };
    let infra_id = plan
        .config
        .infra_id
        .clone()
        .map(Value::from)
        .or(entry(RandomInfraId.name()));
    let mut config = without_secret_fields(&plan.config, secrets);
    remove_fields(&mut config, &["patches"]);
    for (section, key, now) in OLD_SPELLINGS {
        if let Some(section) = config.pointer_mut(section)
            && let Some(value) = section.pointer(now).cloned()
        {
            section[key] = value;
        }
    }
    json!({
        "installer": "A summary for scripts. The state is in state/.",
        IDS: {"UUID": entry(ClusterId.name()), "InfraID": infra_id},
        CONFIG: {"config": config},
    })
}
