//! Parses a file in `kubeadm/` into its YAML documents, and keeps their text so that the user's
//! comments reach the nodes.

use crate::shared::manifests::edited::{bad_edit, rewrite};
use asset_graph::Result;
use serde_json::Value;

/// The kinds of document that kubeadm reads from its config file.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum KubeadmKind {
    Init,
    Cluster,
    Kubelet,
    KubeProxy,
    Join,
}

impl KubeadmKind {
    pub(super) const ALL: [Self; 5] = [
        Self::Init,
        Self::Cluster,
        Self::Kubelet,
        Self::KubeProxy,
        Self::Join,
    ];

    /// Returns the kind of a document, or `None` if kubeadm does not know it.
    pub(super) fn of(document: &Value) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|kind| document["kind"] == kind.name())
    }

    /// Returns this kind as a YAML document's `kind` field spells it, such as `InitConfiguration`.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Init => "InitConfiguration",
            Self::Cluster => "ClusterConfiguration",
            Self::Kubelet => "KubeletConfiguration",
            Self::KubeProxy => "KubeProxyConfiguration",
            Self::Join => "JoinConfiguration",
        }
    }

    /// Returns the `apiVersion` that the installer writes for this kind.
    pub(super) fn api_version(self) -> &'static str {
        match self {
            Self::Init | Self::Cluster | Self::Join => "kubeadm.k8s.io/v1beta4",
            Self::Kubelet => "kubelet.config.k8s.io/v1beta1",
            Self::KubeProxy => "kubeproxy.config.k8s.io/v1alpha1",
        }
    }

    /// Returns whether `kubeadm init` reads this kind. Otherwise `kubeadm join` does.
    pub(super) fn is_for_init(self) -> bool {
        match self {
            Self::Init | Self::Cluster | Self::Kubelet | Self::KubeProxy => true,
            Self::Join => false,
        }
    }
}

/// One YAML document of a file in `kubeadm/`.
#[derive(Clone, Hash)]
pub(crate) struct Document {
    /// The line of the file at which the document starts, counted from 1.
    pub(super) line: usize,
    pub(super) text: String,
    /// The document's parsed YAML, which is null if the document has only comments.
    pub(super) value: Value,
}

impl Document {
    /// Returns whether the document is of this kind.
    pub(super) fn is(&self, kind: KubeadmKind) -> bool {
        KubeadmKind::of(&self.value) == Some(kind)
    }

    /// Returns the document's YAML text rewritten to hold `value`, keeping the user's comments
    /// where possible. Unless it is the file's first document, the text has a `---` marker.
    pub(super) fn with_value(&self, value: &Value) -> Result<String> {
        if *value == self.value {
            return Ok(self.text.clone());
        }
        let text = rewrite(&self.text, &self.value, value)?;
        let has_marker = text.lines().any(|line| line.starts_with("---"));
        let marker = if self.line == 1 || has_marker {
            ""
        } else {
            "---\n"
        };
        Ok(format!("{marker}{text}"))
    }
}

/// Splits a file into its documents. `path` is named in errors.
pub(super) fn parse(path: &str, bytes: &[u8]) -> Result<Vec<Document>> {
    let whole = yaml::decode(bytes).map_err(|error| error.in_file(path))?;
    let mut documents = Vec::new();
    for (line, text) in yaml::split(&whole) {
        let in_file = |error: yaml::Error| error.starting_at(line).in_file(path);
        let mut values = yaml::documents(text).map_err(in_file)?;
        yaml::check_tabs_for_kubernetes(text).map_err(in_file)?;
        documents.push(Document {
            line,
            text: text.into(),
            value: values.pop().unwrap_or_default(),
        });
    }
    Ok(documents)
}

/// Returns the index of the first document of `kind`. If there is none, fails with an error that
/// tells the user to restore it in the file `path`.
pub(super) fn position(path: &str, documents: &[Document], kind: KubeadmKind) -> Result<usize> {
    let found = documents.iter().position(|document| document.is(kind));
    found.ok_or_else(|| {
        let problem = format!(
            "the {} document is missing, and the node cannot start without it",
            kind.name()
        );
        bad_edit(path, 1, problem).into()
    })
}

/// Returns the value of the first document of a kind, or null if there is none.
pub(super) fn of_kind(documents: &[Document], kind: KubeadmKind) -> &Value {
    let found = documents.iter().find(|document| document.is(kind));
    found.map_or(&Value::Null, |document| &document.value)
}
