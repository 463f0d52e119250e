//! How an AKS node's kubelet authenticates, and the files that each method needs.

use crate::foundation::{
    declare::{node_file, promised},
    json::{to_yaml, unless_empty, without_nulls},
};
use asset_graph::Result;
use install_config::{
    BootstrappingMethod::{self, *},
    Config, Pool,
};
use serde_json::{Value, json};
use user_data::{quote, script};

/// The paths of the kubelet's files on an AKS node, for either Linux or Windows.
pub(super) struct KubeletPaths {
    pub(super) is_windows: bool,
    /// The path of the cluster's CA certificate on the node.
    pub(super) ca: &'static str,
    pub(super) kubelet_config: &'static str,
    pub(super) kubeconfig: &'static str,
    pub(super) bootstrap_kubeconfig: &'static str,
    /// The folder in which the kubelet keeps its certificates.
    pub(super) certificates: &'static str,
    /// The path of the AKS program that obtains the kubelet's certificate in secure TLS
    /// bootstrapping.
    secure_client: &'static str,
    /// The path of the `azure.json` that AKS's TLS bootstrap client reads. If the OS image has no
    /// such file, the node copies `generated_azure_settings` here.
    azure_settings: &'static str,
    /// The path at which the user-data writes a fallback `azure.json`, for OS images that have
    /// none.
    generated_azure_settings: &'static str,
}

pub(super) const LINUX: KubeletPaths = KubeletPaths {
    is_windows: false,
    ca: "/etc/kubernetes/certs/ca.crt",
    kubelet_config: "/var/lib/kubelet/config.yaml",
    kubeconfig: "/var/lib/kubelet/kubeconfig",
    bootstrap_kubeconfig: "/var/lib/kubelet/bootstrap-kubeconfig",
    certificates: "/var/lib/kubelet/pki",
    azure_settings: "/etc/kubernetes/azure.json",
    generated_azure_settings: "/etc/installer/azure.json",
    secure_client: "/opt/azure/tlsbootstrap/tls-bootstrap-client",
};

pub(super) const WINDOWS: KubeletPaths = KubeletPaths {
    is_windows: true,
    ca: r"c:\k\ca.crt",
    kubelet_config: r"c:\k\kubelet-config.yaml",
    kubeconfig: r"c:\k\config",
    bootstrap_kubeconfig: r"c:\k\bootstrap-config",
    certificates: r"c:\k\pki",
    azure_settings: r"c:\k\azure.json",
    generated_azure_settings: r"c:\k\installer-azure.json",
    secure_client: r"c:\k\tls-bootstrap-client.exe",
};

/// How a pool's kubelets authenticate to AKS: its `bootstrappingMethod`, by default a bootstrap
/// token.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct AuthMethod(pub(super) BootstrappingMethod);

/// A file to write on an AKS node, for the kubelet or the program that fetches its credentials.
pub(super) struct KubeletFile {
    pub(super) path: String,
    /// The file's Unix permission bits. Windows nodes ignore them.
    pub(super) mode: u32,
    pub(super) text: String,
}

impl KubeletFile {
    pub(super) fn new(path: impl Into<String>, mode: u32, text: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            mode,
            text: text.into(),
        }
    }
}

impl AuthMethod {
    pub(super) fn of(pool: &Pool) -> Self {
        Self(
            pool.node
                .bootstrapping_method
                .unwrap_or(UseTLSBootstrapToken),
        )
    }

    /// Returns `true` if the kubelet uses its token only to obtain a client certificate (TLS
    /// bootstrapping), and `false` if it sends a token with every request.
    pub(super) fn bootstraps(self) -> bool {
        match self.0 {
            UseArcMsiToMakeCSR
            | UseAzureMsiToMakeCSR
            | UseSecureTLSBootstrapping
            | UseTLSBootstrapToken => true,
            UseArcMsiDirectly | UseAzureMsiDirectly => false,
        }
    }

    /// Returns whether the kubelet itself requests its certificate, and so needs a bootstrap
    /// kubeconfig.
    pub(super) fn has_bootstrap_kubeconfig(self) -> bool {
        self.bootstraps() && self.0 != UseSecureTLSBootstrapping
    }

    /// Returns the command line of AKS's TLS bootstrap client, the program that writes the
    /// kubelet's certificate and kubeconfig. Returns `None` if the method is not secure TLS
    /// bootstrapping, or the config lacks the cluster's endpoint or the server application ID.
    pub(super) fn client(
        self,
        config: &Config,
        pool: &Pool,
        paths: &KubeletPaths,
    ) -> Option<Vec<String>> {
        if self.0 != UseSecureTLSBootstrapping {
            return None;
        }
        let endpoint = url::Url::parse(&config.existing_cluster.as_ref()?.endpoint).ok()?;
        let mut command = vec![
            paths.secure_client.into(),
            "--next-proto=aks-tls-bootstrap".into(),
            format!("--aad-resource={}", pool.node.server_app_id.as_ref()?),
            format!("--apiserver-fqdn={}", endpoint.host_str()?),
            format!("--kubeconfig={}", paths.kubeconfig),
            format!("--cert-dir={}", paths.certificates),
            format!("--cluster-ca-file={}", paths.ca),
            format!("--cloud-provider-config={}", paths.azure_settings),
        ];
        if let Some(id) = &pool.node.managed_identity.client_id {
            command.push(format!("--user-assigned-identity-id={id}"));
        }
        Some(command)
    }

    /// Returns whether the kubelet logs in with the managed identity of an Azure Arc machine. Such
    /// a machine is already running when it joins the cluster.
    pub(super) fn is_arc(self) -> bool {
        matches!(self.0, UseArcMsiDirectly | UseArcMsiToMakeCSR)
    }

    /// Returns the files that the kubelet needs to authenticate: a kubeconfig, plus a script that
    /// fetches tokens if it uses a managed identity. For secure TLS bootstrapping, returns only an
    /// `azure.json`, since AKS's bootstrap client writes the kubeconfig.
    pub(super) fn files(
        self,
        config: &Config,
        pool: &Pool,
        paths: &KubeletPaths,
    ) -> Result<Vec<KubeletFile>> {
        let node = &pool.node;
        let (user, mut files) = match self.0 {
            UseTLSBootstrapToken => (json!({"token": node.bootstrap_token}), Vec::new()),
            UseSecureTLSBootstrapping => return Ok(vec![azure_settings(pool, paths)]),
            UseArcMsiToMakeCSR | UseAzureMsiToMakeCSR | UseArcMsiDirectly | UseAzureMsiDirectly => {
                self.token_script(pool, paths)?
            }
        };
        let (path, user_name, context) = if self.bootstraps() {
            (
                paths.bootstrap_kubeconfig,
                "kubelet-bootstrap",
                "bootstrap-context",
            )
        } else {
            (paths.kubeconfig, "client", "localclustercontext")
        };
        let cluster = promised(
            config.existing_cluster.as_ref(),
            "nodes that only join name their cluster",
        )?;
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "localcluster", "cluster": {
                "certificate-authority": paths.ca,
                "server": server(&cluster.endpoint),
            }}],
            "users": [{"name": user_name, "user": user}],
            "contexts": [{
                "name": context,
                "context": {"cluster": "localcluster", "user": user_name},
            }],
            "current-context": context,
        });
        files.push(KubeletFile::new(
            path,
            0o600,
            to_yaml(&without_nulls(kubeconfig))?,
        ));
        Ok(files)
    }

    /// Returns a kubeconfig `user` entry that runs a script to fetch tokens for the machine's Azure
    /// managed identity, and the files that make up that script.
    fn token_script(self, pool: &Pool, paths: &KubeletPaths) -> Result<(Value, Vec<KubeletFile>)> {
        let service = if self.is_arc() { "arc" } else { "azure" };
        let (resource, client_id) = (
            promised(
                pool.node.server_app_id.as_deref(),
                "an identity's tokens have an audience",
            )?,
            pool.node
                .managed_identity
                .client_id
                .as_deref()
                .unwrap_or_default(),
        );
        if paths.is_windows {
            let path = format!(r"c:\k\{service}-token.ps1");
            let text = script::powershell(
                &json!({"service": service, "resource": resource, "clientId": client_id}),
                node_file("aks/token.ps1")?,
            );
            let arguments = json!([
                "-NoProfile",
                "-NonInteractive",
                "-ExecutionPolicy",
                "Bypass",
                "-File",
                path
            ]);
            return Ok((
                exec("powershell.exe", arguments),
                vec![KubeletFile::new(path, 0o755, text)],
            ));
        }
        let path = format!("/opt/azure/bootstrap/{service}-token.sh");
        let settings = quote::shell_variables([
            ("TOKEN_SERVICE", service),
            ("TOKEN_RESOURCE", resource),
            ("TOKEN_CLIENT_ID", client_id),
        ]);
        let user = exec(&path, json!([]));
        Ok((
            user,
            vec![
                KubeletFile::new(path, 0o755, node_file("aks/token.sh")?),
                KubeletFile::new("/opt/azure/bootstrap/token.env", 0o644, settings),
            ],
        ))
    }
}

/// Returns the `azure.json` that tells AKS's TLS bootstrap client to log in with the machine's
/// managed identity.
fn azure_settings(pool: &Pool, paths: &KubeletPaths) -> KubeletFile {
    let settings = json!({
        "cloud": "AzurePublicCloud",
        "aadClientId": "msi",
        "aadClientSecret": "msi",
        "useManagedIdentityExtension": true,
        "userAssignedIdentityID": pool.node.managed_identity.client_id,
    });
    let text = format!("{:#}\n", without_nulls(settings));
    KubeletFile::new(paths.generated_azure_settings, 0o600, text)
}

/// Returns a kubeconfig's `user` that gets its token from a command.
fn exec(command: &str, arguments: Value) -> Value {
    json!({"exec": {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": command,
        "args": unless_empty(arguments),
        "interactiveMode": "Never",
        "provideClusterInfo": false,
    }})
}

/// Returns the API server's URL for a kubeconfig. Adds `:443` if `endpoint` has no port or path, to
/// match the kubeconfigs of AKS's managed nodes.
fn server(endpoint: &str) -> String {
    match url::Url::parse(endpoint) {
        Ok(url) if url.port().is_none() && url.path() == "/" => url
            .host_str()
            .map_or(endpoint.into(), |host| format!("https://{host}:443")),
        _ => endpoint.into(),
    }
}
