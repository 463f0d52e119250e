//! The arguments of `rotate`.

use super::Rerun;
use clap::Args;

#[derive(Args)]
pub(crate) struct Rotate {
    /// What to replace, such as kubeadmin-password or root-ca. The old values are backed up
    #[arg(
        value_name = "NAME",
        required_unless_present_any = ["all", "list"],
        conflicts_with = "all"
    )]
    pub(crate) names: Vec<String>,
    /// Replace all cluster secrets. The files are then for a new cluster
    #[arg(long)]
    pub(crate) all: bool,
    /// List the names that can be rotated, with each certificate's expiry
    #[arg(long, conflicts_with_all = ["names", "all", "dry_run"])]
    pub(crate) list: bool,
    /// Do not ask to confirm --all. Without a terminal, --all does not ask
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// Print what would be replaced, and change nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) rerun: Rerun,
}
