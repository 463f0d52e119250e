//! Gives kube-proxy a new config or image, one node at a time, and takes it back if a pod fails.
//!
//! kube-proxy has no readiness probe. Left alone, its DaemonSet would replace every pod by one that
//! crashes a moment later, and Services would stop following their endpoints on all nodes.

use super::{
    kubeadm_configs::{self, Component, NAMESPACE, PROXY, RESTART_PENDING, patch, proxy_image},
    waiting::Waiter,
};
use crate::{
    cluster::{Api, Error, Kind, format_duration, timestamp},
    process::{printable, quote},
};
use jiff::Timestamp;
use k8s_openapi::api::{
    apps::v1::DaemonSet,
    core::v1::{ConfigMap, Pod},
};
use kube::{ResourceExt, api::LogParams};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// The annotation of kube-proxy's pods that holds the version of the ConfigMap that they started with.
const CONFIG_VERSION: &str = "installer/config-version";
/// How long a new pod must run before the DaemonSet goes on to the next node.
const MIN_READY_SECONDS: i64 = 10;
const POLL_INTERVAL: Duration = Duration::from_secs(2);

/// Stores `text` as kube-proxy's config, and waits until every pod runs with it.
pub(crate) fn change_config(waiter: &Waiter, text: &str) -> Result<(), Error> {
    let api = waiter.api;
    let earlier = kubeadm_configs::read(api)?.proxy.unwrap_or_default();
    let earlier_version = config_version(api)?;
    let version = store_config(api, text)?.resource_version();
    let rollout = start(api, annotated(CONFIG_VERSION, version.into()))?;
    let mut result = wait_for(waiter, &rollout);
    if let Err(error) = &mut result {
        // After a killed run, the stored config is the new one already.
        if error.kind != Kind::Failed || earlier == text {
            return result;
        }
        store_config(api, &earlier)?;
        // With its earlier template, the DaemonSet leaves alone the pods that it has not replaced.
        let template = annotated(CONFIG_VERSION, earlier_version.into());
        wait_for(waiter, &start(api, template)?)?;
        error.problem += "\nkube-proxy was rolled back to its previous config";
    }
    patch_config(api, annotated(RESTART_PENDING, Value::Null))?;
    result
}

/// Sets kube-proxy's image, and waits until every pod runs it.
pub(crate) fn change_image(waiter: &Waiter, image: &str) -> Result<(), Error> {
    let api = waiter.api;
    let earlier = kubeadm_configs::read(api)?.proxy_image.unwrap_or_default();
    let start = |image| {
        start(
            api,
            json!({"spec": {"containers": [{"name": PROXY, "image": image}]}}),
        )
    };
    let mut result = wait_for(waiter, &start(image)?);
    if let Err(
        error @ Error {
            kind: Kind::Failed, ..
        },
    ) = &mut result
    {
        wait_for(waiter, &start(&earlier)?)?;
        error.problem += "\nkube-proxy was rolled back to its previous image";
    }
    result
}

fn annotated(key: &str, value: Value) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

fn patch_config(api: &Api, changes: Value) -> Result<ConfigMap, Error> {
    patch(api, Component::Proxy.config_map(), changes)
        .map_err(|error| api.error("update the kube-proxy ConfigMap", error))
}

/// Stores `text` as kube-proxy's config, and marks the ConfigMap as not yet read by every pod.
fn store_config(api: &Api, text: &str) -> Result<ConfigMap, Error> {
    let mut changes = annotated(RESTART_PENDING, "true".into());
    changes["data"] = json!({Component::Proxy.key(): text});
    patch_config(api, changes)
}

/// Returns the [`CONFIG_VERSION`] of the DaemonSet's pod template, if it has one.
fn config_version(api: &Api) -> Result<Option<String>, Error> {
    let daemon_set: DaemonSet = api
        .get(Some(NAMESPACE), PROXY)
        .map_err(|error| api.error("read the kube-proxy DaemonSet", error))?;
    let metadata = daemon_set.spec.and_then(|spec| spec.template.metadata);
    Ok(metadata.and_then(|meta| meta.annotations?.remove(CONFIG_VERSION)))
}

/// Merges `template` into the DaemonSet's pod template, so that it begins to replace its pods.
fn start(api: &Api, template: Value) -> Result<Rollout, Error> {
    let changes = json!({"spec": {"minReadySeconds": MIN_READY_SECONDS, "template": template}});
    let changed: DaemonSet = patch(api, PROXY, changes)
        .map_err(|error| api.error("update the kube-proxy DaemonSet", error))?;
    let template = changed.spec.unwrap_or_default().template;
    let mut annotations = template
        .metadata
        .and_then(|meta| meta.annotations)
        .unwrap_or_default();
    Ok(Rollout {
        config_version: annotations.remove(CONFIG_VERSION),
        image: proxy_image(template.spec.as_ref()).map(String::from),
        pods: changed
            .status
            .map_or(0, |status| status.desired_number_scheduled),
    })
}

/// What kube-proxy's pods must have once the DaemonSet has replaced them.
struct Rollout {
    config_version: Option<String>,
    image: Option<String>,
    /// How many pods there must be.
    pods: i32,
}

/// How far one pod of kube-proxy is in a [`Rollout`].
#[derive(Debug, PartialEq)]
enum PodState {
    /// It has the earlier config or image, or has not run for long enough.
    Waiting,
    Running,
    Crashing,
}

impl Rollout {
    fn state(&self, pod: &Pod, now: Timestamp) -> PodState {
        let is_new = pod.annotations().get(CONFIG_VERSION) == self.config_version.as_ref()
            && proxy_image(pod.spec.as_ref()) == self.image.as_deref();
        let containers = pod
            .status
            .iter()
            .flat_map(|status| &status.container_statuses);
        let Some(container) = containers
            .flatten()
            .find(|entry| is_new && entry.name == PROXY)
        else {
            return PodState::Waiting;
        };
        let running = container
            .state
            .as_ref()
            .and_then(|state| state.running.as_ref());
        match running.and_then(|running| running.started_at.as_ref()) {
            Some(start) if now.as_second() - timestamp(start).as_second() >= MIN_READY_SECONDS => {
                PodState::Running
            }
            None if container.restart_count > 0 => PodState::Crashing,
            _ => PodState::Waiting,
        }
    }
}

/// Waits until every pod runs as `rollout` says. The timeout starts afresh with each pod that does.
fn wait_for(waiter: &Waiter, rollout: &Rollout) -> Result<(), Error> {
    let api = waiter.api;
    let (mut most_running, mut since) = (0, Instant::now());
    loop {
        let (mut running, mut crashing) = (0, None);
        waiter.retry("the API", || {
            running = 0;
            let visit = |pod: Pod| match rollout.state(&pod, api.time()) {
                PodState::Running => running += 1,
                PodState::Crashing => crashing = Some(pod),
                PodState::Waiting => {}
            };
            api.for_each(Some(NAMESPACE), "k8s-app=kube-proxy", visit)
                .map_err(|error| api.error("list the kube-proxy pods", error))
        })?;
        if let Some(pod) = crashing {
            return Err(crash(api, &pod));
        } else if running >= rollout.pods {
            return Ok(());
        } else if running > most_running {
            tracing::info!(
                "kube-proxy: {running} of {} pods are replaced",
                rollout.pods
            );
            (most_running, since) = (running, Instant::now());
        } else if since.elapsed() > waiter.timeout {
            let timeout = format_duration(waiter.timeout);
            let problem = format!("no new kube-proxy pod has started within {timeout}");
            let fix = "see `kubectl get events --namespace kube-system`";
            return Err(Error::new(Kind::Failed, problem, fix));
        }
        (waiter.show)("Waiting for the kube-proxy pods");
        api.pause(POLL_INTERVAL)
            .map_err(|error| api.error("wait for kube-proxy", error))?;
    }
}

/// Returns the error for a pod that keeps crashing, with the end of its log if that can be read.
fn crash(api: &Api, pod: &Pod) -> Error {
    let options = LogParams {
        tail_lines: Some(2),
        ..LogParams::default()
    };
    let log = api.call(|client| async move {
        let pods = kube::Api::<Pod>::namespaced(client, NAMESPACE);
        pods.logs(&pod.name_any(), &options).await
    });
    let log = log.unwrap_or_default();
    let lines = Vec::from_iter(log.lines().map(|line| printable(line.as_bytes())));
    let node = pod.spec.as_ref().and_then(|spec| spec.node_name.as_deref());
    let problem = format!(
        "kube-proxy keeps crashing on {}{}",
        node.unwrap_or("a node"),
        quote(&lines)
    );
    let fix = "correct the KubeProxyConfiguration in kubeadm/init.yaml, and run `installer create user-data` and `installer apply` again";
    Error::new(Kind::Failed, problem, fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_counts_once_it_has_the_new_template_and_has_run_for_a_while() {
        let rollout = Rollout {
            config_version: Some("2".into()),
            image: Some("new".into()),
            pods: 1,
        };
        let since = |second: u8| json!({"running": {"startedAt": format!("2030-01-01T00:00:{second:02}Z")}});
        let stopped = json!({"waiting": {}});
        for (version, image, state, restarts, expected) in [
            ("2", "new", since(0), 0, PodState::Running),
            ("2", "new", since(0), 1, PodState::Running),
            ("2", "new", since(25), 0, PodState::Waiting),
            ("2", "new", stopped.clone(), 0, PodState::Waiting),
            ("2", "new", stopped.clone(), 1, PodState::Crashing),
            ("1", "new", stopped, 5, PodState::Waiting),
            ("2", "old", since(0), 0, PodState::Waiting),
        ] {
            let pod = json!({
                "metadata": {"annotations": {CONFIG_VERSION: version}},
                "spec": {"containers": [{"name": PROXY, "image": image}]},
                "status": {"containerStatuses": [{"name": PROXY, "state": state, "restartCount": restarts}]},
            });
            let now = "2030-01-01T00:00:30Z".parse().unwrap();
            let found = rollout.state(&serde_json::from_value(pod.clone()).unwrap(), now);
            assert_eq!(found, expected, "{pod}");
        }
    }
}
