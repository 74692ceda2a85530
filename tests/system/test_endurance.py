"""Jobs that run on, are read while they run, or are killed. tests/endure runs them at length."""

import os
import random
import signal
import time

import pytest
from harness import LIBRARY, mpirun, phases, printed_values, summaries
from mpi_families import OPEN_MPI_SETTINGS, messages
from steady import (
    STEADY,
    UNTIL_STOPPED,
    assert_exact,
    log_of,
    stop,
    wait_for_rounds,
    wait_until,
    work_done,
)

KILLS = int(os.environ.get("GPUTRACE_TEST_KILLS", "4"))
SECONDS = int(os.environ.get("GPUTRACE_TEST_SECONDS", "3"))
PRELOAD = OPEN_MPI_SETTINGS | {"LD_PRELOAD": LIBRARY}


def test_a_long_job_has_exact_counts_and_flat_memory(workspace):
    rounds, work = 4 * SECONDS, 13500  # two ranks pass a billion calls in 20 minutes
    process = workspace.start(*mpirun(2, STEADY, rounds, work, 0.25), **PRELOAD)
    assert len(summaries(workspace.finish(process, timeout=2 * SECONDS + 120).stderr)) == 1
    report = workspace.report()
    to_itself, to_other = (rounds * work, 4 * rounds * work), (rounds, 8 * rounds)
    expected = {(0, 0): to_itself, (0, 1): to_other, (1, 0): to_other, (1, 1): to_itself}
    assert messages(report) == expected
    for rank in report["ranks"]:
        assert_exact(rank, rounds * work, exchanges=rounds)
        assert phases(rank)["round"]["calls"] == rounds
        log = log_of(workspace, rank["rank"])
        early, last = log[rounds // 4].peak_kb, log[-1].peak_kb
        made = sum(row["calls"] for row in rank["mpi"])
        print(f"{made} calls in {rank['wall_s']:.0f} s; {early} kB at a quarter, {last} at the end")
        # The writer's two buffers of 4 MiB fill only if the disk falls behind.
        assert last - early < 9 * 1024


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_job_killed_at_any_moment_lacks_at_most_half_a_second(workspace, seed):
    chance = random.Random(seed)
    ending = chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGSEGV])
    work = chance.choice([1, 10, 100])
    # Open MPI's launcher would wait a second before it ends the job.
    quick = PRELOAD | {"OMPI_MCA_odls_base_sigkill_timeout": 0}
    process = workspace.start(*mpirun(2, STEADY, UNTIL_STOPPED, work, 0.005), **quick)
    pids = [wait_for_rounds(workspace, 1, rank).pid for rank in (0, 1)]
    time.sleep(chance.uniform(0, 1.2))
    chance.shuffle(pids)
    os.kill(pids[0], ending)
    result = workspace.finish(process, status=128 + ending)
    assert len(summaries(result.stderr)) == 1

    report = workspace.report()
    assert [rank["complete"] for rank in report["ranks"]] == [False, False]
    for rank in report["ranks"]:
        log = log_of(workspace, rank["rank"])
        unsaved = [entry.time for entry in log if entry.number * work > work_done(rank)]
        age = log[-1].time - unsaved[0] if unsaved else 0
        print(f"age {age:.3f} s")
        assert age <= 0.5
        assert work_done(rank) <= (log[-1].number + 1) * work


def test_reports_of_a_running_job_are_consistent_and_leave_it_alone(workspace):
    work = 200
    process = workspace.start(*mpirun(2, STEADY, UNTIL_STOPPED, work, 0.005), **PRELOAD)
    for rank in (0, 1):
        wait_for_rounds(workspace, 1, rank)
    seen = [0]

    def has_moved_on_four_times():
        assert workspace.gputrace("report").stderr == ""
        rank = workspace.report()["ranks"][0]
        counts = {row["name"]: row["calls"] for row in rank["mpi"]}
        done = work_done(rank)
        assert not rank["complete"] and seen[-1] <= done
        assert 6 * done <= counts.get("MPI_Send", 0) <= 6 * (done + 1)
        assert done <= (log_of(workspace, 0)[-1].number + 1) * work
        seen.append(done)
        return len(set(seen)) > 4

    try:
        wait_until(has_moved_on_four_times)
    finally:
        result = stop(workspace, process)
    assert len(summaries(result.stderr)) == 1
    rounds = printed_values(result.stdout)
    for rank in workspace.report()["ranks"]:
        assert_exact(rank, work * rounds[f"rounds{rank['rank']}"])
        assert rank["timeline_whole"]
