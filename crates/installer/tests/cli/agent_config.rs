//! Hosts from `agent-config.yaml` and from `platform.baremetal.hosts`.

mod baremetal;
mod networks;

use crate::support::{CONFIG, Dir};
use serde_json::{Value, json};

const AGENT: &str = "agent-config.yaml";
const CREATE: &str = "create ignition-configs";
const PROFILES: &str = "/etc/NetworkManager/system-connections";

/// Three hosts: one with a static address, one with a VLAN on a bond, and one with only a card.
const HOSTS: &str = "\
apiVersion: v1beta1
kind: AgentConfig
metadata: {name: demo}
rendezvousIP: 198.51.100.21
minimalISO: true
hosts:
- hostname: a
  interfaces:
  - {name: eno1, macAddress: 52:54:00:00:00:01}
  networkConfig:
    interfaces:
    - name: eno1
      type: ethernet
      state: up
      mac-address: 52:54:00:00:00:01
      ipv4:
        enabled: true
        address:
        - ip: 198.51.100.21
          prefix-length: 24
    dns-resolver: {config: {server: [198.51.100.53]}}
    routes:
      config:
      - destination: 0.0.0.0/0
        next-hop-address: 198.51.100.1
        next-hop-interface: eno1
        table-id: 254
- hostname: b
  role: worker
  rootDeviceHints: {serialNumber: S2}
  interfaces:
  - {name: left, macAddress: 52:54:00:00:00:0A}
  - {name: right, macAddress: 52:54:00:00:00:0B}
  networkConfig:
    interfaces:
    - name: bond0
      type: bond
      mtu: 9000
      link-aggregation: {mode: 802.3ad, port: [left, right], options: {miimon: '140'}}
    - name: bond0.40
      type: vlan
      vlan: {base-iface: bond0, id: 40}
      ipv4: {enabled: true, address: [{ip: 198.51.100.22, prefix-length: 24}]}
    routes: {config: [{destination: 0.0.0.0/0, next-hop-address: 198.51.100.1, next-hop-interface: bond0.40}]}
- interfaces:
  - {name: eno1, macAddress: 52:54:00:00:00:03}
";

/// Returns a directory with the `baremetal` example, followed by `more`, and with [`HOSTS`].
fn with_agent_config(more: &str) -> Dir {
    let dir = Dir::openshift("baremetal");
    dir.append(CONFIG, more);
    dir.write(AGENT, HOSTS);
    dir
}

/// Returns a directory with the `baremetal` example, whose platform lists five machines. Each has a
/// management controller, and the first has the fields in `first` too.
fn with_baremetal_hosts(first: &str) -> Dir {
    let dir = Dir::openshift("baremetal");
    let mut hosts = String::from("    hosts:\n");
    for number in 1..=5 {
        let more = if number == 1 { first } else { "" };
        hosts += &format!(
            "    - {{name: m{number}, bootMACAddress: '52:54:00:00:01:0{number}', \
             bmc: {{address: 'ipmi://192.0.2.{number}', username: u, password: p}}, {more}}}\n"
        );
    }
    dir.replace(CONFIG, "    apiVIPs:", &format!("{hosts}    apiVIPs:"));
    dir
}

/// Returns `NAME=ROLE` for each host in `inventory.json`, sorted.
fn roles(dir: &Dir) -> String {
    let inventory = dir.json("inventory.json");
    let hosts = inventory["hosts"].as_object().unwrap().iter();
    let role =
        |(name, host): (&String, &Value)| format!("{name}={}", host["role"].as_str().unwrap());
    Vec::from_iter(hosts.map(role)).join(" ")
}

/// Asserts that another run leaves every generated file as it is.
#[track_caller]
fn assert_no_file_changes(dir: &Dir) {
    assert_eq!(dir.ok("diff").out, "");
}

fn keyfile(dir: &Dir, host: &str, link: &str) -> String {
    dir.shipped(&format!("hosts/{host}.ign"))[&format!("{PROFILES}/{link}.nmconnection")].clone()
}

#[test]
fn the_hosts_reach_their_files_and_the_outputs() {
    let dir = with_agent_config("outputs: [kernel-arguments, dnsmasq]\n");
    dir.ok(CREATE);
    assert_eq!(roles(&dir), "52-54-00-00-00-03=master a=master b=worker");
    let card = keyfile(&dir, "a", "eno1");
    for line in [
        "\nmac-address=52:54:00:00:00:01\n",
        "=198.51.100.21/24\n",
        "=0.0.0.0/0,198.51.100.1,",
        "dns=198.51.100.53;",
    ] {
        assert!(card.contains(line), "{line} in {card}");
    }
    assert!(!card.contains("interface-name") && !card.contains("cloned"));
    assert!(keyfile(&dir, "b", "right").contains("mac-address=52:54:00:00:00:0b"));

    let arguments = dir.read("delivery/b.kargs");
    for word in [
        "ifname=nic1:52:54:00:00:00:0b",
        "bond=bond0:nic0,nic1:mode=802.3ad,miimon=140:9000",
        "vlan=bond0.40:bond0",
        "ip=198.51.100.22::198.51.100.1:255.255.255.0:b:bond0.40:none",
    ] {
        assert!(arguments.contains(word), "{word} in {arguments}");
    }
    // Any of the cards of a host without a network may be the one that is connected.
    assert!(
        !dir.read("delivery/52-54-00-00-00-03.kargs")
            .contains("ifname")
    );
    let leases = dir.read("delivery/dnsmasq.conf");
    assert!(
        leases.contains("dhcp-host=52:54:00:00:00:01,set:demo-0,198.51.100.21,a.demo.example.com")
    );
}

#[test]
fn the_rendezvous_host_is_the_first_to_become_a_master() {
    let dir = with_agent_config("");
    dir.replace(CONFIG, "replicas: 3", "replicas: 1");
    dir.replace(
        CONFIG,
        "  baremetal:\n    apiVIPs: [198.51.100.5]\n    ingressVIPs: [198.51.100.7]",
        "  none: {}",
    );
    dir.replace(AGENT, "  role: worker\n", "");
    dir.replace(
        AGENT,
        "rendezvousIP: 198.51.100.21",
        "rendezvousIP: 198.51.100.22",
    );
    dir.ok(CREATE);
    assert_eq!(roles(&dir), "52-54-00-00-00-03=worker a=worker b=master");
}

#[test]
fn the_clusters_copy_of_the_config_stays_as_it_is() {
    const COPY: &str = "manifests/cluster-config.yaml";
    let dir = Dir::openshift("baremetal");
    dir.ok("create manifests");
    let before = dir.read(COPY);
    let more =
        "additionalNTPSources: [ntp.example.com]\nbootArtifactsBaseURL: http://198.51.100.2/\n";
    dir.write(AGENT, format!("{HOSTS}{more}"));
    dir.ok("create manifests");
    assert_eq!(dir.read(COPY), before);
    dir.shell("grep -rq /etc/chrony.conf manifests openshift");
}

#[test]
fn live_finds_a_host_by_each_of_its_cards_and_takes_its_hints_over_the_pools_disk() {
    let dir = with_agent_config("outputs: [live]\n");
    dir.refuses(3, CREATE, &["controlPlane.node.installDisk"]);
    for pool in ["  name: master\n", "- name: worker\n"] {
        dir.replace(
            CONFIG,
            pool,
            &format!("{pool}  node: {{installDisk: /dev/vdz}}\n"),
        );
    }
    dir.ok(CREATE);
    let shipped = dir.shipped("delivery/live.ign").into_values();
    let list = Vec::from_iter(shipped.filter(|text| text.contains("52:54:00:00:00:0b"))).concat();
    assert!(
        list.contains("52:54:00:00:00:0a") && list.contains("S2"),
        "{list}"
    );
    assert_eq!(list.matches("/dev/vdz").count(), 2, "{list}");
}

#[test]
fn status_names_the_file_and_a_change_reaches_only_its_host() {
    let dir = with_agent_config("");
    dir.ok(CREATE);
    assert_no_file_changes(&dir);
    dir.replace(AGENT, "198.51.100.53", "198.51.100.54");
    let status = dir.ok("status").out;
    assert!(
        status.contains("agent-config.yaml (hosts[0] changed)"),
        "{status}"
    );
    assert!(
        status.contains("hosts/a.ign") && !status.contains("hosts/b.ign"),
        "{status}"
    );
}

#[test]
fn the_file_may_be_saved_in_any_usual_way() {
    let dir = with_agent_config("");
    dir.ok(CREATE);
    let windows = format!("\u{feff}---\n{HOSTS}").replace('\n', "\r\n");
    let utf16 = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [windows.as_bytes(), &utf16] {
        dir.write(AGENT, bytes);
        assert_no_file_changes(&dir);
    }
    dir.shell("mv agent-config.yaml agent-config.yml");
    dir.refuses(3, CREATE, &["agent-config.yml: is ignored"]);
}

#[test]
fn another_distribution_leaves_the_file_alone() {
    let dir = Dir::kubernetes("kubernetes: {endpoint: api.example.com}");
    dir.write(AGENT, "server: some other program's");
    dir.ok("validate");
}

#[test]
fn each_fault_is_reported_at_its_line() {
    let dir = with_agent_config("");
    let in_card = |key: &str| format!("state: up\n      {key}");
    for (old, new, line, problem) in [
        ("v1beta1", "v2", 1, "is not one of the allowed values"),
        ("minimalISO", "minimalIOS", 5, "did you mean minimalISO?"),
        (
            "hostname: b",
            "hostname: a",
            28,
            "is the same as agent-config.hosts[0].hostname",
        ),
        (
            "hostname: b",
            "hostname: B",
            28,
            "is not a lower-case DNS name",
        ),
        ("role: worker", "role: infra", 29, "is not a role"),
        (
            "role: worker",
            "role: arbiter",
            29,
            "a pool that the cluster does not have",
        ),
        (
            "role: worker",
            "bmc: {password: hunter2}",
            29,
            "no BareMetalHost objects",
        ),
        (
            "00:0B",
            "00:01",
            33,
            "is the same as agent-config.hosts[0].interfaces[0].macAddress",
        ),
        ("00:0B", "0B", 33, "is not a MAC address"),
        (
            "ip: 198.51.100.22",
            "ip: 198.51.100.21",
            43,
            "is the same as agent-config.hosts[0].networkConfig.interfaces[0].ipv4.address[0].ip",
        ),
        (
            "ip: 198.51.100.22",
            "ip: 198.51.100.255",
            43,
            "is the first or last address of",
        ),
        (
            "[198.51.100.53]",
            "[172.30.0.53]",
            21,
            "overlaps the service network",
        ),
        (
            "[198.51.100.53]",
            "['2001:db8::53']",
            21,
            "no enabled interface has an address",
        ),
        (
            "prefix-length: 24\n",
            "prefix-length: 300\n",
            19,
            "a prefix-length that is valid",
        ),
        (
            "enabled: true\n",
            "enabled: false\n",
            18,
            "has no effect with enabled: false",
        ),
        (
            "type: ethernet",
            "type: macsec",
            13,
            "is not one of the allowed values",
        ),
        (
            "state: up",
            &in_card("dispatch: {post-activation: reboot}"),
            15,
            "an NMState setting that the installer does not support",
        ),
        (
            "state: up",
            &in_card("ethernet: {speed: 1000}"),
            15,
            "auto-negotiation: false",
        ),
        (
            "state: up",
            &in_card("ethtool: {feature: {tso2: true}}"),
            12,
            "is rejected by NMState",
        ),
        (
            "state: up",
            &in_card("ethtool: {feature: [1]}"),
            12,
            "is rejected by NMState",
        ),
        (
            "state: up",
            &in_card("802.1x: {password: hunter2, typo: 1}"),
            15,
            "an NMState setting that the installer does not support",
        ),
        (
            "destination: 0.0.0.0/0\n",
            "destination: 10.0.0.0/99\n",
            24,
            "is not a valid address",
        ),
        (
            "interface: eno1",
            "interface: eno2",
            26,
            "is not one of the interfaces",
        ),
        (
            "miimon: '140'",
            "primary: left",
            39,
            "applies only with mode: active-backup",
        ),
        (
            "[left, right]",
            "[left, left]",
            39,
            "is already a port of bond0",
        ),
        (
            "base-iface: bond0,",
            "base-iface: bond0.40,",
            40,
            "depends on itself",
        ),
        (
            "name: bond0.40",
            "name: ../../bond0.40",
            40,
            "is not a valid interface name",
        ),
    ] {
        assert!(HOSTS.contains(old), "{old}");
        dir.write(AGENT, HOSTS.replacen(old, new, 1));
        let message = dir.refuses(3, "validate", &[&format!("{AGENT}:{line}: "), problem]);
        assert!(!message.contains("hunter2"), "{message}");
    }
}

#[test]
fn a_host_that_is_described_twice_is_an_error() {
    let twice = "describes the same machine as";
    for host in [
        "{name: a.demo.example.com}",
        "{name: z, mac: 52-54-00-00-00-0B}",
    ] {
        let dir = with_agent_config("");
        dir.replace(
            CONFIG,
            "- name: worker\n",
            &format!("- name: worker\n  hosts: [{host}]\n"),
        );
        dir.refuses(
            3,
            CREATE,
            &["agent-config.yaml:", twice, "compute[0].hosts[0]"],
        );
    }
    let dir = with_baremetal_hosts("networkConfig: {interfaces: [{name: eno1}]}");
    dir.write(AGENT, HOSTS.replace("hostname: a", "hostname: m1"));
    dir.refuses(
        3,
        CREATE,
        &[
            "platform.baremetal.hosts[0].networkConfig",
            twice,
            "agent-config.hosts[0]",
        ],
    );
}

#[test]
fn agent_create_says_what_to_do_instead() {
    Dir::empty().refuses(
        2,
        "agent create image --dir .",
        &["outputs: [live]", "bootstrapHost"],
    );
}

#[test]
fn a_host_needs_a_role_if_the_cluster_was_installed_without_the_file() {
    let dir = Dir::openshift("baremetal");
    dir.ok(CREATE);
    dir.append(CONFIG, "installed: true\n");
    dir.write(AGENT, HOSTS);
    dir.refuses(3, CREATE, &["agent-config.hosts[0].role: is required"]);
}

#[test]
fn a_clone_that_lacks_the_ignored_file_keeps_its_hosts() {
    let dir = with_agent_config("");
    let login = "802.1x: {identity: a, eap-methods: [md5], password: hunter2hunter2}";
    dir.replace(AGENT, "state: up", &format!("state: up\n      {login}"));
    dir.shell(
        "git init -q; $installer create ignition-configs; git check-ignore agent-config.yaml",
    );
    dir.append(CONFIG, "installed: true\n");
    dir.ok(CREATE);
    dir.shell("rm agent-config.yaml state/cache.json");
    dir.refuses(3, CREATE, &["secret-deleted", AGENT]);
    dir.ok(&format!("{CREATE} --allow secret-deleted"));
    assert!(!dir.path("hosts/a.ign").exists());
}

#[test]
fn a_short_and_a_full_name_are_one_host() {
    let dir = with_agent_config("");
    dir.replace(AGENT, "hostname: b", "hostname: a.demo.example.com");
    dir.refuses(3, CREATE, &["agent-config.yaml:28", "another spelling"]);
}
