//! Tests of hand edits to generated files, and of added manifests: how they are merged, shipped,
//! reported and reset.

use crate::support::*;
use serde_json::json;

const DNS: &str = "manifests/cluster-dns-02-config.yml";
const INGRESS: &str = "manifests/cluster-ingress-02-config.yml";

/// Returns an OpenShift directory after `create ignition-configs`.
fn generated() -> Dir {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    dir
}

#[test]
fn an_unchanged_rerun_touches_nothing() {
    let dir = generated();
    let stamps = || dir.shell("find . -type f -printf '%p %i %T@\\n' | sort");
    let before = stamps();
    for command in [
        "create ignition-configs",
        "create manifests",
        "status",
        "diff",
        "validate",
    ] {
        dir.ok(command);
    }
    assert_eq!(stamps(), before);
    assert_eq!(dir.status()["upToDate"], true);
}

#[test]
fn the_documented_edits_survive_a_config_change() {
    let dir = Dir::openshift("aws");
    dir.replace(CONFIG, "replicas: 2", "replicas: 0");
    dir.ok("create manifests");
    dir.replace(
        SCHEDULER,
        "mastersSchedulable: true",
        "mastersSchedulable: false # as the docs say",
    );
    let mut dns = dir.json(DNS);
    for zone in ["privateZone", "publicZone"] {
        dns["spec"].as_object_mut().unwrap().remove(zone).unwrap();
    }
    dir.write(DNS, yaml::to_string(&dns).unwrap());
    let added = [
        (
            "openshift/99-chrony.yaml",
            "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata:\n  name: chrony\n  \
             labels: {machineconfiguration.openshift.io/role: worker}\n",
        ),
        (
            "manifests/cluster-network-03-config.yml",
            "apiVersion: operator.openshift.io/v1\nkind: Network\nmetadata:\n  name: cluster\n",
        ),
    ];
    added.iter().for_each(|(path, text)| dir.write(path, text));
    let deleted = "openshift/99_openshift-cluster-api_worker-user-data-secret.yaml";
    std::fs::remove_file(dir.path(deleted)).unwrap();
    dir.ok("create ignition-configs");

    dir.replace(CONFIG, "baseDomain: example.com", "baseDomain: example.org");
    dir.ok("create ignition-configs --keep-identity");
    let shipped = dir.shipped("bootstrap.ign");
    let in_bootstrap = |path: &str| {
        shipped
            .get(&format!("/opt/openshift/{path}"))
            .map(String::as_str)
    };
    assert!(
        in_bootstrap(SCHEDULER)
            .unwrap()
            .contains("false # as the docs say")
    );
    assert!(
        in_bootstrap(DNS).unwrap().contains("demo.example.org")
            && !in_bootstrap(DNS).unwrap().contains("Zone")
    );
    added
        .iter()
        .for_each(|(path, text)| assert_eq!(in_bootstrap(path), Some(*text)));
    assert_eq!(in_bootstrap(deleted), None);
    assert_eq!(dir.status()["deleted"], json!([deleted]));
}

#[test]
fn a_conflict_stops_until_a_side_is_chosen() {
    for (side, domain) in [
        ("mine", "apps.mine.test"),
        ("generated", "apps.demo.example.org"),
    ] {
        let dir = generated();
        dir.replace(INGRESS, "apps.demo.example.com", "apps.mine.test");
        dir.append(INGRESS, "# kept\n");
        dir.replace(CONFIG, "baseDomain: example.com", "baseDomain: example.org");
        dir.refuses(
            4,
            "create manifests --keep-identity",
            &[INGRESS, "spec.domain", "--prefer"],
        );
        dir.ok(&format!("create manifests --keep-identity --prefer {side}"));
        assert_eq!(dir.json(INGRESS)["spec"]["domain"], domain);
        assert!(dir.read(INGRESS).contains("# kept"));
        assert!(
            dir.shell("grep -rl apps.mine.test manifests state/backup 2>/dev/null || true")
                .contains("ingress")
        );
    }
}

#[test]
fn reset_backs_up_the_edit_that_it_discards() {
    let dir = generated();
    let original = dir.outputs();
    dir.append(SCHEDULER, "# mine\n");
    dir.ok("create manifests");
    assert!(dir.read("bootstrap.ign").as_bytes() != original["bootstrap.ign"]);
    dir.ok(&format!("reset {SCHEDULER}"));
    assert!(dir.outputs() == original);
    assert!(
        dir.shell(&format!("cat state/backup/*/{SCHEDULER}"))
            .ends_with("# mine\n")
    );
}

#[test]
fn added_files_are_split_into_one_file_for_each_object() {
    let dir = generated();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": yaml::documents(&config_map("added-c")).unwrap()});
    dir.write(
        "manifests/two.yaml",
        format!(
            "{}---\n{}---\n",
            config_map("added-a"),
            config_map("added-b")
        ),
    );
    dir.write("manifests/list.json", list.to_string());
    dir.write(
        "manifests/windows.yml",
        format!("\u{feff}{}", config_map("added-d").replace('\n', "\r\n")),
    );
    dir.write("manifests/notes.yaml", "# nothing yet\n");
    let skipped = [
        "manifests/.two.yaml.swp",
        "manifests/two.yaml.bak",
        "manifests/folder",
    ];
    skipped[..2]
        .iter()
        .for_each(|path| dir.write(path, config_map("added-no")));
    dir.write("manifests/folder/inner.yaml", config_map("added-no"));

    let warnings = dir.ok("create ignition-configs").err;
    assert!(
        skipped.iter().all(|path| warnings.contains(path)),
        "{warnings}"
    );
    let shipped = dir.shipped("bootstrap.ign");
    let mut names = Vec::new();
    // The ClusterVersion names every manifest in its overrides.
    for text in shipped
        .values()
        .filter(|text| text.contains("added-") && !text.contains("kind: ClusterVersion"))
    {
        let [object] = &yaml::documents(text).unwrap()[..] else {
            panic!("{text}")
        };
        names.push(object["metadata"]["name"].as_str().unwrap().to_owned());
        assert!(!text.starts_with('\u{feff}'));
    }
    names.sort();
    assert_eq!(names, ["added-a", "added-b", "added-c", "added-d"]);
    assert!(shipped.keys().all(|path| !path.contains("notes")));
}

#[test]
fn broken_manifests_are_refused_with_their_location() {
    let dir = generated();
    dir.write(
        "manifests/a.yaml",
        config_map("a") + "data:\n\tkey: value\n",
    );
    dir.refuses(3, "create ignition-configs", &["manifests/a.yaml:7", "tab"]);
    dir.write("manifests/a.yaml", config_map("a"));
    dir.write("openshift/b.yaml", config_map("a") + "data: {b: c}\n");
    dir.refuses(3, "validate", &["manifests/a.yaml", "openshift/b.yaml"]);
    dir.shell("rm openshift/b.yaml manifests/cvo-overrides.yaml");
    dir.refuses(3, "create ignition-configs", &["cvo-overrides.yaml"]);
}

#[test]
fn status_and_diff_say_why_and_show_no_secret() {
    let dir = generated();
    dir.replace(CONFIG, "ZXhhbXBsZTpyZXBsYWNlLW1l", "bmV3OnNlY3JldA==");
    dir.append(
        CONFIG,
        "proxy: {httpProxy: 'http://user:hunter2@proxy.example.com'}\n",
    );
    dir.replace(
        SCHEDULER,
        "mastersSchedulable: false",
        "mastersSchedulable: true",
    );
    let before = dir.files();
    assert_eq!(dir.status()["edited"], json!([SCHEDULER]));
    let report = dir.ok("status").out + &dir.ok("diff").out;
    assert!(
        report.contains("why: ")
            && report.contains("bootstrap.ign")
            && report.contains("mastersSchedulable")
    );
    assert!(
        ["hunter2", "bmV3OnNlY3JldA", "ZXhhbXBs"]
            .iter()
            .all(|secret| !report.contains(secret)),
        "{report}"
    );
    assert!(dir.files() == before);
}

#[test]
fn comments_on_a_value_that_is_no_longer_generated_are_kept_or_backed_up() {
    let dir = Dir::kubernetes("kubernetes: {extraSANs: [a.example.com]}");
    dir.ok("create manifests");
    dir.replace(
        "kubeadm/init.yaml",
        "  certSANs:\n  - a.example.com",
        "  # NOTE1\n  certSANs:\n  - a.example.com # NOTE2",
    );
    dir.configure("");
    dir.ok("create manifests");
    dir.shell("for note in NOTE1 NOTE2; do grep -rq $note kubeadm state/backup; done");
}

#[test]
fn a_large_integer_in_a_manifest_ships_as_typed() {
    let dir = Dir::openshift("openshift");
    dir.write(
        "manifests/a.yaml",
        config_map("a") + "data: {id: 89014103211118510721}\n",
    );
    dir.ok("create ignition-configs");
    assert!(
        dir.shipped("bootstrap.ign")["/opt/openshift/manifests/a.yaml"]
            .contains("\"89014103211118510721\"")
    );
}

#[test]
fn an_edit_to_a_role_file_becomes_a_machine_config() {
    let path = "/opt/openshift/openshift/99_openshift-installer-ignition_worker.yaml";
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    dir.replace("worker.ign", "api-int.", "other.");
    dir.ok("create ignition-configs");
    assert!(!dir.shipped("bootstrap.ign").contains_key(path));

    dir.replace(
        "worker.ign",
        "{",
        r#"{"storage":{"files":[{"path":"/etc/a","contents":{"source":"data:,b"}}]},"#,
    );
    dir.ok("create ignition-configs");
    let object = yaml::documents(&dir.shipped("bootstrap.ign")[path])
        .unwrap()
        .remove(0);
    assert_eq!(object["metadata"]["name"], "99-installer-ignition-worker");
    assert_eq!(
        object["spec"]["config"]["storage"]["files"][0]["path"],
        "/etc/a"
    );
    assert!(object["spec"]["config"]["ignition"]["config"].is_null());
}
