//! Fetches the manifest, the config and the layers of one image from one registry, and checks each
//! against its digest and a size limit.

use super::{
    FetchError, Route,
    http::{Client, Get, api_url, client, read_body},
    login::{Login, log_in},
    manifest::{Descriptor, MEDIA_TYPES, Manifest},
    reference::Reference,
};
use reqwest::Response;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use std::{
    fs::File,
    io::{Seek, Write},
};

/// The largest image manifest or image config that is accepted, in MiB.
const MAX_JSON_MIB: u64 = 4;
/// The largest compressed image layer that is downloaded, in MiB. In a release image, the layer
/// with the release's files has a few MiB, and the operating system's layer about 80.
const MAX_LAYER_MIB: u64 = 256;

/// A container image's config, reduced to the one field that this crate needs.
#[derive(Deserialize)]
pub(super) struct ImageConfig {
    pub(super) architecture: String,
}

/// A client for downloading one image from its registry, already logged in.
pub(super) struct Repository {
    client: Client,
    image: Reference,
    login: Login,
}

impl Repository {
    /// Parses an image's name, and logs in to its registry.
    pub(super) async fn open(image: &str, route: &Route) -> Result<Self, FetchError> {
        let image: Reference = image.parse()?;
        let client = client(route)?;
        let login = log_in(&client, &image, route).await?;
        Ok(Self {
            client,
            image,
            login,
        })
    }

    /// Fetches and verifies an image manifest or index, and returns it with its digest. `entry` is
    /// the digest of the manifest to fetch. With `None`, the digest or tag in the image's name is
    /// used.
    pub(super) async fn manifest(
        &self,
        entry: Option<&str>,
    ) -> Result<(Manifest, String), FetchError> {
        let wanted = entry.or(self.image.digest.as_deref());
        let name = wanted.or(self.image.tag.as_deref()).unwrap_or("latest");
        let response = self.get("manifests", name, &MEDIA_TYPES.join(", ")).await?;
        let stated = response.headers().get("docker-content-digest").cloned();
        let bytes = read_body(response, "its manifest", MAX_JSON_MIB).await?;
        let digest = digest_string(Sha256::new_with_prefix(&bytes));
        if wanted.is_some_and(|wanted| wanted != digest)
            || stated.is_some_and(|stated| stated != digest)
        {
            return Err(FetchError::WrongDigest);
        }
        let manifest =
            serde_json::from_slice(&bytes).map_err(|_| FetchError::Malformed("manifest"))?;
        Ok((manifest, digest))
    }

    /// Downloads and parses the image's config.
    pub(super) async fn image_config(&self, blob: &Descriptor) -> Result<ImageConfig, FetchError> {
        let mut bytes = Vec::new();
        self.download(blob, "its config", MAX_JSON_MIB, &mut bytes)
            .await?;
        serde_json::from_slice(&bytes).map_err(|_| FetchError::Malformed("config"))
    }

    /// Downloads an image layer into a temporary file, verifies its digest, and returns the file,
    /// rewound. The layer is not unpacked as it arrives, since it cannot be trusted until verified.
    pub(super) async fn layer(&self, blob: &Descriptor) -> Result<File, FetchError> {
        let mut file = tempfile::tempfile()?;
        self.download(blob, "a layer", MAX_LAYER_MIB, &mut file)
            .await?;
        file.rewind()?;
        Ok(file)
    }

    /// Downloads a blob into `into`, and verifies its digest. Fails if the blob is over `max_mib`
    /// MiB, with an error that calls it `what`, such as "a layer".
    async fn download(
        &self,
        blob: &Descriptor,
        what: &'static str,
        max_mib: u64,
        into: &mut impl Write,
    ) -> Result<(), FetchError> {
        let size = u64::try_from(blob.size)
            .ok()
            .filter(|size| *size <= max_mib << 20);
        let mut left = size.ok_or(FetchError::TooLarge(what, max_mib))?;
        // The blob is always fetched from this registry, although a descriptor may list other URLs.
        let mut response = self.get("blobs", &blob.digest, "*/*").await?;
        let mut hash = Sha256::new();
        while let Some(chunk) = response.chunk().await? {
            left = left
                .checked_sub(chunk.len() as u64)
                .ok_or(FetchError::WrongDigest)?;
            hash.update(&chunk);
            into.write_all(&chunk)?;
        }
        if digest_string(hash) != blob.digest {
            return Err(FetchError::WrongDigest);
        }
        Ok(())
    }

    /// Sends `GET /v2/REPOSITORY/{kind}/{name}` to the registry, and fails unless the status is
    /// 2xx. `kind` is `manifests` or `blobs`, `name` a tag or a digest, and `types` the `Accept`
    /// header.
    async fn get(&self, kind: &str, name: &str, types: &str) -> Result<Response, FetchError> {
        let path = format!("{}/{kind}/{name}", self.image.repository);
        let request = Get {
            url: api_url(self.image.api_host(), &path)?,
            accept: types,
            auth: &self.login.auth,
            // Some registries redirect to a blob store without TLS. That is safe, since the digest
            // is checked.
            allow_http: kind == "blobs",
        };
        let response = request.send(&self.client).await?;
        if !response.status().is_success() {
            return Err(self
                .login
                .explain(FetchError::from_status(response.status().as_u16())));
        }
        Ok(response)
    }
}

/// Finishes a hash, and formats it as `sha256:HEX`.
fn digest_string(hash: Sha256) -> String {
    format!("sha256:{}", hex::encode(hash.finalize()))
}
