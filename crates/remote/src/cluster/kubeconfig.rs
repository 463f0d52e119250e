//! Reads the current context of a kubeconfig: where the API server is, how to reach and verify it,
//! and as whom to log in.

use super::{Error, Kind};
use crate::proxy::{Proxy, ProxySettings};
use kube::config::{self, AuthInfo, ExecAuthCluster, KubeconfigError};
use std::path::{Path, PathBuf};
use url::Url;

/// The kubeconfig with which a command logs in to the cluster.
#[derive(Debug, Clone)]
pub struct Kubeconfig {
    /// The path of the file.
    pub path: PathBuf,
    /// Whether the user named the file with `--kubeconfig`. Otherwise it is `auth/kubeconfig`.
    pub is_given: bool,
}

/// The current context of a kubeconfig.
pub(super) struct Context {
    /// The API server's URL, without credentials and without a final slash.
    pub(super) server: String,
    /// The proxy through which the server is reached, from `proxy-url` or from the environment.
    pub(super) proxy: Option<Proxy>,
    /// The server's address, the CAs, and the user as the file describes it.
    pub(super) config: kube::Config,
}

impl Kubeconfig {
    /// Reads the file, and returns its current context.
    pub(super) fn read(&self) -> Result<Context, Error> {
        let (cluster, user) = read_entries(&self.path).map_err(|why| self.unusable(why))?;
        let (url, config) = configure(&cluster, user).map_err(|why| self.unusable(why))?;
        let proxy = match cluster.proxy_url.as_deref() {
            None | Some("") => proxy_from_environment(&url)?,
            // As in kubectl, NO_PROXY does not apply to this proxy.
            Some(text) => Some(
                Proxy::parse(text).map_err(|why| self.unusable(format!("its proxy-url {why}")))?,
            ),
        };
        Ok(Context {
            server: without_credentials(&url),
            proxy,
            config,
        })
    }

    /// Returns the error for a fault in the file. `problem` is a phrase that follows its path.
    pub(super) fn unusable(&self, problem: impl std::fmt::Display) -> Error {
        let problem = format!("{}: {problem}", self.path.display());
        Error::new(Kind::Setup, problem, self.fix())
    }

    /// Returns the advice for a fault in the file.
    pub(super) fn fix(&self) -> &'static str {
        if self.is_given {
            "check that `kubectl --kubeconfig FILE version` works with this file"
        } else {
            "check --dir; `installer create ignition-configs` writes the kubeconfig, and \
             `installer reset auth/kubeconfig` discards edits to it"
        }
    }
}

fn proxy_from_environment(server: &Url) -> Result<Option<Proxy>, Error> {
    let proxy = ProxySettings::from_environment().proxy_for(server);
    proxy.map_err(|why| {
        let fix = "correct the URL, or add the API server to NO_PROXY";
        Error::new(Kind::Setup, format!("the URL in HTTPS_PROXY {why}"), fix)
    })
}

/// Returns the cluster and the user of the current context in the kubeconfig at `path`. An error
/// never includes the parser's message, which might quote a private key.
fn read_entries(path: &Path) -> Result<(config::Cluster, AuthInfo), String> {
    let bytes = yaml::read_file(path).map_err(|error| format!("cannot be read: {error}"))?;
    let text = yaml::decode(&bytes).or(Err("is not YAML"))?;
    let file = config::Kubeconfig::from_yaml(&text).map_err(|error| match error {
        KubeconfigError::Parse(error) if let Some(place) = error.location() => {
            format!("is not a valid kubeconfig at line {}", place.line())
        }
        _ => "is not a valid kubeconfig".into(),
    })?;
    let mut contexts = file.contexts.into_iter();
    let context = contexts
        .find(|entry| Some(&entry.name) == file.current_context.as_ref())
        .and_then(|entry| entry.context)
        .ok_or("is missing its current context")?;
    let mut clusters = file.clusters.into_iter();
    let mut cluster = clusters
        .find(|entry| entry.name == context.cluster)
        .and_then(|entry| entry.cluster)
        .ok_or("is missing the cluster of its current context")?;
    let mut users = file.auth_infos.into_iter();
    let mut user = users
        .find(|entry| Some(&entry.name) == context.user.as_ref())
        .and_then(|entry| entry.auth_info)
        .ok_or("has no user in its current context, and this command needs one")?;
    resolve_paths(&mut cluster, &mut user, &path.with_file_name(""));
    Ok((cluster, user))
}

/// Makes the relative paths in a kubeconfig start at its `folder`. A plugin's command without a
/// slash is left to be looked up in `PATH`.
fn resolve_paths(cluster: &mut config::Cluster, user: &mut AuthInfo, folder: &Path) {
    let files = [
        &mut cluster.certificate_authority,
        &mut user.client_certificate,
        &mut user.client_key,
        &mut user.token_file,
    ];
    let command = user.exec.as_mut().and_then(|exec| exec.command.as_mut());
    let files = files.into_iter().filter_map(|file| {
        file.take_if(|file| file.is_empty());
        file.as_mut()
    });
    for file in files.chain(command.filter(|command| command.contains('/'))) {
        *file = folder.join(&*file).to_string_lossy().into_owned();
    }
}

/// Returns the server's URL and the client's configuration. kube's own conversion is not used,
/// since it applies `NO_PROXY` by other rules than kubectl's, and fails on values that kubectl takes.
fn configure(cluster: &config::Cluster, mut user: AuthInfo) -> Result<(Url, kube::Config), String> {
    const NO_SERVER: &str = "does not have an https URL as its server";
    if cluster.insecure_skip_tls_verify == Some(true) {
        return Err(
            "sets insecure-skip-tls-verify, which is not supported: this command always verifies \
             the server"
                .into(),
        );
    }
    if user.auth_provider.is_some() {
        return Err("has an auth-provider, which is not supported; use an exec plugin".into());
    }
    let url = cluster
        .server
        .as_deref()
        .and_then(|text| Url::parse(text).ok());
    let url = url.filter(|url| url.scheme() == "https").ok_or(NO_SERVER)?;
    let mut config = kube::Config::new(without_credentials(&url).parse().or(Err(NO_SERVER))?);

    let loaded = ExecAuthCluster::try_from(cluster).map_err(|error| describe(&error))?;
    if let Some(bundle) = &loaded.certificate_authority_data {
        let certificates = super::identity::certificates_in(bundle);
        if certificates.is_empty() {
            return Err("has no certificate authority in PEM format".into());
        }
        config.root_cert = Some(certificates);
    }
    config.tls_server_name = cluster
        .tls_server_name
        .clone()
        .filter(|name| !name.is_empty());
    if let Some(exec) = user.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
        exec.cluster = Some(loaded);
    }
    config.auth_info = user;
    Ok((url, config))
}

/// Says which certificate or key of a kubeconfig cannot be loaded, without quoting any of it.
pub(super) fn describe(error: &KubeconfigError) -> String {
    let (field, cause) = match error {
        KubeconfigError::LoadCertificateAuthority(cause) => ("certificate-authority", cause),
        KubeconfigError::LoadClientCertificate(cause) => ("client-certificate", cause),
        KubeconfigError::LoadClientKey(cause) => ("client-key", cause),
        _ => return "is not a valid kubeconfig".into(),
    };
    match cause {
        config::LoadDataError::DecodeBase64(_) => format!("its {field}-data is not base64"),
        // The path is left out, since people paste the key itself into this field.
        config::LoadDataError::ReadFile(error, _) => format!("its {field} cannot be read: {error}"),
        config::LoadDataError::NoBase64DataOrFile => format!("has no {field}"),
    }
}

fn without_credentials(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path().trim_end_matches('/')
}
