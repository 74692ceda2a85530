"""GPUTRACE_WINDOW: the timeline is kept for part of a run, and the totals for all of it."""

import pytest
from exported import Trace, otf2_events
from harness import SOURCE, by_name, printed_values, program

INCLUDE = f"-I{SOURCE / 'include'}"


def trace(workspace, mpi, case, window, ranks=1):
    command = mpi.launch(ranks, mpi.compile("windows.c", INCLUDE), case)
    return workspace.trace(*command, GPUTRACE_WINDOW=window, **mpi.environment)


def test_mpi_pcontrol_chooses_the_steps(workspace, mpi):
    result = trace(workspace, mpi, "api", "api")
    assert "GPUTRACE_WINDOW" in result.stderr
    assert by_name(workspace.only_rank()["mpi"])["MPI_Allreduce"]["calls"] == 20000
    # All 20,000 steps would take at least 3 events of 3 bytes each.
    assert sum(file.stat().st_size for file in workspace.runs()[0].glob("*.timeline")) < 4000

    exported = Trace(workspace)
    steps = [each for each in exported.of("phase") if each.name == "step"]
    assert [each.args["number"] for each in steps] == [5000, 5001, 5002, 15000, 15001]
    assert [each.name for each in exported.of("MPI")] == ["MPI_Allreduce"] * 5
    assert [each.args for each in exported.of("phase") if each.name == "solve"] == [
        {"calls": 0}
    ] * 2
    between = (steps[2].end + steps[3].start) // 2
    assert not [each for each in exported.slices if each.start <= between <= each.end]
    assert len(Trace(workspace, "--from", between / 1e9).of("MPI")) == 2
    assert sum(event[0] == "MPI_COLLECTIVE_END" for event in otf2_events(workspace)) == 5


def test_mpi_pcontrol_means_nothing_without_the_setting(workspace, mpi):
    trace(workspace, mpi, "api", "")
    assert workspace.only_rank()["timeline_whole"]
    assert "MPI_Pcontrol" not in by_name(workspace.only_rank()["mpi"])


def test_a_stretch_of_time(workspace, mpi):
    if mpi.name != "openmpi":
        pytest.skip("does not depend on the MPI")
    steps = printed_values(trace(workspace, mpi, "timed", "1s..2000ms", 2).stdout)["steps"]
    exported = Trace(workspace)
    for rank in workspace.report()["ranks"]:
        assert by_name(rank["mpi"])["MPI_Allreduce"]["calls"] == steps
        band = exported.of("state", rank["rank"])
        assert band[0].start / 1e9 - rank["start_s"] == pytest.approx(1, abs=1e-6)
        assert sum(each.end - each.start for each in band) == pytest.approx(10**9, abs=10)
    inside = workspace.report("--from", 1.4, "--to", 1.9)["ranks"][0]
    calls = [each for each in exported.of("MPI", 0) if 1.4e9 <= each.start < 1.9e9]
    assert inside["wall_s"] == pytest.approx(0.5)
    assert sum(row["calls"] for row in inside["mpi"]) == len(calls)
    for command in (["report", "--from", 0.1], ["export", "-o", "x.json", "--to", 0.5]):
        assert "kept its timeline from 1." in workspace.gputrace(*command, status=1).stderr


@pytest.mark.parametrize(
    ("window", "cause"), [("api", "MPI_Pcontrol(1)"), ("1h..", "ended before GPUTRACE_WINDOW")]
)
def test_a_window_that_never_opens_is_explained(workspace, window, cause):
    workspace.gputrace("run", "--window", window, "--", program("marks"), "script", "a", "-")
    assert [phase["path"] for phase in workspace.only_rank()["phases"]] == [["a"]]
    assert cause in workspace.gputrace("export", "-o", "x.json", status=1).stderr
    assert not (workspace.path / "x.json").exists()


@pytest.mark.parametrize("window", ["60", "90..60", "1..1", "..", "1...2", "a..b", "1s-2s"])
def test_a_wrong_window_is_refused(workspace, window):
    result = workspace.gputrace("run", "--window", window, "--", "true", status=2)
    assert "60s..90s" in result.stderr


@pytest.mark.parametrize("window", ["0..9", "..1.5m", "0.0s..", "0 .. 1h", "all", "API"])
def test_the_ways_to_write_a_window(workspace, window):
    workspace.gputrace("run", "--window", window, "--", program("marks"), "script", "a", "-")
    if window != "API":
        assert [each.name for each in Trace(workspace).of("phase")] == ["a"]
