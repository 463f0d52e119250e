//! Reads the boot images for AWS, Azure and GCP from CoreOS stream metadata, the JSON document that
//! lists a release's OS images.

use crate::shared::platforms::lenient::{self, Lenient};
use install_config::Architecture;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// The OS images that an OpenShift release's machines boot from on AWS, Azure and GCP.
#[derive(Clone, Default, Hash, Deserialize)]
pub(crate) struct BootImages {
    /// The boot images, keyed by Linux's name for the processor architecture, such as `x86_64`.
    architectures: BTreeMap<String, Lenient<ArchitectureImages>>,
}

impl BootImages {
    /// Reads the boot images from CoreOS stream metadata. A malformed entry is treated as missing.
    pub(super) fn from_stream(stream: &Value) -> Self {
        lenient::read(stream).unwrap_or_default()
    }

    pub(super) fn of(&self, architecture: Architecture) -> Option<&ArchitectureImages> {
        self.architectures.get(architecture.linux_name())?.as_ref()
    }
}

/// The boot images for one processor architecture.
#[derive(Clone, Hash, Deserialize)]
pub(crate) struct ArchitectureImages {
    images: Lenient<CloudImages>,
    #[serde(rename = "rhel-coreos-extensions")]
    extensions: Lenient<Extensions>,
}

impl ArchitectureImages {
    pub(crate) fn aws(&self) -> Option<&AwsImages> {
        self.images.as_ref()?.aws.as_ref()
    }

    pub(crate) fn gcp(&self) -> Option<&GcpImage> {
        self.images.as_ref()?.gcp.as_ref()
    }

    /// Returns the Azure Marketplace image without a purchase plan, for one Hyper-V generation.
    pub(crate) fn azure(&self, is_gen2: bool) -> Option<&MarketplaceImage> {
        let images = &self.extensions.as_ref()?.marketplace.azure.no_purchase_plan;
        if is_gen2 {
            images.gen2.as_ref()
        } else {
            images.gen1.as_ref()
        }
    }
}

/// One architecture's boot images on AWS and GCP: the `images` object of CoreOS stream metadata.
#[derive(Clone, Hash, Deserialize)]
struct CloudImages {
    aws: Lenient<AwsImages>,
    gcp: Lenient<GcpImage>,
}

/// The AMIs of one architecture, by region.
#[derive(Clone, Hash, Deserialize)]
pub(crate) struct AwsImages {
    regions: BTreeMap<String, Lenient<Ami>>,
}

impl AwsImages {
    pub(crate) fn ami_id(&self, region: &str) -> Option<&str> {
        Some(&self.regions.get(region)?.as_ref()?.image)
    }
}

/// The Amazon Machine Image of one region.
#[derive(Clone, Hash, Deserialize)]
struct Ami {
    /// The AMI's ID, such as `ami-0123abcd`.
    image: String,
}

/// A Compute Engine image, which serves all regions.
#[derive(Clone, Hash, Deserialize)]
pub(crate) struct GcpImage {
    pub(crate) project: String,
    pub(crate) name: String,
}

/// The `rhel-coreos-extensions` object of CoreOS stream metadata, which lists marketplace images.
#[derive(Clone, Hash, Deserialize)]
struct Extensions {
    marketplace: Marketplaces,
}

/// The CoreOS boot images in cloud marketplaces. Only Azure's are read.
#[derive(Clone, Hash, Deserialize)]
struct Marketplaces {
    azure: AzureOffers,
}

/// The CoreOS boot images in the Azure Marketplace. Only those without a purchase plan are read.
#[derive(Clone, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct AzureOffers {
    no_purchase_plan: AzureGenerations,
}

/// The two variants of an Azure Marketplace boot image, for Hyper-V generations 1 and 2.
#[derive(Clone, Hash, Deserialize)]
struct AzureGenerations {
    #[serde(rename = "hyperVGen1")]
    gen1: Lenient<MarketplaceImage>,
    #[serde(rename = "hyperVGen2")]
    gen2: Lenient<MarketplaceImage>,
}

sections! {
    /// The four names that identify an image in the Azure Marketplace. They are read from CoreOS
    /// stream metadata, or from a pool's `osImage` in the config.
    pub(crate) struct MarketplaceImage {
        pub(crate) offer: Option<String>,
        pub(crate) publisher: Option<String>,
        pub(crate) sku: Option<String>,
        pub(crate) version: Option<String>,
    }
}
