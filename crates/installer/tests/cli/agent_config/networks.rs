//! The hosts' `networkConfig`, in NMState. `hack/consumers/test_nmstate.py` gives the keyfiles to
//! NetworkManager.

use super::*;

/// Returns a directory in which the host `a`, with the cards `eno1` and `eno2`, has these interfaces.
fn with_interfaces(interfaces: &str) -> Dir {
    let dir = with_agent_config("");
    let cards = "{name: eno1, macAddress: '52:54:00:00:00:01'}, {name: eno2, macAddress: '52:54:00:00:00:02'}";
    let host = format!(
        "{{hostname: a, interfaces: [{cards}], networkConfig: {{interfaces: [{interfaces}]}}}}"
    );
    dir.write(AGENT, format!("apiVersion: v1beta1\nhosts: [{host}]\n"));
    dir
}

#[test]
fn a_bridge_passes_tagged_frames() {
    let dir = with_interfaces(
        "{name: br0, type: linux-bridge, bridge: {port: [{name: eno1}]}, ipv4: {dhcp: true}}",
    );
    dir.ok(CREATE);
    assert!(keyfile(&dir, "a", "br0").contains("\nvlan-filtering=false\n"));
}

#[test]
fn a_static_address_of_another_network_is_not_the_nodes_beside_dhcp() {
    let storage = "{name: eno1, ipv4: {address: [{ip: 10.9.0.5, prefix-length: 24}]}}";
    let dir = with_interfaces(&format!("{storage}, {{name: eno2, ipv4: {{dhcp: true}}}}"));
    let backup = "{destination: 0.0.0.0/0, next-hop-address: 10.9.0.1, next-hop-interface: eno1, metric: 900}";
    dir.replace(
        AGENT,
        "networkConfig: {",
        &format!("networkConfig: {{routes: {{config: [{backup}]}}, "),
    );
    dir.ok(CREATE);
    let host = &dir.json("inventory.json")["hosts"]["a"];
    assert_eq!(host["addresses"], json!([]));
    assert_eq!(host["mac"], "52:54:00:00:00:02");
    assert!(keyfile(&dir, "a", "eno1").contains("=10.9.0.5/24\n"));
}

#[test]
fn what_nmstatectl_prints_of_a_card_is_taken_under_any_name() {
    let dir = with_interfaces(
        "{name: eth0, mac-address: '52:54:00:00:00:02', ipv4: {dhcp: true}, ipv6: {enabled: false, dhcp: true}, \
          ethernet: {auto-negotiation: true, speed: 1000, duplex: full}}",
    );
    dir.append(CONFIG, "outputs: [kernel-arguments]\n");
    dir.ok(CREATE);
    let profile = keyfile(&dir, "a", "eth0");
    assert!(profile.contains("\nmac-address=52:54:00:00:00:02\n"));
    for unwanted in ["interface-name", "cloned", "speed=1000"] {
        assert!(!profile.contains(unwanted), "{profile}");
    }
    assert!(dir.read("delivery/a.kargs").ends_with(":dhcp\n"));
}

#[test]
fn a_network_that_would_not_come_up_is_refused() {
    let bridge = |section| {
        format!("{{name: br0, type: linux-bridge, ipv4: {{dhcp: true}}, bridge: {section}}}")
    };
    for (interfaces, problem) in [
        (
            "{name: eno1, ipv4: {enabled: true}}, {name: eno2}".into(),
            "gives no interface an address",
        ),
        (
            bridge("{options: {group-forward-mask: 4}}"),
            "three lowest bits",
        ),
        (
            bridge("{port: [{name: eno1}, {name: eno2, stp-priority: 128}]}"),
            "port[1].stp-priority: must be from 0 to 63",
        ),
        ("{name: 'sriov:eno1:0'}".into(), "virtual function"),
    ] {
        with_interfaces(&interfaces).refuses(3, "validate", &[problem]);
    }
}

#[test]
fn only_the_outputs_without_keyfiles_refuse_a_bridge() {
    for output in [
        "kernel-arguments",
        "guestinfo",
        "nocloud",
        "ipxe",
        "dnsmasq",
    ] {
        let dir = with_agent_config(&format!("outputs: [{output}]\n"));
        dir.replace(AGENT, "type: vlan", "type: linux-bridge");
        dir.replace(
            AGENT,
            "vlan: {base-iface: bond0, id: 40}",
            "bridge: {port: [{name: bond0}]}",
        );
        if output == "dnsmasq" {
            dir.ok(CREATE);
            assert!(keyfile(&dir, "b", "bond0").contains("slave-type=bridge"));
            assert!(
                dir.read("delivery/dnsmasq.conf")
                    .contains("dhcp-host=52:54:00:00:00:0a,")
            );
        } else {
            let problem = format!("the {output} output does not support a bridge");
            dir.refuses(3, CREATE, &["agent-config.yaml:41: ", &problem]);
        }
    }
}

#[test]
fn a_password_makes_the_files_that_hold_it_secret() {
    let login = "802.1x: {identity: a, eap-methods: [md5], password: hunter2hunter2}";
    let of_agent = with_agent_config("");
    of_agent.replace(AGENT, "state: up", &format!("state: up\n      {login}"));
    let of_platform = with_baremetal_hosts(&format!(
        "networkConfig: {{interfaces: [{{name: eno1, {login}}}]}}"
    ));
    for (dir, host) in [(of_agent, "a"), (of_platform, "m1")] {
        dir.ok("create manifests");
        dir.ok(CREATE);
        assert!(keyfile(&dir, host, "eno1").contains("password=hunter2hunter2\n"));
        assert_eq!(dir.shell(&format!("stat -c %a hosts/{host}.ign")), "600\n");
        let public = "find . -type f -perm /044 ! -name '*-config.yaml' -o -perm /044 -name cluster-config.yaml";
        assert_eq!(
            dir.shell(&format!("{public} | xargs grep -l hunter2 || true")),
            ""
        );
        assert!(!dir.ok("show config").out.contains("hunter2"));
        assert!(
            !dir.read("manifests/cluster-config.yaml")
                .contains("hunter2")
        );
    }
}
