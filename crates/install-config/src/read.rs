//! The first half of loading: parses the config and the configs that it `extends` into a [`Draft`],
//! whose values have the types that `assets/fields.tsv` gives them.

mod agent_config;
mod extends;
mod merge;
pub(crate) mod reference;
mod unknown_key;
mod unreadable;
mod walk;

use crate::{
    context::{Context, FILE_NAME},
    draft::Draft,
    source::Source,
};
use diagnostic::Diagnostic;

/// Parses a config, merges it over the configs that it `extends`, and checks each key and type. It
/// returns `Err` only if parsing or following `extends` fails; other errors are recorded in the
/// [`Draft`].
pub(crate) fn read(bytes: &[u8], context: &Context) -> Result<(Draft, Source), Box<Diagnostic>> {
    let mut reader = extends::Reader::new(context);
    let mut tree = reader.read(FILE_NAME.as_ref(), bytes)?;
    merge::inherit_nodes(&mut tree);
    let mut draft = walk::walk(&tree, context);
    if context.reads_agent_config
        && draft.is_openshift()
        && let Some((tree, file)) = agent_config::parse(context, &mut reader.source)?
    {
        draft = walk::walk_agent_config(&tree, draft, context);
        draft.references.push(file);
    }
    draft.references.append(&mut reader.bases);
    Ok((draft, reader.source))
}
