//! Turns `additionalNTPSources` and `additionalNTPServers` into `node.ntp`.

use crate::{draft::Draft, fields::AGENT, rules::machine::CHRONY, syntax};

/// Appends the `additionalNTPSources` of `agent-config.yaml` to the time servers of every machine.
/// Call it before the described hosts are added, which then inherit their pool's.
pub(super) fn add_to_pools(draft: &mut Draft) {
    let sources = draft.items(&format!("{AGENT}.additionalNTPSources"));
    if sources.is_empty() {
        return;
    }
    let mut owners = draft.node_owners();
    // The edge pool shares the workers' MachineConfigs.
    let edge = draft.items("compute").into_iter();
    for pool in edge.filter(|pool| draft.text(&format!("{pool}.name")) == "edge") {
        owners.retain(|owner| !owner.starts_with(&pool));
    }
    if draft.has("bootstrapHost") && !draft.has("bootstrapHost.node") {
        owners.push("bootstrapHost".into());
    }
    for owner in owners {
        append(draft, &owner, &sources);
    }
}

/// Gives the host at `host`, which comes from `platform.baremetal.hosts`, that platform's
/// `additionalNTPServers`, unless its pool configures chrony. They do not go to the pool, for which
/// openshift-install writes no MachineConfig either.
pub(super) fn add_to_baremetal_host(draft: &mut Draft, host: &str, pool: &str) {
    let mut sources = draft.items("platform.baremetal.additionalNTPServers");
    // The platform's lints report the others.
    sources.retain(|source| syntax::is_host(&draft.text(source)));
    let mut files = draft.items(&format!("{pool}.node.files")).into_iter();
    let configures_chrony = draft.has(&format!("{pool}.node.ntp"))
        || files.any(|file| draft.text(&format!("{file}.path")) == CHRONY);
    if !sources.is_empty() && !configures_chrony {
        draft.give_own_node(host, pool);
        append(draft, host, &sources);
    }
}

/// Appends the servers at the config paths `sources` to `node.ntp` of the pool or host at `owner`.
fn append(draft: &mut Draft, owner: &str, sources: &[String]) {
    let list = format!("{owner}.node.ntp");
    for source in sources {
        let server = draft.text(source);
        if !draft.has_error(source) && !draft.texts(&list).contains(&server) {
            draft.push_from(&list, server, source);
        }
    }
}
