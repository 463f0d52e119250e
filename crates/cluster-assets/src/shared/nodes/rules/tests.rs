//! Tables of user-data that the rules must refuse, and of similar user-data that they must accept.

use super::*;
use serde_json::json;

/// Asserts that the problems in `content` hold the words `expected`, or that there are none if
/// `expected` is empty.
#[track_caller]
fn check(os: Option<Os>, path: &str, content: &str, expected: &str) {
    let node = NodeSettings {
        os,
        ..NodeSettings::default()
    };
    let machine = Machine {
        node: &node,
        release: None,
    };
    let found = problems(path, content.as_bytes(), b"<powershell>", machine);
    let found = Vec::from_iter(found.iter().map(Problem::to_string)).join("\n");
    let is_right = found.contains(expected) && found.is_empty() == expected.is_empty();
    assert!(is_right, "{content}\nexpected: {expected}\nfound: {found}");
}

/// Splits a table into its rows, each an input and the words of its problem after `=>`. In the
/// input, `⏎` stands for a line end.
fn rows(table: &str) -> impl Iterator<Item = (String, &str)> {
    let lines = table.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map(|line| {
        let (input, expected) = line.split_once(" =>").unwrap();
        (input.replace('⏎', "\n"), expected.trim())
    })
}

fn check_ignition(os: Option<Os>, path: &str, table: &str) {
    for (input, expected) in rows(table) {
        let mut config = json!({"ignition": {"version": "3.2.0"}});
        json_patch::merge(&mut config, &yaml::documents(&input).unwrap()[0]);
        check(os, path, &config.to_string(), expected);
    }
}

/// Checks each input of `table` as the content of a file at `path` on a Debian machine.
fn check_file(path: &str, table: &str) {
    for (content, expected) in rows(table) {
        let config: Value = json!({"write_files": [{"path": path, "content": content}]});
        check(
            Some(Os::Debian),
            "a.yaml",
            &format!("#cloud-config\n{config}"),
            expected,
        );
    }
}

#[test]
fn ignition_on_flatcar() {
    let table = r#"
        ignition: {version: 3.5.0} =>
        ignition: {version: 3.6.0} => is newer than Ignition on Flatcar
        ignition: {version: 2.2.0} => is not a released version
        ignition: {config: {append: [{source: 'https://a'}]}} => config.append is unknown
        ignition: {config: {merge: [{source: 'data:,%7B%7D'}]}} => the embedded config: ignition.version
        kernelArguments: {shouldExist: [a]} => is not in spec 3.2.0
        {networkd: {}, storage: {files: [{path: /a, filesystem: root}]}} =>
        storage: {files: [{path: /etc/a, contents: {inline: a}}]} => contents.inline is unknown
        storage: {files: [{path: /etc/a, contents: {source: 'data:,[a]'}}]} => cannot be decoded
        storage: {files: [{path: /usr/local/bin/a}]} => is read-only
        storage: {files: [{path: /usr/share/oem/a}, {path: /data/a}]} =>
        storage: {files: [{path: /etc/a}], links: [{path: /etc/a, target: b}]} => is a duplicate
        storage: {files: [{path: /etc/a/b}], links: [{path: /etc/a, target: b}]} => under a link
        storage: {files: [{path: /etc/a/b}, {path: /etc/a}]} => has a file as its parent directory
        storage: {files: [{path: /etc/motd, contents: {source: 'data:,a'}}]} => exists on this OS
        storage: {files: [{path: /etc/hosts, append: [{source: 'data:,a'}]}]} =>
        storage: {files: [{path: /etc/a, mode: 644}]} => which is mode 01204
        storage: {files: [{path: /etc/a, mode: '0644'}]} => must be a whole number
        storage: {files: [{path: /etc/a, mode: 420, user: {name: core}}]} =>
        storage: {files: [{path: /etc/a, user: {name: alice}}]} => is not one of the users
        {storage: {files: [{path: /a, group: {name: alice}}]}, passwd: {users: [{name: alice}]}} =>
        passwd: {users: [{name: alice, groups: [admins]}]} => is not one of the groups
        storage: {filesystems: [{device: /dev/sdb, format: xfs, label: thirteen-char}]} => too long
        systemd: {units: [{name: a.service, enabled: true, contents: "[Service]\nExecStart=a"}]} => never start
    "#;
    check_ignition(Some(Os::Flatcar), "user-data/a.ign", table);
}

#[test]
fn ignition_on_openshift() {
    let chrony = "storage: {files: [{path: /etc/chrony.conf, contents: {source: 'data:,a'}}]} =>";
    check_ignition(None, "worker.ign", chrony);
    check_ignition(
        None,
        "bootstrap.ign",
        &format!("{chrony} exists on this OS"),
    );
    let table = format!(
        "storage: {{files: [{{path: /usr/local/bin/a}}]}} =>
         storage: {{directories: [{{path: /data}}]}} => is read-only
         passwd: {{users: [{{name: a, groups: [docker]}}]}} => is not one of the groups
         storage: {{files: [{{path: /etc/a, contents: {{source: 'data:,a', verification: {{hash: sha256-{}}}}}}}]}} => does not match the content",
        "0".repeat(64)
    );
    check_ignition(None, "hosts/a.ign", &table);
}

#[test]
fn cloud_configs() {
    let table = "
        runcmd: [a, [b, 1], null] =>
        runcmd:⏎- echo a: b => runcmd[0] must be a string or a list
        runcmd: a => runcmd must be a list
        runcmd: [a]⏎runcmd: [b] => line 3
        run_cmd: [a] => run_cmd is unknown
        network: {version: 2} => is not read from user-data
        shared:⏎- &a b⏎runcmd: [*a] =>
        package_update: yes =>
        hostname: '{{ v1.local_hostname }}' => would not render
        write_files: [{path: /a, permissions: 0644}, {path: /b, permissions: '644'}] =>
        write_files: [{path: /a, permissions: 644}] => means the mode 01204
        write_files: [{content: a}] => path is missing
        package_update: 'yes' => true or false
        mounts: [[null, /a]] => does not specify what to mount
        mounts: [[swap, null]] =>
        packages: jq => a list
        packages: [[jq]] => is not a [name, version] pair
        packages: [git, [jq, '1.7']] =>
        write_files: [{path: /a, content: a b, encoding: b64}] => does not match the file's `encoding`
        write_files: [{path: /a, owner: 'ubuntu:ubuntu'}] => has not created yet
        write_files: [{path: /a, owner: alice, defer: true}]⏎users: [alice] =>
        users: [{name: a, password: b}] => users[0].password is unknown
        users: [alice]⏎ssh_authorized_keys: [a b] => omits the default user
        users: [default, alice]⏎ssh_authorized_keys: [a b] =>
    ";
    for (input, expected) in rows(table) {
        check(
            Some(Os::Ubuntu),
            "a.yaml",
            &format!("#cloud-config\n{input}\n"),
            expected,
        );
    }
    check(
        Some(Os::Ubuntu),
        "a.yaml",
        "# cloud-config\n",
        "would ignore it",
    );
}

#[test]
fn jinja_templates() {
    let table = r#"
        hostname: {{ v1.local_hostname }} =>
        {% if v1.distro %}⏎runcmd: [a]⏎{% endif %} =>
        {% if v1.distro %}⏎runcmd: [a] => line 3 opens a block
        runcmd: ['echo ${#a}'] => has {# without #}
        runcmd: ["ctr -f '{{.Name}}'"] => is not valid Jinja
        {% raw %}⏎runcmd: ['echo ${#a} {{.Name}}']⏎{% endraw %} =>
    "#;
    for (input, expected) in rows(table) {
        let template = format!("## template: jinja\n#cloud-config\n{input}\n");
        check(Some(Os::Ubuntu), "a.yaml", &template, expected);
    }
}

#[test]
fn mime_parts_and_node_configs() {
    let start =
        "application/node.eks.aws⏎⏎apiVersion: node.eks.aws/v1alpha1⏎kind: NodeConfig⏎spec:";
    let table = r#"
        text/x-shellscript⏎⏎#!/bin/sh =>
        text/x-shellscript⏎⏎echo a => does not start with #!
        text/x-shellscript⏎⏎#!/bin/sh⏎/etc/eks/bootstrap.sh a => always fails on Amazon Linux 2023
        text/yaml⏎⏎runcmd: [a] => has a Content-Type that cloud-init ignores
        text/cloud-config⏎⏎runcmd: [a]⏎--b⏎Content-Type: text/cloud-config⏎⏎runcmd: [b] => MIME part 2: runcmd replaces
        SPEC {instance: {localStorage: {strategy: RAID0}}} =>
        SPEC {instance: {localStorage: {strategy: raid0}}} => must be one of
        SPEC {kubelet: {maxPods: 9}} => spec.kubelet.maxPods is unknown
        SPEC {kubelet: {config: {maxPods: '9'}}} => spec.kubelet.config.maxPods must be an integer
        SPEC {kubelet: {config: {cpuManagerPolicy: Static}}} => must be one of
        SPEC {kubelet: {config: {imageGCHighThresholdPercent: 70}}} => would prevent the kubelet from starting
        SPEC {kubelet: {config: {imageGCHighThresholdPercent: 70}, flags: [--image-gc-low-threshold 60]}} =>
        SPEC {kubelet: {config: {cpuManagerPolicy: static, shutdownGracePeriodCriticalPods: 9s, ofTheFuture: 1}}} =>
        SPEC {kubelet: {flags: [--v, '2', '--node-labels="a=b" --register-node']}} =>
        SPEC {kubelet: {flags: [--v=2, --network-plugin=cni]}} => MIME part 1: spec.kubelet.flags[1] --network-plugin
        SPEC {kubelet: {flags: [--node-labels=kubernetes.io/role=a]}} => may not set on its own node
        SPEC {cluster: {name: other}} => is overridden by the generated
        SPEC {cluster: {enableOutpost: true}} => spec.cluster.id is missing
        SPEC {containerd: {config: '[plugins."io.containerd.grpc.v1.cri".registry.mirrors.a]'}} => together with config_path
    "#;
    let cluster = "{cluster: {name: a, apiServerEndpoint: 'https://a', cidr: 10.0.0.0/16, \
        certificateAuthority: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0t}}";
    for (input, expected) in rows(table) {
        let message = format!(
            "MIME-Version: 1.0⏎Content-Type: multipart/mixed; boundary=b⏎⏎--b⏎Content-Type: {}⏎--b⏎Content-Type: {start} {cluster}⏎--b--⏎",
            input.replace("SPEC", start)
        );
        check(
            Some(Os::Al2023),
            "a.mime",
            &message.replace('⏎', "\n"),
            expected,
        );
    }
}

#[test]
fn bottlerocket_settings() {
    let table = r#"
        node-taints = {a = "b:NoSchedule", "c.d/e" = [":NoExecute"]}⏎eviction-hard."memory.available" = "5%" =>
        max_pods = 9 => max_pods is unknown
        max-pods = "9" => must be a whole number
        node-labels.a = true => must be a label's value
        node-labels."node-role.kubernetes.io/a" = "" => may not set on its own node
        node-taints.a = "NoSchedule" => must be a value and an effect
        kube-reserved.memory = "1GB" => must be a quantity
        shutdown-grace-period = "30" => must be a duration
        shutdown-grace-period-for-critical-pods = "30s" => would prevent the kubelet from starting
        image-gc-high-threshold-percent = "70" => image-gc-high-threshold-percent would prevent the kubelet from starting
        image-gc-high-threshold-percent = "70"⏎image-gc-low-threshold-percent = 60 =>
        eviction-soft."memory.available" = "5%" => would prevent the kubelet from starting
        [settings.kernel.sysctl]⏎vm.max_map_count = "1" => must be a string
        [settings.host-containers.admin]⏎user-data = "{}" => must be base64
        [kubernetes] => kubernetes is unknown
    "#;
    let start = "[settings.kubernetes]\napi-server = 'https://a'\ncluster-name = 'a'\ncluster-certificate = ''";
    for (input, expected) in rows(table) {
        check(
            Some(Os::Bottlerocket),
            "a.toml",
            &format!("{start}\n{input}"),
            expected,
        );
    }
}

#[test]
fn systemd_units() {
    let table = r"
        [Service]⏎ExecStart=/bin/a \⏎# b⏎  c⏎StartLimitIntervalSec=0⏎OfTheFuture=1⏎[X-Own]⏎a=b =>
        [Unit]⏎Description=a => has no ExecStart
        [Service]⏎ExecStart=a⏎ExecStart=b => line 3: systemd rejects a second ExecStart
        [Service]⏎Type=oneshot⏎ExecStart=a⏎ExecStart=b =>
        [Service]⏎Type=oneshot⏎ExecStart=a⏎Restart=always => rejects this Restart
        [Service]⏎ExecStart=a⏎After=b.service => ignores After in [Service]
        [Service]⏎ExecStart=a⏎Tpye=oneshot => unknown setting
        [Service]⏎ExecStart=a⏎Restart=always # b => this value of Restart
        [Service]⏎ExecStart=./a => absolute path
        [service]⏎ExecStart=a => ignores this section
    ";
    check_file("/etc/systemd/system/a.service", table);
    let table = "
        [Service]⏎ExecStart=⏎ExecStart=a =>
        [Service]⏎ExecStart=a => a second ExecStart
        Environment=A=b => before the first section
    ";
    check_file("/etc/systemd/system/kubelet.service.d/a.conf", table);
    let table = "
        [Mount]⏎What=a⏎Where=/var/a-b/ =>
        [Mount]⏎What=a⏎Where=/var/a/b => is not named after the path in its Where
    ";
    check_file(r"/etc/systemd/system/var-a\x2db.mount", table);
}

#[test]
fn containerd_configs() {
    let table = r#"
        version = 2⏎[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]⏎SystemdCgroup = true => no runtime_type
        version = 2⏎[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]⏎runtime_type = "io.containerd.runc.v2"⏎options.SystemdCgroup = true =>
        version = 2⏎[plugins."io.containerd.grpc.v1.cri".containerd]⏎default_runtime_name = "a"⏎runtimes.a = {runtime_type = "io.containerd.runc.v2", options = {SystemdCgroup = true}} =>
        version = 2⏎[plugins."io.containerd.grpc.v1.cri".containerd]⏎default_runtime_name = "a"⏎runtimes.a.runtime_type = "io.containerd.runc.v2" => does not set SystemdCgroup
        version = 2⏎[plugins."io.containerd.grpc.v1.cri".containerd]⏎default_runtime_name = "a"⏎runtimes.a.runtime_type = "io.containerd.kata.v2" =>
        version = 2 => does not set SystemdCgroup
        version = 3 => Debian's containerd 1.x rejects
        version = 2⏎version = 2 => is not valid TOML at line 2
        disabled_plugins = ["cri"] => disables the CRI plugin
        version = 2⏎[plugins.cri] => only config version 1 supports
        [plugins."io.containerd.grpc.v1.cri"] => ignores full plugin names
        [plugins.cri.registry]⏎config_path = "/a"⏎mirrors.a = {} => together with config_path
    "#;
    check_file("/etc/containerd/config.toml", table);
    let table = "
        skip_verify = true => has no [host] table
        skip_verify = true⏎[host] =>
    ";
    check_file("/etc/containerd/certs.d/a.example.com/hosts.toml", table);
}

#[test]
fn powershell_scripts() {
    let table = r#"
        if ($a) { "b $(c "e") `" 'd" } # e's =>
        a 'b''c' @'⏎d' }⏎'@ <# ( #> ${e(} =>
        cmd /c 'a && b' =>
        a && b => line 2 uses && or ||
        Write-Host it's => never closed
        if ($a) { b => never closed
        a) => closes a bracket
        a</powershell>⏎b => has text outside
    "#;
    for (input, expected) in rows(table) {
        let script = format!("<powershell>\n{input}\n</powershell>\n<persist>true</persist>");
        check(Some(Os::Windows), "a.ps1", &script, expected);
    }
}
