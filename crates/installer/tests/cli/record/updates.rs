//! Tests of `Machine::update`: the files and the kubeadm config for a running machine.

use super::{HOSTS, created, desired};
use crate::support::*;
use cluster_assets::desired::{MachineUpdate, Part};
use serde_json::{Value, json};

fn update(dir: &Dir, host: usize) -> MachineUpdate {
    let address = "198.51.100.99".parse().unwrap();
    desired(dir).hosts[host].update("given", address).unwrap()
}

fn document(update: &MachineUpdate, kind: &str) -> Value {
    let mut documents = yaml::documents(&update.kubeadm_config).unwrap().into_iter();
    documents.find(|document| document["kind"] == kind).unwrap()
}

#[test]
fn a_boot_file_lists_the_files_and_kubelet_flags_that_come_from_the_config() {
    let node = "{os: debian, maxPods: 42, files: [{path: /etc/own, content: abc}]}";
    let dir = created(&HOSTS.replacen("{os: debian}", node, 1));
    let shipped = dir.shipped("hosts/cp-1.yaml");
    assert_eq!(
        shipped["/etc/installer/user-files"],
        "ba7816bf8f01cfea 644 /etc/own\n"
    );
    assert_eq!(
        shipped["/etc/installer/kubelet-flags"],
        "--max-pods=42\n--node-ip=198.51.100.11\n"
    );
    let of_pool = dir.shipped("user-data/worker.yaml");
    assert!(!of_pool.contains_key("/etc/installer/user-files"));
    assert!(!of_pool.contains_key("/etc/installer/kubelet-flags"));
}

#[test]
fn an_update_has_the_join_files_content_except_for_the_fixed_parts() {
    let large = "a".repeat(5000);
    let node = format!(
        "{{os: debian, ntp: [time.example.com], kernelArguments: [quiet], postBootstrapCommands: [last], files: [{{path: /etc/own, content: {large}}}]}}"
    );
    let config = HOSTS
        .replace("{os: debian}", &node)
        .replace("1.34.3", "1.34.3, vip: 198.51.100.5");
    let dir = Dir::kubernetes(&format!(
        "{config}\nproxy: {{httpsProxy: 'http://proxy.example.com'}}"
    ));
    dir.write("manifests/a.yaml", config_map("a"));
    dir.write(
        "kubeadm/patches/etcd.yaml",
        format!("# {large}\nmetadata: {{labels: {{a: b}}}}"),
    );
    dir.ok("create user-data");
    let update = update(&dir, 0);
    dir.append(CONFIG, "installed: true\n");
    dir.ok("create user-data");

    let mut booted = dir.contents("hosts/cp-0.yaml").files;
    for file in &update.files {
        let entry = booted.remove(&file.path).expect(&file.path);
        assert_eq!(entry.mode, file.mode, "{}", file.path);
        assert!(
            entry.content.as_ref() == Some(&file.content),
            "{}",
            file.path
        );
    }
    booted.retain(|path, _| !path.starts_with("/etc/kubernetes/pki/"));
    assert_eq!(
        Vec::from_iter(booted.keys()),
        [
            "/etc/default/grub.d/99-installer.cfg",
            "/etc/installer/kubeadm.yaml",
            "/etc/installer/pick-link.sh",
            "/etc/installer/steps/05-kernel-arguments.sh",
            "/etc/installer/steps/55-record.sh",
            "/etc/installer/steps/70-post-000.sh",
            "/etc/keepalived/keepalived.conf",
            "/etc/systemd/network/05-installer.network",
            "/etc/systemd/system/systemd-networkd.service.d/installer.conf",
            "runcmd",
        ]
    );
    assert!(!update.files.iter().any(|file| file.path.contains("/pki/")));

    let part = |path: &str| {
        update
            .files
            .iter()
            .find(|file| file.path == path)
            .unwrap()
            .part
    };
    assert_eq!(part("/etc/own"), Part::Files);
    assert_eq!(part("/etc/installer/proxy.env"), Part::Runtime);
    assert_eq!(part("/etc/installer/patches/etcd.yaml"), Part::ControlPlane);
    assert_eq!(part("/etc/installer/node.env"), Part::System);
    assert!(
        update
            .enabled_units
            .contains(&"installer-renew-certificates.timer".into())
    );
    let restarted = Vec::from_iter(update.activation.iter().filter_map(|words| words.last()));
    assert_eq!(restarted, ["systemd-timesyncd.service", "chrony.service"]);
}

#[test]
fn a_control_plane_nodes_config_is_its_own_and_has_no_token() {
    let node = "{os: debian, files: [{path: /etc/audit.yaml, content: a}]}";
    let dir = created(&HOSTS.replace("{os: debian}", node));
    let flags = "extraArgs:\n  - {name: audit-policy-file, value: /etc/audit.yaml}";
    dir.replace("kubeadm/init.yaml", "extraArgs:", flags);
    let own = "kind: InitConfiguration\nbootstrapTokens: [{ttl: 1h}]\ntimeouts: {etcdAPICall: 3m}";
    dir.replace("kubeadm/init.yaml", "kind: InitConfiguration", own);
    dir.write("kubeadm/patches/etcd.yaml", "metadata: {labels: {a: b}}");
    let update = update(&dir, 1);
    assert_eq!(
        document(&update, "InitConfiguration"),
        json!({
            "apiVersion": "kubeadm.k8s.io/v1beta4",
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"advertiseAddress": "198.51.100.99", "bindPort": 6443},
            "nodeRegistration": {
                "name": "given",
                "criSocket": "unix:///var/run/containerd/containerd.sock",
                "kubeletExtraArgs": [{"name": "node-ip", "value": "198.51.100.11"}],
                "taints": [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}],
            },
            "patches": {"directory": "/etc/installer/patches"},
            "timeouts": {"etcdAPICall": "3m"},
        })
    );
    let cluster = document(&update, "ClusterConfiguration");
    assert_eq!(
        cluster["apiServer"]["extraVolumes"][0]["hostPath"],
        "/etc/audit.yaml"
    );
    assert_eq!(cluster, desired(&dir).cluster_config);
}

#[test]
fn a_workers_config_has_its_taints_and_keeps_kubeadm_from_its_ca() {
    let taints = "[{key: a, effect: NoSchedule}, {key: b, value: c, effect: NoExecute}]";
    let dir = created(&HOSTS.replace(
        "{name: w-0,",
        &format!("{{name: w-0, node: {{taints: {taints}}},"),
    ));
    let client_ca = || {
        document(&update(&dir, 3), "KubeletConfiguration")["authentication"]["x509"]["clientCAFile"]
            .clone()
    };
    assert_eq!(client_ca(), "/etc/kubernetes/pki/ca.crt");
    let own = "authentication: {x509: {clientCAFile: /etc/ssl/own.crt}}\ncgroupDriver:";
    dir.replace("kubeadm/init.yaml", "cgroupDriver:", own);
    assert_eq!(client_ca(), "/etc/ssl/own.crt");

    let update = update(&dir, 3);
    assert_eq!(
        document(&update, "InitConfiguration")["nodeRegistration"]["kubeletExtraArgs"][1],
        json!({"name": "register-with-taints", "value": "a:NoSchedule,b=c:NoExecute"})
    );
    let folder = &document(&update, "ClusterConfiguration")["certificatesDir"];
    assert_eq!(folder, "/etc/installer/no-certificates");
}

#[test]
fn a_windows_machine_has_a_record_but_no_update() {
    let dir = created(&format!(
        "{HOSTS}\n- {{name: windows, node: {{os: windows, labels: {{a: b}}}}}}"
    ));
    let machine = desired(&dir).pools.remove(2);
    assert_eq!(machine.record.labels["a"], "b");
    assert!(machine.record.parts.contains_key(&Part::Os));
    assert!(!dir.read("user-data/windows.ps1").contains("made-from"));
    let error = machine.update("win-0", "198.51.100.99".parse().unwrap());
    assert!(
        error
            .err()
            .unwrap()
            .to_string()
            .contains("win-0 runs windows")
    );
}
