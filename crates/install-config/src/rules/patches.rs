//! Checks `patches` and `extraManifests`, as far as that is possible without the generated files.

use crate::{
    config::Distribution, draft::Draft, lint::Lint, read::reference::Reference,
    syntax::matches_pattern,
};
use serde::Deserialize;
use serde_json::Value;

/// Checks the target, selectors and action of each item of `patches`. It also reports
/// `extraManifests` if the nodes join an existing kubeadm cluster.
pub(super) fn apply(draft: &mut Draft) {
    for patch in draft.items("patches") {
        let [target, merge, operations, delete] =
            ["target", "merge", "jsonPatch", "delete"].map(|field| format!("{patch}.{field}"));
        draft.require(
            &target,
            "add the path of a generated file, such as manifests/cluster-scheduler-02-config.yml",
        );
        let is_glob = |text: &str| {
            matches_pattern!(text, "(manifests|openshift|kubeadm)/[^/]+")
                && glob::Pattern::new(text).is_ok()
        };
        draft.check(
            &target,
            is_glob,
            "is not a path or pattern under manifests/, openshift/ or kubeadm/",
            "write a path such as openshift/99_*.yaml",
        );
        selectors(draft, &patch);
        references(draft, &merge);
        references(draft, &operations);
        let given = [
            !draft.get(&merge).is_null(),
            !draft.get(&operations).is_null(),
            draft.is_true(&delete),
        ];
        if given.iter().filter(|is_given| **is_given).count() != 1 {
            draft.error(
                &patch,
                "must have exactly one of merge, jsonPatch and delete: true",
                "put each change in its own patch",
            );
        } else if given[0] && !draft.get(&merge).is_object() {
            draft.error(
                &merge,
                "must be a mapping",
                "write the fields to change, nested as they are in the object",
            );
        } else if given[1] && json_patch::Patch::deserialize(draft.get(&operations)).is_err() {
            draft.error(
                &operations,
                "is not a list of operations",
                "write each operation like {op: replace, path: /spec/replicas, value: 2}",
            );
        }
    }
    if draft.distribution == Some(Distribution::Kubernetes) && !draft.creates_kubeadm_cluster() {
        draft.forbid(
            "extraManifests",
            "does not apply with existingCluster, because workers do not apply manifests",
        );
    }
}

/// Reports a `kind`, `name` or `namespace` that is written but empty in the patch at the config
/// path `patch`. It would count as absent, and so select every object.
fn selectors(draft: &mut Draft, patch: &str) {
    for selector in ["kind", "name", "namespace"] {
        let path = format!("{patch}.{selector}");
        if draft.places.contains_key(&path) && !draft.has(&path) && !draft.has_error(&path) {
            draft.error(
                &path,
                "is empty",
                "fill it in, or remove it to match any object",
            );
        }
    }
}

/// Reports a `{file://PATH}` or `{env://NAME}` inside a patch, where it would stay literal text.
/// `change` is the config path of the patch's `merge` or `jsonPatch`.
fn references(draft: &mut Draft, change: &str) {
    if has_reference(draft.get(change)) {
        draft.allowable_error(
            Lint::UnusedSetting,
            change,
            "contains a file or variable reference, which is not expanded in a patch",
            "put the object in its own file, and list that file in extraManifests",
        );
    }
}

/// Returns whether any string in `value` is a `{file://PATH}` or `{env://NAME}` reference.
fn has_reference(value: &Value) -> bool {
    match value {
        Value::String(text) => Reference::parse(text).is_some(),
        Value::Array(items) => items.iter().any(has_reference),
        Value::Object(fields) => fields.values().any(has_reference),
        _ => false,
    }
}
