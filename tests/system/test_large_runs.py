"""Runs of many ranks, made up by large_run, whose head comment gives the expected figures."""

import pytest
from harness import GPUTRACE, by_name, program

STEP_S = 4.52e-3
START_AND_END_S = 21e-3


def make_up(workspace, ranks, steps, *kinds):
    workspace.run(program("large_run"), "gputrace-runs/made-up", ranks, steps, *kinds)


def test_hundreds_of_ranks_on_several_nodes_are_counted_and_matched(workspace):
    ranks, steps = 200, 100
    make_up(workspace, ranks, steps)
    report = workspace.report()
    assert report["wait_method"] == "matched"
    assert [clock["host"] for clock in report["clocks"]] == ["node0", "node1", "node2", "node3"]
    assert len(report["messages"]) == 2 * ranks
    for rank in report["ranks"]:
        assert by_name(rank["mpi"])["MPI_Irecv"]["bytes_received"] == 2 * 8192 * steps
        # The others work for 3.5 ms on average, and then wait for the slow one's 4.5.
        is_slow = rank["rank"] == ranks // 3
        assert rank["wait_s"] == pytest.approx(0 if is_slow else steps * 1e-3, abs=steps * 0.15e-3)


def test_more_ranks_than_file_descriptors_are_all_read(workspace):
    make_up(workspace, 300, 3, "gpu")
    command = f"ulimit -n 64 && {GPUTRACE} report --brief && {GPUTRACE} report --json"
    done = workspace.run("sh", "-c", command)
    assert "300 ranks on 5 nodes" in done.stdout
    assert '"wait_method": "matched"' in done.stdout
    assert done.stderr == ""


def test_tracing_cost_is_the_counts_times_the_documented_costs(workspace):
    steps = 100
    make_up(workspace, 3, steps, "gpu")
    # A step has 6 MPI and 2 CUDA calls, 3 marks, a sample, a kernel and a copy.
    cupti_s = steps * 2 * 2.5e-6
    time_s = cupti_s + (8 * steps + 2) * 70e-9 + steps * (3 * 60e-9 + 15e-6)
    slowdown = time_s / (START_AND_END_S + steps * STEP_S - time_s)
    cost = workspace.report()["tracing_cost"]
    assert cost == pytest.approx(
        {"time_s": time_s, "cupti_s": cupti_s, "slowdown": slowdown}, rel=1e-3
    )
    assert f"Tracing cost about {100 * slowdown:.1f}%." in workspace.gputrace("report").stdout


def test_one_rank_of_many_with_a_quarter_more_work_is_named(workspace):
    make_up(workspace, 96, 40)
    first = workspace.report()["findings"][0]
    assert (first["id"], first["ranks"]) == ("load-imbalance", [96 // 3])
