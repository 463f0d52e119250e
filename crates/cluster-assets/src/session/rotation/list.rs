//! Lists the cluster secrets that can be rotated, with the expiry of their certificates.

use super::{is_fixed, rotatable_names};
use crate::{
    distributions::kubernetes::authorities, foundation::identity::public_identity,
    session::open::Session,
};
use asset_graph::Result;
use jiff::Timestamp;
use pki::Certificate;
use serde::Deserialize;

/// A cluster secret that `rotate` can replace.
pub struct Rotatable {
    /// The name to give to `rotate`, such as `root-ca`.
    pub name: String,
    /// What the secret is.
    pub kind: SecretKind,
    /// When the secret's certificate expires. It is `None` if there is no stored certificate.
    pub expires: Option<Timestamp>,
    /// Whether `rotate` rejects the name because the running cluster depends on the secret.
    pub is_locked: bool,
}

/// What a cluster secret is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SecretKind {
    /// A certificate authority, with its key.
    Ca,
    /// A certificate authority that the user keeps in `pki.folder`.
    CaInFolder,
    /// A client or server certificate, with its key.
    Certificate,
    /// A key that has no certificate.
    Key,
    /// A password.
    Password,
    /// A token with which nodes join.
    Token,
    /// An ID of the cluster, which is not secret.
    Id,
}

impl Session<'_> {
    /// Returns the secrets that `rotate` accepts in this directory, sorted by name.
    pub fn rotatable(&self) -> Result<Vec<Rotatable>> {
        let graph = self.plan.graph()?;
        let stored = rotatable_names(&graph).map(|name| {
            let asset = format!("{name}.crt");
            let entry = self.store.identity().find(|(entry, _)| *entry == asset);
            let certificate = entry.and_then(|(_, entry)| Certificate::deserialize(entry).ok());
            Rotatable {
                name: name.into(),
                kind: kind(name, graph.identity().any(|known| known == asset)),
                expires: certificate.as_ref().and_then(expiry),
                is_locked: self.plan.has_running_cluster() && is_fixed(name),
            }
        });
        let mut secrets = Vec::from_iter(stored);
        if let Some(Ok(folder)) = self.plan.checked_pki() {
            let named = authorities::keys_by_name(&folder.pki).zip(&folder.pki.authorities);
            secrets.extend(named.map(|((name, _), (certificate, _))| Rotatable {
                name: name.into(),
                kind: SecretKind::CaInFolder,
                expires: expiry(certificate),
                is_locked: false,
            }));
        }
        secrets.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(secrets)
    }
}

fn expiry(certificate: &Certificate) -> Option<Timestamp> {
    Some(certificate.details().ok()?.not_after)
}

/// Returns a secret's kind. It goes by the last word of the name, so that the kind is known before
/// the secret is generated.
fn kind(name: &str, has_certificate: bool) -> SecretKind {
    match name.rsplit('-').next() {
        Some("ca" | "signer") if has_certificate => SecretKind::Ca,
        _ if has_certificate => SecretKind::Certificate,
        _ if public_identity().iter().any(|id| id == name) => SecretKind::Id,
        Some("password") => SecretKind::Password,
        Some("token") => SecretKind::Token,
        _ => SecretKind::Key,
    }
}
