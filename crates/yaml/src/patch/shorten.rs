//! Cuts long runs of unchanged entries out of a text before it is edited. With `yaml-edit`, a single
//! edit to a list takes time by the square of the list's length.

use crate::patch::{
    excerpt::{self, Splice},
    plan::Step,
};
use std::mem;
use yaml_edit::YamlNode;

/// The number of unchanged entries that stay at each end of a run, as neighbours of the edits.
const MARGIN: usize = 2;

/// Adds to `cuts` the middle of each run of unchanged entries in `collection`, or in the collections
/// that `steps` descend into, if it has more than `max_run` entries. In `steps`, a `Restore` takes
/// the place of those entries.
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
