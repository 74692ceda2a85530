"""Disks that are full, stalled or gone. The solver finishes, and what was lost is told once."""

import os
import re
import shutil
import subprocess
import time

import pytest
from harness import (
    GPUTRACE,
    LIBRARY,
    compile_program,
    mpirun,
    phases,
    printed_values,
    program,
    summaries,
)
from mpi_families import OPEN_MPI_SETTINGS
from steady import STEADY, UNTIL_STOPPED, assert_exact, stop, wait_for_rounds

AWKWARD = program("awkward")
STALL_S = float(os.environ.get("GPUTRACE_TEST_STALL", "1"))
WORK = 2000


@pytest.fixture(scope="module")
def with_bad_disk(tmp_path_factory):
    output = tmp_path_factory.mktemp("bad_disk") / "bad_disk.so"
    return f"{LIBRARY}:{compile_program(output, 'bad_disk.c', '-shared', '-fPIC')}"


def start_job(workspace, preload, ranks=2, work=WORK):
    command = mpirun(ranks, STEADY, UNTIL_STOPPED, work, 0.01)
    process = workspace.start(*command, LD_PRELOAD=preload, **OPEN_MPI_SETTINGS)
    for rank in range(ranks):
        wait_for_rounds(workspace, 1, rank)
    return process


def finish_job(workspace, process, work=WORK):
    """Checks that the totals are exact. Returns standard error and the report's notes."""
    result = stop(workspace, process)
    assert len(summaries(result.stderr)) == 1
    rounds = printed_values(result.stdout)
    report = workspace.report()
    assert len(report["ranks"]) == len(rounds)
    for rank in report["ranks"]:
        assert_exact(rank, work * rounds[f"rounds{rank['rank']}"])
    return result.stderr, report["notes"]


def assert_timeline_stopped(stderr, notes, cause):
    (complaint,) = re.findall("^gputrace: cannot write.*", stderr, re.MULTILINE)
    assert cause in complaint
    (note,) = [note for note in notes if "timeline" in note]
    assert re.search(r"the timeline stops after [\d.]+ \w?s, .* totals are exact", note)


def test_a_quota_stops_the_timeline_and_not_the_totals(workspace, with_bad_disk):
    process = start_job(workspace, with_bad_disk)
    (workspace.path / "quota").touch()
    wait_for_rounds(workspace, 60)
    assert_timeline_stopped(*finish_job(workspace, process), "quota exceeded")


def test_a_folder_deleted_under_the_job_gets_its_totals_back(workspace):
    process = start_job(workspace, LIBRARY)
    # As rm -r does, but with no moment in which a rank could put a file back.
    (workspace.path / "gputrace-runs").rename(workspace.path / "doomed")
    shutil.rmtree(workspace.path / "doomed")
    wait_for_rounds(workspace, 60)
    stderr, notes = finish_job(workspace, process)
    assert_timeline_stopped(stderr, notes, "No such file")


def test_the_solver_runs_on_while_the_disk_stalls(workspace, with_bad_disk):
    work = 20000
    process = start_job(workspace, with_bad_disk, ranks=1, work=work)
    (workspace.path / "stall").touch()
    began = time.monotonic()
    try:
        # Five million calls are more than may wait for the disk.
        filled = wait_for_rounds(workspace, 5_000_000 // (8 * work))
        time.sleep(max(0, began + STALL_S - time.monotonic()))
        # Eight million more would take 24 MB. The writer's second buffer of 4 MiB may yet fill.
        later = wait_for_rounds(workspace, 8_000_000 // (8 * work))
        assert later.peak_kb - filled.peak_kb < 5 * 1024
    finally:
        (workspace.path / "stall").unlink()
    _, notes = finish_job(workspace, process, work)
    (note,) = [note for note in notes if "chunks" in note]
    assert re.search(r"[1-9][\d,]* of [\d,]+ chunks were dropped while the disk was behind", note)


def test_a_disk_that_never_answers_holds_up_neither_start_nor_end(workspace, with_bad_disk):
    """Each of the three waits 5 s, so they run side by side."""
    places = [type(workspace)(workspace.path / name) for name in ("start", "end", "launcher")]
    for place in places:
        place.path.mkdir()
    at_start, at_end, in_launcher = places
    (at_start.path / "stall").touch()
    preload = {"LD_PRELOAD": with_bad_disk} | OPEN_MPI_SETTINGS
    jobs = [
        at_start.start(*mpirun(1, AWKWARD, "marks", 1), **preload),
        at_end.start(GPUTRACE, "run", program("serial"), "children", "touch stall", **preload),
        in_launcher.start(*mpirun(1, "touch", "stall"), **preload),
    ]
    first, second, third = (workspace.finish(job, timeout=60) for job in jobs)
    assert first.stdout == "result 42\n"
    assert re.fullmatch(r"gputrace: gputrace-runs does not answer.*untraced\n", first.stderr)
    for result in (second, third):
        assert re.fullmatch(
            r"gputrace: .* not be saved in time.*gputrace report .*\n", result.stderr
        )
    assert not at_end.only_rank()["complete"]


def trace_with_size_limit(workspace, kilobytes, redirection=""):
    script = f'ulimit -f {kilobytes}; exec "$@" {redirection}'
    result = workspace.run("bash", "-c", script, "-", GPUTRACE, "run", AWKWARD, "marks", 60)
    assert result.stdout == "result 42\n"
    return result.stderr


def test_a_limit_on_file_size_stops_the_timeline(workspace):
    stderr = trace_with_size_limit(workspace, 100)
    assert len(summaries(stderr)) == 1
    assert phases(workspace.only_rank())["task"]["calls"] == 60 * 5000
    assert_timeline_stopped(stderr, workspace.report()["notes"], "File too large")


def test_a_limit_too_small_for_the_totals_leaves_the_program_untraced(workspace):
    (line,) = trace_with_size_limit(workspace, 1).splitlines()
    assert "File too large" in line and "untraced" in line
    assert not any(workspace.path.iterdir())


def test_saying_so_in_a_log_that_is_past_the_limit_kills_nobody(workspace):
    assert trace_with_size_limit(workspace, 0, "2>log") == ""


def on_small_disk(workspace, options, script):
    """Runs the script with a file system of its own at gputrace-runs, and copies that out."""
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs the right to make a mount namespace")
    (workspace.path / "disk").mkdir()
    whole = f"mount -t tmpfs -o {options} none disk && {script} && cp -r disk gputrace-runs"
    traced = (GPUTRACE, "run", "--dir", "disk", AWKWARD, "marks", 60)
    result = workspace.run("unshare", "--mount", "sh", "-c", whole, "-", *traced)
    assert result.stdout == "result 42\n"
    return result.stderr


def test_a_disk_that_fills_keeps_exact_totals(workspace):
    stderr = on_small_disk(workspace, "size=400k", '"$@"')
    assert len(summaries(stderr)) == 1
    assert phases(workspace.only_rank())["task"]["calls"] == 60 * 5000
    assert_timeline_stopped(stderr, workspace.report()["notes"], "No space left")


@pytest.mark.parametrize(
    ("options", "script", "cause"),
    [
        ("size=64k", 'head -c 65536 /dev/zero >disk/.full && "$@"', "No space left"),
        ("size=64k,ro", '"$@"', "Read-only"),
    ],
    ids=["full", "read-only"],
)
def test_a_disk_that_takes_nothing_gets_one_line(workspace, options, script, cause):
    (line,) = on_small_disk(workspace, options, script).splitlines()
    assert cause in line and "GPUTRACE_DIR" in line and "untraced" in line
    assert not list((workspace.path / "gputrace-runs").glob("[!.]*"))


def test_a_working_directory_that_is_gone_gets_one_line(workspace):
    script = 'mkdir gone && cd gone && rmdir ../gone && exec "$@"'
    result = workspace.run("sh", "-c", script, "-", GPUTRACE, "run", AWKWARD, "marks", 1)
    (line,) = result.stderr.splitlines()
    assert result.stdout == "result 42\n" and "untraced" in line


def test_a_path_with_spaces_quotes_and_a_trailing_slash(workspace):
    folder = "my runs/it's $here; %s/"
    result = workspace.trace(*mpirun(2, AWKWARD, "marks", 1), GPUTRACE_DIR=folder)
    assert len(summaries(result.stderr)) == 1
    ranks = workspace.report(folder)["ranks"]
    assert [phases(rank)["task"]["calls"] for rank in ranks] == [5000, 5000]
