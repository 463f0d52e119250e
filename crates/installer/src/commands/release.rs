//! The commands about the OpenShift release: `pin`, `coreos print-stream-json` and `version`.

use crate::{
    cli::{Global, PrintStream, Timeout},
    drop_in,
    failure::{Failure, Result, Status},
    terminal::{self, Terminal},
    workspace,
};
use asset_graph::{Diagnostic, Error, create_folders, replace_file};
use cluster_assets::{Environment, Overrides, WantedRelease, find_mirrors};
use install_config::{OsImageStream, PIN_FILE, Pin, Release};
use remote::registry::{self, Route};
use serde_json::Value;
use std::{collections::BTreeMap, path::PathBuf, time::Duration};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Runs `pin`: reads the OpenShift release image from its registry, and records its digest and boot
/// images in `release.json`.
pub(super) fn pin(global: &Global, option: &Timeout) -> Result {
    let options = workspace::options(global);
    let wanted = WantedRelease::find_for_new_pin(&options, &())?;
    let mut pin = fetch(global, &wanted, option)?;
    pin.cluster = wanted.release.cluster.clone();
    if pin.cluster.is_some() {
        tracing::info!(
            "{PIN_FILE} keeps the running cluster's release and CA. To refresh them, run \
             `installer pin --from-cluster`."
        );
    } else if wanted.release.has_unused_cluster {
        tracing::info!("The new {PIN_FILE} does not include the previous cluster's CA.");
    }
    if let Some(old) = wanted.pin.filter(|old| old.image == pin.image) {
        pin.from = pin.from.or(old.from);
    }
    save(global, pin)
}

/// Checks `pin` against the config, and writes it to `release.json` unless that is up to date.
fn save(global: &Global, mut pin: Pin) -> Result {
    let wanted = WantedRelease::with_pin(&workspace::options(global), &Terminal, &pin)?;
    if let Some(error) = wanted.error {
        return Err(error.into());
    }
    if pin.stream.is_object() {
        pin.stream = boot_images(&pin, wanted.release.wanted_os_stream())?;
    }
    if write(global, &pin)? {
        tracing::info!(
            "Next: commit the file to git, and run `installer create manifests` or `installer \
             create ignition-configs`."
        );
    }
    Ok(())
}

/// Writes `pin` to `release.json`, and says so. Returns `false` if the file was up to date.
pub(super) fn write(global: &Global, pin: &Pin) -> Result<bool> {
    let path = global.dir.join(PIN_FILE);
    let text = serde_json::to_string_pretty(pin).map_err(Error::failed)? + "\n";
    if yaml::read_file(&path).is_ok_and(|old| old == text.as_bytes()) {
        tracing::info!("Nothing changed: {} is {}.", pin.version, pin.image);
        return Ok(false);
    }
    create_folders(&global.dir).map_err(|error| Error::cannot("create", &global.dir, error))?;
    replace_file(&path, text.as_bytes())?;
    tracing::info!(
        "Pinned {} for {} in {}: {}",
        pin.version,
        pin.architecture,
        path.display(),
        pin.image
    );
    Ok(true)
}

/// Reads the OpenShift release's version, digest and boot images from its registry. Fails if the
/// version is not the one that the user asked for.
fn fetch(global: &Global, wanted: &WantedRelease, option: &Timeout) -> Result<Pin> {
    if let Some(error) = &wanted.error {
        return Err(error.clone().into());
    }
    if wanted
        .config
        .as_ref()
        .is_some_and(|config| !config.is_openshift())
    {
        let fix = "pin Kubernetes with kubernetes.version in the config";
        return Err(Diagnostic::error("only OpenShift and OKD have a release image", fix).into());
    }
    let (release, limit) = (&wanted.release, option.timeout.unwrap_or(DEFAULT_TIMEOUT));
    let pin = registry::read_release(&release.image, &route(global, wanted)?, limit)
        .map_err(|error| Failure::new(Status::Failed, &error, error.fix()))?;
    if let Some(asked) = release.contradicts(&pin.version) {
        let problem = format!(
            "the requested release is {asked}, but {} is {}",
            release.image, pin.version
        );
        return Err(Diagnostic::error(
            problem,
            "make the release version and the release image match, or remove one of them",
        )
        .into());
    }
    Ok(pin)
}

/// Returns the credentials, mirrors and proxy with which to reach the release's registry. They come
/// from the config and the mirror sets. Without a config, only the credentials in
/// `REGISTRY_AUTH_FILE` are used.
fn route(global: &Global, wanted: &WantedRelease) -> Result<Route> {
    if let Some(config) = &wanted.config {
        let mirrors = find_mirrors(&workspace::options(global), config)?;
        return Ok(Route::of(config, mirrors)?);
    }
    let Some((path, text)) = named_file("REGISTRY_AUTH_FILE")? else {
        return Ok(Route::default());
    };
    let fault = Diagnostic::error(
        "is not a JSON object with an \"auths\" key",
        "set REGISTRY_AUTH_FILE to the path of a pull secret",
    );
    Ok(Route::from_pull_secret(&text).ok_or(fault.in_file(path.display()))?)
}

/// Returns the path and the text of the file that an environment variable names, if it is set.
fn named_file(variable: &str) -> Result<Option<(PathBuf, String)>> {
    let Some(path) = std::env::var_os(variable)
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
    else {
        return Ok(None);
    };
    let bytes = yaml::read_file(&path).map_err(|error| {
        Diagnostic::error(
            format!("cannot be read: {error}"),
            format!("correct {variable}"),
        )
        .in_file(path.display())
    })?;
    let text = yaml::decode(&bytes).map_err(|error| error.in_file(path.display()))?;
    Ok(Some((path, text)))
}

/// Prints the CoreOS stream, which lists the boot images. It is indented, since some scripts read
/// it with grep.
pub(super) fn print_stream(global: &Global, arguments: &PrintStream) -> Result {
    let options = workspace::options(global);
    let wanted = WantedRelease::find(&options, &Terminal)?;
    let stream = match wanted.known_stream(os_stream(&wanted.release, arguments.stream)?)? {
        Some(stream) => stream,
        None => {
            let mut pin = fetch(global, &wanted, &arguments.timeout)?;
            pin.cluster = wanted.release.cluster.clone();
            // A digest shows no version, so the default stream is known only now.
            let release = WantedRelease::with_pin(&options, &(), &pin)?.release;
            boot_images(&pin, os_stream(&release, arguments.stream)?)?
        }
    };
    terminal::print(format!("{stream:#}\n"))
}

/// Returns the OS image stream whose boot images are printed: the one that `--stream` names, or else
/// the cluster's. Fails if `release` does not offer the one named.
fn os_stream(release: &Release, named: Option<OsImageStream>) -> Result<Option<OsImageStream>> {
    match named {
        Some(stream) if !release.is_default && !release.os_streams().contains(&stream) => {
            let (product, version) = (release.product(), &release.version);
            let problem = format!("{product} {version} has no OS image stream {stream}");
            Err(Failure::new(
                Status::Usage,
                problem,
                "omit --stream, or choose another release",
            ))
        }
        _ => Ok(named.or(release.wanted_os_stream())),
    }
}

/// Returns the boot images that `pin` has for `os_stream`, or fails if the release lists none.
fn boot_images(pin: &Pin, os_stream: Option<OsImageStream>) -> Result<Value> {
    let stream = pin.boot_images(os_stream).ok_or_else(|| {
        let name = os_stream.map_or("its nodes", OsImageStream::name);
        Diagnostic::error(
            format!(
                "the release {} lists no boot images for {name}",
                pin.version
            ),
            "correct osImageStream or the release",
        )
    })?;
    Ok(stream.clone())
}

/// Prints the program's version and its default release image.
pub(super) fn version(global: &Global) -> Result {
    if drop_in::is_active() {
        return version_as_upstream(global);
    }
    let (overrides, warnings) = Overrides::read(BTreeMap::new(), &Environment::of_process())?;
    for warning in &warnings {
        terminal::report(warning);
    }
    let (version, release) = (env!("CARGO_PKG_VERSION"), overrides.release_image(None));
    terminal::print(format!("installer {version}\nrelease image {release}\n"))
}

/// Prints the OpenShift release's version as `openshift-install version` does. Scripts run this
/// before their config is complete, so config errors are ignored unless they concern the release.
fn version_as_upstream(global: &Global) -> Result {
    let wanted = WantedRelease::find(&workspace::options(global), &Terminal)?;
    wanted.check_release()?;
    let release = wanted.release;
    let architecture = release.architecture.as_deref().unwrap_or("unknown");
    let mut text = format!(
        "{} {}\nbuilt from commit {}\nrelease image {}\nrelease architecture {architecture}\n",
        drop_in::invoked_as().display(),
        release.version,
        option_env!("INSTALLER_COMMIT").unwrap_or(&"0".repeat(40)),
        release.image,
    );
    if ["multi", "unknown"].contains(&architecture) {
        text += &format!("default architecture {}\n", wanted.default_architecture);
    }
    terminal::print(text)
}
