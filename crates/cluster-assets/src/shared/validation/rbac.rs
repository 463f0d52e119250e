//! The rules between the fields of roles and their bindings.

use super::{formats::SUBDOMAIN_FIX, report::Report};
use crate::foundation::json::{child, items, text};
use install_config::is_subdomain;

const GROUP: &str = "rbac.authorization.k8s.io";

/// Checks a Role or a ClusterRole.
pub(super) fn check_role(report: &mut Report) {
    for (pointer, rule) in report.items_at("/rules") {
        let has = |field: &str| !items(&rule[field]).is_empty();
        if !has("nonResourceURLs") {
            for field in ["apiGroups", "resources"].into_iter().filter(|f| !has(f)) {
                let fix = "list at least one; the core API group is written as \"\"";
                report.refuse(&child(&pointer, field), "is missing or empty", fix);
            }
        } else if report.kind() == "Role" || has("apiGroups") || has("resources") {
            let problem = "must be in a separate rule, and only in a ClusterRole";
            report.refuse(&child(&pointer, "nonResourceURLs"), problem, "move it");
        }
    }
}

/// Checks a RoleBinding or a ClusterRoleBinding.
pub(super) fn check_binding(report: &mut Report) {
    let is_cluster_wide = report.kind() == "ClusterRoleBinding";
    if is_cluster_wide && report.at("/roleRef/kind") == "Role" {
        let problem = "a ClusterRoleBinding can refer only to a ClusterRole";
        report.refuse(
            "/roleRef/kind",
            problem,
            "set the kind to ClusterRole, or use a RoleBinding",
        );
    }
    for (pointer, subject) in report.items_at("/subjects") {
        let is_account = subject["kind"] == "ServiceAccount";
        let group = text(&subject["apiGroup"]);
        if !group.is_empty() && (is_account || group != GROUP) {
            let problem = "is not the API group for this kind of subject";
            report.refuse(&child(&pointer, "apiGroup"), problem, "remove it");
        }
        let name = text(&subject["name"]);
        if is_account && !name.is_empty() && !is_subdomain(name) {
            let problem = "is not a valid name for a service account";
            report.refuse(&child(&pointer, "name"), problem, SUBDOMAIN_FIX);
        }
        if is_account && is_cluster_wide && text(&subject["namespace"]).is_empty() {
            let problem = "is a service account, so it requires a namespace";
            report.refuse(&pointer, problem, "add it");
        }
    }
}
