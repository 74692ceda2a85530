"""What other users of a machine can learn from gputrace, or make it do: nothing."""

import os
import re
import shutil
import stat

import pytest
from harness import (
    BUILD,
    GPUTRACE,
    LIBRARY,
    SOURCE,
    compile_program,
    mpirun,
    program,
    summaries,
)

JOB = program("job")
SERIAL = program("serial")
# What a launcher tells a rank. With these the run's name is the same each time.
AS_RANK = {"PMIX_RANK": 0, "PMIX_SIZE": 1, "PMIX_NAMESPACE": "foreseen"}


@pytest.mark.parametrize("mask", [0o077, 0o002], ids=oct)
def test_files_honour_the_umask(workspace, mask):
    workspace.run("sh", "-c", f'umask {mask:o}; exec "$@"', "-", GPUTRACE, "run", SERIAL, "errno")
    made = list(workspace.path.rglob("*"))
    assert {path.suffix or path.name for path in made} >= {
        ".totals",
        ".timeline",
        ".txt",
        "symbols",
    }
    for path in made:
        assert stat.S_IMODE(path.stat().st_mode) == (0o777 if path.is_dir() else 0o666) & ~mask


def test_links_planted_in_the_runs_folder_are_not_followed(workspace):
    workspace.trace(SERIAL, "exit", 0, **AS_RANK)
    (run,) = workspace.runs()
    for path in run.iterdir():
        path.unlink()
    victim = workspace.path / "victim"
    victim.write_text("precious")
    names = "rank0-$$.totals rank0-$$-1.timeline rank0-$$-2.totals"
    plant = f'for name in {names}; do ln -s {victim} "{run}/$name"; done; exec "$@"'
    (run / "symbols").symlink_to(victim)
    (run / "summary.txt").symlink_to(workspace.path / "absent")
    workspace.trace("sh", "-c", plant, "-", SERIAL, "errno", **AS_RANK)
    workspace.gputrace("report", "--at-exit=quiet", run)
    assert workspace.only_rank()["complete"]
    assert victim.read_text() == "precious" and not (workspace.path / "absent").exists()


def test_a_link_planted_in_place_of_the_runs_folder_is_not_followed(workspace):
    workspace.trace(SERIAL, "exit", 0, **AS_RANK)
    (run,) = workspace.runs()
    shutil.rmtree(run)
    (workspace.path / "victim").mkdir()
    run.symlink_to(workspace.path / "victim")
    assert len(summaries(workspace.trace(SERIAL, "exit", 0, **AS_RANK).stderr)) == 1
    # On another node, the name has been chosen already.
    result = workspace.trace(SERIAL, "exit", 0, GPUTRACE_INTERNAL_RUN=run, **AS_RANK)
    assert "untraced" in result.stderr
    assert not any((workspace.path / "victim").iterdir())


def test_neither_the_environment_nor_the_arguments_are_stored(workspace):
    workspace.trace(*mpirun(2, JOB, "exit", 0, "--key=swordfish"), API_TOKEN="swordfish")
    stored = b"".join(path.read_bytes() for path in workspace.runs()[0].iterdir())
    assert b"MPI_Allreduce" in stored
    assert b"swordfish" not in stored and b"API_TOKEN" not in stored


def test_nothing_is_loaded_or_run_from_the_working_directory(workspace):
    (workspace.path / "planted.c").write_text(
        "#include <unistd.h>\n__attribute__((constructor)) void run(void) "
        '{ symlink("here", "ran"); }\nint main(void) {}'
    )
    library = compile_program(
        workspace.path / "a.so", workspace.path / "planted.c", "-shared", "-w"
    )
    for name in ("libunwind.so.8", "liblzma.so.5", "libdw.so.1", "libdebuginfod.so.1"):
        shutil.copy(library, workspace.path / name)
    command = compile_program(workspace.path / "gputrace", workspace.path / "planted.c", "-w")
    for name in ("addr2line", "c++filt", "nm", "sh"):
        shutil.copy(command, workspace.path / name)
    # As `export PATH=$NEW:$UNSET` leaves them.
    careless = {"LD_LIBRARY_PATH": f"{BUILD}:", "PATH": ":" + os.environ["PATH"]}
    result = workspace.trace(SERIAL, "errno", **AS_RANK, **careless)
    assert len(summaries(result.stderr)) == 1
    assert workspace.report()["hot_lines"]
    assert not (workspace.path / "ran").is_symlink()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a program to another group")
def test_set_id_programs_are_left_alone(workspace):
    """The loader ignores LD_PRELOAD for them but not ld.so.preload, for which linking stands in."""
    linking = ("-Wl,--no-as-needed", LIBRARY, f"-Wl,-rpath,{BUILD}")
    binary = compile_program(workspace.path / "privileged", "serial.c", *linking)
    assert len(summaries(workspace.run(binary, "exit", 0, **AS_RANK).stderr)) == 1
    shutil.rmtree(workspace.path / "gputrace-runs")
    if os.statvfs(binary).f_flag & os.ST_NOSUID:
        pytest.skip("this file system ignores set-id bits")
    os.chown(binary, 0, 65534)
    binary.chmod(0o2750)
    result = workspace.run(binary, "exit", 0, **AS_RANK)
    assert (result.stdout, result.stderr, workspace.runs()) == ("result 42\n", "", [])


def test_building_the_project_with_the_library_preloaded_changes_nothing(workspace):
    """CI builds the smallest target, and tests/endure all of them."""
    target = os.environ.get("GPUTRACE_TEST_TARGET", "libcommon.a")
    options = [] if target == "all" else ["--auto-features=disabled", "--buildtype=plain"]
    # Set up untraced, as that runs a Fortran program. nvcc puts its process id into what it makes.
    workspace.run("meson", "setup", "b", SOURCE, *options, "-Dcuda=disabled", CC="cc")

    def build(**variables):
        command = ("meson", "compile", "-C", "b", f"--ninja-args={target}")
        result = workspace.finish(workspace.start(*command, **variables), timeout=3600)
        assert not re.search("^gputrace: ", result.stdout + result.stderr, re.MULTILINE)
        files = (path for path in (workspace.path / "b").rglob("*") if path.is_file())
        made = {path: path.read_bytes() for path in files if not path.name.startswith(".ninja")}
        workspace.run("ninja", "-C", "b", "-t", "clean")
        assert not (workspace.path / "b" / "libcommon.a").exists()
        return made

    plain, preloaded = build(), build(LD_PRELOAD=LIBRARY)
    assert workspace.path / "b" / "libcommon.a" in plain
    assert [path for path in plain | preloaded if plain.get(path) != preloaded.get(path)] == []
    assert not list(workspace.path.rglob("gputrace-runs"))
