"""The command line of hack/bench."""

import argparse
import sys
import tempfile
from pathlib import Path

import figures
import scaling


def main() -> int:
    parser = argparse.ArgumentParser(prog="hack/bench")
    parser.add_argument("installer", type=Path, help=argparse.SUPPRESS)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--against", type=Path, metavar="BINARY", help="take turns with another build")
    mode.add_argument("--scaling", action="store_true", help="run each command at one size and at ten times it")
    parser.add_argument("--runs", type=int, help="runs of each measurement (20, or 3 with --scaling)")
    parser.add_argument("--only", default="", metavar="TEXT", help="measure only the rows whose name has this text")
    options = parser.parse_args()

    installer = options.installer.resolve()
    # ext4 takes longer to create a file the more files were just deleted, so growth is measured in memory.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if options.scaling else None) as scratch:
        if options.scaling:
            is_linear = scaling.report(installer, Path(scratch), options.runs or 3, options.only)
            return 0 if is_linear else 1
        other = options.against.resolve() if options.against else None
        figures.report(installer, other, Path(scratch), options.runs or 20, options.only)
        return 0


if __name__ == "__main__":
    sys.exit(main())
