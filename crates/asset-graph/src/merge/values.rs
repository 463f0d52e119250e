//! The three-way merge of parsed values.

use crate::merge::{collection::Collection, format::thawed, lines};
use crate::sides::{ConflictingValue, Prefer, Sides};
use serde_json::{Map, Value};

/// The map key whose value is merged as a whole, never field by field. Ignition's `contents` is a
/// source with its compression and hash, which make sense only together.
const INDIVISIBLE: &str = "contents";
/// The path of an Ignition config's list of CAs, which is merged as a set.
const AUTHORITIES: &str = "ignition.security.tls.certificateAuthorities";
/// The path of an Ignition config's version, where the user's choice wins without a conflict. It
/// depends on the boot image, which only the user knows.
const VERSION: &str = "ignition.version";

/// The index of the last generated version in a `[base, mine, new]` array.
const BASE: usize = 0;
/// The index of the user's edited version in a `[base, mine, new]` array.
const MINE: usize = 1;
/// The index of the newly generated version in a `[base, mine, new]` array.
const NEW: usize = 2;

/// Does a three-way merge of the last generated value `base`, the user's `mine` and the newly
/// generated `new`. The path of each conflicting value is added to `conflicts`, and the user's
/// value is used there unless `prefer` says otherwise.
pub(super) fn merge(
    base: &Value,
    mine: &Value,
    new: &Value,
    prefer: Option<Prefer>,
    conflicts: &mut Vec<ConflictingValue>,
) -> Value {
    Merger { prefer, conflicts }
        .merge("", true, [Some(base), Some(mine), Some(new)])
        .unwrap_or_default()
}

/// Merges three versions of Ignition's list of CAs. The result has the generated ones, except those
/// that the user has removed, and then those that the user has added.
fn merge_authorities(base: &[Value], mine: &[Value], new: &[Value]) -> Value {
    // Ignition refuses two entries with the same source.
    let has = |list: &[Value], ca: &Value| list.iter().any(|other| other["source"] == ca["source"]);
    let generated = new.iter().filter(|ca| !has(base, ca) || has(mine, ca));
    let added = mine.iter().filter(|ca| !has(base, ca) && !has(new, ca));
    generated.chain(added).cloned().collect()
}

/// The state of one three-way merge: which side wins a conflict, and the conflicts found so far.
struct Merger<'a> {
    prefer: Option<Prefer>,
    conflicts: &'a mut Vec<ConflictingValue>,
}

impl Merger<'_> {
    /// Merges the `[base, mine, new]` versions of the value at the path `place`. Returns `None` if
    /// the value is removed. If both sides have changed it and `is_divisible` is set, a map or a
    /// list of named items is merged by member, and a multi-line string by line.
    fn merge(
        &mut self,
        place: &str,
        is_divisible: bool,
        sides: [Option<&Value>; 3],
    ) -> Option<Value> {
        let [base, mine, new] = sides;
        if mine == base {
            return new.cloned();
        } else if new == base || new == mine || place == VERSION {
            return mine.cloned();
        }
        if place == AUTHORITIES
            && let [Some(base), Some(mine), Some(new)] = sides.map(|side| side?.as_array())
        {
            return Some(merge_authorities(base, mine, new));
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
        let place = if place.is_empty() {
            "the whole file"
        } else {
            place
        };
        self.conflict(place, Some(sides.map(|side| side.cloned()).into()));
        sides[self.preferred()].cloned()
    }

    /// Returns the index of the version that wins a conflict: [`MINE`], unless the user has chosen
    /// the generated one, [`NEW`].
    fn preferred(&self) -> usize {
        if self.prefer == Some(Prefer::Generated) {
            NEW
        } else {
            MINE
        }
    }

    /// Records a merge conflict. `place` is the path to the value, such as `spec.replicas`.
    fn conflict(&mut self, place: &str, sides: Option<Sides<Option<Value>>>) {
        let readable = |Sides { base, mine, new }: Sides<Option<Value>>| {
            [base, mine, new].map(|side| side.map(thawed)).into()
        };
        self.conflicts.push(ConflictingValue {
            place: yaml::thaw(place).into(),
            sides: sides.map(readable),
        });
    }

    /// Merges a map or a list of named items, one member at a time.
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

    /// Returns which version, [`MINE`] or [`NEW`], gives a merged list its order: the one that has
    /// reordered the items. If their orders differ and neither or both have reordered, records a
    /// conflict at `place`.
    fn leader(&mut self, place: &str, list: &Collection<3>) -> usize {
        if !list.is_reordered(MINE, NEW) {
            return MINE;
        }
        match (list.is_reordered(BASE, MINE), list.is_reordered(BASE, NEW)) {
            (true, false) => MINE,
            (false, true) => NEW,
            _ => {
                self.conflict(&format!("the order of {place}"), None);
                self.preferred()
            }
        }
    }

    /// Merges the `[base, mine, new]` versions of a multi-line string line by line. Conflicts are
    /// recorded under `place`, the path to the string.
    fn merge_lines(&mut self, place: &str, sides: [&str; 3]) -> Value {
        let [base, mine, new] = sides.map(str::as_bytes);
        let mut hunks = Vec::new();
        let merged = lines::merge(base, mine, new, self.prefer, &mut hunks);
        for hunk in hunks {
            self.conflict(&format!("{place}, {}", hunk.place), hunk.sides);
        }
        String::from_utf8_lossy(&merged).into()
    }
}
