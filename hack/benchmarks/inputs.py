"""Configs and manifests of any size."""

from collections.abc import Iterable

Mapping = dict[str, object]

OUTPUTS: Mapping = {
    "outputs": ["nocloud", "guestinfo", "kernel-arguments", "dnsmasq", "haproxy"],
    "loadBalancerIP": "10.2.0.2",
}
FIRST_HOST: Mapping = {"name": "cp-0", "interface": "eth0", "addresses": ["10.2.0.1/16"]}


def host(index: int, prefix_length: int = 16, has_mac: bool = False) -> Mapping:
    """A worker with a name and an address in 10.1.0.0/16."""
    high, low = divmod(index, 250)
    mac = {"mac": f"52:54:00:00:{high:02x}:{low:02x}"} if has_mac else {}
    return {"name": f"w-{index}", "addresses": [f"10.1.{high}.{low + 1}/{prefix_length}"], **mac}


def kubernetes(hosts: list[Mapping]) -> Mapping:
    """The `kubernetes` example, with one listed control-plane host and these workers."""
    return {
        "apiVersion": "v1",
        "distribution": "kubernetes",
        "baseDomain": "example.com",
        "metadata": {"name": "demo"},
        # The default pod network is too small for thousands of hosts, and haproxy lacks two of the control plane.
        "allow": ["network-too-small", "incomplete-output"],
        "controlPlane": {"name": "master", "replicas": 3, "node": {"os": "flatcar"}, "hosts": [FIRST_HOST]},
        "compute": [
            {"name": "worker", "node": {"os": "ubuntu", "labels": {"example.com/team": "web"}}, "hosts": hosts}
        ],
    }


def with_every_output(count: int, distribution: str) -> Mapping:
    """A cluster of three control-plane hosts and `count` workers, which run CoreOS."""
    common: Mapping = {"gateway": "10.1.255.1", "nameservers": ["10.1.255.2"]}
    bootstrap, *hosts = (host(index, has_mac=True) | common for index in range(count + 4))
    node = {"installDisk": "/dev/sda"}
    own: Mapping = {}
    if distribution == "openshift":
        own = {
            "platform": {"none": {}},
            "pullSecret": '{"auths": {"quay.io": {"auth": "YTpi"}}}',
            "bootstrapHost": bootstrap | {"node": node},
        }
    else:
        node["os"] = "fedora-coreos"
    return own | {
        "apiVersion": "v1",
        "distribution": distribution,
        "baseDomain": "example.com",
        "metadata": {"name": "demo"},
        "networking": {
            "machineNetwork": [{"cidr": "10.1.0.0/16"}],
            "clusterNetwork": [{"cidr": "10.128.0.0/12", "hostPrefix": 23}],
        },
        "outputs": ["nocloud", "guestinfo", "kernel-arguments", "dnsmasq", "haproxy", "live", "ipxe", "ansible"],
        "loadBalancerIP": "10.1.255.2",
        "pointerURL": "http://10.1.255.2:8080",
        "bootArtifactsBaseURL": "http://10.1.255.2:8080/images",
        "controlPlane": {"name": "master", "replicas": 3, "node": node, "hosts": hosts[:3]},
        "compute": [{"name": "worker", "replicas": count, "node": node, "hosts": hosts[3:]}],
    }


def config_map(name: str, data: Iterable[tuple[str, str]]) -> str:
    lines = "".join(f"  {key}: {value}\n" for key, value in data)
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n  namespace: default\ndata:\n{lines}"
