//! Evicts a node's pods with the user's `kubectl`, which respects PodDisruptionBudgets.

use crate::{
    cluster::Error,
    process::{self, ProcessError},
};
use std::{collections::HashSet, io, path::Path, process::Command, time::Duration};

/// How long kubectl may take beyond its own timeout before it is killed.
const GRACE: Duration = Duration::from_secs(30);

/// Fails if `kubectl` cannot be run.
pub(crate) fn check_kubectl() -> Result<(), Error> {
    let mut command = Command::new("kubectl");
    command.args(["version", "--client"]);
    run(command, GRACE, &|_| {})
        .map_err(|error| error.into_error("drain the nodes", "reinstall kubectl"))
}

/// Evicts the pods of the node `name`. A pod that no controller would start again stops the drain.
pub(crate) fn drain(
    kubeconfig: &Path,
    name: &str,
    timeout: Duration,
    show: &dyn Fn(&str),
) -> Result<(), Error> {
    let mut command = Command::new("kubectl");
    command.arg("--kubeconfig").arg(kubeconfig);
    command.args(["drain", "--ignore-daemonsets", "--delete-emptydir-data"]);
    command.arg(format!("--timeout={}s", timeout.as_secs().max(1)));
    command.args(["--", name]);
    let result = run(command, timeout + GRACE, &|line| {
        show(&format!("Draining {name}: {line}"));
    });
    show("");
    result.map_err(|mut error| {
        // kubectl repeats its lines at each attempt to evict a pod.
        if let ProcessError::Failed { lines, .. } = &mut error {
            let mut seen = HashSet::new();
            lines.retain(|line| seen.insert(line.clone()));
        }
        let fix = "relax the PodDisruptionBudget that blocks the eviction, move any pod that has \
             no controller, or increase --timeout";
        error.into_error(&format!("drain {name}"), fix)
    })
}

fn run(command: Command, timeout: Duration, on_line: &dyn Fn(&str)) -> Result<(), ProcessError> {
    process::run(command, io::empty(), &mut io::sink(), timeout, on_line)
}
