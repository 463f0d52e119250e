//! What git would do with a file.

use crate::{Error, Programs, run};
use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

/// The files of one repository. Every path that it takes or gives is a real, absolute one.
pub struct WorkTree {
    top: PathBuf,
    programs: Programs,
}

/// The top of the innermost work tree around a path, which need not exist.
pub fn top_of(path: &Path) -> Option<&Path> {
    path.ancestors()
        .find(|folder| yaml::may_exist(&folder.join(".git")))
}

impl WorkTree {
    /// The innermost one around a path.
    pub fn around(path: &Path, programs: &Programs) -> Option<Self> {
        Some(Self {
            top: top_of(path)?.into(),
            programs: programs.clone(),
        })
    }

    /// The folder that holds `.git`.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Those of `paths` that are in the index.
    pub fn tracked(&self, paths: &[&Path]) -> Result<BTreeSet<PathBuf>, Error> {
        // Thousands of files lie in a few folders.
        let folders: BTreeSet<&Path> = paths.iter().filter_map(|path| path.parent()).collect();
        let mut command = self.git();
        command.args(["--literal-pathspecs", "ls-files", "-z", "--"]);
        let mut tracked = self.paths_in(&run("git", command.args(folders), &[])?.into_output()?);
        let wanted: BTreeSet<&Path> = paths.iter().copied().collect();
        tracked.retain(|path| wanted.contains(path.as_path()));
        Ok(tracked)
    }

    /// Those of `paths` that `git add` leaves out.
    pub fn ignored(&self, paths: &[&Path]) -> Result<BTreeSet<PathBuf>, Error> {
        let mut input = Vec::new();
        for path in paths {
            input.extend(path.as_os_str().as_bytes());
            input.push(0);
        }
        // With the index, git would search all of it for each path.
        let arguments = ["check-ignore", "--no-index", "--stdin", "-z"];
        let finished = run("git", self.git().args(arguments), &input)?;
        if finished.status.code() == Some(1) {
            return Ok(BTreeSet::new());
        }
        Ok(self.paths_in(&finished.into_output()?))
    }

    /// The list of what to ignore that belongs to this clone, and that no checkout changes.
    pub fn exclude_file(&self) -> Result<PathBuf, Error> {
        let arguments = ["rev-parse", "--git-path", "info/exclude"];
        let line = run("git", self.git().args(arguments), &[])?.into_output()?;
        Ok(self.top.join(OsStr::from_bytes(line.trim_ascii_end())))
    }

    /// The folder in which git keeps what all work trees of this clone share.
    pub fn common_folder(&self) -> Result<PathBuf, Error> {
        let line = run(
            "git",
            self.git().args(["rev-parse", "--git-common-dir"]),
            &[],
        )?
        .into_output()?;
        Ok(self.top.join(OsStr::from_bytes(line.trim_ascii_end())))
    }

    /// Our and their version of a file that is in conflict.
    pub fn sides_of_conflict(&self, path: &Path) -> Result<[Vec<u8>; 2], Error> {
        Ok([self.content_at(":2", path)?, self.content_at(":3", path)?])
    }

    /// The newest commits that change a file, on any branch and in a merge that is under way.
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

    /// A file's content in a commit, or in a stage of the index.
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

    fn git(&self) -> Command {
        let mut command = self.programs.command("git");
        // In a hook these describe the hook's repository, which may be another.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        // A partial clone would fetch what it lacks, and rendering uses no network.
        command.env("GIT_NO_LAZY_FETCH", "1");
        command.current_dir(&self.top);
        command
    }

    fn paths_in(&self, output: &[u8]) -> BTreeSet<PathBuf> {
        let names = output
            .split(|byte| *byte == 0)
            .filter(|name| !name.is_empty());
        names
            .map(|name| self.top.join(OsStr::from_bytes(name)))
            .collect()
    }
}
