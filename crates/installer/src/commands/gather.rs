//! `gather bootstrap`: collects the hosts' logs in a bundle, and says where the install has stopped.

use crate::{
    cli::{Global, gather::GatherBootstrap},
    failure::{Failure, Result, Status},
    workspace,
};
use asset_graph::{Diagnostic, exclude_from_git};
use cluster_assets::GatherInputs;
use programs::Programs;
use remote::gather::{Request, gather};

/// How many findings are printed. The bundle has them all.
const MAX_FINDINGS: usize = 12;

/// Gathers the logs. Fails only if no host sends any.
pub(super) fn run(global: &Global, options: GatherBootstrap) -> Result {
    let inputs = GatherInputs::read(&workspace::options(global))?;
    let request = Request {
        bootstrap: options.bootstrap,
        masters: options.masters,
        keys: options.keys,
        timeout: options.timeout,
    };
    let report = gather(&global.dir, &inputs, &request)?;
    let Some(bundle) = report.bundle else {
        let problems = report.problems.into_iter();
        let mut faults =
            Vec::from_iter(problems.map(|error| Diagnostic::error(error.problem, error.fix)));
        faults.push(Diagnostic::error(
            "no host sent its logs, so no bundle was written",
            "",
        ));
        return Err(Failure {
            status: Status::Failed,
            faults,
        });
    };
    // The directory may have no .gitignore of ours, or one from an earlier release.
    let dir = bundle.parent().unwrap_or(&bundle);
    exclude_from_git(dir, &[(bundle.clone(), true)].into(), &Programs::default());
    for error in &report.problems {
        tracing::warn!("{}\n{}", error.problem, error.fix);
    }
    // Scripts for openshift-install look for this line.
    tracing::info!("Bootstrap gather logs captured here {bundle:?}");
    if !options.skip_analysis {
        tell_findings(&report.findings);
    }
    Ok(())
}

fn tell_findings(findings: &[String]) {
    let (others, shown) = findings.split_at(findings.len().saturating_sub(MAX_FINDINGS));
    if findings.is_empty() {
        tracing::info!(
            "No stage, step or unit has failed or is still running on the hosts that answered."
        );
    } else if !others.is_empty() {
        tracing::info!(
            "analysis.txt in the bundle has {} more, which are not shown here.",
            others.len()
        );
    }
    for finding in shown {
        tracing::info!("{finding}");
    }
}
