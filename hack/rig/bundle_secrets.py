"""Lists an install directory's secrets, and searches a log bundle for them. It shares no code with the installer.

bundle_secrets.py plant          prints each secret of the current directory, as it is and encoded, for a host's journal
bundle_secrets.py search BUNDLE  prints the name of each secret that the bundle holds
"""

import base64
import gzip
import json
import re
import sys
import tarfile
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)-----END", re.DOTALL)
Secrets = Iterator[tuple[str, str]]


def in_text(name: str, text: str) -> Secrets:
    """Yields the lines of a text's private keys, its passwords in URLs and its registry logins."""
    for body in PRIVATE_KEY.findall(text):
        yield from ((name, line) for line in body.split() if len(line) >= 16)
    for password in re.findall(r"://[^/:\s]+:([^/@\s]+)@", text):
        yield name, password
    for login in re.findall(r'"auth": *"([^"]+)"', text):
        yield name, login
        yield name, base64.b64decode(login).decode().partition(":")[2]
    for key in re.findall(r"client-key-data: (\S+)", text):
        yield from in_text(name, base64.b64decode(key).decode())


def in_ignition(path: Path) -> Secrets:
    for file in json.loads(path.read_text())["storage"]["files"]:
        if source := file.get("contents", {}).get("source"):
            kind, _, data = source.partition(",")
            content = base64.b64decode(data) if kind.endswith("base64") else urllib.parse.unquote_to_bytes(data)
            yield from in_text(file["path"], unpacked(content))


def of_directory() -> Secrets:
    for name, entry in json.loads(Path("state/secrets.json").read_text())["identity"].items():
        if name.endswith(".key"):
            yield from in_text(name, entry["private"])
        elif not name.endswith((".crt", "-id")):
            yield from ((name, value) for value in (entry.values() if isinstance(entry, dict) else [entry]))
    for path in [Path("install-config.yaml"), *Path("auth").iterdir(), *Path("..").glob("pull-secret.json")]:
        yield from in_text(str(path), path.read_text())
    for path in Path().glob("bootstrap.ign"):
        yield from in_ignition(path)


def unpacked(content: bytes) -> str:
    return (gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content).decode(errors="replace")


def encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def forms(secret: str) -> list[str]:
    """Returns a secret as it is, in a URL, and in base64 at each alignment."""
    parts = (secret[start:] for start in range(3))
    return [secret, urllib.parse.quote(secret, safe=""), *(encoded(part[: len(part) // 3 * 3]) for part in parts)]


def plant() -> None:
    for secret in sorted({secret for _, secret in of_directory()}):
        in_base64 = (encoded(before + secret) for before in ("", "a", "ab"))
        print("planted", secret, *in_base64, "data:," + urllib.parse.quote(secret, safe=""))


def search(bundle: str) -> None:
    with tarfile.open(bundle) as archive:
        files = filter(None, map(archive.extractfile, archive))
        text = "\n".join(unpacked(file.read()) for file in files)
    # Searching only the distinct words that are long enough is much quicker.
    text = "\n".join(set(re.findall(r"\S{4,}", text)))
    # An RSA key holds its public modulus, so by chance one of its lines is also a line of its certificate.
    identity = json.loads(Path("state/secrets.json").read_text())["identity"]
    public = {line for name, entry in identity.items() if name.endswith(".crt") for line in entry.split()}
    names = {secret: name for name, secret in of_directory() if secret not in public}
    for name in sorted({name for secret, name in names.items() if any(form in text for form in forms(secret))}):
        print(name)


if __name__ == "__main__":
    plant() if sys.argv[1] == "plant" else search(sys.argv[2])
