//! Tests what happens when the user changes a directory between a crash and the next run.

use super::{DOCUMENTS, Plan, run, snapshot};
use crate::{disk::faults::Fault, run::request::Request};
use std::{fs, path::Path};

/// Changes the config from the default to `plan`, and crashes that run at each disk write in turn.
/// After each crash, calls `check` with the directory and with a function that returns a file's
/// content from before the run.
fn after_each_crash(plan: &Plan, check: impl Fn(&Path, &dyn Fn(&str) -> Vec<u8>)) {
    for changes in 0.. {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path();
        run(dir, &Plan::default(), &Request::default()).unwrap();
        let before = snapshot(dir);
        let (result, _) = Fault::Crash(changes).during(dir, || run(dir, plan, &Request::default()));
        if result.is_ok() {
            return assert!(changes > 10);
        }
        check(dir, &|path| before[path].clone());
    }
}

/// Returns a test config that changes the first of the [`DOCUMENTS`] and turns off the third.
fn changed_plan() -> Plan {
    Plan {
        values: [1, 0, 0],
        without_optional: true,
        now: 0,
    }
}

#[test]
fn a_file_that_is_restored_after_a_crash_stays_or_is_backed_up() {
    after_each_crash(&changed_plan(), |dir, before| {
        let mut restored = vec![DOCUMENTS[0], DOCUMENTS[2]];
        restored.retain(|path| fs::read(dir.join(path)).ok() != Some(before(path)));
        for path in &restored {
            fs::write(dir.join(path), before(path)).unwrap();
        }
        run(dir, &changed_plan(), &Request::default()).unwrap();
        let files = snapshot(dir);
        for path in restored {
            let is_copy = |(found, bytes): (&String, &Vec<u8>)| {
                found.ends_with(path) && !found.starts_with("state/base") && *bytes == before(path)
            };
            assert!(files.iter().any(is_copy), "{path} is lost");
        }
    });
}

#[test]
fn a_dropped_file_goes_even_if_the_bases_are_deleted_after_a_crash() {
    let plan = Plan {
        without_optional: true,
        ..Plan::default()
    };
    after_each_crash(&plan, |dir, _| {
        if dir.join("state/journal.json").exists() {
            fs::remove_dir_all(dir.join("state/base")).unwrap();
            run(dir, &plan, &Request::default()).unwrap();
            assert!(!dir.join(DOCUMENTS[2]).exists());
        }
    });
}
