import subprocess

import pytest
from gpu_runs import GpuRuns
from harness import Workspace, compile_program, program
from mpi_families import every_mpi


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.stop_all()


@pytest.fixture(scope="session")
def gpu():
    """Skips a test where there is no GPU, and otherwise gives the CUDA test program."""
    binary = program("gpu/gpu_work")
    if not binary.exists():
        pytest.skip("needs a GPU, and nvcc at build time")
    if subprocess.run([binary, "probe"], capture_output=True, check=False).returncode != 0:
        pytest.skip("needs a GPU")
    return binary


@pytest.fixture(scope="session", params=["kept", "new"])
def gpu_runs(request, tmp_path_factory):
    """Runs that were recorded on a GPU, and then new ones where there is a GPU."""
    if request.param == "new":
        request.getfixturevalue("gpu")
    return GpuRuns(tmp_path_factory, is_kept=request.param == "kept")


@pytest.fixture(scope="session")
def plugins(tmp_path_factory):
    """Two libraries with one layout, whose routines are named alpha and omega."""
    folder = tmp_path_factory.mktemp("plugins")
    return [
        compile_program(
            folder / f"lib{name}.so", "plugin.c", "-shared", "-fPIC", f"-DROUTINE_NAME={name}"
        )
        for name in ("alpha", "omega")
    ]


def pytest_configure(config):
    config.addinivalue_line("markers", "other_mpi: runs on an MPI from GPUTRACE_TEST_MPIS")


@pytest.fixture(scope="session", params=every_mpi())
def mpi(request, tmp_path_factory):
    """Each MPI library in turn. See mpi_families.py."""
    request.param.output = request.param.output or tmp_path_factory.mktemp(request.param.name)
    return request.param
