"""These need a real GPU, and skip without one."""

import signal
import time

from exported import Trace
from harness import BUILD, by_name, mpirun, phases, printed_values
from pytest import approx

MIB = 1 << 20


def only_rank(workspace):
    (rank,) = workspace.report()["ranks"]
    return rank


def test_kernels_copies_and_memory_are_counted_exactly(workspace, gpu):
    result = workspace.trace(gpu, "counts")
    assert printed_values(result.stdout) == {"result": 5000, "refused": 1}
    report = workspace.report()
    (rank,) = report["ranks"]
    assert [(k["name"], k["calls"], k["unfinished"]) for k in rank["kernels"]] == [
        ("increment<int>", 5000, 0)
    ]
    assert {c["kind"]: (c["calls"], c["bytes"]) for c in rank["copies"]} == {
        "HtoD": (7, 7 * MIB),
        "DtoD": (3, 3000),
        "DtoH": (1, 4),
    }
    assert [(m["calls"], m["bytes"]) for m in rank["memsets"]] == [(1, 4096)]
    # 8 and 4 MiB at once; the last 2 MiB come after the 8 are freed.
    assert [device["peak_bytes"] for device in rank["devices"]] == [12 * MIB]
    assert rank["devices"][0]["uuid"] in workspace.run("nvidia-smi", "-L").stdout
    assert "counts" in {phase["path"][-1] for phase in rank["phases"] if phase["path"]}
    assert report["notes"] == []


def test_work_belongs_to_the_phase_that_launched_it_and_a_copy_under_it_is_hidden(workspace, gpu):
    workspace.trace(gpu, "overlap")
    rank = only_rank(workspace)
    marked = phases(rank)
    assert marked["launch"]["time_s"]["gpu_compute"] == approx(0.7, rel=0.02)
    assert marked["await"]["time_s"]["gpu_compute"] == 0
    assert marked["await"]["elapsed_s"] > 0.5
    assert rank["time_s"]["transfer"] == 0
    assert rank["hidden_transfer_s"] == approx(rank["copies"][0]["time_s"])
    assert rank["estimated_s"] == 0


def test_a_graph_counts_its_replays_and_not_its_capture(workspace, gpu):
    workspace.trace(gpu, "graph")
    report = workspace.report()
    (rank,) = report["ranks"]
    assert {k["name"]: k["calls"] for k in rank["kernels"]} == {
        "increment<double>": 2 * 400,
        "spin": 400,
    }
    assert phases(rank)["replay"]["time_s"]["gpu_compute"] == approx(400 * 0.002, rel=0.05)
    assert report["notes"] == []


def test_launches_from_other_threads_are_all_seen(workspace, gpu):
    result = workspace.trace(gpu, "threads")
    rank = only_rank(workspace)
    assert by_name(rank["kernels"])["increment<int>"]["calls"] == 4 * 20000
    assert phases(rank)["worker"]["time_s"]["gpu_compute"] == rank["time_s"]["gpu_compute"] > 0
    assert "under a tenth" in " ".join(result.stderr.split())


def test_start_up_ends_when_cuinit_does(workspace, gpu):
    init_s = printed_values(workspace.trace(gpu, "idle").stdout)["init"]
    rank = only_rank(workspace)
    assert rank["time_s"]["startup"] == approx(init_s, abs=0.1)
    assert rank["host_blocked_s"] == approx(2, abs=0.3)


def test_a_rank_killed_during_a_kernel_names_it(workspace, gpu):
    workspace.trace(gpu, "killed", status=-signal.SIGALRM)
    rank = only_rank(workspace)
    kernels = by_name(rank["kernels"])
    assert kernels["increment<int>"]["calls"] == 1000
    assert (kernels["spin"]["calls"], kernels["spin"]["unfinished"]) == (0, 1)
    assert (rank["complete"], rank["last_call"]) == (False, "cuCtxSynchronize")
    assert 1.4 < rank["time_s"]["gpu_compute"] < 2.1
    assert rank["estimated_s"] > 1.4


def test_the_timeline_puts_known_intervals_within_a_column(workspace, gpu):
    ends = printed_values(workspace.trace(*mpirun(2, gpu, "intervals")).stdout)
    # The last 1.8 s before MPI_Finalize are the measured ones.
    rank = workspace.report()["ranks"][0]
    finalize_s = by_name(rank["mpi"])["MPI_Finalize"]["time_s"]
    end_s = rank["start_s"] + rank["wall_s"]
    lines = workspace.gputrace("timeline", "--width", 132).stdout.splitlines()
    strips = [line[12:] for line in lines if line.startswith("  rank ")]
    column_s = workspace.report()["to_s"] / 120
    start = strips[0].index("G")
    kernel_end = start + ends["kernel"] / column_s
    copy_end = start + ends["copy"] / column_s
    assert start * column_s < end_s - finalize_s - 1.8 + column_s
    assert strips[0].rindex("G") + 1 == approx(kernel_end, abs=1)
    assert strips[0].index("T") == approx(kernel_end, abs=1)
    assert strips[0].rindex("T") + 1 == approx(copy_end, abs=1)
    assert set(strips[1][start + 1 : int(copy_end) - 1]) == {"c"}
    assert strips[1].index("h", start + 1) == approx(copy_end, abs=1)


def test_the_example_gives_the_same_answer_traced(workspace, gpu):
    command = mpirun(1, BUILD / "examples" / "aquifer-unmarked", "--no-timers")
    traced = workspace.trace(*command)
    assert "1 on a GPU" in traced.stdout
    assert "check passed" in traced.stdout
    launching = [p for p in only_rank(workspace)["phases"] if p["time_s"]["gpu_compute"] > 0]
    assert any("solve_heads" in phase["path"] for phase in launching)


def test_a_program_that_finds_no_gpu_computes_on_the_host(workspace, gpu):
    command = mpirun(1, BUILD / "examples" / "aquifer", 64, 64, 32, 20)
    assert "1 on the host" in workspace.trace(*command, CUDA_VISIBLE_DEVICES="").stdout
    step = phases(only_rank(workspace))["step"]
    assert step["time_s"]["host_compute"] == approx(step["elapsed_s"], rel=0.05)


def test_ten_million_kernels_are_all_counted_in_flat_memory(workspace, gpu):
    printed = printed_values(workspace.trace(gpu, "ten-million", GPUTRACE_MODE="profile").stdout)
    rank = only_rank(workspace)
    assert [kernel["calls"] for kernel in rank["kernels"]] == [printed["result"]] == [10_000_000]
    assert (rank["gpu"]["dropped_records"], rank["gpu"]["orphan_records"]) == (0, 0)
    # Some releases of CUPTI leak by themselves, so the same one runs alone as the floor.
    alone = workspace.run(
        gpu,
        "ten-million",
        CUDA_INJECTION64_PATH=BUILD / "tests" / "bench" / "libbare-cupti.so",
        LD_PRELOAD=rank["gpu"]["cupti"],
    )
    grown = [run["late"] - run["early"] for run in (printed, printed_values(alone.stdout))]
    print("bytes grown under gputrace and under bare CUPTI:", grown)
    # Seven million kernels lie between the two readings.
    assert grown[0] - max(grown[1], 0) < 7_000_000


def test_a_kill_amid_short_kernels_loses_under_half_a_second(workspace, gpu):
    process = workspace.start(gpu, "endless", LD_PRELOAD="libgputrace.so")
    log = [process.stdout.readline().split()]
    while float(log[-1][1]) < float(log[0][1]) + 1.3:
        log.append(process.stdout.readline().split())
    process.kill()
    killed_at = time.monotonic()
    workspace.finish(process, status=-signal.SIGKILL)
    due = max(int(done) for done, at in log if float(at) < killed_at - 0.5)
    assert by_name(only_rank(workspace)["kernels"])["increment<int>"]["calls"] >= due > 0


def test_looking_at_an_upload_neither_faults_nor_migrates_it(workspace, gpu):
    assert printed_values(workspace.trace(gpu, "awkward-uploads").stdout) == {"refused": 1}
    # Reading 16 spans of the 1 MiB would bring back most of it.
    moved = by_name(only_rank(workspace)["migrations"], "kind")
    assert moved.get("DtoH", {"bytes": 0})["bytes"] <= 64 * 1024


def test_cuda_profiler_start_and_stop_choose_the_timeline(workspace, gpu):
    workspace.trace(gpu, "window", GPUTRACE_WINDOW="api")
    assert [kernel["calls"] for kernel in only_rank(workspace)["kernels"]] == [1000]
    assert len(Trace(workspace).of("kernel")) == 30
