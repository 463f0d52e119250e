//! The check on the hooks that `helm template` prints along with a chart's other objects.

use crate::shared::checks::{RunResult, check_content};
use asset_graph::Diagnostic;
use install_config::Lint;

/// The JSON pointer of the annotation that lists the events at which Helm creates an object.
const HOOK: &str = "/metadata/annotations/helm.sh~1hook";

check_content!(hooks_for_other_events);

/// Rejects each Job or Pod that Helm would not run during an installation. Without Helm it would
/// run at once, and a chart's `pre-delete` Job uninstalls the chart.
fn hooks_for_other_events(result: &RunResult) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    for manifest in result.all_objects() {
        let (group, kind) = (manifest.id.group.as_str(), manifest.id.kind.as_str());
        if let ("batch", "Job") | ("", "Pod") = (group, kind)
            && let Some(events) = manifest.value.pointer(HOOK).and_then(|hook| hook.as_str())
            && !events.to_lowercase().contains("-install")
        {
            let problem = format!(
                "Helm does not run this {kind} when it installs the chart, but the cluster would \
                 run it immediately"
            );
            let fix = "remove the object, or run `helm template` with --skip-tests or --no-hooks";
            errors.push(manifest.error_at(Lint::HelmHook, HOOK, problem, fix));
        }
    }
    errors
}
