"""What a real GPU seldom gives, played through a stand-in for CUPTI. None of it needs a GPU."""

import shutil

import pytest
from harness import by_name, mpirun, phases, printed_values, program
from pytest import approx

MIB = 1 << 20
PRETEND = program("stand_in/pretend_gpu")
CUPTI = program("stand_in/libcupti.so.12")

pytestmark = pytest.mark.skipif(not PRETEND.exists(), reason="needs CUPTI's headers at build time")


def play(workspace, case, **variables):
    result = workspace.trace(PRETEND, case, **({"GPUTRACE_CUPTI": CUPTI} | variables))
    report = workspace.report()
    return result, report, report["ranks"][0]


def complaints(result):
    return [line for line in result.stderr.splitlines() if "CUDA is not traced" in line]


def test_bad_records_are_counted_and_told(workspace):
    result, report, rank = play(workspace, "bad-records")
    solve = by_name(rank["kernels"])["solve"]
    assert (solve["calls"], solve["time_s"]) == (10 + 3, approx(10 * 0.002))
    counts = [rank["gpu"][f"{kind}_records"] for kind in ("dropped", "untimed", "orphan")]
    assert counts == [4, 3, 3]
    told = " ".join(result.stderr.split())
    assert "CUPTI lost 4 records, and gave 3 with no times" in told
    assert any("in no phase: 3 records" in note for note in report["notes"])


def test_work_keeps_its_phase_when_correlation_ids_wrap(workspace):
    _, report, rank = play(workspace, "wrapped-ids")
    assert phases(rank)["loop"]["time_s"]["gpu_compute"] == approx(20 * 0.002)
    assert (rank["gpu"]["wrapped_ids"], rank["gpu"]["orphan_records"]) == (1, 0)
    assert any("wrapped round 1 time" in note for note in report["notes"])


def test_ten_million_records_are_all_counted_in_flat_memory(workspace):
    result, _, rank = play(workspace, "ten-million", GPUTRACE_MODE="profile", STAND_IN_API=130001)
    peak = printed_values(result.stdout)
    assert [kernel["calls"] for kernel in rank["kernels"]] == [10_000_000]
    assert rank["gpu"]["orphan_records"] == 0
    # Seven million kernels lie between the two readings.
    assert peak["round10"] - peak["round3"] < 7_000_000
    # Nearly all of them are in graphs, for which CUPTI keeps nothing.
    assert "leak" not in result.stderr


@pytest.mark.parametrize(("api", "lines"), [(28, 0), (130001, 1), (130301, 1), (130400, 0)])
def test_a_cupti_that_leaks_is_named_once_in_a_long_run(workspace, api, lines):
    result, _, _ = play(workspace, "many-launches", GPUTRACE_MODE="profile", STAND_IN_API=api)
    told = [line for line in result.stderr.splitlines() if "leak" in line]
    assert ["128 MB" in line and "GPUTRACE_CUPTI" in line for line in told] == [True] * lines


def test_the_largest_shape_is_kept_whole(workspace):
    (kernel,) = play(workspace, "wrapped-ids", GPUTRACE_MODE="profile")[2]["kernels"]
    shape = [kernel[key] for key in ("grid", "block", "registers", "shared_bytes")]
    assert shape == [[70000, 65535, 3], [1024, 1, 1], 255, 200100]


def test_several_gpus_to_a_rank(workspace):
    _, report, rank = play(workspace, "two-gpus")
    # The first 3 MiB went with their context.
    assert [(gpu["uuid"][:8], gpu["peak_bytes"], gpu["compute_s"]) for gpu in rank["devices"]] == [
        ("GPU-1111", 3 * MIB, approx(0.1)),
        ("GPU-2222", 5 * MIB, approx(0.05)),
    ]
    assert rank["time_s"]["gpu_compute"] == approx(0.1)
    efficiency = report["efficiency"]
    assert (efficiency["gpu_balance"], efficiency["gpu_transfer"]) == (approx(0.75), 1)
    assert efficiency["gpu_orchestration"] == approx(0.1 / rank["wall_s"], rel=1e-4)
    assert len(rank["visible_devices"]) == 4
    assert "2 of the job's 4 GPUs" in by_name(report["findings"], "id")["gpu-idle"]["text"]


def test_gpus_that_slurm_gave_but_hides_from_the_rank_are_idle_too(workspace):
    findings = by_name(play(workspace, "wrapped-ids", SLURM_GPUS_ON_NODE=4)[1]["findings"], "id")
    assert "3 of the job's 4 GPUs" in findings["gpu-idle"]["text"]
    assert "gpu-idle" not in by_name(play(workspace, "wrapped-ids")[1]["findings"], "id")


def test_a_migration_is_transfer_in_the_phase_that_it_holds_up(workspace):
    _, _, rank = play(workspace, "migrations")
    stalled, reading = (phases(rank)[name]["time_s"] for name in ("stalled", "reading"))
    assert (stalled["gpu_compute"], stalled["transfer"]) == (approx(0.09), approx(0.01))
    assert (rank["hidden_transfer_s"], reading["transfer"]) == (
        approx(0.01),
        approx(0.005, abs=1e-5),
    )
    assert {row["kind"]: row["bytes"] for row in rank["migrations"]} == {"HtoD": MIB, "DtoH": 4096}
    assert (rank["copies"], rank["gpu"]["gpu_faults"]) == ([], 7)


def test_only_unchanged_uploads_are_repeats_and_looking_never_faults(workspace):
    _, report, rank = play(workspace, "uploads")
    repeated = by_name(report["findings"], "id")["repeated-transfer"]
    assert repeated["text"].startswith("10 uploads of 1.05 MB")
    assert repeated["phase"][-1] == "upload"
    errors = [(error["code"], error["count"], error["call"]) for error in rank["gpu"]["errors"]]
    assert errors == [(1, 2, "cuMemcpyHtoD")]


@pytest.mark.parametrize(("case", "kernels"), [("profiler-first", 0), ("profiler-later", 1)])
def test_the_programs_own_profiler_gets_cupti(workspace, case, kernels):
    result, _, rank = play(workspace, case)
    assert printed_values(result.stdout) == {"refused": 0}
    (line,) = complaints(result)
    assert "another profiler or a debugger has CUDA" in line
    assert sum(kernel["calls"] for kernel in rank["kernels"]) == kernels


def test_the_time_after_a_failed_cuinit_is_the_hosts(workspace):
    _, _, rank = play(workspace, "no-device")
    assert rank["time_s"]["host_compute"] > 0.4
    assert rank["last_call"] is None


def install_cupti(folder, name="libcupti.so.12"):
    folder.mkdir(parents=True)
    shutil.copy(CUPTI, folder / name)
    return folder / name


@pytest.mark.parametrize(
    ("variable", "layout"),
    [
        ("CUDA_HOME", "extras/CUPTI/lib64"),
        ("CUDA_HOME", "targets/x86_64-linux/lib"),
        ("NVHPC_ROOT", "cuda/12.4/extras/CUPTI/lib64"),
        ("VIRTUAL_ENV", "lib/python3.11/site-packages/nvidia/cuda_cupti/lib"),
        ("GPUTRACE_CUPTI", "lib64"),
    ],
)
def test_cupti_is_found_in_each_layout(workspace, variable, layout):
    pretend = install_program(workspace)
    cupti = install_cupti(workspace.path / "root" / layout)
    workspace.trace(pretend, "wrapped-ids", **{variable: workspace.path / "root"})
    assert workspace.only_rank()["gpu"]["cupti"] == str(cupti)


def install_program(workspace):
    """A copy with no CUPTI on the loader's path."""
    for name in ("pretend_gpu", "libcuda.so.1"):
        shutil.copy(program(f"stand_in/{name}"), workspace.path)
    return workspace.path / "pretend_gpu"


@pytest.mark.parametrize(
    ("neighbour", "layout"),
    [
        ("compilers/lib/libacchost.so", "cuda/12.4/extras/CUPTI/lib64"),
        ("nvidia/cuda_runtime/lib/libcudart.so.12", "nvidia/cuda_cupti/lib"),
    ],
)
def test_cupti_is_found_beside_the_programs_cuda(workspace, plugins, neighbour, layout):
    library = workspace.path / "root" / neighbour
    library.parent.mkdir(parents=True)
    shutil.copy(plugins[0], library)
    cupti = install_cupti(workspace.path / "root" / layout)
    workspace.trace(
        install_program(workspace), "wrapped-ids", LD_PRELOAD=f"libgputrace.so {library}"
    )
    assert workspace.only_rank()["gpu"]["cupti"] == str(cupti)


@pytest.mark.parametrize(
    ("name", "variables", "words"),
    [
        ("libcupti.so.13", {}, "too new for this driver; set GPUTRACE_CUPTI"),
        ("libcupti.so.11.4", {}, "too old; set GPUTRACE_CUPTI"),
        ("libcupti.so.12", {"STAND_IN_API": 15}, "too old; set GPUTRACE_CUPTI"),
        ("something-else", {}, "holds no libcupti.so"),
    ],
)
def test_a_cupti_that_will_not_do_gets_one_line(workspace, name, variables, words):
    folder = install_cupti(workspace.path / "toolkit", name).parent
    command = mpirun(2, PRETEND, "wrapped-ids")
    (line,) = complaints(workspace.trace(*command, GPUTRACE_CUPTI=folder, **variables))
    assert words in line
    assert workspace.report()["ranks_traced"] == 2


def test_nsight_compute_is_not_offered_the_library(workspace):
    shutil.copy(shutil.which("env"), workspace.path / "ncu")
    assert "CUDA_INJECTION64_PATH" not in workspace.trace(*mpirun(1, "./ncu")).stdout


def test_nor_is_a_program_that_nsight_compute_has_started(workspace, plugins):
    tool = shutil.copy(plugins[0], workspace.path / "libcuda-injection.so")
    shutil.copy(shutil.which("env"), workspace.path / "solver")
    result = workspace.trace_serial("./solver", LD_PRELOAD=tool)
    assert "CUDA_INJECTION64_PATH" not in result.stdout
    assert "Nsight Compute has CUDA" in complaints(result)[0]


def test_doctor_lists_the_gpus_and_the_cupti(workspace):
    lines = workspace.gputrace("doctor", LD_LIBRARY_PATH=CUPTI.parent).stdout
    assert "for CUDA 12.4" in lines
    assert "2 x Made-up GPU" in lines
    assert "libcupti.so.12" in lines
