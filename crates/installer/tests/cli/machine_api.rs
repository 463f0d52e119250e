//! Machines and MachineSets across reruns, the facts that they need, and the single-node target.

use crate::support::*;
use serde_json::json;

/// The Ignition config that the single-node target writes.
const LIVE_ISO_CONFIG: &str = "bootstrap-in-place-for-live-iso.ign";

/// Returns the path of the MachineSet file with this number.
fn set_path(number: usize) -> String {
    format!("openshift/99_openshift-cluster-api_worker-machineset-{number}.yaml")
}

/// Returns a directory with generated MachineSets on OpenStack. `zones` is the YAML of the default
/// zones, which further machine settings may follow.
fn on_openstack(zones: &str) -> Dir {
    let dir = Dir::openshift("openshift");
    let platform = "openstack: {cloud: lab, defaultMachinePlatform: {type: large, zones: ZONES}, apiVIPs: [198.51.100.5], ingressVIPs: [198.51.100.7]}";
    dir.replace(CONFIG, "none: {}", &platform.replace("ZONES", zones));
    dir.append(CONFIG, "machineAPI: true\n");
    dir.write(
        "clouds.yaml",
        "clouds: {lab: {auth: {auth_url: 'https://a.test', username: a, password: b}}}",
    );
    dir.ok("create manifests");
    dir
}

/// Returns `ZONE=REPLICAS` for each of the first `count` MachineSet files.
fn zones_and_replicas(dir: &Dir, count: usize) -> Vec<String> {
    let spec = |number| dir.json(&set_path(number))["spec"].take();
    (0..count)
        .map(spec)
        .map(|spec| {
            format!(
                "{}={}",
                spec["template"]["spec"]["providerSpec"]["value"]["availabilityZone"]
                    .as_str()
                    .unwrap(),
                spec["replicas"]
            )
        })
        .collect()
}

#[test]
fn an_edit_stays_with_its_zone_and_merges_with_new_replicas() {
    let dir = on_openstack("[b, c]");
    dir.replace(&set_path(0), "flavor: large", "flavor: huge");
    dir.replace(CONFIG, "[b, c]", "[a, b, c]");
    dir.replace(CONFIG, "replicas: 2", "replicas: 7");
    dir.ok("create manifests");
    assert_eq!(zones_and_replicas(&dir, 3), ["b=2", "a=3", "c=2"]);
    assert!(dir.read(&set_path(0)).contains("huge") && !dir.read(&set_path(1)).contains("huge"));
    assert_eq!(dir.status()["upToDate"], true);
    dir.replace(CONFIG, "[a, b, c]", "[a, d, c]");
    dir.refuses(4, "create manifests", &["no longer generated"]);
}

#[test]
fn a_deleted_set_can_be_reset_after_its_zone_has_gone_and_come_back() {
    let dir = on_openstack("[b, c]");
    dir.shell("rm openshift/99_openshift-cluster-api_worker-machineset-*.yaml");
    dir.ok("create manifests");
    for (old, new) in [("[b, c]", "[b]"), ("[b]", "[b, c]")] {
        dir.replace(CONFIG, old, new);
        dir.ok("create manifests");
    }
    dir.ok(&format!("reset {}", set_path(1)));
    assert!(dir.read(&set_path(1)).contains("availabilityZone: c"));
}

#[test]
fn deleted_machines_and_sets_stay_deleted_when_zones_and_replicas_change() {
    let dir = on_openstack("[b, c]");
    dir.shell("rm openshift/99_openshift-cluster-api_{master-machines,worker-machineset}-*.yaml openshift/*control-plane-machine-set.yaml");
    dir.replace(CONFIG, "[b, c]", "[a, b, c]");
    dir.replace(CONFIG, "replicas: 3", "replicas: 5");
    for _ in 0..2 {
        dir.ok("create ignition-configs");
        assert!(
            dir.shipped("bootstrap.ign")
                .values()
                .all(|text| !text.contains("providerSpec"))
        );
    }
}

#[test]
fn sets_in_one_zone_keep_their_edits_when_a_volume_type_changes() {
    let dir = on_openstack("[a], rootVolume: {size: 100, types: [fast, slow], zones: [a]}");
    dir.append(&set_path(1), "# mine\n");
    for (from, to) in [("slow]", "slow]"), ("slow]", "cheap]")] {
        dir.replace(CONFIG, from, to);
        dir.ok("create manifests");
        let text = dir.read(&set_path(1));
        assert!(
            text.contains("# mine") && text.contains(to.trim_end_matches(']')),
            "{text}"
        );
    }
}

#[test]
fn a_new_zone_does_not_overwrite_an_added_set() {
    let dir = on_openstack("[a, b]");
    let added = dir.read(&set_path(1)).replace("worker-1", "added");
    dir.write(&set_path(2), &added);
    dir.replace(CONFIG, "[a, b]", "[a, b, c]");
    dir.ok("create manifests");
    assert_eq!(dir.read(&set_path(2)), added);
    assert!(dir.read(&set_path(3)).contains("availabilityZone: c"));
}

#[test]
fn deleting_a_set_does_not_delete_the_zone_that_replaces_it() {
    let dir = on_openstack("[a, b, c]");
    dir.shell(&format!("rm {}", set_path(1)));
    dir.replace(CONFIG, "[a, b, c]", "[a, d, c]");
    dir.ok("create manifests");
    assert_eq!(dir.status()["upToDate"], true);
    assert!(dir.read(&set_path(2)).contains("availabilityZone: d"));
    dir.ok("reset openshift");
    assert_eq!(zones_and_replicas(&dir, 3), ["a=1", "d=1", "c=0"]);
    assert_eq!(dir.status()["upToDate"], true);
}

#[test]
fn new_zones_get_no_sets_after_all_are_deleted_until_a_reset() {
    let dir = on_openstack("[a]");
    dir.shell(&format!("rm {}", set_path(0)));
    dir.replace(CONFIG, "[a]", "[b, c]");
    for _ in 0..2 {
        dir.ok("create manifests");
        assert_eq!(dir.shell("ls openshift | grep machineset || true"), "");
    }
    dir.ok("reset openshift");
    assert_eq!(zones_and_replicas(&dir, 2), ["b=1", "c=1"]);
}

#[test]
fn an_edited_set_that_is_kept_after_its_zone_is_removed_keeps_its_name() {
    let dir = on_openstack("[a, b]");
    dir.replace(&set_path(1), "flavor: large", "flavor: huge");
    dir.replace(CONFIG, "[a, b]", "[a, c]");
    dir.ok("create ignition-configs --prefer mine");
    assert_eq!(zones_and_replicas(&dir, 3), ["a=1", "b=1", "c=1"]);
    assert_eq!(dir.status()["upToDate"], true);
}

/// Words from the error `patch-moved`.
const PATCH_MOVED: &str = "selects MachineSets by number";

#[test]
fn a_patched_set_can_be_edited_and_a_new_zone_in_its_file_is_refused() {
    let patch = |value: &str| {
        let merge =
            format!("{{spec: {{template: {{spec: {{providerSpec: {{value: {value}}}}}}}}}}}");
        format!("patches: [{{target: {}, merge: {merge}}}]\n", set_path(0))
    };
    let dir = on_openstack("[a, b]");
    dir.append(CONFIG, &patch("{availabilityZone: x}"));
    dir.ok("create manifests");
    dir.append(&set_path(0), "# mine\n");
    dir.ok("create manifests");
    assert_eq!(zones_and_replicas(&dir, 2), ["x=1", "b=1"]);

    let dir = on_openstack("[a, b]");
    dir.append(CONFIG, &patch("{availabilityZone: x}"));
    dir.ok("create manifests");
    dir.replace(CONFIG, "availabilityZone: x", "availabilityZone: z");
    dir.ok("create manifests");
    dir.replace(CONFIG, "[a, b]", "[b, a]");
    dir.refuses(3, "create manifests", &[PATCH_MOVED]);
    dir.ok("create manifests --allow patch-moved");
    dir.ok("create manifests");

    let dir = on_openstack("[b, c]");
    dir.append(CONFIG, &patch("{flavor: huge}"));
    dir.ok("create manifests");
    dir.replace(CONFIG, "[b, c", "[b, c, d");
    dir.ok("create manifests");
    dir.replace(CONFIG, "[b, c", "[a, b, c");
    for _ in 0..2 {
        dir.refuses(3, "create manifests", &[PATCH_MOVED]);
    }
    dir.replace(CONFIG, &set_path(0), &set_path(1));
    dir.ok("create manifests");
    assert!(dir.read(&set_path(1)).contains("huge"));
}

#[test]
fn a_renamed_set_keeps_its_number_and_a_deleting_patch_refuses_a_new_zone() {
    let dir = on_openstack("[a, b, c]");
    let (first, last) = (set_path(0), set_path(2));
    dir.append(
        CONFIG,
        &format!("patches:\n- {{target: {last}, delete: true}}\n"),
    );
    dir.append(
        CONFIG,
        &format!("- {{target: {first}, merge: {{metadata: {{name: big}}}}}}\n"),
    );
    dir.ok("create manifests");
    dir.append(&first, "# mine\n");
    assert_eq!(dir.status()["upToDate"], true);
    dir.replace(CONFIG, "[a, b, c]", "[a, b, d, c]");
    dir.refuses(3, "create manifests", &["patches[0].target", PATCH_MOVED]);
}

#[test]
fn a_patch_that_deletes_a_set_does_not_count_as_a_change_of_zones() {
    let dir = on_openstack("[a, b]");
    dir.ok("create manifests");
    let (first, last) = (set_path(0), set_path(1));
    let patches = format!(
        "patches:\n- {{target: {first}, merge: {{spec: {{replicas: 5}}}}}}\n- {{target: {last}, delete: true}}\n"
    );
    dir.append(CONFIG, &patches);
    dir.ok("create manifests");
}

#[test]
fn a_patch_that_deletes_other_objects_does_not_silence_patch_moved() {
    for zones in ["[d, b, c]", "[b, c]"] {
        let dir = on_openstack("[a, b, c]");
        let first = set_path(0);
        let patches = format!(
            "patches:\n- {{target: {first}, merge: {{spec: {{replicas: 5}}}}}}\n- {{target: 'openshift/*', kind: Secret, delete: true}}\n"
        );
        dir.append(CONFIG, &patches);
        dir.ok("create manifests");
        dir.replace(CONFIG, "[a, b, c]", zones);
        dir.refuses(3, "create manifests", &[PATCH_MOVED]);
    }
}

#[test]
fn a_patch_refuses_new_zones_however_it_picks_a_set_by_number() {
    for (selector, is_by_number) in [
        ("target: 'openshift/*machineset-0.yaml'", true),
        ("target: 'openshift/*', name: FIRST", true),
        ("target: 'openshift/*', kind: MachineSet", false),
        ("target: 'openshift/*master-machines-0.yaml'", false),
    ] {
        for change in ["merge: {metadata: {labels: {a: b}}}", "delete: true"] {
            let dir = on_openstack("[a, b]");
            dir.ok("create manifests");
            let first = dir.json(&set_path(0));
            let selector = selector.replace("FIRST", first["metadata"]["name"].as_str().unwrap());
            dir.append(CONFIG, &format!("patches:\n- {{{selector}, {change}}}\n"));
            dir.ok("create manifests");
            dir.replace(CONFIG, "[a, b]", "[c, a, b]");
            if is_by_number {
                dir.refuses(3, "create manifests", &[PATCH_MOVED]);
            } else {
                dir.ok("create manifests");
            }
        }
    }
}

#[test]
fn a_patch_by_name_follows_a_zone_that_ends_in_a_digit() {
    let dir = Dir::openshift("ibmcloud");
    let zones = "region: us-south\n    defaultMachinePlatform: {zones: [us-south-2, us-south-3]}";
    dir.replace(CONFIG, "region: us-south", zones);
    dir.append(CONFIG, "machineAPI: true\n");
    dir.ok("create manifests");
    let name = dir.json(&set_path(0))["metadata"]["name"].take();
    let patch = format!("target: 'openshift/*', name: {name}, merge: {{spec: {{replicas: 9}}}}");
    dir.append(CONFIG, &format!("patches:\n- {{{patch}}}\n"));
    dir.replace(CONFIG, "[us-south-2", "[us-south-1, us-south-2");
    dir.ok("create manifests");
    assert_eq!(dir.json(&set_path(1))["spec"]["replicas"], 9);
}

#[test]
fn a_file_whose_edit_the_run_discards_does_not_keep_its_zone() {
    for (edit, zones, flags) in [
        ("sed -i 's/$/\\r/'", "[a, b, c]", ""),
        ("truncate -s 0", "[a, b, c]", ""),
        ("sed -i s/large/huge/", "[c, d, e]", " --prefer generated"),
    ] {
        let dir = on_openstack("[b, c]");
        dir.shell(&format!("{edit} {}", set_path(0)));
        dir.replace(CONFIG, "[b, c]", zones);
        dir.ok(&format!("create manifests{flags}"));
        assert_eq!(dir.status()["upToDate"], true, "{edit}");
    }
}

#[test]
fn as_openshift_install_machines_are_written_once_the_facts_exist_and_then_require_them() {
    let dir = Dir::openshift("openshift");
    dir.replace(
        CONFIG,
        "none: {}",
        "aws: {region: us-east-1, defaultMachinePlatform: {amiID: ami-1}}",
    );
    dir.append(CONFIG, "credentialsMode: Manual\n");
    let facts = "aws:\n  publicZoneID: Z1\n";
    dir.write("platform-facts.yaml", facts);
    let run = "ln -sf $installer openshift-install; ./openshift-install create manifests";
    dir.shell(run);
    assert!(!dir.path(&set_path(0)).exists());
    dir.append("platform-facts.yaml", "  zones: [us-east-1a]\n");
    dir.shell(run);
    assert!(dir.path(&set_path(0)).exists());
    dir.write("platform-facts.yaml", facts);
    dir.refuses(3, "create manifests", &["describe-availability-zones"]);
}

/// Returns a directory that asks for Machines on AWS. `settings` and `facts` are entries of YAML
/// flow mappings. The release has an AMI only in us-west-2.
fn on_aws(settings: &str, facts: &str) -> Dir {
    let dir = Dir::openshift("openshift");
    dir.replace(
        CONFIG,
        "none: {}",
        &format!("aws: {{region: us-east-1, {settings}}}"),
    );
    dir.append(CONFIG, "credentialsMode: Manual\nmachineAPI: true\n");
    dir.write(
        "platform-facts.yaml",
        format!("aws: {{publicZoneID: Z1, {facts}}}"),
    );
    let images = json!({"aws": {"regions": {"us-west-2": {"image": "ami-1"}}}});
    let stream = json!({"architectures": {"x86_64": {"images": images}}});
    dir.write("stream.json", stream.to_string());
    dir
}

/// Runs `create manifests` with the stream of [`on_aws`], and returns its standard error.
fn create_with_stream(dir: &Dir, status: i32) -> String {
    let mut command = dir.command("create manifests");
    expect(
        status,
        command.env("INSTALLER_STREAM", dir.path("stream.json")),
    )
    .err
}

#[test]
fn a_misshapen_fact_is_an_error_only_where_it_is_needed() {
    let vpc = "vpc: {subnets: [{id: subnet-1}]}";
    for subnet in [
        "[us-east-1a, false]",
        "us-east-1a",
        "{zone: [us-east-1a]}",
        "null",
    ] {
        let dir = on_aws(vpc, &format!("subnets: {{subnet-1: {subnet}}}"));
        let stderr = create_with_stream(&dir, 3);
        assert!(
            stderr.contains("has no zone for subnet-1"),
            "{subnet}: {stderr}"
        );
    }
    let dir = on_aws(
        vpc,
        "Subnets: {subnet-1: {zone: us-east-1a, public: []}, subnet-2: 7}",
    );
    create_with_stream(&dir, 0);
    assert!(dir.read(&set_path(0)).contains("id: subnet-1"));
}

#[test]
fn an_ami_outside_the_region_is_refused_until_the_image_is_replaced() {
    let dir = on_aws("", "zones: [us-east-1a]");
    assert_eq!(
        create_with_stream(&dir, 0)
            .matches("[image-not-in-region]")
            .count(),
        1
    );
    let mut command = dir.command("create ignition-configs");
    command.env("INSTALLER_STREAM", dir.path("stream.json"));
    assert!(expect(3, &mut command).err.contains("amiID"));
    dir.shell("sed -i s/-ami-us-east-1/-copy/ openshift/*machine*.yaml");
    expect(0, &mut command);

    let dir = on_aws(
        "defaultMachinePlatform: {amiID: ami-2}",
        "zones: [us-east-1a]",
    );
    assert!(!create_with_stream(&dir, 0).contains("image-not-in-region"));
}

#[test]
fn a_single_node_is_a_target_like_the_others() {
    let dir = Dir::openshift("openshift");
    let create = "create single-node-ignition-config";
    dir.refuses(3, create, &["controlPlane.replicas", "installationDisk"]);
    dir.replace(CONFIG, "replicas: 3", "replicas: 1");
    dir.append(
        CONFIG,
        "bootstrapInPlace: {installationDisk: \"/dev/a'$b\"}\n",
    );
    dir.ok(create);
    assert!(
        dir.path("worker.ign").exists()
            && !dir.path("master.ign").exists()
            && !dir.path("bootstrap.ign").exists()
    );
    let variables = &dir.shipped(LIVE_ISO_CONFIG)["/etc/installer/single-node.env"];
    assert_eq!(
        dir.shell(&format!("{variables}echo \"$INSTALLATION_DISK\"")),
        "/dev/a'$b\n"
    );

    let noise = dir.shell("head -c 300000 /dev/urandom | base64 -w0");
    dir.write(
        "manifests/big.yaml",
        config_map("big") + &format!("data: {{a: '{noise}'}}"),
    );
    assert_eq!(dir.status()["stale"][0]["path"], json!(LIVE_ISO_CONFIG));
    assert!(
        dir.ok("create manifests")
            .err
            .contains("the live ISO has room")
    );
    assert!(
        dir.shipped(LIVE_ISO_CONFIG)
            .contains_key("/opt/openshift/manifests/big.yaml")
    );
    dir.replace(CONFIG, "replicas: 1", "replicas: 3");
    dir.ok("create ignition-configs");
    assert!(!dir.path(LIVE_ISO_CONFIG).exists());
}

#[test]
fn a_dedicated_host_that_no_machine_set_would_use_is_refused() {
    let dir = Dir::openshift("aws");
    let hosts = "hostPlacement: {affinity: DedicatedHost, dedicatedHost: [{id: h-1}, {id: h-2}]}";
    dir.replace(
        CONFIG,
        "replicas: 2",
        &format!("platform: {{aws: {{{hosts}}}}}"),
    );
    let defaults = "defaultMachinePlatform: {amiID: ami-1, zones: [us-east-1a, us-east-1b]}";
    dir.replace(CONFIG, "region:", &format!("{defaults}\n    region:"));
    dir.append(
        CONFIG,
        "release: 4.22.9\nfeatureSet: TechPreviewNoUpgrade\nmachineAPI: true\n",
    );
    for (second, problem) in [
        ("h-3: us-east-1b", "includes h-2, but its zone"),
        ("h-2: us-east-1c", "but the pool has no machines"),
        ("h-2: us-east-1a", "both in us-east-1a"),
    ] {
        let facts =
            format!("aws: {{publicZoneID: Z0, dedicatedHosts: {{h-1: us-east-1a, {second}}}}}");
        dir.write("platform-facts.yaml", facts);
        dir.refuses(3, "create manifests", &["hostPlacement", problem]);
    }
}
