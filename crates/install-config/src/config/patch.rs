//! An item of `patches`: a change that is applied to generated objects.

use super::declare::sections;
use serde_json::Value;

sections! {
    /// A change to the generated objects that match a file pattern and optional selectors.
    #[serde(from = "PatchFields")]
    pub struct Patch {
        /// The glob that selects the files, such as `openshift/99_*.yaml`. It is known to be valid.
        pub target: String,
        /// The kind that an object must have, or `None` for any.
        pub kind: Option<String>,
        /// The name that an object must have, or `None` for any.
        pub name: Option<String>,
        /// The namespace that an object must be in, or `None` for any.
        pub namespace: Option<String>,
        /// The change that is made to each selected object.
        pub action: PatchAction,
    }

    /// A patch as the config spells it. The rules require `delete: true` if it has neither
    /// `merge` nor `jsonPatch`.
    struct PatchFields {
        target: String,
        kind: Option<String>,
        name: Option<String>,
        namespace: Option<String>,
        merge: Option<Value>,
        json_patch: Option<Value>,
    }
}

/// What a patch does to the objects that it selects.
#[derive(Clone, PartialEq, Hash)]
pub enum PatchAction {
    /// Merges this mapping into the object, by RFC 7386.
    Merge(Value),
    /// Applies this list of operations, by RFC 6902. The list is known to be well-formed.
    JsonPatch(Value),
    /// Leaves the object out.
    Delete,
}

impl PatchAction {
    /// Returns the key that holds the action in the config, such as `jsonPatch`.
    pub fn field(&self) -> &'static str {
        match self {
            Self::Merge(_) => "merge",
            Self::JsonPatch(_) => "jsonPatch",
            Self::Delete => "delete",
        }
    }
}

impl Patch {
    /// Returns whether the patch leaves its objects out.
    pub fn deletes(&self) -> bool {
        self.action == PatchAction::Delete
    }
}

impl From<PatchFields> for Patch {
    fn from(fields: PatchFields) -> Self {
        let action = match (fields.merge, fields.json_patch) {
            (Some(mapping), _) => PatchAction::Merge(mapping),
            (None, Some(operations)) => PatchAction::JsonPatch(operations),
            (None, None) => PatchAction::Delete,
        };
        Self {
            target: fields.target,
            kind: fields.kind,
            name: fields.name,
            namespace: fields.namespace,
            action,
        }
    }
}
