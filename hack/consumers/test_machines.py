"""A host's network and delivery/, each given to the program that reads it."""

import base64
import json
import os
import re

import pytest
import yaml
from conftest import AWKWARD, example, run
from linux import as_cloud_init_reads, written_files
from windows import run_on_windows

MAC = "52:54:00:00:00:01"
BONDED = {
    "ethernets": {"a": {"match": {"name": "eno1"}}, "b": {"match": {"macaddress": "52:54:00:00:00:02"}}},
    "bonds": {
        "bond0": {
            "interfaces": ["a", "b"],
            "mtu": 9000,
            "parameters": {"mode": "802.3ad", "mii-monitor-interval": 100, "lacp-rate": "fast"},
        }
    },
    "vlans": {"bond0.40": {"id": 40, "link": "bond0"}},
}
STORAGE = {
    "ethernets": {
        "eno2": {
            "addresses": ["10.9.0.5/24", "2001:db8::5/64"],
            "mtu": 1400,
            "routes": [{"to": "10.8.0.0/16", "via": "10.7.0.1", "on-link": True, "metric": 7}],
        }
    }
}
ADDRESSED = {"name": "w", "addresses": ["192.0.2.21/24"], "gateway": "192.0.2.1", "nameservers": ["192.0.2.53"]}
# An overlay, so that nothing stays. With /sys read-only, no program waits for udev.
ENTER = """
mount -t tmpfs tmpfs /mnt; mkdir /mnt/root /mnt/changes /mnt/work; cd /mnt
mount -t overlay -o "lowerdir=$CONSUMER_ROOT,upperdir=changes,workdir=work" overlay root
cp -a "$1/." root/; mount --rbind /dev root/dev; mount -t proc proc root/proc; mount -t sysfs -o ro sysfs root/sys
ip link set lo up
exec chroot root env -i PATH=/usr/sbin:/usr/bin bash -ec "$2"
"""
LINKS = f"""
ip link add name eno1 address {MAC} type veth peer name far1
for name in eno2 eni1a2b; do ip link add name $name type veth peer name far-$name; ip link set far-$name up; done
ip link set far1 up; mkdir -p /run/systemd /run/dbus; openssl rand -hex 16 >/etc/machine-id
soon() {{ for _ in $(seq 200); do eval "$1" >/dev/null 2>&1 && return; sleep 0.1; done; cat /log; eval "$1"; }}
"""
SERVICES = {
    "debian": "SYSTEMD_LOG_TARGET=console /usr/lib/systemd/systemd-networkd >/log 2>&1 &",
    "fedora-coreos": "rm -r /usr/lib/NetworkManager/conf.d; dbus-daemon --system; NetworkManager --debug >/log 2>&1 &",
}


def consume(folder, script, files=None):
    """Runs a script in closed namespaces, with delivery/ and the files of user-data in place."""
    root = folder / "root"
    root.mkdir(exist_ok=True)
    run("cp", "-r", folder / "delivery", root)
    for path, content in (files or {}).items():
        place = root / path.lstrip("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(content)
        place.chmod(0o600 if path.endswith(".nmconnection") else 0o644)
    namespaces = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child"]
    return run(*namespaces, "sh", "-ec", ENTER, "sh", root, LINKS + script, env=os.environ).stdout


@pytest.fixture
def host(create):
    def host(os_name, node=None, **fields):
        pool = {"name": "worker", "node": {"os": os_name} | (node or {}), "hosts": [ADDRESSED | fields]}
        outputs = ["nocloud", "guestinfo", "kernel-arguments"]
        folder = create(example("kubernetes") | {"compute": [pool], "outputs": outputs})
        return folder, written_files(next(folder.glob("hosts/w.*")))

    return host


@pytest.mark.parametrize("os_name", SERVICES)
def test_links_come_up(host, os_name):
    folder, files = host(os_name, {"network": STORAGE}, mac=MAC, addresses=["198.51.100.21/32"])
    wait = "for own in 100.21/ 10.9.0.5/ db8::5 10.8.0.0 'default.via'; do soon \"(ip address; ip route) | grep $own\"; done"
    shown = consume(folder, f"{SERVICES[os_name]}\n{wait}; ip -oneline address; ip route; ip link show eno2", files)
    shown = " ".join(shown.split())
    for expected in ["eno1 inet 198.51.100.21/32", "eno2 inet 10.9.0.5/24", "mtu 1400", "via 192.0.2.1 dev eno1"]:
        assert expected in shown, shown
    assert "10.8.0.0/16 via 10.7.0.1 dev eno2 proto static metric 7 onlink" in shown


@pytest.mark.parametrize("os_name", SERVICES)
def test_a_far_gateway_works_with_no_network_section(host, os_name):
    folder, files = host(os_name, interface="eno2", addresses=["198.51.100.21/32"])
    consume(folder, f"{SERVICES[os_name]}\nsoon 'ip route | grep \"default via 192.0.2.1 dev eno2\"'", files)


def test_a_pods_link_gets_no_address(host):
    folder, files = host("debian")
    shown = consume(folder, f"{SERVICES['debian']}\nsoon 'ip route | grep default'; sleep 1; ip -4 -o address", files)
    assert "eno1" in shown
    assert "eni1a2b" not in shown


def test_networkd_loads_a_bond_and_a_vlan(host):
    folder, files = host("debian", {"network": BONDED}, interface="bond0.40")
    script = (
        f"export SYSTEMD_LOG_LEVEL=debug; {SERVICES['debian']}\nsoon 'grep \"eno1.*05-installer-a\" /log'; cat /log"
    )
    log = consume(folder, script, files)
    assert re.search("bond0: (Creating|Created)", log)
    assert "Requested to set master interface" in log
    said = [line.split(": ", 1)[1] for line in log.splitlines() if line.startswith("/etc/systemd/network/")]
    assert said == ["Successfully loaded."] * 6


def test_network_manager_loads_a_bond_and_a_vlan(host):
    folder, files = host("fedora-coreos", {"network": BONDED}, interface="bond0.40")
    show = "for id in a b bond0 bond0.40; do nmcli --terse connection show installer-$id; done"
    shown = consume(folder, f"{SERVICES['fedora-coreos']}\nsoon '{show}'; {show}", files)
    assert shown.count("connection.master:bond0") == 2
    for expected in ["mode=802.3ad", "miimon=100", "vlan.parent:bond0", "vlan.id:40", "mtu:9000", "192.0.2.21/24"]:
        assert expected in shown


def test_netplan_takes_the_same_network_and_that_of_the_image(host):
    folder, _ = host("debian", {"network": BONDED}, interface="bond0.40")
    script = """
    generate() { chmod 600 /etc/netplan/*; /usr/libexec/netplan/generate; cat /run/systemd/network/*; }
    generate >/dev/null; bsdtar -xOf /delivery/w.iso network-config | sed -e 's/^/  /' -e '1i network:' >/etc/netplan/a.yaml; generate
    """
    shown = consume(folder, script, {"/etc/netplan/a.yaml": json.dumps({"network": BONDED}).encode()})
    for expected in ["Mode=802.3ad", "Id=40", "Address=192.0.2.21/24", "Gateway=192.0.2.1", "DNS=192.0.2.53"]:
        assert expected in shown


def test_every_reader_finds_the_files_of_the_image(host):
    folder, _ = host("debian", mac=MAC)
    own = (folder / "hosts/w.yaml").read_text()
    for reader in ["bsdtar -xOf $i user-data", "isoinfo -R -i $i -x /user-data", "isoinfo -J -i $i -x /user-data"]:
        assert consume(folder, f"i=/delivery/w.iso; {reader}") == own
    listed = consume(folder, "xorriso -abort_on WARNING -indev /delivery/w.iso -ls 2>&1")
    assert all(name in listed for name in ["'cidata'", "meta-data", "network-config"])
    assert run("blkid", "-p", "-o", "value", "-s", "LABEL", folder / "delivery/w.iso").stdout == "cidata\n"
    settings = json.loads((folder / "delivery/w.guestinfo.json").read_text())
    assert as_cloud_init_reads(base64.b64decode(settings["guestinfo.userdata"]))["config"]["hostname"] == "w"
    assert MAC in str(yaml.safe_load(base64.b64decode(settings["guestinfo.metadata"]))["network"])


@pytest.mark.parametrize(
    ("network", "fields", "expected"),
    [
        (
            BONDED,
            {"interface": "bond0.40"},
            ["mode=802.3ad", "mtu=9000", "id=40", "parent=bond0", "interface-name=b\n"],
        ),
        (STORAGE, {"mac": MAC}, ["interface-name=primary", "2001:db8::5/64", "10.8.0.0/16,10.7.0.1", "mtu=1400"]),
    ],
)
def test_the_initramfs_reads_the_kernel_arguments(host, network, fields, expected):
    folder, _ = host("fedora-coreos", {"network": network}, **fields)
    shown = consume(folder, "/usr/libexec/nm-initrd-generator --stdout -- $(</delivery/w.kargs) 2>&1")
    for text in [*expected, "address1=192.0.2.21/24", "192.0.2.1", "dns=192.0.2.53"]:
        assert text in shown
    assert "<warn>" not in shown
    assert "method=auto" not in shown


def test_time_servers_are_read(host):
    servers = {"ntp": ["192.0.2.123", "ntp.example.com"]}
    folder, files = host("fedora-coreos", servers, mac=MAC)
    assert "server 192.0.2.123 iburst" in consume(folder, "chronyd -p -f /etc/chrony.conf", files)
    folder, files = host("ubuntu", servers, mac=MAC)
    script = """
    chronyd -x; soon 'chronyc -n sources | grep 192.0.2.123'
    useradd --system systemd-timesync; dbus-daemon --system
    SYSTEMD_LOG_LEVEL=debug SYSTEMD_LOG_TARGET=console /usr/lib/systemd/systemd-timesyncd >/log 2>&1 &
    soon 'grep "server ntp.example.com" /log'
    """
    consume(folder, script, files)


def test_chrony_selects_our_server_while_ubuntus_cannot_be_reached(host):
    folder, files = host("ubuntu", {"ntp": ["127.0.0.2"]}, mac=MAC)
    script = """
    chronyd -x 'local stratum 5' allow 'bindaddress 127.0.0.2' 'cmdport 0' 'bindcmdaddress /' 'pidfile /run/server.pid'
    sed -i '/^pool/d' /etc/chrony/chrony.conf
    echo 'server 127.0.0.3 iburst nts prefer' >/etc/chrony/sources.d/ubuntu-ntp-pools.sources
    chronyd -x; touch /log; soon 'chronyc -n sources | grep -F "^* 127.0.0.2"'
    """
    consume(folder, script, files)


def test_grub_gets_the_kernel_arguments_and_the_node_reboots_once(host):
    folder, files = host("debian", {"kernelArguments": ["nosmt", "isolcpus=1,2"]}, mac=MAC)
    script = """
    GRUB_CMDLINE_LINUX=quiet; source /etc/default/grub.d/99-installer.cfg; echo "$GRUB_CMDLINE_LINUX"
    mkdir -p /var/lib/installer; step() { bash -e /etc/installer/steps/05-* 2>&1 || echo failed; }
    update-grub() { echo update-grub; }; systemctl() { echo "$1"; }; export -f update-grub systemctl
    step; echo earlier >/var/lib/installer/rebooted-from; step | cut -c-22
    echo 'nosmt ro isolcpus=1,2' >/cmdline; mount --bind /cmdline /proc/cmdline; step
    """
    lines = ["quiet nosmt isolcpus=1,2", "update-grub", "reboot", "failed", "The kernel lacks nosmt", "failed"]
    assert consume(folder, script, files).splitlines() == lines


def test_dnsmasq_answers_and_leases(create):
    config = example("openshift-pxe")
    config["compute"][0]["hosts"][0].update(name="ignore", mac=MAC)
    script = """
    ip address add 198.51.100.2/24 dev far1; ip link set eno1 up
    dnsmasq --conf-file=/delivery/dnsmasq.conf --no-resolv --leasefile-ro --no-ping
    for name in api api-int a.b.apps ignore bootstrap; do dig @127.0.0.1 +short $name.lab.example.com; done
    dig @127.0.0.1 +short -x 198.51.100.11
    printf '#!/bin/sh\\n[ $1 != bound ] || echo $ip $subnet $router $dns\\n' >/bound; chmod +x /bound
    busybox udhcpc -q -n -i eno1 -s /bound 2>/dev/null
    """
    assert consume(create(config), script).splitlines() == [
        *["198.51.100.2"] * 3,
        "198.51.100.21",
        "198.51.100.10",
        "master-0.lab.example.com.",
        "198.51.100.21 255.255.255.0 198.51.100.1 198.51.100.2",
    ]


@pytest.mark.parametrize(("installed", "unready", "api"), [(False, 11, "10"), (True, 0, "11")])
def test_haproxy_forwards_to_whatever_is_ready(create, installed, unready, api):
    create(example("openshift-pxe"))
    # The balancer has a namespace of its own, since it binds the same ports.
    script = f"""
    cd /; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout k -out c 2>/dev/null; cat c k >both.pem
    ip netns add lb; ip link set far1 netns lb; ip -n lb address add 198.51.100.2/24 dev far1; ip -n lb link set far1 up
    ip link set eno1 up; echo 'defaults\n mode http' >hosts.cfg
    for last in 10 11 21; do
      ip address add 198.51.100.$last/24 dev eno1
      echo "listen h$last"
      for port in 6443 22623; do echo " bind 198.51.100.$last:$port ssl crt both.pem"; done
      [ $last != 21 ] || printf ' bind 198.51.100.21:%s\\n' 80 '443 ssl crt both.pem'
      echo " http-request return status $([ $last = {unready} ] && echo 500 || echo 200) content-type text/plain string $last"
    done >>hosts.cfg
    haproxy -D -f hosts.cfg 2>/dev/null; ip netns exec lb haproxy -f /delivery/haproxy.cfg >/log 2>&1 &
    soon 'grep "api/master-1 is DOWN" /log && grep "api/master-2 is DOWN" /log && grep "https/worker-1 is DOWN" /log'
    soon '[ $(grep -oE "Server https?/\\S+ is DOWN" /log | sort -u | wc -l) = 8 ]'
    [ {unready} != 11 ] || soon 'grep "api/master-0 is DOWN" /log'
    for _ in 1 2; do curl -sk https://198.51.100.2:6443 http://198.51.100.2 https://198.51.100.2 -w ' '; done
    """
    assert consume(create(example("openshift-pxe") | {"installed": installed}), script).split() == [api, "21", "21"] * 2


def test_haproxy_serves_the_machine_configs_only_to_machines(create):
    script = """
    cd /; ip netns add lb; ip link set far1 netns lb; ip -n lb address add 198.51.100.2/24 dev far1; ip -n lb link set far1 up
    ip link set eno1 up; ip address add 198.51.100.10/24 dev eno1; ip address add 203.0.113.9/32 dev eno1
    ip -n lb route add 203.0.113.9 dev far1
    echo configs >index.html; for port in 22623 80; do busybox httpd -p $port; done; ip address add 198.51.100.21/24 dev eno1
    ip netns exec lb haproxy -f /delivery/haproxy.cfg >/log 2>&1 &
    soon 'grep "machine-config/master-2 is DOWN" /log && [ $(grep -oE "Server http/\\S+ is DOWN" /log | sort -u | wc -l) = 4 ]'
    for client in 198.51.100.10:22623 203.0.113.9:22623 203.0.113.9:80; do
      curl -s --max-time 9 --interface ${client%:*} http://198.51.100.2:${client#*:} || echo refused
    done
    """
    assert consume(create(example("openshift-pxe")), script).split() == ["configs", "refused", "configs"]


def test_windows_gets_its_files_and_joins_after_an_exit(create, tmp_path):
    config = example("eks")
    config["compute"][2]["node"].update(
        files=[{"path": "C:\\k\\a $b.txt", "content": AWKWARD}], preBootstrapCommands=["exit 0", "Write-Mark pre"]
    )
    folder = create(config)
    text = next(folder.glob("user-data/*.ps1")).read_text()
    (tmp_path / "script.ps1").write_text(text.removeprefix("<powershell>").removesuffix("</powershell>"))
    pre, bootstrap = run_on_windows(tmp_path / "script.ps1", tmp_path / "c")
    assert (pre, bootstrap[1]) == (["Write-Mark", "pre"], "-EKSClusterName")
    assert (tmp_path / "c/k/a $b.txt").read_text() == AWKWARD
