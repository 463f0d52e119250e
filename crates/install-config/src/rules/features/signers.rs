//! Checks OpenShift's `pki.signerCertificates`, which chooses the type of the CAs' keys.

use crate::{
    draft::Draft,
    gates::{require_change, require_gate},
    release::minors::Change,
};

const SECTION: &str = "pki.signerCertificates";
const KEY: &str = "pki.signerCertificates.key";

/// Checks that the release has `pki.signerCertificates`, and that it describes one type of key that
/// can be generated.
pub(super) fn apply(draft: &mut Draft) {
    if !require_change(draft, SECTION, Change::SignerKeys) {
        return;
    }
    require_gate(draft, SECTION, "ConfigurablePKI");
    let algorithm = format!("{KEY}.algorithm");
    draft.require(&algorithm, "add algorithm: RSA or algorithm: ECDSA");
    let (parameter, example, other) = match draft.text(&algorithm).as_str() {
        "RSA" => ("rsa.keySize", "rsa: {keySize: 4096}", "ecdsa"),
        "ECDSA" => ("ecdsa.curve", "ecdsa: {curve: P384}", "rsa"),
        _ => return,
    };
    draft.require(&format!("{KEY}.{parameter}"), format!("add {example}"));
    draft.forbid(
        &format!("{KEY}.{other}"),
        "does not apply to the selected algorithm",
    );
    let size = format!("{KEY}.rsa.keySize");
    if draft.has(&size) && ![2048, 3072, 4096].contains(&draft.number(&size)) {
        let problem = "is not a supported key size";
        draft.error(&size, problem, "use 2048, 3072 or 4096, or ECDSA");
    }
}
