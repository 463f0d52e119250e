//! Simplifies the graph of assets until a person can read it, whatever the output format.
//!
//! Related assets share a box, and an arrow is left out if a longer path implies it.

use crate::terminal::count;
use cluster_assets::{AssetKind, AssetOverview};
use std::collections::{BTreeMap, BTreeSet};

/// Assets, or boxes of assets, by name.
pub(super) type Assets = BTreeMap<String, AssetOverview>;

/// The most keys with certificates, or similar hosts, that get a box each.
const MOST_BOXES: usize = 8;
/// The most files that a box lists.
const MOST_FILES: usize = 3;
/// The name of the box for all keys and certificates.
const PKI: &str = "PKI";
/// The name of the asset that reads the config.
const CONFIG: &str = "install-config";

/// The boxes and arrows to draw.
pub(super) struct Picture {
    pub(super) nodes: Vec<Node>,
}

/// One box.
pub(super) struct Node {
    pub(super) name: String,
    pub(super) kind: AssetKind,
    pub(super) is_stale: bool,
    /// The lines below the name: generated files, or the keys in the PKI's box.
    pub(super) details: Vec<String>,
    /// The names of the boxes that have an arrow to this one.
    pub(super) parents: Vec<String>,
}

impl Picture {
    pub(super) fn of(assets: Assets) -> Self {
        let keys = regroup(&assets, &key_pairs(&assets));
        let pki = whole_pki(&keys);
        let mut boxes = regroup(&keys, &pki);
        // The certificates have the config's host names and addresses. They get those from the
        // plan, so the graph of assets has no arrow for them.
        if boxes.contains_key(CONFIG)
            && let Some(all_keys) = boxes.get_mut(PKI)
        {
            all_keys.parents.insert(CONFIG.into());
        }
        let boxes = regroup(&boxes, &similar_assets(&boxes));
        let nodes = boxes.iter().map(|(name, asset)| {
            let implied = ancestors(&boxes, &asset.parents);
            let parents = asset
                .parents
                .iter()
                .filter(|parent| !implied.contains(parent));
            let details = if name == PKI {
                let stale_mark = |key| if keys[key].is_stale { " (stale)" } else { "" };
                pki.keys()
                    .map(|key| format!("{key}{}", stale_mark(key)))
                    .collect()
            } else {
                file_lines(&asset.files)
            };
            Node {
                name: name.clone(),
                kind: asset.kind,
                is_stale: asset.is_stale,
                details,
                parents: parents.cloned().collect(),
            }
        });
        Self {
            nodes: nodes.collect(),
        }
    }

    /// Returns the kinds of the boxes, for the legend.
    pub(super) fn kinds(&self) -> BTreeSet<AssetKind> {
        self.nodes.iter().map(|node| node.kind).collect()
    }

    pub(super) fn has_stale(&self) -> bool {
        self.nodes.iter().any(|node| node.is_stale)
    }
}

impl Node {
    /// Returns the box's first line.
    pub(super) fn title(&self) -> String {
        let mark = if self.is_stale { " (stale)" } else { "" };
        format!("{}{mark}", self.name)
    }
}

/// Returns the names of all assets that any of `names` is built from, directly or not.
pub(super) fn ancestors<'a>(
    assets: &'a Assets,
    names: impl IntoIterator<Item = &'a String>,
) -> BTreeSet<&'a String> {
    let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(names));
    while let Some(name) = pending.pop() {
        pending.extend(
            assets[name]
                .parents
                .iter()
                .filter(|parent| found.insert(*parent)),
        );
    }
    found
}

/// Merges the assets that `groups` maps to the same name. The other assets stay as they are.
fn regroup(assets: &Assets, groups: &BTreeMap<String, String>) -> Assets {
    let group = |name: &String| groups.get(name).unwrap_or(name).clone();
    let mut merged = Assets::new();
    for (name, asset) in assets {
        let name = group(name);
        let parents = asset
            .parents
            .iter()
            .map(group)
            .filter(|parent| *parent != name);
        let entry = merged.entry(name.clone()).or_insert(AssetOverview {
            kind: asset.kind,
            parents: BTreeSet::new(),
            files: Vec::new(),
            is_stale: false,
        });
        entry.parents.extend(parents);
        entry.files.extend(asset.files.iter().cloned());
        entry.is_stale |= asset.is_stale;
    }
    merged
}

/// Groups each key with its certificate, under the name that `rotate` has for both.
fn key_pairs(assets: &Assets) -> BTreeMap<String, String> {
    let pki = assets
        .iter()
        .filter(|(_, asset)| asset.kind == AssetKind::Pki);
    let stems = pki.filter_map(|(name, _)| Some((name, name.rsplit_once('.')?.0)));
    stems
        .filter(|(_, stem)| !assets.contains_key(*stem))
        .map(|(name, stem)| (name.clone(), stem.into()))
        .collect()
}

/// Groups all keys and certificates, if there are many. A certificate that depends on the others
/// through an asset of another kind is left out, since grouping it would draw a cycle.
fn whole_pki(assets: &Assets) -> BTreeMap<String, String> {
    let is_pki = |name: &&String| assets[*name].kind == AssetKind::Pki;
    let members = assets.keys().filter(is_pki).filter(|name| {
        let others = ancestors(assets, [*name])
            .into_iter()
            .filter(|other| !is_pki(other));
        !ancestors(assets, others).iter().any(is_pki)
    });
    let members = BTreeMap::from_iter(members.map(|name| (name.clone(), PKI.into())));
    if members.len() > MOST_BOXES {
        members
    } else {
        BTreeMap::new()
    }
}

/// Groups large sets of assets that have the same prefix and parents, such as the hosts of a pool.
fn similar_assets(assets: &Assets) -> BTreeMap<String, String> {
    let mut sets: BTreeMap<_, Vec<&String>> = BTreeMap::new();
    for (name, asset) in assets {
        if let Some((prefix, _)) = name.split_once('/') {
            sets.entry((prefix, asset.kind, &asset.parents))
                .or_default()
                .push(name);
        }
    }
    let large = sets.into_values().filter(|names| names.len() > MOST_BOXES);
    let groups = large.flat_map(|names| {
        let group = format!("{} and {} more", names[0], names.len() - 1);
        names
            .into_iter()
            .map(move |name| (name.clone(), group.clone()))
    });
    groups.collect()
}

/// Returns the lines that list a box's files. A long list ends with the number of the other files.
fn file_lines(files: &[String]) -> Vec<String> {
    if files.len() <= MOST_FILES {
        return files.into();
    }
    let (shown, others) = files.split_at(MOST_FILES - 1);
    [
        shown,
        &[format!("and {}", count(others.len(), "more file"))],
    ]
    .concat()
}
