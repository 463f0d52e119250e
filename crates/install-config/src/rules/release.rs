//! Chooses the OpenShift release from `release.json`, the config and the environment.

use super::{cluster_release, release_checks};
use crate::{
    config::pool::Architecture,
    context::Context,
    draft::Draft,
    lint::Lint,
    release::{
        DEFAULT, Release,
        cluster_pin::InstalledRelease,
        pin::{PIN_FILE, Pin},
        version::{MULTI, Minor, Tag, full_version, published_image, version_matches},
    },
};

const VARIABLE: &str = "INSTALLER_RELEASE";
const FIELD: &str = "release";
const IMAGE: &str = "releaseImage";
/// How the names of OKD's release images start.
const OKD_REPOSITORIES: [&str; 2] = ["quay.io/okd/", "registry.ci.openshift.org/origin/"];

/// Chooses the OpenShift release, and stores it in `draft.release`. It normally comes from
/// `release.json` if that exists, and otherwise from the version or image that the user names. An
/// unsupported version or architecture is reported.
pub(crate) fn apply(draft: &mut Draft, context: &Context) {
    let asked = asked_version(draft, context);
    let image = context.release_image.clone().or(draft.parsed(IMAGE));
    let image = image.or_else(|| remembered_image(context, asked.as_deref()));
    let is_image_from_variable = image.is_some() && !is_image_from_config(draft, context);
    let of_cluster = cluster_release::pin(draft, context);
    let pin = of_cluster.or_else(|| {
        let pin = context.pin.as_ref();
        pin.filter(|pin| is_pin_used(draft, context, pin, asked.as_deref(), image.as_deref()))
    });
    let mut release = match pin {
        Some(pin) => pinned(pin),
        None => unpinned(draft, context, asked.as_deref(), image),
    };
    release.asked_os_stream = draft
        .parsed("osImageStream")
        .or(cluster_release::installed_os_stream(draft, context));
    release.is_image_from_variable = is_image_from_variable;
    release = classified(release);
    if release.is_pinned && context.program.names_okd && !release.is_okd {
        not_okd(draft, Some(&release.version));
    }
    if let Some(pin) = of_cluster {
        release.cluster = pin.cluster.clone();
        if let Some(installed) = cluster_release::kept(draft, context, pin, asked.as_deref()) {
            release = before_upgrade(release, installed, &pin.architecture);
        }
        cluster_release::warn_of_others(draft, context, pin, asked.as_deref());
    } else {
        release.has_unused_cluster = context.pin.iter().any(|pin| pin.cluster.is_some());
        release.asked = asked;
    }
    draft.release = release;
    // A machine joins a running cluster of any release from the same few settings.
    if of_cluster.is_none() {
        release_checks::supported_version(draft, context);
        release_checks::pinned_boot_images(draft, pin);
    }
    release_checks::architectures(draft);
}

/// Returns `release` with the minor version and the product that its version and image show.
fn classified(release: Release) -> Release {
    Release {
        minor: Minor::of(&release.version).unwrap_or_default(),
        is_okd: release.version.contains("okd") || is_okd_image(&release.image),
        ..release
    }
}

fn is_okd_image(image: &str) -> bool {
    OKD_REPOSITORIES
        .iter()
        .any(|start| image.starts_with(start))
}

/// Returns the `installed` release of a cluster that now runs `current`, for `architecture`.
fn before_upgrade(current: Release, installed: &InstalledRelease, architecture: &str) -> Release {
    let published = || published_image(&installed.version, architecture);
    classified(Release {
        version: installed.version.clone(),
        image: installed.image.clone().unwrap_or_else(published),
        upgraded: Some(Box::new(current.clone())),
        ..current
    })
}

/// Returns the release image that a variable named in an earlier run, unless it is of another
/// version than `asked`, which the user names now. If its tag shows no version, the one that was
/// named beside it counts.
fn remembered_image(context: &Context, asked: Option<&str>) -> Option<String> {
    let image = context.last_release_image.as_ref()?;
    let version = Tag::of(image)
        .version
        .or(context.last_release_image_version.as_deref());
    let agrees = asked.zip(version).is_none_or(|(asked, version)| {
        // A minor version may be completed, but not to a release of the other product.
        let is_same_product = asked.contains("okd") == is_okd_image(image);
        version_matches(asked, version) || is_same_product && version_matches(version, asked)
    });
    agrees.then(|| image.clone())
}

/// Returns whether the config has `releaseImage`, and no variable overrides it.
fn is_image_from_config(draft: &Draft, context: &Context) -> bool {
    draft.has(IMAGE) && context.release_image.is_none()
}

/// Returns the value of `INSTALLER_RELEASE`, unless it is unset or empty.
fn version_variable(context: &Context) -> Option<String> {
    (context.environment)(VARIABLE).filter(|text| !text.is_empty())
}

/// Returns the OpenShift version in the variable `INSTALLER_RELEASE`, or else in the config's
/// `release`, without a leading `v`. A malformed value in either is an error.
fn asked_version(draft: &mut Draft, context: &Context) -> Option<String> {
    const FIX: &str = "write a release such as 4.20.8 or 4.21.0-okd-scos.11";
    let normalize = |text: &str| {
        let version = text.trim_start_matches('v');
        // An architecture belongs to the image's tag, and is no part of the version.
        Some(version.to_owned())
            .filter(|version| Tag::of(&format!("a:{version}")).version == Some(version))
    };
    draft.check(
        FIELD,
        |text| normalize(text).is_some(),
        "is not an OpenShift or OKD release",
        FIX,
    );
    let Some(text) = version_variable(context) else {
        return normalize(&draft.text(FIELD));
    };
    if normalize(&text).is_none() {
        draft.error(
            FIELD,
            format!("{VARIABLE} is set, but is not an OpenShift or OKD release"),
            FIX,
        );
    }
    normalize(&text)
}

/// Returns whether to use `pin`, the release in `release.json`. `asked` and `image` are the version
/// and the image that the user names.
///
/// Normally it returns `true`, and records an error if they disagree with `pin`. While
/// `release.json` is being rewritten, it returns `true` only if both are `None` and the
/// architecture suits the pools.
fn is_pin_used(
    draft: &mut Draft,
    context: &Context,
    pin: &Pin,
    asked: Option<&str>,
    image: Option<&str>,
) -> bool {
    if context.is_pinning {
        let runs =
            pin.architecture == MULTI || pin.architecture == needed_architecture(draft, context);
        return asked.is_none() && image.is_none() && runs;
    }
    let other_version = asked.filter(|asked| !version_matches(asked, &pin.version));
    let other_image = image.filter(|image| !pin.is_of(image));
    for (field, other, pinned) in [
        (FIELD, other_version, &pin.version),
        (IMAGE, other_image, &pin.image),
    ] {
        if let Some(other) = other {
            let problem = format!("is now {other}, but {PIN_FILE} pins {pinned}");
            let fix = if draft.is_installed() {
                "run `installer pin --from-cluster` to pin the running cluster's release"
            } else {
                "run `installer pin` again"
            };
            draft.error(field, problem, fix);
        }
    }
    if let Some(tagged) = pin.from.as_deref().and_then(|from| Tag::of(from).version)
        && !version_matches(tagged, &pin.version)
    {
        let problem = format!("is tagged as {tagged}, but contains {}", pin.version);
        draft.error_or_warning(
            is_image_from_config(draft, context),
            Lint::ReleaseMismatch,
            IMAGE,
            problem,
            "check what was mirrored under that tag",
        );
    }
    true
}

/// Returns the [`Release`] that `pin`, the content of `release.json`, describes.
fn pinned(pin: &Pin) -> Release {
    Release {
        version: pin.version.clone(),
        image: pin.image.clone(),
        architecture: Some(pin.architecture.clone()),
        is_pinned: true,
        ..Release::default()
    }
}

/// Returns the release to use when it is not taken from `release.json`.
///
/// Its version is the first of: `asked`, the tag of `image`, the version in the old `release.json`,
/// [`Context::last_release`], the version in the program's name and the default. Its image is
/// `image`, or else the official one for that version.
fn unpinned(
    draft: &mut Draft,
    context: &Context,
    asked: Option<&str>,
    image: Option<String>,
) -> Release {
    let tagged = image.as_deref().and_then(|image| Tag::of(image).version);
    let is_asked_by_config = version_variable(context).is_none();
    if let Some((asked, tagged)) = asked
        .zip(tagged)
        .filter(|(asked, tagged)| !version_matches(asked, tagged))
    {
        let problem = format!("is {asked}, but the release image's tag says {tagged}");
        draft.error_or_warning(
            is_image_from_config(draft, context) && is_asked_by_config,
            Lint::ReleaseMismatch,
            FIELD,
            problem,
            "make the two agree, or remove one of them",
        );
    }
    // An image in a variable overrides the config, so its tag overrides the config's version.
    let overriding = tagged.filter(|_| is_asked_by_config && context.release_image.is_some());
    let earlier = context.pin.as_ref().map(|pin| pin.version.as_str());
    let is_version = |text: &&str| Minor::of(text).is_some();
    let remembered = context.last_release.as_deref().filter(is_version);
    let in_name = context.program.release.as_deref().filter(is_version);
    // If only a minor version is asked for, the tag, the old pin or the name supplies the rest.
    let agrees = |version: &&str| asked.is_some_and(|asked| version_matches(asked, version));
    let refined = match tagged {
        Some(_) => tagged.filter(agrees),
        None => [earlier, in_name].into_iter().flatten().find(agrees),
    };
    let candidates = [
        overriding, refined, asked, tagged, earlier, remembered, in_name,
    ];
    let named = candidates.into_iter().flatten().next();
    let (version, is_default) = (full_version(named.unwrap_or(DEFAULT)), named.is_none());
    let is_version_from_name = named.is_some() && named == in_name;
    // A pin finds out what an image without a version is.
    let may_be_okd = |image: &str| is_okd_image(image) || context.is_pinning && tagged.is_none();
    if context.program.names_okd
        && !version.contains("okd")
        && !image.as_deref().is_some_and(may_be_okd)
    {
        not_okd(draft, named.filter(|named| Some(*named) != in_name));
    }
    let (image, architecture) = match image {
        Some(image) => (image, None),
        None => (
            published_image(&version, needed_architecture(draft, context)),
            Some(Architecture::Amd64.name()),
        ),
    };
    Release {
        architecture: Tag::of(&image)
            .architecture
            .or(architecture)
            .map(String::from),
        is_default,
        is_version_from_name,
        version,
        image,
        ..Release::default()
    }
}

/// Reports that the program's name says OKD while the release is OpenShift's. That is a warning if
/// something else has `named` that version, and otherwise an error.
fn not_okd(draft: &mut Draft, named: Option<&str>) {
    match named {
        Some(version) => {
            let problem = format!(
                "{version} is an OpenShift release, but the installer's file name says OKD"
            );
            let fix = "for OKD, write the full tag here, such as 4.21.0-okd-scos.11";
            draft.warn(Lint::ReleaseMismatch, FIELD, problem, fix);
        }
        None => {
            let problem = "is not set, and the installer's file name says OKD but does not name \
                           a release";
            let fix = "write the full tag here or in the file name, such as 4.21.0-okd-scos.11";
            draft.error(FIELD, problem, fix);
        }
    }
}

/// Returns the architecture of the release that the pools need, which is `multi` if they differ.
fn needed_architecture(draft: &Draft, context: &Context) -> &'static str {
    let of = |pool: &str| {
        draft
            .architecture(pool)
            .unwrap_or(context.program.architecture)
    };
    let control_plane = of("controlPlane");
    let is_mixed = draft.pools().iter().any(|pool| of(pool) != control_plane);
    if is_mixed {
        MULTI
    } else {
        control_plane.name()
    }
}
