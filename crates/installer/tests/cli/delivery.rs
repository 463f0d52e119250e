//! Tests of the outputs that install the hosts, `live` and `ipxe`, and of the kernel arguments and
//! discs that a machine reads in its initramfs.

use crate::support::*;
use serde_json::{Value, json};
use std::{fs, os::unix::fs::PermissionsExt};

const LIVE: &str = "delivery/live.ign";
const HOST_LIST: &str = "/etc/installer/live/hosts.json";
const SERVED: &str = "pointerURL: http://198.51.100.2:8080/lab\n";
const IMAGES: &str = "bootArtifactsBaseURL: http://198.51.100.2/images/\n";

/// Returns a directory with the `openshift-live` example, under the name of the tests' shared identity.
fn example() -> Dir {
    let dir = Dir::openshift("openshift-live");
    dir.replace(CONFIG, "name: lab", "name: demo");
    dir
}

/// Returns a directory with that example, to which `more` and the ipxe output are
/// added.
fn with_ipxe(more: &str) -> Dir {
    let dir = example();
    dir.replace(CONFIG, "[live, ", "[live, ipxe, ansible, ");
    dir.append(CONFIG, more);
    dir
}

/// Returns a directory with a single node that has this `node` section, and with these lines added.
fn single_node(node: &str, more: &str) -> Dir {
    let dir = Dir::openshift("openshift");
    let host = format!("{{name: m, mac: '52:54:00:00:00:11', node: {node}}}");
    dir.replace(
        CONFIG,
        "replicas: 3",
        &format!("replicas: 1\n  hosts: [{host}]"),
    );
    dir.replace(CONFIG, "replicas: 2", "replicas: 0");
    dir.append(CONFIG, more);
    dir
}

/// Returns `hosts.json` of a live system's config.
fn host_list(dir: &Dir, path: &str) -> Value {
    dir.shipped(path)[HOST_LIST].parse().unwrap()
}

fn is_private(dir: &Dir, path: &str) -> bool {
    fs::metadata(dir.path(path)).unwrap().permissions().mode() & 0o077 == 0
}

#[test]
fn the_outputs_are_reproducible_and_as_secret_as_their_hosts() {
    let dir = with_ipxe(&[SERVED, IMAGES].concat());
    dir.ok("create ignition-configs");
    let first = dir.outputs();
    dir.shell("rm -r delivery state/cache.json; $installer create ignition-configs");
    assert!(dir.outputs() == first);
    for (path, expected) in [
        ("live.ign", true),
        ("ipxe/hosts/bootstrap.ign", true),
        ("ipxe/live/bootstrap.ign", true),
        ("ipxe/hosts/worker-0.ign", false),
        ("ipxe/live/worker-0.ign", false),
        ("ipxe/52-54-00-00-00-10.ipxe", false),
        ("dnsmasq.conf", false),
    ] {
        let found = is_private(&dir, &format!("delivery/{path}"));
        assert_eq!(found, expected, "{path}");
    }
    dir.replace(CONFIG, "//198.51.100.2:8080", "//me:secret@198.51.100.2");
    dir.ok("create ignition-configs");
    assert!(is_private(&dir, "delivery/ipxe/52-54-00-00-00-21.ipxe"));
    assert!(is_private(&dir, "delivery/dnsmasq.conf"));
}

#[test]
fn an_edit_of_a_hosts_file_and_of_its_network_is_installed() {
    let dir = with_ipxe(&[SERVED, IMAGES].concat());
    dir.ok("create ignition-configs");
    let mut edited = dir.json("hosts/worker-0.ign");
    edited["storage"]["files"]
        .as_array_mut()
        .unwrap()
        .push(json!({
            "path": "/etc/NetworkManager/system-connections/own.nmconnection",
            "mode": 0o600,
            "contents": {"source": "data:,by%20hand"},
        }));
    dir.write("hosts/worker-0.ign", format!("{edited:#}"));
    dir.ok("create ignition-configs");
    let own = dir.read("hosts/worker-0.ign");
    assert!(own.contains("by%20hand"));
    assert_eq!(dir.read("delivery/ipxe/hosts/worker-0.ign"), own);
    for path in [LIVE, "delivery/ipxe/live/worker-0.ign"] {
        assert_eq!(
            dir.shipped(path)["/etc/installer/live/hosts/worker-0.ign"],
            own
        );
        let list = host_list(&dir, path);
        let mut hosts = list["hosts"].as_array().unwrap().iter();
        let host = hosts.find(|host| host["name"] == "worker-0").unwrap();
        assert_eq!(host["macs"], json!(["52:54:00:00:00:21"]));
        assert_eq!(host["keyfiles"]["own.nmconnection"], "by hand");
        assert_eq!(list["clusterID"], dir.json("metadata.json")["clusterID"]);
    }
}

#[test]
fn the_bootstrap_host_leaves_both_outputs_once_the_cluster_is_installed() {
    let dir = with_ipxe(&[SERVED, IMAGES].concat());
    dir.shell("git init -q; $installer create ignition-configs");
    assert_eq!(host_list(&dir, LIVE)["isRunning"], false);
    dir.append(CONFIG, "installed: true\n");
    let printed = dir.ok("create ignition-configs").err;
    assert!(!printed.contains("secret-in-git"), "{printed}");
    assert_eq!(host_list(&dir, LIVE)["isRunning"], true);
    assert!(!dir.read(LIVE).contains("bootstrap.ign"));
    for path in [
        "52-54-00-00-00-10.ipxe",
        "live/bootstrap.ign",
        "hosts/bootstrap.ign",
    ] {
        assert!(!dir.path("delivery/ipxe").join(path).exists(), "{path}");
    }
}

#[test]
fn only_a_new_identity_makes_the_cluster_newer() {
    let dir = Dir::kubernetes(
        "outputs: [live]
compute:
- name: w
  node: {os: fedora-coreos, installDisk: /dev/sda}
  hosts: [{name: a, mac: '52:54:00:00:00:01'}]",
    );
    let time_after = |command: &str| {
        dir.shell(command);
        host_list(&dir, LIVE)["clusterTime"].as_i64().unwrap()
    };
    let first = time_after("$installer create user-data");
    let next_day = "INSTALLER_NOW=2030-01-02T00:00:00Z $installer";
    let rerun = format!("rm -r delivery state/cache.json; {next_day} create user-data");
    assert_eq!(time_after(&rerun), first);
    assert_eq!(
        time_after(&format!("{next_day} rotate --all")),
        first + 86400
    );
}

#[test]
fn ipxe_boots_the_streams_images_or_the_users_own() {
    let dir = with_ipxe(SERVED);
    dir.refuses(
        3,
        "create ignition-configs",
        &["installer pin", "bootArtifactsBaseURL"],
    );
    let file = |name| json!({"location": format!("https://os.test/{name}")});
    let pxe = json!({"kernel": file("k"), "initramfs": file("i"), "rootfs": file("r")});
    let artifacts = json!({"artifacts": {"metal": {"formats": {"pxe": pxe}}}});
    let stream = json!({"architectures": {"x86_64": artifacts}});
    dir.write("stream.json", stream.to_string());
    dir.shell("INSTALLER_STREAM=stream.json $installer create ignition-configs");
    let script = || dir.read("delivery/ipxe/52-54-00-00-00-21.ipxe");
    assert_eq!(
        script(),
        "#!ipxe\necho Booting the live system for worker-0\n\
         kernel https://os.test/k initrd=initramfs coreos.live.rootfs_url=https://os.test/r \
         ignition.firstboot ignition.platform.id=metal \
         ignition.config.url=http://198.51.100.2:8080/lab/live/worker-0.ign rd.neednet=1 \
         ifname=primary:52:54:00:00:00:21 \
         ip=198.51.100.21::198.51.100.1:255.255.255.0:worker-0:primary:none nameserver=198.51.100.2\n\
         initrd --name initramfs https://os.test/i\nboot\n"
    );
    dir.append(CONFIG, IMAGES);
    dir.ok("create ignition-configs");
    assert!(script().contains("kernel http://198.51.100.2/images/kernel-x86_64 "));
    assert!(
        !dir.read("manifests/cluster-config.yaml")
            .contains("/images")
    );
}

#[test]
fn a_lease_that_ipxe_may_not_get_is_warned_of() {
    let dir = with_ipxe(&[SERVED, IMAGES].concat());
    assert!(!dir.ok("validate").err.contains("incomplete-output"));
    let network = "{ethernets: {eno1: {}}, vlans: {v: {id: 40, link: eno1}}}";
    let host = format!("name: worker-1\n    interface: v\n    node: {{network: {network}}}");
    dir.replace(CONFIG, "name: worker-1", &host);
    dir.refuses(0, "validate", &["incomplete-output", "worker-1", "VLAN"]);
}

#[test]
fn a_url_cannot_run_a_command_of_ipxe_or_end_a_line_of_dnsmasq() {
    let dir = with_ipxe(&format!("{IMAGES}pointerURL: 'http://a.test/${{x}},\"'\n"));
    dir.ok("create ignition-configs");
    let script = dir.read("delivery/ipxe/52-54-00-00-00-21.ipxe");
    assert!(script.contains("=http://a.test/$%7Bx%7D,%22/live/worker-0.ign "));
    let line = "dhcp-boot=tag:ipxe,\"http://a.test/$%7Bx%7D,%22/boot.ipxe\"\n";
    assert!(dir.read("delivery/dnsmasq.conf").contains(line));
}

#[test]
fn a_live_config_that_does_not_fit_the_iso_is_refused() {
    let dir = example();
    dir.shell("head -c 200000 /dev/urandom >noise");
    let file = "files: [{path: /etc/noise, content: '{file://noise}'}]";
    dir.replace(
        CONFIG,
        "name: worker-0",
        &format!("name: worker-0\n    node: {{{file}}}"),
    );
    let causes = ["user-data-too-large", LIVE, "262144"];
    dir.refuses(3, "create ignition-configs", &causes);
    dir.ok("create ignition-configs --allow user-data-too-large");
}

#[test]
fn a_single_node_bootstraps_in_the_live_system_after_the_checks() {
    let dir = single_node("{rootDeviceHints: {serialNumber: S1}}", "outputs: [live]\n");
    dir.refuses(
        3,
        "create ignition-configs",
        &["single-node-ignition-config"],
    );
    dir.ok("create single-node-ignition-config");
    let files = dir.shipped(LIVE);
    let disk = &files["/etc/installer/single-node.env"];
    assert_eq!(disk, "INSTALLATION_DISK=/dev/installer-disk\n");
    assert!(files.contains_key("/etc/systemd/system/bootkube.service.d/00-live.conf"));
    assert!(!files.contains_key("/etc/systemd/system/installer-live.service"));
    assert_eq!(
        host_list(&dir, LIVE)["hosts"][0]["disk"],
        json!({"serialNumber": "S1"})
    );
}

#[test]
fn a_single_nodes_kernel_arguments_run_its_file_in_the_live_system() {
    let more = "outputs: [kernel-arguments]\nbootstrapInPlace: {installationDisk: /dev/sda}\n";
    let dir = single_node("{}", &[SERVED, more].concat());
    dir.ok("create single-node-ignition-config");
    let end = " ignition.firstboot ignition.platform.id=metal \
               ignition.config.url=http://198.51.100.2:8080/lab/hosts/m.ign\n";
    assert!(dir.read("delivery/m.kargs").ends_with(end));
}

#[test]
fn flatcar_gets_one_ip_argument_for_a_link_with_its_name_servers() {
    let dir = Dir::kubernetes(
        "outputs: [kernel-arguments]
compute:
- name: w
  hosts:
  - name: a
    addresses: [10.0.0.5/24, 10.0.0.6/24]
    nameservers: [10.0.0.1, 10.0.0.2, 10.0.0.3]
  - name: b
    node: {network: {ethernets: {eth0: {mtu: 1400, dhcp4: true, dhcp6: true}}}}",
    );
    dir.ok("create user-data");
    let arguments = |host: &str| {
        let line = dir.read(&format!("delivery/{host}.kargs"));
        let words = line
            .split_whitespace()
            .filter(|word| word.starts_with("ip="));
        Vec::from_iter(words.map(String::from))
    };
    assert_eq!(
        arguments("a"),
        ["ip=10.0.0.5:::255.255.255.0:a:e*:none:10.0.0.1:10.0.0.2"]
    );
    assert_eq!(arguments("b"), ["ip=::::b:eth0:any:1400"]);
}
