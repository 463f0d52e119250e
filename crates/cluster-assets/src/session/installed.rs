//! Checks for a cluster that is already running: refuses config changes that are impossible for it,
//! and warns of changes that will not be applied to it.

use crate::{
    distributions::{
        kubernetes::{kubeadm::InitFile, nodes::BootstrapToken},
        openshift::pointer,
    },
    foundation::{
        history::{ChangedSetting, FixedSettings, Remembered},
        inputs::InstallConfig,
        plan::Plan,
    },
    shared::{
        checks::{RunResult, check},
        manifests::shipped::ShippedManifests,
        nodes::boot_file::INIT_STEM,
    },
};
use asset_graph::{Action, Added, Asset, Diagnostic, Edit, Error, FileReport, Result};
use install_config::Lint;
use std::collections::BTreeSet;

/// The advice to append to an error that refuses a change because the cluster is already running.
pub(super) const FIX_FOR_NEW_CLUSTER: &str =
    "for a new cluster, set `installed: false` in the config";

/// Fails if the cluster is running and, since the `last` run, the config has changed an immutable
/// setting, or has moved Kubernetes down a minor version or up by more than one.
pub(super) fn refuse_changes(plan: &Plan, last: &Remembered) -> Result<()> {
    if !plan.has_running_cluster() {
        return Ok(());
    }
    let mut errors = Vec::new();
    let changes = last.fixed.changes_to(&FixedSettings::of(&plan.config));
    for ChangedSetting { field, before, now } in changes {
        let problem = format!(
            "cannot change from {before:?} to {now:?}, because the cluster is already installed"
        );
        let fix = format!("restore the previous value; or, {FIX_FOR_NEW_CLUSTER}");
        errors.push(Diagnostic::error(problem, fix).in_field(field));
    }
    errors.extend(unsupported_upgrade(plan, last));
    if errors.is_empty() {
        return Ok(());
    }
    let named = errors
        .into_iter()
        .map(|error| error.named("cluster-installed"));
    Err(Error::Refused(named.collect()))
}

/// Returns an error if the Kubernetes version goes down a minor version, or up by more than one.
fn unsupported_upgrade(plan: &Plan, last: &Remembered) -> Option<Diagnostic> {
    let minor = |version: &str| version.split('.').nth(1)?.parse::<u32>().ok();
    let before = last.kubernetes_version.as_ref()?;
    let now = plan.config.kubernetes.version.as_deref()?;
    let (from, to) = (minor(before)?, minor(now)?);
    let next = from.saturating_add(1);
    if to == from || to == next {
        return None;
    }
    let problem = format!(
        "cannot change from {before} to {now}: an installed cluster can only be upgraded, one \
         minor version at a time"
    );
    let fix = format!(
        "use 1.{from} or 1.{next}. If the cluster really runs {now}, for example after an upgrade \
         that failed on the first node, run `installer create user-data` with `installed: false`, \
         and then again with `installed: true`"
    );
    Some(Diagnostic::error(problem, fix).in_field("kubernetes.version"))
}

/// Returns a warning if the host chosen to run `kubeadm init` is no longer in `controlPlane.hosts`,
/// unless the cluster is known to be running.
pub(super) fn first_node_gone(plan: &Plan) -> Option<Diagnostic> {
    let (name, pool) = (
        plan.first_node.as_ref()?,
        plan.config.control_plane.as_ref()?,
    );
    if plan.has_running_cluster() || pool.hosts.iter().any(|host| host.name == *name) {
        return None;
    }
    let warning = Lint::FounderGone.warning(
        format!(
            "no longer lists {name}, the first control-plane node, so only user-data/init.* runs \
             `kubeadm init`"
        ),
        "if the cluster exists, add `installed: true` to the config. If it was never created, run \
         `installer rotate --all`",
    );
    Some(warning.in_field("controlPlane.hosts"))
}

check!(identity_is_missing);

fn identity_is_missing(result: &RunResult) -> Option<Diagnostic> {
    missing_identity(result.plan)
}

/// Returns the error that the config says `installed: true`, but the directory lacks the cluster's
/// keys. Newly generated keys would not work with that cluster. The error can be allowed only if
/// the directory has keys already, since another checkout may have booted machines with those.
pub(super) fn missing_identity(plan: &Plan) -> Option<Diagnostic> {
    if !plan.identity_is_newer_than_cluster {
        return None;
    }
    let error = Lint::InstalledWithoutIdentity.error(
        "is set, but the cluster's keys are missing from this directory, and the running cluster \
         would not accept new keys",
        "restore state/, or pass the secrets file with --secrets. If the cluster is not running \
         yet, remove this line",
    );
    let error = error.in_field("installed");
    Some(if plan.had_identity {
        error
    } else {
        error.named("cluster-installed")
    })
}

check!(changes_not_applied, if Plan::has_running_cluster);

/// Warns if the run changes what the running cluster or its machines should have, since writing the
/// files changes neither.
fn changes_not_applied(result: &RunResult) -> Option<Diagnostic> {
    let plan = result.plan;
    let mut places = changed_cluster_settings(result);
    let machines = changed_boot_files(result);
    let mut advice = Vec::new();
    if plan.creates_kubeadm_cluster() {
        advice.push(
            "run `installer status --live` to see the differences, and `installer apply` to \
             update the cluster",
        );
    } else {
        if !places.is_empty() {
            advice.push("make the same change in the cluster, with oc or kubectl");
        }
        if machines.is_some() {
            advice.push("reinstall a machine to give it the new user-data");
        }
    }
    places.extend(machines);
    if places.is_empty() {
        return None;
    }
    let problem = format!(
        "changes to {} are not applied automatically to the installed cluster",
        places.join(" and ")
    );
    Some(Lint::ManifestsNotApplied.warning(problem, advice.join("; ")))
}

/// Returns what has changed among the manifests and kubeadm's configs, as a message names it.
///
/// The assets' outputs show a hand edit or an added file. The generated files show a change to the
/// config even in a fresh clone, which has no record of those outputs.
fn changed_cluster_settings(RunResult { plan, outcome, .. }: &RunResult) -> Vec<&'static str> {
    let changed_files = || outcome.files.iter().filter(|file| is_regenerated(file));
    let is_new_manifest = |file: &FileReport| {
        let is_new = file.base().is_none() && file.action() == Action::Create;
        // A clone lacks the secret files, and generates them again.
        is_new && !file.is_secret() && plan.is_manifest_path(&file.path)
    };
    let has_run_before = outcome.files.iter().any(|file| file.base().is_some());
    let mut places = Vec::new();
    if plan.config.control_plane.is_none() {
        return places;
    }
    let manifests = || {
        outcome
            .files
            .iter()
            .filter(|file| plan.is_manifest_path(&file.path))
    };
    // A new CA in the user-data Secrets changes the asset's output whatever the user has done.
    let has_other_output = if manifests().any(|file| only_follows_cluster(plan, file)) {
        let mut folders = plan.manifest_folders().iter();
        manifests().any(FileReport::is_newly_changed_by_user)
            || folders.any(|folder| outcome.changed.contains(&Added(folder).name()))
    } else {
        outcome.changed.contains(&ShippedManifests.name())
    };
    if has_other_output
        || manifests().any(|file| is_regenerated(file) && !only_follows_cluster(plan, file))
        || has_run_before && outcome.files.iter().any(is_new_manifest)
    {
        places.push("the manifests");
    }
    if outcome.changed.contains(&InitFile.name())
        || changed_files().any(|file| file.path.starts_with("kubeadm/") && file.result().is_some())
    {
        places.push("kubeadm's configs");
    }
    places
}

/// Returns a phrase for the files in `user-data/` and `hosts/`, if one from which a machine may have
/// booted has changed. The file of a new pool or host does not count, nor does a removed one.
fn changed_boot_files(result: &RunResult) -> Option<&'static str> {
    let outcome = result.outcome;
    // A new token or a renewed CA is in every file, but only machines that join later need it.
    let mut replaced = outcome.replaced.keys();
    if replaced.any(|name| *name == BootstrapToken.name() || name.ends_with("ca.crt"))
        && !outcome
            .changed
            .contains(&InstallConfig::of(result.plan).name())
    {
        return None;
    }
    let founders = founding_files(result);
    // A new OS changes the extension of a file, so files are compared by their stems.
    let present = outcome.files.iter().filter(|file| file.result().is_some());
    let stems = BTreeSet::from_iter(present.map(stem));
    let has_changed = |file: &FileReport| {
        let is_edited_anew = file.edit == Edit::Edited && outcome.changed.contains(stem(file));
        let is_reset = file.action() == Action::Update && !file.was_blank();
        let is_changed = if only_follows_cluster(result.plan, file) {
            file.is_newly_changed_by_user()
        } else {
            is_regenerated(file) || is_edited_anew || is_reset
        };
        is_changed && stems.contains(stem(file)) && !founders.contains(stem(file))
    };
    let files = outcome.files.iter();
    files
        .filter(|file| file.path.starts_with("user-data/") || file.path.starts_with("hosts/"))
        .any(has_changed)
        .then_some("the machines' user-data")
}

/// Whether `file` is regenerated, but only with the CAs and the Ignition version that
/// `pin --from-cluster` has recorded. The cluster has those already.
fn only_follows_cluster(plan: &Plan, file: &FileReport) -> bool {
    let versions = file.base().zip(file.generated());
    plan.cluster_pin().is_some()
        && is_regenerated(file)
        && versions.is_some_and(|(old, new)| pointer::are_otherwise_equal(old, new))
}

/// Returns the stems of the files in `hosts/` that may create the cluster, or did so before this run.
/// They change although no machine has to: when their certificates are renewed, and when they
/// become files that only join.
fn founding_files(RunResult { plan, outcome, .. }: &RunResult) -> BTreeSet<String> {
    let has_founding_file = outcome.files.iter().any(|file| {
        [INIT_STEM, "bootstrap", "bootstrap-in-place-for-live-iso"].contains(&stem(file))
    });
    if !has_founding_file {
        return BTreeSet::new();
    }
    let config = &plan.config;
    let hosts = config.control_plane.iter().flat_map(|pool| &pool.hosts);
    hosts
        .chain(&config.bootstrap_host)
        .map(|host| format!("hosts/{}", host.name))
        .collect()
}

/// Whether an earlier run generated `file`, and this run generates it differently or not at all.
fn is_regenerated(file: &FileReport) -> bool {
    file.base().is_some() && file.base() != file.generated() && file.edit != Edit::Deleted
}

/// Returns a file's path without its extension. For a boot file, that is also the name of its asset.
fn stem(file: &FileReport) -> &str {
    let path = file.path.as_str();
    path.rsplit_once('.').map_or(path, |(stem, _)| stem)
}
