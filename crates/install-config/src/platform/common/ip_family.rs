//! The rules for `ipFamily`, with which a cluster on AWS or Azure asks for dual-stack networks.
//! The parameter `at` is the path of the platform's section, such as `platform.aws`.

use crate::{
    draft::Draft,
    gates::{require_change, require_gate},
    release::minors::Change,
};

/// Returns whether `ipFamily` asks for both IP families.
pub(crate) fn is_dual_stack(draft: &Draft, at: &str) -> bool {
    draft
        .text(&format!("{at}.ipFamily"))
        .starts_with("DualStack")
}

/// Returns whether `ipFamily` asks for both IP families with IPv6 first.
pub(crate) fn is_ipv6_first(draft: &Draft, at: &str) -> bool {
    draft.text(&format!("{at}.ipFamily")) == "DualStackIPv6Primary"
}

/// Fills in `ipFamily` if the release has it, and checks that it agrees with the service networks.
/// `gate` is the feature gate of dual-stack clusters on the platform.
pub(crate) fn apply(draft: &mut Draft, at: &str, gate: &str) {
    let path = format!("{at}.ipFamily");
    require_change(draft, &path, Change::IpFamily);
    if !draft.release.has(Change::IpFamily) {
        return;
    }
    draft.fill(&path, "IPv4");
    let services = draft.networks("serviceNetwork");
    let has_ipv6 = services.iter().any(|(_, network)| network.addr().is_ipv6());
    let has_ipv4 = services.iter().any(|(_, network)| network.addr().is_ipv4());
    if is_dual_stack(draft, at) {
        require_gate(draft, &path, gate);
        if !(has_ipv4 && has_ipv6) {
            draft.error(
                "networking.serviceNetwork",
                format!("must have both IP families, because {path} is dual-stack"),
                "list one IPv4 and one IPv6 network, here and in clusterNetwork",
            );
        }
    } else if has_ipv4 && has_ipv6 && !draft.has_error(&path) {
        draft.error(
            &path,
            "is IPv4, but networking.serviceNetwork has both IP families",
            "write DualStackIPv4Primary or DualStackIPv6Primary",
        );
    }
}

/// Checks that a list below `networking` starts with IPv6 if `is_ipv6_first`, and otherwise with
/// IPv4. A list of one family is not checked. `reason` completes the message.
pub(crate) fn check_order(draft: &mut Draft, list: &str, is_ipv6_first: bool, reason: &str) {
    let networks = draft.networks(list);
    let mut families = networks.iter().map(|(_, network)| network.addr().is_ipv6());
    if families.position(|is_ipv6| is_ipv6 == is_ipv6_first) > Some(0) {
        let family = if is_ipv6_first { "IPv6" } else { "IPv4" };
        draft.error(
            &format!("networking.{list}"),
            format!("must start with {family} {reason}"),
            format!("list the {family} network first"),
        );
    }
}
