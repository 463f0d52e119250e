//! Tests of a directory whose cluster exists: what it remembers of the cluster, and which changes
//! `installed: true` refuses.

use crate::support::*;

/// Returns a Kubernetes directory with the control-plane hosts `a` and `b`, after `create
/// user-data`.
fn with_hosts() -> Dir {
    let dir = Dir::empty();
    dir.write(
        CONFIG,
        "apiVersion: v1\ndistribution: kubernetes\nbaseDomain: example.com\nmetadata: {name: demo}\n\
         kubernetes: {version: 1.35.2, encryptSecrets: true}\n\
         controlPlane:\n  hosts:\n  - name: a\n  - name: b\n",
    );
    dir.ok("create user-data");
    dir
}

/// Returns the paths of the user-data files that run `kubeadm init`.
fn files_that_create_the_cluster(dir: &Dir) -> Vec<String> {
    let mut paths: Vec<String> = dir.outputs().into_keys().collect();
    paths.retain(|path| {
        path.ends_with(".ign")
            && dir.shipped(path)["/etc/installer/kubeadm.yaml"].contains("InitConfiguration")
    });
    paths
}

/// Returns the Kubernetes version in `kubeadm/init.yaml`.
fn version(dir: &Dir) -> String {
    let documents = yaml::documents(&dir.read("kubeadm/init.yaml")).unwrap();
    documents[1]["kubernetesVersion"].as_str().unwrap().into()
}

/// Removes `remembered` from the lock, as if a release from before that field had written it.
fn drop_remembered_values(dir: &Dir) {
    let mut lock = dir.json("state/lock.json");
    lock.as_object_mut().unwrap().remove("remembered").unwrap();
    dir.write("state/lock.json", lock.to_string());
}

#[test]
fn the_first_control_plane_node_changes_only_with_a_new_identity() {
    for is_old_lock in [false, true] {
        let dir = with_hosts();
        if is_old_lock {
            drop_remembered_values(&dir);
        }
        dir.replace(CONFIG, "- name: a", "- name: c\n  - name: a");
        dir.ok("create user-data");
        assert_eq!(
            files_that_create_the_cluster(&dir),
            ["hosts/a.ign", "user-data/init.ign"]
        );

        dir.replace(CONFIG, "  - name: a\n", "");
        assert!(dir.ok("create user-data").err.contains("[founder-gone]"));
        assert_eq!(files_that_create_the_cluster(&dir), ["user-data/init.ign"]);

        dir.ok("rotate --all");
        assert_eq!(
            files_that_create_the_cluster(&dir),
            ["hosts/c.ign", "user-data/init.ign"]
        );
    }
}

#[test]
fn an_installed_cluster_has_no_init_file_and_keeps_its_identity() {
    let dir = with_hosts();
    let before = dir.outputs();
    dir.append(CONFIG, "installed: true\n");
    dir.ok("create user-data");
    assert_eq!(files_that_create_the_cluster(&dir), [""; 0]);
    for rotation in ["--all", "ca", "encryption-key"] {
        dir.refuses(3, &format!("rotate {rotation}"), &["the cluster exists"]);
    }
    dir.replace(CONFIG, "installed: true\n", "");
    dir.ok("create user-data");
    assert!(dir.outputs() == before);
}

#[test]
fn changes_that_an_installed_cluster_cannot_follow_are_refused_or_warned_of() {
    let dir = with_hosts();
    dir.append(CONFIG, "installed: true\n");
    let config = dir.read(CONFIG);
    for (old, new, field) in [
        ("name: demo", "name: other", "metadata.name"),
        ("example.com", "example.org", "baseDomain"),
        ("{version", "{endpoint: a.example.com, version", "endpoint"),
        (
            "{version",
            "{endpoint: api.demo.example.com, vip: 192.0.2.10, version",
            "kubernetes.vip",
        ),
        ("Secrets: true", "Secrets: false", "encryptSecrets"),
        ("1.35.2", "1.34.9", "one minor version at a time"),
        ("1.35.2", "1.37.0", "one minor version at a time"),
        (
            "installed",
            "platform: {external: {}}\ninstalled",
            "platform",
        ),
        (
            "installed",
            "networking: {serviceNetwork: [10.1.0.0/16]}\ninstalled",
            "serviceNetwork",
        ),
    ] {
        dir.write(CONFIG, config.replace(old, new));
        dir.refuses(3, "create user-data", &[field, "installed"]);
    }
    for next in ["1.35.1", "1.36.0", "1.37.0"] {
        dir.write(CONFIG, config.replace("1.35.2", next));
        dir.ok("create user-data");
    }

    // An upgrade that failed on the first node is taken back as the advice says.
    let back = config.replace("1.35.2", "1.36.0");
    dir.write(CONFIG, &back);
    dir.refuses(3, "create user-data", &["upgrade that failed"]);
    dir.write(CONFIG, back.replace("installed: true", "installed: false"));
    dir.ok("create user-data");
    dir.write(CONFIG, &back);
    dir.ok("create user-data");
    assert_eq!(files_that_create_the_cluster(&dir), [""; 0]);
}

/// Asserts that the next run warns of an unapplied change to `place`, and that the run after it does
/// not. Returns the first run's messages.
#[track_caller]
fn assert_announced(dir: &Dir, place: &str) -> String {
    let messages = dir.ok("create user-data").err;
    let mut warnings = messages
        .lines()
        .filter(|line| line.contains("[manifests-not-applied]"));
    assert!(warnings.any(|line| line.contains(place)), "{messages}");
    assert_silent(dir, "create user-data");
    messages
}

#[track_caller]
fn assert_silent(dir: &Dir, command: &str) {
    let messages = dir.ok(command).err;
    assert!(!messages.contains("not-applied"), "{messages}");
}

#[test]
fn each_change_to_what_an_installed_cluster_should_have_is_announced() {
    let dir = with_hosts();
    dir.append(CONFIG, "installed: true\n");
    assert_silent(&dir, "create user-data");
    assert_silent(&dir, "rotate bootstrap-token");
    assert_silent(&dir, "rotate admin");
    dir.replace(CONFIG, "- name: b\n", "- name: b\n  - name: c\n");
    assert_silent(&dir, "create user-data");

    dir.write("manifests/late.yaml", config_map("late"));
    let messages = assert_announced(&dir, "manifests are not");
    assert!(messages.contains("`installer apply`"), "{messages}");
    dir.write("extra.yaml", config_map("extra"));
    dir.append(CONFIG, "extraManifests: [extra.yaml]\n");
    dir.shell("rm state/cache.json");
    assert_announced(&dir, "manifests are not");
    dir.replace("manifests/extra.yaml", "default", "kube-system");
    assert_announced(&dir, "manifests are not");
    dir.shell("rm manifests/late.yaml");
    assert_announced(&dir, "manifests are not");

    dir.replace(
        "kubeadm/init.yaml",
        "clusterName:",
        "imageRepository: a.example.com\nclusterName:",
    );
    assert_announced(&dir, "kubeadm's configs");
    dir.replace(CONFIG, "{version", "{extraSANs: [a.example.com], version");
    assert_announced(&dir, "kubeadm's configs");
    dir.append(
        CONFIG,
        "patches: [{target: kubeadm/init.yaml, kind: KubeletConfiguration, merge: {maxPods: 150}}]\n",
    );
    assert_announced(&dir, "kubeadm's configs");

    dir.write("kubeadm/patches/kubeletconfiguration.yaml", "maxPods: 9\n");
    assert_announced(&dir, "user-data");
    for setting in ["files: [{path: /etc/a, content: b}]", "os: ubuntu"] {
        let config = dir.read(CONFIG);
        dir.replace(
            CONFIG,
            "- name: b\n",
            &format!("- {{name: b, node: {{{setting}}}}}\n"),
        );
        assert_announced(&dir, "user-data");
        dir.write(CONFIG, config);
        assert_announced(&dir, "user-data");
    }
    let mut edited = dir.json("hosts/b.ign");
    edited["storage"]["directories"] = serde_json::json!([{"path": "/srv/data"}]);
    dir.write("hosts/b.ign", edited.to_string());
    assert_announced(&dir, "user-data");
}

#[test]
fn a_change_to_an_installed_openshifts_manifests_is_announced() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    dir.append(CONFIG, "installed: true\n");
    assert_silent(&dir, "create ignition-configs");
    dir.replace(SCHEDULER, "Schedulable: false", "Schedulable: true");
    let messages = assert_announced(&dir, "manifests");
    assert!(messages.contains("with oc"), "{messages}");
    dir.append(CONFIG, "proxy: {httpProxy: 'http://a.example.com'}\n");
    assert_announced(&dir, "manifests");
}

#[test]
fn an_installed_cluster_gets_no_new_identity() {
    let (first, second) = (with_hosts(), Dir::empty());
    second.write(CONFIG, first.read(CONFIG) + "installed: true\n");
    second.refuses(3, "create manifests", &["the cluster's keys are missing"]);
    // The CAs alone are not enough, since a new encryption key would read no Secret.
    second.ok("create pki --path pki");
    second.append(CONFIG, "pki: {folder: pki}\n");
    second.refuses(3, "create user-data", &["the cluster's keys are missing"]);
    second.replace(CONFIG, ", encryptSecrets: true", "");
    second.refuses(3, "create user-data", &["whether the cluster encrypts"]);
    second.replace(CONFIG, "pki: {folder: pki}\n", "");
    second.write(SECRETS, first.read(SECRETS));
    second.ok("create user-data");
}

#[test]
fn the_expiry_of_the_original_ca_is_still_reported_after_a_renewal() {
    let dir = with_hosts();
    dir.append(CONFIG, "installed: true\n");
    let at = |now: &str, command: &str| {
        let printed = expect(0, dir.command(command).env("INSTALLER_NOW", now));
        printed.out + &printed.err
    };
    let renewed = at("2036-01-01T00:00:00Z", "create user-data");
    assert!(
        renewed.contains("is kubernetes-admin in auth/kubeconfig"),
        "{renewed}"
    );
    assert!(
        renewed.contains("created with is valid until 2039-12-30")
            && !renewed.contains("ca-expiring")
    );
    let late = at("2039-10-01T00:00:00Z", "status --output json");
    assert!(
        late.contains("\"foundingCAValidUntil\": \"2039-12-30") && late.contains("[ca-expiring]"),
        "{late}"
    );

    // The cluster has been given the renewed CA.
    dir.replace(CONFIG, "installed: true", "installed: false");
    at("2039-10-01T00:00:00Z", "create user-data");
    dir.replace(CONFIG, "installed: false", "installed: true");
    assert!(at("2039-10-01T00:00:00Z", "status").contains("created with is valid until 2045-"));
}

#[test]
fn replacing_a_control_plane_host_changes_no_other_hosts_file() {
    let host = |name: &str, last: u8| {
        format!("\n  - {{name: {name}, interface: eth0, addresses: [192.0.2.{last}/32]}}")
    };
    let config = |third: String| {
        let network = "networking: {machineNetwork: [{cidr: 192.0.2.0/24}]}\nproxy: {httpProxy: 'http://a.example.com'}";
        format!(
            "{network}\ncontrolPlane:\n  hosts:{}{}{third}",
            host("a", 11),
            host("b", 12)
        )
    };
    let dir = Dir::kubernetes(&config(host("c", 13)));
    dir.ok("create user-data");
    assert!(dir.shipped("hosts/a.ign")["/etc/installer/node.env"].contains("192.0.2.13:6443"));
    dir.append(CONFIG, "installed: true\n");
    dir.ok("create user-data");
    let peers =
        || ["hosts/a.ign", "hosts/b.ign", "user-data/worker.ign"].map(|path| dir.read(path));
    let before = peers();
    dir.configure(&format!("installed: true\n{}", config(host("d", 14))));
    dir.ok("create user-data");
    assert!(peers() == before && dir.path("hosts/d.ign").exists());
}

#[test]
fn an_installed_openshift_has_no_bootstrap_file_and_renews_nothing_in_a_week() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    dir.append(CONFIG, "installed: true\n");
    dir.ok("create ignition-configs");
    assert!(!dir.path("bootstrap.ign").exists() && dir.path("master.ign").exists());
    let before = (dir.outputs(), dir.read(SECRETS));
    let mut later = dir.command("create ignition-configs");
    expect(0, later.env("INSTALLER_NOW", "2030-01-08T00:00:00Z"));
    assert!((dir.outputs(), dir.read(SECRETS)) == before);
    dir.refuses(3, "rotate root-ca", &["the cluster exists"]);
    dir.append(CONFIG, "fips: true\n");
    dir.refuses(3, "create ignition-configs", &["fips"]);
}

#[test]
fn a_rerun_keeps_the_kubernetes_version_unless_the_config_names_another() {
    for (is_old_lock, written) in [(false, ""), (true, ""), (false, "version: 1.35, ")] {
        let dir = with_hosts();
        if is_old_lock {
            drop_remembered_values(&dir);
        }
        dir.replace(CONFIG, "version: 1.35.2, ", written);
        dir.ok("create user-data");
        assert_eq!(version(&dir), "v1.35.2");
    }
    let dir = with_hosts();
    dir.replace(CONFIG, "1.35.2", "1.34");
    dir.ok("create user-data");
    assert_eq!(version(&dir), "v1.34.9");
}
