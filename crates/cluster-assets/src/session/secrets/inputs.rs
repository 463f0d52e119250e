//! The warnings about how the config's secrets and the secrets file are stored.

use crate::foundation::plan::Plan;
use asset_graph::{Diagnostic, Store};
use install_config::{Lint, is_example_pull_secret};

/// The maximum number of config fields that get a warning for holding a secret inline.
const MAX_FIELDS_NAMED: usize = 4;
const PLAIN_SECRETS_FILE: &str = "state/secrets.json";

fn has_placeholder(plan: &Plan) -> bool {
    plan.config
        .pull_secret
        .as_deref()
        .is_some_and(is_example_pull_secret)
}

/// Returns `fields`, the paths of config fields with secrets, without `pullSecret` if that holds
/// only the examples' dummy value.
pub(in crate::session) fn real_fields(plan: &Plan, mut fields: Vec<String>) -> Vec<String> {
    fields.retain(|field| field != "pullSecret" || !has_placeholder(plan));
    fields
}

/// Returns warnings about an unencrypted copy of the secrets file, a dummy pull secret, and inline
/// secrets in a git work tree. `inline_fields` are the paths of the fields whose secret is written
/// in the config itself.
pub(in crate::session) fn warnings(
    plan: &Plan,
    store: &Store,
    inline_fields: &[String],
) -> Vec<Diagnostic> {
    let mut warnings = Vec::from_iter(plain_secrets_left(plan, store));
    if has_placeholder(plan) {
        let fix = if plan.config.is_okd() {
            "remove pullSecret, because OKD does not require one"
        } else {
            "to install a real cluster, get your pull secret from console.redhat.com/openshift"
        };
        let warning = Lint::PlaceholderPullSecret.warning("is the example's placeholder", fix);
        warnings.push(warning.in_field("pullSecret"));
    }
    if !inline_fields.is_empty() && plan.is_in_git() {
        for field in inline_fields.iter().take(MAX_FIELDS_NAMED) {
            let warning = Lint::InlineSecret.warning(
                "is a secret written inline, so git ignores this file unless the file is already tracked",
                "to commit the file, write \"{file://PATH}\" or \"{env://NAME}\" instead",
            );
            warnings.push(warning.in_field(field));
        }
    }
    warnings
}

/// Returns a warning if the secrets file is meant to be encrypted, but a plain-text version of it
/// is on the disk.
fn plain_secrets_left(plan: &Plan, store: &Store) -> Option<Diagnostic> {
    if store.encrypts_secrets() && store.has_plain_secrets() {
        let warning = Lint::PlainSecretsLeft.warning(
            "is not encrypted",
            "run `installer create` to encrypt the file before you commit it",
        );
        return Some(warning.in_file(store.secrets_path().display()));
    }
    let is_left = store.secrets_path().ends_with("state/secrets.sops.json")
        && plan.dir.join(PLAIN_SECRETS_FILE).is_file();
    let warning = Lint::PlainSecretsLeft.warning(
        "holds keys in plain text, and is not used because state/secrets.sops.json exists",
        "run `installer encrypt` to remove the file. If its content differs, an encrypted backup is kept",
    );
    is_left.then(|| warning.in_file(PLAIN_SECRETS_FILE))
}
