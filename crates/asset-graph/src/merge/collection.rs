//! Pairs up the members of a map, or the named items of a list, across the versions of a file.

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// The longest key that is spelled out in a value's path, such as `a.b.c`; a longer key is shown as
/// `...`. Every path repeats its parents' keys, so long keys would make a list of paths huge.
const MAX_KEY_BYTES: usize = 320;

/// `N` versions ("sides") of one map, or of one list whose items have unique names, indexed so that
/// their members can be compared by key. A list item's name serves as its key.
pub(super) struct Collection<'a, const N: usize> {
    /// The keys of each version of the map or list, in their original order.
    keys: [Vec<&'a str>; N],
    /// The values of each version of the map or list, by key.
    members: [BTreeMap<&'a str, &'a Value>; N],
    pub(super) is_list: bool,
}

impl<'a, const N: usize> Collection<'a, N> {
    /// Indexes the members of `N` versions of a value by key. Returns `None` unless all versions
    /// are maps, or all are lists of named items. An absent version counts as empty, so that the
    /// user and the generator may both add a section that did not exist before.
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

    /// Returns the keys of all versions without duplicates, in order of first appearance.
    pub(super) fn all_keys(&self) -> Vec<&'a str> {
        let mut seen = BTreeSet::new();
        self.keys
            .iter()
            .flatten()
            .copied()
            .filter(|key| seen.insert(*key))
            .collect()
    }

    /// Returns the value for `key` in each version of the map or list, or `None` where it is
    /// absent.
    pub(super) fn member(&self, key: &str) -> [Option<&'a Value>; N] {
        self.members.each_ref().map(|side| side.get(key).copied())
    }

    /// Returns the path of the member `key` for messages, such as `a.b` in a map or `a[b]` in a
    /// list. `place` is the path of the map or list itself.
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

    /// Returns the keys that the versions at the indexes `side` and `other` both have, in the order
    /// of `side`.
    fn shared(&self, side: usize, other: usize) -> Vec<&'a str> {
        let mut keys = self.keys[side].clone();
        keys.retain(|key| self.members[other].contains_key(key));
        keys
    }

    /// Returns whether the versions at the indexes `side` and `other` have their common keys in
    /// different orders.
    pub(super) fn is_reordered(&self, side: usize, other: usize) -> bool {
        self.shared(side, other) != self.shared(other, side)
    }

    /// Returns the keys of the versions at the indexes `leader` and `follower`, in `leader`'s
    /// order. A key that only `follower` has goes before the next key in `follower` that both have,
    /// or else at the end.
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
