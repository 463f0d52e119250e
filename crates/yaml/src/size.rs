//! Measures values that were built in memory against the limits that hold for files.

use crate::{
    files::MAX_FILE_BYTES,
    limits::{MAX_ALIAS_EVENTS, MAX_DEPTH},
};
use serde_json::Value;
use std::ops::AddAssign;

/// The total size of one or more values.
#[derive(Debug, Clone, Copy, Default)]
pub struct Size {
    /// The number of keys and values.
    nodes: usize,
    /// The total length in bytes of all keys and strings.
    bytes: usize,
}

impl Size {
    /// Counts the keys and values in `value`, at any depth and including `value` itself, and the
    /// bytes in its keys and strings.
    pub fn of(value: &Value) -> Self {
        let mut size = Self { nodes: 1, bytes: 0 };
        match value {
            Value::String(text) => size.bytes = text.len(),
            Value::Array(items) => items.iter().for_each(|item| size += Self::of(item)),
            Value::Object(fields) => {
                for (key, value) in fields {
                    size += Self::of(value);
                    size.nodes += 1;
                    size.bytes += key.len();
                }
            }
            _ => {}
        }
        size
    }

    /// Checks the total size of the values that JSON Patch `copy` operations have added. Returns
    /// the limit that it exceeds, such as `64 MiB`, or `None` if it fits. The limits are those on
    /// alias expansion and on file size.
    pub fn exceeded_copy_limit(self) -> Option<String> {
        if self.nodes > MAX_ALIAS_EVENTS {
            Some(format!("{MAX_ALIAS_EVENTS} copied values"))
        } else if self.bytes as u64 > MAX_FILE_BYTES {
            Some(format!("{} MiB", MAX_FILE_BYTES >> 20))
        } else {
            None
        }
    }

    /// Checks whether `value` would be nested too deeply if it were placed `level` levels below a
    /// document's root. Returns the limit as text, `64 levels of nesting`, or `None` if it fits.
    pub fn exceeded_depth_limit(value: &Value, level: usize) -> Option<String> {
        (level + depth(value) > MAX_DEPTH).then(|| format!("{MAX_DEPTH} levels of nesting"))
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        self.nodes += other.nodes;
        self.bytes += other.bytes;
    }
}

/// Returns the number of levels of maps and lists in a value, which is 0 for a scalar.
fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
