//! The arguments of `pin` and `coreos`.

use super::{Timeout, cluster::Access};
use clap::{Args, Subcommand};

#[derive(Args)]
pub(crate) struct Pinning {
    /// Ask the running cluster instead, and record the CA and the Ignition version that a new machine needs too
    #[arg(long)]
    pub(crate) from_cluster: bool,
    #[command(flatten)]
    pub(crate) access: Access,
    #[command(flatten)]
    pub(crate) timeout: Timeout,
}

#[derive(Subcommand)]
pub(crate) enum Coreos {
    /// Print where they are: from release.json, or the file in INSTALLER_STREAM, or else the registry
    PrintStreamJson(PrintStream),
}

#[derive(Args)]
pub(crate) struct PrintStream {
    /// The OS image stream, such as rhel-10, in place of the config's
    #[arg(long, value_name = "NAME")]
    pub(crate) stream: Option<install_config::OsImageStream>,
    #[command(flatten)]
    pub(crate) timeout: Timeout,
}
