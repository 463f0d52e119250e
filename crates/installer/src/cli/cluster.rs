//! The arguments of the commands that talk to a cluster: `wait-for`, `admit`, `apply` and `etcd`.

use super::{Timeout, duration};
use clap::{Args, Subcommand};
use cluster_assets::Cluster;
use remote::cluster::{Kubeconfig, Step};
use std::{path::PathBuf, time::Duration};

#[derive(Subcommand)]
pub(crate) enum Etcd {
    /// Fetch a fresh snapshot from a control-plane host, over ssh
    Snapshot(EtcdSnapshot),
    /// Bring the control plane back from a snapshot, on its running machines or on empty ones
    Restore(EtcdRestore),
}

#[derive(Args)]
pub(crate) struct EtcdSnapshot {
    /// The file to write, which must not exist
    pub(crate) file: PathBuf,
    /// Give up on a host after this long
    #[arg(long, value_name = "DURATION", default_value = "15m", value_parser = duration)]
    pub(crate) timeout: Duration,
    #[command(flatten)]
    pub(crate) access: Access,
}

#[derive(Args)]
pub(crate) struct EtcdRestore {
    /// The snapshot
    pub(crate) file: PathBuf,
    /// Restore onto this control-plane host, and leave out those that are not named
    #[arg(long = "host", value_name = "NAME")]
    pub(crate) hosts: Vec<String>,
    /// Do not ask first
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// Give up on each wait after this long
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    pub(crate) timeout: Duration,
    #[command(flatten)]
    pub(crate) access: Access,
}

#[derive(Subcommand)]
pub(crate) enum WaitFor {
    /// Until the bootstrap host can be removed; on Kubernetes, until the API answers
    BootstrapComplete(Waiting),
    /// Until every operator is ready; on Kubernetes, until every node is Ready and every manifest applied
    InstallComplete(Completion),
}

#[derive(Args)]
pub(crate) struct Completion {
    /// Meanwhile, do as `admit` does
    #[arg(long)]
    pub(crate) admit: bool,
    /// Also admit machines that the config does not list
    #[arg(long, requires = "admit")]
    pub(crate) any_host: bool,
    /// Print kubeadmin's password even where there is no terminal
    #[arg(long)]
    pub(crate) show_password: bool,
    #[command(flatten)]
    pub(crate) waiting: Waiting,
}

#[derive(Args)]
pub(crate) struct Apply {
    /// Only print the plan
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Update only this host; may be repeated. The manifests are applied all the same
    #[arg(long = "host", value_name = "NAME")]
    pub(crate) hosts: Vec<String>,
    /// Do not ask before changing the cluster
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// How long each wait may take, such as a drain or a node's return
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    pub(crate) timeout: Duration,
    #[command(flatten)]
    pub(crate) access: Access,
}

#[derive(Args)]
pub(crate) struct Access {
    /// Log in with this kubeconfig instead of auth/kubeconfig. $KUBECONFIG is not read
    #[arg(long, value_name = "FILE")]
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
    /// The timeout of one step: api, bootstrap, etcd, version, router, operators, console, nodes or request. settle sets how long operators must stay stable
    #[arg(long = "limit", value_name = "STEP=DURATION", value_parser = limit)]
    pub(crate) steps: Vec<(Step, Duration)>,
}

/// Parses the value of `--limit`, such as `api=30m`.
fn limit(text: &str) -> Result<(Step, Duration), String> {
    let (name, time) = text.split_once('=').ok_or("write one such as api=30m")?;
    let Some((_, step)) = Step::NAMED.into_iter().find(|(known, _)| *known == name) else {
        return Err(format!(
            "the steps are: {}",
            Step::NAMED.map(|(name, _)| name).join(", ")
        ));
    };
    Ok((step, duration(time)?))
}
