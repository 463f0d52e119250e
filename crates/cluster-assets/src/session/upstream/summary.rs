//! Writes a summary in the format of openshift-install's state file. It has the few entries that
//! users' scripts read from that file, and no secret.

use super::state_file::{CONFIG, IDS, STATE, is_summary};
use crate::foundation::{
    identity::{ClusterId, RandomInfraId},
    json::remove_fields,
    plan::Plan,
};
use crate::session::secrets::config::without_secret_fields;
use asset_graph::{Asset, Outcome, Result, read_plain, replace_secret_file};
use serde_json::{Value, json};

/// The field names of earlier OpenShift releases, which scripts still read. Each row has the
/// section, the old name, and the place of the value in that section.
const OLD_SPELLINGS: [(&str, &str, &str); 6] = [
    ("/networking", "machineCIDR", "/machineNetwork/0/cidr"),
    ("/platform/baremetal", "apiVIP", "/apiVIPs/0"),
    ("/platform/baremetal", "ingressVIP", "/ingressVIPs/0"),
    ("/platform/vsphere", "apiVIP", "/apiVIPs/0"),
    ("/platform/vsphere", "ingressVIP", "/ingressVIPs/0"),
    ("/platform/vsphere", "vCenter", "/vcenters/0/server"),
];

/// Only a run under the name `openshift-install` begins the file. Any run keeps it current.
pub(crate) fn write(
    plan: &Plan,
    outcome: &Outcome,
    secrets: &[String],
    is_drop_in: bool,
) -> Result<()> {
    let path = plan.dir.join(STATE);
    let old = read_plain(&path)?;
    if !old.as_deref().map_or(is_drop_in, is_summary) {
        return Ok(());
    }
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
    let summary = json!({
        "installer": "A summary for scripts. The state is in state/.",
        IDS: {"UUID": entry(ClusterId.name()), "InfraID": infra_id},
        CONFIG: {"config": config},
    });
    let new = format!("{summary:#}\n");
    if old.as_deref() != Some(new.as_bytes()) {
        replace_secret_file(&path, new.as_bytes())?;
    }
    Ok(())
}
