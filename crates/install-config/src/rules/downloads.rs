//! Makes sure that nodes can verify what they download from `kubernetes.packageURL`.

use crate::{config::node::Os, draft::Draft, lint::Lint, syntax::matches_pattern};

const URL: &str = "kubernetes.packageURL";
const FINGERPRINT: &str = "kubernetes.packageKeyFingerprint";
/// The fingerprint of the key that signs Kubernetes' own packages.
const KUBERNETES_KEY: &str = "DE15B14486CD377B9E876E1A234654DA9A296436";

/// Checks and normalizes `kubernetes.packageKeyFingerprint`. If `kubernetes.packageURL` is plain
/// http, the fingerprint defaults to that of Kubernetes' own signing key, and Flatcar and Windows
/// nodes that would download from it are an error, since their downloads are unsigned.
pub(super) fn apply(draft: &mut Draft) {
    if draft.has(FINGERPRINT) {
        // gpg prints it in groups of four.
        draft.set(
            FINGERPRINT,
            draft.text(FINGERPRINT).replace(' ', "").to_uppercase(),
        );
        draft.check(
            FINGERPRINT,
            |text| matches_pattern!(text, "[0-9A-F]{40}"),
            "is not a key's fingerprint",
            "write the 40 hexadecimal digits that `gpg --show-keys Release.key` prints",
        );
    }
    if !draft.text(URL).to_lowercase().starts_with("http:") {
        return;
    }
    draft.fill(FINGERPRINT, KUBERNETES_KEY);
    for owner in draft.node_owners() {
        let is_preinstalled = draft.is_true(&format!("{owner}.node.preinstalled"));
        if !is_preinstalled && let Some(os @ (Os::Flatcar | Os::Windows)) = draft.os(&owner) {
            draft.allowable_error(
                Lint::UncheckedDownload,
                URL,
                format!("uses plain http, so an attacker on the network could replace both the \
                         software that {owner} ({os}) runs as root and its checksum"),
                "use https, with the mirror's CA in additionalTrustBundle; or give that pool an OS whose packages are signed",
            );
        }
    }
}
