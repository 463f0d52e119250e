import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

REPOSITORY = Path(__file__).resolve().parents[2]
INSTALLER = os.environ["INSTALLER"]
AWKWARD = "a $b `c` \"d\" 'e' \\f\\ $(g) \u2019h\u201d #i;j %k"
PWSH = ["pwsh", "-NoProfile", "-NonInteractive", "-File"]
os.environ.update(POWERSHELL_TELEMETRY_OPTOUT="1", POWERSHELL_UPDATECHECK="Off")


def run(*command, status=0, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def example(name):
    config = yaml.safe_load((REPOSITORY / "assets/examples" / name / "install-config.yaml").read_text())
    if name == "kubernetes":
        # The version of the kubeadm that reads the files.
        config["kubernetes"] = {"version": "1.34.3"}
    elif name != "okd":
        # A test may name any release, in any of the ways to do so.
        config.pop("release", None)
    return config


@pytest.fixture
def create(tmp_path):
    def create(config, target="user-data", example=None):
        if example:
            shutil.copytree(REPOSITORY / "assets/examples" / example, tmp_path, dirs_exist_ok=True)
        (tmp_path / "install-config.yaml").write_text(yaml.safe_dump(config))
        run(INSTALLER, "create", target, "--strict", cwd=tmp_path)
        return tmp_path

    return create
