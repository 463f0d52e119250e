//! The minor versions of Kubernetes that this release knows. A new one is one row.

use jiff::civil::{Date, date};

pub(crate) struct KubernetesMinor {
    pub(crate) number: u32,
    /// The newest that Flatcar's bakery is known to have too, where it has any.
    pub(crate) patch: u32,
    /// The bakery builds only the newest patch of the day, so it lacks those below this one.
    pub(crate) first_on_flatcar: u32,
    pub(crate) end_of_life: Date,
}

const fn minor(
    number: u32,
    patch: u32,
    first_on_flatcar: u32,
    end_of_life: Date,
) -> KubernetesMinor {
    KubernetesMinor {
        number,
        patch,
        first_on_flatcar,
        end_of_life,
    }
}

/// From the first whose kubeadm reads v1beta4.
const KNOWN: [KubernetesMinor; 7] = [
    minor(31, 13, 6, date(2025, 11, 11)),
    minor(32, 13, 1, date(2026, 2, 28)),
    minor(33, 13, 0, date(2026, 6, 28)),
    minor(34, 9, 1, date(2026, 10, 27)),
    minor(35, 6, 0, date(2027, 2, 28)),
    minor(36, 2, 0, date(2027, 6, 28)),
    minor(37, 4, 0, date(2027, 10, 28)),
];

pub(crate) const OLDEST: u32 = KNOWN[0].number;
pub(crate) const NEWEST: u32 = KNOWN[KNOWN.len() - 1].number;
/// For a new directory.
pub(crate) const DEFAULT: u32 = 36;
/// The first that wants containerd 2, which Debian 12 and 13 lack.
pub(crate) const FIRST_BEYOND_DEBIAN: u32 = 36;

pub(crate) fn find(number: u32) -> Option<&'static KubernetesMinor> {
    KNOWN.iter().find(|minor| minor.number == number)
}

/// The newest minor version of Kubernetes that this release knows, such as `1.37`.
pub fn newest_kubernetes_minor() -> String {
    format!("1.{NEWEST}")
}
