//! Tests of warnings and errors: their names, `allow`, `--deny-warnings`, and the JSON report of
//! `validate`.

use crate::support::*;
use install_config::Lint;
use serde_json::{Value, json};

/// Returns a directory with a misspelled key in its config and a skipped file in `manifests/`.
fn with_two_warnings() -> Dir {
    let dir = Dir::openshift("openshift");
    dir.append(
        CONFIG,
        "allow: [clock-overridden, placeholder-pull-secret]\nsshKye: x\n",
    );
    dir.write("manifests/notes.txt", "mine");
    dir
}

#[test]
fn the_flag_and_the_variable_allow_what_the_config_can() {
    let dir = Dir::kubernetes("installed: true");
    let name = "installed-without-identity";
    // New keys for an installed cluster cannot be allowed.
    dir.refuses(
        3,
        &format!("create manifests --allow {name}"),
        &["the cluster's keys are missing"],
    );
    dir.configure("colour: red");
    let name = "unknown-key";
    dir.refuses(3, "validate", &[&format!("add {name} to `allow`")]);
    dir.ok(&format!("validate --allow gated-field,{name}"));
    let mut command = dir.command("validate");
    expect(
        0,
        command.env("INSTALLER_ALLOW", format!("from-a-later-release, {name}")),
    );
    dir.refuses(
        2,
        "validate --allow unknown-kye",
        &["did you mean unknown-key?"],
    );

    let again = "create install-config --example kubernetes --deny-warnings";
    dir.refuses(3, again, &["config-exists"]);
    dir.ok(&format!(
        "{again} --allow config-exists,unknown-key,version-ended,clock-overridden"
    ));
}

#[test]
fn a_warning_is_silenced_by_listing_its_name_in_allow() {
    let dir = with_two_warnings();
    let line = dir.read(CONFIG).lines().count();
    let messages = dir.ok("validate").err;
    assert!(
        messages.contains(&format!(
            "warning[unknown-key]: install-config.yaml:{line}: sshKye"
        )),
        "{messages}"
    );
    assert!(messages.contains("warning[skipped-file]: manifests/notes.txt: "));

    dir.replace(CONFIG, "allow: [", "allow: [unknown-key, skipped-file, ");
    assert!(
        !dir.ok("create manifests --deny-warnings")
            .err
            .contains("warning")
    );
    dir.refuses(3, "validate --strict", &["sshKye"]);
    dir.replace(CONFIG, "skipped-file", "skiped-file");
    dir.refuses(
        0,
        "validate",
        &["warning[unknown-lint]", "did you mean skipped-file?"],
    );
}

#[test]
fn denied_warnings_stop_every_command_before_it_writes() {
    let dir = with_two_warnings();
    for command in [
        "create manifests",
        "validate",
        "status",
        "diff",
        "rotate --all",
    ] {
        dir.refuses(
            3,
            &format!("{command} --deny-warnings --log-level error"),
            &["--deny-warnings"],
        );
    }
    let kubernetes = Dir::kubernetes("x-unknown: 1");
    kubernetes.refuses(
        3,
        "create pki --path pki --deny-warnings",
        &["--deny-warnings"],
    );
    dir.replace(CONFIG, "sshKye: x", "");
    dir.refuses(3, "create manifests --deny-warnings", &["skipped-file"]);
}

#[test]
fn allow_changes_no_generated_file() {
    let dir = Dir::openshift("openshift");
    dir.ok("create manifests");
    let before = dir.outputs();
    dir.append(CONFIG, "allow: [placeholder-pull-secret]\n");
    assert!(!dir.ok("create manifests").err.contains("placeholder"));
    assert!(dir.outputs() == before);
}

#[test]
fn validate_lists_all_diagnostics_as_json() {
    let dir = with_two_warnings();
    let places = |status, arguments| {
        let printed = expect(status, &mut dir.command(arguments));
        let report: Value = printed.out.parse().unwrap();
        assert_eq!(
            (&report["valid"], printed.err.as_str()),
            (&json!(status == 0), "")
        );
        let mut places = Vec::new();
        for diagnostic in report["faults"].as_array().unwrap() {
            assert_ne!(diagnostic["fix"], "");
            places.push(
                format!(
                    "{} {} {}",
                    diagnostic["severity"], diagnostic["name"], diagnostic["file"]
                )
                .replace('"', ""),
            );
        }
        places
    };
    assert_eq!(
        places(0, "validate --output json"),
        [
            "warning unknown-key install-config.yaml",
            "warning skipped-file manifests/notes.txt"
        ]
    );
    assert_eq!(
        places(3, "validate -o json --deny-warnings")[2],
        "error warnings-denied null"
    );
    dir.write("manifests/a.yaml", "a: [");
    dir.write("manifests/b.yaml", "a: b");
    assert_eq!(
        places(3, "validate -o json")[2..],
        [
            "error syntax manifests/a.yaml",
            "error syntax manifests/b.yaml"
        ]
    );
    dir.append(CONFIG, "infraID: a.b\n");
    assert_eq!(
        places(3, "validate -o json")[1],
        "error invalid-config install-config.yaml"
    );
}

#[test]
fn every_lint_is_explained_and_no_field_has_its_name() {
    let dir = Dir::empty();
    assert!(Lint::ALL.is_sorted_by(|a, b| a.name() < b.name()));
    for lint in Lint::ALL {
        assert!(install_config::Field::find(lint.name()).is_err());
        assert!(
            dir.ok(&format!("explain {}", lint.name()))
                .out
                .contains(lint.explanation())
        );
    }
    dir.refuses(3, "explain unknwon-key", &["did you mean unknown-key?"]);
}

#[test]
fn allow_and_deny_warnings_apply_to_install_config_and_graph() {
    let dir = Dir::example("kubernetes");
    dir.append(
        CONFIG,
        "allow: [config-exists, clock-overridden, version-ended]\n",
    );
    dir.ok("create install-config --deny-warnings");
    dir.append(CONFIG, "sshKye: a\n");
    dir.refuses(
        3,
        "graph --deny-warnings --output-file graph",
        &["unknown-key"],
    );
}

#[test]
fn an_input_at_a_generated_path_has_its_file_and_fix_in_json() {
    let path = "user-data/storage.yaml";
    let node = format!("{{os: ubuntu, userData: '{{file://{path}}}'}}");
    let dir = Dir::kubernetes(&format!("compute: [{{name: storage, node: {node}}}]"));
    dir.write(path, "#cloud-config\ntimezone: UTC\n");
    let printed = expect(3, &mut dir.command("validate --output json"));
    let report: Value = printed.out.parse().unwrap();
    let mut errors = report["faults"].as_array().unwrap().clone();
    errors.retain(|diagnostic| diagnostic["severity"] == "error");
    let [error] = errors.as_slice() else {
        panic!("expected one error: {report:#}")
    };
    let [file, problem, fix] = ["file", "problem", "fix"].map(|key| error[key].as_str().unwrap());
    assert_eq!(file, path);
    assert!(problem.contains("is an input file"), "{problem}");
    assert!(
        !fix.is_empty() && !problem.contains(fix) && !problem.contains(path),
        "{error:#}"
    );
}
