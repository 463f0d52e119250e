//! Checks the config that the machine config server gives to each pool's nodes: the operator's
//! templates, the pool's MachineConfigs and the server's own files, merged into one.
//!
//! Parts that are valid by themselves can make an invalid whole, which no node then gets. A host's
//! own Ignition file merges that config too, and loses each path that both have.

use super::{
    inspector::Inspector,
    operator_paths::{self, Content},
    pools::machine_configs_by_pool,
    will_bootstrap,
};
use crate::{
    distributions::openshift::{
        role_edits::edited_config, roles::OpenShiftRole, single_node::HOST_PATH,
    },
    foundation::{
        json::{at, items, text},
        plan::Plan,
    },
    shared::{
        checks::{RunResult, check_content},
        manifests::split::Manifest,
    },
};
use asset_graph::Diagnostic;
use install_config::Lint;
use serde_json::Value;
use std::collections::{BTreeMap, HashSet};
use user_data::ignition;

const UNIT_FOLDER: &str = "/etc/systemd/system";

/// What an entry of an Ignition config creates.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    File,
    Directory,
    Link,
    /// A systemd unit or one of its drop-ins.
    Unit,
}

/// The source of an entry.
#[derive(Clone, Copy)]
enum Owner<'a> {
    Template,
    Server,
    MachineConfig(&'a Manifest),
    /// The Ignition file of a role or a host, by its path.
    File(&'a str),
}

/// Something that an Ignition config creates at a path.
struct Entry<'a> {
    path: String,
    kind: Kind,
    /// The entry as it is written. It is null for the operator's own.
    value: &'a Value,
    owner: Owner<'a>,
    /// The JSON pointer of the entry's path or name in its owner.
    pointer: String,
}

/// A merged config's entries by path. Ignition merges units apart from the other entries.
#[derive(Default)]
struct Served<'a> {
    storage: BTreeMap<&'a str, &'a Entry<'a>>,
    units: BTreeMap<&'a str, &'a Entry<'a>>,
}

check_content!(served_configs, if Plan::is_openshift);

/// Returns the errors in each pool's merged config, and in the hosts' files that merge it.
fn served_configs(result: &RunResult) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for (pool, mut configs) in machine_configs_by_pool(result) {
        let role = OpenShiftRole::named(pool);
        let role_file = role.unwrap_or(OpenShiftRole::Worker).ignition_path();
        let edit = edited_config(result, &role_file).map_or(Value::Null, ignition::flatten);
        let own = operator_entries(result, pool);
        // A running cluster may have other MachineConfigs than the directory.
        configs.retain(|_| will_bootstrap(result.plan));
        let edited = entries_of(&edit, "", Owner::File(&role_file));
        let added = Vec::from_iter(configs.into_iter().flat_map(|manifest| {
            entries_of(
                &manifest.value,
                "/spec/config",
                Owner::MachineConfig(manifest),
            )
        }));
        let mut served = Served::default();
        for entry in own.iter().chain(&edited).chain(&added) {
            served.merge(entry);
        }
        if will_bootstrap(result.plan) {
            let entries = edited.iter().chain(&added);
            errors.extend(entries.filter_map(|entry| served.error_in(entry)));
        }
        let machine_pools = result.plan.config.pools();
        let members = machine_pools.filter(|member| Some(OpenShiftRole::of(member)) == role);
        for host in members.flat_map(|member| &member.hosts) {
            let path = format!("hosts/{}.ign", host.name);
            errors.extend(host_errors(result, &path, &served, &edited));
        }
    }
    // A MachineConfig may be in several pools.
    let mut seen = HashSet::new();
    errors.retain(|error| seen.insert((error.file.clone(), error.line, error.pointer.clone())));
    errors
}

/// Returns the errors in the host's file at `path`. `inherited` has the entries that it takes from
/// an edit to its role's file, which are checked there.
fn host_errors(
    result: &RunResult,
    path: &str,
    served: &Served,
    inherited: &[Entry],
) -> Vec<Diagnostic> {
    let bytes = result.file(path).and_then(|file| file.result());
    let config = bytes.and_then(|bytes| serde_json::from_slice(bytes).ok());
    let config = config.map_or(Value::Null, ignition::flatten);
    let mut entries = entries_of(&config, "", Owner::File(path));
    if let Some(for_disk) = entries.iter().find(|entry| entry.path == HOST_PATH) {
        // Of a live ISO's config, only these entries reach the installed system.
        let bytes = ignition::content(&for_disk.value["contents"]).unwrap_or_default();
        let for_disk: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let kept = entries_of(&for_disk, "", Owner::File(path));
        let kept: HashSet<&String> = kept.iter().map(|entry| &entry.path).collect();
        entries.retain(|entry| kept.contains(&entry.path));
    }
    let inherited: HashSet<&Value> = inherited.iter().map(|entry| entry.value).collect();
    entries.retain(|entry| !inherited.contains(entry.value));
    let errors = entries.iter().filter_map(|entry| {
        let (problem, fix) = served.clash(entry).or_else(|| served.replacement(entry))?;
        entry.error(Lint::InvalidUserData, problem, fix)
    });
    errors.collect()
}

/// Returns the entries that the operator itself gives to the pool named `pool`.
fn operator_entries(result: &RunResult, pool: &str) -> Vec<Entry<'static>> {
    let paths = operator_paths::of_pool(result, pool).into_iter();
    let entries = paths.map(|(path, content)| {
        let (kind, owner) = match content {
            Content::File => (Kind::File, Owner::Template),
            Content::Unit => (Kind::Unit, Owner::Template),
            Content::ServerFile => (Kind::File, Owner::Server),
        };
        Entry {
            path: path.into(),
            kind,
            value: &Value::Null,
            owner,
            pointer: String::new(),
        }
    });
    entries.collect()
}

/// Returns the entries of the Ignition config at `pointer` in `document`. A unit or a drop-in
/// without `contents` writes no file, and is left out.
fn entries_of<'a>(document: &'a Value, pointer: &str, owner: Owner<'a>) -> Vec<Entry<'a>> {
    let config = at(document, pointer);
    let mut entries = Vec::new();
    let mut add = |kind, path: String, value: &'a Value, below: String| {
        if !path.is_empty() && (kind != Kind::Unit || value["contents"].is_string()) {
            let pointer = format!("{pointer}{below}");
            entries.push(Entry {
                path,
                kind,
                value,
                owner,
                pointer,
            });
        }
    };
    for (list, kind) in [
        ("files", Kind::File),
        ("directories", Kind::Directory),
        ("links", Kind::Link),
    ] {
        for (index, item) in items(&config["storage"][list]).iter().enumerate() {
            let below = format!("/storage/{list}/{index}/path");
            add(kind, text(&item["path"]).into(), item, below);
        }
    }
    for (index, unit) in items(&config["systemd"]["units"]).iter().enumerate() {
        let path = format!("{UNIT_FOLDER}/{}", text(&unit["name"]));
        for (number, drop_in) in items(&unit["dropins"]).iter().enumerate() {
            let path = format!("{path}.d/{}", text(&drop_in["name"]));
            let below = format!("/systemd/units/{index}/dropins/{number}/name");
            add(Kind::Unit, path, drop_in, below);
        }
        add(
            Kind::Unit,
            path,
            unit,
            format!("/systemd/units/{index}/name"),
        );
    }
    entries
}

impl Entry<'_> {
    /// Returns whether this is a unit or a drop-in with empty contents, which clashes with nothing.
    fn is_empty_unit(&self) -> bool {
        self.kind == Kind::Unit && self.value["contents"] == ""
    }

    /// Returns the entry's kind and owner for a message, such as "a link of master.ign".
    fn description(&self) -> String {
        let kind = match self.kind {
            Kind::File => "a file",
            Kind::Directory => "a directory",
            Kind::Link => "a link",
            Kind::Unit => "a unit or drop-in",
        };
        match self.owner {
            Owner::Template => format!("{kind} of the machine config operator"),
            Owner::Server => format!("{kind} that the machine config server adds"),
            Owner::MachineConfig(config) => {
                format!("{kind} of the MachineConfig {}", config.id.name)
            }
            Owner::File(path) => format!("{kind} of {path}"),
        }
    }

    /// Returns an error at this entry, or `None` if it is the operator's own.
    fn error(&self, lint: Lint, problem: String, fix: &str) -> Option<Diagnostic> {
        let mut object = match self.owner {
            Owner::Template | Owner::Server => return None,
            Owner::MachineConfig(manifest) => Inspector::of(manifest, lint),
            Owner::File(path) => Inspector::new(&Value::Null, path, 1, lint),
        };
        object.refuse(&self.pointer, problem, fix);
        object.errors.pop()
    }
}

impl<'a> Served<'a> {
    /// Adds an entry in place of an earlier one at its path. The server's files come after the
    /// merge, so nothing replaces them.
    fn merge(&mut self, entry: &'a Entry<'a>) {
        let path = entry.path.as_str();
        if entry.is_empty_unit() {
            self.units.remove(path);
        } else if entry.kind == Kind::Unit {
            self.units.insert(path, entry);
        } else if !self.is_from_server(path) {
            self.storage.insert(path, entry);
        }
    }

    fn is_from_server(&self, path: &str) -> bool {
        let entry = self.storage.get(path);
        entry.is_some_and(|entry| matches!(entry.owner, Owner::Server))
    }

    /// Returns the entry that a merge with `entry` would choose between.
    fn counterpart(&self, entry: &Entry) -> Option<&'a Entry<'a>> {
        let entries = if entry.kind == Kind::Unit {
            &self.units
        } else {
            &self.storage
        };
        entries.get(entry.path.as_str()).copied()
    }

    /// Returns the error in an entry that was merged into this config, unless a later one has
    /// replaced it.
    fn error_in(&self, entry: &Entry) -> Option<Diagnostic> {
        let kept = self.counterpart(entry)?;
        let (problem, fix) = if self.is_from_server(&entry.path) {
            let problem = format!("{} is {}", entry.path, kept.description());
            (problem, "choose another path")
        } else {
            self.clash(entry)
                .filter(|_| std::ptr::eq(kept.value, entry.value))?
        };
        entry.error(Lint::InvalidMachineConfig, problem, fix)
    }

    /// Returns a problem and its fix if Ignition refuses a config with both `entry` and this
    /// config's entries, or cannot write them all.
    fn clash(&self, entry: &Entry) -> Option<(String, &'static str)> {
        let path = entry.path.as_str();
        let is_unit = entry.kind == Kind::Unit;
        let others = if is_unit { &self.storage } else { &self.units };
        if let Some(other) = others.get(path).filter(|_| !entry.is_empty_unit()) {
            let problem = format!(
                "{path} is also {}, so the nodes' merged config would be invalid",
                other.description()
            );
            return Some((
                problem,
                "change the unit with a drop-in that has a unique name",
            ));
        }
        // Ignition writes a unit through a link, but refuses any other entry below one.
        let blocks = |above: &Entry, below: &Entry| match above.kind {
            Kind::Directory => false,
            Kind::Link => below.kind != Kind::Unit,
            Kind::File | Kind::Unit => true,
        };
        let folder = format!("{path}/");
        for entries in [&self.storage, &self.units] {
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            let mut above = folders.filter_map(|folder| entries.get(folder));
            let after = entries.range::<&str, _>(folder.as_str()..).next();
            let below = after.filter(|(path, _)| path.starts_with(&folder));
            let (relation, other) = match (above.find(|above| blocks(above, entry)), below) {
                (Some(above), _) => ("is under", above),
                (_, Some((_, below))) if blocks(entry, below) => {
                    ("would have to be a directory to contain", below)
                }
                _ => continue,
            };
            let problem = format!(
                "{path} {relation} {}, {}, so Ignition would fail",
                other.path,
                other.description()
            );
            return Some((problem, "choose another path"));
        }
        None
    }

    /// Returns a problem and its fix if this config has something else at the path of a host's
    /// `entry`.
    fn replacement(&self, entry: &Entry) -> Option<(String, &'static str)> {
        let other = self.counterpart(entry)?;
        let content = |entry: &Entry| ignition::content(&entry.value["contents"]);
        let is_same = |key: &str| entry.value[key] == other.value[key];
        let agrees = entry.kind == other.kind
            && match entry.kind {
                Kind::Directory => true,
                Kind::Link => is_same("target"),
                Kind::Unit => is_same("contents"),
                Kind::File => {
                    !other.value.is_null() && is_same("append") && content(entry) == content(other)
                }
            };
        let problem = format!(
            "{} is also {}, so the host cannot have its own version of the file",
            entry.path,
            other.description()
        );
        let fix =
            "use another path for the host, such as a drop-in, or set this for the whole pool";
        (!agrees).then_some((problem, fix))
    }
}
