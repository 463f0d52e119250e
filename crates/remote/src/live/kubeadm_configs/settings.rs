//! Reduces one of kubeadm's documents to its settings, so that two documents with the same meaning
//! are equal.
//!
//! kubeadm decodes a document into Go structs and encodes it again. That adds zero values, drops
//! others, and respells durations and quantities.

use crate::cluster::printable;
use cluster_assets::{quantity, seconds};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// The fields in which false, zero or an empty value is not the same as no value. They are pointers
/// in Go. `hack/consumers/test_live_objects.py` compares the list with the real kubeadm.
const ZERO_IS_A_SETTING: &[&str] = &[
    "authentication.anonymous.enabled",
    "authentication.webhook.enabled",
    "cgroupsPerQOS",
    "conntrack.maxPerCore",
    "conntrack.min",
    "conntrack.tcpCloseWaitTimeout",
    "conntrack.tcpEstablishedTimeout",
    "containerLogMaxFiles",
    "containerLogMaxWorkers",
    "containerLogMonitorInterval",
    "cpuCFSQuota",
    "cpuCFSQuotaPeriod",
    "crashLoopBackOff.maxContainerRestartPeriod",
    "enableControllerAttachDetach",
    "enableDebugFlagsHandler",
    "enableDebuggingHandlers",
    "enableProfilingHandler",
    "enableServer",
    "enableSystemLogHandler",
    "enableSystemLogQuery",
    "eventRecordQPS",
    "failCgroupV1",
    "failSwapOn",
    "healthzPort",
    "imageGCHighThresholdPercent",
    "imageGCLowThresholdPercent",
    "iptables.localhostNodePorts",
    "iptables.masqueradeBit",
    "iptablesDropBit",
    "iptablesMasqueradeBit",
    "kubeAPIQPS",
    "localStorageCapacityIsolation",
    "makeIPTablesUtilChains",
    "maxParallelImagePulls",
    "memoryThrottlingFactor",
    "mergeDefaultEvictionSettings",
    "nftables.masqueradeBit",
    "nodeStatusMaxImages",
    "oomScoreAdj",
    "podPidsLimit",
    "registerNode",
    "registryPullQPS",
    "resolvConf",
    "seccompDefault",
    "serializeImagePulls",
    "singleProcessOOMKill",
    "tracing",
    "tracing.endpoint",
    "tracing.samplingRatePerMillion",
    "userNamespaces.idsPerPod",
];
/// The endings of the names of the fields that hold a duration.
const DURATIONS: [&str; 7] = [
    "Age",
    "CriticalPods",
    "Frequency",
    "Interval",
    "Period",
    "TTL",
    "Timeout",
];
/// The lists whose items are told apart by their `name`.
const NAMED_LISTS: [&str; 3] = ["extraArgs", "extraEnvs", "extraVolumes"];

/// A document's settings, by path. An item of a named list has a path such as
/// `apiServer.extraArgs[v]`, and its value lists every item of that name.
pub(super) struct Settings(BTreeMap<String, Value>);

impl Settings {
    /// Returns the settings of a document that has its defaults already.
    pub(super) fn of(document: &Value) -> Self {
        let mut settings = Self(BTreeMap::new());
        settings.add("", document);
        settings
    }

    /// Returns the paths of the settings that were added, changed or removed in `new`.
    pub(super) fn differences(&self, new: &Self) -> Vec<String> {
        let paths: BTreeSet<&String> = self.0.keys().chain(new.0.keys()).collect();
        let changed = paths
            .into_iter()
            .filter(|path| self.get(path) != new.get(path));
        changed.map(|path| shown(path)).collect()
    }

    /// Returns the setting at `path`, or null.
    pub(super) fn get(&self, path: &str) -> &Value {
        self.0.get(path).unwrap_or(&Value::Null)
    }

    /// Returns the setting at `path` as text, which is empty if there is none.
    pub(super) fn text(&self, path: &str) -> &str {
        self.get(path).as_str().unwrap_or_default()
    }

    /// Returns each value of the flag `name` in `section`, in order.
    pub(super) fn flag(&self, section: &str, name: &str) -> Vec<&str> {
        let items = self.get(&format!("{section}.extraArgs[{name}]")).as_array();
        let values = items
            .into_iter()
            .flatten()
            .map(|item| item["value"].as_str());
        values.map(Option::unwrap_or_default).collect()
    }

    /// Adds the settings at and below `path`.
    fn add(&mut self, path: &str, value: &Value) {
        let field = path.rsplit('.').next().unwrap_or_default();
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                for (key, value) in fields {
                    self.add(&child(path, key), value);
                }
            }
            Value::Array(items) if NAMED_LISTS.contains(&field) => {
                for item in items {
                    let name = item["name"].as_str().unwrap_or_default();
                    let entry = self.0.entry(format!("{path}[{name}]"));
                    if let Value::Array(same_name) = entry.or_insert(Value::Array(Vec::new())) {
                        same_name.push(canonical("", item));
                    }
                }
            }
            _ => {
                let value = canonical(path, value);
                let counts_zero =
                    ZERO_IS_A_SETTING.contains(&path) || path.starts_with("featureGates.");
                if !is_zero(&value) || counts_zero && !value.is_null() {
                    self.0.insert(path.into(), value);
                }
            }
        }
    }
}

/// Returns the path of the field `key` in the map at `path`.
fn child(path: &str, key: &str) -> String {
    match path {
        "" => key.into(),
        _ => format!("{path}.{key}"),
    }
}

/// Returns a path for a message. A value that was typed into a flag's name is left out.
fn shown(path: &str) -> String {
    let shown = printable(&yaml::shown_key(path));
    match shown.contains('[') && !shown.ends_with(']') {
        true => format!("{shown}]"),
        false => shown,
    }
}

/// Returns the value at `path` in one spelling: every number, duration and quantity as a float,
/// certificate names as a sorted set, and maps without their zero values.
fn canonical(path: &str, value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::String(text) => amount(path, text).map_or_else(|| value.clone(), Value::from),
        Value::Array(items) if path.ends_with("SANs") => {
            let names = items.iter().filter_map(Value::as_str);
            let names: BTreeSet<String> = names.map(str::to_lowercase).collect();
            names.into_iter().collect()
        }
        Value::Array(items) => items.iter().map(|item| canonical(path, item)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (key.clone(), canonical(&child(path, key), value)))
            .filter(|(_, value)| !is_zero(value))
            .collect(),
        Value::Null | Value::Bool(_) => value.clone(),
    }
}

/// Returns the amount that `text` stands for, if the field at `path` holds a quantity or a
/// duration. A duration is in nanoseconds, as Go reads a bare number.
fn amount(path: &str, text: &str) -> Option<f64> {
    if DURATIONS.iter().any(|ending| path.ends_with(ending)) {
        return Some((seconds(text)? * 1e6).round() * 1e3);
    }
    let is_quantity = path.ends_with("infoBufferSize")
        || path.ends_with("divisor")
        || path.starts_with("reservedMemory.limits.");
    quantity(text).filter(|_| is_quantity)
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_on) => !is_on,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}
