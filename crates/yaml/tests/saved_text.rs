//! Tests the tabs, line ends and other characters that editors and pasting leave in a file.

use serde_json::Value;

/// YAML with a tab, and the line at which PyYAML 6.0 and kubectl 1.32 each fail, if they do.
const TABS: &[(&str, Option<usize>, Option<usize>)] = &[
    ("a: b\t# c\n", Some(1), None),
    ("a:\t\n", Some(1), None),
    ("a:\tb\n", Some(1), None),
    ("a: b\tc\n", Some(1), None),
    ("a: b#c\td\n", Some(1), None),
    ("a: \"b\"\t\n", Some(1), None),
    ("a: |\t# c\n  b\n", Some(1), None),
    ("a: [\n  \tb\n  ]\n", Some(2), None),
    ("a: b\n  \t\nc: d\n", Some(2), None),
    ("a: \"b\"\n  \t\nc: d\n", Some(2), Some(2)),
    ("a: éé\n\t\nc: d\n", Some(2), Some(2)),
    ("a: b\n\t# c\nc: d\n", Some(2), Some(2)),
    ("a: b\n\t", Some(2), Some(2)),
    ("a:\n-\tb\n", Some(2), Some(2)),
    ("a: |\n  b\nc: d\n\t\n", Some(4), Some(4)),
    ("a: |\n  \tb\n", None, Some(2)),
    ("a: |2\n  \tb\n", None, None),
    ("a: |\n  é\n  \tc\t\n  \t\n# d\te\nf: g\n", None, None),
    ("a: |\n  b\n  \t", None, None),
    ("a: >\n  b\n  \tc\n", None, None),
    ("a: | # c\td\n  b\n", None, None),
    ("# a\tb\na: 'b\tc' # d\te\n", None, None),
    ("a: \"b\n  \tc\"\n", None, None),
];

/// Returns the message with which parsing `text` fails.
fn error(text: &str) -> String {
    yaml::documents(text).unwrap_err().to_string()
}

#[test]
fn a_tab_is_rejected_only_where_its_reader_fails() {
    let line = |result: Result<(), yaml::Error>| result.err().map(|error| error.line);
    for (text, cloud_init, kubernetes) in TABS {
        let found = (
            line(yaml::check_tabs_for_cloud_init(text)),
            line(yaml::check_tabs_for_kubernetes(text)),
        );
        assert_eq!(found, (*cloud_init, *kubernetes), "{text:?}");
    }
    assert!(yaml::check_tabs_for_kubernetes("\t{\n\t\"a\": 1\n}\n\t\n").is_ok());
}

#[test]
fn a_carriage_return_is_a_line_end_only_if_the_first_line_has_one() {
    assert_eq!(yaml::decode(b"a\rb\r\nc\r").unwrap(), "a\nb\nc\n");
    assert_eq!(yaml::decode(b"a\r").unwrap(), "a\n");
    assert_eq!(
        yaml::decode(b"a\r\ntr -d '\r'\n").unwrap(),
        "a\ntr -d '\r'\n"
    );
    assert_eq!(yaml::decode(b"a\rb\r\xff").unwrap_err().line, 3);
}

#[test]
fn indentation_with_non_breaking_spaces_is_named() {
    for text in [
        "a:\n\u{a0}\u{a0}name: b\nc:\n\u{a0}\u{a0}name: d\n",
        "a:\n \u{a0}b: c\n",
        "a:\n-\u{a0}b: c\n",
    ] {
        assert!(error(text).starts_with("line 2: this line is indented with non-breaking"));
        assert_eq!(yaml::tree(text).unwrap_err().to_string(), error(text));
    }
    assert!(yaml::documents("a: |\n  \u{a0}b\n'\u{a0}c': d\u{a0}e\nf: \u{a0}g\n").is_ok());
}

#[test]
fn a_duplicate_section_is_to_be_merged() {
    assert!(error("a:\n- b\na: # more\n- c\n").ends_with("merge the two sections into one"));
    assert!(error("a: {b: 1}\na: &x\n  c: 1\n").ends_with("merge the two sections into one"));
    assert!(error("a: 1\na: 2\nb: [c]\n").ends_with("keep one of the two"));
}

#[test]
fn an_indented_document_marker_is_named() {
    for (text, line) in [
        ("  a:\n    b: c\n  ---\n  a: d\n", 3),
        ("  a: b\n  ---\n\n  # c\n  a: d\n", 2),
        ("  ---\n  a: b\n", 1),
    ] {
        let message = error(text);
        assert!(
            message.starts_with(&format!("line {line}: `---`")),
            "{message}"
        );
    }
}

#[test]
fn errors_in_json_have_their_cause_and_line() {
    for (text, expected) in [
        ("{\n\"é\": 1,\n}", "line 2: not valid JSON: a comma follows"),
        ("{\"a\": [1,]}", "line 1: not valid JSON: a comma follows"),
        (
            "{\n\"é\": “b”}",
            "line 2: not valid JSON: this line has curly",
        ),
        (
            "{\n\u{a0}\"a\": 1}",
            "line 2: not valid JSON: this line has a non-",
        ),
        (
            "{\"a\": \"“\" 1}",
            "line 1: not valid JSON: expected `,` or `}`;",
        ),
    ] {
        let error = serde_json::from_str::<Value>(text).unwrap_err();
        let message = yaml::json_error(text, &error).to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}
