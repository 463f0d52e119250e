//! The arguments of `validate`, `status`, `diff` and `show`.

use super::{Access, Side};
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
pub(crate) struct Validate {
    /// With json, every fault is listed on standard output
    #[arg(long, short, default_value = "text")]
    pub(crate) output: Output,
}

#[derive(Args)]
pub(crate) struct Status {
    #[arg(long, short, default_value = "text")]
    pub(crate) output: Output,
    /// Also compare the running cluster: its hosts, and its objects on Kubernetes or its CA and release on OpenShift
    #[arg(long)]
    pub(crate) live: bool,
    #[command(flatten)]
    pub(crate) access: Access,
}

#[derive(Args)]
pub(crate) struct Diff {
    /// Show the result of settling conflicts for this side
    #[arg(long, value_name = "SIDE")]
    pub(crate) prefer: Option<Side>,
    /// Print your edits as `patches`, for the config of the next cluster
    #[arg(long)]
    pub(crate) as_patches: bool,
    /// Also print the patches that may hold a secret
    #[arg(long, requires = "as_patches")]
    pub(crate) show_secrets: bool,
}

#[derive(Args)]
pub(crate) struct Show {
    /// A file of Ignition or cloud-init, such as hosts/NAME.ign, or `config`
    pub(crate) file: PathBuf,
    /// The path on the machine
    pub(crate) path: Option<String>,
    /// Print it even if it may hold a secret
    #[arg(long)]
    pub(crate) show_secrets: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Output {
    Text,
    Json,
}
