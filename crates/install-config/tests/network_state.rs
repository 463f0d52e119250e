//! Changes each value of a `networkConfig` in turn. The `nmstate` crate must not panic, which would
//! end the program, and each refusal must point into the `networkConfig`.

use install_config::{Context, Loaded};
use serde_json::{Value, json};

const PATH: &str = "platform.baremetal.hosts[0].networkConfig";

fn network() -> Value {
    let address = |ip: &str, length: u8| json!([{"ip": ip, "prefix-length": length}]);
    json!({
        "interfaces": [
            {"name": "a", "mac-address": "52:54:00:00:00:01", "ethtool": {"feature": {"rx-gro": true}, "ring": {"rx": 1}},
             "ethernet": {"sr-iov": {"total-vfs": 2, "vfs": [{"id": 0, "vlan-id": 4}]}}},
            {"name": "bond0", "type": "bond", "mtu": 9000, "copy-mac-from": "a",
             "link-aggregation": {"mode": "active-backup", "port": ["a", "b"], "options": {"primary": "a", "num_grat_arp": 1}}},
            {"name": "v", "type": "vlan", "vlan": {"base-iface": "bond0", "id": 4}},
            {"name": "br0", "type": "linux-bridge", "wait-ip": "ipv4",
             "bridge": {"port": [{"name": "v", "stp-priority": 1}], "options": {"stp": {"enabled": true, "max-age": 9}}},
             "ipv4": {"enabled": true, "address": address("10.0.0.21", 24)},
             "ipv6": {"enabled": true, "address": address("fd00::21", 64)}},
            {"name": "c", "state": "up", "ipv4": {"dhcp": true, "dhcp-client-id": "ll"},
             "802.1x": {"identity": "w", "eap-methods": ["md5"], "password": "p"}},
            {"name": "d", "type": "dummy", "ipv4": {"address": address("10.0.1.21", 32)}},
        ],
        "routes": {"config": [{"destination": "0.0.0.0/0", "next-hop-address": "10.0.0.1", "next-hop-interface": "br0", "metric": 1}]},
        "route-rules": {"config": [{"ip-from": "10.0.0.0/24", "route-table": 7}]},
        "dns-resolver": {"config": {"server": ["10.0.0.53", "fd00::53"], "search": ["example.com"]}},
    })
}

fn load(network: &Value) -> Loaded {
    let config = json!({
        "apiVersion": "v1", "baseDomain": "example.com", "metadata": {"name": "a"},
        "release": "4.21.0-okd-scos.11",
        "compute": [{"name": "worker", "replicas": 0}],
        "platform": {"baremetal": {
            "apiVIPs": ["10.0.0.5"], "ingressVIPs": ["10.0.0.6"],
            "hosts": [{"name": "m", "bootMACAddress": "52:54:00:00:00:01", "networkConfig": network},
                {"name": "n", "bootMACAddress": "52:54:00:00:00:02"},
                {"name": "o", "bootMACAddress": "52:54:00:00:00:03"}],
        }},
    });
    install_config::load(config.to_string().as_bytes(), &Context::new(".".as_ref()))
}

/// Returns the JSON pointer of each value inside `value`, which is at `pointer`.
fn pointers(value: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, child)| (key.clone(), child))
            .collect(),
        Value::Array(items) => (0..)
            .map(|index: u8| index.to_string())
            .zip(items)
            .collect(),
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for (key, child) in children {
        found.push(format!("{pointer}/{key}"));
        found.extend(pointers(child, &format!("{pointer}/{key}")));
    }
    found
}

#[test]
fn the_keyfiles_are_the_same_on_every_run() {
    let keyfiles = || {
        let loaded = load(&network());
        let config = loaded
            .config
            .unwrap_or_else(|| panic!("{:?}", loaded.errors));
        let host = &config.control_plane.unwrap().hosts[0];
        let files = host.network_state().unwrap().keyfiles.iter();
        Vec::from_iter(files.map(|file| file.text.clone()))
    };
    let first = keyfiles();
    assert_eq!(first.len(), 7);
    assert!((0..20).all(|_| keyfiles() == first));
}

#[test]
fn any_value_is_taken_or_refused_in_its_place() {
    let values = json!([
        null, "", "a", "br0", "é\n[x]", "::/999", "0.0.0.0", "absent", "down", 0, -1, 70000, 4294967295_u32, 1.5,
        false, [], [null], {}, {"a": []},
    ]);
    for pointer in pointers(&network(), "") {
        for value in values.as_array().unwrap() {
            let mut changed = network();
            *changed.pointer_mut(&pointer).unwrap() = value.clone();
            let loaded = load(&changed);
            for error in &loaded.errors {
                assert!(
                    error.field.starts_with(PATH),
                    "{pointer} = {value}: {error}"
                );
            }
            let hosts = loaded
                .config
                .into_iter()
                .flat_map(|config| config.control_plane.unwrap().hosts);
            for host in hosts.take(1) {
                assert!(
                    host.network_state().is_some(),
                    "{pointer} = {value} is dropped"
                );
            }
        }
    }
}
