//! Resolves the one method by which an AKS pool's kubelets authenticate.

use crate::{
    draft::Draft,
    lint::Lint,
    syntax::{self, matches_pattern},
};

const AKS_SERVER_APP_ID: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";
const TOKEN_METHOD: &str = "UseTLSBootstrapToken";

pub(super) fn apply(draft: &mut Draft, pool: &str) {
    let method_path = format!("{pool}.node.bootstrappingMethod");
    let token = format!("{pool}.node.bootstrapToken");
    if draft.has(&token) {
        draft.fill(&method_path, TOKEN_METHOD);
    }
    draft.require(
        &method_path,
        "say how the kubelet authenticates, or give a bootstrapToken; \
         see: installer explain compute.node.bootstrappingMethod",
    );
    let method = draft.text(&method_path);
    if method.is_empty() {
        return;
    }
    let object_ids = object_ids(draft, pool);
    check_ids(draft, pool, &object_ids);
    if method == TOKEN_METHOD {
        by_token(draft, pool, &token);
    } else {
        draft.fill(&format!("{pool}.node.serverAppID"), AKS_SERVER_APP_ID);
        if !draft.remove(&token).is_null() {
            warn_unused(draft, &token, &method);
        }
    }
    if method.contains("Arc") {
        arc_machine(draft, pool, &method);
    }
    identity_roles(draft, &object_ids, &method);
    let client_id = format!("{pool}.node.managedIdentity.clientID");
    if method == "UseSecureTLSBootstrapping" && !draft.has(&client_id) {
        draft.warn(
            Lint::IdentityWithoutClientId,
            &client_id,
            "is not set, and AKS's client asks for a user-assigned identity by it",
            "add that of the cluster's kubelet identity, or write your own azure.json on the node",
        );
    }
    if method.ends_with("Directly") {
        let problem =
            "gives each kubelet the role system:node unconfined, so it can read every Secret";
        draft.warn(
            Lint::UnconfinedKubelet,
            &method_path,
            problem,
            format!("prefer {}", method.replace("Directly", "ToMakeCSR")),
        );
    }
}

/// The paths of the object IDs, the pool's first. Each host's old spelling is converted.
fn object_ids(draft: &mut Draft, pool: &str) -> Vec<String> {
    let mut object_ids = vec![format!("{pool}.node.managedIdentity.objectID")];
    for host in draft.items(&format!("{pool}.hosts")) {
        object_ids.push(format!("{host}.managedIdentity.objectID"));
        draft.convert(
            &format!("{host}.objectID"),
            &format!("{host}.managedIdentity.objectID"),
            |id| id,
        );
    }
    object_ids
}

fn check_ids(draft: &mut Draft, pool: &str, object_ids: &[String]) {
    let client_id = format!("{pool}.node.managedIdentity.clientID");
    for path in object_ids.iter().chain([&client_id]) {
        draft.check(
            path,
            syntax::is_guid,
            "is not a GUID",
            "copy it from `az identity show`: clientId, or principalId for the object ID",
        );
    }
    draft.check(
        &format!("{pool}.node.serverAppID"),
        |text| matches_pattern!(text, r"[-\w.:/]+"),
        "is not an application's ID or URI",
        "write its GUID, or api://NAME",
    );
}

pub(super) fn check_token(draft: &mut Draft, token: &str) {
    draft.check(
        token,
        |text| matches_pattern!(text, r"[a-z0-9]{6}\.[a-z0-9]{16}"),
        "is not a bootstrap token",
        "write six lower-case letters or digits, a dot, and sixteen more",
    );
}

fn by_token(draft: &mut Draft, pool: &str, token: &str) {
    draft.require(token, "add the token, best as \"{env://BOOTSTRAP_TOKEN}\"");
    check_token(draft, token);
    for field in ["managedIdentity.clientID", "serverAppID"] {
        draft.forbid(
            &format!("{pool}.node.{field}"),
            format!("does not apply to {TOKEN_METHOD}"),
        );
    }
}

fn arc_machine(draft: &mut Draft, pool: &str, method: &str) {
    let unused = format!("does not apply to {method}");
    draft.forbid(
        &format!("{pool}.node.managedIdentity.clientID"),
        format!("{unused}: an Arc machine has only its system-assigned identity"),
    );
    for field in ["userData", "managementUser"] {
        draft.forbid(
            &format!("{pool}.node.{field}"),
            format!("{unused}: an Arc machine has already booted, and gets a script"),
        );
    }
}

fn identity_roles(draft: &mut Draft, object_ids: &[String], method: &str) {
    if !method.contains("Msi") {
        for path in object_ids {
            if draft.has(path) {
                warn_unused(draft, path, method);
            }
        }
    } else if !object_ids.iter().any(|path| draft.has(path)) {
        let problem = "is not set, so manifests/ grants this pool's identity nothing";
        draft.warn(
            Lint::IdentityWithoutRole,
            &object_ids[0],
            problem,
            "add the identity's principal ID, or bind its roles yourself",
        );
    }
}

fn warn_unused(draft: &mut Draft, path: &str, method: &str) {
    let problem = format!("is not used, since the method is {method}");
    draft.warn(Lint::UnusedSetting, path, problem, "remove it");
}
