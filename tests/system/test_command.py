"""The gputrace command: its usage, its choice of run, and what it draws."""

import contextlib
import os
import pty
import re
import subprocess
import unicodedata

import pytest
from harness import (
    GPUTRACE,
    Workspace,
    by_name,
    clean_environment,
    mpirun,
    phases,
    printed_values,
    program,
    summaries,
    total,
)
from pytest import approx

JOB = program("job")
SERIAL = program("serial")
HOSTILE_NAMES = [
    "say \"hi\" \\ 'there'",
    "\033[2J\033]0;title\007red",
    "two\nlines\r\tand a tab",
    "%s%n%999d",
    "\u6c34" * 70,
    "\u202eright to left\u009b",
    "x" * 250,
]
INVALID_UTF8 = os.fsdecode(b"bad \xff\xc3 \xed\xa0\x80 \xf4\x90\x80\x80 end")


@pytest.fixture(scope="module")
def turns(tmp_path_factory):
    """Rank 0 works while rank 1 waits, then the reverse. Gives the workspace and their times."""
    workspace = Workspace(tmp_path_factory.mktemp("turns"))
    return workspace, printed_values(workspace.trace(*mpirun(2, JOB, "turns")).stdout)


def columns(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)


def assert_is_plain_text(text):
    for line in text.split("\n"):
        assert line.isprintable() and "\ufffd" not in line, repr(line)


def assert_fits_one_screen(text):
    assert_is_plain_text(text)
    assert len(text.splitlines()) <= 40
    assert max(map(columns, text.splitlines())) <= 80, text


@pytest.mark.parametrize("command", [(), ("run",), ("report",), ("timeline",)])
def test_help_and_version(workspace, command):
    help_text = workspace.gputrace(*command, "--help").stdout
    assert help_text.startswith(" ".join(("usage: gputrace", *command)))
    assert_fits_one_screen(help_text)
    version = workspace.gputrace(*command, "--version").stdout
    assert re.fullmatch(r"gputrace \d+\.\d+\.\d+\n", version)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ((), "command"),
        (("frobnicate",), "frobnicate"),
        (("run",), "command"),
        (("run", "--mode", "fast", "true"), "trace, profile or off"),
        (("report", "--frob"), "--frob"),
        (("report", "-x"), "-x"),
        (("report", "--json=yes"), "--json"),
        (("report", "--help=me"), "--help"),
        (("report", "--json", "--brief"), "--brief"),
        (("report", "--from"), "--from"),
        (("report", "--from", "soon"), "soon"),
        (("report", "--from", "-1"), "-1"),
        (("report", "--from", "2", "--to", "1"), "--to"),
        (("report", "--ranks", "3-1"), "3-1"),
        (("report", "--ranks", "0,"), "0,"),
        (("report", "one", "two"), "two"),
        (("timeline", "--width", "5"), "--width"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(workspace, arguments, named):
    result = workspace.gputrace(*arguments, status=2)
    (line,) = result.stderr.splitlines()
    assert named in line and result.stdout == ""


@pytest.mark.parametrize("command", ["report", "timeline"])
@pytest.mark.parametrize("path", ["missing", "empty", "other", "other/notes.txt", "junk"])
def test_what_is_not_a_run_is_named_with_status_1(workspace, command, path):
    for folder in ("empty", "other", "junk"):
        (workspace.path / folder).mkdir()
    (workspace.path / "other" / "notes.txt").write_text("notes")
    (workspace.path / "junk" / "rank0-1.totals").write_text("junk" * 5000)
    result = workspace.gputrace(command, path, status=1)
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"gputrace: {path}: ") and result.stdout == ""


def test_a_command_that_cannot_run_gets_a_shells_status(workspace):
    assert "./missing" in workspace.trace_serial("./missing", status=127).stderr


def test_output_that_cannot_be_written_is_status_1(turns):
    workspace, _ = turns
    result = workspace.run("sh", "-c", '"$0" report >/dev/full', GPUTRACE, status=1)
    assert "cannot write" in result.stderr


def test_the_newest_run_is_the_default_whatever_its_name_or_file_times(workspace):
    workspace.trace_serial(SERIAL, "exit", 0)
    (older,) = workspace.runs()
    workspace.trace_serial(program("marks"), "script")
    for path in (older, *older.iterdir()):
        path.touch()
    assert workspace.only_rank()["program"] == "marks"
    assert workspace.only_rank(older)["program"] == "serial"
    (workspace.path / "gputrace-runs").rename(workspace.path / "kept")
    assert "marks" in workspace.gputrace("report", GPUTRACE_DIR="kept").stdout


def test_ranks_selects_ranks(turns):
    workspace, _ = turns
    assert workspace.only_rank("--ranks", "1,5-9")["rank"] == 1
    drawn = workspace.gputrace("timeline", "--ranks", 1).stdout
    assert re.findall(r"^  rank (\d)", drawn, re.MULTILINE) == ["1"]
    assert "--ranks" in workspace.gputrace("report", "--ranks", 7, status=1).stderr


def test_from_and_to_cut_a_window(turns):
    workspace, times = turns
    middle = workspace.report()["ranks"][0]["start_s"] + (times["second0"] + times["end0"]) / 2
    window = ("--from", f"{middle - 0.1:.3f}", "--to", f"{1000 * (middle + 0.1):.0f}ms")
    waiting, working = workspace.report(*window)["ranks"]
    assert waiting["wall_s"] == approx(0.2, abs=0.002)
    assert waiting["time_s"]["communication"] == approx(0.2, abs=0.002)
    assert working["time_s"]["host_compute"] == approx(0.2, abs=0.002)
    assert list(phases(working)) == ["second"]
    assert workspace.gputrace("report", "--from", 1000, status=1).stdout == ""


def test_phase_narrows_every_table(turns):
    workspace, times = turns
    rank = workspace.report("--phase", "first")["ranks"][1]
    assert list(phases(rank)) == ["first"]
    assert {name: row["calls"] for name, row in by_name(rank["mpi"]).items()} == {
        "MPI_Allreduce": 1
    }
    assert total(rank) == approx(times["second1"] - times["first1"], rel=0.05)
    assert "'third'" in workspace.gputrace("report", "--phase", "third", status=1).stderr


def test_the_timeline_puts_compute_and_waiting_within_a_column(turns):
    workspace, times = turns
    report = workspace.report()
    drawn = workspace.gputrace("timeline").stdout
    strips = re.findall(r"^  rank \d    (.*)$", drawn, re.MULTILINE)
    column_s = report["to_s"] / max(map(len, strips))
    for rank, strip, letters in zip(report["ranks"], strips, ("hc", "ch"), strict=True):
        first, second, end, last = (
            times[f"{event}{rank['rank']}"] for event in ("first", "second", "end", "exit")
        )
        # The program's clock covers main, which lies somewhere inside the rank's life.
        earliest, latest = rank["start_s"], rank["start_s"] + rank["wall_s"] - last
        for begin, finish, letter in ((first, second, letters[0]), (second, end, letters[1])):
            inside = strip[
                int((latest + begin) / column_s) + 1 : int((earliest + finish) / column_s)
            ]
            assert set(inside) == {letter}, drawn


def output_on_a_terminal(workspace, *arguments, **variables):
    ours, theirs = pty.openpty()
    environment = clean_environment() | {"TERM": "xterm"} | variables
    with subprocess.Popen(
        arguments, cwd=workspace.path, env=environment, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        output = b""
        with contextlib.suppress(OSError):  # how a terminal tells of its end
            while part := os.read(ours, 4096):
                output += part
    os.close(ours)
    assert b"gputrace: " in output
    return output


@pytest.mark.parametrize("command", [("report",), ("timeline",), ("run", SERIAL, "exit", "0")])
def test_colour_only_on_a_terminal_and_never_under_no_color(workspace, command):
    workspace.trace_serial(SERIAL, "exit", 0)
    piped = workspace.gputrace(*command, TERM="xterm")
    assert "\033" not in piped.stdout + piped.stderr
    assert b"\033[" in output_on_a_terminal(workspace, GPUTRACE, *command)
    assert b"\033" not in output_on_a_terminal(workspace, GPUTRACE, *command, NO_COLOR="1")
    assert all("\033" not in (run / "summary.txt").read_text() for run in workspace.runs())


def test_any_name_stays_text(workspace):
    result = workspace.trace(*mpirun(1, JOB, "names", *HOSTILE_NAMES, INVALID_UTF8))
    assert_fits_one_screen(result.stderr)
    for command in (("report",), ("timeline",), ("report", "--phase", HOSTILE_NAMES[1])):
        assert_is_plain_text(workspace.gputrace(*command).stdout)
    assert workspace.gputrace("report", "--json").stdout.isascii()
    names = {phase["path"][0] for phase in workspace.only_rank()["phases"]}
    (repaired,) = names - set(HOSTILE_NAMES)
    assert names >= set(HOSTILE_NAMES)
    assert re.fullmatch("bad \ufffd+ \ufffd+ \ufffd+ end", repaired)


def test_the_summary_fits_one_screen_with_many_ranks_phases_and_notes(workspace):
    solver = workspace.path / ("\033[1m long\nname " * 9)
    solver.write_bytes(JOB.read_bytes())
    solver.chmod(0o755)
    names = [*HOSTILE_NAMES, *(f"{letter} phase of some length" for letter in "abcdefghijklmnop")]
    result = workspace.trace(
        *mpirun(12, solver, "names", *names), GPUTRACE_MAX_SIZE="2K", GPUTRACE_DIR="d" * 120
    )
    assert len(summaries(result.stderr)) == 1
    assert_fits_one_screen(result.stderr)

    (run,) = (workspace.path / ("d" * 120)).iterdir()
    for totals in sorted(run.glob("*.totals"))[::2]:
        totals.write_text("damaged")
    brief = workspace.gputrace("report", "--brief", run).stdout
    assert "6 of 12 ranks" in brief and "more notes" in brief
    assert_fits_one_screen(brief)
