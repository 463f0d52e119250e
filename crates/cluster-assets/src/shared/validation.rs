//! Checks every Kubernetes object that the cluster gets by the API server's rules, as far as they
//! can be known offline. An install retries a refused object until it times out.

mod built_in;
mod cluster;
mod data;
mod definitions;
mod formats;
mod kinds;
mod metadata;
mod openapi;
mod rbac;
mod report;
mod services;
mod violation;
mod workloads;

use super::checks::{RunResult, check_content};
use asset_graph::Diagnostic;
use built_in::{BUILT_IN, Kind, METADATA_TYPE};
use cluster::{Client, Cluster};
use definitions::Definition;
use kinds::Resolved;
use openapi::Schema;
use report::Report;
use std::collections::HashMap;
use violation::{Violation, ViolationKind};

/// The most bytes in a request to the API server.
const MAX_REQUEST: usize = 3 << 20;
/// The most bytes in a request to etcd, which stores a custom resource as JSON.
const MAX_STORED: usize = 3 << 19;

// Only the bootstrap reads OpenShift's manifests.
check_content!(invalid_objects, if |plan| !(plan.is_openshift() && plan.config.is_installed()));

/// Refuses each object that the API server would refuse, or would store without one of its fields.
fn invalid_objects(result: &RunResult) -> Vec<Diagnostic> {
    let Some(cluster) = Cluster::of(result) else {
        return Vec::new();
    };
    let mut schemas = Schemas::default();
    let mut findings = Vec::new();
    for manifest in result.all_objects() {
        let mut report = Report::new(manifest, &cluster);
        check_object(&mut report, &mut schemas);
        findings.extend(report.finish());
    }
    findings
}

/// The compiled schemas of a run. Each is compiled when an object first needs it.
#[derive(Default)]
struct Schemas<'a> {
    /// The schemas of built-in types, by the type's name.
    built_in: HashMap<&'static str, Schema>,
    /// The schemas of custom resources, by API version and kind.
    custom: HashMap<(&'a str, &'a str), Schema>,
}

impl Schemas<'_> {
    fn of_type(&mut self, name: &'static str, cluster: &Cluster) -> &Schema {
        let compile = || Schema::new(BUILT_IN.schema(name, cluster.known_minor()));
        self.built_in.entry(name).or_insert_with(compile)
    }
}

fn check_object<'a>(report: &mut Report<'a>, schemas: &mut Schemas<'a>) {
    let Some(resolved) = kinds::resolve(report) else {
        return;
    };
    metadata::check(report, &resolved);
    match resolved {
        Resolved::BuiltIn(kind) if built_in::is_stable(kind.api_version) => {
            check_built_in(report, kind, schemas);
        }
        Resolved::Custom(definition) => {
            check_metadata_fields(report, schemas);
            check_custom(report, &definition, schemas);
        }
        _ => check_metadata_fields(report, schemas),
    }
    let is_custom = matches!(resolved, Resolved::Custom(_));
    check_size(report, if is_custom { MAX_STORED } else { MAX_REQUEST });
}

fn check_built_in(report: &mut Report, kind: &Kind, schemas: &mut Schemas) {
    let schema = schemas.of_type(kind.type_name, report.cluster);
    let mut has_wrong_type = false;
    for violation in schema.violations(report.object()) {
        has_wrong_type |= violation.kind == ViolationKind::WrongType;
        report_built_in(report, violation);
    }
    if has_wrong_type {
        return;
    }
    match kind.name {
        "ConfigMap" => data::check_config_map(report),
        "Secret" => data::check_secret(report),
        "CustomResourceDefinition" => definitions::check(report),
        "Role" | "ClusterRole" => rbac::check_role(report),
        "RoleBinding" | "ClusterRoleBinding" => rbac::check_binding(report),
        "PersistentVolume" => check_local_volume(report),
        _ if report.may_exist() => {}
        "Service" => services::check(report),
        _ => workloads::check(report),
    }
}

fn check_local_volume(report: &mut Report) {
    if report.at("/spec/local").is_object() && report.at("/spec/nodeAffinity").is_null() {
        let problem = "is required for a local volume";
        report.refuse(
            "/spec/nodeAffinity",
            problem,
            "select the node that has the disk",
        );
    }
}

/// Checks the names and types of the fields in `metadata`, for a kind whose schema leaves them out.
fn check_metadata_fields(report: &mut Report, schemas: &mut Schemas) {
    let schema = schemas.of_type(METADATA_TYPE, report.cluster);
    for mut violation in schema.violations(&report.object()["metadata"]) {
        violation.pointer.insert_str(0, "/metadata");
        report_built_in(report, violation);
    }
}

/// Reports a violation of a built-in type's schema, if it matters to the cluster's client.
fn report_built_in(report: &mut Report, violation: Violation) {
    let cluster = report.cluster;
    let matters = match violation.kind {
        ViolationKind::Null => false,
        // The server replaces a new object's status, once it has decoded it.
        ViolationKind::Missing | ViolationKind::Invalid
            if violation.pointer.starts_with("/status/") =>
        {
            false
        }
        ViolationKind::Missing => !report.may_exist() || violation.pointer.starts_with("/rules/"),
        ViolationKind::RepeatedKey => {
            let list = violation.pointer.rsplit('/').nth(1).unwrap_or_default();
            cluster.client == Client::ServerSideApply
                || violation.pointer.starts_with("/spec/ports/")
                || ["containers", "volumeMounts", "volumes", "webhooks"].contains(&list)
        }
        // A version that is newer than the table may have more fields.
        ViolationKind::UnknownField if cluster.is_newer_than_known() => {
            let problem = format!("is unknown in Kubernetes 1.{}", cluster.known_minor());
            return report.warn(&violation.pointer, problem, violation.fix);
        }
        _ => true,
    };
    if matters {
        report.violation(violation);
    }
}

fn check_custom<'a>(report: &mut Report<'a>, definition: &Definition, schemas: &mut Schemas<'a>) {
    let key = (report.api_version(), report.kind());
    let compile = || Schema::of_resource(definition.schema.clone());
    let schema = schemas.custom.entry(key).or_insert_with(compile);
    let client = report.cluster.client;
    // kubectl's request cannot set a status that is a subresource. cluster-bootstrap sets it apart.
    let skips_status = definition.has_status_subresource && client != Client::Bootstrap;
    for violation in schema.violations(report.object()) {
        let is_skipped = skips_status && violation.pointer.split('/').nth(1) == Some("status");
        let matters = match violation.kind {
            ViolationKind::Null => client == Client::ServerSideApply && !is_skipped,
            ViolationKind::Missing | ViolationKind::Invalid => !is_skipped,
            _ => true,
        };
        if matters {
            report.violation(violation);
        }
    }
}

/// Refuses an object of more than `limit` bytes as JSON. It also warns if the user applies the
/// object, and kubectl's copy of it would not fit into an annotation.
fn check_size(report: &mut Report, limit: usize) {
    let size = report.object().to_string().len();
    if size > limit {
        let problem = format!("this object is {size} bytes, over the limit of {limit}");
        report.refuse("/kind", problem, "split the object");
    } else if size > metadata::MAX_ANNOTATIONS && report.cluster.client == Client::User {
        let problem = "this object is too large for a client-side `kubectl apply`";
        report.warn(
            "/kind",
            problem,
            "apply it with `kubectl apply --server-side`",
        );
    }
}
