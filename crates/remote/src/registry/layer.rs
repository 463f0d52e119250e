//! Searches the layers of an OpenShift release image for the files that give its version and its
//! boot images.

use super::{BootImages, FetchError};
use crate::lenient::{self, lenient_structs};
use flate2::read::MultiGzDecoder;
use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufReader, Read},
};

/// The folder in a release image that holds the files with its version and its boot images.
const FOLDER: &str = "release-manifests/";
const BOOT_IMAGES: &str = "0000_50_installer_coreos-bootimages.yaml";
const METADATA: &str = "release-metadata";
const COMPONENTS: &str = "image-references";
const MAX_FILE_MIB: u64 = 4;
const MAX_UNPACKED_MIB: u64 = 1024;

lenient_structs! {
    /// The content of a release image's `release-metadata` file, which states the version.
    struct ReleaseMetadata {
        version: Option<String>,
    }

    /// The content of a release image's `image-references` file: an ImageStream object whose name
    /// is the release's version.
    struct ImageReferences {
        metadata: ImageReferencesMetadata,
    }

    struct ImageReferencesMetadata {
        name: Option<String>,
    }
}

/// The files found so far in the layers of an OpenShift release image that give its version and
/// list its boot images. Maps each file's name to its content, or to `None` if a layer deletes the
/// file, so that a lower layer's copy is not used.
#[derive(Default)]
pub(super) struct Payload(BTreeMap<&'static str, Option<Vec<u8>>>);

impl Payload {
    /// Collects the version and boot image files from one image layer, a tar archive that may be
    /// gzipped. Call it on the top layer first, since the first copy found of each file wins.
    pub(super) fn search(&mut self, layer: File, media_type: &str) -> Result<(), FetchError> {
        let bytes: Box<dyn Read> = if media_type.ends_with("gzip") {
            Box::new(MultiGzDecoder::new(layer))
        } else {
            Box::new(BufReader::new(layer))
        };
        let mut bytes = bytes.take(MAX_UNPACKED_MIB << 20);
        let result = self.search_archive(&mut bytes);
        if bytes.limit() == 0 {
            return Err(FetchError::TooLarge("an unpacked layer", MAX_UNPACKED_MIB));
        }
        result
    }

    fn search_archive(&mut self, bytes: impl Read) -> Result<(), FetchError> {
        let malformed = |_| FetchError::Malformed("layer");
        for entry in tar::Archive::new(bytes).entries().map_err(malformed)? {
            let mut entry = entry.map_err(malformed)?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let Some(name) = path.trim_start_matches(['.', '/']).strip_prefix(FOLDER) else {
                continue;
            };
            for wanted in [BOOT_IMAGES, METADATA, COMPONENTS] {
                if name.strip_prefix(".wh.") == Some(wanted) {
                    self.0.entry(wanted).or_default();
                } else if name == wanted && !self.0.contains_key(wanted) {
                    if entry.size() > MAX_FILE_MIB << 20 {
                        return Err(FetchError::TooLarge(wanted, MAX_FILE_MIB));
                    }
                    let mut content = Vec::new();
                    entry.read_to_end(&mut content).map_err(malformed)?;
                    self.0.insert(wanted, Some(content));
                }
            }
        }
        Ok(())
    }

    /// Returns whether no more layers need searching: the boot image file and at least one file
    /// that gives the version have each been found, or seen to be deleted.
    pub(super) fn is_complete(&self) -> bool {
        self.0.contains_key(BOOT_IMAGES) && self.0.len() > 1
    }

    fn file(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name)?.as_deref()
    }

    /// Returns the release's version, from `release-metadata` or else from `image-references`.
    pub(super) fn version(&self) -> Result<String, FetchError> {
        let metadata = self
            .file(METADATA)
            .map(lenient::from_slice::<ReleaseMetadata>);
        metadata
            .and_then(|metadata| metadata.version)
            .or_else(|| {
                lenient::from_slice::<ImageReferences>(self.file(COMPONENTS)?)
                    .metadata
                    .name
            })
            .ok_or(FetchError::NotARelease("a version"))
    }

    /// Returns the release's boot images.
    pub(super) fn boot_images(&self) -> Result<BootImages, FetchError> {
        let bytes = self
            .file(BOOT_IMAGES)
            .ok_or(FetchError::NotARelease(BOOT_IMAGES))?;
        let objects = yaml::decode(bytes)
            .and_then(|text| yaml::documents(&text))
            .unwrap_or_default();
        objects
            .iter()
            .find_map(BootImages::from_config_map)
            .ok_or(FetchError::Malformed("list of boot images"))
    }
}
