//! The warnings about what users have done in `kubeadm/`.

use super::{
    documents::{self, Document, of_kind},
    kubeadm_files::INIT_PATH,
    mounts, patches, schema,
};
use crate::foundation::plan::Plan;
use crate::shared::checks::{RunResult, check};
use asset_graph::{Diagnostic, Edit, Outcome};
use install_config::{Config, Distribution, Lint};
use serde_json::Value;
use std::{collections::BTreeSet, fs};

/// The values of the ClusterConfiguration that other files share: each one's place, what still
/// has the config's, and where to set it.
const SHARED: [(&str, &str, &str); 4] = [
    (
        "/controlPlaneEndpoint",
        "the joins and auth/kubeconfig",
        "kubernetes.endpoint",
    ),
    (
        "/kubernetesVersion",
        "the nodes' packages",
        "kubernetes.version",
    ),
    (
        "/networking/podSubnet",
        "NO_PROXY and the checks",
        "networking.clusterNetwork",
    ),
    (
        "/networking/serviceSubnet",
        "NO_PROXY and the checks",
        "networking.serviceNetwork",
    ),
];

check!(edits, if |plan| plan.generates_for(Distribution::Kubernetes));

/// Warns of edits and added files in `kubeadm/` that would not have the intended effect.
fn edits(RunResult { plan, outcome, .. }: &RunResult) -> Vec<Diagnostic> {
    let mut warnings = stray_files(plan, outcome);
    for file in &outcome.files {
        if file.edit != Edit::Edited || !file.path.starts_with("kubeadm/") {
            continue;
        }
        let parse = |bytes| documents::parse(&file.path, bytes?).ok();
        let (Some(edited), Some(generated)) = (parse(file.result()), parse(file.generated()))
        else {
            continue;
        };
        warnings.extend(schema::check(&file.path, &edited).warnings);
        if file.path == INIT_PATH {
            warnings.extend(drift(&plan.config, &edited, &generated));
            warnings.extend(unmounted_files(&plan.config, &edited));
        }
    }
    for (path, bytes) in outcome.added_files().iter() {
        if path.starts_with(patches::FOLDER)
            && let Some(reason) = patches::why_unusable(path, bytes)
        {
            let problem = format!("is not shipped as a patch, since {reason}");
            let fix = "correct it; the name is TARGET[SUFFIX][+strategic|merge|json].yaml";
            warnings.push(Lint::KubeadmIgnores.warning(problem, fix).in_file(path));
        }
    }
    warnings
}

fn stray_files(plan: &Plan, outcome: &Outcome) -> Vec<Diagnostic> {
    let mut strays = BTreeSet::new();
    for entry in fs::read_dir(plan.dir.join("kubeadm"))
        .into_iter()
        .flatten()
        .flatten()
    {
        strays.insert(format!("kubeadm/{}", entry.file_name().display()));
    }
    for file in &outcome.files {
        strays.remove(&file.path);
    }
    strays.retain(|path| path != patches::FOLDER && !path.starts_with("kubeadm/."));
    let warning = Lint::SkippedFile.warning(
        "is skipped: kubeadm/ ships only its generated files and patches/",
        "put a file on the nodes with node.userData, or move it away",
    );
    strays
        .iter()
        .map(|path| warning.clone().in_file(path))
        .collect()
}

/// The first line of the file that has this text.
fn line_of(documents: &[Document], text: &str) -> usize {
    for document in documents {
        if let Some(index) = document.text.lines().position(|line| line.contains(text)) {
            return document.line + index;
        }
    }
    0
}

fn drift(config: &Config, edited: &[Document], generated: &[Document]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let mut warn = |key: &str, problem: String, fix: String| {
        let line = line_of(edited, &format!("{key}:"));
        warnings.push(Lint::KubeadmDrift.warning(problem, fix).at(INIT_PATH, line));
    };
    let [cluster, ours] = [edited, generated].map(|file| of_kind(file, "ClusterConfiguration"));
    for (place, others, field) in SHARED {
        let plain = |value: &Value| Some(value.pointer(place)?.as_str()?.replace(['v', ' '], ""));
        if plain(cluster) != plain(ours) {
            let key = place.rsplit('/').next().unwrap_or(place);
            let problem = format!("{key} is not that of the config, which {others} go by");
            warn(key, problem, format!("set {field} instead"));
        }
    }
    if let Some(folder) = cluster["certificatesDir"].as_str()
        && folder.trim_end_matches('/') != "/etc/kubernetes/pki"
    {
        let problem = "certificatesDir is not where the CAs are put, so kubeadm makes others";
        warn("certificatesDir", problem.into(), "remove it".into());
    }
    let [port, our_port] = [edited, generated]
        .map(|file| &of_kind(file, "InitConfiguration")["localAPIEndpoint"]["bindPort"]);
    if config.kubernetes.vip.is_some() && port != our_port {
        let problem = "bindPort is not the endpoint's port, and the VIP forwards nothing";
        let fix = "set the port in kubernetes.endpoint instead";
        warn("bindPort", problem.into(), fix.into());
    }
    warnings
}

fn unmounted_files(config: &Config, edited: &[Document]) -> Vec<Diagnostic> {
    let shipped = mounts::shipped_paths(config);
    let mut warnings = Vec::new();
    for unmounted in mounts::unmounted(of_kind(edited, "ClusterConfiguration")) {
        let (component, flag, path) = (unmounted.component, unmounted.flag, unmounted.path);
        let names_a_file = ["config", "file", "key", "path"]
            .iter()
            .any(|end| flag.ends_with(end));
        if names_a_file && !path.starts_with("/dev/") && !shipped.contains(&path) {
            let problem = format!("the flag {flag} names {path}, which {component} cannot see");
            let fix = format!(
                "ship it in controlPlane.node.files, or add it to {component}.extraVolumes"
            );
            let warning = Lint::UnmountedFile.warning(problem, fix);
            warnings.push(warning.at(INIT_PATH, line_of(edited, &path)));
        }
    }
    warnings
}
