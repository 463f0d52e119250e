//! The list, the question and the report of `rotate`.

use crate::support::*;

#[test]
fn the_list_has_names_that_can_be_rotated_and_their_expiry() {
    let dir = Dir::kubernetes("");
    dir.ok("create user-data");
    let table = dir.ok("rotate --list").out;
    let rows = Vec::from_iter(
        table
            .lines()
            .map(|row| Vec::from_iter(row.split_whitespace())),
    );
    assert_eq!(rows[0], ["NAME", "KIND", "EXPIRES"]);
    assert!(
        rows.contains(&vec!["admin", "certificate", "2031-01-01T00:00:00Z"]),
        "{table}"
    );
    assert!(
        rows.contains(&vec!["bootstrap-token", "token", "-"]),
        "{table}"
    );
    for row in &rows[1..] {
        dir.ok(&format!("rotate --dry-run {}", row[0]));
    }
}

#[test]
fn the_list_has_the_cas_in_the_pki_folder() {
    let dir = Dir::kubernetes("pki: {folder: pki}");
    dir.ok("create pki");
    assert_eq!(
        dir.ok("rotate --list")
            .out
            .matches("CA in pki.folder  20")
            .count(),
        3
    );
}

#[test]
fn rotate_all_asks_only_on_a_terminal() {
    let dir = Dir::kubernetes("");
    dir.ok("create user-data");
    let replaces = |script: &str| {
        let before = dir.read(SECRETS);
        let printed = dir.shell(script);
        (printed.contains("[y/N]"), dir.read(SECRETS) != before)
    };
    let on_terminal = |answer: &str, flags: &str| {
        replaces(&format!(
            "echo {answer} | script -qec \"$installer rotate --all {flags}\" /dev/null || true"
        ))
    };
    assert_eq!(on_terminal("n", ""), (true, false));
    assert_eq!(on_terminal("y", ""), (true, true));
    assert_eq!(on_terminal("n", "--yes"), (false, true));
    assert_eq!(replaces("$installer rotate --all 2>&1"), (false, true));
}

#[test]
fn the_report_ends_with_the_next_step_and_does_not_contradict_itself() {
    let dir = Dir::kubernetes("");
    dir.ok("create manifests");
    let printed = dir.shell("$installer rotate --all 2>&1");
    assert!(
        printed.contains("Replaced: ") && !printed.contains("Nothing changed"),
        "{printed}"
    );
    assert!(
        printed.lines().last().unwrap().starts_with("Next:"),
        "{printed}"
    );
}
