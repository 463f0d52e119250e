//! How long each step may take.

use std::{collections::BTreeMap, time::Duration};

/// A part of a wait that has a limit of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// Until the API answers.
    Api,
    /// Until the bootstrap reports that it is complete.
    Bootstrap,
    /// Until the bootstrap host has left etcd.
    Etcd,
    /// Until the cluster's version is available.
    Version,
    /// Until the router's CA is published.
    Router,
    /// Until every operator is at rest.
    Operators,
    /// How long an operator must have been at rest.
    Settle,
    /// Until the console has an address.
    Console,
    /// Until the nodes have joined.
    Nodes,
    /// One request.
    Request,
}

impl Step {
    /// Each, by the name that users write.
    pub const NAMED: [(&str, Self); 10] = [
        ("api", Self::Api),
        ("bootstrap", Self::Bootstrap),
        ("etcd", Self::Etcd),
        ("version", Self::Version),
        ("router", Self::Router),
        ("operators", Self::Operators),
        ("settle", Self::Settle),
        ("console", Self::Console),
        ("nodes", Self::Nodes),
        ("request", Self::Request),
    ];

    /// Physical servers and vSphere take longer to boot.
    fn default_timeout(self, platform: &str) -> Duration {
        match (self, platform) {
            (Self::Bootstrap, "baremetal" | "vsphere") | (Self::Version, "baremetal") => {
                Duration::from_mins(60)
            }
            (Self::Bootstrap, _) => Duration::from_mins(45),
            (Self::Version, _) => Duration::from_mins(40),
            (Self::Operators | Self::Nodes, _) => Duration::from_mins(30),
            (Self::Api | Self::Etcd, _) => Duration::from_mins(20),
            (Self::Router | Self::Console, _) => Duration::from_mins(2),
            (Self::Settle, _) => Duration::from_secs(30),
            (Self::Request, _) => Duration::from_secs(15),
        }
    }
}

/// The limits that the user has set.
#[derive(Debug, Clone, Default)]
pub struct Limits {
    /// That of the whole command. It replaces the usual limits of the long steps.
    pub whole: Option<Duration>,
    /// Those of single steps.
    pub steps: BTreeMap<Step, Duration>,
}

impl Limits {
    pub(super) fn of(&self, step: Step, platform: &str) -> Duration {
        let is_long = !matches!(step, Step::Settle | Step::Request | Step::Console);
        let explicit = self.steps.get(&step).copied();
        explicit
            .or(self.whole.filter(|_| is_long))
            .unwrap_or(step.default_timeout(platform))
    }
}

/// As Go writes it, which scripts match: `20m0s`.
pub(super) fn format_duration(duration: Duration) -> String {
    let total = (duration + Duration::from_millis(500)).as_secs();
    match (total / 3600, total / 60 % 60, total % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_overall_timeout_replaces_the_defaults_of_long_steps_only() {
        let mut limits = Limits::default();
        assert_eq!(format_duration(limits.of(Step::Bootstrap, "none")), "45m0s");
        assert_eq!(
            format_duration(limits.of(Step::Bootstrap, "vsphere")),
            "1h0m0s"
        );
        limits.whole = Some(Duration::from_hours(3));
        limits.steps.insert(Step::Api, Duration::from_secs(9));
        assert_eq!(
            format_duration(limits.of(Step::Bootstrap, "none")),
            "3h0m0s"
        );
        assert_eq!(format_duration(limits.of(Step::Api, "none")), "9s");
        assert_eq!(format_duration(limits.of(Step::Settle, "none")), "30s");
    }
}
