"""Damaged runs: what is sound is used, what is not is named, and no figure changes in silence."""

import json
import os
import random
import resource
import shutil
import struct
import subprocess

import pytest
from harness import GPUTRACE, SOURCE, Workspace, clean_environment, program

# test_sanitizers.py runs these tests again, with a build of its own.
COMMAND = os.environ.get("GPUTRACE_TEST_COMMAND", GPUTRACE)
RECORDED = SOURCE / "tests" / "recorded" / "format-1"
BLOCK, VERSION_AT, SIZE_AT = 4096, 16, 20
TOTALS, TIMELINE = "rank1-871.totals", "rank1-871.timeline"


@pytest.fixture
def run(workspace):
    return shutil.copytree(RECORDED / "intervals", workspace.path / "intervals")


def read(run, status=0):
    result = Workspace(run.parent).run(COMMAND, "report", "--json", run.name, status=status)
    return result.stdout and json.loads(result.stdout), result.stderr


def totals_of(report):
    """What needs no timeline, no names, and no other rank."""
    return {
        rank["rank"]: [rank["wall_s"], rank["kernels"], rank["copies"]]
        + [(row["name"], row["calls"], row["bytes_sent"]) for row in rank["mpi"]]
        for rank in report["ranks"]
    }


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def overwrite(path, at, new):
    old = path.read_bytes()
    path.write_bytes(old[:at] + new + old[at + len(new) :])


def in_both_slots(path, at, new):
    overwrite(path, at, new)
    overwrite(path, BLOCK + at, new)


def replace_with(make):
    return lambda path: (path.unlink(), make(path))


DAMAGE = {
    "empty": lambda path: cut(path, 0),
    "cut in the header": lambda path: cut(path, 30),
    "cut": lambda path: cut(path, 700),
    "foreign": lambda path: path.write_bytes(random.Random(1).randbytes(20000)),
    "absurd size": lambda path: in_both_slots(path, SIZE_AT, b"\xff" * 4),
    "newer": lambda path: in_both_slots(path, VERSION_AT, struct.pack("<H", 2)),
    "folder": replace_with(lambda path: path.mkdir()),
    "pipe": replace_with(lambda path: subprocess.run(["mkfifo", path], check=True)),
    "dangling link": replace_with(lambda path: path.symlink_to("nowhere")),
}
each_damage = pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE.keys())


@each_damage
def test_a_rank_whose_totals_are_lost_is_named_and_the_other_stands(run, damage):
    whole, _ = read(run)
    damage(run / TOTALS)
    report, told = read(run)
    assert TOTALS in told and (report["ranks_traced"], report["ranks_expected"]) == (1, 2)
    assert totals_of(report) == {0: totals_of(whole)[0]}


@pytest.mark.parametrize(
    "damage", [*DAMAGE.values(), lambda path: path.unlink()], ids=[*DAMAGE, "missing"]
)
def test_a_damaged_timeline_is_named_and_the_totals_stand(run, damage):
    whole, _ = read(run)
    damage(run / TIMELINE)
    report, told = read(run)
    assert TIMELINE in told and report["wait_method"] == "estimated"
    assert totals_of(report) == totals_of(whole)


def test_a_missing_rank_is_named(run):
    (run / TOTALS).unlink()
    report, told = read(run)
    assert "rank 1" in told and (report["ranks_traced"], report["ranks_expected"]) == (1, 2)


def test_a_run_of_a_newer_format_says_what_to_use(run):
    for path in run.glob("*.totals"):
        DAMAGE["newer"](path)
    _, told = read(run, status=1)
    assert "format 2 is newer" in told and "use the gputrace that recorded it" in told


@pytest.mark.parametrize("source", ["intervals", "counts"], ids=["duplicated", "of another run"])
def test_files_that_do_not_belong_are_named_and_change_nothing(run, source):
    whole, _ = read(run)
    for path in (RECORDED / source).glob("rank0-*"):
        shutil.copy(path, run / f"rank0-1000{path.suffix}")
    (run / "notes.txt").write_text("of no concern to gputrace")
    report, told = read(run)
    assert len(told.splitlines()) == 1 and "skipped" in told
    assert (report["ranks"], report["messages"]) == (whole["ranks"], whole["messages"])


def test_the_timeline_of_another_rank_is_not_taken_for_this_ones(run):
    shutil.copy(run / "rank0-870.timeline", run / TIMELINE)
    report, told = read(run)
    assert TIMELINE in told and report["wait_method"] == "estimated"


def test_two_runs_with_one_name_are_not_merged(workspace):
    """Runs of one program, begun in the same second in two places, share their folder's name."""
    for place, rank in (("a", 0), ("b", 1)):
        launch = {"PMIX_RANK": rank, "PMIX_SIZE": 2, "GPUTRACE_SUMMARY": "off"}
        folder = workspace.path / place / "same"
        workspace.trace(program("serial"), "exit", 0, GPUTRACE_INTERNAL_RUN=folder, **launch)
    shutil.copytree(folder, workspace.path / "a" / "same", dirs_exist_ok=True)
    report, told = read(workspace.path / "a" / "same")
    assert "another run" in told and report["ranks_traced"] == 1


@pytest.mark.parametrize("name", ["intervals", "killed"])
def test_no_flipped_bit_changes_a_figure_in_silence(workspace, name):
    run = shutil.copytree(RECORDED / name, workspace.path / name)
    whole, _ = read(run)
    originals = {path: path.read_bytes() for path in run.iterdir() if path.suffix != ".txt"}
    chance = random.Random(name)
    noticed = 0
    for _ in range(25):
        path = chance.choice(sorted(originals))
        at = chance.choice([at for at, byte in enumerate(originals[path]) if byte])
        overwrite(path, at, bytes([originals[path][at] ^ 1 << chance.randrange(8)]))
        report, told = read(run)
        assert report == whole or path.name in told, f"{path.name} at {at}"
        noticed += path.name in told
        for each, contents in originals.items():
            each.write_bytes(contents)
    assert noticed > 5


def limit_memory_and_time():
    resource.setrlimit(resource.RLIMIT_DATA, (96 << 20, 96 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (3, 3))


@pytest.mark.parametrize("name", [TOTALS, TIMELINE, "symbols"])
@pytest.mark.parametrize("size", [100 << 20, 1 << 40])
def test_an_absurdly_large_file_is_refused_quickly_in_little_memory(run, name, size):
    with (run / name).open("wb") as file:
        file.truncate(size)
    result = subprocess.run(
        [GPUTRACE, "report", run],
        env=clean_environment(),
        preexec_fn=limit_memory_and_time,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0 and name in result.stderr
