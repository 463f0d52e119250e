//! What `installed: true` refuses, since the cluster that exists could not take it.

use super::history::{self, Facts, VERSION};
use crate::{
    distributions::{
        kubernetes::{kubeadm::InitFile, kubeadm_files::INIT_PATH},
        openshift::role_ignition::RoleIgnition,
    },
    foundation::{plan::Plan, targets::Targets},
};
use asset_graph::{Action, Asset, Diagnostic, Edit, Error, FileReport, Outcome, Result, Store};
use install_config::Lint;

pub(super) const WAY_OUT: &str = "for a new cluster, set `installed: false` in the config";
pub(super) fn check_changes(plan: &Plan, last: &Facts) -> Result<()> {
    if !plan.has_running_cluster() {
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
    let now = plan.config.kubernetes.version.as_deref()?;
    let (from, to) = (minor(before)?, minor(now)?);
    let next = from.saturating_add(1);
    if to == from || to == next {
        return None;
    }
    let problem = format!(
        "was {before} and is now {now}, but an installed cluster goes up one minor version at a time"
    );
    let fix = format!(
        "use 1.{from} or 1.{next}; if the cluster runs {now}, run once with `installed: false`"
    );
    Some(Diagnostic::error(problem, fix).in_field(VERSION))
}

/// `recorded` are the targets of earlier runs. A new directory may have been given the cluster's secrets.
pub(super) fn is_stranger(plan: &Plan, store: &Store, recorded: &Targets, last: &Facts) -> bool {
    let config = &plan.config;
    let needs_keys = config.control_plane.is_some()
        && (config.pki_folder().is_none() || config.kubernetes.encrypt_secrets);
    let has_identity =
        recorded.has_boot_files() || recorded.is_empty() && store.identity().next().is_some();
    config.is_installed() && needs_keys && (!has_identity || last.contains_key(history::STRANGER))
}

pub(super) fn without_identity(plan: &Plan) -> Option<Diagnostic> {
    if !plan.is_stranger {
        return None;
    }
    let error = Lint::InstalledWithoutIdentity.error(
        "is set, but this directory lacks the cluster's keys, and new ones would open nothing",
        "restore state/ or name the identity with --secrets; or remove the line until the cluster is up",
    );
    Some(error.in_field("installed"))
}

pub(super) fn manifests_not_applied(plan: &Plan, outcome: &Outcome) -> Option<Diagnostic> {
    let is_edit = |folder: &&str| outcome.changed.contains(&format!("added/{folder}"));
    if !plan.has_running_cluster() || !plan.manifest_folders().iter().any(is_edit) {
        return None;
    }
    let warning = Lint::ManifestsNotApplied.warning(
        "is set, so no machine ships the change to your manifests",
        "apply it with kubectl",
    );
    Some(warning.in_field("installed"))
}

/// Only the bootstrap host makes a MachineConfig of an edit to a role's file.
pub(super) fn role_edits_not_applied(plan: &Plan, outcome: &Outcome) -> Vec<Diagnostic> {
    let is_new_edit = |file: &&FileReport| {
        let asset = file
            .path
            .strip_suffix(".ign")
            .map(|role| RoleIgnition(role.into()).name());
        file.edit == Edit::Edited && asset.is_some_and(|asset| outcome.changed.contains(&asset))
    };
    let warning = Lint::ManifestsNotApplied.warning(
        "is edited, but the machines that an installed cluster makes do not boot from it",
        "apply a MachineConfig with the same change",
    );
    let files = outcome.files.iter().filter(|_| plan.has_running_cluster());
    files
        .filter(is_new_edit)
        .map(|file| warning.clone().in_file(&file.path))
        .collect()
}

pub(super) fn init_not_applied(plan: &Plan, outcome: &Outcome) -> Option<Diagnostic> {
    let init = outcome.files.iter().find(|file| file.path == INIT_PATH)?;
    let is_changed = match init.edit {
        Edit::Edited => outcome.changed.contains(&InitFile.name()),
        _ => init.action() == Action::Update && init.base() != init.generated(),
    };
    if !plan.config.is_installed() || !is_changed {
        return None;
    }
    let warning = Lint::ManifestsNotApplied.warning(
        "has changed, but nodes that join an installed cluster read the cluster's own copy",
        "make the change in kubeadm-config or kubelet-config too, in the namespace kube-system",
    );
    Some(warning.in_file(INIT_PATH))
}
