//! Checks OpenShift's capabilities and feature gates, and the fields that need a gate on any
//! platform.

mod signers;

use super::pools::FENCING;
use crate::{
    config::{
        openshift::{
            Capabilities, Capability, CapabilitySet, FeatureGate, FeatureSet, OsImageStream,
        },
        platform::PlatformName,
    },
    draft::Draft,
    gates::{expect_change, expect_gate, require_change, require_gate},
    lint::Lint,
    platform::common::interface::PlatformRules,
    release::minors::Change,
};
use ipnet::IpNet;

const BASELINE: &str = "capabilities.baselineCapabilitySet";

/// Checks OpenShift's `capabilities` and `featureGates`, and reports fields, such as `arbiter`,
/// that need a newer release or a feature gate that is off.
pub(super) fn apply(draft: &mut Draft, platform: &dyn PlatformRules) {
    if draft.has("capabilities") {
        draft.require(
            BASELINE,
            "add the baseline set of components, such as vCurrent or None",
        );
        if let Some(baseline) = draft.parsed(BASELINE)
            && !draft.has_error(BASELINE)
        {
            capabilities(draft, baseline, platform);
        }
    }
    if draft.has("featureGates") && draft.parsed("featureSet") != Some(FeatureSet::Custom) {
        draft.error(
            "featureGates",
            "requires the custom feature set",
            "add featureSet: CustomNoUpgrade",
        );
    }
    for gate in draft.items("featureGates") {
        draft.check(
            &gate,
            |gate| FeatureGate::try_from(gate.to_owned()).is_ok(),
            "is not a valid feature gate setting",
            "write NAME=true or NAME=false",
        );
    }
    require_change(draft, "controlPlane.fencing", Change::TwoNodeTopologies);
    require_change(draft, "arbiter", Change::TwoNodeTopologies);
    require_gate(draft, "controlPlane.fencing", "DualReplica");
    require_gate(draft, "arbiter", "HighlyAvailableArbiter");
    let observability = "networking.networkObservability";
    if require_change(draft, observability, Change::NetworkObservability) {
        require_gate(draft, observability, "NetworkObservabilityInstall");
    }
    okd_feature_set(draft);
    arbiter(draft, platform);
    fencing(draft);
    os_stream(draft);
    machine_management(draft);
    signers::apply(draft);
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
    ipv6_first(draft, platform.name());
}

/// Reports a dual-stack cluster that lists IPv6 first, if the release is too old for that on this
/// platform.
fn ipv6_first(draft: &mut Draft, platform: PlatformName) {
    const SERVICES: &str = "networking.serviceNetwork";
    if !matches!(platform, PlatformName::None | PlatformName::External)
        || draft.release.has(Change::Ipv6FirstWithoutPlatform)
    {
        return;
    }
    let network = |index: usize| draft.parsed::<IpNet>(&format!("{SERVICES}[{index}]"));
    if let (Some(IpNet::V6(_)), Some(IpNet::V4(_))) = (network(0), network(1)) {
        let minor = draft.release.minor;
        draft.error(
            SERVICES,
            format!("must start with IPv4 on platform {platform} in release {minor}"),
            "put IPv4 first in each list of networks, or set `release` to a later release",
        );
    }
}

/// Reports `featureSet: OKD` on a release that lacks that set.
fn okd_feature_set(draft: &mut Draft) {
    const FIELD: &str = "featureSet";
    if draft.parsed(FIELD) != Some(FeatureSet::Okd) {
        return;
    }
    if draft.release.is_okd {
        require_change(draft, FIELD, Change::OkdFeatureSet);
    } else {
        let problem = "is OKD, but the release is an OpenShift release";
        draft.error(
            FIELD,
            problem,
            "remove it, or set `release` to an OKD release",
        );
    }
}

/// Warns of an arbiter on `none` or `external` in a release that supports it only on bare metal.
fn arbiter(draft: &mut Draft, platform: &dyn PlatformRules) {
    if draft.has("arbiter")
        && platform.support().two_nodes
        && platform.name() != PlatformName::Baremetal
        && !draft.release.has(Change::ArbiterWithoutBareMetal)
    {
        let problem = format!("is not supported on platform {}", platform.name());
        let fix = "use platform baremetal, or release 4.22 or later";
        draft.warn(Lint::UnsupportedTopology, "arbiter", problem, fix);
    }
}

/// Reports what the release does not take in a fencing entry: a MAC address, or a controller without
/// Redfish.
fn fencing(draft: &mut Draft) {
    for entry in draft.items(FENCING) {
        require_change(draft, &format!("{entry}.macAddress"), Change::FencingByMac);
        let address = format!("{entry}.address");
        if draft.release.has(Change::RedfishFencing)
            && draft.has(&address)
            && !draft.text(&address).contains("redfish")
        {
            draft.error_or_warning(
                !draft.is_installed(),
                Lint::PlatformSetting,
                &address,
                "is not a Redfish address, and fencing supports only Redfish",
                "write an address such as redfish+https://HOST/redfish/v1/Systems/1",
            );
        }
    }
}

/// Refuses each pool that Cluster API should manage, since only the Machine API's objects are
/// generated.
fn machine_management(draft: &mut Draft) {
    for pool in draft.pools() {
        let path = format!("{pool}.management");
        if require_change(draft, &path, Change::MachineManagement) {
            draft.check(
                &path,
                |api| api == "MachineAPI",
                "requires Cluster API objects, which this installer does not generate",
                "write MachineAPI, or remove it and add your own objects to openshift/",
            );
        }
    }
}

/// Reports an `osImageStream` that the cluster would not run.
fn os_stream(draft: &mut Draft) {
    const FIELD: &str = "osImageStream";
    let Some(stream) = draft.parsed::<OsImageStream>(FIELD) else {
        return;
    };
    let release = &draft.release;
    let product = release.product();
    let name = format!("{product} {}", release.minor);
    match release.os_streams() {
        [] => {
            // The nodes of such an OpenShift release run RHEL 9 anyway.
            let is_lost = release.is_okd || stream != OsImageStream::Rhel9;
            let problem = format!("has no effect, since {name} has no OS image streams");
            let fix = "remove it, or set `release` to a later release";
            let is_error = is_lost && !draft.is_installed();
            draft.error_or_warning(is_error, Lint::NotInRelease, FIELD, problem, fix);
        }
        [default, ..] if *default == stream => {}
        offered if offered.contains(&stream) => expect_gate(draft, FIELD, "OSStreams"),
        offered => {
            let names: Vec<_> = offered.iter().map(|stream| stream.name()).collect();
            let fix = format!("write {}, or remove it", names.join(" or "));
            draft.error(FIELD, format!("is not an OS image stream of {name}"), fix);
        }
    }
}

/// Reports each optional OpenShift component that the cluster needs, but that is in neither
/// `baseline` nor `additionalEnabledCapabilities`.
fn capabilities(draft: &mut Draft, baseline: CapabilitySet, platform: &dyn PlatformRules) {
    let additional = draft.texts("capabilities.additionalEnabledCapabilities");
    let enabled = Capabilities {
        baseline_capability_set: baseline,
        additional_enabled_capabilities: Some(
            additional.iter().flat_map(|name| name.parse()).collect(),
        ),
    };
    for item in draft.items("capabilities.additionalEnabledCapabilities") {
        let gate = match draft.parsed(&item) {
            Some(Capability::ClusterApi) => "ClusterAPIMachineManagement",
            Some(Capability::CompatibilityRequirements) => "CRDCompatibilityRequirementOperator",
            _ => continue,
        };
        if require_change(draft, &item, Change::ClusterApiCapabilities) {
            require_gate(draft, &item, gate);
        }
    }
    let of_platform = format!("platform {}", platform.name());
    let mut needed = Vec::new();
    for capability in platform.capabilities(draft) {
        needed.push((of_platform.as_str(), *capability));
    }
    if enabled.contains(Capability::Marketplace) {
        needed.push(("marketplace", Capability::OperatorLifecycleManager));
    }
    if enabled.contains(Capability::ClusterApi) {
        needed.push(("ClusterAPI", Capability::CompatibilityRequirements));
    }
    needed.push(("every cluster", Capability::Ingress));
    for (user, capability) in needed {
        if !enabled.contains(capability) {
            draft.error(
                "capabilities",
                format!("{user} needs {capability}"),
                format!("add {capability} to additionalEnabledCapabilities"),
            );
        }
    }
}
