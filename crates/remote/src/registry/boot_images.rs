//! Reads the ConfigMap `coreos-bootimages`, which a release image and a running cluster both hold.

use crate::lenient::{self, lenient_structs};
use serde::de::IgnoredAny;
use serde_json::Value;
use std::collections::BTreeMap;

lenient_structs! {
    struct ConfigMap {
        data: ConfigMapData,
    }

    struct ConfigMapData {
        /// One CoreOS stream, as JSON text. It is RHEL 9's if the release has several.
        stream: Option<String>,
        /// Every CoreOS stream by the name of its OS image stream, as JSON text.
        streams: Option<String>,
    }

    /// A CoreOS stream, reduced to the one field that must be present.
    struct Outline {
        architectures: Option<BTreeMap<String, IgnoredAny>>,
    }
}

/// The boot images of a release, as CoreOS streams.
pub(crate) struct BootImages {
    /// The boot images for programs that know nothing of OS image streams.
    pub(crate) stream: Value,
    /// The boot images of each OS image stream, such as `rhel-10`. It is empty before 4.22.
    pub(crate) streams: BTreeMap<String, Value>,
}

impl BootImages {
    /// Reads the boot images from the ConfigMap `object`. Returns `None` if it lists none, or if a
    /// list is malformed.
    pub(crate) fn from_config_map(object: &Value) -> Option<Self> {
        let data = lenient::from_value::<ConfigMap>(object).data;
        let stream: Value = serde_json::from_str(&data.stream?).ok()?;
        let mut streams: BTreeMap<String, Value> =
            serde_json::from_str(data.streams.as_deref().unwrap_or("{}")).ok()?;
        // OKD repeats its only stream under an empty name.
        streams.remove("");
        let is_stream = |stream| {
            let outline: Outline = lenient::from_value(stream);
            outline.architectures.is_some()
        };
        let is_valid = is_stream(&stream) && streams.values().all(is_stream);
        is_valid.then_some(Self { stream, streams })
    }
}
