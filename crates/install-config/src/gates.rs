//! Reports fields that the chosen OpenShift release does not have, or has only behind a feature gate.

use crate::{
    config::openshift::{FeatureGate, is_gate_on},
    draft::Draft,
    lint::Lint,
    release::minors::{Change, Gate},
};

/// The advice for a field or a value that is newer than the release.
pub(crate) const NEWER_FIX: &str = "remove it, or set `release` to a later release";

/// Returns the items of the config's `featureGates`, skipping any that do not parse as
/// `NAME=BOOLEAN`.
pub(crate) fn listed_gates(draft: &Draft) -> Vec<FeatureGate> {
    draft
        .texts("featureGates")
        .into_iter()
        .flat_map(FeatureGate::try_from)
        .collect()
}

/// Returns whether a feature gate is on for this config and its release.
fn is_on(draft: &Draft, gate: &str) -> bool {
    is_gate_on(
        gate,
        draft.release.gate(gate),
        draft.parsed("featureSet"),
        &listed_gates(draft),
    )
}

/// Reports an error if the field at `path` is set while the feature gate `gate` is off, or a
/// warning if the release does not have that gate. Use it for a field that would keep the cluster
/// from starting.
pub(crate) fn require_gate(draft: &mut Draft, path: &str, gate: &str) {
    if draft.release.gate(gate) == Gate::Absent {
        not_in_release(draft, path);
    } else if draft.has(path) && !is_on(draft, gate) {
        draft.error(path, "is a preview feature", how_to_enable(draft, gate));
    }
}

/// Like [`require_gate`], but `allow` can let the error pass. Use it for a field that the cluster
/// would merely ignore.
pub(crate) fn expect_gate(draft: &mut Draft, path: &str, gate: &str) {
    if draft.release.gate(gate) == Gate::Absent {
        not_in_release(draft, path);
    } else if draft.has(path) && !is_on(draft, gate) {
        let problem = format!(
            "is a preview feature in {}, so the cluster would drop it",
            draft.release.minor
        );
        draft.allowable_error(Lint::GatedField, path, problem, how_to_enable(draft, gate));
    }
}

/// Warns if the field at `path` is set but the OpenShift release is too old to have `change`.
pub(crate) fn expect_change(draft: &mut Draft, path: &str, change: Change) {
    if !draft.release.has(change) {
        not_in_release(draft, path);
    }
}

/// Reports an error if the field at `path` is set but the OpenShift release is too old to have
/// `change`. Use it for a field that would keep the cluster from starting. Returns whether the field
/// is set and the release has it.
pub(crate) fn require_change(draft: &mut Draft, path: &str, change: Change) -> bool {
    if !draft.release.has(change) && draft.has(path) {
        draft.error(path, newer_than_release(draft), NEWER_FIX);
    }
    draft.release.has(change) && draft.has(path)
}

/// Returns the description of a field or a value that is newer than the release.
pub(crate) fn newer_than_release(draft: &Draft) -> String {
    format!("is not available in release {}", draft.release.minor)
}

/// Warns that the field at `path` is newer than the chosen OpenShift release, if that field is set
/// and has no error already.
fn not_in_release(draft: &mut Draft, path: &str) {
    if draft.has(path) && !draft.has_fatal_error(path) {
        let problem = newer_than_release(draft);
        draft.warn(Lint::NotInRelease, path, problem, NEWER_FIX);
    }
}

/// Returns the advice for a field whose feature gate is off.
fn how_to_enable(draft: &Draft, gate: &str) -> String {
    // A feature set cannot be undone, and the upgraded cluster may have the feature without one.
    let (release, running) = (&draft.release, draft.release.current());
    if running.minor != release.minor {
        let version = &running.version;
        return format!("remove it, or set release to {version}, which the cluster now runs");
    } else if release.cluster.is_some() {
        return "remove it, or set featureSet to the value that the running cluster has".into();
    }
    format!("add featureSet: TechPreviewNoUpgrade, or CustomNoUpgrade with the gate {gate}=true")
}
