//! Checks the files in `kubeadm/patches/`: that kubeadm would apply each, and that the patched pod
//! or kubelet config is valid.

use super::file::without_type;
use crate::{
    distributions::kubernetes::{
        component_patches::{self, FOLDER, KUBELET, PatchType},
        documents,
    },
    shared::{
        checks::RunResult,
        components::{
            flags::GivenFlag,
            names::Version,
            place::{Located, Place},
            schema,
        },
        manifests::split::file_name,
    },
};
use asset_graph::Diagnostic;
use install_config::{Config, Lint};
use serde::Deserialize;
use serde_json::{Value, json};

/// The most steps in a JSON patch's path that [`changes`] follows. No setting lies as deep, and a
/// value that is nested without limit would overflow the stack.
const MAX_STEPS: usize = 32;

/// One document of a patch file.
pub(super) struct Patch {
    /// What kubeadm applies the patch to, such as `kube-apiserver`.
    pub(super) target: &'static str,
    patch_type: PatchType,
    value: Value,
    place: Place,
}

impl Patch {
    fn located(&self) -> Located<'_> {
        Located {
            value: &self.value,
            place: self.place.clone(),
        }
    }

    /// Returns the type of the patched object in the table of fields.
    fn type_name(&self) -> &'static str {
        match self.target {
            KUBELET => "KubeletConfiguration",
            "corednsdeployment" | "kubeproxydaemonset" => "Workload",
            _ => "Pod",
        }
    }

    /// Returns the containers that a merge patch or a strategic one lists.
    fn containers(&self) -> Vec<Located<'_>> {
        let path = match self.type_name() {
            "Workload" => "spec.template.spec.containers",
            _ => "spec.containers",
        };
        self.located().get(path).items()
    }

    /// Returns the name of the container that kubeadm gives the target.
    fn container_name(&self) -> &str {
        match self.target {
            "corednsdeployment" => "coredns",
            "kubeproxydaemonset" => "kube-proxy",
            target => target,
        }
    }
}

/// Returns the patches that the nodes get, and adds what is wrong with any file to `findings`.
pub(super) fn read(result: &RunResult, findings: &mut Vec<Diagnostic>) -> Vec<Patch> {
    let config = result.plan.config();
    let mut patches = Vec::new();
    let files = result.outcome.added_files().iter();
    for (path, bytes) in files.filter(|(path, _)| path.starts_with(FOLDER)) {
        let (target, patch_type) = match component_patches::classify(path, bytes) {
            Ok(found) => found,
            Err(reason) => {
                findings.push(not_shipped(path, &reason));
                continue;
            }
        };
        if let Some(reason) = why_not_applied(config, target) {
            findings.push(
                Lint::KubeadmIgnores
                    .error(reason, "remove it")
                    .in_file(path),
            );
        }
        for document in documents::parse(path, bytes).unwrap_or_default() {
            let patch = Patch {
                target,
                patch_type,
                value: document.value,
                place: Place::value(path, document.line, ""),
            };
            findings.extend(match patch_type {
                PatchType::Json => check_operations(&patch, Version::of(config)),
                PatchType::Merge | PatchType::Strategic => {
                    check_fields(&patch, Version::of(config))
                }
            });
            patches.push(patch);
        }
    }
    patches
}

/// Returns the finding for a file that no node gets. It is a warning if the file is plainly not
/// meant as a patch, such as a README.
fn not_shipped(path: &str, reason: &str) -> Diagnostic {
    let problem = format!("is not used as a patch, because {reason}");
    let fix =
        "correct the file. Its name must have the form TARGET[SUFFIX][+strategic|merge|json].yaml";
    let name = file_name(path).to_lowercase();
    let is_note = name.starts_with("readme") || name.ends_with(".md") || name.ends_with(".txt");
    let finding = if is_note {
        Lint::KubeadmIgnores.warning(problem, fix)
    } else {
        Lint::KubeadmIgnores.error(problem, fix)
    };
    finding.in_file(path)
}

fn why_not_applied(config: &Config, target: &str) -> Option<&'static str> {
    if target != KUBELET && config.control_plane.is_none() {
        Some("is not applied, because the config has no control plane")
    } else if target == "kubeproxydaemonset" && Version::of(config).is_before(37) {
        Some("is not applied by kubeadm before 1.37")
    } else {
        None
    }
}

/// Checks a merge patch or a strategic one.
fn check_fields(patch: &Patch, version: Version) -> Vec<Diagnostic> {
    let mut value = without_type(&patch.value);
    remove_directives(&mut value);
    let fields = Located {
        value: &value,
        place: patch.place.clone(),
    };
    let mut findings = schema::check(&fields, patch.type_name(), version);
    let own = patch.container_name();
    for container in patch.containers() {
        let (name, command) = (container.get("name"), container.get("command"));
        let has_image = container.get("image").is_set() || container.get("$patch").is_set();
        if patch.patch_type == PatchType::Merge && !has_image {
            findings.push(container.error(
                "replaces kubeadm's container with a container that has no image, because a merge \
                 patch replaces whole lists",
                "use +strategic in the file's name",
            ));
        } else if name.text().is_some_and(|name| name != own) && !has_image {
            let fix = format!("name it {own} to change kubeadm's container");
            findings.push(name.error("adds a container that has no image", fix));
        } else if name.value == own
            && command.value[0]
                .as_str()
                .is_some_and(|word| word.starts_with('-'))
        {
            findings.push(command.error(
                "replaces the whole command, and does not start with a program",
                "put flags in extraArgs in kubeadm/init.yaml",
            ));
        }
    }
    findings
}

/// Removes the keys such as `$patch` that steer a strategic merge, at any depth.
fn remove_directives(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.retain(|key, _| !key.starts_with('$'));
            entries.values_mut().for_each(remove_directives);
        }
        Value::Array(items) => {
            for item in items {
                if item
                    .as_object()
                    .is_some_and(|entries| entries.keys().eq(["$patch"]))
                {
                    item.take();
                }
                remove_directives(item);
            }
        }
        _ => {}
    }
}

/// Checks a JSON patch: the form of each operation, its path, and the type of its value.
fn check_operations(patch: &Patch, version: Version) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for operation in patch.located().items() {
        if json_patch::PatchOperation::deserialize(operation.value).is_err() {
            findings.push(operation.error(
                "is not a valid JSON patch operation",
                "give it an op such as add, a path that starts with /, and a value",
            ));
            continue;
        }
        let path = operation.get("path");
        let text = path.text().unwrap_or_default();
        let mut steps = text.split('/').skip(1);
        match steps.try_fold(patch.type_name(), schema::type_below) {
            Some(_) if text.is_empty() => {}
            Some(type_name) => {
                findings.extend(schema::check(&operation.get("value"), type_name, version))
            }
            None if ["/apiVersion", "/kind"].contains(&text) => {}
            None => findings.push(path.error(
                format!("does not refer to a field of a {}", patch.type_name()),
                "correct the path. Refer to a list item by its index, or use - for the end of the \
                 list",
            )),
        }
    }
    findings
}

/// Returns the patches of `target` as merge patches. Of a JSON patch, only the operations that set
/// or remove a field of a map are kept.
pub(super) fn changes(patches: &[Patch], target: &str) -> Vec<(Value, Place)> {
    let mut changes = Vec::new();
    for patch in patches.iter().filter(|patch| patch.target == target) {
        if patch.patch_type != PatchType::Json {
            changes.push((without_type(&patch.value), patch.place.clone()));
        }
        for operation in patch.located().items() {
            let path = operation.get("path").text().unwrap_or_default();
            let steps = path.split('/').skip(1);
            let is_in_list = steps
                .clone()
                .any(|step| step == "-" || step.parse::<usize>().is_ok());
            if !is_in_list
                && steps.clone().count() <= MAX_STEPS
                && ["add", "replace", "remove"]
                    .contains(&operation.get("op").text().unwrap_or_default())
            {
                let steps = Vec::from_iter(steps).into_iter().rev();
                let value = steps.fold(
                    operation.value["value"].clone(),
                    |inner, key| json!({key: inner}),
                );
                changes.push((value, operation.place));
            }
        }
    }
    changes
}

/// Returns the flags that patches give to the program of `target`.
pub(super) fn flags(patches: &[Patch], target: &str) -> Vec<GivenFlag> {
    let mut words = Vec::new();
    for patch in patches.iter().filter(|patch| patch.target == target) {
        for container in patch.containers() {
            if container.value["name"] == target {
                words.extend(container.get("command").items());
                words.extend(container.get("args").items());
            }
        }
        for operation in patch.located().items() {
            let path = operation.get("path").text().unwrap_or_default();
            if path.starts_with("/spec/containers/0/command/") && operation.value["op"] != "test" {
                words.push(operation.get("value"));
            }
        }
    }
    // Without an equals sign, the next word may be the flag's value.
    words.retain(|word| {
        word.text()
            .is_some_and(|text| text.contains('=') && !text.contains("$("))
    });
    let flags = words.into_iter();
    flags
        .filter_map(|word| GivenFlag::from_word(word.text()?, word.place))
        .collect()
}

/// Returns the paths at which patches mount volumes into the pod of `target`.
pub(super) fn mount_paths(patches: &[Patch], target: &str) -> Vec<String> {
    let own = patches.iter().filter(|patch| patch.target == target);
    let mut pending = Vec::from_iter(own.map(|patch| &patch.value));
    let mut paths = Vec::new();
    while let Some(value) = pending.pop() {
        paths.extend(value["mountPath"].as_str().map(String::from));
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(value.as_object().into_iter().flat_map(|map| map.values()));
    }
    paths
}

#[test]
fn an_operation_with_a_very_long_path_changes_no_setting() {
    let operation = |path: &str| json!({"op": "add", "path": path, "value": 1});
    let patch = Patch {
        target: KUBELET,
        patch_type: PatchType::Json,
        value: json!([operation(&"/a".repeat(100_000)), operation("/a/b")]),
        place: Place::default(),
    };
    let values = changes(&[patch], KUBELET)
        .into_iter()
        .map(|(value, _)| value);
    assert_eq!(Vec::from_iter(values), [json!({"a": {"b": 1}})]);
}
