import subprocess

from harness import LIBRARY


def checkup(workspace, **variables):
    """Each part's mark and text."""
    parts = {}
    for line in workspace.gputrace("doctor", **variables).stdout.splitlines():
        if line[2:4] in ("ok", "--"):
            name = line[6:17].strip()
            parts[name] = [line[2:4], line[17:]]
        elif line.startswith(" "):
            parts[name][1] += " " + line.strip()
    return parts


def test_it_covers_each_part(workspace):
    parts = checkup(workspace)
    expected = {"library", "MPI", "MPI+CUDA", "driver", "CUPTI", "libunwind", "nsys", "folder"}
    assert expected <= set(parts)
    assert parts["library"][1].replace(" ", "") == str(LIBRARY)
    version = subprocess.run(["mpirun", "--version"], capture_output=True, text=True, check=True)
    assert parts["MPI"] == ["ok", version.stdout.splitlines()[0]]
    assert parts["folder"][0] == "ok"
    assert list(workspace.path.iterdir()) == []


def test_each_missing_part_has_a_way_out(workspace):
    (workspace.path / "file").touch()
    for name in ("mpirun", "nsys"):
        (workspace.path / name).write_text("#!/bin/sh\necho planted version\n")
        (workspace.path / name).chmod(0o755)
    parts = checkup(
        workspace, PATH=".:", GPUTRACE_DIR="file/runs", GPUTRACE_CUPTI="none", GPUTRACE_MODE="off"
    )
    ways_out = {
        "MPI": "load your MPI module",
        "nsys": "Nsight Systems",
        "folder": "set GPUTRACE_DIR",
        "mode": "unset it",
        "CUPTI": "toolkit",
    }
    for name, words in ways_out.items():
        assert parts[name][0] == "--"
        assert words in parts[name][1]


def test_a_stray_colon_keeps_libunwind_from_being_used(workspace):
    mark, text = checkup(workspace, LD_LIBRARY_PATH="/usr/lib:")["libunwind"]
    assert mark == "--"
    assert "LD_LIBRARY_PATH" in text
