//! The steps of a kubeadm install.

use super::{
    Error, Kind, Step, Watch,
    api::{items, name, path_segment, text},
    api_error::ApiError,
    nodes,
    watch::{Goal, Progress},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use reqwest::Method;
use serde_json::{Value, json};
use std::collections::BTreeMap;

const SECRETS: &str = "/api/v1/namespaces/kube-system/secrets";
const TOKEN_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

impl Watch<'_> {
    /// Until every expected node is Ready, and each of the objects exists.
    pub fn wait_for_nodes_and(&self, mut objects: Vec<Value>) -> Result<(), Error> {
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
            let nodes = self.api.list(nodes::PATH)?;
            let mut awaited = nodes::absent(self.config, &nodes);
            awaited.extend(nodes::too_few(self.config, &nodes));
            awaited.extend(nodes::not_ready(&nodes));
            self.drop_applied(&mut objects)?;
            for object in &objects {
                awaited.push(format!(
                    "{} {} is not applied",
                    text(&object["kind"]),
                    name(object)
                ));
            }
            Ok(Progress::from_awaited(awaited))
        })
    }

    fn drop_applied(&self, objects: &mut Vec<Value>) -> Result<(), ApiError> {
        let mut groups = BTreeMap::new();
        for index in (0..objects.len()).rev() {
            if let Some(path) = self.path_of(&objects[index], &mut groups)?
                && self.api.find(&path)?.is_some()
            {
                objects.remove(index);
            }
        }
        Ok(())
    }

    /// `None` while the server does not know the kind. `groups` keeps what it has said of each group.
    fn path_of(
        &self,
        object: &Value,
        groups: &mut BTreeMap<String, Value>,
    ) -> Result<Option<String>, ApiError> {
        let root = match text(&object["apiVersion"]).split_once('/') {
            Some((group, version)) => {
                format!("/apis/{}/{}", path_segment(group), path_segment(version))
            }
            None => format!("/api/{}", path_segment(text(&object["apiVersion"]))),
        };
        if !groups.contains_key(&root) {
            groups.insert(root.clone(), self.api.find(&root)?.unwrap_or_default());
        }
        let is_its_own = |resource: &&Value| {
            resource["kind"] == object["kind"] && !text(&resource["name"]).contains('/')
        };
        let Some(resource) = items(&groups[&root]["resources"]).iter().find(is_its_own) else {
            return Ok(None);
        };
        let mut path = root;
        if resource["namespaced"] == true {
            let namespace = object["metadata"]["namespace"]
                .as_str()
                .filter(|own| !own.is_empty());
            path += &format!(
                "/namespaces/{}",
                path_segment(namespace.unwrap_or("default"))
            );
        }
        Ok(Some(format!(
            "{path}/{}/{}",
            path_segment(text(&resource["name"])),
            path_segment(name(object))
        )))
    }

    /// Has the cluster accept a bootstrap token, `ID.SECRET`, for at least 24 hours more.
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
            TokenExpiry::At(end) => {
                tracing::info!("Machines can join with their user-data until {end}.")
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

    fn put_token(&self, id: &str, secret: &str) -> Result<TokenExpiry, ApiError> {
        let name = format!("bootstrap-token-{id}");
        let path = format!("{SECRETS}/{}", path_segment(&name));
        let found = self.api.find(&path)?;
        let end = self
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
                    "expiration": end,
                    "usage-bootstrap-authentication": "true",
                    "usage-bootstrap-signing": "true",
                    "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
                },
            });
            self.api.send(Method::POST, SECRETS, Some(&object))?;
            return Ok(TokenExpiry::At(end));
        };
        let field = |key: &str| {
            String::from_utf8(BASE64_STANDARD.decode(object["data"][key].as_str()?).ok()?).ok()
        };
        if field("token-secret").as_deref() != Some(secret) {
            return Ok(TokenExpiry::OtherToken);
        }
        let Some(old_end) = field("expiration") else {
            return Ok(TokenExpiry::Never);
        };
        let end = old_end.parse().unwrap_or(end).max(end);
        object["stringData"] = json!({"expiration": end});
        self.api.send(Method::PUT, &path, Some(&object))?;
        Ok(TokenExpiry::At(end))
    }
}

enum TokenExpiry {
    At(Timestamp),
    Never,
    /// Of the same ID, with another secret.
    OtherToken,
}
