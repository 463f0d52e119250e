//! `userProvisionedDNS`: the user runs the DNS outside, and the cluster answers for its names inside.

use super::{
    cloud::PlatformData,
    facts::{Fact, Shape},
};
use asset_graph::Diagnostic;
use install_config::{Config, Lint};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::net::IpAddr;

const PUBLIC: &str = "apiLoadBalancerIPs";
const INTERNAL: &str = "apiIntLoadBalancerIPs";

choices! {
    enum Switch { Enabled, Disabled }
}

sections! {
    pub(super) struct UserDns {
        #[serde(rename = "userProvisionedDNS")]
        user_provisioned_dns: Option<Switch>,
    }
}

/// The facts are named as the Infrastructure's fields are.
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

    pub(super) fn needs_public_zone(&self, config: &Config) -> bool {
        config.is_openshift() && config.has_public_ingress() && !self.is_on()
    }

    /// They are optional, since the load balancers are often made after the manifests.
    pub(super) fn facts(&self) -> Vec<Fact> {
        if !self.is_on() {
            return Vec::new();
        }
        [PUBLIC, INTERNAL]
            .map(|key| Fact::optional(key, Shape::Addresses))
            .into()
    }

    pub(super) fn internal_addresses(&self, facts: &PlatformData) -> Vec<IpAddr> {
        let balancers: Balancers = facts.read().unwrap_or_default();
        balancers.internal.unwrap_or_default()
    }

    pub(super) fn load_balancer_config(&self, facts: &PlatformData) -> Value {
        if !self.is_on() {
            return json!({"dnsType": "PlatformDefault"});
        }
        let known = facts
            .read::<Balancers>()
            .ok()
            .filter(|own| own.internal.is_some());
        json!({"dnsType": "ClusterHosted", "clusterHosted": known})
    }

    /// `command` lists the addresses of the cloud's load balancers.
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
            "needs the addresses of the API's load balancers, or the bootstrap never ends",
            format!(
                "before you boot, add what `{command}` shows to platform-facts.yaml, and rerun: \
                 {platform}: {{{PUBLIC}: [...], {INTERNAL}: [...]}}"
            ),
        );
        Some(warning.in_field(format!("platform.{platform}.userProvisionedDNS")))
    }
}
