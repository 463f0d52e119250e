//! The rules for the virtual IP addresses (VIPs) of OpenShift's API and ingress on the on-premises
//! platforms.

use crate::{
    config::platform::PlatformName,
    draft::{Draft, as_list},
    gates::expect_gate,
    lint::Lint,
};
use std::net::IpAddr;

/// A platform's rules for the virtual IP addresses (VIPs) of OpenShift's API and ingress.
pub(crate) struct VipRules {
    /// The keys of the deprecated fields for one API VIP and one ingress VIP, such as `apiVIP`. The
    /// list that replaces each has the same key plus `s`.
    pub(crate) fields: [&'static str; 2],
    /// Whether the VIPs must be given, and must lie in a machine network.
    pub(crate) required: bool,
    /// Whether a list with an IPv4 and an IPv6 VIP is reordered so that the IPv4 one comes first.
    pub(crate) ipv4_first: bool,
    /// Whether the platform has the field `dnsRecordsType`.
    pub(crate) has_dns_records_type: bool,
}

impl VipRules {
    /// The usual rules for a platform on which the VIPs may be left out.
    pub(crate) const OPTIONAL: Self = Self {
        fields: ["apiVIP", "ingressVIP"],
        required: false,
        ipv4_first: false,
        has_dns_records_type: true,
    };
    /// The usual rules for a platform that needs VIPs.
    pub(crate) const REQUIRED: Self = Self {
        required: true,
        ..Self::OPTIONAL
    };

    /// Replaces the deprecated `apiVIP` and `ingressVIP` in the platform section at `at` by the
    /// lists `apiVIPs` and `ingressVIPs`. If both forms are set, the list must contain the single
    /// address.
    pub(crate) fn convert(&self, draft: &mut Draft, at: &str) {
        for old in self.fields.map(|field| format!("{at}.{field}")) {
            let new = format!("{old}s");
            draft.convert(&old, &new, as_list);
            let listed = draft.texts(&new);
            draft.check(
                &old,
                |vip| listed.iter().any(|listed| listed == vip),
                format!("is not listed in {new}"),
                "remove this field, and keep the list",
            );
            draft.remove(&old);
        }
    }

    /// Converts and checks the VIPs and `dnsRecordsType` of the section at `at`. It does nothing on
    /// other distributions than OpenShift.
    pub(crate) fn apply(&self, draft: &mut Draft, at: &str) {
        if !draft.is_openshift() {
            return;
        }
        self.convert(draft, at);
        let lists = self.fields.map(|field| format!("{at}.{field}s"));
        let is_balanced_by_user = is_balanced_by_user(draft, at);
        let records = format!("{at}.dnsRecordsType");
        if self.has_dns_records_type && draft.text(&records) == "External" {
            if !is_balanced_by_user {
                draft.error(
                    &records,
                    "can be External only with your own load balancer",
                    "add loadBalancer: {type: UserManaged}",
                );
            }
            expect_gate(draft, &records, "OnPremDNSRecords");
        }
        let is_wanted = self.required || lists.iter().any(|list| draft.has(list));
        let [api, ingress] = lists.each_ref().map(|list| {
            if is_wanted {
                draft.require(
                    list,
                    "add an unused address in the machine network; the API and the ingress each \
                     need their own",
                );
            }
            self.check_list(draft, list, is_balanced_by_user)
        });
        if !is_balanced_by_user && api.iter().any(|vip| ingress.contains(vip)) {
            draft.error(
                &lists[0],
                format!("shares an address with {}", lists[1]),
                "use a different value for each",
            );
        }
    }

    /// Checks the VIPs at the config path `list`, and returns those that parse. There may be one of
    /// each IP family. Required VIPs must lie in a machine network, unless the user runs the load
    /// balancer (`is_balanced_by_user`).
    fn check_list(&self, draft: &mut Draft, list: &str, is_balanced_by_user: bool) -> Vec<IpAddr> {
        let mut vips: Vec<IpAddr> = draft
            .items(list)
            .iter()
            .filter_map(|item| draft.parsed(item))
            .collect();
        let machines: Vec<_> = draft
            .networks("machineNetwork")
            .into_iter()
            .map(|(_, network)| network)
            .collect();
        let is_dual_stack = draft.networks("serviceNetwork").len() == 2;
        match vips[..] {
            [only]
                if is_dual_stack
                    && machines
                        .first()
                        .is_some_and(|first| first.addr().is_ipv4() != only.is_ipv4()) =>
            {
                draft.error(
                    list,
                    "is not in the IP family of the first machine network",
                    "use an address in that family, or one address in each family",
                );
            }
            [] | [_] => {}
            [first, second] if first.is_ipv4() != second.is_ipv4() => {
                if self.ipv4_first && first.is_ipv6() {
                    vips.reverse();
                    draft.set(list, vips.iter().map(IpAddr::to_string).collect::<Vec<_>>());
                }
            }
            _ => draft.error(
                list,
                "has more than one address in the same IP family",
                "keep only one for each IP family",
            ),
        }
        if is_dual_stack && !draft.has_error(list) {
            family_order(draft, list, &vips);
        }
        let outside = vips
            .iter()
            .find(|vip| !machines.iter().any(|network| network.contains(*vip)));
        if let Some(vip) = outside
            && self.required
            && !is_balanced_by_user
            && !machines.is_empty()
        {
            draft.error(
                list,
                format!("{vip} is not in any machine network"),
                "correct the address or networking.machineNetwork",
            );
        }
        vips
    }
}

/// Reports a first VIP that is of another IP family than the first of the service, machine or pod
/// networks.
fn family_order(draft: &mut Draft, list: &str, vips: &[IpAddr]) {
    let differs = |networks: &&str| {
        let networks = draft.networks(networks);
        let pair = vips.first().zip(networks.first());
        pair.is_some_and(|(vip, (_, network))| vip.is_ipv4() != network.addr().is_ipv4())
    };
    let lists = ["serviceNetwork", "machineNetwork", "clusterNetwork"];
    if let Some(networks) = lists.into_iter().find(differs) {
        draft.allowable_error(
            Lint::IpFamilyOrder,
            list,
            format!("starts with a different IP family than networking.{networks}"),
            "list the same IP family first in both",
        );
    }
}

/// Returns the config paths of the platform's lists of API VIPs and of ingress VIPs, in that order.
/// It is empty for a platform without VIPs.
pub(crate) fn list_paths(platform: PlatformName) -> Vec<String> {
    let lists: &[&str] = match platform {
        PlatformName::Baremetal
        | PlatformName::Nutanix
        | PlatformName::OpenStack
        | PlatformName::VSphere => &["apiVIPs", "ingressVIPs"],
        PlatformName::Ovirt => &["api_vips", "ingress_vips"],
        PlatformName::Aws
        | PlatformName::Azure
        | PlatformName::External
        | PlatformName::Gcp
        | PlatformName::IbmCloud
        | PlatformName::None
        | PlatformName::PowerVs => &[],
    };
    lists
        .iter()
        .map(|list| format!("platform.{platform}.{list}"))
        .collect()
}

/// Returns whether the user runs the load balancer, instead of OpenShift.
pub(crate) fn is_balanced_by_user(draft: &Draft, at: &str) -> bool {
    draft.text(&format!("{at}.loadBalancer.type")) == "UserManaged"
}
