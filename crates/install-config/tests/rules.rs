//! Checks which errors and warnings a config gets.
//!
//! Most cases are in `cases/*.yaml`. A case is a config that follows a line `--- # TITLE`, with
//! comments that say what is expected of it:
//!
//! - `# error: FIELD: TEXT` or `# warning: FIELD: TEXT`: the field gets such a diagnostic, and its
//!   `PROBLEM; FIX` contains the text.
//! - `# nothing: FIELD`: the field gets no diagnostic.
//!
//! Other diagnostics are ignored. Relative paths in a config start at `cases/files/`.

use install_config::{Context, Diagnostic, Loaded, Pin, load};
use std::{fs, path::Path};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
const FILES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/files");

/// Returns a context in which no environment variable is set.
fn context() -> Context<'static> {
    Context {
        environment: &|_| None,
        ..Context::new(Path::new(FILES))
    }
}

/// Loads a config, after adding each required top-level field that it does not mention.
fn load_with_defaults(config: &str, context: &Context) -> Loaded {
    let mut defaults = vec![
        ("apiVersion:", "v1"),
        ("metadata:", "{name: demo}"),
        ("baseDomain:", "example.com"),
    ];
    if !config.contains("distribution:") {
        defaults.push((
            "pullSecret:",
            r#"'{"auths": {"quay.io": {"auth": "YTpi"}}}'"#,
        ));
    }
    let mut text = config.to_owned();
    for (key, value) in defaults {
        if !config.lines().any(|line| line.starts_with(key)) {
            text += &format!("\n{key} {value}");
        }
    }
    load(text.as_bytes(), context)
}

/// Returns whether one of the diagnostics matches `expected`, which is `FIELD: TEXT`.
fn has(diagnostics: &[Diagnostic], expected: &str) -> bool {
    let (field, text) = expected.split_once(": ").unwrap();
    diagnostics.iter().any(|found| {
        found.field == field && format!("{}; {}", found.problem, found.fix).contains(text)
    })
}

/// Runs every case of a file in `cases/`, and fails with all the expectations that are not met.
fn check_cases(name: &str) {
    let text = fs::read_to_string(Path::new(CASES).join(name)).unwrap();
    let mut failures = String::new();
    for case in text.split("--- # ").skip(1) {
        let (title, config) = case.split_once('\n').unwrap();
        let loaded = load_with_defaults(config, &context());
        let all = || loaded.errors.iter().chain(&loaded.warnings);
        let expectations: Vec<_> = config
            .lines()
            .filter_map(|line| line.strip_prefix("# "))
            .collect();
        assert!(!expectations.is_empty(), "{title}: expects nothing");
        for line in expectations {
            let is_met = match line.split_once(": ").unwrap() {
                ("error", expected) => has(&loaded.errors, expected),
                ("warning", expected) => has(&loaded.warnings, expected),
                ("nothing", field) => all().all(|found| found.field != field),
                _ => panic!("{title}: {line} is not an expectation"),
            };
            if !is_met {
                let found: String = all()
                    .map(|found| format!("  {}: {}\n", found.field, found.problem))
                    .collect();
                failures += &format!("{title}: expected {line}, and found\n{found}");
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn reading_cases_get_their_diagnostics() {
    check_cases("reading.yaml");
}

#[test]
fn newer_release_cases_get_their_diagnostics() {
    check_cases("newer-releases.yaml");
}

#[test]
fn the_os_stream_is_the_one_that_the_cluster_runs() {
    for (release, more, expected) in [
        ("4.21.0", "", None),
        ("4.22.9", "", Some("rhel-9")),
        (
            "4.22.9",
            "osImageStream: rhel-10\nallow: [gated-field]",
            Some("rhel-9"),
        ),
        (
            "4.22.9",
            "osImageStream: rhel-10\nfeatureSet: TechPreviewNoUpgrade",
            Some("rhel-10"),
        ),
        ("4.23.0", "", Some("rhel-9")),
        ("4.23.0", "osImageStream: rhel-10", Some("rhel-10")),
        ("5.0.0", "", Some("rhel-10")),
        ("5.0.0", "osImageStream: rhel-9", Some("rhel-9")),
        ("4.22.0-okd-scos.10", "", None),
        ("5.0.0-okd-scos.8", "", Some("centos-10")),
    ] {
        let text = format!("release: {release}\nplatform: {{none: {{}}}}\n{more}");
        let config = load_with_defaults(&text, &context()).config.unwrap();
        assert_eq!(
            config.os_stream().map(|stream| stream.name()),
            expected,
            "{text}"
        );
    }
}

#[test]
fn powervc_gets_the_users_load_balancer_from_4_22() {
    for (release, expected) in [
        ("4.21.0", "OpenShiftManagedDefault"),
        ("4.22.9", "UserManaged"),
    ] {
        let text = format!("release: {release}\nplatform: {{powervc: {{cloud: own}}}}");
        let config = load_with_defaults(&text, &context()).config.unwrap();
        assert_eq!(
            config.values["platform"]["openstack"]["loadBalancer"]["type"],
            expected
        );
    }
}

#[test]
fn cluster_cases_get_their_diagnostics() {
    check_cases("cluster.yaml");
}

#[test]
fn kubernetes_cases_get_their_diagnostics() {
    check_cases("kubernetes.yaml");
}

#[test]
fn machine_cases_get_their_diagnostics() {
    check_cases("machines.yaml");
}

#[test]
fn self_install_cases_get_their_diagnostics() {
    check_cases("self-install.yaml");
}

#[test]
fn cloud_cases_get_their_diagnostics() {
    check_cases("clouds.yaml");
}

#[test]
fn on_premises_cases_get_their_diagnostics() {
    check_cases("on-premises.yaml");
}

#[test]
fn a_finding_is_an_error_unless_the_files_can_work() {
    check_cases("errors-and-warnings.yaml");
}

#[test]
fn values_that_cannot_work_are_refused() {
    check_cases("unworkable.yaml");
}

#[test]
fn a_release_image_from_a_variable_only_warns_of_its_architecture() {
    let context = Context {
        release_image: Some("r.test/ocp:4.21.0-aarch64".into()),
        ..context()
    };
    let loaded = load_with_defaults("platform: {none: {}}", &context);
    assert!(loaded.errors.is_empty());
    assert!(has(
        &loaded.warnings,
        "controlPlane.architecture: is for arm64"
    ));
}

#[test]
fn joining_nodes_keep_the_version_of_an_earlier_run() {
    let context = Context {
        last_version: Some("1.35.2".into()),
        ..context()
    };
    let config = "distribution: kubernetes\nexistingCluster: {endpoint: api.test}";
    let warnings = load_with_defaults(config, &context).warnings;
    assert!(has(&warnings, "kubernetes.version: so the nodes get 1.35"));
}

#[test]
fn a_minor_version_gets_the_newest_patch_that_every_pool_can_install() {
    // The version in the config, the workers' `node`, the last run's version, and the result.
    let cases = [
        ("1.36", "{os: ubuntu}", None, "1.36.6"),
        ("1.36", "{os: flatcar}", None, "1.36.2"),
        ("1.36", "{os: flatcar, preinstalled: true}", None, "1.36.6"),
        ("1.37", "{os: flatcar}", None, "1.37.1"),
        ("1.36", "{os: ubuntu}", Some("1.36.2"), "1.36.2"),
        ("1.37", "{os: ubuntu}", Some("1.37.4"), "1.37.4"),
        ("1.37", "{os: ubuntu}", Some("1.36.2"), "1.37.2"),
    ];
    for (version, node, last, expected) in cases {
        let context = Context {
            last_version: last.map(String::from),
            ..context()
        };
        let config = format!(
            "distribution: kubernetes\nkubernetes: {{version: '{version}'}}\n\
             controlPlane: {{node: {{os: ubuntu}}}}\ncompute: [{{name: w, node: {node}}}]"
        );
        let config = load_with_defaults(&config, &context).config.unwrap();
        let found = config.kubernetes.version.unwrap();
        assert_eq!(found, expected, "{version} {node} {last:?}");
    }
}

#[test]
fn a_file_that_is_not_a_mapping_is_refused() {
    for text in ["", "- a", "a"] {
        let errors = load(text.as_bytes(), &context()).errors;
        assert!(
            has(&errors, ": the file is empty, or not a mapping of fields"),
            "{text:?}"
        );
    }
}

#[test]
fn a_config_may_extend_64_files_and_no_more() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("many-bases");
    fs::create_dir_all(&folder).unwrap();
    let names: Vec<_> = (0..65).map(|number| format!("{number}.yaml")).collect();
    for name in &names {
        fs::write(folder.join(name), "{}").unwrap();
    }
    let context = Context {
        folder: &folder,
        ..context()
    };
    let is_refused = |names: &[String]| {
        let errors = load_with_defaults(&format!("extends: {names:?}"), &context).errors;
        has(&errors, "extends: leads to more than 64 base configs")
    };
    assert!(!is_refused(&names[..64]));
    assert!(is_refused(&names));
}

#[test]
fn fips_mode_refuses_an_ed25519_key() {
    let config = "fips: true\nplatform: {none: {}}\n\
        sshKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIEFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFB";
    let errors = load_with_defaults(
        config,
        &Context {
            allow_fips: true,
            ..context()
        },
    )
    .errors;
    assert!(has(
        &errors,
        "sshKey: is of type ssh-ed25519, which FIPS mode does not allow"
    ));
}

#[test]
fn a_release_variable_that_is_not_a_version_is_refused() {
    let environment = &|name: &str| (name == "INSTALLER_RELEASE").then(|| "latest".into());
    let errors = load_with_defaults(
        "platform: {none: {}}",
        &Context {
            environment,
            ..context()
        },
    )
    .errors;
    assert!(has(
        &errors,
        "release: INSTALLER_RELEASE is set, but is not an OpenShift or OKD release"
    ));
}

/// Returns a valid pin of 4.21.3.
fn pin() -> Pin {
    Pin {
        image: format!("mirror.test/release@sha256:{}", "0".repeat(64)),
        version: "4.21.3".into(),
        architecture: "amd64".into(),
        ..Pin::default()
    }
}

#[test]
fn a_pin_that_was_found_under_another_versions_tag_gets_a_warning() {
    let from = Some("mirror.test/release:4.20.1-x86_64".into());
    let context = Context {
        pin: Some(Pin { from, ..pin() }),
        ..context()
    };
    let warnings = load_with_defaults("platform: {none: {}}", &context).warnings;
    assert!(has(
        &warnings,
        "releaseImage: is tagged as 4.20.1, but contains 4.21.3"
    ));
}

#[test]
fn a_pin_needs_a_known_version_and_architecture() {
    for (version, architecture, flaw) in [
        ("4.21.3", "multi", None),
        (
            "1.35.0",
            "amd64",
            Some("its version is not an OpenShift or OKD release"),
        ),
        (
            "4.21.3",
            "x86_64",
            Some("its architecture is not supported by OpenShift"),
        ),
    ] {
        let pin = Pin {
            version: version.into(),
            architecture: architecture.into(),
            ..pin()
        };
        assert_eq!(pin.flaw(), flaw);
    }
}

#[test]
fn an_error_in_a_deprecated_field_has_that_fields_line() {
    let config = "distribution: aks\ncompute:\n- name: w\n  node: {bootstrappingMethod: UseArcMsiToMakeCSR}\n  \
        hosts:\n  - name: a\n    objectID: not-a-guid";
    let errors = load_with_defaults(config, &context()).errors;
    let field = "compute[0].hosts[0].managedIdentity.objectID";
    let error = errors.iter().find(|error| error.field == field);
    assert_eq!(error.map(|error| error.line), Some(7));
}
