//! Expands `~/` in the fields that name a file or a folder.

use crate::{context::Context, draft::Draft};

/// Expands `~/` in `extraManifests` and `pki.folder`.
pub(super) fn apply(draft: &mut Draft, context: &Context) {
    let mut fields = draft.items("extraManifests");
    fields.push("pki.folder".into());
    for field in fields {
        let typed = draft.text(&field);
        // A folder that is really named `~` wins, since a directory may keep its keys there.
        if let Some(path) = context.in_home(&typed)
            && !context.folder.join(&typed).exists()
        {
            draft.set(&field, path.display().to_string());
        }
    }
}
