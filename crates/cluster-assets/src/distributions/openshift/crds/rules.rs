//! The constraints of OpenShift's CRDs that relate several fields. The table names each with
//! `rule=NAME`, on the mapping that holds those fields.

use crate::foundation::json::{items, text};
use install_config::{is_label_key, matches_pattern};
use serde_json::Value;

/// A function that checks one mapping, whose fields have the right types.
pub(super) type Rule = fn(&Value) -> Option<Broken>;

/// What is wrong with a mapping that breaks a rule.
pub(super) struct Broken {
    /// The JSON pointer of the value to blame, relative to the mapping.
    pub(super) pointer: &'static str,
    pub(super) problem: &'static str,
    pub(super) fix: &'static str,
}

/// Returns the rule that the table calls `name`.
pub(super) fn named(name: &str) -> Option<Rule> {
    Some(match name {
        "address-per-subnet" => address_per_subnet,
        "affinities" => affinities,
        "capabilities" => capabilities,
        "connection-limit" => connection_limit,
        "control-plane-labels" => control_plane_labels,
        "disabled-diagnostics" => disabled_diagnostics,
        "external-records" => external_records,
        "internal-balancer" => internal_balancer,
        "known-vcenters" => known_vcenters,
        "lone-action" => lone_action,
        "no-overlay" => no_overlay,
        "one-migration" => one_migration,
        "route-advertisements" => route_advertisements,
        "route-labels" => route_labels,
        "router-name" => router_name,
        "secrets-store" => secrets_store,
        "selects-template" => selects_template,
        "subnet-count" => subnet_count,
        "update-architecture" => update_architecture,
        "vip-families" => vip_families,
        "volume-zone" => volume_zone,
        "whole-control-plane" => whole_control_plane,
        _ => return None,
    })
}

fn broken_if(
    is_broken: bool,
    pointer: &'static str,
    problem: &'static str,
    fix: &'static str,
) -> Option<Broken> {
    is_broken.then_some(Broken {
        pointer,
        problem,
        fix,
    })
}

fn contains(list: &Value, wanted: &str) -> bool {
    items(list).iter().any(|item| item == wanted)
}

fn capabilities(capabilities: &Value) -> Option<Broken> {
    let added = &capabilities["additionalEnabledCapabilities"];
    let baseline = &capabilities["baselineCapabilitySet"];
    // The server's rule fails to evaluate without a baseline.
    let is_bare = baseline == "None" || baseline.is_null();
    let marketplace = broken_if(
        is_bare && contains(added, "marketplace") && !contains(added, "OperatorLifecycleManager"),
        "/additionalEnabledCapabilities",
        "includes marketplace, which requires OperatorLifecycleManager",
        "add that capability",
    );
    marketplace.or(broken_if(
        contains(added, "ClusterAPI") && !contains(added, "CompatibilityRequirements"),
        "/additionalEnabledCapabilities",
        "includes ClusterAPI, which requires CompatibilityRequirements",
        "add that capability",
    ))
}

fn update_architecture(update: &Value) -> Option<Broken> {
    let has = |field| !text(&update[field]).is_empty();
    broken_if(
        has("architecture") && (has("image") || !has("version")),
        "/architecture",
        "requires `version`, and cannot be combined with `image`",
        "specify the release by version only",
    )
}

fn vip_families(platform: &Value) -> Option<Broken> {
    ["/apiServerInternalIPs", "/ingressIPs"]
        .into_iter()
        .find_map(|pointer| {
            let [first, second] = items(platform.pointer(pointer)?) else {
                return None;
            };
            broken_if(
                text(first).contains(':') == text(second).contains(':'),
                pointer,
                "has two addresses of the same family",
                "list at most one IPv4 and one IPv6 address",
            )
        })
}

/// Checks that each failure domain names a listed vCenter. A row has only one rule, so this one
/// checks the virtual addresses too.
fn known_vcenters(vsphere: &Value) -> Option<Broken> {
    let is_listed = |domain: &Value| {
        let mut vcenters = items(&vsphere["vcenters"]).iter();
        vcenters.any(|vcenter| vcenter["server"] == domain["server"])
    };
    vip_families(vsphere).or(broken_if(
        !items(&vsphere["failureDomains"]).iter().all(is_listed),
        "/failureDomains",
        "has a failure domain whose server is not in vcenters",
        "use the server name exactly as it appears in vcenters, or add that vCenter",
    ))
}

fn external_records(status: &Value) -> Option<Broken> {
    broken_if(
        status["dnsRecordsType"] == "External" && status["loadBalancer"]["type"] != "UserManaged",
        "/dnsRecordsType",
        "is External, which requires a user-managed load balancer",
        "set loadBalancer.type to UserManaged",
    )
}

fn affinities(domain: &Value) -> Option<Broken> {
    let region = match domain["zoneAffinity"]["type"].as_str()? {
        "HostGroup" => "ComputeCluster",
        _ => "Datacenter",
    };
    broken_if(
        domain["regionAffinity"]["type"] != region,
        "/zoneAffinity/type",
        "is not compatible with the type of the failure domain's region",
        "put a HostGroup in a ComputeCluster, or a ComputeCluster in a Datacenter",
    )
}

fn route_labels(route: &Value) -> Option<Broken> {
    let labels = route["labels"].as_object()?;
    let is_allowed = |key: &String| {
        key.len() <= 63
            && is_label_key(key)
            && !matches_pattern!(key, r"(k8s|kubernetes|openshift)\.io/.*")
    };
    let count = broken_if(
        !(1..=8).contains(&labels.len()),
        "/labels",
        "has no labels, or too many",
        "list 1 to 8 labels, or remove the field",
    );
    count.or(broken_if(
        !labels.keys().all(is_allowed),
        "/labels",
        "has a key that OpenShift rejects",
        "write label keys of at most 63 characters, without the prefixes k8s.io/, kubernetes.io/ \
         and openshift.io/",
    ))
}

fn disabled_diagnostics(diagnostics: &Value) -> Option<Broken> {
    let has = |field| !diagnostics[field].is_null();
    broken_if(
        diagnostics["mode"] == "Disabled" && (has("sourcePlacement") || has("targetPlacement")),
        "/mode",
        "is Disabled, which the API server rejects when a placement is set",
        "remove sourcePlacement and targetPlacement, even if they are empty",
    )
}

/// Checks that a MachineSet's `matchLabels` select its own Machines. This is a rule of the Machine
/// API's controller, which otherwise makes no Machine.
fn selects_template(spec: &Value) -> Option<Broken> {
    let labels = &spec["template"]["metadata"]["labels"];
    let mut selected = spec["selector"]["matchLabels"].as_object()?.iter();
    broken_if(
        selected.any(|(key, value)| labels[key] != *value),
        "/selector/matchLabels",
        "does not match the template's labels, so no Machine would be created",
        "add every label in matchLabels to template.metadata.labels",
    )
}

fn control_plane_labels(metadata: &Value) -> Option<Broken> {
    let label = |name| &metadata["labels"][format!("machine.openshift.io/cluster-api-{name}")];
    broken_if(
        label("machine-role") != "master"
            || label("machine-type") != "master"
            || label("cluster").is_null(),
        "/labels",
        "is missing a required control-plane label",
        "keep the labels cluster-api-cluster, cluster-api-machine-role: master and \
         cluster-api-machine-type: master, each with the prefix machine.openshift.io/",
    )
}

fn volume_zone(domain: &Value) -> Option<Broken> {
    let volume = &domain["rootVolume"];
    let has_zone = |value: &Value| !value["availabilityZone"].is_null();
    broken_if(
        has_zone(domain) && !volume.is_null() && !has_zone(volume),
        "/rootVolume",
        "has no availability zone, although its failure domain has one",
        "give the root volume a zone too",
    )
}

fn secrets_store(driver: &Value) -> Option<Broken> {
    let driver_type = driver["spec"]["driverConfig"]["driverType"].as_str()?;
    broken_if(
        (driver_type == "SecretsStore")
            != (driver["metadata"]["name"] == "secrets-store.csi.k8s.io"),
        "/spec/driverConfig/driverType",
        "does not match the driver's name",
        "use SecretsStore for secrets-store.csi.k8s.io, and for no other driver",
    )
}

/// Returns how many subnets an AWS load balancer has, by ID and by name.
fn count_subnets(subnets: &Value) -> usize {
    items(&subnets["ids"]).len() + items(&subnets["names"]).len()
}

fn subnet_count(subnets: &Value) -> Option<Broken> {
    broken_if(
        !(1..=10).contains(&count_subnets(subnets)),
        "",
        "has no subnets, or too many",
        "list 1 to 10 subnets in total in `ids` and `names`",
    )
}

fn address_per_subnet(balancer: &Value) -> Option<Broken> {
    let addresses = balancer["eipAllocations"].as_array()?;
    let subnets = &balancer["subnets"];
    broken_if(
        !subnets.is_null() && count_subnets(subnets) != addresses.len(),
        "/eipAllocations",
        "does not have the same length as the list of subnets",
        "list one allocation for each subnet",
    )
}

fn internal_balancer(balancer: &Value) -> Option<Broken> {
    let parameters = &balancer["providerParameters"];
    let has_public_address = !parameters["aws"]["networkLoadBalancer"]["eipAllocations"].is_null()
        || !parameters["openstack"]["floatingIP"].is_null();
    broken_if(
        balancer["scope"] == "Internal" && has_public_address,
        "/providerParameters",
        "has eipAllocations or a floatingIP, although the scope is Internal",
        "remove them, or set scope to External",
    )
}

fn router_name(controller: &Value) -> Option<Broken> {
    // The API server cannot evaluate this rule without a spec, and refuses the object.
    if controller["spec"].is_null() {
        return broken_if(true, "/spec", "is missing", "add `spec: {}`");
    }
    let name = text(&controller["metadata"]["name"]);
    let domain = controller["spec"]["domain"].as_str()?;
    broken_if(
        format!("router-{name}.{domain}").len() > 253,
        "/spec/domain",
        "makes the router's host name, router-NAME.DOMAIN, longer than 253 characters",
        "shorten the name or the domain",
    )
}

fn connection_limit(tuning: &Value) -> Option<Broken> {
    broken_if(
        !matches!(
            tuning["maxConnections"].as_i64()?,
            -1 | 0 | 2000..=2_000_000
        ),
        "/maxConnections",
        "is out of range",
        "use 2000 to 2000000, 0 for the default, or -1 for as many as possible",
    )
}

fn route_advertisements(spec: &Value) -> Option<Broken> {
    broken_if(
        spec["defaultNetwork"]["ovnKubernetesConfig"]["routeAdvertisements"] == "Enabled"
            && !contains(&spec["additionalRoutingCapabilities"]["providers"], "FRR"),
        "/defaultNetwork/ovnKubernetesConfig/routeAdvertisements",
        "is Enabled, which requires the routing provider FRR",
        "add additionalRoutingCapabilities: {providers: [FRR]} to spec",
    )
}

fn no_overlay(ovn: &Value) -> Option<Broken> {
    let unadvertised = broken_if(
        ovn["transport"] == "NoOverlay" && ovn["routeAdvertisements"] != "Enabled",
        "/transport",
        "is NoOverlay, which requires route advertisements",
        "set routeAdvertisements to Enabled",
    );
    unadvertised.or(broken_if(
        ovn["noOverlayConfig"]["routing"] == "Managed" && ovn["bgpManagedConfig"].is_null(),
        "/noOverlayConfig/routing",
        "is Managed, which requires bgpManagedConfig",
        "add that field",
    ))
}

fn one_migration(migration: &Value) -> Option<Broken> {
    broken_if(
        !migration["mtu"].is_null()
            && !text(&migration["networkType"]).is_empty()
            && migration["mode"] != "Live",
        "/mtu",
        "can be migrated together with networkType only in Live mode",
        "migrate one of them at a time",
    )
}

fn whole_control_plane(manager: &Value) -> Option<Broken> {
    broken_if(
        manager["resource"] == "controlplanemachinesets"
            && manager["selection"]["mode"] == "Partial",
        "/selection/mode",
        "cannot be Partial for controlplanemachinesets",
        "use All or None",
    )
}

fn lone_action(policy: &Value) -> Option<Broken> {
    let actions = items(&policy["actions"]);
    let must_be_alone = |action: &Value| action["type"] == "Reboot" || action["type"] == "None";
    broken_if(
        actions.len() > 1 && actions.iter().any(must_be_alone),
        "/actions",
        "combines Reboot or None with other actions",
        "use Reboot or None alone, or remove it",
    )
}
