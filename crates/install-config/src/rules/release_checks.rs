//! Checks that the chosen OpenShift release is supported, and that it suits the config.

use crate::{
    context::Context,
    draft::Draft,
    lint::Lint,
    release::{
        minors::{nearest_supported, supported},
        pin::{PIN_FILE, Pin},
        version::{MULTI, Minor},
    },
};

/// Reports a release that this program does not support. An older one is an error unless the cluster
/// is installed, and a newer one, such as a nightly build, gets a warning.
pub(super) fn supported_version(draft: &mut Draft, context: &Context) {
    let minor = draft.release.minor;
    if nearest_supported(minor) == minor {
        return;
    }
    let [earlier @ .., newest] = supported();
    let oldest = earlier[0];
    let earlier = earlier.map(|minor| minor.to_string()).join(", ");
    let is_from_name = context.program.release.as_deref().and_then(Minor::of) == Some(minor);
    let source = if is_from_name {
        " (from the installer's file name)"
    } else {
        ""
    };
    let problem = format!(
        "the release is {minor}{source}, but this installer supports OpenShift and OKD {earlier} \
         and {newest}"
    );
    let fix = "use a supported release; with any other release, the bootstrap host may not start";
    let field = if draft.has("releaseImage") && !draft.has("release") {
        "releaseImage"
    } else {
        "release"
    };
    let is_error = minor < oldest && !draft.is_installed();
    draft.error_or_warning(is_error, Lint::ReleaseNotServed, field, problem, fix);
}

/// Warns if `pin` lists boot images, but not those of the cluster's OS image stream. Version 0.1 of
/// this program recorded only RHEL 9's.
pub(super) fn pinned_boot_images(draft: &mut Draft, pin: Option<&Pin>) {
    if let (Some(pin), Some(stream)) = (pin, draft.release.wanted_os_stream())
        && pin.stream.is_object()
        && pin.boot_images(Some(stream)).is_none()
    {
        let problem = format!(
            "the nodes run {stream}, but the boot images in {PIN_FILE} are for a different OS \
             image stream"
        );
        draft.warn(
            Lint::ReleaseMismatch,
            "osImageStream",
            problem,
            "run `installer pin` again",
        );
    }
}

/// Reports each pool whose architecture the release has no images for. That is only a warning if
/// the architecture is known from the tag in a variable, which scripts set once for every job.
pub(super) fn architectures(draft: &mut Draft) {
    let Some(offered) = draft
        .release
        .architecture
        .clone()
        .filter(|name| name != MULTI)
    else {
        return;
    };
    for pool in draft.pools() {
        let (path, wanted) = (
            format!("{pool}.architecture"),
            draft.architecture(&pool).unwrap_or_default(),
        );
        if wanted.name() == offered || draft.has_error(&path) {
            continue;
        }
        let problem = format!(
            "is {wanted}, but the release {} is for {offered}",
            draft.release.current().image
        );
        let fix = if draft.release.cluster.is_some() {
            "move the cluster to the multi-architecture release, and run `installer pin \
             --from-cluster`"
        } else if draft.release.is_pinned {
            "if releaseImage is set, change it to an image for this architecture; then run \
             `installer pin`"
        } else {
            "set releaseImage to an image for this architecture, or to an image whose tag ends \
             in -multi"
        };
        // A pin has the image's real architecture, which a tag only suggests.
        if pool == "controlPlane" && draft.release.is_pinned {
            draft.error(&path, problem, fix);
        } else {
            let is_error = draft.release.is_pinned || !draft.release.is_image_from_variable;
            draft.error_or_warning(is_error, Lint::ReleaseMismatch, &path, problem, fix);
        }
    }
}
