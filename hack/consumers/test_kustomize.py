"""Kustomizations in extraManifests, built by the real kubectl."""

import base64
import shutil

import pytest
import yaml
from conftest import INSTALLER, example, run

COPY = "manifests/apps-prod.kustomize.yaml"
OVERLAY = "apps/prod/kustomization.yaml"
BASE = "base/Kustomization"
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {}}}\ndata:\n  text: |\n    one\n    two\n"
FILES = {
    OVERLAY: """\
namespace: default
resources: [../../base]
components: [../part]
secretGenerator: [{name: login, envs: [login.env]}]
transformers: [patcher.yaml]
""",
    "apps/prod/login.env": "PASSWORD=canary-value\n",
    "apps/prod/patcher.yaml": "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\npath: patch.yaml\n",
    "apps/prod/patch.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {patched: one}\n",
    "apps/part/kustomization.yml": """\
kind: Component
configMapGenerator: [{name: part, files: [key=one.txt]}]
patchesStrategicMerge:
- |
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: b, labels: {part: one}}
""",
    "apps/part/one.txt": "one\n",
    BASE: "resources: [objects.yaml]\ncommonAnnotations: {base: one}\n",
    "base/objects.yaml": CONFIG_MAP.format("a") + "---\n" + CONFIG_MAP.format("b"),
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def installer(folder, *arguments, status=0):
    result = run(INSTALLER, *arguments, cwd=folder, status=status)
    return result.stdout + result.stderr


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def built(create, tmp_path):
    write(tmp_path, FILES)
    run("git", "init", "-q", cwd=tmp_path)
    return create(example("kubernetes") | {"extraManifests": ["apps/prod"]})


def test_the_copy_is_what_kubectl_builds_and_a_rerun_writes_nothing(built):
    assert (built / COPY).read_text() == run("kubectl", "kustomize", built / "apps/prod").stdout
    assert [item["kind"] for item in yaml.safe_load_all((built / COPY).read_text())] == ["ConfigMap"] * 3 + ["Secret"]
    before = snapshot(built)
    installer(built, "create", "user-data")
    assert snapshot(built) == before


@pytest.mark.parametrize("name", [name for name, text in FILES.items() if "one\n" in text or "one}" in text])
def test_status_names_the_file_that_changed(built, name):
    write(built, {name: FILES[name].replace("one\n", "uno\n").replace("one}", "uno}")})
    assert f"extraManifests ({name} changed)" in installer(built, "status")


def test_a_generated_secret_is_kept_like_any_other(built, tmp_path_factory):
    assert (built / COPY).stat().st_mode & 0o777 == 0o600
    run("git", "add", "-A", cwd=built)
    for text in ["canary-value", base64.b64encode(b"canary-value").decode()]:
        run("git", "grep", "--cached", text, cwd=built, status=1)

    write(built, {"apps/prod/login.env": "PASSWORD=canary-other\n"})
    shown = installer(built, "diff")
    assert "login.env changed" in shown
    assert "canary" not in shown and "Y2FuYXJ5" not in shown

    clone = tmp_path_factory.mktemp("clone")
    run("git", "checkout-index", "--all", f"--prefix={clone}/", cwd=built)
    run("git", "init", "-q", cwd=clone)
    assert "login.env: is missing" in installer(clone, "validate")
    (clone / "state").mkdir(exist_ok=True)
    shutil.copy(built / "state/secrets.json", clone / "state")
    assert "login.env" in installer(clone, "create", "user-data", status=3)


@pytest.mark.parametrize("start, end", [("", "\r\n"), ("\ufeff", "\n")])
def test_files_from_windows_give_the_same_objects(built, start, end):
    expected = (built / COPY).read_text()
    write(built, {name: start + text.replace("\n", end) for name, text in FILES.items() if name[-4:] != ".txt"})
    installer(built, "create", "user-data")
    assert (built / COPY).read_text() == expected


SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"


@pytest.mark.parametrize(
    "files, cause",
    [
        ({BASE: "secretGenerator: [{name: s, literals: [a=canary, canary2]}]"}, "must be KEY=VALUE"),
        ({BASE: "secretGenerator: [{name: s, literals: [a=canary, a=canary2]}]"}, "illegally repeats"),
        ({BASE: "secretGenerator: [{name: s, literal: [a=canary]}]"}, "unknown field"),
        ({BASE: "secretGenerator: [{name: s, files: [a=canary]}]"}, "Kustomization:1: this entry in files"),
        ({"base/objects.yaml": "apiVersion: v1\nkind: Secret\nstringData: {a: canary}"}, "missing metadata.name"),
        ({"base/objects.yaml": SECRET + "stringData: {a: canary"}, "objects.yaml:4"),
        ({BASE: "patches: [{patch: '{kind: Secret, stringData: {a: canary}}'}]"}, "kubectl kustomize failed"),
        ({BASE: "resources: [../apps/prod]"}, "cycle detected"),
        ({BASE: "resources: [../install-config.yaml]"}, "is not in or below"),
        ({OVERLAY: "resources: []\nnamespace: a"}, "produces no objects"),
    ],
)
def test_an_error_has_its_cause_and_no_secret(built, files, cause):
    write(built, files)
    message = installer(built, "create", "user-data", status=3)
    assert cause in message
    assert "canary" not in message
