"""How fast the file exports are, and in how much memory, on runs made up by large_run."""

import re
import shutil
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from running import execute, interleaved
from tables import print_cells, print_row, ratios
from tracing import MEGABYTE, Bench

FORMATS = ("perfetto", "sqlite", "otf2", "nvtxt")
RANKS = 16
STEPS = 6_000
BLOCK = bytes(1 << 16)


@dataclass
class Figures:
    seconds: list[float] = field(default_factory=list)
    floor_seconds: list[float] = field(default_factory=list)
    peak_mb: list[float] = field(default_factory=list)
    ranges: int = 0
    size: int = 0


def write_seconds(path: Path, size: int) -> float:
    """The floor: writing as many zeros."""
    start = time.perf_counter()
    with path.open("wb") as file:
        file.writelines(BLOCK for _ in range(size // len(BLOCK)))
    return time.perf_counter() - start


def export(bench: Bench, name: str, run: Path, figures: Figures) -> None:
    folder = run.with_name("output")
    folder.mkdir()
    programs = (bench.build / "tests/bench/peak-memory", bench.build / "gputrace")
    done = execute([*map(str, (*programs, "export", "--format", name, "-o", folder / "x", run))])
    figures.seconds.append(done.seconds)
    figures.peak_mb.append(done.printed["peak_bytes"] / MEGABYTE)
    figures.ranges = int(re.findall(r"wrote ([\d,]+) ranges", done.output)[0].replace(",", ""))
    figures.size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    figures.floor_seconds.append(write_seconds(folder / "zeros", figures.size))
    shutil.rmtree(folder)


def file_exports(bench: Bench) -> None:
    print(f"\nexporting {RANKS} ranks with GPUs, the whole command", flush=True)
    full = {name: Figures() for name in FORMATS}
    short = {name: Figures() for name in FORMATS}
    generator = str(bench.build / "tests/programs/large_run")
    with tempfile.TemporaryDirectory(prefix="gputrace-bench-") as parent:
        for figures, steps in ((short, STEPS // 4), (full, STEPS)):
            run = Path(parent, str(steps))
            events = execute([generator, str(run), str(RANKS), str(steps), "gpu"]).printed["events"]
            for name in interleaved(FORMATS, bench.rounds):
                export(bench, name, run, figures[name])
    rates = {name: [events / 1e6 / s for s in own.seconds] for name, own in full.items()}
    print_cells(f"{events / 1e6:.1f} million events", FORMATS)
    print_row("MB written", {name: [own.size / MEGABYTE] for name, own in full.items()}, 0)
    print_row("only writing as much, s", {name: own.floor_seconds for name, own in full.items()}, 2)
    print_row("export, s", {name: own.seconds for name, own in full.items()}, 2)
    print_row("million events a second", rates, 1)
    written = {name: [own.ranges / 1e6 / s for s in own.seconds] for name, own in full.items()}
    print_row("million ranges a second", written, 1)
    print_row("peak memory, MB", {name: own.peak_mb for name, own in full.items()}, 1)
    for name in FORMATS:
        bench.targets.at_least(2, f"million events a second: {name}", rates[name])
        growth = ratios(full[name].peak_mb, short[name].peak_mb)
        bench.targets.at_most(1.5, f"memory for four times the events / for one: {name}", growth)
