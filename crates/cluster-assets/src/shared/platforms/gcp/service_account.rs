//! Finds the key of a GCP service account, in the places where Google's tools look.

use crate::{
    foundation::environment::Environment,
    shared::platforms::credentials::{missing, read_text, unusable},
};
use asset_graph::Result;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The advice in errors about missing or unusable GCP credentials.
const FIX: &str = "set GOOGLE_APPLICATION_CREDENTIALS or GOOGLE_CREDENTIALS to a service account \
    key file, or save the key as ~/.gcp/osServiceAccount.json; `gcloud iam service-accounts keys \
    create` creates a key. Or set `credentialsMode: Manual`, which needs no credentials.";
/// The environment variables that may hold a GCP service account key, either as JSON or as the path
/// of a file.
const VARIABLES: [&str; 3] = [
    "GOOGLE_CREDENTIALS",
    "GOOGLE_CLOUD_KEYFILE_JSON",
    "GCLOUD_KEYFILE_JSON",
];
/// The default paths of a GCP service account key, relative to the home directory, in search order.
const DEFAULT_FILES: [&str; 2] = [
    ".gcp/osServiceAccount.json",
    ".config/gcloud/application_default_credentials.json",
];

/// A GCP service account's JSON key. It serializes as the data of the Secret in which OpenShift
/// stores it.
#[derive(Serialize)]
pub(super) struct ServiceAccount {
    #[serde(rename = "service_account.json")]
    key: String,
}

/// The `type` field of a GCP credentials file, which distinguishes a service account key from other
/// credentials, such as a user's login.
#[derive(Deserialize)]
struct KeyFile {
    r#type: String,
}

/// Finds the user's GCP service account key. It is an error if the credentials are missing or of
/// another kind, such as a user's login.
pub(super) fn find(environment: &Environment) -> Result<ServiceAccount> {
    let key = read_key(environment)?;
    if !serde_json::from_str::<KeyFile>(&key).is_ok_and(|file| file.r#type == "service_account") {
        let problem = "the GCP credentials are not a service account key in JSON format";
        return Err(unusable(problem, FIX).into());
    }
    Ok(ServiceAccount { key })
}

/// Returns the text of the first GCP credentials found, trying the environment variables and then
/// [`DEFAULT_FILES`].
fn read_key(environment: &Environment) -> Result<String> {
    if let Some(path) = environment.get("GOOGLE_APPLICATION_CREDENTIALS") {
        return read_text(path.as_ref());
    }
    let Some(given) = VARIABLES.into_iter().find_map(|name| environment.get(name)) else {
        let mut defaults = DEFAULT_FILES
            .into_iter()
            .filter_map(|path| environment.in_home(path));
        let path = defaults.find(|path| yaml::may_exist(path));
        return read_text(&path.ok_or_else(|| missing("GCP credentials", FIX))?);
    };
    if given.contains('{') {
        Ok(given.into())
    } else if Path::new(given).exists() {
        read_text(given.as_ref())
    } else {
        // A value that is neither JSON nor a path may still be a secret, so it is not quoted.
        Err(missing("file at the path in GOOGLE_CREDENTIALS", FIX))
    }
}
