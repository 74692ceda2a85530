"""Every way to end: the status is the program's own, and the run has a report."""

import os
import signal
import subprocess
import time

import pytest
from harness import (
    LIBRARY,
    SOURCE,
    mpirun,
    phases,
    program,
    summaries,
)
from mpi_families import OPEN_MPI_SETTINGS, calls

ENDINGS = program("endings")
AWKWARD = program("awkward")
STATUS, EARLY_CALLS, LAST_CALLS = 5, 1000, 7
# Open MPI's launcher would wait a second before it ends the other ranks.
QUICK = OPEN_MPI_SETTINGS | {"OMPI_MCA_odls_base_sigkill_timeout": 0}


def sends(rank):
    return calls(rank)["Send"][0]


def assert_was_waiting(rank):
    assert (rank["complete"], rank["last_call"], sends(rank)) == (False, "MPI_Recv", EARLY_CALLS)


def ended_ranks(workspace, result, count):
    assert len(summaries(result.stderr)) == 1
    *others, last = workspace.report()["ranks"]
    assert len(others) == count - 1
    for rank in others:
        assert_was_waiting(rank)
    return last


@pytest.mark.parametrize(
    "ending",
    [("return",), ("call", "exit"), ("call", "_exit"), ("exec", "sh", "-c", f"exit {STATUS}")],
    ids=" ".join,
)
def test_an_exit_without_finalize_loses_nothing(workspace, ending):
    result = workspace.trace(*mpirun(2, ENDINGS, *ending), status=STATUS, **QUICK)
    rank = ended_ranks(workspace, result, 2)
    assert (rank["complete"], rank["last_call"]) == (True, None)
    assert sends(rank) == EARLY_CALLS + LAST_CALLS and rank["timeline_whole"]


@pytest.mark.parametrize("ending", ["_Exit", "quick_exit"])
def test_a_rank_that_skips_exit_handlers_still_prints_its_summary(workspace, ending):
    command = mpirun(1, "-x", f"LD_PRELOAD={LIBRARY}", ENDINGS, "call", ending)
    rank = ended_ranks(workspace, workspace.run(*command, status=STATUS, **QUICK), 1)
    assert rank["complete"] and sends(rank) == EARLY_CALLS + LAST_CALLS


def test_finalize_from_an_exit_handler_is_counted(workspace):
    result = workspace.trace(*mpirun(1, ENDINGS, "atexit"), status=STATUS, **QUICK)
    rank = ended_ranks(workspace, result, 1)
    assert rank["complete"] and "MPI_Finalize" in [row["name"] for row in rank["mpi"]]


@pytest.mark.parametrize(("arguments", "status"), [((), 5), (("error",), 6)])
def test_fortran_stop(workspace, arguments, status):
    source = SOURCE / "tests" / "programs" / "stop.f90"
    subprocess.run(["mpifort", source, "-o", "stop"], cwd=workspace.path, check=True)
    result = workspace.trace(*mpirun(1, "./stop", *arguments), status=status, **QUICK)
    rank = ended_ranks(workspace, result, 1)
    assert rank["complete"] and calls(rank) == {"Barrier": (1, 0, 0)}


@pytest.mark.parametrize("fatal", [signal.SIGSEGV, signal.SIGABRT], ids=["segv", "abort"])
def test_a_crash(workspace, fatal):
    command = mpirun(2, ENDINGS, "raise", int(fatal))
    rank = ended_ranks(workspace, workspace.trace(*command, status=128 + fatal, **QUICK), 2)
    assert not rank["complete"] and sends(rank) >= EARLY_CALLS


def test_a_fatal_mpi_error_is_no_normal_exit_and_names_its_call(workspace, mpi):
    # With no launcher: Hydra now and then gives 1 for a rank whose socket it saw close first.
    command = [mpi.compile(SOURCE / "tests/programs/endings.c", "-D_GNU_SOURCE")]
    untraced = workspace.start(*command, "error", **mpi.environment)
    result = workspace.trace(*command, "error", status=None, **mpi.environment)
    status = workspace.finish(untraced, status=result.returncode).returncode
    rank = ended_ranks(workspace, result, 1)
    assert status and (rank["complete"], rank["last_call"]) == (False, "MPI_Ssend")


def signal_hung_job(workspace, launch, fatal, **variables):
    process = workspace.start(*launch, "hang", **variables)
    assert process.stdout.readline().startswith("pid")
    time.sleep(0.5)
    # As a terminal does for Ctrl-C, and a batch system at the time limit.
    os.killpg(process.pid, fatal)
    return workspace.finish(process, status=None)


@pytest.mark.parametrize("fatal", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "term"])
def test_a_hung_job_that_is_interrupted_says_where_each_rank_was(workspace, mpi, fatal):
    binary = mpi.compile(SOURCE / "tests/programs/endings.c", "-D_GNU_SOURCE")
    settings = QUICK | mpi.environment | {"LD_PRELOAD": LIBRARY}
    result = signal_hung_job(workspace, mpi.launch(2, binary), fatal, **settings)
    rank = ended_ranks(workspace, result, 2)
    assert (rank["complete"], rank["last_call"]) == (False, "MPI_Recv")
    assert sends(rank) == EARLY_CALLS + LAST_CALLS
    assert "last seen in MPI_Recv" in " ".join(result.stderr.split())


@pytest.mark.parametrize(
    "form", ["execl", "execlp", "execle", "execv", "execvp", "execve", "execvpe", "fexecve"]
)
def test_each_form_of_exec_passes_its_arguments_on(workspace, form):
    result = workspace.trace_serial(AWKWARD, "exec", form, status=5, WORD="inherited")
    keeps_environment = not form.endswith("e")
    assert result.stdout == ("inherited\n" if keeps_environment else "given\n")
    assert len(summaries(result.stderr)) == keeps_environment
    rank = workspace.only_rank()
    assert rank["complete"] and rank["timeline_whole"] and phases(rank)["task"]["calls"] == 3


def test_recording_goes_on_after_an_exec_that_failed(workspace):
    workspace.trace_serial(AWKWARD, "failed-exec", status=-signal.SIGKILL)
    rank = workspace.only_rank()
    assert not rank["complete"] and phases(rank)["task"]["calls"] == 3


def test_a_program_that_dies_at_once_has_a_run(workspace):
    workspace.trace_serial(AWKWARD, "crash", status=-signal.SIGKILL)
    assert not workspace.only_rank()["complete"]


@pytest.mark.parametrize("arenas", [1, 8])
def test_exit_from_a_handler_that_interrupted_malloc_loses_nothing(workspace, arenas):
    workspace.trace_serial(AWKWARD, "malloc-locked", status=3, MALLOC_ARENA_MAX=arenas)
    rank = workspace.only_rank()
    assert rank["complete"] and len(rank["phases"]) == 500
