//! Checks the cluster's name and domain, the warning names in `allow`, and whether the cluster
//! faces the internet.

use crate::{
    config::openshift::{Publish, Scope},
    draft::Draft,
    fields::did_you_mean,
    lint::Lint,
    platform::common::interface::{NameRule, PlatformRules},
    syntax::{self, NAME_FIX},
};

const NAME: &str = "metadata.name";

/// Checks the config's top-level fields `apiVersion`, `allow`, `metadata.name`, `baseDomain`,
/// `infraID` and `releaseImage`. On OpenShift it also fills in and checks `publish`.
pub(super) fn apply(draft: &mut Draft, platform: &dyn PlatformRules) {
    draft.require("apiVersion", "add apiVersion: v1");
    draft.set("apiVersion", "v1");
    allowed_lints(draft);
    name(draft, platform);
    base_domain(draft);
    draft.check("infraID", syntax::is_label, "is not a DNS label", NAME_FIX);
    draft.check(
        "releaseImage",
        syntax::is_image,
        "is not an image reference",
        "write REGISTRY/REPOSITORY:TAG, or @DIGEST",
    );
    if draft.is_openshift() {
        publishing(draft, platform);
    }
}

/// Warns about each item of the config's `allow` that is not the name of a [`Lint`]. It is not an
/// error, since a newer version of this program may know the name.
fn allowed_lints(draft: &mut Draft) {
    for entry in draft.items("allow") {
        let name = draft.text(&entry);
        if draft.has_error(&entry) || Lint::find(&name).is_some() {
            continue;
        }
        let fix =
            did_you_mean(&name, Lint::ALL.iter().map(|lint| lint.name())).unwrap_or_else(|| {
                "remove it, or use the name that a warning shows in brackets".into()
            });
        draft.warn(
            Lint::UnknownLint,
            &entry,
            "is not the name of a warning",
            fix,
        );
    }
}

/// Checks that the cluster's name is a DNS name of at most 54 characters, and on OpenShift that it
/// meets the platform's [`NameRule`].
fn name(draft: &mut Draft, platform: &dyn PlatformRules) {
    draft.require(NAME, "add the cluster's name: metadata: {name: demo}");
    draft.check(NAME, syntax::is_subdomain, "is not a DNS name", NAME_FIX);
    draft.check(
        NAME,
        |name| name.len() <= 54,
        "is longer than 54 characters",
        "shorten it",
    );
    if !draft.is_openshift() {
        return;
    }
    let on_platform = format!("on platform {}", platform.name());
    match platform.support().names {
        NameRule::Any => {}
        NameRule::NoDot => draft.check(
            NAME,
            |name| !name.contains('.'),
            format!("must not contain a dot {on_platform}"),
            NAME_FIX,
        ),
        NameRule::LetterFirst => {
            draft.check(
                NAME,
                |name| name.starts_with(|c: char| c.is_ascii_alphabetic()),
                format!("must start with a letter {on_platform}"),
                "start the name with a letter",
            );
        }
    }
}

/// Checks that `baseDomain` is a DNS domain and not too long. It is required on OpenShift, and for
/// a new kubeadm cluster with neither `kubernetes.endpoint` nor `kubernetes.vip`.
fn base_domain(draft: &mut Draft) {
    // A value that could not be read has an error of its own.
    let has_endpoint = ["kubernetes.endpoint", "kubernetes.vip"]
        .iter()
        .any(|path| draft.has(path) || draft.has_error(path));
    if draft.is_openshift() {
        draft.require(
            "baseDomain",
            "add the cluster's parent DNS domain: baseDomain: example.com",
        );
    } else if draft.creates_kubeadm_cluster() && !has_endpoint {
        draft.require(
            "baseDomain",
            "add baseDomain: example.com, or set kubernetes.endpoint or kubernetes.vip",
        );
    }
    draft.check(
        "baseDomain",
        syntax::is_domain,
        "is not a DNS domain",
        format!("in each part, {NAME_FIX}"),
    );
    if !draft.has_error("baseDomain") {
        let name_length = draft.text(NAME).len();
        draft.check(
            "baseDomain",
            |domain| name_length + 1 + domain.trim_end_matches('.').len() <= 253,
            "is longer than 253 characters when combined with metadata.name",
            "shorten baseDomain or metadata.name",
        );
        draft.check(
            "baseDomain",
            |domain| domain.split('.').all(|part| part.len() <= 63),
            "has a part that is longer than the 63 characters that DNS allows",
            "shorten it",
        );
    }
    if draft.is_openshift() && !draft.is_installed() && !draft.has_error("baseDomain") {
        draft.check(
            "baseDomain",
            |domain| !syntax::matches_pattern!(domain, r"(.*\.)?[0-9]+\.?"),
            "ends in a number, so the cluster's names would be mistaken for IP addresses",
            "write a DNS domain, such as example.com",
        );
    }
    let domain = format!(".{}.{}", draft.text(NAME), draft.text("baseDomain"));
    let is_internal = domain.trim_end_matches('.').ends_with(".cluster.local");
    if is_internal && draft.is_openshift() && !draft.is_installed() {
        draft.error(
            "baseDomain",
            "puts the cluster's names under cluster.local, where pods can resolve only services",
            "choose another domain",
        );
    }
}

/// Fills in and checks `publish` and `operatorPublishingStrategy`, which say whether OpenShift's
/// API and ingress face the internet.
fn publishing(draft: &mut Draft, platform: &dyn PlatformRules) {
    const STRATEGY: &str = "operatorPublishingStrategy";
    draft.fill("publish", Publish::External.name());
    draft.check_choice(
        "publish",
        |publish| publish == Publish::External || platform.support().publish.contains(&publish),
        format!("is not supported on platform {}", platform.name()),
        "use External",
    );
    if draft.parsed("publish") != Some(Publish::Mixed) {
        return draft.forbid(STRATEGY, "applies only with publish: Mixed");
    }
    draft.require(STRATEGY, "set apiserver or ingress to Internal");
    let parts = ["apiserver", "ingress"].map(|part| format!("{STRATEGY}.{part}"));
    for part in &parts {
        draft.fill(part, Scope::External.name());
    }
    if parts
        .iter()
        .all(|part| draft.parsed(part) == Some(Scope::Internal))
    {
        draft.error(
            STRATEGY,
            "makes both the API and the ingress internal, which contradicts publish: Mixed",
            "use publish: Internal",
        );
    }
}
