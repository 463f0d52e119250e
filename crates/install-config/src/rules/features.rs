//! OpenShift's capabilities and feature gates.

use crate::{
    config::openshift::FeatureGate,
    draft::Draft,
    fields::Field,
    gates::{expect_change, expect_gate, require_gate},
    lint::Lint,
    platform::common::interface::PlatformRules,
    release::minors::Change,
};
use serde_json::Value;

const BASELINE: &str = "capabilities.baselineCapabilitySet";

/// The first baseline set that holds each capability that a rule depends on.
const INTRODUCED: [(&str, &str); 7] = [
    ("baremetal", "v4.11"),
    ("marketplace", "v4.11"),
    ("MachineAPI", "v4.11"),
    ("OperatorLifecycleManager", "v4.15"),
    ("CloudCredential", "v4.15"),
    ("Ingress", "v4.16"),
    ("CloudControllerManager", "v4.16"),
];

pub(super) fn apply(draft: &mut Draft, platform: &dyn PlatformRules) {
    if draft.has("capabilities") {
        draft.require(
            BASELINE,
            "add the set to start from, such as vCurrent or None",
        );
        if !draft.has_error(BASELINE) {
            capabilities(draft, platform);
        }
    }
    if draft.has("featureGates") && draft.text("featureSet") != "CustomNoUpgrade" {
        draft.error(
            "featureGates",
            "needs the custom feature set",
            "add featureSet: CustomNoUpgrade",
        );
    }
    for gate in draft.items("featureGates") {
        draft.check(
            &gate,
            |gate| FeatureGate::try_from(gate.to_owned()).is_ok(),
            "is not a gate with its state",
            "write NAME=true or NAME=false",
        );
    }
    require_gate(draft, "controlPlane.fencing", "DualReplica");
    require_gate(draft, "arbiter", "HighlyAvailableArbiter");
    expect_gate(draft, "osImageStream", "OSStreams");
    if draft.release.is_okd && draft.has("osImageStream") {
        draft.warn(
            Lint::NotInRelease,
            "osImageStream",
            "has no effect on OKD",
            "remove it",
        );
    }
    for pool in draft.pools() {
        require_gate(draft, &format!("{pool}.diskSetup"), "MultiDiskSetup");
    }
    for entry in draft.items("imageDigestSources") {
        expect_change(
            draft,
            &format!("{entry}.sourcePolicy"),
            Change::SourcePolicy,
        );
    }
    expect_change(draft, "platform.powervc", Change::PowerVc);
}

fn capabilities(draft: &mut Draft, platform: &dyn PlatformRules) {
    for capability in platform.capabilities(draft) {
        require_capability(draft, capability, &format!("platform {}", platform.name()));
    }
    if has_capability(&draft.value, "marketplace") {
        require_capability(draft, "OperatorLifecycleManager", "marketplace");
    }
    require_capability(draft, "Ingress", "every cluster");
}

fn require_capability(draft: &mut Draft, capability: &str, user: &str) {
    if !has_capability(&draft.value, capability) {
        draft.error(
            "capabilities",
            format!("{user} needs {capability}"),
            format!("add {capability} to additionalEnabledCapabilities"),
        );
    }
}

fn has_capability(config: &Value, capability: &str) -> bool {
    let own = &config["capabilities"];
    let baseline = rank(own["baselineCapabilitySet"].as_str().unwrap_or("vCurrent"));
    let in_baseline = INTRODUCED
        .iter()
        .any(|(name, set)| *name == capability && rank(set) <= baseline);
    let mut additional = own["additionalEnabledCapabilities"]
        .as_array()
        .into_iter()
        .flatten();
    in_baseline || additional.any(|name| name == capability)
}

/// A baseline set's position in the field table, which lists the oldest first.
fn rank(set: &str) -> Option<usize> {
    let sets = &Field::find(BASELINE).ok()?.allowed;
    sets.iter().position(|known| *known == set)
}
