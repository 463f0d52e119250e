//! Sends an HTTP request to a container registry, and follows its redirects.
//!
//! reqwest's own redirect handling is off because it can leak credentials: after a redirect to
//! another host, it sends them there if that host redirects to itself.

use super::{FetchError, Route, trust};
use crate::proxy::ProxySettings;
use reqwest::{
    Proxy, Response, Url,
    header::{ACCEPT, LOCATION},
    redirect::Policy,
};
use std::time::Duration;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// The timeout for each read, rather than for a whole response, so that a slow but steady download
/// completes.
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 10;

/// An HTTP client, with the settings by which it chooses a proxy.
pub(super) struct Client {
    http: reqwest::Client,
    proxies: ProxySettings,
}

/// The credentials that a request carries.
#[derive(PartialEq)]
pub(super) enum Auth {
    Anonymous,
    /// A user and a password.
    Basic(String, String),
    /// A token from the registry's token server.
    Bearer(String),
}

/// A GET request to a registry or its token server.
pub(super) struct Get<'a> {
    pub(super) url: Url,
    /// The value of the `Accept` header.
    pub(super) accept: &'a str,
    /// The credentials, which are sent only to the scheme, host and port of `url`.
    pub(super) auth: &'a Auth,
    /// Whether the request may go over plain HTTP. Set it only if a forged response would be
    /// noticed or harmless.
    pub(super) allow_http: bool,
}

impl Get<'_> {
    /// Sends the request, and returns the first response that is not a redirect.
    pub(super) async fn send(self, client: &Client) -> Result<Response, FetchError> {
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            if url.scheme() != "https" && !self.allow_http {
                return Err(FetchError::Redirected("to a URL that is not https"));
            }
            let proxy = client.proxies.proxy_for(&url)?;
            let request = client.http.get(url.clone()).header(ACCEPT, self.accept);
            let request = match self.auth {
                _ if url.origin() != self.url.origin() => request,
                Auth::Anonymous => request,
                Auth::Basic(user, password) => request.basic_auth(user, Some(password)),
                Auth::Bearer(token) => request.bearer_auth(token),
            };
            let response = request
                .send()
                .await
                .map_err(|error| match (error.into(), proxy) {
                    (FetchError::Unreachable(cause), Some(proxy)) => {
                        FetchError::UnreachableByProxy(cause, proxy.to_string())
                    }
                    (error, _) => error,
                })?;
            let location = response.headers().get(LOCATION);
            let Some(location) = location.filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            url = url
                .join(&String::from_utf8_lossy(location.as_bytes()))
                .map_err(|_| FetchError::Malformed("redirect"))?;
        }
        Err(FetchError::Redirected("too many times"))
    }
}

/// Returns the URL of `path` in a registry's API.
pub(super) fn api_url(registry: &str, path: &str) -> Result<Url, FetchError> {
    Url::parse(&format!("https://{registry}/v2/{path}"))
        .map_err(|_| FetchError::InvalidSetting("the image's name"))
}

/// Builds an HTTP client that uses the extra CAs and the proxy in `route`, and follows no
/// redirects.
pub(super) fn client(route: &Route) -> Result<Client, FetchError> {
    let tls = trust::tls_config(&route.authorities)
        .map_err(|error| FetchError::Unreachable(error.to_string()))?;
    let proxies = route.proxies();
    let settings = proxies.clone();
    // `Get::send` refuses a URL whose proxy is not valid, before reqwest asks for that proxy.
    let proxy = Proxy::custom(move |url| Some(settings.proxy_for(url).ok()??.to_url()));
    let http = reqwest::Client::builder()
        .proxy(proxy)
        .tls_backend_preconfigured(tls)
        .user_agent(concat!("installer/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(READ_TIMEOUT)
        .build()?;
    Ok(Client { http, proxies })
}

/// Returns the body of a 2xx response. Fails for any other status, or if the body is over `max_mib`
/// MiB. The size error calls the body `what`, such as "its manifest".
pub(super) async fn read_body(
    mut response: Response,
    what: &'static str,
    max_mib: u64,
) -> Result<Vec<u8>, FetchError> {
    if !response.status().is_success() {
        return Err(FetchError::from_status(response.status().as_u16()));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend(chunk);
        if body.len() as u64 > max_mib << 20 {
            return Err(FetchError::TooLarge(what, max_mib));
        }
    }
    Ok(body)
}
