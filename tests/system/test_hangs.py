"""A job that does not end says where each rank is, and whether that is a deadlock."""

import json
import os
import signal
import time

import pytest
from harness import line_of, mpirun, program


def seconds_in_calls(workspace, ranks_in_calls):
    result = workspace.gputrace("report", "--json", status=None)
    places = json.loads(result.stdout)["last_seen"] if result.returncode == 0 else []
    places = [
        place
        for place in places
        if place["call"] not in (None, "MPI_Init", "MPI_Comm_split", "MPI_Comm_create_group")
    ]
    if sum(len(place["ranks"]) for place in places) < ranks_in_calls:
        return 0
    return min(place["for_s"] for place in places)


def hang(workspace, ranks, case, ranks_in_calls=None, **variables):
    """Reads the job while it still runs, once its ranks have been stuck for a while."""
    command = mpirun(ranks, program("hangs"), case)
    job = workspace.start(*command, LD_PRELOAD="libgputrace.so", OMPI_MCA_pml="ob1", **variables)
    try:
        deadline = time.monotonic() + 60
        while seconds_in_calls(workspace, ranks_in_calls or ranks) < 0.7:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return workspace.report(), " ".join(workspace.gputrace("report", "--brief").stdout.split())
    finally:
        # Open MPI's launcher can hang in its turn while it ends a rank that is in MPI_Finalize.
        pids = [int(file.stem.split("-")[1]) for file in workspace.path.glob("*/*/rank*.totals")]
        for pid in [*pids, job.pid]:
            os.kill(pid, signal.SIGKILL)
        workspace.finish(job, status=None)


def places(report):
    return [(p["ranks"], p["call"], p["waiting_for"]) for p in report["last_seen"]]


def test_a_ring_of_receives_is_a_deadlock_in_world_ranks_even_without_a_timeline(workspace):
    report, summary = hang(workspace, 3, "ring", GPUTRACE_MODE="profile")
    assert places(report) == [([0, 1, 2], "MPI_Recv", [0, 1, 2])]
    assert report["last_seen"][0]["where"] == f"hangs.c:{line_of('hangs.c', 'receive')}"
    assert report["wait_cycle"] == [0, 2, 1]
    assert "deadlock" in summary


@pytest.mark.parametrize(
    ("case", "calls", "words"),
    [
        ("wrong-tag", ("MPI_Ssend", "MPI_Recv"), ("tag 7", "tag 8")),
        ("requests", ("MPI_Wait", "MPI_Waitall"), ("MPI_Sendrecv",)),
        ("skipped-collective", ("MPI_Finalize", "MPI_Barrier"), ("left out a call",)),
    ],
)
def test_two_ranks_that_wait_for_each_other_are_deadlocked(workspace, case, calls, words):
    report, summary = hang(workspace, 2, case)
    assert places(report) == [([0], calls[0], [1]), ([1], calls[1], [0])]
    assert report["wait_cycle"] == [0, 1]
    assert all(word in summary for word in ("deadlock", *words))
    assert not [finding for finding in report["findings"] if finding["cost_s"]]


@pytest.mark.parametrize(
    ("case", "waiting"),
    [("slow-rank", ([1, 2], "MPI_Barrier", [0])), ("wildcard", ([1, 2], "MPI_Recv", [0, 1, 2]))],
)
def test_ranks_that_one_outside_mpi_could_release_are_not(workspace, case, waiting):
    report, summary = hang(workspace, 3, case, ranks_in_calls=2)
    assert places(report) == [([0], None, []), waiting]
    assert report["wait_cycle"] == []
    assert "deadlock" not in summary


def test_groups_with_the_same_size_and_ends_are_told_apart(workspace):
    assert hang(workspace, 4, "like-groups")[0]["wait_cycle"] == [0, 2]
