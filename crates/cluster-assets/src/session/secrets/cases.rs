//! Table-driven tests of which texts count as secret: in diffs, in messages, and for git's ignore
//! rules.

use super::{censor::Censor, changes::Secrecy, patterns::has_bootstrap_token, traces};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

/// Returns a [`Censor`] whose secrets are a pull secret, a proxy URL with a password, a bootstrap
/// token and two weak passwords.
fn censor() -> Censor {
    let login = BASE64_STANDARD.encode("robot:Tr0ub4dor");
    let pull_secret = json!({"auths": {"quay.io": {"auth": login, "email": "ops@example.com"}}});
    Censor::of_values(vec![json!([
        pull_secret.to_string(),
        "http://me:s3%21cr3t@proxy:3128",
        "k3j9x1.q8w7e6r5t4y3u2i1",
        "winter",
        "abc",
    ])])
}

/// How strictly a text is treated as secret. Each level after `Public` adds to the one before it.
#[derive(Debug, PartialEq)]
enum Level {
    /// The text is not secret, and is printed.
    Public,
    /// The text looks like a secret, and is hidden where it is a value in a diff.
    Suspected,
    /// The text holds a known secret, and is hidden in a diff's field paths as well as in its
    /// values.
    Known,
    /// The text certainly holds a secret: it is hidden, and git is told to ignore a file that holds
    /// it.
    Certain,
}
use Level::*;

#[test]
fn each_text_is_as_secret_as_its_evidence() {
    let base64 = |text: &str| BASE64_STANDARD.encode(text);
    let digest = format!("quay.io/a/b@sha256:{}", "ab12".repeat(16));
    let cases = [
        ("replicas: 3", Public),
        ("ops@example.com", Public),
        ("abcdef", Public),
        (&digest, Public),
        ("run abc now", Suspected),
        ("db_password: x", Suspected),
        ("certificateKey", Suspected),
        ("curl -u admin", Suspected),
        ("https://bob@git.example.com/", Suspected),
        ("Zm9vYmFyMTIzNDU2Nzg5MEFCQ0RFRg", Suspected),
        (&"0123456789abcdef".repeat(2), Suspected),
        (&base64("my token is x"), Suspected),
        ("the winter release", Known),
        ("echo Tr0ub4dor", Certain),
        ("echo s3!cr3t", Certain),
        ("echo s3%21cr3t", Certain),
        ("q8w7e6r5t4y3u2i1", Certain),
        (&base64("x=Tr0ub4dor"), Certain),
        (&base64(&base64("x=Tr0ub4dor")), Certain),
        (&hex::encode("Tr0ub4dor"), Certain),
        ("54 72 30 75 62 34 64 6f 72", Certain),
    ];
    let censor = censor();
    for (text, expected) in cases {
        let found = [
            censor.may_be_secret(text),
            censor.holds_a_known_secret(text),
            censor.certainly_holds_a_secret(text),
        ];
        let level = match found {
            [false, false, false] => Public,
            [true, false, false] => Suspected,
            [true, true, false] => Known,
            [true, true, true] => Certain,
            _ => panic!("the levels of {text} are not nested: {found:?}"),
        };
        assert_eq!(level, expected, "{text}");
    }
}

#[test]
fn only_the_known_secrets_are_cut_out_of_a_message() {
    let hidden = censor().hide_in("data.Tr0ub4dor and token abc");
    assert_eq!(hidden, "data.(secret) and token (secret)");
}

#[test]
fn a_changed_value_is_shown_unless_it_may_be_secret() {
    const NOTE: &str = "(not shown: it may be secret)";
    // The file's new text, and the added lines that are shown. `None` hides the whole value.
    let cases: [(&str, Option<&[&str]>); 9] = [
        ("replicas: 3", Some(&["3"])),
        ("data: {a: b}", Some(&["b"])),
        ("password: b", None),
        ("auth: b", None),
        ("data: {a: b} # of a Secret", None),
        ("env: [{name: TOKEN, value: b}]", None),
        ("text: \"a\\n-----BEGIN PRIVATE KEY-----\"", None),
        (
            "text: \"one\\ntoken:\\nb\\ntwo\"",
            Some(&["one", NOTE, NOTE, "two"]),
        ),
        (
            "text: \"Tr0ub4dor\\n  a\\n  b\\ntwo\"",
            Some(&[NOTE, NOTE, NOTE, "two"]),
        ),
    ];
    for (text, expected) in cases {
        let new = format!("kind: A\n{text}\n");
        let changes = censor().changes_in("a.yaml", Secrecy::Public, b"kind: A\n", new.as_bytes());
        let change = changes.last().unwrap();
        let lines = change.lines.as_ref();
        let shown = lines.map(|lines| Vec::from_iter(lines.iter().map(|line| line.text.as_str())));
        assert_eq!(shown.as_deref(), expected, "{text}");
    }
}

#[test]
fn an_alias_or_a_secret_file_hides_a_harmless_value() {
    let hidden = |secrecy, new: &str| -> Vec<bool> {
        let changes = censor().changes_in("a.yaml", secrecy, b"kind: A\n", new.as_bytes());
        changes
            .iter()
            .map(|change| change.lines.is_none())
            .collect()
    };
    assert_eq!(
        hidden(Secrecy::Public, "kind: A\npassword: &p b\nz: *p\n"),
        [true, true]
    );
    assert_eq!(hidden(Secrecy::Public, "kind: A\nz: b\n"), [false]);
    assert_eq!(hidden(Secrecy::Secret, "kind: A\nz: b\n"), [true]);
}

#[test]
fn a_bootstrap_token_needs_its_form_and_its_name() {
    assert!(has_bootstrap_token("token: a1b2c3.0a1b2c3d4e5f6g7h"));
    assert!(!has_bootstrap_token("host: a1b2c3.0a1b2c3d4e5f6g7h"));
    assert!(!has_bootstrap_token("token: abcdef.0123456789abcdef"));
    assert!(!has_bootstrap_token("token: a1b2c3.0a1b"));
}

#[test]
fn an_encrypted_value_is_traced_in_base64_at_any_offset() {
    let traces = traces::of("\"correct horse battery\"\n");
    for prefix in ["", "a", "ab"] {
        let encoded = BASE64_STANDARD.encode(format!("{prefix}correct horse battery!"));
        assert!(
            traces.iter().any(|trace| encoded.contains(trace)),
            "{encoded}"
        );
    }
    assert!(traces::of("a'b'c'short").is_empty());
}
