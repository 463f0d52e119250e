//! Changes values in the text of a document, and keeps its comments and layout.
//!
//! `plan` compares the old and the new value, and lists a step for each entry of the text. `edit`
//! carries out steps with `yaml-edit`, which is slow on a long map or list. To keep the time linear,
//! it only ever gets short ones: `batches` spreads many steps over excerpts of the text, and
//! `shorten` cuts out what does not change.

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

/// The number of edits to one map or list that are made on the same excerpt.
const BATCH_SIZE: usize = 16;

/// The limit on the number of edits times the length of the text, for edits without batches.
const MAX_UNBATCHED_WORK: usize = 32 << 20;

/// Edits `text`, which is one document with the value `old`, so that it has the value `new`.
/// Returns `None` if no edit gives a text that parses to `new`.
pub fn patch(text: &str, old: &Value, new: &Value) -> Option<String> {
    patch_in_batches(text, old, new, BATCH_SIZE)
}

/// Does the work of [`patch`], with at most `batch_size` edits on each excerpt.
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
