"""Runs saved in each released format still open, whole.

They are cases of tests/programs/gpu/work.cu, recorded on an NVIDIA H200. The expected values
follow from that program, or are what it printed from its own clock. Beside each run,
expected.json has the fields that never change, as the release that recorded it reported them.
"""

import json
import shutil

import pytest
from harness import SOURCE, by_name, phases
from pytest import approx

MIB = 1 << 20
FORMATS = sorted((SOURCE / "tests" / "recorded").iterdir())
OTHERS = shutil.ignore_patterns("gpu")  # see gpu_runs.py
KERNEL_END_S, COPY_END_S, PHASE_END_S = 0.600204, 1.204297, 1.8


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def recorded(request, workspace):
    """A workspace with copies of the runs, as reporting may write to a run's folder."""
    shutil.copytree(request.param, workspace.path, dirs_exist_ok=True, ignore=OTHERS)
    return workspace


def narrowed(found, expected):
    """What was found, less the fields that have been added since."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: narrowed(found[key], expected[key]) for key in found if key in expected}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(narrowed, found, expected))
    return found


def test_each_run_gives_the_json_that_is_kept_with_it(recorded):
    kept = sorted(recorded.path.glob("*/expected.json"))
    assert kept
    for path in kept:
        expected = json.loads(path.read_text())
        assert narrowed(recorded.report(path.parent), expected) == expected


def test_counts_and_names(recorded):
    report = recorded.report("counts")
    (rank,) = report["ranks"]
    assert [(kernel["name"], kernel["calls"]) for kernel in rank["kernels"]] == [
        ("increment<int>", 5000)
    ]
    copies = {copy["kind"]: (copy["calls"], copy["bytes"]) for copy in rank["copies"]}
    assert copies == {"HtoD": (7, 7 * MIB), "DtoD": (3, 3000), "DtoH": (1, 4)}
    assert [(gpu["name"], gpu["peak_bytes"]) for gpu in rank["devices"]] == [
        ("NVIDIA H200", 12 * MIB)
    ]
    assert phases(rank)["counts"]["time_s"]["gpu_compute"] == rank["time_s"]["gpu_compute"] > 0
    assert (rank["timeline_whole"], report["notes"]) == (True, [])


def test_states_waits_and_elapsed_times(recorded):
    report = recorded.report("intervals")
    working, waiting = (phases(rank)["measured"] for rank in report["ranks"])
    assert report["wait_method"] == "matched"
    assert working["elapsed_s"] == approx(PHASE_END_S, rel=0.002)
    assert working["time_s"]["gpu_compute"] == approx(0.6, rel=0.002)
    assert working["time_s"]["transfer"] == approx(COPY_END_S - KERNEL_END_S, rel=0.002)
    assert waiting["wait_s"] == approx(COPY_END_S, rel=0.002)
    assert waiting["time_s"]["host_compute"] == approx(PHASE_END_S - COPY_END_S, rel=0.002)


def test_the_timeline_folds_to_the_totals_that_the_rank_kept(recorded):
    kept = recorded.report("intervals")["ranks"]
    folded = recorded.report("--to", "1000", "intervals")["ranks"]
    for before, after in zip(kept, folded, strict=True):
        assert after["time_s"] == approx(before["time_s"], abs=1e-6)
        assert by_name(after["copies"], "kind") == by_name(before["copies"], "kind")


def test_the_drawing_puts_each_interval_within_a_column(recorded):
    column_s = recorded.report("intervals")["to_s"] / 120
    lines = recorded.gputrace("timeline", "--width", 132, "intervals").stdout.splitlines()
    working, waiting = (line[12:] for line in lines if line.startswith("  rank "))
    start = working.index("G")
    assert working.index("T") == approx(start + KERNEL_END_S / column_s, abs=1)
    assert working.index("h", start) == approx(start + COPY_END_S / column_s, abs=1)
    assert waiting.index("c", start - 1) == approx(start, abs=1)
    assert waiting.index("h", start + 1) == approx(start + COPY_END_S / column_s, abs=1)


def test_a_killed_rank(recorded):
    (rank,) = recorded.report("killed")["ranks"]
    kernels = {k["name"]: (k["calls"], k["unfinished"]) for k in rank["kernels"]}
    assert kernels == {"increment<int>": (1000, 0), "spin": (0, 1)}
    assert (rank["complete"], rank["last_call"]) == (False, "cuCtxSynchronize")
