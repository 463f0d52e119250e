//! Finds an AWS access key, in the places where AWS's tools look.

use crate::{
    foundation::environment::Environment,
    shared::platforms::credentials::{locate, missing, read_text, unusable},
};
use asset_graph::Result;
use serde::Serialize;
use std::path::Path;

/// The sentence that ends the advice in errors about a missing or temporary AWS access key.
const OR_MANUAL: &str = "Or set `credentialsMode: Manual`, which needs no credentials.";
/// The files that may hold an AWS access key, in search order. Each pair is the environment
/// variable that overrides the path, and the default path in the home directory.
const FILES: [(&str, &str); 2] = [
    ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
    ("AWS_CONFIG_FILE", ".aws/config"),
];

/// An AWS access key. The field names are the keys of the Secret in which OpenShift stores it.
#[derive(Serialize)]
pub(super) struct AccessKey {
    aws_access_key_id: String,
    aws_secret_access_key: String,
}

/// The parts of an AWS access key that were found in one source: the environment variables, or a
/// profile in a file.
struct Found {
    id: Option<String>,
    secret: Option<String>,
    has_session_token: bool,
}

impl Found {
    /// Reads the parts of an AWS access key by calling `get` with the name of each, such as
    /// `aws_access_key_id`.
    fn collect<'a>(get: impl Fn(&str) -> Option<&'a str>) -> Self {
        Self {
            id: get("aws_access_key_id").map(String::from),
            secret: get("aws_secret_access_key").map(String::from),
            has_session_token: get("aws_session_token").is_some(),
        }
    }
}

/// Returns the AWS access key from the first source that has a key ID: the environment variables,
/// `~/.aws/credentials` or `~/.aws/config`. An incomplete or temporary key is an error.
pub(super) fn find(environment: &Environment) -> Result<AccessKey> {
    let profile = environment.get("AWS_PROFILE").unwrap_or("default");
    let mut found = Found::collect(|key| environment.get(&key.to_uppercase()));
    for (variable, default_path) in FILES {
        if found.id.is_none()
            && let Some(path) = locate(environment, variable, environment.in_home(default_path))
            && yaml::may_exist(&path)
        {
            found = read_profile(&path, profile)?;
        }
    }
    let (Some(id), Some(secret)) = (found.id, found.secret) else {
        let fix = format!(
            "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws configure` for profile \
             {profile} in ~/.aws/credentials. {OR_MANUAL}"
        );
        return Err(missing("AWS credentials", fix));
    };
    if found.has_session_token {
        let problem = "the AWS credentials are temporary (they have a session token), so they \
            would expire inside the cluster";
        return Err(unusable(
            problem,
            format!("use an IAM user's access key. {OR_MANUAL}"),
        )
        .into());
    }
    Ok(AccessKey {
        aws_access_key_id: id,
        aws_secret_access_key: secret,
    })
}

/// Reads the AWS access key of `profile` from an INI file, in which the section is `[NAME]` or
/// `[profile NAME]`.
fn read_profile(path: &Path, profile: &str) -> Result<Found> {
    let ini = ini::Ini::load_from_str_noescape(&read_text(path)?).map_err(|error| {
        unusable(
            "not valid INI",
            "run `aws configure` to write the file again",
        )
        .at(path.display(), error.line)
    })?;
    let section = ini
        .section(Some(profile))
        .or(ini.section(Some(format!("profile {profile}"))));
    Ok(Found::collect(|key| {
        section?.get(key).filter(|value| !value.is_empty())
    }))
}
