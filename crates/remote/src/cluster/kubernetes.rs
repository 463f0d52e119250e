//! Waits for a kubeadm cluster's nodes and manifests, and renews the bootstrap token with which its
//! nodes join.

use super::{
    Error, Kind, Step, Watch,
    api::{Object, path_segment},
    api_error::ApiError,
    inventory::{Inventory, NODES_PATH, not_ready},
    objects::{ApiResourceList, ObjectId, TokenSecret, shown},
    watch::{Goal, Progress},
};
use crate::lenient;
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The API path of the Secrets in `kube-system`, where Kubernetes stores bootstrap tokens.
const SECRETS: &str = "/api/v1/namespaces/kube-system/secrets";
const TOKEN_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

impl Watch<'_> {
    /// Waits until all the nodes that the install config asks for have joined, every node is Ready,
    /// and each of the Kubernetes `objects` exists in the cluster.
    pub fn wait_for_nodes_and_objects(&self, objects: Vec<Value>) -> Result<(), Error> {
        let mut objects: Vec<ObjectId> = objects.into_iter().map(lenient::from_value).collect();
        let goal = Goal {
            step: Step::Nodes,
            what: &format!(
                "the nodes and the manifests of the cluster at {}",
                self.api.server()
            ),
            kind: Kind::Install,
            failure: "failed to initialize the cluster",
            fix: "no node is Ready without a CNI in manifests/, and after 24 hours none joins without `installer admit`; otherwise read the machine's journal",
        };
        self.until(&goal, || {
            let nodes = self.api.list(NODES_PATH)?;
            let inventory = Inventory::new(self.config, &nodes);
            let mut awaited = inventory.missing_hosts();
            awaited.extend(inventory.too_few_nodes());
            awaited.extend(not_ready(&nodes));
            self.remove_existing(&mut objects)?;
            for object in &objects {
                awaited.push(format!(
                    "{} {} is not applied",
                    shown(&object.kind),
                    shown(&object.metadata.name)
                ));
            }
            Ok(Progress::from_awaited(awaited))
        })
    }

    /// Removes from `objects` those that exist in the cluster, so that later polls do not ask for
    /// them again.
    fn remove_existing(&self, objects: &mut Vec<ObjectId>) -> Result<(), ApiError> {
        let mut groups = BTreeMap::new();
        for index in (0..objects.len()).rev() {
            if let Some(path) = self.path_of(&objects[index], &mut groups)?
                && self.api.find::<Object>(&path)?.is_some()
            {
                objects.remove(index);
            }
        }
        Ok(())
    }

    /// Returns an object's API path, or `None` while the server does not know the object's kind.
    /// `groups` caches the server's list of resources for each API group and version.
    fn path_of(
        &self,
        object: &ObjectId,
        groups: &mut BTreeMap<String, ApiResourceList>,
    ) -> Result<Option<String>, ApiError> {
        let Some(api_version) = &object.api_version else {
            return Ok(None);
        };
        let mut path = match api_version.split_once('/') {
            Some((group, version)) => {
                format!("/apis/{}/{}", path_segment(group), path_segment(version))
            }
            None => format!("/api/{}", path_segment(api_version)),
        };
        if !groups.contains_key(&path) {
            groups.insert(path.clone(), self.api.find(&path)?.unwrap_or_default());
        }
        let resource = groups[&path].resources.iter().find_map(|resource| {
            let name = resource
                .name
                .as_deref()
                .filter(|name| !name.contains('/'))?;
            (resource.kind == object.kind).then_some((name, resource.namespaced))
        });
        let Some((resource, is_namespaced)) = resource else {
            return Ok(None);
        };
        if is_namespaced {
            let namespace = object
                .metadata
                .namespace
                .as_deref()
                .filter(|name| !name.is_empty());
            path += &format!(
                "/namespaces/{}",
                path_segment(namespace.unwrap_or("default"))
            );
        }
        // An object without a name cannot be looked up. The path of its list is the nearest thing.
        let name = object
            .metadata
            .name
            .as_deref()
            .map(path_segment)
            .unwrap_or_default();
        Ok(Some(format!("{path}/{}/{name}", path_segment(resource))))
    }

    /// Makes the cluster accept a bootstrap token, given as `ID.SECRET`, for at least the next 24
    /// hours.
    pub fn renew_token(&self, token: &str) -> Result<(), Error> {
        let goal = Goal {
            step: Step::Api,
            what: &format!(
                "the cluster at {} to take the bootstrap token",
                self.api.server()
            ),
            kind: Kind::Install,
            failure: "the token was not made",
            fix: "check the cluster with kubectl",
        };
        let (id, secret) = token.split_once('.').unwrap_or_default();
        match self.until(&goal, || self.put_token(id, secret).map(Progress::Done))? {
            TokenExpiry::At(expiry) => {
                tracing::info!("Machines can join with their user-data until {expiry}.")
            }
            TokenExpiry::Never => tracing::info!("The bootstrap token has no end, and is left so."),
            TokenExpiry::OtherToken => {
                let fix = format!("if nothing uses it, run: kubeadm token delete {id}");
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
        let path = format!("{SECRETS}/{}", path_segment(&name));
        let found: Option<Object> = self.api.find(&path)?;
        let expiry = self
            .api
            .time
            .get()
            .checked_add(TOKEN_LIFETIME)
            .or(Err(ApiError::Malformed))?;
        let Some(mut object) = found else {
            let object = json!({
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": name},
                "type": "bootstrap.kubernetes.io/token",
                "stringData": {
                    "token-id": id,
                    "token-secret": secret,
                    "expiration": expiry,
                    "usage-bootstrap-authentication": "true",
                    "usage-bootstrap-signing": "true",
                    "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
                },
            });
            self.api.send(Method::POST, SECRETS, Some(&object))?;
            return Ok(TokenExpiry::At(expiry));
        };
        let TokenSecret { data } = lenient::from_value(&object);
        let decode =
            |field: Option<String>| String::from_utf8(BASE64_STANDARD.decode(field?).ok()?).ok();
        if decode(data.token_secret).as_deref() != Some(secret) {
            return Ok(TokenExpiry::OtherToken);
        }
        let Some(old_expiry) = decode(data.expiration) else {
            return Ok(TokenExpiry::Never);
        };
        let expiry = old_expiry.parse().unwrap_or(expiry).max(expiry);
        object.insert("stringData".into(), json!({"expiration": expiry}));
        self.api.send(Method::PUT, &path, Some(&object.into()))?;
        Ok(TokenExpiry::At(expiry))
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
