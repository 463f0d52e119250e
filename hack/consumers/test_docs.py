"""Follows each page, in order, in an empty folder with no network.

`sh` blocks are run. `console` blocks are run too, and must print what they show, where `...` stands for anything.
`bash` blocks need real machines: they are parsed, and only their `installer` commands are run, to their timeout.
Any other block that starts with `# FILE` is written to that file, and one that starts with `# Add to FILE` is merged into it.
"""

import os
import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from conftest import INSTALLER, REPOSITORY, run

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]
# The statuses of a registry and of a cluster that do not answer.
UNANSWERED = "--timeout 1s || [[ $? == [156] ]]"


def page_name(page):
    return str(page.relative_to(REPOSITORY))


def blocks(page):
    """Returns the page's code blocks as (language, text), including those that are indented in a list."""
    found = re.findall(r"^( *)```(\w*)\n(.*?)^\1```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(kind, textwrap.dedent(text)) for _, kind, text in found]


def has_commands(page):
    return any(kind in ("sh", "console", "bash") for kind, _ in blocks(page))


def file_command(text):
    """Returns the shell command that writes a block to the file that it names, or an empty string."""
    header = re.match(r"# (Add to )?([\w./-]*\.\w+)\n", text)
    if not header:
        return ""
    if header[1]:
        return f"{sys.executable} {Path(__file__).with_name('add_yaml.py')} {header[2]} <<<{shlex.quote(text)}"
    return f"mkdir -p {Path(header[2]).parent}; printf %s {shlex.quote(text)} >{header[2]}"


def console_commands(text):
    """Returns the commands of a `console` block, each with the output that the block shows."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)


def matches(sample, output):
    lines = [
        r"(.*\n)*" if line == "..." else re.escape(line).replace(r"\.\.\.", ".*") + "\n" for line in sample.splitlines()
    ]
    return re.fullmatch("".join(lines), output if output.endswith("\n") or not output else output + "\n")


def test_a_sample_must_match():
    assert matches("a ...\n...\nd\n", "a 1\nb\nc\nd\n")
    assert not matches("a\n", "a\nb\n")
    assert not matches("", "a\n")


@pytest.mark.parametrize("page", filter(has_commands, PAGES), ids=page_name)
def test_commands_work(page, tmp_path):
    home, folder = tmp_path / "home", tmp_path / "work"
    (home / ".ssh").mkdir(parents=True)
    folder.mkdir()
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / ".ssh/id_ed25519")
    (home / "pull-secret.json").write_text('{"auths": {"quay.io": {"auth": "YTpi"}}}')
    shutil.copytree(REPOSITORY / "testdata/oc-mirror", home / "mirror/working-dir")
    authority = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=mirror -keyout /dev/null -out mirror-ca.crt"
    run(*authority.split(), cwd=home)
    for name in ["issuer-ca.crt", "proxy-ca.crt"]:
        shutil.copy(home / "mirror-ca.crt", home / name)
    script, samples = [], []
    for kind, text in blocks(page):
        if kind == "sh":
            # .ci/run runs the project's own builds and checks itself.
            script.append(re.sub(r"^(cargo|hack/|\.ci/).*\n", "", text, flags=re.MULTILINE))
        elif kind == "bash":
            run("bash", "-n", input=text)
            commands = [re.split(r" \| | #", line)[0] for line in text.splitlines() if line.startswith("installer ")]
            script += [f"{command} {UNANSWERED}" for command in commands]
        elif kind != "console":
            script.append(file_command(text))
        else:
            for command, sample in console_commands(text):
                script.append(
                    f"{{ {command}\n}} >{home}/{len(samples)}.out 2>&1 || {{ cat {home}/{len(samples)}.out; exit 1; }}"
                )
                samples.append(sample)
    environment = {"PATH": f"{Path(INSTALLER).parent}:{os.environ['PATH']}", "HOME": str(home)}
    run("unshare", "--net", "bash", "-euo", "pipefail", "-c", "\n".join(script), cwd=folder, env=environment)
    for index, sample in enumerate(samples):
        output = (home / f"{index}.out").read_text()
        assert matches(sample, output), output


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
