//! The pins: PKI settings that the lock records and that must not change by accident, since the
//! cluster's certificates depend on them. `rotate` accepts a change.

use crate::foundation::{plan::Plan, targets::Target};
use pki::folder;
use std::collections::BTreeMap;

/// The name of the pin that says where the CAs come from.
pub(super) const CA_SOURCE: &str = "the CAs' source";

/// Returns the name of the pin for one CA in `pki.folder`. `stem` is its path without `.crt`.
pub(super) fn for_ca(stem: &str) -> String {
    format!("{stem}.crt in pki.folder")
}

/// Returns a plan's pins, by name. Only the user-data of a kubeadm control plane has any.
pub(super) fn of(plan: &Plan) -> BTreeMap<String, String> {
    if !plan.creates_kubeadm_cluster() || !plan.targets.contains(Target::UserData) {
        return BTreeMap::new();
    }
    let source = match plan.pki_folder() {
        Some(_) => "pki.folder",
        None => "the secrets file",
    };
    let mut pins = BTreeMap::from([
        (
            "pki.keyAlgorithm".into(),
            plan.config.key_algorithm().to_string(),
        ),
        (CA_SOURCE.into(), source.into()),
    ]);
    let Some(Ok(checked)) = plan.checked_pki() else {
        return pins;
    };
    for ((_, stem), (certificate, _)) in folder::AUTHORITIES.iter().zip(&checked.pki.authorities) {
        // A CA that is renewed with the same name and key is the same CA.
        if let Ok(details) = certificate.details() {
            let value = format!("{}, key {}", details.subject, &details.key_hash[..32]);
            pins.insert(for_ca(stem), value);
        }
    }
    pins
}
