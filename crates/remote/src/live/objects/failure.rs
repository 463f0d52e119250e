//! Classifies the server's refusal of an object, and describes it without quoting any value.
//!
//! The server's own message may hold a Secret's data or a whole pod spec. So only the names of
//! fields, webhooks and policies are taken from it.

use super::{ObjectId, difference::items, target::Target};
use crate::cluster::{Error, Kind, printable};
use kube::core::{Status, response::StatusCause};

/// The most fields that a description names.
const MAX_CAUSES: usize = 5;
/// The words by which the server says that a field is immutable.
const IMMUTABLE: [&str; 5] = [
    "immutable",
    "cannot change",
    "may not change",
    "may not be changed",
    "updates to ",
];
/// The words by which the built-in admission controllers are recognised, and what they mean.
const ADMISSION: [(&str, &str); 8] = [
    (
        "violates PodSecurity",
        "its namespace's Pod Security level forbids it",
    ),
    (
        "service account",
        "its ServiceAccount does not exist or does not allow it",
    ),
    (
        "PriorityClass",
        "its PriorityClass does not exist or does not match",
    ),
    (
        "RuntimeClass",
        "its RuntimeClass does not exist or does not match",
    ),
    ("quota", "a ResourceQuota forbids it"),
    (" usage per ", "a LimitRange forbids it"),
    ("being terminated", "its namespace is being deleted"),
    ("not found", "it refers to an object that does not exist"),
];
/// The kinds of objects that can start an operator or a server, which may then add kinds and
/// namespaces of its own.
const PROGRAMS: [(&str, &str); 6] = [
    ("", "Pod"),
    ("apiregistration.k8s.io", "APIService"),
    ("apps", "DaemonSet"),
    ("apps", "Deployment"),
    ("apps", "StatefulSet"),
    ("batch", "Job"),
];

/// Why the server did not accept a request about one object.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the kubeconfig's user does not have permission")]
    Denied,
    #[error("the cluster does not serve this kind in this version")]
    UnknownKind,
    #[error("its namespace does not exist")]
    NoNamespace,
    #[error("the webhook {0} does not answer")]
    WebhookDown(String),
    /// An admission controller refuses the object. `message` is the server's, and is never shown.
    #[error("{summary}")]
    NotAdmitted { summary: String, message: String },
    #[error("{0}")]
    Invalid(String),
    #[error("the server returned status {0}")]
    Unavailable(u16),
}

impl Failure {
    /// Classifies the server's answer.
    pub(super) fn of(status: &Status) -> Self {
        let message = &status.message;
        let (kind, causes) = match &status.details {
            Some(details) => (details.kind.as_str(), details.causes.as_slice()),
            None => Default::default(),
        };
        let not_admitted = |summary: String| Self::NotAdmitted {
            summary,
            message: message.clone(),
        };
        if let Some(name) = name_after(message, "admission webhook \"") {
            return not_admitted(format!("the webhook {name} denies it"));
        }
        if let Some(name) = name_after(message, "ValidatingAdmissionPolicy '") {
            return not_admitted(format!("the ValidatingAdmissionPolicy {name} denies it"));
        }
        if let Some(name) = name_after(message, "failed calling webhook \"") {
            return Self::WebhookDown(name.into());
        }
        let lacks_rights = message.contains("is forbidden: User \"")
            || message.contains("attempting to grant RBAC permissions");
        match status.code {
            403 if lacks_rights => Self::Denied,
            404 if kind == "namespaces" => Self::NoNamespace,
            403 | 404 => {
                let known = ADMISSION.iter().find(|(words, _)| message.contains(words));
                let summary = known.map_or("the server forbids it", |(_, summary)| summary);
                not_admitted(summary.into())
            }
            413 => Self::Invalid("it is too large".into()),
            422 if !causes.is_empty() => Self::Invalid(describe_all(causes)),
            400 | 422 => Self::Invalid(describe_mismatch(message)),
            500 if message.contains("failed to create typed patch object") => {
                Self::Invalid(describe_mismatch(message))
            }
            code => Self::Unavailable(code),
        }
    }

    /// Returns whether applying `other` may end this failure of the object `id`.
    pub(super) fn may_end_with(&self, id: &ObjectId, other: &Target) -> bool {
        let is_program = PROGRAMS
            .iter()
            .any(|(group, kind)| other.id.is(group, kind));
        let is_its_namespace =
            other.id.is("", "Namespace") && id.namespace.as_ref() == Some(&other.id.name);
        match self {
            _ if other.id == *id => false,
            Self::Denied => false,
            Self::UnknownKind | Self::Unavailable(_) | Self::WebhookDown(_) => {
                other.defines(id) || is_program
            }
            // An object that is itself waiting for the namespace cannot create it.
            Self::NoNamespace => {
                is_its_namespace || is_program && other.id.namespace != id.namespace
            }
            Self::Invalid(_) => other.defines(id),
            Self::NotAdmitted { message, .. } => {
                let is_limit = other.id.is("", "ResourceQuota") || other.id.is("", "LimitRange");
                is_its_namespace
                    || is_limit && other.id.namespace == id.namespace
                    || other.defines(id)
                    || mentions(message, other)
            }
        }
    }

    /// Returns the error that ends the command. `doing` is what failed, such as `apply Job a/b`.
    pub(super) fn into_error(self, doing: &str) -> Error {
        let fix = match self {
            Self::Denied => {
                "use a kubeconfig whose user can get, create and patch every object in \
                 manifests/, such as auth/kubeconfig; comparing also requires these permissions, \
                 because it uses server-side dry runs"
            }
            Self::NotAdmitted { .. } | Self::Invalid(_) => {
                "correct the file; `kubectl apply --server-side --dry-run=server --filename \
                 FILE` shows the server's full message, which may contain secrets"
            }
            _ => "check the operator, webhook or API server that the object needs, and try again",
        };
        Error::new(Kind::Failed, format!("cannot {doing}: {self}"), fix)
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.:".contains(character)
}

/// Returns the name that follows the first `marker` in `message`.
fn name_after<'a>(message: &'a str, marker: &str) -> Option<&'a str> {
    let (_, rest) = message.split_once(marker)?;
    rest.split(|character| !is_name_character(character)).next()
}

/// Returns whether the server's message names `other` with its kind, or one of its webhooks.
fn mentions(message: &str, other: &Target) -> bool {
    let has_name = |name: &str| {
        let mut words = message.split(|character| !is_name_character(character));
        words.any(|word| word.trim_end_matches(['.', ':']) == name)
    };
    let kind = other.id.kind.to_lowercase();
    // A policy's denial says "with binding 'NAME'".
    let kind = kind.strip_suffix("binding").unwrap_or(&kind);
    let mut webhooks = items(&other.value["webhooks"]).iter();
    has_name(&other.id.name) && message.to_lowercase().contains(kind)
        || webhooks.any(|webhook| webhook["name"].as_str().is_some_and(has_name))
}

/// Describes the first few fields that failed validation.
fn describe_all(causes: &[StatusCause]) -> String {
    let mut described: Vec<String> = causes.iter().map(describe).collect();
    described.dedup();
    if described.len() > MAX_CAUSES {
        let more = format!("and {} more", described.len() - MAX_CAUSES);
        described.splice(MAX_CAUSES.., [more]);
    }
    described.join("; ")
}

/// Describes one field that failed validation.
fn describe(cause: &StatusCause) -> String {
    let is_immutable = IMMUTABLE.iter().any(|words| cause.message.contains(words));
    let problem = match cause.reason.as_str() {
        _ if is_immutable => "cannot be changed, unless you delete the object first",
        "FieldValueDuplicate" => "is a duplicate",
        "FieldValueForbidden" => "is not allowed",
        "FieldValueNotFound" => "refers to something that does not exist",
        "FieldValueNotSupported" => "has an unsupported value",
        "FieldValueRequired" => "is required",
        "FieldValueTooLong" | "FieldValueTooMany" => "is too long",
        "FieldValueTypeInvalid" => "has the wrong type",
        _ => "is invalid",
    };
    let field = match cause.field.as_str() {
        "" | "<nil>" => "the object".into(),
        field => printable(&yaml::shown_key(field)),
    };
    format!("{field} {problem}")
}

/// Describes an object that does not fit the schema of its kind.
fn describe_mismatch(message: &str) -> String {
    let Some((before, _)) = message.split_once(": field not declared in schema") else {
        return "a field has the wrong type, or a list has a duplicate item".into();
    };
    // The path before the last field may hold the values of a list's keys.
    let field = before.rsplit('.').next().unwrap_or_default();
    let field = printable(&yaml::shown_key(field));
    format!("its kind has no field {field}")
}

#[cfg(test)]
mod tests;
