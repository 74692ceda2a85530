"""An installed prefix serves a user and other builds after it has been moved."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, SOURCE, Workspace, phases, printed_values, program, summaries

PROGRAMS = SOURCE / "tests" / "programs"
MODULE_COMMANDS = {
    "environment-modules": "usr/lib/*/modulecmd.tcl",
    "lmod": "usr/share/lmod/lmod/libexec/lmod",
}
AS_ORDINARY_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
WITHOUT_BUILD = {"LD_LIBRARY_PATH": ""}


@pytest.fixture(scope="module")
def shared():
    """A folder that any user can enter, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name).resolve()


@pytest.fixture(scope="module")
def prefix(shared):
    staging = shared / "staging"
    subprocess.run(
        ["meson", "install", "--quiet", "--no-rebuild", "-C", BUILD, "--destdir", staging],
        check=True,
    )
    (command,) = staging.rglob("bin/gputrace")
    return command.parents[1].rename(shared / "moved")


def installed(prefix, pattern):
    (path,) = prefix.rglob(pattern)
    return path


def test_nothing_points_back_to_the_source_or_the_build(prefix, workspace):
    for path in filter(Path.is_file, prefix.rglob("*")):
        is_binary = path.read_bytes().startswith(b"\x7fELF")
        text = (
            workspace.run("readelf", "-d", path).stdout if is_binary else path.read_text("latin-1")
        )
        assert str(SOURCE) not in text and str(BUILD) not in text, path


@pytest.fixture(params=MODULE_COMMANDS)
def in_module(request, prefix, shared):
    """Runs shell commands as an ordinary user who has loaded the module through a link to it."""
    unpacked = BUILD / request.param
    if not unpacked.exists():
        pytest.skip(f"needs {request.param}; tools/setup provides it")
    home = Path(tempfile.mkdtemp(dir=shared))
    home.chmod(0o777)
    tool = shutil.copytree(unpacked, home / "tool", symlinks=True)
    (command,) = tool.glob(MODULE_COMMANDS[request.param])
    (home / "modules" / "gputrace").mkdir(parents=True)
    (home / "modules/gputrace/1").symlink_to(installed(prefix, "modulefiles/gputrace/*"))
    shutil.copy(program("job"), home / "solver")

    def run(script):
        loading = f'module() {{ eval "$({command} bash "$@")"; }}; module load gputrace'
        return Workspace(home).run(
            *(AS_ORDINARY_USER if os.geteuid() == 0 else []),
            *("env", "-i", "PATH=/usr/bin:/bin", f"HOME={home}", f"MODULEPATH={home}/modules"),
            *("LMOD_FAST_TCL_INTERP=no", "OMPI_MCA_rmaps_base_oversubscribe=1"),
            "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
            *("bash", "-c", f"{loading} && {script}"),
        )

    return run


def test_the_module_makes_the_readmes_usage_line_work(in_module):
    (usage,) = re.findall(r"^    (LD_PRELOAD=.*solver)$", (SOURCE / "README.md").read_text(), re.M)
    result = in_module(f"{usage} exit 0 && gputrace report --brief")
    (title,) = summaries(result.stderr)
    assert re.match(r"gputrace: solver, \d ranks on 1 node", title)
    assert summaries(result.stdout) == [title]


def test_the_module_sets_search_paths_only_and_takes_them_back(in_module, prefix):
    lines = in_module(
        "man -w gputrace && pkg-config --exists gputrace && echo '#include <gputrace.h>' | "
        "cc -fsyntax-only -xc - && echo ${LD_PRELOAD-unset} && module unload gputrace && "
        "echo $PATH $LD_LIBRARY_PATH $CPATH"
    ).stdout.splitlines()
    assert lines == [str(installed(prefix, "gputrace.1")), "unset", "/usr/bin:/bin"]


def test_a_c_program_built_through_pkg_config(workspace, prefix):
    def ask(*question):
        folder = installed(prefix, "gputrace.pc").parent
        return workspace.run("pkg-config", *question, "gputrace", PKG_CONFIG_PATH=folder).stdout

    flags = ask("--cflags", "--libs").split()
    workspace.run("cc", "-pthread", PROGRAMS / "marks.c", *flags, "-o", "marks")
    alone = workspace.run("./marks", "nest", **WITHOUT_BUILD)
    assert (list(printed_values(alone.stdout)), workspace.runs()) == (["solve", "solve/cg"], [])

    traced = workspace.run(prefix / "bin/gputrace", "run", "./marks", "nest", **WITHOUT_BUILD)
    assert len(summaries(traced.stderr)) == 1
    assert phases(workspace.only_rank())["solve/cg"]["calls"] == 3
    for variable, name in (("preload_library", "libgputrace.so"), ("fortran_module", "*.f90")):
        assert installed(prefix, name).samefile(ask(f"--variable={variable}").strip())


def configure_with_cmake(workspace, prefix, languages, *lines, status=0):
    head = ("cmake_minimum_required(VERSION 3.12)", f"project(user {languages})")
    (workspace.path / "CMakeLists.txt").write_text("\n".join((*head, *lines)))
    return workspace.run("cmake", "-GNinja", "-Bout", status=status, CMAKE_PREFIX_PATH=prefix)


def test_a_fortran_program_built_through_cmake(workspace, prefix):
    configure_with_cmake(
        workspace,
        prefix,
        "Fortran",
        "find_package(gputrace 0.1 REQUIRED)",
        f'add_executable(marks "{PROGRAMS}/marks.f90")',
        "target_link_libraries(marks gputrace::gputrace)",
        "file(WRITE library ${gputrace_PRELOAD_LIBRARY})",
    )
    workspace.run("cmake", "--build", "out")
    alone = workspace.run("out/marks", **WITHOUT_BUILD)
    assert (list(printed_values(alone.stdout)), workspace.runs()) == (["solve"], [])

    library = (workspace.path / "library").read_text()
    traced = workspace.run("out/marks", LD_PRELOAD=library, **WITHOUT_BUILD)
    assert len(summaries(traced.stderr)) == 1
    assert phases(workspace.only_rank())["solve/step"]["calls"] == 3


def test_cmake_serves_c_alone_and_refuses_a_later_version(workspace, prefix):
    configure_with_cmake(
        workspace,
        prefix,
        "C",
        "find_package(gputrace REQUIRED)",
        f'add_executable(marks "{PROGRAMS}/marks.c")',
        "target_link_libraries(marks gputrace::gputrace pthread)",
    )
    workspace.run("cmake", "--build", "out")
    later = "find_package(gputrace 999 REQUIRED)"
    assert "999" in configure_with_cmake(workspace, prefix, "C", later, status=1).stderr
