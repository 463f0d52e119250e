//! Reads and writes the cluster's list of the objects that were applied from `manifests/`.
//!
//! The list is a ConfigMap, which `60-manifests.sh` creates on the first node. Each line holds an
//! object's API version, kind, namespace and name, separated by single spaces.

use super::{
    FIELD_MANAGER, ObjectId,
    catalog::Catalog,
    compare::BATCH_SIZE,
    target::{Target, fetch},
};
use crate::cluster::{Api, ApiError, Error};
use futures::future::try_join_all;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ObjectMeta, Patch, PatchParams};
use std::collections::BTreeSet;

const NAMESPACE: &str = "kube-system";
const NAME: &str = "installer-objects";
const KEY: &str = "objects";

/// The objects that were applied from `manifests/`. It is empty if the cluster has no list.
#[derive(Default, Clone, PartialEq)]
pub(super) struct AppliedList(pub(super) BTreeSet<ObjectId>);

impl AppliedList {
    /// Reads the cluster's list.
    pub(super) fn read(api: &Api, catalog: &Catalog) -> Result<Self, Error> {
        let found = api
            .find::<ConfigMap>(Some(NAMESPACE), NAME)
            .map_err(|error| api.error("read the list of applied objects", error))?;
        let text = found.and_then(|config_map| config_map.data?.remove(KEY));
        let text = text.unwrap_or_default();
        let ids = text.lines().filter_map(parse_line);
        Ok(Self(ids.map(|id| catalog.locate(id)).collect()))
    }

    /// Replaces the cluster's list with this one.
    pub(super) fn write(&self, api: &Api) -> Result<(), ApiError> {
        let config_map = ConfigMap {
            metadata: ObjectMeta {
                name: Some(NAME.into()),
                ..ObjectMeta::default()
            },
            data: Some([(KEY.into(), self.0.iter().map(line).collect())].into()),
            ..ConfigMap::default()
        };
        let options = PatchParams::apply(FIELD_MANAGER).force();
        let patch = Patch::Apply(config_map);
        api.call(|client| async {
            let config_maps = kube::Api::<ConfigMap>::namespaced(client, NAMESPACE);
            config_maps.patch(NAME, &options, &patch).await
        })?;
        Ok(())
    }

    /// Returns whether `target` is a Job that was applied earlier, and whose absence from the
    /// cluster therefore means that it has finished.
    pub(super) fn has_run(&self, target: &Target) -> bool {
        target.deletes_itself() && self.0.contains(&target.id)
    }

    /// Returns the listed objects that are not among `targets`, and still exist in the cluster. An
    /// object whose server is down counts as existing.
    pub(super) fn removed(
        &self,
        api: &Api,
        catalog: &Catalog,
        targets: &[Target],
    ) -> Result<Vec<ObjectId>, Error> {
        let mut seen: BTreeSet<_> = targets.iter().map(|target| target.id.key()).collect();
        let left: Vec<&ObjectId> = self.0.iter().filter(|id| seen.insert(id.key())).collect();
        let mut removed = Vec::new();
        for batch in left.chunks(BATCH_SIZE) {
            let verdicts = api
                .call(|client| {
                    try_join_all(batch.iter().map(|id| exists(client.clone(), catalog, id)))
                })
                .map_err(|error| {
                    api.error("look for objects that were removed from manifests/", error)
                })?;
            let existing = batch.iter().zip(verdicts).filter(|(_, exists)| *exists);
            removed.extend(existing.map(|(id, _)| ObjectId::clone(id)));
        }
        Ok(removed)
    }
}

/// Returns false if the cluster is known not to have the object.
async fn exists(client: kube::Client, catalog: &Catalog, id: &ObjectId) -> kube::Result<bool> {
    let Some(served) = catalog.newest(id) else {
        return Ok(catalog.is_unavailable(id));
    };
    let answer = fetch(&served.objects(client, id), &id.name).await?;
    Ok(!matches!(answer, Ok(None)))
}

fn line(id: &ObjectId) -> String {
    let namespace = id.namespace.as_deref().unwrap_or_default();
    format!("{} {} {namespace} {}\n", id.api_version, id.kind, id.name)
}

/// Parses one line of the list. Returns `None` for a line that names no object.
fn parse_line(line: &str) -> Option<ObjectId> {
    let words: Vec<&str> = line.splitn(4, ' ').collect();
    let [api_version, kind, namespace, name] = words.try_into().ok()?;
    let is_namespace_sound = namespace
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || character == '-');
    let is_sound = is_namespace_sound && !name.is_empty() && !line.contains(char::is_control);
    is_sound.then(|| ObjectId {
        api_version: api_version.into(),
        kind: kind.into(),
        namespace: (!namespace.is_empty()).then(|| namespace.into()),
        name: name.into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_names_an_object_or_is_skipped() {
        let cases = [
            ("apps/v1 Deployment web shop", Some("Deployment web/shop")),
            ("v1 Namespace  web", Some("Namespace web")),
            ("a.io/v1 Role  two words", Some("Role two words")),
            ("", None),
            ("v1 Namespace web", None),
            ("v1 Secret web ", None),
            ("v1 Secret a/b c", None),
            ("v1 Secret web \u{1b}[2J", None),
        ];
        for (text, expected) in cases {
            let id = parse_line(text);
            assert_eq!(id.as_ref().map(ObjectId::to_string).as_deref(), expected);
            assert!(id.is_none_or(|id| line(&id) == format!("{text}\n")));
        }
    }
}
