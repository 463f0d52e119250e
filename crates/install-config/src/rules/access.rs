//! Checks the pull secret, the SSH keys, and FIPS mode, which restricts the keys.

mod ssh_keys;

use crate::{config::pull_secret, context::Context, draft::Draft, lint::Lint, syntax};
use base64::{
    Engine, alphabet,
    engine::{GeneralPurpose, general_purpose::PAD},
};
use serde_json::{Map, Value};

/// Checks and normalizes `pullSecret`, and checks `sshKey`. `fips: true` is an error unless
/// [`Context::allow_fips`] is set, in which case the config gets the annotation
/// `hostcrypt-check-bypassed`.
pub(super) fn apply(draft: &mut Draft, context: &Context) {
    if draft.release.is_okd {
        draft.fill("pullSecret", pull_secret::FOR_OKD);
    } else if draft.is_openshift() {
        draft.require(
            "pullSecret",
            "add pullSecret: \"{file://pull-secret.json}\", with the file from \
             console.redhat.com/openshift; or set `release` to an OKD release, which needs no \
             pull secret",
        );
    }
    if draft.has("pullSecret") {
        match parse_pull_secret(&draft.text("pullSecret")) {
            Ok(secret) => {
                logins(draft, &secret);
                ipv6_registries(draft, &secret);
                draft.set("pullSecret", secret.to_string());
            }
            Err(problem) => draft.error(
                "pullSecret",
                draft.with_source_file("pullSecret", problem),
                r#"use the complete JSON, with straight double quotes: {"auths":{"REGISTRY":{"auth":"..."}}}"#,
            ),
        }
    }
    let is_fips = draft.is_true("fips");
    if draft.has("sshKey") {
        ssh_keys::apply(draft, is_fips);
    }
    if is_fips && context.allow_fips {
        let key = "install.openshift.io/hostcrypt-check-bypassed";
        draft.set_key("metadata.annotations", key, "true");
    } else if is_fips {
        let fix = "remove it, or set OPENSHIFT_INSTALL_SKIP_HOSTCRYPT_VALIDATION=1 to use such \
                   keys anyway";
        draft.error(
            "fips",
            "is rejected, because this installer does not generate keys with a FIPS-validated \
             module",
            fix,
        );
    }
}

/// Parses the pull secret's JSON, or returns the problem as text for an error message. Line breaks,
/// and spaces in registry names and `auth` values, are removed, since wrapping a long line can
/// insert them.
fn parse_pull_secret(text: &str) -> Result<Value, String> {
    let text = syntax::with_plain_spaces(text);
    let unfolded: String = text.lines().map(str::trim).collect();
    let mut secret: Value = serde_json::from_str(&unfolded).map_err(|error| {
        let cause = if unfolded.starts_with('\'') {
            ", because it is enclosed in single quotes"
        } else if unfolded.contains(syntax::CURLY_QUOTES) {
            ", because it has curly quotes"
        } else {
            ""
        };
        format!("is not valid JSON at character {}{cause}", error.column())
    })?;
    let Some(auths) = secret
        .get_mut("auths")
        .and_then(Value::as_object_mut)
        .filter(|auths| !auths.is_empty())
    else {
        return Err("has no registry under \"auths\"".into());
    };
    *auths = std::mem::take(auths)
        .into_iter()
        .map(|(registry, entry)| (registry.replace(' ', ""), entry))
        .collect::<Map<_, _>>();
    for (registry, entry) in auths {
        let has_store = entry.get("credsStore").is_some();
        if let Some(Value::String(auth)) = entry.get_mut("auth") {
            *auth = auth.replace(' ', "");
        } else if !has_store {
            return Err(format!(
                "has neither \"auth\" nor \"credsStore\" for {registry}"
            ));
        }
    }
    Ok(secret)
}

/// Reports each registry whose `auth` is not USER:PASSWORD in base64.
fn logins(draft: &mut Draft, secret: &Value) {
    // Go's decoder, which the cluster's programs use, ignores the unused bits at the end.
    let base64 = GeneralPurpose::new(
        &alphabet::STANDARD,
        PAD.with_decode_allow_trailing_bits(true),
    );
    let is_login = |auth: &str| base64.decode(auth).is_ok_and(|login| login.contains(&b':'));
    for (registry, entry) in secret["auths"].as_object().into_iter().flatten() {
        if entry["auth"]
            .as_str()
            .is_some_and(|auth| !auth.is_empty() && !is_login(auth))
        {
            let problem = format!("its auth for {registry} is not USER:PASSWORD in base64");
            let fix =
                "write what `printf %s USER:PASSWORD | base64` prints; OKD needs no pullSecret";
            draft.allowable_error(Lint::UnusablePullSecret, "pullSecret", problem, fix);
        }
    }
}

/// Reports a login for a registry at an IPv6 address. containerd 1 cannot parse a table's header
/// with a bracket in it, so it would not start. OpenShift has CRI-O instead.
fn ipv6_registries(draft: &mut Draft, secret: &Value) {
    let mut registries = secret["auths"].as_object().into_iter().flat_map(Map::keys);
    if !draft.is_openshift() && registries.any(|registry| registry.contains(']')) {
        draft.error_or_warning(
            !draft.is_installed(),
            Lint::InvalidUserData,
            "pullSecret",
            "has credentials for an IPv6 address, which makes containerd 1 fail to read its \
             config",
            "give the registry a host name, or allow this if every node has containerd 2",
        );
    }
}
