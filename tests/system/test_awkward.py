"""Programs that do what a preloaded library least expects keep their result, and get a report."""

import platform

import pytest
from harness import LIBRARY, phases, printed_values, program, summaries
from mpi_families import PROGRAMS, calls, messages, traced_report

AWKWARD = program("awkward")


def trace(workspace, *case, **variables):
    """What the program printed, and the calls of each of its phases."""
    result = workspace.trace_serial(AWKWARD, *case, **variables)
    assert len(summaries(result.stderr)) == 1
    rank = workspace.only_rank()
    assert rank["complete"]
    return printed_values(result.stdout), {k: v["calls"] for k, v in phases(rank).items()}


def test_thousands_of_short_lived_threads_leave_nothing_behind(workspace):
    printed, marked = trace(workspace, "many-threads", 6000)
    assert marked == {"task": 6000}
    # One page kept for each thread would be 24 MB.
    assert printed["last_kb"] - printed["early_kb"] < 4096


def test_a_thread_with_the_smallest_stack(workspace):
    assert trace(workspace, "small-stack", GPUTRACE_SAMPLE_HZ=10000)[1] == {"task": 20000}


def test_a_million_numbered_names_are_one_phase(workspace):
    printed, marked = trace(workspace, "million-names", "step %d", GPUTRACE_MODE="profile")
    assert marked == {"all": 1, "all/step": 1000000}
    assert printed["last_kb"] - printed["early_kb"] < 4096


def test_a_million_distinct_names_fill_the_table_and_no_more(workspace):
    printed, marked = trace(workspace, "million-names", "cell %d is done")
    assert marked == {"all": 1} | {f"all/cell {number} is done": 1 for number in range(4095)}
    assert printed["last_kb"] - printed["early_kb"] < 4096
    assert any("count in their parents" in note for note in workspace.report()["notes"])


def test_no_floating_point_exception_is_raised(workspace):
    assert trace(workspace, "float-traps", GPUTRACE_SAMPLE_HZ=10000)[1] == {"task": 200000}


def test_a_program_that_closes_and_reuses_every_descriptor(workspace):
    assert trace(workspace, "descriptors", "results")[1] == {"task": 40000}
    assert (workspace.path / "results").read_text() == "result 42\n"
    assert workspace.only_rank()["timeline_whole"]


def test_a_program_that_clears_its_environment(workspace):
    assert trace(workspace, "clearenv")[1] == {"task": 20000}


def test_a_program_that_handles_the_sampling_signal_gets_only_its_own(workspace):
    assert trace(workspace, "sigurg", GPUTRACE_SAMPLE_HZ=10000)[0] == {"signals": 1}
    assert any("sampling stopped" in note for note in workspace.report()["notes"])


def test_no_other_handler_is_installed(workspace):
    traced = workspace.trace_serial(AWKWARD, "handlers").stdout
    assert traced == workspace.run(AWKWARD, "handlers").stdout


def test_children_that_share_the_parents_memory_do_not_end_its_run(workspace):
    assert trace(workspace, "vfork", "true")[1] == {"task": 2}


@pytest.mark.parametrize("launch", ["run", "mpirun"])
def test_another_preloaded_library_stays_preloaded(workspace, plugins, launch):
    show = ("printenv", "LD_PRELOAD")
    if launch == "run":
        result = workspace.trace_serial(*show, LD_PRELOAD=plugins[0])
    else:
        result = workspace.run("mpirun", "-n", 1, *show, LD_PRELOAD=f"{LIBRARY.name}:{plugins[0]}")
    assert result.stdout == f"{LIBRARY}:{plugins[0]}\n"


def test_handles_that_another_thread_frees_during_a_call_are_not_asked_about(workspace, mpi):
    binary = mpi.compile("freed_meanwhile.c", "-pthread")
    report = traced_report(workspace, mpi, 2, binary, MALLOC_PERTURB_=165)
    table = calls(report["ranks"][0])
    assert (table["Sendrecv"], table["Ssend"]) == ((1, 4 * 6, 4 * 6), (1, 4 * 5, 0))
    assert messages(report) == {(0, 1): (3, 4 * (6 + 5)), (1, 0): (2, 4 * 6)}


def test_a_fork_that_outlasts_the_sampling_period_finishes(workspace):
    assert trace(workspace, "slow-fork", GPUTRACE_SAMPLE_HZ=10000)[1] == {"task": 1}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is in x86-64 assembly")
@pytest.mark.parametrize("unwinds", ["on", "off"])
def test_an_unwind_table_that_lies_crashes_nothing(workspace, unwinds):
    output = workspace.path / "liar"
    workspace.run("mpicc", "-O1", PROGRAMS / "lying_tables.c", "-o", output)
    workspace.trace("mpirun", "-n", 1, output, GPUTRACE_CALL_PATHS=unwinds)
    report = workspace.report()
    assert calls(report["ranks"][0]) == {"Barrier": (100, 0, 0)}
    assert report["hot_lines"][0]["function"] == "work"


def test_a_fork_whose_handler_joins_a_thread_finishes(workspace):
    assert trace(workspace, "fork-with-pool")[1] == {"task": 2}


def test_a_process_ends_whose_main_thread_left_before_mpi_began(workspace):
    output = workspace.path / "late"
    workspace.run("mpicc", PROGRAMS / "main_leaves.c", "-pthread", "-o", output)
    workspace.trace(output)
    assert calls(workspace.only_rank()) == {"Barrier": (1, 0, 0)}
