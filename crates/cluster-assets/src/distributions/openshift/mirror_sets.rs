//! Reads the mirror sets among the manifests, and merges them as the machine config operator does.

use crate::{
    foundation::json::{at, items, text, texts},
    shared::{checks::RunResult, manifests::split::Manifest},
};
use install_config::{
    Config,
    image_name::{repository, rest_after},
};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The repository in which OKD builds its release images. oc-mirror lists this one as their source.
const OKD_BUILDS: &str = "registry.ci.openshift.org/origin/release-scos";

/// A kind of object that lists mirrors.
pub(crate) struct MirrorSetKind {
    pub(super) group: &'static str,
    pub(super) name: &'static str,
    /// The JSON pointer of the list of sources.
    pub(crate) list: &'static str,
    /// Whether the mirrors serve pulls by tag. Otherwise they serve pulls by digest.
    is_by_tag: bool,
}

/// Every kind of object that lists mirrors.
pub(crate) const KINDS: [MirrorSetKind; 3] = [
    MirrorSetKind {
        group: "config.openshift.io",
        name: "ImageDigestMirrorSet",
        list: "/spec/imageDigestMirrors",
        is_by_tag: false,
    },
    MirrorSetKind {
        group: "operator.openshift.io",
        name: "ImageContentSourcePolicy",
        list: "/spec/repositoryDigestMirrors",
        is_by_tag: false,
    },
    MirrorSetKind {
        group: "config.openshift.io",
        name: "ImageTagMirrorSet",
        list: "/spec/imageTagMirrors",
        is_by_tag: true,
    },
];

/// One source with its mirrors, as a mirror set or the config lists it.
pub(super) struct Entry<'a> {
    pub(super) source: &'a str,
    mirrors: Vec<&'a str>,
    is_by_tag: bool,
    is_blocked: bool,
}

/// The registry mirrors of an OpenShift cluster. The default has none.
#[derive(Default)]
pub struct Mirrors {
    /// The sources, in the order in which they are first listed.
    pub(super) sources: Vec<Source>,
    /// Whether the release's repository has mirrors that no manifest lists under its name.
    pub(super) has_okd_alias: bool,
}

/// A registry, a repository or `*.DOMAIN`, with all of its mirrors in the order of their use.
pub(super) struct Source {
    pub(super) name: String,
    pub(super) by_digest: Vec<String>,
    pub(super) by_tag: Vec<String>,
    /// Whether the source itself must never be contacted.
    pub(super) is_blocked: bool,
}

/// Returns the entries of a mirror set. Any other object has none.
pub(super) fn entries(manifest: &Manifest) -> Vec<Entry<'_>> {
    let id = &manifest.id;
    let is_its_kind = |kind: &&MirrorSetKind| kind.name == id.kind && kind.group == id.group;
    let Some(kind) = KINDS.iter().find(is_its_kind) else {
        return Vec::new();
    };
    let list = items(at(&manifest.value, kind.list)).iter();
    list.map(|entry| Entry {
        source: text(&entry["source"]),
        mirrors: texts(&entry["mirrors"]),
        is_by_tag: kind.is_by_tag,
        is_blocked: entry["mirrorSourcePolicy"] == "NeverContactSource",
    })
    .collect()
}

impl Mirrors {
    /// Returns the mirrors of a run, from its final manifests and its config.
    pub(super) fn of_run(result: &RunResult) -> Self {
        Self::of(&result.plan.config, result.all_objects())
    }

    /// Merges the mirror sets among `manifests`. An entry of the config counts only if no set has
    /// its source. So an edit to the generated set replaces the config's mirrors, and deleting that
    /// set does not take them from the bootstrap host.
    pub(crate) fn of<'a>(
        config: &'a Config,
        manifests: impl IntoIterator<Item = &'a Manifest>,
    ) -> Self {
        let mut all: Vec<Entry> = manifests.into_iter().flat_map(entries).collect();
        let by_digest = all.iter().filter(|entry| !entry.is_by_tag);
        let listed: BTreeSet<&str> = by_digest.map(|entry| entry.source).collect();
        for entry in config.mirrors() {
            if !listed.contains(entry.source.as_str()) {
                all.push(Entry {
                    source: &entry.source,
                    mirrors: entry.mirrors.iter().map(String::as_str).collect(),
                    is_by_tag: false,
                    is_blocked: entry.blocks_source(),
                });
            }
        }
        Self::of_nodes(config, all)
    }

    /// Joins the entries of each source. One whose only mirror is its source is ignored, with its
    /// policy.
    pub(super) fn merge(mut entries: Vec<Entry>) -> Self {
        entries.retain(|entry| entry.mirrors.iter().any(|mirror| *mirror != entry.source));
        let mut by_source: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
        for entry in &entries {
            by_source.entry(entry.source).or_default().push(entry);
        }
        let mut sources = Vec::new();
        for &Entry { source, .. } in &entries {
            let Some(own) = by_source.remove(source) else {
                continue;
            };
            let order = |is_by_tag: bool| {
                let lists = own.iter().filter(|entry| entry.is_by_tag == is_by_tag);
                joined_order(source, lists.map(|entry| entry.mirrors.as_slice()))
            };
            sources.push(Source {
                name: source.into(),
                by_digest: order(false),
                by_tag: order(true),
                is_blocked: own.iter().any(|entry| entry.is_blocked),
            });
        }
        Self {
            sources,
            has_okd_alias: false,
        }
    }

    /// Returns the mirrors that the nodes get from `entries`. OKD's published repository also gets
    /// the mirrors of [`OKD_BUILDS`], unless it is listed with mirrors of its own.
    pub(super) fn of_nodes(config: &Config, entries: Vec<Entry>) -> Self {
        let mut mirrors = Self::merge(entries);
        let release = config.release.as_ref();
        if let Some(release) = release.filter(|release| release.is_okd && release.is_published()) {
            mirrors.add_okd_alias(repository(&release.image));
        }
        mirrors
    }

    /// Gives the repository `published` the digest mirrors of [`OKD_BUILDS`]. Those of a wider
    /// source follow them, since that source then no longer applies.
    fn add_okd_alias(&mut self, published: &str) {
        let mut by_digest = self.digest_mirrors(OKD_BUILDS);
        let own = self.source_of(published).map(|(source, _)| source);
        let is_listed = own.is_some_and(|own| own.name == published && !own.by_digest.is_empty());
        if by_digest.is_empty() || is_listed {
            return;
        }
        let mut wider = self.digest_mirrors(published);
        wider.retain(|mirror| !by_digest.contains(mirror));
        by_digest.extend(wider);
        let builds = self.source_of(OKD_BUILDS).map(|(source, _)| source);
        let is_blocked = own.or(builds).is_some_and(|source| source.is_blocked);
        match self
            .sources
            .iter_mut()
            .find(|source| source.name == published)
        {
            Some(source) => source.by_digest = by_digest,
            None => self.sources.push(Source {
                name: published.into(),
                by_digest,
                by_tag: Vec::new(),
                is_blocked,
            }),
        }
        self.has_okd_alias = true;
    }

    /// Returns the source that applies to an image or a repository, and the part of its name that
    /// follows the source. Of several sources, only the longest applies.
    pub(super) fn source_of<'a>(&self, image: &'a str) -> Option<(&Source, &'a str)> {
        let name = repository(image);
        let sources = self.sources.iter();
        let (source, rest) = sources
            .filter_map(|source| Some((source, rest_after(name, &source.name)?)))
            .max_by_key(|(source, _)| source.name.len())?;
        Some((source, &image[name.len() - rest.len()..]))
    }

    /// Returns the names of an image or a repository at the mirrors that serve pulls by digest.
    pub(super) fn digest_mirrors(&self, image: &str) -> Vec<String> {
        let Some((source, rest)) = self.source_of(image) else {
            return Vec::new();
        };
        let mirrors = source.by_digest.iter();
        mirrors.map(|mirror| format!("{mirror}{rest}")).collect()
    }

    /// Returns whether a mirror serves an image or a repository by digest, which is how a cluster
    /// pulls its release.
    pub(super) fn has_digest_mirror(&self, image: &str) -> bool {
        !self.digest_mirrors(image).is_empty()
    }

    /// Returns the names under which to ask for a release image, in order. As on the bootstrap
    /// host, a tag is asked for at every mirror, and a digest only at the mirrors for digests. Last
    /// comes `image` itself, unless its source must never be contacted.
    pub fn locations(&self, image: &str) -> Vec<String> {
        let mut locations = self.digest_mirrors(image);
        let mut is_blocked = false;
        if let Some((source, rest)) = self.source_of(image) {
            is_blocked = source.is_blocked;
            if !image.contains('@') {
                locations.extend(source.by_tag.iter().map(|mirror| format!("{mirror}{rest}")));
            }
        }
        locations.push(image.into());
        let mut seen = BTreeSet::new();
        locations.retain(|name| !(is_blocked && name == image) && seen.insert(name.clone()));
        locations
    }
}

/// Joins several lists of mirrors of `source` into one that keeps the order of each. The names
/// decide where the lists leave the order open, or contradict each other.
fn joined_order<'a>(source: &'a str, lists: impl Iterator<Item = &'a [&'a str]>) -> Vec<String> {
    let mut followers: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    // For each name that has no place yet, how many of those that must precede it have none either.
    let mut waiting: BTreeMap<&str, usize> = BTreeMap::new();
    for list in lists {
        let mut seen = BTreeSet::new();
        let mut previous = None;
        for &name in list.iter().chain([&source]) {
            if !seen.insert(name) {
                continue;
            }
            let count = waiting.entry(name).or_default();
            if let Some(previous) = previous.replace(name)
                && followers.entry(previous).or_default().insert(name)
            {
                *count += 1;
            }
        }
    }
    let first = waiting.iter().filter(|(_, count)| **count == 0);
    let mut ready: VecDeque<&str> = first.map(|(name, _)| *name).collect();
    let mut order = Vec::new();
    while let Some(name) = ready.pop_front().or_else(|| waiting.keys().next().copied()) {
        waiting.remove(name);
        order.push(name.to_owned());
        for follower in followers.remove(name).unwrap_or_default() {
            if let Some(count) = waiting.get_mut(follower) {
                *count -= 1;
                ready.extend((*count == 0).then_some(follower));
            }
        }
    }
    // The source is tried last in any case.
    order.pop_if(|last| last == source);
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_of_one_source_keep_their_order_where_they_can() {
        for (lists, expected) in [
            ("z y x", "z y x"),
            ("z z y z", "z y"),
            ("b c | a b", "a b c"),
            ("z y | m", "m z y"),
            ("a b | c", "a c b"),
            ("b a | a b", "a b"),
            ("a source", "a"),
            ("source a", "source a"),
        ] {
            let lists = Vec::from_iter(
                lists
                    .split('|')
                    .map(|list| Vec::from_iter(list.split_whitespace())),
            );
            let order = joined_order("source", lists.iter().map(Vec::as_slice));
            assert_eq!(order.join(" "), expected, "{lists:?}");
        }
    }

    #[test]
    fn an_image_is_asked_for_at_the_mirrors_of_its_longest_source() {
        let entry = |source, mirror, is_by_tag, is_blocked| Entry {
            source,
            mirrors: vec![mirror],
            is_by_tag,
            is_blocked,
        };
        let mirrors = Mirrors::merge(vec![
            entry("q.io", "all.test/q", false, false),
            entry("q.io/a", "tags.test/a", true, true),
            entry("q.io/a", "digests.test/a", false, true),
            entry("q.io/same", "q.io/same", false, true),
            entry("q.io/tags", "tags.test/t", true, true),
            entry("*.w.io", "all.test/w", false, false),
        ]);
        for (image, expected) in [
            ("q.io/a:1", "digests.test/a:1 tags.test/a:1"),
            ("q.io/a/b@sha256:0", "digests.test/a/b@sha256:0"),
            ("q.io/ab:1", "all.test/q/ab:1 q.io/ab:1"),
            ("q.io/same:1", "all.test/q/same:1 q.io/same:1"),
            ("q.io/tags@sha256:0", ""),
            ("q.io:5000/a:1", "q.io:5000/a:1"),
            ("x.w.io/a:1", "all.test/w/a:1 x.w.io/a:1"),
            ("w.io/x.w.io:1", "w.io/x.w.io:1"),
        ] {
            assert_eq!(mirrors.locations(image).join(" "), expected, "{image}");
        }
    }
}
