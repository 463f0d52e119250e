//! Tests a first run that imports another program's keys, and the user's edits and deletions of its
//! files.

use super::{DOCUMENTS, Plan, parse, run, snapshot};
use crate::{
    disk::faults::Fault,
    error::Result,
    graph::dag::Graph,
    run::request::Request,
    sides::Prefer,
    store::{directory::Store, locking::Access},
};
use std::path::Path;

/// The value of the key that the tests import, as if another program had generated it.
const KEY: u64 = u64::MAX;

/// Imports a key, an edited file, an added file and a deletion into `dir`, or completes an
/// interrupted import.
fn import(dir: &Path) -> Result<()> {
    let mut store = Store::open(dir, None, Access::Write)?;
    if store.has_identity() && store.was_interrupted() {
        store.recover()?;
        return run(dir, &Plan::default(), &Request::default());
    }
    let files = [
        (DOCUMENTS[0], "value: 0\nmine: 7\n"),
        ("open/added.yaml", "added: 1\n"),
        ("config.yaml", "name: theirs\n"),
    ];
    store.supply(files.map(|(path, text)| (path.into(), text.into())).into())?;
    let request = Request {
        inherited: [("key".into(), KEY.into())].into(),
        deleted: vec![DOCUMENTS[2].into()],
        taken_over: [DOCUMENTS[0].into()].into(),
        prefer: Some(Prefer::Mine),
        ..Request::default()
    };
    let graph = Graph::plan(&Plan::default(), &["bundle"])?;
    let outcome = store.run(&graph, &request, &|_| ())?;
    store.commit(&outcome).map(drop)
}

/// Runs the engine in `dir` again, and asserts that the imported key, edit, added files and
/// deletion have all survived.
fn assert_is_imported(dir: &Path) {
    run(dir, &Plan::default(), &Request::default()).unwrap();
    let files = snapshot(dir);
    let bundle = parse(&files["bundle.json"]);
    assert_eq!(bundle[DOCUMENTS[0]]["mine"], 7);
    assert_eq!(bundle[DOCUMENTS[1]]["key"], KEY);
    assert_eq!(bundle["open/added.yaml"]["added"], 1);
    assert!(bundle[DOCUMENTS[2]].is_null());
    assert_eq!(files["config.yaml"], b"name: theirs\n");
}

#[test]
fn an_import_that_meets_any_fault_leaves_nothing_or_is_completed() {
    for fault_after in [Fault::Crash, Fault::Error] {
        for calls in 0.. {
            let scratch = tempfile::tempdir().unwrap();
            let (dir, fault) = (scratch.path(), fault_after(calls));
            let (result, met_fault) = fault.during(dir, || import(dir));
            if let Err(error) = result {
                let is_undone = matches!(fault, Fault::Error(_))
                    && !error.to_string().contains("run the same command again");
                assert!(!is_undone || snapshot(dir).is_empty(), "{error}");
                import(dir).unwrap();
            }
            assert_is_imported(dir);
            if !met_fault {
                assert!(calls > 10);
                break;
            }
        }
    }
}
