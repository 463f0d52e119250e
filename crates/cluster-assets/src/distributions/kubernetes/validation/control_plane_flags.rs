//! Checks the flags of the API server, the controller manager, the scheduler and etcd: each by
//! itself, and together with the others and with those that kubeadm adds.

use super::{
    cluster::networks,
    patches::{self, Patch},
};
use crate::{
    distributions::kubernetes::mounts::COMPONENTS,
    shared::components::{
        flags::{GivenFlag, Program},
        gates::unmet_needs,
        names::Version,
        place::Located,
        settings::Settings,
    },
};
use asset_graph::Diagnostic;
use install_config::Lint;

/// The flags that repeat a network of the ClusterConfiguration, each with that network's path.
const NETWORK_FLAGS: [(&str, &str); 2] = [
    ("cluster-cidr", "networking.podSubnet"),
    ("service-cluster-ip-range", "networking.serviceSubnet"),
];

pub(super) fn check(cluster: &Located, patches: &[Patch], version: Version) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for component in &COMPONENTS {
        let name = component.program;
        let mut flags = GivenFlag::from_list(&cluster.get(component.section).get("extraArgs"));
        flags.extend(patches::flags(patches, name));
        let mut settings = Settings::default();
        findings.extend(Program { name, version }.apply(&flags, &mut settings));
        findings.extend(unmet_needs(&settings, "feature-gates", version));
        let mut rules = Rules {
            flags: &settings,
            errors: &mut findings,
        };
        match name {
            "etcd" => rules.etcd(),
            "kube-apiserver" => {
                rules.authentication(patches.iter().any(|patch| patch.target == name));
                rules.authorization();
                rules.admission();
                rules.api_server_ranges();
            }
            _ => rules.controllers(),
        }
        rules.networks(cluster);
    }
    findings
}

struct Rules<'a> {
    flags: &'a Settings,
    errors: &'a mut Vec<Diagnostic>,
}

impl Rules<'_> {
    fn refuse(&mut self, names: &[&str], problem: &str, fix: &str) {
        self.errors.extend(self.flags.error(names, problem, fix));
    }

    /// Refuses the flag `name` if `other` is missing.
    fn needs(&mut self, name: &str, other: &str) {
        if self.flags.has(name) && !self.flags.has(other) {
            self.refuse(&[name], &format!("requires --{other}"), "add that flag");
        }
    }

    /// Refuses the flag `name` beside any whose name starts with `prefix`.
    fn excludes(&mut self, name: &str, prefix: &str) {
        let flags = self.flags;
        if let Some(other) = flags.names().find(|other| other.starts_with(prefix))
            && flags.has(name)
        {
            let problem = format!("cannot be used together with --{other}");
            self.refuse(
                &[name],
                &problem,
                "move that flag's setting into the configuration file",
            );
        }
    }

    /// Checks how the API server learns who calls it. `is_patched` tells whether the user patches
    /// its pod, and so may have replaced the probes.
    fn authentication(&mut self, is_patched: bool) {
        self.excludes("authentication-config", "oidc-");
        if !self.flags.has("authentication-config") {
            let flags = self.flags;
            if let Some(name) = flags.names().find(|name| name.starts_with("oidc-")) {
                self.needs(name, "oidc-issuer-url");
                self.needs("oidc-issuer-url", "oidc-client-id");
            }
        }
        if self.flags.get("anonymous-auth") == false && !is_patched {
            self.refuse(
                &["anonymous-auth"],
                "is false, so the API server would reject its pod's health probes and the \
                 discovery requests of `kubeadm join`",
                "remove it. To limit anonymous requests to certain paths, use \
                 --authentication-config",
            );
        }
        if self.flags.get("enable-bootstrap-token-auth") == false {
            let problem = "is false, so no machine could join";
            self.refuse(&["enable-bootstrap-token-auth"], problem, "remove it");
        }
    }

    fn authorization(&mut self) {
        const MODE: &str = "authorization-mode";
        if self.flags.has("authorization-config") {
            self.excludes("authorization-config", MODE);
            return self.excludes("authorization-config", "authorization-webhook-");
        }
        let flags = self.flags;
        let modes = flags.list(MODE);
        for (mode, file) in [
            ("Webhook", "authorization-webhook-config-file"),
            ("ABAC", "authorization-policy-file"),
        ] {
            if modes.contains(&mode) {
                self.needs(MODE, file);
            } else if flags.has(file) {
                let fix = format!("add {mode} to --{MODE}, after Node,RBAC");
                self.refuse(
                    &[file],
                    &format!("requires the authorization mode {mode}"),
                    &fix,
                );
            }
        }
        let may_allow_all = |mode: &&str| ["AlwaysAllow", "Webhook", "ABAC"].contains(mode);
        let has_usual = modes.contains(&"Node") && modes.contains(&"RBAC");
        if !modes.is_empty() && !has_usual && !modes.iter().any(may_allow_all) {
            let problem =
                "replaces kubeadm's default of Node,RBAC, but the cluster needs both modes";
            self.refuse(&[MODE], problem, "list both Node and RBAC");
        }
    }

    fn admission(&mut self) {
        const ENABLE: &str = "enable-admission-plugins";
        const DISABLE: &str = "disable-admission-plugins";
        let flags = self.flags;
        let mut enabled = flags.list(ENABLE);
        if flags.get(ENABLE).is_null() {
            enabled.push("NodeRestriction");
        }
        if let Some(plugin) = flags.list(DISABLE).iter().find(|one| enabled.contains(one)) {
            let problem = format!("conflicts: {plugin} is both enabled and disabled");
            let fix =
                format!("set --{ENABLE} without that plugin; kubeadm's default is NodeRestriction");
            self.refuse(&[ENABLE, DISABLE], &problem, &fix);
        }
        if enabled.contains(&"EventRateLimit") || enabled.contains(&"ImagePolicyWebhook") {
            self.needs(ENABLE, "admission-control-config-file");
        }
        if flags.has("admission-control") {
            let problem = format!("cannot be used together with --{ENABLE}, which kubeadm sets");
            self.refuse(&["admission-control"], &problem, &format!("use --{ENABLE}"));
        }
    }

    fn api_server_ranges(&mut self) {
        const TOKEN_LIFE: &str = "service-account-max-token-expiration";
        if self.flags.seconds(TOKEN_LIFE, 3600.0) < 3600.0 {
            self.refuse(&[TOKEN_LIFE], "must be at least 1h", "correct it");
        }
        let chance = self.flags.get("goaway-chance").as_f64();
        if chance.is_some_and(|chance| !(0.0..=0.02).contains(&chance)) {
            self.refuse(&["goaway-chance"], "must be from 0 to 0.02", "correct it");
        }
        if self
            .flags
            .get("encryption-provider-config-automatic-reload")
            == true
        {
            self.needs(
                "encryption-provider-config-automatic-reload",
                "encryption-provider-config",
            );
        }
    }

    /// Checks the flags of the controller manager or the scheduler.
    fn controllers(&mut self) {
        const LEASE: &str = "leader-elect-lease-duration";
        const RENEW: &str = "leader-elect-renew-deadline";
        const RETRY: &str = "leader-elect-retry-period";
        let flags = self.flags;
        let renew = flags.seconds(RENEW, 10.0);
        if flags.get("leader-elect") != false
            && (flags.seconds(LEASE, 15.0) <= renew || renew <= 1.2 * flags.seconds(RETRY, 2.0))
        {
            self.refuse(
                &[LEASE, RENEW, RETRY],
                "is inconsistent with the other leader election durations",
                "keep the lease duration (default 15s) above the renew deadline (10s), and the \
                 renew deadline above 1.2 times the retry period (2s)",
            );
        }
        let controllers = flags.list("controllers");
        let is_signer =
            |name: &&str| ["bootstrapsigner", "bootstrap-signer-controller"].contains(name);
        if !controllers.is_empty() && !controllers.iter().any(is_signer) {
            self.refuse(
                &["controllers"],
                "replaces kubeadm's list but omits bootstrapsigner, so no machine could join",
                "start the list with *,bootstrapsigner,tokencleaner",
            );
        }
    }

    fn etcd(&mut self) {
        const TIMES: [&str; 2] = ["election-timeout", "heartbeat-interval"];
        let election = self.flags.get(TIMES[0]).as_i64().unwrap_or(1000);
        let heartbeat = self.flags.get(TIMES[1]).as_i64().unwrap_or(100);
        if heartbeat == 0 || election / 5 < heartbeat || election > 50_000 {
            self.refuse(
                &TIMES,
                "is inconsistent with etcd's other timing settings",
                "set election-timeout (default 1000) to at least five times heartbeat-interval \
                 (default 100), and at most 50000",
            );
        }
    }

    /// Refuses a flag that gives one program other networks than the rest of the cluster has.
    fn networks(&mut self, cluster: &Located) {
        for (name, path) in NETWORK_FLAGS {
            if let Some(own) = self.flags.get(name).as_str()
                && networks(own) != networks(cluster.get(path).text().unwrap_or_default())
            {
                let problem = format!("differs from {path}, which the rest of the cluster uses");
                let fix =
                    "remove the flag, and set the network in the config's `networking` section";
                let error = self.flags.error(&[name], &problem, fix);
                self.errors
                    .extend(error.map(|error| error.named(Lint::KubeadmDrift.name())));
            }
        }
    }
}
