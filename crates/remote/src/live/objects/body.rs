//! Decides what is sent for an object, where sending its file as it is would have the wrong result.

use super::{
    FIELD_MANAGER,
    difference::{entries, items, own_fields},
    target::Target,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

/// Returns the object of a file without the placeholders that a controller has filled in.
///
/// A forced apply would empty an aggregated ClusterRole, or overwrite a generated key or an injected
/// CA. `live` is the cluster's object, or null if it has none.
pub(super) fn body(target: &Target, live: &Value) -> Value {
    let mut body = target.value.clone();
    if target.id.namespace.is_none() {
        remove(&mut body, "/metadata", "namespace");
    }
    match (target.id.group(), target.id.kind.as_str()) {
        ("rbac.authorization.k8s.io", "ClusterRole")
            if body["aggregationRule"].is_object() && is_managed_by_others(live, &["f:rules"]) =>
        {
            remove(&mut body, "", "rules");
        }
        ("", "Secret") => {
            for section in ["data", "stringData"] {
                for (key, value) in entries(&target.value[section]) {
                    let is_empty = value.is_null() || value == "";
                    if is_empty && is_managed_by_others(live, &["f:data", &format!("f:{key}")]) {
                        remove(&mut body, &format!("/{section}"), key);
                    }
                }
            }
        }
        ("admissionregistration.k8s.io", _) => {
            for (index, webhook) in items(&target.value["webhooks"]).iter().enumerate() {
                let item = format!("k:{}", json!({"name": webhook["name"]}));
                let fields = ["f:webhooks", &item, "f:clientConfig"];
                let pointer = format!("/webhooks/{index}/clientConfig");
                keep_injected_ca(&mut body, &pointer, live, &fields);
            }
        }
        ("apiextensions.k8s.io", _) => {
            let fields = ["f:spec", "f:conversion", "f:webhook", "f:clientConfig"];
            let pointer = "/spec/conversion/webhook/clientConfig";
            keep_injected_ca(&mut body, pointer, live, &fields);
        }
        ("apiregistration.k8s.io", _) => keep_injected_ca(&mut body, "/spec", live, &["f:spec"]),
        _ => {}
    }
    body
}

/// Returns the keys that have left a Secret's `stringData`, and are still in the cluster's Secret.
///
/// Server-side apply does not remove them. It records that the manager owns them in `stringData`,
/// but stores them in `data`.
pub(super) fn leftover_keys(target: &Target, live: &Value) -> Vec<String> {
    if !target.id.is("", "Secret") {
        return Vec::new();
    }
    let is_in = |object: &Value, section: &str, key: &str| object[section].get(key).is_some();
    entries(&own_fields(live)["f:stringData"])
        .filter_map(|(field, _)| field.strip_prefix("f:"))
        .filter(|key| !is_in(target.value, "stringData", key) && !is_in(target.value, "data", key))
        .filter(|key| is_in(live, "data", key))
        .filter(|key| !is_managed_by_others(live, &["f:data", &format!("f:{key}")]))
        .map(String::from)
        .collect()
}

/// Returns a Secret's `body` with the cluster's values for `keys` added to its `data`. Once that is
/// applied the manager owns those keys, and applying `body` removes them.
pub(super) fn claiming(body: &Value, keys: &[String], live: &Value) -> Value {
    let mut data = body["data"].as_object().cloned().unwrap_or_default();
    for key in keys {
        data.insert(key.clone(), live["data"][key].clone());
    }
    let mut claiming = body.as_object().cloned().unwrap_or_default();
    claiming.insert("data".into(), data.into());
    claiming.into()
}

/// Removes the `caBundle` below `pointer` if a controller has set the cluster's, and the file has a
/// placeholder or asks for a CA to be injected. `fields` is the same place in `managedFields`.
fn keep_injected_ca(body: &mut Value, pointer: &str, live: &Value, fields: &[&str]) {
    let bundle = body.pointer(&format!("{pointer}/caBundle"));
    let decoded = BASE64_STANDARD.decode(bundle.and_then(Value::as_str).unwrap_or_default());
    let is_pem = String::from_utf8_lossy(&decoded.unwrap_or_default()).contains("-----BEGIN");
    let asks_for_injection =
        entries(&body["metadata"]["annotations"]).any(|(key, _)| key.contains("/inject-"));
    let is_injected = is_managed_by_others(live, &[fields, &["f:caBundle"]].concat());
    if is_injected && (!is_pem || asks_for_injection) {
        remove(body, pointer, "caBundle");
    }
}

/// Returns whether another field manager owns the field that `path` leads to in `managedFields`.
fn is_managed_by_others(live: &Value, path: &[&str]) -> bool {
    let managers = items(&live["metadata"]["managedFields"]).iter();
    managers
        .filter(|entry| entry["manager"] != FIELD_MANAGER)
        .any(|entry| {
            let mut steps = path.iter();
            let field = steps.try_fold(&entry["fieldsV1"], |fields, step| fields.get(step));
            field.is_some()
        })
}

/// Removes `key` from the map that the JSON pointer `parent` leads to, if there is one.
pub(super) fn remove(object: &mut Value, parent: &str, key: &str) {
    if let Some(Value::Object(map)) = object.pointer_mut(parent) {
        map.remove(key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROLE: &str = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole";
    const SECRET: &str = "apiVersion: v1, kind: Secret";
    const HOOKS: &str = "apiVersion: admissionregistration.k8s.io/v1, kind: Any";
    const SERVICE: &str = "apiVersion: apiregistration.k8s.io/v1, kind: APIService";
    /// `-----BEGIN` in base64.
    const PEM: &str = "LS0tLS1CRUdJTg==";

    fn parse(fields: &str) -> Value {
        yaml::documents(&format!("{{{fields}}}")).unwrap().remove(0)
    }

    fn managed(manager: &str, fields: &str) -> Value {
        json!({"manager": manager, "operation": "Apply", "fieldsV1": parse(fields)})
    }

    #[test]
    fn a_placeholder_is_left_out_once_a_controller_has_filled_it_in() {
        let hook = r#"f:webhooks: {'k:{"name":"a"}': {f:clientConfig: {f:caBundle: {}}}}"#;
        let spec = "f:spec: {f:caBundle: {}}";
        let injected = "metadata: {annotations: {cert-manager.io/inject-ca-from: a/b}}";
        let with_ca = format!("spec: {{caBundle: {PEM}}}");
        let with_ca_and_request = format!("{injected}, {with_ca}");
        let with_request = format!("{injected}, spec: {{}}");
        // The kind, the file, the fields that a controller owns, and what is sent.
        let cases = [
            (
                ROLE,
                "aggregationRule: {}, rules: []",
                "f:rules: {}",
                "aggregationRule: {}",
            ),
            (ROLE, "rules: []", "f:rules: {}", "rules: []"),
            (
                SECRET,
                "data: {a: '', b: '', c: eA==}",
                "f:data: {f:a: {}, f:c: {}}",
                "data: {b: '', c: eA==}",
            ),
            (
                HOOKS,
                "webhooks: [{name: b, clientConfig: {caBundle: Cg==}}, {name: a, clientConfig: {caBundle: Cg==}}]",
                hook,
                "webhooks: [{name: b, clientConfig: {caBundle: Cg==}}, {name: a, clientConfig: {}}]",
            ),
            (SERVICE, &with_ca, spec, &with_ca),
            (SERVICE, &with_ca_and_request, spec, &with_request),
        ];
        for (kind, file, fields, sent) in cases {
            let value = parse(&format!("{kind}, {file}"));
            let target = Target::new("", &value);
            let live = |manager| json!({"metadata": {"managedFields": [managed(manager, fields)]}});
            let sent = parse(&format!("{kind}, {sent}"));
            assert_eq!(body(&target, &live("controller")), sent, "{file}");
            assert_eq!(body(&target, &live("kubectl")), value, "{file}");
            assert_eq!(body(&target, &Value::Null), value, "{file}");
        }
    }

    #[test]
    fn a_key_that_has_left_string_data_is_claimed() {
        let owned = "f:stringData: {f:kept: {}, f:moved: {}, f:left: {}, f:taken: {}, f:gone: {}}";
        let managers = [
            managed("kubectl", owned),
            managed("controller", "f:data: {f:taken: {}}"),
        ];
        let mut live = parse("data: {kept: a, moved: b, left: c, taken: d, foreign: e}");
        live["metadata"]["managedFields"] = json!(managers);
        let file = parse(&format!(
            "{SECRET}, stringData: {{kept: x}}, data: {{moved: b}}"
        ));
        let keys = leftover_keys(&Target::new("", &file), &live);
        assert_eq!(keys, ["left"]);
        let claimed = claiming(&file, &keys, &live);
        assert_eq!(claimed["data"], parse("moved: b, left: c"));
    }
}
