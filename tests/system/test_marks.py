"""Phases that a program marks: gputrace.h, its Fortran module, NVTX and Kokkos."""

import pytest
from harness import FORTRAN_MODULE, compile_program, phases, printed_values, program, total
from pytest import approx

MARKS = program("marks")
MAX_DEPTH = 64


@pytest.fixture(scope="module")
def nvtx():
    if not program("nvtx_ranges").exists():
        pytest.skip("needs the NVTX 3 headers at build time")
    return program("nvtx_ranges")


def calls(workspace):
    return {path: phase["calls"] for path, phase in phases(workspace.only_rank()).items()}


def assert_elapsed_as_printed(workspace, result):
    marked = phases(workspace.only_rank())
    printed = printed_values(result.stdout)
    assert printed
    assert {path: marked[path]["elapsed_s"] for path in printed} == approx(printed, rel=0.02)


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("linking", [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie")], ids=" ".join)
def test_the_header_works_with_and_without_the_library(workspace, language, linking):
    strict = ("-Wall", "-Wextra", "-Wpedantic", "-Werror", "-x", language)
    binary = compile_program(workspace.path / "marks", "marks.c", *strict, *linking)
    assert workspace.run(binary, "script", "a", "-").stderr == ""
    assert_elapsed_as_printed(workspace, workspace.trace_serial(binary, "nest"))
    assert calls(workspace) == {"setup": 1, "solve": 1, "solve/cg": 3}
    solve = phases(workspace.only_rank())["solve"]
    assert total(solve) == approx(solve["elapsed_s"], rel=0.001)


def test_the_fortran_module_works_with_and_without_the_library(workspace):
    binary = compile_program(workspace.path / "marks", "marks.f90", FORTRAN_MODULE)
    assert list(printed_values(workspace.run(binary).stdout)) == ["solve"]
    assert_elapsed_as_printed(workspace, workspace.trace(binary))
    assert calls(workspace) == {"setup": 1, "solve": 1, "solve/step": 3}


def each(pattern, numbers):
    return [word for number in numbers for word in (pattern.format(number), "-")]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (["-", "-", "a", "-", "-", "b", "c", "-", "-", "-"], {"a": 1, "b": 1, "b/c": 1}),
        (["a", "a", "-", "-", "a", "-"], {"a": 2, "a/a": 1}),
        (["", "-", "NULL", "-"], {"(unnamed)": 2}),
        (each("step {}", range(17, 19)), {"step": 2}),
        (each("step_{}", range(100)), {"step": 100}),
        (each("step{}", range(10000)), {"step": 10000}),
        (each("level{}", [1, 2] * 20), {"level1": 20, "level2": 20}),
        (
            [word for n in range(20) for word in (f"step_{n}", "level1", "-", "level2", "-", "-")],
            {"step": 20, "step/level1": 20, "step/level2": 20},
        ),
    ],
    ids=["stray", "recursive", "unnamed", "spaced", "joined", "many", "levels", "levels-in-steps"],
)
def test_begins_and_ends_make_a_tree(workspace, script, expected):
    workspace.trace_serial(MARKS, "script", *script)
    assert calls(workspace) == expected


def test_a_phase_left_open_lasts_until_the_exit(workspace):
    printed = printed_values(workspace.trace_serial(MARKS, "unclosed").stdout)
    rank = workspace.only_rank()
    assert printed["open"] <= phases(rank)["open"]["elapsed_s"] <= rank["wall_s"]


def test_phases_nested_too_deep_count_in_their_parent_and_are_owned_up_to(workspace):
    result = workspace.trace_serial(MARKS, "script", *["a"] * 100, *["-"] * 99, "b", "-", "-", "c")
    nested = {"/".join("a" * depth): 1 for depth in range(1, MAX_DEPTH + 1)}
    assert calls(workspace) == nested | {"a/b": 1, "c": 1}
    assert "count in their parents" in " ".join(result.stderr.split())


def test_too_many_names_count_in_their_parent_and_are_owned_up_to(workspace):
    result = workspace.trace_serial(MARKS, "script", "all", *each("{} done", range(6000)), "-")
    counted = calls(workspace)
    assert counted["all"] == 1 and 1000 < len(counted) < 6000
    assert "count in their parents" in " ".join(result.stderr.split())


def test_each_thread_has_its_own_phases(workspace):
    assert_elapsed_as_printed(workspace, workspace.trace_serial(MARKS, "threads"))
    assert calls(workspace) == {"join": 1, "task": 4 * 5000, "rest": 4, "abandoned": 4}


def test_every_form_of_nvtx_range_is_a_phase(workspace, nvtx):
    result = workspace.trace_serial(nvtx, "forms")
    depths = {"outer": 0, "inner": 1, "inner_popped": 1, "outer_popped": 0}
    assert printed_values(result.stdout) == depths | {"stray_is_negative": 1}
    events = dict.fromkeys(["event", "wide event", "registered", "wide registered"], 4)
    assert calls(workspace) == events | {"plain": 2, "plain/wide": 1, "\u00e9\u6c34\U0001f30a": 1}


def elapsed_by_name(workspace):
    """A range that outlives its parent goes on under another, so its parts are added up."""
    sums = {}
    for phase in workspace.only_rank()["phases"]:
        sums[phase["path"][-1]] = sums.get(phase["path"][-1], 0) + phase["elapsed_s"]
    return sums


@pytest.mark.parametrize("case", [("overlap",), ("handover",), ("handover", "next")], ids=" ".join)
def test_nvtx_ranges_may_overlap_and_end_on_another_thread(workspace, nvtx, case):
    printed = printed_values(workspace.trace_serial(nvtx, *case).stdout)
    elapsed = elapsed_by_name(workspace)
    assert len(printed) == 2
    assert {name: elapsed[name] for name in printed} == approx(printed, rel=0.05)


def test_more_nvtx_ranges_in_flight_than_can_nest_all_end(workspace, nvtx):
    workspace.trace_serial(nvtx, "in-flight")
    assert calls(workspace)["after"] == 1


@pytest.mark.parametrize("domain", ["NCCL", "CCCL", "cuBLAS"])
def test_a_librarys_ranges_leave_automatic_phases_on(workspace, nvtx, domain):
    workspace.trace_serial(nvtx, "library", domain)
    paths = list(phases(workspace.only_rank()))
    assert any(path.endswith("use_library/exchange") for path in paths)
    assert not any("nccl" in path for path in paths)


def test_kokkos_regions_and_labels_are_phases_and_add_no_fences(workspace):
    assert printed_values(workspace.trace_serial(program("kokkos_host")).stdout) == {"fences": 0}
    assert calls(workspace) == {
        "solve": 1,
        "solve/axpy": 3,
        "solve/dot": 3,
        "solve/main::{lambda(int)#2}": 1,
    }
