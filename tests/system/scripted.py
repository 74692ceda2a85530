"""Plays a small made-up program by the rules of MPI and CUDA, and writes its run.

Times are in milliseconds. Launches and synchronisations take no time of their own.
"""

import made_up
from made_up import CALL, FLUSH, LAUNCH, WORK

BEGIN, END, SAMPLE = 2, 3, 9
MARK, FRAME, CUDA_CALL, KERNEL, COPY = 1, 2, 4, 5, 6
GPU, TRANSFER, CUDA, HOST = 0, 1, 5, 6
LAUNCHES, SYNCS_STREAM, SYNCS_CONTEXT, SYNCS_EVENT, RECORDS, AWAITS = range(10, 16)
EMPTY_POLL, GRAPH, POLL_CLASS = 32, 128, 127
PAGEABLE, REPEATED = 2, 4
CONTEXT = 1
# The recorder's key for CU_STREAM_LEGACY in context 1, as in tests/recorded/format-1/counts.
LEGACY = 2366126903


class Rank(made_up.Rank):
    def __init__(self):
        super().__init__()
        self.now = 0
        self.mark = 0
        self.free_at = {}  # of each stream, engine and event
        self.records = []
        self.serial = 0

    def add(self, kind, start, end, path, **details):
        super().add(kind, 1000 * start, 1000 * end, path, **details)

    def path_under(self, parent, kind, state, detail, name):
        line = ("path", parent, kind, state, detail, name)
        return self.paths.setdefault(line, len(self.paths) + 1)

    def begin(self, name):
        self.mark = self.path_under(0, MARK, HOST, 0, name)
        self.add(BEGIN, self.now, self.now, self.mark)

    def end(self):
        self.add(END, self.now, self.now, self.mark, count=0)
        self.mark = 0

    def work(self, name, length):
        self.begin(name)
        self.now += length
        self.end()

    def cuda(self, name, role, until=0, stream=0, event=0, state=CUDA):
        """A call that returns at once, or at until."""
        start, self.now = self.now, max(self.now, until)
        path = self.path_under(self.mark, CUDA_CALL, state, role, name)
        self.add(CALL, start, self.now, path, group=stream, peer=CONTEXT, tag=event)

    def submit(self, call, work, length, stream, engine, after=0, **details):
        """Returns when the work ends. The call itself is still to be made."""
        self.serial += 1
        path = self.path_under(self.path_under(self.mark, CUDA_CALL, *call), *work)
        start = max(self.now, after, self.free_at.get(stream, 0), self.free_at.get(engine, 0))
        self.free_at[stream] = self.free_at[engine] = start + length
        common = {"serial": self.serial, "group": stream}
        self.add(LAUNCH, self.now, self.now, path, peer=CONTEXT, **common)
        self.records.append((start, start + length, path, common | details | {"peer": 0}))
        return start + length

    def kernel(self, name, length, stream=7, after=0, engine="kernels", returns=0):
        call = (CUDA, LAUNCHES, "cuLaunchKernel")
        end = self.submit(call, (KERNEL, GPU, 0, name), length, stream, engine, after)
        self.cuda("cuLaunchKernel", LAUNCHES, returns, stream)
        return end

    def copy(self, kind, length, stream=7, blocks=False, after=0, flags=0, size=1 << 20):
        name = f"cuMemcpy{kind}{'' if blocks else 'Async'}"
        call, work = (TRANSFER, LAUNCHES, name), (COPY, TRANSFER, flags, kind)
        end = self.submit(call, work, length, stream, kind, after, sent=size)
        self.cuda(name, LAUNCHES, end if blocks else 0, stream, state=TRANSFER)
        return end

    def record(self, event, stream):
        self.free_at["event", event] = self.free_at.get(stream, 0)
        self.cuda("cuEventRecord", RECORDS, 0, stream, event)

    def await_event(self, event, stream):
        recorded = self.free_at.get(("event", event), 0)
        self.free_at[stream] = max(self.free_at.get(stream, 0), recorded)
        self.cuda("cuStreamWaitEvent", AWAITS, 0, stream, event)

    def sync_event(self, event):
        until = self.free_at.get(("event", event), 0)
        self.cuda("cuEventSynchronize", SYNCS_EVENT, until, event=event)

    def sync_stream(self, stream=7):
        self.cuda("cuStreamSynchronize", SYNCS_STREAM, self.free_at.get(stream, 0), stream)

    def sync(self):
        self.cuda("cuCtxSynchronize", SYNCS_CONTEXT, max(self.free_at.values(), default=0))

    def deliver_records(self):
        for start, end, path, details in self.records:
            self.add(WORK, start, end, path, **details)
        self.add(FLUSH, self.now, self.now, 0)
        self.records = []


def message(ranks, sender, receiver, latency):
    """A small message, which its sender does not wait for."""
    source, target = ranks[sender], ranks[receiver]
    source.send(source.now, source.now, receiver)
    start, target.now = target.now, max(target.now, source.now) + latency
    target.receive(start, target.now, sender)


def collective(ranks, latency, name="MPI_Allreduce", root=-1):
    entries = [rank.now for rank in ranks]
    for number, rank in enumerate(ranks):
        awaited = max(entries)
        if name == "MPI_Bcast":
            awaited = entries[root]
        elif name == "MPI_Reduce" and number != root:
            awaited = 0
        rank.now = max(rank.now, awaited) + latency
        # A call that need not wait is over at once, so that nobody seems to have held it up.
        if root >= 0 and (number == root) == (name == "MPI_Bcast"):
            rank.now = entries[number]
        rank.collective(name, entries[number], rank.now, len(ranks), root)


def length_of(ranks):
    return max(rank.now for rank in ranks)


def write(workspace, ranks, name="made-up"):
    """Each rank ends where it has come to."""
    folder = workspace.path / "gputrace-runs" / name
    folder.mkdir(parents=True)
    for number, rank in enumerate(ranks):
        rank.deliver_records()
        rank.add(made_up.PROGRESS, rank.now, rank.now, 0)
        process = ("process", number, len(ranks), made_up.A_DAY_IN_2025_NS, 10**9, rank.host)
        events = [("event", *event) for event in rank.events]
        made_up.write_lines(folder / f"rank{number}", [process, *rank.paths, *events])
    return folder
