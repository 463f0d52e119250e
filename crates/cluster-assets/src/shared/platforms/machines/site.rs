//! What a platform is given to describe its machines, and what it answers.

use crate::shared::{manifests::generated::ManifestFile, platforms::facts::Fact};
use asset_graph::{Diagnostic, Error, Result};
use install_config::{Architecture, Config, Inheritance, Publish};
use serde_json::{Value, json};

pub(super) const NAMESPACE: &str = "openshift-machine-api";

/// What the config does not say.
#[derive(Clone, Default, Hash)]
pub(crate) struct Known {
    pub(super) facts: Value,
    pub(super) stream: Option<Value>,
}

pub(super) struct Site<'a> {
    pub(super) config: &'a Config,
    pub(super) id: &'a str,
    /// The fields below `platform.NAME`.
    pub(super) section: &'a Value,
    pub(super) facts: &'a Value,
    stream: Option<&'a Value>,
}

impl<'a> Site<'a> {
    pub(super) fn new(config: &'a Config, id: &'a str, known: &'a Known) -> Self {
        Self {
            config,
            id,
            section: &config.platform.section,
            facts: &known.facts,
            stream: known.stream.as_ref(),
        }
    }

    pub(super) fn region(&self) -> &str {
        text(&self.section["region"])
    }

    /// The user's name for a resource, or else the infra ID with a suffix.
    pub(super) fn name_or(&self, own: &Value, suffix: &str) -> String {
        own.as_str()
            .map_or_else(|| format!("{}{suffix}", self.id), String::from)
    }

    pub(super) fn is_public(&self) -> bool {
        self.config.publish != Publish::Internal
    }

    /// The release's boot images for a pool. `field` is what the pool could set instead.
    pub(super) fn images(&self, pool: &MachinePool, field: &str) -> Result<&Value> {
        let fix =
            "run `installer pin`, or name a stream's file in INSTALLER_STREAM, or set this field";
        let stream = self.stream.ok_or_else(|| {
            self.fault(
                pool,
                field,
                "is not set, and the release's boot images are not known",
                fix,
            )
        })?;
        Ok(&stream["architectures"][pool.architecture.linux_name()])
    }

    pub(super) fn no_image(&self, pool: &MachinePool, field: &str) -> Error {
        let problem = format!(
            "is not set, and the release has no image for {} here",
            pool.architecture
        );
        self.fault(pool, field, problem, "name an image of your own")
    }

    pub(super) fn fault(
        &self,
        pool: &MachinePool,
        field: &str,
        problem: impl ToString,
        fix: impl ToString,
    ) -> Error {
        Diagnostic::error(problem, fix)
            .named("invalid-config")
            .in_field(pool.field(self.config, field))
            .into()
    }
}

/// A pool that has Machines.
pub(super) struct MachinePool {
    /// Also its role.
    pub(super) name: String,
    pub(super) replicas: u32,
    pub(super) architecture: Architecture,
    /// Its own, laid over `defaultMachinePlatform`.
    pub(super) settings: Value,
    own: Value,
    path: String,
}

pub(super) fn pools(config: &Config) -> Vec<MachinePool> {
    let control_plane = config
        .control_plane
        .iter()
        .map(|pool| ("controlPlane".into(), pool));
    let compute = config
        .compute
        .iter()
        .enumerate()
        .map(|(index, pool)| (format!("compute[{index}]"), pool));
    let mut pools = Vec::new();
    for (path, pool) in control_plane.chain(compute) {
        let written = &pool.platform[config.platform.name.name()];
        pools.push(MachinePool {
            name: pool.name.clone(),
            replicas: pool.replicas,
            architecture: pool.architecture,
            settings: Inheritance::MachineApi.apply(written, config.platform.machine_defaults()),
            own: Inheritance::MachineApi.apply(written, &Value::Null),
            path,
        });
    }
    pools
}

impl MachinePool {
    pub(super) fn is_control_plane(&self) -> bool {
        self.name == "master"
    }

    /// Whose user-data and cloud resources it has. An edge pool has the workers'.
    pub(super) fn base_role(&self) -> &'static str {
        if self.is_control_plane() {
            "master"
        } else {
            "worker"
        }
    }

    pub(super) fn user_data(&self) -> Value {
        json!({"name": format!("{}-user-data", self.base_role())})
    }

    pub(super) fn zones(&self) -> Vec<String> {
        texts(&self.settings["zones"])
    }

    /// A setting, by its JSON pointer. Zero counts as unset.
    pub(super) fn or(&self, pointer: &str, default: impl Into<Value>) -> Value {
        let own = self
            .settings
            .pointer(pointer)
            .filter(|own| !own.is_null() && **own != 0);
        own.cloned().unwrap_or_else(|| default.into())
    }

    /// The path at which a setting stands, or would.
    pub(super) fn field(&self, config: &Config, name: &str) -> String {
        let platform = &config.platform.name;
        if self.own[name].is_null() && !self.settings[name].is_null() {
            format!("platform.{platform}.defaultMachinePlatform.{name}")
        } else {
            format!("{}.platform.{platform}.{name}", self.path)
        }
    }
}

/// A pool's machines in one zone.
#[derive(Clone, Default)]
pub(super) struct Place {
    /// What follows the infra ID and the pool in its MachineSet's name. May be empty.
    pub(super) suffix: String,
    pub(super) provider: Value,
    /// As the ControlPlaneMachineSet lists it.
    pub(super) domain: Value,
    /// Further fields of a Machine's spec.
    pub(super) more: Value,
}

#[derive(Clone)]
pub(super) struct Set {
    pub(super) role: String,
    pub(super) replicas: u32,
    pub(super) place: Place,
}

/// What all control-plane machines share, and where they differ.
pub(super) struct Template {
    pub(super) provider: Value,
    pub(super) domains: Value,
}

impl Template {
    /// `platform` as the API spells it.
    pub(super) fn new(provider: Value, platform: &str, places: &[Place]) -> Self {
        let list: Vec<&Value> = places.iter().map(|place| &place.domain).collect();
        let domains = json!({"platform": platform, platform.to_lowercase(): list});
        Self {
            provider,
            domains: if list.is_empty() {
                Value::Null
            } else {
                domains
            },
        }
    }
}

#[derive(Default)]
pub(super) struct Layout {
    /// The provider's spec of each.
    pub(super) machines: Vec<Value>,
    pub(super) sets: Vec<Set>,
    pub(super) others: Vec<ManifestFile>,
}

impl Layout {
    /// Control-plane machines take the zones in turn. Workers are shared out, and the first zones get the remainder.
    pub(super) fn spread(pool: &MachinePool, replicas: u32, places: &[Place]) -> Self {
        let mut layout = Self::default();
        if pool.is_control_plane() {
            layout.machines = places
                .iter()
                .cycle()
                .take(replicas as usize)
                .map(|place| place.provider.clone())
                .collect();
            return layout;
        }
        let count = places.len() as u32;
        for (index, place) in (0..).zip(places) {
            let replicas = replicas / count + u32::from(index < replicas % count);
            layout.sets.push(Set {
                role: pool.name.clone(),
                replicas,
                place: place.clone(),
            });
        }
        layout
    }
}

pub(super) trait Machines {
    /// What only the cloud knows of this pool.
    fn facts(&self, _config: &Config, _pool: &MachinePool) -> Vec<Fact> {
        Vec::new()
    }

    fn boots_from_stream(&self) -> bool {
        false
    }

    /// There is at least one.
    fn places(&self, site: &Site, pool: &MachinePool) -> Result<Vec<Place>>;

    fn lay_out(&self, _site: &Site, pool: &MachinePool, places: &[Place]) -> Result<Layout> {
        Ok(Layout::spread(pool, pool.replicas, places))
    }

    /// From the last control-plane machine's spec. `None` where there is no ControlPlaneMachineSet.
    fn template(&self, provider: Value, places: &[Place], pool: &MachinePool) -> Option<Template>;

    /// Whether a MachineSet itself is labelled with its role.
    fn labels_sets(&self) -> bool {
        false
    }

    /// The pool's settings that only provisioning would read, each with what is left to do.
    fn idle_fields(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn texts(value: &Value) -> Vec<String> {
    items(value).iter().map(|item| text(item).into()).collect()
}

pub(super) fn sorted(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names.dedup();
    names
}
