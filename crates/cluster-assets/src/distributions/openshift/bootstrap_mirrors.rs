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

/// Adds the mirrors to `node`, for podman, CRI-O and `oc`. `release` is the release image.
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
    if let Some(set) = set_for_oc(&mirrors, manifests, repository(release)) {
        node.file(SET_FOR_OC, 0o644, to_yaml(&set)?);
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

/// Returns one mirror set with every mirror of the repository `release`, since `oc` reads a single
/// object and not `registries.conf`. Returns `None` if the generated manifest will do for that.
fn set_for_oc(mirrors: &Mirrors, manifests: &[Manifest], release: &str) -> Option<Value> {
    let generated = [POLICY_PATH, SET_PATH]
        .into_iter()
        .find_map(|path| manifests.iter().find(|manifest| manifest.path == path));
    let generated = Mirrors::merge(generated.map(entries).unwrap_or_default());
    let all = mirrors.digest_mirrors(release);
    if all.is_empty() || all == generated.digest_mirrors(release) {
        return None;
    }
    let (source, _) = mirrors.source_of(release)?;
    let entry = json!({
        "source": release,
        "mirrors": all,
        "mirrorSourcePolicy": source.is_blocked.then_some("NeverContactSource"),
    });
    Some(without_nulls(object(
        "config.openshift.io/v1",
        "ImageDigestMirrorSet",
        "release",
        json!({"spec": {"imageDigestMirrors": [entry]}}),
    )))
}
