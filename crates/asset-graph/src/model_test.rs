//! A model-based test of generating, merging and writing files. It simulates random user actions,
//! injects disk faults into the runs, and compares the output directory with a model of what the
//! user expects to find.

mod git;
mod import;
mod recovery;

use crate::{
    disk::faults::Fault,
    error::{Error, Result},
    graph::{
        asset::{Asset, Kind, Values},
        dag::Graph,
        files::Files,
        parents::{Added, Group},
        registry::register,
    },
    run::request::{Request, Rotate},
    sides::Prefer,
    store::{directory::Store, locking::Access},
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
};

/// The paths of the three files that the test generates. The second holds secrets, and the third
/// can be turned off in the config.
const DOCUMENTS: [&str; 3] = ["open/plain.yaml", "open/secret.yaml", "open/optional.yaml"];
/// How long a [`Lease`] is valid before it must be renewed, in ticks of the test's simulated clock.
const LIFE: u64 = 10;

/// The config of the test's graph.
#[derive(Debug, Clone, Default)]
struct Plan {
    /// The number to generate in the `value` field of each of the [`DOCUMENTS`].
    values: [u8; 3],
    without_optional: bool,
    /// The current time on the test's simulated clock.
    now: u64,
}

/// Implements `Asset` for a type, with an optional `Kind` after the type's name. The closures
/// return the asset's name, its parents, its output and, optionally, whether its stored output has
/// expired and must be generated again.
macro_rules! asset {
    ($type:ident $($kind:ident)?, $name:expr, $parents:ty: $plan:expr, $output:ty: $generate:expr $(, $renewal:expr)?) => {
        impl Asset for $type {
            type Plan = Plan;
            type Output = $output;
            type Parents = $parents;
            $(const KIND: Kind<$output> = Kind::$kind;)?
            fn name(&self) -> String { (($name) as fn(&Self) -> String)(self) }
            fn parents(&self, plan: &Plan) -> $parents { (($plan) as fn(&Self, &Plan) -> $parents)(self, plan) }
            fn generate(&self, parents: Values<'_, Self>) -> Result<$output> {
                Ok((($generate) as fn(&Self, Values<'_, Self>) -> $output)(self, parents))
            }
            $(fn renewal(&self, kept: &$output, _: Values<'_, Self>) -> Option<String> {
                (($renewal) as fn(&Self, &$output) -> bool)(self, kept).then(|| "old".into())
            })?
        }
    };
}

/// A counter that supplies the value of each new [`Key`], so that no two are equal.
static NEXT_KEY: AtomicU64 = AtomicU64::new(0);

/// A test asset that stands for a private key: it is stored in the secrets file and reused.
#[derive(Hash)]
struct Key;
asset!(Key IDENTITY, |_| "key".into(), (): |_, _| (), u64: |_, ()| NEXT_KEY.fetch_add(1, Ordering::Relaxed));

/// A test asset that expires and is renewed, like a certificate. Its field is the current time, and
/// its output is the time of issue.
#[derive(Hash)]
struct Lease(u64);
asset!(Lease RENEWABLE, |_| "lease".into(), (): |_, _| (), u64: |this, ()| this.0, |this, kept| this.0 >= kept + LIFE);

/// An asset that writes one of the [`DOCUMENTS`], given its index and its value.
#[derive(Hash)]
struct Document(usize, u8);
asset!(Document, |this| format!("document-{}", this.0), Option<(Key, Lease)>: |this, plan| (this.0 == 1).then_some((Key, Lease(plan.now))),
Files: |this, secret| {
    let text = yaml::to_string(&json!({"value": this.1, "key": secret.map(|parts| parts.0), "lease": secret.map(|parts| parts.1)}));
    Files::new().with_secret_if(secret.is_some(), DOCUMENTS[this.0], text.unwrap())
});

/// An asset that collects all documents and added files into one file.
#[derive(Hash)]
struct Bundle;
asset!(Bundle, |_| "bundle".into(), (Group<Files>, Added): |_, _| (Group::named("documents"), Added("open")),
Files: |_, (documents, added)| {
    let files = documents.into_iter().chain([added.files()]).flat_map(Files::iter);
    let parsed: BTreeMap<_, _> = files.map(|(path, bytes)| (path, parse(bytes))).collect();
    Files::new().with_secret("bundle.json", json!(parsed).to_string())
});

register!("documents", |plan: Plan| (0..3 - usize::from(
    plan.without_optional
))
    .map(|n| Document(n, plan.values[n])));
register!("bundle", |_plan: Plan| [Bundle]);

/// Returns the first document of a YAML or JSON file.
fn parse(bytes: &[u8]) -> Value {
    yaml::documents(&yaml::decode(bytes).unwrap())
        .unwrap()
        .remove(0)
}

/// Builds the `bundle` target in `dir` from the config `plan`, and writes the results to disk.
fn run(dir: &Path, plan: &Plan, request: &Request) -> Result<()> {
    let store = Store::open(dir, None, Access::Write)?;
    let outcome = store.run(&Graph::plan(plan, &["bundle"])?, request, &|_| ())?;
    store.commit(&outcome).map(drop)
}

/// Returns the content of every file below `dir`, by its relative path.
fn snapshot(dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(dir)
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file());
    files
        .map(|path| {
            (
                path.strip_prefix(dir).unwrap().display().to_string(),
                fs::read(&path).unwrap(),
            )
        })
        .collect()
}

/// Edits one top-level field of a document on disk, as a user would.
fn set_field(dir: &Path, path: &str, field: &str, value: u32) {
    let mut document = parse(&fs::read(dir.join(path)).unwrap());
    document[field] = value.into();
    fs::write(dir.join(path), yaml::to_string(&document).unwrap()).unwrap();
}

/// Something that the user does before a run. Each `usize` field is an index into [`DOCUMENTS`].
#[derive(Debug, Clone)]
enum UserAction {
    Configure(usize, u8),
    ToggleOptional,
    Edit(usize, &'static str),
    Add(u8),
    Delete(usize),
    Reset(usize),
    Wait(u64),
    DamageCache,
    Rotate,
}

/// One user action, and the circumstances of the run that follows it.
#[derive(Debug, Clone)]
struct Scenario {
    action: UserAction,
    /// The side that the user picks if the run has a conflict.
    prefer: Prefer,
    fault: Fault,
    /// Whether the user edits files between a failed run and the next.
    edit_after_crash: bool,
}

/// A real directory, and the model of what it should hold.
struct World {
    dir: tempfile::TempDir,
    plan: Plan,
    /// The values that the user has edited in, by index into [`DOCUMENTS`] and field name.
    edits: BTreeMap<(usize, &'static str), u32>,
    deleted: BTreeSet<usize>,
    added: BTreeSet<u8>,
    /// The value of [`Key`] that the secrets file must still hold. It is null before the first run
    /// and after a rotation, and then any value is accepted.
    key: Value,
    /// The number that the latest simulated edit wrote. Each edit writes a different number, so
    /// that it can be found in a backup.
    last_edit: u32,
}

impl World {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let (plan, edits, deleted, added) = Default::default();
        Self {
            dir,
            plan,
            edits,
            deleted,
            added,
            key: Value::Null,
            last_edit: 1000,
        }
    }

    /// Writes a new value into a field of a document, if the document exists.
    fn edit(&mut self, document: usize, field: &'static str) {
        if self.dir.path().join(DOCUMENTS[document]).exists() {
            self.last_edit += 1;
            set_field(self.dir.path(), DOCUMENTS[document], field, self.last_edit);
            self.edits.insert((document, field), self.last_edit);
        }
    }

    /// Performs the scenario's user action, runs the engine with the scenario's injected fault,
    /// runs it again to recover, and checks the directory. Returns whether the fault was triggered.
    fn take(&mut self, scenario: &Scenario) -> bool {
        let dir = &self.dir.path().to_owned();
        let mut request = Request::default();
        let mut conflicting: Vec<(usize, &str)> = Vec::new();
        let edits_of = |edits: &BTreeMap<(usize, &'static str), u32>, n| {
            edits.keys().copied().filter(|key| key.0 == n).collect()
        };
        let mut dropped: Vec<(usize, &str)> = Vec::new();
        match scenario.action {
            UserAction::Configure(n, value) => {
                let has_changed = std::mem::replace(&mut self.plan.values[n], value) != value;
                if has_changed && self.edits.contains_key(&(n, "value")) {
                    conflicting.push((n, "value"));
                }
            }
            UserAction::ToggleOptional => {
                self.plan.without_optional ^= true;
                conflicting = edits_of(&self.edits, 2);
            }
            UserAction::Edit(n, field) => self.edit(n, field),
            UserAction::Add(n) if dir.join("open").exists() => {
                fs::write(
                    dir.join(format!("open/added-{n}.yaml")),
                    format!("added: {n}\n"),
                )
                .unwrap();
                self.added.insert(n);
            }
            UserAction::Delete(n) if fs::remove_file(dir.join(DOCUMENTS[n])).is_ok() => {
                self.edits.retain(|key, _| key.0 != n);
                self.deleted.insert(n);
                if DOCUMENTS.iter().all(|path| !dir.join(path).exists()) {
                    self.deleted.clear();
                }
            }
            UserAction::Reset(n) if n < 2 || !self.plan.without_optional => {
                request.reset = vec![DOCUMENTS[n].into()];
                dropped = edits_of(&self.edits, n);
                self.deleted.remove(&n);
            }
            UserAction::Wait(time) => self.plan.now += time,
            UserAction::DamageCache => drop(fs::write(dir.join("state/cache.json"), "[\"0\",")),
            UserAction::Rotate => {
                (request.rotate, self.key) = (Rotate::Named(vec!["key".into()]), Value::Null)
            }
            _ => {}
        }

        if !conflicting.is_empty() {
            let before = snapshot(dir);
            assert!(matches!(
                run(dir, &self.plan, &request),
                Err(Error::Conflicts(_))
            ));
            assert_eq!(snapshot(dir), before, "a conflict changed the directory");
            let prefer = if matches!(scenario.action, UserAction::ToggleOptional) {
                Prefer::Generated
            } else {
                scenario.prefer
            };
            request.prefer = Some(prefer);
            dropped.extend(
                conflicting
                    .into_iter()
                    .filter(|_| prefer == Prefer::Generated),
            );
        }
        let dropped: Vec<u32> = dropped
            .iter()
            .filter_map(|key| self.edits.remove(key))
            .collect();

        let at_start = snapshot(dir);
        let (result, met_fault) = scenario
            .fault
            .during(dir, || run(dir, &self.plan, &request));
        if let Err(error) = &result {
            assert!(error.to_string().contains("injected"), "{error}");
            let before = snapshot(dir);
            if matches!(scenario.fault, Fault::Error(_))
                && !error.to_string().contains("run the same command again")
            {
                assert_eq!(before, at_start, "a failed run changed the directory");
            }
            let store = Store::open(dir, None, Access::Read).unwrap();
            store
                .run(
                    &Graph::plan(&self.plan, &["bundle"]).unwrap(),
                    &request,
                    &|_| (),
                )
                .unwrap()
                .check()
                .unwrap();
            drop(store);
            assert_eq!(snapshot(dir), before, "reading changed the directory");
            if scenario.edit_after_crash && request.reset.is_empty() {
                self.edit(0, "mine");
                self.edit(1, "mine");
            }
            // Inject a fault into the run that recovers, too, at an earlier point.
            let _ = scenario
                .fault
                .earlier()
                .during(dir, || run(dir, &self.plan, &request));
        } else if matches!(scenario.fault, Fault::Error(_)) {
            // A run that reports success in spite of an error must have done all its work.
            self.check(&dropped);
        }
        run(
            dir,
            &self.plan,
            &if result.is_err() {
                request
            } else {
                Request::default()
            },
        )
        .unwrap();
        self.check(&dropped);
        met_fault
    }

    /// Asserts that the directory matches the model, and that its documents and bundle equal those
    /// of a fresh directory with the same edits. `dropped` holds the edited values that the run
    /// discarded, and each must be in a file under `state/backup/`.
    fn check(&mut self, dropped: &[u32]) {
        let files = snapshot(self.dir.path());
        let bundle = parse(&files["bundle.json"]);
        for ((document, field), value) in &self.edits {
            assert_eq!(
                parse(&files[DOCUMENTS[*document]])[field],
                *value,
                "an edit is lost"
            );
            assert_eq!(
                bundle[DOCUMENTS[*document]][field], *value,
                "an edit did not reach the bundle"
            );
        }
        for value in dropped {
            let mut backups = files
                .iter()
                .filter(|(path, _)| path.starts_with("state/backup/"));
            assert!(
                backups
                    .any(|(_, bytes)| String::from_utf8_lossy(bytes)
                        .contains(&format!(": {value}\n"))),
                "no backup"
            );
        }
        let secrets = parse(&files["state/secrets.json"]);
        assert!(secrets["identity"]["lease"].as_u64().unwrap() + LIFE > self.plan.now);
        let key = secrets["identity"]["key"].clone();
        assert!(self.key.is_null() || self.key == key, "the key changed");
        self.key = key;
        assert!(
            !files.keys().any(|path| path.contains("journal")
                || path.ends_with(".installer-new") && !path.contains("backup")),
            "{:?}",
            files.keys()
        );

        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path();
        fs::create_dir(dir.join("state")).unwrap();
        fs::write(dir.join("state/secrets.json"), &files["state/secrets.json"]).unwrap();
        run(dir, &self.plan, &Request::default()).unwrap();
        self.edits
            .iter()
            .for_each(|((n, field), value)| set_field(dir, DOCUMENTS[*n], field, *value));
        self.added.iter().for_each(|n| {
            fs::write(
                dir.join(format!("open/added-{n}.yaml")),
                format!("added: {n}\n"),
            )
            .unwrap()
        });
        self.deleted
            .iter()
            .for_each(|n| drop(fs::remove_file(dir.join(DOCUMENTS[*n]))));
        let visible = |files: BTreeMap<String, Vec<u8>>| -> BTreeMap<String, Value> {
            files
                .into_iter()
                .filter(|(path, _)| path.starts_with("open/"))
                .map(|(path, bytes)| (path, parse(&bytes)))
                .collect()
        };
        // If every document is deleted, a run generates them all again, so the run below is
        // skipped.
        let expected = visible(snapshot(dir));
        if DOCUMENTS.iter().any(|path| dir.join(path).exists()) {
            run(dir, &self.plan, &Request::default()).unwrap();
            assert_eq!(snapshot(dir)["bundle.json"], files["bundle.json"]);
        }
        assert_eq!(json!(expected), bundle);
        assert_eq!(visible(files), expected);
    }
}

fn any_scenario() -> impl Strategy<Value = Scenario> {
    let action = prop_oneof![
        4 => (0..3usize, 0..3u8).prop_map(|(n, value)| UserAction::Configure(n, value)),
        1 => Just(UserAction::ToggleOptional),
        4 => (0..3usize, prop::sample::select(&["mine", "value"][..])).prop_map(|(n, field)| UserAction::Edit(n, field)),
        1 => (0..3u8).prop_map(UserAction::Add),
        2 => (0..3usize).prop_map(UserAction::Delete),
        2 => (0..3usize).prop_map(UserAction::Reset),
        2 => (0..2 * LIFE).prop_map(UserAction::Wait),
        1 => Just(UserAction::DamageCache),
        1 => Just(UserAction::Rotate),
    ];
    let prefer = prop::sample::select(&[Prefer::Mine, Prefer::Generated][..]);
    let fault = prop_oneof![
        (0..48usize).prop_map(Fault::Crash),
        (0..200usize).prop_map(Fault::Error)
    ];
    (action, prefer, fault, any::<bool>()).prop_map(|(action, prefer, fault, edit_after_crash)| {
        Scenario {
            action,
            prefer,
            fault,
            edit_after_crash,
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_edit_is_lost_and_a_rerun_equals_a_fresh_run(scenarios in prop::collection::vec(any_scenario(), 1..20)) {
        let mut world = World::new();
        scenarios.iter().for_each(|scenario| { world.take(scenario); });
    }
}

#[test]
fn a_crash_before_each_write_loses_nothing() {
    try_each_fault(Fault::Crash);
}

#[test]
fn an_error_from_each_call_loses_nothing() {
    try_each_fault(Fault::Error);
}

/// Tests several user actions, each with a fault injected at every possible point in turn.
/// `fault_after(n)` makes a fault that strikes after `n` writes (`Fault::Crash`), or after `n`
/// reads and writes (`Fault::Error`).
fn try_each_fault(fault_after: fn(usize) -> Fault) {
    let scenario = |action, fault| Scenario {
        action,
        prefer: Prefer::Generated,
        fault,
        edit_after_crash: true,
    };
    let history = [
        UserAction::Wait(0),
        UserAction::Edit(1, "value"),
        UserAction::Edit(2, "mine"),
        UserAction::Add(0),
    ];
    for (history, action) in [
        (&history[..0], UserAction::Wait(0)),
        (&history, UserAction::Configure(1, 2)),
        (&history, UserAction::Rotate),
        (&history, UserAction::ToggleOptional),
        (&history, UserAction::Reset(1)),
    ] {
        let crashes = (0..).take_while(|calls| {
            let mut world = World::new();
            history
                .iter()
                .for_each(|action| assert!(!world.take(&scenario(action.clone(), Fault::None))));
            world.take(&scenario(action.clone(), fault_after(*calls)))
        });
        assert!(crashes.count() > 10);
    }
}
