//! Identifies a Kubernetes object by its kind, namespace and name.

use serde::Serialize;
use serde_json::Value;
use std::fmt;

/// The kind, namespace and name of a Kubernetes object.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectId {
    /// The API group and version, such as `apps/v1`.
    pub api_version: String,
    /// The kind, such as `Deployment`.
    pub kind: String,
    /// The namespace, or `None` if the kind has no namespaces.
    pub namespace: Option<String>,
    /// The object's name.
    pub name: String,
}

impl ObjectId {
    /// Reads the ID of an object as its file gives it.
    pub(super) fn of(object: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let metadata = &object["metadata"];
        Self {
            api_version: text(&object["apiVersion"]),
            kind: text(&object["kind"]),
            namespace: Some(text(&metadata["namespace"])).filter(|name| !name.is_empty()),
            name: text(&metadata["name"]),
        }
    }

    /// Returns the API group, which is empty for the core group.
    pub(super) fn group(&self) -> &str {
        let parts = self.api_version.split_once('/');
        parts.map_or("", |(group, _)| group)
    }

    /// Returns whether the object is of the given API group and kind.
    pub(super) fn is(&self, group: &str, kind: &str) -> bool {
        self.group() == group && self.kind == kind
    }

    /// Returns the ID without the API version, since every version serves the same object.
    pub(super) fn key(&self) -> (&str, &str, Option<&str>, &str) {
        let namespace = self.namespace.as_deref();
        (self.group(), &self.kind, namespace, &self.name)
    }

    /// Returns the shell command that deletes the object.
    pub fn delete_command(&self) -> String {
        let kind = self.kind.to_lowercase();
        let object = match self.group() {
            "" => format!("{kind}/{}", self.name),
            group => format!("{kind}.{group}/{}", self.name),
        };
        let mut words = vec!["kubectl", "delete", &object];
        if let Some(namespace) = &self.namespace {
            words.extend(["--namespace", namespace]);
        }
        let quoted: Vec<_> = words.into_iter().map(user_data::quote::shell).collect();
        quoted.join(" ")
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(formatter, "{} {namespace}/{}", self.kind, self.name),
            None => write!(formatter, "{} {}", self.kind, self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_id_is_shown_with_its_delete_command() {
        let cases = [
            (
                ["apps/v1", "Deployment", "web", "shop"],
                "Deployment web/shop",
                "kubectl delete deployment.apps/shop --namespace web",
            ),
            (
                ["v1", "Namespace", "", "web"],
                "Namespace web",
                "kubectl delete namespace/web",
            ),
            (
                ["a.io/v1", "Role", "", "a; b"],
                "Role a; b",
                "kubectl delete 'role.a.io/a; b'",
            ),
        ];
        for ([version, kind, namespace, name], shown, command) in cases {
            let metadata = json!({"namespace": namespace, "name": name});
            let id =
                ObjectId::of(&json!({"apiVersion": version, "kind": kind, "metadata": metadata}));
            assert_eq!(id.to_string(), shown);
            assert_eq!(id.delete_command(), command);
        }
    }
}
