//! Decides whether the release is that of the running cluster, as `pin --from-cluster` recorded it.
//!
//! A cluster is upgraded without the directory. So new machines get the recorded release, while the
//! manifests stay with the one that was installed.

use crate::{
    config::openshift::OsImageStream,
    context::Context,
    draft::Draft,
    lint::Lint,
    release::{
        cluster_pin::{ClusterPin, InstalledRelease},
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

/// Returns the installed release that `pin` records, unless the user has asked for the manifests of
/// the cluster's release by naming that. `asked` is the version that the user names.
pub(super) fn kept<'a>(
    draft: &Draft,
    context: &Context,
    pin: &'a Pin,
    asked: Option<&str>,
) -> Option<&'a InstalledRelease> {
    let installed = installed(pin)?;
    let names_upgrade = match (asked, named_image(draft, context)) {
        (Some(asked), _) => {
            version_matches(asked, &pin.version) && !is_installed_version(pin, asked)
        }
        (None, Some(image)) => is_cluster_image(pin, &image) && !is_installed_image(pin, &image),
        (None, None) => false,
    };
    (!names_upgrade).then_some(installed)
}

fn installed(pin: &Pin) -> Option<&InstalledRelease> {
    pin.cluster.as_ref()?.installed.as_ref()
}

/// Returns the release image that a variable of this run names, or else the config.
fn named_image(draft: &Draft, context: &Context) -> Option<String> {
    context
        .release_image
        .clone()
        .or(draft.parsed("releaseImage"))
}

fn is_installed_version(pin: &Pin, version: &str) -> bool {
    installed(pin).is_some_and(|installed| version_matches(version, &installed.version))
}

fn is_installed_image(pin: &Pin, image: &str) -> bool {
    installed(pin).is_some_and(|installed| installed.image.as_deref() == Some(image))
        || Tag::of(image)
            .version
            .is_some_and(|tagged| is_installed_version(pin, tagged))
}

fn is_cluster_image(pin: &Pin, image: &str) -> bool {
    pin.is_of(image)
        || Tag::of(image)
            .version
            .is_some_and(|tagged| version_matches(tagged, &pin.version))
}

/// Warns if the config or a variable of this run names a release that is neither the cluster's,
/// `pin`, nor the installed one. `asked` is the version that they name.
pub(super) fn warn_of_others(draft: &mut Draft, context: &Context, pin: &Pin, asked: Option<&str>) {
    let image = named_image(draft, context);
    let other_image = image
        .as_deref()
        .filter(|image| !is_cluster_image(pin, image) && !is_installed_image(pin, image));
    let other_version = asked
        .filter(|asked| !version_matches(asked, &pin.version) && !is_installed_version(pin, asked));
    for (field, other) in [("release", other_version), ("releaseImage", other_image)] {
        if let Some(other) = other {
            let problem = format!(
                "is {other}, but the files are for the running cluster, whose release in \
                 {PIN_FILE} is {}",
                pin.version
            );
            let fix = "remove it; after an upgrade, run `installer pin --from-cluster`";
            draft.warn(Lint::ReleaseMismatch, field, problem, fix);
        }
    }
    let running = pin.cluster.as_ref().and_then(ClusterPin::os_stream);
    let named: Option<OsImageStream> = draft.parsed("osImageStream");
    if let Some((named, running)) = named.zip(running).filter(|(one, other)| one != other) {
        let problem = format!("is {named}, but the running cluster's workers have {running}");
        let fix = "remove it, because new machines always get the workers' OS image stream";
        draft.warn(Lint::ReleaseMismatch, "osImageStream", problem, fix);
    }
}
