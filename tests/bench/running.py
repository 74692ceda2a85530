"""Runs one program under several tracers in turn.

A case is a program, and a column is a way to trace it. Each round runs every column once, so that
a change in the machine's load falls on all of them. A time counts only if the tracer recorded
everything that the program did.
"""

import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

EXIT_SKIPPED = 77

Figures = Mapping[str, float]
Item = TypeVar("Item")


class BenchmarkError(Exception):
    """A run failed, or its time cannot be trusted."""


class CannotRunHereError(Exception):
    """This machine or build lacks what a case needs."""


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    # Of the largest process under the command.
    peak_bytes: int

    @property
    def printed(self) -> Figures:
        """The lines of the form `name number`."""
        lines = re.findall(r"^ *(\w+) +(\d+\.?\d*)$", self.output, re.MULTILINE)
        return {name: float(number) for name, number in lines}


@dataclass(frozen=True)
class Column:
    """A way to trace. In settings and prefix, "{traces}" stands for an empty folder."""

    name: str
    # A file of the build, which `variable` names.
    library: str | None = None
    variable: str = "LD_PRELOAD"
    settings: Mapping[str, str] = field(default_factory=dict)
    # Goes between the launcher and the program.
    prefix: Sequence[str] = ()
    # What the tracer counted, given the build and its folder.
    recorded: Callable[[Path, Path], Figures] | None = None


@dataclass(frozen=True)
class Case:
    """A program to trace. The first column is the untraced one."""

    title: str
    command: Sequence[str]
    columns: Sequence[Column]
    ranks: int = 1
    folder: Path | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    # Its last match is the program's own time in seconds. Without one, the whole command's counts.
    timer: str | None = r"^seconds +(\S+)$"
    # The counts that must agree, from what the program and its tracer gave.
    expected: Callable[[Figures], Figures] = lambda _: {}
    calls: int | None = None
    most_rounds: int | None = None


@dataclass(frozen=True)
class Sample:
    timer_s: float
    command_s: float
    disk_bytes: int
    peak_bytes: float
    figures: Figures


Results = Mapping[str, Sequence[Sample]]


def clean_environment() -> dict[str, str]:
    """The caller's, less anything that would trace or change a default."""
    tracing = ("GPUTRACE_", "LD_PRELOAD", "CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(tracing)}
    return environment | {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def execute(
    command: Sequence[str], settings: Mapping[str, str] | None = None, folder: Path | None = None
) -> Finished:
    environment = clean_environment() | dict(settings or {})
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        try:
            process = subprocess.Popen(
                command,
                env=environment,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        except OSError as error:
            raise BenchmarkError(f"cannot run {command[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if process.returncode == EXIT_SKIPPED:
        raise CannotRunHereError(output.strip().partition("\n")[0])
    if process.returncode != 0:
        raise BenchmarkError(f"{shlex.join(command)} ended with {process.returncode}:\n{output}")
    return Finished(output, seconds, usage.ru_maxrss * 1024)


def interleaved(items: Sequence[Item], rounds: int) -> list[Item]:
    """Rotated in each round, so that none always follows the same one."""
    count = len(items)
    return [items[(number + place) % count] for number in range(rounds) for place in range(count)]


def launcher_for(ranks: int) -> list[str]:
    """With a rank on one core, what a tracer's own threads do shows in the program's time."""
    cores = os.sched_getaffinity(0)
    if ranks == 1:
        return ["mpirun", "-n", "1", "--bind-to", "none", "taskset", "-c", str(max(cores))]
    placing = ["--oversubscribe"] if ranks > len(cores) else ["--bind-to", "core"]
    return ["mpirun", "-n", str(ranks), *placing]


def own_time(case: Case, done: Finished) -> float:
    if case.timer is None:
        return done.seconds
    times = re.findall(case.timer, done.output, re.MULTILINE)
    if not times:
        raise BenchmarkError(f"nothing matches '{case.timer}' in the output:\n{done.output}")
    return float(times[-1])


def measure_once(case: Case, column: Column, build: Path) -> Sample:
    with tempfile.TemporaryDirectory(prefix="gputrace-bench-") as traces:
        settings = {**case.settings, **column.settings}
        settings = {key: value.replace("{traces}", traces) for key, value in settings.items()}
        if column.library:
            settings[column.variable] = str(build / column.library)
        prefix = [word.replace("{traces}", traces) for word in column.prefix]
        done = execute([*launcher_for(case.ranks), *prefix, *case.command], settings, case.folder)
        disk_bytes = sum(path.stat().st_size for path in Path(traces).rglob("*") if path.is_file())
        figures = {
            **done.printed,
            **(column.recorded(build, Path(traces)) if column.recorded else {}),
        }
    for name, count in case.expected(figures).items():
        if column.library and figures.get(f"recorded_{name}") != count:
            raise BenchmarkError(
                f"{column.name} recorded {figures.get(f'recorded_{name}', 0):,.0f} of "
                f"{count:,.0f} ({name}). The run printed:\n{done.output}"
            )
    peak_bytes = figures.get("peak_bytes", done.peak_bytes)
    return Sample(own_time(case, done), done.seconds, disk_bytes, peak_bytes, figures)


def measure(case: Case, build: Path, rounds: int) -> Results:
    """Leaves out the columns whose library is not built."""
    if Path(case.command[0]).is_relative_to(build) and not Path(case.command[0]).is_file():
        raise CannotRunHereError(f"{case.command[0]} is not built")
    columns = [c for c in case.columns if c.library is None or (build / c.library).is_file()]
    results: dict[str, list[Sample]] = {column.name: [] for column in columns}
    for column in interleaved(columns, min(rounds, case.most_rounds or rounds)):
        results[column.name].append(measure_once(case, column, build))
    return results
