//! Decides whether the release is that of the running cluster, as `pin --from-cluster` recorded it.
//!
//! A cluster is upgraded without the directory. So the recorded release wins over the config, which
//! names the one that was installed.

use crate::{
    config::openshift::OsImageStream,
    context::Context,
    draft::Draft,
    lint::Lint,
    release::{
        cluster_pin::ClusterPin,
        pin::{PIN_FILE, Pin},
        version::{Tag, version_matches},
    },
};

/// Returns the content of `release.json` if it was read from this directory's cluster, and that
/// cluster still runs.
pub(super) fn pin<'a>(draft: &Draft, context: &'a Context) -> Option<&'a Pin> {
    let pin = context.pin.as_ref()?;
    let known = &context.known_cluster;
    let installed = draft.get("installed").as_bool();
    let is_own = known.id.as_ref() == Some(&pin.cluster.as_ref()?.id);
    (is_own && known.runs(installed)).then_some(pin)
}

/// Returns the OS image stream that a running cluster was installed with. An upgrade does not change
/// it, although the new release may have another default.
pub(super) fn installed_os_stream(draft: &Draft, context: &Context) -> Option<OsImageStream> {
    let known = &context.known_cluster;
    let installed = draft.get("installed").as_bool();
    known.os_stream.filter(|_| known.runs(installed))
}

/// Warns if the config or a variable of this run names another release than the cluster's, `pin`.
/// `asked` is the version that they name.
pub(super) fn warn_of_others(draft: &mut Draft, context: &Context, pin: &Pin, asked: Option<&str>) {
    let is_cluster_version = |version: &str| version_matches(version, &pin.version);
    let image: Option<String> = context.release_image.clone();
    let image = image.or(draft.parsed("releaseImage"));
    let other_image = image.as_deref().filter(|image| {
        !pin.is_of(image) && !Tag::of(image).version.is_some_and(is_cluster_version)
    });
    let other_version = asked.filter(|asked| !is_cluster_version(asked));
    for (field, other, current) in [
        ("release", other_version, &pin.version),
        ("releaseImage", other_image, &pin.image),
    ] {
        if let Some(other) = other {
            let problem = format!(
                "is {other}, but the files are for the running cluster, which {PIN_FILE} has at {}",
                pin.version
            );
            let fix = format!(
                "remove it, or set it to {current}; after an upgrade, run: installer pin --from-cluster"
            );
            draft.warn(Lint::ReleaseMismatch, field, problem, fix);
        }
    }
    let running = pin.cluster.as_ref().and_then(ClusterPin::os_stream);
    let named: Option<OsImageStream> = draft.parsed("osImageStream");
    if let Some((named, running)) = named.zip(running).filter(|(one, other)| one != other) {
        let problem = format!("is {named}, but the running cluster's workers have {running}");
        let fix = format!("remove it, or set it to {running}");
        draft.warn(Lint::ReleaseMismatch, "osImageStream", problem, fix);
    }
}
