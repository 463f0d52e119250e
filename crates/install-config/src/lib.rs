//! Reads `install-config.yaml` into a checked [`Config`], or reports all that is wrong with it.
//!
//! ```
//! let text = "{apiVersion: v1, baseDomain: a, metadata: {name: b}, distribution: kubernetes}";
//! let loaded = install_config::load(text.as_bytes(), &install_config::Context::new(".".as_ref()));
//! let config = loaded.config.unwrap();
//! assert_eq!(config.networking.service_network[0].to_string(), "10.96.0.0/12");
//! ```
//!
//! Only the API items that the manual and the two example programs use are stable.
//! Everything else is public for the other crates of this workspace, and may change in any release.
//!
//! Loading has three steps. No step stops at an invalid value, so that one run reports them all.
//!
//! 1. `read` parses the text, merges the configs that it extends, and checks each key and type
//!    against the table of known fields (`fields`). That gives a `Draft`: the config as JSON.
//! 2. `rules` and `platform` convert deprecated fields, fill in defaults and check the draft.
//! 3. If there is no error, the draft is deserialized into the structs of `config`.

mod config;
mod context;
mod draft;
mod field_path;
mod fields;
mod gates;
pub mod image_name;
mod lint;
mod loaded;
mod platform;
mod read;
mod release;
mod rules;
mod schema;
mod source;
mod syntax;
#[cfg(test)]
mod table_check;
mod versions;

pub use config::{
    Config, Distribution, Output,
    described::{DescribedNetwork, Keyfile, NetworkState},
    disk::RootDeviceHints,
    inheritance::Inheritance,
    kubernetes::{ExistingCluster, KeyAlgorithm, Kubernetes, Pki},
    networking::{Mirror, Network, Networking, Proxy},
    node::{BootstrappingMethod, ManagedIdentity, NodeFile, NodeSettings, Os, Taint, TaintEffect},
    openshift::{
        BootstrapInPlace, Capabilities, Capability, CapabilitySet, CpuPartitioning,
        CredentialsMode, Curve, EcdsaKey, FeatureGate, FeatureSet, OsImageStream, Publish,
        PublishingStrategy, RsaKey, Scope, SignerCertificates, SignerKey, TrustPolicy,
    },
    patch::{Patch, PatchAction},
    platform::{Platform, PlatformName},
    pool::{
        Architecture, DiskPurpose, DiskSetup, DiskTarget, Fencing, FencingCredentials, Host, Pool,
        Switch,
    },
    pull_secret::{is_example_pull_secret, login_scope},
};
pub use context::{AGENT_FILE_NAME, Context, Defaults, FILE_NAME, LastRoles};
pub use diagnostic::{Diagnostic, Excerpt};
pub use fields::{Field, did_you_mean, nearest};
pub use lint::Lint;
pub use loaded::{Loaded, Referenced};
#[doc(hidden)]
pub use regex_lite::Regex;
pub use release::{
    Release,
    cluster_pin::{ClusterPin, InstalledRelease, KnownCluster},
    minors::Change,
    pin::{PIN_FILE, Pin},
    program::ProgramDefaults,
};
pub use schema::{is_unedited_schema, json_schema};
pub use source::Source;
pub use syntax::{
    is_guid, is_label, is_label_key, is_label_value, is_settable_by_kubelet, is_subdomain,
};
pub use versions::newest_kubernetes_minor;

/// Parses and checks the bytes of an `install-config.yaml`, and returns the config or its errors.
/// It opens only the files that the config refers to or `extends`, and `agent-config.yaml` if
/// `context` asks for that.
pub fn load(bytes: &[u8], context: &Context) -> Loaded {
    match read::read(bytes, context) {
        Ok((mut draft, source)) => {
            rules::apply(&mut draft, context);
            draft.finish(source)
        }
        Err(error) => Loaded {
            errors: vec![*error],
            ..Loaded::default()
        },
    }
}

/// Chooses the OpenShift release for an install directory that has no `install-config.yaml`. The
/// [`Loaded`] holds only the errors and warnings about that choice.
pub fn load_release(context: &Context) -> (Release, Loaded) {
    let mut draft = draft::Draft::default();
    draft.allowed.extend(&context.allowed);
    rules::release::apply(&mut draft, context);
    draft.into_release()
}
