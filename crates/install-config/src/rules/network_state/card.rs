//! [`Card`]: the link between a name in a `networkConfig` and a machine's hardware.

/// A network card whose MAC address is known.
pub(in crate::rules) struct Card {
    /// The name that stands for the card in `networkConfig`. The machine may call it otherwise.
    pub(in crate::rules) name: Option<String>,
    /// The MAC address, in lower case and with colons.
    pub(in crate::rules) mac: String,
    /// The config path of the MAC address.
    pub(in crate::rules) path: String,
}
