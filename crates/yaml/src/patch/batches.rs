//! Makes many edits to a long YAML map or list in linear time, by editing short slices of it as
//! separate documents.
//!
//! Each slice includes one unedited entry at either end, so that every edit sees the same
//! neighbours, comments and blank lines as in the whole text. Edits to those boundary entries wait
//! for the next pass over the text, which has only a small fraction of the edits left.

use crate::patch::{
    edit::Editor,
    excerpt::{self, Frame, Splice},
    plan::Step,
    shorten::cut_unchanged,
};
use std::{iter, mem, ops::Range};
use yaml_edit::YamlNode;

/// Returns the YAML `text` with the edits in `steps` made to its top-level map or list, or `None`
/// if an edit cannot be made. Long collections are edited in slices.
pub(super) fn apply(editor: Editor, mut text: String, mut steps: Vec<Step>) -> Option<String> {
    loop {
        let (_file, root) = excerpt::parse(&text)?;
        let mut round = Round {
            editor,
            text: &text,
            splices: Vec::new(),
        };
        round.visit(&root, &mut steps)?;
        if round.splices.is_empty() {
            let mut cuts = Vec::new();
            cut_unchanged(&text, &root, &mut steps, editor.batch_size, &mut cuts)?;
            return editor.apply(&excerpt::splice(&text, cuts)?, &steps);
        }
        text = excerpt::splice(&text, round.splices)?;
    }
}

/// The state of one pass over a YAML text. The pass edits each slice of a map or list that has at
/// least `batch_size` pending edits, and leaves the other edits for later.
struct Round<'a> {
    editor: Editor,
    text: &'a str,
    /// The new text of each edited slice, with the byte range of `text` that it replaces.
    splices: Vec<Splice>,
}

impl Round<'_> {
    /// Splits `steps`, the pending edits to the map or list `collection`, into batches of
    /// `batch_size` edits. Each complete batch is applied, with its result added to `self.splices`,
    /// and becomes `Keep` in `steps`. If no batch is complete, the nested maps and lists are tried
    /// instead.
    fn visit(&mut self, collection: &YamlNode, steps: &mut Vec<Step>) -> Option<()> {
        let splices_before = self.splices.len();
        let mut entries = excerpt::entry_ranges(collection).into_iter();
        // The entry before `batch`, at which its excerpt starts.
        let mut boundary: Option<Range<usize>> = None;
        let (mut batch, mut edits) = (Vec::new(), 0);
        for step in mem::take(steps) {
            let entry = if matches!(step, Step::Insert(_)) {
                None
            } else {
                entries.next()
            };
            match (&boundary, entry) {
                (None, entry) => {
                    boundary = entry;
                    steps.push(step);
                }
                (Some(first), Some(last)) if edits >= self.editor.batch_size => {
                    let entries_after = batch.iter().map(Step::entries_after).sum();
                    self.edit_between(collection, first, &last, mem::take(&mut batch))?;
                    steps.extend(iter::repeat_n(Step::Keep, entries_after).chain([step]));
                    (boundary, edits) = (Some(last), 0);
                }
                (Some(_), _) => {
                    edits += usize::from(!matches!(step, Step::Keep));
                    batch.push(step);
                }
            }
        }
        steps.extend(batch);
        if self.splices.len() == splices_before {
            self.visit_children(collection, steps)?;
        }
        Some(())
    }

    /// Calls [`Self::visit`] on each map or list in `collection` for which `steps` has nested
    /// edits.
    fn visit_children(&mut self, collection: &YamlNode, steps: &mut [Step]) -> Option<()> {
        let existing = steps
            .iter_mut()
            .filter(|step| !matches!(step, Step::Insert(_)));
        for (index, step) in existing.enumerate() {
            if let Step::Descend(key, inner) = step {
                self.visit(&excerpt::child(collection, *key, index)?, inner)?;
            }
        }
        Some(())
    }

    /// Makes the edits in `batch` to the entries of `collection` that lie between two entries,
    /// whose byte ranges are `first` and `last`. The edited text is added to `self.splices`.
    fn edit_between(
        &mut self,
        collection: &YamlNode,
        first: &Range<usize>,
        last: &Range<usize>,
        batch: Vec<Step>,
    ) -> Option<()> {
        let frame = Frame::of(collection, self.text, first.start)?;
        let mut steps: Vec<Step> = iter::once(Step::Keep).chain(batch).collect();
        if frame.is_flow {
            steps = vec![Step::Keep, Step::Descend(None, steps)];
        }
        let document = frame.around(self.text.get(first.start..last.end)?);
        let edited = apply(self.editor, document, steps)?;
        let entries = edited
            .strip_prefix(&frame.before)?
            .strip_suffix(frame.after)?;
        let before_last = entries.strip_suffix(self.text.get(last.clone())?)?;
        self.splices
            .push((first.start..last.start, before_last.into()));
        Some(())
    }
}
