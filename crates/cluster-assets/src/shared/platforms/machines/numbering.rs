//! Chooses the numbered file that each MachineSet is written to.
//!
//! The files are normally numbered in the order of the sets. But a file that the user has edited or
//! deleted stays with its zone when other zones come and go, and the path of a file that the user
//! added is not used. Otherwise an edit meant for one zone would be merged into another.

use super::{api::ZoneFields, layout::MachineSet, objects::numbered_path, touched::TouchedSets};
use crate::shared::platforms::lenient::{self, Lenient};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeSet;

/// The inputs for choosing which numbered file each MachineSet is written to.
pub(super) struct Numbering<'a> {
    pub(super) touched: &'a TouchedSets,
    pub(super) zone_fields: ZoneFields,
    /// A callback that returns a MachineSet's manifest after the config's patches, supposing that
    /// it is written to the given path. It returns `None` if a patch fails or deletes the set.
    pub(super) patched_object: &'a dyn Fn(&str, &MachineSet) -> Option<Value>,
}

/// A MachineSet as the last run generated it.
struct PreviousSet<'a> {
    path: &'a str,
    role: Option<String>,
    name_suffix: Option<String>,
    provider_spec: &'a Value,
}

/// A rule for deciding that a newly generated MachineSet is the same as one from the previous run.
#[derive(Clone, Copy)]
enum Match {
    /// The old and new MachineSet have the same name suffix and [`ZoneFields`] values, once the
    /// config's patches are applied to the new one. The old one was saved after patching, which may
    /// have changed its zone.
    AfterPatches,
    /// The old and new MachineSet have the same values in all [`ZoneFields`]: the zone, and the
    /// placement within it.
    AllFields,
    /// The old and new MachineSet are in the same zone. Their placement within it, such as the
    /// volume type, may differ.
    Zone,
}

/// The labels that a MachineSet gives to its Machines.
#[derive(Default, Deserialize)]
struct MachineLabels {
    #[serde(rename = "machine.openshift.io/cluster-api-cluster")]
    infra_id: Lenient<String>,
    #[serde(rename = "machine.openshift.io/cluster-api-machine-role")]
    role: Lenient<String>,
    #[serde(rename = "machine.openshift.io/cluster-api-machineset")]
    set_name: Lenient<String>,
}

impl MachineLabels {
    fn of(set: &Value) -> Self {
        lenient::read(&set["spec"]["template"]["metadata"]["labels"]).unwrap_or_default()
    }

    /// Returns the `SUFFIX` of a MachineSet name of the form `INFRA_ID-ROLE-SUFFIX`. Returns `None`
    /// if `name` does not start with the infra ID and role in these labels.
    fn suffix_of(&self, name: Option<&str>) -> Option<String> {
        let prefix = format!("{}-{}-", self.infra_id.as_ref()?, self.role.as_ref()?);
        name?.strip_prefix(&prefix).map(String::from)
    }
}

impl<'a> PreviousSet<'a> {
    fn new(path: &'a str, object: &'a Value) -> Self {
        let labels = MachineLabels::of(object);
        Self {
            path,
            // The label keeps the generated name if a patch renames the set.
            name_suffix: labels.suffix_of(labels.set_name.as_deref()),
            role: labels.role.0,
            provider_spec: provider_spec_of(object),
        }
    }

    /// Returns whether `provider_spec` and this MachineSet's provider spec have equal values at
    /// each of the JSON `pointers`.
    fn agrees(&self, provider_spec: &Value, pointers: &[&str]) -> bool {
        pointers.iter().all(|pointer| {
            let new = provider_spec
                .pointer(pointer)
                .filter(|value| !value.is_null());
            self.provider_spec.pointer(pointer) == new
        })
    }
}

/// Returns the provider spec of a MachineSet's object, or null if a patch has removed it.
fn provider_spec_of(set: &Value) -> &Value {
    &set["spec"]["template"]["spec"]["providerSpec"]["value"]
}

/// Returns the values in a MachineSet manifest's provider spec that identify its zone, one for each
/// pointer in `fields.zone`.
pub(super) fn zone_of(set: &Value, fields: ZoneFields) -> Vec<Option<&Value>> {
    let spec = provider_spec_of(set);
    fields
        .zone
        .iter()
        .map(|pointer| spec.pointer(pointer))
        .collect()
}

/// Returns whether every MachineSet's name ends in its index in `sets` (0, 1, ...), instead of a
/// zone name.
pub(super) fn are_named_by_number(sets: &[MachineSet]) -> bool {
    sets.iter()
        .enumerate()
        .all(|(index, set)| set.zone.name_suffix == Some(index.to_string()))
}

impl Numbering<'_> {
    /// Pairs each MachineSet with the path of the file to write it to. A set whose file the user
    /// has edited or deleted keeps that path. If the user has deleted all MachineSet files, new
    /// sets are left out.
    pub(super) fn assign_files(&self, sets: Vec<MachineSet>) -> Vec<(String, MachineSet)> {
        let (count, previous) = (sets.len(), self.find_touched_files(&sets));
        let on_disk = self.touched.on_disk.iter();
        let on_disk = on_disk
            .filter_map(|set| MachineLabels::of(set).suffix_of(set["metadata"]["name"].as_str()));
        let kept = previous
            .iter()
            .flatten()
            .filter_map(|old| old.name_suffix.clone());
        let taken: BTreeSet<usize> = kept
            .chain(on_disk)
            .flat_map(|suffix| suffix.parse())
            .collect();
        let mut free_numbers = (0..).filter(|number| !taken.contains(number));
        let mut free_paths = (0..)
            .map(|index| numbered_path("worker-machineset", index, count))
            .filter(|path| !self.touched.paths.contains(path));
        let are_numbered = are_named_by_number(&sets);
        let mut files = Vec::new();
        for (mut set, old) in sets.into_iter().zip(previous) {
            // A name that ends in a number stays with its file.
            if are_numbered {
                set.zone.name_suffix = match &old {
                    Some(old) => old.name_suffix.clone(),
                    None => free_numbers.next().map(|number| number.to_string()),
                };
            }
            match old {
                Some(old) => files.push((old.path.into(), set)),
                None if self.touched.are_all_deleted => {}
                None => files.extend(free_paths.next().map(|path| (path, set))),
            }
        }
        files
    }

    /// Returns, for each of `sets`, the same MachineSet from the previous run if the user has
    /// edited or deleted its file, and otherwise `None`. Unchanged files take part in the matching
    /// too, so that their sets cannot claim another set's file.
    fn find_touched_files(&self, sets: &[MachineSet]) -> Vec<Option<PreviousSet<'_>>> {
        let by_path = self.touched.by_path.iter();
        let mut unclaimed: Vec<PreviousSet> = by_path
            .map(|(path, object)| PreviousSet::new(path, object))
            .collect();
        let mut matches: Vec<Option<PreviousSet>> = sets.iter().map(|_| None).collect();
        // The most certain kind of match comes first.
        for kind in [Match::AfterPatches, Match::AllFields, Match::Zone] {
            let unmatched = sets
                .iter()
                .zip(&mut matches)
                .filter(|(_, old)| old.is_none());
            for (set, found) in unmatched {
                let index = unclaimed
                    .iter()
                    .position(|old| self.is_match(kind, old, set));
                *found = index.map(|index| unclaimed.remove(index));
            }
        }
        // If there was one set and still is, it is the same set, wherever it has moved.
        if let ([set], [None], [old]) = (sets, &matches[..], &unclaimed[..])
            && old.name_suffix == set.zone.name_suffix
        {
            matches = vec![unclaimed.pop()];
        }
        for found in &mut matches {
            found.take_if(|old| !self.touched.paths.contains(old.path));
        }
        matches
    }

    fn is_match(&self, kind: Match, old: &PreviousSet, set: &MachineSet) -> bool {
        let ZoneFields { zone, within_zone } = self.zone_fields;
        let all_agree = |spec: &Value| old.agrees(spec, zone) && old.agrees(spec, within_zone);
        if old.role.as_ref() != Some(&set.role) {
            return false;
        }
        match kind {
            Match::AfterPatches => {
                old.name_suffix == set.zone.name_suffix && {
                    let patched = (self.patched_object)(old.path, set).unwrap_or(Value::Null);
                    all_agree(provider_spec_of(&patched))
                }
            }
            Match::AllFields => all_agree(&set.zone.provider_spec),
            Match::Zone => old.agrees(&set.zone.provider_spec, zone),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shared::platforms::machines::{layout::Zone, objects::machine_set};
    use install_config::Config;
    use serde_json::json;

    /// Whether the names of a test's MachineSets end in their zone or in their index.
    #[derive(Clone, Copy)]
    enum Names {
        ByZone,
        ByNumber,
    }
    use Names::{ByNumber, ByZone};

    /// Builds a MachineSet from each space-separated word, of the form `[ROLE:]ZONE[/DISK]`.
    fn sets(names: Names, words: &str) -> Vec<MachineSet> {
        let set = |(index, word): (usize, &str)| {
            let (role, word) = word.split_once(':').unwrap_or(("worker", word));
            let (zone, disk) = word.split_once('/').unwrap_or((word, "standard"));
            let suffix = match names {
                ByZone => zone.into(),
                ByNumber => index.to_string(),
            };
            MachineSet {
                role: role.into(),
                replicas: 1,
                zone: Zone {
                    name_suffix: Some(suffix),
                    provider_spec: json!({"zone": zone, "disk": disk}),
                    ..Zone::default()
                },
            }
        };
        words.split_whitespace().enumerate().map(set).collect()
    }

    fn path(index: usize) -> String {
        numbered_path("worker-machineset", index, 1)
    }

    fn unpatched(_: &str, set: &MachineSet) -> Option<Value> {
        Some(machine_set(&Config::default(), "id", set.clone(), false))
    }

    /// Simulates a run that wrote the MachineSets `previous`, after which the user edited the files
    /// with the indexes in `files`.
    fn edited(previous: &[MachineSet], files: &[usize]) -> TouchedSets {
        let object =
            |index: usize| machine_set(&Config::default(), "id", previous[index].clone(), false);
        TouchedSets {
            by_path: (0..previous.len())
                .map(|index| (path(index), object(index)))
                .collect(),
            paths: files.iter().copied().map(path).collect(),
            on_disk: files.iter().copied().map(object).collect(),
            ..TouchedSets::default()
        }
    }

    /// Assigns files to `sets`, and returns the result as text such as `0=a 1=b`: each set's file
    /// number and name suffix, in the order of `sets`.
    fn assign(
        touched: &TouchedSets,
        sets: Vec<MachineSet>,
        patched_object: &dyn Fn(&str, &MachineSet) -> Option<Value>,
    ) -> String {
        let numbering = Numbering {
            touched,
            zone_fields: ZoneFields {
                zone: &["/zone"],
                within_zone: &["/disk"],
            },
            patched_object,
        };
        let describe = |(path, set): (String, MachineSet)| {
            let number = path.trim_end_matches(".yaml").rsplit('-').next().unwrap();
            format!("{number}={}", set.zone.name_suffix.unwrap())
        };
        let files = numbering.assign_files(sets).into_iter();
        files.map(describe).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_edited_file_keeps_its_zone() {
        #[rustfmt::skip]
        let cases: [(_, _, _, &[usize], _, _); 13] = [
            // The case, the names, the previous sets, the edited files, the new sets, the result.
            ("a first run", ByZone, "", &[], "a b", "0=a 1=b"),
            ("ten files", ByZone, "", &[], "a b c d e f g h i j", "00=a 01=b 02=c 03=d 04=e 05=f 06=g 07=h 08=i 09=j"),
            ("nothing edited", ByZone, "b c", &[], "a b c", "0=a 1=b 2=c"),
            ("a zone added in front", ByZone, "b c", &[0], "a b c", "1=a 0=b 2=c"),
            ("a zone removed in front", ByZone, "a b c", &[2], "b c", "0=b 2=c"),
            ("zones reordered", ByZone, "a b", &[0, 1], "b a", "1=b 0=a"),
            ("the edited zone replaced", ByZone, "a b", &[1], "a c", "0=a 2=c"),
            ("two roles in one zone", ByZone, "a edge:a", &[1], "edge:a a", "1=a 0=a"),
            ("the only set renamed", ByZone, "a", &[0], "b", "1=b"),
            ("the only set moved", ByNumber, "a", &[0], "b", "0=0"),
            ("a number stays with its file", ByNumber, "b c", &[0], "a b c", "1=1 0=0 2=2"),
            ("disks swapped", ByNumber, "a/fast a/slow", &[1], "a/slow a/fast", "1=1 0=0"),
            ("a disk changed", ByNumber, "a/fast a/slow", &[1], "a/cheap a/fast", "1=1 0=0"),
        ];
        for (case, names, previous, files, new, expected) in cases {
            let touched = edited(&sets(names, previous), files);
            assert_eq!(
                assign(&touched, sets(names, new), &unpatched),
                expected,
                "{case}"
            );
        }
    }

    #[test]
    fn new_zones_get_no_file_if_every_file_is_deleted() {
        for (new, expected) in [("a b", "0=a 1=b"), ("c a b", "0=a 1=b"), ("c d", "")] {
            let touched = TouchedSets {
                on_disk: Vec::new(),
                are_all_deleted: true,
                ..edited(&sets(ByZone, "a b"), &[0, 1])
            };
            assert_eq!(
                assign(&touched, sets(ByZone, new), &unpatched),
                expected,
                "{new}"
            );
        }
    }

    #[test]
    fn an_added_file_reserves_its_path_and_its_number() {
        for (name, expected) in [
            (json!("id-worker-1"), "0=0 2=2"),
            (json!("custom"), "0=0 2=1"),
            (json!(["no name"]), "0=0 2=1"),
        ] {
            let mut touched = edited(&sets(ByNumber, "a"), &[]);
            let mut added = touched.by_path[&path(0)].clone();
            added["metadata"]["name"] = name.clone();
            touched.paths.insert(path(1));
            touched.on_disk.push(added);
            assert_eq!(
                assign(&touched, sets(ByNumber, "a b"), &unpatched),
                expected,
                "{name}"
            );
        }
    }

    #[test]
    fn a_set_whose_zone_is_patched_keeps_its_file() {
        let move_first_to_x = |file: &str, set: &MachineSet| {
            let mut set = set.clone();
            if file == path(0) {
                set.zone.provider_spec["zone"] = "x".into();
            }
            unpatched(file, &set)
        };
        let touched = edited(&sets(ByNumber, "x b"), &[0]);
        assert_eq!(
            assign(&touched, sets(ByNumber, "a b"), &move_first_to_x),
            "0=0 1=1"
        );
        assert_eq!(
            assign(&touched, sets(ByNumber, "a b"), &unpatched),
            "1=1 2=2"
        );
    }

    #[test]
    fn only_positions_count_as_numbers() {
        for (zones, expected) in [("0 1", true), ("1 2", false), ("1 0", false), ("a", false)] {
            assert_eq!(
                are_named_by_number(&sets(ByZone, zones)),
                expected,
                "{zones}"
            );
        }
    }
}
