"""One exchange gives the same figures however the program reaches MPI, and beside any tool."""

import subprocess
import sys

import pytest
from harness import LIBRARY, by_name
from mpi_families import PROGRAMS, calls, messages, traced_report

SHARED = ("-shared", "-fPIC")
AS_LIBRARY = (*SHARED, "-DAS_LIBRARY")
BINDINGS = ["MPIF_H", "USE_MPI", "USE_MPI_F08"]
DOUBLE = 8


def exchange_calls(rank):
    """What exchange.c does."""
    both = {
        "Irecv": (5, 0, 5 * 100 * DOUBLE),
        "Isend": (5, 5 * 100 * DOUBLE, 0),
        "Waitall": (5, 0, 0),
        "Comm_split": (1, 0, 0),
        "Comm_free": (1, 0, 0),
        "Allreduce": (1, 4, 4),
        "Barrier": (1, 0, 0),
    }
    if rank == 0:
        return both | {"Send": (1, 7 * DOUBLE, 0), "Bcast": (1, 0, 3 * DOUBLE)}
    return both | {"Recv": (1, 0, 7 * DOUBLE), "Bcast": (1, 3 * DOUBLE, 0)}


def check_exchange(workspace, mpi, *command, **variables):
    result = workspace.trace(*mpi.launch(2, *command), **(mpi.environment | variables))
    report = workspace.report()
    assert result.stdout.count("sum 3\n") == 2
    assert [calls(rank) for rank in report["ranks"]] == [exchange_calls(0), exchange_calls(1)]
    assert messages(report) == {(0, 1): (6, 507 * DOUBLE), (1, 0): (5, 500 * DOUBLE)}
    for rank in report["ranks"]:
        names = [row["name"] for row in rank["mpi"] for _ in range(row["calls"])]
        assert names.count("MPI_Init") + names.count("MPI_Init_thread") == 1
        assert names.count("MPI_Finalize") == 1
        assert rank["complete"]
    return result


def compile_without_mpi(workspace, source, name, *flags):
    binary = workspace.path / name
    workspace.run("gcc", PROGRAMS / source, *flags, "-o", binary)
    return binary


def compile_fortran(mpi, source, binding):
    if mpi.environment.get("I_MPI_ROOT") and binding != "MPIF_H":
        pytest.skip("Intel MPI's runtime package has no Fortran modules")
    # Without interfaces, gfortran objects to buffers of different types.
    return mpi.compile(source, f"-D{binding}", "-fallow-argument-mismatch")


@pytest.mark.parametrize("source", ["exchange.c", "exchange.cpp"])
def test_c_and_cpp(workspace, mpi, source):
    check_exchange(workspace, mpi, mpi.compile(source))


@pytest.mark.parametrize("binding", BINDINGS)
def test_fortran(workspace, mpi, binding):
    check_exchange(workspace, mpi, compile_fortran(mpi, "exchange.F90", binding))


def test_mpi4py(workspace, mpi):
    if mpi.name != "openmpi":
        pytest.skip("the system's mpi4py is built for the system's MPI")
    if subprocess.run([sys.executable, "-c", "import mpi4py"], check=False).returncode:
        pytest.skip("needs mpi4py")
    check_exchange(workspace, mpi, sys.executable, PROGRAMS / "exchange.py")


@pytest.mark.parametrize("binding", BINDINGS)
def test_fortran_sentinels_indices_sections_and_strings(workspace, mpi, binding):
    command = mpi.launch(2, compile_fortran(mpi, "fortran_cases.F90", binding))
    untraced = workspace.run(*command, **mpi.environment)
    (workspace.path / "fortran.dat").unlink()
    assert workspace.trace(*command, **mpi.environment).stdout == untraced.stdout
    assert (workspace.path / "fortran.dat").stat().st_size == 2 * 5 * 4

    without_bytes = "Recv_init Start Waitany Cancel Wait Request_free File_open File_set_view"
    expected = dict.fromkeys([*without_bytes.split(), "File_close"], (1, 0, 0)) | {
        "Allgather": (1, 3 * 4, 2 * 3 * 4),
        "Irecv": (1, 0, 11 * 4),
        "Send": (1, 11 * 4, 0),
        "Sendrecv": (1, 10 * 4, 10 * 4),
        "File_write_all": (1, 5 * 4, 0),
    }
    assert [calls(rank) for rank in workspace.report()["ranks"]] == [expected, expected]


def test_handles_copied_into_a_position_dependent_executable(workspace, mpi):
    check_exchange(workspace, mpi, mpi.compile("exchange.c", "-fno-pie", "-no-pie"))


def test_mpi_loaded_privately(workspace, mpi):
    host = compile_without_mpi(workspace, "exchange_host.c", "host", "-ldl")
    check_exchange(workspace, mpi, host, mpi.compile("exchange.c", *AS_LIBRARY))


def test_mpi_started_by_the_constructor_of_another_library(workspace, mpi):
    library = mpi.compile("exchange.c", *AS_LIBRARY, "-DINIT_IN_CONSTRUCTOR")
    check_exchange(workspace, mpi, mpi.compile("exchange_host.c", "-DLINKED", library))


def test_a_progress_thread_adds_no_calls(workspace, mpi):
    if mpi.family != "mpich":
        pytest.skip("only MPICH has one")
    check_exchange(workspace, mpi, mpi.compile("exchange.c"), MPIR_CVAR_ASYNC_PROGRESS=1)


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
@pytest.mark.parametrize("order", ["{ours}:{tool}", "{tool}:{ours}"], ids=["first", "second"])
def test_beside_another_tool_both_see_the_program_and_only_that(
    workspace, mpi, order, optimisation
):
    tool = mpi.compile("other_tool.c", *SHARED, optimisation)
    preload = "LD_PRELOAD=" + order.format(ours=LIBRARY, tool=tool)
    result = check_exchange(workspace, mpi, "env", preload, mpi.compile("exchange.c"))
    # Five sends and a barrier on each of two ranks.
    assert result.stdout.count("tool 12\n") == 2


def test_on_one_rank_of_two(workspace, mpi):
    binary = mpi.compile("exchange.c")
    command = [*mpi.launch(1, binary), ":", "-n", 1, "env", f"LD_PRELOAD={LIBRARY}", binary]
    assert workspace.run(*command, **mpi.environment).stdout == "sum 3\n" * 2
    report = workspace.report()
    assert (report["ranks_traced"], report["ranks_expected"]) == (1, 2)
    assert calls(by_name(report["ranks"], "rank")[1]) == exchange_calls(1)
    assert "1 of 2 ranks" in workspace.gputrace("report", "--brief").stdout


@pytest.mark.parametrize("flags", [[], ["-DPROFILING"]], ids=["serial-stub", "unknown"])
def test_a_strange_mpi_is_forwarded_untouched_with_one_line(workspace, flags):
    library = compile_without_mpi(workspace, "strange_mpi.c", "libstrange.so", *SHARED, *flags)
    binary = compile_without_mpi(workspace, "strange_mpi.c", "solver", "-DPROGRAM", library)
    result = workspace.trace(binary, GPUTRACE_SUMMARY="off")
    assert result.stdout == workspace.run(binary).stdout == "sum 42\nresult 17\n"
    assert len(result.stderr.splitlines()) == 1
    assert "forwarded untraced" in result.stderr
    assert workspace.report()["ranks"][0]["mpi"] == []


@pytest.mark.parametrize("mode", ["trace", "off"])
def test_procedures_that_the_mpi_lacks_stay_undefined(workspace, mpi, mode):
    with_dlsym = ("weak_references.c", "-D_GNU_SOURCE", "-ldl")
    library = mpi.compile(*with_dlsym, *AS_LIBRARY)
    command = mpi.launch(1, mpi.compile(*with_dlsym, "-fPIC"), library)
    untraced = workspace.run(*command, **mpi.environment).stdout
    assert untraced.count("Barrier 1") == 3
    assert workspace.trace(*command, **mpi.environment, GPUTRACE_MODE=mode).stdout == untraced


def test_threads_that_complete_each_others_requests_are_counted_exactly(workspace, mpi):
    report = traced_report(workspace, mpi, 1, mpi.compile("threads.c", "-pthread"))
    each_thread = 20 * 50
    total_bytes = each_thread * (1 + 2 + 3 + 4) * 4
    assert calls(report["ranks"][0]) == {
        "Irecv": (4 * each_thread, 0, total_bytes),
        "Isend": (4 * each_thread, total_bytes, 0),
        "Waitall": (4 * each_thread, 0, 0),
        "Comm_dup": (4 + 4 * 20, 0, 0),
        "Comm_free": (4 * 20, 0, 0),
    }
    assert messages(report) == {(0, 0): (4 * each_thread, total_bytes)}
