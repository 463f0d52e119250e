//! Writes the vSphere cloud provider's config, as YAML or in the older INI format.

use super::section::{NodeNetworking, VSphere};
use crate::{
    foundation::{
        declare::promised,
        json::{overlay, to_yaml, without_nulls},
    },
    shared::platforms::gcfg::Ini,
};
use asset_graph::Result;
use serde_json::{Value, json};

/// The vCenter tag category that marks regions.
const REGION_TAG: &str = "openshift-region";
/// The vCenter tag category that marks zones.
const ZONE_TAG: &str = "openshift-zone";

/// Returns whether nodes are labelled with their region and zone, from the vCenter's tags.
fn has_zones(vsphere: &VSphere) -> bool {
    vsphere.failure_domains.len() > 1
}

/// Returns the vSphere cloud provider's config file as YAML. `secret_name` names the Secret in
/// `kube-system` that holds the vCenter logins. OpenShift 4 passes no `nodes`, since its
/// operator adds them from the Infrastructure object.
pub(super) fn as_yaml(
    vsphere: &VSphere,
    secret_name: &str,
    nodes: Option<&NodeNetworking>,
) -> Result<String> {
    let common = json!({
        "user": "", "password": "", "server": "", "port": 0, "insecureFlag": true,
        "datacenters": [], "soapRoundtripCount": 0, "caFile": "", "thumbprint": "",
        "secretName": "", "secretNamespace": "", "ipFamily": [],
    });
    // A vCenter inherits this flag if its flag is false.
    let is_unverified = vsphere
        .vcenters
        .iter()
        .all(|vcenter| vcenter.thumbprint.is_none());
    let global = json!({
        "insecureFlag": is_unverified,
        "secretName": secret_name,
        "secretNamespace": "kube-system",
        "secretsDirectory": "",
        "apiDisable": false,
        "apiBinding": "",
    });
    let mut vcenters = json!({});
    for vcenter in &vsphere.vcenters {
        let settings = json!({
            "server": vcenter.server,
            "port": vcenter.port.filter(|port| *port > 0).unwrap_or(443),
            "datacenters": vcenter.datacenters,
            "insecureFlag": vcenter.thumbprint.is_none(),
            "thumbprint": vcenter.thumbprint,
            "tenantref": "",
            "secretref": "",
        });
        vcenters[&vcenter.server] = overlay(common.clone(), settings);
    }
    let (region, zone) = if has_zones(vsphere) {
        (REGION_TAG, ZONE_TAG)
    } else {
        ("", "")
    };
    let mut config = json!({
        "global": overlay(common, global),
        "vcenter": vcenters,
        "labels": {"region": region, "zone": zone},
    });
    if let Some(nodes) = nodes {
        config["nodes"] = nodes_section(nodes);
    }
    to_yaml(&config)
}

/// Returns the config file as OpenShift 5 has it: YAML with the nodes' networks, and without unset
/// fields. `secret_name` names the Secret in `kube-system` that holds the vCenter logins.
pub(super) fn as_short_yaml(
    vsphere: &VSphere,
    secret_name: &str,
    nodes: &NodeNetworking,
) -> Result<String> {
    let mut vcenters = json!({});
    for vcenter in &vsphere.vcenters {
        vcenters[&vcenter.server] = json!({
            "server": vcenter.server,
            "port": vcenter.port.filter(|port| *port > 0),
            "datacenters": vcenter.datacenters,
        });
    }
    to_yaml(&without_nulls(json!({
        "global": {"insecureFlag": true, "secretName": secret_name, "secretNamespace": "kube-system"},
        "vcenter": vcenters,
        "labels": has_zones(vsphere).then(|| json!({"region": REGION_TAG, "zone": ZONE_TAG})),
        "nodes": nodes_section(nodes),
    })))
}

/// Returns the config's `nodes` section, in which a list of ranges is one comma-separated string.
fn nodes_section(NodeNetworking { external, internal }: &NodeNetworking) -> Value {
    let joined = |ranges: &Option<Vec<String>>| ranges.as_ref().map(|ranges| ranges.join(","));
    without_nulls(json!({
        "excludeExternalNetworkSubnetCidr": joined(&external.exclude_network_subnet_cidr),
        "excludeInternalNetworkSubnetCidr": joined(&internal.exclude_network_subnet_cidr),
        "externalNetworkSubnetCidr": joined(&external.network_subnet_cidr),
        "externalVmNetworkName": external.network,
        "internalNetworkSubnetCidr": joined(&internal.network_subnet_cidr),
        "internalVmNetworkName": internal.network,
    }))
}

/// Returns the vSphere cloud provider's config file as INI, for old OpenShift releases with the
/// feature gate `VSphereMultiVCenters` off. `secret_name` names the Secret in `kube-system` that
/// holds the vCenter logins.
pub(super) fn as_ini(vsphere: &VSphere, secret_name: &str, infra_id: &str) -> Result<String> {
    let mut ini = Ini::always_quoting();
    ini.section("Global");
    ini.set("secret-name", secret_name);
    ini.set("secret-namespace", "kube-system");
    ini.set("insecure-flag", "1");
    for vcenter in &vsphere.vcenters {
        let mut datacenters = vcenter.datacenters.clone();
        for domain in &vsphere.failure_domains {
            if !datacenters.contains(&domain.topology.datacenter) {
                datacenters.push(domain.topology.datacenter.clone());
            }
        }
        ini.subsection("VirtualCenter", &vcenter.server);
        if let Some(port @ 1..) = vcenter.port {
            ini.set("port", &port.to_string());
        }
        ini.set("datacenters", &datacenters.join(","));
    }
    let first = promised(
        vsphere.failure_domains.first(),
        "OpenShift has a failure domain",
    )?;
    let topology = &first.topology;
    let default_folder = format!("/{}/vm/{infra_id}", topology.datacenter);
    ini.section("Workspace");
    ini.set("server", &first.server);
    ini.set("datacenter", &topology.datacenter);
    ini.set("default-datastore", &topology.datastore);
    ini.set(
        "folder",
        topology.folder.as_ref().unwrap_or(&default_folder),
    );
    ini.set_if_present("resourcepool-path", topology.resource_pool.as_ref());
    if has_zones(vsphere) {
        ini.section("Labels");
        ini.set("region", REGION_TAG);
        ini.set("zone", ZONE_TAG);
    }
    ini.finish()
}
