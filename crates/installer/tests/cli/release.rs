//! Tests of how the OpenShift release is chosen, pinned and reported.

use crate::support::*;

const IMAGE_OVERRIDE: &str = "OPENSHIFT_INSTALL_RELEASE_IMAGE_OVERRIDE";

/// Returns the update channel in the generated ClusterVersion, which shows the release's minor
/// version.
fn channel(dir: &Dir) -> serde_json::Value {
    dir.json("manifests/cvo-overrides.yaml")["spec"]["channel"].take()
}

/// Writes a `release.json` for 4.20.8 as `installer pin` would, and returns the pinned image.
fn pin(dir: &Dir) -> String {
    let image = format!("r.example.com/ocp@sha256:{}", "1".repeat(64));
    let stream = serde_json::json!({"architectures": {"x86_64": {}}});
    let pin = serde_json::json!({"image": image, "version": "4.20.8", "architecture": "multi", "stream": stream});
    dir.write("release.json", pin.to_string());
    image
}

#[test]
fn a_release_from_the_environment_is_remembered_until_the_config_names_one() {
    let dir = Dir::openshift("openshift");
    expect(
        0,
        dir.command("create manifests")
            .env("INSTALLER_RELEASE", "4.19.3"),
    );
    dir.ok("create manifests");
    assert_eq!(channel(&dir), "stable-4.19");
    dir.append(CONFIG, "release: 4.20\n");
    dir.ok("create manifests");
    assert_eq!(channel(&dir), "stable-4.20");
    assert!(!dir.read("state/lock.json").contains("4.19.3"));
}

#[test]
fn the_config_wins_over_a_remembered_image() {
    for setting in [
        "releaseImage: r.example.com/ocp:4.22.1\n",
        "release: 4.22.1\n",
    ] {
        let dir = Dir::openshift("openshift");
        let mut first = dir.command("create manifests");
        expect(0, first.env(IMAGE_OVERRIDE, "r.example.com/ocp:4.20.1"));
        dir.ok("create manifests");
        assert_eq!(channel(&dir), "stable-4.20");

        dir.append(CONFIG, setting);
        dir.ok("create manifests");
        assert_eq!(channel(&dir), "stable-4.22");
        assert!(!dir.read("state/lock.json").contains("ocp:4.20.1"));
    }
}

#[test]
fn a_remembered_digest_stays_until_the_config_names_another_version() {
    let digest = format!("r.example.com/ocp@sha256:{}", "2".repeat(64));
    let dir = Dir::openshift("openshift");
    let config = dir.read(CONFIG);
    let mut first = dir.command("create manifests");
    expect(0, first.env(IMAGE_OVERRIDE, &digest));
    for (release, is_kept) in [
        ("4.20", true),
        ("4.20.8", true),
        ("4.20.8", true),
        ("4.20.9", false),
        ("4.20.8", false),
    ] {
        dir.write(CONFIG, format!("{config}release: {release}\n"));
        let version = through_link(&dir, "openshift-install", "version");
        assert_eq!(version.contains(&digest), is_kept, "{release}");
        dir.ok("create ignition-configs");
        let variables = &dir.shipped("bootstrap.ign")["/etc/installer/bootstrap.env"];
        assert_eq!(variables.contains(&digest), is_kept, "{release}");
    }
}

#[test]
fn a_remembered_digest_stays_when_its_version_is_named_more_exactly() {
    let digest = format!("r.example.com/ocp@sha256:{}", "2".repeat(64));
    for (link, first, then, is_kept) in [
        ("openshift-install-4.20.8", "", "4.20.10", true),
        ("openshift-install-4.20.8", "", "4.21.1", false),
        ("openshift-install-4.20.8", "", "4.20.0-okd-scos.17", false),
        ("openshift-install-4.20.0-okd-scos.17", "", "4.20.8", false),
        ("openshift-install", "release: 4.20\n", "4.20.8", true),
        (
            "openshift-install",
            "release: 4.20\n",
            "4.20.0-okd-scos.17",
            false,
        ),
    ] {
        let dir = Dir::openshift("openshift");
        let config = dir.read(CONFIG);
        dir.append(CONFIG, first);
        through_link(&dir, link, "--version");
        dir.shell(&format!(
            "{IMAGE_OVERRIDE}={digest} ./{link} create manifests"
        ));
        dir.write(CONFIG, format!("{config}release: {then}\n"));
        let version = through_link(&dir, link, "version");
        assert_eq!(version.contains(&digest), is_kept, "{then}");
    }
}

#[test]
fn a_pin_of_another_release_replaces_a_remembered_image() {
    let dir = Dir::openshift("openshift");
    let mut first = dir.command("create manifests");
    expect(0, first.env(IMAGE_OVERRIDE, "r.example.com/ocp:4.19.1"));
    pin(&dir);
    dir.append(CONFIG, "release: 4.20.8\n");
    dir.ok("create manifests");
    dir.replace(CONFIG, "release: 4.20.8\n", "");
    assert!(dir.ok("create manifests").err.contains("OpenShift 4.20.8"));
}

#[test]
fn a_pin_gives_the_image_and_the_stream() {
    let dir = Dir::openshift("openshift");
    dir.ok("create ignition-configs");
    let image = pin(&dir);
    assert!(dir.ok("status").out.contains("the release"));
    dir.append(CONFIG, "releaseImage: r.example.com/ocp:4.20.8-multi\n");
    dir.ok("create ignition-configs");
    assert!(dir.shipped("bootstrap.ign")["/etc/installer/bootstrap.env"].contains(&image));
    assert!(
        dir.ok("coreos print-stream-json")
            .out
            .contains("\n    \"x86_64\"")
    );
    dir.replace(CONFIG, "4.20.8", "4.20.9");
    dir.refuses(3, "create manifests", &["pin` again"]);
    dir.refuses(3, "coreos print-stream-json", &["pin` again"]);
}

#[test]
fn pinning_again_keeps_the_pinned_version_of_a_minor_release() {
    let dir = Dir::openshift("openshift");
    pin(&dir);
    dir.append(
        CONFIG,
        "release: 4.20
imageDigestSources: [{source: quay.io, mirrors: ['127.0.0.1:1'], sourcePolicy: NeverContactSource}]\n",
    );
    dir.refuses(1, "pin", &["ocp-release:4.20.8-"]);
    dir.replace("release.json", "4.20.8", "4.20.0-okd-scos.17");
    dir.refuses(1, "pin", &["scos-release:4.20.0-okd-scos.17"]);
    dir.replace(CONFIG, "release: 4.20", "release: 4.21");
    dir.refuses(1, "pin", &["ocp-release:4.21.0-"]);
}

#[test]
fn a_stream_file_is_printed_without_a_config() {
    let dir = Dir::empty();
    let print = |status| {
        expect(
            status,
            dir.command("coreos print-stream-json")
                .env("INSTALLER_STREAM", "own.json"),
        )
    };
    assert!(print(3).err.contains("own.json"));
    dir.write("own.json", r#"{"stream": "own", "architectures": {}}"#);
    assert!(print(0).out.contains(r#""stream": "own""#));
}

#[test]
fn under_the_name_openshift_install_the_version_and_log_have_its_format() {
    let dir = Dir::openshift("openshift");
    let image = pin(&dir);
    let version = dir.shell("ln -s $installer openshift-install; ./openshift-install version");
    let lines: Vec<&str> = version.lines().collect();
    assert_eq!(lines[0], "./openshift-install 4.20.8");
    assert_eq!(lines[2], format!("release image {image}"));
    assert_eq!(
        lines[3..],
        ["release architecture multi", "default architecture amd64"]
    );

    let messages = dir.shell("./openshift-install create ignition-configs 2>&1");
    assert!(
        messages.lines().all(|line| line.starts_with("level=")),
        "{messages}"
    );
    assert!(messages.contains("level=info msg=Wrote") && messages.contains("level=warning msg="));
    assert_eq!(
        dir.shell("./openshift-install create manifests --log-level error 2>&1"),
        ""
    );
    let log = dir.read(".openshift_install.log");
    assert!(
        log.contains(r#"Z" level=info msg="Nothing changed.""#),
        "{log}"
    );
    assert!(!log.contains(&dir.read("auth/kubeadmin-password")));
}

/// Runs the binary through a link named `name`, and returns all that it prints.
fn through_link(dir: &Dir, name: &str, arguments: &str) -> String {
    dir.shell(&format!(
        "ln -sf $installer {name}; ./{name} {arguments} 2>&1"
    ))
}

#[test]
fn a_version_in_the_links_name_is_the_release_unless_the_directory_names_one() {
    let dir = Dir::openshift("openshift");
    let link = "openshift-install-4.20.8";
    assert!(through_link(&dir, link, "version").contains("ocp-release:4.20.8-"));
    assert!(through_link(&dir, link, "create manifests").contains("for OpenShift 4.20.8 on"));
    assert_eq!(channel(&dir), "stable-4.20");

    assert!(dir.ok("create manifests").err.contains("Nothing changed"));
    assert!(through_link(&dir, "openshift-install", "version").contains(" 4.20.8\n"));

    dir.append(CONFIG, "release: 4.20\n");
    assert!(dir.ok("create manifests").err.contains("OpenShift 4.20.8"));
    dir.replace(CONFIG, "release: 4.20", "release: 4.19.3");
    assert!(through_link(&dir, link, "create manifests").contains("OpenShift 4.19.3"));
}

#[test]
fn a_link_may_name_okd_but_no_release_that_is_too_old() {
    let dir = Dir::openshift("openshift");
    let old = through_link(
        &dir,
        "openshift-install-4.16.2",
        "create manifests 2>&1 || true",
    );
    assert!(
        old.contains("4.16 (from the installer's file name)"),
        "{old}"
    );
    assert!(!dir.path("manifests").exists());

    through_link(
        &dir,
        "openshift-install-4.21.0-okd-scos.11",
        "create manifests",
    );
    assert_eq!(channel(&dir), "stable-scos-4");
}

#[test]
fn the_default_architecture_of_the_first_run_stays() {
    let dir = Dir::openshift("openshift");
    through_link(&dir, "openshift-install", "create manifests");
    // This is what a first run on IBM Power records.
    let mut lock = dir.json("state/lock.json");
    lock["remembered"]["default-architecture"] = "ppc64le".into();
    dir.write("state/lock.json", lock.to_string());

    assert!(
        through_link(&dir, "openshift-install", "create ignition-configs").contains("on ppc64le")
    );
    let variables = &dir.shipped("bootstrap.ign")["/etc/installer/bootstrap.env"];
    assert!(variables.contains("ocp-release:4.21.0-ppc64le"));
    assert!(dir.ok("create manifests").err.contains("on ppc64le"));
    assert!(through_link(&dir, "openshift-install", "version").contains("architecture ppc64le"));
}

#[test]
fn every_create_names_the_release_and_the_architecture() {
    let dir = Dir::openshift("openshift");
    for command in [
        "create manifests",
        "create manifests",
        "create ignition-configs",
    ] {
        let line = "The files are for OpenShift 4.21.0 on amd64. This is the default";
        assert!(dir.ok(command).err.contains(line));
    }
    dir.append(CONFIG, "release: 4.18\n");
    assert!(
        dir.ok("create manifests")
            .err
            .contains("OpenShift 4.18.1 on amd64.\n")
    );
    assert!(
        !Dir::example("kubernetes")
            .ok("create manifests")
            .err
            .contains("The files are for")
    );
}

#[test]
fn an_image_in_the_variable_decides_the_version_over_the_config() {
    let dir = Dir::openshift("openshift");
    dir.append(CONFIG, "release: 4.21.28\n");
    let mut create = dir.command("create manifests");
    let printed = expect(0, create.env(IMAGE_OVERRIDE, "r.example.com/ocp:4.20.1"));
    assert!(printed.err.contains("release-mismatch"));
    assert_eq!(channel(&dir), "stable-4.20");
}

#[test]
fn each_example_of_openshift_names_its_release() {
    for name in embedded::example_names() {
        let dir = Dir::empty();
        dir.ok(&format!("create install-config --example {name}"));
        let config = dir.json(CONFIG);
        assert_ne!(
            config["release"].is_string(),
            config["distribution"].is_string(),
            "{name}"
        );
    }
}

#[test]
fn the_boot_images_are_those_of_the_os_image_stream() {
    let dir = Dir::openshift("openshift");
    pin(&dir);
    let images = |name| serde_json::json!({"stream": name, "architectures": {}});
    let printed = |arguments: &str| {
        let text = dir.ok(&format!("coreos print-stream-json{arguments}")).out;
        serde_json::from_str::<serde_json::Value>(&text).unwrap()
    };
    dir.refuses(
        2,
        "coreos print-stream-json --stream rhel-10",
        &["4.20.8 has no"],
    );

    let mut pin = dir.json("release.json");
    pin["version"] = "5.0.1".into();
    pin["streams"] = serde_json::json!({"rhel-9": images("nine"), "rhel-10": images("ten")});
    dir.write("release.json", pin.to_string());
    assert_eq!(printed(""), images("ten"));
    assert_eq!(printed(" --stream rhel-9"), images("nine"));
    dir.append(CONFIG, "osImageStream: rhel-9\n");
    assert_eq!(printed(""), images("nine"));

    // 4.22 drops the field unless its feature gate is on.
    dir.replace("release.json", "5.0.1", "4.22.9");
    dir.replace(CONFIG, "rhel-9\n", "rhel-10\nallow: [gated-field]\n");
    assert_eq!(printed(""), images("nine"));
    dir.append(CONFIG, "featureSet: TechPreviewNoUpgrade\n");
    assert_eq!(printed(""), images("ten"));
}

#[test]
fn a_link_that_says_okd_never_gives_openshift_by_default() {
    let dir = Dir::openshift("openshift");
    for link in ["openshift-install-okd", "openshift-install-okd-4.20"] {
        let printed = through_link(&dir, link, "create manifests 2>&1 || true");
        assert!(
            printed.contains("says OKD but does not name a release"),
            "{printed}"
        );
    }
    let create = || {
        through_link(
            &dir,
            "openshift-install-okd",
            "create manifests 2>&1 || true",
        )
    };
    dir.append(
        CONFIG,
        &format!(
            "releaseImage: r.example.com/okd@sha256:{}\n",
            "0".repeat(64)
        ),
    );
    assert!(create().contains("says OKD but does not name a release"));
    dir.append(CONFIG, "release: 4.20\n");
    assert!(create().contains("4.20 is an OpenShift release, but"));
    dir.replace(CONFIG, "release: 4.20", "release: 4.20.0-okd-scos.17");
    assert!(
        through_link(&dir, "openshift-install-okd", "create manifests").contains("for OKD 4.20")
    );

    let dir = Dir::openshift("openshift");
    pin(&dir);
    let printed = through_link(&dir, "openshift-install-okd", "validate 2>&1");
    assert!(
        printed.contains("4.20.8 is an OpenShift release, but"),
        "{printed}"
    );
}

#[test]
fn the_version_of_a_digest_is_said_to_be_unknown() {
    let dir = Dir::openshift("openshift");
    dir.append(
        CONFIG,
        &format!(
            "releaseImage: quay.io/okd/scos-release@sha256:{}\n",
            "0".repeat(64)
        ),
    );
    let printed = dir.ok("create manifests").err;
    assert!(
        printed.contains("has no version, so the files are for OKD 4.21 on"),
        "{printed}"
    );
}

#[test]
fn the_network_observability_policy_reaches_the_cluster_behind_its_gate() {
    let dir = Dir::openshift("openshift");
    dir.append(CONFIG, "release: 5.0.1\n");
    dir.replace(
        CONFIG,
        "networking:",
        "networking:\n  networkObservability: {installationPolicy: NoAction}",
    );
    dir.refuses(3, "create manifests", &["NetworkObservabilityInstall"]);
    dir.append(CONFIG, "featureSet: TechPreviewNoUpgrade\n");
    dir.ok("create manifests");
    let spec = &dir.json("manifests/cluster-network-02-config.yml")["spec"];
    assert_eq!(
        spec["networkObservability"]["installationPolicy"],
        "NoAction"
    );
}

#[test]
fn another_distribution_has_no_release_to_look_up() {
    for name in ["kubernetes", "eks", "aks"] {
        let dir = Dir::example(name);
        for command in ["pin", "coreos print-stream-json"] {
            dir.refuses(3, command, &["only OpenShift and OKD have a release image"]);
        }
    }
}
