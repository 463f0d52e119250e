//! The inputs from which a platform describes its machines: the config, each machine pool, the
//! values from `platform-facts.yaml` and the boot images.

use super::boot_images::{ArchitectureImages, BootImages};
use crate::{foundation::sections::read_section, shared::platforms::cloud::PlatformData};
use asset_graph::{Diagnostic, Error, Result};
use install_config::{Architecture, Config, Inheritance, PlatformName, Publish, Release};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The inputs for generating Machines that do not come from the config: values from
/// `platform-facts.yaml`, and the release's boot images.
#[derive(Clone, Default, Hash)]
pub(crate) struct MachineInputs {
    /// The values that the platform's Machines need from `platform-facts.yaml`.
    pub(super) facts: PlatformData,
    /// The release's boot images, or `None` if the platform does not use them or no CoreOS stream
    /// metadata was found.
    pub(super) boot_images: Option<BootImages>,
}

/// The cluster-wide inputs for generating Machines. `F` is the platform's struct of values from
/// `platform-facts.yaml`.
pub(crate) struct MachineContext<'a, F> {
    pub(crate) config: &'a Config,
    pub(crate) infra_id: &'a str,
    pub(crate) facts: F,
    boot_images: Option<&'a BootImages>,
}

impl<'a, F: DeserializeOwned> MachineContext<'a, F> {
    pub(super) fn new(
        config: &'a Config,
        infra_id: &'a str,
        inputs: &'a MachineInputs,
    ) -> Result<Self> {
        Ok(Self {
            config,
            infra_id,
            facts: inputs.facts.read()?,
            boot_images: inputs.boot_images.as_ref(),
        })
    }

    /// Returns a cloud resource's name: `name` if the config sets one, or else the infra ID (the
    /// cluster's unique prefix for resource names) followed by `suffix`.
    pub(crate) fn name_or(&self, name: Option<&String>, suffix: &str) -> String {
        name.cloned()
            .unwrap_or_else(|| format!("{}{suffix}", self.infra_id))
    }

    /// Returns whether the API has a public load balancer.
    pub(crate) fn is_public(&self) -> bool {
        self.config.publish != Publish::Internal
    }

    /// Returns the image that `select` picks from the release's boot images for the pool's
    /// architecture. If no image is found, the error tells the user to name one in the pool's
    /// setting `field`.
    pub(crate) fn boot_image<S, T>(
        &self,
        pool: &MachinePool<S>,
        field: &str,
        select: impl FnOnce(&'a ArchitectureImages) -> Option<T>,
    ) -> Result<T> {
        let Some(images) = self.boot_images else {
            return Err(pool.error(
                field,
                "is not set, and the OpenShift release's boot images are unknown",
                "run `installer pin`, set INSTALLER_STREAM to a CoreOS stream file, or set this \
                 field",
            ));
        };
        let image = images.of(pool.architecture).and_then(select);
        image.ok_or_else(|| pool.no_image_error(field))
    }
}

/// A machine pool of the config (the control plane or a compute pool), with defaults applied. `S`
/// is the platform's struct of machine settings.
pub(crate) struct MachinePool<S> {
    /// The pool's name, which is also the role of its machines.
    pub(crate) name: String,
    pub(crate) replicas: u32,
    pub(crate) architecture: Architecture,
    /// The OpenShift release, on which some defaults depend.
    pub(crate) release: Release,
    /// The pool's settings, with those that it leaves unset taken from `defaultMachinePlatform`.
    pub(crate) settings: S,
    platform: PlatformName,
    /// The pool's path in the config, such as `compute[0]`.
    path: String,
    /// The names of the settings that come wholly from `defaultMachinePlatform`.
    inherited: BTreeSet<String>,
}

impl<S: DeserializeOwned> MachinePool<S> {
    /// Returns the control plane and the compute pools, in that order.
    pub(super) fn all(config: &Config) -> Result<Vec<Self>> {
        let control_plane = config
            .control_plane
            .iter()
            .map(|pool| ("controlPlane".into(), pool));
        let compute = config.compute.iter().enumerate();
        let compute = compute.map(|(index, pool)| (format!("compute[{index}]"), pool));
        let platform = config.platform.name;
        let mut pools = Vec::new();
        for (path, pool) in control_plane.chain(compute) {
            let empty = json!({});
            let written = pool.platform.get(platform.name()).unwrap_or(&empty);
            let settings =
                Inheritance::MachineApi.apply(written, config.platform.machine_defaults());
            let without_defaults = Inheritance::MachineApi.apply(written, &Value::Null);
            pools.push(Self {
                name: pool.name.clone(),
                replicas: pool.replicas,
                architecture: pool.architecture,
                release: config.release.clone().unwrap_or_default(),
                settings: read_section(&settings)?,
                platform,
                path,
                inherited: &keys(&settings) - &keys(&without_defaults),
            });
        }
        Ok(pools)
    }
}

impl<S> MachinePool<S> {
    pub(crate) fn is_control_plane(&self) -> bool {
        self.name == "master"
    }

    /// Returns `master` for the control plane, and `worker` for every other pool. So an `edge` pool
    /// shares the workers' user-data and cloud resources.
    pub(crate) fn base_role(&self) -> &'static str {
        if self.is_control_plane() {
            "master"
        } else {
            "worker"
        }
    }

    /// Returns a provider spec's reference to the Secret with the pool's user-data.
    pub(crate) fn user_data_secret(&self) -> Value {
        json!({"name": format!("{}-user-data", self.base_role())})
    }

    /// Builds an `invalid-config` error that points at the pool's setting `field`, such as `zones`.
    pub(crate) fn error(&self, field: &str, problem: impl ToString, fix: impl ToString) -> Error {
        Diagnostic::error(problem, fix)
            .named("invalid-config")
            .in_field(self.field_path(field))
            .into()
    }

    /// Builds the error for a pool without a boot image: its setting `field` names no image, and
    /// the release has no default for the pool's architecture.
    pub(crate) fn no_image_error(&self, field: &str) -> Error {
        let problem = format!(
            "is not set, and the OpenShift release has no {} boot image for this platform or \
             region",
            self.architecture
        );
        self.error(field, problem, "set it to your own image")
    }

    /// Returns the full config path of the pool's setting `field`, such as
    /// `compute[0].platform.aws.zones`. For an inherited setting, the path is under
    /// `defaultMachinePlatform`.
    pub(super) fn field_path(&self, field: &str) -> String {
        let platform = self.platform;
        if self.inherited.contains(field) {
            format!("platform.{platform}.defaultMachinePlatform.{field}")
        } else {
            format!("{}.platform.{platform}.{field}", self.path)
        }
    }
}

fn keys(settings: &Value) -> BTreeSet<String> {
    let fields = settings.as_object().into_iter().flatten();
    fields.map(|(key, _)| key.clone()).collect()
}

/// Returns a numeric setting, or `default` if it is absent or 0, as openshift-install does.
pub(crate) fn nonzero_or(setting: Option<u32>, default: u32) -> u32 {
    setting.filter(|number| *number != 0).unwrap_or(default)
}

/// Returns the names sorted, without duplicates.
pub(crate) fn sorted_unique<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    BTreeSet::from_iter(names).into_iter().cloned().collect()
}
