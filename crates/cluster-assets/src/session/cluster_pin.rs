//! Keeps track of the `cluster` section of `release.json`, which `pin --from-cluster` writes.
//!
//! The section belongs to one installation. A reinstall may keep the cluster's ID but starts again
//! with the directory's own CA, so `state/lock.json` records whether the section still applies.

use super::{ca_expiry::WARNING_PERIOD, config, history, options::Options};
use crate::{
    foundation::{
        history::{ClusterPinState, Remembered},
        identity::{ClusterId, stored},
        plan::Plan,
        targets::Targets,
    },
    shared::checks::{RunResult, check},
};
use asset_graph::{Access, Asset, Diagnostic, Result, Store};
use install_config::{
    ClusterPin, Config, Distribution, KnownCluster, Lint, OsImageStream, PIN_FILE, Release,
};
use jiff::{SignedDuration, Timestamp};
use pki::Details;
use std::path::Path;

/// How long before its end the machine config operator replaces the CA.
const ROTATION_PERIOD: SignedDuration = SignedDuration::from_hours(2 * 365 * 24);

/// Returns the cluster's ID from the secrets file, or else from its copy in `state/lock.json`.
pub(super) fn cluster_id(store: &Store) -> Option<String> {
    let copy = || Some(store.public(&ClusterId.name())?.as_str()?.to_owned());
    stored(store, &ClusterId).or_else(copy)
}

/// Returns the cluster's ID from `state/lock.json` in `dir`, without locking the directory.
pub(super) fn cluster_id_in(dir: &Path) -> Option<String> {
    Some(Store::public_in(dir, &ClusterId.name())?.as_str()?.into())
}

/// Returns what the config's reader must know to tell whether the section applies. `id` is the
/// directory's cluster ID.
pub(super) fn known_cluster(id: Option<String>, remembered: &Remembered) -> KnownCluster {
    let has_run = remembered.fixed.name.is_some();
    KnownCluster {
        id: id.filter(|_| remembered.cluster_pin != Some(ClusterPinState::Outdated)),
        was_seen_running: remembered.seen_running.is_some(),
        // A run that recorded no stream wrote files for RHEL 9.
        os_stream: remembered
            .os_image_stream
            .or(has_run.then_some(OsImageStream::Rhel9)),
    }
}

/// Returns the ID of the OpenShift cluster that the directory has made. Fails if the directory is
/// of another distribution, or if no machine can have booted from it.
pub fn openshift_cluster_id(options: &Options) -> Result<String> {
    config::require(&options.dir)?;
    let store = options.open_store(Access::Read)?;
    let distribution = history::remembered(&store)?.fixed.distribution;
    let has_boot_files = Targets::recorded(&store)?.has_boot_files();
    let error = match cluster_id(&store).filter(|_| has_boot_files) {
        Some(id) if distribution.as_deref() == Some(Distribution::Openshift.name()) => {
            return Ok(id);
        }
        _ if has_boot_files => Diagnostic::error(
            "reading the release from the cluster is supported only for OpenShift and OKD",
            "check --dir",
        ),
        _ => Diagnostic::error(
            "there is no record that user-data has been generated in this directory",
            "check --dir. If the directory's state/ was lost, restore it first",
        ),
    };
    Err(error.into())
}

/// Returns an error if the running cluster was pinned, as `last` tells, but `release.json` no longer
/// has its section. The files would go back to a CA that the cluster may have replaced.
pub(super) fn lost_section(config: &Config, last: Option<ClusterPinState>) -> Option<Diagnostic> {
    let was_pinned = last == Some(ClusterPinState::Used);
    if !was_pinned || config.denies_being_installed() || config.release.as_ref()?.cluster.is_some()
    {
        return None;
    }
    let error = Lint::StaleClusterPin.error(
        "no longer contains the running cluster's CA, so new machines may fail to boot",
        "restore the file from git, or run `installer pin --from-cluster`. For a new cluster, set \
         `installed: false` in the config",
    );
    Some(error.in_file(PIN_FILE))
}

check!(section_is_not_used, if Plan::is_openshift);

/// Reports a section that has been lost, or one that is of an earlier cluster.
fn section_is_not_used(RunResult { plan, .. }: &RunResult) -> Option<Diagnostic> {
    let unused = |release: &Release| {
        release.has_unused_cluster.then(|| {
            let warning = Lint::StaleClusterPin.warning(
                "contains the CA of an earlier cluster, which the generated files do not use",
                "remove the file's `cluster` section, which `installer pin` also does. If this \
                 directory's cluster is running, run `installer pin --from-cluster` instead",
            );
            warning.in_file(PIN_FILE)
        })
    };
    lost_section(&plan.config, plan.last_cluster_pin)
        .or_else(|| unused(plan.config.release.as_ref()?))
}

check!(recorded_ca_expires, if Plan::is_openshift);

/// Reports that the newest recorded CA has expired, or will soon.
fn recorded_ca_expires(RunResult { plan, .. }: &RunResult) -> Option<Diagnostic> {
    const FIX: &str = "after the cluster's CA has been renewed, run `installer pin --from-cluster`";
    let expiry = last_expiry(plan.cluster_pin()?)?;
    let problem = format!("contains no cluster CA that is valid after {expiry}");
    let fault = if expiry < plan.now {
        Diagnostic::error(problem, FIX).named("invalid-pin")
    } else if expiry.duration_since(plan.now) < WARNING_PERIOD {
        Lint::CaExpiring.warning(problem, FIX)
    } else {
        return None;
    };
    Some(fault.in_file(PIN_FILE))
}

/// Returns when the last of the recorded CAs expires. The others are those that it has replaced.
fn last_expiry(pin: &ClusterPin) -> Option<Timestamp> {
    let authorities = Details::all_in(pin.bundle().as_bytes());
    authorities.iter().map(|details| details.not_after).max()
}

impl Plan {
    /// Returns the `cluster` section of `release.json`, if the files are made from it.
    pub fn cluster_pin(&self) -> Option<&ClusterPin> {
        self.config.release.as_ref()?.cluster.as_ref()
    }

    /// Returns a sentence on what the directory alone cannot tell about its running OpenShift
    /// cluster, or `None` if it has no such cluster.
    pub fn offline_caveat(&self) -> Option<&'static str> {
        if !self.is_openshift() || !self.has_running_cluster() {
            return None;
        }
        let expiry = self.cluster_pin().map_or(self.ca_expiry, last_expiry);
        let is_due = expiry.is_some_and(|end| end.duration_since(self.now) < ROTATION_PERIOD);
        Some(if is_due {
            "The cluster may have rotated its CA by now. Before you boot a new machine, run \
             `installer pin --from-cluster`."
        } else {
            "The running cluster was not contacted. Before you boot a new machine, check the \
             cluster's CA and release with `installer status --live`."
        })
    }
}
