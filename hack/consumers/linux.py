"""Debian 13's cloud-init, and the files that Linux user-data writes."""

import base64
import gzip
import json
import os
import subprocess
from pathlib import Path
from typing import Any

# Splits, renders and merges the parts with cloud-init's own handlers, as its network stage does.
READ_USER_DATA = """
import json, sys, tempfile
from cloudinit import distros, handlers, helpers, user_data, util
from cloudinit.distros import ug_util
from cloudinit.handlers import cloud_config, jinja_template
folder = tempfile.mkdtemp()
paths = helpers.Paths({"cloud_dir": folder, "run_dir": folder})
facts = {"local_hostname": "host", "distro": "debian"}
util.write_file(paths.get_runpath("instance_data_sensitive"), json.dumps({"v1": facts, "ds": {"meta_data": facts}}))
config = cloud_config.CloudConfigPartHandler(paths)
config.cloud_fn = folder + "/merged"
known = helpers.ContentHandlers()
known.register(config)
known.register(jinja_template.JinjaTemplatePartHandler(paths, sub_handlers=[config]))
handlers.call_begin(config, None, "always")
state = {"handlers": known, "handlerdir": folder, "data": None, "frequency": "always", "handlercount": 0, "excluded": []}
handlers.walk(user_data.UserDataProcessor(paths).process(sys.stdin.buffer.read()), handlers.walker_callback, state)
handlers.call_end(config, None, "always")
merged = util.read_conf(config.cloud_fn)
distro = distros.fetch("debian")("debian", {"default_user": {"name": "debian"}}, paths)
accounts, _ = ug_util.normalize_users_groups({"users": ["default"], **merged}, distro)
print(json.dumps({"config": merged, "accounts": accounts}))
"""


def in_node_root(script: str, standard_input: bytes, *arguments: str) -> bytes:
    """Runs without a network and with a /tmp of its own."""
    prepare = "mount -t tmpfs tmpfs /tmp && mount -t proc proc /proc && cat >/tmp/input && exec </tmp/input && "
    command = ["unshare", "--net", "--mount", "chroot", os.environ["NODE_ROOT"], "sh", "-c", prepare + script]
    result = subprocess.run([*command, "sh", *arguments], input=standard_input, capture_output=True, check=False)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    return result.stdout


def as_cloud_init_reads(user_data: bytes) -> Any:
    return json.loads(in_node_root('python3 -c "$1"', user_data, READ_USER_DATA))


def written_files(path: Path) -> dict[str, bytes]:
    files = {}
    if path.suffix == ".ign":
        for entry in json.loads(path.read_text())["storage"]["files"]:
            contents = entry.get("contents") or entry["append"][0]
            content = base64.b64decode(contents["source"].partition(",")[2])
            files[entry["path"]] = gzip.decompress(content) if contents.get("compression") else content
        return files
    for entry in as_cloud_init_reads(path.read_bytes())["config"]["write_files"]:
        encoding = entry.get("encoding", "")
        content = base64.b64decode(entry["content"]) if "b64" in encoding else entry["content"].encode()
        files[entry["path"]] = gzip.decompress(content) if "gz" in encoding else content
    return files
