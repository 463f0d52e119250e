//! Checks a bond's options against its mode, and names the values that NMState allows as numbers.

use super::document::{Bond, Interface};
use crate::draft::Draft;
use serde_json::Value;
use std::net::Ipv4Addr;

const LACP: &str = "802.3ad";
/// The modes, the LACP rates, the hash policies and the values of `fail_over_mac`, each in the order
/// of the kernel's numbers.
const MODES: [&str; 7] = [
    "balance-rr",
    "active-backup",
    "balance-xor",
    "broadcast",
    LACP,
    "balance-tlb",
    "balance-alb",
];
const RATES: [&str; 2] = ["slow", "fast"];
const POLICIES: [&str; 6] = [
    "layer2",
    "layer3+4",
    "layer2+3",
    "encap2+3",
    "encap3+4",
    "vlan+srcmac",
];
const MAC_FAILOVERS: [&str; 3] = ["none", "active", "follow"];

/// Returns the one of `names` that `value` is the number of, or else `value`.
fn named<'a>(value: &'a str, names: &[&'a str]) -> &'a str {
    let name = value
        .parse()
        .ok()
        .and_then(|number: usize| names.get(number));
    name.copied().unwrap_or(value)
}

impl Bond {
    pub(super) fn mode(&self) -> &str {
        match self.mode.as_str() {
            "lacp" => LACP,
            mode => named(mode, &MODES),
        }
    }

    pub(super) fn lacp_rate(&self) -> Option<&str> {
        Some(named(self.options.lacp_rate.as_ref()?, &RATES))
    }

    pub(super) fn hash_policy(&self) -> Option<&str> {
        Some(named(self.options.xmit_hash_policy.as_ref()?, &POLICIES))
    }

    pub(super) fn mac_failover(&self) -> Option<&str> {
        Some(named(
            self.options.others.get("fail_over_mac")?.as_str()?,
            &MAC_FAILOVERS,
        ))
    }
}

/// Reports the options of the bond `link` that NetworkManager would refuse or ignore.
pub(super) fn check(draft: &mut Draft, link: &Interface, bond: &Bond) {
    let field = |key: &str| link.field(&format!("link-aggregation.{key}"));
    let ports = link.lower_links();
    if ports.is_empty() {
        draft.error(&field("port"), "is required", "list the bond's interfaces");
    }
    if bond.mode.is_empty() {
        return draft.error(
            &field("mode"),
            "is required",
            "write a mode such as active-backup",
        );
    }
    let (mode, options) = (bond.mode(), &bond.options);
    let has = |key: &str| options.others.contains_key(key);
    let is_positive = |number: Option<u32>| number.is_some_and(|number| number > 0);
    let uses_arp = options
        .others
        .get("arp_interval")
        .is_some_and(|interval| *interval != 0);
    let has_primary = ["active-backup", "balance-tlb", "balance-alb"].contains(&mode);
    let allows_arp = ![LACP, "balance-tlb", "balance-alb"].contains(&mode);
    let lacks_mii = options.miimon == Some(0) || uses_arp;
    let validates_arp = options
        .others
        .get("arp_validate")
        .is_some_and(|which| which != "none");
    for (key, is_misplaced, needed) in [
        (
            "lacp_rate",
            bond.lacp_rate() == Some("fast") && mode != LACP,
            "mode: 802.3ad",
        ),
        (
            "ad_actor_sys_prio",
            has("ad_actor_sys_prio") && mode != LACP,
            "mode: 802.3ad",
        ),
        (
            "primary",
            options.primary.is_some() && !has_primary,
            "mode: active-backup, balance-tlb or balance-alb",
        ),
        (
            "updelay",
            is_positive(options.updelay) && lacks_mii,
            "a miimon above 0",
        ),
        (
            "downdelay",
            is_positive(options.downdelay) && lacks_mii,
            "a miimon above 0",
        ),
        (
            "arp_interval",
            uses_arp && !allows_arp,
            "mode: active-backup, balance-rr, balance-xor or broadcast",
        ),
        (
            "arp_interval",
            uses_arp && is_positive(options.miimon),
            "miimon: 0",
        ),
        (
            "arp_interval",
            uses_arp && !has("arp_ip_target"),
            "an arp_ip_target",
        ),
        (
            "arp_ip_target",
            has("arp_ip_target") && !uses_arp,
            "an arp_interval above 0",
        ),
        (
            "arp_validate",
            validates_arp && !uses_arp,
            "an arp_interval above 0",
        ),
    ] {
        if is_misplaced {
            let problem = format!("applies only with {needed}");
            draft.error(
                &field(&format!("options.{key}")),
                problem,
                "set that, or remove this field",
            );
        }
    }
    if options
        .primary
        .as_ref()
        .is_some_and(|primary| ports.iter().all(|(_, name)| name != primary))
    {
        draft.error(
            &field("options.primary"),
            "is not one of the bond's ports",
            "use one of the bond's ports",
        );
    }
    let targets = options.others.get("arp_ip_target").and_then(Value::as_str);
    if targets.is_some_and(|list| {
        list.split(',')
            .any(|target| target.parse::<Ipv4Addr>().is_err())
    }) {
        let fix = "separate IPv4 addresses with commas, and no spaces";
        draft.error(
            &field("options.arp_ip_target"),
            "is not a list of addresses",
            fix,
        );
    }
}
