//! Decides and checks the method by which an AKS node's kubelet authenticates.

use crate::{
    config::node::BootstrappingMethod,
    draft::{Draft, machines},
    lint::Lint,
    syntax::{self, matches_pattern},
};

/// The application ID of AKS, which is the default audience of the kubelet's tokens.
const AKS_SERVER_APP_ID: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";
const TOKEN_METHOD: BootstrappingMethod = BootstrappingMethod::UseTLSBootstrapToken;

/// Decides how the AKS kubelets of the pool or host at the config path `owner` authenticate
/// (`node.bootstrappingMethod`), and checks the token and managed identity that the method needs.
pub(super) fn apply(draft: &mut Draft, owner: &str) {
    let method_path = format!("{owner}.node.bootstrappingMethod");
    let token = format!("{owner}.node.bootstrapToken");
    if draft.has(&token) {
        draft.fill(&method_path, TOKEN_METHOD.name());
    }
    draft.require(
        &method_path,
        "set how the kubelet authenticates, or add a bootstrapToken; see `installer explain \
         compute.node.bootstrappingMethod`",
    );
    let Some(method) = draft.parsed::<BootstrappingMethod>(&method_path) else {
        return;
    };
    let object_ids = object_ids(draft, owner);
    check_ids(draft, owner, &object_ids);
    if method == TOKEN_METHOD {
        by_token(draft, owner, &token);
    } else {
        draft.fill(&format!("{owner}.node.serverAppID"), AKS_SERVER_APP_ID);
        if !draft.remove(&token).is_null() {
            warn_unused(draft, &token, method);
        }
    }
    if method.is_for_arc() {
        arc_machine(draft, owner, method);
    }
    identity_roles(draft, &object_ids, method);
    let client_id = format!("{owner}.node.managedIdentity.clientID");
    if method == BootstrappingMethod::UseSecureTLSBootstrapping && !draft.has(&client_id) {
        draft.warn(
            Lint::IdentityWithoutClientId,
            &client_id,
            "is not set, but AKS's bootstrap client needs it to select a user-assigned identity",
            "add the client ID of the cluster's kubelet identity, or write your own azure.json \
             on the node",
        );
    }
    if let Some(safer) = method.with_csr() {
        let problem = "gives each kubelet the role system:node without restricting it to its own \
                       node, so it can read every Secret";
        draft.warn(
            Lint::UnconfinedKubelet,
            &method_path,
            problem,
            format!("use {safer} instead"),
        );
    }
}

/// Returns the config paths of the Azure managed identity's `objectID`, for the pool or host at
/// `owner` and then for each host in that pool. A host's shorthand `objectID` is first copied to
/// `managedIdentity.objectID`.
fn object_ids(draft: &mut Draft, owner: &str) -> Vec<String> {
    let mut object_ids = vec![format!("{owner}.node.managedIdentity.objectID")];
    if !machines::is_pool(owner) {
        return object_ids;
    }
    for host in draft.items(&format!("{owner}.hosts")) {
        object_ids.push(format!("{host}.managedIdentity.objectID"));
        draft.convert_or_warn(
            &format!("{host}.objectID"),
            &format!("{host}.managedIdentity.objectID"),
            |id| id,
        );
    }
    object_ids
}

/// Checks the Azure IDs of the pool or host at `owner`: its client ID and the fields at the paths
/// `object_ids` must be GUIDs, and `serverAppID` an ID or a URI.
fn check_ids(draft: &mut Draft, owner: &str, object_ids: &[String]) {
    let client_id = format!("{owner}.node.managedIdentity.clientID");
    for path in object_ids.iter().chain([&client_id]) {
        draft.check(
            path,
            syntax::is_guid,
            "is not a GUID",
            "copy it from `az identity show`: clientId, or principalId for the object ID",
        );
    }
    draft.check(
        &format!("{owner}.node.serverAppID"),
        |text| matches_pattern!(text, r"[-\w.:/]+"),
        "is not an application ID or URI",
        "write the application's GUID, or api://NAME",
    );
}

/// Checks that the field at the config path `token`, if set, is a bootstrap token such as
/// `abcdef.0123456789abcdef`.
pub(super) fn check_token(draft: &mut Draft, token: &str) {
    draft.check(
        token,
        |text| matches_pattern!(text, r"[a-z0-9]{6}\.[a-z0-9]{16}"),
        "is not a bootstrap token",
        "write six lower-case letters or digits, a dot, and sixteen more",
    );
}

/// Checks the AKS pool or host at `owner`, whose kubelet uses a bootstrap token. The field at the
/// path `token` is required, and `managedIdentity.clientID` and `serverAppID` are errors.
fn by_token(draft: &mut Draft, owner: &str, token: &str) {
    draft.require(
        token,
        "add the token, preferably as \"{env://BOOTSTRAP_TOKEN}\"",
    );
    check_token(draft, token);
    for field in ["managedIdentity.clientID", "serverAppID"] {
        draft.forbid(
            &format!("{owner}.node.{field}"),
            format!("does not apply to {TOKEN_METHOD}"),
        );
    }
}

/// Refuses the fields that cannot apply to a machine that is connected to Azure Arc.
fn arc_machine(draft: &mut Draft, owner: &str, method: BootstrappingMethod) {
    let unused = format!("does not apply to {method}");
    draft.forbid(
        &format!("{owner}.node.managedIdentity.clientID"),
        format!("{unused}: an Arc machine has only its system-assigned identity"),
    );
    for field in ["userData", "managementUser"] {
        draft.forbid(
            &format!("{owner}.node.{field}"),
            format!("{unused}: an Arc machine has already booted, and gets a script"),
        );
    }
}

/// Warns if `method` uses an Azure managed identity but no object ID is set, or if it uses none but
/// an object ID is set. `object_ids` are the config paths of those IDs.
fn identity_roles(draft: &mut Draft, object_ids: &[String], method: BootstrappingMethod) {
    if !method.uses_managed_identity() {
        for path in object_ids {
            if draft.has(path) {
                warn_unused(draft, path, method);
            }
        }
    } else if !object_ids.iter().any(|path| draft.has(path)) {
        let problem = "is not set, so manifests/ grants no roles to this pool's managed identity";
        draft.warn(
            Lint::IdentityWithoutRole,
            &object_ids[0],
            problem,
            "add the managed identity's principal ID, or bind its roles yourself",
        );
    }
}

fn warn_unused(draft: &mut Draft, path: &str, method: BootstrappingMethod) {
    let problem = format!("is not used, since the method is {method}");
    draft.warn(Lint::UnusedSetting, path, problem, "remove it");
}
