//! The settings for reaching container registries: which mirrors to try for an image, which proxy
//! and CAs to use, and which credentials to send.

use super::reference::{DOCKER_HUB, DOCKER_HUB_HOST};
use crate::{
    lenient::{self, lenient_structs},
    proxy::ProxySettings,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use cluster_assets::{Mirrors, cluster_no_proxy};
use install_config::{Config, image_name::rest_after, login_scope};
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

/// The settings for reaching container registries: mirrors, credentials, extra CAs and a proxy. The
/// default has none of these.
#[derive(Default)]
pub struct Route {
    mirrors: Mirrors,
    /// The pull secret's entries, by registry or repository.
    logins: BTreeMap<String, PullSecretEntry>,
    /// The CAs to trust in addition to the system's, as PEM.
    pub(super) authorities: String,
    /// The install config's proxy.
    proxy: ProxySettings,
}

impl Route {
    /// Returns the settings with which the machines of the cluster in `config` reach registries.
    /// Fails only if the config's platform is not known.
    pub fn of(config: &Config, mirrors: Mirrors) -> cluster_assets::Result<Self> {
        let mut proxy = ProxySettings::default();
        if let Some(own) = &config.proxy {
            proxy = ProxySettings {
                https: own.https_proxy.clone().filter(|url| !url.is_empty()),
                http: own.http_proxy.clone().filter(|url| !url.is_empty()),
                no_proxy: cluster_no_proxy(config)?,
            };
        }
        Ok(Self {
            mirrors,
            authorities: config.additional_trust_bundle.clone().unwrap_or_default(),
            proxy,
            ..Self::from_pull_secret(config.pull_secret.as_deref().unwrap_or(""))
                .unwrap_or_default()
        })
    }

    /// Returns registry settings with the credentials in `pull_secret`, and no mirrors, CAs or
    /// proxy. Returns `None` if the text is not a JSON object with the key `auths`.
    pub fn from_pull_secret(pull_secret: &str) -> Option<Self> {
        let secret: Map<String, Value> = serde_json::from_str(pull_secret).ok()?;
        Some(Self {
            logins: PullSecret::deserialize(secret).ok()?.auths,
            ..Self::default()
        })
    }

    /// Returns the proxies to use. With `HTTPS_PROXY` set, the environment alone decides. Otherwise
    /// `HTTP_PROXY` replaces the config's proxy for HTTP, and `NO_PROXY` adds to its exceptions.
    pub(super) fn proxies(&self) -> ProxySettings {
        let environment = ProxySettings::from_environment();
        if environment.https.is_some() {
            return environment;
        }
        ProxySettings {
            https: self.proxy.https.clone(),
            http: environment.http.or(self.proxy.http.clone()),
            no_proxy: format!("{},{}", self.proxy.no_proxy, environment.no_proxy),
        }
    }

    /// Returns the image names to try for `image`, in order: those at its mirrors, and then its own
    /// unless the source must never be contacted.
    pub(super) fn locations(&self, image: &str) -> Vec<String> {
        self.mirrors.locations(image)
    }

    /// Returns the user name and password for `repository` (`HOST` or `HOST/PATH`), from the
    /// longest matching entry of the pull secret. Returns `None` if none matches, or that entry is
    /// unreadable.
    pub(super) fn credentials(&self, repository: &str) -> Option<(String, String)> {
        let entries = self
            .logins
            .iter()
            .filter_map(|(key, entry)| Some((scope_of(key)?, entry)));
        let matching = entries.filter(|(scope, _)| rest_after(repository, scope).is_some());
        let (_, entry) = matching.max_by_key(|(scope, _)| scope.len())?;
        let login = String::from_utf8(BASE64_STANDARD.decode(entry.auth.as_ref()?).ok()?).ok()?;
        let (user, password) = login.split_once(':')?;
        Some((user.into(), password.into()))
    }
}

/// Returns the registry or repository that a key of the pull secret applies to, with Docker Hub
/// under the name that images use.
fn scope_of(key: &str) -> Option<&str> {
    match login_scope(key)? {
        DOCKER_HUB_HOST => Some(DOCKER_HUB),
        scope => Some(scope),
    }
}
