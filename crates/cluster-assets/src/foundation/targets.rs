//! The targets: the sets of files that a command can ask for.

use super::groups::{MANIFESTS, SINGLE_NODE, USER_DATA};
use asset_graph::{Diagnostic, Result, Store};
use std::collections::BTreeSet;

/// Something that a run can be asked to build.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// The files that users edit.
    Manifests,
    /// The files that machines boot from, and the credentials for the cluster.
    UserData,
    /// The Ignition config and the credentials for one OpenShift node that installs itself from a
    /// live ISO.
    SingleNode,
}

impl Target {
    const ALL: [Self; 3] = [Self::Manifests, Self::UserData, Self::SingleNode];

    /// Returns the name of the target's group of assets, which is also its name in the lock.
    pub(crate) fn group(self) -> &'static str {
        match self {
            Self::Manifests => MANIFESTS,
            Self::UserData => USER_DATA,
            Self::SingleNode => SINGLE_NODE,
        }
    }
}

/// A set of targets. Every other target includes [`Target::Manifests`], since its files ship the
/// manifests.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Targets(BTreeSet<Target>);

impl From<Target> for Targets {
    fn from(target: Target) -> Self {
        Self([Target::Manifests, target].into())
    }
}

impl Targets {
    /// Returns the empty set.
    pub fn none() -> Self {
        Self::default()
    }

    /// Returns the targets that earlier runs built. A run must build these too, or it removes their
    /// files.
    pub(crate) fn recorded(store: &Store) -> Result<Self> {
        if store.has_lost_its_lock() {
            return Ok(Self::guessed(store));
        }
        let mut targets = Self::none();
        for name in store.targets() {
            let Some(target) = Target::ALL
                .into_iter()
                .find(|target| target.group() == name)
            else {
                let problem = format!("records the target {name}, which this release cannot build");
                let fault = Diagnostic::error(problem, "upgrade installer");
                return Err(fault.in_file("state/lock.json").into());
            };
            targets = targets.and(target.into());
        }
        Ok(targets)
    }

    /// Infers the targets from the generated files, for a directory that has lost its lock.
    fn guessed(store: &Store) -> Self {
        const MANIFEST_PLACES: [&str; 4] = ["manifests/", "openshift/", "kubeadm/", "."];
        let has = |path: &str| store.generated().any(|generated| generated == path);
        if has("bootstrap-in-place-for-live-iso.ign") {
            return Self::from(Target::SingleNode).and(if has("master.ign") {
                Target::UserData.into()
            } else {
                Self::none()
            });
        }
        for path in store.generated() {
            if !MANIFEST_PLACES.iter().any(|place| path.starts_with(place)) {
                return Target::UserData.into();
            }
        }
        Target::Manifests.into()
    }

    /// Returns the union of two sets.
    pub fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    /// Whether the set has this target.
    pub fn contains(&self, target: Target) -> bool {
        self.0.contains(&target)
    }

    /// Whether the set has a target whose files machines boot from.
    pub(crate) fn has_boot_files(&self) -> bool {
        self.contains(Target::UserData) || self.contains(Target::SingleNode)
    }

    /// Whether there is nothing to build.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Target> {
        self.0.iter().copied()
    }
}
