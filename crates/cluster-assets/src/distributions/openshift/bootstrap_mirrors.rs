//! Gives the bootstrap host the mirrors that the cluster's nodes get from the mirror sets.

use super::{
    mirror_sets::{Mirrors, Source, entries},
    mirrors::{POLICY_PATH, SET_PATH},
};
use crate::{
    foundation::json::{to_yaml, without_nulls},
    shared::{manifests::split::Manifest, objects::object},
};
use asset_graph::{Error, Result};
use install_config::{Config, image_name::repository};
use serde_json::{Value, json};
use user_data::Node;

/// The ImageDigestMirrorSet that `bootkube.sh` gives to `oc`. The cluster does not get it.
const SET_FOR_OC: &str = "/etc/installer/release-mirrors.yaml";
/// The manifest that gives the nodes the mirrors of OKD's release under its published name.
const OKD_ALIAS: &str = "/opt/openshift/manifests/installer-okd-release-mirrors.yaml";

/// Adds the mirrors to `node`, for podman, CRI-O and `oc`. `release` is the release image. Also adds
/// a mirror set for the nodes, if the manifests list that image under another name.
pub(super) fn add(
    node: &mut Node,
    config: &Config,
    manifests: &[Manifest],
    release: &str,
) -> Result<()> {
    let mirrors = Mirrors::of(config, manifests);
    node.file(
        "/etc/containers/registries.conf",
        0o644,
        registries_conf(&mirrors)?,
    );
    let release = repository(release);
    if oc_needs_own_set(&mirrors, manifests, release) {
        node.file(
            SET_FOR_OC,
            0o644,
            release_set(&mirrors, "release", release)?,
        );
    }
    if mirrors.has_okd_alias {
        let set = release_set(&mirrors, "installer-okd-release", release)?;
        node.file(OKD_ALIAS, 0o644, set);
    }
    Ok(())
}

/// Returns the text of `registries.conf`, which is empty if there are no mirrors.
fn registries_conf(mirrors: &Mirrors) -> Result<String> {
    if mirrors.sources.is_empty() {
        return Ok(String::new());
    }
    let registries: Value = mirrors.sources.iter().map(registry_table).collect();
    toml::to_string(&json!({"registry": registries})).map_err(Error::failed)
}

/// Returns the table of `registries.conf` for one source. podman refuses a table that limits the
/// kind of pull both for the whole source and for a mirror.
fn registry_table(source: &Source) -> Value {
    let is_digest_only = source.by_tag.is_empty();
    let mut mirrors = Vec::new();
    for (locations, pulls) in [
        (&source.by_digest, "digest-only"),
        (&source.by_tag, "tag-only"),
    ] {
        for location in locations {
            let mut mirror = json!({"location": location});
            if !is_digest_only {
                mirror["pull-from-mirror"] = pulls.into();
            }
            mirrors.push(mirror);
        }
    }
    let name_key = if source.name.starts_with("*.") {
        "prefix"
    } else {
        "location"
    };
    json!({
        name_key: source.name,
        "blocked": source.is_blocked,
        "mirror-by-digest-only": is_digest_only,
        "mirror": mirrors,
    })
}

/// Returns whether the generated manifest lacks some mirrors of the repository `release`. `oc` reads
/// a single mirror set, and not `registries.conf`.
fn oc_needs_own_set(mirrors: &Mirrors, manifests: &[Manifest], release: &str) -> bool {
    let generated = [POLICY_PATH, SET_PATH]
        .into_iter()
        .find_map(|path| manifests.iter().find(|manifest| manifest.path == path));
    let generated = Mirrors::merge(generated.map(entries).unwrap_or_default());
    let all = mirrors.digest_mirrors(release);
    !all.is_empty() && all != generated.digest_mirrors(release)
}

/// Returns the text of an ImageDigestMirrorSet with every mirror of the repository `release`.
fn release_set(mirrors: &Mirrors, name: &str, release: &str) -> Result<String> {
    let is_blocked = mirrors
        .source_of(release)
        .is_some_and(|(source, _)| source.is_blocked);
    let entry = json!({
        "source": release,
        "mirrors": mirrors.digest_mirrors(release),
        "mirrorSourcePolicy": is_blocked.then_some("NeverContactSource"),
    });
    to_yaml(&without_nulls(object(
        "config.openshift.io/v1",
        "ImageDigestMirrorSet",
        name,
        json!({"spec": {"imageDigestMirrors": [entry]}}),
    )))
}
