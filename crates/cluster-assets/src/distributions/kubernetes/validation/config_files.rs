//! Checks the config files, such as an audit policy, that the user ships in `node.files` and that
//! flags of the API server or the scheduler name.

use super::node_files::files_of;
use crate::{
    foundation::json::{items, text},
    shared::components::{
        flags::GivenFlag,
        names::Version,
        node_flags::{Kubelet, has_own_setup},
        place::Located,
    },
};
use asset_graph::Diagnostic;
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{Config, Lint, Pool};
use serde_json::Value;
use std::collections::BTreeMap;

/// A config file that a flag of the API server or the scheduler names.
struct ConfigFile {
    flag: &'static str,
    kind: &'static str,
    /// Each `apiVersion` that the program reads, with the first minor version that does.
    versions: &'static [(&'static str, u32)],
}

const V1: &str = "apiserver.config.k8s.io/v1";

const V1_ALPHA: &str = "apiserver.config.k8s.io/v1alpha1";

const V1_BETA: &str = "apiserver.config.k8s.io/v1beta1";

const CONFIG_FILES: [ConfigFile; 6] = [
    ConfigFile {
        flag: "admission-control-config-file",
        kind: "AdmissionConfiguration",
        versions: &[(V1, 0), ("apiserver.k8s.io/v1alpha1", 0)],
    },
    ConfigFile {
        flag: "audit-policy-file",
        kind: "Policy",
        versions: &[("audit.k8s.io/v1", 0)],
    },
    ConfigFile {
        flag: "authentication-config",
        kind: "AuthenticationConfiguration",
        versions: &[(V1, 34), (V1_BETA, 0), (V1_ALPHA, 0)],
    },
    ConfigFile {
        flag: "authorization-config",
        kind: "AuthorizationConfiguration",
        versions: &[(V1, 32), (V1_BETA, 0), (V1_ALPHA, 0)],
    },
    ConfigFile {
        flag: "config",
        kind: "KubeSchedulerConfiguration",
        versions: &[("kubescheduler.config.k8s.io/v1", 0)],
    },
    ConfigFile {
        flag: "encryption-provider-config",
        kind: "EncryptionConfiguration",
        versions: &[(V1, 0)],
    },
];

/// Checks the control plane's files that flags in the ClusterConfiguration `cluster` name.
pub(super) fn check(config: &Config, pool: &Pool, cluster: &Located) -> Vec<Diagnostic> {
    let mut expected = BTreeMap::new();
    for section in ["apiServer", "scheduler"] {
        for flag in GivenFlag::from_list(&cluster.get(section).get("extraArgs")) {
            let known = CONFIG_FILES.iter().find(|known| known.flag == flag.name);
            expected.extend(known.map(|known| (flag.value, known)));
        }
    }
    let kubelets = Kubelet::all_of(config, pool);
    let may_be_changed = kubelets.iter().any(|kubelet| has_own_setup(kubelet.node));
    let mut errors = Vec::new();
    for (file, place) in files_of(config, pool) {
        if let Some(known) = expected.get(&file.path)
            && let Some((problem, fix)) =
                known.fault(&file.content, Version::of(config), may_be_changed)
        {
            let problem = format!("is used by --{}, but {problem}", known.flag);
            errors.push(place.locate(Lint::InvalidFlag.error(problem, fix)));
        }
    }
    errors
}

impl ConfigFile {
    /// Returns the problem and the fix if the program would not start with this content. Text that
    /// is not a mapping is passed over, since a command may replace it on the machine.
    /// `may_be_changed` tells whether the user has commands that could fill in a placeholder.
    fn fault(
        &self,
        content: &[u8],
        version: Version,
        may_be_changed: bool,
    ) -> Option<(String, String)> {
        let Ok(documents) = yaml::decode(content).and_then(|text| yaml::lenient_documents(&text))
        else {
            return Some(("is not valid YAML".into(), "correct it".into()));
        };
        let document = documents.first().filter(|document| document.is_object())?;
        let served = self
            .versions
            .iter()
            .filter(|(_, since)| version.is_at_least(*since));
        let served = Vec::from_iter(served.map(|(name, _)| *name));
        let is_served = document["kind"] == self.kind
            && served.iter().any(|name| document["apiVersion"] == *name);
        let has_older_form = document["kind"] == "EncryptionConfig"
            || ["imagePolicy", "podNodeSelectorPluginConfig"]
                .iter()
                .any(|key| document.get(key).is_some());
        if !is_served && !has_older_form {
            let fix = format!(
                "set `kind: {}` and `apiVersion: {}`",
                self.kind,
                served.first()?
            );
            return Some((
                "has a kind or an apiVersion that this Kubernetes version does not support".into(),
                fix,
            ));
        }
        let (problem, fix) = match self.kind {
            "Policy" => audit_fault(document)?,
            "EncryptionConfiguration" => encryption_fault(document, may_be_changed)?,
            "KubeSchedulerConfiguration"
                if document["clientConnection"]["kubeconfig"].is_null() =>
            {
                (
                    "sets no kubeconfig, and with this file the scheduler ignores the kubeconfig \
                     from kubeadm",
                    "set clientConnection.kubeconfig to /etc/kubernetes/scheduler.conf",
                )
            }
            _ => return None,
        };
        Some((problem.into(), fix.into()))
    }
}

fn audit_fault(policy: &Value) -> Option<(&'static str, &'static str)> {
    const LEVELS: [&str; 4] = ["None", "Metadata", "Request", "RequestResponse"];
    let rules = items(&policy["rules"]);
    let has_level = |rule: &Value| LEVELS.iter().any(|level| rule["level"] == *level);
    (rules.is_empty() || !rules.iter().all(has_level)).then_some((
        "has no rules, or has a rule without a valid level",
        "give each rule the level None, Metadata, Request or RequestResponse",
    ))
}

fn encryption_fault(
    settings: &Value,
    may_be_changed: bool,
) -> Option<(&'static str, &'static str)> {
    let resources = items(&settings["resources"]).iter();
    for provider in resources.flat_map(|resource| items(&resource["providers"])) {
        for (name, sizes) in [
            ("aescbc", &[16, 24, 32][..]),
            ("aesgcm", &[16, 24, 32]),
            ("secretbox", &[32]),
        ] {
            let secrets = items(&provider[name]["keys"]).iter();
            let mut keys = secrets.map(|key| {
                // Go's decoder skips line ends.
                BASE64_STANDARD.decode(text(&key["secret"]).replace(['\r', '\n'], ""))
            });
            if keys.any(|key| key.map_or(!may_be_changed, |key| !sizes.contains(&key.len()))) {
                return Some((
                    "has a key that is not base64 or has the wrong length",
                    "use 32 random bytes in base64, from `head -c 32 /dev/urandom | base64`",
                ));
            }
        }
    }
    None
}
