"""Each family's launcher makes one run of one launch, however its ranks are started."""

import shutil

import pytest
from harness import LIBRARY, SOURCE, program

SOLVER = SOURCE / "tests" / "programs" / "late_partner.c"


def only_ranks_preloaded(mpi):
    if mpi.family == "openmpi":
        return ["-x", f"LD_PRELOAD={LIBRARY}"]
    return ["-genv", "LD_PRELOAD", LIBRARY]


def assert_one_run(workspace, result, programs):
    assert result.stderr.count("gputrace: ") == len(workspace.runs()) == 1
    report = workspace.report()
    assert report["ranks_expected"] == len(programs)
    assert [rank["program"] for rank in report["ranks"]] == programs


def test_ranks_find_each_other_without_the_launcher_and_launches_stay_apart(workspace, mpi):
    command = mpi.launch(2, *only_ranks_preloaded(mpi), mpi.compile(SOLVER), "exchange", 0)
    assert_one_run(workspace, workspace.run(*command, **mpi.environment), ["late_partner"] * 2)
    workspace.run(*command, **mpi.environment)
    assert len(workspace.runs()) == 2
    assert workspace.report()["ranks_traced"] == 2


@pytest.mark.parametrize("launcher_is_preloaded", [True, False])
def test_several_programs_in_one_job_are_one_run(workspace, mpi, launcher_is_preloaded):
    other = shutil.copy(mpi.compile(SOLVER), workspace.path / "other")
    first = [] if launcher_is_preloaded else only_ranks_preloaded(mpi)
    second = first if mpi.family == "openmpi" else []
    job = [*first, mpi.compile(SOLVER), "exchange", 0, ":", "-n", 1, *second, other, "exchange", 0]
    start = workspace.trace if launcher_is_preloaded else workspace.run
    result = start(*mpi.launch(1, *job), **mpi.environment)
    assert_one_run(workspace, result, ["late_partner", "other"])


@pytest.mark.parametrize(
    "wrapper",
    [["numactl", "--localalloc"], ["env", "A=b"], ["sh", "-c", '"$0"; true']],
    ids=lambda words: words[0],
)
def test_copies_of_a_serial_program_are_ranks_through_a_wrapper(workspace, mpi, wrapper):
    if not shutil.which(wrapper[0]) or workspace.run(*wrapper, "true", status=None).returncode:
        pytest.skip(f"needs {wrapper[0]}")
    command = mpi.launch(2, *wrapper, program("serial_fortran"))
    assert_one_run(workspace, workspace.trace(*command, **mpi.environment), ["serial_fortran"] * 2)


def test_a_launchers_daemon_that_initialises_cuda_is_no_rank(workspace):
    """The driver makes this call from cuInit, which Open MPI reaches through hwloc."""
    source = workspace.path / "daemon.c"
    source.write_text(
        "#include <dlfcn.h>\n"
        'int main(void) { return !((int (*)(void))dlsym(0, "InitializeInjection"))(); }\n'
    )
    for name, runs in (("orted", 0), ("solver", 1)):
        workspace.run("cc", source, "-o", name, "-ldl")
        workspace.trace(f"./{name}")
        assert len(workspace.runs()) == runs
