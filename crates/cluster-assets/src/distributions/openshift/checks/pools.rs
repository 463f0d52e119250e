//! Checks the MachineConfigPools, and that the objects which configure nodes reach one.

use super::{
    MACHINE_CONFIG_GROUP,
    inspector::{Inspector, Type},
    of_kind,
    selector::Selector,
    will_bootstrap,
};
use crate::{
    distributions::openshift::roles::{OpenShiftRole, roles},
    shared::{
        checks::{RunResult, check_content},
        manifests::split::{Manifest, file_name},
    },
};
use asset_graph::{Diagnostic, Severity};
use install_config::{Architecture, Config, Lint, nearest};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const ROLE_LABEL: &str = "machineconfiguration.openshift.io/role";
const ROLE_POINTER: &str = "/metadata/labels/machineconfiguration.openshift.io~1role";
/// The start of the label by which a pool is selected. The pool's name follows.
const POOL_LABEL: &str = "pools.operator.machineconfiguration.openshift.io/";
const POOL_SELECTOR: &str = "/spec/machineConfigPoolSelector";
const SPEC: [(&str, Type); 7] = [
    ("configuration", Type::Map),
    ("machineConfigSelector", Type::Any),
    ("maxUnavailable", Type::Any),
    ("nodeSelector", Type::Any),
    ("osImageStream", Type::Map),
    ("paused", Type::Boolean),
    ("pinnedImageSets", Type::List),
];

/// A MachineConfigPool that the bootstrap renders a config for.
struct Pool<'a> {
    name: &'a str,
    labels: Value,
    /// Selects the pool's MachineConfigs. It is `None` if it is malformed.
    configs: Option<Selector<'a>>,
    /// Selects the pool's nodes. It is `None` if it is malformed.
    nodes: Option<Selector<'a>>,
    is_built_in: bool,
}

check_content!(pools_and_their_objects, if will_bootstrap);

/// Returns the errors in the pools, and in the choice of a pool by every other object.
fn pools_and_their_objects(result: &RunResult) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut pools = built_in_pools(result);
    for manifest in of_kind(result, MACHINE_CONFIG_GROUP, "MachineConfigPool") {
        let mut object = Inspector::of(manifest, Lint::InvalidMachineConfig);
        pools.push(read_pool(&mut object));
        errors.extend(object.errors);
    }
    if errors
        .iter()
        .any(|finding| finding.severity == Severity::Error)
    {
        return errors;
    }
    let configs = Vec::from_iter(of_kind(result, MACHINE_CONFIG_GROUP, "MachineConfig"));
    for manifest in &configs {
        errors.extend(unselected_config(manifest, &pools));
    }
    for pool in &pools {
        let selected = configs.iter().filter(|manifest| pool.selects(manifest));
        errors.extend(kernel(pool, selected.copied(), &result.plan.config));
    }
    let with_profile = performance_profiles(result, &pools, &mut errors);
    for (kind, taken) in [
        ("KubeletConfig", with_profile),
        ("ContainerRuntimeConfig", BTreeMap::new()),
    ] {
        errors.extend(one_for_each_pool(result, kind, &pools, taken));
    }
    if result.plan.is_drop_in {
        // An object that reaches no pool stops no install, and scripts rely on going on.
        let unused = errors
            .iter_mut()
            .filter(|finding| finding.name == Lint::UnusedSetting.name());
        unused.for_each(|finding| finding.severity = Severity::Warning);
    }
    errors.dedup_by(|a, b| (&a.file, a.line, &a.problem) == (&b.file, b.line, &b.problem));
    errors
}

/// Returns the name of each pool, with the MachineConfigs that it selects in the order in which the
/// controller merges them: those of the role `worker` first, and then by name.
pub(super) fn machine_configs_by_pool<'a>(
    result: &'a RunResult,
) -> Vec<(&'a str, Vec<&'a Manifest>)> {
    let mut configs = Vec::from_iter(of_kind(result, MACHINE_CONFIG_GROUP, "MachineConfig"));
    configs.sort_by_key(|config| {
        let role = &config.value["metadata"]["labels"][ROLE_LABEL];
        (role != "worker", &config.id.name)
    });
    all_pools(result)
        .map(|pool| {
            let selected = configs.iter().filter(|config| pool.selects(config));
            (pool.name, selected.copied().collect())
        })
        .collect()
}

/// Returns whether `config`, such as a ContainerRuntimeConfig, selects the pool called `name`.
pub(super) fn is_for_pool(result: &RunResult, config: &Manifest, name: &str) -> bool {
    let mut object = Inspector::of(config, Lint::InvalidMachineConfig);
    Selector::read(&mut object, POOL_SELECTOR).is_some_and(|selector| {
        all_pools(result).any(|pool| pool.name == name && selector.matches(&pool.labels))
    })
}

/// Returns the operator's pools, and then those that the manifests add.
fn all_pools<'a>(result: &'a RunResult) -> impl Iterator<Item = Pool<'a>> {
    let added = of_kind(result, MACHINE_CONFIG_GROUP, "MachineConfigPool")
        .map(|manifest| read_pool(&mut Inspector::of(manifest, Lint::InvalidMachineConfig)));
    built_in_pools(result).into_iter().chain(added)
}

/// Returns the pools that the operator brings. An added pool of the same name stands beside the
/// operator's, and replaces it only if it also has the same file name.
fn built_in_pools<'a>(result: &'a RunResult) -> Vec<Pool<'a>> {
    let mut pools = Vec::new();
    for (role, node_label) in [
        (OpenShiftRole::Master, "node-role.kubernetes.io/master"),
        (OpenShiftRole::Arbiter, "node-role.kubernetes.io/arbiter"),
        (OpenShiftRole::Worker, "node-role.kubernetes.io/worker"),
    ] {
        let name = role.name();
        let file = format!("{name}.machineconfigpool.yaml");
        let mut added = of_kind(result, MACHINE_CONFIG_GROUP, "MachineConfigPool");
        if added.any(|manifest| file_name(&manifest.path) == file)
            || role == OpenShiftRole::Arbiter && result.plan.config.arbiter.is_none()
        {
            continue;
        }
        let mut labels = json!({"machineconfiguration.openshift.io/mco-built-in": ""});
        labels[format!("{POOL_LABEL}{name}")] = "".into();
        if role != OpenShiftRole::Worker {
            labels["operator.machineconfiguration.openshift.io/required-for-upgrade"] = "".into();
        }
        pools.push(Pool {
            name,
            labels,
            configs: Some(Selector::of_label(ROLE_LABEL, vec![name])),
            nodes: Some(Selector::of_label(node_label, vec![""])),
            is_built_in: true,
        });
    }
    pools
}

/// Reads an added pool, and records its errors.
fn read_pool<'a>(object: &mut Inspector<'a>) -> Pool<'a> {
    const CONFIGS: &str = "/spec/machineConfigSelector";
    object.fields("/spec", &SPEC);
    let name = object.text("/metadata/name");
    let configs = Selector::read(object, CONFIGS);
    if let Some(selector) = &configs {
        let selects = |role: &str| selector.matches(&json!({ROLE_LABEL: role}));
        let fix =
            format!("select the MachineConfigs whose label {ROLE_LABEL} is In [worker, {name}]");
        let problem = "does not select the MachineConfigs of any built-in role, so the pool's \
            nodes would have no kubelet";
        let has_base = OpenShiftRole::ALL.iter().any(|role| selects(role.name()));
        // The controller makes a few MachineConfigs with the pool's name as their role, so the
        // bootstrap gets through a pool that selects only those.
        if !has_base && selects(name) {
            object.warn(Lint::UnsupportedTopology, CONFIGS, problem, fix);
        } else if !has_base {
            object.refuse(CONFIGS, problem, fix);
        }
    }
    Pool {
        name,
        labels: object.get("/metadata/labels").clone(),
        configs,
        nodes: Selector::read(object, "/spec/nodeSelector"),
        is_built_in: false,
    }
}

impl Pool<'_> {
    /// Returns whether a MachineConfig belongs to this pool.
    fn selects(&self, config: &Manifest) -> bool {
        let labels = &config.value["metadata"]["labels"];
        self.configs.iter().any(|selector| selector.matches(labels))
    }
}

/// Returns whether `name`, which no pool has, may be that of a pool which the user adds after the
/// install. A misspelling of an existing pool's name, or another word for it, is not.
fn may_be_added_later(name: &str, pools: &[Pool]) -> bool {
    let similar = nearest(name, pools.iter().map(|pool| pool.name));
    let is_misspelt = similar.is_some_and(|pool| pool.len().abs_diff(name.len()) <= 1)
        && !name.ends_with(|last: char| last.is_ascii_digit());
    !is_misspelt && !["", "all", "compute", "control-plane", "controlplane"].contains(&name)
}

/// Returns the diagnostic for an object that reaches no pool: a warning if it names a pool that may
/// be added later, and otherwise an error.
fn unused(manifest: &Manifest, pointer: &str, is_for_later: bool, fix: String) -> Diagnostic {
    let kind = &manifest.id.kind;
    let problem = format!("this {kind} belongs to no MachineConfigPool, so no node gets it");
    let error = manifest.error_at(Lint::UnusedSetting, pointer, problem, fix);
    if is_for_later {
        error.into_warning(Lint::UnusedSetting.name())
    } else {
        error
    }
}

/// Reports a MachineConfig that no pool selects.
fn unselected_config(manifest: &Manifest, pools: &[Pool]) -> Option<Diagnostic> {
    if pools.iter().any(|pool| pool.selects(manifest)) {
        return None;
    }
    let role = manifest.value["metadata"]["labels"][ROLE_LABEL].as_str();
    let is_for_later = may_be_added_later(role.unwrap_or(""), pools);
    let fix =
        format!("set its label {ROLE_LABEL} to master or worker, or add a pool that selects it");
    Some(unused(manifest, ROLE_POINTER, is_for_later, fix))
}

/// Refuses a kernel that a pool's nodes cannot install. `configs` are the pool's MachineConfigs.
fn kernel<'a>(
    pool: &Pool,
    configs: impl Iterator<Item = &'a Manifest> + Clone,
    config: &Config,
) -> Option<Diagnostic> {
    const POINTER: &str = "/spec/kernelType";
    let (manifest, kernel) = configs.clone().find_map(|manifest| {
        let kernel = manifest.value.pointer(POINTER)?.as_str()?;
        let is_special = ["realtime", "64k-pages"].contains(&kernel);
        is_special.then_some((manifest, kernel))
    })?;
    let mut extensions = configs
        .filter_map(|manifest| manifest.value["spec"]["extensions"].as_array())
        .flatten();
    let is_not_arm = roles(config).any(|(role, machines)| {
        role.name() == pool.name
            && machines.replicas > 0
            && machines.architecture != Architecture::Arm64
    });
    let (problem, fix) = if extensions.any(|name| name == "kernel-devel") {
        (
            format!(
                "the pool {} has both the {kernel} kernel and the extension kernel-devel",
                pool.name
            ),
            "remove one of them",
        )
    } else if kernel == "64k-pages" && is_not_arm {
        (
            format!(
                "the 64k-pages kernel is only for arm64, but the pool {} is not arm64",
                pool.name
            ),
            "remove kernelType",
        )
    } else {
        return None;
    };
    Some(manifest.error_at(Lint::InvalidMachineConfig, POINTER, problem, fix))
}

/// Refuses each PerformanceProfile whose nodes are not those of exactly one pool, and returns the
/// profiles by their pool's name. Each profile becomes a KubeletConfig for its pool.
fn performance_profiles<'a>(
    result: &'a RunResult,
    pools: &[Pool<'a>],
    errors: &mut Vec<Diagnostic>,
) -> BTreeMap<&'a str, &'a Manifest> {
    const POINTER: &str = "/spec/nodeSelector";
    let is_replaced = |pool: &Pool| {
        let mut added = pools.iter().filter(|other| !other.is_built_in);
        pool.is_built_in && added.any(|other| other.name == pool.name)
    };
    let mut by_pool = BTreeMap::new();
    for manifest in of_kind(result, "performance.openshift.io", "PerformanceProfile") {
        let labels = &manifest.value["spec"]["nodeSelector"];
        let matching = pools.iter().filter(|pool| {
            !is_replaced(pool) && pool.nodes.iter().any(|selector| selector.matches(labels))
        });
        let problem = match Vec::from_iter(matching)[..] {
            [pool] if by_pool.insert(pool.name, manifest).is_none() => continue,
            [_] => "another PerformanceProfile selects the same pool",
            [] => "no MachineConfigPool contains the nodes that this PerformanceProfile selects",
            _ => {
                "several MachineConfigPools contain the nodes that this PerformanceProfile selects"
            }
        };
        let fix = "give each profile the nodeSelector of exactly one pool. For a custom pool, \
            also add its MachineConfigPool manifest";
        errors.push(manifest.error_at(Lint::BootstrapWouldFail, POINTER, problem, fix));
    }
    by_pool
}

/// Reports each KubeletConfig or ContainerRuntimeConfig, as `kind` says, that selects no pool, or
/// one that has such an object already. `taken` has those objects by their pool's name.
fn one_for_each_pool<'a>(
    result: &'a RunResult,
    kind: &'a str,
    pools: &[Pool<'a>],
    mut taken: BTreeMap<&'a str, &'a Manifest>,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for manifest in of_kind(result, MACHINE_CONFIG_GROUP, kind) {
        let mut object = Inspector::of(manifest, Lint::InvalidMachineConfig);
        let Some(selector) = Selector::read(&mut object, POOL_SELECTOR) else {
            errors.extend(object.errors);
            continue;
        };
        let selected = Vec::from_iter(pools.iter().filter(|pool| selector.matches(&pool.labels)));
        if selected.is_empty() {
            let mut names = selector
                .keys()
                .filter_map(|key| key.strip_prefix(POOL_LABEL));
            let is_for_later = names.any(|name| may_be_added_later(name, pools));
            let fix = format!("select a label that a pool has, such as {POOL_LABEL}worker: \"\"");
            errors.push(unused(manifest, POOL_SELECTOR, is_for_later, fix));
        }
        for Pool { name, .. } in selected {
            match taken.insert(name, manifest) {
                None => {}
                Some(other) if other.id == manifest.id => object.refuse(
                    POOL_SELECTOR,
                    format!(
                        "the selector matches both the built-in pool {name} and the pool of that \
                         name that you added, so the bootstrap would fail"
                    ),
                    format!("rename the added pool's file to {name}.machineconfigpool.yaml"),
                ),
                Some(other) => object.refuse(
                    POOL_SELECTOR,
                    format!(
                        "the bootstrap allows only one {kind} for the pool {name}, but the {} in \
                         {} already provides one",
                        other.id.kind, other.file
                    ),
                    "merge the two objects, or apply this object after the install",
                ),
            }
        }
        errors.extend(object.errors);
    }
    errors
}
