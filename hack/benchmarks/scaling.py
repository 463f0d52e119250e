"""Checks that cost grows no faster than the input, by running each command at one size and at ten times it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from directory import CREATE, Directory
from inputs import OUTPUTS, Mapping, config_map, host, kubernetes

MAX_RATIO = 15
PROXY: Mapping = {"proxy": {"httpProxy": "http://proxy.example.com:3128"}}
# These run after the inputs have changed and the files have been edited.
READING_COMMANDS = ["status", "diff", "diff --as-patches", "validate", "graph", "show config"]


@dataclass(frozen=True)
class Case:
    """One way in which an input grows.

    `write_inputs` writes one version of the inputs at a size, and returns the config. Each version differs from
    the last in every item. `edited_files` names the generated files that get a hand edit.
    """

    name: str
    size: int
    write_inputs: Callable[[Directory, int, str], Mapping]
    edited_files: Callable[[int], list[str]]


def hosts(_: Directory, size: int, version: str) -> Mapping:
    """A /32 address is a network of its own, which makes each host a candidate for NO_PROXY."""
    nameservers = {"nameservers": ["10.2.0.53" if version == "old" else "10.2.0.54"]}
    workers = [host(index, prefix_length=32, has_mac=True) | nameservers for index in range(size)]
    return kubernetes(workers) | OUTPUTS | {"networking": {"machineNetwork": [{"cidr": "10.0.0.0/14"}]}}


def hosts_with_settings(_: Directory, size: int, version: str) -> Mapping:
    return kubernetes([host(index) | {"node": {"labels": {"rack": f"{version}-{index}"}}} for index in range(size)])


def with_manifests(patches: list[Mapping]) -> Mapping:
    return kubernetes([host(0)]) | {"extraManifests": ["addons"], "patches": patches}


def files(directory: Directory, size: int, version: str) -> Mapping:
    for index in range(size):
        directory.write(f"addons/c{index}.yaml", config_map(f"c{index}", [("version", version), ("last", "line")]))
    return with_manifests([])


def patched_files(directory: Directory, size: int, version: str) -> Mapping:
    files(directory, size, "same")
    merge = {"data": {"version": version}}
    return with_manifests([{"target": f"manifests/c{index}.yaml", "merge": merge} for index in range(size)])


def objects(directory: Directory, size: int, version: str) -> Mapping:
    documents = (config_map(f"c{index}", [("version", version), ("last", "line")]) for index in range(size))
    directory.write("addons/all.yaml", "---\n".join(documents))
    return with_manifests([])


def patched_objects(directory: Directory, size: int, version: str) -> Mapping:
    objects(directory, size, "same")
    patch = {"target": "manifests/all.yaml", "merge": {"data": {"version": version}}}
    return with_manifests([{**patch, "name": f"c{index}"} for index in range(size)])


def values(directory: Directory, size: int, version: str) -> Mapping:
    directory.write("addons/all.yaml", config_map("all", ((f"k{index}", f"{version}{index}") for index in range(size))))
    return with_manifests([])


CASES = [
    Case("hosts", 500, hosts, lambda _: ["hosts/w-0.yaml"]),
    Case("hosts with node settings", 200, hosts_with_settings, lambda _: ["hosts/w-0.yaml"]),
    Case("patches, one for each file", 500, patched_files, lambda _: ["manifests/c0.yaml"]),
    Case("patches, one for each object in a file", 500, patched_objects, lambda _: ["manifests/all.yaml"]),
    Case("objects in a file", 500, objects, lambda _: ["manifests/all.yaml"]),
    Case("changed values", 1000, values, lambda _: ["manifests/all.yaml"]),
    Case("edits", 500, files, lambda size: [f"manifests/c{index}.yaml" for index in range(size)]),
]


def run_all_commands(directory: Directory, case: Case, size: int, settings: Mapping) -> dict[str, float]:
    """Takes a new directory through every command, and returns the processor time of each."""
    times = {}

    def run(command: str, note: str = "") -> None:
        times[f"`{command}`{note}"] = directory.run(command).processor

    directory.empty()
    directory.write_config(case.write_inputs(directory, size, "old") | settings)
    run("create manifests")
    run(CREATE)
    run(CREATE, ", unchanged")
    for name in case.edited_files(size):
        directory.append(name, "  edited: by hand\n" if name.startswith("manifests/") else "timezone: UTC\n")
    directory.write_config(case.write_inputs(directory, size, "new") | settings)
    for command in READING_COMMANDS:
        run(command)
    run(CREATE, ", merging")
    run("rotate --all")
    run("reset .")
    return times


def best_times(directory: Directory, case: Case, size: int, settings: Mapping, runs: int) -> dict[str, float]:
    results = [run_all_commands(directory, case, size, settings) for _ in range(runs)]
    return {command: min(times[command] for times in results) for command in results[0]}


def report(installer: Path, scratch: Path, runs: int, only: str) -> bool:
    """Prints each case's worst command, and any other over the limit. Returns whether all are within it."""
    directory = Directory(installer, scratch / "cluster")
    is_linear = True
    print("| What grows | Sizes | Command | Processor time | Ratio |\n|---|---|---|---|---|")
    for case in CASES:
        for name, settings in [(case.name, {}), (f"{case.name}, with a proxy", PROXY)]:
            if only not in name:
                continue
            small, large = (best_times(directory, case, size, settings, runs) for size in (case.size, 10 * case.size))
            ratios = {command: large[command] / small[command] for command in small}
            too_slow = [command for command, ratio in ratios.items() if ratio > MAX_RATIO]
            is_linear = is_linear and not too_slow
            for command in too_slow or [max(ratios, key=ratios.__getitem__)]:
                times = f"{small[command] * 1000:.0f} ms, {large[command] * 1000:.0f} ms"
                sizes = f"{case.size:,}, {10 * case.size:,}"
                print(f"| {name} | {sizes} | {command} | {times} | {ratios[command]:.1f} |", flush=True)
    return is_linear
