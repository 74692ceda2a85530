"""Functions are named as the source spells them, from whatever the binary holds."""

import re
import shutil

import pytest
from harness import FORTRAN_MODULE, compile_program, function_times, line_of
from pytest import approx


def build(workspace, *flags):
    return compile_program(workspace.path / "solver", "host_work.c", *flags)


def hot_functions(report):
    """Those with more than a stray sample."""
    return {line["function"] for line in report["hot_lines"] if line["time_s"] > 0.02}


def paths(report):
    return {"/".join(phase["path"]) for phase in report["ranks"][0]["functions"]}


def assert_has_lines_and_inlined_frames(report):
    assert any(path.endswith("show_names/outer/inlined") for path in paths(report))
    assert hot_functions(report) == {"inlined", "cloned"}
    line = next(line for line in report["hot_lines"] if line["function"] == "inlined")
    assert line["line"] == line_of("host_work.c", "inlined line")
    assert report["notes"] == []


@pytest.mark.parametrize("linking", [("-fPIE", "-pie"), ("-fno-PIE", "-no-pie")], ids=" ".join)
def test_a_symbol_table_gives_functions_and_a_hint(workspace, linking):
    result = workspace.trace_serial(build(workspace, *linking), "names")
    report = workspace.report()
    assert hot_functions(report) == {"outer", "cloned"}
    assert "show_names/outer/cloned" in paths(report)
    assert "Compiling with -g" in result.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ("-g",),
        ("-gdwarf-4", "-fno-PIE", "-no-pie"),
        ("-g", "-gz"),
        ("-g", "-flto"),
        ("-g", "-gsplit-dwarf"),
    ],
    ids=" ".join,
)
def test_debug_information_gives_lines_and_inlined_frames(workspace, flags):
    workspace.trace_serial(build(workspace, *flags), "names")
    assert_has_lines_and_inlined_frames(workspace.report())


def test_a_separate_debug_file_is_found_by_its_link(workspace):
    solver = build(workspace, "-g")
    workspace.run("objcopy", "--only-keep-debug", solver, "solver.debug")
    workspace.run("objcopy", "--strip-all", "--add-gnu-debuglink=solver.debug", solver)
    workspace.trace_serial(solver, "names")
    assert_has_lines_and_inlined_frames(workspace.report())


def test_a_stripped_binary_shows_the_offsets_of_its_functions(workspace):
    solver = build(workspace)
    symbols = workspace.run("nm", solver).stdout
    offsets = re.findall(r"^0*(\w+) t (?:outer|cloned)\b", symbols, re.MULTILINE)
    workspace.run("strip", solver)
    workspace.trace_serial(solver, "names")
    assert len(offsets) == 2
    assert hot_functions(workspace.report()) == {f"solver+0x{offset}" for offset in offsets}


def test_libraries_opened_late_and_closed_again_keep_their_own_time(workspace, plugins):
    workspace.trace_serial(build(workspace), "plugins", *plugins)
    times = function_times(workspace.only_rank())
    assert (times["alpha"], times["omega"]) == approx((0.15, 0.15), abs=0.05)


def test_a_library_opened_by_a_relative_path_is_named_after_a_change_of_folder(workspace, plugins):
    shutil.copy(plugins[0], workspace.path)
    workspace.trace_serial(build(workspace), "plugins", f"./{plugins[0].name}", "cd")
    assert hot_functions(workspace.report()) == {"alpha"}


@pytest.mark.parametrize(("flag", "inlined"), [("-g0", "main"), ("-g", "lambda")])
def test_cpp_names_are_demangled_and_short(workspace, flag, inlined):
    workspace.trace_serial(compile_program(workspace.path / "solver", "names.cpp", flag))
    assert hot_functions(workspace.report()) == {
        inlined,
        "solver::Grid::operator()",
        "solver::smooth<double>",
        "solver::smooth<...>",
        "solver::hidden",
    }


@pytest.mark.parametrize("flags", [("-O0",), ("-O0", "-g"), ("-g",)], ids=" ".join)
def test_fortran_names_are_as_in_the_source(workspace, flags):
    workspace.trace(compile_program(workspace.path / "solver", "marks.f90", *flags, FORTRAN_MODULE))
    assert "solve/step/iterate/pcg2ap/relax" in paths(workspace.report())


def everything_reported(workspace, run):
    text = workspace.gputrace("report", run).stdout.replace(str(run), "RUN")
    return text, workspace.report(run), workspace.report("--from", 0.01, run)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_run_reads_the_same_without_its_binary_and_in_another_place(workspace, build_id):
    flags = ("-g", f"-Wl,--build-id={build_id}")
    solver = build(workspace, *flags)
    workspace.trace_serial(solver, "names")
    (run,) = workspace.runs()
    # Nothing but the job's own end has read this copy.
    moved = shutil.copytree(run, workspace.path / "moved")
    before = everything_reported(workspace, run)
    assert_has_lines_and_inlined_frames(before[1])
    build(workspace, *flags, "-DOUTER=other")
    assert everything_reported(workspace, run) == before
    solver.unlink()
    assert everything_reported(workspace, moved) == before


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_changed_binary_is_never_used(workspace, build_id):
    workspace.trace_serial(build(workspace, f"-Wl,--build-id={build_id}"), "names")
    (saved_names,) = workspace.runs()[0].glob("*symbols*")
    saved_names.unlink()
    build(workspace, f"-Wl,--build-id={build_id}", "-DOUTER=other")
    report = workspace.report()
    assert report["hot_lines"]
    assert all(line["function"].startswith("solver+0x") for line in report["hot_lines"])
    (note,) = report["notes"]
    assert "rebuilt" in note
