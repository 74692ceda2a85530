"""Python's frameworks, other profilers and older CUPTIs, on a real GPU."""

import importlib.util
import shutil
import sys
from pathlib import Path

import pytest
from gpu_runs import SOURCES
from harness import by_name, mpirun, phases, printed_values

COUNTS = {"result": 5000, "refused": 1}


def need_module(name):
    if not importlib.util.find_spec(name):
        pytest.skip(f"needs {name}")


def complaint(result):
    (line,) = (line for line in result.stderr.splitlines() if "CUDA is not traced" in line)
    return line


def both(workspace, *command):
    """Untraced and traced, side by side."""
    plain = workspace.start(*command)
    traced = workspace.trace(*command)
    assert traced.stdout == workspace.finish(plain).stdout != ""
    return traced


def test_pytorch_trains_to_the_same_losses(workspace, gpu):
    need_module("torch")
    both(workspace, sys.executable, SOURCES / "training.py")
    train = phases(workspace.only_rank())["train"]
    assert train["calls"] == 5
    assert train["time_s"]["gpu_compute"] > 0


def test_pytorchs_profiler_sees_as_much_as_without_us(workspace, gpu):
    need_module("torch")
    traced = both(workspace, sys.executable, SOURCES / "training.py", "profile")
    assert printed_values(traced.stdout)["profiled"] > 0
    assert "PyTorch's profiler has CUDA" in complaint(traced)


def test_cupy_under_mpi4py_relaxes_to_the_same_total(workspace, gpu):
    need_module("cupy")
    both(workspace, *mpirun(2, sys.executable, SOURCES / "relaxation.py"))
    for rank in workspace.report()["ranks"]:
        assert by_name(rank["kernels"])["sweep"]["calls"] == 100
        assert by_name(rank["mpi"])["MPI_Sendrecv"]["bytes_sent"] == 100 * 1024 * 8


@pytest.mark.parametrize(
    ("tool", "name"),
    [
        ("nsys profile -t cuda -s none --cpuctxsw none", "Nsight Systems"),
        ("ncu --launch-count 1 --clock-control none", "Nsight Compute"),
        ("cuda-gdb -batch -ex run --args", "cuda-gdb"),
    ],
    ids=["nsys", "ncu", "cuda-gdb"],
)
def test_one_line_says_which_tool_has_cuda(workspace, gpu, tool, name):
    if not shutil.which(tool.split()[0]):
        pytest.skip(f"needs {name}")
    result = workspace.trace(*tool.split(), gpu, "counts")
    assert "result 5000\nrefused 1\n" in result.stdout
    assert f"{name} has CUDA" in complaint(result)


@pytest.mark.parametrize("release", ["11.8", "12.*"])
def test_older_cuptis_count_the_same(workspace, gpu, release):
    """Nsight Systems comes with one of each release."""
    nsys = shutil.which("nsys")
    found = sorted(Path(nsys).resolve().parent.glob(f"libcupti.so.{release}")) if nsys else []
    if not found:
        pytest.skip("needs the CUPTIs that come with nsys")
    assert printed_values(workspace.trace(gpu, "counts", GPUTRACE_CUPTI=found[0]).stdout) == COUNTS
    rank = workspace.only_rank()
    assert rank["gpu"]["cupti"] == str(found[0])
    assert [(kernel["calls"], kernel["block"]) for kernel in rank["kernels"]] == [(5000, [1, 1, 1])]
    assert {copy["kind"]: copy["bytes"] for copy in rank["copies"]} == {
        "HtoD": 7 << 20,
        "DtoD": 3000,
        "DtoH": 4,
    }


def test_doctor_agrees_with_nvidia_smi(workspace, gpu):
    name = workspace.run("nvidia-smi", "--query-gpu=name", "--format=csv,noheader").stdout
    lines = workspace.gputrace("doctor").stdout
    assert f" x {name.splitlines()[0]}" in lines
    assert "ok  CUPTI" in lines
