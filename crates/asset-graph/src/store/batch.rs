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
    pub(super) contents: Vec<(String, Bytes, WriteOptions)>,
}

/// A file's content before and after. `None` is no file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Transition<'a> {
    pub(crate) old: Option<&'a Bytes>,
    pub(crate) new: Option<&'a Bytes>,
}

impl Batch {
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
