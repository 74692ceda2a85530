#!/usr/bin/env python3
"""Holds each finding's cost against the program's own clock, and counts false alarms."""

import argparse
import json
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from running import BenchmarkError, Finished, execute
from tables import Targets

# The cases of tests/programs/faults.c, and the finding that each plants.
FAULTS = {
    "load-imbalance": "load-imbalance",
    "serial-section": "serial-section",
    "late-sender": "late-sender",
    "pipeline": "late-sender",
    "small-messages": "small-messages",
    "collective-latency": "collective-latency",
    "host-blocked": "host-blocked",
    "cores-shared": "cores-shared",
}


def trace(
    build: Path, command: Sequence[str], mode: str = "trace"
) -> tuple[Finished, list[dict[str, Any]]]:
    """Runs the command on two ranks, and gives the findings that have a cost."""
    with tempfile.TemporaryDirectory(prefix="gputrace-bench-") as traces:
        settings = {
            "LD_PRELOAD": str(build / "libgputrace.so"),
            "GPUTRACE_DIR": traces,
            "GPUTRACE_MODE": mode,
        }
        done = execute(["mpirun", "-n", "2", *command], settings)
        report = json.loads(execute([str(build / "gputrace"), "report", "--json", traces]).output)
    return done, [finding for finding in report["findings"] if not finding["note"]]


def measure_fault(build: Path, case: str, rounds: int, targets: Targets) -> None:
    command = ["--bind-to", "none", str(build / "tests/programs/faults"), case]
    for mode in ("trace", "profile"):
        errors = []
        for _ in range(rounds):
            done, findings = trace(build, [*command, "planted"], mode)
            lost_s = (done.printed["lost0"] + done.printed["lost1"]) / 2
            cost_s = findings[0]["cost_s"] if findings and findings[0]["id"] == FAULTS[case] else 0
            errors.append(100 * abs(cost_s / lost_s - 1))
        targets.at_most(10, f"% from its own clock: {case}, {mode}", errors, 1)
    count_alarms(build, f"{case}, fixed", [*command, "fixed"], rounds, targets)


def count_alarms(
    build: Path, name: str, command: Sequence[str], rounds: int, targets: Targets
) -> None:
    alarms: Counter[str] = Counter()
    for _ in range(rounds):
        for finding in trace(build, command)[1]:
            alarms[finding["id"]] += 1
            print(f"{name}: {finding['cost_s']:.3f} s, {finding['text']}", flush=True)
    targets.add(f"false alarms: {name}", f"{alarms.total()} in {rounds}", "0", not alarms)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=10, metavar="N", help="default: %(default)s")
    parser.add_argument(
        "--faults", nargs="*", choices=FAULTS, default=list(FAULTS), help="default: all"
    )
    parser.add_argument(
        "--healthy", action="append", default=[], metavar="COMMAND", help="a program with no fault"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    build = arguments.build.resolve()
    targets = Targets()
    try:
        for case in arguments.faults:
            measure_fault(build, case, arguments.rounds, targets)
        for command in arguments.healthy:
            count_alarms(build, command, shlex.split(command), arguments.rounds, targets)
    except BenchmarkError as error:
        print(f"findings.py: {error}", file=sys.stderr)
        return 1
    targets.print()
    return 0


if __name__ == "__main__":
    sys.exit(main())
