"""How the reporter keeps up with long runs and many ranks, on runs made up by large_run."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from running import BenchmarkError, execute, interleaved
from tables import Values, print_cells, print_row, ratios
from tracing import MEGABYTE, Bench

MOST_ROUNDS = 3


@dataclass(frozen=True)
class Costs:
    events: Mapping[str, float]
    seconds: Mapping[str, Values]
    peak_mb: Mapping[str, Values]

    def rate(self, name: str) -> Values:
        return [self.events[name] / 1e6 / seconds for seconds in self.seconds[name]]


def read_seconds(folder: Path, pattern: str) -> float:
    """The floor: opening and reading each file once, on one core."""
    start = time.perf_counter()
    for path in folder.glob(pattern):
        path.read_bytes()
    return time.perf_counter() - start


def report_on(bench: Bench, folder: Path, flags: Sequence[str], ranks: int) -> tuple[float, float]:
    # A child's peak memory starts at that of its parent, so a small program stands between.
    measurer = str(bench.build / "tests/bench/peak-memory")
    limited = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh", measurer]
    done = execute([*limited, str(bench.build / "gputrace"), "report", *flags, str(folder)])
    is_matched = "Waits are estimated" not in done.output
    if f", {ranks:,} rank" not in done.output or not (flags or is_matched):
        raise BenchmarkError(f"the report left out ranks or matching:\n{done.output}")
    return done.seconds, done.printed["peak_bytes"] / MEGABYTE


def measure_reports(
    bench: Bench, title: str, flags: Sequence[str], runs: Mapping[str, Sequence[object]]
) -> Costs:
    """runs gives the arguments of large_run for each column."""
    print(f"\n{title}", flush=True)
    generator = str(bench.build / "tests/programs/large_run")
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    peak_mb: dict[str, list[float]] = {name: [] for name in runs}
    with tempfile.TemporaryDirectory(prefix="gputrace-bench-") as parent:
        folders = {name: Path(parent, str(number)) for number, name in enumerate(runs)}
        events = {
            name: execute([generator, str(folders[name]), *map(str, words)]).printed["events"]
            for name, words in runs.items()
        }
        floor = {n: [read_seconds(f, "*.totals" if flags else "*")] for n, f in folders.items()}
        for name in interleaved(list(runs), min(bench.rounds, MOST_ROUNDS)):
            cost = report_on(bench, folders[name], flags, int(str(runs[name][0])))
            seconds[name].append(cost[0])
            peak_mb[name].append(cost[1])
    costs = Costs(events, seconds, peak_mb)
    print_cells("", list(runs))
    print_row("million events", {name: [count / 1e6] for name, count in events.items()}, 1)
    print_row("only reading the files, s", floor, 3)
    print_row("report, s", seconds, 3)
    if not flags:
        print_row("million events a second", {name: costs.rate(name) for name in runs}, 1)
    print_row("peak memory, MB", peak_mb, 1)
    return costs


def long_runs(bench: Bench) -> None:
    short, long = "8 ranks", "ten times as long"
    runs: dict[str, Sequence[object]] = {
        short: (8, 40_000),
        long: (8, 400_000),
        "8 ranks, no marks": (8, 200_000, "unmarked"),
        "8 ranks with GPUs": (8, 100_000, "gpu"),
        "256 ranks on 4 nodes": (256, 4_000),
    }
    costs = measure_reports(bench, "the full report, with matching", (), runs)
    for name in list(runs)[1:]:
        bench.targets.at_least(20, f"million events a second: {name}", costs.rate(name))
    longer = ratios(costs.seconds[long], costs.seconds[short])
    bench.targets.at_most(12, "time for ten times the events / for one", longer, 1)
    larger = ratios(costs.peak_mb[long], costs.peak_mb[short])
    bench.targets.at_most(1.1, "memory for ten times the events / for one", larger)


def many_ranks(bench: Bench) -> None:
    few, many = "4,096 ranks", "40,960 ranks"
    runs = {few: (4_096, 20), many: (40_960, 20)}
    costs = measure_reports(bench, "the summary at exit, with ulimit -n 1024", ["--brief"], runs)
    bench.targets.at_most(2, f"s for the summary of {few}", costs.seconds[few])
    bench.targets.at_most(500, f"MB for the summary of {few}", costs.peak_mb[few], 0)
    for what, figures in (("time", costs.seconds), ("memory", costs.peak_mb)):
        bench.targets.at_most(
            12, f"{what} for {many} / for 4,096", ratios(figures[many], figures[few]), 1
        )
