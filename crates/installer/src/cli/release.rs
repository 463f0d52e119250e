//! The arguments of `pin` and `coreos`.

use super::{Timeout, cluster::Access};
use clap::{Args, Subcommand};

#[derive(Args)]
pub(crate) struct Pinning {
    /// Read the release from the running cluster instead of the registry. Also save the CA and the Ignition version that new machines need
    #[arg(long)]
    pub(crate) from_cluster: bool,
    #[command(flatten)]
    pub(crate) access: Access,
    #[command(flatten)]
    pub(crate) timeout: Timeout,
}

#[derive(Subcommand)]
pub(crate) enum Coreos {
    /// Print the locations of the boot images as JSON. They are read from release.json, the file in INSTALLER_STREAM, or the registry
    PrintStreamJson(PrintStream),
}

#[derive(Args)]
pub(crate) struct PrintStream {
    /// Use this OS image stream, such as rhel-10, instead of the config's
    #[arg(long, value_name = "NAME")]
    pub(crate) stream: Option<install_config::OsImageStream>,
    #[command(flatten)]
    pub(crate) timeout: Timeout,
}
