//! Waits for a kubeadm cluster's nodes and manifests, and renews the bootstrap token with which its
//! nodes join.

use super::{
    Admit, ApiError, Error, Kind, Step, Watch,
    admission::Admission,
    inventory::{Inventory, not_ready},
    manifests::AwaitedObjects,
    objects::shown,
    watch::{Goal, Progress},
};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{Node, Secret};
use kube::api::{ObjectMeta, PostParams};
use serde_json::Value;

/// The namespace in which Kubernetes keeps bootstrap tokens, as Secrets.
const TOKEN_NAMESPACE: &str = "kube-system";
const TOKEN_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

impl Watch<'_> {
    /// Waits until all the nodes that the install config asks for have joined, every node is Ready,
    /// and each of the Kubernetes `objects` exists in the cluster. Unless `admit` is `Nobody`, also
    /// approves the serving certificates of the nodes that it allows, and waits for those.
    pub fn wait_for_nodes_and_objects(
        &self,
        objects: Vec<Value>,
        admit: Admit,
    ) -> Result<(), Error> {
        let mut admission = Admission::new(self, admit)?;
        let mut objects = AwaitedObjects::new(objects);
        let goal = Goal {
            step: Step::Nodes,
            what: &format!(
                "the nodes and the manifests of the cluster at {}",
                self.api.server()
            ),
            kind: Kind::Install,
            failure: "failed to initialize the cluster",
            fix: "nodes become Ready only with a CNI in manifests/, and after 24 hours they can \
                 join only if you run `installer admit`; if neither is the cause, read the \
                 journal on the machine",
        };
        self.until(&goal, || {
            let joining = match admit {
                Admit::Nobody => Vec::new(),
                _ => admission.poll()?.joining,
            };
            let nodes = self.api.list(None, "")?;
            let inventory = Inventory::new(self.config, &nodes);
            let mut awaited = inventory.missing_hosts();
            awaited.extend(inventory.too_few_nodes());
            awaited.extend(not_ready(&nodes));
            awaited.extend(objects.poll(&self.api)?);
            // The two lists overlap, so certificates are named only once all else is there.
            if awaited.is_empty() {
                awaited = joining;
            }
            Ok(Progress::from_awaited(awaited))
        })
    }

    /// Waits until each host in the install config is a Ready node. Other nodes are ignored, since
    /// the hosts join a cluster that was made elsewhere.
    pub fn wait_for_listed_hosts(&self) -> Result<(), Error> {
        let goal = Goal {
            step: Step::Nodes,
            what: &format!("the hosts to join the cluster at {}", self.api.server()),
            kind: Kind::Install,
            failure: "not every host is Ready",
            fix: "check that the bootstrap token has not expired, and read the journal on the \
                 machine",
        };
        self.until(&goal, || {
            let nodes = self.api.list(None, "")?;
            let inventory = Inventory::new(self.config, &nodes);
            let is_listed = |node: &&Node| inventory.host(shown(&node.metadata.name)).is_some();
            let mut awaited = inventory.missing_hosts();
            awaited.extend(not_ready(nodes.iter().filter(is_listed)));
            Ok(Progress::from_awaited(awaited))
        })
    }

    /// Makes the cluster accept a bootstrap token, given as `ID.SECRET`, for at least the next 24
    /// hours.
    pub fn renew_token(&self, token: &str) -> Result<(), Error> {
        let goal = Goal {
            step: Step::Api,
            what: &format!(
                "the cluster at {} to accept the bootstrap token",
                self.api.server()
            ),
            kind: Kind::Install,
            failure: "the bootstrap token was not created",
            fix: "check the cluster with kubectl",
        };
        let (id, secret) = token.split_once('.').unwrap_or_default();
        match self.until(&goal, || self.put_token(id, secret).map(Progress::Done))? {
            TokenExpiry::At(expiry) => {
                tracing::info!("Machines can join with their user-data until {expiry}.")
            }
            TokenExpiry::Never => {
                tracing::info!("The bootstrap token never expires, and was not changed.")
            }
            TokenExpiry::OtherToken => {
                let fix = format!("if nothing uses that token, run `kubeadm token delete {id}`");
                return Err(Error::new(
                    Kind::Install,
                    format!("the cluster has another token with the ID {id}"),
                    fix,
                ));
            }
        }
        Ok(())
    }

    /// Creates the Secret for the bootstrap token `id.secret`, valid for 24 hours, or extends the
    /// existing Secret to last at least that long. A Secret that never expires, or holds a
    /// different `secret`, is left unchanged.
    fn put_token(&self, id: &str, secret: &str) -> Result<TokenExpiry, ApiError> {
        let name = format!("bootstrap-token-{id}");
        let found: Option<Secret> = self.api.find(Some(TOKEN_NAMESPACE), &name)?;
        let expiry = self.api.time().checked_add(TOKEN_LIFETIME);
        let expiry = expiry.or(Err(ApiError::Malformed))?;
        let Some(mut object) = found else {
            self.write_token(&token_secret(name, id, secret, expiry))?;
            return Ok(TokenExpiry::At(expiry));
        };
        let field = |key| str::from_utf8(&object.data.as_ref()?.get(key)?.0).ok();
        if field("token-secret") != Some(secret) {
            return Ok(TokenExpiry::OtherToken);
        }
        let Some(old_expiry) = field("expiration") else {
            return Ok(TokenExpiry::Never);
        };
        let expiry = old_expiry.parse().unwrap_or(expiry).max(expiry);
        object.string_data = Some([("expiration".into(), expiry.to_string())].into());
        self.write_token(&object)?;
        Ok(TokenExpiry::At(expiry))
    }

    /// Creates a bootstrap token's Secret, or replaces it if it was read from the cluster.
    fn write_token(&self, object: &Secret) -> Result<(), ApiError> {
        let result = self.api.call(|client| async move {
            let secrets = kube::Api::namespaced(client, TOKEN_NAMESPACE);
            let parameters = PostParams::default();
            match object.metadata.resource_version {
                Some(_) => {
                    secrets
                        .replace(shown(&object.metadata.name), &parameters, object)
                        .await
                }
                None => secrets.create(&parameters, object).await,
            }
        });
        match result {
            // An admission webhook's message may quote the token.
            Err(ApiError::Rejected { code, .. }) => Err(ApiError::Rejected {
                code,
                message: String::new(),
            }),
            other => other.map(drop),
        }
    }
}

/// Returns the Secret called `name` that lets kubeadm's nodes join with the token `id.secret`.
fn token_secret(name: String, id: &str, secret: &str, expiry: Timestamp) -> Secret {
    let fields = [
        ("token-id", id),
        ("token-secret", secret),
        ("expiration", &expiry.to_string()),
        ("usage-bootstrap-authentication", "true"),
        ("usage-bootstrap-signing", "true"),
        (
            "auth-extra-groups",
            "system:bootstrappers:kubeadm:default-node-token",
        ),
    ];
    Secret {
        metadata: ObjectMeta {
            name: Some(name),
            ..ObjectMeta::default()
        },
        type_: Some("bootstrap.kubernetes.io/token".into()),
        string_data: Some(fields.map(|(key, value)| (key.into(), value.into())).into()),
        ..Secret::default()
    }
}

/// The result of renewing a bootstrap token.
enum TokenExpiry {
    /// The bootstrap token is valid until this time.
    At(Timestamp),
    /// The bootstrap token already exists and never expires, so it was left unchanged.
    Never,
    /// The cluster has a bootstrap token with the same ID but a different secret. It was left
    /// unchanged.
    OtherToken,
}
