//! Looks up which flags, feature gates and other names a version of Kubernetes has, in
//! `assets/kubernetes-names.tsv`.

use asset_graph::Diagnostic;
use install_config::{Config, Lint, nearest};
use std::{collections::BTreeMap, sync::LazyLock};

/// The rows of the table, by list and then by name.
static LISTS: LazyLock<BTreeMap<&str, BTreeMap<&str, Entry>>> = LazyLock::new(|| {
    let mut lists: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    let lines = embedded::KUBERNETES_NAMES.lines();
    for line in lines.filter(|line| !line.starts_with('#')) {
        let mut cells = line.split('\t');
        let [list, name, added, removed, type_name] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        let entry = Entry {
            added: added.parse().ok(),
            removed: removed.parse().ok(),
            type_name,
        };
        lists.entry(list).or_default().insert(name, entry);
    }
    lists
});

/// The minor version of Kubernetes that a program has: the N of 1.N.
#[derive(Clone, Copy)]
pub(crate) struct Version(Option<u32>);

impl Version {
    /// The version of a program that the machine's image brings, as on EKS.
    pub(crate) const UNKNOWN: Self = Self(None);
    /// The oldest version that nodes can have.
    const OLDEST: u32 = 31;

    /// Returns the version that the config's nodes get.
    pub(crate) fn of(config: &Config) -> Self {
        let version = config.kubernetes.version.as_deref();
        Self(version.and_then(|version| version.split('.').nth(1)?.parse().ok()))
    }

    /// Returns whether the version is known to be older than 1.`minor`.
    pub(crate) fn is_before(self, minor: u32) -> bool {
        self.0.is_some_and(|own| own < minor)
    }

    /// Returns whether the version is known to be 1.`minor` or newer.
    pub(crate) fn is_at_least(self, minor: u32) -> bool {
        self.0.unwrap_or(Self::OLDEST) >= minor
    }
}

/// What the table says of one name.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    added: Option<u32>,
    removed: Option<u32>,
    /// The type of a flag's value, or for `gate-needs` the gates that are needed, joined by `|`.
    pub(crate) type_name: &'static str,
}

impl Entry {
    /// Returns whether a program of this version has the name, or may have it.
    fn may_be_in(self, version: Version) -> bool {
        !self.added.is_some_and(|minor| version.is_before(minor))
            && !self.removed.is_some_and(|minor| version.is_at_least(minor))
    }
}

/// Returns the row for `name` in `list`, in whichever versions it exists.
pub(crate) fn find(list: &str, name: &str) -> Option<Entry> {
    LISTS.get(list)?.get(name).copied()
}

/// Returns the names of `list` that a program of this version may have.
pub(crate) fn all(list: &str, version: Version) -> impl Iterator<Item = &'static str> {
    let entries = LISTS.get(list).into_iter().flatten();
    entries.filter_map(move |(name, entry)| entry.may_be_in(version).then_some(*name))
}

/// Returns whether `name` is known to be in `list` in this version.
pub(crate) fn is_listed(list: &str, name: &str, version: Version) -> bool {
    find(list, name).is_some_and(|entry| {
        entry.added.is_none_or(|minor| version.is_at_least(minor))
            && entry.removed.is_none_or(|minor| version.is_before(minor))
    })
}

/// Returns whether the table has every name of `list` that this version has.
fn is_complete(list: &str, version: Version) -> bool {
    match list {
        // The kubelet gets new fields, but has long had no new flag.
        "kubelet" => !version.is_at_least(38),
        "etcd" | "kubeadm-gate" => version.is_before(38),
        "controller" | "init-phase" | "join-phase" => version.is_before(35),
        _ => version.is_before(37),
    }
}

/// Returns what a name of `list` is, for a message.
fn describe(list: &str) -> String {
    match list {
        "admission-plugin" => "an admission plugin".into(),
        "controller" => "a controller".into(),
        "feature-gate" => "a feature gate of a Kubernetes component".into(),
        "init-phase" => "a phase of kubeadm init".into(),
        "join-phase" => "a phase of kubeadm join".into(),
        "kubeadm-gate" => "a kubeadm feature gate".into(),
        "tls-cipher" => "a cipher suite".into(),
        program => format!("a flag of {program}"),
    }
}

/// Returns an error, with no place yet, if this version lacks `name` in `list`. An unknown name
/// gives only a warning if the version may be newer than the table.
pub(crate) fn check(list: &str, name: &str, version: Version, lint: Lint) -> Option<Diagnostic> {
    let Some(entry) = find(list, name) else {
        let problem = format!("is not {}", describe(list));
        let fix = if list == "kubeadm-gate" && find("feature-gate", name).is_some() {
            "set it in a component's feature-gates flag, or in the KubeletConfiguration".into()
        } else if let Some(known) = nearest(name, all(list, version)) {
            format!("did you mean {known}? Otherwise remove it")
        } else {
            "remove it".into()
        };
        return Some(if is_complete(list, version) {
            lint.error(problem, fix)
        } else {
            lint.warning(
                problem,
                format!("{fix}, unless your Kubernetes version added it"),
            )
        });
    };
    match (entry.added, entry.removed) {
        (Some(minor), _) if version.is_before(minor) => Some(lint.error(
            format!("requires Kubernetes 1.{minor} or later"),
            "remove it, or use a newer version",
        )),
        (_, Some(minor)) if version.is_at_least(minor) => {
            Some(lint.error(format!("was removed in Kubernetes 1.{minor}"), "remove it"))
        }
        _ => None,
    }
}

#[cfg(test)]
impl Version {
    pub(crate) fn minor(minor: u32) -> Self {
        Self(Some(minor))
    }
}

/// Returns the type of each flag in the table.
#[cfg(test)]
pub(super) fn flag_types() -> impl Iterator<Item = &'static str> {
    let entries = LISTS
        .iter()
        .filter(|(list, _)| **list != "gate-needs")
        .flat_map(|(_, entries)| entries.values());
    let types = entries.map(|entry| entry.type_name);
    types.filter(|name| !name.is_empty())
}
