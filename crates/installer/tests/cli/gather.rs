//! Tests of `gather bootstrap`, with a stand-in for ssh. `hack/e2e` runs it against booted hosts.

use crate::{import::upstream_directory, support::*};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use std::{fs, os::unix::fs::PermissionsExt};

/// Stands in for ssh. A host is a folder in `remote/`, whose files it sends. It adds its arguments
/// and the content of each key to `remote/calls`.
const SSH: &str = r#"#!/bin/bash
[[ $1 != -G ]] || exit 0
host=${*: -2:1}
echo "${*:1:$#-1}" >>remote/calls
for word; do [[ $word != IdentityFile=* ]] || cat "$(tr -d '"' <<<"${word#*=}")" >>remote/calls; done
if [[ -e remote/$host.error ]]; then cat "remote/$host.error" >&2; exit 255; fi
if [[ ! -d remote/$host ]]; then echo "connect to host $host port 22: No route to host" >&2; exit 255; fi
echo installer-script-starts; echo installer-script-starts >&2
tar -C "remote/$host" -cz .
[[ ! -e remote/$host.hangs ]] || exec sleep 600
"#;
const RECORD: &str = r#"[{"phase": "stage start", "stage": "pull"},
    {"phase": "stage end", "stage": "pull", "result": "failure", "errorMessage": "\u001b[2Jno way for Tr0ub4dor"}]"#;

fn gather(dir: &Dir, status: i32, arguments: &str) -> String {
    dir.write("remote/ssh", SSH);
    let script = format!(
        "chmod +x remote/ssh; PATH=$PWD/remote:$PATH exec $installer gather bootstrap {arguments}"
    );
    expect(status, dir.program("bash").args(["-c", &script])).err
}

/// Returns the text of one file of the directory's only bundle.
fn in_bundle(dir: &Dir, path: &str) -> String {
    dir.shell(&format!(
        "tar -xzOf log-bundle-*.tar.gz --wildcards 'log-bundle-*/{path}' | gzip -dcf"
    ))
}

#[test]
fn the_bundle_has_each_host_that_answers_and_the_report_ends_with_the_stage() {
    let dir = Dir::openshift("openshift");
    dir.append(
        CONFIG,
        "proxy: {httpProxy: 'http://me:Tr0ub4dor@proxy.example.com:3128'}\n",
    );
    dir.ok("create ignition-configs");
    dir.shell("git init -q; rm .gitignore");
    let password = dir.read("auth/kubeadmin-password");
    dir.write("remote/boot/services/release-image.json", RECORD);
    dir.write(
        "remote/boot/journals/journal.log",
        format!("was {password} then"),
    );
    dir.write("remote/boot/failed-units.txt", "none");
    dir.write("remote/slow/journals/kubelet.log", "so far");
    dir.write("remote/slow.hangs", "");

    let printed = gather(
        &dir,
        0,
        "--bootstrap boot --master '[2001:db8::1] slow' --timeout 5s",
    );
    let end =
        "On boot, release-image.service has failed at stage pull:\n  [2Jno way for (secret)\n";
    assert!(printed.ends_with(end), "{printed}");
    assert_eq!(
        in_bundle(&dir, "bootstrap/journals/journal.log.gz"),
        "was (secret) then"
    );
    assert_eq!(in_bundle(&dir, "failed-units.txt"), "none");
    assert!(
        in_bundle(&dir, "control-plane/2001:db8::1/gather-error.txt").contains("No route to host")
    );
    assert!(in_bundle(&dir, "control-plane/slow/gather-error.txt").contains("within 5 s"));
    assert_eq!(
        in_bundle(&dir, "control-plane/slow/journals/kubelet.log"),
        "so far"
    );

    let name = dir.shell("printf %s log-bundle-*");
    assert_eq!(
        fs::metadata(dir.path(&name)).unwrap().permissions().mode() & 0o777,
        0o600
    );
    dir.shell("git check-ignore log-bundle-*");
    let calls = dir.read("remote/calls");
    assert!(calls.contains("ProxyCommand=ssh") && !calls.contains("StrictHostKeyChecking"));
    assert!(!dir.ok("create ignition-configs").err.contains("log-bundle"));
    dir.shell("rm -r .git; git init -q; git check-ignore log-bundle-*");
}

#[test]
fn masters_that_are_not_named_are_those_that_have_joined() {
    let node = |role: &str, address: &str| {
        json!({"metadata": {"labels": {format!("node-role.kubernetes.io/{role}"): ""}},
            "status": {"addresses": [{"type": "InternalIP", "address": address}]}})
    };
    let nodes = [
        node("master", "198.51.100.11"),
        node("master", "-V"),
        node("worker", "198.51.100.21"),
    ];
    let dir = Dir::empty();
    dir.write(
        "remote/a/resources/nodes.json",
        json!({"items": nodes}).to_string(),
    );
    dir.write("remote/198.51.100.11/failed-units.txt", "none");
    gather(&dir, 0, "--bootstrap a");
    assert_eq!(
        in_bundle(&dir, "control-plane/198.51.100.11/failed-units.txt"),
        "none"
    );
    let calls = dir.read("remote/calls");
    assert_eq!(calls.lines().count(), 2, "{calls}");
    assert!(calls.ends_with(":%p' -- a -- 198.51.100.11\n"), "{calls}");
}

#[test]
fn a_single_node_is_its_own_bootstrap_host() {
    let dir = Dir::empty();
    dir.write(
        CONFIG,
        "{apiVersion: v1, baseDomain: example.com, metadata: {name: one}, platform: {none: {}}, \
        pullSecret: '{file://absent}', bootstrapInPlace: {installationDisk: /dev/sda}, \
        networking: {machineNetwork: [{cidr: 198.51.100.0/24}]}, compute: [{name: worker, replicas: 0}], \
        controlPlane: {name: master, replicas: 1, hosts: [{name: one, addresses: [198.51.100.11/24], \
            gateway: 198.51.100.1, nameservers: [198.51.100.1]}]}}",
    );
    dir.write("remote/198.51.100.11/services/release-image.json", RECORD);
    gather(&dir, 0, "");
    assert_eq!(
        in_bundle(&dir, "bootstrap/services/release-image.json"),
        RECORD
    );
}

#[test]
fn the_listed_hosts_are_known_wherever_the_release_comes_from() {
    let dir = Dir::openshift("openshift");
    dir.append(
        CONFIG,
        "osImageStream: rhel-10
featureSet: TechPreviewNoUpgrade
bootstrapHost: {name: boot, addresses: [198.51.100.10/24], gateway: 198.51.100.1, nameservers: [198.51.100.1]}\n",
    );
    dir.write("remote/198.51.100.10/services/release-image.json", RECORD);
    let mut create = dir.command("create manifests");
    expect(0, create.env("INSTALLER_RELEASE", "5.0.1"));
    gather(&dir, 0, "");

    let image = format!("r.example.com/ocp@sha256:{}", "1".repeat(64));
    let pin = json!({"image": image, "version": "5.0.2", "architecture": "amd64"});
    dir.write("release.json", pin.to_string());
    dir.append(CONFIG, "release: 5.0.1\n");
    gather(&dir, 0, "");
}

#[test]
fn with_nothing_gathered_each_cause_has_its_fix_and_no_file_is_left() {
    let dir = Dir::empty();
    assert!(gather(&dir, 2, "").contains("--bootstrap ADDRESS"));
    assert!(gather(&dir, 2, "--bootstrap core@a").contains("neither an IP address"));
    assert!(gather(&dir, 1, "--bootstrap a --key none").contains("cannot read the key none"));
    let changed = "REMOTE HOST IDENTIFICATION HAS CHANGED!\nOffending ED25519 key in /my hosts:3\n\
        Host key for [a]:2222 has changed and you have requested strict checking.";
    for (error, fix) in [
        (
            "Host key verification failed.",
            "`ssh -o StrictHostKeyChecking=accept-new core@a true`",
        ),
        (changed, "`ssh-keygen -f '/my hosts' -R '[a]:2222'`"),
        ("Permission denied (publickey).", "--key FILE"),
    ] {
        dir.write("remote/a.error", error);
        let printed = gather(&dir, 1, "--bootstrap a");
        assert!(printed.contains(fix), "{printed}");
    }
    assert_eq!(dir.shell("ls -A"), "remote\n");
}

#[test]
fn a_directory_that_is_broken_and_locked_still_gives_its_secrets() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    dir.append(CONFIG, "bmc:\n  password: Tr0ub4dor # mine\n[broken");
    dir.write("state/lock.json", "<<<<<<< HEAD");
    dir.write(SECRETS, "{");
    let lock = fs::File::open(dir.path("")).unwrap();
    lock.lock().unwrap();
    dir.write("remote/a/services/release-image.json", RECORD);

    let printed = gather(&dir, 0, "--bootstrap a --skipAnalysis");
    assert!(
        printed.contains("some of the cluster's secrets could not be loaded"),
        "{printed}"
    );
    assert!(printed.ends_with(".tar.gz\"\n"), "{printed}");
    assert!(in_bundle(&dir, "bootstrap/services/release-image.json").contains("for (secret)\""));
}

#[test]
fn a_directory_of_openshift_install_gives_its_key_and_its_secrets() {
    let (dir, identity) = upstream_directory("ignition-configs");
    dir.shell("rm -r auth *.ign");
    let password = identity["kubeadmin-password"]["password"].as_str().unwrap();
    dir.write("remote/a/journals/bootkube.log", format!("was {password}"));
    gather(&dir, 0, "--bootstrap a");
    assert_eq!(
        in_bundle(&dir, "bootstrap/journals/bootkube.log"),
        "was (secret)"
    );
    let key = identity["root-ca.key"]["private"].as_str().unwrap();
    assert!(dir.read("remote/calls").contains(key));
}

#[test]
fn on_kubernetes_the_listed_hosts_are_asked_as_their_management_user() {
    let dir = Dir::kubernetes(
        "controlPlane: {name: master, replicas: 1, node: {os: debian, managementUser: capk}, \
            hosts: [{name: cp-0, addresses: [198.51.100.11/24], gateway: 198.51.100.1}]}\n\
        compute: [{name: worker, replicas: 1, node: {os: debian}, hosts: [{name: w-0}]}]",
    );
    dir.ok("create user-data");
    dir.write("remote/198.51.100.11/steps.txt", "pending 50-kubeadm.sh\n");
    dir.write("remote/w-0/steps.txt", "done 50-kubeadm.sh\n");
    let printed = gather(&dir, 0, "");
    assert!(
        printed.ends_with("On cp-0, installer-node.service has not started step 50-kubeadm.sh.\n"),
        "{printed}"
    );
    assert_eq!(
        in_bundle(&dir, "workers/w-0/steps.txt"),
        "done 50-kubeadm.sh\n"
    );
    let calls = dir.read("remote/calls");
    assert!(calls.contains("User=capk") && calls.contains(&dir.read("auth/capk.key")));
}

#[test]
fn a_users_secret_loses_its_passwords_and_keeps_its_names() {
    let dir = Dir::empty();
    dir.write(
        "manifests/mine.yaml",
        r#"{kind: Secret, stringData: {username: openshift, type: registry,
            clouds.yaml: "auth: {username: u, password: 0penStack}", a.json: '{"other":"Ldap77"}'}}"#,
    );
    dir.write(
        "remote/a/journals/crio.log",
        "openshift registry 0penStack Ldap77",
    );
    let printed = gather(&dir, 0, "--bootstrap a");
    assert!(
        printed.contains("release-image.service has not run"),
        "{printed}"
    );
    assert_eq!(
        in_bundle(&dir, "bootstrap/journals/crio.log"),
        "openshift registry (secret) (secret)"
    );
}

#[test]
fn the_passwords_in_manifests_go_and_the_settings_beside_them_stay() {
    let dir = Dir::empty();
    let key = "0123456789abcdef".repeat(16);
    let data = json!({
        "a": "Server=db;Password=MyPass77;Encrypt=True",
        "b": "Password=Other88;Port=443",
        "c": "[db]\npw = \"Toml99\"  # prod\nport = 1",
        "key": key,
    });
    let secret = json!({"kind": "Secret", "stringData": data});
    dir.write("manifests/secret.json", secret.to_string());
    dir.write(
        "openshift/machine.yaml",
        "kind: MachineConfig
spec:
  config:
    ignition: {version: 3.2.0}
    systemd: {units: [{name: a.service, contents: 'Environment=DB_PASS=Unit11'}]}
    storage:
      files:
      - {path: /etc/luks.key, mode: 384, contents: {source: 'data:,Luks22'}}
      - {path: /etc/hostname, mode: 384, contents: {source: 'data:,master-0'}}
",
    );
    let log = format!("MyPass77 Other88 Toml99 {key} Unit11 Luks22 True 443 master-0");
    dir.write("remote/a/journals/crio.log", log);
    gather(&dir, 0, "--bootstrap a");
    assert_eq!(
        in_bundle(&dir, "bootstrap/journals/crio.log"),
        "(secret) ".repeat(6) + "True 443 master-0"
    );
}

#[test]
fn the_only_line_of_a_private_file_is_hidden_unless_it_is_a_name_or_an_address() {
    let long = format!("token={}", "a=b,".repeat(5000));
    let cases = [
        ("/etc/wifi.env", "PSK=horse-battery", "horse-battery", true),
        ("/etc/db.env", "DB_PW=Opensesame", "Opensesame", true),
        ("/etc/account", "me:tulip-garden", "tulip-garden", true),
        (
            "/etc/hostname",
            "master0.ocp4.test",
            "master0.ocp4.test",
            false,
        ),
        ("/etc/secrets/database", "Xy7kqZp9wQ2", "Xy7kqZp9wQ2", true),
        (
            "/bin/a.sh",
            "#!/bin/sh\ncat >a <<END\npassword = Hk3mTz8\nEND",
            "Hk3mTz8",
            true,
        ),
        ("/etc/node-ip", "198.51.100.5", "198.51.100.5", false),
        ("/etc/kubelet", "NODE_NAME=worker01", "worker01", false),
        ("/etc/modules-load.d/a.conf", "vfio-pci", "vfio-pci", false),
        (
            "/bin/a.py",
            "#!/bin/python3\ntoken = response",
            "response",
            false,
        ),
        ("/etc/long.conf", &long, "ready", false),
    ];
    let files = cases.map(|(path, content, ..)| {
        let source = format!("data:;base64,{}", BASE64_STANDARD.encode(content));
        json!({"path": path, "mode": 0o600, "contents": {"source": source}})
    });
    let config = json!({"ignition": {"version": "3.2.0"}, "storage": {"files": files}});
    let manifest = json!({"kind": "MachineConfig", "spec": {"config": config}});
    let dir = Dir::empty();
    dir.write("openshift/machine.json", manifest.to_string());
    dir.write(
        "remote/a/journals/crio.log",
        cases.map(|case| case.2).join(" "),
    );
    gather(&dir, 0, "--bootstrap a");
    let expected = cases.map(|(.., logged, is_secret)| if is_secret { "(secret)" } else { logged });
    assert_eq!(
        in_bundle(&dir, "bootstrap/journals/crio.log"),
        expected.join(" ")
    );
}

#[test]
fn no_name_or_address_in_an_examples_inventory_is_hidden() {
    let mut count = 0;
    for name in embedded::example_names().filter(|name| name.starts_with("kubernetes")) {
        let dir = Dir::example(name);
        dir.ok("create user-data");
        if dir.path("inventory.json").exists() {
            let inventory = dir.read("inventory.json");
            dir.write("remote/a/inventory.txt", &inventory);
            gather(&dir, 0, "--master a");
            assert_eq!(in_bundle(&dir, "*/inventory.txt"), inventory, "{name}");
            count += 1;
        }
    }
    assert!(count > 0);
}

#[test]
fn a_secret_that_cannot_be_read_is_reported_and_its_dummy_is_not_hidden() {
    let dir = Dir::openshift("openshift");
    dir.append(CONFIG, "proxy: {httpProxy: '{env://UNSET}'}\n");
    let text = "cannot log in at stand-in.invalid as stand:in";
    dir.write("remote/a/journals/crio.log", text);
    let printed = gather(&dir, 0, "--bootstrap a");
    assert!(
        printed.contains("proxy.httpProxy refers to cannot be read"),
        "{printed}"
    );
    assert_eq!(in_bundle(&dir, "bootstrap/journals/crio.log"), text);
}

#[test]
fn a_refused_login_names_what_is_wrong_with_the_key() {
    let dir = Dir::empty();
    dir.write("remote/a.error", "Permission denied (publickey).");
    dir.shell("ssh-keygen -q -t ed25519 -N '' -f id; install -m 644 id open; echo text >other");
    for (key, cause) in [
        ("id.pub", "id.pub is a public key"),
        ("open", "has mode 0644: run `chmod 600 "),
        ("other", "other is not a private key"),
        ("id", "check that --key is"),
    ] {
        let printed = gather(&dir, 1, &format!("--bootstrap a --key {key}"));
        assert!(printed.contains(cause), "{printed}");
    }
}
