//! Validation and defaults for `platform.aws`.

mod lints;

use super::common::{
    checks,
    interface::{Ipv6, PlatformRules, Role, Support},
    ip_family,
    section::Section,
};
use crate::{
    config::platform::PlatformName,
    draft::Draft,
    gates::{require_change, require_gate},
    release::minors::Change,
};
use serde_json::{Value, json};

const MTU: &str = "networking.clusterNetworkMTU";
/// The region of the AWS European Sovereign Cloud, whose endpoints the cluster does not know.
const SOVEREIGN_REGION: &str = "eusc-de-east-1";

/// The validation rules and defaults for `platform.aws`.
pub(super) struct Aws;

impl PlatformRules for Aws {
    fn name(&self) -> PlatformName {
        PlatformName::Aws
    }

    fn support(&self) -> Support {
        Support {
            pools: &["worker", "edge"],
            mixed_architectures: true,
            ..Support::CLOUD
        }
    }

    fn ipv6(&self, draft: &Draft) -> Ipv6 {
        if ip_family::is_dual_stack(draft, "platform.aws") {
            Ipv6::Primary
        } else {
            Ipv6::Unsupported
        }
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
        convert(draft, at);

        draft.require(&format!("{at}.region"), "add the region, such as us-east-1");
        draft.needs(at, "hostedZone", &["vpc.subnets"]);
        draft.needs(at, "hostedZoneRole", &["hostedZone"]);
        for subnet in draft.items(&format!("{at}.vpc.subnets")) {
            draft.require_all(&subnet, &["id"]);
        }
        draft.unique_in(&format!("{at}.vpc.subnets"), "id");
        checks::needs_fixed_credentials(draft, &format!("{at}.hostedZoneRole"));
        checks::service_endpoints(draft, at);
        checks::zones_in_region(draft, at);
        checks::gate_user_provisioned_dns(draft, at, "AWS");

        user_tags(draft, at);
        mtu(draft);
        if draft.is_openshift() {
            ip_family::apply(draft, at, "AWSDualStackInstall");
            dual_stack(draft, at);
            sovereign_cloud(draft, at);
            for machines in checks::machine_sections(draft, at) {
                host_placement(draft, &machines, at);
            }
        }
    }
}

/// Copies the deprecated fields of `platform.aws`, whose path is `at`, to the fields that replace
/// them.
fn convert(draft: &mut Draft, at: &str) {
    if draft.has(&format!("{at}.vpc.subnets")) {
        draft.forbid(
            &format!("{at}.subnets"),
            "cannot be set together with vpc.subnets, which replaces it",
        );
    }
    draft.convert(
        &format!("{at}.subnets"),
        &format!("{at}.vpc.subnets"),
        with_ids,
    );
    draft.convert_or_warn(
        &format!("{at}.amiID"),
        &format!("{at}.defaultMachinePlatform.amiID"),
        |id| id,
    );
    draft.convert(
        &format!("{at}.preserveBootstrapIgnition"),
        &format!("{at}.bestEffortDeleteIgnition"),
        |on| on,
    );
}

/// Converts a list of subnet IDs to the items of `vpc.subnets`.
fn with_ids(ids: Value) -> Value {
    ids.as_array()
        .into_iter()
        .flatten()
        .map(|id| json!({"id": id}))
        .collect()
}

/// Reports `userTags` whose key starts with `kubernetes.io/cluster/`, and more than 25 tags with
/// `propagateUserTags`. `at` is the path `platform.aws`.
fn user_tags(draft: &mut Draft, at: &str) {
    let tags = draft.entries(&format!("{at}.userTags"));
    for (key, _) in tags
        .iter()
        .filter(|(key, _)| key.starts_with("kubernetes.io/cluster/"))
    {
        draft.error(
            &format!("{at}.userTags.{key}"),
            "is a tag that the cluster sets itself",
            "remove it",
        );
    }
    if tags.len() > 25 && draft.is_true(&format!("{at}.propagateUserTags")) {
        draft.error(
            &format!("{at}.userTags"),
            "has more than the 25 tags that can be propagated",
            "remove some entries",
        );
    }
}

/// Checks what a dual-stack cluster needs on AWS: networks in the order of `ipFamily`, a network load
/// balancer (which it fills in), and existing subnets for an `edge` pool.
fn dual_stack(draft: &mut Draft, at: &str) {
    if !ip_family::is_dual_stack(draft, at) {
        return;
    }
    let is_ipv6_first = ip_family::is_ipv6_first(draft, at);
    for list in ["machineNetwork", "serviceNetwork", "clusterNetwork"] {
        ip_family::check_order(draft, list, is_ipv6_first, "with this ipFamily");
    }
    let balancer = format!("{at}.lbType");
    draft.fill(&balancer, "NLB");
    let problem = "is Classic, which does not support IPv6";
    draft.check(&balancer, |kind| kind == "NLB", problem, "write NLB");
    let is_edge = |pool: &String| draft.text(&format!("{pool}.name")) == "edge";
    if draft.items("compute").iter().any(is_edge) {
        let fix =
            "a dual-stack cluster with an edge pool requires existing subnets; list them here";
        draft.require(&format!("{at}.vpc.subnets"), fix);
    }
}

/// Checks the feature gate of the European Sovereign Cloud, and fills in that cloud's endpoints.
fn sovereign_cloud(draft: &mut Draft, at: &str) {
    const GATE: &str = "AWSEuropeanSovereignCloudInstall";
    let region = format!("{at}.region");
    if draft.text(&region).starts_with("eusc-") && !draft.is_installed() {
        require_gate(draft, &region, GATE);
    }
    if draft.text(&region) != SOVEREIGN_REGION {
        return;
    }
    let services = [
        "ec2",
        "elasticloadbalancing",
        "s3",
        "route53",
        "iam",
        "sts",
        "tagging",
    ];
    let endpoints = services.map(|name| {
        let url = match name {
            "route53" => "https://route53.amazonaws.eu".into(),
            _ => format!("https://{name}.{SOVEREIGN_REGION}.amazonaws.eu"),
        };
        json!({"name": name, "url": url})
    });
    draft.fill(&format!("{at}.serviceEndpoints"), endpoints);
}

/// Checks `hostPlacement` in the machine settings at the path `machines`. Only the pool `worker` may
/// have it.
fn host_placement(draft: &mut Draft, machines: &str, at: &str) {
    let path = format!("{machines}.hostPlacement");
    if !require_change(draft, &path, Change::AwsDedicatedHosts) {
        return;
    }
    let pool = machines.strip_suffix(&format!(".{at}"));
    if pool.is_none_or(|pool| draft.text(&format!("{pool}.name")) != "worker") {
        let fix = "move it to that pool's platform.aws";
        return draft.error(&path, "applies only to the pool named worker", fix);
    }
    require_gate(draft, &path, "AWSDedicatedHosts");
    draft.require_all(&path, &["affinity"]);
    let hosts = format!("{path}.dedicatedHost");
    if draft.text(&format!("{path}.affinity")) == "DedicatedHost" {
        draft.require(&hosts, "list the hosts, as [{id: h-0123456789abcdef0}]");
    } else {
        draft.forbid(&hosts, "applies only with affinity: DedicatedHost");
    }
    for host in draft.items(&hosts) {
        draft.require_all(&host, &["id"]);
    }
    draft.unique_in(&hosts, "id");
}

/// Checks `networking.clusterNetworkMTU`, which only AWS supports.
fn mtu(draft: &mut Draft) {
    if draft.number(MTU) > 0
        && !((1000..=8901).contains(&draft.number(MTU))
            && draft.text("networking.networkType") == "OVNKubernetes")
    {
        draft.error(
            MTU,
            "is out of range, or networkType is not OVNKubernetes",
            "use a value from 1000 to 8901, with networkType: OVNKubernetes",
        );
    }
}
