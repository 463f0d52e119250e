//! Reads the shipped CustomResourceDefinitions, and checks the rules between their fields.

use super::{
    openapi::{INT_OR_STRING, PRESERVE_UNKNOWN},
    report::Report,
    violation::{Violation, ViolationKind},
};
use crate::foundation::json::{child, entries, items, text};
use serde_json::Value;
use std::collections::HashSet;

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
/// The keywords that a schema may use, apart from those that start with `x-kubernetes-`.
const KEYWORDS: &str = "additionalProperties allOf anyOf default description enum example \
    exclusiveMaximum exclusiveMinimum externalDocs format items maxItems maxLength maxProperties \
    maximum minItems minLength minProperties minimum multipleOf not nullable oneOf pattern \
    properties required title type uniqueItems";

/// What a CustomResourceDefinition says about one version of its kind.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub(super) schema: &'a Value,
    pub(super) is_namespaced: bool,
    pub(super) has_status_subresource: bool,
}

impl<'a> Definition<'a> {
    /// Finds the version of the reported object in the `spec` of its CustomResourceDefinition. If
    /// that version is not served, reports this and returns `None`.
    pub(super) fn for_object(spec: &'a Value, report: &mut Report) -> Option<Self> {
        let wanted = report.api_version().rsplit('/').next()?;
        let versions = items(&spec["versions"]).iter();
        let served = versions.filter(|version| version["served"] == true);
        let Some(version) = served.clone().find(|version| version["name"] == wanted) else {
            let names: Vec<&str> = served.map(|version| text(&version["name"])).collect();
            let problem =
                "the CustomResourceDefinition in your manifests does not serve this version";
            let fix = format!("use a served version: {}", names.join(", "));
            report.refuse("/apiVersion", problem, fix);
            return None;
        };
        Some(Self {
            schema: &version["schema"]["openAPIV3Schema"],
            is_namespaced: spec["scope"] == "Namespaced",
            has_status_subresource: version["subresources"]["status"].is_object(),
        })
    }
}

/// Checks a CustomResourceDefinition.
pub(super) fn check(report: &mut Report) {
    check_names(report);
    if *report.at("/spec/preserveUnknownFields") == true {
        let fix = format!("set {PRESERVE_UNKNOWN} in the schema instead");
        report.refuse("/spec/preserveUnknownFields", "may not be true", fix);
    }
    let versions = report.items_at("/spec/versions");
    let stored = versions.iter().filter(|(_, one)| one["storage"] == true);
    if report.at("/spec/versions").is_array() && stored.count() != 1 {
        let problem = "must have exactly one version with storage: true";
        report.refuse(
            "/spec/versions",
            problem,
            "set `storage: true` on the newest version only",
        );
    }
    let mut names = HashSet::new();
    for (pointer, version) in versions {
        if !names.insert(&version["name"]) {
            report.refuse(&pointer, "repeats the name of an earlier item", "keep one");
        }
        let schema = &version["schema"]["openAPIV3Schema"];
        check_schema(report, &format!("{pointer}/schema/openAPIV3Schema"), schema);
    }
}

fn check_names(report: &mut Report) {
    let group = text(report.at("/spec/group"));
    let plural = text(report.at("/spec/names/plural"));
    if group.is_empty() || plural.is_empty() {
        return;
    }
    if report.manifest.id.name != format!("{plural}.{group}") {
        let problem = format!("this definition must be named {plural}.{group}");
        let fix = "rename it, or correct spec.names.plural and spec.group";
        report.refuse("/metadata/name", problem, fix);
    }
    if !group.contains('.') {
        report.refuse(
            "/spec/group",
            "must contain a dot",
            "use a domain that you own",
        );
    }
    let dotted = format!(".{group}");
    let approval = &report.at("/metadata/annotations")["api-approved.kubernetes.io"];
    if (dotted.ends_with(".k8s.io") || dotted.ends_with(".kubernetes.io")) && approval.is_null() {
        let problem = "is reserved for definitions with the annotation api-approved.kubernetes.io";
        report.refuse(
            "/spec/group",
            problem,
            "add the annotation, or use another group",
        );
    }
}

/// Checks that the schema at `pointer` is structural: that it gives each value one type.
fn check_schema(report: &mut Report, pointer: &str, schema: &Value) {
    if !schema.is_object() {
        return;
    }
    check_keywords(report, pointer, schema);
    let type_name = &schema["type"];
    if type_name.is_null() || type_name == "" {
        if schema[INT_OR_STRING] != true && schema[PRESERVE_UNKNOWN] != true {
            let fix = format!("add a type, or set `{PRESERVE_UNKNOWN}: true`");
            report.refuse(pointer, "has no type", fix);
        }
    } else if !TYPES.contains(&text(type_name)) {
        let problem = format!("must be one of: {}", TYPES.join(", "));
        report.refuse(&child(pointer, "type"), problem, "correct it");
    } else if type_name == "array" && !schema["items"].is_object() {
        let problem = "is an array, so it requires `items`";
        report.refuse(
            pointer,
            problem,
            "add `items`, with one schema for all elements",
        );
    }
    for keyword in ["items", "additionalProperties"] {
        check_schema(report, &child(pointer, keyword), &schema[keyword]);
    }
    let properties = child(pointer, "properties");
    for (name, property) in entries(&schema["properties"]) {
        check_schema(report, &child(&properties, name), property);
    }
}

/// Checks that the schema at `pointer` has only the keywords that the API server supports.
fn check_keywords(report: &mut Report, pointer: &str, schema: &Value) {
    for (keyword, value) in entries(schema) {
        let is_known =
            keyword.starts_with("x-kubernetes-") || KEYWORDS.split(' ').any(|one| one == keyword);
        let (kind, problem) = match keyword.as_str() {
            "$ref" | "$schema" | "definitions" | "dependencies" | "patternProperties" => {
                (ViolationKind::Invalid, "is not supported")
            }
            "uniqueItems" if *value == true => (ViolationKind::Invalid, "is not supported"),
            "additionalProperties"
                if *value != true && entries(&schema["properties"]).count() > 0 =>
            {
                (
                    ViolationKind::Invalid,
                    "cannot be used together with `properties`",
                )
            }
            "required" | "enum" | "allOf" | "anyOf" | "oneOf" if !value.is_array() => {
                (ViolationKind::WrongType, "must be a list")
            }
            "minimum" | "maximum" | "multipleOf" if !value.is_number() => {
                (ViolationKind::WrongType, "must be a number")
            }
            "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties"
            | "maxProperties"
                if !value.is_i64() =>
            {
                (ViolationKind::WrongType, "must be an integer")
            }
            "description" | "title" | "format" | "pattern" if !value.is_string() => {
                (ViolationKind::WrongType, "must be a string")
            }
            "nullable" | "uniqueItems" | "exclusiveMinimum" | "exclusiveMaximum"
                if !value.is_boolean() =>
            {
                (ViolationKind::WrongType, "must be true or false")
            }
            "properties" | "not" if !value.is_object() => {
                (ViolationKind::WrongType, "must be a mapping")
            }
            _ if is_known => continue,
            _ => (ViolationKind::UnknownField, "is an unknown field"),
        };
        if !value.is_null() {
            let fix = "remove it from the schema";
            report.violation(Violation::new(&child(pointer, keyword), kind, problem, fix));
        }
    }
}
