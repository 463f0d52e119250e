//! The targets: the sets of files that a command can ask for.

use super::groups::{MANIFESTS, SINGLE_NODE, USER_DATA};
use asset_graph::{Diagnostic, Result, Store};
use std::collections::BTreeSet;

/// A set of files that a `create` command can generate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// The Kubernetes manifests and kubeadm configs, which users may edit before generating
    /// user-data.
    Manifests,
    /// The files that machines boot from, and the credentials for the cluster.
    UserData,
    /// The Ignition config and the credentials for one OpenShift node that installs itself from a
    /// live ISO.
    SingleNode,
}

impl Target {
    const ALL: [Self; 3] = [Self::Manifests, Self::UserData, Self::SingleNode];

    /// Returns the name of the group of assets that builds this target. `state/lock.json` records
    /// the target under the same name.
    pub(crate) fn group(self) -> &'static str {
        match self {
            Self::Manifests => MANIFESTS,
            Self::UserData => USER_DATA,
            Self::SingleNode => SINGLE_NODE,
        }
    }
}

/// A set of [`Target`]s to generate. A non-empty set always has [`Target::Manifests`], since the
/// other targets' files embed the manifests.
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

    /// Returns the targets that earlier runs built in the install directory. Every run must build
    /// these again, or it would delete their files as obsolete.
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
                let problem = format!(
                    "records the target {name}, which this version of installer does not support"
                );
                let fault = Diagnostic::error(problem, "upgrade installer");
                return Err(fault.in_file("state/lock.json").into());
            };
            targets = targets.and(target.into());
        }
        Ok(targets)
    }

    /// Infers which targets earlier runs built from the paths of the generated files, for a
    /// directory whose `state/lock.json` is missing.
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

    /// Whether the set has a target that generates files for machines to boot from: user-data or
    /// the single-node Ignition config.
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
