//! The merge and the comparison of parsed values.

use super::lines;
use crate::Prefer;
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};

/// One value that differs between two versions of a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// Such as `storage.files[/etc/motd].mode`. Empty for the whole file.
    pub place: String,
    /// Absent if the value was added.
    pub old: Option<Value>,
    /// Absent if the value was removed.
    pub new: Option<Value>,
}

/// Ignition's `contents` is a source with its compression and hash, which make sense only together.
const INDIVISIBLE: &str = "contents";

const MAX_KEY_BYTES: usize = 320;

// The sides of a merge, by index.
const BASE: usize = 0;
const MINE: usize = 1;
const NEW: usize = 2;

/// A map or a keyed list, on each side.
struct Collection<'a, const N: usize> {
    /// Each side's keys, in its own order.
    keys: [Vec<&'a str>; N],
    members: [BTreeMap<&'a str, &'a Value>; N],
    is_list: bool,
}

impl<'a, const N: usize> Collection<'a, N> {
    /// An absent side counts as empty, so that both may add to a section that neither found.
    fn of(sides: [Option<&'a Value>; N]) -> Option<Self> {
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
    fn all_keys(&self) -> Vec<&'a str> {
        let mut seen = BTreeSet::new();
        self.keys
            .iter()
            .flatten()
            .copied()
            .filter(|key| seen.insert(*key))
            .collect()
    }

    fn member(&self, key: &str) -> [Option<&'a Value>; N] {
        self.members.each_ref().map(|side| side.get(key).copied())
    }

    fn place_of(&self, place: &str, key: &str) -> String {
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

    fn is_reordered(&self, side: usize, other: usize) -> bool {
        self.shared(side, other) != self.shared(other, side)
    }

    /// The keys of `leader`. Each that only `follower` has goes before the one that follows it there.
    fn order(&self, leader: usize, follower: usize) -> Vec<&'a str> {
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

pub(super) fn merge(
    base: &Value,
    mine: &Value,
    new: &Value,
    prefer: Option<Prefer>,
    conflicts: &mut Vec<String>,
) -> Value {
    Merger { prefer, conflicts }
        .merge("", true, [Some(base), Some(mine), Some(new)])
        .unwrap_or_default()
}

struct Merger<'a> {
    prefer: Option<Prefer>,
    conflicts: &'a mut Vec<String>,
}

impl Merger<'_> {
    fn merge(
        &mut self,
        place: &str,
        is_divisible: bool,
        sides: [Option<&Value>; 3],
    ) -> Option<Value> {
        let [base, mine, new] = sides;
        if mine == base {
            return new.cloned();
        } else if new == base || new == mine {
            return mine.cloned();
        }
        if is_divisible && mine.is_some() && new.is_some() {
            if let Some(collection) = Collection::of(sides) {
                return Some(self.merge_members(place, &collection));
            }
            let texts = sides.map(|side| side?.as_str().filter(|text| text.contains('\n')));
            if let [Some(base), Some(mine), Some(new)] = texts {
                return Some(self.merge_lines(place, [base, mine, new]));
            }
        }
        self.conflict(if place.is_empty() {
            "the whole file"
        } else {
            place
        });
        sides[self.preferred()].cloned()
    }

    fn preferred(&self) -> usize {
        if self.prefer == Some(Prefer::Generated) {
            NEW
        } else {
            MINE
        }
    }

    fn conflict(&mut self, place: &str) {
        self.conflicts.push(yaml::thaw(place).into());
    }

    fn merge_members(&mut self, place: &str, collection: &Collection<3>) -> Value {
        let mut merged = Map::new();
        for key in collection.all_keys() {
            let is_divisible = collection.is_list || key != INDIVISIBLE;
            let place = collection.place_of(place, key);
            if let Some(value) = self.merge(&place, is_divisible, collection.member(key)) {
                merged.insert(key.into(), value);
            }
        }
        if !collection.is_list {
            return merged.into();
        }
        let leader = self.leader(place, collection);
        let order = collection.order(leader, if leader == MINE { NEW } else { MINE });
        order
            .into_iter()
            .filter_map(|key| merged.remove(key))
            .collect()
    }

    /// The side whose order a list gets: the one that has changed it.
    fn leader(&mut self, place: &str, list: &Collection<3>) -> usize {
        if !list.is_reordered(MINE, NEW) {
            return MINE;
        }
        match (list.is_reordered(BASE, MINE), list.is_reordered(BASE, NEW)) {
            (true, false) => MINE,
            (false, true) => NEW,
            _ => {
                self.conflict(&format!("the order of {place}"));
                self.preferred()
            }
        }
    }

    fn merge_lines(&mut self, place: &str, sides: [&str; 3]) -> Value {
        let [base, mine, new] = sides.map(str::as_bytes);
        let mut hunks = Vec::new();
        let merged = lines::merge(base, mine, new, self.prefer, &mut hunks);
        for hunk in hunks {
            self.conflict(&format!("{place}, {hunk}"));
        }
        String::from_utf8_lossy(&merged).into()
    }
}

pub(super) fn differences(old: &Value, new: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    compare(String::new(), [Some(old), Some(new)], &mut found);
    found
}

fn compare(place: String, sides: [Option<&Value>; 2], found: &mut Vec<Difference>) {
    let [old, new] = sides;
    if old == new {
        return;
    }
    let before = found.len();
    if let Some(collection) = Collection::of(sides) {
        for key in collection.all_keys() {
            compare(
                collection.place_of(&place, key),
                collection.member(key),
                found,
            );
        }
    }
    if found.len() == before {
        found.push(Difference {
            place,
            old: old.cloned(),
            new: new.cloned(),
        });
    }
}
