//! Where an image is asked for, through which proxy, and with what login.

use crate::lenient::{self, lenient_structs};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, Mirror};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// A pull secret, in the format of Docker's `config.json`.
#[derive(Deserialize)]
struct PullSecret {
    #[serde(deserialize_with = "lenient::or_default")]
    auths: BTreeMap<String, PullSecretEntry>,
}

lenient_structs! {
    /// A pull secret's credentials for one registry or repository.
    struct PullSecretEntry {
        /// The text `USER:PASSWORD`, in base64.
        auth: Option<String>,
    }
}

/// How registries are reached. By default: directly, and without a login.
#[derive(Default)]
pub struct Route {
    mirrors: Vec<Mirror>,
    /// The pull secret's entries, by registry or repository.
    logins: BTreeMap<String, PullSecretEntry>,
    /// PEM, beside the system's.
    pub(super) authorities: String,
    /// Absent if the variables of the process decide.
    pub(super) proxy: Option<String>,
    pub(super) no_proxy: String,
}

impl Route {
    /// As the cluster's machines reach them. This machine's own `HTTPS_PROXY` wins over the config's.
    pub fn of(config: &Config) -> Self {
        let variable = |name: &str| {
            let values = [name.to_owned(), name.to_lowercase()]
                .into_iter()
                .flat_map(std::env::var);
            values.into_iter().find(|value| !value.is_empty())
        };
        let proxy = config
            .proxy
            .clone()
            .filter(|_| variable("HTTPS_PROXY").is_none())
            .unwrap_or_default();
        let direct: Vec<String> = proxy
            .no_proxy
            .into_iter()
            .chain(variable("NO_PROXY"))
            .collect();
        Self {
            mirrors: config.mirrors().cloned().collect(),
            authorities: config.additional_trust_bundle.clone().unwrap_or_default(),
            proxy: proxy.https_proxy,
            no_proxy: direct.join(","),
            ..Self::with_logins(config.pull_secret.as_deref().unwrap_or("")).unwrap_or_default()
        }
    }

    /// With the logins of a pull secret. `None` if that is no JSON.
    pub fn with_logins(pull_secret: &str) -> Option<Self> {
        let secret: Map<String, Value> = serde_json::from_str(pull_secret).ok()?;
        Some(Self {
            logins: PullSecret::deserialize(secret).ok()?.auths,
            ..Self::default()
        })
    }

    /// The image's name at each mirror of its most specific source, and then its own unless that is blocked.
    pub(super) fn locations(&self, image: &str) -> Vec<String> {
        let repository = repository_of(image);
        let matching = self
            .mirrors
            .iter()
            .filter(|entry| is_below(repository, &entry.source) && !entry.mirrors.is_empty());
        let longest = matching
            .clone()
            .map(|entry| entry.source.len())
            .max()
            .unwrap_or(0);
        let (mut locations, mut is_blocked) = (Vec::new(), false);
        for entry in matching.filter(|entry| entry.source.len() == longest) {
            locations.extend(
                entry
                    .mirrors
                    .iter()
                    .map(|mirror| format!("{mirror}{}", &image[longest..])),
            );
            is_blocked |= entry.source_policy.as_deref() == Some("NeverContactSource");
        }
        locations.extend((!is_blocked).then(|| image.to_owned()));
        locations
    }

    /// The user and the password of the most specific entry for a repository or a host.
    pub(super) fn credentials(&self, repository: &str) -> Option<(String, String)> {
        let entries = self
            .logins
            .iter()
            .map(|(key, entry)| (scope_of(key), entry));
        let matching = entries.filter(|(scope, _)| is_below(repository, scope));
        let (_, entry) = matching.max_by_key(|(scope, _)| scope.len())?;
        let login = String::from_utf8(BASE64_STANDARD.decode(entry.auth.as_ref()?).ok()?).ok()?;
        let (user, password) = login.split_once(':')?;
        Some((user.into(), password.into()))
    }
}

/// A key that is a URL, as `docker login` writes it, stands for its whole host.
fn scope_of(key: &str) -> &str {
    let scope = match key.split_once("://") {
        Some((_, rest)) => rest.split('/').next().unwrap_or(rest),
        None => key,
    };
    if scope == "index.docker.io" {
        "docker.io"
    } else {
        scope
    }
}

fn is_below(repository: &str, scope: &str) -> bool {
    repository
        .strip_prefix(scope)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// An image's name without its tag and digest.
pub(super) fn repository_of(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    match name.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => repository,
        _ => name,
    }
}
