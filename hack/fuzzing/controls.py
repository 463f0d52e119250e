"""Proves at the start of each run that every consumer takes a right file, and objects to a wrong one."""

import base64
import json
from typing import Any

from .definitions import OPENSHIFT_API
from .judge import API_SERVER, Judge
from .unpack import parts_of


def on_machine(path: str, text: str) -> str:
    return "#cloud-config\n" + json.dumps({"write_files": [{"path": path, "content": text}]})


def network(mtu: int | str) -> str:
    metadata = {"network": {"version": 2, "ethernets": {"a": {"mtu": mtu}}}}
    return base64.b64encode(json.dumps(metadata).encode()).decode()


def manifest(api_version: str, kind: str, **fields: Any) -> str:
    metadata = {"name": "cluster", "namespace": "default"}
    return json.dumps({"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields})


IGNITION = {"ignition": {"version": "3.2.0"}, "storage": {"files": [{"path": "/etc/a"}]}}
MACHINE_CONFIG = manifest("machineconfiguration.openshift.io/v1", "MachineConfig", spec={"config": IGNITION})
KUBEADM = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\nlocalAPIEndpoint: {bindPort: 6443}\n"
UNIT = "[Service]\nExecStart=/bin/true\n"
HAPROXY = "listen a\n bind :80\n timeout client 1s\n timeout server 1s\n timeout connect 1s\n"
GUESTINFO = json.dumps({"guestinfo.metadata": network(1500), "guestinfo.metadata.encoding": "base64"})
CONFIG_MAP = manifest("v1", "ConfigMap", data={"a": "1"})
SCHEDULER = manifest("config.openshift.io/v1", "Scheduler", spec={"profile": "NoScoring"})
STATUS = manifest("config.openshift.io/v1", "Infrastructure", spec={}, status={"platform": "None"})

# The consumer, the distribution, a right file's path and text, and a replacement that makes it wrong.
CONTROLS = [
    ("bash", "eks", "user-data/a.yaml", on_machine("/a.sh", "echo a"), "echo a", "echo ("),
    ("cloud-init", "eks", "user-data/a.yaml", "#cloud-config\npackages: [a]\n", "[a]", "a"),
    ("cloud-init (network)", "aks", "delivery/a.guestinfo.json", GUESTINFO, network(1500), network("a")),
    ("containerd", "aks", "hosts/a.yaml", on_machine("/etc/containerd/config.toml", "oom_score = 1"), "1", "'a'"),
    ("dnsmasq", "aks", "delivery/dnsmasq.conf", "host-record=a,10.0.0.1\n", "record", "recrod"),
    ("haproxy", "aks", "delivery/haproxy.cfg", HAPROXY, ":80", ":80000"),
    ("ignition-validate", "openshift", "worker.ign", json.dumps(IGNITION), "/etc/a", "etc/a"),
    ("ignition-validate", "openshift", "worker.ign", json.dumps(IGNITION), "files", "flies"),
    ("ignition-validate", "openshift", "openshift/a.yaml", MACHINE_CONFIG, "/etc/a", "etc/a"),
    ("kubeadm", "kubernetes", "hosts/a.yaml", on_machine("/etc/installer/kubeadm.yaml", KUBEADM), "6443", "70000"),
    ("netplan", "aks", "delivery/a.guestinfo.json", GUESTINFO, network(1500), network("a")),
    ("pwsh", "eks", "user-data/a.ps1", "<powershell>\necho 'a'\n</powershell>", "'a'", "'a"),
    ("systemd-analyze", "aks", "hosts/a.yaml", on_machine("/etc/systemd/system/a.service", UNIT), "true", "absent"),
    ("tomllib", "eks", "user-data/a.toml", "a = 'b'\n", "'b'", "b"),
    (API_SERVER, "kubernetes", "manifests/a.yaml", CONFIG_MAP, '"1"', "1"),
    (API_SERVER, "kubernetes", "manifests/a.yaml", CONFIG_MAP, '"data"', '"date"'),
    (API_SERVER, "openshift", "manifests/a.yaml", CONFIG_MAP, '"data"', '"date"'),
    (API_SERVER, "openshift", "manifests/a.yaml", CONFIG_MAP, '"default"', '""'),
]
WITH_CRDS = [
    (API_SERVER, "openshift", "manifests/a.yaml", SCHEDULER, "NoScoring", "Other"),
    (API_SERVER, "openshift", "manifests/a.yaml", STATUS, "None", "Other"),
]
# The bootstrap host's settings, whose release selects OpenShift's CRDs.
RELEASE = {"/bootstrap.env": b"RELEASE_MINOR=4.21\n"}


def failed_controls(judge: Judge) -> list[str]:
    failures = []
    controls = CONTROLS + (WITH_CRDS if OPENSHIFT_API.exists() else [])
    for consumer, distribution, path, text, right, wrong in controls:
        for finding in judge.findings(distribution, parts_of(RELEASE | {path: text.encode()})):
            failures.append(f"{finding.source} objects to a right {path}: {finding.message}")
        findings = judge.findings(distribution, parts_of(RELEASE | {path: text.replace(right, wrong).encode()}))
        if consumer not in [finding.source for finding in findings]:
            failures.append(f"{consumer} takes {wrong} in place of {right} in {path}")
    untested = set(judge.consumers.by_name) - {control[0] for control in controls}
    return failures + [f"{consumer} has no control" for consumer in sorted(untested)]
