//! Lists the files that hold a secret, and asks git whether it tracks them or would add them.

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

/// The maximum number of files that get their own warning about a secret exposed to git. One more
/// warning counts the rest.
const MAX_FILES_NAMED: usize = 8;

/// The user's files that a run reads, by path as the user would type it. The value is whether the
/// file holds a secret.
pub(in crate::session) type InputFiles = BTreeMap<PathBuf, bool>;

/// A file that holds a secret, or is about to.
struct SecretFile {
    /// The file's path as the user would type it.
    shown: PathBuf,
    /// Whether the file exists before this run.
    exists: bool,
    /// Whether this run writes a secret into the file that it did not hold before.
    gains_a_secret: bool,
}

/// The result of asking git whether any file with a secret could be committed.
#[derive(Default)]
pub(in crate::session) struct Exposure {
    /// A warning for each secret that git tracks or would add.
    pub(in crate::session) warnings: Vec<Diagnostic>,
    /// The error that stops the run if it would write a new secret into a file that git tracks.
    pub(in crate::session) refusal: Option<Diagnostic>,
}

/// What to ask git about the files that hold secrets. A run that adds ignore rules asks in two
/// parts, before and after it writes them.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::session) enum Scope {
    /// Asks git both which files with secrets it tracks, and which it does not ignore.
    All,
    /// Asks git only which files with secrets it tracks, since the ignore rules are not written
    /// yet.
    BeforeIgnoring,
    /// Asks git only which files with secrets it does not ignore, now that the ignore rules are
    /// written.
    AfterIgnoring,
}

/// All the files that hold a secret in one run.
#[derive(Default)]
pub(in crate::session) struct SecretFiles {
    /// The files that hold a secret, keyed by their path with symbolic links resolved, as git sees
    /// them.
    by_path: BTreeMap<PathBuf, SecretFile>,
    /// The path of the secrets file, if it is encrypted and inside the install directory. That file
    /// is meant to be committed.
    encrypted_identity: Option<PathBuf>,
}

impl SecretFiles {
    /// Collects the files that hold a secret: the secrets file, the secret `inputs` and, in a git
    /// work tree, the secret generated files. `renews_keys` says that the run changes keys, so each
    /// of its secret files that changes counts as getting a new secret.
    pub(in crate::session) fn find(
        plan: &Plan,
        store: &Store,
        inputs: &InputFiles,
        outcome: &Outcome,
        renews_keys: bool,
    ) -> Self {
        let mut secret_files = Self::default();
        let dir = real_path(&plan.dir).unwrap_or(plan.dir.clone());
        let path = store.secrets_path();
        if store.encrypts_secrets() {
            secret_files.encrypted_identity = Some(path.into()).filter(|_| path.starts_with(&dir));
        } else if (path.is_file() || !path.exists()) && outcome.has_identity() {
            secret_files.add(SecretFile {
                shown: path.into(),
                exists: path.exists(),
                gains_a_secret: !path.exists() || renews_keys,
            });
        }
        for (path, _) in inputs.iter().filter(|(_, is_secret)| **is_secret) {
            secret_files.add_input(path);
        }
        if top_of(&dir).is_some() {
            secret_files.add_generated(plan, outcome, renews_keys);
        }
        secret_files
    }

    /// Returns warnings for the private keys in `folder` that git tracks or does not ignore.
    pub(in crate::session) fn warnings_for_pki_folder(
        folder: &Path,
        programs: &Programs,
    ) -> Vec<Diagnostic> {
        let mut secret_files = Self::default();
        for key in keys_in(folder) {
            secret_files.add_input(&folder.join(key));
        }
        secret_files.exposure(programs, Scope::All).warnings
    }

    fn add(&mut self, file: SecretFile) {
        if let Ok(real) = real_path(&file.shown) {
            self.by_path.insert(real, file);
        }
    }

    fn add_input(&mut self, path: &Path) {
        if path.is_file() {
            self.add(SecretFile {
                shown: path.into(),
                exists: true,
                gains_a_secret: false,
            });
        }
    }

    /// Adds the secret generated files, and their copies in `state/base/`.
    fn add_generated(&mut self, plan: &Plan, outcome: &Outcome, renews_keys: bool) {
        for file in &outcome.files {
            if file.will_be_secret() && file.size().is_some() {
                for path in [file.path.clone(), format!("state/base/{}", file.path)] {
                    self.add(SecretFile {
                        shown: plan.dir.join(path),
                        exists: file.action() != Action::Create,
                        gains_a_secret: file.gains_a_secret()
                            || renews_keys && file.action() != Action::None,
                    });
                }
            }
        }
    }

    /// Whether a file with a secret is outside `dir`, in a git work tree, and not ignored. The
    /// `.gitignore` in `dir` cannot name such a file.
    pub(in crate::session) fn has_exposed_file_outside(
        &self,
        dir: &Path,
        programs: &Programs,
    ) -> bool {
        let mut paths = self.by_path.keys().filter(|path| !path.starts_with(dir));
        paths.any(|path| would_take(path, programs))
    }

    /// Asks git which of the files with secrets it tracks or does not ignore, as `scope` selects.
    /// Returns warnings for those, and an error if a tracked file is about to get a new secret.
    pub(in crate::session) fn exposure(&self, programs: &Programs, scope: Scope) -> Exposure {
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
                Ok((tracked_here, ignored_here)) => {
                    tracked.extend(tracked_here);
                    ignored.extend(ignored_here);
                    asked.extend(paths);
                }
                Err(_) if scope == Scope::AfterIgnoring => {}
                Err(error) => exposure.warnings.push(git_failed(top, &error)),
            }
        }
        let (mut gaining, mut exposed) = (Vec::new(), Vec::new());
        for path in asked {
            let file = &self.by_path[path];
            if tracked.contains(path) && scope == Scope::AfterIgnoring {
                continue;
            } else if tracked.contains(path) && file.gains_a_secret {
                gaining.push(file);
            } else if tracked.contains(path) {
                exposed.push(file.tracked_warning());
            } else if !ignored.contains(path) && file.must_be_ignored(scope) {
                exposed.push(file.not_ignored_warning());
            }
        }
        exposure.warnings.extend(abridged(exposed));
        if scope != Scope::BeforeIgnoring {
            exposure
                .warnings
                .extend(self.encrypted_but_ignored(programs));
        }
        exposure.refusal = refusal(&gaining);
        exposure
    }

    /// Returns a warning if git ignores the encrypted secrets file, so that no commit backs it up.
    fn encrypted_but_ignored(&self, programs: &Programs) -> Option<Diagnostic> {
        let path = self.encrypted_identity.as_deref()?;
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

    /// Whether every file with a secret is outside any git work tree.
    pub(in crate::session) fn are_outside_git(&self) -> bool {
        self.by_work_tree().is_empty()
    }

    /// Groups the paths of the files with secrets by the root of their git work tree. Files outside
    /// git are left out.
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

impl SecretFile {
    /// Whether git should already ignore this file at the stage of the run that `scope` stands for.
    fn must_be_ignored(&self, scope: Scope) -> bool {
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

    fn tracked_warning(&self) -> Diagnostic {
        let fix = format!(
            "if the file was ever pushed, replace the secret. To stop tracking the file, run `git \
             rm --cached {}`",
            quote::shell(&self.name())
        );
        let problem = if self.name().contains("state/base/") {
            "is the generated version of a file that contains a secret, and git tracks it"
        } else {
            "contains a secret, and git tracks it"
        };
        Lint::SecretInGit.warning(problem, fix).in_file(self.name())
    }

    fn not_ignored_warning(&self) -> Diagnostic {
        let fix = "run `installer create manifests`, which makes git ignore the file. If this \
            warning remains, a later ignore rule or a symlink bypasses that rule: add the file's \
            real path to the end of .gitignore";
        Lint::SecretInGit
            .warning("contains a secret, and `git add` would stage it", fix)
            .in_file(self.name())
    }
}

/// Whether a file is inside a git work tree and no rule ignores it.
fn would_take(path: &Path, programs: &Programs) -> bool {
    let tree = WorkTree::around(path, programs);
    tree.is_some_and(|tree| {
        tree.ignored(&[path])
            .is_ok_and(|ignored| ignored.is_empty())
    })
}

/// Adds `path`, a new secrets file outside the install directory `dir`, to git's exclude list.
/// Fails if `git add` would still add the file.
pub(in crate::session) fn ignore_new_identity(
    dir: &Path,
    path: &Path,
    programs: &Programs,
) -> Result<()> {
    exclude_from_git(dir, &[(path.into(), true)].into(), programs);
    if !would_take(path, programs) {
        return Ok(());
    }
    let error = Lint::SecretInGit.error(
        "would contain the cluster's keys, and `git add` would stage it, so nothing was written",
        "add the file to the end of .gitignore, name it *.sops.json so that it is encrypted, or \
         choose a path outside the repository",
    );
    Err(error.in_file(path.display()).into())
}

/// Keeps the first [`MAX_FILES_NAMED`] warnings, and replaces any others with one that counts them.
fn abridged(mut warnings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let more = warnings.len().saturating_sub(MAX_FILES_NAMED);
    warnings.truncate(MAX_FILES_NAMED);
    if more > 0 {
        let problem = format!("`git add` would stage {more} more files that contain a secret");
        warnings.push(Lint::SecretInGit.warning(
            problem,
            "fix the files listed above, then run the command again",
        ));
    }
    warnings
}

/// Returns the warning that git could not be queried in the work tree whose root is `top`.
fn git_failed(top: &Path, error: &programs::Error) -> Diagnostic {
    let problem = format!("cannot check whether git ignores the secret files: {error}");
    Lint::GitNotAsked
        .warning(problem, "check that `git status` works in that directory")
        .in_file(top.display())
}

/// Returns the error that the run would write a secret into `secret_files`, which git tracks.
/// `None` if the list is empty.
fn refusal(secret_files: &[&SecretFile]) -> Option<Diagnostic> {
    let first = secret_files.first()?;
    let names: Vec<String> = secret_files
        .iter()
        .map(|file| quote::shell(&file.name()))
        .collect();
    let problem = "would contain a secret, and git tracks it, so nothing was written";
    let fix = format!(
        "run `git rm --cached {}`, commit the removal, then try again",
        names.join(" ")
    );
    Some(
        Diagnostic::error(problem, fix)
            .named("tracked-secret")
            .in_file(first.name()),
    )
}
