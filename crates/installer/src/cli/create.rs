//! The arguments of `create`.

use super::{Output, Unsupported, duration};
use clap::{Args, Subcommand, ValueEnum, builder::PossibleValuesParser};
use std::{path::PathBuf, time::Duration};

#[derive(Args)]
pub(crate) struct Create {
    #[command(subcommand)]
    pub(crate) what: Option<Creation>,
    #[command(flatten)]
    pub(crate) run: RunOptions,
}

impl Create {
    /// Whether the command writes to the install directory.
    pub(super) fn writes(&self) -> bool {
        !self.run.dry_run
            && match &self.what {
                Some(Creation::Kubeconfig(_)) => false,
                Some(
                    Creation::Manifests(options)
                    | Creation::IgnitionConfigs(options)
                    | Creation::SingleNodeIgnitionConfig(options),
                ) => !options.run.dry_run,
                _ => true,
            }
    }
}

#[derive(Subcommand)]
pub(crate) enum Creation {
    /// Write a new install-config.yaml
    ///
    /// The command asks questions in a terminal, or copies an example with --example.
    InstallConfig(Example),
    /// Generate the manifests, so that you can edit them
    ///
    /// The command writes manifests/, and openshift/ or kubeadm/. Later runs keep your edits.
    Manifests(Generate),
    /// Generate the files that machines boot from
    ///
    /// The command writes Ignition configs or other user-data, the manifests, auth/ and metadata.json.
    #[command(visible_alias = "user-data")]
    IgnitionConfigs(Generate),
    /// Generate the Ignition config for single-node OpenShift
    ///
    /// Embed the config in a CoreOS live ISO. The command also writes worker.ign, auth/ and metadata.json.
    SingleNodeIgnitionConfig(Generate),
    /// Generate the CAs and the service-account key
    ///
    /// The files are written to pki.folder. An existing key is never overwritten.
    Pki {
        /// Write to this directory instead of pki.folder
        #[arg(long, short, value_name = "DIR")]
        path: Option<PathBuf>,
    },
    /// Print a kubeconfig with a short-lived certificate
    ///
    /// The client certificate is signed offline, and nothing is stored.
    Kubeconfig(NewKubeconfig),
    #[command(hide = true, disable_help_flag = true)]
    Cluster(Unsupported),
}

#[derive(Args)]
pub(crate) struct NewKubeconfig {
    /// The user name, as used in role bindings and audit logs
    #[arg(long, value_name = "NAME")]
    pub(crate) user: String,
    /// A group that the user belongs to (can be repeated)
    #[arg(long = "group", value_name = "GROUP")]
    pub(crate) groups: Vec<String>,
    /// How long the certificate is valid
    ///
    /// The maximum is 8760h. The certificate cannot be revoked.
    #[arg(long, value_name = "DURATION", default_value = "8h", value_parser = duration)]
    pub(crate) ttl: Duration,
}

/// Returns the parser of `--example`, with a description of each example for `--help`.
fn example_parser() -> PossibleValuesParser {
    PossibleValuesParser::new(embedded::example_names().map(|name| {
        let description = embedded::example_description(name).unwrap_or_default();
        clap::builder::PossibleValue::new(name).help(description)
    }))
}

#[derive(Args)]
pub(crate) struct Example {
    /// Start from this example if there is no config yet
    #[arg(long, value_name = "NAME", value_parser = example_parser())]
    pub(crate) example: Option<String>,
}

#[derive(Args)]
pub(crate) struct Generate {
    #[command(flatten)]
    pub(crate) example: Example,
    #[command(flatten)]
    pub(crate) run: RunOptions,
}

// The options of `create` without a target, and of each target that generates files.
#[derive(Args)]
pub(crate) struct RunOptions {
    #[command(flatten)]
    pub(crate) rerun: Rerun,
    /// Show what would change, without writing anything
    ///
    /// The exit code is the one that a real run would have.
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Output format [default: text]
    ///
    /// With json, standard output lists each file with its action, and the errors and warnings.
    #[arg(long, short, value_name = "FORMAT")]
    pub(crate) output: Option<Output>,
}

impl RunOptions {
    /// Combines the options after a target's name with `outer`, those before it.
    pub(crate) fn or(&self, outer: &Self) -> Self {
        Self {
            rerun: Rerun {
                prefer: self.rerun.prefer.or(outer.rerun.prefer),
                keep_identity: self.rerun.keep_identity || outer.rerun.keep_identity,
            },
            dry_run: self.dry_run || outer.dry_run,
            output: self.output.or(outer.output),
        }
    }

    /// Whether the user has given any of the options.
    pub(crate) fn are_given(&self) -> bool {
        self.dry_run
            || self.output.is_some()
            || self.rerun.prefer.is_some()
            || self.rerun.keep_identity
    }
}

#[derive(Args, Default)]
pub(crate) struct Rerun {
    /// Resolve conflicts with your values or the generated ones
    ///
    /// A conflict is a value that you edited and that the installer now generates differently. Discarded edits are backed up in state/backup/.
    #[arg(long, value_name = "SIDE")]
    pub(crate) prefer: Option<Side>,
    /// Keep the cluster secrets after renaming the cluster
    ///
    /// Without this flag, a change to the cluster's name, base domain or distribution is an error.
    #[arg(long)]
    pub(crate) keep_identity: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Side {
    Mine,
    Generated,
}
