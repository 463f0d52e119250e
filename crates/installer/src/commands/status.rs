//! `status`: lists the user's edits, the files that are out of date, and the earliest expiry of a
//! certificate or token, as text or as JSON. With `--live`, it adds the plan for the running cluster.

use super::{
    create::{running_certificates, valid_until},
    live::{self, row},
    live_openshift::Comparison,
    preview::{Preview, action_name},
};
use crate::{
    cli::{Access, Global, Output, Status},
    failure::Result,
    terminal, workspace,
};
use asset_graph::{Action, Edit};
use cluster_assets::{Cluster, Expiry};
use install_config::Distribution;
use remote::live::LiveCluster;
use serde_json::{Value, json};
use std::{fmt, time::Duration};

pub(super) fn run(global: &Global, options: &Status) -> Result {
    let output = options.output;
    if options.live {
        return run_live(global, output, &options.access);
    }
    let preview = Preview::new(global, None)?;
    let caveat = preview.plan.offline_caveat();
    terminal::print(Report::of_directory(&preview, output, caveat).to_string())
}

/// Shows the status of the directory, and then how its running cluster differs from it.
fn run_live(global: &Global, output: Output, access: &Access) -> Result {
    let preview = Preview::new(global, None)?;
    let mut report = Report::of_directory(&preview, output, None);
    if preview.plan.config().distribution == Distribution::Openshift {
        let comparison = Comparison::read(global, access, &preview)?;
        match &mut report {
            Report::Text(text) => *text += &format!("\n{}", comparison.as_text()),
            Report::Json(json) => json["live"] = comparison.as_json(),
        }
        return terminal::print(report.to_string());
    }
    drop(preview);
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
    match &mut report {
        Report::Text(text) => *text += &format!("\n{}", live::status_as_text(&plan, &certificates)),
        Report::Json(json) => json["live"] = live::status_as_json(&plan, &certificates),
    }
    terminal::print(report.to_string())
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
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => formatter.write_str(text),
            Self::Json(json) => writeln!(formatter, "{json:#}"),
        }
    }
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
                &format!("{}: {}", file.path, preview.conflicts(file).join("; ")),
            );
        } else {
            text += &row(
                "stale",
                &format!("{} (to {})", file.path, action_name(file)),
            );
        }
        text += &row("", &format!("  why: {}", file.why.join(" -> ")));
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
            "conflicts": preview.conflicts(file),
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
