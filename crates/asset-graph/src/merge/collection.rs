//! Pairs up the members of a map, or the named items of a list, across the versions of a file.

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const MAX_KEY_BYTES: usize = 320;

/// A map or a keyed list, on each side.
pub(super) struct Collection<'a, const N: usize> {
    /// Each side's keys, in its own order.
    keys: [Vec<&'a str>; N],
    members: [BTreeMap<&'a str, &'a Value>; N],
    pub(super) is_list: bool,
}

impl<'a, const N: usize> Collection<'a, N> {
    /// An absent side counts as empty, so that both may add to a section that neither found.
    pub(super) fn of(sides: [Option<&'a Value>; N]) -> Option<Self> {
        let is_list = !sides.iter().flatten().all(|side| side.is_object());
        let entries: [Vec<(&str, &Value)>; N] = if !is_list {
            sides.map(|side| {
                let fields = side.and_then(Value::as_object).into_iter().flatten();
                fields.map(|(key, value)| (key.as_str(), value)).collect()
            })
        } else if sides.iter().flatten().all(|side| side.is_array()) {
            let lists = sides.map(|side| {
                side.and_then(Value::as_array)
                    .map_or(&[][..], Vec::as_slice)
            });
            let key = yaml::list_key(&lists)?;
            lists.map(|list| {
                list.iter()
                    .filter_map(|item| Some((item[key].as_str()?, item)))
                    .collect()
            })
        } else {
            return None;
        };
        Some(Self {
            keys: entries
                .each_ref()
                .map(|side| side.iter().map(|(key, _)| *key).collect()),
            members: entries.map(BTreeMap::from_iter),
            is_list,
        })
    }

    /// Every key once, in the order of the sides.
    pub(super) fn all_keys(&self) -> Vec<&'a str> {
        let mut seen = BTreeSet::new();
        self.keys
            .iter()
            .flatten()
            .copied()
            .filter(|key| seen.insert(*key))
            .collect()
    }

    pub(super) fn member(&self, key: &str) -> [Option<&'a Value>; N] {
        self.members.each_ref().map(|side| side.get(key).copied())
    }

    pub(super) fn place_of(&self, place: &str, key: &str) -> String {
        // Each member's place repeats those above it.
        let key = if key.len() > MAX_KEY_BYTES {
            "..."
        } else {
            key
        };
        if self.is_list {
            format!("{place}[{key}]")
        } else if place.is_empty() {
            key.into()
        } else {
            format!("{place}.{key}")
        }
    }

    /// The keys that two sides share, in the order of the first.
    fn shared(&self, side: usize, other: usize) -> Vec<&'a str> {
        let mut keys = self.keys[side].clone();
        keys.retain(|key| self.members[other].contains_key(key));
        keys
    }

    pub(super) fn is_reordered(&self, side: usize, other: usize) -> bool {
        self.shared(side, other) != self.shared(other, side)
    }

    /// The keys of `leader`. Each that only `follower` has goes before the one that follows it there.
    pub(super) fn order(&self, leader: usize, follower: usize) -> Vec<&'a str> {
        let mut before = BTreeMap::new();
        let mut waiting = Vec::new();
        for key in &self.keys[follower] {
            if self.members[leader].contains_key(key) {
                before.insert(*key, std::mem::take(&mut waiting));
            } else {
                waiting.push(*key);
            }
        }
        let mut order = Vec::new();
        for key in &self.keys[leader] {
            order.extend(before.remove(key).into_iter().flatten());
            order.push(*key);
        }
        order.extend(waiting);
        order
    }
}
