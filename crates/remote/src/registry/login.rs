//! Answers a registry's challenge, without giving the password to any host that it may name.

use super::{
    FetchError, Route,
    http::{Get, api_url, read_body},
};
use crate::lenient::{self, lenient_structs};
use http_auth::ChallengeRef;
use oci_client::{Reference, secrets::RegistryAuth};
use reqwest::{Client, Response, Url, header::WWW_AUTHENTICATE};

const MAX_TOKEN_MIB: u64 = 1;

lenient_structs! {
    /// The response of a token server, which may use either name for the token.
    struct TokenResponse {
        token: Option<String>,
        access_token: Option<String>,
    }
}

pub(super) struct Login {
    pub(super) auth: RegistryAuth,
    /// The token server that did not get the password.
    withheld_from: Option<String>,
}

impl Login {
    /// Names the likelier cause of a refusal.
    pub(super) fn explain(&self, error: FetchError) -> FetchError {
        match (error, &self.withheld_from) {
            (FetchError::Denied, Some(server)) => FetchError::ForeignLogin(server.clone()),
            (error, _) => error,
        }
    }
}

pub(super) async fn log_in(
    client: &Client,
    image: &Reference,
    route: &Route,
) -> Result<Login, FetchError> {
    let credentials = route.credentials(&format!("{}/{}", image.registry(), image.repository()));
    let ping = Get {
        url: api_url(image.resolve_registry(), "")?,
        accept: "*/*",
        auth: &RegistryAuth::Anonymous,
        allow_http: false,
    };
    let response = ping.send(client).await?;
    let status = FetchError::Status(response.status().as_u16());
    if status.is_transient() {
        return Err(status);
    }
    let Some(url) = token_url(&response, image) else {
        return Ok(Login {
            auth: basic(credentials.filter(|_| asks_for_password(&response))),
            withheld_from: None,
        });
    };

    let mut login = Login {
        auth: basic(credentials.clone()),
        withheld_from: None,
    };
    if credentials.is_some() && !is_in_registry_domain(&url, image.resolve_registry()) {
        let server_credentials = route
            .credentials(url.authority())
            .filter(|_| url.scheme() == "https");
        login.withheld_from = server_credentials
            .is_none()
            .then(|| url.origin().ascii_serialization());
        login.auth = basic(server_credentials);
    }
    let request = Get {
        url,
        accept: "*/*",
        auth: &login.auth,
        allow_http: login.auth == RegistryAuth::Anonymous,
    };
    let token = read_token(request.send(client).await?).await;
    login.auth = RegistryAuth::Bearer(token.map_err(|error| login.explain(error))?);
    Ok(login)
}

fn basic(login: Option<(String, String)>) -> RegistryAuth {
    login.map_or(RegistryAuth::Anonymous, |(user, password)| {
        RegistryAuth::Basic(user, password)
    })
}

fn challenge_headers(response: &Response) -> impl Iterator<Item = &str> {
    let headers = response.headers().get_all(WWW_AUTHENTICATE);
    headers
        .into_iter()
        .filter_map(|header| header.to_str().ok())
}

fn asks_for_password(response: &Response) -> bool {
    challenge_headers(response).any(|header| header.to_ascii_lowercase().starts_with("basic"))
}

/// Where a token for the image is to be had, if the registry wants one.
fn token_url(response: &Response, image: &Reference) -> Option<Url> {
    let bearer: ChallengeRef = challenge_headers(response)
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
        .append_pair("scope", &format!("repository:{}:pull", image.repository()))
        .extend_pairs(parameter("service").map(|service| ("service", service)));
    Some(url)
}

/// The registry's host, or one of the domain that it lies in, as `auth.docker.io` is.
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

async fn read_token(response: Response) -> Result<String, FetchError> {
    let body = read_body(response, "its token", MAX_TOKEN_MIB).await?;
    let fields: TokenResponse = lenient::from_slice(&body);
    let token = fields.token.or(fields.access_token);
    // It has to fit into a header.
    let token = token.filter(|token| token.bytes().all(|byte| byte.is_ascii_graphic()));
    token.ok_or(FetchError::Malformed("token"))
}
