//! Warns of settings that change no file, because another setting is absent or takes their place.

use crate::{
    config::{openshift::TrustPolicy, platform::PlatformName},
    draft::Draft,
    lint::Lint,
    platform::common::checks::machine_sections,
};
use serde_json::json;

/// The fields of vSphere's deprecated flat form, each list with the field that replaces it.
const FLAT_VSPHERE: [(&[&str], &str); 2] = [
    (&["vCenter", "username", "password"], "vcenters"),
    (
        &[
            "cluster",
            "defaultDatastore",
            "folder",
            "network",
            "resourcePool",
        ],
        "failureDomains",
    ),
];

/// Returns the optional fields of a platform's section that only OpenShift acts on.
fn openshift_fields(platform: PlatformName) -> &'static [&'static str] {
    match platform {
        PlatformName::Aws => &[
            "amiID",
            "hostedZone",
            "hostedZoneRole",
            "lbType",
            "subnets",
            "userTags",
            "vpc",
        ],
        PlatformName::Azure => &["baseDomainResourceGroupName", "userTags"],
        PlatformName::Gcp => &["dns", "endpoint", "userLabels", "userTags"],
        PlatformName::Nutanix => &["failureDomains", "preloadedOSImageName"],
        PlatformName::OpenStack => &[
            "clusterOSImage",
            "computeFlavor",
            "controlPlanePort",
            "machinesSubnet",
        ],
        PlatformName::PowerVs => &["clusterOSImage", "tgName"],
        PlatformName::VSphere => &[
            "cluster",
            "defaultDatastore",
            "folder",
            "hosts",
            "network",
            "resourcePool",
        ],
        _ => &[],
    }
}

/// Warns of each setting that has no effect. It must run before the platform's defaults are filled
/// in, since it looks at what the user has written.
pub(super) fn apply(draft: &mut Draft, platform: PlatformName) {
    let at = format!("platform.{platform}");
    if !draft.is_openshift() {
        machine_settings(draft, platform, &at);
        platform_settings(draft, platform, &at);
    } else if draft.has("arbiter.fencing") {
        draft.warn(
            Lint::UnusedSetting,
            "arbiter.fencing",
            "has no effect, because fencing applies only to a two-node control plane without an \
             arbiter",
            "remove it",
        );
    }
    const POLICY: &str = "additionalTrustBundlePolicy";
    // openshift-install writes the default policy into every config.
    if draft
        .parsed(POLICY)
        .is_some_and(|policy: TrustPolicy| policy != TrustPolicy::default())
    {
        without(draft, POLICY, "additionalTrustBundle");
    }
    match platform {
        PlatformName::Aws if draft.is_true("platform.aws.propagateUserTags") => {
            without(
                draft,
                "platform.aws.propagateUserTags",
                "platform.aws.userTags",
            );
        }
        PlatformName::VSphere => flat_vsphere(draft, &at),
        _ => {}
    }
}

/// Warns that the field at `path`, which is set, has no effect if the one at `needed` is not.
fn without(draft: &mut Draft, path: &str, needed: &str) {
    if !draft.has(needed) && !draft.has_error(needed) {
        let problem = format!("has no effect without {needed}");
        draft.warn(
            Lint::UnusedSetting,
            path,
            problem,
            "add that field, or remove this one",
        );
    }
}

/// Warns of each pool's machine settings, and of their defaults in the platform section at `at`.
/// Only OpenShift makes machines from those.
fn machine_settings(draft: &mut Draft, platform: PlatformName, at: &str) {
    let sections = if matches!(platform, PlatformName::None | PlatformName::External) {
        // In a config without a platform, a pool may have any platform's section.
        let of_pool = |pool: String| {
            let names = draft.entries(&format!("{pool}.platform")).into_iter();
            names.map(move |(name, _)| format!("{pool}.platform.{name}"))
        };
        draft.pools().into_iter().flat_map(of_pool).collect()
    } else {
        machine_sections(draft, at)
    };
    for path in sections {
        if !draft.entries(&path).is_empty() && !draft.has_error(&path) {
            draft.warn(
                Lint::UnusedSetting,
                &path,
                "has no effect, because only OpenShift creates machines from these settings",
                "remove it, and give the machines these settings when you create them",
            );
        }
    }
}

/// Reports each setting in the platform section at `at` that reaches no file outside OpenShift.
fn platform_settings(draft: &mut Draft, platform: PlatformName, at: &str) {
    for field in openshift_fields(platform) {
        let path = format!("{at}.{field}");
        if draft.has(&path) && *draft.get(&path) != json!({}) {
            draft.warn(
                Lint::UnusedSetting,
                &path,
                "has no effect, because only OpenShift uses it",
                "remove it, and apply the setting where you create the cloud's resources",
            );
        }
    }
    const ENDPOINTS: &str = "platform.aws.serviceEndpoints";
    if draft.has(ENDPOINTS) {
        // A new cluster would call the public endpoints, which its network may not reach.
        draft.error_or_warning(
            draft.creates_kubeadm_cluster() && !draft.is_installed(),
            Lint::UnusedSetting,
            ENDPOINTS,
            "has no effect, because a config for the AWS cloud controller manager is generated \
             only for OpenShift",
            "remove it, and put ServiceOverride sections in your controller manager's --cloud-config",
        );
    }
    const NODE_NETWORKING: &str = "platform.vsphere.nodeNetworking";
    if draft.has(NODE_NETWORKING) && !draft.creates_kubeadm_cluster() {
        draft.warn(
            Lint::UnusedSetting,
            NODE_NETWORKING,
            "has no effect on an existing cluster",
            "remove it, and set `nodes` in that cluster's vsphere.conf",
        );
    }
}

/// Warns of each field of vSphere's flat form that stands beside the list which replaces it.
fn flat_vsphere(draft: &mut Draft, at: &str) {
    let datacenter = format!("{at}.datacenter");
    let has_lists = FLAT_VSPHERE
        .iter()
        .all(|(_, list)| draft.has(&format!("{at}.{list}")));
    if has_lists && draft.has(&datacenter) {
        draft.warn(
            Lint::UnusedSetting,
            &datacenter,
            "has no effect when vcenters and failureDomains are set",
            "move the value there, or remove it",
        );
    }
    for (fields, list) in FLAT_VSPHERE {
        for field in fields {
            let path = format!("{at}.{field}");
            if draft.has(&path) && draft.has(&format!("{at}.{list}")) {
                let problem = format!("has no effect when {list} is set");
                draft.warn(
                    Lint::UnusedSetting,
                    &path,
                    problem,
                    "move the value there, or remove it",
                );
            }
        }
    }
}
