//! `encrypt`: moves the cluster's stored keys, certificates and passwords into a file that sops
//! encrypts, so that they can be committed.

use crate::{cli::Global, failure::Result, workspace};
use cluster_assets::{Access, Targets};

pub(super) fn run(global: &Global) -> Result {
    let encrypted = workspace::open(global, Access::Write, Targets::none())?.encrypt()?;
    tracing::info!(
        "The cluster secrets are encrypted in {}. Commit this file, and back up your sops key.",
        encrypted.path.display()
    );
    if let Some(left) = encrypted.left {
        tracing::info!(
            "Stop using --secrets and INSTALLER_SECRETS for this directory. The old secrets file, {}, \
             was not changed. Delete it when no other directory uses it.",
            left.display()
        );
    }
    Ok(())
}
