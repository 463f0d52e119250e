//! Tables of the server's refusals, with their descriptions and the objects that may end them.

use super::*;
use serde_json::{Value, json};

fn failure(code: u16, message: &str, details: Value) -> Failure {
    let status = json!({"code": code, "message": message, "details": details});
    Failure::of(&serde_json::from_value(status).unwrap())
}

#[test]
fn a_refusal_is_described_without_its_values() {
    let cases = [
        (
            403,
            r#"secrets "a" is forbidden: User "b" cannot patch resource "secrets""#,
            "the kubeconfig's user does not have permission",
        ),
        (
            400,
            r#"admission webhook "a.example.com" denied the request: hunter2"#,
            "the webhook a.example.com denies it",
        ),
        (
            422,
            "ValidatingAdmissionPolicy 'a' with binding 'b' denied request: hunter2",
            "the ValidatingAdmissionPolicy a denies it",
        ),
        (
            500,
            r#"Internal error occurred: failed calling webhook "a.b": hunter2"#,
            "the webhook a.b does not answer",
        ),
        (
            403,
            r#"pods "a" is forbidden: violates PodSecurity "baseline:latest": hunter2"#,
            "its namespace's Pod Security level forbids it",
        ),
        (403, "hunter2", "the server forbids it"),
        (
            500,
            r#"failed to create typed patch object: .a[name="hunter2"].colour: field not declared in schema"#,
            "its kind has no field colour",
        ),
        (
            500,
            "failed to create typed patch object: .stringData.a: expected string, got hunter2",
            "a field has the wrong type, or a list has a duplicate item",
        ),
        (503, "hunter2", "the server returned status 503"),
    ];
    for (code, message, expected) in cases {
        assert_eq!(failure(code, message, Value::Null).to_string(), expected);
    }
}

#[test]
fn invalid_fields_are_named_without_their_values() {
    let causes = json!([
        {"field": "spec.template", "message": "Invalid value: {hunter2}: field is immutable"},
        {"field": "data[a]", "reason": "FieldValueInvalid", "message": "Invalid value: hunter2"},
        {"field": "<nil>", "message": "hunter2"},
    ]);
    assert_eq!(
        failure(422, "hunter2", json!({"causes": causes})).to_string(),
        "spec.template cannot be changed, unless you delete the object first; data[a] is invalid; the object is invalid"
    );
    let required = |index| json!({"field": format!("f{index}"), "reason": "FieldValueRequired"});
    let causes: Vec<Value> = (1..=7).map(required).collect();
    let described = failure(422, "", json!({"causes": causes})).to_string();
    assert!(described.ends_with("f5 is required; and 2 more"));
}

#[test]
fn a_failure_may_end_with_these_objects() {
    let others = yaml::documents(
        "[{apiVersion: v1, kind: Namespace, metadata: {name: web}},
          {apiVersion: v1, kind: Namespace, metadata: {name: other}},
          {apiVersion: v1, kind: ServiceAccount, metadata: {name: shop, namespace: web}},
          {apiVersion: v1, kind: Secret, metadata: {name: shop, namespace: web}},
          {apiVersion: apps/v1, kind: Deployment, metadata: {name: shop, namespace: web}},
          {apiVersion: apps/v1, kind: Deployment, metadata: {name: operator, namespace: other}},
          {apiVersion: a/v1, kind: Hooks, metadata: {name: hooks}, webhooks: [{name: a.b}]},
          {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: x},
           spec: {group: a.io, names: {kind: Thing}, versions: [{name: v1, served: true}]}}]",
    );
    let others = others.unwrap().remove(0);
    let id = ObjectId {
        api_version: "a.io/v1".into(),
        kind: "Thing".into(),
        namespace: Some("web".into()),
        name: "shop".into(),
    };
    let no_account = r#"error looking up service account: serviceaccount "shop" not found"#;
    let denial = r#"admission webhook "a.b" denied the request"#;
    let cases: [(Failure, &[usize]); 6] = [
        (Failure::Denied, &[]),
        (Failure::UnknownKind, &[4, 5, 7]),
        (failure(404, "", json!({"kind": "namespaces"})), &[0, 5]),
        (Failure::Invalid(String::new()), &[7]),
        (failure(403, no_account, Value::Null), &[0, 2, 7]),
        (failure(400, denial, Value::Null), &[0, 6, 7]),
    ];
    for (failure, expected) in cases {
        let may_end = |index: &usize| failure.may_end_with(&id, &Target::new("", &others[index]));
        let found: Vec<usize> = (0..items(&others).len()).filter(may_end).collect();
        assert_eq!(found, expected, "{failure}");
    }
}
