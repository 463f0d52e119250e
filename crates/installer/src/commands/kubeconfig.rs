//! `create kubeconfig`: prints a kubeconfig with a new, short-lived client certificate.

use crate::{
    cli::{Global, NewKubeconfig},
    failure::Result,
    terminal, workspace,
};
use cluster_assets::{Access, Options, Session, Target};

/// Prints the kubeconfig on standard output, and says on standard error when it expires.
pub(super) fn run(global: &Global, options: &NewKubeconfig) -> Result {
    // A kubeconfig needs none of the secrets that the config refers to, such as the pull secret.
    // The config's warnings were given when the files were generated.
    let session_options = Options {
        allow_missing_secrets: true,
        ..workspace::options(global)
    };
    let session = Session::open(&session_options, Access::Read, Target::UserData.into(), &())?;
    let kubeconfig = session.create_kubeconfig(&options.user, &options.groups, options.ttl)?;
    terminal::print(&kubeconfig.text)?;
    let reason = if kubeconfig.is_shortened {
        ", when the cluster's CA expires"
    } else {
        ""
    };
    tracing::info!(
        "The certificate of {} is valid until {:.0}{reason}.",
        options.user,
        kubeconfig.valid_until
    );
    tracing::info!(
        "A certificate cannot be revoked. To remove access before it expires, delete the role bindings of the user and the groups."
    );
    Ok(())
}
