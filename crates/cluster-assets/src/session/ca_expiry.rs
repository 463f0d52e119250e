//! Tracks when the CAs that a cluster was created with expire.
//!
//! A rerun renews a CA in the generated files, but not on any running node. So `state/lock.json`
//! keeps the earliest expiry date until the user says, with `rotate`, that the CAs were replaced.

use crate::{
    foundation::plan::Plan,
    shared::checks::{RunResult, check},
};
use asset_graph::{Diagnostic, Outcome, Rotate};
use install_config::Lint;
use jiff::{SignedDuration, Timestamp};
use pki::Details;
use serde_json::Value;

/// The secrets-file entries of the CA certificates that nodes keep for the cluster's whole life.
const CERTIFICATES: [&str; 4] = ["ca.crt", "etcd-ca.crt", "front-proxy-ca.crt", "root-ca.crt"];
/// How long before a CA expires the warnings start.
pub(super) const WARNING_PERIOD: SignedDuration = SignedDuration::from_hours(183 * 24);

/// Returns the CA expiry to save in `state/lock.json`: the earliest of the current CAs' and the one
/// saved before, which is dropped if `rotate` replaces a CA. `None` until a run generates files for
/// machines to boot from.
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
    let is_ca = |name: &String| {
        let stem = name.split('.').next();
        CERTIFICATES.iter().any(|ca| ca.split('.').next() == stem)
    };
    let are_replaced = match rotate {
        Rotate::Nothing => false,
        Rotate::Named(names) => names.iter().any(is_ca),
        Rotate::All => true,
    };
    current
        .into_iter()
        .chain(plan.ca_expiry.filter(|_| !are_replaced))
        .min()
}

/// Returns the earliest expiry among the cluster's CA certificates, or `None` if there are none.
/// `identity` yields the name and value of each entry of the secrets file.
pub(super) fn first_in<'a>(
    identity: impl Iterator<Item = (&'a str, &'a Value)>,
) -> Option<Timestamp> {
    let pems = identity
        .filter(|(name, _)| CERTIFICATES.contains(name))
        .filter_map(|(_, pem)| pem.as_str());
    pems.flat_map(|pem| Details::all_in(pem.as_bytes()))
        .map(|details| details.not_after)
        .min()
}

check!(ca_expires_soon);

/// Warns if a CA of the running cluster has expired, or will within [`WARNING_PERIOD`]. After
/// `pin --from-cluster`, the recorded CAs are checked instead.
fn ca_expires_soon(RunResult { plan, .. }: &RunResult) -> Option<Diagnostic> {
    let expiry = plan
        .running_ca_expiry()
        .filter(|_| plan.cluster_pin().is_none())
        .filter(|expiry| expiry.duration_since(plan.now) < WARNING_PERIOD)?;
    Some(Lint::CaExpiring.warning(
        format!("the cluster's original CA is valid only until {expiry}"),
        "renew the CA in the cluster with your distribution's procedure, then see \"Replacing a \
         CA\" in the manual's page on security",
    ))
}
