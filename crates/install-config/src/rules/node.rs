//! Checks the fields of `node` that only the distributions other than OpenShift have: the operating
//! system and the kubelet's settings.

use super::kubelet_auth;
use crate::{
    config::{Distribution, node::Os},
    draft::Draft,
    lint::Lint,
    syntax::{self, is_label_key, is_label_value, is_settable_by_kubelet, matches_pattern},
};
use std::collections::HashSet;

/// The keys of `node` that hold lists of commands.
const COMMANDS: [&str; 2] = ["preBootstrapCommands", "postBootstrapCommands"];
const LABEL_FIX: &str = "use at most 63 letters, digits, dots, hyphens and underscores, \
    with a letter or digit at each end";

/// Fills in the default operating system and checks the `node` settings, in every pool and in each
/// host that has its own. It is not called for OpenShift.
pub(super) fn apply(draft: &mut Draft, distribution: Distribution) {
    for owner in draft.node_owners() {
        let node = format!("{owner}.node");
        let os = operating_system(draft, &owner, distribution);
        if let Some(os) = os {
            forbid_unusable(draft, &node, os);
        }
        labels_and_taints(draft, &node);
        kubelet_flags(draft, &node);
        if os != Some(Os::Windows) && distribution != Distribution::Aks {
            flags_in_one_variable(draft, &node);
        }
        draft.check(
            &format!("{node}.managementUser"),
            is_new_account,
            "is not a valid name for a new user account",
            "use a lower-case name such as capk",
        );
        if os == Some(Os::Windows) {
            windows(draft, &node, distribution);
        }
        if distribution == Distribution::Aks {
            kubelet_auth::apply(draft, &owner);
        }
    }
}

/// Sets `node.os` to the distribution's default if it is unset, reports an OS that is not available
/// there, and returns the OS. `owner` is the config path of a pool or a host, such as `compute[0]`.
/// Returns `None` for OpenShift.
fn operating_system(draft: &mut Draft, owner: &str, distribution: Distribution) -> Option<Os> {
    // The first of each list is the default.
    let systems: &[Os] = match distribution {
        Distribution::Openshift => return None,
        Distribution::Eks => &[Os::Al2023, Os::Bottlerocket, Os::Windows],
        Distribution::Aks => &[Os::Ubuntu, Os::Windows],
        Distribution::Kubernetes if owner.starts_with("controlPlane") => {
            &[Os::Flatcar, Os::FedoraCoreos, Os::Ubuntu, Os::Debian]
        }
        Distribution::Kubernetes => &[
            Os::Flatcar,
            Os::FedoraCoreos,
            Os::Ubuntu,
            Os::Debian,
            Os::Windows,
        ],
    };
    let path = format!("{owner}.node.os");
    draft.fill(&path, systems[0].name());
    draft.check_choice(
        &path,
        |os| systems.contains(&os),
        format!("is not available for this pool on distribution {distribution}"),
        format!("use one of: {}", syntax::join(systems, ", ")),
    );
    draft.os(owner)
}

/// Reports each field of the `node` section at the config path `node` that the operating system
/// `os` has no way to apply.
fn forbid_unusable(draft: &mut Draft, node: &str, os: Os) {
    let unusable: &[&str] = match os {
        Os::Bottlerocket => &[
            "files",
            "network",
            "managementUser",
            "kubeletExtraArgs",
            COMMANDS[0],
            COMMANDS[1],
        ],
        Os::Windows => &["userData", "managementUser", "kernelArguments", "network"],
        Os::Al2023 => &["kernelArguments"],
        Os::Flatcar | Os::FedoraCoreos | Os::Ubuntu | Os::Debian => &[],
    };
    for field in unusable {
        draft.forbid(
            &format!("{node}.{field}"),
            format!("does not apply to {os}"),
        );
    }
}

/// Returns whether `name` is a valid user name other than `root` and `default`.
fn is_new_account(name: &str) -> bool {
    matches_pattern!(name, "[a-z_][-a-z0-9_]{0,31}") && !["root", "default"].contains(&name)
}

/// Checks the form of each label and taint, and that the kubelet may set each label.
fn labels_and_taints(draft: &mut Draft, node: &str) {
    for (key, value) in draft.entries(&format!("{node}.labels")) {
        let path = format!("{node}.labels.{key}");
        if !is_label_key(&key) || !is_label_value(&value) {
            draft.error(
                &path,
                "is not a valid label",
                format!("for the name and the value, {LABEL_FIX}"),
            );
        } else if !is_settable_by_kubelet(&key) {
            let fix = "use a prefix of your own or node.kubernetes.io, \
                or set it with kubectl once the node has joined";
            draft.error(
                &path,
                "is a label that a kubelet may not set on its own node, so the kubelet would \
                 fail to start",
                fix,
            );
        }
    }
    let mut seen = HashSet::new();
    for taint in draft.items(&format!("{node}.taints")) {
        let [key, effect] = ["key", "effect"].map(|field| draft.text(&format!("{taint}.{field}")));
        if !key.is_empty() && !seen.insert((key, effect)) {
            let problem =
                "has the same key and effect as an earlier taint, so the node cannot register";
            draft.error(&taint, problem, "keep only one of the two");
        }
        draft.require_all(&taint, &["key", "effect"]);
        draft.check(
            &format!("{taint}.key"),
            is_label_key,
            "is not a valid key",
            LABEL_FIX,
        );
        draft.check(
            &format!("{taint}.value"),
            is_label_value,
            "is not a valid value",
            LABEL_FIX,
        );
    }
}

/// Checks the names and values in `kubeletExtraArgs`.
fn kubelet_flags(draft: &mut Draft, node: &str) {
    let dedicated_fields = [
        ("node-labels", "labels"),
        ("register-with-taints", "taints"),
        ("max-pods", "maxPods"),
        ("cluster-dns", "clusterDNS"),
    ];
    for (name, value) in draft.entries(&format!("{node}.kubeletExtraArgs")) {
        let path = format!("{node}.kubeletExtraArgs.{name}");
        if !matches_pattern!(&name, "[a-z][-a-z0-9_]*") {
            draft.error(
                &path,
                "is not the name of a flag",
                "write it in lower case, without the leading dashes",
            );
        } else if let Some((_, field)) = dedicated_fields.iter().find(|(flag, _)| *flag == name) {
            draft.error(
                &path,
                "must be set with its own config field",
                format!("use {field}"),
            );
        } else if value.contains(|c: char| c == '"' || c.is_control()) {
            draft.error(
                &path,
                "contains a double quote or a control character, which cannot be passed to the \
                 kubelet",
                "remove it",
            );
        }
    }
}

/// Reports a value in `kubeletExtraArgs` that has a space outside single quotes, unless the next
/// word starts with `-`. kubeadm and nodeadm put all flags into one environment variable, which
/// systemd splits at unquoted white space. The kubelet then refuses every word that is not a flag.
/// `node` is the config path of a `node` section.
fn flags_in_one_variable(draft: &mut Draft, node: &str) {
    for (name, value) in draft.entries(&format!("{node}.kubeletExtraArgs")) {
        let unquoted: String = value.split('\'').step_by(2).collect();
        let mut later_words = unquoted.split(' ').skip(1).filter(|word| !word.is_empty());
        if later_words
            .next()
            .is_some_and(|word| !word.starts_with('-'))
        {
            draft.error(
                &format!("{node}.kubeletExtraArgs.{name}"),
                "contains a space, which would split it into separate kubelet arguments",
                "remove it",
            );
        }
    }
}

/// Checks the Windows settings at the config path `node`. It warns that `sshKey` is not installed.
/// On EKS, it reports an IPv6-only cluster, and any command or flag with a tag such as
/// `</powershell>`, which would cut the user-data script short.
fn windows(draft: &mut Draft, node: &str, distribution: Distribution) {
    if draft.has("sshKey") {
        draft.warn(
            Lint::SshKeyNotOnWindows,
            "sshKey",
            "is not installed on Windows nodes",
            "set up OpenSSH there in preBootstrapCommands, if you need it",
        );
    }
    if distribution != Distribution::Eks {
        return;
    }
    let services = draft.networks("serviceNetwork");
    if !services.is_empty() && services.iter().all(|(_, network)| network.addr().is_ipv6()) {
        draft.error(
            &format!("{node}.os"),
            "cannot be windows, because EKS does not support Windows nodes in an IPv6 cluster",
            "use al2023 or bottlerocket",
        );
    }
    let mut in_script = Vec::new();
    for list in COMMANDS {
        for path in draft.items(&format!("{node}.{list}")) {
            in_script.push((draft.text(&path), path));
        }
    }
    for (name, value) in draft.entries(&format!("{node}.kubeletExtraArgs")) {
        in_script.push((value, format!("{node}.kubeletExtraArgs.{name}")));
    }
    for (text, path) in in_script {
        if matches_pattern!(
            &text,
            "(?is).*</?(powershell|script|persist|runAsLocalSystem|powershellArguments)>.*"
        ) {
            draft.error(
                &path,
                "contains an EC2Launch tag, at which EC2Launch would split the script",
                "build the tag from parts, such as ('<' + '/powershell>')",
            );
        }
    }
}
