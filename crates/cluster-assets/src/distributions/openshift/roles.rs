//! The roles of OpenShift's machines (master, arbiter and worker), and the role of each machine
//! pool in the install config.

use install_config::{Config, Pool};

/// The role of a machine, which is also the name of its MachineConfigPool.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum OpenShiftRole {
    /// A control-plane node.
    Master,
    /// The small third etcd member of a two-node control plane.
    Arbiter,
    /// A node of the pool `worker` or `edge`.
    Worker,
}

impl OpenShiftRole {
    pub(super) const ALL: [Self; 3] = [Self::Master, Self::Arbiter, Self::Worker];

    /// Returns the role of a pool's machines: the role with the pool's name, or else `Worker`, as
    /// for the pool `edge`.
    pub(super) fn of(pool: &Pool) -> Self {
        Self::named(&pool.name).unwrap_or(Self::Worker)
    }

    /// Returns the role that has this name, if there is one.
    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.name() == name)
    }

    /// Returns the role as it is written in labels, URLs and file names.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Master => "master",
            Self::Arbiter => "arbiter",
            Self::Worker => "worker",
        }
    }

    /// Returns the path of the Ignition config that the role's machines boot from.
    pub(super) fn ignition_path(self) -> String {
        format!("{}.ign", self.name())
    }
}

/// Returns each role that the cluster has, paired with the pool of the same name. The pool `edge`
/// is left out, since its machines use the `worker` role.
pub(super) fn roles(config: &Config) -> impl Iterator<Item = (OpenShiftRole, &Pool)> {
    config
        .pools()
        .filter_map(|pool| Some((OpenShiftRole::named(&pool.name)?, pool)))
}

/// Returns every pool with its path in the config, such as `compute[0]`, for use in diagnostics.
pub(super) fn pools_with_paths(config: &Config) -> impl Iterator<Item = (String, &Pool)> {
    let single = [
        ("controlPlane", &config.control_plane),
        ("arbiter", &config.arbiter),
    ];
    let compute = config.compute.iter().enumerate();
    single
        .into_iter()
        .filter_map(|(path, pool)| Some((path.into(), pool.as_ref()?)))
        .chain(compute.map(|(index, pool)| (format!("compute[{index}]"), pool)))
}
