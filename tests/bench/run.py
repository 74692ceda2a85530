#!/usr/bin/env python3
"""Measures what tracing costs, beside the least that any tracer must pay.

A case is a program that times itself, and a column is a way to trace it. Each round runs every
column once, so that a change in the machine's load falls on all of them. A time counts only if
the tracer recorded everything that the program did.

To add a case, add a row to CASES. To add a tracer, make a Column and list it in those rows.
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

# Enough for the loop to span several flushes, yet well under the timeline's default cap.
SENDS = 20_000_000
MARKS = 10_000_000
EXIT_SKIPPED = 77
LABEL_WIDTH = 22
COLUMN_WIDTH = 26

Figures = Mapping[str, float]


class BenchmarkError(Exception):
    """A run failed, or its time cannot be trusted."""


class CannotRunHereError(Exception):
    """This machine or build lacks what a case needs."""


@dataclass(frozen=True)
class Run:
    """A finished run: the `name number` lines that it printed, and its tracer's folder."""

    build: Path
    printed: Figures
    traces: Path


@dataclass(frozen=True)
class Column:
    """A way to trace: `variable` names `library`, and `recorded` tells what the tracer counted."""

    name: str
    library: str | None = None
    variable: str = "LD_PRELOAD"
    # "{traces}" in a value stands for an empty folder that is deleted after the run.
    settings: Mapping[str, str] = field(default_factory=dict)
    recorded: Callable[[Run], Figures] | None = None


@dataclass(frozen=True)
class Case:
    """A program to trace. The first column is the untraced one."""

    group: str
    title: str
    program: str
    columns: Sequence[Column]
    # Pairs of columns to divide. With `calls`, what is divided is the time that each adds.
    ratios: Sequence[tuple[Column, Column]]
    # What a tracer must have counted, given what the program printed.
    expected: Callable[[Figures], Figures]
    arguments: Sequence[str] = ()
    settings: Mapping[str, str] = field(default_factory=dict)
    timer: str = "seconds"
    calls: int | None = None
    uses_mpi: bool = True


@dataclass(frozen=True)
class Sample:
    timer_s: float
    command_s: float
    disk_bytes: int


Results = Mapping[str, Sequence[Sample]]


def execute(
    command: Sequence[str], environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    except OSError as error:
        raise BenchmarkError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode == EXIT_SKIPPED:
        raise CannotRunHereError(done.stderr.strip())
    if done.returncode != 0:
        output = done.stdout + done.stderr
        raise BenchmarkError(f"{shlex.join(command)} ended with {done.returncode}:\n{output}")
    return done


def recorded_by_wrapper(run: Run) -> Figures:
    calls = run.printed.get("recorded_calls", 0)
    return {"MPI_Send": calls, "phase empty": calls}


def recorded_by_cupti(run: Run) -> Figures:
    return {kind: run.printed.get(f"recorded_{kind}", 0) for kind in ("kernels", "copies")}


def recorded_by_gputrace(run: Run) -> Figures:
    reporter = execute([str(run.build / "gputrace"), "report", "--json", str(run.traces)])
    # Losses, such as a timeline that stopped early, would flatter the figures: show them.
    sys.stderr.write(reporter.stderr)
    report = json.loads(reporter.stdout)
    if [rank["complete"] for rank in report["ranks"]] != [True]:
        raise BenchmarkError("gputrace did not report exactly one complete rank")
    rank = report["ranks"][0]
    counts = {kind: sum(row["calls"] for row in rank[kind]) for kind in ("kernels", "copies")}
    counts |= {call["name"]: call["calls"] for call in rank["mpi"]}
    counts |= {"phase " + "/".join(phase["path"]): phase["calls"] or 0 for phase in rank["phases"]}
    return counts


def gputrace_column(name: str, **settings: str) -> Column:
    quiet = {"GPUTRACE_DIR": "{traces}", "GPUTRACE_SUMMARY": "off"}
    return Column(name, "libgputrace.so", settings=quiet | settings, recorded=recorded_by_gputrace)


UNTRACED = Column("untraced")
BARE_WRAPPER = Column(
    "bare wrapper", "tests/bench/libbare-wrapper.so", recorded=recorded_by_wrapper
)
BARE_CUPTI = Column(
    "bare CUPTI",
    "tests/bench/libbare-cupti.so",
    variable="CUDA_INJECTION64_PATH",
    recorded=recorded_by_cupti,
)
GPUTRACE = gputrace_column("gputrace")
GPUTRACE_UNSAMPLED = gputrace_column("gputrace, no sampling", GPUTRACE_SAMPLE_HZ="0")

CASES = (
    Case(
        group="mpi",
        title="MPI_Send to MPI_PROC_NULL from C, 20 frames deep",
        program="tests/bench/call-loop",
        arguments=("send", str(SENDS)),
        calls=SENDS,
        columns=(UNTRACED, BARE_WRAPPER, GPUTRACE),
        ratios=((GPUTRACE, BARE_WRAPPER),),
        expected=lambda _: {"MPI_Send": SENDS},
    ),
    Case(
        group="mpi",
        title="MPI_Send to MPI_PROC_NULL from two Fortran call sites in turn, 20 frames deep",
        program="tests/bench/call-loop-fortran",
        arguments=(str(SENDS),),
        calls=SENDS,
        columns=(UNTRACED, BARE_WRAPPER, GPUTRACE),
        ratios=((GPUTRACE, BARE_WRAPPER),),
        expected=lambda _: {"MPI_Send": SENDS},
    ),
    Case(
        group="mpi",
        title="gputrace_begin and gputrace_end, the pair counted as one call",
        program="tests/bench/call-loop",
        arguments=("mark", str(MARKS)),
        calls=MARKS,
        columns=(UNTRACED, BARE_WRAPPER, GPUTRACE),
        ratios=((GPUTRACE, BARE_WRAPPER),),
        expected=lambda _: {"phase empty": MARKS},
    ),
    Case(
        group="cuda",
        title="a loop of three tiny kernels and an 8-byte copy back",
        program="tests/bench/launch-loop",
        uses_mpi=False,
        columns=(UNTRACED, BARE_CUPTI, GPUTRACE),
        ratios=((BARE_CUPTI, UNTRACED), (GPUTRACE, BARE_CUPTI)),
        expected=lambda printed: {kind: printed[kind] for kind in ("kernels", "copies")},
    ),
    Case(
        group="sampling",
        title="the time steps of the example solver, on the host",
        program="examples/aquifer",
        # Small enough to stay in cache: the pace of memory varies by more than sampling costs.
        arguments=("32", "32", "32", "150"),
        settings={"CUDA_VISIBLE_DEVICES": ""},
        timer="step",
        columns=(UNTRACED, GPUTRACE_UNSAMPLED, GPUTRACE),
        ratios=((GPUTRACE, UNTRACED), (GPUTRACE, GPUTRACE_UNSAMPLED)),
        expected=lambda _: {"phase check": 1},
    ),
    Case(
        group="sampling",
        title="one second of uninterrupted work, 20 frames deep",
        program="tests/bench/call-loop",
        arguments=("spin", "1000"),
        columns=(UNTRACED, GPUTRACE_UNSAMPLED, GPUTRACE),
        ratios=((GPUTRACE, UNTRACED), (GPUTRACE, GPUTRACE_UNSAMPLED)),
        expected=lambda _: {"MPI_Init": 1},
    ),
)
GROUPS = tuple(dict.fromkeys(case.group for case in CASES))


def command_for(case: Case, build: Path) -> list[str]:
    command = [str(build / case.program), *case.arguments]
    if not case.uses_mpi:
        return command
    # On one core, what a tracer's own threads do shows in the program's time.
    core = max(os.sched_getaffinity(0))
    return ["taskset", "-c", str(core), "mpirun", "-n", "1", "--bind-to", "none", *command]


def environment_for(case: Case, column: Column, build: Path, traces: Path) -> dict[str, str]:
    """The caller's environment, less anything that would trace or change a default."""
    tracing = ("GPUTRACE_", "LD_PRELOAD", "CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(tracing)}
    environment |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    environment |= case.settings
    environment |= {key: value.format(traces=traces) for key, value in column.settings.items()}
    if column.library:
        environment[column.variable] = str(build / column.library)
    return environment


def parse_figures(output: str) -> Figures:
    lines = re.findall(r"^ *(\w+) +(\d+\.?\d*)$", output, re.MULTILINE)
    return {name: float(number) for name, number in lines}


def verify(case: Case, column: Column, run: Run) -> None:
    if case.timer not in run.printed:
        raise BenchmarkError(f"{case.program} did not print its timer '{case.timer}'")
    if column.recorded is None:
        return
    recorded = column.recorded(run)
    for name, count in case.expected(run.printed).items():
        if recorded.get(name, 0) != count:
            raise BenchmarkError(
                f"{column.name} recorded {recorded.get(name, 0):,.0f} of {count:,.0f} ({name})"
            )


def measure_once(case: Case, column: Column, build: Path) -> Sample:
    with tempfile.TemporaryDirectory(prefix="gputrace-bench-") as folder:
        traces = Path(folder)
        start = time.perf_counter()
        done = execute(command_for(case, build), environment_for(case, column, build, traces))
        command_s = time.perf_counter() - start
        output = done.stdout + done.stderr
        disk_bytes = sum(path.stat().st_size for path in traces.rglob("*") if path.is_file())
        run = Run(build, parse_figures(output), traces)
        try:
            verify(case, column, run)
        except BenchmarkError as error:
            raise BenchmarkError(f"{error}\nThe run printed:\n{output}") from error
        return Sample(run.printed[case.timer], command_s, disk_bytes)


def measure(case: Case, build: Path, rounds: int) -> Results:
    """Leaves out the columns whose library is not built."""
    if not (build / case.program).is_file():
        raise CannotRunHereError(f"{case.program} is not built")
    columns = [c for c in case.columns if c.library is None or (build / c.library).is_file()]
    results: dict[str, list[Sample]] = {column.name: [] for column in columns}
    for round_number in range(rounds):
        # Rotated, so that no column always follows the same one.
        first = round_number % len(columns)
        for column in columns[first:] + columns[:first]:
            results[column.name].append(measure_once(case, column, build))
    return results


def summarise(values: Sequence[float], digits: int) -> str:
    median, least, most = statistics.median(values), min(values), max(values)
    return f"{median:.{digits}f} ({least:.{digits}f}..{most:.{digits}f})"


def print_row(label: str, cells: Sequence[str]) -> None:
    print(f"  {label:<{LABEL_WIDTH}}" + " ".join(f"{cell:>{COLUMN_WIDTH - 1}}" for cell in cells))


def added_seconds(samples: Sequence[Sample], results: Results) -> list[float]:
    """The time over the untraced run of the same round."""
    pairs = zip(samples, results[UNTRACED.name], strict=True)
    return [traced.timer_s - untraced.timer_s for traced, untraced in pairs]


def print_table(case: Case, results: Results) -> None:
    def row(label: str, digits: int, values: Callable[[Sequence[Sample]], list[float]]) -> None:
        cells = []
        for column in case.columns:
            if column.name not in results:
                cells.append("not built")
                continue
            figures = values(results[column.name])
            cells.append(summarise(figures, digits) if any(figures) else "-")
        print_row(label, cells)

    print_row("", [column.name for column in case.columns])
    if calls := case.calls:
        row("ns a call", 1, lambda runs: [1e9 * run.timer_s / calls for run in runs])
        row("ns added", 1, lambda runs: [1e9 * s / calls for s in added_seconds(runs, results)])
        row("bytes on disk a call", 2, lambda runs: [run.disk_bytes / calls for run in runs])
    else:
        row("own timer, s", 3, lambda runs: [run.timer_s for run in runs])
    # Shows work that a tracer puts off until the program's timer has stopped.
    row("whole command, s", 2, lambda runs: [run.command_s for run in runs])


def print_ratios(case: Case, results: Results) -> None:
    def cost(column: Column) -> list[float]:
        samples = results[column.name]
        return added_seconds(samples, results) if case.calls else [s.timer_s for s in samples]

    for column, base in case.ratios:
        if column.name in results and base.name in results:
            ratios = [ours / theirs for ours, theirs in zip(cost(column), cost(base), strict=True)]
            quantity = "added time" if case.calls else "run time"
            print(f"  {quantity}, {column.name} / {base.name}: {summarise(ratios, 3)}")


def run_case(case: Case, build: Path, rounds: int) -> None:
    print(f"\n{case.group}: {case.title}", flush=True)
    try:
        results = measure(case, build, rounds)
    except CannotRunHereError as reason:
        print(f"  SKIPPED: {reason}")
        return
    print_table(case, results)
    print_ratios(case, results)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Measures what tracing with gputrace costs.")
    parser.add_argument("--build", type=Path, default="build", help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="default: %(default)s")
    parser.add_argument(
        "--only", default=",".join(GROUPS), metavar="GROUPS", help="default: %(default)s"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not set(arguments.only.split(",")) <= set(GROUPS):
        parser.error(f"--only takes a list of {', '.join(GROUPS)}, not '{arguments.only}'")
    if not (arguments.build / "tests/bench").is_dir():
        parser.error(f"{arguments.build} is not a build with tests; name one with --build")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    print(f"Median (least..most) over interleaved rounds: {arguments.rounds}")
    try:
        for case in CASES:
            if case.group in arguments.only.split(","):
                run_case(case, arguments.build.resolve(), arguments.rounds)
    except BenchmarkError as error:
        print(f"run.py: FAILED: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
