"""Follows the job of tests/programs/steady.c through its own log."""

import time
from collections import namedtuple

from harness import program
from mpi_families import calls

STEADY = program("steady")
UNTIL_STOPPED = 0
Round = namedtuple("Round", "number time peak_kb pid")


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
    return result


def log_of(workspace, rank):
    """Its times are those of time.monotonic."""
    path = workspace.path / f"log{rank}"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [Round(int(n), float(t), int(kb), int(pid)) for n, t, kb, pid in map(str.split, lines)]


def wait_for_rounds(workspace, rounds, rank=0):
    """Waits until the rank has done this many more, and returns its latest."""
    wanted = len(log_of(workspace, rank)) + rounds
    wait_until(lambda: len(log_of(workspace, rank)) >= wanted)
    return log_of(workspace, rank)[-1]


def stop(workspace, process):
    (workspace.path / "stop").touch()
    return workspace.finish(process)


def work_done(rank):
    return calls(rank).get("Wait", (0,))[0]


def assert_exact(rank, work, exchanges=0):
    """Each piece of work is six sends, of which one moves 4 bytes, a receive and a wait."""
    expected = {"Send": (6 * work, 4 * work, 0), "Irecv": (work, 0, 4 * work), "Wait": (work, 0, 0)}
    if exchanges:
        expected["Sendrecv_replace"] = (exchanges, 8 * exchanges, 8 * exchanges)
    assert calls(rank) == expected
    assert rank["complete"]
