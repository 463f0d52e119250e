//! Finds what an object's `apiVersion` and `kind` refer to, and refuses those that the cluster
//! does not serve.

use super::{
    built_in::{BUILT_IN, Kind, is_stable},
    cluster::Cluster,
    definitions::Definition,
    report::Report,
};
use install_config::{is_subdomain, nearest};

/// The groups of programs' config files, which look like objects but which no server takes.
const FILE_GROUPS: [&str; 8] = [
    "apiserver.config.k8s.io",
    "audit.k8s.io",
    "kubeadm.k8s.io",
    "kubelet.config.k8s.io",
    "kubeproxy.config.k8s.io",
    "kubescheduler.config.k8s.io",
    "kustomize.config.k8s.io",
    "pod-security.admission.config.k8s.io",
];

/// What is known of an object's kind.
pub(super) enum Resolved<'a> {
    BuiltIn(&'static Kind),
    /// A kind whose CustomResourceDefinition is shipped.
    Custom(Definition<'a>),
    /// A kind that the cluster may serve, but whose schema is not known.
    Unknown,
}

/// Returns what the object's kind is. If the cluster does not serve it, reports that and returns
/// `None`.
pub(super) fn resolve<'a>(report: &mut Report<'a>) -> Option<Resolved<'a>> {
    let (cluster, kind) = (report.cluster, report.kind());
    let group = report.manifest.id.group.as_str();
    // The group of a CustomResourceDefinition has a dot.
    if !group.contains('.') || BUILT_IN.kinds.iter().any(|known| known.group() == group) {
        return resolve_built_in(report);
    }
    if let Some(spec) = cluster.definitions.get(&(group, kind)) {
        return Definition::for_object(spec, report).map(Resolved::Custom);
    }
    if FILE_GROUPS.contains(&group) {
        let problem = "belongs to a program's config file, which the API server does not accept";
        report.refuse("/kind", problem, "move the file out of the manifests");
        return None;
    }
    let namesake = served_kinds(cluster).find(|known| known.name == kind);
    // Other projects have kinds of the same names, but not in groups that differ by a letter or two.
    let misspelt = namesake.filter(|known| {
        group.ends_with(".k8s.io") && nearest(group, [known.group()]).is_some()
            || known.group().strip_suffix(".k8s.io") == Some(group)
    });
    if misspelt.is_none() && is_subdomain(group) && cluster.may_serve_group(group) {
        return Some(Resolved::Unknown);
    }
    let siblings = cluster.definitions.range((group, "")..);
    let siblings = siblings.take_while(|((other, _), _)| *other == group);
    let problem = format!(
        "the manifests contain no CustomResourceDefinition for {kind} in the group {group}"
    );
    if let Some(known) = namesake {
        let fix = format!(
            "add the CustomResourceDefinition, or set `apiVersion: {}`",
            known.api_version
        );
        report.refuse("/apiVersion", problem, fix);
    } else if let Some(name) = nearest(kind, siblings.map(|((_, name), _)| *name)) {
        report.refuse(
            "/kind",
            problem,
            format!("did you mean {name}? Otherwise add the CustomResourceDefinition"),
        );
    } else {
        let fix = "add the CustomResourceDefinition to the manifests, or apply this object after \
            the install";
        report.refuse("/kind", problem, fix);
    }
    None
}

/// Returns the built-in kinds that the cluster serves, with those of stable versions first.
fn served_kinds(cluster: &Cluster) -> impl Iterator<Item = &'static Kind> {
    let (minor, has_unstable) = (cluster.known_minor(), cluster.may_serve_unstable);
    let all = BUILT_IN.kinds.iter();
    let all = all.filter(move |kind| kind.minors.contains(&minor));
    // New alpha and beta versions have been off by default since 1.24. This one is older.
    let is_on = move |kind: &&Kind| has_unstable || kind.api_version.ends_with("/v1beta3");
    let stable = all.clone().filter(|kind| is_stable(kind.api_version));
    stable.chain(
        all.filter(|kind| !is_stable(kind.api_version))
            .filter(is_on),
    )
}

/// Does the work of [`resolve`] for a group that only Kubernetes itself can serve.
fn resolve_built_in<'a>(report: &mut Report<'a>) -> Option<Resolved<'a>> {
    let (cluster, api_version, name) = (report.cluster, report.api_version(), report.kind());
    let is_it = |kind: &&Kind| kind.name == name && kind.api_version == api_version;
    if let Some(kind) = served_kinds(cluster).find(is_it) {
        return Some(Resolved::BuiltIn(kind));
    }
    let namesake = served_kinds(cluster).find(|kind| kind.name.eq_ignore_ascii_case(name));
    // A version outside the table may have other kinds and versions, in the groups that have a dot.
    let group = report.manifest.id.group.as_str();
    let is_settled = namesake.is_some_and(|kind| kind.name != name || is_stable(kind.api_version));
    if group.contains('.') && cluster.is_newer_than_known() && !is_settled
        || cluster.minor < BUILT_IN.oldest
    {
        return Some(Resolved::Unknown);
    }
    let cluster_version = format!("Kubernetes 1.{}", cluster.minor);
    let mut all = BUILT_IN.kinds.iter();
    if let Some(kind) = namesake.filter(|kind| kind.name == name) {
        let problem = format!("{cluster_version} does not serve {name} in this API version");
        let fix = format!(
            "set `apiVersion: {}`, and check that the fields are valid in that version",
            kind.api_version
        );
        report.refuse("/apiVersion", problem, fix);
    } else if all.any(|kind| is_it(&kind) && kind.minors.contains(&cluster.known_minor())) {
        let problem = format!("is disabled in {cluster_version}");
        let fix = "enable it with the API server flags --runtime-config and --feature-gates";
        report.refuse("/apiVersion", problem, fix);
    } else {
        let similar = nearest(name, served_kinds(cluster).map(|kind| kind.name));
        let fix = match similar {
            _ if name == "PodSecurityPolicy" => {
                "remove the object; Pod Security Admission has replaced it".into()
            }
            Some(similar) => format!("did you mean {similar}? Otherwise check its apiVersion"),
            None => "check the apiVersion. A kind that is not built into Kubernetes needs its API \
                group there"
                .into(),
        };
        let problem = format!("{cluster_version} has no {name} in this apiVersion");
        report.refuse("/kind", problem, fix);
    }
    None
}
