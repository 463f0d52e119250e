//! From a kubeconfig's current context to a client.

use super::{Error, Kind};
use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Certificate, Client, Identity, Proxy, Url, redirect::Policy};
use serde_json::Value;
use std::path::Path;

pub(super) struct Connection {
    pub(super) client: Client,
    /// With no password and no final slash.
    pub(super) server: String,
    pub(super) token: Option<String>,
}

pub(super) fn read(path: &Path) -> Result<Connection, Error> {
    connect(path).map_err(|problem| {
        let fix = "check --dir; `installer create ignition-configs` writes it, and `installer reset auth/kubeconfig` drops its edits";
        Error::new(Kind::Setup, format!("{}: {problem}", path.display()), fix)
    })
}

/// No parser's message is kept, since it may quote the key.
fn connect(path: &Path) -> Result<Connection, String> {
    let bytes = yaml::read_file(path).map_err(|error| format!("cannot be read: {error}"))?;
    let documents = yaml::decode(&bytes).and_then(|text| yaml::documents(&text));
    let config = documents.unwrap_or_default().pop().ok_or("is not YAML")?;
    let context = named(&config, "context", &config["current-context"])?;
    let cluster = named(&config, "cluster", &context["cluster"])?;
    let user = named(&config, "user", &context["user"])?;
    if cluster["tls-server-name"].is_string() || cluster["insecure-skip-tls-verify"] == true {
        return Err(
            "has tls-server-name or insecure-skip-tls-verify, which this command does not follow"
                .into(),
        );
    }

    let authorities = content(cluster, "certificate-authority", path)?;
    let authorities = Certificate::from_pem_bundle(&authorities).unwrap_or_default();
    if authorities.is_empty() {
        return Err("has no certificate authority in PEM".into());
    }
    let mut builder = Client::builder()
        .tls_certs_only(authorities)
        .redirect(Policy::none())
        .pool_max_idle_per_host(0)
        .user_agent(concat!("installer/", env!("CARGO_PKG_VERSION")));
    let token = user["token"].as_str().map(String::from);
    if token.is_none() {
        let pair = [
            content(user, "client-certificate", path)?,
            content(user, "client-key", path)?,
        ];
        let identity = Identity::from_pem(&pair.join(&b'\n'));
        builder = builder.identity(identity.or(Err("has no client certificate and key in PEM"))?);
    }
    if let Some(url) = cluster["proxy-url"].as_str() {
        builder = builder.proxy(Proxy::all(url).or(Err("has a proxy-url that is no URL"))?);
    }
    let server = cluster["server"]
        .as_str()
        .and_then(|text| Url::parse(text).ok());
    let server = server
        .filter(|url| url.scheme() == "https")
        .ok_or("has no https URL as its server")?;
    Ok(Connection {
        client: builder
            .build()
            .or(Err("has a certificate or a key that cannot be used"))?,
        server: server.origin().ascii_serialization() + server.path().trim_end_matches('/'),
        token,
    })
}

fn named<'a>(config: &'a Value, kind: &str, name: &Value) -> Result<&'a Value, String> {
    let mut entries = config[format!("{kind}s")].as_array().into_iter().flatten();
    let entry = entries.find(|entry| entry["name"] == *name);
    entry
        .map(|entry| &entry[kind])
        .ok_or(format!("lacks its current {kind}"))
}

/// What is embedded as `KEY-data`, or else the file that `KEY` names.
fn content(section: &Value, key: &str, kubeconfig: &Path) -> Result<Vec<u8>, String> {
    if let Some(encoded) = section[format!("{key}-data")].as_str() {
        return BASE64_STANDARD
            .decode(encoded)
            .or(Err(format!("its {key}-data is not base64")));
    }
    let name = section[key].as_str().ok_or(format!("has no {key}"))?;
    yaml::read_file(&kubeconfig.with_file_name("").join(name))
        .map_err(|error| format!("its {key} cannot be read: {error}"))
}
