//! OpenShift's lints for `platform.aws` and for the pools' AWS settings.

use crate::{
    config::{openshift::Publish, pool::Architecture},
    draft::Draft,
    lint::Lint,
    platform::common::{lints, section::Section},
    release::minors::Change,
    syntax::matches_pattern,
};

const SUBNETS: &str = "vpc.subnets";
/// The role of a subnet for the API's public load balancer.
const EXTERNAL: &str = "ControlPlaneExternalLB";
/// The role of a subnet for the API's private load balancer.
const INTERNAL: &str = "ControlPlaneInternalLB";
/// The role of a subnet for the ingress load balancer.
const INGRESS: &str = "IngressControllerLB";

/// Makes OpenShift's checks of `platform.aws`, and of each pool's architecture and boot image.
pub(super) fn platform(aws: &mut Section) {
    lints::endpoints(aws, true, str::is_empty);
    for item in aws.items("serviceEndpoints") {
        let is_name = |name: &str| matches_pattern!(name, "[-a-z0-9]+");
        aws.fatal_if(true).check_form(
            &format!("{item}.name"),
            is_name,
            "a service's name, such as ec2",
        );
    }
    tags(aws);
    subnet_roles(aws);
    for pool in aws.draft.pools() {
        let path = format!("{pool}.architecture");
        if !matches!(
            aws.draft.architecture(&pool),
            None | Some(Architecture::Amd64 | Architecture::Arm64)
        ) {
            aws.draft.warn(
                Lint::MachineSetting,
                &path,
                "is not available on aws",
                "use amd64 or arm64",
            );
        }
        boot_image(aws, &pool);
    }
}

/// Warns if a pool names no AMI in a region for which no boot image is published.
fn boot_image(aws: &mut Section, pool: &str) {
    let path = format!("{pool}.platform.aws.amiID");
    let has_no_image = matches_pattern!(&aws.text("region"), "(cn|us-isob?)-.*");
    if has_no_image && !aws.draft.has(&path) && !aws.has("defaultMachinePlatform.amiID") {
        let problem = "is required, since no boot image is published in this region";
        aws.draft.warn(
            Lint::MachineSetting,
            &path,
            problem,
            "upload a boot image, and set its AMI ID here",
        );
    }
}

/// Checks the AWS `userTags`: at most 25, with valid characters and lengths, and no reserved key.
fn tags(aws: &mut Section) {
    aws.at_most("userTags", 25);
    let are_propagated = aws.is_on("propagateUserTags");
    for (key, value) in aws.draft.entries(&aws.path("userTags")) {
        let field = format!("userTags.{key}");
        let is_text =
            |text: &str, most| text.len() <= most && matches_pattern!(text, r"[+-@A-Za-z_ ]+");
        aws.fatal_if(are_propagated).report_if(
            !is_text(&key, 128) || !is_text(&value, 256),
            &field,
            "is not a valid tag",
            "use only letters, digits, spaces and _.:/=+-@, with 1 to 128 characters in a key \
             and 1 to 256 in a value",
        );
        let is_reserved =
            matches_pattern!(&key, r"(?i:name)|([^/]*\.)?(kubernetes|openshift)\.io/.*");
        aws.report_if(
            is_reserved,
            &field,
            "is a key that the cluster sets itself",
            "rename it",
        );
    }
}

/// Lints the roles of `vpc.subnets`. If any subnet has a role, all must, and each required role
/// must occur.
fn subnet_roles(aws: &mut Section) {
    let mut all = Vec::new();
    for item in aws.items(SUBNETS) {
        let mut subnet = aws.below(&item);
        subnet.distinct("roles", "type");
        let roles = subnet.texts("roles", "type");
        let has = |role: &str| roles.iter().any(|listed| listed == role);
        let clashes = has(EXTERNAL) && has(INTERNAL) || has("EdgeNode") && roles.len() > 1;
        let fix = "use a separate subnet for EdgeNode, and for each control-plane load balancer";
        subnet.report_if(clashes, "roles", "cannot be combined", fix);
        all.push(roles);
    }
    if all.iter().all(Vec::is_empty) {
        return;
    }
    let with = |role: &str| {
        all.iter()
            .flatten()
            .filter(|listed| *listed == role)
            .count()
    };
    let is_private = aws.draft.parsed("publish") == Some(Publish::Internal);
    let mut missing = vec!["BootstrapNode", "ClusterNode", INGRESS, INTERNAL];
    missing.extend((!is_private).then_some(EXTERNAL));
    missing.retain(|role| with(role) == 0);
    aws.report_if(
        all.iter().any(Vec::is_empty),
        SUBNETS,
        "has roles on some subnets but not on others",
        "set roles on every subnet or on none",
    );
    aws.report_if(
        !missing.is_empty(),
        SUBNETS,
        format!("has no subnet for {}", missing.join(", ")),
        "assign each role to at least one subnet",
    );
    aws.report_if(
        is_private && with(EXTERNAL) > 0,
        SUBNETS,
        format!("has the role {EXTERNAL}, but the cluster is private"),
        "remove that role",
    );
    aws.report_if(
        with(INGRESS) > 10,
        SUBNETS,
        format!("has more than 10 subnets for {INGRESS}"),
        "remove the role from some subnets",
    );
}

/// Checks the AWS machine settings of one pool or of `defaultMachinePlatform`: security groups, CPU
/// options and the root volume.
pub(super) fn machines(machines: &mut Section) {
    const GROUPS: &str = "additionalSecurityGroupIDs";
    machines.at_most(GROUPS, 10);
    if !machines.draft.has("platform.aws.vpc.subnets") {
        machines.forbids(
            GROUPS,
            "without existing subnets in platform.aws.vpc.subnets",
        );
    }
    for field in ["cpuOptions", "rootVolume.throughput"] {
        machines.needs_change(field, Change::AwsCpuAndThroughputSettings);
    }
    machines.below("cpuOptions").needs(&["confidentialCompute"]);
    let mut volume = machines.below("rootVolume");
    volume.one_of(
        "type",
        &["gp2", "gp3", "io1", "io2", "sc1", "st1", "standard"],
    );
    volume.within("throughput", 125..=2000);
    let kind = volume.inherited("type");
    let when = format!("on a volume of type {kind}");
    if volume.number("iops") > 0 && !["", "gp3", "io1", "io2"].contains(&kind.as_str()) {
        volume.forbids("iops", &when);
    }
    if !["", "gp3"].contains(&kind.as_str()) {
        volume.forbids("throughput", &when);
    }
}

/// Copies AWS's `defaultMachinePlatform` into each pool, and fills in the root volume's type and
/// size in each pool with AWS settings. `at` is the path `platform.aws`.
pub(super) fn complete_pools(draft: &mut Draft, at: &str) {
    lints::inherit_defaults(draft, at, "rootVolume");
    for pool in draft.pools() {
        if !draft.has(&format!("{pool}.{at}")) {
            continue;
        }
        // Local Zones do not all have gp3.
        let is_edge = draft.text(&format!("{pool}.name")) == "edge";
        let volume = format!("{pool}.{at}.rootVolume");
        draft.fill(
            &format!("{volume}.type"),
            if is_edge { "gp2" } else { "gp3" },
        );
        if draft.number(&format!("{volume}.size")) == 0 {
            draft.set(&format!("{volume}.size"), 120);
        }
    }
}
