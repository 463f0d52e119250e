"""The keyfiles that are made from NMState, given to NetworkManager."""

import pytest
import yaml
from conftest import example
from linux import written_files
from test_machines import MAC, SERVICES, consume

START = SERVICES["fedora-coreos"]
SECOND_MAC = "52:54:00:00:00:02"
# The logical names are those of the other card, so only the MAC addresses can lead to the right one.
CARDS = [{"name": "eno2", "macAddress": MAC}, {"name": "eno1", "macAddress": SECOND_MAC}]
SECOND_CARD = f"ip link set eno2 address {SECOND_MAC}"


def static(address):
    ip, length = address.split("/")
    return {"enabled": True, "address": [{"ip": ip, "prefix-length": int(length)}]}


def route(destination, gateway, link, **more):
    return {"destination": destination, "next-hop-address": gateway, "next-hop-interface": link} | more


def routed(link, *interfaces):
    """Returns a network of these interfaces, in which `link` has the address and the default route."""
    address = {"ipv4": static("198.51.100.21/24")}
    return {
        "interfaces": [item | (address if item["name"] == link else {}) for item in interfaces],
        "routes": {"config": [route("0.0.0.0/0", "198.51.100.1", link)]},
        "dns-resolver": {"config": {"server": ["198.51.100.53"]}},
    }


def bond(mode, **options):
    settings = {"mode": mode, "port": ["eno1", "eno2"], "options": options}
    return {"name": "bond0", "type": "bond", "mtu": 9000, "link-aggregation": settings}


def vlan(parent, **more):
    return {"name": "uplink", "type": "vlan", "vlan": {"base-iface": parent, "id": 40} | more}


@pytest.fixture
def host(create, tmp_path):
    def host(network, outputs=()):
        machine = {"hostname": "w", "role": "worker", "interfaces": CARDS, "networkConfig": network}
        (tmp_path / "agent-config.yaml").write_text(yaml.safe_dump({"apiVersion": "v1beta1", "hosts": [machine]}))
        folder = create(example("baremetal") | {"outputs": ["ansible", *outputs]}, "ignition-configs")
        files = written_files(folder / "hosts/w.ign")
        return folder, {path: text for path, text in files.items() if path.endswith(".nmconnection")}

    return host


def brought_up(folder, files, awaited, show=""):
    """Starts NetworkManager, waits for each pattern of `awaited`, and returns the kernel's state."""
    state = "ip -oneline address; ip route show table all; ip rule; ip -oneline link"
    wait = "\n".join(f"soon \"({state}) | grep '{pattern}'\"" for pattern in awaited)
    return " ".join(consume(folder, f"{SECOND_CARD}\n{START}\n{wait}\n{state}\n{show}", files).split())


def loaded(folder, files):
    """Returns each profile as NetworkManager has loaded it, by ID. It fails if a file is refused."""
    wait = f"soon '[ $(nmcli -g FILENAME connection | grep -c ^/etc/) = {len(files)} ]'"
    show = """
    grep -i 'keyfile.*\\(invalid\\|fail\\|ignor\\)' /log && exit 1
    nmcli -g UUID connection | xargs -n1 nmcli --terse --escape no --show-secrets connection show
    """
    shown = consume(folder, f"{SECOND_CARD}\n{START}\n{wait}\n{show}", files)
    return {text.split("\n")[0]: text for text in shown.split("connection.id:")[1:]}


def setting(profile, name):
    return next(line.removeprefix(f"{name}:") for line in profile.splitlines() if line.startswith(f"{name}:"))


def test_each_card_is_found_by_its_mac_address(host):
    network = {
        "interfaces": [
            {"name": "eno1", "mtu": 1400, "ipv4": static("10.9.0.5/24")},
            {"name": "eno2", "mac-address": MAC, "ipv4": static("198.51.100.21/24"), "ipv6": static("fd00::21/64")},
        ],
        "routes": {
            "config": [
                route("0.0.0.0/0", "198.51.100.1", "eno2", **{"table-id": 254}),
                route("::/0", "fd00::1", "eno2"),
                route("10.8.0.0/16", "10.7.0.1", "eno1", metric=7),
                route("0.0.0.0/0", "10.9.0.1", "eno1", **{"table-id": 200}),
                {"destination": "10.6.0.0/16", "next-hop-interface": "eno1"},
            ]
        },
        "route-rules": {"config": [{"ip-from": "10.9.0.5", "route-table": 200, "priority": 99}]},
        "dns-resolver": {
            "config": {"server": ["fd00::53", "198.51.100.53"], "search": ["example.com"], "options": ["ndots:2"]}
        },
    }
    awaited = ["inet 198", "inet 10.9", "default via 198", "default via fd00::1", "10.8.0.0", "lookup 200"]
    resolver = "soon 'grep 100.53 /run/NetworkManager/resolv.conf'; cat /run/NetworkManager/resolv.conf"
    shown = brought_up(*host(network), awaited, resolver)
    for expected in [
        "eno1 inet 198.51.100.21/24",
        "eno1 inet6 fd00::21/64",
        "eno2 inet 10.9.0.5/24",
        "mtu 1400",
        "default via 198.51.100.1 dev eno1 proto static",
        "default via fd00::1 dev eno1",
        "10.8.0.0/16 via 10.7.0.1 dev eno2 proto static metric 7",
        "10.6.0.0/16 dev eno2",
        "default via 10.9.0.1 dev eno2 table 200",
        "99: from 10.9.0.5 lookup 200",
        "search example.com nameserver fd00::53 nameserver 198.51.100.53 options ndots:2",
    ]:
        assert expected in shown, shown


def test_a_link_with_dhcp_keeps_its_static_settings(host):
    ipv4 = static("10.9.0.5/24") | {"dhcp": True, "auto-dns": False, "auto-route-metric": 48}
    network = {
        "interfaces": [{"name": "eno2", "ipv4": ipv4}, {"name": "eno1", "state": "down"}],
        "routes": {"config": [route("10.8.0.0/16", "198.51.100.9", "eno2")]},
        "dns-resolver": {"config": {"server": ["198.51.100.53"]}},
    }
    folder, files = host(network)
    server = f"""
    ip address add 198.51.100.1/24 dev far1
    dnsmasq --port=0 --user=root --interface=far1 --dhcp-range=198.51.100.0,static --dhcp-host={MAC},198.51.100.77 \
      --dhcp-option=option:router,198.51.100.2 --dhcp-leasefile=/run/leases --no-ping
    """
    wait = "soon 'ip route | grep default'; soon 'ip address | grep 10.9.0.5'; soon 'ip route | grep 10.8.0.0'"
    show = "ip -oneline address; ip route; cat /run/NetworkManager/resolv.conf; nmcli -g DEVICE,STATE device"
    shown = " ".join(consume(folder, f"{SECOND_CARD}\n{server}\n{START}\n{wait}\n{show}", files).split())
    for expected in [
        "eno1 inet 198.51.100.77/24",
        "eno1 inet 10.9.0.5/24",
        "via 198.51.100.2 dev eno1 proto dhcp src 198.51.100.77 metric 48",
        "10.8.0.0/16 via 198.51.100.9",
        "nameserver 198.51.100.53",
        "eno2:disconnected",
    ]:
        assert expected in shown, shown


def test_a_bridge_holds_the_address(host):
    settings = {"port": [{"name": "eno2", "stp-path-cost": 7}], "options": {"stp": {"enabled": False}}}
    folder, files = host(routed("br0", {"name": "br0", "type": "linux-bridge", "bridge": settings}))
    shown = brought_up(folder, files, ["inet 198", "default via 198.51.100.1 dev br0", "eno1@.*master br0"])
    assert "br0 inet 198.51.100.21/24" in shown


def test_a_vlan_on_a_bond_is_loaded(host):
    lacp = bond("802.3ad", miimon="140", lacp_rate=1, xmit_hash_policy="layer3+4") | {"copy-mac-from": "eno1"}
    profiles = loaded(*host(routed("uplink", lacp, vlan("bond0"))))
    uuid = setting(profiles["bond0"], "connection.uuid")
    options = set(setting(profiles["bond0"], "bond.options").split(","))
    assert options == {"mode=802.3ad", "miimon=140", "lacp_rate=fast", "xmit_hash_policy=layer3+4"}
    assert setting(profiles["bond0"], "802-3-ethernet.cloned-mac-address") == SECOND_MAC
    for card in CARDS:
        profile = profiles[card["name"]]
        assert setting(profile, "connection.master") == uuid
        assert setting(profile, "connection.interface-name") == ""
        assert setting(profile, "802-3-ethernet.mac-address") == card["macAddress"]
    assert setting(profiles["uplink"], "vlan.parent") == uuid
    assert setting(profiles["uplink"], "vlan.flags") == "1"
    assert setting(profiles["uplink"], "ipv4.addresses") == "198.51.100.21/24"


def test_a_vlans_parent_needs_no_name(host):
    profiles = loaded(*host(routed("uplink", vlan("eno2", protocol="802.1ad"))))
    assert setting(profiles["uplink"], "vlan.parent") == setting(profiles["eno2"], "connection.uuid")
    assert setting(profiles["uplink"], "vlan.protocol") == "802.1ad"
    assert setting(profiles["eno2"], "802-3-ethernet.mac-address") == MAC


def test_a_bonds_primary_becomes_the_priority_of_its_port(host):
    arp = {"arp_interval": 100, "arp_ip_target": "198.51.100.1", "arp_validate": "all", "fail_over_mac": 1}
    profiles = loaded(*host(routed("bond0", bond("active-backup", primary="eno2", **arp))))
    assert "primary=" not in setting(profiles["bond0"], "bond.options")
    assert setting(profiles["eno2"], "bond-port.prio") == "1"
    assert "bond-port.prio:1" not in profiles["eno1"]


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("802.3ad", {"ad_actor_sys_prio": 7, "ad_select": "count", "min_links": 1, "xmit_hash_policy": "vlan+srcmac"}),
        ("active-backup", {"miimon": 50, "updelay": 100, "downdelay": 50, "num_grat_arp": 3, "resend_igmp": 2}),
        ("active-backup", {"primary_reselect": "failure", "fail_over_mac": "follow", "lacp_rate": "slow"}),
        ("balance-xor", {"arp_interval": 9, "arp_ip_target": "10.0.0.1", "arp_all_targets": "all"}),
    ],
)
def test_a_bonds_options_are_loaded(host, mode, options):
    flags = {"use_carrier": False, "all_slaves_active": "delivered"}
    shown = setting(loaded(*host(routed("bond0", bond(mode, **options, **flags))))["bond0"], "bond.options")
    expected = options | {"mode": mode, "use_carrier": 0, "all_slaves_active": 1}
    expected.pop("lacp_rate", None)
    assert {f"{key}={value}" for key, value in expected.items()} <= set(shown.split(","))


def test_a_bridges_options_are_loaded(host):
    stp = {"enabled": True, "forward-delay": 5, "hello-time": 3, "max-age": 7, "priority": 4096}
    settings = {
        "options": {"stp": stp, "mac-ageing-time": 60, "multicast-snooping": False, "group-forward-mask": 8},
        "port": [{"name": "eno2", "stp-path-cost": 7, "stp-priority": 9, "stp-hairpin-mode": True}],
    }
    profiles = loaded(*host(routed("br0", {"name": "br0", "type": "linux-bridge", "bridge": settings})))
    for expected in ["stp:yes", "forward-delay:5", "hello-time:3", "max-age:7", "priority:4096", "ageing-time:60"]:
        assert f"bridge.{expected}\n" in profiles["br0"]
    for expected in ["multicast-snooping:no", "group-forward-mask:8"]:
        assert f"bridge.{expected}\n" in profiles["br0"]
    for expected in ["path-cost:7", "priority:9", "hairpin-mode:yes"]:
        assert f"bridge-port.{expected}\n" in profiles["eno2"]


def test_the_rarer_settings_are_loaded(host):
    password = " a\\b;c=[d] #e"
    first = {
        "name": "eno1",
        "profile-name": "the office",
        "description": "two\nlines",
        "802.1x": {"identity": "w", "eap-methods": ["peap"], "phase2-auth": "mschapv2", "password": password},
        "ethernet": {
            "auto-negotiation": False,
            "speed": 1000,
            "duplex": "full",
            "sr-iov": {"total-vfs": 2, "vfs": [{"id": 1, "trust": True, "vlan-id": 5}]},
        },
        "ethtool": {"feature": {"rx-gro": False}, "ring": {"rx": 512}},
        "lldp": {"enabled": True},
        "accept-all-mac-addresses": True,
    }
    keys = {"client-cert": "/etc/pki/w.crt", "private-key": "/etc/pki/w.key", "ca-cert": "/etc/pki/ca.crt"}
    second = {
        "name": "eno2",
        "802.1x": {"identity": "w", "eap-methods": ["tls"]} | keys,
        "wait-ip": "ipv6",
        "ipv4": {"dhcp": True, "dhcp-custom-hostname": "w.example.com", "dhcp-client-id": "iaid+duid"}
        | {"auto-gateway": False, "auto-routes": False, "auto-route-table-id": 7, "dhcp-send-hostname": False},
        "ipv6": {"dhcp": True, "autoconf": True, "dhcp-duid": "llt", "addr-gen-mode": "stable-privacy"},
    }
    profiles = loaded(*host(routed("dummy0", first, second, {"name": "dummy0", "type": "dummy"})))
    for profile, name, expected in [
        ("the office", "802-1x.password", password),
        ("the office", "802-3-ethernet.speed", "1000"),
        ("the office", "sriov.vfs", "1 trust=true vlans=5"),
        ("the office", "ethtool.feature-gro", "off"),
        ("the office", "ethtool.ring-rx", "512"),
        ("the office", "connection.lldp", "enable-rx"),
        ("eno2", "802-1x.private-key", "/etc/pki/w.key"),
        ("the office", "802-3-ethernet.accept-all-mac-addresses", "1"),
        ("eno2", "ipv4.never-default", "yes"),
        ("eno2", "ipv4.ignore-auto-routes", "yes"),
        ("eno2", "ipv4.route-table", "7"),
        ("eno2", "ipv4.dhcp-fqdn", "w.example.com"),
        ("eno2", "ipv4.dhcp-client-id", "duid"),
        ("eno2", "ipv6.dhcp-duid", "llt"),
        ("eno2", "ipv6.addr-gen-mode", "stable-privacy"),
        ("eno2", "ipv6.may-fail", "no"),
        ("dummy0", "connection.type", "dummy"),
    ]:
        assert setting(profiles[profile], name) == expected, name


def test_the_initramfs_gets_the_same_network_from_kernel_arguments(host):
    folder, _ = host(routed("uplink", bond("active-backup", primary="eno2"), vlan("bond0")), ["kernel-arguments"])
    assert f"ifname=nic1:{MAC}" in (folder / "delivery/w.kargs").read_text()
    shown = consume(folder, "/usr/libexec/nm-initrd-generator --stdout -- $(</delivery/w.kargs) 2>&1")
    for text in ["primary=nic1", "mtu=9000", "id=40", "address1=198.51.100.21/24", "dns=198.51.100.53"]:
        assert text in shown
    assert "<warn>" not in shown
    assert "method=auto" not in shown
