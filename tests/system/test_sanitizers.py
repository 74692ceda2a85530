"""The units and the reporter under ASan and UBSan, and the recorder under ThreadSanitizer."""

import os
import shutil
import subprocess
import sys

import pytest
from harness import SOURCE, compile_program, mpirun, phases, printed_values
from mpi_families import OPEN_MPI_SETTINGS, PROGRAMS, calls

pytestmark = pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
RECORDED = sorted({path.parent for path in (SOURCE / "tests" / "recorded").rglob("*.timeline")})
# The reporter leaves its memory to the exit.
ADDRESS = {"ASAN_OPTIONS": "detect_leaks=0:exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}


def run(*command, **variables):
    result = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-5000:]
    return result


@pytest.fixture(scope="module")
def address_build():
    return run(SOURCE / "tests" / "sanitized", "address").stdout.strip()


@pytest.fixture
def thread_checked(workspace):
    """The variables that put a rank under the checked library."""
    build = run(SOURCE / "tests" / "sanitized", "thread").stdout.strip()
    # Both peek at a blocked thread without a lock, and only matter if it stays blocked.
    (workspace.path / "meant").write_text("race:sample_sleep\nrace:gt_requests_peek\n")
    options = f"suppressions={workspace.path}/meant"
    return {"LD_PRELOAD": f"{build}/libgputrace.so", "TSAN_OPTIONS": options}


def test_the_units(address_build):
    result = run("meson", "test", "-C", address_build, "--no-rebuild", "--suite", "unit")
    assert "fold_model" in result.stdout


@pytest.mark.parametrize(
    "recorded", RECORDED[:: max(1, len(RECORDED) // 3)], ids=lambda path: path.name
)
def test_every_output_of_a_recorded_run(workspace, address_build, recorded):
    copy = shutil.copytree(recorded, workspace.path / "run")
    commands = [("report",), ("report", "--json"), ("timeline",), ("compare", copy)]
    commands += [("export", "-o", f"out.{kind}") for kind in ("json", "html", "nvtxt")]
    for command in commands:
        workspace.run(f"{address_build}/gputrace", *command, copy, **ADDRESS)


def test_damaged_runs(address_build):
    tests = SOURCE / "tests" / "system" / "test_damage.py"
    command = (sys.executable, "-m", "pytest", "-q", tests, "-k", "not absurdly")
    run(*command, GPUTRACE_TEST_COMMAND=f"{address_build}/gputrace", **ADDRESS)


@pytest.mark.parametrize(("target", "inputs"), [("reader", 700), ("settings", 5000)])
def test_a_short_stint_of_each_fuzzer(address_build, target, inputs):
    result = run(SOURCE / "tests" / "fuzz" / "campaign.py", target, "--inputs", str(inputs))
    assert "Done " in result.stderr


def test_threads_that_come_and_go_race_with_nothing(workspace, thread_checked, plugins):
    crowd = compile_program(workspace.path / "crowd", "crowd.c", "-g", "-fsanitize=thread")
    result = workspace.run(crowd, plugins[0], PMIX_RANK=0, PMIX_SIZE=1, **thread_checked)
    assert phases(workspace.only_rank())["task"]["calls"] == printed_values(result.stdout)["tasks"]


def test_threads_that_share_requests_race_with_nothing(workspace, thread_checked):
    binary = workspace.path / "threads"
    run("mpicc", "-g", "-fsanitize=thread", PROGRAMS / "threads.c", "-o", binary)
    # MPI synchronises in ways that the sanitizer cannot see.
    thread_checked["TSAN_OPTIONS"] += ":ignore_noninstrumented_modules=1:detect_deadlocks=0"
    checked = [word for pair in thread_checked.items() for word in ("-x", "=".join(pair))]
    workspace.run(*mpirun(1, *checked, binary), **OPEN_MPI_SETTINGS)
    assert calls(workspace.only_rank())["Waitall"] == (4 * 20 * 50, 0, 0)
