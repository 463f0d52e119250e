//! Applies the config's patches to the manifests that are made from the user's files.

use super::{
    notation::{Notation, frozen_documents},
    original::Sources,
    patches::{CUSTOMIZED, PatchSet},
    source_file::SourceFile,
    split::holds_a_secret,
};
use asset_graph::{Files, Result};
use install_config::Config;
use serde_json::Value;
use std::collections::BTreeMap;

/// Returns the files of an asset whose originals have been read into `sources`.
pub(super) fn render(config: &Config, sources: &Sources) -> Result<Files> {
    patched(config, &sources.files)
}

/// Returns the copies of the user's files, with the config's patches applied. `sources`
/// has each original by the path of its copy.
pub(crate) fn patched(config: &Config, sources: &BTreeMap<String, SourceFile>) -> Result<Files> {
    let patches = PatchSet::new(&config.patches);
    let mut files = Files::new();
    for (path, source) in sources {
        let in_file = |error: yaml::Error| error.in_file(path);
        let parts = yaml::split(&source.text);
        let mut documents = Vec::new();
        for (_, part) in &parts {
            documents.push(
                frozen_documents(part)
                    .map_err(in_file)?
                    .pop()
                    .unwrap_or_default(),
            );
        }
        let patched = patches.apply(path, documents, false)?;
        files = patched.add_labels(files, path);
        if patched.is_left_out() {
            continue;
        }
        let text = if patched.is_changed() {
            rewrite(&parts, &patched.documents).map_err(in_file)?
        } else {
            source.text.clone()
        };
        let is_secret = source.is_secret || holds_a_secret(text.as_bytes());
        files = files
            .with_label(path, CUSTOMIZED)
            .with_secret_if(is_secret, path, text);
    }
    Ok(files)
}

/// Returns the text of a YAML or JSON file after patching. `parts` has each document's first line
/// number and original text, and `documents` has its new value. Null documents are left out.
fn rewrite(
    parts: &[(usize, &str)],
    documents: &[Value],
) -> std::result::Result<String, yaml::Error> {
    let mut text = String::new();
    for ((_, part), document) in parts
        .iter()
        .zip(documents)
        .filter(|(_, document)| !document.is_null())
    {
        let new = Notation::of(part).rewrite(part, document)?;
        if !text.is_empty() && !new.lines().any(|line| line.starts_with("---")) {
            text += "---\n";
        }
        text += &new;
    }
    Ok(text)
}
