//! The three versions of a file that a three-way merge combines, and which of them wins a conflict.

/// The three inputs of a three-way merge: the last generated, the user's and the newly generated
/// version of a file or a value.
#[derive(Clone, Copy)]
pub(super) struct Sides<T> {
    /// The version that the last run generated.
    pub(super) base: T,
    /// The version on disk, with the user's edits.
    pub(super) mine: T,
    /// The version that this run has generated.
    pub(super) new: T,
}

/// The side that wins when the user and the generator have changed the same value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    /// The user's edit wins.
    Mine,
    /// The generator's value wins.
    Generated,
}
