//! Checks the numbers of an interface for which NetworkManager has a narrower range than the
//! `nmstate` crate. NetworkManager would drop such a value, or refuse the whole profile.

use super::document::Interface;
use crate::{draft::Draft, field_path::descend};
use std::ops::RangeInclusive;

/// The bits of `group-forward-mask` for STP, pause frames and LACP, which a bridge never forwards.
const RESERVED_GROUPS: u64 = 0b111;

/// Each limited number, as the key of its section, its own key and its range. `[]` stands for every
/// item of a list.
const LIMITS: [(&str, &str, RangeInclusive<u64>); 4] = [
    ("bridge.port[]", "stp-priority", 0..=63),
    ("bridge.port[]", "stp-path-cost", 1..=65535),
    ("ethernet.sr-iov.vfs[]", "vlan-id", 0..=4095),
    ("link-aggregation.options", "ad_actor_sys_prio", 1..=65535),
];

pub(super) fn check(draft: &mut Draft, link: &Interface) {
    let written = link.written.clone().into();
    for (section, key, range) in LIMITS {
        let sections = match section.strip_suffix("[]") {
            Some(list) => {
                let count = descend(&written, list).as_array().map_or(0, Vec::len);
                Vec::from_iter((0..count).map(|index| format!("{list}[{index}]")))
            }
            None => vec![section.into()],
        };
        for path in sections.iter().map(|section| format!("{section}.{key}")) {
            let number = descend(&written, &path).as_u64();
            if number.is_some_and(|number| !range.contains(&number)) {
                let problem = format!("must be from {} to {}", range.start(), range.end());
                draft.error(&link.field(&path), problem, "correct it");
            }
        }
    }
    let path = "bridge.options.group-forward-mask";
    let mask = descend(&written, path).as_u64();
    if mask.is_some_and(|mask| mask & RESERVED_GROUPS != 0) {
        let problem = "has one of the three lowest bits set, which Linux reserves";
        draft.error(&link.field(path), problem, "write a multiple of 8");
    }
}
