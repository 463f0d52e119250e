"""Each call to the file system fails once, by strace. The run fails and loses nothing, or does all of its work."""

import re
import shutil
import subprocess
import tarfile
from collections import Counter

import pytest
from conftest import INSTALLER, REPOSITORY, run

FOREIGN = REPOSITORY.parent / "shared/conformance/more/import/none-after-ignition-configs/directory.tar.gz"
CALLS = "%%stat,openat,getdents64,/^rename,/^unlink,/^mkdir,fsync"
CONFIG = "{apiVersion: v1, distribution: kubernetes, baseDomain: a, metadata: {name: b}, extraManifests: [addons]}"
CLOCK = {"INSTALLER_NOW": "2027-01-01T00:00:00Z"}


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def results_in(folder, random):
    """All but the disposable state, and the files whose names end in one of `random`."""
    disposable = ("state/cache", "state/backup", "state/checksums")
    files = files_in(folder).items()
    return {path: content for path, content in files if not path.startswith(disposable) and not path.endswith(random)}


def sweep(start, command, every=1, random=()):
    """Fails the first call of each kind on each path, in a fresh copy of `start`."""
    work, log = start.with_name("work"), start.with_name("log")

    def attempt(*options):
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(start, work)
        traced = [shutil.which("strace"), "-f", "-y", "-o", log, *options, INSTALLER, *command, "--dir", work]
        return subprocess.run(traced, env=CLOCK, capture_output=True, text=True, check=False)

    assert attempt("-e", f"trace={CALLS}").returncode == 0
    before, wanted = files_in(start), results_in(work, random)
    calls = sorted(set(re.findall(rf"^\d+ +(\w+)\(.*?({re.escape(str(work))}[^\">]*)", log.read_text(), re.MULTILINE)))
    seen = Counter()
    for call, path in calls[::every]:
        result = attempt("-P", path, "-e", f"inject={call}:error=EIO:when=1")
        place = f"{call} of {path}: {result.stderr}"
        seen[result.returncode != 0] += 1
        assert "panicked" not in result.stderr, place
        if result.returncode != 0:
            assert "run the same command again" in result.stderr or files_in(work) == before, place
            run(INSTALLER, *command, "--dir", work, env=CLOCK)
        assert results_in(work, random) == wanted, place
    assert seen[True] > 20


def test_a_rerun_with_edits_and_a_changed_config(tmp_path):
    start = tmp_path / "start"
    (start / "addons").mkdir(parents=True)
    (start / "install-config.yaml").write_text(CONFIG)
    for name in "first", "second":
        (start / f"addons/{name}.yaml").write_text(f"{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}")
        if name == "first":
            run(INSTALLER, "create", "user-data", cwd=start, env=CLOCK)
    (start / "manifests/mine.yaml").write_text("{apiVersion: v1, kind: Namespace, metadata: {name: mine}}")
    with (start / "kubeadm/init.yaml").open("a") as file:
        file.write("maxPods: 77\n")
    (start / "install-config.yaml").write_text(CONFIG.replace("}, ", "}, kubernetes: {extraSANs: [c]}, "))
    sweep(start, ["create", "user-data"])


@pytest.mark.skipif(not FOREIGN.exists(), reason="openshift-install's directory is not beside the repository")
def test_an_import(tmp_path):
    with tarfile.open(FOREIGN) as archive:
        archive.extractall(tmp_path / "start")
    # These hold the one key that openshift-install's state lacks.
    random = ("bootstrap.ign", "secrets.json", "lock.json")
    sweep(tmp_path / "start", ["import", "--allow=reserved-network,no-release-login"], every=3, random=random)
