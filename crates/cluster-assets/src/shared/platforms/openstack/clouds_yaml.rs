//! Reads one entry of `clouds.yaml`, from the places where OpenStack's tools look.

use crate::{
    foundation::{
        environment::Environment,
        json::{overlay, remove_fields},
    },
    shared::platforms::{
        credentials::{locate, missing, read_text, read_values, unusable},
        lenient::{self, Lenient},
    },
};
use asset_graph::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

/// The validated OpenStack credentials of one cloud, merged from `clouds.yaml`, `secure.yaml` and
/// `clouds-public.yaml`.
#[derive(Serialize, Deserialize)]
pub(super) struct Credentials {
    /// The cloud's whole `clouds.yaml` entry, with every scalar as a string. Some of its keys are
    /// copied into the cluster's Secret.
    pub(super) entry: Value,
    pub(super) auth: Auth,
    /// Which kind of endpoint to use from OpenStack's service catalog, such as `internal` or
    /// `publicURL`.
    pub(super) interface: Option<String>,
    /// Whether the API's TLS certificate is verified.
    pub(super) verify: bool,
    pub(super) account: Account,
}

/// The non-secret part of the OpenStack credentials, which any manifest may contain: the region and
/// the CA certificates.
#[derive(Serialize, Deserialize)]
pub(super) struct Account {
    pub(super) region: Option<String>,
    /// The PEM content of the CA file that `cacert` in `clouds.yaml` names.
    pub(super) ca: Option<String>,
}

/// A parsed `clouds.yaml`, `secure.yaml` or `clouds-public.yaml`. The entries stay untyped JSON so
/// that those of the three files can be merged first.
#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct CloudsFile {
    clouds: Lenient<BTreeMap<String, Value>>,
    /// The named sets of default settings (profiles) in `clouds-public.yaml`.
    public_clouds: Lenient<BTreeMap<String, Value>>,
}

impl CloudsFile {
    fn read(path: &Path) -> Result<Self> {
        Ok(lenient::read(&read_values(path)?).unwrap_or_default())
    }

    /// Returns the entry `clouds.NAME` of this file, or null if there is no such entry.
    fn cloud(self, name: &str) -> Value {
        self.clouds
            .0
            .and_then(|mut clouds| clouds.remove(name))
            .into()
    }
}

/// The fields of one cloud's entry in `clouds.yaml` that this program interprets.
#[derive(Deserialize)]
struct Entry {
    /// The name of the entry in `clouds-public.yaml` that supplies defaults.
    profile: Lenient<String>,
    /// The older name of the `profile` key, which selects defaults from `clouds-public.yaml`.
    /// `profile` wins if both are set.
    cloud: Lenient<String>,
    interface: Lenient<String>,
    /// The older name of the `interface` key, which selects public or internal API endpoints.
    /// `endpoint_type` wins if both are set.
    endpoint_type: Lenient<String>,
    auth: Lenient<Auth>,
    region_name: Lenient<String>,
    /// The path of the CA file. A relative path is tried in the current directory first, and then
    /// in the directory of `clouds.yaml`.
    cacert: Lenient<String>,
    verify: Lenient<String>,
}

/// The `auth` of a cloud's entry: where to log in, as whom, and to which project.
#[derive(Serialize, Deserialize)]
pub(super) struct Auth {
    pub(super) auth_url: Lenient<String>,
    pub(super) username: Lenient<String>,
    pub(super) user_id: Lenient<String>,
    pub(super) password: Lenient<String>,
    pub(super) token: Lenient<String>,
    pub(super) project_id: Lenient<String>,
    pub(super) project_name: Lenient<String>,
    pub(super) domain_id: Lenient<String>,
    pub(super) domain_name: Lenient<String>,
    pub(super) user_domain_id: Lenient<String>,
    pub(super) user_domain_name: Lenient<String>,
    pub(super) project_domain_id: Lenient<String>,
    pub(super) project_domain_name: Lenient<String>,
    pub(super) application_credential_id: Lenient<String>,
    pub(super) application_credential_name: Lenient<String>,
    pub(super) application_credential_secret: Lenient<String>,
}

/// Reads the credentials of the cloud called `name` from the user's `clouds.yaml`. They must have
/// an `auth_url`, and one of a password, an application credential secret or a token.
pub(super) fn find(environment: &Environment, name: &str) -> Result<Credentials> {
    let fix = "put the file in the current directory, ~/.config/openstack or /etc/openstack, or \
        set OS_CLIENT_CONFIG_FILE to its path. You can download it from the OpenStack dashboard, \
        under API Access.";
    let path = locate(
        environment,
        "OS_CLIENT_CONFIG_FILE",
        default_paths(environment, "clouds"),
    );
    let path = path.ok_or_else(|| missing("clouds.yaml", fix))?;
    let merged = read_entry(environment, &path, name)?;
    let Some(entry) = lenient::read::<Entry>(&merged) else {
        return Err(lacks(&path, &format!("the cloud {name}")));
    };
    let Some(auth) = entry.auth.0.filter(|auth| is_given(&auth.auth_url)) else {
        return Err(lacks(&path, &format!("clouds.{name}.auth.auth_url")));
    };
    let secrets = [
        &auth.password,
        &auth.application_credential_secret,
        &auth.token,
    ];
    if !secrets.into_iter().any(is_given) {
        let what = format!("clouds.{name}.auth.password or an application credential");
        return Err(lacks(&path, &what));
    }
    let ca = match entry.cacert.0.filter(|file| !file.is_empty()) {
        Some(file) if yaml::may_exist(file.as_ref()) => Some(read_text(file.as_ref())?),
        Some(file) => Some(read_text(&path.with_file_name("").join(file))?),
        None => None,
    };
    let verify = entry.verify.as_deref().is_none_or(is_true);
    Ok(Credentials {
        entry: merged,
        auth,
        interface: entry.endpoint_type.0.or(entry.interface.0),
        verify,
        account: Account {
            region: entry.region_name.0,
            ca,
        },
    })
}

/// Reads a boolean. Any text is true except `false`, `no` and `off`, in any case.
pub(super) fn is_true(text: &str) -> bool {
    !["false", "no", "off"].contains(&text.to_lowercase().as_str())
}

/// Returns the entry of the cloud `name` from the `clouds.yaml` at `path`, merged with two other
/// files: its profile in `clouds-public.yaml` gives defaults, and `secure.yaml` overrides both.
/// Returns null if the cloud is not found.
fn read_entry(environment: &Environment, path: &Path, name: &str) -> Result<Value> {
    let mut entry = CloudsFile::read(path)?.cloud(name);
    let candidates = |stem: &str| {
        [
            vec![path.with_file_name(format!("{stem}.yaml"))],
            default_paths(environment, stem),
        ]
        .concat()
    };
    let profile =
        lenient::read::<Entry>(&entry).and_then(|entry| entry.profile.0.or(entry.cloud.0));
    if let Some(profile) = profile
        && let Some(public) = candidates("clouds-public")
            .iter()
            .find(|path| yaml::may_exist(path))
    {
        let profiles = CloudsFile::read(public)?.public_clouds.0;
        let base = profiles.and_then(|mut profiles| profiles.remove(&profile));
        if let Some(base) = base.filter(Value::is_object) {
            // The cluster has no such file to look the profile up in.
            remove_fields(&mut entry, &["cloud", "profile"]);
            entry = overlay(base, entry);
        }
    }
    if let Some(secure) = locate(environment, "OS_CLIENT_SECURE_FILE", candidates("secure")) {
        entry = overlay(entry, CloudsFile::read(&secure)?.cloud(name));
    }
    Ok(entry)
}

/// Returns the paths at which `STEM.yaml` or `STEM.yml` is looked for, in order.
fn default_paths(environment: &Environment, stem: &str) -> Vec<PathBuf> {
    let mut folders = vec![PathBuf::new()];
    match environment.get("XDG_CONFIG_HOME") {
        Some(folder) => folders.push(Path::new(folder).join("openstack")),
        None => folders.extend(environment.in_home(".config/openstack")),
    }
    folders.push("/etc/openstack".into());
    let mut paths = Vec::new();
    for folder in folders {
        paths.push(folder.join(format!("{stem}.yaml")));
        paths.push(folder.join(format!("{stem}.yml")));
    }
    paths
}

fn is_given(value: &Lenient<String>) -> bool {
    value.as_ref().is_some_and(|text| !text.is_empty())
}

/// Returns the error for something that is missing from `clouds.yaml`.
fn lacks(path: &Path, what: &str) -> Error {
    let error = unusable(
        format!("is missing {what}"),
        "add it, or correct platform.openstack.cloud",
    );
    error.in_file(path.display()).into()
}
