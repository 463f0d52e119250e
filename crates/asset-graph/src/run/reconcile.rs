//! Decides what becomes of one file, by comparing its last generated version, its content on disk
//! and its newly generated version.

use crate::sides::{ConflictingValue, Prefer};
use crate::{
    bytes::Bytes,
    error::Result,
    graph::{dag::Graph, files::FileEntry},
    merge::{
        check::check_edit,
        file::{is_only_reformatted, merge_file},
    },
    paths::{enclosing, is_within},
    run::{
        report::{Edit, FileReport},
        request::Request,
    },
    store::directory::Store,
};
use std::collections::BTreeSet;

/// Decides what becomes of each generated file in a run, given the user's edits and deletions.
pub(crate) struct Reconciler<'a> {
    pub(super) store: &'a Store,
    pub(super) request: &'a Request,
    /// The files and folders that the user has asked to restore to their generated content.
    resets: BTreeSet<&'a str>,
    /// The folders in which a generated file stays deleted if the user deletes it.
    keeping_deletions: Vec<&'static str>,
    /// The paths of the generated files that the user deleted earlier, and that must not be written
    /// again.
    pub(crate) deleted: BTreeSet<String>,
}

impl<'a> Reconciler<'a> {
    /// Creates the reconciler for a run, and works out which files that the user deleted earlier
    /// stay deleted. A file is written again if it is reset, or if the user has removed all
    /// generated files from its folder.
    pub(crate) fn new(store: &'a Store, request: &'a Request, graph: &Graph) -> Result<Self> {
        let mut deleted = store
            .lock
            .as_ref()
            .map(|lock| lock.deleted.clone())
            .unwrap_or_default();
        deleted.extend(request.deleted.iter().cloned());
        let mut keeping_deletions = Vec::new();
        for folder in graph.listed_folders() {
            if !was_emptied(store, folder, &deleted)? {
                keeping_deletions.push(folder);
            }
        }
        let mut reconciler = Self {
            store,
            request,
            resets: request.reset.iter().map(String::as_str).collect(),
            keeping_deletions,
            deleted: BTreeSet::new(),
        };
        deleted.retain(|path| !reconciler.is_reset(path) && reconciler.keeps_deletion_of(path));
        reconciler.deleted = deleted;
        Ok(reconciler)
    }

    /// Returns whether the user has asked to discard their edits of the file at `path`, or of a
    /// folder above it.
    pub(crate) fn is_reset(&self, path: &str) -> bool {
        enclosing(path).any(|folder| self.resets.contains(folder))
    }

    /// Returns whether the file at `path` stays deleted if the user deletes it.
    fn keeps_deletion_of(&self, path: &str) -> bool {
        self.keeping_deletions
            .iter()
            .any(|folder| is_within(path, folder))
    }

    /// Reads the file at `path` and its copy in `state/base/`, and returns a report that says
    /// whether the user has edited it, but changes nothing. `new` is the newly generated file, if
    /// any; it can replace a copy that was modified.
    pub(crate) fn inspect(&self, path: &str, new: Option<&FileEntry>) -> Result<FileReport> {
        let store = self.store;
        let new = new.map(|new| &new.bytes);
        let stored = store.base(path, new)?;
        let base = stored
            .as_ref()
            .and_then(|stored| self.true_base(path, stored, new));
        let was_secret = store.lock.as_ref().is_some_and(|lock| lock.private.contains(path))
            // A checkout can take the lock back, while the ignored files and their checksums stay.
            || stored.as_ref().is_some_and(|stored| store.checksums.was_secret(path, &stored.checksum()));
        let on_disk = store.read_sharing(path, &[stored.as_ref(), new])?;
        let mut file = FileReport::unchanged(path, base.cloned(), on_disk, Edit::None, was_secret);
        file.checksum = base.map(Bytes::checksum);
        file.stored_base = stored;
        file.was_blank = file.disk.as_ref().is_some_and(Bytes::is_blank);
        file.is_newly_deleted = !self.deleted.contains(path);
        file.edit = self.edit_of(&file);
        file.was_edited = file.edit == Edit::Edited && !self.is_reset(path);
        Ok(file)
    }

    /// Returns the file at `path` as it was last generated, or `None` if that cannot be recovered.
    /// Normally this is `stored`, its copy in `state/base/`. If that copy fails its recorded
    /// checksum, or has none and is blank, the newly generated `new` is used, provided that it
    /// equals the copy or matches the checksum.
    fn true_base<'f>(
        &self,
        path: &str,
        stored: &'f Bytes,
        new: Option<&'f Bytes>,
    ) -> Option<&'f Bytes> {
        let recorded = &self.store.checksums;
        let is_intact = recorded.matches(path, &stored.checksum());
        if is_intact.unwrap_or_else(|| !stored.is_blank()) {
            return Some(stored);
        }
        new.filter(|new| {
            new.equals_ignoring_line_ends(stored) || recorded.matches_only(path, &new.checksum())
        })
    }

    /// Returns whether the user has edited or deleted a file. An empty or all-zero file counts as
    /// damaged, not edited. It may count as deleted instead if the last run was by an older
    /// release, which let users empty a file on purpose.
    fn edit_of(&self, file: &FileReport) -> Edit {
        let may_be_deleted = self.keeps_deletion_of(&file.path)
            && (file.stored_base.is_some() || self.deleted.contains(&file.path));
        let Some(disk) = &file.disk else {
            return if may_be_deleted {
                Edit::Deleted
            } else {
                Edit::None
            };
        };
        if file.was_blank {
            let kept_empty_files = self
                .store
                .lock
                .as_ref()
                .is_some_and(|lock| lock.behavior.kept_empty_files());
            let is_deliberate = kept_empty_files && may_be_deleted && file.base.is_some();
            return if is_deliberate {
                Edit::Deleted
            } else {
                Edit::None
            };
        }
        if file
            .base
            .as_ref()
            .is_some_and(|base| base.equals_ignoring_line_ends(disk))
        {
            Edit::None
        } else {
            Edit::Edited
        }
    }

    /// Decides what becomes of the file at `path`, merging in the user's edits, and returns its
    /// report. `new` is the newly generated file, or `None` if no asset generates it any more.
    pub(crate) fn reconcile(&self, path: &str, new: Option<&FileEntry>) -> Result<FileReport> {
        let mut file = self.inspect(path, new)?;
        file.secret = new.map_or(file.was_secret, |new| new.secret);
        let old_checksum =
            std::mem::replace(&mut file.checksum, new.map(|new| new.bytes.checksum()));
        // A base that was read before its asset ran is a second allocation of the same content.
        let new = new.map(|new| {
            file.stored_base
                .clone()
                .filter(|base| *base == new.bytes)
                .unwrap_or_else(|| new.bytes.clone())
        });
        file.new_base = new.clone();
        let is_as_generated = file
            .disk
            .as_ref()
            .zip(new.as_ref())
            .is_some_and(|(disk, new)| disk.equals_ignoring_line_ends(new));

        // git does not track a secret file, so a colleague's deletion of it arrives only through
        // the lock.
        let deleted_elsewhere =
            file.edit == Edit::None && file.was_secret && self.deleted.contains(path);
        if self.is_reset(path) {
            file.backup = file.edit == Edit::Edited && file.disk != new;
            (file.edit, file.result) = (Edit::None, new);
        } else if file.edit == Edit::Deleted || deleted_elsewhere {
            (file.edit, file.result) = (Edit::Deleted, None);
            // The base stays as it was, so that the file, if restored, is not taken for an edit.
            file.new_base = file.base.clone().filter(|_| new.is_some() && !file.secret);
            file.checksum = old_checksum.filter(|_| file.new_base.is_some());
        } else if file.edit == Edit::None || is_as_generated {
            (file.edit, file.result) = (Edit::None, new);
        } else if let Some(mine) = file.disk.clone() {
            self.reconcile_edit(&mut file, &mine, new)?;
        }
        Ok(file)
    }

    /// Fills in the result of `file`, which the user has edited to `mine`. Does a three-way merge
    /// if both the last generated version and the `new` one exist. Otherwise the whole file
    /// conflicts, unless the user only reformatted it or has chosen which side wins.
    fn reconcile_edit(
        &self,
        file: &mut FileReport,
        mine: &Bytes,
        new: Option<Bytes>,
    ) -> Result<()> {
        let conflict = match (&file.base, &new) {
            (Some(base), Some(new)) => {
                let merged = merge_file(&file.path, base, mine, new, self.request.prefer)?;
                file.backup = merged.drops_something;
                file.conflicts = merged.conflicts;
                if file.conflicts.is_empty() {
                    file.loses_layout = merged.loses_layout;
                    file.result = Some(Bytes::sharing(merged.bytes, &[Some(mine), Some(new)]));
                }
                return Ok(());
            }
            (None, Some(new)) if is_only_reformatted(&file.path, new, mine) => return Ok(()),
            (Some(base), None) if is_only_reformatted(&file.path, base, mine) => {
                (file.result, file.backup) = (None, true);
                return Ok(());
            }
            (None, _) if file.stored_base.is_some() => {
                "its copy in state/base was changed too, so your edits cannot be separated from the generated content"
            }
            (None, _) => {
                "you created this file, and the installer now generates a file with the same name"
            }
            (_, None) => "you edited this file, and it is no longer generated",
        };
        match self.request.prefer {
            Some(Prefer::Mine) => new.map_or(Ok(()), |new| check_edit(&file.path, &new, mine))?,
            Some(Prefer::Generated) => {
                (file.edit, file.result, file.backup) = (Edit::None, new, true)
            }
            None => file.conflicts.push(ConflictingValue::described(conflict)),
        }
        Ok(())
    }
}

/// Returns whether the user has removed every generated file from `folder` since the last run.
/// `deleted` has the files deleted before then. A fresh clone that lacks the files does not count,
/// since it also lacks their copies in `state/base/`.
fn was_emptied(store: &Store, folder: &str, deleted: &BTreeSet<String>) -> Result<bool> {
    let mut generated = store.bases.paths().filter(|path| is_within(path, folder));
    for path in generated.clone() {
        if store.exists(path)? {
            return Ok(false);
        }
    }
    Ok(generated.any(|path| !deleted.contains(path)))
}
