//! Reads from a node's kubeadm config what its upgrade and its addons depend on.

use super::Upgrade;
use crate::cluster::{Error, Kind};
use serde_json::{Value, json};

/// The InitConfiguration and the ClusterConfiguration of a node, with the user's edits.
pub(super) struct KubeadmSettings {
    init: Value,
    cluster: Value,
}

impl KubeadmSettings {
    pub(super) fn parse(config: &str) -> Result<Self, Error> {
        let documents = yaml::documents(config).map_err(|error| {
            let problem = format!("cannot read the node's kubeadm config: {error}");
            Error::new(Kind::Failed, problem, "correct the files in kubeadm/")
        })?;
        let of_kind = |kind: &str| {
            let found = documents.iter().find(|document| document["kind"] == kind);
            found.cloned().unwrap_or_default()
        };
        Ok(Self {
            init: of_kind("InitConfiguration"),
            cluster: of_kind("ClusterConfiguration"),
        })
    }

    fn is_disabled(&self, section: &str) -> bool {
        self.cluster[section]["disabled"] == true
    }

    /// Returns the addons that are not disabled, named as `kubeadm init phase addon` takes them.
    /// That command installs an addon whatever the config says.
    pub(super) fn addons(&self) -> impl Iterator<Item = &'static str> {
        let all = [("dns", "coredns"), ("proxy", "kube-proxy")].into_iter();
        all.filter(|(section, _)| !self.is_disabled(section))
            .map(|(_, addon)| addon)
    }

    /// Returns the config for `kubeadm upgrade`, which reads nothing of the node's first one.
    pub(super) fn upgrade_config(&self, upgrade: Upgrade) -> Value {
        let registration = &self.init["nodeRegistration"];
        let mut section = json!({
            "ignorePreflightErrors": self.ignored_checks(),
            // The node's timer renews them, in a way that survives a power cut.
            "certificateRenewal": false,
        });
        for (name, value) in [
            ("imagePullPolicy", &registration["imagePullPolicy"]),
            ("imagePullSerial", &registration["imagePullSerial"]),
            ("patches", &self.init["patches"]),
        ] {
            if !value.is_null() {
                section[name] = value.clone();
            }
        }
        json!({
            "apiVersion": "kubeadm.k8s.io/v1beta4",
            "kind": "UpgradeConfiguration",
            upgrade.subcommand(): section,
        })
    }

    /// Returns the preflight checks whose errors do not stop an upgrade.
    fn ignored_checks(&self) -> Vec<&str> {
        let listed = self.init["nodeRegistration"]["ignorePreflightErrors"].as_array();
        let mut checks = Vec::from_iter(listed.into_iter().flatten().filter_map(Value::as_str));
        // kubeadm refuses any other name beside `all`.
        if checks.iter().any(|check| check.eq_ignore_ascii_case("all")) {
            return checks;
        }
        // This one runs a pod. With the node drained, all others may have taints that keep it off.
        checks.push("CreateJob");
        if self.is_disabled("dns") {
            // These fail if the cluster has no CoreDNS.
            checks.extend(["CoreDNSUnsupportedPlugins", "CoreDNSMigration"]);
        }
        checks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(init: &str, cluster: &str) -> KubeadmSettings {
        let text =
            format!("kind: InitConfiguration\n{init}\n---\nkind: ClusterConfiguration\n{cluster}");
        KubeadmSettings::parse(&text).unwrap()
    }

    #[test]
    fn an_upgrade_gets_the_nodes_patches_and_pull_policy() {
        let init = "patches: {directory: /p}\nnodeRegistration: {imagePullPolicy: Never}";
        let config = settings(init, "").upgrade_config(Upgrade::Node);
        assert_eq!(config["node"]["patches"]["directory"], "/p");
        assert_eq!(config["node"]["imagePullPolicy"], "Never");
        assert!(config["apply"].is_null());
    }

    #[test]
    fn ignores_the_users_checks_and_those_that_cannot_pass() {
        for (listed, cluster, expected) in [
            ("[]", "", "CreateJob"),
            ("[Swap]", "", "Swap CreateJob"),
            ("[all]", "dns: {disabled: true}", "all"),
            (
                "[]",
                "dns: {disabled: true}",
                "CreateJob CoreDNSUnsupportedPlugins CoreDNSMigration",
            ),
        ] {
            let init = format!("nodeRegistration: {{ignorePreflightErrors: {listed}}}");
            assert_eq!(
                settings(&init, cluster).ignored_checks().join(" "),
                expected
            );
        }
    }

    #[test]
    fn leaves_out_a_disabled_addon() {
        let settings = settings("", "proxy: {disabled: true}");
        assert_eq!(Vec::from_iter(settings.addons()), ["coredns"]);
    }
}
