"""A cluster for `status --live`: a real kube-apiserver with kubeadm's ConfigMaps, and a Node for each listed host."""

import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import yaml
from api_server import ApiServer
from directory import CREATE, Directory
from inputs import FIRST_HOST, Mapping, host, kubernetes

STATUS = "status --live --kubeconfig kubeconfig --output json"
# The version of the kubeadm that writes the ConfigMaps.
VERSION = "1.34.3"
# kube-proxy's pods are privileged.
SERVER_FLAGS = "--authorization-mode=AlwaysAllow --allow-privileged"
# The number of images that a kubelet reports at most, by default.
IMAGES = 50
CONDITIONS = {
    "NetworkUnavailable": ("False", "RouteCreated", "the CNI is running on this node"),
    "MemoryPressure": ("False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
    "DiskPressure": ("False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
    "PIDPressure": ("False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
    "Ready": ("True", "KubeletReady", "kubelet is posting ready status"),
}


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def expected_state(index: int) -> str:
    """One Node has no record, and one in a hundred has booted from other files."""
    return "unknown" if index == 1 else "stale" if index % 100 == 99 else "current"


def node_status(name: str, address: str) -> Mapping:
    """What a kubelet reports of a healthy machine."""
    times = {"lastHeartbeatTime": "2026-01-02T00:00:00Z", "lastTransitionTime": "2026-01-01T00:00:00Z"}
    resources = {"cpu": "16", "memory": "65751212Ki", "ephemeral-storage": "203056560Ki", "pods": "110"}
    images = [f"registry.example.com/team-{index % 7}/service-{index}" for index in range(IMAGES)]
    return {
        "addresses": [{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": name}],
        "capacity": resources,
        "allocatable": resources,
        "conditions": [
            {"type": kind, "status": status, "reason": reason, "message": message, **times}
            for kind, (status, reason, message) in CONDITIONS.items()
        ],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
        "images": [
            {"names": [f"{image}@sha256:{sha256(image)}", f"{image}:v1.2.3"], "sizeBytes": 123456789}
            for image in images
        ],
        "nodeInfo": {
            "architecture": "amd64",
            "bootID": sha256(f"boot {name}")[:32],
            "containerRuntimeVersion": "containerd://2.1.4",
            "kernelVersion": "6.8.0",
            "kubeletVersion": f"v{VERSION}",
            "machineID": sha256(name)[:32],
            "operatingSystem": "linux",
            "osImage": "Linux",
            "systemUUID": sha256(f"system {name}")[:32],
        },
    }


def upload_configs(directory: Directory, api: ApiServer, kubeadm_config: str) -> dict[str, str]:
    """Has kubeadm write its ConfigMaps, and returns the annotations by which a Node names them."""
    path = api.folder / "kubeadm.yaml"
    path.write_text(kubeadm_config)
    for phase in ["upload-config all", "addon kube-proxy"]:
        command = ["kubeadm", "init", "phase", *phase.split(), f"--config={path}", "--kubeconfig=kubeconfig"]
        subprocess.run(command, cwd=directory.path, stdout=subprocess.DEVNULL, timeout=120, check=True)
    annotations = {}
    for name, key in [("kubeadm-config", "ClusterConfiguration"), ("kubelet-config", "kubelet")]:
        config_map = api.call("GET", f"/api/v1/namespaces/kube-system/configmaps/{name}")
        annotations[f"installer/{name}"] = sha256(config_map["data"][key])
    return annotations


def register(directory: Directory, api: ApiServer, configs: dict[str, str], index: int, machine: Mapping) -> None:
    """Creates a host's Node, with the fields and the field managers of one that has joined."""
    name = str(machine["name"])
    is_control_plane = name.startswith("cp-")
    boot_file = next(directory.path.glob(f"hosts/{name}.*"))
    record = json.loads(directory.output(f"show hosts/{boot_file.name} /etc/installer/record.json --show-secrets"))
    if expected_state(index) == "stale":
        record["parts"]["system"] = "0" * 12
    labels = {"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", "kubernetes.io/hostname": name}
    labels |= record.get("labels", {}) | ({"node-role.kubernetes.io/control-plane": ""} if is_control_plane else {})
    addresses = machine["addresses"]
    assert isinstance(addresses, list)

    def apply(manager: str, metadata: Mapping, subresource: str = "", **fields: object) -> None:
        node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, **metadata}, **fields}
        api.call("PATCH", f"/api/v1/nodes/{name}{subresource}?fieldManager={manager}", node)

    apply("kubelet", {"labels": labels}, spec={"taints": record.get("taints", [])})
    apply("kubelet", {}, "/status", status=node_status(name, addresses[0].partition("/")[0]))
    pods = f"10.{128 + index // 256}.{index % 256}.0/24"
    ttl: Mapping = {"annotations": {"node.alpha.kubernetes.io/ttl": "0"}}
    apply("kube-controller-manager", ttl, spec={"podCIDR": pods, "podCIDRs": [pods]})
    if expected_state(index) != "unknown":
        apply("kubectl-annotate", {"annotations": {"installer/made-from": json.dumps(record), **configs}})


def check_answer(directory: Directory, machines: list[Mapping]) -> None:
    """Ends the benchmark unless `status --live` gives each host its state, and finds no object that differs."""
    answer = json.loads(directory.output(STATUS))["live"]
    states = {name: entry["state"] for name, entry in answer["hosts"].items()}
    expected = {machine["name"]: expected_state(index) for index, machine in enumerate(machines)}
    if states != expected or answer["objects"] or answer["upToDate"]:
        wrong = [(name, answer["hosts"].get(name)) for name in expected if states.get(name) != expected[name]]
        raise SystemExit(f"{STATUS} is wrong: {len(states)} hosts, of which {wrong[:3]}; objects {answer['objects']}")


@contextmanager
def cluster(count: int, directory: Directory) -> Iterator[None]:
    """Writes an installed directory of `count` hosts, and serves their Nodes until the context ends."""
    workers = [host(index) for index in range(count - 1)]
    machines = [FIRST_HOST, *workers]
    config = kubernetes(workers) | {"kubernetes": {"version": VERSION}}
    directory.write_config(config)
    directory.run(CREATE)
    kubeadm_config = directory.output("show user-data/init.ign /etc/installer/kubeadm.yaml --show-secrets")
    directory.write_config(config | {"installed": True})
    directory.run(CREATE)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(ApiServer(Path(folder), directory.path, "ca", "ca", flags=SERVER_FLAGS)) as api,
    ):
        kubeconfig = yaml.safe_load((directory.path / "auth/kubeconfig").read_text())
        kubeconfig["clusters"][0]["cluster"]["server"] = api.url
        directory.write("kubeconfig", json.dumps(kubeconfig))
        configs = upload_configs(directory, api, kubeadm_config)
        print(f"Registering {count} Nodes", file=sys.stderr)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda entry: register(directory, api, configs, *entry), enumerate(machines)))
        check_answer(directory, machines)
        yield
