"""Judges all the manifests of one run, since an object may need a namespace or a CRD from another file."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from . import documents
from .cluster import Cluster, Resource
from .definitions import Definition, openshift_definition
from .unpack import INSIDE, MANIFEST, Part

NAMESPACES = {"default", "kube-system", "kube-public", "kube-node-lease"}


@dataclass(frozen=True)
class Object:
    file: str
    text: str
    document: Any

    def string(self, *place: str) -> str:
        value = documents.get(self.document, place)
        return value if isinstance(value, str) else ""


@lru_cache(maxsize=2048)
def parse(content: bytes, expands_lists: bool) -> list[tuple[str, Any]]:
    """Returns the text and the value of each object. A text that is no YAML has the value None."""
    objects: list[tuple[str, Any]] = []
    for text in documents.split(content.decode(errors="replace")):
        try:
            document = documents.load(text)
        except yaml.YAMLError:
            objects.append((text, None))
            continue
        items = documents.get(document, ("items",))
        if expands_lists and isinstance(items, list):
            objects.extend((json.dumps(item), item) for item in items)
        elif document is not None:
            objects.append((text, document))
    return objects


class Manifests:
    """The objects that one run sends to its cluster."""

    def __init__(self, cluster: Cluster, distribution: str, parts: list[Part]) -> None:
        self.cluster, self.distribution = cluster, distribution
        self.is_openshift = distribution == "openshift"
        files = [part for part in parts if part.consumer == MANIFEST]
        # What a machine is given counts, if there is any. It may differ from the files in the directory.
        shipped = {part.content: part for part in reversed(files) if INSIDE in part.name}
        self.objects = [
            Object(part.name, text, document)
            for part in (reversed(shipped.values()) if shipped else files)
            for text, document in parse(part.content, not self.is_openshift)
        ]
        self.namespaces = NAMESPACES | {found.string("metadata", "name") for found in self.of_kind("Namespace")}
        self.feature_set = next((found.string("spec", "featureSet") for found in self.of_kind("FeatureGate")), "")
        settings = b"".join(part.content for part in parts if part.name.endswith("/bootstrap.env"))
        minor = re.search(rb"RELEASE_MINOR=(\d+\.\d+)", settings)
        # An installed cluster has no bootstrap host, but one of its manifests records the release.
        records = b"".join(part.content for part in parts if part.name.endswith("/openshift-install-manifests.yaml"))
        minor = minor or re.search(rb"version: v(\d+\.\d+)", records)
        self.minor = minor[1].decode() if minor else "0.0"

    def of_kind(self, kind: str) -> list[Object]:
        return [found for found in self.objects if found.string("kind") == kind]

    def definition(self, group: str, kind: str) -> Definition | None:
        for crd in self.of_kind("CustomResourceDefinition"):
            if (crd.string("spec", "group"), crd.string("spec", "names", "kind")) == (group, kind):
                return Definition(crd.document["spec"])
        return openshift_definition(self.minor, self.feature_set, group, kind) if self.is_openshift else None

    def resource(self, found: Object) -> Resource | str | None:
        """Returns where an object goes, or why it cannot go anywhere, or None if its CRD is not at hand."""
        api_version, kind = found.string("apiVersion"), found.string("kind")
        if not api_version or not kind:
            return "is no object with an apiVersion and a kind"
        group, _, version = api_version.rpartition("/")
        if group in self.cluster.groups:
            resource = self.cluster.built_in_resource(api_version, kind)
        elif definition := self.definition(group, kind):
            resource = self.cluster.custom_resource(definition, version)
        else:
            # An operator may bring the CRD.
            return None
        if not resource:
            return f'the server has no kind "{kind}" in "{api_version}"'
        if not self.is_openshift and not found.string("metadata", "name"):
            return f"the {kind} has no name that is a string, which kubectl needs"
        namespace = self.namespace(found)
        if resource.is_namespaced and not namespace:
            return f"the {kind} has no namespace, which OpenShift's bootstrap needs"
        # OpenShift's operators make their namespaces, and a cluster that exists may have any.
        may_exist = self.distribution == "aks" or (self.is_openshift and namespace.startswith("openshift"))
        if resource.is_namespaced and namespace not in self.namespaces and not may_exist:
            return f'nothing creates the namespace "{namespace}"'
        return resource

    def namespace(self, found: Object) -> str:
        return found.string("metadata", "namespace") or ("" if self.is_openshift else "default")
