//! Tests of the merge of one file, in each format.

use crate::sides::Prefer;
use crate::{
    bytes::line_ends::are_alike,
    merge::{check::check_edit, file::merge_file, format::Format, line_ends::restore, lines},
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

/// Merges three texts, and returns the result and its conflicts.
fn merged(
    path: &str,
    [base, mine, new]: [&str; 3],
    prefer: Option<Prefer>,
) -> (String, Vec<String>) {
    let result = merge_file(
        path,
        base.as_bytes(),
        mine.as_bytes(),
        new.as_bytes(),
        prefer,
    )
    .unwrap();
    let places = result.conflicts.into_iter().map(|conflict| conflict.place);
    (String::from_utf8(result.bytes).unwrap(), places.collect())
}

#[test]
fn an_ignition_configs_cas_merge_as_a_set_and_the_users_version_stays() {
    let config = |version: &str, sources: &str| {
        let list = Value::from_iter(sources.split(' ').map(|source| json!({"source": source})));
        json!({"ignition": {"version": version, "security": {"tls": {"certificateAuthorities": list}}}})
    };
    let (base, new) = (config("3.2.0", "old"), config("3.5.0", "new"));
    let cases = [
        (config("3.2.0", "old own"), config("3.5.0", "new own")),
        (config("3.2.0", "own old"), config("3.5.0", "new own")),
        (config("3.2.0", "own"), config("3.5.0", "new own")),
        (config("3.2.0", "old new"), config("3.5.0", "new")),
        (config("3.4.0", "old"), config("3.4.0", "new")),
    ];
    for (mine, expected) in cases {
        let sides = [&base, &mine, &new].map(Value::to_string);
        let (text, conflicts) = merged("worker.ign", sides.each_ref().map(String::as_str), None);
        assert!(conflicts.is_empty(), "{mine}");
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), expected);
    }
}

#[test]
fn generated_changes_go_into_the_users_text() {
    let base = "a: 1\nlist:\n- name: x\n  v: 1\n- name: old\nspec:\n  gone: 1\n  mode: 420\n  text: |\n    one\n    two\n    three\n";
    let mine = "# mine\nspec:\n    mode: 0644 # octal\n    gone: 1\n    text: |\n        ONE\n        two\n        three\n    extra: 'yes'\nlist:\n  - name: mine # too\n  - name: x\n    v: 1\n  - name: old\na: 1 # stays\n";
    let new = "a: 2\nlist:\n- name: x\n  v: 2\n- name: z\n  v: 3\nspec:\n  added:\n    deep:\n    - 1\n  mode: 420\n  text: |\n    one\n    two\n    THREE\n";
    let (text, conflicts) = merged("f.yaml", [base, mine, new], None);
    assert!(conflicts.is_empty());
    for kept in [
        "# mine\n",
        "mode: 0644 # octal",
        "extra: 'yes'",
        "- name: mine # too",
        "a: 2 # stays",
    ] {
        assert!(text.contains(kept), "{kept} is not in:\n{text}");
    }
    let expected = json!({"a": 2, "list": [{"name": "mine"}, {"name": "x", "v": 2}, {"name": "z", "v": 3}],
        "spec": {"added": {"deep": [1]}, "mode": 420, "extra": "yes", "text": "ONE\ntwo\nTHREE\n"}});
    assert_eq!(yaml::documents(&text).unwrap(), [expected]);
}

#[test]
fn a_preference_settles_only_the_conflicting_values() {
    let sides = [
        "a: 1\nb: 1\nc: 1\n",
        "a: 2\nb: 2\nc: 1\n",
        "a: 3\nb: 1\nc: 3\n",
    ];
    assert_eq!(merged("f.yaml", sides, None).1, ["a"]);
    assert_eq!(
        merged("f.yaml", sides, Some(Prefer::Mine)),
        ("a: 2\nb: 2\nc: 3\n".into(), vec![])
    );
    assert_eq!(
        merged("f.yaml", sides, Some(Prefer::Generated)),
        ("a: 3\nb: 2\nc: 3\n".into(), vec![])
    );

    let script = ["a\n.\nb\n.\nc", "A\n.\nB\n.\nc", "x\n.\nb\n.\nC"];
    assert_eq!(merged("f.sh", script, None).1, ["line 1"]);
    assert_eq!(
        merged("f.sh", script, Some(Prefer::Generated)).0,
        "x\n.\nB\n.\nC"
    );
    assert_eq!(
        merged("f.sh", script, Some(Prefer::Mine)).0,
        "A\n.\nB\n.\nC"
    );
}

#[test]
fn ignition_contents_and_unnamed_lists_are_indivisible() {
    let file = |source, compression, list: &[u8]| {
        json!({"files": [{"path": "/a", "contents": {"source": source, "compression": compression}}], "list": list})
            .to_string()
    };
    let sides = [
        file("1", "", &[1]),
        file("1", "gzip", &[1, 2]),
        file("2", "", &[0, 1]),
    ];
    assert_eq!(
        merged("f.ign", sides.each_ref().map(String::as_str), None).1,
        ["files[/a].contents", "list"]
    );
}

#[test]
fn documents_pair_up_by_kind_and_line_ends_stay() {
    let sides = [
        "kind: A\nv: 1\n---\nkind: B\nv: 1\n",
        "kind: B\r\nv: 1 # b\r\n---\r\nkind: A\r\nv: 2\r\n",
        "kind: A\nv: 1\n---\nkind: B\nv: 3\n---\nkind: C\n",
    ];
    assert_eq!(
        merged("f.yaml", sides, None).0,
        "kind: B\r\nv: 3 # b\r\n---\r\nkind: A\r\nv: 2\r\n---\r\nkind: C\r\n"
    );
}

#[test]
fn toml_keeps_comments_and_merges_neighbouring_lines() {
    assert_eq!(
        merged(
            "f.toml",
            [
                "a = 1\n\nb = 1\n",
                "a = 2 # mine\n\nb = 1\n",
                "a = 1\n\nb = 3\n"
            ],
            None
        )
        .0,
        "a = 2 # mine\n\nb = 3\n"
    );
    assert_eq!(
        merged(
            "f.toml",
            ["a = 1\nb = 1\n", "a = 2\nb = 1\n", "a = 1\nb = 3\n"],
            None
        ),
        ("a = 2\nb = 3\n".into(), vec![])
    );
}

#[test]
fn an_edit_that_does_not_parse_names_its_line() {
    let error = merge_file("f.yaml", b"a: 1\n", b"a: 1\nb: [\n", b"a: 1\n", None)
        .err()
        .unwrap();
    assert!(error.to_string().starts_with("f.yaml:2: "), "{error}");
}

#[test]
fn a_list_keeps_the_order_of_the_side_that_changed_it() {
    let list = |names: &str| {
        let items: Vec<_> = names.chars().map(|name| json!({"name": name})).collect();
        yaml::to_string(&json!({"users": items})).unwrap()
    };
    for (sides, expected) in [
        (["b", "bm", "ab"], "abm"),
        (["abc", "abcm", "cab"], "cabm"),
        (["abc", "cba", "abcd"], "cbad"),
    ] {
        let (text, conflicts) = merged(
            "f.yaml",
            sides.map(list).each_ref().map(String::as_str),
            None,
        );
        assert_eq!((text, conflicts), (list(expected), vec![]));
    }
    let sides = ["abc", "bac", "acb"].map(list);
    assert_eq!(
        merged("f.yaml", sides.each_ref().map(String::as_str), None).1,
        ["the order of users"]
    );
}

#[test]
fn scalars_keep_their_spelling_in_a_reformatted_file() {
    let new = "a: 1\nb: [y, 1e3, 12:30, 2030-01-01]\nc: !!binary |\n  H4sI\n  /w==\n";
    let mine = "{a: 1, big: 89014103211118510721, v: 1.30}";
    let (text, conflicts) = merged("f.yaml", ["a: 1\n", mine, new], None);
    assert!(conflicts.is_empty());
    let both = format!("{new}big: 89014103211118510721\nv: 1.30\n");
    assert_eq!(
        Format::Yaml.parse(text.as_bytes()),
        Format::Yaml.parse(both.as_bytes())
    );
    assert!(
        text.contains("1e3") && text.contains("!!binary H4sI/w=="),
        "{text}"
    );

    let json = [
        r#"{"a":1}"#,
        r#"{"a":1,"b":89014103211118510721}"#,
        r#"{"a":2}"#,
    ];
    assert_eq!(merged("f.json", json, None).1.len(), 1);
    assert_eq!(merged("f.json", json, Some(Prefer::Mine)).0, json[1]);
}

#[test]
fn a_dropped_comment_asks_for_a_backup() {
    let result = merge_file(
        "f.yaml",
        b"a: 1\nb: 1\n",
        b"a: 1\nb: 1 # why\n",
        b"a: 1\n",
        None,
    )
    .unwrap();
    assert_eq!(result.bytes, b"a: 1\n");
    assert!(result.drops_something && result.loses_layout);
}

#[test]
fn headers_are_kept_or_in_conflict() {
    let base = "#cloud-config\na: 1\nb: 1\n";
    let new = "## template: jinja\n#cloud-config\na: {{ x }}\nb: 1\n";
    assert_eq!(
        merged("f.yaml", [base, &format!("{base}c: 1\n"), new], None),
        (format!("{new}c: 1\n"), vec![])
    );
    let literal = format!("{base}c: docker ps --format '{{{{.ID}}}}'\n");
    assert!(merged("f.yaml", [base, &literal, new], None).1[0].contains("Jinja"));
    for bad in [
        "a: 1\n",
        "# mine\n#cloud-config\n",
        "\u{feff}#cloud-config\n",
    ] {
        let error = check_edit("f.yaml", base.as_bytes(), bad.as_bytes()).unwrap_err();
        assert!(error.to_string().contains("cloud-init would ignore it"));
    }
    for (bad, problem) in [
        (format!("{new}c: [\n"), "not valid YAML"),
        (format!("{new}---\nc: 1\n"), "second document"),
        (new.replace("#cloud-config\n", ""), "would ignore it"),
        (new.replace("## template: jinja\n", ""), "would not run"),
    ] {
        let error = check_edit("f.yaml", new.as_bytes(), bad.as_bytes()).unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
    }
    let twice = [
        new,
        &format!("{new}c: 1\n"),
        &new.replace("a: ", "c: 2\na: "),
    ];
    assert_eq!(
        merged("f.yaml", twice, None).1,
        ["the merged text would not parse"]
    );
    let marked = b"a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> other\n";
    assert!(
        check_edit("f.sh", b"a\n", marked)
            .unwrap_err()
            .to_string()
            .starts_with("f.sh:2: there is an unresolved git")
    );
}

#[test]
fn converted_line_ends_are_put_back() {
    let base = "Header: 1\r\n\r\n#!/bin/sh\n\nold\n";
    let new = base.replace("old", "new");
    let edited = "Header: 1\n\n#!/bin/sh\nmine\n\nold\n";
    for mine in [edited.into(), edited.replace('\n', "\r\n")] {
        let (text, conflicts) = merged("f.mime", [base, &mine, &new], None);
        assert_eq!(
            (text.as_str(), conflicts),
            ("Header: 1\r\n\r\n#!/bin/sh\nmine\n\nnew\n", vec![])
        );
    }
    assert_eq!(
        merged("f.sh", ["a\n", "a\nb\r\n", "a\n"], None).0,
        "a\nb\r\n"
    );
}

/// Returns a strategy for small nested maps, with strings that YAML must quote or write as blocks.
fn any_map() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(json!(1)),
        Just(json!("no")),
        Just(json!("a: b")),
        Just(json!("x\ny\n")),
        Just(json!(""))
    ];
    let map =
        |inner| prop::collection::btree_map("[a-c]|name", inner, 0..4).prop_map(|map| json!(map));
    map(leaf
        .prop_recursive(3, 12, 3, move |inner| {
            prop_oneof![
                map(inner.clone()),
                prop::collection::vec(inner, 0..3).prop_map(Value::from)
            ]
        })
        .boxed())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_line_merge_takes_either_side_alone_and_both_when_apart(a in "[ab\r\n]{0,12}", b in "[ab\r\n]{0,12}") {
        let merge = |sides: [&str; 3]| {
            let [base, mine, new] = sides.map(str::as_bytes);
            String::from_utf8(lines::merge(base, mine, new, None, &mut Vec::new())).unwrap()
        };
        prop_assert_eq!(&merge([&a, &a, &b]), &b);
        prop_assert_eq!(&merge([&a, &b, &a]), &b);
        let around = |top: &str, bottom: &str| format!("{top}\nx\ny\n{}", bottom.replace('a', "c").replace('\n', "d\n") + "e");
        prop_assert_eq!(merge([&around("", ""), &around(&a, ""), &around("", &b)]), around(&a, &b));
        let restored = restore(a.as_bytes(), b.as_bytes());
        prop_assert!(are_alike(&restored, a.as_bytes()));
    }

    #[test]
    fn any_generated_change_keeps_the_users_comments(base in any_map(), new in any_map()) {
        let [base, new] = [base, new].map(|value| json!({"spec": value, "z": 1}));
        let [base_text, new_text] = [&base, &new].map(|value| yaml::to_string(value).unwrap());
        let mine = format!("mine: 1 # first\n{}", base_text.replace("z: 1", "z: 1 # last"));
        let (text, conflicts) = merged("f.yaml", [&base_text, &mine, &new_text], None);
        prop_assert!(conflicts.is_empty());
        prop_assert_eq!(&yaml::documents(&text).unwrap()[0]["spec"], &new["spec"]);
        prop_assert!(text.contains("# first") && text.contains("# last"), "{}\n=>\n{}", mine, new_text);
    }

    #[test]
    fn any_edit_that_parses_takes_the_generated_change(
        noise in "([ \n:#'\"é|>&*!{}\\[\\],?a-]|<<: |---\n|: |\n  |b: |&x |\\*x){0,14}", at in 0..30usize, new in any_map(),
    ) {
        let base = "a:\n  b: 1\n  c:\n  - 2\nb: [x, y]\n";
        let mine = format!("{}{noise}{}", &base[..at], &base[at..]);
        let new = yaml::to_string(&new).unwrap();
        let result = merge_file("f.yaml", base.as_bytes(), mine.as_bytes(), new.as_bytes(), Some(Prefer::Generated));
        prop_assert_eq!(result.is_ok(), Format::Yaml.parse(mine.as_bytes()).is_ok());
        if let Ok(result) = result {
            prop_assert!(result.conflicts.is_empty());
            // No value of `c` is in the base, so the generator's is new, and wins.
            let (merged, wanted) = (Format::Yaml.parse(&result.bytes).unwrap(), yaml::documents(&new).unwrap());
            if merged.len() == 1 && yaml::documents(&mine).unwrap().len() == 1 && wanted[0]["c"].is_string() {
                prop_assert_eq!(&merged[0]["c"], &wanted[0]["c"]);
            }
        }
    }
}
