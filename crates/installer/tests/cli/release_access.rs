//! Tests that the machines can pull the release: with a login, or from a mirror.

use crate::support::*;

#[test]
fn a_tag_behind_a_mirror_gets_a_warning_and_a_digest_none() {
    let dir = Dir::openshift("openshift");
    let source = "quay.io/openshift-release-dev/ocp-release";
    assert!(!dir.ok("validate").err.contains("is referenced by tag"));

    dir.append(
        CONFIG,
        &format!("imageDigestSources: [{{source: {source}, mirrors: [mirror.example.com/ocp]}}]\n"),
    );
    let warning = dir.ok("validate").err;
    assert!(
        warning.contains(&format!("{source}:4.21.0-x86_64 is referenced by tag")),
        "{warning}"
    );

    dir.append(
        CONFIG,
        &format!("releaseImage: {source}@sha256:{}\n", "0".repeat(64)),
    );
    assert!(!dir.ok("validate").err.contains("is referenced by tag"));
}

#[test]
fn okd_needs_no_pull_secret() {
    let dir = Dir::openshift("okd");
    let printed = dir
        .ok("create ignition-configs --deny-warnings --allow clock-overridden")
        .err;
    assert!(printed.contains("The files are for OKD 4.21.0-okd-scos."));
    assert!(dir.shipped("bootstrap.ign")["/root/.docker/config.json"].contains("\"auth\":"));

    dir.replace(CONFIG, "\nrelease:", "\n# release:");
    dir.refuses(3, "create manifests", &["pullSecret", "OKD"]);
    dir.append(CONFIG, "distribution: okd\n");
    dir.refuses(3, "create manifests", &["OKD is openshift with a release"]);
}

#[test]
fn openshift_at_quay_needs_a_login_or_a_mirror() {
    let dir = Dir::openshift("okd");
    dir.replace(CONFIG, "\nrelease:", "\n# release:");
    dir.append(
        CONFIG,
        "pullSecret: '{\"auths\":{\"fake\":{\"auth\":\"YTpi\"}}}'\n",
    );
    let config = dir.read(CONFIG);
    dir.refuses(3, "create ignition-configs", &["no-release-login", "OKD"]);

    let mirror = |name| {
        format!("{{source: quay.io/openshift-release-dev{name}, mirrors: [m.example.com/a]}}")
    };
    let sources = |name| format!("{config}imageDigestSources: [{}]\n", mirror(name));
    let custom = "releaseImage: m.example.com/ocp:4.21.0\n";
    let with_login = |config: String| config.replace("fake", "quay.io");
    let okd = |name| {
        let sources = sources(name).replace("openshift-release-dev", "okd");
        sources.replace("# release:", "release:")
    };
    // Each config, with the repository that a warning asks to mirror.
    for (config, missing) in [
        (with_login(config.clone()), None),
        (config.replace("# release:", "release:"), None),
        (config.clone() + "allow: [no-release-login]\n", None),
        (sources(""), None),
        (okd(""), None),
        (with_login(config.clone()) + custom, None),
        (sources("/ocp-v4.0-art-dev") + custom, None),
        (config.clone() + custom, Some("/ocp-v4.0-art-dev")),
        (sources("/ocp-v4.0-art-dev"), Some("/ocp-release")),
        (
            sources("/ocp-v5.0-art-dev") + "release: 5.0.1\n",
            Some("/ocp-release"),
        ),
        (
            with_login(sources("/ocp-release")),
            Some("/ocp-v4.0-art-dev"),
        ),
        (okd("/scos-content"), Some("/scos-release")),
        (okd("/scos-release"), Some("/scos-content")),
        (
            okd("").replace("io/okd", "io/openshift/okd"),
            Some("/scos-release"),
        ),
        (
            sources("").replace("# release:", "release:"),
            Some("/scos-release"),
        ),
        (
            okd("/build") + "releaseImage: quay.io/okd/build:4.21.0-okd-scos.11\n",
            Some("/scos-content"),
        ),
    ] {
        dir.write(CONFIG, &config);
        let printed = dir.ok("validate").err;
        assert!(!printed.contains("no-release-login"), "{config}");
        assert_eq!(
            printed.contains("incomplete-mirror"),
            missing.is_some(),
            "{config}"
        );
        let is_named = |name| printed.contains(&format!("{name} in imageDigestSources"));
        assert!(missing.is_none_or(is_named), "{printed}");
    }
    for (config, missing) in [
        (sources("/ocp-release"), "ocp-v4.0-art-dev"),
        (
            sources("/ocp-v4.0-art-dev") + "release: 5.0.1\n",
            "ocp-v5.0-art-dev",
        ),
    ] {
        dir.write(CONFIG, &config);
        dir.refuses(3, "validate", &["no-release-login", missing]);
    }

    dir.write(CONFIG, &config);
    let set = "apiVersion: config.openshift.io/v1\nkind: ImageDigestMirrorSet\nmetadata: {name: a}";
    dir.write(
        "manifests/set.yaml",
        format!("{set}\nspec: {{imageDigestMirrors: [{}]}}\n", mirror("")),
    );
    dir.ok("create ignition-configs");
    dir.replace("manifests/set.yaml", "ImageDigest", "ImageTag");
    dir.replace("manifests/set.yaml", "imageDigest", "imageTag");
    dir.refuses(3, "validate", &["no-release-login", "ocp-v4.0-art-dev"]);
}

#[test]
fn a_clone_without_the_pull_secret_is_not_told_that_it_lacks_a_login() {
    let dir = Dir::openshift("okd");
    dir.replace(CONFIG, "\nrelease:", "\n# release:");
    dir.append(CONFIG, "pullSecret: \"{file://pull-secret.json}\"\n");
    dir.write(
        "pull-secret.json",
        r#"{"auths":{"quay.io":{"auth":"YTpi"}}}"#,
    );
    dir.ok("create manifests");
    dir.shell("rm pull-secret.json state/secrets.json");
    assert!(!dir.ok("validate").err.contains("no-release-login"));
}
