//! Supports the config's `userProvisionedDNS` on AWS, Azure and GCP.
//!
//! When that is enabled, the cluster makes no records in the cloud's DNS. The user's DNS serves the
//! cluster's names to the outside, and the cluster resolves them for its own nodes.

use super::{
    cloud::PlatformData,
    facts::{Fact, Shape},
};
use asset_graph::Diagnostic;
use install_config::{Config, Lint};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::net::IpAddr;

/// The key in `platform-facts.yaml` for the addresses of the API's public load balancer.
const PUBLIC: &str = "apiLoadBalancerIPs";
/// The key in `platform-facts.yaml` for the addresses of the API's internal load balancer.
const INTERNAL: &str = "apiIntLoadBalancerIPs";

choices! {
    /// The config's `userProvisionedDNS`. `Enabled` means that the user, not the cloud's DNS,
    /// serves the cluster's names.
    enum Switch { Enabled, Disabled }
}

sections! {
    /// The config field `userProvisionedDNS`, which says whether the user, not the cloud's DNS,
    /// serves the cluster's names. AWS, Azure and GCP include it with `#[serde(flatten)]`.
    pub(super) struct UserDns {
        #[serde(rename = "userProvisionedDNS")]
        user_provisioned_dns: Option<Switch>,
    }
}

/// The IP addresses of the API's load balancers. The same keys are used to read them from
/// `platform-facts.yaml` and to write them to OpenShift's Infrastructure object.
#[derive(Default, Serialize, Deserialize)]
struct Balancers {
    #[serde(rename = "apiLoadBalancerIPs")]
    public: Option<Vec<IpAddr>>,
    #[serde(rename = "apiIntLoadBalancerIPs")]
    internal: Option<Vec<IpAddr>>,
}

impl UserDns {
    pub(super) fn is_on(&self) -> bool {
        self.user_provisioned_dns == Some(Switch::Enabled)
    }

    /// Returns whether the cluster makes records in a public zone of the cloud's DNS.
    pub(super) fn needs_public_zone(&self, config: &Config) -> bool {
        config.is_openshift() && config.has_public_ingress() && !self.is_on()
    }

    /// Lists the values to read from `platform-facts.yaml`: the addresses of the API's load
    /// balancers, or nothing if `userProvisionedDNS` is off. The addresses are optional, since the
    /// load balancers are often made after the manifests.
    pub(super) fn facts(&self) -> Vec<Fact> {
        if !self.is_on() {
            return Vec::new();
        }
        [PUBLIC, INTERNAL]
            .map(|key| Fact::optional(key, Shape::Addresses))
            .into()
    }

    /// Returns the IP addresses of the API's internal load balancer from `platform-facts.yaml`, or
    /// an empty list if the file lacks them.
    pub(super) fn internal_addresses(&self, facts: &PlatformData) -> Vec<IpAddr> {
        let balancers: Balancers = facts.read().unwrap_or_default();
        balancers.internal.unwrap_or_default()
    }

    /// Returns `cloudLoadBalancerConfig` for OpenShift's Infrastructure object. It says whether the
    /// cloud's DNS or the cluster resolves the API's names, and in the second case to which
    /// addresses, if known.
    pub(super) fn load_balancer_config(&self, facts: &PlatformData) -> Value {
        if !self.is_on() {
            return json!({"dnsType": "PlatformDefault"});
        }
        let known = facts
            .read::<Balancers>()
            .ok()
            .filter(|balancers| balancers.internal.is_some());
        json!({"dnsType": "ClusterHosted", "clusterHosted": known})
    }

    /// Returns a warning if `userProvisionedDNS` is on but `platform-facts.yaml` lacks the
    /// addresses of the API's internal load balancer. `command` is the cloud CLI command that lists
    /// them.
    pub(super) fn missing_facts(
        &self,
        facts: &PlatformData,
        platform: &str,
        command: &str,
    ) -> Option<Diagnostic> {
        if !self.is_on() || !self.internal_addresses(facts).is_empty() {
            return None;
        }
        let warning = Lint::OwnDnsWithoutAddresses.warning(
            "requires the addresses of the API load balancers; without them the bootstrap fails \
             immediately",
            format!(
                "before you boot, add the addresses from `{command}` to platform-facts.yaml, as \
                 `{platform}: {{{PUBLIC}: [...], {INTERNAL}: [...]}}`, then run `installer \
                 create`"
            ),
        );
        Some(warning.in_field(format!("platform.{platform}.userProvisionedDNS")))
    }
}
