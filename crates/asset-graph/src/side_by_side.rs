//! Two jobs at once, where that pays.

use std::{panic::resume_unwind, thread};

/// From here on, a second thread pays.
pub(crate) const MANY_FILES: usize = 500;

/// On two threads if there are many files, and otherwise `one` first.
pub(crate) fn side_by_side<A, B: Send>(
    files: usize,
    one: impl FnOnce() -> A,
    other: impl FnOnce() -> B + Send,
) -> (A, B) {
    if files <= MANY_FILES {
        return (one(), other());
    }
    thread::scope(|scope| {
        let other = scope.spawn(other);
        (
            one(),
            other.join().unwrap_or_else(|panic| resume_unwind(panic)),
        )
    })
}
