use crate::support::*;
use install_config::Lint;
use serde_json::{Value, json};

fn with_two_warnings() -> Dir {
    let dir = Dir::example("kubernetes");
    dir.append(
        CONFIG,
        "allow: [clock-overridden, version-ended]\nsshKye: x\n",
    );
    dir.write("manifests/notes.txt", "mine");
    dir
}

#[test]
fn a_warning_has_a_name_by_which_it_is_allowed() {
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
        "create pki --path pki",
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
    dir.replace(CONFIG, "sshKye: x", "");
    dir.refuses(3, "create manifests --deny-warnings", &["skipped-file"]);
}

#[test]
fn allow_stays_out_of_the_cluster() {
    let dir = Dir::openshift("openshift");
    dir.ok("create manifests");
    let before = dir.outputs();
    dir.append(CONFIG, "allow: [placeholder-pull-secret]\n");
    assert!(!dir.ok("create manifests").err.contains("placeholder"));
    assert!(dir.outputs() == before);
}

#[test]
fn validate_lists_all_faults_as_json() {
    let dir = with_two_warnings();
    let places = |status, arguments| {
        let ran = expect(status, &mut dir.command(arguments));
        let report: Value = ran.out.parse().unwrap();
        assert_eq!(
            (&report["valid"], ran.err.as_str()),
            (&json!(status == 0), "")
        );
        let mut places = Vec::new();
        for fault in report["faults"].as_array().unwrap() {
            assert_ne!(fault["fix"], "");
            places.push(
                format!("{} {} {}", fault["severity"], fault["name"], fault["file"])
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
fn allow_and_deny_hold_for_the_lesser_commands() {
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
    assert!(problem.contains("is also an input"), "{problem}");
    assert!(
        !fix.is_empty() && !problem.contains(fix) && !problem.contains(path),
        "{error:#}"
    );
}
