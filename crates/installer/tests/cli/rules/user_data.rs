//! The rules of the programs that read user-data.

use super::Fault;
use crate::support::*;
use serde_json::{Value, json};

fn fault(dir: fn() -> Dir, problem: &'static str) -> Fault {
    Fault {
        dir,
        name: "invalid-user-data",
        problem,
    }
}

fn flatcar() -> Dir {
    Dir::kubernetes("compute: [{name: worker}]")
}

fn ubuntu() -> Dir {
    Dir::kubernetes("compute: [{name: worker, node: {os: ubuntu}}]")
}

fn eks() -> Dir {
    Dir::example("eks")
}

/// Returns a merge patch for the config that leaves one pool, with these `node` settings.
fn pool(node: Value) -> String {
    json!({"compute": [{"name": "worker", "node": node}]}).to_string()
}

/// Returns an Ignition config with `file` added to its files.
fn with_file(config: &str, file: &Value) -> String {
    let mut config: Value = config.parse().unwrap();
    let files = config["storage"]["files"].as_array().into_iter().flatten();
    config["storage"]["files"] = files.chain([file]).cloned().collect();
    config.to_string()
}

#[test]
fn what_stops_ignition() {
    for (problem, file) in [
        ("is read-only", json!({"path": "/usr/bin/a"})),
        (
            "as a decimal number",
            json!({"path": "/etc/a", "mode": 644}),
        ),
    ] {
        let own = with_file(r#"{"ignition": {"version": "3.2.0"}}"#, &file);
        fault(flatcar, problem)
            .by_config(&pool(json!({"userData": own})), "compute[0].node.userData")
            .by_edit("user-data/worker.ign", |text| with_file(text, &file));
        fault(|| Dir::openshift("openshift"), problem)
            .by_edit("worker.ign", |text| with_file(text, &file));
    }
}

#[test]
fn what_cloud_init_drops() {
    let line = "ssh-authorized-keys: [a]\n";
    let node = json!({"os": "ubuntu", "userData": format!("#cloud-config\n{line}")});
    fault(ubuntu, "is unknown to cloud-init")
        .by_config(&pool(node), "compute[0].node.userData")
        .by_edit("user-data/worker.yaml", |text| format!("{text}{line}"));
}

#[test]
fn a_unit_that_systemd_refuses() {
    let path = "/etc/systemd/system/containerd.service.d/a.conf";
    let file = json!({"path": path, "content": "[Service]\nExecStart=a\n"});
    let own = format!("#cloud-config\nwrite_files: [{file}]");
    let entry = json!({"path": path, "contents": {"source": "data:,%5BService%5D%0AExecStart=a"}});
    fault(|| Dir::openshift("openshift"), "a second ExecStart")
        .by_config(&pool(json!({"files": [file]})), "compute[0].node.files[0]");
    fault(flatcar, "a second ExecStart")
        .by_config(&pool(json!({"files": [file]})), "compute[0].node.files[0]")
        .by_config(
            &pool(json!({"os": "debian", "userData": own})),
            "compute[0].node.userData",
        )
        .by_edit("user-data/worker.ign", |text| with_file(text, &entry));
}

#[test]
fn a_fault_of_one_host_among_similar_ones() {
    let host = |name, content| {
        let file = json!({"path": "/etc/docker/daemon.json", "content": content});
        json!({"name": name, "node": {"files": [file]}})
    };
    let hosts = [host("a", "{}"), host("b", "{}"), host("c", "{")];
    let config = json!({"compute": [{"name": "worker", "hosts": hosts}]});
    fault(flatcar, "is not valid JSON")
        .by_config(&config.to_string(), "compute[0].hosts[2].node.files[0]");
}

#[test]
fn what_the_nodes_of_eks_refuse() {
    let own = "[settings.kernel]\nlockdown = true\n";
    fault(eks, "settings.kernel.lockdown must be one of")
        .by_config(
            &pool(json!({"os": "bottlerocket", "userData": own})),
            "compute[0].node.userData",
        )
        .by_edit("user-data/rocket.toml", |text| format!("{text}{own}"));
    fault(eks, "has a name that Bottlerocket rejects").by_config(
        &pool(json!({"os": "bottlerocket", "kernelArguments": ["a:b"]})),
        "compute[0].node.kernelArguments",
    );
    fault(eks, "is unknown to nodeadm").by_edit("user-data/linux.mime", |text| {
        text.replace("flags:", "flag:")
    });
    let node = json!({"os": "windows", "preBootstrapCommands": ["a", "b && c"]});
    fault(eks, "Windows PowerShell 5 does not support")
        .by_config(&pool(node), "compute[0].node.preBootstrapCommands[1]")
        .by_edit("user-data/win.ps1", |text| text.replace("</", "a && b\n</"));
}

#[test]
fn what_is_generated_passes_the_rules_once_it_is_edited() {
    let everything = "kubernetes: {vip: 198.51.100.5}\nproxy: {httpProxy: 'http://proxy.test'}\n\
        imageDigestSources: [{source: quay.io, mirrors: [mirror.test]}]\n\
        compute: [{name: a, node: {os: fedora-coreos}}, {name: b, node: {os: debian}}, {name: c, node: {os: windows}}]";
    for dir in [
        Dir::kubernetes(everything),
        Dir::openshift("openshift"),
        Dir::example("aks"),
        eks(),
    ] {
        dir.ok("create user-data");
        for path in dir.outputs().into_keys() {
            if path.ends_with(".ign") {
                let mut config: Value = dir.read(&path).parse().unwrap();
                config["ignition"]["timeouts"] = json!({"httpTotal": 600});
                dir.write(&path, config.to_string());
            } else if ["user-data/", "hosts/"]
                .iter()
                .any(|folder| path.starts_with(folder))
                && !path.ends_with(".b64")
            {
                dir.append(&path, "\n");
            }
        }
        dir.ok("create user-data");
    }
}

#[test]
fn a_node_config_needs_no_mime_message_around_it() {
    let with_flag = |flag: &str| {
        let start = "---\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig";
        let config = format!("{start}\nspec: {{kubelet: {{flags: [{flag}]}}}}\n");
        pool(json!({"os": "al2023", "userData": config}))
    };
    fault(eks, "--network-plugin").by_config(
        &with_flag("--network-plugin=cni"),
        "compute[0].node.userData",
    );

    let dir = eks();
    let mut config = super::parse(&dir.read(CONFIG));
    json_patch::merge(&mut config, &super::parse(&with_flag("--v=4")));
    dir.write(CONFIG, yaml::to_string(&config).unwrap());
    dir.ok("create user-data");
    let message = dir.read("user-data/worker.mime");
    assert_eq!(message.matches("application/node.eks.aws").count(), 2);
    assert!(message.contains("--v=4"));
}

#[test]
fn a_value_that_is_joined_to_its_key_is_not_shown() {
    let node = "{os: ubuntu, userData: \"#cloud-config\\npassword:hunter2: a\"}";
    let dir = Dir::kubernetes(&format!("compute: [{{name: worker, node: {node}}}]"));
    let secret =
        "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {token=hunter2: ''}}";
    dir.write("manifests/a.yaml", secret);
    let printed = expect(3, &mut dir.command("validate --output json")).out;
    assert!(printed.contains("password...") && printed.contains("stringData.token..."));
    assert!(!printed.contains("hunter2"), "{printed}");
}

#[test]
fn the_bootstrap_hosts_file_is_checked() {
    fn with_boot_files() -> Dir {
        let dir = Dir::openshift("openshift");
        dir.ok("create ignition-configs");
        dir
    }
    fault(with_boot_files, "is a duplicate").by_config(
        "bootstrapHost: {name: b, node: {kernelArguments: [a, a]}}",
        "bootstrapHost.node.kernelArguments",
    );
}
