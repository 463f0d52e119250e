//! Turns the machines of `agent-config.yaml` and of `platform.baremetal.hosts` into hosts of the
//! pools, so that every later rule and every output sees them.

mod assignment;
mod descriptions;
mod roles;
mod time_servers;

use super::network_state::{self, Network};
use crate::{
    config::{Output, described::DescribedNetwork},
    context::LastRoles,
    draft::{Draft, described::HostExtras, machines::DraftHost},
    fields::AGENT,
    lint::Lint,
};
use descriptions::{BAREMETAL_HOSTS, Description};
use roles::Role;
use serde_json::json;
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

/// The outputs that hold a host's network as kernel arguments or in netplan's format.
const OUTPUTS_WITHOUT_KEYFILES: [Output; 4] = [
    Output::KernelArguments,
    Output::GuestInfo,
    Output::NoCloud,
    Output::Ipxe,
];

/// Adds the described machines to the pools, with their time servers and `bootArtifactsBaseURL`.
pub(super) fn apply(draft: &mut Draft, last_roles: Option<&LastRoles>) {
    if !draft.has(AGENT) && !draft.has(BAREMETAL_HOSTS) {
        return;
    }
    draft.remember_written();
    if draft.has(AGENT) {
        draft.require(&format!("{AGENT}.apiVersion"), "add apiVersion: v1beta1");
        boot_artifacts(draft);
        time_servers::add_to_pools(draft);
        add_agent_hosts(draft, last_roles);
    }
    add_baremetal_hosts(draft, last_roles);
}

/// Copies `bootArtifactsBaseURL` from `agent-config.yaml` to the config.
fn boot_artifacts(draft: &mut Draft) {
    const FIELD: &str = "bootArtifactsBaseURL";
    let origin = format!("{AGENT}.{FIELD}");
    if !draft.has(&origin) {
        return;
    }
    if !draft.has(FIELD) {
        draft.set_from(FIELD, draft.text(&origin), &origin);
    } else if draft.get(FIELD) != draft.get(&origin) {
        let problem = "differs from the value in install-config.yaml";
        draft.error(&origin, problem, "keep only one of the two");
    }
}

/// The hosts that the pools have so far, by what identifies a machine.
struct Listed {
    hosts: Vec<DraftHost>,
    /// The index in `hosts` for each name and each MAC address. No name has a colon.
    by_identifier: HashMap<String, usize>,
    /// The cluster's domain with a leading dot, which a host's name may end in.
    domain: String,
}

impl Listed {
    fn read(draft: &Draft) -> Self {
        let (name, base) = (draft.text("metadata.name"), draft.text("baseDomain"));
        let mut listed = Self {
            hosts: draft.hosts(),
            by_identifier: HashMap::new(),
            domain: format!(".{name}.{base}"),
        };
        for (index, host) in listed.hosts.iter().enumerate() {
            let name = host.name.iter().map(|name| listed.short(name).to_owned());
            let mac = host.mac.iter().map(|mac| descriptions::normalized(mac));
            let others = draft.described.other_macs(&host.path).into_iter();
            let identifiers = Vec::from_iter(name.chain(mac).chain(others.map(|(_, mac)| mac)));
            let entries = identifiers.into_iter().map(|text| (text, index));
            listed.by_identifier.extend(entries);
        }
        listed
    }

    fn short<'a>(&self, name: &'a str) -> &'a str {
        name.strip_suffix(&self.domain).unwrap_or(name)
    }

    /// Returns the host that has the name or one of the MAC addresses of `machine`. It records an
    /// error if they are those of two hosts of the pools. The bootstrap machine may join one later.
    fn find(&self, draft: &mut Draft, machine: &Description) -> Option<&DraftHost> {
        let macs = machine.cards.iter().map(|card| card.mac.as_str());
        let identifiers = macs.chain([self.short(&machine.name)]);
        let mut hosts =
            identifiers.filter_map(|text| self.hosts.get(*self.by_identifier.get(text)?));
        let host = hosts.next()?;
        if let Some(other) = hosts
            .find(|other| other.path != host.path && other.pool.is_some() && host.pool.is_some())
        {
            let problem = format!(
                "matches both {} and {} by name or MAC address",
                host.path, other.path
            );
            draft.error(
                &machine.path,
                problem,
                "correct the name or the MAC address",
            );
        }
        Some(host)
    }
}

fn report_twice(draft: &mut Draft, path: &str, host: &DraftHost) {
    let problem = format!("describes the same machine as {}", host.path);
    let fix = match host.pool {
        Some(_) => "describe each machine only once",
        None => "use another machine, or remove bootstrapHost once the cluster is installed",
    };
    draft.error(path, problem, fix);
}

/// Adds each host of `agent-config.yaml` to its pool.
fn add_agent_hosts(draft: &mut Draft, last_roles: Option<&LastRoles>) {
    let listed = Listed::read(draft);
    let (mut machines, mut by_short_name) = (Vec::new(), HashMap::new());
    for machine in descriptions::of_agent_config(draft) {
        // Two equal names are reported with those of the pools' own hosts.
        let short = listed.short(&machine.name).to_owned();
        let earlier = by_short_name.insert(short, machine.name.clone());
        if let Some(name) = earlier.filter(|name| *name != machine.name) {
            let problem = format!("is another spelling of the earlier host {name}");
            draft.error(&machine.name_path, problem, "rename one of the two hosts");
        }
        match listed.find(draft, &machine) {
            Some(host) => report_twice(draft, &machine.path, host),
            None => machines.push(machine),
        }
    }
    for (machine, pool) in assignment::assign(draft, machines, last_roles) {
        add_host(draft, machine, &pool);
    }
}

/// Adds each item of `platform.baremetal.hosts` to its pool. An item without a `networkConfig` may
/// only give the management controller of a machine that is listed elsewhere.
fn add_baremetal_hosts(draft: &mut Draft, last_roles: Option<&LastRoles>) {
    let listed = Listed::read(draft);
    let (mut machines, mut matched) = (Vec::new(), HashSet::new());
    for machine in descriptions::of_baremetal(draft) {
        match listed.find(draft, &machine) {
            Some(host) => {
                matched.insert(&host.path);
                add_to_listed(draft, &machine, host);
            }
            None => machines.push(machine),
        }
    }
    let unmatched = listed
        .hosts
        .iter()
        .filter(|host| !matched.contains(&host.path));
    let unmatched: HashSet<&String> = unmatched.flat_map(|host| &host.pool).collect();
    machines.retain(|machine| {
        let is_left_out = machine.network.is_none() && may_be_listed(draft, machine, &unmatched);
        if is_left_out {
            let problem = "is ignored, because it may be another name for a host in a pool that \
                           already lists all its replicas";
            let fix = "use the same name for the machine in both lists, or give it the role of a \
                       pool that has fewer hosts than replicas";
            draft.warn(Lint::UnusedSetting, &machine.path, problem, fix);
        }
        !is_left_out
    });
    let replicas = |pool: &String| draft.number(&format!("{pool}.replicas"));
    let in_pools = listed.hosts.iter().filter(|host| host.pool.is_some());
    let count = (in_pools.count() + machines.len()) as u64;
    if !unmatched.is_empty()
        && !machines.is_empty()
        && count > draft.pools().iter().map(replicas).sum()
    {
        let problem = "gives the pools more hosts than replicas, so a machine may be listed twice under different names";
        let fix = "use the same name for each machine in both lists, or raise the replicas";
        draft.warn(Lint::UnusedSetting, BAREMETAL_HOSTS, problem, fix);
    }
    for (machine, pool) in assignment::assign(draft, machines, last_roles) {
        let host = add_host(draft, machine, &pool);
        time_servers::add_to_baremetal_host(draft, &host, &pool);
    }
}

/// Returns whether `machine` may be a listed host under another name: its pool already has all its
/// replicas, and is one of the `unmatched` pools, which have a host that no item has matched.
fn may_be_listed(draft: &Draft, machine: &Description, unmatched: &HashSet<&String>) -> bool {
    let full_pool = |role: Role| {
        role.pool(draft).filter(|pool| {
            let listed = draft.items(&format!("{pool}.hosts")).len() as u64;
            listed >= draft.number(&format!("{pool}.replicas"))
        })
    };
    let may_be_in = |role| full_pool(role).is_some_and(|pool| unmatched.contains(&pool));
    match machine.role {
        Some(role) => may_be_in(role),
        None => {
            full_pool(Role::Master).is_some()
                && [Role::Master, Role::Arbiter, Role::Worker]
                    .into_iter()
                    .any(may_be_in)
        }
    }
}

/// Gives `host` the boot MAC address and the root device hints of `machine`, an item of
/// `platform.baremetal.hosts`. Anything else in the item would describe the host twice.
fn add_to_listed(draft: &mut Draft, machine: &Description, host: &DraftHost) {
    let Some(pool) = &host.pool else {
        // The bootstrap host may be a machine that later joins the cluster.
        if machine.network.is_some() {
            report_twice(draft, &machine.field("networkConfig"), host);
        }
        return;
    };
    if machine.network.is_some() {
        return report_twice(draft, &machine.field("networkConfig"), host);
    }
    if machine
        .role
        .is_some_and(|role| role.pool(draft).as_ref() != Some(pool))
    {
        let problem = format!("does not match the pool of {}", host.path);
        draft.error(
            &machine.field("role"),
            problem,
            "change one of the two so that they agree",
        );
    }
    if let Some(hints) = &machine.hints {
        let has_other_disk = ["installDisk", "rootDeviceHints"].iter().any(|field| {
            let own = draft.get(&host.field(&format!("node.{field}")));
            let shared = draft.get(&format!("{pool}.node.{field}"));
            !own.is_null() && own != shared && own != draft.get(hints)
        });
        if has_other_disk {
            report_twice(draft, hints, host);
        }
        set_hints(draft, &host.path, pool, hints);
    }
    let own = host.mac.as_deref().map(descriptions::normalized);
    let extras = draft.described.hosts.entry(host.path.clone()).or_default();
    for card in machine
        .cards
        .iter()
        .filter(|card| Some(&card.mac) != own.as_ref())
    {
        if extras.other_macs.iter().all(|(_, mac)| *mac != card.mac) {
            extras
                .other_macs
                .push((card.path.clone(), card.mac.clone()));
        }
    }
}

/// Appends `machine` to the hosts of the pool at the config path `pool`, and returns its path there.
fn add_host(draft: &mut Draft, machine: Description, pool: &str) -> String {
    let fields = json!({"name": machine.name});
    let host = draft.push_from(&format!("{pool}.hosts"), fields, &machine.path);
    let field = |name: &str| format!("{host}.{name}");
    draft.note_origin(&field("name"), &machine.name_path);
    draft.note_origin(&field("addresses"), &machine.field("networkConfig"));
    for disk in ["node.installDisk", "node.rootDeviceHints"] {
        if !draft.has(&format!("{pool}.{disk}")) {
            draft.note_origin(&field(disk), &machine.field("rootDeviceHints"));
        }
    }
    if let Some(hints) = &machine.hints {
        set_hints(draft, &host, pool, hints);
    }

    let uplink = machine
        .network
        .as_ref()
        .and_then(|network| network.mac.as_ref());
    let main = machine.cards.iter().find(|card| Some(&card.mac) == uplink);
    let main = main.or(machine.cards.first());
    let mut extras = HostExtras::default();
    for card in &machine.cards {
        if main.is_some_and(|main| main.mac == card.mac) {
            draft.set_from(&field("mac"), card.mac.as_str(), &card.path);
        } else {
            extras
                .other_macs
                .push((card.path.clone(), card.mac.clone()));
        }
    }
    extras.network = Some(match machine.network {
        Some(network) => set_network(draft, &host, pool, network),
        None => DescribedNetwork::Unspecified,
    });
    draft.described.hosts.insert(host.clone(), extras);
    host
}

/// Gives the host at `host` the root device hints at the path `hints`, in place of its pool's disk.
fn set_hints(draft: &mut Draft, host: &str, pool: &str, hints: &str) {
    draft.give_own_node(host, pool);
    draft.remove(&format!("{host}.node.installDisk"));
    let value = draft.get(hints).clone();
    draft.set_from(&format!("{host}.node.rootDeviceHints"), value, hints);
}

/// Sums `network` up in the fields of the host at `host`, for the rules and the outputs that read
/// those. It refuses the outputs that cannot hold the network.
fn set_network(draft: &mut Draft, host: &str, pool: &str, network: Network) -> DescribedNetwork {
    if draft.has(&format!("{pool}.node.network")) {
        draft.give_own_node(host, pool);
        draft.remove(&format!("{host}.node.network"));
    }
    for (origin, address) in &network.addresses {
        draft.push_from(&format!("{host}.addresses"), address.to_string(), origin);
    }
    if let Some((origin, gateway)) = &network.gateway {
        draft.set_from(&format!("{host}.gateway"), gateway.to_string(), origin);
    }
    for (origin, server) in &network.nameservers {
        draft.push_from(&format!("{host}.nameservers"), server.to_string(), origin);
    }
    if let Some(network_state::Obstacle { path, what }) = &network.obstacle {
        let outputs = draft.texts("outputs").into_iter();
        let mut outputs = outputs.filter_map(|name| name.parse::<Output>().ok());
        if let Some(output) = outputs.find(|output| OUTPUTS_WITHOUT_KEYFILES.contains(output)) {
            let problem = format!("the {output} output does not support {what}");
            let fix = format!(
                "remove {output} from outputs; the live output and the host's own user-data \
                 support this setting"
            );
            draft.error(path, problem, fix);
        }
    }
    DescribedNetwork::State(Arc::new(network.state))
}
