//! Changes values in the text of a YAML document, and keeps its comments and layout.
//!
//! The module `plan` compares the old and the new value, and decides for each map entry or list
//! item whether to keep, replace or remove it. `edit` makes those changes with the `yaml-edit`
//! crate, which is slow on a long map or list. To keep the time linear, it only gets short ones:
//! `batches` edits a long collection a few entries at a time, and `shorten` temporarily cuts out
//! long runs of unchanged entries.

mod batches;
mod edit;
mod excerpt;
pub(crate) mod plan;
mod shorten;
#[cfg(test)]
mod tests;

use crate::documents::documents;
use edit::{Editor, Style};
use serde_json::Value;

/// The number of edits that are made together on one slice of a long map or list.
const BATCH_SIZE: usize = 16;

/// The largest cost (the number of edits times the text's length in bytes) at which a text with
/// anchors is retried as a whole, after editing it in slices has failed.
const MAX_UNBATCHED_WORK: usize = 32 << 20;

/// Edits `text`, a YAML document with the value `old`, so that it has the value `new` and keeps its
/// comments and layout. Returns `None` if the root is not a map, or the edit cannot be made.
pub fn patch(text: &str, old: &Value, new: &Value) -> Option<String> {
    patch_in_batches(text, old, new, BATCH_SIZE)
}

/// Implements [`patch`]. Long maps and lists are edited in slices of about `batch_size` edits. If
/// that fails and the text may have anchors, it is retried unsliced, unless that would be too slow.
fn patch_in_batches(text: &str, old: &Value, new: &Value, batch_size: usize) -> Option<String> {
    if old == new {
        return Some(text.into());
    }
    let (_file, root) = excerpt::parse(text)?;
    let steps = plan::mapping_steps(root.as_mapping()?, old.as_object()?, new.as_object()?)?;
    let mut batch_sizes = vec![batch_size];
    // When a value with an anchor is removed, it moves to its first alias. That takes the whole text.
    if text.contains('&')
        && plan::edit_count(&steps) <= MAX_UNBATCHED_WORK / text.len() + 2 * BATCH_SIZE
    {
        batch_sizes.push(usize::MAX);
    }
    for style in [Style::Block, Style::Json] {
        for &batch_size in &batch_sizes {
            let editor = Editor { style, batch_size };
            if let Some(patched) = batches::apply(editor, text.into(), steps.clone())
                && documents(&patched).is_ok_and(|parsed| parsed == std::slice::from_ref(new))
            {
                return Some(patched);
            }
        }
    }
    None
}
