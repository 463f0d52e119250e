//! `apply`: brings a running kubeadm cluster up to date with its directory.

use super::live;
use crate::{
    cli::{Apply, Global},
    failure::{Failure, Result, Status},
    suggested_commands::complete,
    terminal, workspace,
};
use cluster_assets::Cluster;
use diagnostic::Diagnostic;
use remote::live::{LiveCluster, Plan};
use std::time::Duration;

/// How many files or hosts an error names. The rest are counted.
const MAX_NAMES: usize = 5;
/// How long to wait for an API server that a killed run has left restarting.
const RESTART_TIME: Duration = Duration::from_secs(60);

pub(super) fn run(global: &Global, options: &Apply) -> Result {
    terminal::require_terminal(options.yes || options.dry_run)?;
    let directory = Cluster::find(&workspace::options(global))?;
    let desired = directory.desired()?;
    if !desired.stale_files.is_empty() {
        let files = terminal::abridged(&desired.stale_files, MAX_NAMES);
        return Err(Failure::new(
            Status::Invalid,
            format!("the install directory is stale: `installer create` would change {files}"),
            "run `installer create user-data` first, so that machines that boot later get the \
             same files",
        ));
    }
    let kubeconfig = options.access.kubeconfig(&directory);
    let restart_time = RESTART_TIME.min(options.timeout);
    let cluster =
        LiveCluster::connect(&desired, &kubeconfig, restart_time, &terminal::show_awaited)?;
    let lock = (!options.dry_run).then(|| cluster.lock()).transpose()?;
    let plan = cluster.plan(&options.hosts)?;
    terminal::print(complete(&live::plan_as_text(&plan)))?;
    check_refusals(&plan)?;
    let Some(lock) = lock else {
        return terminal::print(complete(live::verdict(&plan)) + "\n");
    };
    if plan.has_work() && !options.yes && !terminal::confirm("Apply these changes?")? {
        return Err(Failure::new(
            Status::Failed,
            "nothing was applied",
            "answer y to continue",
        ));
    }
    cluster.apply(&plan, &lock, options.timeout)?;
    let left = plan.left_behind();
    if !left.is_empty() {
        return Err(Failure::new(
            Status::Failed,
            format!("not updated: {}", terminal::abridged(&left, MAX_NAMES)),
            "the plan above gives the reason; the rest of the plan was applied",
        ));
    }
    if plan.has_work() {
        tracing::info!("Applied.");
        return Ok(());
    }
    terminal::print(complete(live::verdict(&plan)) + "\n")
}

/// Fails with an error for each change that the cluster cannot take.
fn check_refusals(plan: &Plan) -> Result {
    if plan.refusals.is_empty() {
        return Ok(());
    }
    let error =
        |refusal| Diagnostic::error(refusal, "nothing was changed").named("cluster-installed");
    Err(Failure {
        status: Status::Invalid,
        faults: plan.refusals.iter().map(error).collect(),
    })
}
