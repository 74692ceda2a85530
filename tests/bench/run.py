#!/usr/bin/env python3
"""Measures what tracing and reporting cost, beside their floors and their targets."""

import argparse
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import exporting
import reporting
import tracing
from running import BenchmarkError, CannotRunHereError, Case
from tables import Targets
from tracers import peer_column
from tracing import Bench

Step = Callable[[Bench], None]

GROUPS: dict[str, Sequence[Step]] = {
    "mpi": (tracing.mpi_calls, tracing.disk, tracing.memory),
    "jobs": (tracing.short_jobs, tracing.other_processes),
    "sampling": (tracing.sampling,),
    "cuda": (tracing.launch_loop,),
    "report": (reporting.long_runs, reporting.many_ranks),
    "export": (exporting.file_exports,),
    "programs": (),
}
PROGRAM = ("NAME", "RANKS", "FOLDER", "COMMAND", "TIMER")
PROGRAM_HELP = (
    "another program, whose COMMAND runs in FOLDER under mpirun. TIMER is a regular expression "
    "whose group finds its own time in seconds, or '' to time the whole command"
)


def program_step(measure: Callable[[Bench, str, Case], None], words: Sequence[str]) -> Step:
    name, ranks, folder, command, timer = words
    case = Case(name, shlex.split(command), (), int(ranks), Path(folder), timer=timer or None)
    return lambda bench: measure(bench, name, case)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default="build", help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="default: %(default)s")
    parser.add_argument(
        "--only", default=",".join(GROUPS), metavar="GROUPS", help="default: %(default)s"
    )
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="PREFIX",
        help="another tracer: the words that go before a rank's command, with {traces} for the "
        "folder that it should write in",
    )
    for flag, text in (("--program", PROGRAM_HELP), ("--gpu-program", "the same, for a GPU")):
        parser.add_argument(flag, action="append", default=[], nargs=5, metavar=PROGRAM, help=text)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not set(arguments.only.split(",")) <= set(GROUPS):
        parser.error(f"--only takes a list of {', '.join(GROUPS)}, not '{arguments.only}'")
    if not all(prefix.strip() for prefix in arguments.peer):
        parser.error("--peer takes a command, such as 'eztrace -t openmpi -o {traces}'")
    for name, ranks, folder, *_ in arguments.program + arguments.gpu_program:
        if not ranks.isdigit() or int(ranks) < 1 or not Path(folder).is_dir():
            parser.error(f"{name} needs a number of ranks and a folder, not '{ranks}' '{folder}'")
    if not (arguments.build / "tests/bench").is_dir():
        parser.error(f"{arguments.build} is not a build with tests; name one with --build")
    return arguments


def chosen_steps(arguments: argparse.Namespace) -> list[Step]:
    programs = [program_step(tracing.host_program, words) for words in arguments.program]
    programs += [program_step(tracing.gpu_program, words) for words in arguments.gpu_program]
    groups = GROUPS | {"programs": programs}
    return [step for name in groups if name in arguments.only.split(",") for step in groups[name]]


def main() -> int:
    arguments = parse_arguments()
    peers = [peer_column(prefix) for prefix in arguments.peer]
    bench = Bench(arguments.build.resolve(), arguments.rounds, peers, Targets())
    print(f"Median (least..most) over up to {bench.rounds} interleaved rounds")
    status = 0
    for step in chosen_steps(arguments):
        try:
            step(bench)
        except CannotRunHereError as reason:
            print(f"  SKIPPED: {reason}")
        except BenchmarkError as error:
            print(f"  FAILED: {error}")
            status = 1
    bench.targets.print()
    return status


if __name__ == "__main__":
    sys.exit(main())
