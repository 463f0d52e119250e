//! The parts of a CoreOS stream that name the boot images on AWS, Azure and GCP.

use crate::shared::platforms::lenient::{self, Lenient};
use install_config::Architecture;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// A release's boot images on the clouds.
#[derive(Clone, Default, Hash, Deserialize)]
pub(crate) struct BootImages {
    /// The images by Linux's name for the architecture, such as `x86_64`.
    architectures: BTreeMap<String, Lenient<ArchitectureImages>>,
}

impl BootImages {
    /// Reads the images from a stream. One that is not in the expected form counts as absent.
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

/// The stream's `images`, by cloud.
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
    /// The image's ID.
    image: String,
}

/// A Compute Engine image, which serves all regions.
#[derive(Clone, Hash, Deserialize)]
pub(crate) struct GcpImage {
    pub(crate) project: String,
    pub(crate) name: String,
}

/// What Red Hat adds to the stream format.
#[derive(Clone, Hash, Deserialize)]
struct Extensions {
    marketplace: Marketplaces,
}

/// The images in the clouds' marketplaces.
#[derive(Clone, Hash, Deserialize)]
struct Marketplaces {
    azure: AzureOffers,
}

/// The images in the Azure Marketplace, by how they are paid for.
#[derive(Clone, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct AzureOffers {
    no_purchase_plan: AzureGenerations,
}

/// The images of one offer, by Hyper-V generation.
#[derive(Clone, Hash, Deserialize)]
struct AzureGenerations {
    #[serde(rename = "hyperVGen1")]
    gen1: Lenient<MarketplaceImage>,
    #[serde(rename = "hyperVGen2")]
    gen2: Lenient<MarketplaceImage>,
}

sections! {
    /// The four names that identify an image in the Azure Marketplace. A pool's `osImage` has them too.
    pub(crate) struct MarketplaceImage {
        pub(crate) offer: Option<String>,
        pub(crate) publisher: Option<String>,
        pub(crate) sku: Option<String>,
        pub(crate) version: Option<String>,
    }
}
