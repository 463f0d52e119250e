//! `explain`, for fields, warnings and errors.

use crate::support::*;
use std::collections::BTreeSet;

#[test]
fn a_nested_field_is_found_by_the_end_of_its_path() {
    let dir = Dir::empty();
    assert!(
        dir.ok("explain vip")
            .out
            .starts_with("kubernetes.vip <IP address>\n")
    );
    let hosts = dir.ok("explain hosts").out;
    for path in [
        "compute.hosts",
        "controlPlane.hosts",
        "platform.baremetal.hosts",
    ] {
        assert!(hosts.contains(&format!("\n  {path}")), "{hosts}");
    }
    assert!(dir.ok("explain node.os").out.contains("compute.node.os"));
    dir.refuses(
        3,
        "explain bootstrapTokn",
        &["did you mean bootstrapToken?"],
    );
    dir.refuses(
        3,
        "explain kubernetes.hosts",
        &["kubernetes has no field hosts"],
    );
}

#[test]
fn recursive_lists_the_fields_at_every_depth() {
    let dir = Dir::empty();
    let nested = "\n    hostPrefix <integer>\n";
    assert!(
        dir.ok("explain --recursive networking")
            .out
            .contains(nested)
    );
    assert!(!dir.ok("explain networking").out.contains(nested));
}

#[test]
fn every_name_that_the_code_gives_an_error_is_explained() {
    let naming = regex_lite::Regex::new(r#"\.named\("([a-z-]+)"\)"#).unwrap();
    let mut names = BTreeSet::from(["invalid-input", "invalid-config"].map(String::from));
    for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/..")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            let code = std::fs::read_to_string(path).unwrap();
            names.extend(naming.captures_iter(&code).map(|found| found[1].to_owned()));
        }
    }
    assert!(names.contains("conflict") && names.contains("syntax"));
    let dir = Dir::empty();
    for name in names {
        let text = dir.ok(&format!("explain {name}")).out;
        let kinds = [format!("{name} <error>"), format!("{name} <warning>")];
        assert!(kinds.iter().any(|kind| text.starts_with(kind)), "{text}");
    }
}
