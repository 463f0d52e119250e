//! Selects the rows of the table that hold for a cluster, by its release and its feature set.

use super::table::{self, Field, Minor};
use std::fmt;

/// The releases whose CRDs the table describes, for the default feature set and for
/// `TechPreviewNoUpgrade`.
const KNOWN: [Minor; 6] = [
    Minor(4, 18),
    Minor(4, 19),
    Minor(4, 20),
    Minor(4, 21),
    Minor(4, 22),
    Minor(5, 0),
];

/// A release and a feature set. OpenShift has separate CRDs for each such pair.
pub(super) struct Variant {
    minor: Minor,
    features: Features,
}

/// A feature set, as far as the table tells them apart.
#[derive(Clone, Copy, PartialEq)]
enum Features {
    Default,
    TechPreview,
    Other,
}

impl Variant {
    /// Returns the variant for a minor version, such as `4.21`, and the FeatureGate's `featureSet`.
    pub(super) fn new(minor: &str, feature_set: &str) -> Option<Self> {
        let features = match feature_set {
            // OKD's own feature set has the same CRDs as the default one.
            "" | "OKD" => Features::Default,
            "TechPreviewNoUpgrade" => Features::TechPreview,
            _ => Features::Other,
        };
        let minor = minor.parse().ok()?;
        Some(Self { minor, features })
    }

    /// Returns whether the table describes this release.
    pub(super) fn is_known_release(&self) -> bool {
        KNOWN.contains(&self.minor)
    }

    /// Returns whether a row holds for this variant. Where the table cannot tell, every row does.
    pub(super) fn has(&self, row: &Field) -> bool {
        match self.features {
            _ if !self.is_known_release() => true,
            Features::Default => row.is_stable_in(self.minor),
            Features::TechPreview => row.is_preview_in(self.minor),
            Features::Other => true,
        }
    }

    /// Returns the constraints on objects of a kind, or `None` if the table does not have that kind.
    /// If this release lacks the kind, they are those of the newest release.
    pub(super) fn kind(&self, kind: &str, group: &str) -> Option<Field> {
        let rows = table::definitions(&format!("{kind}.{group}"))?;
        let own = rows.iter().position(|row| self.is_own_preview(row));
        rows.into_iter().nth(own.unwrap_or(0))
    }

    /// Returns the row that holds for the field `name` of the mapping `parent`. Where the table
    /// cannot tell, that is the row of this release's `TechPreviewNoUpgrade`, or else the newest.
    pub(super) fn field<'a>(&self, parent: &'a Field, name: &str) -> Option<&'a Field> {
        let rows = parent.fields.iter();
        let mut rows = rows.filter(|row| row.name == name && self.has(row));
        match self.features {
            Features::Other => rows
                .clone()
                .find(|row| self.is_own_preview(row))
                .or(rows.next()),
            Features::Default | Features::TechPreview => rows.next(),
        }
    }

    /// Returns whether a row is known to hold for `TechPreviewNoUpgrade` in this release.
    fn is_own_preview(&self, row: &Field) -> bool {
        self.is_known_release() && row.is_preview_in(self.minor)
    }

    /// Returns the row that holds for each field of the mapping `parent`.
    pub(super) fn fields<'a>(&self, parent: &'a Field) -> impl Iterator<Item = &'a Field> {
        parent.fields.iter().filter(|row| {
            let chosen = self.field(parent, row.name);
            chosen.is_some_and(|chosen| std::ptr::eq(chosen, *row))
        })
    }

    /// Returns the advice for getting a variant in which `row` holds.
    pub(super) fn how_to_get(&self, row: &Field) -> &'static str {
        if row.is_preview_in(self.minor) {
            "set featureSet: TechPreviewNoUpgrade"
        } else {
            "set `release` to a version that supports it"
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let features = match self.features {
            Features::Default => " with the default feature set",
            _ => "",
        };
        write!(formatter, "OpenShift {}{features}", self.minor)
    }
}
