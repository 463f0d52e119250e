//! Runs the model test's assets in a real git repository, with random git commands between the
//! runs, and checks that no secret is ever committed.

use super::{DOCUMENTS, Plan, parse};
use crate::{
    graph::dag::Graph,
    run::request::{Request, Rotate},
    sides::Prefer,
    store::{directory::Store, locking::Access},
};
use proptest::{prelude::*, test_runner::RngSeed};
use std::{fs, path::PathBuf, process::Command};

/// Substrings that mark a path as secret. No path in git's history may contain one.
const SECRET_PATHS: [&str; 5] = ["secret.yaml", "bundle.json", "backup", "private", "cache"];

/// Something that the user does in the repository.
#[derive(Debug, Clone)]
enum GitStep {
    /// Changes the config of the document whose index is `value`, and then builds the `bundle`
    /// target if `has_bundle` is set, or else only the documents.
    Run {
        value: u8,
        has_bundle: bool,
    },
    Rotate,
    Git(&'static str),
    Clone,
}

/// The git commands to choose from. Committing is listed twice, to make it more likely.
const GIT: [&str; 11] = [
    "add -A && git commit -qm work",
    "add -A && git commit -qm work",
    "stash",
    "stash -u",
    "stash pop",
    "checkout -f HEAD~1",
    "checkout -f empty",
    "checkout -b branch-$(git branch | wc -l)",
    "checkout -",
    "clean -fd",
    "clean -fdx",
];

/// A git repository with an install directory. The secrets file lies outside it.
struct Repository {
    scratch: tempfile::TempDir,
    /// The root of the current work tree, which changes with each clone.
    top: PathBuf,
    plan: Plan,
    /// The secret key that the first run generated, which every later run must reuse.
    key: Option<serde_json::Value>,
}

impl Repository {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().join("repository");
        fs::create_dir(&top).unwrap();
        let repository = Self {
            scratch,
            top,
            plan: Plan::default(),
            key: None,
        };
        repository.git("init -q && git commit -q --allow-empty -m empty && git tag empty");
        repository
    }

    /// Runs a git command line, and returns its output. A failure is ignored, since a random
    /// command may not apply.
    fn git(&self, arguments: &str) -> String {
        let mut command = Command::new("bash");
        command
            .args(["-c", &format!("git {arguments}")])
            .current_dir(&self.top);
        command.env("GIT_CONFIG_GLOBAL", "/dev/null");
        for variable in [
            "AUTHOR_NAME",
            "AUTHOR_EMAIL",
            "COMMITTER_NAME",
            "COMMITTER_EMAIL",
        ] {
            command.env(format!("GIT_{variable}"), "test@example.com");
        }
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    }

    /// Performs one user action in the repository: a build, a rotation, a git command or a clone.
    fn take(&mut self, action: &GitStep) {
        match action {
            GitStep::Run { value, has_bundle } => {
                self.plan.values[usize::from(*value)] += 1;
                self.run(
                    if *has_bundle { "bundle" } else { "documents" },
                    Rotate::Nothing,
                );
            }
            GitStep::Rotate => self.run("bundle", Rotate::Named(vec!["lease".into()])),
            GitStep::Git(arguments) => drop(self.git(arguments)),
            GitStep::Clone => {
                self.check();
                let clone = self.top.with_added_extension("clone");
                self.git(&format!("clone -q . {}", clone.display()));
                self.top = clone;
            }
        }
    }

    /// Builds `target` in the install directory, and asserts that the test's secret key is still
    /// the one from the first run.
    fn run(&mut self, target: &str, rotate: Rotate) {
        // Clear the conflicts of a stash that did not apply, as the user would.
        if !self.git("ls-files --unmerged").is_empty() {
            self.git("reset -q --hard");
        }
        let dir = self.top.join("cluster");
        fs::create_dir_all(&dir).unwrap();
        let request = Request {
            rotate,
            prefer: Some(Prefer::Generated),
            reset: vec!["open".into()],
            ..Request::default()
        };
        let secrets = self.scratch.path().join("vault/secrets.json");
        let store = Store::open(&dir, Some(&secrets), Access::Write).unwrap();
        let graph = Graph::plan(&self.plan, &[target]).unwrap();
        let outcome = store.run(&graph, &request, &|_| ()).unwrap();
        store.commit(&outcome).unwrap();
        let key = parse(&fs::read(dir.join(DOCUMENTS[1])).unwrap())["key"].take();
        assert_eq!(*self.key.get_or_insert(key.clone()), key, "the key changed");
    }

    /// Commits everything, and asserts that no git object holds a secret, including those of
    /// stashes, lost commits and the index.
    fn check(&self) {
        self.git("add -A && git commit -qm last");
        let paths = self.git("log --all --reflog -m --root --name-only --format=");
        for path in paths.lines() {
            assert!(
                !SECRET_PATHS.iter().any(|secret| path.contains(secret)),
                "{path} is in git"
            );
        }
        let objects = self.git("cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'");
        assert!(objects.contains("committer test"));
        assert!(!objects.contains("lease: 0") && !objects.contains("\"lease\":0"));
    }
}

fn any_action() -> impl Strategy<Value = GitStep> {
    prop_oneof![
        5 => (0..3u8, any::<bool>()).prop_map(|(value, has_bundle)| GitStep::Run { value, has_bundle }),
        1 => Just(GitStep::Rotate),
        10 => prop::sample::select(&GIT[..]).prop_map(GitStep::Git),
        1 => Just(GitStep::Clone),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Default::default()
    })]

    #[test]
    fn no_commit_ever_holds_a_secret(actions in prop::collection::vec(any_action(), 5..25)) {
        let mut repository = Repository::new();
        for action in &actions {
            repository.take(action);
        }
        repository.check();
    }
}
