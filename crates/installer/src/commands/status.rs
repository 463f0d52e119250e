//! `status`: lists the user's edits, the files that are out of date, and the earliest expiry of a
//! certificate or token, as text or as JSON. With `--live`, it adds the plan for the running cluster.

use super::{
    create::{running_certificates, valid_until},
    json::{self, Collector},
    live::{self, row},
    live_openshift::Comparison,
    preview::{Preview, action_name},
};
use crate::{
    cli::{Access, Global, Output, Status},
    failure::{self, Failure, Result},
    suggested_commands, terminal, workspace,
};
use asset_graph::{Action, Edit, FileReport};
use cluster_assets::{Cluster, Expiry, Targets};
use install_config::Distribution;
use remote::live::LiveCluster;
use serde_json::{Value, json};
use std::time::Duration;

pub(super) fn run(global: &Global, options: &Status) -> Result {
    let collector = Collector::printing();
    match (inspect(global, options, &collector), options.output) {
        (Ok((Report::Text(text), result)), _) => {
            terminal::print(suggested_commands::complete(&text)).and(result)
        }
        (Ok((Report::Json(json), result)), _) => json::print(json, &collector, result),
        (Err(failure), Output::Text) => Err(failure),
        (Err(failure), Output::Json) => {
            json::print(json!({"upToDate": false}), &collector, Err(failure))
        }
    }
}

/// Returns the report to print, and the result that the command ends with afterwards.
fn inspect(global: &Global, options: &Status, collector: &Collector) -> Result<(Report, Result)> {
    let session = workspace::open_with(
        global,
        asset_graph::Access::Read,
        Targets::none(),
        collector,
    )?;
    let preview = Preview::new(&session, None)?;
    drop(session);
    let caveat = preview.plan.offline_caveat().filter(|_| !options.live);
    let mut report = Report::of_directory(&preview, options.output, caveat);
    let mut exit_code = preview.exit_code(global);
    if options.live && !add_live(&mut report, global, &options.access, &preview)? {
        exit_code = exit_code.and(Err(Failure::silent(failure::Status::Stale)));
    }
    let result = terminal::check_warnings(global.deny_warnings);
    Ok((
        report,
        if options.exit_code {
            result.and(exit_code)
        } else {
            result
        },
    ))
}

/// Adds to `report` how the running cluster differs from the directory. Returns whether the cluster
/// is up to date.
fn add_live(
    report: &mut Report,
    global: &Global,
    access: &Access,
    preview: &Preview,
) -> Result<bool> {
    if preview.plan.config().distribution == Distribution::Openshift {
        let comparison = Comparison::read(global, access, preview)?;
        report.add_live(&comparison.as_text(), comparison.as_json());
        return Ok(comparison.is_up_to_date());
    }
    let directory = Cluster::find(&workspace::options(global))?;
    let desired = directory.desired()?;
    let kubeconfig = access.kubeconfig(&directory);
    let cluster = LiveCluster::connect(
        &desired,
        &kubeconfig,
        Duration::ZERO,
        &terminal::show_awaited,
    )?;
    let (plan, certificates) = (cluster.plan(&[])?, cluster.certificates());
    report.add_live(
        &live::status_as_text(&plan, &certificates),
        live::status_as_json(&plan, &certificates),
    );
    Ok(plan.is_up_to_date())
}

/// The output of `status`, in the format that the user has asked for.
enum Report {
    Text(String),
    Json(Value),
}

impl Report {
    /// Describes the directory. `caveat` is a sentence that the text has before its last one.
    fn of_directory(preview: &Preview, output: Output, caveat: Option<&str>) -> Self {
        let expiry = preview.expiry.as_ref();
        match output {
            Output::Text => Self::Text(as_text(preview, expiry, caveat)),
            Output::Json => Self::Json(as_json(preview, expiry)),
        }
    }

    /// Adds the description of the running cluster, in the report's format.
    fn add_live(&mut self, live_text: &str, live_json: Value) {
        match self {
            Self::Text(text) => *text += &format!("\n{live_text}"),
            Self::Json(json) => json["live"] = live_json,
        }
    }
}

/// Returns the location of each conflict in `file`, with secrets hidden.
fn conflict_places(preview: &Preview, file: &FileReport) -> Vec<String> {
    let conflicts = preview.censor.conflicts(file).into_iter();
    conflicts.map(|conflict| conflict.place).collect()
}

fn as_text(preview: &Preview, expiry: Option<&Expiry>, caveat: Option<&str>) -> String {
    let mut text = String::new();
    for file in preview.with_edit(Edit::Edited) {
        text += &row("edited", &file.path);
    }
    for path in &preview.outcome.added {
        text += &row("added", path);
    }
    for file in preview.with_edit(Edit::Deleted) {
        text += &row("deleted", &file.path);
    }
    for (name, reason) in &preview.outcome.replaced {
        text += &row("renew", &format!("{name}: {reason}"));
    }
    for file in preview.stale() {
        if file.action() == Action::Conflict {
            text += &row(
                "conflict",
                &format!(
                    "{}: {}",
                    file.path,
                    conflict_places(preview, file).join("; ")
                ),
            );
        } else {
            text += &row(
                "stale",
                &format!("{} (to {})", file.path, action_name(file)),
            );
        }
        text += &row("", &format!("  why: {}", file.cause()));
    }
    if let Some(expiry) = expiry {
        text += &format!("{}.\n", valid_until(expiry, preview.plan.now));
    }
    for line in running_certificates(&preview.plan) {
        text += &format!("{line}\n");
    }
    if let Some(caveat) = caveat {
        text += &format!("{caveat}\n");
    }
    format!("{text}{}\n", preview.verdict())
}

fn as_json(preview: &Preview, expiry: Option<&Expiry>) -> Value {
    let outcome = &preview.outcome;
    let mut stale = Vec::new();
    for file in preview.stale() {
        stale.push(json!({
            "path": file.path,
            "action": action_name(file),
            "why": file.why,
            "conflicts": conflict_places(preview, file),
            "conflictingValues": json::conflicting_values(&preview.censor.conflicts(file)),
        }));
    }
    let renew: Value = outcome
        .replaced
        .iter()
        .map(|(name, reason)| json!({"name": name, "reason": reason}))
        .collect();
    json!({
        "upToDate": preview.is_up_to_date(),
        "edited": paths(preview, Edit::Edited),
        "added": outcome.added,
        "deleted": paths(preview, Edit::Deleted),
        "skipped": outcome.skipped,
        "stale": stale,
        "renew": renew,
        "validUntil": expiry.map(|expiry| expiry.time),
        "expiringCertificate": expiry.map(|expiry| json!({"name": expiry.common_name, "path": expiry.path})),
        "foundingCAValidUntil": preview.plan.running_ca_expiry(),
        "expired": expiry.is_some_and(|expiry| expiry.time < preview.plan.now),
        "problems": preview.problems,
    })
}

fn paths(preview: &Preview, edit: Edit) -> Vec<&str> {
    preview
        .with_edit(edit)
        .map(|file| file.path.as_str())
        .collect()
}
