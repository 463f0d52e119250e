//! Checks that the manifests agree with the OS image stream that the boot images and the bootstrap
//! host are chosen for.

use super::{
    MACHINE_CONFIG_GROUP,
    inspector::Inspector,
    of_kind,
    pools::{is_for_pool, machine_configs_by_pool},
    will_bootstrap,
};
use crate::shared::{
    checks::{RunResult, check_content},
    manifests::split::Manifest,
};
use asset_graph::Diagnostic;
use install_config::{Change, Lint, OsImageStream};
use serde_json::Value;
use std::collections::BTreeMap;
use user_data::contents::Contents;

/// The folder of CRI-O's drop-in files. CRI-O reads them in the order of their names.
const CRIO_DROP_INS: &str = "/etc/crio/crio.conf.d/";
/// The drop-in file that the operator makes of a ContainerRuntimeConfig's `defaultRuntime`.
const RUNTIME_DROP_IN: &str = "/etc/crio/crio.conf.d/01-ctrcfg-defaultRuntime";

check_content!(default_stream, if will_bootstrap);

/// Refuses an edit, a patch or a deletion that gives the cluster another default stream than the
/// config's.
fn default_stream(result: &RunResult) -> Vec<Diagnostic> {
    const AT: &str = "/spec/defaultStream";
    let config = &result.plan.config;
    let (Some(release), Some(stream)) = (&config.release, config.os_stream()) else {
        return Vec::new();
    };
    let problem = format!("the boot images and the bootstrap host use {stream}");
    let Some(manifest) = of_kind(result, MACHINE_CONFIG_GROUP, "OSImageStream").next() else {
        let error = Lint::ReleaseMismatch.error(
            format!("no manifest sets this OS image stream for the cluster, but {problem}"),
            "remove the field, or run `installer reset openshift/99_osimagestream.yaml`",
        );
        let is_lost = release.default_os_stream() != Some(stream);
        return Vec::from_iter(is_lost.then(|| error.in_field("osImageStream")));
    };
    let mut object = Inspector::of(manifest, Lint::ReleaseMismatch);
    if object.has(AT) && object.text(AT) != stream.name() {
        let fix = "undo this change, and set osImageStream in the config instead";
        object.refuse(AT, format!("is a different stream, but {problem}"), fix);
    }
    object.errors
}

check_content!(pool_streams, if will_bootstrap);

/// Refuses a MachineConfigPool that names a stream which the release does not offer.
fn pool_streams(result: &RunResult) -> Vec<Diagnostic> {
    let releases = result.plan.config.release.iter();
    let streams = releases.flat_map(|release| release.os_streams());
    let names = Vec::from_iter(streams.map(|stream| stream.name()));
    // The check against the CRDs refuses the field in a release without streams.
    if names.is_empty() {
        return Vec::new();
    }
    let mut errors = Vec::new();
    for manifest in of_kind(result, MACHINE_CONFIG_GROUP, "MachineConfigPool") {
        let mut pool = Inspector::of(manifest, Lint::InvalidMachineConfig);
        pool.one_of("/spec/osImageStream/name", "OS image stream", &names);
        errors.extend(pool.errors);
    }
    errors
}

check_content!(runc, if will_bootstrap);

/// Refuses runc as the container runtime on RHEL 10 and CentOS Stream 10, which lack it. If a pool
/// names a stream of its own, the runtime may be meant for that pool.
fn runc(result: &RunResult) -> Vec<Diagnostic> {
    const AT: &str = "/spec/containerRuntimeConfig/defaultRuntime";
    const FILES: &str = "/spec/config/storage/files";
    let objects = |kind| {
        of_kind(result, MACHINE_CONFIG_GROUP, kind)
            .map(|manifest| Inspector::of(manifest, Lint::BootstrapWouldFail))
    };
    let config = &result.plan.config;
    // OKD ran CentOS Stream 10 before it had streams.
    let okd = config
        .release
        .as_ref()
        .filter(|release| release.is_okd && release.has(Change::OkdOnCentos10));
    let (stream, fix) = match config.os_stream().or(okd.map(|_| OsImageStream::Centos10)) {
        Some(stream @ OsImageStream::Rhel10) => (stream, "use crun, or set osImageStream: rhel-9"),
        Some(stream @ OsImageStream::Centos10) => (stream, "use crun"),
        Some(OsImageStream::Rhel9) | None => return Vec::new(),
    };
    if objects("MachineConfigPool").any(|pool| pool.has("/spec/osImageStream")) {
        return Vec::new();
    }
    let mut errors = Vec::new();
    for mut object in objects("ContainerRuntimeConfig").filter(|object| object.text(AT) == "runc") {
        object.refuse(AT, format!("is runc, which {stream} does not include"), fix);
        errors.extend(object.errors);
    }
    let mut reported = Vec::new();
    let sets_crun = |pool| {
        of_kind(result, MACHINE_CONFIG_GROUP, "ContainerRuntimeConfig").any(|config| {
            config.value.pointer(AT).is_some_and(|name| name == "crun")
                && is_for_pool(result, config, pool)
        })
    };
    for (pool, configs) in machine_configs_by_pool(result) {
        if let Some((path, manifest)) = runc_drop_in(&configs)
            && (path.as_str() >= RUNTIME_DROP_IN || !sets_crun(pool))
            && !reported.contains(&&manifest.id)
        {
            reported.push(&manifest.id);
            let problem =
                format!("{path} sets the runtime to runc, which {stream} does not include");
            errors.push(manifest.error_at(Lint::BootstrapWouldFail, FILES, problem, fix));
        }
    }
    errors
}

/// Returns the path and the MachineConfig of the last CRI-O drop-in that sets the default runtime,
/// if that runtime is runc. `configs` are one pool's MachineConfigs, in the order of their merge.
fn runc_drop_in<'a>(configs: &[&'a Manifest]) -> Option<(String, &'a Manifest)> {
    let mut drop_ins = BTreeMap::new();
    for manifest in configs {
        let ignition = manifest.value["spec"]["config"].to_string();
        if !ignition.contains(CRIO_DROP_INS) {
            continue;
        }
        let files = Contents::of(ignition.as_bytes()).unwrap_or_default().files;
        for (path, file) in files {
            if path.starts_with(CRIO_DROP_INS) {
                drop_ins.insert(path, (file.content, *manifest));
            }
        }
    }
    let mut last_first = drop_ins.into_iter().rev();
    let (runtime, path, manifest) = last_first.find_map(|(path, (content, manifest))| {
        Some((default_runtime(&content?)?, path, manifest))
    })?;
    (runtime == "runc").then_some((path, manifest))
}

/// Returns the default runtime that a config file of CRI-O sets, if it sets one.
fn default_runtime(content: &[u8]) -> Option<String> {
    let config: Value = toml::from_str(str::from_utf8(content).ok()?).ok()?;
    let runtime = config.pointer("/crio/runtime/default_runtime")?;
    runtime.as_str().map(String::from)
}
