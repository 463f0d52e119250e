import os

import pexpect
import pytest
from conftest import INSTALLER, run


def test_the_questions_give_a_valid_config(tmp_path):
    terminal = pexpect.spawn(INSTALLER, ["create", "install-config"], cwd=tmp_path, encoding="utf-8", timeout=20)
    answers = [
        ("Distribution", ""),
        ("Cluster name", "Not A Name"),
        ("Base domain", "example.org"),
        ("Platform", "nothing"),
        ("not one of the choices", "none"),
        ("SSH public key", ""),
    ]
    for question, answer in answers:
        terminal.expect(question)
        terminal.sendline(answer)
    transcript = ""
    while (asked := terminal.expect(["\nmetadata.name: $", "not shown.: $", pexpect.EOF])) != 2:
        transcript += terminal.before
        terminal.sendline(["mended", '{"auths":{"quay.io":{"auth":"bWU6aHVudGVyMg=="}}}'][asked])
    assert "aHVudGVyMg" not in transcript + terminal.before
    assert terminal.wait() == 0
    assert "name: mended" in (tmp_path / "install-config.yaml").read_text()
    run(INSTALLER, "validate", "--strict", cwd=tmp_path)


def test_okd_is_not_asked_for_a_pull_secret(tmp_path):
    terminal = pexpect.spawn(INSTALLER, ["create", "install-config"], cwd=tmp_path, encoding="utf-8", timeout=20)
    terminal.expect("Distribution")
    terminal.send("okd\n\n\n\n\n")
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0
    assert "The files are for OKD" in run(INSTALLER, "create", "manifests", cwd=tmp_path).stderr


@pytest.mark.parametrize("no_color", [False, True])
def test_colour_in_a_terminal_obeys_no_color(tmp_path, no_color):
    (tmp_path / "install-config.yaml").write_text("apiVersion: v0\n")
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm", **({"NO_COLOR": "1"} if no_color else {})}
    output = pexpect.run(f"{INSTALLER} validate", cwd=tmp_path, env=environment)
    assert b"apiVersion" in output and (b"\x1b[" in output) != no_color
