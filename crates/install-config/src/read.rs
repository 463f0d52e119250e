//! The first half of loading: from the bytes of the config, and of those that it extends, to a
//! draft whose values have the types of the field table.

mod extends;
mod merge;
pub(crate) mod reference;
mod walk;

use crate::{
    context::{Context, FILE_NAME},
    draft::Draft,
    source::Source,
};
use diagnostic::Diagnostic;

/// Parses a config and its bases, merges them, and checks the result against the field table.
/// It returns an error only if a file cannot be read or parsed; the draft collects all others.
pub(crate) fn read(bytes: &[u8], context: &Context) -> Result<(Draft, Source), Box<Diagnostic>> {
    let mut reader = extends::Reader::new(context);
    let mut tree = reader.read(FILE_NAME.as_ref(), bytes)?;
    merge::inherit_nodes(&mut tree);
    let mut draft = walk::walk(&tree, context);
    draft.references.append(&mut reader.bases);
    Ok((draft, reader.source))
}
