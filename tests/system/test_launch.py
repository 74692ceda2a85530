"""Which processes are ranks, who prints the summary, and that the program is left as it was."""

import re
import shutil
import signal

import pytest
from harness import (
    FORTRAN_MODULE,
    GPUTRACE,
    LIBRARY,
    compile_program,
    mpirun,
    phases,
    printed_values,
    program,
    summaries,
)

JOB = program("job")
SERIAL = program("serial")


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("status", [0, 3])
def test_usage_line_adds_one_summary_and_changes_nothing_else(workspace, status):
    result = workspace.trace(*mpirun(2, JOB, "exit", status), status=status)
    assert result.stdout == "result 42\n"
    (title,) = summaries(result.stderr)
    assert title.startswith("gputrace: job, 2 ranks on 1 node")
    (run,) = workspace.runs()
    saved = (run / "summary.txt").read_text()
    assert saved.startswith(title) and result.stderr.endswith(saved)
    assert workspace.gputrace("report", "--brief").stdout == saved
    if status == 0:
        assert result.stderr == saved


@pytest.mark.parametrize("command", [(JOB, "exit", 0), (SERIAL, "exit", 0)], ids=["mpi", "serial"])
@pytest.mark.parametrize(
    "launch",
    [
        ("env", f"LD_PRELOAD={LIBRARY}", *mpirun(3)),
        (*mpirun(3), "-x", f"LD_PRELOAD={LIBRARY}"),
        (GPUTRACE, "run", "--", *mpirun(3)),
    ],
    ids=["launcher", "ranks-only", "gputrace-run"],
)
def test_each_way_to_launch_gives_one_run_of_all_ranks(workspace, launch, command):
    result = workspace.run(*launch, *command)
    assert len(summaries(result.stderr)) == len(workspace.runs()) == 1
    assert ", 3 ranks on" in result.stderr
    ranks = workspace.report()["ranks"]
    assert [(rank["rank"], rank["complete"]) for rank in ranks] == [(n, True) for n in range(3)]


def test_gputrace_run_traces_a_serial_program_and_keeps_its_status(workspace):
    result = workspace.trace_serial(SERIAL, "exit", 5, status=5)
    assert result.stdout == "result 42\n"
    assert len(summaries(result.stderr)) == 1
    assert workspace.only_rank()["program"] == "serial"


@pytest.mark.parametrize("body", ['exec "$@"', 'date >/dev/null; "$@"; true'])
@pytest.mark.parametrize("command", [(JOB, "exit", 0), (SERIAL, "exit", 0)], ids=["mpi", "serial"])
def test_a_wrapper_script_is_not_the_rank(workspace, body, command):
    wrapper = write_script(workspace.path / "wrapper.sh", body)
    result = workspace.trace(*mpirun(2, wrapper, *command))
    assert len(summaries(result.stderr)) == 1
    assert [rank["program"] for rank in workspace.report()["ranks"]] == [command[0].name] * 2


def test_a_wrapper_program_gives_way_to_the_solver_that_it_starts(workspace):
    result = workspace.trace(*mpirun(2, SERIAL, "children", f"{JOB} exit 0"))
    assert len(summaries(result.stderr)) == 1
    assert [rank["program"] for rank in workspace.report()["ranks"]] == ["job"] * 2


def test_a_wrapper_outside_the_system_folders_hands_over_at_exec(workspace):
    wrapper = shutil.copy(shutil.which("env"), workspace.path)
    result = workspace.trace(*mpirun(2, wrapper, wrapper, SERIAL, "sleep", 0.3))
    assert len(summaries(result.stderr)) == 1
    assert "!" not in result.stderr
    assert [rank["program"] for rank in workspace.report()["ranks"]] == ["serial"] * 2


def test_of_programs_run_in_turn_the_longest_is_reported(workspace):
    for name in ("prep", "solver", "post"):
        shutil.copy(SERIAL, workspace.path / name)
    script = "./prep sleep 0; ./solver sleep 0.5; ./post sleep 0"
    result = workspace.trace(*mpirun(2, "sh", "-c", script))
    assert len(summaries(result.stderr)) == 1
    assert [rank["program"] for rank in workspace.report()["ranks"]] == ["solver"] * 2


def test_a_fortran_program_is_a_rank_with_no_launcher(workspace):
    solver = compile_program(workspace.path / "solver", "marks.f90", FORTRAN_MODULE)
    assert len(summaries(workspace.trace(solver).stderr)) == 1
    assert workspace.only_rank()["program"] == "solver"


def test_children_leave_the_parents_run_alone(workspace):
    result = workspace.trace_serial(SERIAL, "children", f"{SERIAL} exit 9 >/dev/null")
    assert printed_values(result.stdout) == {"forked": 7, "system": 9}
    assert len(summaries(result.stderr)) == 1
    (run,) = workspace.runs()
    assert len(list(run.glob("*.totals"))) == 1
    marked = phases(workspace.only_rank())
    assert {name: phase["calls"] for name, phase in marked.items()} == {"parent": 40000}


def test_errno_is_never_changed(workspace):
    result = workspace.trace_serial(SERIAL, "errno", GPUTRACE_SAMPLE_HZ=10000)
    assert printed_values(result.stdout) == {"changes": 0, "at_start": 0}


@pytest.mark.parametrize("rate", [250, 0])
def test_the_process_ends_with_its_last_thread_after_pthread_exit_in_main(workspace, rate):
    result = workspace.trace_serial(SERIAL, "pthread-exit", GPUTRACE_SAMPLE_HZ=rate)
    assert result.stdout == "finished 1\n"
    assert len(summaries(result.stderr)) == 1
    rank = workspace.only_rank()
    assert rank["complete"] and phases(rank)["late"]["calls"] == 1


def test_a_killed_process_leaves_all_but_its_last_half_second(workspace):
    workspace.trace_serial(SERIAL, "killed", status=-signal.SIGKILL)
    rank = workspace.only_rank()
    assert not rank["complete"]
    assert phases(rank)["before"]["calls"] == 20000
    assert phases(rank)["last"]["elapsed_s"] >= 1 - 0.5
    assert "no normal exit" in workspace.gputrace("report", "--brief").stdout


def test_a_summary_that_nobody_reads_does_not_change_the_status(workspace):
    workspace.trace_serial(SERIAL, "broken-stderr", status=0)
    assert (workspace.runs()[0] / "summary.txt").exists()


def test_the_run_stays_where_it_began_when_the_program_changes_folder(workspace):
    (workspace.path / "elsewhere").mkdir()
    result = workspace.trace_serial(SERIAL, "chdir", "elsewhere")
    assert len(summaries(result.stderr)) == 1
    assert phases(workspace.only_rank())["moved"]["calls"] == 20000
    assert not any((workspace.path / "elsewhere").iterdir())


def test_without_the_reporter_one_line_gives_the_command(workspace):
    alone = workspace.path / "a" / "b" / "lib"
    alone.mkdir(parents=True)
    library = shutil.copy(LIBRARY, alone)
    result = workspace.trace(*mpirun(1, SERIAL, "exit", 0), LD_PRELOAD=library)
    (line,) = result.stderr.splitlines()
    assert line.endswith(f"gputrace report {workspace.runs()[0]}")


@pytest.mark.parametrize(
    "command",
    [
        ("sh", "-c", "ls /proc/$$/fd; grep -e Threads -e SigCgt /proc/$$/status"),
        ("bash", "-c", "ls /proc/$$/task | wc -l; env | grep -c -e GPUTRACE -e INJECTION; true"),
        ("grep", "-e", "Threads", "-e", "SigCgt", "/proc/self/status"),
        ("ls", "/proc/self/fd"),
        (SERIAL, "exit", 0),
    ],
    ids=["sh", "bash", "grep", "ls", "not-launched"],
)
def test_other_processes_get_no_file_thread_handler_or_output(workspace, command):
    result = workspace.trace(*command)
    assert (result.stdout, result.stderr) == (workspace.run(*command).stdout, "")
    assert not any(workspace.path.iterdir())


def test_a_launch_with_no_rank_leaves_nothing(workspace):
    result = workspace.trace(*mpirun(2, "hostname"), GPUTRACE_DIR="deep/runs")
    assert len(result.stdout.splitlines()) == 2 and result.stderr == ""
    assert not any(workspace.path.iterdir())


def test_the_library_needs_only_libc(workspace):
    dynamic = workspace.run("readelf", "--dynamic", LIBRARY).stdout
    needed = re.findall(r"NEEDED.*\[(.*)\]", dynamic)
    assert "libc.so.6" in needed
    assert [name for name in needed if not re.match(r"(lib(c|dl|rt|pthread)\.so|ld-)", name)] == []


def test_the_library_exports_only_its_hooks(workspace):
    hooks = r"p?mpi_\w+|kokkosp_\w+|gputrace_hook_\w+|InitializeInjection\w*"
    hooks += "|cuptiSubscribe(_v2)?|cuptiActivityRegister(Timestamp)?Callbacks?"
    hooks += r"|dlclose|pthread_create|pthread_sigmask|sigprocmask|sigaction|signal|_exit|f?exec\w+"
    table = workspace.run("nm", "--dynamic", "--defined-only", LIBRARY).stdout
    names = [line.split()[-1] for line in table.splitlines()]
    assert "MPI_Send" in names
    assert [name for name in names if not re.fullmatch(hooks, name, re.IGNORECASE)] == []


@pytest.mark.parametrize("case", ["exit-in-malloc", "exit-in-marks"])
def test_exit_from_a_signal_handler_does_not_hang(workspace, case):
    for _ in range(2 if case == "exit-in-malloc" else 8):
        process = workspace.start(GPUTRACE, "run", "--", SERIAL, case)
        assert len(summaries(workspace.finish(process, status=3, timeout=20).stderr)) == 1
        # The fold thread may need the interrupted malloc's lock too, and is then left behind.
        assert case == "exit-in-malloc" or workspace.only_rank()["complete"]


def test_closing_a_library_under_the_loaders_lock_does_not_hang(workspace):
    process = workspace.start(GPUTRACE, "run", "--", SERIAL, "inspect-libraries")
    assert len(summaries(workspace.finish(process, timeout=20).stderr)) == 1


def test_the_summary_stays_out_of_a_file_that_took_the_place_of_standard_error(workspace):
    workspace.trace_serial(SERIAL, "reuse-stderr", "results")
    assert (workspace.path / "results").read_text() == "result 42\n"
    assert (workspace.runs()[0] / "summary.txt").exists()


def test_no_sample_is_left_pending_for_a_thread_that_blocks_signals(workspace):
    workspace.trace_serial(SERIAL, "block-signals")
    assert workspace.report()["hot_lines"], "sampling did not resume"


def test_run_says_why_an_interpreter_of_the_systems_was_not_traced(workspace):
    result = workspace.gputrace("run", "--", "/usr/bin/python3", "-c", "pass")
    assert "only once it initialises MPI or CUDA" in result.stderr
    assert workspace.runs() == []


def test_the_report_says_when_another_tool_has_cuda(workspace):
    result = workspace.trace(program("serial_fortran"), CUDA_INJECTION64_PATH="/opt/tool/inject.so")
    assert result.stderr.count("CUDA is not traced") == 1
    assert any("CUDA_INJECTION64_PATH" in note for note in workspace.report()["notes"])
