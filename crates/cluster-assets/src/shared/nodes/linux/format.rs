//! Writes a Linux node as Ignition, cloud-init or a script, merged with the user's own user-data.

use crate::shared::nodes::{accounts::with_account, boot_file::UserData};
use install_config::{Os, Pool};
use serde_json::Value;
use user_data::{Account, Node, accounts, cloud_init, ignition, script};

type UserDataResult<T> = std::result::Result<T, user_data::Error>;

/// The format of a node's user-data. The `Ignition` and `CloudInit` variants carry the user's
/// parsed `node.userData`, if any, to which the generated settings are added.
#[derive(Clone, Hash)]
pub(super) enum Format {
    Ignition(Option<Value>),
    CloudInit(Option<cloud_init::Base>),
    /// A shell script for a machine that has already booted.
    Script,
}

impl Format {
    /// Chooses Ignition or cloud-init, whichever `os` reads, and parses `base`, the user's
    /// `node.userData`, in that format.
    pub(super) fn new(os: Os, base: Option<&[u8]>) -> UserDataResult<Self> {
        Ok(match os {
            Os::Flatcar | Os::FedoraCoreos => {
                Self::Ignition(base.map(ignition::parse).transpose()?)
            }
            _ => Self::CloudInit(base.map(cloud_init::Base::parse).transpose()?),
        })
    }

    /// Serializes `node` and the management user's `account` in this format.
    pub(super) fn serialize(
        &self,
        node: &Node,
        account: Option<&Account>,
        encoding: Encoding,
    ) -> UserDataResult<UserData> {
        match self {
            Self::Script => Ok(UserData::new("sh", script::shell(node))),
            Self::Ignition(base) => as_ignition(node, base.as_ref(), account, encoding),
            Self::CloudInit(base) => as_cloud_init(node, base.as_ref(), account, encoding),
        }
    }
}

/// Whether a file of user-data is compressed as a whole.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Plain,
    Compressed,
}

/// Serializes `node` as an Ignition config, merged over `base`, the user's own Ignition config.
fn as_ignition(
    node: &Node,
    base: Option<&Value>,
    account: Option<&Account>,
    encoding: Encoding,
) -> UserDataResult<UserData> {
    let mut config = ignition::render(node)?;
    if let Some(base) = base {
        config = ignition::merge(base.clone(), config);
    }
    if let Some(account) = account {
        config = accounts::add_to_ignition(config, account)?;
    }
    if encoding == Encoding::Compressed {
        config = ignition::compressed(config)?;
    }
    Ok(UserData::new("ign", config.to_string()))
}

/// Serializes `node` as cloud-init user-data. If the user has their own (`base`), the node's
/// settings are merged into it where possible, and otherwise follow it as another MIME part.
fn as_cloud_init(
    node: &Node,
    base: Option<&cloud_init::Base>,
    account: Option<&Account>,
    encoding: Encoding,
) -> UserDataResult<UserData> {
    let (extension, content) = match base {
        None => ("yaml", cloud_init::render(node)?.into()),
        Some(base) => match base.extend(node)? {
            Some(content) => ("yaml", content),
            None => (
                "mime",
                base.followed_by(Vec::from_iter(cloud_init::part(node)?))?,
            ),
        },
    };
    let mut content = with_account(content, account)?;
    if encoding == Encoding::Compressed {
        content = cloud_init::compressed(&content)?;
    }
    Ok(UserData::new(extension, content))
}

/// Returns the paths of the files that the user's `node.userData` writes on a pool's machines.
pub(crate) fn user_data_paths(pool: &Pool) -> Vec<String> {
    let Some(os) = pool.node.os else {
        return Vec::new();
    };
    match Format::new(os, pool.node.user_data.as_deref()) {
        Ok(Format::CloudInit(Some(base))) => base.written_paths(),
        Ok(Format::Ignition(Some(base))) => {
            let files = base["storage"]["files"].as_array().into_iter().flatten();
            files
                .filter_map(|file| Some(file["path"].as_str()?.into()))
                .collect()
        }
        _ => Vec::new(),
    }
}
