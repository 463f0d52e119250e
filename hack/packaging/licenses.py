"""Prints the licence files of each crate that is linked into the binary. Most licences require this of a binary distribution."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

LICENSE_FILE = re.compile("licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def cargo(arguments: str) -> str:
    """Returns the output of a Cargo command."""
    return subprocess.check_output(["cargo", *arguments.split(), "--quiet", "--locked"], text=True)


def main() -> None:
    tree = cargo("tree -p installer --edges normal,no-proc-macro --prefix none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    crates_by_text = defaultdict(list)
    for package in json.loads(cargo("metadata --format-version 1 --filter-platform host-tuple"))["packages"]:
        name = f"{package['name']} v{package['version']}"
        if name not in linked or package["source"] is None:
            continue
        files = sorted(Path(package["manifest_path"]).parent.iterdir())
        texts = [file.read_text().strip() for file in files if file.is_file() and LICENSE_FILE.match(file.name)]
        for text in texts or [f"Licence: {package['license']}. Source: {package['repository']}"]:
            crates_by_text[text].append(name)
    for text, names in crates_by_text.items():
        print("=" * 80, *names, "-" * 80, text, "", sep="\n")


if __name__ == "__main__":
    main()
