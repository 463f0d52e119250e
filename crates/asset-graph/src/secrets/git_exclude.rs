//! Lists the paths of secret files in the clone's `.git/info/exclude`. Unlike `.gitignore`, that
//! file is not changed by a checkout or a stash.

use crate::{
    disk::{self, WriteOptions},
    error::{Error, Result},
    secrets::{
        gitignore::IgnoreRules,
        marked_block::{Block, lines_of, relative_line},
    },
};
use programs::{
    Programs,
    git::{WorkTree, top_of},
};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    path::{Path, PathBuf},
};

impl IgnoreRules {
    /// Copies these ignore rules, without their `!` exceptions, to `.git/info/exclude`, if `dir` is
    /// in a git work tree. A failure is only logged, since `.gitignore` has the same rules.
    pub(crate) fn exclude(&self, dir: &Path, programs: &Programs) {
        if let Some(tree) = WorkTree::around(dir, programs)
            && let Err(error) = self.write_exclude_file(dir, &tree)
        {
            tracing::debug!(".git/info/exclude was not updated: {error}");
        }
    }

    /// Rewrites the marked block of ignore rules for `dir` in `.git/info/exclude`. A path that the
    /// old block ignored stays ignored, unless the file is known to hold no secret.
    fn write_exclude_file(&self, dir: &Path, tree: &WorkTree) -> Result<()> {
        let below = dir.strip_prefix(tree.top()).map_err(Error::failed)?;
        let prefix = match below.to_str() {
            Some("") => "/".into(),
            Some(below) if !below.contains('\n') => format!("/{below}/"),
            _ => {
                return Err(Error::failed(
                    "this directory's path cannot be written as a git ignore pattern",
                ));
            }
        };
        let begin = format!("# BEGIN installer: secrets in {prefix}, whatever is checked out.");
        change_exclude_file(tree, |old| {
            let block = Block::find(old, &begin);
            let mut earlier = block.paths(&prefix);
            earlier.retain(|path| !self.is_public(path));
            block.replace(&self.denials(&prefix, earlier))
        })
    }
}

/// Makes git ignore secret files, by listing each in the `.git/info/exclude` of its work tree. This
/// is for files outside the install directory, which its `.gitignore` cannot name.
///
/// `files` maps each resolved path to whether it is secret; a file that is not is taken off the
/// list. `reader` names who uses the files, such as an install directory. Each reader gets its own
/// block of lines, since another reader may not know that a file is secret. A failure is only
/// logged, since the caller checks afterwards what git ignores.
pub fn exclude_from_git(reader: &Path, files: &BTreeMap<PathBuf, bool>, programs: &Programs) {
    let begin = format!("# BEGIN installer: secrets that {reader:?} uses.");
    let mut by_work_tree: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
    for (path, is_secret) in files {
        if let Some(top) = top_of(path) {
            by_work_tree.entry(top).or_default().push((path, is_secret));
        }
    }
    for (top, files) in by_work_tree {
        let with_files = |old: &[u8]| {
            let block = Block::find(old, &begin);
            let mut names = BTreeSet::from_iter(block.paths("/"));
            for (path, is_secret) in files {
                match relative_line(path, top) {
                    Some(name) if *is_secret => names.insert(name),
                    Some(name) => names.remove(&name),
                    None => false,
                };
            }
            if names.is_empty() && block.inside.is_empty() {
                return old.into();
            }
            block.replace(&lines_of(&names))
        };
        if let Some(tree) = WorkTree::around(top, programs)
            && let Err(error) = change_exclude_file(&tree, with_files)
        {
            tracing::debug!(".git/info/exclude was not updated: {error}");
        }
    }
}

/// Replaces the text of a work tree's `.git/info/exclude` with what `change` makes of it.
fn change_exclude_file(tree: &WorkTree, change: impl FnOnce(&[u8]) -> Vec<u8>) -> Result<()> {
    let path = tree.exclude_file().map_err(Error::failed)?;
    let folder = path.parent().unwrap_or(&path);
    // Lock the folder, since all install directories in a repository share the file.
    let _lock = disk::create_folders(folder)
        .and_then(|()| File::open(folder))
        .and_then(|handle| handle.lock().map(|()| handle))
        .map_err(|error| Error::cannot("lock", folder, error))?;
    let old = disk::read(&path)?.unwrap_or_default();
    let new = change(&old);
    if *old != *new {
        disk::write(&path, &new, WriteOptions::IRREPLACEABLE)?;
    }
    Ok(())
}
