//! Describes the assets of an install directory, for `installer graph` to draw.

use super::{open::Session, options::Choices};
use crate::{
    distributions::openshift::bound_key,
    foundation::{inputs::CLOCK, targets::Target},
};
use asset_graph::{Graph, Outcome, Result};
use std::collections::{BTreeMap, BTreeSet};

/// What an asset is, to a user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AssetKind {
    /// Something that the user provides, such as the config or added manifests.
    Input,
    /// A stored private key or certificate.
    Pki,
    /// Any other stored secret or ID.
    Secret,
    /// A value that is computed for other assets, or an asset that has no files with this config.
    Step,
    /// An asset that generates files.
    Output,
}

/// One asset, with what it is built from and what it generates.
#[derive(Debug, Clone)]
pub struct AssetOverview {
    /// What the asset is.
    pub kind: AssetKind,
    /// The names of the assets that it is built from.
    pub parents: BTreeSet<String>,
    /// The paths of the files that it generates.
    pub files: Vec<String>,
    /// Whether its output differs from what the last run recorded.
    pub is_stale: bool,
}

impl AssetOverview {
    /// Describes each asset of `graph` by its name, without files. The clock is left out: every
    /// certificate depends on it, so it tells a reader nothing.
    pub fn all_in(graph: &Graph) -> BTreeMap<String, Self> {
        let stored = BTreeSet::from_iter(graph.identity());
        let inputs = BTreeSet::from_iter(graph.inputs());
        let assets = graph.assets().filter(|(name, _)| *name != CLOCK);
        let described = assets.map(|(name, parents)| {
            let kind = match stored.contains(name) {
                true if name.ends_with(".key") || name.ends_with(".crt") => AssetKind::Pki,
                true if name == bound_key::NAME => AssetKind::Pki,
                true => AssetKind::Secret,
                false if inputs.contains(name) => AssetKind::Input,
                false => AssetKind::Step,
            };
            let parents = parents.into_iter().filter(|parent| *parent != CLOCK);
            let asset = Self {
                kind,
                parents: parents.map(String::from).collect(),
                files: Vec::new(),
                is_stale: false,
            };
            (name.into(), asset)
        });
        described.collect()
    }
}

impl Session<'_> {
    /// Describes the assets that build `target` in this directory, by name. The assets are run in
    /// memory to learn their files, and nothing is written.
    pub fn asset_overview(&self, target: Target) -> Result<BTreeMap<String, AssetOverview>> {
        let choices = Choices::default();
        let refreshed = self.generate(&choices)?;
        let plan = self.plan.for_targets(target.into());
        let graph = plan.graph()?;
        // A target that was never created is not stale, but it still needs a run for its files.
        let first_run = match self.plan.targets.contains(target) {
            true => None,
            false => Some(self.run_graph(&plan, &graph, &choices, |_| ())?.0),
        };
        let outcome: &Outcome = first_run.as_ref().unwrap_or(&refreshed);
        let mut assets = AssetOverview::all_in(&graph);
        for (name, asset) in &mut assets {
            asset.is_stale = refreshed.changed.contains(name);
            asset.files = outcome.files_of(name).map(String::from).collect();
            if !asset.files.is_empty() {
                asset.kind = AssetKind::Output;
            }
        }
        Ok(assets)
    }
}
