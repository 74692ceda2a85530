"""Exports a run and reads the result back, checking what must hold for every export."""

import json
import re
import shutil
import sqlite3
import subprocess
from collections import defaultdict, namedtuple
from decimal import Decimal

import pytest
from harness import SOURCE

RECORDED = SOURCE / "tests" / "recorded" / "format-1"
Slice = namedtuple("Slice", "rank lane kind name start end args")
Arrow = namedtuple("Arrow", "kind source target")
# By phase, the members that the Trace Event format requires.
REQUIRED = {
    "M": {"pid", "name", "args"},
    "X": {"pid", "tid", "ts", "dur", "name", "cat"},
    "s": {"pid", "tid", "ts", "id", "name", "cat"},
    "f": {"pid", "tid", "ts", "id", "name", "cat", "bp"},
}


def export(workspace, name, *arguments, **variables):
    """Returns the file, and the number of ranges that the command says it holds."""
    result = workspace.gputrace("export", "-o", name, *arguments, status=None, **variables)
    if "was built without" in result.stderr:
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stderr
    count = re.search(r"wrote ([\d,]+) range", result.stderr)[1]
    return workspace.path / name, int(count.replace(",", ""))


def assert_nested(slices):
    ends = []
    for each in sorted(slices, key=lambda each: (each.start, -each.end)):
        while ends and ends[-1] <= each.start:
            ends.pop()
        assert not ends or each.end <= ends[-1], each
        assert not ends or "thread" in each.lane, each
        ends.append(each.end)


class Trace:
    """Trace Event JSON. Times are in nanoseconds."""

    def __init__(self, workspace, *arguments):
        path, count = export(workspace, "out.json", *arguments)
        self.events = json.loads(path.read_bytes().decode(), parse_float=Decimal)["traceEvents"]
        assert all(REQUIRED[event["ph"]] <= set(event) for event in self.events)
        lanes = {e["tid"]: e["args"]["name"] for e in self.events if e["name"] == "thread_name"}
        self.by_thread = defaultdict(list)
        for e in self.events:
            if e["ph"] == "X":
                times = int(e["ts"] * 1000), int((e["ts"] + e["dur"]) * 1000)
                where = e["pid"] - 1, lanes[e["tid"]]
                self.by_thread[e["tid"]].append(
                    Slice(*where, e["cat"], e["name"], *times, e.get("args", {}))
                )
        for slices in self.by_thread.values():
            assert_nested(slices)
        self.slices = [each for lane in self.by_thread.values() for each in lane]
        self.slices.sort(key=lambda each: (each.rank, each.start, -each.end))
        assert len(self.slices) == count

    def of(self, kind, rank=None):
        return [s for s in self.slices if s.kind == kind and rank in (None, s.rank)]

    def bound_slice(self, event):
        ns = event["ts"] * 1000
        around = [s for s in self.by_thread[event["tid"]] if s.start <= ns <= s.end]
        return min(around, key=lambda each: each.end - each.start)

    def arrows(self):
        starts = {e["id"]: e for e in self.events if e["ph"] == "s"}
        ends = [e for e in self.events if e["ph"] == "f"]
        assert sorted(starts) == sorted(end["id"] for end in ends)
        assert all(starts[end["id"]]["ts"] <= end["ts"] for end in ends)
        return [
            Arrow(end["cat"], self.bound_slice(starts[end["id"]]), self.bound_slice(end))
            for end in ends
        ]


def database(workspace, *arguments):
    connection = sqlite3.connect(export(workspace, "out.sqlite", *arguments)[0])
    assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return connection


def otf2_print(anchor, *flags):
    """Its lines, split into the record, the location, the time and the rest."""
    if not shutil.which("otf2-print"):
        pytest.skip("needs otf2-print")
    command = ["otf2-print", "--warnings-as-errors", *flags, anchor]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    assert "INVALID" not in result.stdout
    return re.findall(r"^([A-Z_]+) +(\d+) +(\d+) *(.*)$", result.stdout, re.MULTILINE)


def otf2_events(workspace, *arguments):
    anchor, count = export(workspace, "out.otf2", *arguments)
    events = otf2_print(anchor)
    stacks = defaultdict(list)
    for record, location, _, rest in events:
        if record == "ENTER":
            stacks[location].append(rest)
        elif record == "LEAVE":
            assert stacks[location].pop() == rest
    assert not any(stacks.values())
    assert sum(event[0] == "ENTER" for event in events) == count
    return events
