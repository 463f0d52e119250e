//! The colour, shape and legend text of each kind of box in the graph.

use cluster_assets::AssetKind;

/// The colour of a stale box's border.
pub(super) const STALE_COLOR: &str = "#d62728";
/// The legend's text for a stale box.
pub(super) const STALE_MEANING: &str = "Stale: changed since the last run";

/// How one kind of box is drawn. The shapes differ too, for readers who cannot tell the colours
/// apart.
pub(super) struct Style {
    /// The name of the CSS class.
    pub(super) class: &'static str,
    /// The legend's text.
    pub(super) meaning: &'static str,
    pub(super) fill: &'static str,
    /// Graphviz's name for the shape.
    pub(super) dot_shape: &'static str,
    /// The brackets that select the shape in Mermaid.
    pub(super) mermaid_shape: [&'static str; 2],
}

impl Style {
    pub(super) fn of(kind: AssetKind) -> Self {
        let (class, meaning, fill, dot_shape, mermaid_shape) = match kind {
            AssetKind::Input => ("input", "Input", "#cfe2ff", "ellipse", ["([", "])"]),
            AssetKind::Pki => (
                "pki",
                "Keys and certificates",
                "#ffe69c",
                "box3d",
                ["[[", "]]"],
            ),
            AssetKind::Secret => (
                "secret",
                "Other secret or ID",
                "#e2d4f5",
                "cylinder",
                ["[(", ")]"],
            ),
            AssetKind::Step => ("step", "Step without files", "#f1f1f1", "box", ["(", ")"]),
            AssetKind::Output => ("output", "Generated files", "#c9ecd0", "note", ["[", "]"]),
        };
        Self {
            class,
            meaning,
            fill,
            dot_shape,
            mermaid_shape,
        }
    }
}
