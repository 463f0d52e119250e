//! A config on its way to being checked: its values, their places in the text, and the faults found
//! so far.

use crate::{
    config::{Config, Distribution},
    field_path::{self, ancestors, descend},
    lint::Lint,
    loaded::{Loaded, Referenced},
    release::Release,
    source::Source,
};
use diagnostic::Diagnostic;
use ipnet::IpNet;
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry},
    fmt::Display,
    ops::Range,
    str::FromStr,
};
use yaml::Place;

/// Values are addressed by paths such as `compute[0].name`. An empty string counts as absent, and a
/// value of the wrong type is null, with its fault already recorded.
#[derive(Default)]
pub(crate) struct Draft {
    pub(crate) value: Value,
    /// `None` if the text names an unknown distribution.
    pub(crate) distribution: Option<Distribution>,
    /// Empty but on OpenShift.
    pub(crate) release: Release,
    pub(crate) places: BTreeMap<String, Place>,
    pub(crate) masked: Vec<Range<usize>>,
    pub(crate) inline_secrets: Vec<String>,
    /// The fields whose value is kept elsewhere, each with whether it is kept as a secret is.
    pub(crate) is_confidential: BTreeMap<String, bool>,
    pub(crate) references: Vec<Referenced>,
    pub(crate) secrets: Vec<String>,
    pub(crate) placeholders: Vec<String>,
    /// The errors, by field. Several faults of one field are joined.
    errors: BTreeMap<String, Diagnostic>,
    warnings: BTreeMap<(String, Lint), Diagnostic>,
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty())
}

impl Draft {
    pub(crate) fn is_openshift(&self) -> bool {
        self.distribution == Some(Distribution::Openshift)
    }

    /// Whether the files make a kubeadm control plane, as opposed to joining one.
    pub(crate) fn creates_kubeadm_cluster(&self) -> bool {
        self.distribution == Some(Distribution::Kubernetes) && !self.has("existingCluster")
    }

    /// Whether the text itself has the machines' network, in either spelling.
    pub(crate) fn names_machine_network(&self) -> bool {
        ["networking.machineNetwork[0]", "networking.machineCIDR"]
            .iter()
            .any(|path| self.places.contains_key(*path))
    }

    pub(crate) fn get(&self, path: &str) -> &Value {
        descend(&self.value, path)
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        is_set(self.get(path))
    }

    pub(crate) fn text(&self, path: &str) -> String {
        self.get(path).as_str().unwrap_or_default().into()
    }

    pub(crate) fn number(&self, path: &str) -> u64 {
        self.get(path).as_u64().unwrap_or(0)
    }

    pub(crate) fn parsed<T: FromStr>(&self, path: &str) -> Option<T> {
        self.get(path).as_str()?.parse().ok()
    }

    /// The paths of a list's items.
    pub(crate) fn items(&self, path: &str) -> Vec<String> {
        (0..self.get(path).as_array().map_or(0, Vec::len))
            .map(|index| format!("{path}[{index}]"))
            .collect()
    }

    pub(crate) fn texts(&self, path: &str) -> Vec<String> {
        self.items(path)
            .iter()
            .map(|item| self.text(item))
            .collect()
    }

    pub(crate) fn entries(&self, path: &str) -> Vec<(String, String)> {
        let entries = self.get(path).as_object().into_iter().flatten();
        entries
            .map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into()))
            .collect()
    }

    /// The path and value of each network in a list of `networking`.
    pub(crate) fn networks(&self, list: &str) -> Vec<(String, IpNet)> {
        let suffix = if list == "serviceNetwork" {
            ""
        } else {
            ".cidr"
        };
        let paths = self
            .items(&format!("networking.{list}"))
            .into_iter()
            .map(|item| item + suffix);
        paths
            .filter_map(|path| self.parsed(&path).map(|network| (path, network)))
            .collect()
    }

    /// The path and value of each static address of a pool's hosts.
    pub(crate) fn addresses(&self, pool: &str) -> Vec<(String, IpNet)> {
        let mut addresses = Vec::new();
        for (index, host) in self.get(pool)["hosts"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
        {
            for (number, text) in host["addresses"]
                .as_array()
                .into_iter()
                .flatten()
                .enumerate()
            {
                let path = format!("{pool}.hosts[{index}].addresses[{number}]");
                addresses.extend(
                    text.as_str()
                        .and_then(|text| text.parse().ok())
                        .map(|address| (path, address)),
                );
            }
        }
        addresses
    }

    /// The paths of all pools, the control plane first.
    pub(crate) fn pools(&self) -> Vec<String> {
        let single = ["controlPlane", "arbiter"]
            .into_iter()
            .filter(|pool| self.has(pool))
            .map(String::from);
        single.chain(self.items("compute")).collect()
    }

    /// The paths of all hosts, each with that of its pool. The bootstrap host is its own pool.
    pub(crate) fn hosts(&self) -> Vec<(String, String)> {
        self.hosts_where(|_, _| true)
    }

    /// The same, less the pools' hosts that `is_wanted` refuses. It is given the pool and the host.
    pub(crate) fn hosts_where(
        &self,
        is_wanted: impl Fn(&Value, &Value) -> bool,
    ) -> Vec<(String, String)> {
        let mut hosts = Vec::new();
        for pool in self.pools() {
            let settings = self.get(&pool);
            let listed = settings["hosts"].as_array().into_iter().flatten();
            for (index, host) in listed.enumerate() {
                if is_wanted(settings, host) {
                    hosts.push((format!("{pool}.hosts[{index}]"), pool.clone()));
                }
            }
        }
        hosts.extend(
            self.has("bootstrapHost")
                .then(|| ("bootstrapHost".into(), "bootstrapHost".into())),
        );
        hosts
    }

    /// The paths of all pools, and then of the hosts that have a `node` of their own.
    pub(crate) fn node_owners(&self) -> Vec<String> {
        let mut owners = self.pools();
        for pool in self.pools() {
            let hosts = self.get(&pool)["hosts"].as_array().into_iter().flatten();
            for (index, _) in hosts
                .enumerate()
                .filter(|(_, host)| !host["node"].is_null())
            {
                owners.push(format!("{pool}.hosts[{index}]"));
            }
        }
        owners.extend(
            self.has("bootstrapHost.node")
                .then(|| "bootstrapHost".into()),
        );
        owners
    }

    /// The path of the `node` that holds for a host.
    pub(crate) fn node_of(&self, host: &str, pool: &str) -> String {
        format!(
            "{}.node",
            if self.get(host)["node"].is_null() {
                pool
            } else {
                host
            }
        )
    }

    pub(crate) fn set(&mut self, path: &str, new: impl Into<Value>) {
        let slot = field_path::segments(path).try_fold(&mut self.value, |value, segment| {
            match field_path::index(segment) {
                Some(index) => value.get_mut(index),
                None => (value.is_object() || value.is_null()).then(|| &mut value[segment]),
            }
        });
        if let Some(slot) = slot {
            *slot = new.into();
        }
    }

    /// A field whose own value was refused gets no default, which could only cause further faults.
    pub(crate) fn fill(&mut self, path: &str, value: impl Into<Value>) {
        if !self.has(path) && !self.has_error(path) {
            self.set(path, value);
        }
    }

    pub(crate) fn remove(&mut self, path: &str) -> Value {
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
        let parent = field_path::segments(parent).try_fold(&mut self.value, |value, segment| {
            match field_path::index(segment) {
                Some(index) => value.get_mut(index),
                None => value.get_mut(segment),
            }
        });
        parent
            .and_then(Value::as_object_mut)
            .and_then(|map| map.remove(key))
            .unwrap_or_default()
    }

    /// Fills `new`, unless it is set, from the old spelling. Its faults then point at the old one's
    /// line.
    pub(crate) fn convert(&mut self, old: &str, new: &str, reshape: impl FnOnce(Value) -> Value) {
        if self.has(old) && !self.has(new) {
            self.set(new, reshape(self.get(old).clone()));
            let moved = self
                .places
                .iter()
                .filter(|(path, _)| ancestors(path).any(|ancestor| ancestor == old));
            let moved: Vec<_> = moved
                .map(|(path, place)| (path.replacen(old, new, 1), place.clone()))
                .collect();
            self.places.extend(moved);
        }
    }

    pub(crate) fn has_error(&self, path: &str) -> bool {
        ancestors(path).any(|ancestor| self.errors.contains_key(ancestor))
    }

    pub(crate) fn error(&mut self, path: &str, problem: impl Display, fix: impl Display) {
        let error = Diagnostic::error(problem, fix)
            .named("invalid-config")
            .in_field(path);
        let known = self
            .errors
            .entry(path.into())
            .or_insert_with(|| error.clone());
        join_unless_said(&mut known.problem, &error.problem);
        join_unless_said(&mut known.fix, &error.fix);
    }

    pub(crate) fn warn(
        &mut self,
        lint: Lint,
        path: &str,
        problem: impl Display,
        fix: impl Display,
    ) {
        self.warnings.insert(
            (path.into(), lint),
            lint.warning(problem, fix).in_field(path),
        );
    }

    /// Records an error that the config's `allow` can let pass.
    pub(crate) fn allowable_error(
        &mut self,
        lint: Lint,
        path: &str,
        problem: impl Display,
        fix: impl Display,
    ) {
        if !self.texts("allow").iter().any(|name| name == lint.name()) {
            let error = lint.error(problem, fix).in_field(path);
            self.errors.entry(path.into()).or_insert(error);
        }
    }

    pub(crate) fn require(&mut self, path: &str, fix: impl Display) {
        if !self.has(path) && !self.has_error(path) {
            self.error(path, "is required", fix);
        }
    }

    /// Each of `fields`, below `parent`, is required.
    pub(crate) fn require_all(&mut self, parent: &str, fields: &[&str]) {
        for field in fields {
            self.require(&format!("{parent}.{field}"), format!("add {field}"));
        }
    }

    /// If `field` is set, each of `others` must be too. All are below `parent`.
    pub(crate) fn needs(&mut self, parent: &str, field: &str, others: &[&str]) {
        if !self.has(&[parent, field].join(".")) {
            return;
        }
        for other in others {
            let fix = format!("{field} needs it: add {other}, or remove {field}");
            self.require(&format!("{parent}.{other}"), fix);
        }
    }

    pub(crate) fn forbid(&mut self, path: &str, problem: impl Display) {
        if self.has(path) {
            self.error(path, problem, "remove it");
        }
    }

    /// Checks the text at `path`, if there is any.
    pub(crate) fn check(
        &mut self,
        path: &str,
        is_valid: impl FnOnce(&str) -> bool,
        problem: impl Display,
        fix: impl Display,
    ) {
        if self.get(path).as_str().is_some_and(|text| !is_valid(text)) {
            self.error(path, problem, fix);
        }
    }

    pub(crate) fn unique(&mut self, paths: impl IntoIterator<Item = String>) {
        let mut seen = HashMap::new();
        let mut repeated = Vec::new();
        for path in paths {
            let value = self.get(&path);
            if !is_set(value) {
                continue;
            }
            match seen.entry(value.as_str().unwrap_or_default()) {
                Entry::Occupied(mut last) => repeated.push((last.insert(path.clone()), path)),
                Entry::Vacant(free) => {
                    free.insert(path);
                }
            }
        }
        for (first, path) in repeated {
            self.error(
                &path,
                format!("is the same as {first}"),
                "give each its own",
            );
        }
    }

    /// `field` must differ between the items of `list`.
    pub(crate) fn unique_in(&mut self, list: &str, field: &str) {
        self.unique(
            self.items(list)
                .into_iter()
                .map(|item| format!("{item}.{field}")),
        );
    }

    pub(crate) fn finish(mut self, mut source: Source) -> Loaded {
        let allowed: Vec<Lint> = self
            .texts("allow")
            .iter()
            .filter_map(|name| Lint::find(name))
            .collect();
        self.warnings.retain(|(_, lint), _| !allowed.contains(lint));
        let config = self.config();
        let release = self.chosen_release();
        let errors = std::mem::take(&mut self.errors);
        source.places = self.places;
        source.mask(self.masked);
        let (errors, warnings) = (
            by_line(&source, errors.into_values()),
            by_line(&source, self.warnings.into_values()),
        );
        Loaded {
            config,
            release,
            errors,
            warnings,
            allowed,
            inline_secrets: self.inline_secrets,
            references: self.references,
            secrets: self.secrets,
            placeholders: self.placeholders,
            source,
        }
    }

    /// With no text, the faults have no place.
    pub(crate) fn into_release(self) -> (Release, Loaded) {
        let loaded = Loaded {
            errors: self.errors.into_values().collect(),
            warnings: self.warnings.into_values().collect(),
            ..Loaded::default()
        };
        (self.release, loaded)
    }

    fn chosen_release(&self) -> Option<Release> {
        (!self.release.image.is_empty()).then(|| self.release.clone())
    }

    fn config(&mut self) -> Option<Config> {
        if !self.errors.is_empty() {
            return None;
        }
        match Config::from_checked(self.value.take(), self.chosen_release()) {
            Ok(mut config) => {
                config.networking.is_machine_network_default = !self.names_machine_network();
                Some(config)
            }
            Err(error) => {
                let fix = "report this as a bug, with the config less its secrets";
                self.error("", format!("cannot be used: {error}"), fix);
                None
            }
        }
    }
}

fn join_unless_said(known: &mut String, new: &str) {
    if !known.contains(new) {
        *known = format!("{known}; {new}");
    }
}

fn by_line(source: &Source, faults: impl Iterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut faults: Vec<Diagnostic> = faults.map(|fault| source.place(fault)).collect();
    // A fault in what hosts inherit is said once.
    let is_of_host =
        |fault: &Diagnostic| fault.field.contains(".hosts[") && fault.field.contains("].node.");
    faults.sort_by_cached_key(|fault| (fault.file.clone(), fault.line, is_of_host(fault)));
    let mut said = BTreeSet::new();
    faults.retain(|fault| {
        let own_part = fault.field.rsplit(".node.").next().map(String::from);
        said.insert((fault.line, own_part, fault.problem.clone())) || !is_of_host(fault)
    });
    faults
}

pub(crate) fn as_list(value: Value) -> Value {
    json!([value])
}
