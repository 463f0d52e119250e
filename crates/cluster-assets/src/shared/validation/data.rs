//! The rules for the content of ConfigMaps and Secrets.

use super::{formats::decode_base64, report::Report};
use crate::foundation::json::{child, entries, text};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// The most bytes in the values of one ConfigMap or Secret.
const MAX_DATA: usize = 1 << 20;

/// The JSON pointer and the decoded bytes of each value, by its key. A value that is not base64 has
/// no bytes, and the schema reports it.
type Content<'a> = BTreeMap<&'a str, (String, Option<Vec<u8>>)>;

pub(super) fn check_config_map(report: &mut Report) {
    for (key, _) in entries(report.at("/binaryData")) {
        if report.at("/data").get(key).is_some() {
            let problem = "is in both data and binaryData";
            report.refuse(&child("/binaryData", key), problem, "keep one");
        }
    }
    check_content(report, "/binaryData", "/data");
}

pub(super) fn check_secret(report: &mut Report) {
    let content = check_content(report, "/data", "/stringData");
    let secret_type = text(report.at("/type"));
    let required: &[&str] = match secret_type.strip_prefix("kubernetes.io/") {
        Some("tls") => &["tls.crt", "tls.key"],
        Some("dockercfg") => &[".dockercfg"],
        Some("dockerconfigjson") => &[".dockerconfigjson"],
        Some("ssh-auth") => &["ssh-privatekey"],
        Some("basic-auth") if !content.contains_key("password") => &["username"],
        Some("service-account-token") => return check_token_annotation(report),
        _ => &[],
    };
    for key in required {
        match content.get(key) {
            None => {
                let problem = format!("requires the key {key}, which is missing from this Secret");
                report.refuse("/type", problem, "add it to data or stringData");
            }
            Some((pointer, Some(bytes)))
                if key.starts_with(".docker") && !is_json_object(bytes) =>
            {
                let fix =
                    "put the plain JSON in stringData, or base64-encode it once and put it in data";
                report.refuse(pointer, "does not contain a JSON object", fix);
            }
            Some((pointer, Some(bytes))) if *key == "ssh-privatekey" && bytes.is_empty() => {
                report.refuse(pointer, "is empty", "set it to the private key");
            }
            Some(_) => {}
        }
    }
}

fn is_json_object(bytes: &[u8]) -> bool {
    serde_json::from_slice::<Option<Map<String, Value>>>(bytes).is_ok()
}

fn check_token_annotation(report: &mut Report) {
    let pointer = child(
        "/metadata/annotations",
        "kubernetes.io/service-account.name",
    );
    if text(report.at(&pointer)).is_empty() {
        let fix = "set it to the name of the service account";
        report.refuse(
            &pointer,
            "is required in a service account token Secret",
            fix,
        );
    }
}

/// Checks the keys and the total size of the base64 values at the pointer `encoded` and the text
/// values at `plain`, and returns them.
fn check_content<'a>(report: &mut Report<'a>, encoded: &str, plain: &str) -> Content<'a> {
    let mut content = Content::new();
    for (key, value) in entries(report.at(encoded)) {
        content.insert(key, (child(encoded, key), decode_base64(text(value))));
    }
    for (key, value) in entries(report.at(plain)) {
        content.insert(key, (child(plain, key), Some(text(value).into())));
    }
    for (key, (pointer, _)) in &content {
        if !is_file_name(key) {
            let fix = "use up to 253 letters, digits, - _ and ., and do not start with two dots";
            report.refuse(
                pointer,
                "is not a valid key: keys must be valid file names",
                fix,
            );
        }
    }
    let sizes = content.values();
    let sizes = sizes.map(|(pointer, bytes)| (bytes.as_ref().map_or(0, Vec::len), pointer));
    let size: usize = sizes.clone().map(|(size, _)| size).sum();
    if let Some((_, largest)) = sizes.max().filter(|_| size > MAX_DATA) {
        let problem =
            format!("brings the total data to {size} bytes, over the limit of {MAX_DATA}");
        report.refuse(largest, problem, "split the object, or compress the value");
    }
    content
}

fn is_file_name(key: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    (1..=253).contains(&key.len())
        && key.bytes().all(is_allowed)
        && key != "."
        && !key.starts_with("..")
}
