//! Logs in to a container registry. A registry may name any host as its token server, so this
//! module also decides which hosts may be sent the user's registry password.

use super::{
    FetchError, Route,
    http::{Auth, Client, Get, api_url, read_body},
    reference::Reference,
};
use crate::lenient::{self, lenient_structs};
use http_auth::ChallengeRef;
use reqwest::{Response, Url, header::WWW_AUTHENTICATE};

const MAX_TOKEN_MIB: u64 = 1;

lenient_structs! {
    /// The response of a registry's token server. The token is in either `token` or `access_token`.
    struct TokenResponse {
        token: Option<String>,
        access_token: Option<String>,
    }
}

/// The result of logging in to a registry.
pub(super) struct Login {
    /// The credentials to send with each request to the registry.
    pub(super) auth: Auth,
    /// The origin of the token server, if the user's registry password was not sent to it because
    /// it is outside the registry's domain or does not use HTTPS. Otherwise `None`.
    withheld_from: Option<String>,
}

impl Login {
    /// Replaces a `Denied` error with [`FetchError::ForeignLogin`] if the login did not send the
    /// registry password to an untrusted token server, since that is the likely cause. Returns any
    /// other error unchanged.
    pub(super) fn explain(&self, error: FetchError) -> FetchError {
        match (error, &self.withheld_from) {
            (FetchError::Denied, Some(server)) => FetchError::ForeignLogin(server.clone()),
            (error, _) => error,
        }
    }
}

/// Asks the registry of `image` how to authenticate, and returns the credentials for pulling the
/// image. If the registry uses bearer tokens, this fetches one from its token server.
pub(super) async fn log_in(
    client: &Client,
    image: &Reference,
    route: &Route,
) -> Result<Login, FetchError> {
    let ping = Get {
        url: api_url(image.api_host(), "")?,
        accept: "*/*",
        auth: &Auth::Anonymous,
        allow_http: false,
    };
    let response = ping.send(client).await?;
    let status = FetchError::Status(response.status().as_u16());
    if status.is_transient() {
        return Err(status);
    }
    let headers = response.headers().get_all(WWW_AUTHENTICATE);
    let challenges: Vec<&str> = headers
        .iter()
        .filter_map(|header| header.to_str().ok())
        .collect();
    let (mut login, token_url) = choose_credentials(&challenges, image, route);
    let Some(url) = token_url else {
        return Ok(login);
    };
    let request = Get {
        url,
        accept: "*/*",
        auth: &login.auth,
        allow_http: login.auth == Auth::Anonymous,
    };
    let token = read_token(request.send(client).await?).await;
    login.auth = Auth::Bearer(token.map_err(|error| login.explain(error))?);
    Ok(login)
}

/// Chooses the credentials to log in with, given a registry's `WWW-Authenticate` headers
/// (`challenges`). Also returns the URL of the token server to send them to, or `None` if they go
/// to the registry itself.
///
/// The registry's password goes to a token server only over HTTPS and within the registry's domain.
/// Any other token server gets at most the credentials of its own entry in the pull secret.
fn choose_credentials(
    challenges: &[&str],
    image: &Reference,
    route: &Route,
) -> (Login, Option<Url>) {
    let mut credentials = route.credentials(&format!("{}/{}", image.registry, image.repository));
    let mut withheld_from = None;
    let token_url = token_url(challenges, image);
    match &token_url {
        None => credentials = credentials.filter(|_| asks_for_password(challenges)),
        Some(url) if credentials.is_some() && !is_in_registry_domain(url, image.api_host()) => {
            credentials = route
                .credentials(url.authority())
                .filter(|_| url.scheme() == "https");
            withheld_from = credentials
                .is_none()
                .then(|| url.origin().ascii_serialization());
        }
        Some(_) => {}
    }
    let auth = credentials.map_or(Auth::Anonymous, |(user, password)| {
        Auth::Basic(user, password)
    });
    (
        Login {
            auth,
            withheld_from,
        },
        token_url,
    )
}

/// Returns whether the registry asks for HTTP Basic authentication.
fn asks_for_password(challenges: &[&str]) -> bool {
    challenges
        .iter()
        .any(|header| header.to_ascii_lowercase().starts_with("basic"))
}

/// Returns the URL from which to get a token for pulling `image`. Returns `None` if the registry's
/// `WWW-Authenticate` headers (`challenges`) have no usable Bearer challenge.
fn token_url(challenges: &[&str], image: &Reference) -> Option<Url> {
    let bearer: ChallengeRef = challenges
        .iter()
        .flat_map(|header| http_auth::parse_challenges(header).unwrap_or_default())
        .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
    let parameter = |name: &str| {
        let (_, value) = bearer
            .params
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value.to_unescaped())
    };
    let mut url: Url = parameter("realm")?.parse().ok()?;
    url.query_pairs_mut()
        .append_pair("scope", &format!("repository:{}:pull", image.repository))
        .extend_pairs(parameter("service").map(|service| ("service", service)));
    Some(url)
}

/// Returns whether the token server's URL, `realm`, uses HTTPS and is on the host `registry` or in
/// that host's parent domain. For example, `auth.docker.io` passes for `index.docker.io`. A
/// top-level domain does not count as a parent.
fn is_in_registry_domain(realm: &Url, registry: &str) -> bool {
    let Ok(registry) = Url::parse(&format!("https://{registry}")) else {
        return false;
    };
    let parent = registry
        .domain()
        .and_then(|name| name.split_once('.'))
        .map(|(_, parent)| parent);
    let is_sibling = parent
        .filter(|parent| parent.contains('.'))
        .zip(realm.domain());
    let is_sibling = is_sibling
        .is_some_and(|(parent, name)| name == parent || name.ends_with(&format!(".{parent}")));
    realm.scheme() == "https" && (realm.host() == registry.host() || is_sibling)
}

/// Returns the token from a token server's response.
async fn read_token(response: Response) -> Result<String, FetchError> {
    let body = read_body(response, "its token", MAX_TOKEN_MIB).await?;
    let fields: TokenResponse = lenient::from_slice(&body);
    let token = fields.token.or(fields.access_token);
    // The token is sent in a header, so it must be printable ASCII.
    let token = token.filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
    token.ok_or(FetchError::Malformed("token"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use base64::{Engine, prelude::BASE64_STANDARD};
    use serde_json::json;

    const IMAGE: &str = "registry.example.com/team/release:1";

    /// Returns registry settings with a test pull secret. Each entry has a different password, so a
    /// test can tell which entry was used.
    fn route() -> Route {
        let entry = |name: &str| json!({"auth": BASE64_STANDARD.encode(format!("user:{name}"))});
        let secret = json!({"auths": {
            "registry.example.com": entry("registry"),
            "registry.example.com/private": entry("repository"),
            "registry.example.com/empty": null,
            "example.net": entry("short name"),
            "192.0.2.7:5000": entry("address"),
            "sso.example.org": entry("token server"),
            "https://index.docker.io/v1/": entry("hub"),
        }});
        Route::from_pull_secret(&secret.to_string()).unwrap()
    }

    fn choose(challenges: &[&str], image: &str) -> (Login, Option<Url>) {
        choose_credentials(challenges, &image.parse().unwrap(), &route())
    }

    fn password(login: &Login) -> Option<&str> {
        match &login.auth {
            Auth::Basic(_, password) => Some(password),
            Auth::Anonymous | Auth::Bearer(_) => None,
        }
    }

    #[test]
    fn a_token_server_gets_the_password_only_over_https_in_the_registrys_domain() {
        let cases = [
            (IMAGE, "https://registry.example.com", Some("registry")),
            (IMAGE, "https://registry.example.com:8443", Some("registry")),
            (IMAGE, "https://auth.example.com", Some("registry")),
            (IMAGE, "https://example.com", Some("registry")),
            (IMAGE, "http://registry.example.com", None),
            (IMAGE, "http://auth.example.com", None),
            (IMAGE, "https://auth.example.org", None),
            (IMAGE, "https://not-example.com", None),
            (IMAGE, "https://registry.example.com.example.org", None),
            (IMAGE, "https://registry.example.com@example.org", None),
            // A server in another domain gets the password of its own entry.
            (IMAGE, "https://sso.example.org", Some("token server")),
            (IMAGE, "http://sso.example.org", None),
            (IMAGE, "https://sso.example.org:8443", None),
            // Sharing a top-level domain, or the end of an IP address, is not enough.
            ("example.net/a", "https://example.net", Some("short name")),
            ("example.net/a", "https://other.net", None),
            ("192.0.2.7:5000/a", "https://192.0.2.7", Some("address")),
            ("192.0.2.7:5000/a", "https://10.0.2.7", None),
            ("busybox", "https://auth.docker.io", Some("hub")),
        ];
        for (image, realm, expected) in cases {
            let (login, url) = choose(&[&format!("Bearer realm=\"{realm}/token\"")], image);
            assert_eq!(password(&login), expected, "{image} {realm}");
            let server = url.unwrap().origin().ascii_serialization();
            assert_eq!(
                login.withheld_from,
                expected.is_none().then_some(server),
                "{image} {realm}"
            );
        }
    }

    #[test]
    fn the_registry_gets_the_most_specific_password_if_it_asks_for_one() {
        let basic = &["Basic realm=\"x\""][..];
        let cases = [
            (IMAGE, basic, Some("registry")),
            (IMAGE, &[], None),
            (IMAGE, &["Negotiate"], None),
            (IMAGE, &["Bearer realm=\"no URL\""], None),
            ("registry.example.com/private/a", basic, Some("repository")),
            (
                "registry.example.com/private-not/a",
                basic,
                Some("registry"),
            ),
            ("registry.example.com/empty/a", basic, None),
            ("registry.example.com:5000/a", basic, None),
            ("registry.example.com.example.org/a", basic, None),
        ];
        for (image, challenges, expected) in cases {
            let (login, url) = choose(challenges, image);
            assert_eq!(
                (password(&login), url),
                (expected, None),
                "{image} {challenges:?}"
            );
        }
    }

    #[test]
    fn a_registry_without_an_entry_cannot_direct_another_entrys_password() {
        let challenge = "Bearer realm=\"https://sso.example.org/token\",service=\"s\"";
        let (login, url) = choose(&[challenge], "unknown.example.org/a/b");
        assert_eq!((password(&login), &login.withheld_from), (None, &None));
        assert_eq!(
            url.unwrap().as_str(),
            "https://sso.example.org/token?scope=repository%3Aa%2Fb%3Apull&service=s"
        );
    }
}
