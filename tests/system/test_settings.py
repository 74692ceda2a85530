"""The GPUTRACE_ variables, with right and wrong values."""

import pytest
from harness import LIBRARY, by_name, mpirun, program, summaries

JOB = program("job")
SERIAL = program("serial")
PRELOADS = {
    "launcher": ("env", f"LD_PRELOAD={LIBRARY}", *mpirun(2)),
    "ranks-only": (*mpirun(2), "-x", f"LD_PRELOAD={LIBRARY}"),
}
either_preload = pytest.mark.parametrize("launch", PRELOADS.values(), ids=PRELOADS.keys())


def timelines(workspace):
    return list(workspace.runs()[-1].glob("*.timeline"))


def reductions(rank):
    row = by_name(rank["mpi"])["MPI_Allreduce"]
    return row["calls"], row["bytes_sent"]


@pytest.mark.parametrize(("mode", "files"), [("trace", 1), ("profile", 0)])
def test_both_recording_modes_keep_exact_totals(workspace, mode, files):
    result = workspace.trace(*mpirun(1, JOB, "calls", 50000), GPUTRACE_MODE=mode)
    assert len(summaries(result.stderr)) == 1
    assert len(timelines(workspace)) == files
    rank = workspace.only_rank()
    assert reductions(rank) == (50000, 50000 * 4)
    assert rank["timeline_whole"] == bool(files)
    assert "rank 0" in workspace.gputrace("timeline").stdout


def test_mode_off_leaves_no_trace(workspace):
    result = workspace.trace(*mpirun(2, JOB, "exit", 0), GPUTRACE_MODE="off")
    assert (result.stdout, result.stderr) == ("result 42\n", "")
    assert not any(workspace.path.iterdir())


@pytest.mark.parametrize(("size", "cap"), [("100K", 100 << 10), ("0", 0)])
def test_past_the_size_cap_the_timeline_stops_and_the_totals_go_on(workspace, size, cap):
    result = workspace.trace(*mpirun(1, JOB, "calls", 500000), GPUTRACE_MAX_SIZE=size)
    (timeline,) = timelines(workspace)
    assert cap / 2 <= timeline.stat().st_size <= cap
    assert reductions(workspace.only_rank()) == (500000, 500000 * 4)
    assert "GPUTRACE_MAX_SIZE" in result.stderr


def test_summary_off_prints_nothing_but_still_saves_it(workspace):
    result = workspace.trace(*mpirun(2, JOB, "exit", 0), GPUTRACE_SUMMARY="off")
    assert result.stderr == ""
    assert len(summaries((workspace.runs()[0] / "summary.txt").read_text())) == 1


def test_runs_in_one_second_get_their_own_folders(workspace):
    for _ in range(3):
        workspace.trace_serial(SERIAL, "exit", 0, GPUTRACE_DIR="my runs/today")
    assert len(list((workspace.path / "my runs" / "today").iterdir())) == 3


@pytest.mark.parametrize(
    ("launch", "variable", "value", "accepted"),
    [
        (PRELOADS["launcher"], "GPUTRACE_MODE", "fast", "trace, profile or off"),
        (PRELOADS["ranks-only"], "GPUTRACE_MODE", "a\nb\033[2J", "trace, profile or off"),
        (PRELOADS["launcher"], "GPUTRACE_SUMMARY", "maybe", "on or off"),
        (PRELOADS["ranks-only"], "GPUTRACE_MAX_SIZE", "-1G", "64M"),
        (PRELOADS["launcher"], "GPUTRACE_MAX_SIZE", "99999999999T", "64M"),
        (PRELOADS["launcher"], "GPUTRACE_SAMPLE_HZ", "10001", "0 to 10000"),
    ],
)
def test_a_wrong_value_gets_one_line_and_the_default(workspace, launch, variable, value, accepted):
    result = workspace.run(*launch, SERIAL, "exit", 0, **{variable: value})
    line, rest = result.stderr.split("\n", 1)
    assert variable in line and accepted in line and line.isprintable()
    assert rest == (workspace.runs()[0] / "summary.txt").read_text()
    assert [rank["timeline_whole"] for rank in workspace.report()["ranks"]] == [True, True]


# Permissions would not stop root, so these folders cannot be made by anyone.
@either_preload
@pytest.mark.parametrize("folder", ["file", "file/runs", "dangling", "/proc/runs"])
def test_an_unwritable_folder_gets_one_line_and_an_untraced_run(workspace, launch, folder):
    (workspace.path / "file").touch()
    (workspace.path / "dangling").symlink_to("missing/target")
    result = workspace.run(*launch, JOB, "exit", 0, GPUTRACE_DIR=folder)
    assert result.stdout == "result 42\n"
    (line,) = result.stderr.splitlines()
    assert folder in line and "GPUTRACE_DIR" in line and "untraced" in line
    assert sorted(path.name for path in workspace.path.iterdir()) == ["dangling", "file"]


def test_the_flags_of_gputrace_run_are_the_settings(workspace):
    flags = ("--dir", "out", "--mode=profile", "--summary", "off")
    assert workspace.gputrace("run", *flags, SERIAL, "exit", 0).stderr == ""
    assert not workspace.only_rank("out")["timeline_whole"]


@either_preload
def test_a_misspelt_name_is_told_once_and_stays_in_the_environment(workspace, launch):
    script = f"echo $GPUTRACE_MAXSIZE; exec {SERIAL} exit 0"
    result = workspace.run(*launch, "sh", "-c", script, GPUTRACE_MAXSIZE="1G")
    line, rest = result.stderr.split("\n", 1)
    assert line == "gputrace: GPUTRACE_MAXSIZE is not a setting; did you mean GPUTRACE_MAX_SIZE?"
    assert "MAXSIZE" not in rest and result.stdout.count("1G") == 2


@pytest.mark.parametrize("word", ["OFF", "0", "no", "off\r"])
def test_off_as_people_type_it(workspace, word):
    assert workspace.trace_serial(SERIAL, "exit", 0, GPUTRACE_MODE=word).stderr == ""
    assert workspace.runs() == []
    empty = {"GPUTRACE_MODE": "", "GPUTRACE_DIR": "", "GPUTRACE_MAX_SIZE": "1.5 GiB"}
    assert workspace.trace_serial(SERIAL, "exit", 0, GPUTRACE_SUMMARY=word, **empty).stderr == ""
    assert workspace.only_rank()["timeline_whole"]
