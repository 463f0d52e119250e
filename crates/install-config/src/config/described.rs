//! The network of a host that `agent-config.yaml` or `platform.baremetal.hosts` describes.

use serde_json::Value;
use std::sync::Arc;

/// What a host's description says about its network.
#[derive(Clone, Hash)]
pub enum DescribedNetwork {
    /// The host has no `networkConfig`. It gets its pool's `node.network`, or else DHCP on every
    /// link.
    Unspecified,
    /// The host has a `networkConfig`, which replaces its pool's `node.network`.
    State(Arc<NetworkState>),
}

/// A checked `networkConfig`, converted from NMState to the forms that machines read.
#[derive(Hash)]
pub struct NetworkState {
    /// The whole network, as one NetworkManager profile for each interface.
    pub keyfiles: Vec<Keyfile>,
    /// Whether one of the keyfiles holds a password.
    pub is_secret: bool,
    /// The network in the format of `node.network`. If that cannot express it, only the addresses,
    /// gateways and name servers are right, and validation refuses the outputs that need more.
    pub netplan: Value,
}

/// A NetworkManager connection profile, in its keyfile format.
#[derive(Hash)]
pub struct Keyfile {
    /// The file's name, such as `bond0.nmconnection`.
    pub name: String,
    /// The file's content.
    pub text: String,
}
