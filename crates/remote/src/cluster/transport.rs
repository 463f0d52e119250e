//! Builds a kube client on an HTTP stack that notes the server's clock and certificate.
//!
//! Each request has a connection of its own. A load balancer or a moving virtual IP can drop an
//! idle connection silently, and the next request on it would hang.

use super::kubeconfig;
use crate::proxy::Proxy;
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, Response, Uri, header};
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper_rustls::MaybeHttpsStream;
use hyper_util::{
    client::legacy::{
        Client as HttpClient,
        connect::{
            HttpConnector,
            proxy::{SocksV5, Tunnel},
        },
    },
    rt::{TokioExecutor, TokioIo},
};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use kube::{client::ConfigExt, core::Status};
use std::sync::Arc;
use tokio::{net::TcpStream, sync::watch};
use tower::{BoxError, ServiceBuilder, ServiceExt, util::BoxCloneSyncService};

const MAX_RESPONSE_BYTES: usize = 256 << 20;
const USER_AGENT: &str = concat!("installer/", env!("CARGO_PKG_VERSION"));

/// A connection to the API server before its TLS handshake. It is itself encrypted if it goes
/// through an HTTPS proxy.
type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;
type Connector = BoxCloneSyncService<Uri, Stream, BoxError>;

/// What the connections to an API server have shown about it.
#[derive(Default)]
pub(super) struct Observed {
    /// The time in the `Date` header of the last response.
    pub(super) time: watch::Sender<Option<Timestamp>>,
    /// The certificate that the server last presented, as DER.
    pub(super) certificate: watch::Sender<Option<Vec<u8>>>,
}

/// A failure to reach a proxy, or to get a connection to the API server from it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct ProxyFailure(String);

/// Builds a client for `config`, whose user must have neither a plugin nor a token file. It must be
/// called on a Tokio runtime. An error is a phrase that follows the kubeconfig's path.
pub(super) fn client(
    mut config: kube::Config,
    proxy: Option<&Proxy>,
    observed: &Arc<Observed>,
) -> Result<kube::Client, String> {
    let agent = HeaderValue::from_static(USER_AGENT);
    config.headers.push((header::USER_AGENT, agent));
    let on_connection = Arc::clone(observed);
    let connector = config
        .rustls_https_connector_with_connector(connector(&config, proxy)?)
        .map_err(describe)?
        .map_response(move |stream| {
            if let MaybeHttpsStream::Https(tls) = &stream {
                let chain = tls.inner().get_ref().1.peer_certificates();
                let leaf = chain.and_then(<[_]>::first).map(|leaf| leaf.to_vec());
                on_connection.certificate.send_replace(leaf);
            }
            stream
        });
    let http = HttpClient::builder(TokioExecutor::new())
        .pool_max_idle_per_host(0)
        .build::<_, kube::client::Body>(connector);
    let on_response = Arc::clone(observed);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer().map_err(describe)?)
        .layer(config.extra_headers_layer().map_err(describe)?)
        .and_then(move |response: Response<Incoming>| {
            let date = response.headers().get(header::DATE);
            let parser = DateTimeParser::new();
            let time = date.and_then(|date| parser.parse_timestamp(date.as_bytes()).ok());
            on_response.time.send_replace(time);
            check_status(response)
        })
        .map_err(BoxError::from)
        .service(http);
    Ok(kube::Client::new(service, "default"))
}

/// Returns the service that opens connections to the API server, directly or through `proxy`.
fn connector(config: &kube::Config, proxy: Option<&Proxy>) -> Result<Connector, String> {
    const BAD_PROXY: &str = "its proxy's URL cannot be used";
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let Some(proxy) = proxy else {
        let direct = tcp.map_response(Stream::Http).map_err(BoxError::from);
        return Ok(Connector::new(direct));
    };
    let address: Uri = proxy.to_string().parse().or(Err(BAD_PROXY))?;
    if proxy.is_socks() {
        let mut socks = SocksV5::new(address, tcp);
        if let Some((user, password)) = proxy.login() {
            socks = socks.with_auth(user, password);
        }
        let socks = socks.map_response(Stream::Http).map_err(proxy_failure);
        return Ok(Connector::new(socks));
    }
    // As in kubectl, an HTTPS proxy is verified with the kubeconfig's CAs.
    let to_proxy = config.rustls_https_connector_with_connector(tcp);
    let mut tunnel = Tunnel::new(address, to_proxy.map_err(describe)?);
    if let Some((user, password)) = proxy.login() {
        let login = BASE64_STANDARD.encode(format!("{user}:{password}"));
        tunnel = tunnel.with_auth(format!("Basic {login}").parse().or(Err(BAD_PROXY))?);
    }
    Ok(Connector::new(tunnel.map_err(proxy_failure)))
}

fn proxy_failure(error: impl std::error::Error + 'static) -> BoxError {
    ProxyFailure(crate::root_cause(&error)).into()
}

/// Limits the size of a successful response, and turns any other into an error that has its HTTP
/// status. kube would take the status from the body, which a load balancer's response lacks.
async fn check_status(
    response: Response<Incoming>,
) -> Result<Response<Limited<Incoming>>, BoxError> {
    let response = response.map(|body| Limited::new(body, MAX_RESPONSE_BYTES));
    let code = response.status();
    if code.is_success() {
        return Ok(response);
    }
    let body = response.into_body().collect().await?.to_bytes();
    let status: Status = serde_json::from_slice(&body).unwrap_or_default();
    Err(kube::Error::Api(status.with_code(code.as_u16()).boxed()).into())
}

/// Says why kube cannot use a kubeconfig. kube's own message is not used, since it may quote a key.
fn describe(error: kube::Error) -> String {
    use kube::client::RustlsTlsError::{AddRootCertificate, InvalidServerName};
    match error {
        kube::Error::InferKubeconfig(error) => return kubeconfig::describe(&error),
        kube::Error::RustlsTls(InvalidServerName(_)) => "its tls-server-name is not a host name",
        kube::Error::RustlsTls(AddRootCertificate(_)) => "has no usable certificate authority",
        kube::Error::RustlsTls(_) => "has a client certificate or a key that cannot be used",
        _ => "has user settings that cannot be sent to a server",
    }
    .into()
}
