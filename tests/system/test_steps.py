"""The loop that repeats is found and timed, and none is made up."""

from statistics import median

import pytest
from harness import mpirun, printed_values, program
from made_up import Rank, write_run
from pytest import approx

JOB = program("job")
WARM_UP_S = 0.15


@pytest.mark.parametrize("prefix", ["step ", "step_"])
def test_marked_steps_are_timed_as_by_the_program(workspace, prefix):
    result = workspace.trace(*mpirun(1, JOB, "marked-steps", prefix))
    times = list(printed_values(result.stdout).values())
    steps = workspace.report()["steps"]
    assert (steps["path"], steps["marked"], steps["count"]) == (["step"], True, 30)
    assert steps["first_s"] == approx(times[0], rel=0.05)
    assert steps["median_s"] == approx(median(times), rel=0.1)
    assert steps["slowest_s"] == approx(max(times), rel=0.05)
    assert "30 steps of step" in result.stderr


def test_unmarked_steps_are_the_outer_loop_not_its_iterations_or_its_output(workspace):
    workspace.trace(*mpirun(2, JOB, "nested-steps"))
    steps = workspace.report()["steps"]
    assert (steps["marked"], steps["count"]) == (False, 30)
    assert steps["first_s"] >= WARM_UP_S > steps["median_s"] >= 3 * 0.002


def test_a_loop_around_one_call_is_counted(workspace):
    workspace.trace(*mpirun(2, JOB, "plain-steps"))
    steps = workspace.report()["steps"]
    assert steps["count"] == 100 and steps["median_s"] >= 0.001


def test_nothing_is_said_where_nothing_repeats(workspace):
    result = workspace.trace(*mpirun(1, JOB, "no-steps"))
    assert workspace.report()["steps"] is None
    assert "median" not in result.stderr


def test_a_loop_that_reads_commands_is_not_taken_for_steps(workspace):
    rank = Rank()
    # Thirty commands, of which the 10th and the 20th run for a second each.
    for command in range(30):
        start = 100 * command + 1_000_000 * (command // 10)
        rank.collective("MPI_Bcast", start, start + 1, ranks=1, root=0)
    write_run(workspace, [rank], end=2_010_000)
    assert workspace.report()["steps"] is None
