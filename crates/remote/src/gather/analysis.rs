//! Reads one host's files, and finds the stage, step or unit at which it has stopped.

use super::archive::Files;
use serde::Deserialize;
use std::collections::BTreeSet;

/// How many lines of an error or a journal a finding quotes.
const QUOTED_LINES: usize = 5;
/// How many characters of a line a finding quotes.
const QUOTED_WIDTH: usize = 1000;
/// How many findings of one kind a host may have.
const MAX_FINDINGS: usize = 5;

/// Something on a host that has failed, or has not finished. Its texts are as the host sent them.
#[derive(Debug, PartialEq)]
pub(super) struct Finding {
    summary: String,
    /// The last error, or else the last output.
    quoted: String,
}

impl Finding {
    fn new(summary: impl Into<String>, quoted: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            quoted: quoted.into(),
        }
    }

    /// Returns the finding as a message. `clean` removes what must not be shown. It gets each text
    /// before that is cut short, since half a secret would not be recognised.
    pub(super) fn describe(&self, host: &str, clean: impl Fn(&str) -> String) -> String {
        let cut = |line: &str| String::from_iter(line.chars().take(QUOTED_WIDTH));
        let mut text = format!(
            "On {host}, {}",
            cut(&clean(&self.summary).replace('\n', " "))
        );
        let quoted = clean(&self.quoted);
        let lines = Vec::from_iter(quoted.lines().filter(|line| !line.trim().is_empty()));
        text += if lines.is_empty() { "." } else { ":" };
        for line in last(&lines, QUOTED_LINES) {
            text += &format!("\n  {}", cut(line));
        }
        text
    }
}

/// Returns what is wrong on a host. The likeliest cause comes last.
pub(super) fn findings(files: &Files, has_node_steps: bool) -> Vec<Finding> {
    let mut stages = recorded_stages(files);
    stages.extend(stage_after_reboot(files));
    if has_node_steps {
        stages.extend(node_step(files));
    }
    let mut units = listed_units(files, "failed-units.txt", "failed");
    // Many units wait for an open stage, and would only distract from it.
    if stages.is_empty() {
        units.extend(listed_units(files, "starting-units.txt", "activating"));
    }
    units.retain(|(unit, _)| !stages.iter().any(|stage| stage.summary.starts_with(unit)));
    let units = units.into_iter().take(MAX_FINDINGS).map(|(unit, state)| {
        let journal = text(files, &format!("unit-status/{unit}.log"));
        let state = if state == "failed" {
            "has failed"
        } else {
            "is still starting"
        };
        Finding::new(format!("{unit} {state}"), own_output(&entries(journal)))
    });
    units.chain(stages).collect()
}

/// Returns the first of a bootstrap host's main services that has never run, unless a stage that is
/// open or has failed explains that.
pub(super) fn unstarted_service(files: &Files) -> Option<Finding> {
    // A single node keeps no record after its reboot, but has bootkube's journal.
    let has_run = |service: &str| {
        let journal = entries(text(files, &format!("journals/{service}.log")));
        files.contains_key(&format!("services/{service}.json")) || !own_output(&journal).is_empty()
    };
    // On a host of openshift-install's, the pull of the node image comes first and keeps no record.
    let mut units = listed_units(files, "failed-units.txt", "failed");
    units.extend(listed_units(files, "starting-units.txt", "activating"));
    let is_pulling = units
        .iter()
        .any(|(unit, _)| unit.starts_with("node-image-"));
    if has_run("bootkube") || is_pulling || !recorded_stages(files).is_empty() {
        return None;
    }
    Some(match has_run("release-image") {
        true => Finding::new("bootkube.service has not run", ""),
        false => Finding::new(
            "release-image.service has not run; check that this host has booted from the bootstrap Ignition config",
            "",
        ),
    })
}

fn text<'a>(files: &'a Files, path: &str) -> &'a str {
    files.get(path).map_or("", String::as_str)
}

fn last<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}

/// Returns each unit in an output of `systemctl list-units` that has this `state`, with the state.
fn listed_units<'a>(files: &'a Files, path: &str, state: &'a str) -> Vec<(&'a str, &'a str)> {
    let lines = text(files, path).lines();
    let unit = |line: &'a str| {
        let mut columns = line.split_whitespace();
        let unit = columns.next()?;
        (columns.nth(1)? == state).then_some((unit, state))
    };
    lines.filter_map(unit).collect()
}

/// One entry of a service's record in `/var/log/openshift`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RecordEntry {
    timestamp: String,
    phase: String,
    stage: String,
    result: String,
    error_message: String,
}

/// Where a service stands, by its record.
enum Standing<'a> {
    /// The stage has started, and has neither ended nor failed before.
    Open(&'a RecordEntry),
    /// This is the last failure, and the service has not got past it.
    Failed(&'a RecordEntry),
}

/// Returns where a service stands, or `None` if it has succeeded or is between stages.
///
/// A restarted service repeats its early stages, so their success says nothing. A failure is over
/// once its own stage succeeds, or a stage starts that never ran before.
fn standing(record: &[RecordEntry]) -> Option<Standing<'_>> {
    let (mut open, mut failure) = (None, None::<&RecordEntry>);
    let mut started = BTreeSet::new();
    let mut has_stage_just_failed = false;
    for entry in record {
        match (entry.phase.as_str(), entry.result.as_str()) {
            ("stage start", _) => {
                if started.insert(&entry.stage) {
                    failure = None;
                }
                open = Some(entry);
            }
            ("stage end", "success") => {
                failure = failure.filter(|failure| failure.stage != entry.stage);
                open = None;
            }
            ("service end", "success") => (open, failure) = (None, None),
            // The service's own end repeats the error of its stage, without the stage's name.
            (phase, "failure") if phase == "stage end" || !has_stage_just_failed => {
                (open, failure) = (None, Some(entry));
            }
            _ => {}
        }
        has_stage_just_failed = entry.phase == "stage end" && entry.result == "failure";
    }
    failure.map(Standing::Failed).or(open.map(Standing::Open))
}

/// Returns a finding for each service of OpenShift's bootstrap host that is at an open stage, and
/// then one for each that has failed.
fn recorded_stages(files: &Files) -> Vec<Finding> {
    let (mut open, mut failed) = (Vec::new(), Vec::new());
    for (path, record) in files {
        let service = path.strip_prefix("services/");
        let Some(service) = service.and_then(|name| name.strip_suffix(".json")) else {
            continue;
        };
        let record: Vec<RecordEntry> = serde_json::from_str(record).unwrap_or_default();
        let output = || own_output(&entries(text(files, &format!("journals/{service}.log"))));
        match standing(&record) {
            Some(Standing::Open(RecordEntry {
                stage, timestamp, ..
            })) => {
                let summary =
                    format!("{service}.service has been at stage {stage} since {timestamp}");
                open.push(Finding::new(summary, output()));
            }
            Some(Standing::Failed(entry)) => {
                let mut summary = format!("{service}.service has failed");
                if !entry.stage.is_empty() {
                    summary += &format!(" at stage {}", entry.stage);
                }
                failed.push(match entry.error_message.as_str() {
                    "" => Finding::new(summary, output()),
                    error => Finding::new(summary, error),
                });
            }
            None => {}
        }
    }
    open.truncate(MAX_FINDINGS);
    open.extend(failed.into_iter().take(MAX_FINDINGS));
    open
}

/// Returns the open stage of a single node that has rebooted from its own disk. It then keeps no
/// record, but logs each stage and marks it done in `/opt/openshift`, which it removes at the end.
fn stage_after_reboot(files: &Files) -> Option<Finding> {
    let journal = entries(text(files, "journals/bootkube.log"));
    let (stage, since) = since_last_marker(&journal, "Stage ")?;
    let is_open = files.contains_key("rendered-assets/left-out.txt")
        && !files.contains_key("services/bootkube.json")
        && !files.contains_key(&format!("rendered-assets/openshift/{stage}.done"));
    let summary = format!("bootkube.service is at stage {stage}");
    is_open.then(|| Finding::new(summary, own_output(since)))
}

/// Returns the first step that a Kubernetes node has not done, with its last error.
fn node_step(files: &Files) -> Option<Finding> {
    const MARKER: &str = "running /etc/installer/steps/";
    let Some(steps) = files.get("steps.txt") else {
        let summary = "the user-data has not been applied: /etc/installer/steps is missing";
        return Some(Finding::new(
            summary,
            text(files, "cloud-init/cloud-init-output.log"),
        ));
    };
    let step = steps
        .lines()
        .find_map(|line| line.strip_prefix("pending "))?;
    let journal = entries(text(files, "journals/installer-node.log"));
    let output_of_step = |journal| {
        let (marked, since) = since_last_marker(journal, MARKER)?;
        (marked == step).then(|| own_output(since))
    };
    let is_exit =
        |entry: &Entry| entry.is_from("systemd") && entry.message.contains("Failed with result");
    let last_exit = journal.iter().rposition(is_exit);
    let error = last_exit.and_then(|exit| output_of_step(&journal[..exit]));
    let (state, quoted) = match (error, output_of_step(&journal)) {
        (Some(error), _) => ("has failed at", error),
        (None, Some(output)) => ("is at", output),
        (None, None) => ("has not started", own_output(&journal)),
    };
    Some(Finding::new(
        format!("installer-node.service {state} step {step}"),
        quoted,
    ))
}

/// One line of `journalctl --output=short`.
struct Entry<'a> {
    /// The time, the host and the program, as in `Jan 02 10:00:00 cp-0 bash[7]`.
    prefix: &'a str,
    message: &'a str,
}

impl Entry<'_> {
    fn is_from(&self, program: &str) -> bool {
        let sender = self.prefix.rsplit(' ').next().unwrap_or_default();
        sender.split('[').next() == Some(program)
    }
}

/// Splits a journal into its entries. Lines such as `-- Boot ID --` are left out.
fn entries(journal: &str) -> Vec<Entry<'_>> {
    let lines = journal
        .lines()
        .filter_map(|line| match line.starts_with(' ') {
            true => Some(("", line.trim_start())),
            false => line.split_once(": "),
        });
    lines
        .map(|(prefix, message)| Entry { prefix, message })
        .collect()
}

/// Finds the last message that starts with `marker`. Returns its rest, and the entries after it.
fn since_last_marker<'a>(
    journal: &'a [Entry<'a>],
    marker: &str,
) -> Option<(&'a str, &'a [Entry<'a>])> {
    let index = journal
        .iter()
        .rposition(|entry| entry.message.starts_with(marker))?;
    Some((
        journal[index].message.strip_prefix(marker)?,
        &journal[index + 1..],
    ))
}

/// Returns the last lines that a unit has printed itself, without systemd's notes and podman's
/// events. There are more than a finding quotes, so that a key in them is still recognised.
fn own_output(journal: &[Entry]) -> String {
    let own = journal
        .iter()
        .filter(|entry| !entry.is_from("systemd") && !entry.is_from("podman"));
    let messages = Vec::from_iter(own.map(|entry| entry.message));
    last(&messages, 4 * QUOTED_LINES).join("\n")
}

#[cfg(test)]
mod tests;
