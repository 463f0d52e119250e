//! Checks that the files in `kubeadm/` still hold the install config's settings after the user's
//! patches and hand edits.
//!
//! Changing a generated flag's value is allowed, since that is deliberate. Losing the flag is an
//! error, since that happens by accident when a whole list is replaced.

use super::{
    documents::{self, KubeadmKind, of_kind},
    kubeadm_files::{self, ENCRYPTION_FLAG, ENCRYPTION_PATH},
    mounts,
    registration::CONTROL_PLANE_TAINT,
};
use crate::{
    foundation::json::items,
    shared::checks::{RunResult, check_content},
};
use asset_graph::Diagnostic;
use install_config::{Config, Distribution, Lint};
use serde_json::Value;
use std::collections::BTreeSet;

/// The JSON pointers of the lists in kubeadm's configs to which the installer adds command-line
/// flags.
const FLAG_LISTS: [&str; 3] = [
    "/apiServer/extraArgs",
    "/controllerManager/extraArgs",
    "/nodeRegistration/kubeletExtraArgs",
];

/// Names a flag, label, taint or other setting in a kubeadm config, without its value, so that a
/// setting which an edit has removed can be detected. Labels and taints are named by their keys.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Setting<'a> {
    Flag { list: &'a str, name: &'a str },
    Label(&'a str),
    Taint(&'a str),
    CertificateName(&'a str),
    VolumePluginDir,
}

check_content!(lost_settings, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Returns an error for each flag, label, taint or other setting that was generated into a file in
/// `kubeadm/`, and that the user's patches or edits have removed.
fn lost_settings(result: &RunResult) -> Vec<Diagnostic> {
    let config = result.plan.config();
    let mut errors = Vec::new();
    for generated in kubeadm_files::render(config).unwrap_or_default() {
        let path = &generated.path;
        let file = result.file(path).filter(|file| file.is_settled());
        let Some(Ok(documents)) =
            file.and_then(|file| Some(documents::parse(path, file.result()?)))
        else {
            continue;
        };
        for wanted in &generated.objects {
            let Some(kind) = KubeadmKind::of(wanted) else {
                continue;
            };
            let document = of_kind(&documents, kind);
            let (wanted, mut found) = (settings(wanted), settings(document));
            if !names_shipped_encryption(config, document) {
                found.retain(|setting| {
                    !matches!(
                        setting,
                        Setting::Flag {
                            name: ENCRYPTION_FLAG,
                            ..
                        }
                    )
                });
            }
            errors.extend(
                wanted
                    .difference(&found)
                    .map(|lost| lost.error().in_file(path)),
            );
        }
    }
    errors
}

/// Returns whether every `encryption-provider-config` flag in a ClusterConfiguration names a file
/// that the user-data writes on the node: the generated one, or one of the user's. Also true if
/// there is no such flag.
fn names_shipped_encryption(config: &Config, document: &Value) -> bool {
    let flags = items(&document["apiServer"]["extraArgs"]).iter();
    flags
        .filter(|flag| flag["name"] == ENCRYPTION_FLAG)
        .all(|flag| {
            flag["value"] == ENCRYPTION_PATH
                || flag["value"]
                    .as_str()
                    .is_some_and(|path| mounts::shipped_paths(config).contains(path))
        })
}

/// Returns the flags, node labels, taints, certificate SANs and `volumePluginDir` that a kubeadm
/// config document sets, without their values. The default control-plane taint is left out.
fn settings(document: &Value) -> BTreeSet<Setting<'_>> {
    let list = |pointer: &str| document.pointer(pointer).map_or(&[][..], items);
    let mut settings = BTreeSet::new();
    for pointer in FLAG_LISTS {
        for flag in list(pointer) {
            let [name, value] =
                [&flag["name"], &flag["value"]].map(|field| field.as_str().unwrap_or_default());
            if name == "node-labels" {
                let keys = value.split(',').filter_map(|label| label.split('=').next());
                settings.extend(keys.map(Setting::Label));
            } else {
                settings.insert(Setting::Flag {
                    list: pointer,
                    name,
                });
            }
        }
    }
    // The control-plane taint is kubeadm's default, which users often remove on purpose.
    let taints = list("/nodeRegistration/taints")
        .iter()
        .filter_map(|taint| taint["key"].as_str());
    settings.extend(
        taints
            .filter(|key| *key != CONTROL_PLANE_TAINT)
            .map(Setting::Taint),
    );
    let names = list("/apiServer/certSANs").iter().filter_map(Value::as_str);
    settings.extend(names.map(Setting::CertificateName));
    if document["volumePluginDir"].is_string() {
        settings.insert(Setting::VolumePluginDir);
    }
    settings
}

impl Setting<'_> {
    /// Returns the error to report when an edit has removed this setting from a file in `kubeadm/`.
    fn error(&self) -> Diagnostic {
        let lost = match self {
            Self::Flag {
                name: ENCRYPTION_FLAG,
                ..
            } => {
                let problem = format!(
                    "the flag {ENCRYPTION_FLAG} is missing or refers to a file that is not on the \
                     nodes, so Secrets would not be encrypted"
                );
                let fix = "restore the flag, or set kubernetes.encryptSecrets to false";
                return Diagnostic::error(problem, fix).named("invalid-manifest");
            }
            Self::Flag { list, name } => {
                format!("the flag {name} in {}", list[1..].replace('/', "."))
            }
            Self::Label(key) => format!("the node label {key}"),
            Self::Taint(key) => format!("the taint {key}"),
            Self::CertificateName(name) => format!("{name} in apiServer.certSANs"),
            Self::VolumePluginDir => "volumePluginDir".into(),
        };
        Lint::KubeadmDrift.error(
            format!("is missing {lost}, which the config or the nodes' OS requires"),
            "restore it",
        )
    }
}
