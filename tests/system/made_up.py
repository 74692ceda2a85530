"""Writes made-up runs, and reads recorded ones, through trace_tool. Times are in microseconds."""

import subprocess
from collections import namedtuple

from harness import program

Event = namedtuple(
    "Event",
    "kind start end path serial thread flags count group peer tag sent received size_class",
    defaults=(0, 0, 0, 1, 0, -1, 0, 0, 0, 0),
)
CALL, MESSAGE, PROGRESS, LAUNCH, WORK, FLUSH = 0, 1, 4, 6, 7, 8
SENDS, RECEIVES, POSTS, COMPLETES, FAILED, COLLECTIVE = 1, 2, 4, 8, 16, 2048
ANY = -2
MPI_CALL, KERNEL = 3, 5
GPU_COMPUTE, STARTUP, COMMUNICATION = 0, 2, 4
ROLES = {
    "MPI_Init": 1,
    "MPI_Finalize": 2,
    "MPI_Wait": 4,
    "MPI_Barrier": 6,
    "MPI_Allreduce": 6,
    "MPI_Bcast": 7,
    "MPI_Reduce": 8,
}
POINT_TO_POINT = 3
A_DAY_IN_2025_NS = 1_750_000_000 * 10**9


def write_lines(stem, lines):
    text = "".join(" ".join(map(str, line)) + "\n" for line in lines)
    subprocess.run([program("trace_tool"), "write", stem], input=text, text=True, check=True)


def read_lines(stem):
    """The process and path lines, and the events with their times in nanoseconds."""
    dump = subprocess.check_output([program("trace_tool"), "dump", stem], text=True)
    lines = [line.split() for line in dump.splitlines()]
    events = [Event(*map(int, line[1:])) for line in lines if line[0] == "event"]
    return [line for line in lines if line[0] != "event"], events


class Rank:
    """Times are given on the true clock. The rank's own is ahead by offset, and runs ppm fast."""

    def __init__(self, host="node", offset=0, ppm=0):
        self.host, self.offset, self.ppm = host, offset, ppm
        self.paths = {}
        self.events = []
        self.requests = 0

    def path(self, name, kind=MPI_CALL):
        role = ROLES.get(name, POINT_TO_POINT) if kind == MPI_CALL else 0
        state = GPU_COMPUTE if kind == KERNEL else STARTUP if role in (1, 2) else COMMUNICATION
        line = ("path", 0, kind, state, role, name)
        return self.paths.setdefault(line, len(self.paths) + 1)

    def add(self, kind, start, end, path, **details):
        own = [round(time * 1000 * (1 + self.ppm / 1e6)) for time in (start, end)]
        self.events.append(Event(kind, *own, path, **details))

    def call(self, name, start, end, **details):
        self.add(CALL, start, end, self.path(name), **details)

    def send(self, start, end, to, **details):
        self.call("MPI_Send", start, end, flags=SENDS, peer=to, sent=8, size_class=5, **details)

    def receive(self, start, end, source, **details):
        details |= {"flags": RECEIVES, "received": 8, "size_class": 5}
        self.call("MPI_Recv", start, end, peer=source, **details)

    def post_receive(self, time, source, tag=0):
        self.requests += 1
        details = {"flags": RECEIVES | POSTS, "peer": source, "tag": tag}
        self.call("MPI_Irecv", time, time, serial=self.requests, **details)
        return self.requests

    def wait(self, start, end, request, source, flags=RECEIVES):
        details = {"flags": flags | COMPLETES, "peer": source, "count": 0}
        self.add(MESSAGE, end, end, self.path("MPI_Irecv"), serial=request, **details)
        self.call("MPI_Wait", start, end)

    def collective(self, name, start, end, ranks, root=-1, **details):
        details |= {"flags": COLLECTIVE, "sent": 8, "received": 8, "size_class": 5}
        self.call(name, start, end, tag=ranks, peer=root, **details)

    def launch(self, time):
        self.add(LAUNCH, time, time, self.path("spmv", KERNEL), serial=1, count=0)

    def kernel_record(self, start, end):
        self.add(WORK, start, end, self.path("spmv", KERNEL), serial=1)
        self.add(FLUSH, end, end, 0)


def write_run(workspace, ranks, end):
    folder = workspace.path / "gputrace-runs" / "made-up"
    folder.mkdir(parents=True)
    for number, rank in enumerate(ranks):
        rank.add(PROGRESS, end, end, 0)
        real_ns = A_DAY_IN_2025_NS + rank.offset * 1000
        process = ("process", number, len(ranks), real_ns, 10**9, rank.host)
        events = [("event", *event) for event in rank.events]
        write_lines(folder / f"rank{number}", [process, *rank.paths, *events])
    return folder
