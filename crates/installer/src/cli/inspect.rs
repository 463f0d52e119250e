//! The arguments of `validate`, `status`, `diff` and `show`.

use super::{Access, Side};
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
pub(crate) struct Validate {
    /// Output format
    ///
    /// With json, all errors and warnings are listed on standard output.
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: Output,
}

#[derive(Args)]
pub(crate) struct Status {
    /// Output format
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: Output,
    /// Exit with 9 if anything is stale, or 4 on a conflict
    ///
    /// The exit code is 0 if no file is known to be stale, and 3 if the input is invalid. Without the cluster secrets, the files that need them are not compared; that gives 3 only if you name a secrets file. A directory in which nothing has been generated is stale. With --live, an outdated host or object also gives 9.
    #[arg(long)]
    pub(crate) exit_code: bool,
    /// Also compare the directory with the running cluster
    ///
    /// On Kubernetes, this compares the hosts and objects. On OpenShift, it compares the hosts, the CA and the release.
    #[arg(long)]
    pub(crate) live: bool,
    #[command(flatten)]
    pub(crate) access: Access,
}

#[derive(Args)]
pub(crate) struct Diff {
    /// Show only these files or directories
    ///
    /// Each path is relative to the install directory or to the current directory.
    #[arg(value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// Output format
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    pub(crate) output: Output,
    /// Exit with 9 if anything is stale, or 4 on a conflict
    ///
    /// The exit code is 0 if no file is known to be stale, and 3 if the input is invalid. Without the cluster secrets, the files that need them are not compared; that gives 3 only if you name a secrets file, or if no PATH can be compared. With PATH, only those files count. A file that you edit is not stale, but a file that embeds it is.
    #[arg(long)]
    pub(crate) exit_code: bool,
    /// Show the result of resolving conflicts with this side
    #[arg(long, value_name = "SIDE")]
    pub(crate) prefer: Option<Side>,
    /// Print your edits as `patches` for install-config.yaml
    #[arg(long, conflicts_with_all = ["paths", "output", "exit_code"])]
    pub(crate) as_patches: bool,
    /// Also print values that may be secret
    #[arg(long)]
    pub(crate) show_secrets: bool,
}

#[derive(Args)]
pub(crate) struct Show {
    /// An Ignition or cloud-init file, or the word `config`
    ///
    /// An example is hosts/NAME.ign. `config` prints the config, merged with its base configs and with defaults filled in.
    pub(crate) file: PathBuf,
    /// Print the embedded file with this path on the machine
    pub(crate) path: Option<String>,
    /// Also print content that may be secret
    #[arg(long)]
    pub(crate) show_secrets: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Output {
    Text,
    Json,
}
