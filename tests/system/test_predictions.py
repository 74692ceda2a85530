"""The replay: critical paths and what-ifs, on runs whose answers follow from arithmetic."""

import json
import random

import made_up
import pytest
import scripted
from harness import SOURCE, by_name, mpirun, program, total
from scripted import LEGACY, Rank, collective, length_of, message, write

RECORDED = SOURCE / "tests" / "recorded" / "format-1"


def ms(value):
    return pytest.approx(value / 1000, abs=1e-6)


def expected(workspace, *changes, options=()):
    flags = [f"--what-if={change}" for change in changes]
    return workspace.report(*flags, *options)["what_if"]["expected_s"]


def critical_path(report):
    """Milliseconds by the innermost phase, kernel, copy or MPI call."""
    rows = report["critical_path"]["phases"]
    return {"/".join(row["path"]): round(1000 * total(row), 3) for row in rows}


def relay():
    """Rank 0 prepares for 30 ms and sends. Rank 1, which tidied for 10 ms, solves for 50 ms."""
    ranks = [Rank(), Rank()]
    ranks[0].work("prepare", 30)
    ranks[1].work("tidy", 10)
    message(ranks, 0, 1, latency=2)
    ranks[0].work("log", 40)
    ranks[1].work("solve", 50)
    collective(ranks, latency=3)
    return ranks


def test_the_critical_path_follows_a_message_from_rank_to_rank(workspace):
    write(workspace, relay())
    report = workspace.report()
    assert critical_path(report) == {"prepare": 30, "MPI_Recv": 2, "solve": 50, "MPI_Allreduce": 3}
    assert report["critical_path"]["length_s"] == ms(85)
    assert report["replay"] == {
        "from_s": 0,
        "measured_s": ms(85),
        "replayed_s": ms(85),
        "whole": True,
        "doubt": None,
    }
    assert "Critical path" in workspace.gputrace("report").stdout


@pytest.mark.parametrize(
    ("changes", "length"),
    [
        (["prepare=2"], 15 + 2 + 50 + 3),
        (["prepare=10"], 10 + 2 + 50 + 3),  # rank 1 is still tidying
        (["solve=10"], 30 + 40 + 3),  # rank 0 is still logging
        (["solve=10", "log=free"], 30 + 2 + 5 + 3),
        (["tidy=100"], 85),  # off the critical path
        (["log=0.5"], 30 + 80 + 3),
        (["network=instant"], 30 + 50),
    ],
)
def test_a_gain_ends_where_another_rank_sets_the_pace(workspace, changes, length):
    write(workspace, relay())
    assert expected(workspace, *changes) == ms(length)


def test_no_gain_is_said_in_words(workspace):
    write(workspace, relay())
    text = workspace.gputrace("report", "--what-if", "tidy=100x").stdout
    assert "Expected: 85.0 ms -> 85.0 ms, no gain." in text
    assert "none of the critical path" in text


def test_the_critical_path_crosses_streams_events_and_ranks(workspace):
    ranks = [Rank(), Rank()]
    gpu = ranks[0]
    gpu.work("setup", 5)
    gpu.copy("HtoD", 20, stream=1)
    gpu.record(event=1, stream=1)
    gpu.kernel("early", 8, stream=2)
    gpu.await_event(event=1, stream=2)
    gpu.kernel("late", 30, stream=2)
    gpu.work("overlapped", 40)
    gpu.copy("DtoH", 4, stream=2, blocks=True)
    message(ranks, 0, 1, latency=1)
    ranks[1].work("write", 7)
    write(workspace, ranks)
    wanted = {"setup": 5, "HtoD": 20, "late": 30, "DtoH": 4, "MPI_Recv": 1, "write": 7}
    report = workspace.report()
    assert critical_path(report) == wanted
    assert report["critical_path"]["ranks_s"] == [ms(59), ms(8)]
    assert expected(workspace, "early=4") == ms(67)
    # Then the host's 40 ms are longer than the 20 + 3 on the GPU.
    assert expected(workspace, "late=10") == ms(5 + 40 + 4 + 1 + 7)
    assert expected(workspace, "transfers=free", "overlapped=free") == ms(5 + 8 + 30 + 1 + 7)


def test_the_legacy_stream_waits_for_the_others_and_they_for_it(workspace):
    rank = Rank()
    uploaded = rank.copy("HtoD", 20, stream=1)
    computed = rank.kernel("step", 10, stream=LEGACY, after=uploaded)
    rank.copy("DtoH", 5, stream=2, after=computed)
    rank.sync_stream(2)
    write(workspace, [rank])
    assert critical_path(workspace.report()) == {"HtoD": 20, "step": 10, "DtoH": 5}
    assert expected(workspace, "step=2") == ms(20 + 5 + 5)


def test_a_stream_that_overlapped_the_legacy_stream_does_not_wait_for_it(workspace):
    rank = Rank()
    for host in (0, 30):
        rank.kernel("step", 20, stream=LEGACY)
        rank.work("pack", host)
        rank.copy("HtoD", 15, stream=1)
        rank.sync()
    write(workspace, [rank])
    assert expected(workspace, "pack=free") == ms(20 + 20)


def test_launches_that_a_full_queue_held_up_get_quicker_with_their_kernels(workspace):
    rank = Rank()
    ends = []
    for number in range(3000):
        ends.append(rank.kernel("step", 1, returns=ends[number - 1000] if number >= 1000 else 0))
    rank.work("output", 100)
    rank.sync()
    write(workspace, [rank])
    assert expected(workspace, "step=4") == ms(750)


def test_a_graph_is_as_long_as_its_longest_branch(workspace):
    rank = Rank()
    rank.kernel("left", 10)
    rank.events[0] = rank.events[0]._replace(flags=scripted.GRAPH)
    _, _, left, details = rank.records[0]
    for name, start, end in (("right", 0, 6), ("join", 10, 13)):
        path = rank.path_under(left - 1, scripted.KERNEL, scripted.GPU, 0, name)
        rank.records.append((start, end, path, details))
    rank.free_at[7] = 13
    rank.sync()
    write(workspace, [rank])
    assert critical_path(workspace.report()) == {"left": 10, "join": 3}
    assert expected(workspace, "left=10") == ms(6 + 3)


def test_polling_is_waiting(workspace):
    ranks = [Rank(), Rank()]
    ranks[0].work("prepare", 40)
    poll = {"flags": scripted.EMPTY_POLL, "size_class": scripted.POLL_CLASS, "count": 9999}
    ranks[1].call("MPI_Iprobe", 0, 40, **poll)
    ranks[1].now = 40
    message(ranks, 0, 1, latency=1)
    write(workspace, ranks)
    assert expected(workspace, "prepare=4") == ms(10 + 1)


def test_a_large_send_waits_for_its_receiver(workspace):
    ranks = [Rank(), Rank()]
    ranks[1].work("prepare", 40)
    ranks[0].call("MPI_Send", 0, 45, flags=made_up.SENDS, peer=1, sent=1 << 24, size_class=26)
    ranks[1].receive(40, 45, 0)
    ranks[0].now = ranks[1].now = 45
    ranks[0].work("solve", 10)
    write(workspace, ranks)
    assert critical_path(workspace.report()) == {"prepare": 40, "MPI_Send": 5, "solve": 10}


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_wait_that_nothing_explains_shows_in_the_unchanged_replay(workspace, is_copy):
    rank = Rank()
    rank.begin("step")
    # As when another job has the GPU.
    if is_copy:
        rank.copy("DtoH", 10, blocks=True, after=30, size=8)
    else:
        rank.kernel("spmv", 10, after=30)
    rank.sync()
    write(workspace, [rank])
    replay = workspace.report()["replay"]
    # Only the longest latency that needs no cause is left of the 30 ms.
    assert (replay["measured_s"], replay["replayed_s"]) == (ms(40), ms(10.1))
    assert "75% too short" in replay["doubt"]
    assert "Not to be relied on" in workspace.gputrace("report", "--what-if=step=2").stdout


def random_program(seed, speedups):
    """The same program for one seed, with the named work that many times faster."""
    chance = random.Random(seed)
    ranks = [Rank() for _ in range(chance.randint(1, 5))]

    def length(name):
        return chance.randint(1, 40) / speedups.get(name, 1)

    def named(*names):
        name = chance.choice(names)
        return name, length(name)

    def stream():
        return chance.randint(1, 3)

    def rooted(name):
        collective(ranks, length("network") / 1024, name, chance.randrange(len(ranks)))

    own = (
        lambda rank: rank.work(*named("assemble", "pack")),
        lambda rank: rank.kernel(*named("spmv", "dot"), stream()),
        lambda rank: rank.copy("HtoD", length("transfers"), stream()),
        lambda rank: rank.copy("DtoH", length("transfers"), stream(), blocks=True),
        lambda rank: rank.record(stream(), stream()),
        lambda rank: rank.await_event(stream(), stream()),
        lambda rank: rank.sync_event(stream()),
        lambda rank: rank.sync_stream(stream()),
        lambda rank: rank.deliver_records(),
    )
    shared = (
        lambda: collective(ranks, length("network")),
        lambda: message(ranks, *chance.sample(range(len(ranks)), 2), length("network")),
        lambda: rooted("MPI_Bcast"),
        lambda: rooted("MPI_Reduce"),
    )
    for _ in range(1500):
        if len(ranks) > 1 and chance.random() < 0.1:
            chance.choice(shared)()
        else:
            chance.choice(own)(chance.choice(ranks))
    return ranks


@pytest.mark.parametrize("seed", range(12))
def test_a_prediction_equals_the_changed_program_played_afresh(workspace, seed):
    ranks = random_program(seed, {})
    write(workspace, ranks)
    report = workspace.report()
    assert report["critical_path"]["length_s"] == ms(length_of(ranks))
    for name, change, speedup in (
        ("assemble", "4", 4),
        ("spmv", "0.5", 0.5),
        ("transfers", "free", float("inf")),
        ("network", "instant", float("inf")),
    ):
        twin = length_of(random_program(seed, {name: speedup}))
        assert expected(workspace, f"{name}={change}") == pytest.approx(twin / 1000, abs=2e-5)


def uneven(is_fixed):
    ranks = [Rank() for _ in range(4)]
    for _ in range(20):
        for number, rank in enumerate(ranks):
            rank.work("assemble", 20 if is_fixed else 50 if number == 2 else 10)
            rank.work("relax", 10)
        collective(ranks, latency=1)
    return ranks


def uneven_by_turns(is_fixed):
    ranks = [Rank() for _ in range(4)]
    for step in range(20):
        for number, rank in enumerate(ranks):
            rank.work("assemble", 20 if is_fixed else 50 if number == step % 4 else 10)
        collective(ranks, latency=1)
    return ranks


def serial(is_fixed, is_marked=True):
    ranks = [Rank() for _ in range(4)]
    for _ in range(20):
        for rank in ranks:
            rank.work("relax", 30)
        collective(ranks, latency=1)
        for rank in ranks if is_fixed else ranks[:1]:
            length = 40 / 4 if is_fixed else 40
            if is_marked:
                rank.work("output", length)
            else:
                rank.now += length
        collective(ranks, latency=1, name="MPI_Barrier")
    return ranks


def copying(flags, faulty_ms, fixed_ms, first_ms=None):
    """Rank 0 uploads in every step. Once that is quick, rank 1's 12 ms set the pace."""

    def play(is_fixed):
        ranks = [Rank(), Rank()]
        for step in range(50):
            length = first_ms if first_ms and not step else fixed_ms if is_fixed else faulty_ms
            kind = flags if step or not first_ms else 0
            ranks[0].copy("HtoD", length, blocks=True, flags=kind, size=24_000_000)
            for rank, work in zip(ranks, (5, 12), strict=True):
                rank.kernel("relax", work)
                rank.sync()
            collective(ranks, latency=1)
        return ranks

    return play


@pytest.mark.parametrize(
    ("finding", "play"),
    [
        ("load-imbalance", uneven),
        ("load-imbalance", uneven_by_turns),
        ("serial-section", serial),
        ("load-imbalance", lambda is_fixed: serial(is_fixed, is_marked=False)),
        ("repeated-transfer", copying(scripted.REPEATED, 30, 0, first_ms=30)),
        ("pageable-transfer", copying(scripted.PAGEABLE, 30, 2)),
        ("transfer-bound", copying(0, 30, 0, first_ms=30)),
    ],
)
def test_a_finding_expects_the_time_of_its_fixed_twin(workspace, finding, play):
    write(workspace, play(is_fixed=False))
    found = by_name(workspace.report()["findings"], "id")[finding]
    assert found["expected_s"] == pytest.approx(length_of(play(is_fixed=True)) / 1000, rel=0.04)
    assert "Expected: " in " ".join(workspace.gputrace("report", "--brief").stdout.split())


def test_one_round_of_copies_gets_no_prediction(workspace):
    rank = Rank()
    rank.copy("HtoD", 50, blocks=True)
    rank.copy("HtoD", 50, blocks=True)
    rank.kernel("add", 1)
    rank.copy("DtoH", 50, blocks=True)
    write(workspace, [rank])
    assert by_name(workspace.report()["findings"], "id")["transfer-bound"]["expected_s"] is None


def steady_steps(steps):
    ranks = [Rank(), Rank()]
    for _ in range(steps):
        ranks[0].work("solve", 3)
        ranks[1].work("solve", 1)
        collective(ranks, latency=1)
    return ranks


def test_a_timeline_that_stops_early_is_scaled_up_and_named(workspace):
    folder = write(workspace, steady_steps(10000))
    timeline = folder / "rank1.timeline"
    timeline.write_bytes(timeline.read_bytes()[:70000])
    report = workspace.report("--what-if=solve=3")
    assert not report["replay"]["whole"]
    assert 1 < report["replay"]["measured_s"] < 30
    assert report["what_if"]["expected_s"] == pytest.approx(10000 * (1 + 1) / 1000, rel=0.001)
    assert "scaled up from the first" in workspace.gputrace("report", "--what-if=solve=3").stdout


def test_a_window_is_replayed_alone(workspace):
    write(workspace, steady_steps(100))
    window = ("--from", "100ms", "--to", "300ms")
    assert critical_path(workspace.report(*window)) == {"solve": 150, "MPI_Allreduce": 50}
    assert expected(workspace, "solve=3", options=window) == ms(50 * (1 + 1))


def test_a_message_that_nobody_receives_does_not_stop_the_replay(workspace):
    ranks = [Rank(), Rank()]
    ranks[0].send(0, 5, 1, tag=9)
    ranks[0].now = 5
    ranks[1].work("solve", 20)
    collective(ranks, latency=1)
    write(workspace, ranks)
    assert expected(workspace, "solve=10") == ms(5 + 1)


@pytest.mark.parametrize("change", ["solve", "=2", "solve=", "solve=0", "solve=-2", "solve=2y"])
def test_a_change_that_cannot_be_read_is_wrong_usage(workspace, change):
    result = workspace.gputrace("report", f"--what-if={change}", status=2)
    assert "NAME=K" in result.stderr


def test_what_cannot_be_answered_says_why(workspace):
    folder = write(workspace, relay())
    for arguments, cause in (
        (["--what-if=slove=2"], "named 'slove'"),
        (["--what-if=solve=2", "--ranks=1"], "leave --ranks out"),
    ):
        assert cause in workspace.gputrace("report", *arguments, status=1).stderr
    (folder / "rank0.timeline").unlink()
    assert "missing" in workspace.gputrace("report", "--what-if=solve=2", status=1).stderr
    assert workspace.report()["critical_path"] is None


def test_a_recorded_gpu_run_replays_to_its_measured_time(workspace):
    report = workspace.report(RECORDED / "intervals")
    assert report["replay"]["replayed_s"] == pytest.approx(report["to_s"], rel=0.02)
    # The program's one long kernel spins for 600 ms while the other rank waits.
    gain = report["to_s"] - expected(workspace, "spin=2", options=[RECORDED / "intervals"])
    assert gain == pytest.approx(0.3, abs=0.002)


def test_a_real_run_s_functions_are_found_by_their_samples(workspace):
    workspace.trace(*mpirun(2, program("shares"), 0.1, 0.4, 0.6))
    report = json.loads(workspace.gputrace("report", "--json", "--what-if=beside=free").stdout)
    on_path = {row["path"][-1]: total(row) for row in report["critical_path"]["phases"]}
    assert on_path["alone"] > 0.3
    assert on_path["shared"] > 0.2
    assert report["what_if"]["measured_s"] - report["what_if"]["expected_s"] < 0.05
    assert report["to_s"] - expected(workspace, "alone=2") > 0.15


def test_a_window_that_begins_late_is_replayed_only_where_no_messages_must_match(workspace):
    for count in (1, 2):
        command = mpirun(count, program("shares"), 0, 0, 1.2 * count)
        workspace.trace(*command, GPUTRACE_WINDOW="1s..", GPUTRACE_DIR=f"on-{count}")
    report = workspace.report("--what-if=shared=2", "on-1")
    assert report["replay"]["from_s"] == pytest.approx(1, abs=0.01)
    assert not report["replay"]["whole"]
    assert report["to_s"] - report["what_if"]["expected_s"] > 0.5
    if min(rank["time_s"]["startup"] for rank in workspace.report("on-2")["ranks"]) > 0.8:
        pytest.skip("MPI_Init was so slow that the window may have begun inside it")
    refusal = workspace.gputrace("report", "--what-if=shared=2", "on-2", status=1)
    assert "begins after MPI_Init" in refusal.stderr
