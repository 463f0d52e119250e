//! The commands and their arguments, as clap's structs.
//!
//! The doc comments on commands and arguments are the help text. The reference, the man pages and
//! the shell completions are generated from them.

mod cluster;
pub(crate) mod create;
pub(crate) mod examples;
pub(crate) mod gather;
pub(crate) mod graph;
pub(crate) mod help;
pub(crate) mod inspect;
mod release;
pub(crate) mod rotate;
mod unknown_command;

pub(crate) use cluster::{
    Access, Apply, Completion, Etcd, EtcdRestore, EtcdSnapshot, WaitFor, Waiting,
};
pub(crate) use create::{Create, Example, Generate, NewKubeconfig, Rerun, Side};
pub(crate) use inspect::{Diff, Output, Show, Status, Validate};
pub(crate) use release::{Coreos, Pinning, PrintStream};

use clap::{
    Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum, ValueHint,
    parser::ValueSource,
};
use install_config::{Lint, did_you_mean};
use std::{path::PathBuf, time::Duration};

/// Generate a cluster's PKI, manifests and node user-data from install-config.yaml
#[derive(Parser)]
#[command(name = "installer", version)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

impl Cli {
    /// Parses the program's arguments. For `--help` or a usage error, it prints the text and exits.
    pub(crate) fn from_arguments() -> Self {
        // The help's headings and examples are added only if they may be printed.
        let matches = Self::command().try_get_matches().unwrap_or_else(|_| {
            let parsed = help::command().try_get_matches();
            parsed.unwrap_or_else(|error| unknown_command::with_advice(error).exit())
        });
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        let global = &cli.global;
        let paths = [
            ("dir", global.other_dir()),
            ("secrets", global.secrets()),
            ("facts", global.facts()),
        ];
        cli.global.path_flags = paths
            .into_iter()
            .filter(|(name, _)| matches.value_source(name) == Some(ValueSource::CommandLine))
            .filter_map(|(name, path)| Some((name, path?.clone())))
            .collect();
        cli
    }
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The install directory, which holds install-config.yaml
    #[arg(long, short = 'C', global = true, default_value = ".", value_hint = ValueHint::DirPath)]
    pub(crate) dir: PathBuf,
    /// Use this secrets file instead of state/secrets.json. A file named *.sops.json is encrypted with sops
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath, env = "INSTALLER_SECRETS", hide_env_values = true, value_parser = any_path)]
    secrets: Option<PathBuf>,
    /// Read the platform facts, such as a DNS zone's ID, from this file instead of platform-facts.yaml
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath, env = "INSTALLER_FACTS", hide_env_values = true, value_parser = any_path)]
    facts: Option<PathBuf>,
    /// Treat every unknown key in the config as an error
    #[arg(long, global = true)]
    pub(crate) strict: bool,
    /// Treat warnings as errors: exit with status 3, and write no manifests or user-data
    #[arg(long, global = true)]
    pub(crate) deny_warnings: bool,
    /// Ignore the warning or error with this name. Same as `allow` in the config, or INSTALLER_ALLOW=NAME,NAME
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',', value_parser = lint)]
    pub(crate) allow: Vec<Lint>,
    /// Which messages to print on standard error
    #[arg(
        long,
        global = true,
        value_name = "LEVEL",
        default_value = "info",
        ignore_case = true
    )]
    log_level: LogLevel,
    /// Print only warnings and errors on standard error (--log-level warn)
    #[arg(long, short, global = true, conflicts_with_all = ["log_level", "verbose"])]
    quiet: bool,
    /// Also print debug messages (--log-level debug)
    #[arg(long, short, global = true, conflicts_with = "log_level")]
    verbose: bool,
    /// The name and value of each of `--dir`, `--secrets` and `--facts` that the user typed.
    #[arg(skip)]
    pub(crate) path_flags: Vec<(&'static str, PathBuf)>,
}

/// Parses a path that may be empty, which clap's own parser rejects. Users set a variable to the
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
    /// Returns the most detailed level of messages to print.
    pub(crate) fn log_level(&self) -> LogLevel {
        if self.verbose {
            LogLevel::Debug
        } else if self.quiet {
            LogLevel::Warn
        } else {
            self.log_level
        }
    }

    /// Returns the path of `--dir`, unless it is the default, the current directory.
    pub(crate) fn other_dir(&self) -> Option<&PathBuf> {
        Some(&self.dir).filter(|dir| dir.as_os_str() != ".")
    }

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
    /// Generate files, or update the files generated before
    Create(Create),
    /// Check the config and your edits for errors
    Validate(Validate),
    /// List edited and stale files, and the next certificate expiry
    #[command(mut_arg("kubeconfig", |argument| argument.requires("live")))]
    Status(Status),
    /// Show your edits, and what `installer create` would change
    Diff(Diff),
    /// Show the files inside user-data, or the effective config
    Show(Show),
    /// Back up and discard your edits to generated files
    Reset {
        /// The files or directories to reset, relative to the install directory
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        rerun: Rerun,
    },
    /// Replace keys, certificates, tokens or passwords
    Rotate(rotate::Rotate),
    /// Encrypt the secrets file with sops, so that you can commit it
    Encrypt,
    /// Save the OpenShift release's digest and boot images
    #[command(mut_arg("kubeconfig", |argument| argument.requires("from_cluster")))]
    Pin(Pinning),
    /// Show the CoreOS boot images of the OpenShift release
    #[command(subcommand)]
    Coreos(Coreos),
    /// Wait for the bootstrap or the installation to complete
    #[command(subcommand)]
    WaitFor(WaitFor),
    /// Collect logs from the hosts of a failed installation
    #[command(subcommand)]
    Gather(gather::Gather),
    /// Let hosts join: approve their CSRs, or renew the bootstrap token
    Admit {
        /// Also admit machines that are not listed in the config
        #[arg(long)]
        any_host: bool,
        #[command(flatten)]
        waiting: Waiting,
    },
    /// Update a running kubeadm cluster, one host at a time
    Apply(Apply),
    /// Back up or restore the etcd of a kubeadm cluster
    #[command(subcommand)]
    Etcd(Etcd),
    /// Convert a directory that openshift-install created
    Import,
    /// Edit an existing cloud-init user-data file
    #[command(subcommand)]
    CloudInit(CloudInit),
    /// Draw what each generated file is built from
    Graph(graph::Graph),
    /// Describe a config field, a warning or an error
    Explain {
        /// A field such as networking.clusterNetwork or vip, or the name of a warning or an error such as unknown-key
        #[arg(value_name = "NAME")]
        field: Option<String>,
        /// List the names and types of all nested fields
        #[arg(long, short)]
        recursive: bool,
    },
    /// Print the config's JSON Schema, for editors
    Schema,
    /// Print a shell completion script
    Completion {
        /// The shell to print the script for
        shell: clap_complete::Shell,
    },
    /// Print the installer version and the OpenShift release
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
                | Self::Rotate(rotate::Rotate {
                    list: false,
                    dry_run: false,
                    ..
                })
                | Self::Pin(_)
                | Self::WaitFor(_)
                | Self::Gather(_)
                | Self::Admit { .. }
        )
    }
}

#[derive(Args)]
pub(crate) struct Timeout {
    /// The timeout, such as 90s or 45m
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
        .ok_or("use a duration such as 90s, 45m or 1h30m")
}

#[derive(Subcommand)]
pub(crate) enum CloudInit {
    /// Add a user with sudo rights, and print the result
    #[command(
        override_usage = "installer cloud-init add-user --name <NAME> --ssh-key <FILE> [INPUT]"
    )]
    AddUser {
        /// The name of the user to add
        #[arg(long)]
        name: String,
        /// The file with the user's SSH public key
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        ssh_key: PathBuf,
        /// The user-data file to read. If omitted or -, standard input is read
        #[arg(value_hint = ValueHint::FilePath)]
        input: Option<PathBuf>,
    },
}

/// The arguments of an unsupported openshift-install command. They are accepted, so
/// that the error can name the command and not an argument.
#[derive(Args)]
pub(crate) struct Unsupported {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    rest: Vec<std::ffi::OsString>,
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
