//! Types for parsing a container image's manifest and an image index. They have only the fields
//! that this crate needs, which are the same in Docker's format and in OCI's.

use serde::Deserialize;

/// The media types that are accepted for a manifest: Docker's and OCI's, for an index and for a
/// single image.
pub(super) const MEDIA_TYPES: [&str; 4] = [
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
];

/// What a registry returns for a tag or a digest: the manifest of one image, or an index of
/// several.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Manifest {
    /// A single image, with its layers from the bottom up.
    Image {
        config: Descriptor,
        layers: Vec<Descriptor>,
    },
    /// A list of images, usually one for each architecture.
    Index { manifests: Vec<IndexEntry> },
}

/// A reference to a blob, which is an image's config or one of its layers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Descriptor {
    pub(super) media_type: String,
    pub(super) digest: String,
    /// The blob's size in bytes, which the format defines as a signed number.
    pub(super) size: i64,
}

/// One entry of an image index: the digest of an image's manifest, and the image's platform.
#[derive(Deserialize)]
pub(super) struct IndexEntry {
    pub(super) digest: String,
    pub(super) platform: Option<Platform>,
}

/// The platform that an image in an index runs on.
#[derive(Deserialize)]
pub(super) struct Platform {
    pub(super) os: String,
}
