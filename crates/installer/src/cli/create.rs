//! The arguments of `create`.

use super::{Unsupported, duration};
use clap::{Args, Subcommand, ValueEnum, builder::PossibleValuesParser};
use std::{path::PathBuf, time::Duration};

#[derive(Args)]
#[command(arg_required_else_help = true)]
pub(crate) struct Create {
    #[command(subcommand)]
    pub(crate) what: Creation,
}

impl Create {
    /// Whether the command writes to the install directory.
    pub(super) fn writes(&self) -> bool {
        !matches!(self.what, Creation::Kubeconfig(_))
    }
}

#[derive(Subcommand)]
pub(crate) enum Creation {
    /// Write install-config.yaml, from questions in a terminal or from an example
    InstallConfig(Example),
    /// Write manifests/ with openshift/ or kubeadm/, for you to edit
    Manifests(Generate),
    /// Write the files that machines boot from, auth/ and metadata.json
    #[command(visible_alias = "user-data")]
    IgnitionConfigs(Generate),
    /// Write the Ignition config to embed in a live ISO that installs single-node OpenShift; also write worker.ign, auth/ and metadata.json
    SingleNodeIgnitionConfig(Generate),
    /// Write the CAs and the service-account key to pki.folder; never overwrite a key
    Pki {
        /// Write to this folder instead
        #[arg(long, short, value_name = "DIR")]
        path: Option<PathBuf>,
    },
    /// Print a kubeconfig with a new, short-lived client certificate; store nothing
    Kubeconfig(NewKubeconfig),
    #[command(hide = true, disable_help_flag = true)]
    Cluster(Unsupported),
}

#[derive(Args)]
pub(crate) struct NewKubeconfig {
    /// The user's name, as role bindings and the audit log know it
    #[arg(long, value_name = "NAME")]
    pub(crate) user: String,
    /// A group of the user; repeat it for several
    #[arg(long = "group", value_name = "GROUP")]
    pub(crate) groups: Vec<String>,
    /// How long the certificate is valid, at most 8760h. It cannot be revoked
    #[arg(long, value_name = "DURATION", default_value = "8h", value_parser = duration)]
    pub(crate) ttl: Duration,
}

#[derive(Args)]
pub(crate) struct Example {
    /// First write this example's config, if there is none
    #[arg(long, value_name = "NAME", value_parser = PossibleValuesParser::new(embedded::example_names()))]
    pub(crate) example: Option<String>,
}

#[derive(Args)]
pub(crate) struct Generate {
    #[command(flatten)]
    pub(crate) example: Example,
    #[command(flatten)]
    pub(crate) rerun: Rerun,
}

#[derive(Args, Default)]
pub(crate) struct Rerun {
    /// Settle the values that both you and the generator changed
    #[arg(long, value_name = "SIDE")]
    pub(crate) prefer: Option<Side>,
    /// Keep the identity although the cluster's name, base domain or distribution changed
    #[arg(long)]
    pub(crate) keep_identity: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Side {
    Mine,
    Generated,
}
