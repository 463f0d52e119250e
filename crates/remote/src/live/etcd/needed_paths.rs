//! Lists the files and folders that a machine must have for a ClusterConfiguration's static pods to
//! start. A snapshot's configuration may name one that has been removed since.

use serde_json::Value;
use std::{collections::BTreeSet, path::Path};

/// The folder of certificates that kubeadm mounts into the static pods by itself.
const PKI_FOLDER: &str = "/etc/kubernetes/pki";
/// The names of the certificates and keys that kubeadm writes there during a restore.
const GENERATED: [&str; 7] = [
    "apiserver",
    "apiserver-etcd-client",
    "apiserver-kubelet-client",
    "front-proxy-client",
    "healthcheck-client",
    "peer",
    "server",
];

/// Returns the paths on the host: the volumes that the kubelet does not create, and the files that
/// flags name in a read-only volume or in the PKI folder. A file elsewhere may be an output.
pub(super) fn needed_paths(cluster: &Value) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for section in [
        "/apiServer",
        "/controllerManager",
        "/scheduler",
        "/etcd/local",
    ] {
        let list = |name: &str| {
            let list = cluster.pointer(&format!("{section}/{name}"));
            list.and_then(Value::as_array).into_iter().flatten()
        };
        for volume in list("extraVolumes") {
            let kind = text(&volume["pathType"]);
            if !kind.is_empty() && !kind.ends_with("OrCreate") {
                paths.insert(text(&volume["hostPath"]).to_owned());
            }
        }
        for flag in list("extraArgs") {
            paths.extend(input_on_host(text(&flag["value"]), list("extraVolumes")));
        }
    }
    paths.retain(|path| path.starts_with('/'));
    paths
}

/// Returns where the file that a flag's `value` names is on the host, if the pod only reads it.
fn input_on_host<'a>(value: &str, volumes: impl Iterator<Item = &'a Value>) -> Option<String> {
    let path = Path::new(value);
    // Such a value is no single path.
    if !path.is_absolute() || value.contains([',', ':']) {
        return None;
    }
    let holding = volumes
        .filter_map(|volume| Some((volume, path.strip_prefix(text(&volume["mountPath"])).ok()?)));
    if let Some((volume, rest)) = holding.min_by_key(|(_, rest)| rest.as_os_str().len()) {
        let on_host = format!(
            "{}/{}",
            text(&volume["hostPath"]).trim_end_matches('/'),
            rest.display()
        );
        return (volume["readOnly"] == true).then(|| on_host.trim_end_matches('/').into());
    }
    let is_generated = GENERATED.contains(&path.file_stem()?.to_str()?);
    (path.starts_with(PKI_FOLDER) && !is_generated).then(|| value.into())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_pods_read_and_nothing_creates_is_needed() {
        for (value, volumes, expected) in [
            ("", "{hostPath: /a, mountPath: /b, pathType: File}", "/a"),
            (
                "",
                "{hostPath: /a, mountPath: /b, pathType: DirectoryOrCreate}",
                "",
            ),
            ("/b", "{hostPath: /a, mountPath: /b, readOnly: true}", "/a"),
            (
                "/b/c",
                "{hostPath: /a/, mountPath: /b, readOnly: true}",
                "/a/c",
            ),
            ("/b/log", "{hostPath: /a, mountPath: /b}", ""),
            (
                "/b/c/log",
                "{hostPath: /a, mountPath: /b, readOnly: true}, {hostPath: /d, mountPath: /b/c}",
                "",
            ),
            (
                "/b/c,/b/d",
                "{hostPath: /a, mountPath: /b, readOnly: true}",
                "",
            ),
            (
                "/etc/kubernetes/pki/oidc.crt",
                "",
                "/etc/kubernetes/pki/oidc.crt",
            ),
            ("/etc/kubernetes/pki/apiserver.crt", "", ""),
            ("/elsewhere", "", ""),
        ] {
            let text = format!(
                "apiServer: {{extraArgs: [{{name: n, value: '{value}'}}], extraVolumes: [{volumes}]}}"
            );
            let paths = needed_paths(&yaml::documents(&text).unwrap()[0]);
            assert_eq!(Vec::from_iter(paths).join(" "), expected, "{text}");
        }
    }
}
