//! Summarizes any number of IP networks as a short list of CIDRs that contains them all.
//!
//! Every host's file has `NO_PROXY`. If that listed each host, the output would grow with the
//! square of the number of hosts, and the value would outgrow the limit on an environment variable.

use ipnet::IpNet;
use std::collections::{BTreeMap, BTreeSet};

/// The largest number of CIDRs that a [`Cover`] uses within one private range, or one block of
/// public addresses. More than that are joined into wider ones.
const MAX_NETWORKS: usize = 8;

/// The shortest prefix to which public IPv4 networks are widened when they are joined. The
/// addresses between two distant public hosts belong to others, and must still use the proxy.
const PUBLIC_BLOCK_V4: u8 = 16;
/// The shortest prefix to which public IPv6 networks are widened when they are joined.
const PUBLIC_BLOCK_V6: u8 = 32;

/// The address ranges that are not routed on the internet. A network in one of them is never
/// widened beyond that range, so private hosts never make a public address bypass the proxy.
const PRIVATE_RANGES: [&str; 7] = [
    "10.0.0.0/8",
    "100.64.0.0/10",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "fc00::/7",
    "fe80::/10",
];

/// A short list of CIDRs that contains all of a longer list of networks, and perhaps other
/// addresses too.
pub(super) struct Cover {
    /// The CIDRs that together contain the requested networks, sorted and without overlaps.
    pub(super) networks: Vec<IpNet>,
    /// The entries of `networks` that were widened, and so include addresses that were not
    /// requested.
    pub(super) widened: Vec<IpNet>,
}

impl Cover {
    /// Computes a short list of CIDRs that contains each network of `wanted`, except those already
    /// inside `listed`.
    ///
    /// Adjacent networks are merged, which adds no address. If too many remain, those that are
    /// closest to each other are replaced by the smallest network that contains them.
    pub(super) fn new(wanted: impl IntoIterator<Item = IpNet>, listed: &[IpNet]) -> Self {
        let listed = merged(listed.iter().copied());
        let wanted = wanted.into_iter().map(|network| network.trunc());
        let exact = merged(wanted.filter(|network| !contains(&listed, network)));

        let private: Vec<IpNet> = PRIVATE_RANGES
            .iter()
            .flat_map(|cidr| cidr.parse())
            .collect();
        let mut by_range: BTreeMap<_, Vec<IpNet>> = BTreeMap::new();
        for network in &exact {
            let range = private.iter().find(|range| range.contains(network));
            let range = range.copied().unwrap_or_else(|| public_block(*network));
            by_range.entry(range).or_default().push(*network);
        }
        let networks = merged(by_range.values().flat_map(|range| join_closest(range)));

        let asked_for = merged(exact.into_iter().chain(listed));
        let mut widened = networks.clone();
        widened.retain(|network| !contains(&asked_for, network));
        Self { networks, widened }
    }
}

/// Returns the /16 (IPv4) or /32 (IPv6) that contains `network`, or `network` itself if it is
/// larger.
fn public_block(network: IpNet) -> IpNet {
    let length = match network {
        IpNet::V4(_) => PUBLIC_BLOCK_V4,
        IpNet::V6(_) => PUBLIC_BLOCK_V6,
    };
    IpNet::new_assert(network.addr(), length.min(network.prefix_len())).trunc()
}

/// Returns the shortest sorted list of networks that has exactly the addresses of `networks`.
fn merged(networks: impl Iterator<Item = IpNet>) -> Vec<IpNet> {
    let mut networks: Vec<IpNet> = networks.collect();
    // Hosts that are listed together are mostly in one network, so this leaves little to sort.
    networks.dedup();
    IpNet::aggregate(&networks)
}

/// Returns whether any network in `merged` contains `network`. The list must be sorted and without
/// overlaps, as [`merged`] returns it.
fn contains(merged: &[IpNet], network: &IpNet) -> bool {
    let end = merged.partition_point(|candidate| candidate.network() <= network.network());
    merged[..end]
        .last()
        .is_some_and(|last| last.contains(network))
}

/// Reduces sorted, disjoint networks of one IP family to at most [`MAX_NETWORKS`]. The list is cut
/// where neighbours are furthest apart, and each piece becomes one network.
fn join_closest(networks: &[IpNet]) -> Vec<IpNet> {
    let mut gaps: Vec<(u8, usize)> = (1..networks.len())
        .map(|index| {
            let joined = common_supernet(networks[index - 1], networks[index]);
            (joined.prefix_len(), index)
        })
        .collect();
    gaps.sort_unstable();
    let cuts = gaps.iter().take(MAX_NETWORKS - 1).map(|(_, index)| *index);
    let cuts: BTreeSet<usize> = cuts.collect();

    let mut pieces: Vec<IpNet> = Vec::new();
    for (index, network) in networks.iter().enumerate() {
        match pieces.last_mut() {
            Some(piece) if !cuts.contains(&index) => *piece = common_supernet(*piece, *network),
            _ => pieces.push(*network),
        }
    }
    pieces
}

/// Returns the smallest network that contains two networks of one IP family.
fn common_supernet(mut first: IpNet, second: IpNet) -> IpNet {
    while !first.contains(&second)
        && let Some(wider) = first.supernet()
    {
        first = wider;
    }
    first
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(list: &str) -> Vec<IpNet> {
        let cidrs = list.split_whitespace();
        cidrs.map(|cidr| cidr.parse().unwrap()).collect()
    }

    #[test]
    fn a_short_list_is_exact() {
        for (wanted, listed, expected) in [
            ("", "10.0.0.0/8", ""),
            ("10.0.0.7/24 10.0.0.8/24", "", "10.0.0.0/24"),
            ("10.0.1.7/24 10.0.0.8/24", "", "10.0.0.0/23"),
            ("10.0.1.7/24 10.0.2.8/24", "", "10.0.1.0/24 10.0.2.0/24"),
            ("10.0.0.7/32 10.1.0.7/32", "10.0.0.0/16", "10.1.0.7/32"),
            ("10.0.0.7/23", "10.0.0.0/24 10.0.1.0/24", ""),
            ("10.0.0.7/16", "10.0.0.0/24", "10.0.0.0/16"),
            ("fd00::2/128 fd00::3/128", "0.0.0.0/0", "fd00::2/127"),
            ("fd00::2/64 10.0.0.1/32", "fd00::/48", "10.0.0.1/32"),
            ("10.0.0.1/0 fd00::1/0", "", "0.0.0.0/0 ::/0"),
        ] {
            let cover = Cover::new(parse(wanted), &parse(listed));
            assert_eq!(cover.networks, parse(expected), "{wanted}");
            assert_eq!(cover.widened, [], "{wanted}");
        }
    }

    #[test]
    fn only_the_closest_networks_are_joined() {
        let far =
            "10.1.0.0/24 10.2.0.0/24 10.3.0.0/24 10.4.0.0/24 10.5.0.0/24 10.6.0.0/24 10.7.0.0/24";
        let cover = Cover::new(parse(&format!("{far} 10.8.0.1/32 10.8.0.6/32")), &[]);
        assert_eq!(cover.networks, parse(&format!("{far} 10.8.0.0/29")));
        assert_eq!(cover.widened, parse("10.8.0.0/29"));
    }

    #[test]
    fn distant_public_hosts_are_never_joined() {
        let hosts = (20..40).flat_map(|first| parse(&format!("{first}.1.2.3/32")));
        let cover = Cover::new(hosts.clone(), &[]);
        assert_eq!(cover.networks, Vec::from_iter(hosts));
    }

    #[test]
    fn scattered_hosts_get_a_short_cover_inside_their_ranges() {
        let ranges = parse("10.0.0.0/8 192.168.0.0/16 198.18.0.0/15 2001:db8::/32 fd00::/8");
        let mut hosts = Vec::new();
        for index in 0..5000 {
            let (high, low) = (index % 251, index * 7 % 241);
            hosts.extend(parse(&format!(
                "10.{high}.{low}.1/32 192.168.{high}.{low}/32 198.18.{high}.{low}/31 \
                 2001:db8:{high}::{low}/128 fd{low:02x}:{high}::1/64"
            )));
        }
        let networks = Cover::new(hosts.clone(), &[]).networks;
        let is_inside = |outer: &[IpNet], inner| outer.iter().any(|net| net.contains(inner));
        assert!(networks.len() <= ranges.len() * MAX_NETWORKS);
        assert!(hosts.iter().all(|host| is_inside(&networks, host)));
        assert!(networks.iter().all(|network| is_inside(&ranges, network)));
    }
}
