//! Builds an HTTP client from a kubeconfig's current context.

use super::{Error, Kind};
use crate::lenient::{self, lenient_structs};
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Certificate, Client, Identity, Proxy, Url, redirect::Policy};
use serde_json::Value;
use std::path::Path;

lenient_structs! {
    /// A kubeconfig, with only the fields that this crate needs. Names of contexts, clusters and
    /// users are `Value`s and not strings, since YAML reads a name such as `1` as a number.
    #[serde(rename_all = "kebab-case")]
    struct Kubeconfig {
        current_context: Value,
        contexts: Vec<NamedContext>,
        clusters: Vec<NamedCluster>,
        users: Vec<NamedUser>,
    }

    struct NamedContext {
        name: Value,
        context: Context,
    }

    struct NamedCluster {
        name: Value,
        cluster: Cluster,
    }

    struct NamedUser {
        name: Value,
        user: User,
    }

    /// A kubeconfig context: the name of a cluster, and the name of the user to log in as.
    struct Context {
        cluster: Value,
        user: Value,
    }

    /// How to reach an API server and verify its certificate.
    #[serde(rename_all = "kebab-case")]
    struct Cluster {
        server: Option<String>,
        proxy_url: Option<String>,
        certificate_authority: Option<String>,
        certificate_authority_data: Option<String>,
        tls_server_name: Option<String>,
        insecure_skip_tls_verify: bool,
    }

    /// A user's credentials: a bearer token, or else a client certificate and its key.
    #[serde(rename_all = "kebab-case")]
    struct User {
        token: Option<String>,
        client_certificate: Option<String>,
        client_certificate_data: Option<String>,
        client_key: Option<String>,
        client_key_data: Option<String>,
    }
}

/// An HTTP client for one Kubernetes API server, with the server's URL and the credentials.
pub(super) struct Connection {
    pub(super) client: Client,
    /// The API server's URL, without credentials and without a final slash.
    pub(super) server: String,
    /// The bearer token to send, or `None` if the client has a certificate instead.
    pub(super) token: Option<String>,
}

/// Reads the kubeconfig at `path`, and returns a client for its current context.
pub(super) fn read(path: &Path) -> Result<Connection, Error> {
    connect(path).map_err(|problem| {
        let fix = "check --dir; `installer create ignition-configs` writes it, and `installer reset auth/kubeconfig` drops its edits";
        Error::new(Kind::Setup, format!("{}: {problem}", path.display()), fix)
    })
}

/// Builds an HTTP client for the current context of the kubeconfig at `path`. An error is a phrase
/// to print after the path, such as "is not YAML". It never includes a parser's message, which
/// might quote the private key.
fn connect(path: &Path) -> Result<Connection, String> {
    let bytes = yaml::read_file(path).map_err(|error| format!("cannot be read: {error}"))?;
    let documents = yaml::decode(&bytes).and_then(|text| yaml::documents(&text));
    let config: Kubeconfig =
        lenient::from_value(documents.unwrap_or_default().pop().ok_or("is not YAML")?);
    let context = config
        .contexts
        .into_iter()
        .find(|entry| entry.name == config.current_context);
    let context = context.ok_or("lacks its current context")?.context;
    let cluster = config
        .clusters
        .into_iter()
        .find(|entry| entry.name == context.cluster);
    let cluster = cluster.ok_or("lacks its current cluster")?.cluster;
    let user = config
        .users
        .into_iter()
        .find(|entry| entry.name == context.user);
    let user = user.ok_or("lacks its current user")?.user;
    if cluster.tls_server_name.is_some() || cluster.insecure_skip_tls_verify {
        return Err(
            "has tls-server-name or insecure-skip-tls-verify, which this command does not follow"
                .into(),
        );
    }

    let authorities = content(
        "certificate-authority",
        &cluster.certificate_authority_data,
        &cluster.certificate_authority,
        path,
    )?;
    let authorities = Certificate::from_pem_bundle(&authorities).unwrap_or_default();
    if authorities.is_empty() {
        return Err("has no certificate authority in PEM".into());
    }
    let mut builder = Client::builder()
        .tls_certs_only(authorities)
        .redirect(Policy::none())
        .pool_max_idle_per_host(0)
        .user_agent(concat!("installer/", env!("CARGO_PKG_VERSION")));
    if user.token.is_none() {
        let pair = [
            content(
                "client-certificate",
                &user.client_certificate_data,
                &user.client_certificate,
                path,
            )?,
            content("client-key", &user.client_key_data, &user.client_key, path)?,
        ];
        let identity = Identity::from_pem(&pair.join(&b'\n'));
        builder = builder.identity(identity.or(Err("has no client certificate and key in PEM"))?);
    }
    if let Some(url) = &cluster.proxy_url {
        builder = builder.proxy(Proxy::all(url).or(Err("has a proxy-url that is no URL"))?);
    }
    let server = cluster.server.and_then(|text| Url::parse(&text).ok());
    let server = server
        .filter(|url| url.scheme() == "https")
        .ok_or("has no https URL as its server")?;
    Ok(Connection {
        client: builder
            .build()
            .or(Err("has a certificate or a key that cannot be used"))?,
        server: server.origin().ascii_serialization() + server.path().trim_end_matches('/'),
        token: user.token,
    })
}

/// Returns the bytes of a certificate or a key in a kubeconfig: `data` decoded from base64 if it is
/// set, or else the content of `file`. `file` is relative to the folder of `kubeconfig`. `key` is
/// the field's name for error messages, such as `client-key`.
fn content(
    key: &str,
    data: &Option<String>,
    file: &Option<String>,
    kubeconfig: &Path,
) -> Result<Vec<u8>, String> {
    if let Some(encoded) = data {
        return BASE64_STANDARD
            .decode(encoded)
            .or(Err(format!("its {key}-data is not base64")));
    }
    let name = file.as_ref().ok_or(format!("has no {key}"))?;
    yaml::read_file(&kubeconfig.with_file_name("").join(name))
        .map_err(|error| format!("its {key} cannot be read: {error}"))
}
