"""Each kind of GPU work, against arithmetic and against nsys."""

import pytest
from gpu_runs import cuda_aware_mpirun, gpu_program
from harness import by_name, phases
from pytest import approx

MIB = 1 << 20
PROGRAMS = {
    "kinds": ["gpu_kinds", "all"],
    "kinds-shared": ["gpu_kinds_shared", "all"],
    "libraries": ["gpu_libraries", "all"],
    # One kernel of theirs varies by 4% from run to run, under either tool.
    "openacc-repeated": ["vector_add_openacc", 30],
    "openmp-repeated": ["vector_add_openmp", 30],
}
NSYS_KINDS = {"HtoD": "Host-to-Device", "DtoH": "Device-to-Host", "DtoD": "Device-to-Device"}


def run_of(gpu_runs, name):
    binary, *arguments = PROGRAMS[name]
    return gpu_runs.get(name, lambda: [gpu_program(binary), *arguments], with_nsys=True)


@pytest.fixture(params=["kinds", "kinds-shared"])
def kinds(request, gpu_runs):
    """With a static runtime, and with a shared one and a default stream for each thread."""
    return run_of(gpu_runs, request.param)


def amounts(rows):
    return {row["kind"]: (row["calls"], row["bytes"]) for row in rows}


def added(rows, key):
    return sum(row[key] for row in rows)


def test_kernels_equal_the_arithmetic(kinds):
    assert {kernel["name"]: kernel["calls"] for kernel in kinds.rank["kernels"]} == {
        "on_stream": 30,
        "shaped": 1,
        "on_thread": 16 * 5,
        "in_graph": 10 * 2,
        "cooperating": 10,
        "from_pool": 10,
        "touch": 1,
        "by_driver": 2 * 5,
        "around_reset": 2 * 5,
    }
    for kernel in kinds.rank["kernels"]:
        if kernel["name"] != "touch":
            assert kernel["time_s"] == approx(kernel["calls"] * 0.001, rel=0.02)
    for phase, launches in {"cooperative": 10, "graph": 20, "driver": 10, "reset": 10}.items():
        assert phases(kinds.rank)[phase]["time_s"]["gpu_compute"] == approx(
            launches * 0.001, rel=0.02
        )
    assert kinds.report["notes"] == []


def test_copies_equal_the_arithmetic(kinds):
    # Up: the graph's, one in 2-D, a batch of four, and one in each context.
    assert amounts(kinds.rank["copies"]) == {
        "HtoD": (10 + 1 + 4 + 2, (10 * 8 + 16 + 4 * 2 + 2 * 2) * MIB),
        "DtoH": (2, (4 + 1) * MIB),
        "DtoD": (1, 32 * MIB),
    }
    pageable = {row["kind"]: row["pageable_bytes"] for row in kinds.rank["copies"]}
    assert pageable == {"HtoD": 0, "DtoH": MIB, "DtoD": 0}


def test_shape_memory_and_code(kinds):
    shaped = by_name(kinds.rank["kernels"])["shaped"]
    assert (shaped["grid"], shaped["block"]) == ([5, 3, 2], [32, 4, 2])
    assert shaped["shared_bytes"] == 1024 + 2048
    assert 0 < shaped["registers"] <= 32
    # Twice 200 MiB, with a reset between.
    assert [device["peak_bytes"] for device in kinds.rank["devices"]] == [200 * MIB]
    assert kinds.rank["devices"][0]["uuid"] in kinds.rank["visible_devices"]
    assert [code["architectures"] for code in kinds.rank["gpu"]["code"]] == ["compute_80 sm_90"]
    assert (
        kinds.rank["gpu"]["context_s"] + kinds.rank["gpu"]["loading_s"]
        >= kinds.rank["time_s"]["startup"]
    )
    assert kinds.rank["gpu"]["errors"] == []


def test_managed_pages_migrate_as_transfer_in_the_phase_that_needs_them(kinds):
    moved = {row["kind"]: row["bytes"] for row in kinds.rank["migrations"]}
    assert moved == {"HtoD": 2 * 16 * MIB, "DtoH": 16 * MIB}
    assert min(kinds.rank["gpu"]["gpu_faults"], kinds.rank["gpu"]["host_faults"]) > 0
    for name in ("stalled", "reading", "prefetching"):
        assert phases(kinds.rank)[f"managed/{name}"]["time_s"]["transfer"] > 0
    assert kinds.printed["sum"] == 2 * 16 * MIB / 4096


@pytest.mark.parametrize("name", PROGRAMS)
def test_counts_bytes_and_times_equal_those_of_nsys(gpu_runs, name):
    run = run_of(gpu_runs, name)
    # A kernel that faults takes as long as the host takes to serve it.
    kernels = [row for name, row in run.nsys.items() if not name.startswith(("[CUDA", "touch"))]
    ours = [row for row in run.rank["kernels"] if row["name"] != "touch"]
    assert added(ours, "calls") == added(kernels, "calls")
    assert added(ours, "time_s") == approx(added(kernels, "time_s"), rel=0.02)
    for kind, words in NSYS_KINDS.items():
        theirs = run.nsys.get(f"[CUDA memcpy {words}]", {"calls": 0, "bytes": 0})
        rows = [row for row in run.rank["copies"] + run.rank["mpi_copies"] if row["kind"] == kind]
        # nsys counts the batch of four as one.
        batched = 3 if name.startswith("kinds") and kind == "HtoD" else 0
        assert (added(rows, "calls") - batched, added(rows, "bytes")) == (
            theirs["calls"],
            theirs["bytes"],
        )


def test_library_kernels_belong_to_the_calling_phase_and_nccl_is_communication(gpu_runs):
    run = run_of(gpu_runs, "libraries")
    marked = {name: phase["time_s"] for name, phase in phases(run.rank).items()}
    for phase, word in {"cublas": "gemm", "cusparse": "csrmv", "cudnn": "softmax"}.items():
        (kernel,) = (kernel for kernel in run.rank["kernels"] if word in kernel["name"])
        assert kernel["calls"] == 10
        assert marked[phase]["gpu_compute"] >= 0.99 * kernel["time_s"]
    assert marked["thrust"]["gpu_compute"] > 0
    assert run.printed["sum"] == (1 << 26) * ((1 << 26) - 1) / 2
    assert marked["nccl/exchange"]["communication"] > 0 == marked["nccl/exchange"]["gpu_compute"]
    assert amounts(run.rank["mpi_copies"])["DtoD"] == (10, 10 * 64 * MIB)
    assert run.rank["gpu"]["errors"] == []


@pytest.mark.parametrize(
    ("name", "line", "directive"),
    [("openacc", 21, "!$acc data"), ("openmp", 23, "!$omp target data")],
)
def test_a_directive_is_named_by_routine_and_line(gpu_runs, name, line, directive):
    run = gpu_runs.get(name, lambda: [gpu_program(f"vector_add_{name}")])
    assert [(kernel["name"], kernel["calls"]) for kernel in run.rank["kernels"]] == [
        (f"add:{line}", 1)
    ]
    # The runtime adds a few words of its own.
    moved = {row["kind"]: row["bytes"] for row in run.rank["copies"]}
    assert moved == approx({"HtoD": 2 * 4 * 50e6, "DtoH": 4 * 50e6}, abs=256)
    assert directive in by_name(run.costly, "id")["pageable-transfer"]["advice"]


def test_what_a_cuda_aware_mpi_copies_is_communication(gpu_runs):
    run = gpu_runs.get(
        "device-messages",
        lambda: [*cuda_aware_mpirun(2), gpu_program("gpu_work"), "device-messages"],
    )
    assert run.printed == {"rank0": 2, "rank1": 1}
    for rank in run.report["ranks"]:
        sendrecv = by_name(rank["mpi"])["MPI_Sendrecv"]
        assert (sendrecv["device_buffers"], sendrecv["managed_buffers"]) == (2 * 40, 2 * 20)
        assert amounts(rank["copies"]) == {"DtoH": (1, 1)}
        arrived = [row for row in rank["mpi_copies"] if row["kind"] != "DtoH"]
        assert added(arrived, "bytes") == sendrecv["bytes_received"] == 60 * MIB
        assert phases(rank)["device"]["time_s"]["transfer"] == 0
        assert rank["gpu"]["cuda_aware_mpi"] is True
    texts = " ".join(finding["text"] for finding in run.costly if finding["id"] == "managed-memory")
    assert "40 strided device buffers" in texts
    assert "40 managed buffers" in texts
