//! Finds what nodeadm refuses or drops in the NodeConfig parts of Amazon Linux 2023's user-data.

use super::{containerd, files::parse_toml, kubelet};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::NodeSettings;
use ipnet::IpNet;
use serde_json::Value;
use user_data::{
    cloud_init, mime,
    problem::Problem,
    shape::{
        MAP, Reader,
        Shape::{self, Boolean, Choice, Entries, Fields, List, Matching, Text},
        TEXTS,
    },
};

const CONTENT_TYPE: &str = "application/node.eks.aws";
const NODEADM: Reader = Reader {
    name: "nodeadm",
    refuses_unknown_keys: false,
    ignores_case: false,
};
const REQUIRED: [&str; 4] = [
    "/spec/cluster/name",
    "/spec/cluster/apiServerEndpoint",
    "/spec/cluster/certificateAuthority",
    "/spec/cluster/cidr",
];
/// The other values that are generated from the config, each with the field that sets it.
const GENERATED: [(&str, &str); 2] = [
    ("/spec/kubelet/config/clusterDNS", "node.clusterDNS"),
    ("/spec/kubelet/config/maxPods", "node.maxPods"),
];

const NODE_CONFIG: Shape = Fields(&[
    ("apiVersion", Choice("node.eks.aws/v1alpha1")),
    ("kind", Choice("NodeConfig")),
    ("metadata", MAP),
    ("spec", SPEC),
]);
const SPEC: Shape = Fields(&[
    ("cluster", CLUSTER),
    (
        "containerd",
        Fields(&[("config", Text), ("baseRuntimeSpec", MAP)]),
    ),
    ("instance", INSTANCE),
    ("kubelet", KUBELET),
    ("featureGates", Entries(&Text, &Boolean)),
]);
const CLUSTER: Shape = Fields(&[
    ("name id", Text),
    ("apiServerEndpoint", Text),
    (
        "certificateAuthority",
        Matching(is_encoded_certificate, "a PEM certificate in base64"),
    ),
    (
        "cidr",
        Matching(
            |text| text.parse::<IpNet>().is_ok(),
            "a network such as 10.100.0.0/16",
        ),
    ),
    ("enableOutpost", Boolean),
]);
const INSTANCE: Shape = Fields(&[
    (
        "localStorage",
        Fields(&[
            ("strategy", Choice("RAID0 RAID10 Mount")),
            ("mountPath", Text),
            ("disabledMounts", List(&Choice("Containerd PodLogs SOCI"))),
        ]),
    ),
    ("environment", Entries(&Text, &Entries(&Text, &Text))),
    ("network", Fields(&[("nameservers domains", TEXTS)])),
]);
const KUBELET: Shape = Fields(&[
    ("config", MAP),
    ("flags", TEXTS),
    ("maxPodsExpression", Text),
]);

/// Returns the problems in the user-data of an Amazon Linux 2023 node that concern nodeadm.
pub(super) fn problems(user_data: &[u8], node: &NodeSettings) -> Vec<Problem> {
    let unpacked = cloud_init::decompressed(user_data);
    let message = unpacked.as_deref().unwrap_or(user_data);
    if mime::is_unclosed(message) {
        let text = "has no closing MIME boundary, so nodeadm would reject it";
        return vec![Problem::new(
            "",
            text,
            "end the message with the line --BOUNDARY--, using its own boundary string",
        )];
    }
    let (mut problems, mut configs) = (Vec::new(), Vec::new());
    for (number, leaf) in (1..).zip(mime::leaves(message).unwrap_or_default()) {
        let part = format!("MIME part {number}");
        let found = if leaf.content_type != CONTENT_TYPE {
            Vec::from_iter(old_bootstrap_problem(&leaf.body))
        } else {
            match parse(&leaf.body) {
                Ok(config) => {
                    let found = config_problems(&config);
                    configs.push((part.clone(), config));
                    found
                }
                Err(problem) => vec![problem],
            }
        };
        problems.extend(found.into_iter().map(|problem| problem.within(&part)));
    }
    if problems.is_empty() {
        problems = merge_problems(&configs);
        problems.extend(kubelet::nodeadm_problems(&configs, node));
    }
    problems
}

fn is_encoded_certificate(text: &str) -> bool {
    let decoded = BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""));
    decoded.is_ok_and(|pem| String::from_utf8_lossy(&pem).contains("-----BEGIN CERTIFICATE-----"))
}

/// Returns a problem if a script calls the bootstrap script of Amazon Linux 2.
fn old_bootstrap_problem(script: &[u8]) -> Option<Problem> {
    let text = String::from_utf8_lossy(script);
    let mut commands = text
        .lines()
        .map(|line| line.trim_start().trim_start_matches("sudo "));
    commands
        .any(|command| command.starts_with("/etc/eks/bootstrap.sh"))
        .then(|| {
            let text = "runs /etc/eks/bootstrap.sh, which always fails on Amazon Linux 2023";
            Problem::new(
                "",
                text,
                "remove the command, and set its arguments as fields of `node`",
            )
        })
}

/// Parses a NodeConfig, which may be in base64 and gzipped.
fn parse(body: &[u8]) -> Result<Value, Problem> {
    let joined: Vec<u8> = body
        .split(u8::is_ascii_whitespace)
        .flatten()
        .copied()
        .collect();
    let decoded = BASE64_STANDARD
        .decode(joined)
        .unwrap_or_else(|_| body.into());
    let unpacked = cloud_init::decompressed(&decoded).unwrap_or(decoded);
    let documents = yaml::documents(&String::from_utf8_lossy(&unpacked));
    let mut documents = documents.map_err(|error| Problem::new("", error, ""))?;
    if documents.len() > 1 {
        let text = "has several documents, but nodeadm reads only the first";
        return Err(Problem::new(
            "",
            text,
            "put each document in its own MIME part",
        ));
    }
    Ok(documents.pop().unwrap_or_default())
}

/// Returns the problems in one NodeConfig, which need not be complete.
fn config_problems(config: &Value) -> Vec<Problem> {
    let mut problems = NODEADM.check(&NODE_CONFIG, config);
    for key in ["apiVersion", "kind"]
        .into_iter()
        .filter(|key| config[key].is_null())
    {
        problems.push(Problem::new(format!("/{key}"), "is missing", "add it"));
    }
    let spec = &config["spec"];
    let first_flag = spec["kubelet"]["flags"][0].as_str();
    if first_flag
        .is_some_and(|flag| !flag.trim_start().is_empty() && !flag.trim_start().starts_with('-'))
    {
        let text = "is not a flag, so the kubelet would not start";
        problems.push(Problem::new(
            "/spec/kubelet/flags/0",
            text,
            "write it as --name=value",
        ));
    }
    let pointer = "/spec/containerd/config";
    match spec["containerd"]["config"].as_str().map(parse_toml) {
        Some(Ok(settings)) => {
            let faults = containerd::config_faults(&with_config_path(settings)).into_iter();
            problems.extend(faults.map(|(text, fix)| Problem::new(pointer, text, fix)));
        }
        Some(Err(line)) => {
            let text = format!("is not valid TOML at its line {line}");
            problems.push(Problem::new(pointer, text, "correct it"));
        }
        None => {}
    }
    problems
}

/// Returns the user's containerd settings with the `config_path` of the config that nodeadm merges
/// them into.
fn with_config_path(settings: Value) -> Value {
    let registry = serde_json::json!({"registry": {"config_path": "/etc/containerd/certs.d"}});
    let mut merged = serde_json::json!({"plugins": {}});
    for name in ["io.containerd.grpc.v1.cri", "io.containerd.cri.v1.images"] {
        if settings["plugins"][name]["registry"].is_object() {
            merged["plugins"][name] = registry.clone();
        }
    }
    json_patch::merge(&mut merged, &settings);
    merged
}

/// Returns the problems of the NodeConfigs taken together. nodeadm merges them, and a later value
/// wins.
fn merge_problems(configs: &[(String, Value)]) -> Vec<Problem> {
    let is_set = |value: &&Value| !value.is_null() && **value != "";
    let last = |pointer: &str| {
        let mut configs = configs.iter().rev();
        configs.find_map(|(_, config)| config.pointer(pointer).filter(is_set))
    };
    if configs.is_empty() {
        let text = format!("has no MIME part of type {CONTENT_TYPE}, so the node would not join");
        return vec![Problem::new("", text, "restore the NodeConfig part")];
    }
    let is_outpost = last("/spec/cluster/enableOutpost") == Some(&Value::Bool(true));
    let required = REQUIRED
        .into_iter()
        .chain(is_outpost.then_some("/spec/cluster/id"));
    let missing = required.filter(|pointer| last(pointer).is_none());
    let missing = missing.map(|pointer| Problem::new(pointer, "is missing", "add it"));
    let mut problems = Vec::from_iter(missing.map(|problem| problem.within("the NodeConfig")));

    // The generated NodeConfig is the last one that names the cluster.
    let names_cluster = |(_, config): &(String, Value)| config.pointer(REQUIRED[0]).is_some();
    let generated = configs.iter().rposition(names_cluster).unwrap_or(0);
    let of_cluster = REQUIRED.map(|pointer| (pointer, "the cluster's settings"));
    for (part, config) in &configs[..generated] {
        for (pointer, field) in of_cluster.into_iter().chain(GENERATED) {
            let value = config.pointer(pointer).filter(is_set);
            if value.is_some() && value != last(pointer) {
                let text = "is overridden by the generated NodeConfig";
                let fix = format!("remove it, and use {field} in the config");
                problems.push(Problem::new(pointer, text, fix).within(part));
            }
        }
    }
    problems
}
