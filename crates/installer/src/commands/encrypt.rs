//! `encrypt`: moves the cluster's stored keys, certificates and passwords into a file that sops
//! encrypts, so that they can be committed.

use crate::{cli::Global, failure::Result, workspace};
use cluster_assets::{Access, Targets};

pub(super) fn run(global: &Global) -> Result {
    let encrypted = workspace::open(global, Access::Write, Targets::none())?.encrypt()?;
    tracing::info!(
        "The identity is in {}, encrypted. Commit it, and back up the key that opens it.",
        encrypted.path.display()
    );
    if let Some(left) = encrypted.left {
        tracing::info!(
            "Leave out --secrets and INSTALLER_SECRETS from now on. {} is left as it is: remove it \
             once no other directory uses it.",
            left.display()
        );
    }
    Ok(())
}
