//! The arguments of `gather`.

use super::duration;
use clap::{Args, Subcommand};
use std::{path::PathBuf, time::Duration};

#[derive(Subcommand)]
pub(crate) enum Gather {
    /// Write the hosts' logs to log-bundle-TIME.tar.gz, without secrets, and name the stage that failed
    Bootstrap(GatherBootstrap),
}

#[derive(Args)]
pub(crate) struct GatherBootstrap {
    /// The bootstrap host or the single node, instead of the one that the config lists
    #[arg(long, value_name = "ADDRESS")]
    pub(crate) bootstrap: Option<String>,
    /// A control-plane host, instead of those that the config lists; on Kubernetes, any node. May be repeated
    #[arg(long = "master", value_name = "ADDRESS")]
    pub(crate) masters: Vec<String>,
    /// A private SSH key to try before the directory's and your own; may be repeated
    #[arg(long = "key", value_name = "FILE")]
    pub(crate) keys: Vec<PathBuf>,
    /// Do not print what failed
    #[arg(long, visible_alias = "skipAnalysis")]
    pub(crate) skip_analysis: bool,
    /// Give up on a host after this long, and keep what it has sent
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    pub(crate) timeout: Duration,
}
