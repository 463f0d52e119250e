//! Collects the file writes and removals that [`Store::commit`](crate::Store::commit) applies
//! together.

use crate::{
    bytes::Bytes,
    disk::WriteOptions,
    state,
    store::journal::{Change, Step},
};

/// A queue of file writes and removals that are applied together, with the content to write.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) steps: Vec<Step>,
    /// The path, new content and write options of each file to be written.
    pub(super) contents: Vec<(String, Bytes, WriteOptions)>,
}

/// A file's content before and after a run writes its changes. `None` means that the file does not
/// exist.
#[derive(Clone, Copy, Default)]
pub(crate) struct Transition<'a> {
    pub(crate) old: Option<&'a Bytes>,
    pub(crate) new: Option<&'a Bytes>,
}

impl Batch {
    /// Queues the change `file` for the file at `path`, and the change `base` for its last
    /// generated copy in `state/base/`. Queues nothing if neither content changes.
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

    /// Queues a write of `new` to `path`, unless it equals `old`. This is for files that have no
    /// copy in `state/base/`, such as `state/lock.json` or a backup.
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

    /// Returns whether `transition` writes or removes the file at `path`, or `None` if the content
    /// stays the same. For a write, also queues the new content in `self.contents`.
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
