"""CustomResourceDefinitions: OpenShift's, by release and feature set, and those among the manifests."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from . import documents
from .fields import REPOSITORY

OPENSHIFT_API = REPOSITORY.parent / "shared/openshift-api"


@dataclass(frozen=True)
class Definition:
    spec: Any

    @cached_property
    def key(self) -> str:
        """A hash that is the same for two releases' CRDs if they are equal."""
        return hashlib.sha256(json.dumps(self.spec).encode()).hexdigest()


@cache
def read_definition(path: Path) -> Definition:
    return Definition(documents.load(path.read_bytes())["spec"])


@cache
def openshift_files(minor: str) -> dict[tuple[str, str], list[Path]]:
    """Returns the files of each group and kind, for the nearest release of the same major version that has any."""
    major = minor.partition(".")[0]
    releases = sorted(OPENSHIFT_API.glob(f"{major}.*"), key=lambda path: number(path.name))
    files: dict[tuple[str, str], list[Path]] = {}
    if releases:
        nearest = min(releases, key=lambda path: abs(number(path.name) - number(minor)))
        for path in sorted(nearest.glob("*.yaml")):
            text = path.read_text()
            group, kind = re.findall(r"(?m)^  group: (.*)", text)[0], re.findall(r"(?m)^    kind: (.*)", text)[0]
            files.setdefault((group, kind), []).append(path)
    return files


def number(minor: str) -> int:
    first, second = minor.split(".")
    return int(first) * 1000 + int(second)


def openshift_definition(minor: str, feature_set: str, group: str, kind: str) -> Definition | None:
    """Returns a kind's CRD. OKD has the default set's, and another set without a file gets TechPreviewNoUpgrade's."""
    paths = openshift_files(minor).get((group, kind), [])
    for name in [feature_set, "TechPreviewNoUpgrade"] if feature_set not in ["", "OKD"] else ["Default"]:
        for path in paths:
            if f"-{name}." in path.name or not re.search(r"-(Default|\w+NoUpgrade)\.", path.name):
                return read_definition(path)
    return None
