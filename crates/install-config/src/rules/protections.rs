//! Fills in the protections that are on by default: the encryption of Secrets, the blocking of the
//! metadata service, and the expiry of bootstrap tokens.

use crate::{
    config::{Distribution, node::Os},
    context::Defaults,
    draft::Draft,
    lint::Lint,
};
use jiff::SignedDuration;

/// The metadata service's IPv4 address on every cloud, and its IPv6 addresses on EC2 and GCE.
const METADATA_ADDRESSES: [&str; 3] = ["169.254.169.254", "fd00:ec2::254", "fd20:ce::254"];
const TOKEN_TTL: &str = "kubernetes.bootstrapTokenTTL";
const LONGEST_TOKEN_TTL: SignedDuration = SignedDuration::from_hours(87_600);

/// Fills in the security settings that are on by default: for kubeadm, the encryption of Secrets
/// and the blocking of the metadata service, and for AKS, the expiry of bootstrap tokens.
/// `defaults` has what earlier runs recorded.
pub(super) fn apply(draft: &mut Draft, distribution: Distribution, defaults: Defaults) {
    if draft.creates_kubeadm_cluster() {
        encryption(draft, defaults);
    }
    match distribution {
        Distribution::Kubernetes => metadata_filter(draft, defaults),
        Distribution::Aks => token_ttl(draft, defaults),
        Distribution::Openshift | Distribution::Eks => {}
    }
}

/// Fills in `kubernetes.encryptSecrets` with what earlier runs recorded, or else with `true` unless
/// the cluster is installed already. For an installed cluster with `pki.folder` and no such record,
/// the value cannot be guessed, so leaving it out is an error.
fn encryption(draft: &mut Draft, defaults: Defaults) {
    const FIELD: &str = "kubernetes.encryptSecrets";
    let is_new = !draft.is_true("installed");
    if !is_new && defaults.encrypt_secrets.is_none() && draft.has("pki.folder") && !draft.has(FIELD)
    {
        draft.allowable_error(
            Lint::InstalledWithoutIdentity,
            "installed",
            "is set, but the install directory has no record of whether the cluster encrypts its \
             Secrets, and no encryption key",
            "restore state/, or pass the secrets file with --secrets; if the cluster was created \
             without this installer's encryption, set kubernetes.encryptSecrets to false",
        );
    }
    draft.fill(FIELD, defaults.encrypt_secrets.unwrap_or(is_new));
}

/// Fills in `node.blockedMetadataAddresses` on Linux nodes, to keep pods from the cloud's metadata
/// service. In an install directory from before version 0.2.0, only the control plane gets this
/// default, since its user-data holds the CAs' keys.
fn metadata_filter(draft: &mut Draft, defaults: Defaults) {
    for owner in draft.node_owners() {
        let path = format!("{owner}.node.blockedMetadataAddresses");
        if draft.os(&owner) == Some(Os::Windows) {
            draft.forbid(&path, "does not apply to windows");
        } else if draft.get(&path).is_null()
            && (owner.starts_with("controlPlane") || !defaults.is_before_0_2)
        {
            draft.fill(&path, METADATA_ADDRESSES);
        }
    }
}

/// Checks `kubernetes.bootstrapTokenTTL`, the lifetime of AKS's bootstrap tokens. It defaults to 24
/// hours, or to no expiry in an install directory from before version 0.2.0.
fn token_ttl(draft: &mut Draft, defaults: Defaults) {
    draft.fill(TOKEN_TTL, if defaults.is_before_0_2 { "0" } else { "24h" });
    if draft.text(TOKEN_TTL) == "0" {
        draft.set(TOKEN_TTL, "0s");
    }
    let range = SignedDuration::from_mins(1)..=LONGEST_TOKEN_TTL;
    draft.check(
        TOKEN_TTL,
        |text| {
            text.parse()
                .is_ok_and(|ttl: SignedDuration| ttl.is_zero() || range.contains(&ttl))
        },
        "is not a duration between one minute and ten years",
        "write a duration such as 90m or 720h, or 0 for a token that never expires",
    );
}
