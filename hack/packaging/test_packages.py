"""Installs each package as docs/install.md says, in a clean system with no network, and uses it there."""

import os
import shutil
from pathlib import Path

import pytest
from conftest import REPOSITORY, run
from test_docs import blocks, console_commands, matches

PACKAGES = Path(os.environ["PACKAGES"])
PATH = "/usr/local/bin:/usr/sbin:/usr/bin"


def shell(root, script, status=0):
    """Runs a script in the home directory of the system at `root`, and returns all that it prints."""
    enter = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", f"--root={root}", "--wd=/root"]
    command = [*enter, "bash", "-ec", f"exec 2>&1\n{script}"]
    return run(*command, env={"PATH": PATH, "HOME": "/root", "LANG": "C.UTF-8"}, status=status).stdout


@pytest.fixture(scope="module", params=[".deb", ".tar.gz"])
def root(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    run("tar", "-xf", os.environ["PACKAGE_ROOT"], "-C", root)
    shutil.copytree(PACKAGES, root / "root", dirs_exist_ok=True)
    [steps] = [text for _, text in blocks(REPOSITORY / "docs/install.md") if f"{request.param}.sha256" in text]
    shell(root, steps.replace("sudo ", ""))
    return root


def test_the_readme_example_works(root):
    [example] = [text for kind, text in blocks(REPOSITORY / "README.md") if kind == "console"]
    commands = console_commands(example)
    assert commands
    for command, sample in commands:
        output = shell(root, command)
        assert matches(sample, output), output


def test_the_binary_is_static(root):
    assert "statically linked" in shell(root, "ldd $(command -v installer)")


def test_a_name_is_resolved_without_the_systems_plugins(root):
    shell(root, "echo 'hosts: myhostname files dns' >/etc/nsswitch.conf; echo '127.0.0.1 registry.test' >/etc/hosts")
    shell(root, "installer create install-config --dir names --example openshift")
    shell(root, "sed -i 's|^release:.*|releaseImage: registry.test/release:4.21.0|' names/install-config.yaml")
    # The name has become an address, which cannot be reached since no interface is up.
    assert "unreachable" in shell(root, "installer pin --dir names --timeout 2s", status=1)


def test_man_finds_the_pages(root):
    assert "--example" in shell(root, "man installer-create-manifests")


def test_bash_completes_a_command(root):
    script = """
        source /usr/share/bash-completion/bash_completion
        _comp_load installer
        COMP_WORDS=(installer sta) COMP_CWORD=1
        _installer installer sta installer
        echo "${COMPREPLY[@]}"
    """
    assert shell(root, f"set +e\n{script}") == "status\n"


def test_zsh_finds_its_completion(root):
    assert shell(root, "zsh -c 'autoload compinit; compinit -D; echo $_comps[installer]'") == "_installer\n"


def test_the_libraries_licences_are_included(root):
    [licences] = root.glob("usr/**/doc/installer/THIRD-PARTY-LICENSES")
    for words in ("GNU LESSER GENERAL PUBLIC LICENSE", "petgraph v", "Permission is hereby granted"):
        assert words in licences.read_text()


def test_the_tarball_keeps_a_home_directory_as_it_is(tmp_path):
    (tmp_path / "share").mkdir(mode=0o700)
    (tmp_path / "dotfiles").mkdir()
    (tmp_path / "bin").symlink_to("dotfiles")
    run("tar", "--extract", "--file", *PACKAGES.glob("*.tar.gz"), "--directory", tmp_path, "--strip-components", "1")
    assert (tmp_path / "dotfiles/installer").is_file()
    assert (tmp_path / "share").stat().st_mode & 0o777 == 0o700
