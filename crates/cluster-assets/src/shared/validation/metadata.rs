//! The rules for an object's `metadata`: its name, namespace, labels and annotations.

use super::{
    cluster::Client,
    formats::{DNS_LABEL_FIX, KEY_FIX, SUBDOMAIN_FIX},
    kinds::Resolved,
    report::Report,
};
use crate::foundation::json::{child, entries, items, text};
use install_config::{is_label, is_label_key, is_label_value, is_subdomain};

/// The most bytes in the keys and values of an object's annotations.
pub(super) const MAX_ANNOTATIONS: usize = 256 << 10;

/// The built-in kinds whose names need not be DNS names.
const FREELY_NAMED: &str = "APIService CSIDriver CertificateSigningRequest ClusterRole \
    ClusterRoleBinding ClusterTrustBundle Event IPAddress LeaseCandidate PodDisruptionBudget Role \
    RoleBinding StorageVersion";

/// The groups, without `.openshift.io`, that OpenShift's own API servers serve. Names in them need
/// not be DNS names.
const OPENSHIFT_AGGREGATED: &str = "authorization image oauth user";

/// The namespaced kinds that OpenShift comes with and that users often add, each as `KIND.GROUP`.
const OPENSHIFT_NAMESPACED: &str = "AlertmanagerConfig.monitoring.coreos.com \
    BareMetalHost.metal3.io BuildConfig.build.openshift.io CatalogSource.operators.coreos.com \
    ControlPlaneMachineSet.machine.openshift.io CredentialsRequest.cloudcredential.openshift.io \
    DeploymentConfig.apps.openshift.io EgressFirewall.k8s.ovn.org ImageStream.image.openshift.io \
    IngressController.operator.openshift.io Machine.machine.openshift.io \
    MachineAutoscaler.autoscaling.openshift.io MachineHealthCheck.machine.openshift.io \
    MachineSet.machine.openshift.io NetworkAttachmentDefinition.k8s.cni.cncf.io \
    OperatorGroup.operators.coreos.com PodMonitor.monitoring.coreos.com \
    PrometheusRule.monitoring.coreos.com Route.route.openshift.io \
    ServiceMonitor.monitoring.coreos.com Subscription.operators.coreos.com \
    Template.template.openshift.io Tuned.tuned.openshift.io";

/// Checks the metadata of an object of the kind `resolved`.
pub(super) fn check(report: &mut Report, resolved: &Resolved) {
    if let Some(fix) = name_fix(report, resolved) {
        let problem = format!("is not a valid name for a {}", report.kind());
        report.refuse("/metadata/name", problem, fix);
    }
    if is_namespaced(report, resolved) {
        check_namespace(report);
    }
    check_labels_and_annotations(report, "/metadata");
    check_finalizers(report);
    check_exported_fields(report);
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|one| one == word)
}

/// Returns how to correct the object's name, or `None` if it is valid.
fn name_fix(report: &Report, resolved: &Resolved) -> Option<&'static str> {
    let (id, cluster) = (&report.manifest.id, report.cluster);
    let name = id.name.as_str();
    let is_free = match resolved {
        Resolved::BuiltIn(kind) => is_among(FREELY_NAMED, kind.name),
        Resolved::Custom(_) => false,
        Resolved::Unknown => {
            let prefix = id.group.strip_suffix(".openshift.io");
            prefix.is_some_and(|prefix| is_among(OPENSHIFT_AGGREGATED, prefix))
                || cluster.aggregated_groups.contains(id.group.as_str())
        }
    };
    let built_in = matches!(resolved, Resolved::BuiltIn(_)).then_some(report.kind());
    let (is_valid, fix) = match built_in {
        _ if is_free => (
            !name.contains(['/', '%']) && name != "." && name != "..",
            "remove any / and % from the name",
        ),
        Some("Service") if cluster.minor < 36 && name.starts_with(|c: char| c.is_ascii_digit()) => {
            (false, "start it with a letter")
        }
        Some("Namespace" | "Service" | "StatefulSet") => (is_label(name), DNS_LABEL_FIX),
        // The names of their Jobs and pods must fit into a label.
        Some("CronJob") if name.len() > 52 => (false, "shorten it to 52 characters"),
        Some("Job") if name.len() > 63 && *report.at("/spec/manualSelector") != true => {
            (false, "shorten it to 63 characters")
        }
        _ => (is_subdomain(name), SUBDOMAIN_FIX),
    };
    (!is_valid).then_some(fix)
}

/// Returns whether the object is known to belong in a namespace. The server ignores the namespace
/// of any other.
fn is_namespaced(report: &Report, resolved: &Resolved) -> bool {
    let id = &report.manifest.id;
    match resolved {
        Resolved::BuiltIn(kind) => kind.is_namespaced,
        Resolved::Custom(definition) => definition.is_namespaced,
        Resolved::Unknown => is_among(OPENSHIFT_NAMESPACED, &format!("{}.{}", id.kind, id.group)),
    }
}

fn check_namespace(report: &mut Report) {
    const POINTER: &str = "/metadata/namespace";
    let namespace = &report.manifest.id.namespace;
    if namespace.is_empty() {
        if report.cluster.client == Client::Bootstrap {
            let problem = format!(
                "is missing, and the OpenShift bootstrap cannot create a {} without a namespace",
                report.kind()
            );
            report.refuse(POINTER, problem, "add it");
        }
    } else if !is_label(namespace) {
        report.refuse(POINTER, "is not a valid namespace", DNS_LABEL_FIX);
    } else if !report.cluster.may_have_namespace(namespace) {
        let problem = format!("no manifest creates the namespace {namespace}");
        report.refuse(POINTER, problem, "add a manifest for that Namespace");
    }
}

/// Checks the labels and annotations of the metadata at `pointer`, which may be a template's.
pub(super) fn check_labels_and_annotations(report: &mut Report, pointer: &str) {
    check_labels(report, &format!("{pointer}/labels"));
    let pointer = format!("{pointer}/annotations");
    let mut size = 0;
    for (key, value) in entries(report.at(&pointer)) {
        size += key.len() + text(value).len();
        if !is_label_key(&key.to_ascii_lowercase()) {
            report.refuse(&child(&pointer, key), "is not a valid key", KEY_FIX);
        }
    }
    if size > MAX_ANNOTATIONS {
        let problem = format!("is {size} bytes, over the limit of {MAX_ANNOTATIONS}");
        report.refuse(&pointer, problem, "move the long values into a ConfigMap");
    }
}

/// Checks the keys and values of the labels, or of the selector, at `pointer`.
pub(super) fn check_labels(report: &mut Report, pointer: &str) {
    for (key, value) in entries(report.at(pointer)) {
        if !is_label_key(key) {
            report.refuse(&child(pointer, key), "is not a valid key", KEY_FIX);
        } else if !is_label_value(text(value)) {
            let fix = "use up to 63 letters, digits, - _ and ., with a letter or digit at each end";
            report.refuse(&child(pointer, key), "is not a valid label value", fix);
        }
    }
}

fn check_finalizers(report: &mut Report) {
    let needs_domain = ["", "apps"].contains(&report.manifest.id.group.as_str());
    for (pointer, finalizer) in report.items_at("/metadata/finalizers") {
        let name = text(finalizer);
        let is_standard = is_among("foregroundDeletion kubernetes orphan", name);
        if !is_label_key(name) {
            report.refuse(&pointer, "is not a valid key", KEY_FIX);
        } else if needs_domain && !name.contains('/') && !is_standard {
            report.refuse(
                &pointer,
                "must have a domain prefix",
                "use a name such as example.com/name",
            );
        }
    }
}

/// Refuses the fields that `kubectl get` saves with an object, and with which the cluster's client
/// cannot create it.
fn check_exported_fields(report: &mut Report) {
    let fields: &[&str] = match report.cluster.client {
        Client::Bootstrap => &["resourceVersion"],
        Client::ServerSideApply => &["managedFields", "uid"],
        Client::User => &[],
    };
    for field in fields {
        let pointer = child("/metadata", field);
        let value = report.at(&pointer);
        if !text(value).is_empty() || !items(value).is_empty() {
            let problem = "was copied from another cluster, and is not allowed on a new object";
            report.refuse(&pointer, problem, "remove it");
        }
    }
}
