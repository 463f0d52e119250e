"""An install directory, and the timed runs of one build of the program in it."""

import json
import resource
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

CREATE = "create ignition-configs"


@dataclass(frozen=True)
class Times:
    """How long one run took, in seconds."""

    elapsed: float
    processor: float


def processor_time_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Directory:
    """An install directory, with the build of the program that works in it."""

    installer: Path
    path: Path

    def run(self, command: str, wrapper: tuple[str, ...] = ()) -> Times:
        """Runs a command here, and ends the benchmark if it fails."""
        arguments = [*wrapper, str(self.installer), *command.split(), "--log-level", "error"]
        processor, start = processor_time_of_children(), time.perf_counter()
        result = subprocess.run(
            arguments, cwd=self.path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        times = Times(time.perf_counter() - start, processor_time_of_children() - processor)
        if result.returncode != 0:
            raise SystemExit(f"{command} exited {result.returncode}: {result.stderr.decode()[-2000:]}")
        return times

    def output(self, command: str) -> str:
        """Runs a command here, and returns its standard output. Ends the benchmark if it fails."""
        arguments = [str(self.installer), *command.split()]
        result = subprocess.run(arguments, cwd=self.path, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise SystemExit(f"{command} exited {result.returncode}: {result.stderr[-2000:]}")
        return result.stdout

    def peak_memory(self, command: str) -> float:
        """Runs a command here, and returns its peak resident size in MiB."""
        report = self.path.with_name("memory")
        self.run(command, ("/usr/bin/time", "--format=%M", f"--output={report}"))
        return int(report.read_text()) / 1024

    def empty(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir(parents=True)

    def write(self, name: str, text: str) -> None:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def append(self, name: str, text: str) -> None:
        with (self.path / name).open("a") as file:
            file.write(text)

    def write_config(self, config: dict[str, object]) -> None:
        """Writes install-config.yaml as JSON, which is YAML too."""
        self.write("install-config.yaml", json.dumps(config, indent=1))
