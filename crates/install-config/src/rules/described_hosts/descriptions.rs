//! Reads the machines of `agent-config.yaml` and of `platform.baremetal.hosts` into one form.

use super::roles::Role;
use crate::{
    draft::Draft,
    fields::AGENT,
    lint::Lint,
    rules::{
        addresses::is_reserved_mac,
        network_state::{self, Card, Network},
    },
    syntax::is_mac_address,
};
use std::collections::HashSet;

pub(super) const BAREMETAL_HOSTS: &str = "platform.baremetal.hosts";

/// One machine, as one of the two files describes it.
pub(super) struct Description {
    /// The path of the list item, such as `platform.baremetal.hosts[2]`.
    pub(super) path: String,
    pub(super) name: String,
    /// The path of the field that `name` comes from.
    pub(super) name_path: String,
    pub(super) role: Option<Role>,
    /// The network cards whose MAC addresses are known.
    pub(super) cards: Vec<Card>,
    /// The path of the root device hints, if any is set.
    pub(super) hints: Option<String>,
    /// The network of a valid `networkConfig`.
    pub(super) network: Option<Network>,
}

impl Description {
    /// Returns the config path of the machine's field `name`.
    pub(super) fn field(&self, name: &str) -> String {
        format!("{}.{name}", self.path)
    }

    /// Reads the fields that both files have from the list item at `path`.
    fn read(draft: &mut Draft, path: String, name_field: &str, cards: Vec<Card>) -> Self {
        let (name_path, hints) = (
            format!("{path}.{name_field}"),
            format!("{path}.rootDeviceHints"),
        );
        Self {
            name: draft.text(&name_path),
            name_path,
            role: Role::read(draft, &format!("{path}.role")),
            hints: (!draft.entries(&hints).is_empty()).then_some(hints),
            network: network_state::convert(draft, &format!("{path}.networkConfig"), &cards),
            cards,
            path,
        }
    }
}

/// Returns a MAC address in lower case and with colons.
pub(super) fn normalized(mac: &str) -> String {
    mac.to_ascii_lowercase().replace('-', ":")
}

/// Returns the hosts of `agent-config.yaml`, other than those without a valid MAC address.
pub(super) fn of_agent_config(draft: &mut Draft) -> Vec<Description> {
    let mut machines = Vec::new();
    for path in draft.items(&format!("{AGENT}.hosts")) {
        if draft.has(&format!("{path}.bmc")) {
            let problem = "has no effect, because no BareMetalHost objects are generated";
            draft.error(&format!("{path}.bmc"), problem, "remove it");
        }
        let cards = agent_cards(draft, &format!("{path}.interfaces"));
        let mut machine = Description::read(draft, path, "hostname", cards);
        let Some(first) = machine.cards.first() else {
            continue;
        };
        // The agent-based installer gives this name to a machine that DHCP and DNS give none.
        if machine.name.is_empty() {
            machine.name = first.mac.replace(':', "-");
            machine.name_path = first.path.clone();
        }
        machines.push(machine);
    }
    machines
}

/// Checks a host's `interfaces` at the config path `list`, and returns the valid ones.
fn agent_cards(draft: &mut Draft, list: &str) -> Vec<Card> {
    draft.require(
        list,
        "list the machine's network interfaces, each with name and macAddress",
    );
    draft.unique_in(list, "name");
    let (mut cards, mut seen) = (Vec::new(), HashSet::new());
    for item in draft.items(list) {
        let path = format!("{item}.macAddress");
        draft.require(&path, "add the interface's MAC address");
        let fix = "write a MAC address such as 52:54:00:12:34:56";
        draft.check(&path, is_mac_address, "is not a MAC address", fix);
        let mac = normalized(&draft.text(&path));
        if draft.has_error(&path) {
            continue;
        }
        if !seen.insert(mac.clone()) {
            draft.error(
                &path,
                "is also the MAC address of an earlier interface",
                "use a different value for each",
            );
        } else if is_reserved_mac(&mac) {
            let problem = "is all zeros or a multicast address, so it cannot belong to a network \
                           interface";
            let fix = "write the interface's MAC address; its first byte is even, as in \
                       52:54:00:12:34:56";
            draft.allowable_error(Lint::UnusableAddress, &path, problem, fix);
        }
        let name = Some(draft.text(&format!("{item}.name"))).filter(|name| !name.is_empty());
        cards.push(Card { name, mac, path });
    }
    cards
}

/// Returns the items of `platform.baremetal.hosts`, other than those whose name or boot MAC address
/// has an error.
pub(super) fn of_baremetal(draft: &mut Draft) -> Vec<Description> {
    let mut machines = Vec::new();
    for path in draft.items(BAREMETAL_HOSTS) {
        let boot = format!("{path}.bootMACAddress");
        if draft.has_error(&boot) || draft.has_error(&format!("{path}.name")) {
            continue;
        }
        // The agent-based installer takes each `mac-address` of such a host as a card's own.
        let mut cards = network_state::cards_in(draft, &format!("{path}.networkConfig"));
        let mac = normalized(&draft.text(&boot));
        if cards.iter().all(|card| card.mac != mac) {
            let (name, path) = (None, boot);
            cards.insert(0, Card { name, mac, path });
        }
        machines.push(Description::read(draft, path, "name", cards));
    }
    machines
}
