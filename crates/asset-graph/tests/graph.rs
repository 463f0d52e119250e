//! Tests planning, caching and scheduling through the crate's public items.

use asset_graph::{
    Access, Asset, Error, Files, Graph, Outcome, Request, Result, Store, Values, register,
};
use std::{
    fs,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
    time::{Duration, Instant},
};

/// The description of an asset: its name, its number, the indexes of its parents' rows, and the
/// path that it writes.
type Row = (&'static str, u8, &'static [usize], &'static str);
/// A test graph, with one [`Row`] per asset. The last row is the asset to build.
struct Plan(Vec<Row>);

/// An asset that writes the sum of its number and its parents' files, modulo 2.
#[derive(Hash)]
struct Sum(Row);

impl Asset for Sum {
    type Plan = Plan;
    type Output = Files;
    type Parents = Vec<Sum>;

    fn name(&self) -> String {
        self.0.0.into()
    }

    fn parents(&self, plan: &Plan) -> Vec<Sum> {
        self.0.2.iter().map(|row| Sum(plan.0[*row])).collect()
    }

    fn generate(&self, parents: Values<'_, Self>) -> Result<Files> {
        let inherited: u8 = parents
            .into_iter()
            .flat_map(Files::iter)
            .map(|(_, bytes)| bytes[0] - b'0')
            .sum();
        Ok(Files::new().with(self.0.3, ((self.0.1 + inherited) % 2).to_string()))
    }
}

register!("last", |plan: Plan| plan.0.last().copied().map(Sum));

/// Builds the asset in the last of `rows` in `dir`, and writes the results to disk.
fn build(dir: &Path, rows: &[Row]) -> Result<Outcome> {
    let store = Store::open(dir, None, Access::Write)?;
    let outcome = store.run(
        &Graph::plan(&Plan(rows.into()), &["last"])?,
        &Request::default(),
        &|_| (),
    )?;
    store.commit(&outcome).map(|_| outcome)
}

/// Returns the message with which building `rows` fails.
fn error(rows: &[Row]) -> String {
    build(tempfile::tempdir().unwrap().path(), rows)
        .err()
        .unwrap()
        .to_string()
}

#[test]
fn errors_in_the_graph_name_the_assets() {
    let cycle = error(&[
        ("a", 0, &[1], "a"),
        ("b", 0, &[0], "b"),
        ("c", 0, &[0], "c"),
    ]);
    assert!(cycle.ends_with("in a cycle: a, b"), "{cycle}");
    assert!(error(&[("a", 0, &[0], "a")]).ends_with("in a cycle: a"));
    assert!(
        error(&[("a", 0, &[], "a"), ("a", 1, &[0], "b")])
            .starts_with("two different assets are named a")
    );
    assert_eq!(
        error(&[("a", 0, &[], "f"), ("b", 1, &[0], "f")]),
        "a and b both write f"
    );
    assert_eq!(
        error(&[("a", 0, &[], "../f")]),
        "an asset may not write ../f"
    );
}

#[test]
fn only_what_is_needed_and_changed_is_generated() {
    let dir = tempfile::tempdir().unwrap();
    let run = |number| {
        build(
            dir.path(),
            &[
                ("unused", 0, &[], "u"),
                ("a", number, &[], "a"),
                ("b", 0, &[1], "b"),
            ],
        )
        .unwrap()
    };
    let generated = |number| Vec::from_iter(run(number).generated);
    assert_eq!(generated(0), ["a", "b"]);
    assert!(generated(0).is_empty());
    assert_eq!(generated(2), ["a"], "an equal result stops the change");
    assert_eq!(run(3).files[1].why, ["a (changed)", "b"]);
    fs::write(dir.path().join("a"), "0").unwrap();
    assert_eq!(run(3).files[1].why, ["a (you edited a)", "b"]);
}

#[test]
fn files_are_written_through_links_and_the_users_gitignore_stays() {
    let (dir, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(elsewhere.path().join("real"), dir.path().join("a")).unwrap();
    fs::write(dir.path().join(".gitignore"), "mine").unwrap();
    for number in [0, 1] {
        build(dir.path(), &[("a", number, &[], "a")]).unwrap();
        assert_eq!(
            fs::read_to_string(elsewhere.path().join("real")).unwrap(),
            number.to_string()
        );
    }
    let ignored = fs::read_to_string(dir.path().join(".gitignore")).unwrap();
    assert!(
        ignored.starts_with("mine\n# BEGIN")
            && ignored.matches("/state/secrets.json\n").count() == 1
    );
}

/// A test asset that waits until one instance has started on every core, to show that assets run in
/// parallel.
#[derive(Hash)]
struct Meeting(usize);
/// The number of [`Meeting`] assets that have started.
static ARRIVED: AtomicUsize = AtomicUsize::new(0);

impl Asset for Meeting {
    type Plan = usize;
    type Output = ();
    type Parents = ();

    fn name(&self) -> String {
        self.0.to_string()
    }

    fn parents(&self, _: &usize) {}

    fn generate(&self, (): ()) -> Result<()> {
        ARRIVED.fetch_add(1, Ordering::SeqCst);
        let start = Instant::now();
        while ARRIVED.load(Ordering::SeqCst) < cores() {
            if start.elapsed() > Duration::from_secs(30) {
                return Err(Error::failed("the others never started"));
            }
            std::thread::yield_now();
        }
        Ok(())
    }
}

register!("meeting", |count: usize| (0..*count).map(Meeting));

fn cores() -> usize {
    std::thread::available_parallelism().unwrap().get()
}

#[test]
fn independent_assets_run_at_the_same_time() {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::open(dir.path(), None, Access::Read).unwrap();
    let outcome = store
        .run(
            &Graph::plan(&cores(), &["meeting"]).unwrap(),
            &Request::default(),
            &|_| (),
        )
        .unwrap();
    outcome.check().unwrap();
    assert_eq!(outcome.generated.len(), cores());
}

#[test]
fn a_group_that_nothing_registers_is_an_error() {
    let error = Graph::plan(&cores(), &["meetign"]).err().unwrap();
    assert!(error.to_string().contains("meetign"));
}
