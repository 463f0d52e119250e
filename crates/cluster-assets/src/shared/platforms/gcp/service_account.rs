//! Finds a service account's key as Google's own tools do.

use crate::{
    foundation::environment::Environment,
    shared::platforms::credentials::{missing, read_text, unusable},
};
use asset_graph::Result;
use serde::{Deserialize, Serialize};
use std::path::Path;

const FIX: &str = "set GOOGLE_APPLICATION_CREDENTIALS or GOOGLE_CREDENTIALS to a service \
    account's key file, or save it as ~/.gcp/osServiceAccount.json; `gcloud iam service-accounts \
    keys create` makes one. Or set credentialsMode: Manual, which needs none.";
/// Each holds the key or its path.
const VARIABLES: [&str; 3] = [
    "GOOGLE_CREDENTIALS",
    "GOOGLE_CLOUD_KEYFILE_JSON",
    "GCLOUD_KEYFILE_JSON",
];
const USUAL_FILES: [&str; 2] = [
    ".gcp/osServiceAccount.json",
    ".config/gcloud/application_default_credentials.json",
];

/// As OpenShift's Secret holds it.
#[derive(Serialize)]
pub(super) struct ServiceAccount {
    #[serde(rename = "service_account.json")]
    key: String,
}

#[derive(Deserialize)]
struct KeyFile {
    r#type: String,
}

pub(super) fn find(environment: &Environment) -> Result<ServiceAccount> {
    let key = read_key(environment)?;
    if !serde_json::from_str::<KeyFile>(&key).is_ok_and(|file| file.r#type == "service_account") {
        let problem = "the GCP credentials are not a service account's key in JSON";
        return Err(unusable(problem, FIX).into());
    }
    Ok(ServiceAccount { key })
}

fn read_key(environment: &Environment) -> Result<String> {
    if let Some(path) = environment.get("GOOGLE_APPLICATION_CREDENTIALS") {
        return read_text(path.as_ref());
    }
    let Some(given) = VARIABLES.into_iter().find_map(|name| environment.get(name)) else {
        let mut usual = USUAL_FILES
            .into_iter()
            .filter_map(|path| environment.in_home(path));
        let path = usual.find(|path| yaml::may_exist(path));
        return read_text(&path.ok_or_else(|| missing("GCP credentials", FIX))?);
    };
    if given.contains('{') {
        Ok(given.into())
    } else if Path::new(given).exists() {
        read_text(given.as_ref())
    } else {
        // What is neither JSON nor a path may still be a secret, so it is not repeated.
        Err(missing("file at the path in GOOGLE_CREDENTIALS", FIX))
    }
}
