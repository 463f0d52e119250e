//! The limits on a YAML text, which keep a small file from using unbounded memory or stack.

/// The deepest nesting of maps and lists that a YAML text may have.
pub(crate) const MAX_DEPTH: usize = 64;
/// The largest number of keys and values that one YAML text may have.
pub(crate) const MAX_NODES: usize = 2_000_000;
/// The largest number of parser events that the aliases of one text may expand to.
pub(crate) const MAX_ALIAS_EVENTS: usize = 500_000;
