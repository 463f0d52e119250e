//! The PKI settings that `state/lock.json` records, called pins. The cluster's certificates depend
//! on them, so a run refuses a change to one unless `rotate` accepts it.

use crate::foundation::{plan::Plan, targets::Target};
use pki::folder;
use std::collections::BTreeMap;

/// The name under which `state/lock.json` records where the CAs come from: `pki.folder` or the
/// secrets file.
pub(super) const CA_SOURCE: &str = "the CAs' source";

/// Returns the name under which `state/lock.json` records one CA of `pki.folder`, to detect its
/// replacement. `stem` is the CA's path in that folder, without `.crt`.
pub(super) fn for_ca(stem: &str) -> String {
    format!("{stem}.crt in pki.folder")
}

/// Returns the PKI settings that must not change between runs, by name: the key algorithm, the CAs'
/// source, and each CA in `pki.folder`. The map is empty unless the run generates user-data for a
/// kubeadm control plane.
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
