"""Measures the time and the peak memory of the usual runs, alone or taking turns with another build."""

import itertools
import shutil
import statistics
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import live
from directory import CREATE, Directory
from inputs import OUTPUTS, config_map, host, kubernetes, with_every_output

Step = Callable[[Directory], object]


def nothing(_: Directory) -> None:
    pass


@dataclass(frozen=True)
class Row:
    """One measurement. `set_up` runs once, and `prepare` before each timed run of `command`.

    `cluster` provides the cluster that the command talks to. Such a row is not compared with another build,
    and neither is one that `is_new`, since it uses features that the last release lacks.
    """

    name: str
    set_up: Step = nothing
    prepare: Step = nothing
    command: str = CREATE
    cluster: Callable[[Directory], AbstractContextManager[None]] | None = None
    is_new: bool = False


def create_openshift(directory: Directory) -> None:
    directory.run(f"{CREATE} --example openshift")


def edit_a_manifest(directory: Directory) -> None:
    directory.append("manifests/cluster-scheduler-02-config.yml", "#\n")


def add_manifests(count: int, directory: Directory) -> None:
    """Starts from a copy of the first OpenShift directory, so that no key is generated."""
    original = directory.path.with_name(f"{directory.path.name}-original")
    if not original.exists():
        create_openshift(directory)
        shutil.copytree(directory.path, original)
    shutil.rmtree(directory.path)
    shutil.copytree(original, directory.path)
    for index in range(count):
        directory.write(f"manifests/added-{index}.yaml", config_map(f"added-{index}", [("text", f"{index:0500}.x")]))


def start_with_hosts(count: int, directory: Directory, has_outputs: bool = False) -> None:
    directory.empty()
    config = kubernetes([host(index, has_mac=has_outputs) for index in range(count)])
    directory.write_config(config | OUTPUTS if has_outputs else config)


def start_with_every_output(count: int, distribution: str, directory: Directory) -> None:
    directory.empty()
    directory.write_config(with_every_output(count, distribution))


def create_with_hosts(count: int, directory: Directory) -> None:
    start_with_hosts(count, directory)
    directory.run(CREATE)


def move_a_host(count: int, directory: Directory) -> None:
    """Gives the last host an address that it has not had before."""
    moved = host(count + next(NEW_ADDRESSES)) | {"name": f"w-{count - 1}"}
    directory.write_config(kubernetes([*map(host, range(count - 1)), moved]))


NEW_ADDRESSES = itertools.count()
ROWS = [
    Row("fresh OpenShift cluster", prepare=Directory.empty, command=f"{CREATE} --example openshift"),
    Row("OpenShift, unchanged rerun", set_up=create_openshift),
    Row("OpenShift, rerun after editing one manifest", set_up=create_openshift, prepare=edit_a_manifest),
    Row("OpenShift, `status`", set_up=create_openshift, command="status"),
    Row("OpenShift, 500 added manifests", prepare=partial(add_manifests, 500)),
    Row("OpenShift, 5,000 added manifests", prepare=partial(add_manifests, 5000)),
    Row("fresh small Kubernetes cluster", prepare=Directory.empty, command=f"{CREATE} --example kubernetes"),
    Row("1,000 hosts, fresh", prepare=partial(start_with_hosts, 1000)),
    Row("1,000 Ubuntu hosts with five outputs, fresh", prepare=partial(start_with_hosts, 1000, has_outputs=True)),
    Row(
        "1,000 OpenShift hosts with every output, fresh",
        prepare=partial(start_with_every_output, 1000, "openshift"),
        is_new=True,
    ),
    Row(
        "1,000 Fedora CoreOS hosts with every output, fresh",
        prepare=partial(start_with_every_output, 1000, "kubernetes"),
        is_new=True,
    ),
    Row("5,000 hosts, fresh", prepare=partial(start_with_hosts, 5000)),
    Row("5,000 hosts, unchanged rerun", set_up=partial(create_with_hosts, 5000)),
    Row(
        "5,000 hosts, one address changed", set_up=partial(create_with_hosts, 5000), prepare=partial(move_a_host, 5000)
    ),
    Row("`status --live`, 1,000 Nodes", command=live.STATUS, cluster=partial(live.cluster, 1000)),
]


def measure(row: Row, directories: list[Directory], runs: int) -> list[list[float]]:
    """Returns the milliseconds of each run in each directory. The builds take turns, so both meet the same load."""
    times: list[list[float]] = [[] for _ in directories]
    for _ in range(runs):
        for directory, milliseconds in zip(directories, times, strict=True):
            row.prepare(directory)
            milliseconds.append(directory.run(row.command).elapsed * 1000)
    return times


def report(installer: Path, other: Path | None, scratch: Path, runs: int, only: str) -> None:
    """Prints the table, a row at a time."""
    measured = Directory(installer, scratch / "measured")
    columns = ["Work", "Median", "Range, ms", "Peak memory", *(["Ratio"] if other else [])]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in ROWS:
        if only not in row.name:
            continue
        directories = [measured]
        if other and not row.cluster and not row.is_new:
            directories.append(Directory(other, scratch / "other"))
        for directory in directories:
            directory.empty()
            row.set_up(directory)
        with row.cluster(measured) if row.cluster else nullcontext():
            times, *other_times = measure(row, directories, runs)
            row.prepare(measured)
            memory = measured.peak_memory(row.command)
        median = statistics.median(times)
        cells = [row.name, f"{median:.0f} ms", f"{min(times):.0f} to {max(times):.0f}"]
        cells.append(f"{memory:.0f} MiB")
        cells.extend(f"{median / statistics.median(milliseconds):.2f}" for milliseconds in other_times)
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nThe binary has {installer.stat().st_size / 1e6:.1f} MB.")
