//! The second half of loading: converts deprecated fields, fills in defaults and checks the result.
//! Each submodule has one subject.

mod access;
mod addresses;
mod capacity;
mod cluster;
mod cluster_release;
mod commands;
mod described_hosts;
mod downloads;
mod endpoint;
mod existing_cluster;
mod features;
mod hosts;
mod install_disk;
mod kubelet_auth;
mod kubernetes;
mod links;
mod machine;
mod network_state;
mod networking;
mod node;
mod outbound;
mod outputs;
mod patches;
mod paths;
mod pools;
mod protections;
mod reach;
pub(crate) mod release;
mod release_checks;
mod unused;
mod version;
mod vip;

use crate::{context::Context, draft::Draft, platform};

/// Converts deprecated fields, fills in defaults and validates the whole config, recording problems
/// in `draft`. The order matters, since a check may read defaults that earlier ones filled in. It
/// does nothing if the distribution is unknown.
pub(crate) fn apply(draft: &mut Draft, context: &Context) {
    let Some(distribution) = draft.distribution else {
        return;
    };
    let platform = platform::select(draft);
    if context.defaults.installed {
        draft.fill("installed", true);
    }
    cluster::apply(draft, platform);
    networking::apply(draft, distribution, platform);
    pools::apply(draft, distribution, platform, context);
    if draft.is_openshift() {
        release::apply(draft, context);
    }
    unused::apply(draft, platform.name());
    platform::apply(draft, platform);
    access::apply(draft, context);
    outbound::apply(draft);
    if draft.is_openshift() {
        features::apply(draft, platform);
        described_hosts::apply(draft, context.last_roles.as_ref());
    } else {
        kubernetes::apply(draft, distribution);
        node::apply(draft, distribution);
        commands::apply(draft);
        version::apply(draft, distribution, context);
        protections::apply(draft, distribution, context.defaults);
        downloads::apply(draft);
    }
    let mut hosts = draft.hosts();
    machine::apply(draft, &hosts);
    hosts::apply(draft, &mut hosts);
    links::apply(draft, &hosts);
    addresses::apply(draft, &hosts, platform.name());
    capacity::apply(draft);
    outputs::apply(draft, &hosts, platform.name());
    patches::apply(draft);
    paths::apply(draft, context);
    vip::apply(draft, &hosts, platform.name());
    reach::apply(draft, &hosts, platform.name());
}
