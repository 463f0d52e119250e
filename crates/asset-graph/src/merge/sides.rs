//! The three versions that a merge combines, and which of them wins a conflict.

/// The three versions of a file, or of something in it.
#[derive(Clone, Copy)]
pub(super) struct Sides<T> {
    pub(super) base: T,
    pub(super) mine: T,
    pub(super) new: T,
}

/// Which side wins a conflicting value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    /// The user's edit.
    Mine,
    /// The generator's value.
    Generated,
}
