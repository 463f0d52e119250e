//! Reads an OpenShift release image's version, architecture and boot images from a container
//! registry.

mod boot_images;
mod fetch_error;
mod http;
mod layer;
mod login;
mod manifest;
mod reference;
mod repository;
mod route;
mod trust;

pub(crate) use boot_images::BootImages;
pub use route::Route;

use fetch_error::FetchError;
use install_config::{Pin, image_name};
use layer::Payload;
use manifest::{IndexEntry, Manifest};
use repository::Repository;
use std::time::Duration;

/// The seconds to wait before each retry, when a registry is busy or the connection breaks.
const RETRY_DELAYS: [u64; 4] = [1, 2, 4, 8];

/// Why an OpenShift release image could not be read from any mirror, nor from its own registry.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the release {image}:{reasons}")]
pub struct Error {
    image: String,
    /// One line for each registry or mirror that was tried: the image's name there, and the error.
    reasons: String,
    fix: &'static str,
}

impl Error {
    /// Returns what the user can do about the error.
    pub fn fix(&self) -> &'static str {
        self.fix
    }

    /// Records that reading the image failed with `cause` at `location`, which is the image's name
    /// at one registry or mirror. Also updates the advice for the user.
    fn add(&mut self, location: &str, cause: &FetchError) {
        self.reasons += &format!("\n  {location}: {cause}");
        // "Not found" is the least informative error, so its advice never replaces earlier advice.
        if self.fix.is_empty() || !matches!(cause, FetchError::NotFound) {
            self.fix = cause.fix();
        }
    }
}

/// Reads the OpenShift release image named `image`, and returns its digest, version, architecture
/// and boot images. Tries each mirror in `route` and then, unless that is blocked, the image's own
/// registry. `limit` is the timeout for all attempts together.
pub fn read_release(image: &str, route: &Route, limit: Duration) -> Result<Pin, Error> {
    let mut error = Error {
        image: image.into(),
        reasons: String::new(),
        fix: "",
    };
    let locations = route.locations(image);
    if locations.is_empty() {
        error.add(image, &FetchError::Blocked);
    }
    let runtime = match crate::runtime() {
        Ok(runtime) => runtime,
        Err(cause) => {
            error.add("this machine", &cause.into());
            return Err(error);
        }
    };
    // Each location gets an equal share of the time, so that one that hangs leaves time for the
    // rest.
    let timeout = limit / u32::try_from(locations.len().max(1)).unwrap_or(u32::MAX);
    for location in &locations {
        tracing::info!("Asking for {location}");
        let result = runtime.block_on(async {
            tokio::time::timeout(timeout, read_with_retries(location, image, route)).await
        });
        match result.unwrap_or(Err(FetchError::TimedOut)) {
            Ok(pin) => return Ok(pin),
            Err(cause) => error.add(location, &cause),
        }
    }
    // A DNS lookup that hangs cannot be cancelled, so the runtime is not waited for.
    runtime.shutdown_background();
    Err(error)
}

/// Reads the release image `image` from `location`, its name at one registry or mirror. Retries
/// after a transient error, once for each of [`RETRY_DELAYS`].
async fn read_with_retries(location: &str, image: &str, route: &Route) -> Result<Pin, FetchError> {
    for delay in RETRY_DELAYS {
        match read(location, image, route).await {
            Err(cause) if cause.is_transient() => {
                tracing::info!("{location}: {cause}; trying again in {delay} s")
            }
            result => return result,
        }
        tokio::time::sleep(Duration::from_secs(delay)).await;
    }
    read(location, image, route).await
}

/// Makes one attempt to read a release image's digest, version, architecture and boot images.
/// `location` is the name to download, which may be at a mirror. The result always names the
/// repository of `image`, the original name.
async fn read(location: &str, image: &str, route: &Route) -> Result<Pin, FetchError> {
    let repository = Repository::open(location, route).await?;
    let (mut manifest, digest) = repository.manifest(None).await?;
    let mut is_multi = false;
    if let Manifest::Index { manifests } = &manifest {
        let linux_images = linux_images(manifests);
        is_multi = linux_images.len() > 1;
        let first = linux_images
            .first()
            .ok_or(FetchError::NotARelease("an image for Linux"))?;
        (manifest, _) = repository.manifest(Some(first)).await?;
    }
    let Manifest::Image { config, layers } = manifest else {
        return Err(FetchError::Malformed("list of images"));
    };

    let config = repository.image_config(&config).await?;
    let mut payload = Payload::default();
    for layer in layers.iter().rev() {
        payload.search(repository.layer(layer).await?, &layer.media_type)?;
        if payload.is_complete() {
            break;
        }
    }

    let mut pin = Pin::default();
    pin.image = format!("{}@{digest}", image_name::repository(image));
    pin.from = Some(image.into()).filter(|image| *image != pin.image);
    let boot_images = payload.boot_images()?;
    pin.stream = boot_images.stream;
    pin.streams = boot_images.streams;
    pin.version = payload.version()?;
    pin.architecture = if is_multi {
        "multi".into()
    } else {
        config.architecture
    };
    pin.flaw()
        .map_or(Ok(pin), |flaw| Err(FetchError::Unusable(flaw)))
}

/// Returns the digests of the Linux images in an image index, without other entries such as
/// signatures. The images of one release differ in architecture, but hold the same release files.
fn linux_images(entries: &[IndexEntry]) -> Vec<&str> {
    let for_linux = entries.iter().filter(|entry| {
        entry
            .platform
            .as_ref()
            .is_some_and(|platform| platform.os == "linux")
    });
    for_linux.map(|entry| entry.digest.as_str()).collect()
}
