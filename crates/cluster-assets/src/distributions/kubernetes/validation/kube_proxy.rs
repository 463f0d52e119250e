//! kube-proxy's rules for the fields of a KubeProxyConfiguration that depend on each other.

use crate::{foundation::amounts::seconds, shared::components::place::Located};
use asset_graph::Diagnostic;

pub(super) fn check(proxy: &Located) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    // kube-proxy reads the periods from the section that is named after its mode.
    let section = proxy.get(proxy.get("mode").text().unwrap_or("iptables"));
    let [period, least] = ["syncPeriod", "minSyncPeriod"].map(|name| section.get(name));
    let duration = |value: &Located| value.text().and_then(seconds).filter(|time| *time != 0.0);
    if duration(&least).unwrap_or(0.0) > duration(&period).unwrap_or(30.0) {
        let value = if duration(&least).is_some() {
            least
        } else {
            period
        };
        let problem = "would prevent kube-proxy from starting, because minSyncPeriod is greater \
            than syncPeriod";
        errors.push(value.error(problem, "change one of them; syncPeriod is 30s by default"));
    }
    let mode = proxy.get("detectLocalMode");
    for (name, field) in [
        ("BridgeInterface", "detectLocal.bridgeInterface"),
        ("InterfaceNamePrefix", "detectLocal.interfaceNamePrefix"),
    ] {
        if mode.value == name && !proxy.get(field).is_set() {
            errors.push(mode.error(format!("requires {field}"), "add it"));
        }
    }
    errors
}
