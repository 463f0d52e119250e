//! Tests of the table and its interpreter.

use super::{table, validator::validate, variant::Variant};
use asset_graph::{Diagnostic, Severity};
use serde_json::{Value, json};

/// Objects with the expected verdicts. `hack/consumers/test_crds.py` gives the same objects to a
/// real API server.
const CASES: &str = include_str!("../../../../../../testdata/openshift-objects.yaml");

/// Validates `object` as one of the kind `KIND.GROUP`. `variant` is a release, with or without a
/// feature set after it.
fn diagnostics(kind: &str, variant: &str, mut object: Value) -> Vec<Diagnostic> {
    let (name, group) = kind.split_once('.').unwrap();
    let (minor, features) = variant.split_once(' ').unwrap_or((variant, ""));
    let variant = Variant::new(minor, features).unwrap();
    let definition = variant.kind(name, group).unwrap();
    if object["apiVersion"].is_null() {
        object["apiVersion"] = format!("{group}/{}", definition.version).into();
    }
    validate(&definition, &object, &variant, Severity::Error)
}

#[test]
fn every_row_of_the_table_is_well_formed() {
    for name in table::DEFINITIONS.keys() {
        assert!(table::definitions(name).is_some(), "{name}");
    }
}

/// Returns a copy of `base` with `value` at a path such as `spec.items.0.name`.
fn with_value(base: &Value, path: &str, value: &Value) -> Value {
    let mut object = base.clone();
    let mut slot = &mut object;
    for step in path.split('.') {
        slot = match step.parse::<usize>() {
            Ok(index) => &mut slot[index],
            Err(_) => &mut slot[step],
        };
    }
    *slot = value.clone();
    object
}

#[test]
fn each_case_gets_its_verdict() {
    let kinds = yaml::documents(CASES).unwrap().remove(0);
    let mut failures = Vec::new();
    for (kind, section) in kinds.as_object().unwrap() {
        for case in section["cases"].as_array().unwrap() {
            let path = case["at"].as_str().unwrap();
            let variant = case.get("in").map_or("4.21", |it| it.as_str().unwrap());
            for list in ["good", "harmless", "bad", "useless"] {
                for value in case[list].as_array().into_iter().flatten() {
                    let object = with_value(&section["base"], path, value);
                    let found = diagnostics(kind, variant, object);
                    let is_right = match list {
                        "good" | "harmless" => found.is_empty(),
                        _ => found.iter().any(|one| one.severity == Severity::Error),
                    };
                    if !is_right {
                        failures.push(format!("{kind} {path}: {value}: {found:?}"));
                    }
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn an_unknown_field_is_only_a_warning_in_a_release_that_the_table_lacks() {
    let cases = [
        ("4.21", "newSetting", Severity::Error),
        ("4.19 TechPreviewNoUpgrade", "newSetting", Severity::Error),
        ("4.21 CustomNoUpgrade", "newSetting", Severity::Error),
        ("4.20 CustomNoUpgrade", "newSetting", Severity::Error),
        ("4.20 CustomNoUpgrade", "masterSchedulable", Severity::Error),
        ("4.21 DevPreviewNoUpgrade", "newSetting", Severity::Error),
        ("4.18", "masterSchedulable", Severity::Error),
        ("5.0", "masterSchedulable", Severity::Error),
        ("4.23", "masterSchedulable", Severity::Warning),
        ("5.1", "masterSchedulable", Severity::Warning),
    ];
    for (variant, field, severity) in cases {
        let object = json!({"spec": {field: true}});
        let found = diagnostics("Scheduler.config.openshift.io", variant, object);
        assert_eq!(found[0].severity, severity, "{variant} {field}");
    }
}

#[test]
fn another_feature_set_takes_the_values_of_its_own_release_and_of_later_ones() {
    let stream = "OSImageStream.machineconfiguration.openshift.io";
    let infrastructure = "Infrastructure.config.openshift.io";
    let alpha = json!({"apiVersion": "machineconfiguration.openshift.io/v1alpha1", "spec": {}});
    let no_vcenter = json!({"spec": {"platformSpec": {"vsphere": {"vcenters": []}}}});
    let two_nodes = json!({"spec": {}, "status": {"controlPlaneTopology": "DualReplica"}});
    let cases = [
        (stream, "4.22 CustomNoUpgrade", &alpha, true),
        (stream, "5.0 CustomNoUpgrade", &alpha, false),
        (infrastructure, "4.22 CustomNoUpgrade", &no_vcenter, true),
        (infrastructure, "5.0 CustomNoUpgrade", &no_vcenter, false),
        (infrastructure, "4.19 DevPreviewNoUpgrade", &two_nodes, true),
        (
            infrastructure,
            "4.19 TechPreviewNoUpgrade",
            &two_nodes,
            false,
        ),
    ];
    for (kind, variant, object, is_good) in cases {
        let found = diagnostics(kind, variant, object.clone());
        assert_eq!(found.is_empty(), is_good, "{kind} {variant}: {found:?}");
    }
}

#[test]
fn okds_feature_set_has_no_preview_field() {
    let object =
        json!({"spec": {"clusterID": "a", "signatureStores": [{"url": "https://a.example"}]}});
    let found = diagnostics("ClusterVersion.config.openshift.io", "4.22 OKD", object);
    assert_eq!(&*found[0].pointer, "/spec/signatureStores");
}

#[test]
fn a_message_shows_no_value_even_if_it_was_read_as_a_key() {
    let object = json!({"spec": {"httpProxy:http://me:hunter2@proxy": "x"}});
    let found = diagnostics("Proxy.config.openshift.io", "4.21", object);
    assert_eq!(&*found[0].pointer, "/spec/httpProxy");
    assert!(!found[0].sentence().contains("hunter2"));
}
