//! Helpers that find and read credentials where a cloud's tools keep them. Nothing here contacts a
//! cloud.

use crate::foundation::environment::Environment;
use asset_graph::{Diagnostic, Error, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};

/// The environment variables that can hold the path of a cloud credentials file.
const FILE_VARIABLES: [&str; 9] = [
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AZURE_AUTH_LOCATION",
    "GCLOUD_KEYFILE_JSON",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CLOUD_KEYFILE_JSON",
    "GOOGLE_CREDENTIALS",
    "OS_CLIENT_CONFIG_FILE",
    "OS_CLIENT_SECURE_FILE",
];
/// The credentials files that OpenStack's tools look for in the current directory.
const LOCAL_FILES: [&str; 4] = ["clouds.yaml", "clouds.yml", "secure.yaml", "secure.yml"];
/// A field of the cloud credentials counts as secret if its name has one of these suffixes.
const SECRET_ENDINGS: [&str; 5] = [
    "api_key",
    "password",
    "secret",
    "secret_access_key",
    "token",
];

/// Returns the paths of cloud credentials files that could end up in the user's Git repository:
/// those named by environment variables, and OpenStack's in the current directory. The files need
/// not exist.
pub(crate) fn possible_files(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let named = FILE_VARIABLES
        .iter()
        .filter_map(|name| environment.get(name));
    named.chain(LOCAL_FILES).map(PathBuf::from)
}

/// Returns the string value of each field whose name ends in one of [`SECRET_ENDINGS`], such as
/// `password`. Nested objects are searched too.
pub(super) fn secrets_in(credentials: &Value) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in credentials.as_object().into_iter().flatten() {
        match value.as_str() {
            Some(text) if SECRET_ENDINGS.iter().any(|end| name.ends_with(end)) => {
                secrets.push(text.into())
            }
            _ => secrets.extend(secrets_in(value)),
        }
    }
    secrets
}

/// Finds a credentials file. Returns the path in the environment variable `variable` if that is
/// set, even if no file is there. Otherwise returns the first of `defaults` that may exist.
pub(super) fn locate(
    environment: &Environment,
    variable: &str,
    defaults: impl IntoIterator<Item = PathBuf>,
) -> Option<PathBuf> {
    match environment.get(variable) {
        Some(path) => Some(path.into()),
        None => defaults.into_iter().find(|path| yaml::may_exist(path)),
    }
}

/// Reads a credentials file as text.
pub(super) fn read_text(path: &Path) -> Result<String> {
    let bytes = yaml::read_file(path).map_err(|error| {
        let problem = format!("cannot read the credentials: {error}");
        unusable(problem, "correct the path or the file")
            .in_file(path.display())
            .caused_by(error)
    })?;
    Ok(yaml::decode(&bytes).map_err(|error| error.in_file(path.display()))?)
}

/// Reads a YAML or JSON credentials file. Every scalar becomes a string as it was typed, so that a
/// password such as `0123` keeps its zero.
pub(super) fn read_values(path: &Path) -> Result<Value> {
    let tree = yaml::tree(&read_text(path)?).map_err(|error| error.in_file(path.display()))?;
    Ok(tree.as_typed())
}

/// Builds an error named `credentials`, for cloud credentials that cannot be used. `problem` says
/// what is wrong, and `fix` what the user should do.
pub(super) fn unusable(problem: impl ToString, fix: impl ToString) -> Diagnostic {
    Diagnostic::error(problem, fix).named("credentials")
}

/// Builds the error "no `what` found" for missing cloud credentials. `fix` tells the user how to
/// provide them.
pub(super) fn missing(what: &str, fix: impl ToString) -> Error {
    unusable(format!("no {what} found"), fix).into()
}
