//! `extraManifests`: files from elsewhere, copied into `manifests/` as if they were generated.

use super::{
    notation::{Notation, frozen_documents},
    patches::{CUSTOMIZED, PatchSet},
    split::{holds_a_secret, is_without_content, split},
};
use crate::foundation::{
    groups::MANIFEST_FILES,
    inputs::{InstallConfig, Preloaded},
    plan::Plan,
};
use asset_graph::{Diagnostic, Error, Files, Result, real_path, register};
use install_config::Config;
use programs::sops;
use serde_json::Value;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

const NAME: &str = "extra-manifests";
const FOLDER: &str = "manifests";

#[derive(Clone, Hash)]
pub(crate) struct Extra {
    text: String,
    was_encrypted: bool,
}

asset!(ExtraManifests = NAME, render(
    config: InstallConfig,
    sources: Preloaded<BTreeMap<String, Extra>> = |plan| Preloaded::new("extraManifests", read_all(plan)),
) -> Files);
register!(MANIFEST_FILES, |plan: Plan| (!plan
    .config
    .extra_manifests
    .is_empty())
.then_some(ExtraManifests));

/// Copies each file, with its patches applied.
fn render(config: &Config, sources: &BTreeMap<String, Extra>) -> Result<Files> {
    let patches = PatchSet::new(&config.patches);
    let mut files = Files::new();
    for (path, extra) in sources {
        let in_file = |error: yaml::Error| error.in_file(path);
        let parts = yaml::split(&extra.text);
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
            extra.text.clone()
        };
        let is_secret = extra.was_encrypted || holds_a_secret(text.as_bytes());
        files = files
            .with_label(path, CUSTOMIZED)
            .with_secret_if(is_secret, path, text);
    }
    Ok(files)
}

/// The text of a file whose documents have new values. A null leaves its document out.
fn rewrite(
    parts: &[(usize, &str)],
    documents: &[Value],
) -> std::result::Result<String, yaml::Error> {
    let mut text = String::new();
    for ((_, part), document) in parts
        .iter()
        .zip(documents)
        .filter(|(_, own)| !own.is_null())
    {
        let new = Notation::of(part).rewrite(part, document)?;
        if !text.is_empty() && !new.lines().any(|line| line.starts_with("---")) {
            text += "---\n";
        }
        text += &new;
    }
    Ok(text)
}

fn read_all(plan: &Plan) -> Result<BTreeMap<String, Extra>> {
    let (mut extras, mut origins) = (BTreeMap::new(), BTreeMap::new());
    let mut own_folders = Vec::new();
    for folder in plan
        .manifest_folders()
        .iter()
        .map(|name| plan.dir.join(name))
    {
        own_folders.push(real_path(&folder).map_err(|error| Error::unreadable(&folder, error))?);
    }
    for (index, entry) in plan.config.extra_manifests.iter().enumerate() {
        let fault = |problem: String, fix: &str| {
            Diagnostic::error(problem, fix)
                .named("invalid-config")
                .in_field(format!("extraManifests[{index}]"))
        };
        let top = plan.dir.join(entry);
        let paths = list(&top).map_err(|problem| {
            fault(
                format!("{}: {problem}", top.display()),
                "name a file, or a folder of .yaml, .yml and .json files",
            )
        })?;
        for path in paths {
            let real = real_path(&path).map_err(|error| Error::unreadable(&path, error))?;
            if own_folders.iter().any(|own| real.starts_with(own)) {
                return Err(fault(
                    format!("{} is shipped from where it lies", path.display()),
                    "remove this entry",
                )
                .into());
            }
            let copy = format!(
                "{FOLDER}/{}",
                path.file_name().unwrap_or_default().display()
            );
            if let Some(other) = origins
                .insert(copy.clone(), real.clone())
                .filter(|other| *other != real)
            {
                return Err(fault(
                    format!(
                        "{} and {} would both become {copy}",
                        other.display(),
                        path.display()
                    ),
                    "rename one",
                )
                .into());
            }
            extras.insert(copy, read(plan, &path)?);
        }
    }
    Ok(extras)
}

/// The files that `extraManifests` names. An entry that cannot be listed is reported by the asset.
pub(crate) fn sources(plan: &Plan) -> Vec<PathBuf> {
    let tops = plan
        .config
        .extra_manifests
        .iter()
        .map(|entry| plan.dir.join(entry));
    tops.flat_map(|top| list(&top)).flatten().collect()
}

/// The sources that hold no object, and so get no copy.
pub(crate) fn empty_sources(plan: &Plan) -> Vec<PathBuf> {
    let mut paths = sources(plan);
    paths.retain(|path| yaml::read_file(path).is_ok_and(|bytes| is_without_content(&bytes)));
    paths
}

/// Explains a copy whose path is that of a generated file.
pub(crate) fn explain_clash(error: Error) -> Error {
    match error {
        Error::TwoOwners {
            path,
            first,
            second,
        } if first == NAME || second == NAME => {
            let problem = format!("has a file that would replace the generated {path}");
            Diagnostic::error(
                problem,
                "rename it, or change the generated one with patches",
            )
            .named("invalid-config")
            .in_field("extraManifests")
            .into()
        }
        other => other,
    }
}

fn is_manifest(path: &Path) -> bool {
    path.extension()
        .is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
}

/// A folder may also hold hidden files and a README. Other folders in it would be missed, so they are refused.
fn list(top: &Path) -> std::result::Result<Vec<PathBuf>, String> {
    let mut paths = Vec::new();
    let mut entries = None;
    if top.metadata().map_err(|error| error.to_string())?.is_dir() {
        entries = Some(top.read_dir().map_err(|error| error.to_string())?);
    } else {
        paths.push(top.to_owned());
    }
    for entry in entries.into_iter().flatten() {
        let entry = entry.map_err(|error| error.to_string())?;
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if entry.path().is_dir() {
            return Err(format!(
                "holds the folder {}, and only files are read",
                entry.file_name().display()
            ));
        }
        paths.push(entry.path());
    }
    paths.retain(|path| is_manifest(path));
    paths.sort();
    if let Some(odd) = paths.iter().find(|path| !path.is_file()) {
        let name = odd.file_name().unwrap_or_default().display();
        return Err(format!("{name} is a link to nothing, a pipe or a device"));
    }
    if paths.is_empty() {
        Err("holds no manifest".into())
    } else {
        Ok(paths)
    }
}

/// Its faults are found here, where they can name the file that the user must correct.
fn read(plan: &Plan, path: &Path) -> Result<Extra> {
    let bytes = yaml::read_file(path).map_err(|error| Error::unreadable(path, error))?;
    let plain = sops::decrypt(&bytes, &plan.environment.programs()).map_err(|error| {
        let fault = Diagnostic::error(
            format!("is encrypted, and cannot be read: {error}"),
            sops::advice(&error),
        );
        let name = if matches!(error, programs::Error::Damaged(_)) {
            "invalid-manifest"
        } else {
            "missing-secret"
        };
        fault.named(name).in_file(path.display())
    })?;
    let bytes = plain.as_ref().unwrap_or(&bytes);
    let text = split("", bytes)
        .and_then(|_| yaml::decode(bytes))
        .map_err(|error| error.in_file(path.display()))?;
    Ok(Extra {
        text,
        was_encrypted: plain.is_some(),
    })
}
