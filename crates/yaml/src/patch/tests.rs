//! Checks that editing a YAML document in slices gives the same text as editing it as a whole.

use crate::{
    documents::documents,
    patch::{patch, patch_in_batches},
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

/// The layouts of maps and lists to test. Each has the text before the entries, the template of an
/// entry, the separator, and the text after them. In the template, `@` stands for the entry's
/// number.
const LAYOUTS: [[&str; 4]; 11] = [
    ["top:\n", "  k@: v # @\n", "", "end: 1\n"],
    ["top:\n", "    # about @\n    k@:\n        a: 1\n", "\n", ""],
    ["top:\n", "  k@: |\n    text\n", "", "\n# end\n"],
    ["top:\n", "- name: n@ # @\n  a: 1\n", "", "end: 1\n"],
    ["top:\n", "  # about @\n  - name: n@\n", "\n", "# end\n"],
    ["top:\n", "  - v@\n", "", ""],
    ["top: [", "v@", ", ", "] # end\n"],
    ["top: {", "k@: v", ", ", "}\n"],
    ["top: [\n", "  v@, # @\n", "", "  ]\n"],
    ["{\"top\": {\n", "  \"k@\": \"v\"", ",\n", "\n}}\n"],
    ["{\"top\": [\n", "  {\"name\": \"n@\"}", ",\n", "\n]}\n"],
];

/// Returns one of three test values, picked by `choice`. If `value` is a map, returns that map with
/// the test value under the key `a`.
fn changed(value: &Value, choice: usize) -> Value {
    let new = [json!("12:30"), json!("two\nlines\n"), json!({"b": [1, 2]})][choice % 3].clone();
    let mut value = value.clone();
    match value.as_object_mut() {
        Some(fields) => drop(fields.insert("a".into(), new)),
        None => value = new,
    }
    value
}

/// Returns a copy of a map or list with test edits. Each entry's number in `choices` decides: 0 to
/// 2 changes it, 3 to 6 removes it, 7 and 8 keep it, and more also adds new entries after it.
fn edited(collection: &Value, choices: &[usize]) -> Value {
    let entries: Vec<(String, &Value)> = match collection {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (key.clone(), value))
            .collect(),
        list => list
            .as_array()
            .unwrap()
            .iter()
            .map(|item| (String::new(), item))
            .collect(),
    };
    let mut edited = Vec::new();
    for (index, ((key, value), choice)) in entries.into_iter().zip(choices).enumerate() {
        match choice {
            0..3 => edited.push((key, changed(value, *choice))),
            3..7 => {}
            _ => edited.push((key, value.clone())),
        }
        for added in 0..choice.saturating_sub(8).pow(3) {
            let name = format!("added-{index}-{added}");
            edited.push((name.clone(), json!({"name": name})));
        }
    }
    if collection.is_object() {
        edited.into_iter().collect()
    } else {
        edited.into_iter().map(|(_, value)| value).collect()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn batches_give_the_same_text_as_editing_the_whole_document(
        [before, entry, separator, after] in prop::sample::select(&LAYOUTS[..]),
        runs in prop::collection::vec((0..11usize, prop::sample::select(&[1, 1, 1, 1, 8][..])), 1..12),
    ) {
        let choices: Vec<usize> = runs.into_iter().flat_map(|(choice, count)| vec![choice; if choice > 8 { 1 } else { count }]).collect();
        let entries: Vec<String> = (0..choices.len()).map(|index| entry.replace('@', &index.to_string())).collect();
        let text = [before, &entries.join(separator), after].concat();
        let old = documents(&text).unwrap().remove(0);
        let mut new = old.clone();
        new["top"] = edited(&old["top"], &choices);
        let whole = patch_in_batches(&text, &old, &new, usize::MAX);
        prop_assert!(whole.is_some());
        prop_assert_eq!(patch_in_batches(&text, &old, &new, 2), whole);
    }
}

#[test]
fn a_removed_anchor_moves_to_its_alias_among_many_edits() {
    let entries =
        |value: &str| String::from_iter((0..40).map(|index| format!("k{index}: {value} # why\n")));
    let text = format!(
        "first: 1\ngone: &shared x\n{}last: *shared\n",
        entries("old")
    );
    let old = documents(&text).unwrap().remove(0);
    let new = documents(&format!("first: 1\n{}last: x\n", entries("new")))
        .unwrap()
        .remove(0);
    assert_eq!(
        patch(&text, &old, &new)
            .unwrap()
            .matches(": new # why\n")
            .count(),
        40
    );
}

#[test]
fn a_removed_anchor_skips_an_alias_that_is_replaced() {
    let text = "# why\nm:\n  a: &x v\n  b: 1\nz:\n  c: *x\n  d: *x\n";
    let old = documents(text).unwrap().remove(0);
    let new = documents("{m: {b: 1}, z: {c: w, d: v}}").unwrap().remove(0);
    assert!(patch(text, &old, &new).unwrap().starts_with("# why\n"));
}

#[test]
fn thousands_of_changed_values_keep_their_comments() {
    let text = |value: &str| {
        String::from_iter((0..3000).map(|index| format!("k{index}: {value} # why\n")))
    };
    let [old, new] = ["old", "new"].map(|value| documents(&text(value)).unwrap().remove(0));
    assert_eq!(patch(&text("old"), &old, &new), Some(text("new")));
}
