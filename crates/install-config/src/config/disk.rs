//! The properties by which a machine finds the disk that it installs its system on.

use super::declare::{sections, unless_zero};

sections! {
    /// The properties that a machine's install disk must have, as Metal3 names them. A disk must
    /// match every hint that is set.
    #[derive(Default, PartialEq, serde::Serialize)]
    #[serde(default)]
    pub struct RootDeviceHints {
        /// The disk's path, or that of a link to it.
        pub device_name: Option<String>,
        /// The disk's SCSI address, such as `0:0:0:0`.
        pub hctl: Option<String>,
        /// A part of the model's name.
        pub model: Option<String>,
        /// A part of the maker's name.
        pub vendor: Option<String>,
        /// The disk's serial number.
        pub serial_number: Option<String>,
        /// The disk's least size, in GB of 10^9 bytes, as the agent-based installer counts it.
        #[serde(deserialize_with = "unless_zero")]
        pub min_size_gigabytes: Option<u32>,
        /// The disk's World Wide Name.
        pub wwn: Option<String>,
        /// The World Wide Name, followed by the maker's extension.
        pub wwn_with_extension: Option<String>,
        /// The maker's extension to the World Wide Name.
        pub wwn_vendor_extension: Option<String>,
        /// Whether the disk spins.
        pub rotational: Option<bool>,
    }
}
