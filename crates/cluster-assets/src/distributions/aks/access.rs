//! The bootstrap token Secrets and RBAC bindings that let each pool's kubelets join an AKS cluster.
//! The user applies these manifests with kubectl.

use super::{
    method::AuthMethod,
    token_validity::{TokenValidity, ValidityPeriod},
};
use crate::{
    foundation::{groups::MANIFEST_FILES, inputs::InstallConfig, plan::Plan},
    shared::{
        manifests::generated::{ManifestFile, Written},
        nodes::pools::PoolName,
        objects::{object, secret},
    },
};
use asset_graph::{Diagnostic, Result, register};
use install_config::{BootstrappingMethod, Config, Distribution, Pool};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const RBAC: &str = "rbac.authorization.k8s.io";
/// The Kubernetes group given to kubelets that log in with the config's bootstrap tokens. Roles are
/// bound to this group, since a binding for `system:bootstrappers` would cover every other token
/// too.
const TOKEN_GROUP: &str = "system:bootstrappers:installer";
/// The name prefix of the built-in ClusterRoles that get a kubelet's certificate signing requests
/// (CSRs) approved automatically.
const CSR: &str = "system:certificates.k8s.io:certificatesigningrequests";

asset!(
    /// Generates a Secret for each bootstrap token, and a file of ClusterRoleBindings for each pool
    /// that needs any.
    NodeAccess = "node-access", render(
        config: InstallConfig,
        validity: Option<TokenValidity> = TokenValidity::of,
    ) -> Vec<ManifestFile>
);
register!(MANIFEST_FILES, |plan: Plan| plan
    .is(Distribution::Aks)
    .then_some(Written(NodeAccess)));

fn render(config: &Config, validity: Option<&ValidityPeriod>) -> Result<Vec<ManifestFile>> {
    let mut files = token_secrets(config, validity)?;
    let variants = hosts_with_separate_access(config);
    for pool in config.compute.iter().chain(&variants) {
        let bindings = bindings(config, pool);
        if !bindings.is_empty() {
            files.push(ManifestFile::with_objects(
                format!("manifests/{}-rbac.yaml", pool.name),
                bindings,
            ));
        }
    }
    Ok(files)
}

/// Returns a one-host pool named `POOL.HOST` for each host whose `node` section has a different
/// bootstrapping method or managed identity than its pool. Such a host gets its own RBAC bindings.
fn hosts_with_separate_access(config: &Config) -> Vec<Pool> {
    let access = |pool: &Pool| {
        (
            pool.node.bootstrapping_method,
            pool.node.managed_identity.object_id.clone(),
        )
    };
    let mut pools = Vec::new();
    for pool in &config.compute {
        for host in &pool.hosts {
            if let Some(mut variant) = pool
                .variant(host)
                .filter(|variant| access(variant) != access(pool))
            {
                variant.name = format!("{}.{}", pool.name, host.name);
                pools.push(variant);
            }
        }
    }
    pools
}

/// Returns a Secret for each distinct bootstrap token. Two different tokens with the same ID are an
/// error.
fn token_secrets(config: &Config, validity: Option<&ValidityPeriod>) -> Result<Vec<ManifestFile>> {
    let mut tokens = BTreeMap::new();
    for pool in PoolName::all(config) {
        if let Some(token) = &pool.node(config)?.bootstrap_token
            && let Some((id, token_secret)) = token.split_once('.')
            && tokens
                .insert(id.to_owned(), token_secret.to_owned())
                .is_some_and(|other| other != token_secret)
        {
            let problem = "another pool's token has the same ID but a different secret";
            let error = Diagnostic::error(
                problem,
                "change the token ID, which is the part before the dot",
            );
            return Err(error
                .in_field(pool.field(config)?.below("bootstrapToken"))
                .into());
        }
    }
    let mut files = Vec::new();
    for (id, token_secret) in tokens {
        let data = json!({
            "auth-extra-groups": TOKEN_GROUP,
            "expiration": validity.map(|period| period.end),
            "token-id": id,
            "token-secret": token_secret,
            "usage-bootstrap-authentication": "true",
        });
        let name = format!("bootstrap-token-{id}");
        let object = secret(
            &format!("kube-system/{name}"),
            Some("bootstrap.kubernetes.io/token"),
            data,
        );
        files.push(
            ManifestFile::new(format!("manifests/{name}.yaml"), object)
                .secret()
                .with_certificates(),
        );
    }
    Ok(files)
}

/// Returns a reference to an RBAC user, group or role, for a binding's `subjects` or `roleRef`.
fn reference(kind: &str, name: &str) -> Value {
    json!({"apiGroup": RBAC, "kind": kind, "name": name})
}

/// Returns the RBAC subjects that a pool's kubelets first log in as: the bootstrap tokens' group,
/// or their Azure managed identities. The list is empty for secure TLS bootstrapping.
fn subjects(pool: &Pool) -> Vec<Value> {
    match AuthMethod::of(pool).0 {
        // AKS's bootstrap service authorizes these kubelets itself.
        BootstrappingMethod::UseSecureTLSBootstrapping => Vec::new(),
        BootstrappingMethod::UseTLSBootstrapToken => {
            vec![reference("Group", TOKEN_GROUP)]
        }
        BootstrappingMethod::UseArcMsiToMakeCSR
        | BootstrappingMethod::UseAzureMsiToMakeCSR
        | BootstrappingMethod::UseArcMsiDirectly
        | BootstrappingMethod::UseAzureMsiDirectly => object_ids(pool)
            .iter()
            .map(|id| reference("User", id))
            .collect(),
    }
}

/// Returns the object IDs of the Azure managed identities of a pool and its hosts, in lower case.
/// The API server sees these IDs as the kubelets' user names.
fn object_ids(pool: &Pool) -> BTreeSet<String> {
    let of_hosts = pool
        .hosts
        .iter()
        .flat_map(|host| &host.managed_identity.object_id);
    pool.node
        .managed_identity
        .object_id
        .iter()
        .chain(of_hosts)
        .map(|id| id.to_lowercase())
        .collect()
}

/// Returns the ClusterRoleBindings that let a pool's kubelets either act as nodes directly, or
/// request and renew a client certificate. Secure TLS bootstrapping needs no bindings.
fn bindings(config: &Config, pool: &Pool) -> Vec<Value> {
    let method = AuthMethod::of(pool);
    let kubelets = subjects(pool);
    let mut roles = Vec::new();
    if !method.bootstraps() {
        roles.push(("node", "system:node".into(), kubelets));
    } else if method.0 != BootstrappingMethod::UseSecureTLSBootstrapping {
        roles.push((
            "request",
            "system:node-bootstrapper".into(),
            kubelets.clone(),
        ));
        roles.push(("approve", format!("{CSR}:nodeclient"), kubelets));
        roles.push((
            "renew",
            format!("{CSR}:selfnodeclient"),
            vec![reference("Group", "system:nodes")],
        ));
    }
    let mut bindings = Vec::new();
    for (purpose, role, subjects) in roles {
        if !subjects.is_empty() {
            let name = format!("installer:{}:{}:{purpose}", config.name, pool.name);
            let body = json!({"roleRef": reference("ClusterRole", &role), "subjects": subjects});
            bindings.push(object(
                &format!("{RBAC}/v1"),
                "ClusterRoleBinding",
                &name,
                body,
            ));
        }
    }
    bindings
}
