//! The rules between the fields of a pod, and of the kinds that have a pod's template.

use super::{
    formats::KEY_FIX,
    metadata::{check_labels, check_labels_and_annotations},
    report::Report,
};
use crate::foundation::{
    amounts::quantity,
    json::{child, entries, items, text},
};
use install_config::is_label_key;
use serde_json::Value;
use std::collections::HashSet;

/// Checks a built-in object, if it is a pod or has a pod's template.
pub(super) fn check(report: &mut Report) {
    let (template, restart_policies): (_, &[&str]) = match report.kind() {
        "Pod" => return check_pod(report, "/spec"),
        "PodTemplate" => ("/template", &["", "Always", "OnFailure", "Never"]),
        "Job" => ("/spec/template", &["OnFailure", "Never"]),
        "CronJob" => {
            check_schedule(report);
            ("/spec/jobTemplate/spec/template", &["OnFailure", "Never"])
        }
        "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet" => {
            check_selector(report);
            check_strategy(report);
            ("/spec/template", &["", "Always"])
        }
        _ => return,
    };
    check_labels_and_annotations(report, &format!("{template}/metadata"));
    let spec = format!("{template}/spec");
    check_pod(report, &spec);
    let pointer = format!("{spec}/restartPolicy");
    if report.at(&spec).is_object() && !restart_policies.contains(&text(report.at(&pointer))) {
        let named = restart_policies.iter().filter(|name| !name.is_empty());
        let named = Vec::from_iter(named.copied()).join(" or ");
        let problem = format!("must be {named} in a {}", report.kind());
        report.refuse(&pointer, problem, "change the restart policy");
    }
}

/// Checks that a workload's selector matches the pods that it makes.
fn check_selector(report: &mut Report) {
    const POINTER: &str = "/spec/selector";
    let (selector, labels) = (
        report.at(POINTER),
        report.at("/spec/template/metadata/labels"),
    );
    let (wanted, expressions) = (&selector["matchLabels"], &selector["matchExpressions"]);
    if selector.is_object() && entries(wanted).count() + items(expressions).len() == 0 {
        let fix = "copy the labels of spec.template.metadata to matchLabels";
        return report.refuse(POINTER, "is empty", fix);
    }
    let has_label = |(key, value)| labels.get(key).is_some_and(|own| text(own) == text(value));
    let is_met = |expression: &Value| {
        let label = labels.get(text(&expression["key"]));
        let is_listed = label.is_some_and(|label| items(&expression["values"]).contains(label));
        match text(&expression["operator"]) {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => label.is_some(),
            "DoesNotExist" => label.is_none(),
            _ => true,
        }
    };
    if !entries(wanted).all(has_label) || !items(expressions).iter().all(is_met) {
        let problem = "does not match the labels in spec.template.metadata";
        report.refuse(
            POINTER,
            problem,
            "use the same labels in the selector and the template",
        );
    }
}

fn check_strategy(report: &mut Report) {
    const POINTER: &str = "/spec/strategy/rollingUpdate";
    if report.at("/spec/strategy/type") == "Recreate" && report.at(POINTER).is_object() {
        report.refuse(
            POINTER,
            "may not be set with the type Recreate",
            "remove it",
        );
    }
}

fn check_schedule(report: &mut Report) {
    const POINTER: &str = "/spec/schedule";
    if let Some(schedule) = report.at(POINTER).as_str()
        && !schedule.starts_with('@')
        && schedule.split_whitespace().count() != 5
    {
        let fix = "list the minute, hour, day, month and weekday. Set a time zone in spec.timeZone";
        report.refuse(POINTER, "must have five fields", fix);
    }
}

/// Checks the pod's spec at `pointer`.
fn check_pod(report: &mut Report, pointer: &str) {
    let spec = report.at(pointer);
    check_labels(report, &format!("{pointer}/nodeSelector"));
    check_tolerations(report, pointer);
    for (pointer, volume) in report.items_at(&format!("{pointer}/volumes")) {
        if entries(volume)
            .filter(|(_, source)| source.is_object())
            .count()
            > 1
        {
            report.refuse(
                &pointer,
                "has several volume sources",
                "use a separate volume for each source",
            );
        }
    }
    let claims = items(report.at("/spec/volumeClaimTemplates")).iter();
    let volumes: HashSet<&str> = (items(&spec["volumes"]).iter())
        .chain(claims.map(|claim| &claim["metadata"]))
        .map(|volume| text(&volume["name"]))
        .collect();
    let containers = report.items_at(&format!("{pointer}/containers"));
    let init_containers = report.items_at(&format!("{pointer}/initContainers"));
    let names: HashSet<&Value> = containers.iter().map(|(_, one)| &one["name"]).collect();
    for (pointer, container) in &init_containers {
        if names.contains(&container["name"]) {
            let problem = "has the same name as a container";
            report.refuse(pointer, problem, "rename one");
        }
    }
    for (pointer, _) in containers.iter().chain(&init_containers) {
        for (pointer, mount) in report.items_at(&format!("{pointer}/volumeMounts")) {
            if let Some(name) = mount["name"].as_str()
                && !volumes.contains(name)
            {
                let fix = "add it to the pod's volumes, or correct the name";
                report.refuse(
                    &child(&pointer, "name"),
                    "does not match any volume of the pod",
                    fix,
                );
            }
        }
        check_requests(report, &format!("{pointer}/resources"));
        check_container(report, pointer);
    }
}

/// Checks the tolerations of the pod's spec at `pointer`.
fn check_tolerations(report: &mut Report, pointer: &str) {
    for (pointer, toleration) in report.items_at(&format!("{pointer}/tolerations")) {
        let (key, exists) = (text(&toleration["key"]), toleration["operator"] == "Exists");
        if key.is_empty() && !exists {
            report.refuse(
                &pointer,
                "has no key",
                "add a key, or set `operator: Exists`",
            );
        } else if !key.is_empty() && !is_label_key(key) {
            report.refuse(&child(&pointer, "key"), "is not a valid key", KEY_FIX);
        } else if exists && !text(&toleration["value"]).is_empty() {
            let problem = "may not be set with the operator Exists";
            report.refuse(
                &child(&pointer, "value"),
                problem,
                "remove it, or use Equal",
            );
        }
    }
}

/// Checks the variables, probes and privileges of the container at `pointer`.
fn check_container(report: &mut Report, pointer: &str) {
    let container = report.at(pointer);
    for (pointer, variable) in report.items_at(&child(pointer, "env")) {
        if variable["valueFrom"].is_object() && !text(&variable["value"]).is_empty() {
            report.refuse(&pointer, "has both value and valueFrom", "keep one");
        }
    }
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let handlers = entries(&container[name]).filter(|(_, field)| field.is_object());
        if container[name].is_object() && handlers.count() != 1 {
            let problem = "needs exactly one of exec, grpc, httpGet and tcpSocket";
            report.refuse(&child(pointer, name), problem, "correct it");
        }
    }
    let context = &container["securityContext"];
    if context["privileged"] == true && context["allowPrivilegeEscalation"] == false {
        let pointer = format!("{pointer}/securityContext/allowPrivilegeEscalation");
        report.refuse(
            &pointer,
            "may not be false in a privileged container",
            "remove it",
        );
    }
}

/// Checks that the resources at `pointer` request no more than their limits.
fn check_requests(report: &mut Report, pointer: &str) {
    let amount = |value: &Value| value.as_f64().or_else(|| quantity(value.as_str()?.trim()));
    let resources = report.at(pointer);
    for (name, request) in entries(&resources["requests"]) {
        // The margin covers the rounding of equal amounts that are written differently.
        if let (Some(request), Some(limit)) = (amount(request), amount(&resources["limits"][name]))
            && request > limit * (1.0 + 1e-12)
        {
            let pointer = child(&format!("{pointer}/requests"), name);
            report.refuse(
                &pointer,
                "is above its limit",
                "lower it, or raise the limit",
            );
        }
    }
}
