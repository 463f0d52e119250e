//! Reads one entry of `clouds.yaml`, as OpenStack's own tools do.

use crate::{
    foundation::{
        environment::Environment,
        json::{overlay, remove_fields},
    },
    shared::platforms::credentials::{locate, missing, read_text, read_values, unusable},
};
use asset_graph::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub(super) struct Credentials {
    /// The whole entry, with every scalar as typed.
    pub(super) entry: Value,
    pub(super) auth: Auth,
    pub(super) verify: bool,
    pub(super) account: Account,
}

/// What any manifest may hold.
#[derive(Serialize, Deserialize)]
pub(super) struct Account {
    pub(super) region: Option<String>,
    /// The text of the CA file.
    pub(super) ca: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    auth: Option<Auth>,
    region_name: Option<String>,
    cacert: Option<String>,
    verify: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Auth {
    pub(super) auth_url: Option<String>,
    pub(super) username: Option<String>,
    pub(super) user_id: Option<String>,
    pub(super) password: Option<String>,
    pub(super) token: Option<String>,
    pub(super) project_id: Option<String>,
    pub(super) project_name: Option<String>,
    pub(super) domain_id: Option<String>,
    pub(super) domain_name: Option<String>,
    pub(super) user_domain_id: Option<String>,
    pub(super) user_domain_name: Option<String>,
    pub(super) project_domain_id: Option<String>,
    pub(super) project_domain_name: Option<String>,
    pub(super) application_credential_id: Option<String>,
    pub(super) application_credential_name: Option<String>,
    pub(super) application_credential_secret: Option<String>,
}

pub(super) fn find(environment: &Environment, name: &str) -> Result<Credentials> {
    let fix = "put it in the current folder, ~/.config/openstack or /etc/openstack, or name it in \
               OS_CLIENT_CONFIG_FILE. The dashboard offers it under API Access.";
    let path = locate(
        environment,
        "OS_CLIENT_CONFIG_FILE",
        usual_places(environment, "clouds"),
    );
    let path = path.ok_or_else(|| missing("clouds.yaml", fix))?;
    let whole = read_entry(environment, &path, name)?;
    if !whole.is_object() {
        return Err(lacks(&path, &format!("the cloud {name}")));
    }
    let entry = Entry::deserialize(single_values(&whole)).map_err(Error::failed)?;
    let Some(auth) = entry.auth.filter(|auth| is_given(&auth.auth_url)) else {
        return Err(lacks(&path, &format!("clouds.{name}.auth.auth_url")));
    };
    let proofs = [
        &auth.password,
        &auth.application_credential_secret,
        &auth.token,
    ];
    if !proofs.into_iter().any(is_given) {
        let what = format!("clouds.{name}.auth.password or an application credential");
        return Err(lacks(&path, &what));
    }
    let ca = match entry.cacert.filter(|file| !file.is_empty()) {
        Some(file) if yaml::may_exist(file.as_ref()) => Some(read_text(file.as_ref())?),
        Some(file) => Some(read_text(&path.with_file_name("").join(file))?),
        None => None,
    };
    let verify = entry.verify.as_deref().is_none_or(is_true);
    Ok(Credentials {
        entry: whole,
        auth,
        verify,
        account: Account {
            region: entry.region_name,
            ca,
        },
    })
}

pub(super) fn is_true(text: &str) -> bool {
    !["false", "no", "off"].contains(&text.to_lowercase().as_str())
}

/// The entry's single values, and those of its `auth`. A list or a mapping counts as not set.
fn single_values(entry: &Value) -> Value {
    let mut single = entry.as_object().cloned().unwrap_or_default();
    single.retain(|key, value| value.is_string() && key != "auth");
    if entry["auth"].is_object() {
        single.insert("auth".into(), single_values(&entry["auth"]));
    }
    single.into()
}

/// Laid over its profile in `clouds-public.yaml`, and with that of `secure.yaml` laid over it.
fn read_entry(environment: &Environment, path: &Path, name: &str) -> Result<Value> {
    let mut entry = read_values(path)?["clouds"][name].clone();
    let beside = |stem: &str| {
        [
            vec![path.with_file_name(format!("{stem}.yaml"))],
            usual_places(environment, stem),
        ]
        .concat()
    };
    if let Some(profile) = entry["profile"].as_str().or(entry["cloud"].as_str())
        && let Some(public) = beside("clouds-public")
            .iter()
            .find(|path| yaml::may_exist(path))
    {
        let base = read_values(public)?["public-clouds"][profile].clone();
        // The cluster has no such file to look the profile up in.
        if base.is_object() {
            remove_fields(&mut entry, &["cloud", "profile"]);
            entry = overlay(base, entry);
        }
    }
    if let Some(secure) = locate(environment, "OS_CLIENT_SECURE_FILE", beside("secure")) {
        entry = overlay(entry, read_values(&secure)?["clouds"][name].clone());
    }
    Ok(entry)
}

fn usual_places(environment: &Environment, stem: &str) -> Vec<PathBuf> {
    let mut folders = vec![PathBuf::new()];
    match environment.get("XDG_CONFIG_HOME") {
        Some(folder) => folders.push(Path::new(folder).join("openstack")),
        None => folders.extend(environment.in_home(".config/openstack")),
    }
    folders.push("/etc/openstack".into());
    let mut places = Vec::new();
    for folder in folders {
        places.push(folder.join(format!("{stem}.yaml")));
        places.push(folder.join(format!("{stem}.yml")));
    }
    places
}

fn is_given(value: &Option<String>) -> bool {
    value.as_ref().is_some_and(|text| !text.is_empty())
}

fn lacks(path: &Path, what: &str) -> Error {
    let fault = unusable(
        format!("lacks {what}"),
        "add it, or correct platform.openstack.cloud",
    );
    fault.in_file(path.display()).into()
}
