"""Each GPU fault gets its finding, and its fixed twin gets none."""

import subprocess

import pytest
from gpu_runs import gpu_program
from harness import BUILD, by_name, mpirun
from pytest import approx

# Words of each finding's evidence, which follow from tests/programs/gpu/faults.cu.
FAULTS = {
    "transfer-bound": "Copying 20.1 GB",
    "repeated-transfer": "199 uploads of 67.1 MB",
    "pageable-transfer": "Copies of 3.36 GB",
    "small-transfers": "40,000 copies of 8 B",
    "host-staging": "399 copies",
    "managed-memory": "page faults on the GPU",
    "gpu-underfilled": "1 block of 128 threads",
    "launch-bound": "100,000 kernels",
    "allocation-churn": "200 times",
    "host-bound": "runs assemble",
    "gpu-shared": "2 ranks take turns",
    "jit-compile": "only compute_80",
}
PREDICTED = ("transfer-bound", "repeated-transfer", "pageable-transfer")


def run_of(gpu_runs, fault, twin):
    def command():
        if fault == "jit-compile":
            return [gpu_program("gpu_ptx_only" if twin == "faulty" else "gpu_native")]
        launcher = mpirun(2 if twin == "faulty" else 1) if fault == "gpu-shared" else []
        return [*launcher, gpu_program("gpu_faults"), fault, twin]

    mode = "trace" if fault in PREDICTED else "profile"
    name, variables = f"{fault}-{twin}", {"GPUTRACE_MODE": mode, "CUDA_CACHE_DISABLE": 1}
    return gpu_runs.get(name, command, with_nsys=name == "launch-bound-faulty", **variables)


def own_cost_s(run):
    """The launches' own clock runs on while their kernels do. Those of 2 ms come in between."""
    kernels_s = sum(row["time_s"] for row in run.nsys.values())
    return run.printed["cost"] - (kernels_s - 100 * 0.002 if run.nsys else 0)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_the_first_finding(gpu_runs, fault):
    run = run_of(gpu_runs, fault, "faulty")
    first = run.costly[0]
    assert first["id"] == fault
    assert FAULTS[fault] in first["text"]
    assert f"[{fault}]" in run.summary
    assert first["cost_s"] == approx(own_cost_s(run), rel=0.1 if run.is_kept else 0.3)
    if fault != "gpu-shared":
        assert first["where"] in run.places[fault]


@pytest.mark.parametrize("fault", [*FAULTS, "cuda-error"])
def test_the_fixed_twin_is_healthy(gpu_runs, fault):
    findings = run_of(gpu_runs, fault, "fixed").report["findings"]
    assert {finding["id"] for finding in findings} <= {"startup-bound", "gpu-idle"}


def running_s(run):
    return run.rank["wall_s"] - run.rank["time_s"]["startup"]


@pytest.mark.parametrize("fault", PREDICTED)
def test_the_expected_time_is_near_the_twins(gpu_runs, fault):
    faulty, fixed = (run_of(gpu_runs, fault, twin) for twin in ("faulty", "fixed"))
    # Start-up differs from run to run, and no copy changes it.
    twin_s = running_s(fixed) + faulty.rank["time_s"]["startup"]
    assert faulty.costly[0]["expected_s"] == approx(twin_s, rel=0.15 if faulty.is_kept else 0.3)


def test_errors_are_told_but_polls_and_probes_are_not(gpu_runs):
    run = run_of(gpu_runs, "cuda-error", "faulty")
    errors = [(error["code"], error["count"], error["call"]) for error in run.rank["gpu"]["errors"]]
    assert errors[0] == (2, 3, "cudaMalloc")
    assert [error[1:] for error in errors[1:]] == [(1, "cudaLaunchKernel")]
    note = next(finding for finding in run.report["findings"] if finding["id"] == "cuda-error")
    assert "(out of memory) 3 times" in note["text"]
    assert note["where"] in run.places["cuda-error"]


def test_a_program_that_sees_no_gpu_is_told_why(gpu_runs):
    run = gpu_runs.get(
        "gpu-unused", lambda: [gpu_program("vector_add_openacc")], CUDA_VISIBLE_DEVICES=""
    )
    unused = by_name(run.costly, "id")["gpu-unused"]
    assert "CUDA_VISIBLE_DEVICES hides every GPU" in unused["text"]
    assert sum(finding["cost_s"] for finding in run.costly) == approx(
        run.rank["time_s"]["host_compute"]
    )


def test_a_loop_of_large_products_is_healthy_and_gets_the_ncu_command(gpu_runs):
    def command():
        # The first program to use cuBLAS waits for it to be read from the disk.
        subprocess.run([gpu_program("gpu_libraries"), "cublas"], check=True)
        return [gpu_program("gpu_libraries"), "products"]

    run = gpu_runs.get("products", command, GPUTRACE_MODE="profile")
    assert run.costly == []
    name = run.rank["kernels"][0]["name"]
    command = f"ncu --kernel-name {name} --launch-count 3 ./gpu_libraries"
    assert run.report["ncu_command"] == command
    assert command in run.summary.replace("\\\n", "")


def example_run(gpu_runs, name, *faults):
    """At 320 cells a side, as in the kept runs, reading back each sum nears a finding's 2%."""
    switches = [word for fault in faults for word in ("--fault", fault)]
    command = mpirun(1, BUILD / "examples" / "aquifer", *switches, 400, 400, 400, 5)
    return gpu_runs.get(name, lambda: command, GPUTRACE_MODE="profile")


def test_the_fixed_example_is_healthy(gpu_runs):
    assert example_run(gpu_runs, "example-fixed").costly == []


def test_the_examples_faults_come_first_and_its_check_is_none(gpu_runs):
    found = [
        finding["id"]
        for finding in example_run(gpu_runs, "example-faulty", "reupload", "scratch").costly
    ]
    assert found[0] == "repeated-transfer"
    assert "host-bound" not in found
