//! The rules for `platform.vsphere`. Besides `vcenters` and `failureDomains`, it reads the
//! deprecated flat form, which has one vCenter's fields directly in the section.

mod lints;

use super::common::{
    checks,
    interface::{PlatformRules, Role, Support},
    lints::{NETWORK, is_network},
    section::Section,
    vips::VipRules,
};
use crate::{
    config::{openshift::gate_override, platform::PlatformName},
    draft::{Draft, as_list},
    gates,
    lint::Lint,
    release::minors::Change,
    syntax::{self, matches_pattern},
};
use serde_json::json;
use std::collections::HashSet;

/// The validation rules and defaults for `platform.vsphere`.
pub(super) struct VSphere;

impl PlatformRules for VSphere {
    fn name(&self) -> PlatformName {
        PlatformName::VSphere
    }

    fn support(&self) -> Support {
        Support::ON_PREMISES
    }

    fn lint(&self, platform: &mut Section) {
        lints::platform(platform);
    }

    fn lint_machines(&self, machines: &mut Section, _: Role) {
        lints::machines(machines);
    }

    fn complete_pools(&self, draft: &mut Draft, at: &str) {
        lints::complete_pools(draft, at);
    }

    fn apply(&self, draft: &mut Draft, at: &str) {
        let is_flat = !draft.has(&format!("{at}.failureDomains"));
        if !draft.has(&format!("{at}.vcenters")) {
            convert_vcenter(draft, at);
        }
        if is_flat && (draft.is_openshift() || draft.has(&format!("{at}.defaultDatastore"))) {
            convert_topology(draft, at);
        }
        if !draft.is_openshift() {
            node_subnets(draft, at);
        } else if is_flat && !draft.has(&format!("{at}.cluster")) {
            warn_without_cluster(draft, at);
        }
        VipRules::OPTIONAL.apply(draft, at);
        vcenters(draft, at);
        // The flat form without VIPs is for machines that the user creates, so it need not name a
        // compute cluster.
        let needs_cluster = !is_flat || draft.has(&format!("{at}.apiVIPs"));
        for domain in draft.items(&format!("{at}.failureDomains")) {
            failure_domain(draft, at, &domain, needs_cluster);
            inventory_paths(draft, &domain);
        }
        draft.unique_in(&format!("{at}.failureDomains"), "name");
        checks::failure_domains_exist(draft, at, "zones");
    }
}

/// Builds the list `vcenters` from the deprecated fields `vCenter`, `username`, `password` and
/// `datacenter`. `at` is the path `platform.vsphere`.
fn convert_vcenter(draft: &mut Draft, at: &str) {
    let vcenter = format!("{at}.vcenters[0]");
    if draft.has(&format!("{at}.vCenter")) {
        draft.warn(
            Lint::DeprecatedField,
            &format!("{at}.vCenter"),
            "is part of the deprecated flat vSphere format",
            "use vcenters and failureDomains",
        );
    }
    draft.set(&format!("{at}.vcenters"), json!([{"port": 443}]));
    for (old, new) in [
        ("vCenter", "server"),
        ("username", "user"),
        ("password", "password"),
    ] {
        draft.convert(
            &format!("{at}.{old}"),
            &format!("{vcenter}.{new}"),
            |value| value,
        );
    }
    let mut datacenters = vec![draft.text(&format!("{at}.datacenter"))];
    for domain in draft.items(&format!("{at}.failureDomains")) {
        draft.convert(
            &format!("{at}.vCenter"),
            &format!("{domain}.server"),
            |value| value,
        );
        draft.convert(
            &format!("{at}.datacenter"),
            &format!("{domain}.topology.datacenter"),
            |value| value,
        );
        let datacenter = draft.text(&format!("{domain}.topology.datacenter"));
        datacenters.push(datacenter);
    }
    let mut seen = HashSet::new();
    datacenters.retain(|name| !name.is_empty() && seen.insert(name.clone()));
    draft.set(&format!("{vcenter}.datacenters"), datacenters);
}

/// Builds a single item of `failureDomains` from the deprecated fields directly in
/// `platform.vsphere` (the path `at`), such as `cluster`, `defaultDatastore` and `network`.
fn convert_topology(draft: &mut Draft, at: &str) {
    let domain = json!({
        "name": "generated-failure-domain",
        "region": "generated-region",
        "zone": "generated-zone",
    });
    draft.set(&format!("{at}.failureDomains"), json!([domain]));
    draft.convert(
        &format!("{at}.vcenters[0].server"),
        &format!("{at}.failureDomains[0].server"),
        |value| value,
    );
    let topology = format!("{at}.failureDomains[0].topology");
    let renamed = [
        ("datacenter", "datacenter"),
        ("cluster", "computeCluster"),
        ("defaultDatastore", "datastore"),
        ("folder", "folder"),
        ("resourcePool", "resourcePool"),
    ];
    for (old, new) in renamed {
        draft.convert(
            &format!("{at}.{old}"),
            &format!("{topology}.{new}"),
            |value| value,
        );
    }
    draft.convert(
        &format!("{at}.network"),
        &format!("{topology}.networks"),
        as_list,
    );
    draft.fill(&format!("{topology}.networks"), json!([""]));
}

/// Warns of the flat form's fields that reach no file without `cluster`. OpenShift then gets no
/// failure domain and no Machines.
fn warn_without_cluster(draft: &mut Draft, at: &str) {
    let fields: &[&str] = if wants_ini(draft) && !draft.release.has(Change::NoVSphereIni) {
        &["network"]
    } else {
        &["folder", "network", "resourcePool"]
    };
    for field in fields {
        let path = format!("{at}.{field}");
        if draft.has(&path) {
            let problem = format!("has no effect without {at}.cluster");
            draft.warn(
                Lint::UnusedSetting,
                &path,
                problem,
                "add that field, or remove this one",
            );
        }
    }
}

/// Returns whether the config asks for the cloud provider's config in the older INI format.
fn wants_ini(draft: &Draft) -> bool {
    gate_override("VSphereMultiVCenters", &gates::listed_gates(draft)) == Some(false)
}

/// Checks the ranges in `nodeNetworking`. With one that it cannot parse, the controller manager
/// gives no node an address.
fn node_subnets(draft: &mut Draft, at: &str) {
    for side in ["external", "internal"] {
        for list in ["networkSubnetCidr", "excludeNetworkSubnetCidr"] {
            for range in draft.items(&format!("{at}.nodeNetworking.{side}.{list}")) {
                draft.check(
                    &range,
                    is_network,
                    "is not a network",
                    format!("write {NETWORK}"),
                );
            }
        }
    }
}

/// Checks that each item of `vcenters` has a valid, unique server, a login and datacenters, and
/// that there are no more than the cluster can use. `at` is the path `platform.vsphere`.
fn vcenters(draft: &mut Draft, at: &str) {
    let list = format!("{at}.vcenters");
    for vcenter in draft.items(&list) {
        draft.require_all(&vcenter, &["server", "user", "password", "datacenters"]);
        draft.check(
            &format!("{vcenter}.server"),
            syntax::is_host,
            "is not a host name or an address",
            "write it without a scheme or port",
        );
        thumbprint(draft, &vcenter);
    }
    draft.unique_in(&list, "server");
    draft.forbid(
        &format!("{list}[3]"),
        "exceeds the limit of three vCenters for a cluster",
    );
    let wants_ini = wants_ini(draft);
    if wants_ini && draft.release.has(Change::NoVSphereIni) {
        let problem = "has VSphereMultiVCenters=false, which has had no effect since 4.19";
        draft.warn(
            Lint::UnusedSetting,
            "featureGates",
            problem,
            "remove that gate",
        );
    } else if wants_ini && draft.has(&format!("{list}[1]")) {
        draft.error(
            &list,
            "can have only one vCenter with VSphereMultiVCenters=false",
            "remove that gate, or the other vCenters",
        );
    }
}

/// Checks and normalizes a vCenter's certificate thumbprint, which a new kubeadm cluster needs.
fn thumbprint(draft: &mut Draft, vcenter: &str) {
    let path = format!("{vcenter}.thumbprint");
    let fix = "write the fingerprint that `govc about.cert -thumbprint` prints after the host name";
    if draft.has(&path) {
        draft.check(
            &path,
            |text| matches_pattern!(text, "[0-9a-fA-F]{2}(:[0-9a-fA-F]{2}){19}"),
            "is not a SHA-1 fingerprint",
            fix,
        );
        draft.set(&path, draft.text(&path).to_uppercase());
    } else if draft.creates_kubeadm_cluster() {
        let problem = "is not set, so the password would be sent without verifying the vCenter's \
                       certificate";
        draft.allowable_error(Lint::UnverifiedVcenter, &path, problem, fix);
    }
}

/// Checks that the vSphere failure domain at the path `domain` has its required fields, and that
/// its server is one of `vcenters`. With `needs_cluster`, a compute cluster and networks are
/// required too.
fn failure_domain(draft: &mut Draft, at: &str, domain: &str, needs_cluster: bool) {
    draft.require_all(
        domain,
        &[
            "name",
            "region",
            "zone",
            "server",
            "topology.datacenter",
            "topology.datastore",
        ],
    );
    if needs_cluster {
        draft.require_all(domain, &["topology.computeCluster", "topology.networks"]);
    }
    let servers: Vec<String> = draft
        .items(&format!("{at}.vcenters"))
        .iter()
        .map(|vcenter| draft.text(&format!("{vcenter}.server")))
        .collect();
    let fix = format!("use one of: {}", servers.join(", "));
    draft.check(
        &format!("{domain}.server"),
        |server| servers.iter().any(|known| known == server),
        "is not listed in vcenters",
        fix,
    );
}

/// Expands short names in the `topology` of the failure domain at `domain` to vSphere inventory
/// paths, such as `/DATACENTER/host/CLUSTER`. It fills in the resource pool, and checks the paths.
fn inventory_paths(draft: &mut Draft, domain: &str) {
    let datacenter = draft.text(&format!("{domain}.topology.datacenter"));
    for (field, kind) in [
        ("computeCluster", "host"),
        ("datastore", "datastore"),
        ("folder", "vm"),
    ] {
        let path = format!("{domain}.topology.{field}");
        let name = draft.text(&path);
        if !name.is_empty() && !name.starts_with('/') {
            draft.set(
                &path,
                format!("/{}/{kind}/{name}", datacenter.trim_matches('/')),
            );
        }
        let fix = format!("write /{datacenter}/{kind}/NAME");
        draft.check(
            &path,
            |path| path.contains(&format!("/{kind}/")),
            "is not a full path",
            fix,
        );
    }
    if draft.has(&format!("{domain}.topology.computeCluster")) {
        let cluster = draft.text(&format!("{domain}.topology.computeCluster"));
        draft.fill(
            &format!("{domain}.topology.resourcePool"),
            format!("{}/Resources", cluster.trim_end_matches('/')),
        );
    }
    draft.check(
        &format!("{domain}.topology.resourcePool"),
        |path| matches_pattern!(path, "/.+/host/.+/Resources.*"),
        "is not a full path",
        format!("write /{datacenter}/host/CLUSTER/Resources/NAME"),
    );
}
