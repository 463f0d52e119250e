//! Spreads work on a list over all cores.

use rayon::prelude::*;

/// The shortest list that is processed in parallel. For a shorter one, starting the threads takes
/// longer than they save.
const MANY_ITEMS: usize = 32;

/// Applies `work` to each item, in parallel if there are many. Returns the results in the order of
/// the items.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < MANY_ITEMS {
        items.iter().map(work).collect()
    } else {
        items.par_iter().map(work).collect()
    }
}
