"""Finds every file in the installer's output, also inside user-data, and says which consumer reads it."""

import base64
import email
import gzip
import json
import re
import subprocess
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml
from linux import UNITS, cloud_config_files, ignition_files, inline_content, units_of

from . import documents

# What joins the name of a file to that of a file inside it.
INSIDE = ": "
MANIFEST = "manifest"
# By a file's path, the first that matches.
READERS = [
    (r"^(manifests|openshift)/[^/]+\.(ya?ml|json)$|^/opt/openshift/(manifests|openshift)/", MANIFEST),
    (r"^/etc/installer/manifests/", MANIFEST),
    (r"(?i)^(/etc/installer/|c:\\k\\)kubeadm[\w-]*\.yaml$", "kubeadm"),
    (r"^/etc/installer/.*\.toml$|^/etc/containerd/.*\.toml$", "containerd"),
    (r"\.toml$|^/etc/containers/registries\.conf", "tomllib"),
    (r"\.sh$|/(node|bootstrap|token)\.env$|^/etc/default/grub\.d/", "bash"),
    (r"^delivery/haproxy\.cfg$", "haproxy"),
    (r"^delivery/dnsmasq\.conf$", "dnsmasq"),
]
# What reading a malformed file can raise.
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OSError, EOFError, zlib.error, yaml.YAMLError)


@dataclass(frozen=True)
class Part:
    """A file of the output, or a file inside one."""

    name: str
    content: bytes
    consumer: str = ""
    # For a file that holds other parts, its content without them.
    rest: bytes | None = None
    # Why the parts inside it could not be read.
    problem: str = ""


def parts_of(files: dict[str, bytes]) -> list[Part]:
    return [part for path, content in files.items() for part in unpack(path, content)]


@lru_cache(maxsize=2048)
def unpack(path: str, content: bytes) -> list[Part]:
    """Returns a file and all that is in it. The parts' names start with its path."""
    parts: list[Part] = []
    try:
        parts.extend(read(path, content))
    except MALFORMED as error:
        parts.append(Part(path, content, problem=f"{type(error).__name__}: {error}"))
    return parts


def inside(outer: str, path: str, content: bytes) -> Iterator[Part]:
    for part in unpack(path, content):
        yield Part(outer + INSIDE + part.name, part.content, part.consumer, part.rest, part.problem)


def read(path: str, content: bytes) -> Iterator[Part]:
    is_user_data = not re.match(r"/|\w:|(manifests|openshift|kubeadm|auth|delivery)/|\w+\.json$", path)
    if path.endswith(".iso"):
        yield from read_image(path, content)
    elif path.endswith(".guestinfo.json"):
        yield from read_guestinfo(path, json.loads(content))
    elif is_user_data and path.endswith(".b64"):
        yield from inside(path, path.removesuffix(".b64"), base64.b64decode(content))
    elif is_user_data and content.startswith(b"\x1f\x8b"):
        yield from read(path, gzip.decompress(content))
    elif path.endswith(".ign") or (is_user_data and content.startswith(b"{")):
        yield from read_ignition(path, content)
    elif path.endswith(".ps1") or (is_user_data and content.startswith((b"#ps1", b"<powershell>"))):
        yield from read_powershell(path, content)
    elif is_user_data and re.match(rb"(?i)mime-version:|content-type:", content):
        for index, part in enumerate(email.message_from_bytes(content).walk()):
            if isinstance(payload := part.get_payload(decode=True), bytes):
                yield from inside(path, f"part {index}", payload)
    elif is_user_data and content.startswith(b"#cloud-config"):
        yield from read_cloud_config(path, content)
    else:
        consumer = next((name for pattern, name in READERS if re.search(pattern, path)), "")
        is_script = re.match(rb"#!(/usr)?/bin/(env )?(ba)?sh\b", content)
        yield Part(path, content, "bash" if is_script else consumer)
        if consumer == MANIFEST and b"MachineConfig" in content and not path.startswith("/"):
            yield from read_machine_configs(path, content)


def read_machine(name: str, files: dict[str, bytes]) -> Iterator[Part]:
    """Yields the files that user-data writes. Its units are one more part, with the programs that they name."""
    for path, content in files.items():
        yield from inside(name, path, content)
    units = {path: content.decode() for path, content in files.items() if path.startswith(UNITS)}
    if units:
        text = "".join(units.values())
        named = {path: "" for path in files if path in text}
        yield Part(f"{name}{INSIDE}units", json.dumps(named | units).encode(), "systemd-analyze", rest=b"")


def read_ignition(name: str, content: bytes) -> Iterator[Part]:
    config = json.loads(content)
    # The hash of another file is left out too: it changes with that file, which is compared by itself.
    yield Part(name, content, "ignition-validate", rest=re.sub(rb'"(data:|sha512-)[^"]*"', b"", content))
    references = config["ignition"].get("config") or {}
    for index, resource in enumerate([references.get("replace") or {}, *(references.get("merge") or [])]):
        if (nested := inline_content(resource)) is not None:
            yield from inside(name, f"config {index}.ign", nested)
    yield Part(f"{name}{INSIDE}security", json.dumps(config["ignition"].get("security")).encode())
    yield from read_machine(name, ignition_files(config) | units_of(config))


def read_machine_configs(name: str, content: bytes) -> Iterator[Part]:
    for document in documents.load_all(content):
        config = documents.get(document, ("spec", "config"))
        if documents.get(document, ("kind",)) == "MachineConfig" and isinstance(config, dict) and config:
            yield from inside(name, "spec.config.ign", json.dumps(config).encode())


def read_cloud_config(name: str, content: bytes) -> Iterator[Part]:
    yield Part(name, content, "cloud-init")
    config = documents.load(content) or {}
    commands = [command for command in config.get("runcmd") or [] if isinstance(command, str)]
    yield Part(f"{name}{INSIDE}runcmd", "\n".join(commands).encode(), "bash")
    yield from read_machine(name, cloud_config_files(config))


def read_powershell(name: str, content: bytes) -> Iterator[Part]:
    script = content.strip().removeprefix(b"<powershell>").removesuffix(b"</powershell>")
    yield Part(name, script, "pwsh")
    if packed := re.search(rb"(?m)^\$packed = .*FromBase64String\('(.*?)'\)", script):
        yield from inside(name, "unpacked.ps1", gzip.decompress(base64.b64decode(packed[1])))
    elif settings := re.search(rb"(?m)^\$Settings = ConvertFrom-Json '((?:[^']+|'')*+)'", script):
        for file in json.loads(settings[1].replace(b"''", b"'")).get("files") or []:
            if "text" in file:
                yield from inside(name, file["path"], file["text"].encode())


def read_image(name: str, content: bytes) -> Iterator[Part]:
    def extract(path: str) -> bytes:
        return subprocess.run(["bsdtar", "-xOf", "-", path], input=content, capture_output=True, check=False).stdout

    yield Part(f"{name}{INSIDE}meta-data", extract("meta-data"))
    yield from inside(name, "user-data", extract("user-data"))
    if network := extract("network-config"):
        yield from read_network(name, documents.load(network))


def read_guestinfo(name: str, settings: Any) -> Iterator[Part]:
    for key, value in settings.items():
        if f"{key}.encoding" not in settings:
            yield Part(name + INSIDE + key, str(value).encode())
            continue
        content = base64.b64decode(value)
        if key.endswith(".metadata"):
            yield Part(name + INSIDE + key, content)
            yield from read_network(name, documents.load(content).get("network"))
        else:
            yield from inside(name, "user-data", content)


def read_network(name: str, network: Any) -> Iterator[Part]:
    if network:
        # Version 1 is for Afterburn, and is not netplan's format.
        for consumer in ["cloud-init (network)", *(["netplan"] if network["version"] == 2 else [])]:
            yield Part(f"{name}{INSIDE}network-config", json.dumps(network).encode(), consumer)
