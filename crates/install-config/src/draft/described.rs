//! [`Described`]: the record of what `agent-config.yaml` and `platform.baremetal.hosts` add to a
//! draft's pools.

use super::Draft;
use crate::{
    config::{Config, described::DescribedNetwork},
    fields::AGENT,
};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// The additions to a draft's pools that its JSON cannot hold, and where each addition came from.
#[derive(Default)]
pub(crate) struct Described {
    /// What is known of each host beyond its fields, by a path such as `compute[0].hosts[2]`.
    pub(crate) hosts: HashMap<String, HostExtras>,
    /// For each path whose value was copied from another field, the path of that field.
    /// Diagnostics name the latter.
    pub(crate) origins: BTreeMap<String, String>,
    /// The path of each field that may get additions, and its value before them.
    written: Vec<(String, Value)>,
}

/// The facts about a host for which a pool's `hosts` has no field.
#[derive(Default)]
pub(crate) struct HostExtras {
    /// The MAC addresses other than the host's `mac`, each with the path at which it was written.
    pub(crate) other_macs: Vec<(String, String)>,
    pub(crate) network: Option<DescribedNetwork>,
}

impl Described {
    /// Returns the further MAC addresses of the host at `path`, as (config path, address) pairs.
    pub(crate) fn other_macs(&self, path: &str) -> Vec<(String, String)> {
        let extras = self.hosts.get(path);
        extras.map_or_else(Vec::new, |extras| extras.other_macs.clone())
    }

    /// Moves the hosts' extras into `config`, and takes the additions out of its `values`.
    pub(super) fn complete(&mut self, config: &mut Config) {
        let mut values = Draft {
            value: config.values.take(),
            ..Draft::default()
        };
        config.agent_values = values.remove(AGENT);
        for (path, value) in self.written.drain(..) {
            values.remove(&path);
            if !value.is_null() {
                values.set(&path, value);
            }
        }
        config.values = values.value;
        let single = [
            ("controlPlane", &mut config.control_plane),
            ("arbiter", &mut config.arbiter),
        ];
        let single = single
            .into_iter()
            .filter_map(|(path, pool)| Some((path.to_owned(), pool.as_mut()?)));
        let compute = (config.compute.iter_mut().enumerate())
            .map(|(index, pool)| (format!("compute[{index}]"), pool));
        for (path, pool) in single.chain(compute) {
            for (index, host) in pool.hosts.iter_mut().enumerate() {
                if let Some(extras) = self.hosts.remove(&format!("{path}.hosts[{index}]")) {
                    host.other_macs = extras.other_macs.into_iter().map(|(_, mac)| mac).collect();
                    host.described_network = extras.network;
                }
            }
        }
    }
}

impl Draft {
    /// Records the fields that may get additions, so that [`Config::values`] can show them as the
    /// config has them.
    pub(crate) fn remember_written(&mut self) {
        let pools = self.pools().into_iter();
        let of_pools = pools.flat_map(|pool| [format!("{pool}.hosts"), format!("{pool}.node")]);
        for path in of_pools.chain(["bootstrapHost", "bootArtifactsBaseURL"].map(String::from)) {
            let value = self.get(&path).clone();
            self.described.written.push((path, value));
        }
    }

    /// Has diagnostics for the path `copy`, and for the fields inside it, name `origin` instead.
    pub(crate) fn note_origin(&mut self, copy: &str, origin: &str) {
        self.described.origins.insert(copy.into(), origin.into());
    }

    /// Sets the field at `path` to `value`, which the user wrote at `origin`.
    pub(crate) fn set_from(&mut self, path: &str, value: impl Into<Value>, origin: &str) {
        self.set(path, value);
        self.note_origin(path, origin);
    }

    /// Appends `value`, which the user wrote at `origin`, to the list at `path`. Returns the path of
    /// the new item.
    pub(crate) fn push_from(
        &mut self,
        path: &str,
        value: impl Into<Value>,
        origin: &str,
    ) -> String {
        let mut items = match self.remove(path) {
            Value::Array(items) => items,
            _ => Vec::new(),
        };
        let item = format!("{path}[{}]", items.len());
        items.push(value.into());
        self.set(path, items);
        self.note_origin(&item, origin);
        item
    }

    /// Gives the host at `host` a `node` section that equals that of the pool at `pool`, unless it
    /// has one. A host's section holds all of its settings, and not only those that differ.
    pub(crate) fn give_own_node(&mut self, host: &str, pool: &str) {
        let (own, shared) = (format!("{host}.node"), format!("{pool}.node"));
        if self.has(&own) {
            return;
        }
        let settings = self.get(&shared).as_object().cloned().unwrap_or_default();
        for key in settings.keys() {
            self.note_origin(&format!("{own}.{key}"), &format!("{shared}.{key}"));
        }
        self.set(&own, settings);
        let references = self.from_secret_store.range(shared.clone()..);
        let references: Vec<_> = references
            .map_while(|(path, kind)| {
                Some((format!("{own}{}", path.strip_prefix(&shared)?), *kind))
            })
            .collect();
        self.from_secret_store.extend(references);
    }
}
