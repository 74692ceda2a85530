"""Exports that NVIDIA's programs write or read.

These run with the nsys on PATH, or with each of those in GPUTRACE_TEST_NSYS, separated by colons.
"""

import base64
import csv
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from exported import RECORDED, Trace, export
from harness import GPUTRACE, program
from made_up import Rank, write_run

INSTALLED = list(
    filter(None, os.environ.get("GPUTRACE_TEST_NSYS", shutil.which("nsys") or "").split(":"))
)


def release_of(path):
    version = subprocess.check_output([path, "--version"], text=True)
    return tuple(map(int, re.search(r"version (\d+)\.(\d+)", version).groups()))


@pytest.fixture(
    params=INSTALLED or [None], ids=lambda path: f"nsys{INSTALLED.index(path) if path else ''}"
)
def nsys(request):
    if not request.param:
        pytest.skip("needs nsys, on PATH or in GPUTRACE_TEST_NSYS")
    return Path(request.param)


@pytest.fixture
def run(workspace):
    return shutil.copytree(RECORDED / "intervals", workspace.path / "run")


def stats(workspace, nsys, report, path):
    text = workspace.run(nsys, "stats", "-q", "-r", report, "--format", "csv", path).stdout
    return list(csv.DictReader(text.strip().splitlines()))


def test_a_report_holds_every_range(workspace, nsys, run):
    variables = {"PATH": f"{nsys.parent}:{os.environ['PATH']}", "A_SECRET": "not-for-reports"}
    path, count = export(workspace, "out.nsys-rep", run, **variables)
    slices = Trace(workspace, run).slices
    assert count == len(slices)
    workspace.run(nsys, "export", "-t", "json", "-o", "dump.json", path)
    dump = (workspace.path / "dump.json").read_text()
    if subprocess.run(["unshare", "--map-current-user", "true"], check=False).returncode == 0:
        assert dump.count("not-for-reports") == 0
    assert all(dump.count(f"rank {rank} on ") > 0 for rank in (0, 1))
    if release_of(nsys) >= (2026, 1):
        # NVTX's scope for the submitting thread, without which the viewer mixes the ranks' rows.
        payloads = map(base64.b64decode, re.findall(r'"Data":"([^"]+)"', dump))
        assert [int.from_bytes(each[16:24], "little") for each in payloads] == [22] * count
    if release_of(nsys) >= (2025, 3):
        rows = stats(workspace, nsys, "nvtx_sum", path)
        found = {row["Range"]: row for row in rows}
        rows_of = {"phase": "phases", "function": "phases", "MPI": "MPI", "CUDA": "CUDA"}
        assert {name: int(row["Instances"]) for name, row in found.items()} == Counter(
            f"{rows_of.get(each.kind, each.lane)}:{each.name}" for each in slices
        )
        spin_ns = sum(each.end - each.start for each in slices if each.name == "spin")
        assert int(found["GPU 0 stream 7:spin"]["Total Time (ns)"]) == pytest.approx(
            spin_ns, rel=1e-4
        )
    else:
        events = [json.loads(line) for line in dump.splitlines() if '"NvtxtEvent"' in line]
        assert all(dump.count(f"state of rank {rank}") == 1 for rank in (0, 1))
        ranges = [event["NvtxtEvent"]["Nvtx"] for event in events]
        assert sorted(int(each["EndTimestamp"]) for each in ranges) == sorted(
            each.end for each in slices
        )


def test_a_report_of_many_short_ranges_under_long_ones_is_whole(workspace, nsys):
    if release_of(nsys) < (2025, 3):
        pytest.skip("is imported, not replayed")
    workspace.run(program("large_run"), "run", 2, 1500, "gpu")
    path, count = export(workspace, "out.nsys-rep", "run", PATH=f"{nsys.parent}:/usr/bin")
    assert sum(int(row["Instances"]) for row in stats(workspace, nsys, "nvtx_sum", path)) == count


def test_nsys_stats_gives_the_reports_totals(workspace, nsys, run):
    if release_of(nsys) < (2023, 1):
        pytest.skip("older releases name their reports differently")
    path, _ = export(workspace, "out.sqlite", run)
    ranks = workspace.report(run)["ranks"]
    for report, key, columns in [
        ("cuda_gpu_kern_sum", "kernels", ("Name", "Instances")),
        ("cuda_gpu_mem_time_sum", "copies", ("Operation", "Count")),
        ("mpi_event_sum", "mpi", ("Name", "Instances")),
        ("nvtx_sum", "phases", ("Range", "Instances")),
    ]:
        expected = Counter()
        for row in (row for rank in ranks for row in rank[key]):
            name = row.get("name") or ":" + row.get("path", [""])[-1]
            name = "[CUDA memcpy Host-to-Device]" if row.get("kind") == "HtoD" else name
            expected[name, "calls"] += row["calls"]
            expected[name, "ns"] += round(row.get("elapsed_s", row["time_s"]) * 1e9)
        found = {}
        for row in stats(workspace, nsys, report, path):
            found[row[columns[0]], "calls"] = int(row[columns[1]])
            found[row[columns[0]], "ns"] = int(row["Total Time (ns)"])
        assert found == expected
    assert "cuCtxSynchronize" in workspace.run(nsys, "analyze", "-r", "cuda_api_sync", path).stdout


def stand_in(workspace, profile="touch report.nsys-rep", counted=1):
    """Something named nsys, for what must work without NVIDIA's. Returns the PATH that has it."""
    script = workspace.path / "bin" / "nsys"
    script.parent.mkdir()
    script.write_text(
        "#!/bin/sh\ncase $1 in\n"
        "--version) echo NVIDIA Nsight Systems version 2025.6.1.0 ;;\n"
        f"profile) {profile} ;;\n"
        f"stats) echo Time,Total,Instances; echo 100.0,5,{counted},5.0,state:host ;;\nesac\n"
    )
    script.chmod(0o755)
    return script.parent


def test_without_nsys_it_says_what_to_install(workspace, run):
    result = workspace.gputrace("export", "--format", "nsight", run, status=1, PATH="/absent")
    assert "Install Nsight Systems" in result.stderr
    assert "another machine" in result.stderr
    assert list(workspace.path.iterdir()) == [run]


@pytest.mark.parametrize(
    ("behaviour", "told"),
    [
        ({"counted": 7}, "nsys 2025.6 kept 7 of"),
        ({"profile": "echo no licence; exit 3"}, "failed: no licence"),
        ({"profile": "true"}, "failed: it printed nothing"),
        ({"profile": 'shift 6; "$@"'}, "did not attach to NVTX"),
    ],
)
def test_a_report_that_nsys_spoils_replaces_nothing(workspace, run, behaviour, told):
    old = workspace.path / "out.nsys-rep"
    old.write_text("old")
    path = stand_in(workspace, **behaviour)
    assert told in workspace.gputrace("export", "-o", old, run, status=1, PATH=path).stderr
    assert old.read_text() == "old"
    assert {each.name for each in workspace.path.iterdir()} == {"bin", "run", old.name}


def test_a_long_run_is_cut_to_its_steady_state(workspace):
    """It sends once a second from 500 s to 700 s, in a run of 1,000 s."""
    rank = Rank()
    for second in range(500, 701):
        rank.send(second * 10**6, second * 10**6 + 10, to=0)
    write_run(workspace, [rank], end=10**9)
    path = stand_in(workspace)

    def told(*flags):
        return workspace.gputrace(
            "export", "--format", "nsight", *flags, status=1, PATH=path
        ).stderr

    start, end = map(float, re.search(r"--from (\S+) --to (\S+)\.", told()).groups())
    assert (start, end - start) == (pytest.approx(585, abs=1.5), pytest.approx(30))
    assert "--from 650 --to 680." in told("--from", 650)
    # Each of 100 sends, the state of each, and the state after each.
    assert told("--from", 550, "--to", 650).startswith("gputrace: nsys 2025.6 kept 1 of 300 ranges")


def test_progress_shows_on_a_terminal_and_a_signal_leaves_nothing(workspace):
    workspace.run(program("large_run"), "run", 1, 5)
    path = stand_in(workspace, profile=f"echo $$ > {workspace.path}/bin/pid; exec sleep 100")
    terminal, other_end = pty.openpty()
    command = [GPUTRACE, "export", "-o", "out.nsys-rep", "run"]
    process = subprocess.Popen(command, cwd=workspace.path, env={"PATH": path}, stderr=other_end)
    os.close(other_end)
    shown = b""
    while not (re.search(rb"\rgputrace: nsys profile \d+%", shown) and (path / "pid").exists()):
        shown += os.read(terminal, 100)
    process.send_signal(signal.SIGTERM)
    assert process.wait(timeout=30) == -signal.SIGTERM
    os.close(terminal)
    assert {each.name for each in workspace.path.iterdir()} == {"bin", "run"}
    status = Path("/proc", (path / "pid").read_text().strip(), "stat")
    deadline = time.monotonic() + 30
    while status.exists() and ") Z" not in status.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.05)
