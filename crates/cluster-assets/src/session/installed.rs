//! What `installed: true` refuses, since the cluster that exists could not take it.

use super::history::{self, Facts, VERSION};
use crate::{
    distributions::kubernetes::{kubeadm::InitFile, kubeadm_files::INIT_PATH},
    foundation::{plan::Plan, targets::Targets},
};
use asset_graph::{Asset, Diagnostic, Edit, Error, Outcome, Result, Store};
use install_config::Lint;

pub(super) const WAY_OUT: &str = "for a new cluster, remove `installed` from the config";
pub(super) fn check_changes(plan: &Plan, last: &Facts) -> Result<()> {
    if !plan.config.installed {
        return Ok(());
    }
    let mut faults = Vec::new();
    for (field, now) in history::fixed_facts(&plan.config) {
        if let Some(before) = last.get(&field).filter(|before| **before != now) {
            let problem =
                format!("was {before:?} and is now {now:?}, but the cluster is installed");
            let fault = Diagnostic::error(problem, format!("change it back; or, {WAY_OUT}"));
            faults.push(fault.in_field(field));
        }
    }
    faults.extend(
        last.get(VERSION)
            .and_then(|before| version_step(plan, before)),
    );
    if faults.is_empty() {
        return Ok(());
    }
    let named = faults
        .into_iter()
        .map(|fault| fault.named("cluster-installed"));
    Err(Error::Refused(named.collect()))
}

fn version_step(plan: &Plan, before: &str) -> Option<Diagnostic> {
    let minor = |version: &str| version.split('.').nth(1)?.parse::<u32>().ok();
    let now = &plan.config.kubernetes.version;
    let (from, to) = (minor(before)?, minor(now)?);
    let next = from.saturating_add(1);
    if to == from || to == next {
        return None;
    }
    let problem = format!(
        "was {before} and is now {now}, but an installed cluster goes up one minor version at a time"
    );
    let fix = format!(
        "use 1.{from} or 1.{next}; if the cluster runs {now}, run once without `installed`"
    );
    Some(Diagnostic::error(problem, fix).in_field(VERSION))
}

/// `recorded` are the targets of earlier runs. A new directory may have been given the cluster's secrets.
pub(super) fn is_stranger(plan: &Plan, store: &Store, recorded: &Targets, last: &Facts) -> bool {
    let config = &plan.config;
    let has_own_authorities = config.control_plane.is_some() && config.pki.folder.is_none();
    let has_identity =
        recorded.has_boot_files() || recorded.is_empty() && store.secrets_path().exists();
    config.installed
        && has_own_authorities
        && (!has_identity || last.contains_key(history::STRANGER))
}

pub(super) fn without_identity(plan: &Plan) -> Option<Diagnostic> {
    if !plan.is_stranger {
        return None;
    }
    let warning = Lint::InstalledWithoutIdentity.warning(
        "is set, but no cluster has been made from this directory",
        "restore state/, or remove the line until the cluster is up",
    );
    Some(warning.in_field("installed"))
}

pub(super) fn manifests_not_applied(plan: &Plan, outcome: &Outcome) -> Option<Diagnostic> {
    let is_edit = |folder: &&str| outcome.changed.contains(&format!("added/{folder}"));
    if !plan.config.installed || !plan.manifest_folders().iter().any(is_edit) {
        return None;
    }
    let warning = Lint::ManifestsNotApplied.warning(
        "is set, so no machine ships the change to your manifests",
        "apply it with kubectl",
    );
    Some(warning.in_field("installed"))
}

pub(super) fn init_not_applied(plan: &Plan, outcome: &Outcome) -> Option<Diagnostic> {
    let init = outcome.files.iter().find(|file| file.path == INIT_PATH)?;
    let is_changed = init.edit == Edit::Edited && outcome.changed.contains(&InitFile.name());
    if !plan.config.installed || !is_changed {
        return None;
    }
    let warning = Lint::ManifestsNotApplied.warning(
        "has changed, but nodes that join an installed cluster read the cluster's own copy",
        "make the change in kubeadm-config or kubelet-config too, in the namespace kube-system",
    );
    Some(warning.in_file(INIT_PATH))
}
