"""Compares the program's table of OpenShift's fields with OpenShift's CRDs, and its verdicts with a real server's."""

import copy
import functools
import hashlib
import json
import re
import urllib.error
from dataclasses import dataclass, field

import pytest
import yaml
from api_server import ApiServer
from conftest import INSTALLER, REPOSITORY, run

CRDS = REPOSITORY.parent / "shared/openshift-api"
pytestmark = pytest.mark.skipif(not CRDS.is_dir(), reason=f"OpenShift's CRDs are not in {CRDS}")

RELEASES = sorted(folder.name for folder in CRDS.glob("*.*") if folder.is_dir())
# The word by which the table names each feature set.
FEATURE_SETS = {"Default": "stable", "TechPreviewNoUpgrade": "preview"}
TYPES = {"int32": "integer", "int64": "integer", "any": "object"}
# The parts of an object that the table does not describe whole, since the cluster fills them in.
OPEN = r"\.status\.(componentRoutes\[\]|platformStatus\.alibabaCloud)|\.metadata"
# Where the table is stricter than the CRD on purpose, or says the same in another way.
DIFFERENT = {
    ".spec.imageDigestMirrors[].source": "the check of the registries knows its form",
    ".spec.imageDigestMirrors[].mirrors[]": "the check of the registries knows its form",
    ".metadata.name": "no operator reads an object of another name",
    ".spec.platform.type": "a CEL rule leaves two values of the enum",
    ".spec.template.machines_v1beta1_machine_openshift_io": "a CEL rule makes it required",
    ".spec.httpHeaders.actions.request[].action.set.value": "a CEL rule on the list gives its form",
    ".spec.httpHeaders.actions.response[].action.set.value": "a CEL rule on the list gives its form",
}


@functools.cache
def crds(release, feature_set):
    """Returns the CRDs of one release and feature set, by KIND.GROUP."""
    found = {}
    for path in (CRDS / release).iterdir():
        text = path.read_text()
        named = re.search(r"release.openshift.io/feature-set: (.*)", text)
        if not named or feature_set in named[1].split(","):
            crd = yaml.load(text, yaml.CSafeLoader)
            found[f"{crd['spec']['names']['kind']}.{crd['spec']['group']}"] = crd
    del found["MachineConfig.machineconfiguration.openshift.io"]
    return found


@dataclass
class Row:
    """A row of assets/openshift-fields.txt, with what it inherits from its type."""

    name: str
    containers: list
    base: str
    constraints: dict
    fields: list = field(default_factory=list)
    inherited: list = field(default_factory=list)

    def holds(self, release, word):
        if not {"stable", "preview"} & self.constraints.keys():
            return True
        if word not in self.constraints:
            return False
        first, last = self.constraints[word].split("..")
        return version(first or release) <= version(release) <= version(last or release)


def version(text):
    return [int(part) for part in text.split(".")]


@functools.cache
def table():
    """Returns the rows of each type and kind, by its name. Only a kind may have more than one."""
    definitions, parents = {}, []
    for line in (REPOSITORY / "assets/openshift-fields.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        name, kind, *words = line.split()
        base = kind.lstrip("[]{}")
        row = Row(name, re.findall(r"\[\]|\{\}", kind), base, dict(word.partition("=")[::2] for word in words))
        for parent in definitions.get(base, []):
            row.containers += parent.containers
            row.base, row.inherited = parent.base, parent.fields + parent.inherited
            row.constraints = parent.constraints | row.constraints
        parents[(len(line) - len(line.lstrip())) // 2 :] = [row]
        if len(parents) == 1:
            definitions.setdefault(name, []).append(row)
        else:
            parents[-2].fields.append(row)
    return definitions


def kind_row(kind, release, word):
    """Returns the row that describes a kind in a release and feature set, or None if that lacks the kind."""
    return next((row for row in table()[kind] if row.holds(release, word)), None)


def bounds(low, high):
    return f"{'' if low is None else low}..{'' if high is None else high}"


def facts_in_table(row, path, release, word):
    """Yields (path, fact, value) for a row and the rows below it."""
    given = row.constraints
    yield path, "required", "required" in given
    for container in row.containers:
        yield path, "type", "array" if container == "[]" else "object"
        if container == "[]":
            yield path, "items", given.get("items", "..")
            yield path, "key", set(given["key"].split(",")) if "key" in given else "unique" in given
        path += container
    yield path, "type", TYPES.get(row.base, row.base)
    yield path, "open", row.base == "any"
    yield path, "int32", row.base == "int32"
    yield path, "length", given.get("length", "..")
    yield path, "range", given.get("range", "..")
    yield path, "one-of", set(given["one-of"].replace('""', "").split("|")) if "one-of" in given else None
    yield path, "not-empty", "not-empty" in given
    yield path, "form", "form" in given
    fields = {}
    for child in row.fields + row.inherited:
        if child.holds(release, word):
            fields.setdefault(child.name, child)
    for name, child in fields.items():
        yield from facts_in_table(child, f"{path}.{name}", release, word)


def facts_in_crd(schema, path, *, is_required=False):
    """Yields (path, fact, value) for a schema and those within it, in the table's terms."""
    get = schema.get
    rules = [rule["rule"] for rule in get("x-kubernetes-validations", []) if "oldSelf" not in rule["rule"]]
    if not path.endswith(("[]", "{}")):
        yield path, "required", is_required and "default" not in schema
    yield path, "type", schema["type"]
    if "items" in schema:
        is_set = get("x-kubernetes-list-type") == "set" or any("exists_one" in rule for rule in rules)
        compared = re.findall(r"exists_one\(y, y\.(\w+) == x\.\1\)", " ".join(rules))
        yield path, "items", bounds(get("minItems") or None, get("maxItems"))
        yield path, "key", set(get("x-kubernetes-list-map-keys", compared)) or is_set
        yield from facts_in_crd(schema["items"], f"{path}[]")
        return
    if "additionalProperties" in schema:
        yield from facts_in_crd(schema["additionalProperties"], f"{path}{{}}")
        return
    choices = {str(choice) for choice in get("enum", [])}
    if words := re.fullmatch(r"\^\(([\w|]+)\)\$", get("pattern", "")):
        choices = set(words[1].split("|"))
    has_form = bool(rules or {"pattern", "format", "anyOf"} & schema.keys())
    yield path, "open", "x-kubernetes-preserve-unknown-fields" in schema
    yield path, "int32", get("format") == "int32"
    yield path, "length", bounds(get("minLength") or None, get("maxLength"))
    yield path, "range", bounds(get("minimum"), None if get("maximum") == 2**31 - 1 else get("maximum"))
    yield path, "one-of", choices or None
    yield path, "not-empty", "minProperties" in schema
    yield path, "form", schema["type"] == "string" and has_form and not choices
    for name, child in get("properties", {}).items():
        yield from facts_in_crd(child, f"{path}.{name}", is_required=name in get("required", []))


@pytest.mark.parametrize("feature_set", FEATURE_SETS)
@pytest.mark.parametrize("release", RELEASES)
def test_the_table_has_the_facts_of_the_crds(release, feature_set):
    word = FEATURE_SETS[feature_set]
    kinds = {name for name in table() if "." in name and kind_row(name, release, word)}
    assert kinds - {"ImageTagMirrorSet.config.openshift.io"} == crds(release, feature_set).keys()
    differences = []
    for kind, crd in crds(release, feature_set).items():
        [served] = crd["spec"]["versions"]
        row = kind_row(kind, release, word)
        assert row.constraints["version"] == served["name"]
        ours = {(path, fact): value for path, fact, value in facts_in_table(row, "", release, word)}
        theirs = {(path, fact): value for path, fact, value in facts_in_crd(served["schema"]["openAPIV3Schema"], "")}
        # The server checks these two outside the fields' own schemas.
        if "scale" in served.get("subresources", {}) and not theirs[".spec.replicas", "one-of"]:
            theirs[".spec.replicas", "range"] = "0.."
        if (syslog := (".spec.logging.access.destination.syslog.address", "form")) in theirs:
            theirs[syslog] = True
        if not kind.startswith(("Infrastructure.", "Ingress.")):
            # Of another kind's status the table has the names and types that any release has.
            names = [key for key in theirs if key[1] == "type" and re.fullmatch(r"\.status\.\w+(\[\])?", key[0])]
            ours, theirs = (
                {key: value for key, value in facts.items() if not key[0].startswith(".status") or key in names}
                for facts in (ours, theirs)
            )
        left_open = tuple(
            path for path, fact in ours if fact == "open" and ours[path, fact] and re.fullmatch(OPEN, path)
        )
        for path, fact in sorted(ours.keys() | theirs.keys()):
            is_described = not path.startswith(left_open) or (path, fact) in ours and path not in left_open
            is_excused = path in DIFFERENT and not kind.startswith("ClusterCSIDriver")
            if is_described and not is_excused and ours.get((path, fact)) != theirs.get((path, fact)):
                differences.append(f"{kind} {path} {fact}: {ours.get((path, fact))}, not {theirs.get((path, fact))}")
    assert not differences, "\n".join(differences)


def expressions(schema):
    """Yields each pattern and CEL rule in a part of a CRD."""
    for key, value in schema.items() if isinstance(schema, dict) else enumerate(schema):
        if isinstance(value, dict | list):
            yield from expressions(value)
        elif key in ["pattern", "rule"]:
            yield value


# A digest of the patterns and CEL rules in each release's CRDs.
DIGESTS = {
    "4.18": "7b4ceafaeb7ec386",
    "4.19": "b48ea585247f8ca2",
    "4.20": "b48ea585247f8ca2",
    "4.21": "19d4908ced34a784",
    "4.22": "dde748ec07d821fd",
    "5.0": "31a2a6daf75e87b0",
}


@pytest.mark.parametrize("release", RELEASES)
def test_the_crds_have_no_new_pattern_or_rule(release):
    """If this fails, bring forms.rs, rules.rs and the cases up to date, and then the digest."""
    variants = [crds(release, feature_set) for feature_set in FEATURE_SETS]
    text = json.dumps(sorted(set(expressions(variants))))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == DIGESTS.get(release)


def test_the_table_has_every_field_of_the_custom_feature_set():
    for kind, crd in crds("4.21", "CustomNoUpgrade").items():
        ours = {path for release in RELEASES for path, *_ in facts_in_table(table()[kind][0], "", release, "preview")}
        spec = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
        assert {path for path, *_ in facts_in_crd(spec, ".spec")} <= ours


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    made = tmp_path_factory.mktemp("install")
    run(INSTALLER, "create", "ignition-configs", "--example=openshift", cwd=made)
    server = ApiServer(tmp_path_factory.mktemp("api"), made, "kube-apiserver-lb-signer", "admin-kubeconfig-signer")
    yield server
    server.close()


@functools.cache
def define(server, kind, variant):
    """Creates a kind's CRD in a group of the variant's own, and returns its spec, or None if there is no such kind."""
    release, _, feature_set = variant.partition(" ")
    crd = copy.deepcopy(crds(release, feature_set or "Default").get(kind))
    if not crd:
        return None
    spec = crd["spec"]
    spec.update(group=f"{variant.lower().replace(' ', '-')}.{spec['group']}", scope="Cluster")
    server.put(crd["apiVersion"], crd["kind"], f"{spec['names']['plural']}.{spec['group']}", spec=spec)
    server.until_there(f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}")
    return spec


def is_stored_whole(server, spec, body):
    """Creates an object and then its status, as the bootstrap does. Returns whether nothing is refused or dropped."""
    served = body.get("apiVersion", spec["versions"][0]["name"]).rpartition("/")[2]
    body = body | {"apiVersion": f"{spec['group']}/{served}", "kind": spec["names"]["kind"]}
    collection = f"/apis/{body['apiVersion']}/{spec['names']['plural']}"
    path = f"{collection}/{body['metadata']['name']}"
    stored = None
    try:
        stored = server.call("POST", f"{collection}?fieldValidation=Strict", body)
        if "status" in body:
            server.call("PUT", f"{path}/status?fieldValidation=Strict", stored | {"status": body["status"]})
    except urllib.error.HTTPError as error:
        if error.code not in [400, 404, 422]:
            raise
        return False
    finally:
        if stored:
            server.call("DELETE", path)
    return True


def with_value(base, path, value):
    copied = inner = json.loads(json.dumps(base))
    *steps, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    for step in steps:
        inner = inner[step] if isinstance(step, int) else inner.setdefault(step, {})
    inner[last] = value
    return copied


CASES = yaml.safe_load((REPOSITORY / "testdata/openshift-objects.yaml").read_text())


def release_of(case):
    return case.get("in", "4.21").split()[0]


@pytest.mark.parametrize("release", sorted({release_of(case) for kind in CASES for case in CASES[kind]["cases"]}))
def test_the_server_agrees_with_the_cases(server, release):
    if release not in RELEASES:
        pytest.skip(f"the CRDs of {release} are not in {CRDS}")
    disagreements = []
    for kind, section in CASES.items():
        for case in section["cases"]:
            if release_of(case) != release:
                continue
            spec = define(server, kind, case.get("in", release))
            for verdict in ["good", "useless", "bad", "harmless"]:
                for value in case.get(verdict, []):
                    body = with_value(section["base"], case["at"], value)
                    if bool(spec and is_stored_whole(server, spec, body)) != (verdict in ["good", "useless"]):
                        disagreements.append(f"{kind} {case['at']}: {value} is not {verdict}")
    assert not disagreements, "\n".join(disagreements)
