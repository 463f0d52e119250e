//! The rules for `platform.ovirt`, which OpenShift has retired.

use super::common::{
    interface::{Ipv6, NameRule, PlatformRules, Support},
    vips::VipRules,
};
use crate::{config::platform::PlatformName, draft::Draft, lint::Lint};

/// The validation rules for `platform.ovirt`.
pub(super) struct Ovirt;

impl PlatformRules for Ovirt {
    fn name(&self) -> PlatformName {
        PlatformName::Ovirt
    }

    fn support(&self) -> Support {
        Support {
            names: NameRule::Any,
            ipv6: Ipv6::Secondary,
            ..Support::ON_PREMISES
        }
    }

    fn apply(&self, draft: &mut Draft, at: &str) {
        draft.warn(
            Lint::RetiredPlatform,
            at,
            "is retired: OpenShift no longer supports oVirt",
            "use platform none or baremetal instead",
        );
        VipRules {
            fields: ["api_vip", "ingress_vip"],
            ipv4_first: true,
            has_dns_records_type: false,
            ..VipRules::REQUIRED
        }
        .apply(draft, at);
    }
}
