//! The rules for `platform.baremetal`.

mod lints;

use super::common::{
    interface::{PlatformRules, Support},
    section::Section,
    vips::VipRules,
};
use crate::{
    config::{openshift::Capability, platform::PlatformName},
    draft::Draft,
    syntax::is_mac_address,
};

/// The validation rules and defaults for `platform.baremetal`.
pub(super) struct Baremetal;

impl PlatformRules for Baremetal {
    fn name(&self) -> PlatformName {
        PlatformName::Baremetal
    }

    fn support(&self) -> Support {
        Support {
            mixed_architectures: true,
            two_nodes: true,
            ..Support::ON_PREMISES
        }
    }

    fn capabilities(&self, _: &Draft) -> &'static [Capability] {
        &[Capability::Baremetal]
    }

    fn lint(&self, platform: &mut Section) {
        lints::platform(platform);
    }

    fn apply(&self, draft: &mut Draft, at: &str) {
        VipRules::REQUIRED.apply(draft, at);
        draft.fill(&format!("{at}.libvirtURI"), "qemu:///system");

        // This program provisions no machines, so `hosts` is optional. It is checked if present.
        let list = format!("{at}.hosts");
        let hosts = draft.items(&list);
        for host in &hosts {
            draft.require_all(host, &["name", "bootMACAddress"]);
            // The agent-based installer's users list hosts without a management controller.
            if draft.has(&format!("{host}.bmc")) {
                draft.require_all(host, &["bmc.address", "bmc.username", "bmc.password"]);
            }
            draft.check(
                &format!("{host}.bootMACAddress"),
                is_mac_address,
                "is not a MAC address",
                "write a MAC address such as 52:54:00:00:00:0a",
            );
        }
        for field in ["name", "bootMACAddress", "bmc.address"] {
            draft.unique_in(&list, field);
        }
        let machines: u64 = draft
            .pools()
            .iter()
            .map(|pool| draft.number(&format!("{pool}.replicas")))
            .sum();
        if !hosts.is_empty() && (hosts.len() as u64) < machines {
            draft.error(
                &list,
                format!("has fewer hosts than the pools' {machines} replicas"),
                "list every host, or lower the replicas",
            );
        }
    }
}
