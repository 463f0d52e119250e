//! Asks git which files it tracks or ignores, and what earlier versions of a file held.

use crate::{Error, Programs, run};
use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

/// A git work tree, in which git commands can be run. Callers must pass absolute paths with
/// symbolic links already resolved, since no method resolves them. Returned paths are absolute.
pub struct WorkTree {
    top: PathBuf,
    programs: Programs,
}

/// Returns the root of the innermost git work tree that contains `path`: the nearest ancestor with
/// a `.git`. Returns `None` if there is none. The path need not exist.
pub fn top_of(path: &Path) -> Option<&Path> {
    path.ancestors()
        .find(|folder| yaml::may_exist(&folder.join(".git")))
}

impl WorkTree {
    /// Returns the innermost git work tree that contains `path`, or `None` if there is none.
    /// `programs` is the environment in which git will be run.
    pub fn around(path: &Path, programs: &Programs) -> Option<Self> {
        Some(Self {
            top: top_of(path)?.into(),
            programs: programs.clone(),
        })
    }

    /// Returns the work tree's root folder, which holds `.git`.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Returns the subset of `paths` that is in git's index.
    pub fn tracked(&self, paths: &[&Path]) -> Result<BTreeSet<PathBuf>, Error> {
        // git is given the folders, since there may be thousands of files but only a few folders.
        let folders: BTreeSet<&Path> = paths.iter().filter_map(|path| path.parent()).collect();
        let mut command = self.git();
        command.args(["--literal-pathspecs", "ls-files", "-z", "--"]);
        let mut tracked = self.paths_in(&run("git", command.args(folders), &[])?.into_output()?);
        let wanted: BTreeSet<&Path> = paths.iter().copied().collect();
        tracked.retain(|path| wanted.contains(path.as_path()));
        Ok(tracked)
    }

    /// Returns the subset of `paths` that a gitignore rule matches, whether git tracks them or not.
    pub fn ignored(&self, paths: &[&Path]) -> Result<BTreeSet<PathBuf>, Error> {
        let mut input = Vec::new();
        for path in paths {
            input.extend(path.as_os_str().as_bytes());
            input.push(0);
        }
        // Without `--no-index`, git would search the whole index for each path.
        let arguments = ["check-ignore", "--no-index", "--stdin", "-z"];
        let finished = run("git", self.git().args(arguments), &input)?;
        if finished.status.code() == Some(1) {
            return Ok(BTreeSet::new());
        }
        Ok(self.paths_in(&finished.into_output()?))
    }

    /// Returns the path of git's `info/exclude`. It works like `.gitignore`, but is local to this
    /// clone, so switching branches never changes it.
    pub fn exclude_file(&self) -> Result<PathBuf, Error> {
        let arguments = ["rev-parse", "--git-path", "info/exclude"];
        let line = run("git", self.git().args(arguments), &[])?.into_output()?;
        Ok(self.top.join(OsStr::from_bytes(line.trim_ascii_end())))
    }

    /// Returns the git directory that all work trees of this clone share.
    pub fn common_folder(&self) -> Result<PathBuf, Error> {
        let line = run(
            "git",
            self.git().args(["rev-parse", "--git-common-dir"]),
            &[],
        )?
        .into_output()?;
        Ok(self.top.join(OsStr::from_bytes(line.trim_ascii_end())))
    }

    /// Returns the two versions of a file that has a merge conflict: first the current branch's,
    /// then the incoming one.
    pub fn sides_of_conflict(&self, path: &Path) -> Result<[Vec<u8>; 2], Error> {
        Ok([self.content_at(":2", path)?, self.content_at(":3", path)?])
    }

    /// Returns the IDs of up to `max_count` git commits that changed the file at `path`, newest
    /// first. Searches every branch, and the incoming side of a merge in progress.
    pub fn commits_of(&self, path: &Path, max_count: usize) -> Result<Vec<String>, Error> {
        let mut command = self.git();
        command.args(["--literal-pathspecs", "rev-list", "--all", "--full-history"]);
        command.args(["--ignore-missing", "MERGE_HEAD", "--max-count"]);
        command.arg(max_count.to_string()).arg("--").arg(path);
        let lines = run("git", &mut command, &[])?.into_output()?;
        Ok(String::from_utf8_lossy(&lines)
            .lines()
            .map(String::from)
            .collect())
    }

    /// Returns a file's content at `revision`, which is a commit or a stage of the index such as
    /// `:2`.
    pub fn content_at(&self, revision: &str, path: &Path) -> Result<Vec<u8>, Error> {
        let mut object = OsString::from(format!("{revision}:"));
        object.push(path.strip_prefix(&self.top).unwrap_or(path));
        run(
            "git",
            self.git().args(["cat-file", "blob"]).arg(object),
            &[],
        )?
        .into_output()
    }

    /// Returns a git command, without arguments, that runs in this work tree.
    fn git(&self) -> Command {
        let mut command = self.programs.command("git");
        // Inside a git hook, these variables describe the hook's repository, which may be another
        // one.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        // A partial clone would download missing objects, but generating files must work offline.
        command.env("GIT_NO_LAZY_FETCH", "1");
        command.current_dir(&self.top);
        command
    }

    /// Turns git's NUL-separated list of file names into absolute paths.
    fn paths_in(&self, output: &[u8]) -> BTreeSet<PathBuf> {
        let names = output
            .split(|byte| *byte == 0)
            .filter(|name| !name.is_empty());
        names
            .map(|name| self.top.join(OsStr::from_bytes(name)))
            .collect()
    }
}
