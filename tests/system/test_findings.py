"""Each planted fault gets its finding, and its fixed twin does not. The benchmark checks costs."""

import os
import shutil

import pytest
from harness import SOURCE, line_of, mpirun, printed_values, program

# Open MPI then starts without probing for networks.
QUICK_START = {"OMPI_MCA_pml": "ob1"}

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")

# The comment on the line that each finding names, the ranks at fault, and words of its evidence.
FAULTS = {
    "load-imbalance": ("agree", [1], "in assemble"),
    "serial-section": ("agree", [0], "alone in write_output"),
    "late-sender": ("late", [0], "in assemble"),
    "small-messages": ("swap", [0, 1], "100,000 messages per rank, of 8 B"),
    "collective-latency": ("sum", [0, 1], "100,010 collectives per rank, of 8 B"),
    "host-blocked": ("blocked", [0, 1], "sleeping in await_disk"),
    "cores-shared": (None, [0, 1], "2 busy threads of ranks 0-1 take turns on 1 core"),
}


def run(workspace, *arguments, ranks=2, binary=None, **variables):
    command = mpirun(ranks, "--bind-to", "none", binary or program("faults"), *arguments)
    result = workspace.trace(*command, **QUICK_START, **variables)
    return result, {finding["id"]: finding for finding in workspace.report()["findings"]}


@pytest.mark.parametrize("mode", ["trace", "profile"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_the_first_finding(workspace, fault, mode):
    comment, ranks, evidence = FAULTS[fault]
    result, findings = run(workspace, fault, "planted", GPUTRACE_MODE=mode)
    assert next(iter(findings), None) == fault, result.stderr
    finding = findings[fault]
    assert finding["ranks"] == ranks
    assert evidence in finding["text"]
    if comment:
        assert finding["where"] == f"faults.c:{line_of('faults.c', comment)}"
    lost = printed_values(result.stdout)
    assert 0 < finding["cost_s"] < 1.25 * (lost["lost0"] + lost["lost1"]) / 2
    assert f"[{fault}]" in result.stderr


@pytest.mark.parametrize("fault", [*FAULTS, "no-parallelism"])
def test_the_fixed_twin_does_not_get_the_finding(workspace, fault):
    result, findings = run(workspace, fault, "fixed")
    assert fault not in findings, result.stderr


def test_ranks_that_work_in_silence_probably_repeat_one_job(workspace):
    result, findings = run(workspace, "no-parallelism", "planted", GPUTRACE_MODE="profile")
    finding = findings["no-parallelism"]
    walls = [rank["wall_s"] for rank in workspace.report()["ranks"]]
    assert finding["cost_s"] == pytest.approx(sum(walls) / 2 * (1 - 1 / 2))
    assert finding["where"] == "relax"
    assert "probably" in finding["text"]
    assert "-n 1" in finding["advice"]
    assert "counts repeated work as useful" in result.stderr


def test_ranks_that_write_one_file_certainly_do(workspace):
    _, findings = run(workspace, "no-parallelism", "planted", "block.txt")
    assert "all write block.txt" in findings["no-parallelism"]["text"]
    assert "probably" not in findings["no-parallelism"]["text"]


def test_different_work_or_different_arguments_make_a_task_farm(workspace):
    assert "no-parallelism" not in run(workspace, "task-farm", "planted")[1]
    second = (":", "-n", 1, program("faults"), "no-parallelism", "planted", "b.txt")
    _, findings = run(workspace, "no-parallelism", "planted", "a.txt", *second, ranks=1)
    assert "no-parallelism" not in findings


def test_a_thread_that_awaits_its_workers_is_not_blocked_but_they_may_share_a_core(workspace):
    _, findings = run(workspace, "threads", "fixed", ranks=1)
    assert not {"host-blocked", "cores-shared"} & set(findings)
    _, findings = run(workspace, "threads", "planted", ranks=1)
    assert "host-blocked" not in findings
    assert "OMP_NUM_THREADS" in findings["cores-shared"]["advice"]


def test_a_run_that_is_mostly_start_up_gets_a_note(workspace):
    command = mpirun(1, program("faults"), "startup-bound")
    workspace.trace(*command, "planted")
    (note,) = workspace.report()["findings"]
    assert (note["id"], note["note"], note["cost_s"]) == ("startup-bound", True, 0)
    assert "startup-bound" not in run(workspace, "startup-bound", "fixed", ranks=1)[1]


@pytest.mark.parametrize(
    ("flags", "is_unoptimised"), [((), True), (("-O2", "-O0"), True), (("-O0", "-O2"), False)]
)
def test_hot_code_without_optimisation_gets_a_note_that_outlives_the_binary(
    workspace, flags, is_unoptimised
):
    binary = workspace.path / "build" / "faults"
    binary.parent.mkdir()
    source = SOURCE / "tests" / "programs" / "faults.c"
    workspace.run("mpicc", "-g", "-D_GNU_SOURCE", *flags, source, "-pthread", "-o", binary)
    _, findings = run(workspace, "task-farm", "planted", ranks=1, binary=binary)
    assert ("unoptimised-build" in findings) == is_unoptimised
    if is_unoptimised:
        assert findings["unoptimised-build"]["where"] == f"faults.c:{line_of('faults.c', 'hot')}"
        shutil.rmtree(binary.parent)
        assert findings["unoptimised-build"] in workspace.report()["findings"]
