//! The key that signs bound service-account tokens, which a cluster exchanges for short-lived cloud
//! credentials.
//!
//! Users make the key with `ccoctl` and copy it into `tls/`. git ignores that folder, so a copy is
//! saved in the secrets file, and a clone of the repository gives the cluster the same key.

use crate::{
    foundation::{inputs::Preloaded, plan::Plan},
    shared::checks::{RunResult, check, check_content},
};
use asset_graph::{Asset, Diagnostic, Error, Kind, Result};
use install_config::{CredentialsMode, Distribution, Lint, PlatformName};
use pki::Key;
use std::io::ErrorKind;

/// The name of the token signing key in the secrets file, and of its `.key` and `.pub` files on the
/// bootstrap host.
pub(crate) const NAME: &str = "bound-service-account-signing-key";
/// The file in the install directory where the user puts the key that signs bound service-account
/// tokens.
pub(crate) const PATH: &str = "tls/bound-service-account-signing-key.key";

/// The asset that copies the user's service-account signing key from [`PATH`] into the secrets
/// file. Its output is `None` if the user has provided no key. A different key at that path
/// replaces the saved copy, but deleting the file does not remove the copy.
#[derive(Hash)]
pub(crate) struct BoundKey;

impl Asset for BoundKey {
    type Plan = Plan;
    type Output = Option<Key>;
    type Parents = Preloaded<Option<Key>>;
    const KIND: Kind<Option<Key>> = Kind::RENEWABLE;

    fn name(&self) -> String {
        NAME.into()
    }

    fn parents(&self, plan: &Plan) -> Self::Parents {
        Preloaded::new(PATH, read(plan))
    }

    fn generate(&self, on_disk: &Option<Key>) -> Result<Option<Key>> {
        Ok(on_disk.clone())
    }

    fn renewal(&self, stored: &Option<Key>, on_disk: &Option<Key>) -> Option<String> {
        let is_different =
            stored.as_ref().map(Key::public_pem) != Some(on_disk.as_ref()?.public_pem());
        is_different.then(|| format!("{PATH} contains a different key"))
    }
}

/// Reads the user's service-account signing key from [`PATH`], or returns `None` if that file does
/// not exist.
fn read(plan: &Plan) -> Result<Option<Key>> {
    let path = plan.dir.join(PATH);
    let bytes = match yaml::read_file(&path) {
        Ok(bytes) => bytes,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(Error::unreadable(&path, error)),
    };
    Key::from_pem(&bytes).map(Some).map_err(|error| {
        let diagnostic = Diagnostic::error(&error, "copy the private key that ccoctl created");
        diagnostic.in_file(path.display()).caused_by(error).into()
    })
}

check!(key_from_secrets);

/// Warns if the service-account signing key is missing from `tls/`, so that the cluster gets the
/// copy saved in the secrets file.
fn key_from_secrets(RunResult { plan, outcome, .. }: &RunResult) -> Option<Diagnostic> {
    outcome.identity().find(|(name, _)| *name == NAME)?;
    if plan.dir.join(PATH).exists() {
        return None;
    }
    let fix = format!("to stop using this key, run `installer rotate {NAME}`");
    let warning = Lint::KeyFromSecrets.warning(
        "is missing, so the copy in the cluster secrets is used",
        fix,
    );
    Some(warning.in_file(PATH))
}

check_content!(issuer_without_key, if may_lack_key);

/// Returns whether the run is for a new OpenShift cluster, and the user's key is known to be absent
/// from its folder.
fn may_lack_key(plan: &Plan) -> bool {
    plan.generates_for(Distribution::Openshift)
        && !plan.config.is_installed()
        && !plan.lacks_secrets
        && !plan.dir.join(PATH).exists()
}

/// Reports a manifest that sets `serviceAccountIssuer`, if the user has provided no key to sign the
/// tokens. `ccoctl` writes the issuer into `manifests/` and the key into `tls/`, and users often
/// copy only `manifests/`.
///
/// It is an error once Ignition files are written for a cluster whose operators log in to the cloud
/// with those tokens. Elsewhere the issuer may be meant for the cluster's own key.
fn issuer_without_key(result: &RunResult) -> Option<Diagnostic> {
    let RunResult { plan, outcome, .. } = result;
    if outcome.identity().any(|(name, _)| name == NAME) {
        return None;
    }
    let manifest = result.all_objects().find(|manifest| {
        let issuer = manifest.value["spec"]["serviceAccountIssuer"].as_str();
        manifest.id.kind == "Authentication" && issuer.is_some_and(|issuer| !issuer.is_empty())
    })?;
    let error = manifest.error_at(
        Lint::BoundKeyMissing,
        "/spec/serviceAccountIssuer",
        format!("sets a serviceAccountIssuer, but {PATH} is missing"),
        "copy the tls/ directory that ccoctl created into the install directory",
    );
    let clouds = [PlatformName::Aws, PlatformName::Azure, PlatformName::Gcp];
    let needs_key = plan.config.credentials_mode == Some(CredentialsMode::Manual)
        && clouds.contains(&plan.config.platform.name);
    if needs_key && plan.targets.has_boot_files() {
        return Some(error);
    }
    Some(error.into_warning(Lint::BoundKeyMissing.name()))
}
