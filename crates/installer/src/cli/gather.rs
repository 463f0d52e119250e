//! The arguments of `gather`.

use super::duration;
use clap::{Args, Subcommand};
use std::{path::PathBuf, time::Duration};

#[derive(Subcommand)]
pub(crate) enum Gather {
    /// Save the hosts' logs to log-bundle-TIME.tar.gz over SSH, without secrets, and report which stage failed
    Bootstrap(GatherBootstrap),
}

#[derive(Args)]
pub(crate) struct GatherBootstrap {
    /// The address of the bootstrap host or the single node. By default, it is taken from the config
    #[arg(long, value_name = "ADDRESS")]
    pub(crate) bootstrap: Option<String>,
    /// The address of a control-plane host, or of any node on Kubernetes. Can be repeated. By default, the addresses are taken from the config
    #[arg(long = "master", value_name = "ADDRESS")]
    pub(crate) masters: Vec<String>,
    /// A private SSH key to try first. Can be repeated
    #[arg(long = "key", value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub(crate) keys: Vec<PathBuf>,
    /// Do not report which stage failed
    #[arg(long, visible_alias = "skipAnalysis")]
    pub(crate) skip_analysis: bool,
    /// The timeout for each host. Logs that arrive before the timeout are kept
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    pub(crate) timeout: Duration,
}
