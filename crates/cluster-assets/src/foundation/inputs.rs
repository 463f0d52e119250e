//! The input assets, through which other assets read the config, the current time and the
//! environment variables that change the output.

use super::{declare::FromPlan, overrides::Overrides, plan::Plan};
use asset_graph::{Asset, Kind, Parts, Result};
use install_config::{AGENT_FILE_NAME, Config};
use jiff::Timestamp;
use serde_json::{Value, json};
use std::{
    collections::BTreeSet,
    fs::Metadata,
    hash::{Hash, Hasher},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The asset whose output is the parsed and validated `install-config.yaml`. Another asset lists it
/// as a parent to read the config.
#[derive(Hash)]
pub struct InstallConfig {
    config: Untracked<Arc<Config>>,
    dir: Untracked<PathBuf>,
    referenced_files: Untracked<Arc<BTreeSet<PathBuf>>>,
}

impl InstallConfig {
    /// Returns the asset that outputs `plan`'s config. Call this in the `parents` method of an
    /// asset that reads the config.
    pub fn of(plan: &Plan) -> Self {
        Self {
            config: Untracked(plan.config.clone()),
            dir: Untracked(plan.dir.clone()),
            referenced_files: Untracked(plan.referenced_files.clone()),
        }
    }
}

impl FromPlan for InstallConfig {
    fn from_plan(plan: &Plan) -> Self {
        Self::of(plan)
    }
}

impl Asset for InstallConfig {
    type Plan = Plan;
    type Output = Arc<Config>;
    type Parents = ();
    const KIND: Kind<Arc<Config>> = Kind::INPUT;

    fn name(&self) -> String {
        "install-config".into()
    }

    fn parents(&self, _: &Plan) {}

    fn generate(&self, (): ()) -> Result<Arc<Config>> {
        Ok(self.config.0.clone())
    }

    fn name_parts(&self, config: &Arc<Config>, parts: &mut Parts) {
        name_fields("", &config.values, parts);
        for (key, value) in config.agent_values.as_object().into_iter().flatten() {
            parts.add(format!("{key} in {AGENT_FILE_NAME}"), value);
        }
        for path in self.referenced_files.0.iter() {
            name_file(&self.dir.0, path, parts);
        }
        if let Some(release) = &config.release {
            parts.add("the release", &json!([release.version, release.image]));
            if let Some(cluster) = &release.cluster {
                parts.add("the cluster in release.json", &json!(cluster));
            }
        }
    }
}

/// Adds each leaf field of `value` to `parts` under its config path, so that `status` can name the
/// fields that changed. `path` is the path of `value`. A list counts as one field, except
/// `compute` and a pool's `hosts`.
fn name_fields(path: &str, value: &Value, parts: &mut Parts) {
    /// A longer list of hosts counts as one field, since each part is stored in the cache.
    const MAX_HOSTS: usize = 100;
    let is_split =
        |items: &[Value]| path == "compute" || path.ends_with(".hosts") && items.len() <= MAX_HOSTS;
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let dot = if path.is_empty() { "" } else { "." };
            for (key, value) in fields {
                name_fields(&format!("{path}{dot}{key}"), value, parts);
            }
        }
        Value::Array(items) if is_split(items) => {
            for (index, item) in items.iter().enumerate() {
                name_fields(&format!("{path}[{index}]"), item, parts);
            }
        }
        _ => parts.add(path, value),
    }
}

/// Adds the file at `path` to `parts`, so that `status` can name it when it changes. Its name is its
/// path from the install directory `dir`, or else its last part, since the state holds no absolute
/// path. Butane also reads a link's target, and whether a file is executable.
pub(crate) fn name_file(dir: &Path, path: &Path, parts: &mut Parts) {
    let name = path
        .strip_prefix(dir)
        .ok()
        .filter(|name| name.is_relative());
    let name = name.unwrap_or(path.file_name().unwrap_or_default().as_ref());
    // A pipe has been drained already.
    let file = path.metadata().ok().filter(Metadata::is_file);
    let bytes = file.as_ref().and_then(|_| yaml::read_file(path).ok());
    let is_executable = file.is_some_and(|file| file.mode() & 0o111 != 0);
    let target = path.read_link().ok().filter(|_| !path.starts_with("/dev"));
    parts.add(name.display().to_string(), &(bytes, is_executable, target));
}

/// The asset whose output is the content of `agent-config.yaml`. A host's file takes its settings
/// from the plan, and lists this as a parent so that `status` names the cause of a change.
#[derive(Hash)]
pub(crate) struct AgentConfig(Untracked<Arc<Config>>);

impl AgentConfig {
    /// Returns the asset, or `None` if the directory has no `agent-config.yaml`.
    pub(crate) fn of(plan: &Plan) -> Option<Self> {
        let exists = !plan.config.agent_values.is_null();
        exists.then(|| Self(Untracked(plan.config.clone())))
    }
}

impl Asset for AgentConfig {
    type Plan = Plan;
    type Output = Value;
    type Parents = ();
    const KIND: Kind<Value> = Kind::INPUT;

    fn name(&self) -> String {
        AGENT_FILE_NAME.into()
    }

    fn parents(&self, _: &Plan) {}

    fn generate(&self, (): ()) -> Result<Value> {
        Ok(self.0.0.agent_values.clone())
    }

    fn name_parts(&self, values: &Value, parts: &mut Parts) {
        for (key, value) in values.as_object().into_iter().flatten() {
            match value {
                Value::Array(hosts) if key == "hosts" => {
                    for (index, host) in hosts.iter().enumerate() {
                        parts.add(format!("hosts[{index}]"), host);
                    }
                }
                _ => parts.add(key, value),
            }
        }
    }
}

/// An asset that outputs a value, or an error, that was read before the graph runs. The graph tells
/// these assets apart by name alone, so two different values must not share a name.
#[derive(Hash)]
pub(crate) struct Preloaded<T> {
    name: &'static str,
    value: Untracked<Result<T>>,
}

impl<T> Preloaded<T> {
    pub(crate) fn new(name: &'static str, value: Result<T>) -> Self {
        Self {
            name,
            value: Untracked(value),
        }
    }
}

impl<T: Clone + Hash + Send + Sync + 'static> Asset for Preloaded<T> {
    type Plan = Plan;
    type Output = T;
    type Parents = ();
    const KIND: Kind<T> = Kind::INPUT;

    fn name(&self) -> String {
        self.name.into()
    }

    fn parents(&self, _: &Plan) {}

    fn generate(&self, (): ()) -> Result<T> {
        self.value.0.clone()
    }
}

/// The asset that outputs the [`Overrides`]: the environment variables that change generated files.
pub(crate) type OverridesInput = Preloaded<Overrides>;

impl FromPlan for OverridesInput {
    fn from_plan(plan: &Plan) -> Self {
        Self::new("overrides", Ok(plan.overrides.clone()))
    }
}

/// A wrapper whose `Hash` ignores the value, so that a change to the value regenerates no cached
/// asset. Only code that is never cached may read the value: an input asset, or a certificate's
/// check for renewal.
#[derive(Clone)]
pub(crate) struct Untracked<T>(pub(crate) T);

impl<T> Hash for Untracked<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// The asset whose output is the time of the run.
pub(crate) type Clock = Preloaded<Untracked<Timestamp>>;

/// The name of the [`Clock`] asset.
pub(crate) const CLOCK: &str = "clock";

impl FromPlan for Clock {
    fn from_plan(plan: &Plan) -> Self {
        Self::new(CLOCK, Ok(Untracked(plan.now)))
    }
}
