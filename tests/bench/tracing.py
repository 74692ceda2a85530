"""What tracing costs: the cases, and the targets that each is held to."""

import os
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from running import (
    BenchmarkError,
    Case,
    Column,
    Results,
    Sample,
    clean_environment,
    interleaved,
    measure,
)
from tables import Targets, Values, differences, print_cells, print_row, ratios
from tracers import BARE_CUPTI, BARE_WRAPPER, EMPTY_CALLBACKS, GPUTRACE, UNTRACED

# Enough for a loop to span a flush or two, yet well under the timeline's default cap.
CALLS = 6_000_000
CALLS_IN_A_HALO_STEP = 6
MEGABYTE = 1e6
# With less time than this for each kernel or copy, a program is bound by launching them.
LAUNCH_BOUND_NS = 25_000


@dataclass(frozen=True)
class Bench:
    build: Path
    rounds: int
    peers: Sequence[Column]
    targets: Targets

    def program(self, name: str, *arguments: object) -> list[str]:
        return [str(self.build / "tests/bench" / name), *map(str, arguments)]


def each(results: Results, figure: Callable[[Sample], float]) -> Mapping[str, Values]:
    return {name: [figure(sample) for sample in samples] for name, samples in results.items()}


def over_untraced(columns: Mapping[str, Values], scale: float) -> Mapping[str, Values]:
    return {name: differences(v, columns[UNTRACED.name], scale) for name, v in columns.items()}


@dataclass(frozen=True)
class Table:
    """A case's figures, each by column and then by round."""

    results: Results
    timer_s: Mapping[str, Values]
    command_s: Mapping[str, Values]
    disk_bytes: Mapping[str, Values]
    peak_mb: Mapping[str, Values]

    def of_gputrace(self, figure: str) -> Values:
        return [sample.figures[figure] for sample in self.results[GPUTRACE.name]]


def run_case(bench: Bench, case: Case) -> Table:
    print(f"\n{case.title}", flush=True)
    results = measure(case, bench.build, bench.rounds)
    table = Table(
        results,
        each(results, lambda sample: sample.timer_s),
        each(results, lambda sample: sample.command_s),
        each(results, lambda sample: sample.disk_bytes),
        each(results, lambda sample: sample.peak_bytes / MEGABYTE),
    )
    print_cells("", list(results))
    if calls := case.calls:
        print_row("ns a call", each(results, lambda sample: 1e9 * sample.timer_s / calls), 1)
        print_row("ns added", over_untraced(table.timer_s, 1e9 / calls), 1)
        print_row("ns added, whole command", over_untraced(table.command_s, 1e9 / calls), 1)
        print_row("bytes on disk a call", each(results, lambda s: s.disk_bytes / calls), 1)
    elif case.timer:
        print_row("own timer, s", table.timer_s, 3)
    print_row("whole command, s", table.command_s, 3)
    print_row("peak memory, MB", table.peak_mb, 1)
    return table


def call_case(title: str, command: Sequence[str], calls: int, *columns: Column) -> Case:
    return Case(title, command, columns, calls=calls, expected=lambda _: {"calls": calls})


def halo_case(bench: Bench, title: str, ranks: int, steps: int, *peers: Column) -> Case:
    calls = ranks * steps * CALLS_IN_A_HALO_STEP
    command = bench.program("call-loop", "halo", steps)
    columns = (UNTRACED, GPUTRACE, *peers)
    return Case(title, command, columns, ranks, expected=lambda _: {"calls": calls})


def mpi_calls(bench: Bench) -> None:
    sends = "MPI_Send to MPI_PROC_NULL, 20 frames deep"
    loops = {
        "C": (f"{sends}, from C", ("call-loop", "send"), bench.peers),
        "Fortran": (f"{sends}, from two Fortran sites", ("call-loop-fortran",), bench.peers),
        "mark": ("gputrace_begin and gputrace_end, as one call", ("call-loop", "mark"), ()),
    }
    added = {}
    for name, (title, command, peers) in loops.items():
        columns = (UNTRACED, BARE_WRAPPER, GPUTRACE, *peers)
        table = run_case(bench, call_case(title, bench.program(*command, CALLS), CALLS, *columns))
        added[name] = over_untraced(table.timer_s, 1)
    for name in ("C", "Fortran"):
        cost = ratios(added[name][GPUTRACE.name], added[name][BARE_WRAPPER.name])
        bench.targets.at_most(2.5, f"time added to an MPI call from {name} / bare wrapper's", cost)
    cost = ratios(added["mark"][GPUTRACE.name], added["C"][GPUTRACE.name])
    bench.targets.at_most(1, "time added to a marked phase / to an MPI call", cost)


def disk(bench: Bench) -> None:
    steps = 100_000
    calls = 2 * steps * CALLS_IN_A_HALO_STEP
    case = halo_case(bench, "a halo exchange and a sum, on 2 ranks", 2, steps, *bench.peers)
    table = run_case(bench, replace(case, most_rounds=3))
    sizes = each(table.results, lambda sample: sample.disk_bytes / calls)
    print_row("ns added to a call", over_untraced(table.timer_s, 2e9 / calls), 1)
    print_row("bytes on disk a call", sizes, 1)
    bench.targets.at_most(8, "bytes on disk an MPI call", sizes[GPUTRACE.name], 1)


def memory(bench: Bench) -> None:
    added = []
    for calls in (CALLS // 2, 5 * CALLS):
        command = bench.program("call-loop", "send", calls)
        case = call_case(f"memory after {calls:,} calls", command, calls, UNTRACED, GPUTRACE)
        table = run_case(bench, replace(case, most_rounds=2))
        added.append(over_untraced(table.peak_mb, 1)[GPUTRACE.name])
    bench.targets.at_most(16, "MB added to a rank", added[1], 1)
    bench.targets.at_most(
        1, "MB more after ten times the calls", differences(added[1], added[0]), 1
    )


def short_jobs(bench: Bench) -> None:
    table = run_case(bench, halo_case(bench, "a short job on 2 ranks", 2, 10_000, *bench.peers))
    added = over_untraced(table.command_s, 1)[GPUTRACE.name]
    bench.targets.at_most(0.3, "s added to a short job, summary included", added, 3)
    run_case(bench, replace(halo_case(bench, "a real job of 64 ranks", 64, 100), most_rounds=2))


def start_ms(environment: Mapping[str, str]) -> float:
    starts = 200
    start = time.perf_counter()
    for _ in range(starts):
        os.waitpid(os.posix_spawn("/bin/true", ["true"], environment), 0)
    return 1e3 * (time.perf_counter() - start) / starts


def other_processes(bench: Bench) -> None:
    print("\n/bin/true, a process that is no rank", flush=True)
    plain = clean_environment()
    columns = {
        UNTRACED.name: plain,
        GPUTRACE.name: plain | {"LD_PRELOAD": str(bench.build / "libgputrace.so")},
    }
    times: dict[str, list[float]] = {name: [] for name in columns}
    for name in interleaved(list(columns), bench.rounds):
        times[name].append(start_ms(columns[name]))
    print_cells("", list(times))
    print_row("ms", times, 3)
    added = over_untraced(times, 1)[GPUTRACE.name]
    bench.targets.at_most(0.5, "ms added to a process that is no rank", added, 3)


def percent_slower(table: Table, than: str) -> Values:
    return [100 * (r - 1) for r in ratios(table.timer_s[GPUTRACE.name], table.timer_s[than])]


def judge_estimate(bench: Bench, name: str, table: Table) -> None:
    """Both are taken as shares of the program's own untraced time."""
    measured = statistics.median(percent_slower(table, UNTRACED.name))
    estimate = 100 * statistics.median(
        ratios(table.of_gputrace("estimate_s"), table.timer_s[UNTRACED.name])
    )
    what = f"{name}: points between the estimated cost, {estimate:.1f}%, and {measured:.1f}%"
    bench.targets.at_most(round(max(1, measured / 3), 1), what, [abs(estimate - measured)], 1)


def host_program(bench: Bench, name: str, case: Case) -> None:
    table = run_case(bench, replace(case, columns=(UNTRACED, GPUTRACE, *bench.peers)))
    bench.targets.at_most(1, f"{name}: % slower", percent_slower(table, UNTRACED.name))
    judge_estimate(bench, name, table)


def sampling(bench: Bench) -> None:
    title = "half a second of uninterrupted work, 20 frames deep"
    command = bench.program("call-loop", "spin", 500)
    host_program(replace(bench, peers=()), "sampled work", Case(title, command, ()))


def hold_to_bare_cupti(bench: Bench, name: str, table: Table) -> None:
    targets, ours, floor = bench.targets, GPUTRACE.name, BARE_CUPTI.name
    kernels = [sample.figures["recorded_kernels"] for sample in table.results[floor]]
    missing = [abs(d) for d in differences(kernels, table.of_gputrace("recorded_kernels"))]
    targets.at_most(0, f"{name}: kernels more or fewer than bare CUPTI saw", missing, 0)
    targets.at_most(5, f"{name}: % slower than bare CUPTI", percent_slower(table, floor))
    added_s = differences(table.command_s[ours], table.command_s[floor])
    targets.at_most(0.3, f"{name}: s added to the whole command, over bare CUPTI", added_s, 3)
    added_mb = differences(table.peak_mb[ours], table.peak_mb[floor])
    targets.at_most(16, f"{name}: MB added to a rank, over bare CUPTI", added_mb, 1)


def gpu_program(bench: Bench, name: str, case: Case) -> None:
    """A program whose kernels are long is held to its untraced time, and any other to its peers."""
    columns = (UNTRACED, BARE_CUPTI, EMPTY_CALLBACKS, GPUTRACE, *bench.peers)
    table = run_case(bench, replace(case, columns=columns))
    targets = bench.targets
    operations = sum(table.of_gputrace(f"recorded_{kind}")[0] for kind in ("kernels", "copies"))
    if not operations:
        raise BenchmarkError(f"gputrace saw no GPU work in {name}")
    per_operation = 1e9 * case.ranks / operations
    print_row("ns added a kernel or copy", over_untraced(table.timer_s, per_operation), 0)
    judge_estimate(bench, name, table)
    disk_bytes = [size / operations for size in table.disk_bytes[GPUTRACE.name]]
    targets.at_most(24, f"{name}: bytes on disk a kernel or copy, with its launch", disk_bytes, 1)
    if statistics.median(table.timer_s[UNTRACED.name]) * per_operation > LAUNCH_BOUND_NS:
        targets.at_most(2, f"{name}: % slower than untraced", percent_slower(table, UNTRACED.name))
    else:
        for peer in bench.peers:
            targets.at_most(
                0, f"{name}: % slower than {peer.name}", percent_slower(table, peer.name)
            )
    if BARE_CUPTI.name in table.results:
        hold_to_bare_cupti(bench, name, table)


def launch_loop(bench: Bench) -> None:
    case = Case(
        "a loop of three tiny kernels and an 8-byte copy back",
        bench.program("launch-loop"),
        (),
        expected=lambda printed: {kind: printed[kind] for kind in ("kernels", "copies")},
    )
    gpu_program(bench, "launch loop", case)
