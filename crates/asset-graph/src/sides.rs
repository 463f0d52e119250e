//! The three versions of a file that a three-way merge combines, and which of them wins a conflict.

/// The three inputs of a three-way merge: the last generated, the user's and the newly generated
/// version of a file or a value.
#[derive(Debug, Clone, Copy)]
pub struct Sides<T> {
    /// The version that the last run generated.
    pub base: T,
    /// The version on disk, with the user's edits.
    pub mine: T,
    /// The version that this run has generated.
    pub new: T,
}

impl<T> From<[T; 3]> for Sides<T> {
    fn from([base, mine, new]: [T; 3]) -> Self {
        Self { base, mine, new }
    }
}

/// A value that the user and the generator have changed in different ways. `T` is the parsed value,
/// or the text to show for it.
#[derive(Debug, Clone)]
pub struct ConflictingValue<T = serde_json::Value> {
    /// A location such as `spec.replicas` or `line 3`, or a sentence if the whole file conflicts.
    pub place: String,
    /// The three versions of the value, each `None` where the value is absent. A conflict of a whole
    /// file has no versions.
    pub sides: Option<Sides<Option<T>>>,
}

impl<T> ConflictingValue<T> {
    /// Returns a conflict that has only a description, and no versions to show.
    pub(crate) fn described(place: &str) -> Self {
        Self {
            place: place.into(),
            sides: None,
        }
    }
}

/// The side that wins when the user and the generator have changed the same value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prefer {
    /// The user's edit wins.
    Mine,
    /// The generator's value wins.
    Generated,
}
