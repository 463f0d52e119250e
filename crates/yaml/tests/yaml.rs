//! Tests reading and writing through the crate's public items.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

/// Returns the message with which parsing `text` fails.
fn error(text: &str) -> String {
    yaml::documents(text).unwrap_err().to_string()
}

#[test]
fn scalars_keep_the_text_that_was_typed() {
    let text = "# é\na: 1.30\nb: &x yes\nc: *x\nd: [010, 1e3, '7', 123456789012345678901234567890]\ne: 1e999\n---\n";
    let expected = json!({"a": "1.30", "b": "yes", "c": "yes", "e": "1e999",
        "d": ["010", "1e3", "7", "123456789012345678901234567890"]});
    assert_eq!(yaml::tree(text).unwrap().as_typed(), expected);
}

#[test]
fn chained_merge_keys_and_tab_indented_json_are_read() {
    let merged = yaml::tree("a: &a {x: 1}\nb: &b {<<: *a, y: 2}\nc: {<<: *b, x: 3}\n")
        .unwrap()
        .value();
    assert_eq!(merged["c"], json!({"x": 3, "y": 2}));
    assert_eq!(
        yaml::tree("{\n\t\"a\": {\n\t\t\"b\":\t[\n\t\t\t1\n\t\t]\n\t}\n}")
            .unwrap()
            .value(),
        json!({"a": {"b": [1]}})
    );
}

#[test]
fn common_mistakes_are_named_with_their_line() {
    assert!(error("a:\n\tb: 1\n").starts_with("line 2: YAML cannot be indented with tabs"));
    assert!(error("a:\n  c: 1\n\tb: 1\n").starts_with("line 3: YAML cannot be indented with tabs"));
    assert!(error("a: 1\nb: “x”\n").starts_with("line 2: curly quotes"));
    assert!(error("a: 1\nb: ‘{\"a\": 1}’\n").starts_with("line 2: curly quotes"));
    assert!(error("a: 1\na: 2\n").starts_with("line 2: duplicate key `a`"));
    assert!(yaml::documents("a: '“x”'\nb: |-\n  “x”\nc: it’s\n").is_ok());
    assert!(!error("a: [hunter2\nb: hunter2: x\n").contains("hunter2"));
}

#[test]
fn limits_refuse_deep_nesting_and_alias_bombs() {
    assert!(error(&format!("{}{}", "[".repeat(100), "]".repeat(100))).contains("64 levels"));
    let bomb: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    assert!(error(&format!("a0: &a0 [x]\n{bomb}")).contains("alias"));
    assert!(
        yaml::read_limited(std::io::repeat(0))
            .unwrap_err()
            .to_string()
            .contains("64 MiB")
    );
    assert!(yaml::documents(&format!("a:\n{}  b: 1\n", "  # note\n".repeat(500))).is_ok());
}

#[test]
fn documents_are_split_as_text() {
    let parts = yaml::split("# top\n---\na: |\n  ---\n--- # two\nb: 1\n...\nc: 1");
    assert_eq!(
        parts,
        [
            (1, "# top\n---\na: |\n  ---\n"),
            (5, "--- # two\nb: 1\n...\n"),
            (8, "c: 1")
        ]
    );
}

#[test]
fn writing_quotes_what_yaml_1_1_would_misread_and_folds_nothing() {
    for text in ["no", "on", "y", "1_000", "12:30", "0644", "", "2026-01-01"] {
        assert_ne!(
            yaml::to_string(&json!([text])).unwrap().trim(),
            format!("- {text}").trim()
        );
    }
    let long = "word ".repeat(60) + "end";
    assert_eq!(
        yaml::to_string(&json!({"a": [{"b": long}]})).unwrap(),
        format!("a:\n- b: {long}\n")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_written_so_that_another_parser_reads_it_back(text in "[ a:#'\"\\\\\n\r\t\u{85}\u{2028}\u{feff}é|>&*!%@`{\\[,?-]{0,12}") {
        let value = json!({"key": [{"inner": text}, text], text.clone(): text});
        let written = yaml::to_string(&value).unwrap();
        prop_assert_eq!(serde_yaml::from_str::<serde_json::Value>(&written).unwrap(), value, "{}", written);
    }

    #[test]
    fn any_text_is_read_or_refused_at_a_line(text in "([ \n\t:#'\"é“|>&*!%{}\\[\\],?a1-]|<<|---|: |\n  ){0,30}") {
        for result in [yaml::documents(&text).map(drop), yaml::tree(&text).map(drop)] {
            prop_assert!(result.err().is_none_or(|error| error.line >= 1));
        }
        prop_assert_eq!(yaml::split(&text).into_iter().map(|(_, part)| part).collect::<String>(), text);
    }
}

#[test]
fn ambiguous_scalars_are_written_as_they_were_typed() {
    let typed =
        "y, No, tRUE, ! 12, 1e3, 0644, 0x1F, 1_000, 12:30, 1.30, 2020-01-31, 89014103211118510720";
    let text = format!("a: [{typed}, 'y', 7, 10.0.0.1]\nb: !!binary |\n  H4sI\n  /w==\n2: 1\n");
    let frozen = yaml::freeze(&text);
    assert_eq!(frozen.lines().count(), text.lines().count());
    let value = &yaml::documents(&frozen).unwrap()[0];
    let items = typed.replace(", ", "\n- ");
    assert_eq!(
        yaml::thaw(&yaml::to_string(value).unwrap()),
        format!("2: 1\na:\n- {items}\n- \"y\"\n- 7\n- \"10.0.0.1\"\nb: !!binary H4sI/w==\n")
    );
    assert_eq!(yaml::thaw(&frozen), text.replace("|\n  H4sI\n  ", "H4sI"));
}

#[test]
fn ending_the_last_line_keeps_its_value() {
    for (text, ended) in [
        ("a: |\n  b |\n    c", "a: |-\n  b |\n    c\n"),
        ("- a: >2+ # b\r\n    c", "- a: >2- # b\r\n    c\r\n"),
        ("- a: |\n    b\n  c: d", "- a: |\n    b\n  c: d\n"),
        ("a:\n- |\n b", "a:\n- |-\n b\n"),
        ("a: |\n  b\n# c", "a: |\n  b\n# c\n"),
    ] {
        assert_eq!(yaml::end_last_line(text), ended);
    }
}
