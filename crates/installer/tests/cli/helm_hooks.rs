//! Tests of manifests that `helm template` has printed with the chart's hooks.

use crate::support::*;

fn with_hook(events: &str) -> Dir {
    let dir = Dir::kubernetes("");
    let job = serde_json::json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": "a", "namespace": "default", "annotations": {"helm.sh/hook": events}},
        "spec": {"template": {"spec": {
            "restartPolicy": "Never",
            "containers": [{"name": "a", "image": "a"}],
        }}},
    });
    dir.write("manifests/chart.json", job.to_string());
    dir
}

#[test]
fn a_hook_that_helm_would_not_run_on_installation_is_an_error() {
    for events in ["pre-delete", "test", "post-upgrade, pre-rollback"] {
        let dir = with_hook(events);
        dir.refuses(3, "create manifests", &["helm-hook", "chart.json:1"]);
        dir.ok("create manifests --allow helm-hook");
    }
}

#[test]
fn an_installation_hook_is_accepted() {
    for events in ["pre-install", "post-upgrade,post-install"] {
        with_hook(events).ok("create manifests");
    }
}
