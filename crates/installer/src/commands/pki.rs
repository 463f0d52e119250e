//! `create pki`: writes the CAs and the service-account key to a directory.

use crate::{
    cli::Global,
    failure::Result,
    terminal::{self, count},
    workspace,
};
use cluster_assets::{Access, Targets, create_pki, has_config};
use std::path::Path;

/// Writes any missing CAs and the service-account key to the directory at `path`, or else to the
/// config's `pki.folder`. If `path` is given, no config is needed.
pub(super) fn run(global: &Global, path: Option<&Path>) -> Result {
    let folder = match path {
        Some(path) if !has_config(&global.dir)? => create_pki(path)?,
        _ => workspace::open(global, Access::Write, Targets::none())?.create_pki(path)?,
    };
    for warning in &folder.warnings {
        terminal::report(warning);
    }
    let path = folder.path.display();
    if folder.written.is_empty() {
        tracing::info!("{path} is already complete; nothing was overwritten.");
    } else {
        let files = count(folder.written.len(), "file");
        tracing::info!(
            "Wrote {files} in {path}. Back up this directory: the keys cannot be recreated."
        );
    }
    Ok(())
}
