//! The commands and their arguments, as clap's structs.
//!
//! The doc comments on commands and arguments are the help text. The reference, the man pages and
//! the shell completions are generated from them.

mod cluster;
pub(crate) mod create;
pub(crate) mod gather;
pub(crate) mod inspect;
mod release;

pub(crate) use cluster::{
    Access, Apply, Completion, Etcd, EtcdRestore, EtcdSnapshot, WaitFor, Waiting,
};
pub(crate) use create::{Create, Example, Generate, NewKubeconfig, Rerun, Side};
pub(crate) use inspect::{Diff, Output, Show, Status, Validate};
pub(crate) use release::{Coreos, Pinning, PrintStream};

use clap::{Args, Parser, Subcommand, ValueEnum};
use install_config::{Lint, did_you_mean};
use std::{path::PathBuf, time::Duration};

const EXIT_STATUSES: &str = "Exit status: 0 success, 1 failure, 2 usage, 3 invalid input, 4 conflict, \
    5 bootstrap not complete, 6 install not complete, 7 operators not settled, 8 wait interrupted.";

/// Turns one install-config.yaml into a cluster's PKI, manifests and node user-data
#[derive(Parser)]
#[command(name = "installer", version, after_help = EXIT_STATUSES)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The install directory, which holds install-config.yaml
    #[arg(long, global = true, default_value = ".")]
    pub(crate) dir: PathBuf,
    /// The file that holds the identity, instead of that in state/. One named *.sops.json is written through sops
    #[arg(long, global = true, value_name = "FILE", env = "INSTALLER_SECRETS", hide_env_values = true, value_parser = any_path)]
    secrets: Option<PathBuf>,
    /// Read values that only the cloud knows, such as a DNS zone's ID, from this file instead of platform-facts.yaml
    #[arg(long, global = true, value_name = "FILE", env = "INSTALLER_FACTS", hide_env_values = true, value_parser = any_path)]
    facts: Option<PathBuf>,
    /// Make an unknown key in the config an error
    #[arg(long, global = true)]
    pub(crate) strict: bool,
    /// Exit 3 if there is a warning that the config does not allow; no manifest or user-data is then written
    #[arg(long, global = true)]
    pub(crate) deny_warnings: bool,
    /// Silence this warning, or let this error pass, as `allow` in the config does. INSTALLER_ALLOW=NAME,NAME does the same
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',', value_parser = lint)]
    pub(crate) allow: Vec<Lint>,
    /// How much to say on standard error
    #[arg(
        long,
        global = true,
        value_name = "LEVEL",
        default_value = "info",
        ignore_case = true
    )]
    pub(crate) log_level: LogLevel,
}

/// Parses a path that may be empty, which clap's own parser refuses. Users set a variable to the
/// empty string to unset it.
fn any_path(text: &str) -> Result<PathBuf, std::convert::Infallible> {
    Ok(text.into())
}

/// Parses the name of a warning, or of an error that can be allowed.
fn lint(name: &str) -> Result<Lint, String> {
    Lint::find(name).ok_or_else(|| {
        did_you_mean(name, Lint::ALL.iter().map(|lint| lint.name()))
            .unwrap_or_else(|| "copy the name from the message that you want to allow".into())
    })
}

impl Global {
    /// Returns the path of `--secrets` or `INSTALLER_SECRETS`, unless it is empty.
    pub(crate) fn secrets(&self) -> Option<&PathBuf> {
        self.secrets
            .as_ref()
            .filter(|path| !path.as_os_str().is_empty())
    }

    /// Returns the path of `--facts` or `INSTALLER_FACTS`, unless it is empty.
    pub(crate) fn facts(&self) -> Option<&PathBuf> {
        self.facts
            .as_ref()
            .filter(|path| !path.as_os_str().is_empty())
    }
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Generate files, and refresh those that earlier runs generated
    Create(Create),
    /// Find what create would refuse, even in a clone without the secrets; write nothing
    Validate(Validate),
    /// Show what is edited, added, deleted, stale or about to expire; write nothing
    #[command(mut_arg("kubeconfig", |argument| argument.requires("live")))]
    Status(Status),
    /// Show your edits, and the values that a rerun would change and why; write nothing
    Diff(Diff),
    /// List what a file of user-data puts on a machine, or print one of those files; `show config` prints the config with its bases and defaults
    Show(Show),
    /// Drop the edits to generated files, after backing them up, and refresh the files
    Reset {
        /// Files or folders, relative to --dir
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        rerun: Rerun,
    },
    /// Replace parts of the identity, after backing them up, and refresh the files
    Rotate {
        /// Such as kubeadmin-password or root-ca; a wrong name gets the list
        #[arg(
            value_name = "NAME",
            required_unless_present = "all",
            conflicts_with = "all"
        )]
        names: Vec<String>,
        /// Replace the whole identity: the result is a new cluster
        #[arg(long)]
        all: bool,
        /// Only say what it would change
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        rerun: Rerun,
    },
    /// Move the identity to state/secrets.sops.json, encrypted by your .sops.yaml, so that it can be committed
    Encrypt,
    /// Ask the registry for the release's digest and boot images, and write them to release.json
    #[command(mut_arg("kubeconfig", |argument| argument.requires("from_cluster")))]
    Pin(Pinning),
    /// Tell of the release's boot images
    #[command(subcommand)]
    Coreos(Coreos),
    /// Watch the cluster come up
    #[command(subcommand)]
    WaitFor(WaitFor),
    /// Collect logs from the hosts of an install that has failed, over ssh
    #[command(subcommand)]
    Gather(gather::Gather),
    /// Let the listed hosts join: approve their certificate requests, and on Kubernetes renew the token
    Admit {
        /// Also admit machines that the config does not list
        #[arg(long)]
        any_host: bool,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Bring a running kubeadm cluster up to date with the directory, one host at a time
    Apply(Apply),
    /// Back up a kubeadm cluster's etcd, or restore it
    #[command(subcommand)]
    Etcd(Etcd),
    /// Take over a directory in which openshift-install has run, with its identity and your edits
    Import,
    /// Change cloud-init user-data
    #[command(subcommand)]
    CloudInit(CloudInit),
    /// Print the graph of assets, with the stale ones marked
    Graph {
        /// Only what this target needs
        target: Option<GraphTarget>,
        #[arg(long, default_value = "dot")]
        format: GraphFormat,
        /// Write to this file instead of standard output
        #[arg(long, value_name = "FILE")]
        output_file: Option<PathBuf>,
    },
    /// Describe a field of the config, or a warning
    Explain {
        /// Such as networking.clusterNetwork or unknown-key
        field: Option<String>,
    },
    /// Print the config's JSON Schema, for editors
    Schema,
    /// Print the script that completes commands in a shell
    Completion { shell: clap_complete::Shell },
    /// Print the version, and the OpenShift release that is installed by default
    Version,
    /// Write the man pages and the reference
    #[command(hide = true)]
    Manual { folder: PathBuf },
    #[command(hide = true, disable_help_flag = true, aliases = ["analyze", "image-based", "migrate"])]
    Destroy(Unsupported),
    #[command(hide = true, disable_help_flag = true)]
    Agent(Unsupported),
}

impl Command {
    /// Whether the command appends to `.openshift_install.log` when the program runs under the name
    /// `openshift-install`. A command that only reads writes no log.
    pub(crate) fn keeps_a_log(&self) -> bool {
        if let Self::Create(create) = self {
            return create.writes();
        }
        matches!(
            self,
            Self::Reset { .. }
                | Self::Rotate { .. }
                | Self::Pin(_)
                | Self::WaitFor(_)
                | Self::Gather(_)
                | Self::Admit { .. }
        )
    }
}

#[derive(Args)]
pub(crate) struct Timeout {
    /// Give up after this long, such as 90s or 45m
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub(crate) timeout: Option<Duration>,
}

/// Parses a duration that is longer than zero and at most a year.
fn duration(text: &str) -> Result<Duration, &'static str> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let signed = text.parse::<jiff::SignedDuration>().ok();
    let duration = signed.and_then(|signed| Duration::try_from(signed).ok());
    duration
        .filter(|duration| !duration.is_zero() && *duration <= YEAR)
        .ok_or("write one such as 90s, 45m or 1h30m")
}

#[derive(Subcommand)]
pub(crate) enum CloudInit {
    /// Add an account with sudo to `users`, and keep every other byte
    AddUser {
        /// The account's name
        #[arg(long)]
        name: String,
        /// The file that holds its public key
        #[arg(long, value_name = "FILE")]
        ssh_key: PathBuf,
        /// The user-data; standard input if absent or -
        input: Option<PathBuf>,
    },
}

/// The arguments of an openshift-install command that this program lacks. They are accepted, so
/// that the error can name the command and not an argument.
#[derive(Args)]
pub(crate) struct Unsupported {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<std::ffi::OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum GraphTarget {
    Manifests,
    #[value(alias = "user-data")]
    IgnitionConfigs,
    SingleNodeIgnitionConfig,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum GraphFormat {
    Dot,
    Mermaid,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum LogLevel {
    #[value(alias = "trace")]
    Debug,
    Info,
    #[value(alias = "warning")]
    Warn,
    #[value(aliases = ["fatal", "panic"])]
    Error,
}

impl From<LogLevel> for tracing::Level {
    fn from(level: LogLevel) -> Self {
        match level {
            LogLevel::Debug => Self::DEBUG,
            LogLevel::Info => Self::INFO,
            LogLevel::Warn => Self::WARN,
            LogLevel::Error => Self::ERROR,
        }
    }
}
