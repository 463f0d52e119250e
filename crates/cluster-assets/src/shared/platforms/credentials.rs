//! Finds credentials where a cloud's own tools keep them. Nothing here contacts a cloud.

use crate::foundation::environment::Environment;
use asset_graph::{Diagnostic, Error, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// The file that `variable` names, even if it is absent, or else the first of `usual` that exists.
pub(super) fn locate(
    environment: &Environment,
    variable: &str,
    usual: impl IntoIterator<Item = PathBuf>,
) -> Option<PathBuf> {
    match environment.get(variable) {
        Some(path) => Some(path.into()),
        None => usual.into_iter().find(|path| yaml::may_exist(path)),
    }
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    let bytes = yaml::read_file(path).map_err(|error| {
        let problem = format!("cannot read the credentials: {error}");
        unusable(problem, "correct the path or the file")
            .in_file(path.display())
            .caused_by(error)
    })?;
    Ok(yaml::decode(&bytes).map_err(|error| error.in_file(path.display()))?)
}

/// YAML or JSON, with every scalar as typed, so that a password such as `0123` stays what it is.
pub(super) fn read_values(path: &Path) -> Result<Value> {
    let tree = yaml::tree(&read_text(path)?).map_err(|error| error.in_file(path.display()))?;
    Ok(tree.as_typed())
}

pub(super) fn unusable(problem: impl ToString, fix: impl ToString) -> Diagnostic {
    Diagnostic::error(problem, fix).named("credentials")
}

pub(super) fn missing(what: &str, fix: impl ToString) -> Error {
    unusable(format!("no {what} found"), fix).into()
}
