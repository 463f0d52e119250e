//! The minor versions of Kubernetes that this program knows. To add one, add a row to `KNOWN`.

use jiff::civil::{Date, date};
use std::ops::RangeInclusive;

/// What is known about one minor version of Kubernetes.
pub(crate) struct KubernetesMinor {
    /// The minor version's number, such as 34 for Kubernetes 1.34.
    pub(crate) number: u32,
    /// The newest patch version that is known to be released, with its packages.
    pub(crate) patch: u32,
    /// The patch versions for which Flatcar has a Kubernetes system extension, up to the newest
    /// that is known. Flatcar's sysext-bakery builds only the patch that is newest at the time, so
    /// earlier ones are missing, and later ones may exist.
    pub(crate) on_flatcar: RangeInclusive<u32>,
    /// The day after which the version gets no more fixes.
    pub(crate) end_of_life: Date,
}

impl KubernetesMinor {
    /// Returns whether Flatcar is known to have no system extension for `patch`.
    pub(crate) fn is_missing_on_flatcar(&self, patch: u32) -> bool {
        // The bakery had dropped 1.31 when its last patch came out.
        let is_dropped = self.number == 31 && patch > *self.on_flatcar.end();
        patch < *self.on_flatcar.start() || is_dropped
    }
}

const fn minor(
    number: u32,
    patch: u32,
    on_flatcar: RangeInclusive<u32>,
    end_of_life: Date,
) -> KubernetesMinor {
    KubernetesMinor {
        number,
        patch,
        on_flatcar,
        end_of_life,
    }
}

/// The known versions in order, starting with the first whose kubeadm reads v1beta4 configs.
/// `docs/internals/development.md` gives the source of each number.
const KNOWN: [KubernetesMinor; 7] = [
    minor(31, 14, 6..=13, date(2025, 11, 11)),
    minor(32, 13, 1..=13, date(2026, 2, 28)),
    minor(33, 13, 0..=13, date(2026, 6, 28)),
    minor(34, 13, 1..=9, date(2026, 10, 27)),
    minor(35, 10, 0..=6, date(2027, 2, 28)),
    minor(36, 6, 0..=2, date(2027, 6, 28)),
    minor(37, 2, 0..=1, date(2027, 10, 28)),
];

pub(crate) const OLDEST: u32 = KNOWN[0].number;
pub(crate) const NEWEST: u32 = KNOWN[KNOWN.len() - 1].number;
/// The default minor version of Kubernetes (the N in 1.N), used if neither the config nor an
/// earlier run names one.
pub(crate) const DEFAULT: u32 = 36;
/// The first minor version that needs containerd 2, which Debian 12 and 13 lack.
pub(crate) const FIRST_BEYOND_DEBIAN: u32 = 36;

/// Returns the patch versions and end of life of Kubernetes `1.<number>`, or `None` if this program
/// does not know that version.
pub(crate) fn find(number: u32) -> Option<&'static KubernetesMinor> {
    KNOWN.iter().find(|minor| minor.number == number)
}

/// Returns the newest minor version of Kubernetes that this program knows, such as `1.37`.
pub fn newest_kubernetes_minor() -> String {
    format!("1.{NEWEST}")
}
