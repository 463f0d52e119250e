//! Asks git about each file that holds a secret.

use crate::foundation::{pki_folder::keys_in, plan::Plan};
use asset_graph::{Action, Diagnostic, Outcome, Result, Store, exclude_from_git, real_path};
use install_config::Lint;
use programs::{
    Programs,
    git::{WorkTree, top_of},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};
use user_data::quote;

const MAX_FILES_NAMED: usize = 8;

/// Whether each of the user's own files is secret, by its path as the user would type it.
pub(super) type Inputs = BTreeMap<PathBuf, bool>;

/// A file that holds a secret, or is about to.
struct Holder {
    /// As the user would type it.
    shown: PathBuf,
    exists: bool,
    gains_a_secret: bool,
}

/// What git would do with the secrets.
#[derive(Default)]
pub(super) struct Exposure {
    pub(super) warnings: Vec<Diagnostic>,
    /// Set if the run would write a secret into a tracked file.
    pub(super) refusal: Option<Diagnostic>,
}

/// Which files to ask about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    All,
    /// The rules for git are about to be written, so no file need be ignored yet.
    BeforeIgnoring,
    /// What [`Scope::BeforeIgnoring`] has left out.
    AfterIgnoring,
}

/// The holders of one run, by real path.
#[derive(Default)]
pub(super) struct Holders {
    by_path: BTreeMap<PathBuf, Holder>,
    /// The encrypted identity, which git is meant to take.
    sealed: Option<PathBuf>,
}

impl Holders {
    /// `renews_keys` counts a new key in a file that has had one as a gain too.
    pub(super) fn find(
        plan: &Plan,
        store: &Store,
        inputs: &Inputs,
        outcome: &Outcome,
        renews_keys: bool,
    ) -> Self {
        let mut holders = Self::default();
        let dir = real_path(&plan.dir).unwrap_or(plan.dir.clone());
        let path = store.secrets_path();
        if store.encrypts_secrets() {
            holders.sealed = Some(path.into()).filter(|_| path.starts_with(&dir));
        } else if (path.is_file() || !path.exists()) && outcome.has_identity() {
            holders.add(Holder {
                shown: path.into(),
                exists: path.exists(),
                gains_a_secret: !path.exists() || renews_keys,
            });
        }
        for (path, _) in inputs.iter().filter(|(_, is_secret)| **is_secret) {
            holders.add_input(path);
        }
        if top_of(&dir).is_some() {
            holders.add_directory(plan, outcome, renews_keys);
        }
        holders
    }

    /// What git would take of a PKI folder.
    pub(super) fn warnings_of_pki(folder: &Path, programs: &Programs) -> Vec<Diagnostic> {
        let mut holders = Self::default();
        for key in keys_in(folder) {
            holders.add_input(&folder.join(key));
        }
        holders.exposure(programs, Scope::All).warnings
    }

    fn add(&mut self, holder: Holder) {
        if let Ok(real) = real_path(&holder.shown) {
            self.by_path.insert(real, holder);
        }
    }

    fn add_input(&mut self, path: &Path) {
        if path.is_file() {
            self.add(Holder {
                shown: path.into(),
                exists: true,
                gains_a_secret: false,
            });
        }
    }

    fn add_directory(&mut self, plan: &Plan, outcome: &Outcome, renews_keys: bool) {
        for file in &outcome.files {
            if file.is_secret() && file.size().is_some() {
                for path in [file.path.clone(), format!("state/base/{}", file.path)] {
                    self.add(Holder {
                        shown: plan.dir.join(path),
                        exists: file.action() != Action::Create,
                        gains_a_secret: file.gains_a_secret()
                            || renews_keys && file.action() != Action::None,
                    });
                }
            }
        }
    }

    /// Whether a secret that git would take now lies outside `dir`, whose `.gitignore` cannot name it.
    pub(super) fn has_exposed_file_outside(&self, dir: &Path, programs: &Programs) -> bool {
        let mut paths = self.by_path.keys().filter(|path| !path.starts_with(dir));
        paths.any(|path| would_take(path, programs))
    }

    pub(super) fn exposure(&self, programs: &Programs, scope: Scope) -> Exposure {
        let mut exposure = Exposure::default();
        let (mut tracked, mut ignored, mut asked) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for (top, paths) in self.by_work_tree() {
            let Some(tree) = WorkTree::around(top, programs) else {
                continue;
            };
            match tree
                .tracked(&paths)
                .and_then(|found| Ok((found, tree.ignored(&paths)?)))
            {
                Ok(answers) => {
                    tracked.extend(answers.0);
                    ignored.extend(answers.1);
                    asked.extend(paths);
                }
                Err(_) if scope == Scope::AfterIgnoring => {}
                Err(error) => exposure.warnings.push(not_asked(top, &error)),
            }
        }
        let (mut gaining, mut exposed) = (Vec::new(), Vec::new());
        for path in asked {
            let holder = &self.by_path[path];
            if tracked.contains(path) && scope == Scope::AfterIgnoring {
                continue;
            } else if tracked.contains(path) && holder.gains_a_secret {
                gaining.push(holder);
            } else if tracked.contains(path) {
                exposed.push(holder.is_tracked());
            } else if !ignored.contains(path) && holder.is_in(scope) {
                exposed.push(holder.is_not_ignored());
            }
        }
        exposure.warnings.extend(abridged(exposed));
        if scope != Scope::BeforeIgnoring {
            exposure.warnings.extend(self.sealed_but_ignored(programs));
        }
        exposure.refusal = refusal(&gaining);
        exposure
    }

    fn sealed_but_ignored(&self, programs: &Programs) -> Option<Diagnostic> {
        let path = self.sealed.as_deref()?;
        let tree = WorkTree::around(path, programs)?;
        if tree.ignored(&[path]).ok()?.is_empty() || !tree.tracked(&[path]).ok()?.is_empty() {
            return None;
        }
        let problem = "is encrypted so that it can be committed, but git ignores it";
        let fix = "add it with `git add -f`, or back it up elsewhere";
        Some(
            Lint::IdentityNotInGit
                .warning(problem, fix)
                .in_file(path.display()),
        )
    }

    pub(super) fn are_outside_git(&self) -> bool {
        self.by_work_tree().is_empty()
    }

    fn by_work_tree(&self) -> BTreeMap<&Path, Vec<&Path>> {
        let mut tops = BTreeMap::new();
        let mut by_top: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        for path in self.by_path.keys() {
            let folder = path.parent().unwrap_or(path);
            if let Some(top) = tops.entry(folder).or_insert_with(|| top_of(folder)) {
                by_top.entry(top).or_default().push(path);
            }
        }
        by_top
    }
}

impl Holder {
    fn is_in(&self, scope: Scope) -> bool {
        match scope {
            Scope::All => self.exists,
            Scope::BeforeIgnoring => false,
            Scope::AfterIgnoring => true,
        }
    }

    fn name(&self) -> String {
        self.shown
            .strip_prefix(".")
            .unwrap_or(&self.shown)
            .display()
            .to_string()
    }

    fn is_tracked(&self) -> Diagnostic {
        let fix = format!(
            "if it was ever pushed, replace the secret. To stop tracking it, run: git rm --cached {}",
            quote::shell(&self.name())
        );
        let problem = if self.name().contains("state/base/") {
            "is the generated version of a file that holds a secret, and git tracks it"
        } else {
            "holds a secret, and git tracks it"
        };
        Lint::SecretInGit.warning(problem, fix).in_file(self.name())
    }

    fn is_not_ignored(&self) -> Diagnostic {
        let fix = "run `installer create manifests`, which has git ignore it. If this stays, a later rule or a link leads around that: add its real path to the end of .gitignore";
        Lint::SecretInGit
            .warning("holds a secret, and `git add` would take it", fix)
            .in_file(self.name())
    }
}

/// Whether git says that no rule has it ignore a file.
fn would_take(path: &Path, programs: &Programs) -> bool {
    let tree = WorkTree::around(path, programs);
    tree.is_some_and(|tree| {
        tree.ignored(&[path])
            .is_ok_and(|ignored| ignored.is_empty())
    })
}

/// Has git ignore a new secrets file outside the install directory, or refuses to write it.
pub(super) fn ignore_new_identity(dir: &Path, path: &Path, programs: &Programs) -> Result<()> {
    exclude_from_git(dir, &[(path.into(), true)].into(), programs);
    if !would_take(path, programs) {
        return Ok(());
    }
    let error = Lint::SecretInGit.error(
        "is about to hold the cluster's keys, and `git add` would take it, so nothing was written",
        "add it to the end of .gitignore, name it *.sops.json to have it encrypted, or choose a place outside the repository",
    );
    Err(error.in_file(path.display()).into())
}

fn abridged(mut warnings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let more = warnings.len().saturating_sub(MAX_FILES_NAMED);
    warnings.truncate(MAX_FILES_NAMED);
    if more > 0 {
        let problem = format!("git would take {more} more files that hold a secret");
        warnings.push(Lint::SecretInGit.warning(problem, "mend those above, and run again"));
    }
    warnings
}

fn not_asked(top: &Path, error: &programs::Error) -> Diagnostic {
    let problem = format!("git cannot say whether it would take a secret: {error}");
    Lint::GitNotAsked
        .warning(problem, "see that `git status` works there")
        .in_file(top.display())
}

fn refusal(holders: &[&Holder]) -> Option<Diagnostic> {
    let first = holders.first()?;
    let names: Vec<String> = holders
        .iter()
        .map(|holder| quote::shell(&holder.name()))
        .collect();
    let problem = "is about to hold a secret, and git tracks it, so nothing was written";
    let fix = format!(
        "run this, and commit the removal before you run again: git rm --cached {}",
        names.join(" ")
    );
    Some(
        Diagnostic::error(problem, fix)
            .named("tracked-secret")
            .in_file(first.name()),
    )
}

pub(super) fn is_in_git(dir: &Path) -> bool {
    dir.canonicalize().is_ok_and(|dir| top_of(&dir).is_some())
}
