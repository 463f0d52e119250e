//! The methods of [`Draft`] that add values which the user wrote in another field or file.

use super::Draft;
use crate::{config::Config, fields::AGENT};
use serde_json::Value;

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

    /// Completes `config`, which was made from this draft, with what its JSON could not hold. It
    /// takes the additions out of [`Config::values`].
    pub(super) fn finish_additions(&mut self, config: &mut Config) {
        self.described.move_extras(config);
        self.value = config.values.take();
        config.agent_values = self.remove(AGENT);
        for (path, value) in std::mem::take(&mut self.described.written) {
            self.remove(&path);
            if !value.is_null() {
                self.set(&path, value);
            }
        }
        config.values = self.value.take();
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
