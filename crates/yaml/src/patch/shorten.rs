//! Cuts long runs of unchanged entries out of a text before it is edited. With `yaml-edit`, a single
//! edit to a list takes time by the square of the list's length.

use crate::patch::{
    excerpt::{self, Splice},
    plan::Step,
};
use std::mem;
use yaml_edit::YamlNode;

/// The number of entries left at each end when a long run of unchanged entries is cut out, so that
/// nearby edits keep their neighbours.
const MARGIN: usize = 2;

/// Finds long runs of unchanged entries in `collection`, and in the nested collections that `steps`
/// edit. If a run has more than `max_run` entries between its [`MARGIN`]s, their byte range is
/// added to `cuts`, and a `Restore` with their text replaces them in `steps`.
pub(super) fn cut_unchanged(
    text: &str,
    collection: &YamlNode,
    steps: &mut Vec<Step>,
    max_run: usize,
    cuts: &mut Vec<Splice>,
) -> Option<()> {
    let entries = excerpt::entry_ranges(collection);
    let mut index = 0;
    for run in
        mem::take(steps).chunk_by_mut(|one, next| matches!((one, next), (Step::Keep, Step::Keep)))
    {
        match run {
            [Step::Insert(_)] => {
                steps.push(mem::replace(&mut run[0], Step::Keep));
                continue;
            }
            [Step::Descend(key, inner)] => cut_unchanged(
                text,
                &excerpt::child(collection, *key, index)?,
                inner,
                max_run,
                cuts,
            )?,
            _ => {}
        }
        if run.len().saturating_sub(2 * MARGIN) > max_run {
            let middle =
                entries.get(index + MARGIN)?.start..entries.get(index + run.len() - MARGIN)?.start;
            steps.extend_from_slice(&run[..MARGIN]);
            steps.push(Step::Restore(text.get(middle.clone())?.into()));
            steps.extend_from_slice(&run[..MARGIN]);
            cuts.push((middle, String::new()));
        } else {
            steps.extend(run.iter_mut().map(|step| mem::replace(step, Step::Keep)));
        }
        index += run.len();
    }
    Some(())
}
