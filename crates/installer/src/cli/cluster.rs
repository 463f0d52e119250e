//! The arguments of the commands that talk to a cluster: `wait-for`, `admit`, `apply` and `etcd`.

use super::{Timeout, duration};
use clap::{Args, Subcommand};
use cluster_assets::Cluster;
use remote::cluster::{Kubeconfig, Step};
use std::{path::PathBuf, time::Duration};

#[derive(Subcommand)]
pub(crate) enum Etcd {
    /// Download a new etcd snapshot from a control-plane host over SSH
    Snapshot(EtcdSnapshot),
    /// Restore the control plane from a snapshot, on the same or on new machines
    Restore(EtcdRestore),
}

#[derive(Args)]
pub(crate) struct EtcdSnapshot {
    /// The snapshot file to write. It must not exist yet
    pub(crate) file: PathBuf,
    /// The timeout for each host
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = duration)]
    pub(crate) timeout: Duration,
    #[command(flatten)]
    pub(crate) access: Access,
}

#[derive(Args)]
pub(crate) struct EtcdRestore {
    /// The snapshot file to restore
    pub(crate) file: PathBuf,
    /// Restore only on this control-plane host. Can be repeated
    #[arg(long = "host", value_name = "NAME")]
    pub(crate) hosts: Vec<String>,
    /// Do not ask for confirmation
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// The timeout for each step
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    pub(crate) timeout: Duration,
    #[command(flatten)]
    pub(crate) access: Access,
}

#[derive(Subcommand)]
pub(crate) enum WaitFor {
    /// Wait until the bootstrap host can be removed (OpenShift), or the API server responds (Kubernetes)
    BootstrapComplete(Waiting),
    /// Wait until all operators are ready (OpenShift), or all nodes are Ready and all manifests are applied (Kubernetes)
    InstallComplete(Completion),
}

#[derive(Args)]
pub(crate) struct Completion {
    /// While waiting, let hosts join as `installer admit` does
    #[arg(long)]
    pub(crate) admit: bool,
    /// Also admit machines that are not listed in the config
    #[arg(long, requires = "admit")]
    pub(crate) any_host: bool,
    /// Print the kubeadmin password even if the output is not a terminal
    #[arg(long)]
    pub(crate) show_password: bool,
    #[command(flatten)]
    pub(crate) waiting: Waiting,
}

#[derive(Args)]
pub(crate) struct Apply {
    /// Print the plan, and change nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Update only this host. Can be repeated. The manifests are still applied
    #[arg(long = "host", value_name = "NAME")]
    pub(crate) hosts: Vec<String>,
    /// Do not ask for confirmation
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// The timeout for each step, such as draining a node
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    pub(crate) timeout: Duration,
    #[command(flatten)]
    pub(crate) access: Access,
}

#[derive(Args)]
pub(crate) struct Access {
    /// Use this kubeconfig instead of auth/kubeconfig. $KUBECONFIG is ignored
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub(crate) kubeconfig: Option<PathBuf>,
}

impl Access {
    /// Returns the kubeconfig that the user named, or else the install directory's.
    pub(crate) fn kubeconfig(&self, cluster: &Cluster) -> Kubeconfig {
        let given = self.kubeconfig.as_ref();
        Kubeconfig {
            path: match given {
                Some(path) => std::path::absolute(path).unwrap_or_else(|_| path.clone()),
                None => cluster.kubeconfig(),
            },
            is_given: given.is_some(),
        }
    }
}

#[derive(Args)]
pub(crate) struct Waiting {
    #[command(flatten)]
    pub(crate) access: Access,
    #[command(flatten)]
    pub(crate) overall: Timeout,
    /// The timeout for one step: api, bootstrap, etcd, version, router, operators, console, nodes or request. settle=DURATION sets how long the operators must stay stable
    #[arg(long = "limit", value_name = "STEP=DURATION", value_parser = limit)]
    pub(crate) steps: Vec<(Step, Duration)>,
}

/// Parses the value of `--limit`, such as `api=30m`.
fn limit(text: &str) -> Result<(Step, Duration), String> {
    let (name, time) = text
        .split_once('=')
        .ok_or("use STEP=DURATION, such as api=30m")?;
    let Some((_, step)) = Step::NAMED.into_iter().find(|(known, _)| *known == name) else {
        return Err(format!(
            "the steps are: {}",
            Step::NAMED.map(|(name, _)| name).join(", ")
        ));
    };
    Ok((step, duration(time)?))
}
