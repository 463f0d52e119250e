//! Checks that the machines can pull the release image and its components, from quay.io or a mirror.

use super::will_bootstrap;
use crate::{
    distributions::openshift::mirror_sets::Mirrors,
    shared::checks::{RunResult, check_content},
};
use asset_graph::Diagnostic;
use install_config::{Lint, Release, image_name::repository};

/// Repositories of release images. A mirror of one shows that the user means to mirror the release,
/// even if it is not the release's own. The last is where OKD used to be published.
const RELEASE_REPOSITORIES: [&str; 3] = [
    "quay.io/openshift-release-dev/ocp-release",
    "quay.io/okd/scos-release",
    "quay.io/openshift/okd",
];

check_content!(release_login, if will_bootstrap);

/// Refuses OpenShift's published release if its components have neither a login nor a mirror. Warns
/// if only a part of the release, or only another release, comes from the user's own registry.
fn release_login(result: &RunResult) -> Option<Diagnostic> {
    let config = &result.plan.config;
    let release = config.release.as_ref()?;
    let (image, components) = (repository(&release.image), release.components());
    let mirrors = Mirrors::of_run(result);
    let is_any_listed = [image, &components]
        .iter()
        .any(|name| mirrors.source_of(name).is_some());
    let is_out_of_reach = !release.is_okd
        && config.lacks_login_for(&components)
        && !mirrors.has_digest_mirror(&components);
    if !release.is_published() && release.is_okd {
        let is_partial =
            mirrors.source_of(image).is_some() && !mirrors.has_digest_mirror(&components);
        return is_partial.then(|| not_mirrored("the release image", &components));
    } else if !release.is_published() {
        // Only the image itself says where the components of a custom release are.
        return (is_out_of_reach && mirrors.source_of(image).is_none()).then(|| {
            let problem = format!(
                "has no credentials for {components}, and no mirror is configured for it. If \
                 {image} is a copy of a published release, its component images are in that \
                 repository"
            );
            Lint::IncompleteMirror
                .warning(problem, add_mirror(&components))
                .in_field("pullSecret")
        });
    }
    if is_out_of_reach {
        return Some(no_login(release, is_any_listed).in_field("pullSecret"));
    }
    let names = [image, &components];
    let missing = names
        .into_iter()
        .find(|name| !mirrors.has_digest_mirror(name));
    if is_any_listed {
        return Some(not_mirrored("part of the release", missing?));
    }
    let mut others = RELEASE_REPOSITORIES.into_iter();
    let other = others.find(|name| mirrors.source_of(name).is_some())?;
    Some(not_mirrored(other, missing?))
}

/// Returns the warning that the repository `missing` has no mirror, although `mirrored` has one.
fn not_mirrored(mirrored: &str, missing: &str) -> Diagnostic {
    let problem = format!(
        "{mirrored} has a mirror, but no mirror serves {missing} by digest, so the machines need \
         access to quay.io"
    );
    let warning = Lint::IncompleteMirror.warning(problem, add_mirror(missing));
    warning.in_field("release")
}

/// Returns the error for components that no machine can pull. With no mirror of any part, the
/// config may be one for OKD that relied on the binary to choose the release.
fn no_login(release: &Release, is_partly_mirrored: bool) -> Diagnostic {
    let (version, components) = (&release.version, release.components());
    if is_partly_mirrored && release.is_version_unknown() {
        return Lint::NoReleaseLogin.error(
            format!(
                "has no credentials for quay.io, and no mirror serves {components}, which \
                 contains the component images of OpenShift {}",
                release.major()
            ),
            format!(
                "the version cannot be determined from the release image's name, so set `release` \
                 or run `installer pin`; or {}",
                add_mirror(&components)
            ),
        );
    } else if is_partly_mirrored {
        return Lint::NoReleaseLogin.error(
            format!(
                "has no credentials for quay.io, and no mirror serves the component images of \
                 OpenShift {version} by digest"
            ),
            add_mirror(&components),
        );
    }
    Lint::NoReleaseLogin.error(
        format!("has no credentials for quay.io, so no machine could pull OpenShift {version}"),
        format!(
            "use your pull secret from console.redhat.com/openshift, or list your mirror of \
             {components} in imageDigestSources. For OKD, which needs no credentials, set \
             `release` to a version such as 4.21.0-okd-scos.11"
        ),
    )
}

fn add_mirror(repository: &str) -> String {
    format!("list a mirror of {repository} in imageDigestSources or in an ImageDigestMirrorSet")
}
