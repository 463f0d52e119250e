//! Finds the settings that Bottlerocket refuses. One unknown key or bad value stops its boot.

use super::{files::parse_toml, kubelet};
use base64::{Engine, prelude::BASE64_STANDARD};
use install_config::{is_label_key, is_label_value, is_settable_by_kubelet};
use std::net::IpAddr;
use url::Url;
use user_data::{
    problem::{Problem, child},
    shape::{
        MAP, Reader,
        Shape::{
            self, Any, Boolean, Choice, Either, Entries, Fields, Integer, List, Matching, Text,
        },
        TEXTS,
    },
};

const BOTTLEROCKET: Reader = Reader {
    name: "Bottlerocket",
    refuses_unknown_keys: true,
    ignores_case: false,
};

const ADDRESS: Shape = Matching(|text| text.parse::<IpAddr>().is_ok(), "an IP address");
const BASE64: Shape = Matching(
    |text| BASE64_STANDARD.decode(text).is_ok(),
    "base64 on one line",
);
const DURATION: Shape = Matching(is_duration, "a duration such as 1m30s");
const HOST_NAME: Shape = Matching(is_host_name, "a host name in lower case");
const IDENTIFIER: Shape = Matching(
    |text| text.len() <= 76 && has_only(text, "-"),
    "a name of letters, digits and hyphens",
);
const LABEL_KEY: Shape = Matching(is_label_key, "a label's name, such as example.com/role");
const MODE: Shape = Choice("off once always");
const QUANTITY: Shape = Matching(is_quantity, "a quantity such as \"500Mi\"");
const TAINT: Shape = Matching(
    is_taint,
    "a value and an effect, such as \"true:NoSchedule\"",
);
const URL: Shape = Matching(is_url, "a URL or a host");

/// The settings of the `aws-k8s` variants. Only `settings` is read of the whole file.
const USER_DATA: Shape = Fields(&[("settings", SETTINGS)]);
const SETTINGS: Shape = Fields(&[
    ("autoscaling", Fields(&[("should-wait", Boolean)])),
    (
        "aws",
        Fields(&[("region profile", Text), ("config credentials", BASE64)]),
    ),
    ("boot", BOOT),
    (
        "bootstrap-commands",
        Entries(&IDENTIFIER, &BOOTSTRAP_COMMANDS),
    ),
    (
        "bootstrap-containers",
        Entries(&IDENTIFIER, &BOOTSTRAP_CONTAINER),
    ),
    (
        "cloudformation",
        Fields(&[
            ("should-signal", Boolean),
            ("stack-name logical-resource-id", Text),
        ]),
    ),
    ("container-registry", REGISTRIES),
    ("container-runtime", RUNTIME),
    (
        "dns",
        Fields(&[
            ("name-servers", List(&ADDRESS)),
            ("search-list", List(&HOST_NAME)),
        ]),
    ),
    ("host-containers", Entries(&IDENTIFIER, &HOST_CONTAINER)),
    ("kernel", KERNEL),
    ("kubernetes", KUBERNETES),
    (
        "metrics",
        Fields(&[
            ("metrics-url", URL),
            ("send-metrics", Boolean),
            ("service-checks", TEXTS),
        ]),
    ),
    ("motd", Text),
    ("network", NETWORK),
    (
        "ntp",
        Fields(&[
            ("time-servers", Either(&[List(&URL), MAP])),
            ("options logging", TEXTS),
        ]),
    ),
    (
        "oci-defaults",
        Fields(&[
            ("capabilities", Entries(&Text, &Boolean)),
            (
                "resource-limits",
                Entries(&Text, &Fields(&[("hard-limit soft-limit", Any)])),
            ),
        ]),
    ),
    (
        "pki",
        Entries(
            &IDENTIFIER,
            &Fields(&[("data", BASE64), ("trusted", Boolean)]),
        ),
    ),
    ("updates", UPDATES),
    (
        "container-runtime-plugins image-verifier-plugins kubelet-device-plugins \
         kubelet-dra-drivers measurement nvidia-container-runtime oci-hooks",
        MAP,
    ),
]);
const BOOT: Shape = Fields(&[
    ("reboot-to-reconcile", Boolean),
    (
        "kernel-parameters kernel init-parameters init",
        Entries(
            &Matching(
                |key| {
                    key.split('.')
                        .all(|word| !word.is_empty() && has_only(word, "-_"))
                },
                "only letters, digits, hyphens, underscores and single dots",
            ),
            &TEXTS,
        ),
    ),
]);
const BOOTSTRAP_COMMANDS: Shape = Fields(&[
    ("commands", List(&TEXTS)),
    ("essential", Boolean),
    ("mode", MODE),
]);
const BOOTSTRAP_CONTAINER: Shape = Fields(&[
    ("source", URL),
    ("mode", MODE),
    ("user-data", BASE64),
    ("essential", Boolean),
    ("command", TEXTS),
]);
const HOST_CONTAINER: Shape = Fields(&[
    ("source", URL),
    ("enabled superpowered", Boolean),
    ("user-data", BASE64),
    ("command", TEXTS),
]);
const MIRROR: Shape = Fields(&[
    ("registry", Text),
    ("endpoint", List(&URL)),
    ("capabilities", List(&Choice("pull resolve push"))),
]);
const REGISTRIES: Shape = Fields(&[
    (
        "mirrors",
        Either(&[List(&MIRROR), Entries(&Text, &List(&URL))]),
    ),
    (
        "credentials creds",
        List(&Fields(&[
            ("registry username password identitytoken", Text),
            ("auth", BASE64),
        ])),
    ),
]);
const RUNTIME: Shape = Shape::SomeFields(&[
    (
        "max-container-log-line-size max-concurrent-downloads",
        Integer,
    ),
    (
        "enable-unprivileged-ports enable-unprivileged-icmp",
        Boolean,
    ),
    ("snapshotter", Text),
    ("concurrent-download-chunk-size", Any),
]);
const KERNEL: Shape = Fields(&[
    ("lockdown", Choice("none integrity confidentiality")),
    (
        "modules",
        Entries(&Text, &Fields(&[("allowed autoload", Boolean)])),
    ),
    ("sysctl", Entries(&Text, &Text)),
    ("hugepages", MAP),
]);
const NETWORK: Shape = Fields(&[
    ("hostname", HOST_NAME),
    ("hosts", List(&List(&Either(&[ADDRESS, List(&HOST_NAME)])))),
    ("https-proxy", URL),
    ("no-proxy", TEXTS),
]);
const UPDATES: Shape = Fields(&[
    ("metadata-base-url targets-base-url", URL),
    ("seed", Integer),
    ("version-lock", Text),
    ("ignore-waves", Boolean),
]);
const EVICTION_SIGNAL: Shape = Choice(
    "memory.available nodefs.available nodefs.inodesFree imagefs.available imagefs.inodesFree \
     pid.available",
);
const KUBERNETES: Shape = Fields(&[
    (
        "cluster-name",
        Matching(
            is_cluster_name,
            "a name of at most 100 letters, digits, hyphens and underscores",
        ),
    ),
    ("api-server provider-id", URL),
    ("cluster-certificate server-certificate server-key", BASE64),
    ("cluster-dns-ip", Either(&[ADDRESS, List(&ADDRESS)])),
    ("node-ip", ADDRESS),
    ("hostname-override", HOST_NAME),
    (
        "hostname-override-source",
        Choice("private-dns-name instance-id"),
    ),
    ("authentication-mode", Choice("aws tls")),
    (
        "node-labels",
        Entries(&LABEL_KEY, &Matching(is_label_value, "a label's value")),
    ),
    (
        "node-taints",
        Entries(&LABEL_KEY, &Either(&[TAINT, List(&TAINT)])),
    ),
    (
        "static-pods",
        Entries(
            &IDENTIFIER,
            &Fields(&[("enabled", Boolean), ("manifest", BASE64)]),
        ),
    ),
    (
        "eviction-hard eviction-soft",
        Entries(
            &EVICTION_SIGNAL,
            &Matching(
                |text| is_quantity(text.trim_end_matches('%')),
                "a quantity or a percentage",
            ),
        ),
    ),
    (
        "eviction-soft-grace-period",
        Entries(&EVICTION_SIGNAL, &DURATION),
    ),
    (
        "kube-reserved system-reserved",
        Entries(&Choice("cpu memory ephemeral-storage pid"), &QUANTITY),
    ),
    ("container-log-max-size", QUANTITY),
    ("cpu-manager-policy", Choice("static none Static None")),
    ("topology-manager-scope", Choice("container pod")),
    (
        "topology-manager-policy",
        Choice("none restricted best-effort single-numa-node"),
    ),
    ("allowed-unsafe-sysctls cpu-manager-policy-options", TEXTS),
    (
        "credential-providers memory-manager-reserved-memory",
        Entries(&IDENTIFIER, &MAP),
    ),
    (
        "image-gc-high-threshold-percent image-gc-low-threshold-percent",
        Either(&[Integer, Text]),
    ),
    (
        "container-log-monitor-interval cpu-manager-reconcile-period image-maximum-gc-age \
         image-minimum-gc-age shutdown-grace-period shutdown-grace-period-for-critical-pods",
        DURATION,
    ),
    (
        "container-log-max-files container-log-max-workers event-burst event-qps \
         eviction-max-pod-grace-period ids-per-pod kube-api-burst kube-api-qps log-level \
         max-parallel-image-pulls max-pods pod-pids-limit registry-burst registry-qps",
        Integer,
    ),
    (
        "cpu-cfs-quota-enforced device-ownership-from-security-context fail-cgroup-v1 \
         fail-cgroupv1 seccomp-default server-tls-bootstrap single-process-oom-kill \
         standalone-mode static-pods-enabled",
        Boolean,
    ),
    (
        "bootstrap-token cloud-provider cluster-domain memory-manager-policy memory-swap-behavior \
         pod-infra-container-image reserved-cpus",
        Text,
    ),
]);

/// Returns the problems in the user-data of a Bottlerocket node.
pub(super) fn problems(user_data: &[u8]) -> Vec<Problem> {
    let config = match parse_toml(&String::from_utf8_lossy(user_data)) {
        Ok(config) => config,
        Err(line) => {
            return vec![Problem::new(
                "",
                format!("line {line} is not valid TOML"),
                "correct it",
            )];
        }
    };
    let mut problems = BOTTLEROCKET.check(&USER_DATA, &config);
    let kubernetes = &config["settings"]["kubernetes"];
    if problems.is_empty() {
        problems = kubelet::bottlerocket_problems(kubernetes);
    }
    for key in ["api-server", "cluster-certificate", "cluster-name"] {
        if kubernetes[key].is_null() && kubernetes["standalone-mode"] != true {
            let text = "is missing, so the node would not join";
            problems.push(Problem::new(
                format!("/settings/kubernetes/{key}"),
                text,
                "add it",
            ));
        }
    }
    let labels = kubernetes["node-labels"].as_object().into_iter().flatten();
    for (key, _) in labels.filter(|(key, _)| !is_settable_by_kubelet(key)) {
        problems.push(Problem::new(
            child("/settings/kubernetes/node-labels", key),
            "is a label that a kubelet may not set on its own node, so the kubelet would fail to \
             start",
            "use your own label prefix, or set the label with kubectl after the node has joined",
        ));
    }
    problems
}

/// Returns whether `text` has only ASCII letters, digits and the characters of `others`.
fn has_only(text: &str, others: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || others.contains(c))
}

fn is_cluster_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.len() <= 100
        && has_only(text, "-_")
}

fn is_host_name(text: &str) -> bool {
    let is_label = |label: &str| (1..=63).contains(&label.len()) && !label.starts_with('-');
    text.len() <= 253
        && has_only(text, "-.")
        && text == text.to_lowercase()
        && text.split('.').all(is_label)
}

/// Returns whether `text` is a taint's value and effect. Bottlerocket takes any word as the effect,
/// but the kubelet then does not start.
fn is_taint(text: &str) -> bool {
    text.split_once(':').is_some_and(|(value, effect)| {
        is_label_value(value) && ["NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect)
    })
}

fn is_url(text: &str) -> bool {
    Url::parse(text).is_ok() || Url::parse(&format!("http://{text}")).is_ok()
}

fn is_quantity(text: &str) -> bool {
    let number = text.trim_end_matches(char::is_alphabetic);
    let units = "E P T G M K Ei Pi Ti Gi Mi Ki n u m k";
    let unit = &text[number.len()..];
    number.parse::<f64>().is_ok()
        && (unit.is_empty() || units.split(' ').any(|known| known == unit))
}

fn is_duration(text: &str) -> bool {
    let is_number = |c: char| c.is_ascii_digit() || c == '.';
    let mut units = text.split(is_number).filter(|unit| !unit.is_empty());
    text.starts_with(is_number)
        && !text.ends_with(is_number)
        && units.all(|unit| ["h", "m", "s", "ms"].contains(&unit))
}
