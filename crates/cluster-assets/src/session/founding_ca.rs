//! When the CAs that a cluster was founded with expire. A rerun renews a CA in the files, and in no
//! running node, so the lock keeps the earliest date until the user says that the CAs were replaced.

use super::history::{CA_EXPIRY, Facts};
use crate::foundation::plan::Plan;
use asset_graph::{Diagnostic, Outcome, Rotate, Store};
use install_config::Lint;
use jiff::{SignedDuration, Timestamp};
use pki::Details;
use serde_json::Value;

/// The certificates in the identity that nodes keep for the cluster's whole life.
const CERTIFICATES: [&str; 4] = ["ca.crt", "etcd-ca.crt", "front-proxy-ca.crt", "root-ca.crt"];
const WARNING_PERIOD: SignedDuration = SignedDuration::from_hours(183 * 24);

/// What is known before a run. A lock of version 0.1 has no date, so the identity's counts too.
pub(super) fn recall(plan: &Plan, store: &Store, last: &Facts) -> Option<Timestamp> {
    if plan.config.denies_being_installed() {
        return None;
    }
    let remembered = last.get(CA_EXPIRY).and_then(|text| text.parse().ok());
    remembered.or_else(|| first_in(store.identity()).filter(|_| plan.pki_folder().is_none()))
}

/// The date for the lock, once there are files that a cluster can be founded from.
pub(super) fn after_run(plan: &Plan, outcome: &Outcome, rotate: &Rotate) -> Option<Timestamp> {
    if !plan.targets.has_boot_files() {
        return None;
    }
    let current = match plan.pki_if_read() {
        Some(folder) => {
            let authorities = folder.pki.authorities.iter();
            authorities
                .filter_map(|(certificate, _)| Some(certificate.details().ok()?.not_after))
                .min()
        }
        None => first_in(outcome.identity()),
    };
    let is_authority = |name: &String| {
        CERTIFICATES
            .iter()
            .any(|own| own.split('.').next() == name.split('.').next())
    };
    let are_replaced = match rotate {
        Rotate::Nothing => false,
        Rotate::Named(names) => names.iter().any(is_authority),
        Rotate::All => true,
    };
    current
        .into_iter()
        .chain(plan.ca_expiry.filter(|_| !are_replaced))
        .min()
}

fn first_in<'a>(identity: impl Iterator<Item = (&'a str, &'a Value)>) -> Option<Timestamp> {
    let pems = identity
        .filter(|(name, _)| CERTIFICATES.contains(name))
        .filter_map(|(_, pem)| pem.as_str());
    pems.flat_map(|pem| Details::all_in(pem.as_bytes()))
        .map(|details| details.not_after)
        .min()
}

pub(super) fn warning(plan: &Plan) -> Option<Diagnostic> {
    let expiry = plan
        .founding_ca_expiry()
        .filter(|expiry| expiry.duration_since(plan.now) < WARNING_PERIOD)?;
    Some(Lint::CaExpiring.warning(
        format!("the CA that the cluster was founded with is valid only until {expiry}"),
        "renew it in the cluster, by the distribution's own procedure; then see \"Replacing a CA\" in the manual's page on security",
    ))
}
