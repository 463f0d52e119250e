//! The kubelet's rules for settings that depend on each other, whether they come from its config
//! file or from its flags.

use super::{
    gates::{is_off, unmet_needs},
    names::Version,
    settings::Settings,
};
use crate::foundation::{
    amounts::{self, unsigned_quantity},
    json::entries,
};
use asset_graph::Diagnostic;
use serde_json::Value;
use std::collections::BTreeSet;

/// The fields that the kubelet refuses or ignores unless a feature gate is on, each with its gate.
const GATED_FIELDS: [(&str, &str); 9] = [
    ("cpuCFSQuotaPeriod", "CustomCPUCFSQuotaPeriod"),
    ("crashLoopBackOff", "KubeletCrashLoopBackOffMax"),
    ("enableSystemLogQuery", "NodeLogQuery"),
    (
        "imagePullCredentialsVerificationPolicy",
        "KubeletEnsureSecretPulledImages",
    ),
    ("memoryReservationPolicy", "MemoryQoS"),
    ("memorySwap", "NodeSwap"),
    ("qosReserved", "QOSReserved"),
    ("serverTLSBootstrap", "RotateKubeletServerCertificate"),
    ("shutdownGracePeriod", "GracefulNodeShutdown"),
];

/// Returns an error for each combination of `settings` with which the kubelet does not start.
/// `is_set_elsewhere` tells whether something that is not in `settings`, such as the machine's
/// image, may set a field. No rule then relies on that field's default.
pub(crate) fn conflicts(
    settings: &Settings,
    version: Version,
    is_set_elsewhere: fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let mut rules = Rules {
        settings,
        is_set_elsewhere,
        errors: Vec::new(),
    };
    rules.images();
    rules.durations();
    rules.shutdown();
    rules.cgroups();
    rules.cpus();
    rules.memory();
    rules.eviction();
    rules.others();
    rules.gates(version);
    rules.errors
}

struct Rules<'a> {
    settings: &'a Settings,
    is_set_elsewhere: fn(&str) -> bool,
    errors: Vec<Diagnostic>,
}

impl Rules<'_> {
    /// Records that the values of `fields` break a rule. `rule` states it.
    fn refuse(&mut self, fields: &[&str], rule: &str) {
        let is_known =
            |field: &&str| !self.settings.get(field).is_null() || !(self.is_set_elsewhere)(field);
        if fields.iter().all(is_known) {
            let problem = format!("would prevent the kubelet from starting: {rule}");
            let fix = format!("change {}", fields.join(" or "));
            let error = self.settings.error(fields, &problem, &fix);
            self.errors.extend(error);
        }
    }

    fn images(&mut self) {
        const LOW: &str = "imageGCLowThresholdPercent";
        const HIGH: &str = "imageGCHighThresholdPercent";
        let settings = self.settings;
        let number = |field, default| settings.get(field).as_i64().unwrap_or(default);
        let (low, high) = (number(LOW, 80), number(HIGH, 85));
        if low >= high {
            let rule = format!("{LOW} ({low}) must be less than {HIGH} ({high})");
            self.refuse(&[LOW, HIGH], &rule);
        }
        let oldest = settings.seconds("imageMaximumGCAge", f64::INFINITY);
        if oldest <= settings.seconds("imageMinimumGCAge", 120.0) {
            self.refuse(
                &["imageMaximumGCAge", "imageMinimumGCAge"],
                "the maximum image age must be greater than the minimum image age (2m by default)",
            );
        }
        if settings.get("serializeImagePulls") == true && number("maxParallelImagePulls", 1) > 1 {
            self.refuse(
                &["maxParallelImagePulls", "serializeImagePulls"],
                "image pulls cannot be both serialized and parallel",
            );
        }
    }

    fn durations(&mut self) {
        let settings = self.settings;
        if !(0.001..=1.0).contains(&settings.seconds("cpuCFSQuotaPeriod", 0.1)) {
            self.refuse(&["cpuCFSQuotaPeriod"], "the value must be from 1ms to 1s");
        }
        if settings.seconds("containerLogMonitorInterval", 10.0) < 3.0 {
            self.refuse(
                &["containerLogMonitorInterval"],
                "the value must be at least 3s",
            );
        }
        let period = settings.get("crashLoopBackOff")["maxContainerRestartPeriod"].as_str();
        if let Some(seconds) = period.and_then(amounts::seconds)
            && !(1.0..=300.0).contains(&seconds)
        {
            let rule = "maxContainerRestartPeriod must be from 1s to 300s";
            self.refuse(&["crashLoopBackOff"], rule);
        }
    }

    fn shutdown(&mut self) {
        const ALL: &str = "shutdownGracePeriod";
        const CRITICAL: &str = "shutdownGracePeriodCriticalPods";
        const BY_PRIORITY: &str = "shutdownGracePeriodByPodPriority";
        let settings = self.settings;
        for field in [ALL, CRITICAL] {
            if settings.seconds(field, 1.0) < 1.0 {
                self.refuse(&[field], "the value must be 0s, or at least 1s");
            }
        }
        if settings.seconds(CRITICAL, 0.0) > settings.seconds(ALL, 0.0) {
            let rule = "the grace period for critical pods is part of shutdownGracePeriod, so it \
                cannot be longer";
            self.refuse(&[ALL, CRITICAL], rule);
        }
        if settings.has(BY_PRIORITY) && settings.seconds(ALL, 0.0) > 0.0 {
            let rule =
                "the shutdown grace period cannot be set both as a total and by pod priority";
            self.refuse(&[ALL, BY_PRIORITY], rule);
        }
    }

    fn cgroups(&mut self) {
        const ENFORCE: &str = "enforceNodeAllocatable";
        let settings = self.settings;
        let levels = settings.list(ENFORCE);
        let parts = levels
            .iter()
            .map(|level| level.trim_end_matches("-compressible"));
        let parts = BTreeSet::from_iter(parts);
        if parts.len() < levels.len() || (parts.contains("none") && parts.len() > 1) {
            self.refuse(
                &[ENFORCE],
                "each value may be listed only once, and `none` cannot be combined with other \
                 values",
            );
        }
        for (part, cgroup) in [
            ("system-reserved", "systemReservedCgroup"),
            ("kube-reserved", "kubeReservedCgroup"),
        ] {
            if parts.contains(part) && !settings.has(cgroup) {
                let rule = format!("enforcing {part} requires {cgroup}");
                self.refuse(&[ENFORCE, cgroup], &rule);
            }
            if settings.has(cgroup) && settings.has("reservedSystemCPUs") {
                let rule = format!("reservedSystemCPUs and {cgroup} cannot both be set");
                self.refuse(&["reservedSystemCPUs", cgroup], &rule);
            }
        }
        let enforces = settings.get(ENFORCE).is_null() || parts.iter().any(|part| *part != "none");
        if settings.get("cgroupsPerQOS") == false && enforces {
            let rule = "without cgroupsPerQOS, enforceNodeAllocatable must be [none]";
            self.refuse(&["cgroupsPerQOS", ENFORCE], rule);
        }
        if settings.has("systemCgroups") && !settings.has("cgroupRoot") {
            let rule = "systemCgroups requires cgroupRoot";
            self.refuse(&["systemCgroups", "cgroupRoot"], rule);
        }
    }

    /// Returns how much of a resource `kubeReserved` and `systemReserved` reserve together.
    fn reserved(&self, resource: &str) -> f64 {
        let fields = ["kubeReserved", "systemReserved"].into_iter();
        let amounts = fields.filter_map(|field| amount(&self.settings.get(field)[resource]));
        amounts.sum()
    }

    fn cpus(&mut self) {
        const POLICY: &str = "cpuManagerPolicy";
        let settings = self.settings;
        if settings.get(POLICY) != "static" {
            if settings.has("cpuManagerPolicyOptions") {
                let rule = "cpuManagerPolicyOptions requires the `static` policy";
                self.refuse(&["cpuManagerPolicyOptions", POLICY], rule);
            }
        } else if self.reserved("cpu") == 0.0 && !settings.has("reservedSystemCPUs") {
            self.refuse(
                &[
                    POLICY,
                    "kubeReserved",
                    "systemReserved",
                    "reservedSystemCPUs",
                ],
                "the `static` CPU manager policy requires reserved CPU",
            );
        }
    }

    fn memory(&mut self) {
        let settings = self.settings;
        let factor = settings.get("memoryThrottlingFactor").as_f64();
        if factor.is_some_and(|factor| factor <= 0.0 || factor > 1.0) {
            let rule = "the value must be above 0 and at most 1";
            self.refuse(&["memoryThrottlingFactor"], rule);
        }
        if settings.get("memoryManagerPolicy") != "Static" {
            return;
        }
        let Some(nodes) = settings.get("reservedMemory").as_array() else {
            let rule = "the `Static` memory manager policy requires reservedMemory";
            return self.refuse(&["memoryManagerPolicy", "reservedMemory"], rule);
        };
        let threshold = match &settings.get("evictionHard")["memory.available"] {
            Value::Null if !settings.has("evictionHard") => unsigned_quantity("100Mi"),
            threshold => amount(threshold),
        };
        let limits = nodes.iter().map(|node| &node["limits"]["memory"]);
        let total: f64 = limits.filter_map(amount).sum();
        if threshold.is_some_and(|bytes| (total - bytes - self.reserved("memory")).abs() > 1.0) {
            self.refuse(
                &[
                    "reservedMemory",
                    "kubeReserved",
                    "systemReserved",
                    "evictionHard",
                ],
                "reservedMemory must equal the total memory of kubeReserved, systemReserved and \
                 evictionHard (100Mi by default)",
            );
        }
    }

    fn eviction(&mut self) {
        const PERIODS: &str = "evictionSoftGracePeriod";
        let settings = self.settings;
        let mut thresholds = entries(settings.get("evictionSoft"));
        let lacking = thresholds.find(|(signal, threshold)| {
            let is_off = *threshold == "0%" || *threshold == "100%";
            !is_off && settings.get(PERIODS)[signal].is_null()
        });
        if let Some((signal, _)) = lacking {
            let rule = format!("the soft threshold for {signal} has no {PERIODS}");
            self.refuse(&["evictionSoft", PERIODS], &rule);
        }
    }

    fn others(&mut self) {
        let settings = self.settings;
        if settings.has("tlsCertFile") != settings.has("tlsPrivateKeyFile") {
            let rule = "a certificate and its key must be set together";
            self.refuse(&["tlsCertFile", "tlsPrivateKeyFile"], rule);
        }
        let [config, folder] = [
            "image-credential-provider-config",
            "image-credential-provider-bin-dir",
        ];
        if settings.has(config) && !settings.has(folder) {
            let rule = format!("credential providers require --{folder}");
            self.refuse(&[config, folder], &rule);
        }
        if settings.get("exit-on-lock-contention") == true && !settings.has("lock-file") {
            let rule = "--lock-file is not set";
            self.refuse(&["exit-on-lock-contention", "lock-file"], rule);
        }
        let [query, handler] = ["enableSystemLogQuery", "enableSystemLogHandler"];
        if settings.get(query) == true && settings.get(handler) == false {
            self.refuse(&[query, handler], &format!("{query} requires {handler}"));
        }
        let ids = settings.get("userNamespaces")["idsPerPod"].as_i64();
        if ids.is_some_and(|ids| ids <= 0 || ids % 65536 != 0) {
            self.refuse(&["userNamespaces"], "idsPerPod must be a multiple of 65536");
        }
    }

    fn gates(&mut self, version: Version) {
        let settings = self.settings;
        let gates = settings.get("featureGates");
        if !(self.is_set_elsewhere)("featureGates") {
            self.errors
                .extend(unmet_needs(settings, "featureGates", version));
        }
        for (field, gate) in GATED_FIELDS {
            let value = settings.get(field);
            let is_known = gates[gate].is_boolean() || !(self.is_set_elsewhere)("featureGates");
            let is_used = match field {
                "cpuCFSQuotaPeriod" => settings.seconds(field, 0.1) != 0.1,
                "shutdownGracePeriod" => settings.seconds(field, 0.0) != 0.0,
                _ => settings.has(field) && value != false && value != "None",
            };

            if is_used && is_known && is_off(gates, gate, version) {
                let problem = format!("requires the feature gate {gate}, which is disabled");
                let fix = "enable the gate in featureGates, or remove the setting";
                self.errors.extend(settings.error(&[field], &problem, fix));
            }
        }
    }
}

/// Returns a quantity that is written as a string or as a number.
fn amount(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| unsigned_quantity(value.as_str()?))
}
