//! The made-up pull secrets that this program supplies, and what a pull secret has a login for.

use super::Config;
use crate::image_name::rest_after;
use serde::Deserialize;
use std::collections::BTreeMap;

/// The pull secret of an OKD cluster whose config has none. OKD's images are public, but its
/// operators need a pull secret with one entry.
pub(crate) const FOR_OKD: &str = r#"{"auths":{"none.invalid":{"auth":"bm86bG9naW4="}}}"#;
/// The pull secret that stands in for one that cannot be read, as in a clone without the secrets.
pub(crate) const UNREADABLE: &str = r#"{"auths":{"stand-in.invalid":{"auth":"c3RhbmQ6aW4="}}}"#;
/// The login in the pull secret of the example configs: `example:replace-me` in base64.
const EXAMPLE_LOGIN: &str = "ZXhhbXBsZTpyZXBsYWNlLW1l";

#[derive(Deserialize)]
struct PullSecret {
    auths: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
struct Entry {
    /// The text `USER:PASSWORD`, in base64.
    auth: Option<String>,
}

/// Returns whether `text` is or holds the placeholder login of the example configs.
pub fn is_example_pull_secret(text: &str) -> bool {
    text.contains(EXAMPLE_LOGIN)
}

impl Config {
    /// Returns whether the pull secret is known to have no login for `repository`, such as
    /// `quay.io/org/name`. That is not known of an example's placeholder or an unreadable secret.
    pub fn lacks_login_for(&self, repository: &str) -> bool {
        let text = self.pull_secret.as_deref().unwrap_or(FOR_OKD);
        text != UNREADABLE && !is_example_pull_secret(text) && !has_login(text, repository)
    }
}

fn has_login(pull_secret: &str, repository: &str) -> bool {
    serde_json::from_str(pull_secret).is_ok_and(|secret: PullSecret| {
        secret.auths.iter().any(|(key, entry)| {
            let has_password = entry.auth.as_ref().is_some_and(|auth| !auth.is_empty());
            has_password
                && login_scope(key).is_some_and(|scope| rest_after(repository, scope).is_some())
        })
    })
}

/// Returns the registry or repository that a key of a pull secret applies to. A key that is a URL,
/// as `docker login` writes it, applies to its whole host. A wildcard applies to nothing, as in
/// podman.
pub fn login_scope(key: &str) -> Option<&str> {
    let scope = match key.split_once("://") {
        Some((_, rest)) => rest.split('/').next().unwrap_or(rest),
        None => key,
    };
    (!scope.starts_with('*')).then_some(scope)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_login_counts_for_its_registry_and_the_repositories_below_it() {
        for (key, auth, counts) in [
            ("quay.io", "YTpi", true),
            ("https://quay.io/v1/", "YTpi", true),
            ("quay.io/org", "YTpi", true),
            ("quay.io/org/name", "YTpi", true),
            ("quay.io", "", false),
            ("*.io", "YTpi", false),
            ("quay.io/or", "YTpi", false),
            ("quay.io/other", "YTpi", false),
            ("quay.io.example.com", "YTpi", false),
        ] {
            let secret = json!({"auths": {key: {"auth": auth}}}).to_string();
            assert_eq!(has_login(&secret, "quay.io/org/name"), counts, "{key}");
        }
    }
}
