//! The timeout for each stage of waiting for a cluster: the defaults, and the user's overrides.

use install_config::PlatformName;
use std::{collections::BTreeMap, time::Duration};

/// A stage of waiting for a cluster, such as for its API or its nodes. Each has its own timeout.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// Waiting for the Kubernetes API to respond.
    Api,
    /// Waiting for OpenShift's temporary bootstrap host to report that bootstrapping is complete.
    Bootstrap,
    /// Waiting for OpenShift's temporary bootstrap host to leave the etcd cluster.
    Etcd,
    /// Waiting for OpenShift's ClusterVersion object to report that the cluster is available.
    Version,
    /// Waiting for OpenShift to publish the CA certificate of its ingress router.
    Router,
    /// Waiting for every OpenShift cluster operator to stop progressing and stay that way.
    Operators,
    /// How long a cluster operator must have had `Progressing=False` to count as stable. This is a
    /// minimum duration, not a timeout.
    Settle,
    /// Waiting for the web console to have an address.
    Console,
    /// Waiting for the nodes to join.
    Nodes,
    /// Waiting for the response to a single request.
    Request,
}

impl Step {
    /// Every [`Step`], with the name by which the user sets its timeout on the command line.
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

    /// Returns the timeout of this stage if the user sets none. Bare metal and vSphere get longer
    /// for some stages, since their machines boot more slowly.
    fn default_timeout(self, platform: PlatformName) -> Duration {
        match (self, platform) {
            (Self::Bootstrap, PlatformName::Baremetal | PlatformName::VSphere)
            | (Self::Version, PlatformName::Baremetal) => Duration::from_mins(60),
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

/// The timeouts that the user has set for waiting for a cluster.
#[derive(Debug, Clone, Default)]
pub struct Timeouts {
    /// The timeout of the whole command, if the user set one. It also replaces the default timeout
    /// of every [`Step`] except `Settle`, `Request` and `Console`.
    pub overall: Option<Duration>,
    /// The timeouts that the user set for individual stages, which override the defaults.
    pub steps: BTreeMap<Step, Duration>,
}

impl Timeouts {
    /// Returns the timeout for `step`: the one that the user set for it, or else the overall
    /// timeout, or else the default on `platform`. `Settle`, `Request` and `Console` never take the
    /// overall one.
    pub(super) fn of(&self, step: Step, platform: PlatformName) -> Duration {
        let is_long = !matches!(step, Step::Settle | Step::Request | Step::Console);
        let explicit = self.steps.get(&step).copied();
        explicit
            .or(self.overall.filter(|_| is_long))
            .unwrap_or(step.default_timeout(platform))
    }
}

/// Formats a duration to the nearest second as Go does, such as `20m0s`. Scripts that were written
/// for openshift-install match this form.
pub(crate) fn format_duration(duration: Duration) -> String {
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
        let mut timeouts = Timeouts::default();
        assert_eq!(
            format_duration(timeouts.of(Step::Bootstrap, PlatformName::None)),
            "45m0s"
        );
        assert_eq!(
            format_duration(timeouts.of(Step::Bootstrap, PlatformName::VSphere)),
            "1h0m0s"
        );
        timeouts.overall = Some(Duration::from_hours(3));
        timeouts.steps.insert(Step::Api, Duration::from_secs(9));
        assert_eq!(
            format_duration(timeouts.of(Step::Bootstrap, PlatformName::None)),
            "3h0m0s"
        );
        assert_eq!(
            format_duration(timeouts.of(Step::Api, PlatformName::None)),
            "9s"
        );
        assert_eq!(
            format_duration(timeouts.of(Step::Settle, PlatformName::None)),
            "30s"
        );
    }
}
