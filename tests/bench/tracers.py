"""The columns: no tracer, the least that any tracer must do, gputrace, and its peers."""

import json
import shlex
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

from running import BenchmarkError, Column, Figures, clean_environment


def recorded_by_gputrace(build: Path, traces: Path) -> Figures:
    # Its standard error tells of losses that would flatter the figures, so it is not caught.
    command = [str(build / "gputrace"), "report", "--json", str(traces)]
    done = subprocess.run(command, stdout=subprocess.PIPE, env=clean_environment(), check=False)
    if done.returncode != 0:
        raise BenchmarkError("gputrace could not report on its run")
    report = json.loads(done.stdout)
    ranks = report["ranks"]
    is_whole = all(rank["complete"] and rank["timeline_whole"] for rank in ranks)
    if not is_whole or len(ranks) != report["ranks_expected"]:
        raise BenchmarkError("gputrace lost a rank, or part of a timeline")
    counts: Counter[str] = Counter()
    for rank in ranks:
        for kind in ("kernels", "copies"):
            counts[kind] += sum(row["calls"] for row in rank[kind])
        for row in rank["mpi"]:
            counts["calls"] += 0 if row["name"] in ("MPI_Init", "MPI_Finalize") else row["calls"]
        counts["calls"] += sum(row["calls"] for row in rank["phases"] if row["path"] == ["empty"])
    figures: dict[str, float] = {f"recorded_{name}": count for name, count in counts.items()}
    return figures | {"estimate_s": report["tracing_cost"]["time_s"]}


def recorded_by_bare_cupti(_: Path, traces: Path) -> Figures:
    """Each process that started CUDA has added a line."""
    rows = [
        line.split() for file in traces.glob("counts") for line in file.read_text().splitlines()
    ]
    return {
        "recorded_kernels": sum(int(kernels) for kernels, _ in rows),
        "recorded_copies": sum(int(copies) for _, copies in rows),
    }


def peer_column(prefix: str) -> Column:
    words = shlex.split(prefix)
    return Column(Path(words[0]).name, prefix=words)


UNTRACED = Column("untraced")
BARE_WRAPPER = Column("bare wrapper", "tests/bench/libbare-wrapper.so")
BARE_CUPTI = Column(
    "bare CUPTI",
    "tests/bench/libbare-cupti.so",
    "CUDA_INJECTION64_PATH",
    settings={"BARE_CUPTI_COUNTS": "{traces}/counts"},
    recorded=recorded_by_bare_cupti,
)
EMPTY_CALLBACKS = replace(
    BARE_CUPTI,
    name="and empty callbacks",
    settings={**BARE_CUPTI.settings, "BARE_CUPTI_CALLBACKS": "1"},
)
GPUTRACE = Column(
    "gputrace",
    "libgputrace.so",
    settings={"GPUTRACE_DIR": "{traces}"},
    recorded=recorded_by_gputrace,
)
