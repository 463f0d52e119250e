//! Checks that the machines can pull OpenShift's published release, which needs a login or a mirror.

use super::will_bootstrap;
use crate::{
    distributions::openshift::mirror_sets::Mirrors,
    shared::checks::{RunResult, check_content},
};
use asset_graph::Diagnostic;
use install_config::Lint;

check_content!(release_login, if will_bootstrap);

/// Refuses OpenShift's release at quay.io if there is neither a login nor a mirror for it. That is
/// what a config for OKD looks like, if it relied on the binary to choose the release.
///
/// A mirror of the release image alone gets a warning, since only the image itself says for certain
/// where its components are.
fn release_login(result: &RunResult) -> Option<Diagnostic> {
    let config = &result.plan.config;
    let release = config.release.as_ref()?;
    let components = release.published_components()?;
    if !config.lacks_login_for(&components) {
        return None;
    }
    let mirrors = Mirrors::of_run(result);
    let diagnostic = if mirrors.has_digest_mirror(&components) {
        return None;
    } else if mirrors.source_of(&release.image).is_some() {
        Lint::NoReleaseLogin.warning(
            format!("has no login for {components}, which holds the release's components and has no mirror"),
            "list a mirror for that repository too",
        )
    } else {
        Lint::NoReleaseLogin.error(
            format!("has no login for quay.io, so no machine could pull OpenShift {}", release.version),
            "use your pull secret from console.redhat.com/openshift, or list your mirror in \
             imageDigestSources; for OKD, which needs no login, set release to one such as 4.21.0-okd-scos.11",
        )
    };
    Some(diagnostic.in_field("pullSecret"))
}
