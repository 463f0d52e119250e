//! Lists what the user has added to a folder or changed in it, for the [`Added`](crate::Added) and
//! [`Edited`](crate::Edited) parents.

use crate::{
    error::{Error, Result},
    graph::files::{FileEntry, FolderEdits, Listing},
    paths::{is_listed, is_within},
    run::{reconcile::Reconciler, report::Edit},
    sides::Prefer,
};
use programs::sops;
use std::collections::BTreeSet;

impl Reconciler<'_> {
    /// Returns the files that the user has added to `folder`: those that neither an earlier run nor
    /// an imported program generated.
    pub(crate) fn list(&self, folder: &str) -> Result<Listing> {
        let mut listing = Listing::default();
        for (path, is_file) in self.store.entries(folder, 1)? {
            // Under `Prefer::Mine` an edited file that is no longer generated becomes the user's in this very run.
            let may_be_kept = self.request.prefer == Some(Prefer::Mine)
                && self.reconcile(&path, None)?.result.is_some();
            if self.store.bases.contains(&path) && !may_be_kept
                || self.request.taken_over.contains(&path)
                || self.request.not_added.contains(&path)
            {
                continue;
            } else if is_file && is_listed(&path) {
                self.read_added(path, &mut listing)?;
            } else {
                listing.skipped.push(path);
            }
        }
        Ok(listing)
    }

    /// Returns the files that earlier runs generated in `folder`, with the user's edits to them.
    /// Files without edits are left out unless `lists_unedited` is set.
    pub(crate) fn edits(&self, folder: &str, lists_unedited: bool) -> Result<FolderEdits> {
        let recorded_deletions = self.store.lock.iter().flat_map(|lock| &lock.deleted);
        let known = self
            .store
            .bases
            .paths()
            .chain(recorded_deletions)
            .chain(&self.deleted);
        let paths: BTreeSet<&String> = known.filter(|path| is_within(path, folder)).collect();
        let mut edits = FolderEdits::default();
        for path in paths {
            let file = self.inspect(path, None)?;
            if !lists_unedited && (file.edit == Edit::None || self.is_reset(path)) {
                continue;
            }
            edits.paths.insert(path.clone());
            let entry = |bytes| (path.clone(), FileEntry::new(bytes, file.was_secret));
            edits.bases.by_path.extend(file.stored_base.map(entry));
            match file.edit {
                _ if self.is_reset(path) => {}
                Edit::None => {}
                Edit::Edited => edits.edited.by_path.extend(file.disk.map(entry)),
                Edit::Deleted => edits.deleted.extend([path.clone()]),
            }
        }
        Ok(edits)
    }

    /// Reads the user's added file at `path` into `listing`. A file that sops has encrypted is
    /// decrypted, and counts as secret.
    fn read_added(&self, path: String, listing: &mut Listing) -> Result<()> {
        let Some(bytes) = self.store.read(&path)? else {
            return Err(Error::failed(format!(
                "{path} was removed during the run; run the command again"
            )));
        };
        let file = match sops::decrypt(&bytes, &self.store.programs) {
            Ok(Some(plain)) => FileEntry::new(plain.into(), true),
            Ok(None) => FileEntry::new(bytes, false),
            Err(error) => {
                listing.undecrypted.push((path, error));
                return Ok(());
            }
        };
        listing.files.by_path.insert(path, file);
        Ok(())
    }
}
