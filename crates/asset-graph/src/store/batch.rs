//! Collects the files that one commit writes and removes.

use crate::{
    bytes::Bytes,
    disk::WriteOptions,
    state,
    store::journal::{Change, Step},
};

/// The steps of a commit, and the content that they write.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) steps: Vec<Step>,
    /// The path, content and options of each file to stage.
    pub(super) contents: Vec<(String, Bytes, WriteOptions)>,
}

/// A file's content before and after a commit. `None` means that the file does not exist.
#[derive(Clone, Copy, Default)]
pub(crate) struct Transition<'a> {
    pub(crate) old: Option<&'a Bytes>,
    pub(crate) new: Option<&'a Bytes>,
}

impl Batch {
    /// Adds a step for the file at `path` and its base, unless neither changes.
    pub(crate) fn add(
        &mut self,
        path: &str,
        file: Transition,
        base: Transition,
        options: WriteOptions,
    ) {
        let file_change = self.change(path.into(), file, options);
        let base_change = self.change(state::base_path(path), base, options);
        if file_change.is_some() || base_change.is_some() {
            self.steps.push(Step {
                path: path.into(),
                before: file.old.map(Bytes::fingerprint),
                file: file_change,
                base: base_change,
            });
        }
    }

    /// Adds a step that writes a file that has no base, such as the lock or a backup, unless it
    /// stays the same.
    pub(crate) fn add_without_base(
        &mut self,
        path: &str,
        old: Option<Bytes>,
        new: impl Into<Bytes>,
        options: WriteOptions,
    ) {
        let new = new.into();
        let file = Transition {
            old: old.as_ref(),
            new: Some(&new),
        };
        self.add(path, file, Transition::default(), options);
    }

    /// Returns the change that a transition calls for, if any, and keeps the content that it
    /// writes.
    fn change(
        &mut self,
        path: String,
        transition: Transition,
        options: WriteOptions,
    ) -> Option<Change> {
        if transition.old == transition.new {
            return None;
        }
        let Some(bytes) = transition.new else {
            return Some(Change::Remove);
        };
        self.contents.push((path, bytes.clone(), options));
        Some(Change::Write)
    }
}
