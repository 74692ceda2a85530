"""gputrace compare, on runs whose losses follow from arithmetic."""

import json

import pytest
from harness import SOURCE, mpirun, program
from scripted import Rank, collective, write

RECORDED = SOURCE / "tests" / "recorded" / "format-1"


def compare(workspace, *arguments):
    comparison = json.loads(workspace.gputrace("compare", "--json", *arguments).stdout)
    for run in comparison["runs"]:
        assert sum(run["lost_s"].values()) == pytest.approx(
            run["wall_s"] - run["ideal_s"], abs=1e-8
        )
    return comparison


def in_ms(causes):
    return {cause: round(1000 * value, 3) for cause, value in causes.items() if abs(value) > 1e-9}


def losses_by_phase(run):
    losses = {"/".join(phase["path"]): in_ms(phase["lost_s"]) for phase in run["phases"]}
    return {path: causes for path, causes in losses.items() if causes}


def solver(workspace, count, parallel=800, skew=0, latency=0):
    """All ranks start up for 50 ms, repeat 200 ms of reading, and share the solve."""
    ranks = [Rank() for _ in range(count)]
    for number, rank in enumerate(ranks):
        rank.call("MPI_Init", 0, 50)
        rank.now = 50
        rank.work("read", 200)
        rank.work("solve", parallel / count + (skew if number == 0 else -skew / (count - 1)))
    collective(ranks, latency)
    return write(workspace, ranks, f"{count}-ranks")


def test_strong_scaling_recovers_the_serial_share(workspace):
    comparison = compare(workspace, *(solver(workspace, count) for count in (1, 2, 8)))
    runs = comparison["runs"]
    assert [run["ranks"] for run in runs] == [1, 2, 8]
    assert [run["speedup"] for run in runs] == pytest.approx([1, 1050 / 650, 1050 / 350])
    assert [in_ms(run["lost_s"]) for run in runs] == [
        {},
        {"extra_work": 200 / 2, "startup": 50 / 2},
        {"extra_work": 200 * 7 / 8, "startup": 50 * 7 / 8},
    ]
    assert losses_by_phase(runs[2]) == {"read": {"extra_work": 175}}
    assert comparison["serial_share"] == pytest.approx(0.2)
    assert comparison["speedup_limit"] == pytest.approx(5)
    assert comparison["warnings"] == []


def test_the_runs_may_come_in_any_order(workspace):
    comparison = compare(workspace, solver(workspace, 4), solver(workspace, 1))
    assert comparison["runs"][1]["ideal_s"] == pytest.approx(4 * 0.45)
    assert comparison["serial_share"] == pytest.approx(0.2)


def test_waiting_is_put_in_the_phase_that_is_uneven(workspace):
    folders = solver(workspace, 1), solver(workspace, 4, skew=60, latency=10)
    run = compare(workspace, *folders)["runs"][1]
    assert in_ms(run["lost_s"]) == {
        "extra_work": 150,
        "imbalance": 60,
        "communication": 10,
        "startup": 37.5,
    }
    assert losses_by_phase(run) == {"read": {"extra_work": 150}, "solve": {"imbalance": 60}}
    text = " ".join(workspace.gputrace("compare", *folders).stdout.split())
    assert "150 ms of work that did not shrink in read, 60.0 ms of imbalance in solve" in text


def test_weak_scaling_expects_the_same_time(workspace):
    folders = solver(workspace, 1), solver(workspace, 4, parallel=4 * 800, latency=30)
    run = compare(workspace, "--weak", *folders)["runs"][1]
    assert in_ms(run["lost_s"]) == {"communication": 30}
    assert run["efficiency"] == pytest.approx(1050 / 1080)


def test_a_port_shows_compute_saved_beside_transfer_and_start_up_added(workspace):
    host, gpu = Rank(), Rank()
    host.work("add", 100)
    gpu.cuda("cuInit", 0, until=250, state=2)
    gpu.begin("add")
    gpu.copy("HtoD", 80, blocks=True)
    gpu.kernel("add_kernel", 5)
    gpu.copy("DtoH", 40, blocks=True)
    gpu.end()
    folders = write(workspace, [host], "host"), write(workspace, [gpu], "gpu")
    comparison = compare(workspace, *folders)
    run = comparison["runs"][1]
    assert in_ms(run["lost_s"]) == {"extra_work": -95, "transfer": 120, "startup": 250}
    assert losses_by_phase(run) == {"add": {"extra_work": -95, "transfer": 120}}
    assert (comparison["kind"], comparison["serial_share"]) == ("before and after", None)
    text = " ".join(workspace.gputrace("compare", *folders).stdout.split())
    assert "saves 95.0 ms of compute in add; it adds 250 ms of start-up, 120 ms of transfer" in text


def test_other_programs_and_incomplete_runs_get_a_warning(workspace):
    folders = solver(workspace, 1), RECORDED / "killed", solver(workspace, 2)
    (folders[2] / "rank1.totals").unlink()
    result = workspace.gputrace("compare", "--json", *folders)
    assert json.loads(result.stdout)["warnings"] == [
        "run 2 is of a different program: gpu_work, not made-up",
        "run 2 is incomplete: 1 rank did not exit normally, so its time may be too short",
        "run 3 is incomplete: only 1 of 2 ranks left files",
    ]
    assert result.stderr.count("warning") == 3
    assert workspace.gputrace("compare", *folders).stdout.count("Warning") == 3


def test_it_needs_two_runs_that_can_be_read(workspace):
    folder = solver(workspace, 1)
    assert "two or more" in workspace.gputrace("compare", folder, status=2).stderr
    assert "absent" in workspace.gputrace("compare", folder, "absent", status=1).stderr


def test_real_runs_with_totals_only_add_up(workspace):
    for count in (1, 2):
        command = mpirun(count, program("shares"), 0, 0.3, 0.3)
        workspace.trace(*command, GPUTRACE_MODE="profile", GPUTRACE_DIR=f"on-{count}")
    run = compare(workspace, "on-1", "on-2")["runs"][1]
    assert (run["ranks"], run["wait_method"]) == (2, "estimated")
    # One rank of two waits for all of the other's 0.3 s.
    by_name = {phase["path"][-1]: phase["lost_s"] for phase in run["phases"]}
    assert by_name["alone"]["imbalance"] > 0.1
    refusal = workspace.gputrace("report", "--what-if=alone=2", "on-2", status=1)
    assert "GPUTRACE_MODE=trace" in refusal.stderr
