//! Tests that the manifests, the boot images and the bootstrap host agree on the OS image stream.

use crate::support::*;

const STREAM: &str = "openshift/99_osimagestream.yaml";

fn with(lines: &str) -> Dir {
    let dir = Dir::openshift("openshift");
    dir.append(CONFIG, lines);
    dir
}

#[test]
fn an_installed_cluster_keeps_its_stream_through_an_upgrade() {
    for (installed_as, stream) in [
        ("4.21.0", "rhel-9"),
        ("4.22.9", "rhel-9"),
        ("5.0.0", "rhel-10"),
    ] {
        let dir = with(&format!("release: {installed_as}\n"));
        dir.ok("create ignition-configs");
        dir.append(CONFIG, "installed: true\n");
        dir.replace(CONFIG, installed_as, "5.0.1");
        for _ in 0..2 {
            dir.ok("create ignition-configs");
            assert_eq!(dir.json(STREAM)["spec"]["defaultStream"], stream);
        }

        dir.replace(CONFIG, "installed: true", "installed: false");
        dir.ok("create ignition-configs");
        assert_eq!(dir.json(STREAM)["spec"]["defaultStream"], "rhel-10");
    }
}

#[test]
fn the_stream_cannot_be_changed_in_the_manifest_alone() {
    let dir = with("release: 5.0.1\n");
    dir.ok("create manifests");
    dir.replace(STREAM, "rhel-10", "rhel-9");
    dir.refuses(3, "create ignition-configs", &[STREAM, "set osImageStream"]);

    dir.append(CONFIG, "osImageStream: rhel-9\n");
    dir.ok("create ignition-configs");
    dir.shell(&format!("rm {STREAM}"));
    dir.refuses(
        3,
        "create ignition-configs",
        &["no manifest sets this OS image stream"],
    );
}

#[test]
fn a_pool_may_name_only_a_stream_of_the_release() {
    let dir = with("release: 5.0.1\n");
    dir.write(
        "manifests/pool.yaml",
        "apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: old}
spec:
  machineConfigSelector: {matchLabels: {machineconfiguration.openshift.io/role: worker}}
  nodeSelector: {matchLabels: {node-role.kubernetes.io/old: ''}}
  osImageStream: {name: rhel9}
",
    );
    dir.refuses(3, "create manifests", &["pool.yaml:7", "rhel-10, rhel-9"]);
    dir.replace("manifests/pool.yaml", "rhel9", "rhel-9");
    dir.ok("create manifests");
}

/// Adds a ContainerRuntimeConfig that gives the control plane this default `runtime`.
fn set_runtime(dir: &Dir, runtime: &str) {
    let config = format!(
        "apiVersion: machineconfiguration.openshift.io/v1
kind: ContainerRuntimeConfig
metadata: {{name: {runtime}}}
spec:
  machineConfigPoolSelector: {{matchLabels: {{pools.operator.machineconfiguration.openshift.io/master: ''}}}}
  containerRuntimeConfig: {{defaultRuntime: {runtime}}}
"
    );
    dir.write(&format!("manifests/{runtime}.yaml"), config);
}

#[test]
fn runc_is_refused_where_the_nodes_lack_it() {
    let dir = with("release: 5.0.1\n");
    set_runtime(&dir, "runc");
    dir.refuses(
        3,
        "create manifests",
        &["runc.yaml:6", "rhel-10 does not include"],
    );
    dir.append(CONFIG, "osImageStream: rhel-9\n");
    dir.ok("create manifests");
}

#[test]
fn runc_is_refused_in_the_last_drop_in_that_sets_the_runtime() {
    let dir = with("release: 5.0.1\n");
    let add = |name: &str, role: &str, file: &str, runtime: &str| {
        let source = format!("data:,%5Bcrio.runtime%5D%0Adefault_runtime%3D%22{runtime}%22");
        let config = format!(
            "apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {{name: {name}, labels: {{machineconfiguration.openshift.io/role: {role}}}}}
spec:
  config:
    ignition: {{version: 3.2.0}}
    storage:
      files: [{{path: /etc/crio/crio.conf.d/{file}, mode: 420, contents: {{source: '{source}'}}}}]
"
        );
        dir.write(&format!("manifests/{name}.yaml"), config);
    };
    let message = ["50-runc.yaml:8", "50-runtime sets the runtime to runc"];
    add("50-runc", "worker", "50-runtime", "runc");
    dir.refuses(3, "create manifests", &message);
    add("60-crun", "master", "60-runtime", "crun");
    dir.refuses(3, "create manifests", &message);
    add("60-crun", "worker", "40-runtime", "crun");
    dir.refuses(3, "create manifests", &message);
    add("60-crun", "worker", "60-runtime", "crun");
    dir.ok("create manifests");
    add("60-crun", "worker", "50-runtime", "crun");
    dir.ok("create manifests");

    // The operator writes a ContainerRuntimeConfig's runtime into a drop-in that starts with 01.
    set_runtime(&dir, "crun");
    add("50-runc", "master", "00-default", "runc");
    dir.ok("create manifests");
    add("50-runc", "master", "50-runtime", "runc");
    dir.refuses(3, "create manifests", &message);
    add("50-runc", "worker", "00-default", "runc");
    add("60-crun", "master", "60-runtime", "crun");
    dir.refuses(
        3,
        "create manifests",
        &["00-default sets the runtime to runc"],
    );

    dir.replace(CONFIG, "5.0.1", "4.20.0-okd-scos.17");
    dir.refuses(3, "create manifests", &["centos-10 does not include"]);
    dir.replace(CONFIG, "4.20.0-okd-scos.17", "4.19.0-okd-scos.19");
    dir.ok("create manifests");
}

#[test]
fn a_pin_without_the_boot_images_of_the_stream_gets_a_warning() {
    let dir = with("");
    let image = format!("r.example.com/ocp@sha256:{}", "1".repeat(64));
    let pin = serde_json::json!({"image": image, "version": "5.0.0", "architecture": "amd64", "stream": {"architectures": {}}});
    dir.write("release.json", pin.to_string());
    assert!(dir.ok("create manifests").err.contains("pin` again"));
    dir.append(CONFIG, "osImageStream: rhel-9\n");
    assert!(!dir.ok("create manifests").err.contains("pin` again"));
}
