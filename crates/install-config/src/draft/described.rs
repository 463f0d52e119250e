//! [`Described`]: the record of what `agent-config.yaml` and `platform.baremetal.hosts` add to a
//! draft's pools.

use crate::config::{Config, described::DescribedNetwork};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

/// The additions to a draft's pools that its JSON cannot hold, and where each addition came from.
#[derive(Default)]
pub(crate) struct Described {
    /// What is known of each host beyond its fields, by a path such as `compute[0].hosts[2]`.
    pub(crate) hosts: HashMap<String, HostExtras>,
    /// The path that each copied value came from, by the path of its copy. Diagnostics name the
    /// original, which the user wrote.
    pub(crate) origins: BTreeMap<String, String>,
    /// The path of each field that may get additions, and its value before them.
    pub(super) written: Vec<(String, Value)>,
}

/// The facts about a host for which a pool's `hosts` has no field.
#[derive(Default)]
pub(crate) struct HostExtras {
    /// The MAC addresses other than the host's `mac`, each with the path at which it was written.
    pub(crate) other_macs: Vec<(String, String)>,
    pub(crate) network: Option<DescribedNetwork>,
}

impl Described {
    /// Returns the further MAC addresses of the host at `path`, as (config path, address) pairs.
    pub(crate) fn other_macs(&self, path: &str) -> Vec<(String, String)> {
        let extras = self.hosts.get(path);
        extras.map_or_else(Vec::new, |extras| extras.other_macs.clone())
    }

    /// Moves the hosts' extras into `config`.
    pub(super) fn move_extras(&mut self, config: &mut Config) {
        let single = [
            ("controlPlane", &mut config.control_plane),
            ("arbiter", &mut config.arbiter),
        ];
        let single = single
            .into_iter()
            .filter_map(|(path, pool)| Some((path.to_owned(), pool.as_mut()?)));
        let compute = (config.compute.iter_mut().enumerate())
            .map(|(index, pool)| (format!("compute[{index}]"), pool));
        for (path, pool) in single.chain(compute) {
            for (index, host) in pool.hosts.iter_mut().enumerate() {
                if let Some(extras) = self.hosts.remove(&format!("{path}.hosts[{index}]")) {
                    host.other_macs = extras.other_macs.into_iter().map(|(_, mac)| mac).collect();
                    host.described_network = extras.network;
                }
            }
        }
    }
}
