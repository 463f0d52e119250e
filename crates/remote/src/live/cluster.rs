//! A connection to a directory's own kubeadm cluster: it makes the plan, and carries it out.

use super::{
    drain,
    host_update::HostUpdater,
    kube_proxy,
    kubeadm_configs::{self, Component},
    lease::Lease,
    objects,
    observed::Observed,
    plan::{Plan, Timing},
    waiting::Waiter,
};
use crate::cluster::{Api, ApiError, Error, Kind, Kubeconfig};
use cluster_assets::desired::DesiredCluster;
use jiff::Timestamp;
use std::time::{Duration, Instant};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

/// A connection to the cluster that an install directory has made.
pub struct LiveCluster<'a> {
    desired: &'a DesiredCluster,
    kubeconfig: &'a Kubeconfig,
    api: Api,
    /// Displays what is going on. An empty text clears the display.
    show: &'a dyn Fn(&str),
}

/// The sole right to change the cluster. Other runs are refused until this is dropped.
pub struct Lock(Lease);

impl<'a> LiveCluster<'a> {
    /// Connects to the cluster of `kubeconfig`. Fails unless it is the one that `desired` describes.
    /// An API server that is away is waited for up to `restart_time`.
    pub fn connect(
        desired: &'a DesiredCluster,
        kubeconfig: &'a Kubeconfig,
        restart_time: Duration,
        show: &'a dyn Fn(&str),
    ) -> Result<Self, Error> {
        let api = Api::new(kubeconfig, REQUEST_TIMEOUT)?;
        if !restart_time.is_zero() {
            wait_for_restart(&api, restart_time);
        }
        api.verify_cluster(&desired.ca)?;
        Ok(Self {
            desired,
            kubeconfig,
            api,
            show,
        })
    }

    /// Reads the cluster and returns the plan, for the hosts in `named` or else for all. Changes
    /// nothing.
    pub fn plan(&self, named: &[String]) -> Result<Plan<'a>, Error> {
        let observed = Observed::read(&self.api, self.desired)?;
        Ok(Plan::new(self.desired, observed, named))
    }

    /// Returns the name and the expiry of the API server's certificate and of each CA.
    pub fn certificates(&self) -> Vec<(String, Timestamp)> {
        let served = self.api.served_certificate_expiry();
        let served = served.map(|expiry| ("kube-apiserver".to_owned(), expiry));
        served
            .into_iter()
            .chain(self.desired.authorities.clone())
            .collect()
    }

    /// Takes the cluster's Lease. Make the plan afterwards, so that no other run can outdate it.
    pub fn lock(&self) -> Result<Lock, Error> {
        Lease::acquire(self.kubeconfig, self.show).map(Lock)
    }

    /// Carries out `plan`, and stops at the first failure. `timeout` bounds each wait.
    pub fn apply(&self, plan: &Plan, lock: &Lock, timeout: Duration) -> Result<(), Error> {
        let waiter = Waiter {
            api: &self.api,
            timeout,
            show: self.show,
        };
        let result = self.apply_steps(plan, &lock.0, &waiter);
        (self.show)("");
        // A signal from the terminal also ends ssh and kubectl, whose errors would then mislead.
        match result {
            Err(error) if error.kind == Kind::Interrupted || self.api.is_interrupted() => {
                let fix = "a host that has started its update finishes it on its own; run \
                     `installer apply` again to continue";
                Err(Error::new(Kind::Interrupted, "interrupted", fix))
            }
            // A refusal promises that nothing has changed, which no longer holds.
            Err(error) => Err(Error {
                kind: Kind::Failed,
                ..error
            }),
            Ok(()) => Ok(()),
        }
    }

    fn apply_steps(&self, plan: &Plan, lease: &Lease, waiter: &Waiter) -> Result<(), Error> {
        let api = &self.api;
        if plan.updates().any(|update| update.drains) {
            drain::check_kubectl()?;
        }
        lease.check()?;
        objects::apply(
            api,
            &self.desired.objects,
            &plan.objects,
            waiter.timeout,
            self.show,
        )?;
        for (change, timing) in &plan.configs {
            match (timing, change.component) {
                (Timing::AfterHost | Timing::Later, _) => continue,
                (Timing::First, Component::Proxy) => {
                    kube_proxy::change_config(waiter, &change.text)?
                }
                (Timing::First, _) => kubeadm_configs::write(api, change)?,
            }
            tracing::info!("Updated the ConfigMap {}", change.component.config_map());
        }
        if let Some(image) = &plan.proxy_image {
            kube_proxy::change_image(waiter, image)?;
            tracing::info!("Updated kube-proxy to {image}");
        }
        for host in plan.updates() {
            lease.check()?;
            HostUpdater::connect(self.desired, host, waiter)?.run(&self.kubeconfig.path)?;
        }
        Ok(())
    }
}

/// Waits up to `limit` while the API refuses connections, as it does while its only server restarts.
/// The next request reports any error that is left.
fn wait_for_restart(api: &Api, limit: Duration) {
    let is_away = || {
        let answer = api.call(|client| async move { client.apiserver_version().await });
        matches!(answer, Err(ApiError::Refused))
    };
    if !is_away() {
        return;
    }
    let (start, seconds) = (Instant::now(), limit.as_secs());
    tracing::info!(
        "The API refuses connections. Waiting up to {seconds}s, in case it is restarting"
    );
    while start.elapsed() < limit && api.pause(Duration::from_secs(1)).is_ok() && is_away() {}
}
