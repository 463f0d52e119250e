"""Runs a Windows script in pwsh, with a folder as C: and stand-ins for what only Windows has."""

import json
from pathlib import Path
from typing import Any

from conftest import PWSH, REPOSITORY, run

STAND_INS = REPOSITORY / "testdata/windows-stand-ins.ps1"


def run_on_windows(script: Path, drive: Path, status: int = 0) -> list[Any]:
    """Returns the calls that the stand-ins got, each as its name and arguments."""
    drive.mkdir(exist_ok=True)
    (drive / "calls").write_text("")
    run(*PWSH, STAND_INS, script, drive, status=status)
    calls = [json.loads(line) for line in (drive / "calls").read_text().splitlines()]
    return [call for call in calls if not call[0].endswith("-Transcript")]
