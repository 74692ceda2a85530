"""What is made from the table of commands agrees with --help, and works in the tools it is for."""

import os
import pty
import re
import select
import signal

import pytest
from harness import BUILD, GPUTRACE, SOURCE, Workspace, clean_environment

MADE = BUILD / "tools" / "manual"

# Each shell runs its usual completion, and prints the line that Tab has left instead of running it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        f"""source {MADE}/gputrace; bind -x '"\\C-g": echo "<<$READLINE_LINE>>"'""",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"fpath=({MADE} $fpath); autoload compinit; compinit -uD; bindkey -e; "
        'show() { echo "<<$BUFFER>>" }; zle -N show; bindkey ^g show',
    ),
}


@pytest.fixture(scope="module")
def flags_in_help():
    workspace = Workspace(SOURCE)
    names = re.findall(r"^  (\w+)  ", workspace.run(GPUTRACE, "--help").stdout, re.M)
    assert {"run", "report", "timeline"} <= set(names)
    return {name: listed_flags(workspace.run(GPUTRACE, name, "--help").stdout, 2) for name in names}


def listed_flags(text, indent):
    return re.findall(rf"^ {{{indent}}}(?:-\w, )?(--[\w-]+)", text, re.M)


def test_the_reference_page_is_current():
    page = (SOURCE / "docs" / "reference.md").read_text()
    assert page == (MADE / "reference.md").read_text(), "run: ninja -C build reference"


def test_the_man_page_has_every_command_and_flag(workspace, flags_in_help):
    shown = workspace.run("man", "--warnings", "-l", MADE / "gputrace.1", MANWIDTH=1000)
    assert shown.stderr == ""
    _, *parts = re.split(r"^   gputrace (\w+)$", shown.stdout, flags=re.M)
    sections = zip(parts[::2], parts[1::2], strict=True)
    assert {name: listed_flags(text, 7) for name, text in sections} == flags_in_help


def read_until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")
    return found


@pytest.fixture(params=SHELLS)
def complete(request, tmp_path):
    """Types a line and Tab into a real shell, in a folder with saved/ and sample.txt."""
    (tmp_path / "saved").mkdir()
    (tmp_path / "sample.txt").touch()
    command, preparation = SHELLS[request.param]
    shell, terminal = pty.fork()
    if shell == 0:
        os.chdir(tmp_path)
        os.execvpe(command[0], command, clean_environment() | {"TERM": "vt100", "HOME": "."})
    os.write(terminal, f"{preparation}; PS1=ready$((6 * 7))\n".encode())
    read_until(terminal, "ready42")

    def typed(line):
        os.write(terminal, f"\x15gputrace {line}\t\x07".encode())
        return read_until(terminal, "<<gputrace (.*?)>>")[1].rstrip(" =/")

    yield typed
    os.kill(shell, signal.SIGKILL)
    os.waitpid(shell, 0)
    os.close(terminal)


def test_every_command_and_flag_is_completed(complete, flags_in_help):
    for name, flags in flags_in_help.items():
        assert complete(name[:-1]) == name
        for flag in flags:
            assert complete(f"{name} {flag[:-1]}") == f"{name} {flag}"


def test_values_and_operands_are_completed_by_their_kind(complete):
    endings = {
        "run --mode pr": "ofile",
        "run --mode=pr": "ofile",
        "run --dir sa": "ved",
        "run --mode off pkg-confi": "g",
        "run -- pkg-confi": "g",
        "run wc sam": "ple.txt",
        "run true --mod": "",
        "report --json sa": "ved",
        "report --from sa": "",
        "report --at-exi": "",
        "export -o sam": "ple.txt",
        "export --format perf": "etto",
    }
    assert {line: complete(line).removeprefix(line) for line in endings} == endings
