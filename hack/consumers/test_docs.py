"""Runs the `sh` blocks of each page, in order, in an empty folder."""

import os
import re
from pathlib import Path

import pytest
from conftest import INSTALLER, REPOSITORY, run

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]


def commands(page):
    lines = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))
    # .ci/run runs the project's own builds and checks itself.
    lines = lines.replace("cargo run --release --", "installer")
    return re.sub(r"^(cargo|hack/|\.ci/).*\n", "", lines, flags=re.MULTILINE)


@pytest.mark.parametrize("page", filter(commands, PAGES), ids=lambda page: page.name)
def test_commands_work(page, tmp_path):
    environment = {"PATH": f"{Path(INSTALLER).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    run("bash", "-euo", "pipefail", "-c", commands(page), cwd=tmp_path, env=environment)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
