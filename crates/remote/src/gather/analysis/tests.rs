//! Tables of hosts' records and journals, with the findings for each.

use super::*;
use serde_json::{Value, json};

fn described(files: &[(&str, &str)], is_openshift: bool) -> String {
    let files = files
        .iter()
        .map(|(path, text)| (path.to_string(), text.to_string()));
    let findings = findings(&files.collect(), !is_openshift);
    Vec::from_iter(
        findings
            .iter()
            .map(|finding| finding.describe("h", str::to_owned)),
    )
    .join("\n")
}

/// Returns a record. `>a` starts the stage `a`, `+a` ends it and `-a` fails it. Without a name they
/// stand for the service.
fn record(words: &str) -> String {
    let entries = words.split(' ').enumerate().map(|(index, word)| {
        let (sign, stage) = word.split_at(1);
        let subject = if stage.is_empty() { "service" } else { "stage" };
        let (phase, result) = match sign {
            ">" => ("start", ""),
            "+" => ("end", "success"),
            _ => ("end", "failure"),
        };
        json!({"timestamp": format!("T{index}"), "phase": format!("{subject} {phase}"),
            "stage": stage, "result": result, "errorMessage": format!("error {index}")})
    });
    Value::from_iter(entries).to_string()
}

/// Returns a journal with a line for each message. `!` stands for the unit's failure.
fn journal(messages: &[&str]) -> String {
    let line = |message: &&str| match *message {
        "!" => "Jan 02 10:00:00 h systemd[1]: a.service: Failed with result 'exit-code'.\n".into(),
        _ => format!("Jan 02 10:00:00 h bash[7]: {message}\n"),
    };
    messages.iter().map(line).collect()
}

#[test]
fn a_record_gives_the_stage_that_the_service_has_not_got_past() {
    for (words, expected) in [
        ("> >a +a +", ""),
        ("> >a +a", ""),
        ("> >a -a >a +a", ""),
        ("> >a -a - > >a +a +", ""),
        ("> >a", "has been at stage a since T1:\n  output"),
        ("> >a -a >a -a >a", "has failed at stage a:\n  error 4"),
        ("> >a +a >b -b - > >a", "has failed at stage b:\n  error 4"),
        (
            "> >a +a >b -b - > >a +a >b",
            "has failed at stage b:\n  error 4",
        ),
        ("> >a -a >b", "has been at stage b since T3:\n  output"),
        ("> >a +a - > >a +a", "has failed:\n  error 3"),
    ] {
        let files = [
            ("services/s.json", &*record(words)),
            ("journals/s.log", &journal(&["output", "!"])),
            ("services/torn.json", "[{"),
        ];
        assert_eq!(
            described(&files, true).replace("On h, s.service ", ""),
            expected,
            "{words}"
        );
    }
}

#[test]
fn a_unit_is_named_unless_a_stage_explains_it() {
    let (output, failing) = (journal(&["no route", "!"]), record("> >a -a -"));
    let mut files = vec![
        (
            "failed-units.txt",
            "UNIT LOAD ACTIVE SUB\ns.service loaded failed failed S\nt.mount loaded failed failed T",
        ),
        (
            "starting-units.txt",
            "pull.service loaded activating start Pull",
        ),
        ("unit-status/pull.service.log", &output),
    ];
    assert_eq!(
        described(&files, true),
        "On h, s.service has failed.\nOn h, t.mount has failed.\nOn h, pull.service is still starting:\n  no route"
    );
    files.push(("services/s.json", &failing));
    assert_eq!(
        described(&files, true),
        "On h, t.mount has failed.\nOn h, s.service has failed at stage a:\n  error 2"
    );
}

#[test]
fn a_node_is_at_its_first_pending_step() {
    let [a, b] = [
        "running /etc/installer/steps/a.sh",
        "running /etc/installer/steps/b.sh",
    ];
    for (messages, expected) in [
        (
            &[a, "old", "!", a, b, "busy"][..],
            "is at step b.sh:\n  busy",
        ),
        (
            &[a, b, "one", "!", b, "two", "!", b, "busy"],
            "has failed at step b.sh:\n  two",
        ),
        (&[], "has not started step b.sh."),
    ] {
        let files = [
            ("steps.txt", "done a.sh\npending b.sh\npending c.sh\n"),
            ("journals/installer-node.log", &journal(messages)),
        ];
        assert_eq!(
            described(&files, false),
            format!("On h, installer-node.service {expected}")
        );
    }
    assert_eq!(described(&[("steps.txt", "done a.sh\n")], false), "");
    assert!(described(&[], false).contains("the user-data has not been applied"));
}

#[test]
fn a_single_node_is_at_the_last_stage_that_it_has_logged() {
    let output = journal(&["Stage api", "Stage node-ready", "no nodes"]);
    let mut files = vec![("journals/bootkube.log", &*output)];
    assert_eq!(described(&files, true), "");
    files.push(("rendered-assets/left-out.txt", ""));
    assert_eq!(
        described(&files, true),
        "On h, bootkube.service is at stage node-ready:\n  no nodes"
    );
}

#[test]
fn a_bootstrap_service_that_never_ran_is_named() {
    let (done, open, output) = (record("> +"), record("> >a"), journal(&["Stage api"]));
    for (path, text, expected) in [
        ("failed-units.txt", "", Some("release-image")),
        (
            "failed-units.txt",
            "node-image-pull.service loaded failed",
            None,
        ),
        ("services/release-image.json", &done, Some("bootkube")),
        ("services/node-image-pull.json", &open, None),
        ("services/bootkube.json", &done, None),
        ("journals/bootkube.log", &output, None),
    ] {
        let finding = unstarted_service(&[(path.into(), text.into())].into());
        let service = finding
            .as_ref()
            .and_then(|finding| finding.summary.split('.').next());
        assert_eq!(service, expected, "{path}");
    }
}
