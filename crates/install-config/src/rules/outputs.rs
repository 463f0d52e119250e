//! What each of `outputs` needs of the rest of the config.

use super::{endpoint, links};
use crate::{draft::Draft, lint::Lint};
use std::{collections::BTreeSet, net::IpAddr};

const BALANCER: &str = "loadBalancerIP";

pub(super) fn apply(draft: &mut Draft) {
    for path in draft.items("outputs") {
        let output = draft.text(&path);
        if draft.hosts().is_empty() {
            draft.error(
                &path,
                "is written from the hosts, and there are none",
                "list them as `hosts` of their pools",
            );
        } else if output == "dnsmasq" {
            dnsmasq(draft, &path);
        } else if output == "haproxy" {
            haproxy(draft, &path);
        } else if output == "kernel-arguments" {
            kernel_arguments(draft);
        }
    }
    if draft.has(BALANCER)
        && (has_vips(draft) || !draft.texts("outputs").contains(&"dnsmasq".into()))
    {
        let problem = "is used only by the dnsmasq output, and only where there are no VIPs";
        draft.warn(
            Lint::UnusedSetting,
            BALANCER,
            problem,
            "remove it, or add dnsmasq to outputs",
        );
    }
}

fn has_vips(draft: &Draft) -> bool {
    let mut platforms = draft.get("platform").as_object().into_iter().flatten();
    draft.has("kubernetes.vip") || platforms.any(|(_, section)| section["apiVIPs"][0].is_string())
}

fn has_address(draft: &Draft, host: &str, pool: &str) -> bool {
    let of_links = links::identifiers(draft, &draft.node_of(host, pool));
    draft.has(&format!("{host}.addresses")) || of_links.iter().any(|(text, _)| text.contains('/'))
}

fn dnsmasq(draft: &mut Draft, output: &str) {
    draft.require(
        "baseDomain",
        "add it, since the dnsmasq output names each host in the cluster's domain",
    );
    let domain = format!(
        ".{}.{}",
        draft.text("metadata.name"),
        draft.text("baseDomain")
    );
    let (mut names, mut unknown) = (BTreeSet::new(), Vec::new());
    for (host, pool) in draft.hosts() {
        let name = draft.text(&format!("{host}.name"));
        let short = name.strip_suffix(&domain).unwrap_or(&name).to_owned();
        let is_the_clusters =
            ["api", "api-int", "apps"].contains(&short.as_str()) || short.ends_with(".apps");
        if is_the_clusters || name.parse::<IpAddr>().is_ok() || !names.insert(short) {
            draft.error(
                &format!("{host}.name"),
                "would clash with another record in dnsmasq.conf",
                "rename the host",
            );
        }
        if !has_address(draft, &host, &pool) {
            unknown.push(draft.text(&format!("{host}.name")));
        }
    }
    if let Some(first) = unknown.first() {
        let problem =
            format!("has no record or lease for the hosts without addresses, such as {first}");
        draft.warn(
            Lint::IncompleteOutput,
            output,
            problem,
            "give them addresses",
        );
    }
    let (endpoint, _) = endpoint::split(&draft.text("kubernetes.endpoint"));
    let has_name = draft.is_openshift()
        || draft.creates_kubeadm_cluster()
            && endpoint.trim_matches(['[', ']']).parse::<IpAddr>().is_err();
    let is_one_machine = draft.number("controlPlane.replicas") == 1
        && has_address(draft, "controlPlane.hosts[0]", "controlPlane")
        && !draft.has("bootstrapHost");
    if has_name && !has_vips(draft) && !is_one_machine {
        draft.require(BALANCER, "with no VIPs, the dnsmasq output points the API's name at it: add your load balancer's address");
    }
}

fn haproxy(draft: &mut Draft, output: &str) {
    if !draft.has("controlPlane.hosts") {
        return draft.error(
            output,
            "has no control-plane hosts to forward to",
            "list them in controlPlane.hosts",
        );
    }
    for (path, address) in draft
        .pools()
        .iter()
        .flat_map(|pool| draft.addresses(pool))
        .collect::<Vec<_>>()
    {
        if draft.parsed(BALANCER) == Some(address.addr())
            && (draft.is_openshift() || path.starts_with("controlPlane"))
        {
            draft.error(
                BALANCER,
                format!("is the same as {path}, where haproxy's ports are taken"),
                "run it on another machine",
            );
        }
    }
    if draft.is_openshift() {
        machine_networks_are_known(draft);
    }
    let mut lacks = Vec::new();
    for pool in draft
        .pools()
        .into_iter()
        .filter(|pool| draft.is_openshift() || pool == "controlPlane")
    {
        let (listed, replicas) = (
            draft.items(&format!("{pool}.hosts")).len() as u64,
            format!("{pool}.replicas"),
        );
        // Beside a list, the default number means nothing.
        if listed < draft.number(&replicas) && (listed == 0 || draft.places.contains_key(&replicas))
        {
            lacks.push(format!("{pool}.hosts"));
        }
    }
    if draft.is_openshift()
        && !draft.has("bootstrapHost")
        && !draft.has("bootstrapInPlace")
        && *draft.get("installed") != true
    {
        lacks.push("bootstrapHost".into());
    }
    if !lacks.is_empty() {
        let fix = format!("complete {}", lacks.join(" and "));
        draft.warn(
            Lint::IncompleteOutput,
            output,
            "does not forward to the machines that are not listed",
            fix,
        );
    }
}

/// haproxy admits only the machines' networks to port 22623, so the default network must not stand in for them.
fn machine_networks_are_known(draft: &mut Draft) {
    let hosts = draft.hosts();
    if !draft.names_machine_network()
        && hosts
            .iter()
            .any(|(host, pool)| !has_address(draft, host, pool))
    {
        draft.error(
"networking.machineNetwork",
            "is required, since a host has no address, and haproxy admits only the machines' networks to port 22623",
            "add the network from which the machines get their addresses",
        );
    }
}

fn kernel_arguments(draft: &mut Draft) {
    for owner in draft.node_owners() {
        let path = format!("{owner}.node.network.ethernets");
        for (id, link) in draft.get(&path).as_object().cloned().unwrap_or_default() {
            if link["match"]["name"]
                .as_str()
                .is_some_and(|name| name.contains(['*', '?']))
                && link["match"]["macaddress"].is_null()
            {
                draft.error(
                    &format!("{path}.{id}.match.name"),
                    "is a pattern, which kernel arguments cannot hold",
                    "write the whole name, or macaddress",
                );
            }
        }
    }
}
