//! The rules of the config that OpenShift's machine config server gives to a node, and of the
//! values that go into it.

use super::Fault;
use crate::support::*;
use serde_json::{Value, json};

const ADDED: &str = "openshift/added.yaml";
const PROXY: &str = "manifests/cluster-proxy-01-config.yaml";
const INVALID: &str = "invalid-machine-config";
const KUBELET: &str = "/etc/systemd/system/kubelet.service";

fn fault(name: &'static str, problem: &'static str) -> Fault {
    let dir = || Dir::openshift("openshift");
    Fault { dir, name, problem }
}

fn machine_config(name: &str, role: &str, mut config: Value) -> String {
    config["ignition"] = json!({"version": "3.2.0"});
    let object = json!({
        "apiVersion": "machineconfiguration.openshift.io/v1",
        "kind": "MachineConfig",
        "metadata": {"name": name, "labels": {"machineconfiguration.openshift.io/role": role}},
        "spec": {"config": config},
    });
    format!("---\n{}", yaml::to_string(&object).unwrap())
}

fn file(path: &str) -> Value {
    let text = "data:,%5BService%5D%0AExecStart=%0AExecStart=/bin/true%0A";
    json!({"storage": {"files": [{"path": path, "contents": {"source": text}}]}})
}

fn link(path: &str) -> Value {
    json!({"storage": {"links": [{"path": path, "target": "/var/other", "overwrite": true}]}})
}

fn unit(name: &str) -> Value {
    json!({"systemd": {"units": [{"name": name, "contents": "[Service]\nExecStart=/bin/true\n"}]}})
}

#[test]
fn a_machine_config_may_not_clash_with_the_operators_paths() {
    let drop_ins = json!([{"name": "20-logging.conf", "contents": "[Service]\nNice=1\n"}]);
    let drop_in = json!({"systemd": {"units": [{"name": "kubelet.service", "dropins": drop_ins}]}});
    for (config, problem) in [
        (
            file(KUBELET),
            "a unit or drop-in of the machine config operator",
        ),
        (drop_in, "is also a file of the machine config operator"),
        (
            link("/etc/kubernetes/kubeconfig"),
            "the machine config server adds",
        ),
        (
            link("/var/lib/kubelet"),
            "a directory to contain /var/lib/kubelet/config.json",
        ),
        (
            file("/etc/mco/proxy.env/own"),
            "is under /etc/mco/proxy.env",
        ),
    ] {
        fault(INVALID, problem).by_added_file(ADDED, &machine_config("99-a", "worker", config));
    }
    fault(INVALID, "the machine config server adds")
        .by_config(
            "controlPlane: {node: {files: [{path: /etc/kubernetes/kubeconfig, content: own}]}}",
            "controlPlane.node.files[0].path",
        )
        .by_edit("master.ign", |text| {
            let mut config: Value = serde_json::from_str(text).unwrap();
            json_patch::merge(&mut config, &file("/etc/kubernetes/kubeconfig"));
            config.to_string()
        });
}

#[test]
fn machine_configs_of_one_pool_may_not_clash() {
    let own = "/etc/systemd/system/own.service";
    for (first, second, problem) in [
        (file(own), unit("own.service"), "of the MachineConfig 99-b"),
        (link("/etc/own"), file("/etc/own/a"), "is under /etc/own"),
    ] {
        let text =
            machine_config("99-a", "master", first) + &machine_config("99-b", "master", second);
        fault(INVALID, problem).by_added_file(ADDED, &text);
    }
}

#[test]
fn what_merges_into_a_valid_config_passes() {
    let dir = Dir::openshift("openshift");
    let units = "/etc/systemd/system";
    let configs = [
        ("master", file("/etc/sysctl.d/arp.conf")),
        ("master", unit("kubelet.service")),
        (
            "master",
            file(&format!("{units}/kubelet.service.d/20-logging.conf")),
        ),
        (
            "master",
            file(&format!("{units}/aws-kubelet-nodename.service")),
        ),
        ("master", file(&format!("{units}/own.service"))),
        ("worker", unit("own.service")),
        ("worker", file("/etc/replaced")),
        ("worker", link("/etc/replaced")),
    ];
    let texts = configs.into_iter().enumerate();
    let mut text = String::from_iter(
        texts.map(|(index, (role, config))| machine_config(&format!("99-{index}"), role, config)),
    );
    // The controller reads a null config as an absent one, and the API server drops it.
    for (name, config) in [("99-null", "config: null, "), ("99-absent", "")] {
        text += &format!(
            "---\napiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\n\
            metadata: {{name: {name}, labels: {{machineconfiguration.openshift.io/role: master}}}}\n\
            spec: {{{config}kernelArguments: [quiet]}}\n"
        );
    }
    dir.write(ADDED, text);
    dir.ok("validate");
}

#[test]
fn a_host_may_not_have_a_path_of_the_served_config() {
    let with_machine_config = || {
        let dir = Dir::openshift("openshift");
        dir.write(ADDED, machine_config("99-a", "master", file("/etc/own")));
        dir
    };
    for (path, problem) in [
        (
            "/etc/containers/registries.conf",
            "the host cannot have its own",
        ),
        ("/etc/own", "a file of the MachineConfig 99-a"),
        (KUBELET, "merged config would be invalid"),
    ] {
        let (dir, name) = (with_machine_config, "invalid-user-data");
        let host = format!("{{name: m-0, node: {{files: [{{path: {path}, content: '# own'}}]}}}}");
        Fault { dir, name, problem }.by_config(
            &format!("controlPlane: {{hosts: [{host}]}}"),
            "controlPlane.hosts[0].node.files[0].path",
        );
    }
}

#[test]
fn a_proxy_login_is_safe_to_paste_into_a_script() {
    let dir = Dir::openshift("baremetal");
    dir.append(
        CONFIG,
        "proxy: {httpProxy: \"http://me:~it's$a&(b);%40@proxy.test:3128\"}\n",
    );
    dir.ok("create manifests");
    let encoded = "http://me:%7Eit%27s%24a%26%28b%29%3B%40@proxy.test:3128";
    assert_eq!(dir.read(PROXY).matches(encoded).count(), 2);
}

#[test]
fn a_value_that_would_break_a_script_is_refused() {
    let fault = Fault {
        dir: || Dir::openshift("baremetal"),
        name: "bootstrap-would-fail",
        problem: "inserts this value unquoted",
    };
    fault
        .by_patch_and_edit(
            PROXY,
            "Proxy",
            "status: {httpProxy: 'http://me:a&b@proxy.test'}",
        )
        .by_patch_and_edit(PROXY, "Proxy", "status: {noProxy: 'a.test, b.test'}")
        .by_config(
            "networking: {networkType: Own CNI}",
            "networking.networkType",
        );
}

#[test]
fn the_made_up_values_of_an_example_get_a_warning() {
    for (example, places) in [
        ("aws", &["publicZoneID"][..]),
        (
            "eks",
            &[
                "existingCluster.endpoint",
                "existingCluster.certificateAuthority",
            ],
        ),
        ("aks", &["compute[0].node.managedIdentity.clientID"]),
        ("vsphere", &["platform.vsphere.vcenters[0].password"]),
        ("kubernetes", &[]),
    ] {
        let printed = Dir::example(example).ok("validate --output json").out;
        let report: Value = serde_json::from_str(&printed).unwrap();
        let all = report["faults"].as_array().unwrap().iter();
        let found = all.filter(|found| found["name"] == "placeholder-value");
        let found = String::from_iter(found.map(Value::to_string));
        assert_eq!(found.is_empty(), places.is_empty(), "{printed}");
        assert!(
            places.iter().all(|place| found.contains(place)),
            "{printed}"
        );
    }
}
