//! Generates a cluster's install files. Each file, key and certificate comes from an asset: a node
//! in a build graph. This is the only crate that joins the config, the graph, the PKI and the
//! user-data.
//!
//! A [`Session`] generates the files in an install directory, as the `installer` program does:
//!
//! ```
//! use cluster_assets::{Access, Choices, Environment, Options, Session, Target};
//!
//! let dir = tempfile::tempdir()?;
//! let config = "{apiVersion: v1, baseDomain: a, metadata: {name: b}, distribution: kubernetes}";
//! std::fs::write(dir.path().join("install-config.yaml"), config)?;
//!
//! let options = Options::new(dir.path(), Environment::default());
//! let session = Session::open(&options, Access::Write, Target::UserData.into(), &())?;
//! session.create(&Choices::default())?;
//! assert!(dir.path().join("auth/kubeconfig").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The modules `foundation`, `shared`, `distributions` and `session` are layers, and each uses only
//! those before it. docs/internals/architecture.md has the picture.
//!
//! Only the API items that the manual and `examples/banner.rs` use are stable. The other public
//! items exist for the `installer` program, and may change in any release.

#[macro_use]
mod foundation;

mod shared;

mod distributions;

mod session;

/// What an install directory says that its running kubeadm cluster should have, as
/// [`Cluster::desired`] returns it.
pub mod desired {
    pub use crate::{
        distributions::kubernetes::desired::{
            DesiredCluster, DesiredObject, Login, Machine, MachineFiles, MachineUpdate,
        },
        shared::nodes::{
            linux::parts::UpdateFile,
            record::{
                CLUSTER_CONFIG_ANNOTATION, KUBELET_CONFIG_ANNOTATION, NodeRecord, NodeTaint, Part,
                RECORD_ANNOTATION,
            },
        },
    };
    pub use install_config::Os;
}

pub use asset_graph::{Access, Diagnostic, Encrypted, Error, Result};
pub use distributions::openshift::pointer::{add_authorities, cluster_pin, ignition_version};
pub use distributions::openshift::{mirror_sets::Mirrors, proxy::cluster_no_proxy};
pub use foundation::{
    amounts::{quantity, seconds},
    environment::Environment,
    groups::MANIFEST_FILES,
    inputs::InstallConfig,
    overrides::Overrides,
    plan::Plan,
    targets::{Target, Targets},
};
pub use session::{
    asset_overview::{AssetKind, AssetOverview},
    cluster::Cluster,
    cluster_pin::openshift_cluster_id,
    config::has_config,
    create::Created,
    expiry::Expiry,
    gather::{GatherInputs, HostRole, ListedHost},
    mirrors::find_mirrors,
    open::Session,
    options::{Choices, Listener, Options},
    pin_status::PinStatus,
    pki::{PkiFolder, create_pki},
    preview::{Preview, graph_of_new_directory},
    release::WantedRelease,
    rotation::{
        list::{Rotatable, SecretKind},
        rotatable_names,
    },
    secrets::{censor::Censor, changes::ValueChange, lines::Line, redactor::Redactor},
    upstream::import::import,
    user_kubeconfig::UserKubeconfig,
    validate::Validation,
};
pub use shared::{
    manifests::generated::{ManifestFile, Written},
    nodes::machine::is_secret_on_node,
    platforms::{
        facts::{FILE_NAME as FACTS_FILE_NAME, FactToAsk},
        registry::facts_to_ask,
    },
};
