//! Checks the pools of machines, and the size and shape of the control plane.

use super::cluster_release;
use crate::{
    config::{
        Distribution,
        pool::{Architecture, Switch},
    },
    context::Context,
    draft::Draft,
    platform::common::interface::PlatformRules,
    syntax::{self, NAME_FIX},
};
use serde_json::json;

const REPLICAS: &str = "controlPlane.replicas";
pub(super) const FENCING: &str = "controlPlane.fencing.credentials";

/// Fills in the pools' defaults, and checks their names, replicas and platform sections.
pub(super) fn apply(
    draft: &mut Draft,
    distribution: Distribution,
    platform: &dyn PlatformRules,
    context: &Context,
) {
    defaults(draft, distribution, context);
    if draft.get(REPLICAS) == 0 {
        draft.error(
            REPLICAS,
            "leaves the control plane without machines",
            "use 1, or 3 for a cluster that survives a failure",
        );
    }
    for pool in draft.pools() {
        draft.require(&format!("{pool}.name"), "name the pool, such as worker");
        for (section, _) in draft.entries(&format!("{pool}.platform")) {
            if !draft.has(&format!("platform.{section}"))
                && section != platform.name().name()
                && draft.has("platform")
            {
                let problem = format!("does not apply to platform {}", platform.name());
                draft.forbid(&format!("{pool}.platform.{section}"), problem);
            }
        }
    }
    draft.unique(draft.pools().into_iter().map(|pool| pool + ".name"));
    if draft.is_openshift() {
        compute(draft, platform, context);
        topology(draft, platform);
        fencing(draft);
    } else {
        for name in draft.pools().into_iter().map(|pool| pool + ".name") {
            draft.check(&name, syntax::is_label, "is not a DNS label", NAME_FIX);
            draft.check(
                &name,
                |name| !["init", "bootstrap"].contains(&name),
                "is reserved",
                "choose another name",
            );
        }
    }
}

/// Adds the pools that the config leaves out, and fills in each pool's defaults.
fn defaults(draft: &mut Draft, distribution: Distribution, context: &Context) {
    match distribution {
        Distribution::Openshift => {
            draft.set("controlPlane.name", "master");
            if draft.has("arbiter") {
                draft.set("arbiter.name", "arbiter");
                draft.fill("arbiter.replicas", 0);
            }
            let is_edge = |pool: &String| draft.text(&format!("{pool}.name")) == "edge";
            if draft.items("compute").iter().all(is_edge) {
                let mut pools = draft.get("compute").as_array().cloned().unwrap_or_default();
                pools.push(json!({"name": "worker"}));
                draft.set("compute", pools);
            }
        }
        Distribution::Kubernetes if draft.creates_kubeadm_cluster() => {
            draft.fill("controlPlane.name", "master")
        }
        Distribution::Kubernetes | Distribution::Eks | Distribution::Aks => {}
    }
    // An empty list means no workers yet. A pool of 0 replicas still gets its user-data file, with
    // which a worker can join later.
    if draft.creates_kubeadm_cluster() && *draft.get("compute") == json!([]) {
        draft.set("compute", json!([{"name": "worker", "replicas": 0}]));
    }
    draft.fill("compute", json!([{"name": "worker"}]));
    let architecture = if draft.is_openshift() {
        context.program.architecture
    } else {
        Architecture::default()
    };
    for pool in draft.pools() {
        let is_edge = draft.is_openshift() && draft.text(&format!("{pool}.name")) == "edge";
        draft.fill(&format!("{pool}.replicas"), if is_edge { 0 } else { 3 });
        draft.fill(&format!("{pool}.architecture"), architecture.name());
        if draft.is_openshift() {
            draft.fill(&format!("{pool}.hyperthreading"), Switch::Enabled.name());
            draft.fill(&format!("{pool}.platform"), json!({}));
        }
    }
}

/// Checks the names and architectures of OpenShift's compute pools, and that none has `fencing`.
fn compute(draft: &mut Draft, platform: &dyn PlatformRules, context: &Context) {
    // Only the install is limited. The check of the release compares the pools with a running cluster.
    let is_running = cluster_release::pin(draft, context).is_some();
    let control_plane = draft.architecture("controlPlane");
    let support = platform.support();
    for pool in draft.items("compute") {
        let fix = format!(
            "use {}; create additional pools in the running cluster",
            support.pools.join(" or ")
        );
        draft.check(
            &format!("{pool}.name"),
            |name| support.pools.contains(&name),
            "is not a pool that OpenShift installs",
            fix,
        );
        draft.forbid(
            &format!("{pool}.fencing"),
            "applies only to the control plane",
        );
        if !support.mixed_architectures
            && !is_running
            && let Some(architecture) = control_plane
        {
            let problem = format!(
                "differs from the control plane's architecture, which platform {} does not allow",
                platform.name()
            );
            let mut fix = format!("write architecture: {architecture}");
            if draft.is_installed() {
                fix += "; or move the cluster to the multi-architecture release, and run \
                        `installer pin --from-cluster`";
            }
            draft.check_choice(
                &format!("{pool}.architecture"),
                |workers: Architecture| workers == architecture,
                problem,
                fix,
            );
        }
    }
}

/// Checks that the platform supports the control plane's shape, if that is a single node or has an
/// arbiter or fencing. An arbiter pool needs at least one replica, and a control plane of at least
/// two.
fn topology(draft: &mut Draft, platform: &dyn PlatformRules) {
    let replicas = draft.number(REPLICAS);
    let unsupported = format!("is not supported on platform {}", platform.name());
    if replicas == 1
        && let Some(fix) = platform.refuses_single_node(draft)
    {
        draft.error(REPLICAS, format!("a single node {unsupported}"), fix);
    }
    let listed = draft.items("controlPlane.hosts").len();
    if replicas == 1 && listed > 1 && !draft.is_installed() {
        draft.error(
            REPLICAS,
            format!("makes a single-node control plane, but controlPlane.hosts lists {listed}"),
            "change one of the two so that they agree",
        );
    }
    if !platform.support().two_nodes {
        draft.forbid("arbiter", &unsupported);
        draft.forbid("controlPlane.fencing", &unsupported);
    }
    if draft.has("arbiter") {
        if draft.number("arbiter.replicas") == 0 {
            draft.error(
                "arbiter.replicas",
                "leaves the arbiter pool without machines",
                "write replicas: 1",
            );
        }
        if replicas == 1 {
            draft.error(
                REPLICAS,
                "must be at least 2 with an arbiter",
                "write replicas: 2",
            );
        }
    }
}

/// Checks that the control plane has fencing credentials if and only if it has two machines and no
/// arbiter.
fn fencing(draft: &mut Draft) {
    let credentials = draft.items(FENCING);
    if draft.number(REPLICAS) == 2 && !draft.has("arbiter") {
        if credentials.len() != 2 {
            let fix = "use 1 or 3 replicas, add an arbiter, or set \
                       controlPlane.fencing.credentials for both machines";
            draft.error(
                REPLICAS,
                "a control plane of two machines loses quorum when either machine fails",
                fix,
            );
        }
    } else {
        draft.forbid(
            FENCING,
            "applies only to a control plane of two machines with no arbiter",
        );
    }
    for entry in &credentials {
        draft.require_all(entry, &["address", "username", "password"]);
        let mac = format!("{entry}.macAddress");
        if draft.has(&mac) {
            let fix = "write a MAC address such as 52:54:00:00:00:0a";
            draft.check(&mac, syntax::is_mac_address, "is not a MAC address", fix);
            draft.set(&mac, draft.text(&mac).to_lowercase().replace('-', ":"));
        } else {
            draft.require_all(entry, &["hostName"]);
        }
        draft.check(
            &format!("{entry}.hostName"),
            syntax::is_subdomain,
            "is not a DNS name",
            NAME_FIX,
        );
    }
    draft.unique_in(FENCING, "hostName");
    draft.unique_in(FENCING, "macAddress");
    draft.unique_in(FENCING, "address");
}
