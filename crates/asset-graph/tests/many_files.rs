//! Tests writing and regenerating an asset with many files, while the user edits some of them or
//! blocks their paths.

use asset_graph::{Access, Asset, Edit, Files, Graph, Outcome, Request, Result, Store, register};
use std::{fs, path::Path, process::Command};

const FILES: usize = 600;

/// A test asset that writes [`FILES`] files, each with the given text. It doubles as the config
/// from which the graph is built.
#[derive(Clone, Hash)]
struct Many(&'static str);

impl Asset for Many {
    type Plan = Many;
    type Output = Files;
    type Parents = ();

    fn name(&self) -> String {
        "many".into()
    }

    fn parents(&self, _: &Many) {}

    fn generate(&self, (): ()) -> Result<Files> {
        let mut files = Files::new();
        for index in 0..FILES {
            files = files.with(format!("out/{index:03}"), self.0);
        }
        Ok(files)
    }
}

register!("many", |plan: Many| [plan.clone()]);

/// Generates [`FILES`] files with `text` for `dir`, and returns the store and the outcome without
/// writing anything.
fn run(dir: &Path, text: &'static str) -> Result<(Store, Outcome)> {
    let store = Store::open(dir, None, Access::Write)?;
    let request = Request::default();
    let outcome = store.run(&Graph::plan(&Many(text), &["many"])?, &request, &|_| ())?;
    Ok((store, outcome))
}

/// Generates [`FILES`] files with `text`, and writes them to `dir`.
fn create(dir: &Path, text: &'static str) -> Outcome {
    let (store, outcome) = run(dir, text).unwrap();
    store.commit(&outcome).unwrap();
    outcome
}

/// Returns the names of the files in `folder` whose content is not `text`.
fn others(folder: &Path, text: &str) -> Vec<String> {
    let entries = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap()));
    assert_eq!(entries.len(), FILES);
    entries
        .iter()
        .filter(|entry| fs::read(entry.path()).unwrap() != text.as_bytes())
        .map(|entry| entry.file_name().display().to_string())
        .collect()
}

#[test]
fn a_file_edited_during_the_run_keeps_its_edit_and_its_base() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    create(dir, "old");
    let (store, outcome) = run(dir, "new").unwrap();
    fs::write(dir.join("out/300"), "mod").unwrap();
    let error = store.commit(&outcome).unwrap_err().to_string();
    assert!(error.contains("out/300 changed during the run"), "{error}");
    assert_eq!(others(&dir.join("out"), "new"), ["300"]);
    assert_eq!(others(&dir.join("state/base/out"), "new"), ["300"]);
    assert_eq!(fs::read(dir.join("out/300")).unwrap(), b"mod");
}

#[test]
fn a_base_that_cannot_be_replaced_fails_the_commit_and_the_next_run_completes_it() {
    let dir = tempfile::tempdir().unwrap();
    let dir = dir.path();
    let (store, outcome) = run(dir, "new").unwrap();
    let obstacle = dir.join("state/base/out/300");
    fs::create_dir_all(&obstacle).unwrap();
    let error = store.commit(&outcome).unwrap_err().to_string();
    assert!(error.contains("state/base/out/300"), "{error}");

    let written = |folder: &str| {
        let exists = |index: &usize| dir.join(format!("{folder}/{index:03}")).is_file();
        (0..FILES).filter(exists).count()
    };
    assert_eq!(
        written("out"),
        written("state/base/out") + 1,
        "each base follows its file at once"
    );
    assert!(!dir.join("state/lock.json").exists());

    fs::remove_dir(obstacle).unwrap();
    fs::write(dir.join("out/100"), "mod").unwrap();
    create(dir, "new");
    assert_eq!(others(&dir.join("out"), "new"), ["100"]);
    assert!(others(&dir.join("state/base/out"), "new").is_empty());
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let dir = tempfile::tempdir().unwrap();
    create(dir.path(), "old");
    let path = dir.path().join("out/007");
    let time = path.metadata().unwrap().modified().unwrap();
    fs::write(&path, "mod").unwrap();
    fs::File::open(&path).unwrap().set_modified(time).unwrap();
    assert_eq!(create(dir.path(), "old").files[7].edit, Edit::Edited);
}

#[test]
fn a_pipe_in_the_place_of_a_generated_file_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    create(dir.path(), "old");
    let path = dir.path().join("out/007");
    fs::remove_file(&path).unwrap();
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
    let error = run(dir.path(), "old").err().unwrap().to_string();
    assert!(error.contains("is a pipe or a device"), "{error}");
}
