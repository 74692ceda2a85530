"""gputrace export, in the formats that need no Nsight, and report --csv."""

import csv
import io
import os
import re
import shutil
from collections import Counter

import made_up
import pytest
from exported import RECORDED, Trace, database, export, otf2_events, otf2_print
from harness import GPUTRACE, STATES, by_name, phases, program
from made_up import Rank, write_run

FILES = ["out.json", "out.sqlite", "out.nvtxt", "out.otf2"]
LABELS = dict(
    zip(
        ("GPU", "host", "transfer", "communication", "CUDA calls", "MPI-IO", "start-up"),
        STATES,
        strict=True,
    )
)


@pytest.fixture
def exchange(workspace):
    """Times are in microseconds. Rank 1 runs a kernel, and takes two messages from rank 0."""
    sender, receiver = Rank(), Rank()
    sender.send(100, 110, to=1, tag=3)
    sender.send(500, 520, to=1)
    receiver.receive(50, 115, source=0, tag=3)
    request = receiver.post_receive(120, made_up.ANY)
    receiver.launch(200)
    launch = receiver.path("cuLaunchKernel", kind=4)
    receiver.add(made_up.CALL, 200, 210, launch)
    receiver.wait(300, 530, request, source=0)
    receiver.kernel_record(205, 400)
    return write_run(workspace, [sender, receiver], end=1000)


def brief(slices):
    return [(each.name, each.start / 1000, each.end / 1000) for each in slices]


def test_the_band_follows_the_time_model(workspace, exchange):
    assert brief(Trace(workspace).of("state", rank=1))[-4:] == [
        ("communication", 200, 205),
        ("GPU", 205, 400),
        ("communication", 400, 530),
        ("host", 530, 1000),
    ]


def test_arrows_join_sends_to_receives_and_launches_to_kernels(workspace, exchange):
    trace = Trace(workspace)
    assert {(each.kind, *brief([each.source, each.target])) for each in trace.arrows()} == {
        ("message", ("MPI_Send", 100, 110), ("MPI_Recv", 50, 115)),
        ("message", ("MPI_Send", 500, 520), ("MPI_Wait", 300, 530)),
        ("launch", ("cuLaunchKernel", 200, 210), ("spmv", 205, 400)),
    }
    assert trace.of("MPI", rank=0)[0].args == {"peer": 1, "tag": 3, "bytes_sent": 8}
    assert trace.of("MPI", rank=1)[-1].args == {"peer": 0}


def test_a_window_cuts_spans_and_ranks_are_chosen(workspace, exchange):
    trace = Trace(workspace, "--from", "250us", "--to", "510us")
    assert brief(trace.of("MPI")) == [("MPI_Send", 500, 510), ("MPI_Wait", 300, 510)]
    assert brief(trace.of("kernel")) == [("spmv", 250, 400)]
    assert trace.arrows() == []
    trace = Trace(workspace, "--ranks", "1")
    assert {each.rank for each in trace.slices} == {1}
    assert [arrow.kind for arrow in trace.arrows()] == ["launch"]


def test_ranks_share_one_clock(workspace):
    ranks = [Rank("a"), Rank("b", offset=3_000_000)]
    for start in range(100, 2000, 100):
        for number, rank in enumerate(ranks):
            rank.send(start, start + 1, to=1 - number)
            rank.receive(start + 2, start + 10, source=1 - number)
    write_run(workspace, ranks, end=3000)
    trace = Trace(workspace)
    assert abs(trace.of("MPI", 0)[0].start - trace.of("MPI", 1)[0].start) <= 10_000


def test_work_that_overlaps_on_one_stream_gets_a_second_lane(workspace):
    rank = Rank()
    for start, end in [(300, 400), (100, 200), (150, 250), (399, 450)]:
        rank.kernel_record(start, end)
    write_run(workspace, [rank], end=1000)
    kernels = Trace(workspace).of("kernel")
    assert [each.lane.endswith("(2)") for each in kernels] == [False, True, False, False]
    assert [each.end - each.start for each in kernels] == [100_000] * 3 + [51_000]


@pytest.mark.parametrize("name", ["counts", "intervals", "killed"])
def test_recorded_runs_export_the_reports_totals(workspace, name):
    run = shutil.copytree(RECORDED / name, workspace.path / name)
    trace = Trace(workspace, run)
    for rank in workspace.report(run)["ranks"]:
        band = Counter()
        for each in trace.of("state", rank["rank"]):
            band[LABELS[each.name]] += (each.end - each.start) / 1e9
        for state in STATES:
            assert band[state] == pytest.approx(rank["time_s"][state], abs=1e-8)
        for kind, key in [("kernel", "kernels"), ("CUDA", "cuda"), ("MPI", "mpi")]:
            calls = Counter()
            for each in trace.of(kind, rank["rank"]):
                calls[each.name] += each.args.get("calls", 1)
            assert +calls == {row["name"]: row["calls"] for row in rank[key] if row["calls"]}
        if rank["last_call"]:
            assert trace.of("CUDA", rank["rank"])[-1].name == rank["last_call"]
    assert otf2_events(workspace, run)


def test_functions_stand_in_for_marks(workspace):
    workspace.run(program("large_run"), "marked", 2, 50)
    workspace.run(program("large_run"), "unmarked", 2, 50, "unmarked")
    assert Trace(workspace, "marked").of("function") == []
    trace = Trace(workspace, "unmarked")
    # In each of 50 steps, solve calls spmv, which only samples see, and then exchange_halo.
    names = [each.name for each in trace.of("function", 1)]
    assert (names[0], names.count("solve"), names.count("exchange_halo")) == ("solve", 1, 50)
    assert 25 < names.count("spmv") <= 50
    halos = [each for each in trace.of("function", 1) if each.name == "exchange_halo"]
    waits = [each for each in trace.of("MPI", 1) if each.name == "MPI_Waitall"]
    assert [halo.end for halo in halos] == [wait.end for wait in waits]


@pytest.fixture
def real_exchange(workspace, mpi):
    workspace.trace(*mpi.launch(2, mpi.compile("exchange.c")), **mpi.environment)


def test_sqlite_has_each_message_with_its_peer_and_size(workspace, real_exchange):
    """Five rounds of 100 doubles each way from any source, and 7 doubles from rank 0."""
    tables = database(workspace)
    calls = tables.execute(
        "SELECT rank, value, remoteRank, tag, count(*), sum(size) FROM MPI_P2P_EVENTS"
        " JOIN MPI_RANKS USING (globalTid) JOIN StringIds ON id = textId GROUP BY 1, 2, 3, 4"
    )
    assert calls.fetchall() == [
        (0, "MPI_Irecv", 1, 1, 5, 4000),
        (0, "MPI_Isend", 1, 1, 5, 4000),
        (0, "MPI_Send", 1, 2, 1, 56),
        (1, "MPI_Irecv", 0, 1, 5, 4000),
        (1, "MPI_Isend", 0, 1, 5, 4000),
        (1, "MPI_Recv", 0, 2, 1, 56),
    ]
    messages = "SELECT fromRank, toRank, count(*), sum(bytes) FROM GPUTRACE_MESSAGES GROUP BY 1, 2"
    assert tables.execute(messages).fetchall() == [(0, 1, 6, 4056), (1, 0, 5, 4000)]


def test_otf2_has_both_ends_of_each_message(workspace, real_exchange):
    events = otf2_events(workspace)
    assert Counter(event[0] for event in events if event[0].startswith("MPI_")) == {
        **dict.fromkeys(["MPI_ISEND", "MPI_ISEND_COMPLETE", "MPI_IRECV_REQUEST", "MPI_IRECV"], 10),
        **dict.fromkeys(["MPI_SEND", "MPI_RECV"], 1),
        **dict.fromkeys(["MPI_COLLECTIVE_BEGIN", "MPI_COLLECTIVE_END"], 6),
    }
    (send,) = [event for event in events if event[0] == "MPI_SEND"]
    assert send[1] == "0"
    assert re.fullmatch(r"Receiver: 1 .*, Tag: 2, Length: 56", send[3])
    assert all("Root: 1 " in event[3] for event in events if "BCAST" in event[3])
    assert not [event for event in otf2_events(workspace, "--ranks", "1") if "SEND" in event[0]]


def test_nvtxt_pushes_and_pops_in_order(workspace, exchange):
    path, count = export(workspace, "out.nvtxt")
    rows = list(csv.reader(path.read_text().splitlines()))
    names = {row[2]: row[3] for row in rows if row[0] == "NameOsThread"}
    assert len(set(names.values())) == 6
    assert {"state of rank 0", "MPI of rank 0", "CUDA of rank 1"} < set(names.values())
    for thread in names:
        own = [row for row in rows if row[0] in ("RangePush", "RangePop") and row[3] == thread]
        assert [row[0] for row in own] == ["RangePush", "RangePop"] * (len(own) // 2)
        assert all(int(a[1]) < int(b[1]) for a, b in zip(own[::2], own[1::2], strict=True))
    pushes = [(row[1], row[5]) for row in rows if row[0] == "RangePush"]
    assert len(pushes) == count
    assert ("100000", "MPI_Send, peer 1, 8 B sent") in pushes


def read_csv(workspace, *arguments):
    text = workspace.gputrace("report", "--csv", *arguments).stdout
    rows = list(csv.DictReader(io.StringIO(text), strict=True))
    assert len(rows) == text.count("\n") - 1
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


def test_csv_holds_the_tables(workspace, exchange):
    rows = {(row["table"], row["rank"], row["name"]): row for row in read_csv(workspace)}
    sends = rows["mpi", "0", "MPI_Send"]
    assert (sends["calls"], sends["bytes_sent"], sends["time_s"]) == ("2", "16", "0.000030000")
    assert rows["kernels", "1", "spmv"]["time_s"] == "0.000195000"
    assert rows["messages", "0", ""]["peer"] == "1"
    whole = [row for key, row in rows.items() if key[0] == "ranks"]
    assert [row["gpu_compute_s"] for row in whole] == ["0.000000000", "0.000195000"]
    assert {row["rank"] for row in read_csv(workspace, "--ranks", "1")} <= {"1", ""}
    workspace.gputrace("report", "--csv", "--json", status=2)


HOSTILE = {
    'say "hi", \\ \'x': 'say "hi", \\ \'x',
    "<script>alert()</script>": "<script>alert()</script>",
    "=SUM(A)": "=SUM(A)",
    "'); DROP TABLE StringIds; --%s%n": "'); DROP TABLE StringIds; --%s%n",
    "\x1b[31mred\nRangePop": "\ufffd[31mred\ufffdRangePop",
    os.fsdecode(b"bad\xff\xc3"): "bad\ufffd\ufffd",
    "naïve 波": "naïve 波",
}


def test_names_stay_text(workspace):
    script = [word for name in HOSTILE for word in (name, "-")]
    workspace.trace_serial(program("marks"), "script", *script)
    assert len(phases(workspace.only_rank())) == len(HOSTILE)
    names = list(HOSTILE.values())
    assert [each.name for each in Trace(workspace).of("phase")] == names
    cells = [row["name"] for row in read_csv(workspace) if row["table"] == "phases"]
    assert cells == ["'" + name if name[0] == "=" else name for name in names]
    lines = export(workspace, "out.nvtxt")[0].read_text().splitlines()
    pushed = [line.split(",", 5)[5] for line in lines if line.startswith("RangePush")]
    assert {'"' + name.replace('"', "'") + '"' for name in names} <= set(pushed)
    ranges = "SELECT value FROM NVTX_EVENTS JOIN StringIds ON id = textId WHERE domainId = 0"
    assert [row[0] for row in database(workspace).execute(ranges)] == names
    regions = "\n".join(event[3] for event in otf2_events(workspace))
    assert all(f'Region: "{name}"' in regions for name in names)


def test_the_format_follows_the_extension_unless_it_is_given(workspace, exchange):
    assert export(workspace, "a.json", "--format", "nvtxt")[0].read_text().startswith("#")
    assert workspace.gputrace("export", "--format", "perfetto", "-o", "-").stdout.startswith("{")
    workspace.gputrace("export", "--format", "perfetto")
    assert len(list(workspace.path.glob("*.json"))) == 2
    for wrong in ([], ["-o", "a.xyz"], ["--format", "xyz"]):
        assert "perfetto (.json)" in workspace.gputrace("export", *wrong, status=2).stderr


def listing(workspace):
    return {path: path.is_file() and path.read_bytes() for path in workspace.path.rglob("*")}


@pytest.mark.parametrize("name", FILES)
def test_a_failed_export_leaves_everything_as_it_was(workspace, name):
    workspace.run(program("large_run"), "run", 2, 500, "gpu")
    export(workspace, name, "run", "--to", "0.03")
    before = listing(workspace)
    command = ["prlimit", "--fsize=20000", GPUTRACE, "export", "-o", name, "run"]
    assert f"cannot write {name}" in workspace.run(*command, status=1).stderr
    assert listing(workspace) == before
    result = workspace.gputrace("export", "-o", f"absent/{name}", "run", status=1)
    assert "No such file or directory" in result.stderr
    export(workspace, name, "run")
    assert listing(workspace).keys() == before.keys()
    assert listing(workspace) != before


def test_a_folder_in_the_way_is_never_replaced(workspace, exchange):
    for folder in ("out", "out.json", "out.sqlite"):
        (workspace.path / folder).mkdir()
        (workspace.path / folder / "results").write_text("precious")
    export(workspace, "other.otf2")
    before = listing(workspace)
    for flags in (["out.otf2"], ["out", "--format", "otf2"], ["out.json"], ["out.sqlite"]):
        assert "folder" in workspace.gputrace("export", "-o", *flags, status=1).stderr
    assert listing(workspace) == before
    for _ in range(2):
        assert otf2_print(export(workspace, "new", "--format", "otf2")[0] / "traces.otf2")


def test_a_link_or_a_full_device_as_the_output(workspace, exchange):
    (workspace.path / "real").write_text("old")
    (workspace.path / "link.json").symlink_to("real")
    assert export(workspace, "link.json")[0].is_symlink()
    assert (workspace.path / "real").read_text().startswith("{")
    result = workspace.gputrace("export", "--format", "nvtxt", "-o", "/dev/full", status=1)
    assert "No space left" in result.stderr


@pytest.mark.parametrize("name", [*FILES, "out.nsys-rep"])
def test_totals_only_and_an_empty_window_are_explained(workspace, exchange, name):
    if name != "out.nsys-rep":
        export(workspace, name)
    assert (
        "earlier --from" in workspace.gputrace("export", "-o", name, "--from", 5, status=1).stderr
    )
    workspace.trace_serial(program("marks"), "script", "a", "-", GPUTRACE_MODE="profile")
    (totals,) = set(workspace.runs()) - {exchange}
    assert (
        "GPUTRACE_MODE=trace" in workspace.gputrace("export", "-o", name, totals, status=1).stderr
    )


def test_a_capped_timeline_exports_its_beginning(workspace):
    script = ["a", "-"] * 20000
    workspace.trace_serial(program("marks"), "script", *script, GPUTRACE_MAX_SIZE="20K")
    assert "size cap" in workspace.gputrace("export", "-o", "out.json").stderr
    assert 1000 < len(Trace(workspace, "--to", 100).of("phase")) < 20000
    assert by_name(workspace.only_rank()["phases"], "calls").keys() == {20000}


@pytest.mark.parametrize("obstacle", ["model.def", "model.def/kept", "model.otf2/kept"])
def test_otf2_replaces_nothing_that_is_not_an_archives(workspace, exchange, obstacle):
    export(workspace, "works.otf2")
    kept = workspace.path / obstacle
    kept.parent.mkdir(exist_ok=True)
    kept.write_text("mine")
    before = sorted(workspace.path.rglob("*"))
    assert "another name" in workspace.gputrace("export", "-o", "model.otf2", status=1).stderr
    assert (sorted(workspace.path.rglob("*")), kept.read_text()) == (before, "mine")


def test_an_export_names_the_ranks_that_it_lacks(workspace, exchange):
    for file in workspace.path.rglob("rank1*"):
        file.unlink()
    assert "No files from rank 1" in workspace.gputrace("export", "-o", "out.json").stderr
