//! Checks that the manifests agree with the OS image stream that the boot images and the bootstrap
//! host are chosen for.

use super::{MACHINE_CONFIG_GROUP, inspector::Inspector, of_kind, will_bootstrap};
use crate::shared::checks::{RunResult, check_content};
use asset_graph::Diagnostic;
use install_config::{Lint, OsImageStream};

check_content!(default_stream, if will_bootstrap);

/// Refuses an edit, a patch or a deletion that gives the cluster another default stream than the
/// config's.
fn default_stream(result: &RunResult) -> Vec<Diagnostic> {
    const AT: &str = "/spec/defaultStream";
    let config = &result.plan.config;
    let (Some(release), Some(stream)) = (&config.release, config.os_stream()) else {
        return Vec::new();
    };
    let problem = format!("the boot images and the bootstrap host are chosen for {stream}");
    let Some(manifest) = of_kind(result, MACHINE_CONFIG_GROUP, "OSImageStream").next() else {
        let error = Lint::ReleaseMismatch.error(
            format!("no manifest gives the cluster this stream, but {problem}"),
            "remove the field, or run: installer reset openshift/99_osimagestream.yaml",
        );
        let is_lost = release.default_os_stream() != Some(stream);
        return Vec::from_iter(is_lost.then(|| error.in_field("osImageStream")));
    };
    let mut object = Inspector::of(manifest, Lint::ReleaseMismatch);
    if object.has(AT) && object.text(AT) != stream.name() {
        let fix = "undo this change, and set osImageStream in the config instead";
        object.refuse(AT, format!("is another stream, but {problem}"), fix);
    }
    object.errors
}

check_content!(runc, if will_bootstrap);

/// Refuses runc as the container runtime on RHEL 10 and CentOS Stream 10, which lack it. If a pool
/// names a stream of its own, the runtime may be meant for that pool.
fn runc(result: &RunResult) -> Vec<Diagnostic> {
    const AT: &str = "/spec/containerRuntimeConfig/defaultRuntime";
    let objects = |kind| {
        of_kind(result, MACHINE_CONFIG_GROUP, kind)
            .map(|manifest| Inspector::of(manifest, Lint::BootstrapWouldFail))
    };
    let (stream, fix) = match result.plan.config.os_stream() {
        Some(stream @ OsImageStream::Rhel10) => (stream, "use crun, or set osImageStream: rhel-9"),
        Some(stream @ OsImageStream::Centos10) => (stream, "use crun"),
        Some(OsImageStream::Rhel9) | None => return Vec::new(),
    };
    if objects("MachineConfigPool").any(|pool| pool.has("/spec/osImageStream")) {
        return Vec::new();
    }
    let mut errors = Vec::new();
    for mut object in objects("ContainerRuntimeConfig").filter(|object| object.text(AT) == "runc") {
        object.refuse(AT, format!("is runc, which {stream} does not have"), fix);
        errors.extend(object.errors);
    }
    errors
}
