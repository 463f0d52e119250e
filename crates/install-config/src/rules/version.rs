//! Decides which version of Kubernetes the nodes get, and reports one that they cannot or should
//! not run.

use crate::{
    config::{Distribution, node::Os},
    context::Context,
    draft::Draft,
    lint::Lint,
    syntax::matches_pattern,
    versions::{self, DEFAULT, FIRST_BEYOND_DEBIAN, KubernetesMinor, NEWEST, OLDEST},
};
use jiff::tz::TimeZone;

const VERSION: &str = "kubernetes.version";

/// A Kubernetes version as the user typed it, which may lack the patch number.
#[derive(Clone, Copy)]
struct Wanted {
    minor: u32,
    patch: Option<u32>,
}

impl Wanted {
    fn parse(text: &str) -> Option<Self> {
        if !matches_pattern!(text, r"v?1\.[0-9]{1,3}(\.[0-9]{1,3})?") {
            return None;
        }
        let mut numbers = text.split('.').skip(1).flat_map(str::parse);
        Some(Self {
            minor: numbers.next()?,
            patch: numbers.next(),
        })
    }
}

/// Sets `kubernetes.version` to MAJOR.MINOR.PATCH, and reports a version that the nodes cannot or
/// should not run. A missing patch number comes from the last run if that had the same minor
/// version, and otherwise from a built-in table. It does nothing on EKS.
pub(super) fn apply(draft: &mut Draft, distribution: Distribution, context: &Context) {
    if distribution == Distribution::Aks {
        let fix = "add the cluster's version: kubernetes: {version: 1.34.3}";
        draft.require(VERSION, fix);
    }
    if distribution == Distribution::Eks || draft.has_error(VERSION) {
        return;
    }
    let last = context.last_version.as_deref().and_then(Wanted::parse);
    let Some(Wanted { minor, patch }) = wanted(draft, last) else {
        let fix = format!("write a version such as 1.{DEFAULT} or 1.{DEFAULT}.1");
        return draft.error(VERSION, "is not a Kubernetes version", fix);
    };
    let known = versions::find(minor);
    let patch = patch
        .or(last.and_then(|last| last.patch.filter(|_| last.minor == minor)))
        .unwrap_or_else(|| known.map_or(0, |known| default_patch(draft, known)));
    draft.set(VERSION, format!("1.{minor}.{patch}"));

    if distribution == Distribution::Kubernetes && minor < OLDEST {
        return draft.error(
            VERSION,
            format!("kubeadm 1.{minor}.{patch} cannot read v1beta4 configs"),
            format!("use 1.{OLDEST} or later"),
        );
    }
    if minor > NEWEST {
        draft.warn(
            Lint::UnknownVersion,
            VERSION,
            format!(
                "1.{minor}.{patch} is newer than 1.{NEWEST}, the latest version that this \
                 installer knows"
            ),
            "check that the version exists, or upgrade the installer",
        );
    }
    // Where nodes only join, the version is the cluster's and not a choice.
    if let Some(known) = known
        && draft.creates_kubeadm_cluster()
        && known.end_of_life < TimeZone::UTC.to_datetime(context.now).date()
    {
        draft.warn(
            Lint::VersionEnded,
            VERSION,
            format!(
                "1.{minor} is end of life, and has had no fixes since {}",
                known.end_of_life
            ),
            "use a later version; upgrade a running cluster one minor version at a time",
        );
    }
    availability(draft, minor, patch);
}

/// Parses `kubernetes.version`, and returns `None` if it is malformed. If it is unset, this returns
/// the minor version of `last`, which the previous run used, or else the default. Nodes that join an
/// existing cluster have no default, since they need that cluster's version.
fn wanted(draft: &mut Draft, last: Option<Wanted>) -> Option<Wanted> {
    if draft.has(VERSION) {
        return Wanted::parse(&draft.text(VERSION));
    }
    let minor = last.map_or_else(|| default_minor(draft), |last| last.minor);
    if !draft.creates_kubeadm_cluster() {
        draft.error_or_warning(
            last.is_none(),
            Lint::VersionGuessed,
            VERSION,
            format!("is not set, so the nodes get 1.{minor} regardless of the cluster's version"),
            "add the cluster's version, from `kubectl version`",
        );
    }
    Some(Wanted { minor, patch: None })
}

/// Returns the default minor version for a new directory, which every pool's OS can install.
fn default_minor(draft: &Draft) -> u32 {
    if installs_on(draft, Os::Debian) {
        DEFAULT.min(FIRST_BEYOND_DEBIAN - 1)
    } else {
        DEFAULT
    }
}

/// Returns the newest known patch of a minor version that every pool's OS can install.
fn default_patch(draft: &Draft, known: &KubernetesMinor) -> u32 {
    if installs_on(draft, Os::Flatcar) {
        *known.on_flatcar.end()
    } else {
        known.patch
    }
}

/// Returns whether any pool or host runs `os` and downloads Kubernetes itself.
fn installs_on(draft: &Draft, os: Os) -> bool {
    draft.node_owners().iter().any(|owner| {
        draft.os(owner) == Some(os) && !draft.is_true(&format!("{owner}.node.preinstalled"))
    })
}

/// Reports each pool or host whose operating system lacks the packages for Kubernetes
/// `1.<minor>.<patch>`.
fn availability(draft: &mut Draft, minor: u32, patch: u32) {
    let has_own_site = draft.has("kubernetes.packageURL");
    for pool in draft.node_owners() {
        if draft.is_true(&format!("{pool}.node.preinstalled")) {
            continue;
        }
        let os = format!("{pool}.node.os");
        if draft.os(&pool) == Some(Os::Debian) && minor >= FIRST_BEYOND_DEBIAN {
            draft.warn(
                Lint::VersionNotOnOs,
                &os,
                format!(
                    "Debian 12 and 13 have containerd 1, but Kubernetes 1.{minor} requires \
                     containerd 2"
                ),
                format!(
                    "use 1.{}, or ubuntu, or an image that has containerd 2",
                    FIRST_BEYOND_DEBIAN - 1
                ),
            );
        } else if let Some(known) = versions::find(minor)
            && draft.os(&pool) == Some(Os::Flatcar)
            && known.is_missing_on_flatcar(patch)
            && !has_own_site
        {
            draft.allowable_error(
                Lint::VersionNotOnOs,
                VERSION,
                format!("Flatcar has no system extension for 1.{minor}.{patch}"),
                format!("write 1.{minor}.{}", known.on_flatcar.end()),
            );
        }
    }
}
