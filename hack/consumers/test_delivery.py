"""The files in delivery/ that boot or describe the hosts, each given to the program that reads it."""

import json
import os

import pytest
import yaml
from conftest import REPOSITORY, example, run
from test_machines import MAC, consume

HOST = {"name": "w", "mac": MAC, "addresses": ["192.0.2.21/24"], "gateway": "192.0.2.1"}


def with_worker(os_name, output, host, node=None):
    pool = {"name": "worker", "node": {"os": os_name} | (node or {}), "hosts": [host]}
    return example("kubernetes") | {"compute": [pool], "outputs": [output]}


def test_both_generators_ask_for_dhcp_of_both_families(create):
    network = {"ethernets": {"eno1": {"dhcp4": True, "dhcp6": True}}}
    folder = create(with_worker("fedora-coreos", "kernel-arguments", {"name": "w"}, {"network": network}))
    shown = consume(folder, "/usr/libexec/nm-initrd-generator --stdout -- $(</delivery/w.kargs) 2>&1")
    assert shown.count("method=auto") == 2
    assert "DHCP=yes" in generated_by_systemd(folder)


def generated_by_systemd(folder):
    script = (
        "set -f; /usr/lib/systemd/systemd-network-generator $(</delivery/w.kargs); set +f; cat /run/systemd/network/*"
    )
    return consume(folder, script)


def test_systemd_reads_flatcars_arguments(create):
    host = {"name": "w", "addresses": ["192.0.2.21/24"], "nameservers": ["192.0.2.53", "2001:db8::53"]}
    shown = generated_by_systemd(create(with_worker("flatcar", "kernel-arguments", host)))
    for expected in ["Name=e*", "Address=192.0.2.21/24", "DNS=192.0.2.53", "DNS=2001:db8::53"]:
        assert expected in shown


def test_the_image_for_ignition_has_what_afterburn_needs(create):
    folder = create(with_worker("fedora-coreos", "nocloud", HOST | {"nameservers": ["192.0.2.53", "192.0.2.54"]}))

    def read(name):
        return yaml.safe_load(run("bsdtar", "-xOf", folder / "delivery/w.iso", name).stdout)

    assert read("vendor-data") == {}
    subnet = {"type": "static", "address": "192.0.2.21/24", "gateway": "192.0.2.1"}
    assert read("network-config") == {
        "version": 1,
        "config": [
            {"type": "physical", "mac_address": MAC, "subnets": [subnet]},
            {"type": "nameserver", "address": ["192.0.2.53"]},
        ],
    }


def test_dnsmasq_forwards_only_names_that_are_not_the_clusters(create):
    script = """
    dnsmasq --conf-file=/dev/null --no-resolv --port=5300 --pid-file=/upstream --address=/#/2001:db8::1
    dnsmasq --conf-file=/delivery/dnsmasq.conf --no-resolv --leasefile-ro --server=127.0.0.1#5300
    for name in api api-int a.apps worker-0 other below.api; do
      dig @127.0.0.1 AAAA $name.lab.example.com | grep -oE 'status: \\w+|ANSWER: .' | xargs
    done
    """
    own, forwarded = "status: NOERROR ANSWER: 0", "status: NOERROR ANSWER: 1"
    assert consume(create(example("openshift-live")), script).splitlines() == [own] * 4 + [forwarded] * 2


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-x 93:0000", "undionly.kpxe"),
        ("-x 93:0007", "ipxe.efi"),
        ("-x 93:000b", "ipxe-arm64.efi"),
        ("-x 93:0007 -x 77:69505845", "http://198.51.100.2/a,b/boot.ipxe"),
    ],
)
def test_dnsmasq_offers_ipxe_to_firmware_and_the_script_to_ipxe(create, options, expected):
    urls = {"pointerURL": "http://198.51.100.2/a,b", "bootArtifactsBaseURL": "http://198.51.100.2"}
    config = example("openshift-live") | urls | {"outputs": ["ipxe", "dnsmasq"]}
    config["compute"][0]["hosts"][0]["mac"] = MAC
    script = f"""
    ip address add 198.51.100.2/24 dev far1; ip link set eno1 up
    dnsmasq --conf-file=/delivery/dnsmasq.conf --no-resolv --leasefile-ro --no-ping
    printf '#!/bin/sh\\n[ $1 != bound ] || echo $boot_file\\n' >/bound; chmod +x /bound
    busybox udhcpc -q -n -i eno1 -s /bound {options} 2>/dev/null
    """
    assert consume(create(config), script).split() == [expected]


def test_haproxy_finds_a_router_on_the_control_plane_of_a_cluster_with_workers(create):
    script = """
    cd /; ip netns add lb; ip link set far1 netns lb; ip -n lb address add 198.51.100.2/24 dev far1; ip -n lb link set far1 up
    ip link set eno1 up; for last in 11 12 13 21 22; do ip address add 198.51.100.$last/24 dev eno1; done
    echo router >index.html; busybox httpd -p 198.51.100.12:80
    ip netns exec lb haproxy -f /delivery/haproxy.cfg >/log 2>&1 &
    soon '[ $(grep -oE "Server http/\\S+ is DOWN" /log | sort -u | wc -l) = 4 ]'
    curl -s http://198.51.100.2 http://198.51.100.2
    """
    assert consume(create(example("openshift-live")), script).split() == ["router"] * 2


def test_ansible_reads_the_inventory_without_a_warning(create):
    pools = [
        {"name": "gpu-a", "node": {"os": "ubuntu", "managementUser": "ops"}, "hosts": [HOST]},
        {"name": "all", "hosts": [{"name": "no"}]},
        {"name": "empty"},
    ]
    folder = create(example("kubernetes") | {"compute": pools, "outputs": ["ansible"]})
    options = {"cwd": folder, "input": "", "env": os.environ | {"HOME": str(folder), "LC_ALL": "C.UTF-8"}}
    result = run("ansible-inventory", "-i", "delivery/inventory.yaml", "--list", **options)
    assert "[WARNING]" not in result.stderr
    inventory = json.loads(result.stdout)
    assert (inventory["gpu_a"]["hosts"], inventory["_all"]["hosts"]) == (["w"], ["no"])
    assert {"master", "empty"} < set(inventory["all"]["children"])
    first, second = (inventory["_meta"]["hostvars"][name] for name in ["w", "no"])
    assert (first["ansible_host"], first["ansible_user"], first["installer_mac"]) == ("192.0.2.21", "ops", MAC)
    assert (second["ansible_host"], second["ansible_user"]) == ("no.demo.example.com", "core")
    # `debug` runs on this machine, and connects to no host.
    key = "msg={{ansible_ssh_private_key_file is file}}"
    assert (
        '"msg": true'
        in run("ansible", "-i", "delivery/inventory.yaml", "w", "-m", "debug", "-a", key, **options).stdout
    )


def disk(name, gigabytes, **fields):
    unset = dict.fromkeys(["fstype", "hctl", "model", "vendor", "serial", "wwn"])
    return unset | {"name": name, "type": "disk", "size": gigabytes * 10**9, "ro": False, "rota": False} | fields


DISKS = [
    disk("/dev/sda", 120, rota=True, hctl="0:2:0:0", vendor="DELL    ", wwn="0x6d0946606ba1f200227c9a6a0f3e1111"),
    disk("/dev/sdb", 900, rota=True, hctl="0:2:1:0", vendor="DELL    ", wwn="0x6d0946606ba1f200227c9a6a0f3e2222"),
    disk("/dev/nvme0n1", 400, model="Some NVMe 400GB  ", serial="S1", wwn="eui.002538b1"),
    disk("/dev/sdc", 16, fstype="iso9660"),
    disk("/dev/sdd", 0),
    disk("/dev/zram0", 8),
    disk("/dev/sr0", 1, type="rom"),
]


@pytest.mark.parametrize(
    ("hints", "expected"),
    [
        ({"deviceName": "/dev/sdb"}, "sdb"),
        ({"deviceName": "/dev/sdc"}, ""),
        ({"deviceName": "/dev/sdb", "hctl": "0:2:0:0"}, ""),
        ({"rotational": False}, "nvme0n1"),
        ({"vendor": "DELL"}, "sda sdb"),
        ({"vendor": "DELL", "minSizeGigabytes": 121}, "sdb"),
        ({"minSizeGigabytes": 120}, "sda sdb nvme0n1"),
        ({"model": "NVMe"}, "nvme0n1"),
        ({"serialNumber": "S"}, ""),
        ({"serialNumber": "S1"}, "nvme0n1"),
        ({"wwn": "0x6D0946606BA1F200"}, "sda sdb"),
        ({"wwn": "0x6d0946606ba1f200227c9a6a0f3e1111"}, "sda"),
        ({"wwn": "eui.002538b1"}, "nvme0n1"),
        ({"wwnWithExtension": "0x6d0946606ba1f200227c9a6a0f3e2222"}, "sdb"),
        ({"wwnVendorExtension": "0x227c9a6a0f3e2222"}, "sdb"),
    ],
)
def test_hints_match_disks(hints, expected):
    arguments = ["--argjson", "hints", json.dumps(hints), "--arg", "device", hints.get("deviceName", "")]
    program = REPOSITORY / "assets/nodes/live/match-disks.jq"
    found = run("jq", "-r", *arguments, "-f", program, input=json.dumps({"blockdevices": DISKS})).stdout
    assert found.replace("/dev/", "").split() == expected.split()
