//! What the on-premises platforms share: virtual IP addresses (VIPs), and DNS inside the cluster.

use super::interface::Infrastructure;
use crate::foundation::{declare::node_file, json::overlay};
use asset_graph::Result;
use install_config::{Change, Config};
use serde_json::{Value, json};
use user_data::Node;

choices! {
    /// Who serves the DNS records of the API and the ingress: the cluster, or the user's DNS.
    pub(super) enum DnsRecords { Internal, External }
}

sections! {
    /// The fields that say who serves the VIPs and their DNS records.
    pub(super) struct VipSettings {
        pub(super) dns_records_type: Option<DnsRecords>,
        /// Whether OpenShift or the user balances the load. It is copied to the Infrastructure as
        /// it is.
        pub(super) load_balancer: Option<Value>,
    }
}

impl VipSettings {
    /// Returns the platform's status in the Infrastructure, or null if the config has no VIPs.
    pub(super) fn status(&self, config: &Config) -> Value {
        let platform = &config.platform;
        if platform.api_vips.is_empty() {
            return Value::Null;
        }
        let records = self.dns_records_type.unwrap_or(DnsRecords::Internal);
        let more = json!({
            "apiServerInternalIP": platform.api_vips.first(),
            "ingressIP": platform.ingress_vips.first(),
            "dnsRecordsType": config.release_has(Change::DnsRecordsType).then_some(records),
            "loadBalancer": self.load_balancer,
        });
        overlay(addresses(config), more)
    }

    /// Returns the spec and the status for a platform that also records its machine networks there.
    pub(super) fn infrastructure(&self, config: &Config, networks: &[String]) -> Infrastructure {
        let networks = json!({"machineNetworks": networks});
        Infrastructure {
            spec: overlay(addresses(config), networks.clone()),
            status: overlay(self.status(config), networks),
        }
    }
}

/// Returns the machine networks in CIDR notation.
pub(super) fn machine_networks(config: &Config) -> Vec<String> {
    config
        .networking
        .machine_network
        .iter()
        .map(|network| network.cidr.to_string())
        .collect()
}

/// Returns the Infrastructure's fields that list the VIPs.
fn addresses(config: &Config) -> Value {
    let platform = &config.platform;
    json!({"apiServerInternalIPs": platform.api_vips, "ingressIPs": platform.ingress_vips})
}

/// Makes the bootstrap host ask its local CoreDNS pod first, since only that resolves api-int.
pub(super) fn add_dns_prepender(node: &mut Node) -> Result<()> {
    let path = "/etc/NetworkManager/dispatcher.d/30-local-dns-prepender";
    node.file(path, 0o555, node_file("bootstrap/dns-prepender.sh")?);
    Ok(())
}

/// Adds the DNS prepender, and stops NetworkManager from writing `/etc/resolv.conf`.
/// `extra_settings` is appended to NetworkManager's config file.
pub(super) fn take_over_dns(node: &mut Node, extra_settings: &str) -> Result<()> {
    let settings = format!("[main]\nrc-manager=unmanaged\n{extra_settings}");
    node.file(
        "/etc/NetworkManager/conf.d/99-bootstrap.conf",
        0o644,
        settings,
    );
    add_dns_prepender(node)
}
