"""Waiting is told from moving data by matching each call with its partner's."""

import random

import pytest
from harness import by_name, mpirun, program
from made_up import ANY, FAILED, Rank, write_run
from pytest import approx


def waits_us(workspace, *arguments):
    report = workspace.report(*arguments)
    return [round(rank["wait_s"] * 1e6, 3) for rank in report["ranks"]]


def wait_by_own_clock(stdout, early):
    """From each entry of the early rank until the other's, or until its own exit if sooner."""
    calls = {}
    for line in stdout.splitlines():
        _, rank, round_, entry, exit_ = line.split()
        calls[int(rank), int(round_)] = (float(entry), float(exit_))
    return sum(
        max(0, min(calls[1 - early, round_][0], exit_) - entry)
        for (rank, round_), (entry, exit_) in calls.items()
        if rank == early
    )


def wait_outside_finalize(rank):
    return rank["wait_s"] - by_name(rank["mpi"])["MPI_Finalize"]["wait_s"]


@pytest.mark.parametrize(
    "operation", ["sender", "receiver", "exchange", "allreduce", "bcast", "ibarrier"]
)
def test_waiting_for_a_late_partner_agrees_with_the_programs_clock(workspace, operation):
    result = workspace.trace(*mpirun(2, program("late_partner"), operation, 0))
    report = workspace.report()
    assert report["wait_method"] == "matched"
    expected = wait_by_own_clock(result.stdout, early=1)
    assert expected > 0.2
    assert wait_outside_finalize(report["ranks"][1]) == approx(expected, rel=0.05)


def test_totals_alone_give_an_estimate_and_say_so(workspace):
    command = mpirun(2, program("late_partner"), "sender", 0)
    result = workspace.trace(*command, GPUTRACE_MODE="profile")
    report = workspace.report()
    assert report["wait_method"] == "estimated"
    assert "estimated" in result.stderr
    expected = wait_by_own_clock(result.stdout, early=1)
    assert wait_outside_finalize(report["ranks"][1]) == approx(expected, rel=0.25)


def test_a_receive_waits_until_its_send_starts_and_an_eager_send_does_not_wait(workspace):
    first, second = Rank(), Rank()
    second.receive(100, 450, source=0)
    first.send(400, 410, to=1)
    first.send(500, 520, to=1)
    second.receive(900, 905, source=0)
    first.send(1000, 1300, to=1)
    second.receive(1250, 1310, source=0)
    write_run(workspace, [first, second], end=2000)
    # The last send is held from 1000 until its receive at 1250; the first receive from 100 to 400.
    assert waits_us(workspace) == [250, 300]


def test_messages_match_in_the_order_of_posting_and_not_of_completion(workspace):
    sender, receiver = Rank(), Rank()
    sender.send(100, 101, to=1)
    sender.send(700, 701, to=1)
    wildcard = receiver.post_receive(10, ANY, tag=ANY)
    specific = receiver.post_receive(20, 0)
    receiver.wait(50, 710, specific, source=0)
    receiver.wait(720, 725, wildcard, source=0)
    write_run(workspace, [sender, receiver], end=1000)
    # The wildcard took the first message, so the first wait lasts until the second send.
    assert waits_us(workspace) == [0, 700 - 50]


def test_a_cancelled_receive_does_not_shift_the_matches_after_it(workspace):
    sender, receiver = Rank(), Rank()
    cancelled = receiver.post_receive(10, 0)
    receiver.wait(20, 30, cancelled, source=-1, flags=FAILED)
    receiver.receive(100, 310, source=0)
    receiver.receive(400, 810, source=0)
    sender.send(300, 301, to=1)
    sender.send(800, 801, to=1)
    write_run(workspace, [sender, receiver], end=1000)
    assert waits_us(workspace) == [0, 200 + 400]


def test_tags_and_communicators_keep_messages_apart(workspace):
    sender, receiver = Rank(), Rank()
    sender.send(10, 11, to=1, tag=1)
    sender.send(20, 21, to=1, tag=2, group=7)
    sender.send(500, 501, to=1, tag=2)
    receiver.receive(100, 510, source=0, tag=2)
    receiver.receive(520, 521, source=0, tag=2, group=7)
    receiver.receive(530, 531, source=0, tag=1)
    write_run(workspace, [sender, receiver], end=1000)
    assert waits_us(workspace) == [0, 400]


@pytest.mark.parametrize(
    ("name", "root", "exits", "expected"),
    [
        ("MPI_Allreduce", -1, (710, 710, 710), [600, 400, 0]),
        # The root enters at 300, and has left before the last rank comes.
        ("MPI_Bcast", 1, (310, 305, 705), [200, 0, 0]),
        ("MPI_Reduce", 1, (105, 710, 705), [0, 400, 0]),
    ],
)
def test_who_waits_for_whom_in_a_collective(workspace, name, root, exits, expected):
    ranks = [Rank(), Rank(), Rank()]
    for rank, entry, exit_ in zip(ranks, (100, 300, 700), exits, strict=True):
        rank.collective(name, entry, exit_, ranks=3, root=root)
    write_run(workspace, ranks, end=1000)
    assert waits_us(workspace) == expected


def test_waiting_under_a_kernel_or_outside_the_window_is_not_counted(workspace):
    sender, receiver = Rank(), Rank()
    sender.send(600, 601, to=1)
    receiver.launch(50)
    receiver.receive(100, 900, source=0)
    # The record comes late. It hides 100..250 of the wait; what it hides after 600 is not wait.
    receiver.kernel_record(60, 250)
    receiver.kernel_record(700, 800)
    write_run(workspace, [sender, receiver], end=1000)
    assert waits_us(workspace) == [0, 600 - 250]
    assert waits_us(workspace, "--from", "200us", "--to", "400us") == [0, 400 - 250]


def test_time_in_finalize_before_the_last_rank_is_waiting(workspace):
    early, late = Rank(), Rank()
    for rank, entry in ((early, 400), (late, 1000)):
        rank.call("MPI_Init", 0, 200)
        rank.call("MPI_Finalize", entry, 1050)
    write_run(workspace, [early, late], end=1100)
    report = workspace.report()
    assert waits_us(workspace) == [600, 0]
    assert [rank["time_s"]["startup"] for rank in report["ranks"]] == approx([250e-6, 250e-6])
    # Useful time is 200 and 800, in a span of 800.
    assert report["efficiency"] == approx(
        {"load_balance": 500 / 800, "communication": 1, "parallel": 500 / 800}
    )


def ring(ranks, rounds, seed):
    """Each round, every rank sends to the next at a random time. Returns each one's waiting."""
    generator = random.Random(seed)
    waited = [0] * len(ranks)
    for rank in ranks:
        rank.call("MPI_Init", 0, 1000)
    for round_ in range(1, rounds + 1):
        starts = [round_ * 50_000 + generator.randrange(20_000) for _ in ranks]
        for number, rank in enumerate(ranks):
            before = (number - 1) % len(ranks)
            entry = starts[number] + 1
            rank.send(starts[number], entry, to=(number + 1) % len(ranks))
            rank.receive(entry, max(entry, starts[before] + 5) + 1, source=before)
            waited[number] += max(0, starts[before] - entry)
    return waited


@pytest.mark.parametrize("seed", range(3))
def test_offsets_and_drifts_of_several_nodes_are_recovered_from_a_ring(workspace, seed):
    generator = random.Random(seed)
    ranks = [Rank("node0")] + [
        Rank(f"node{n}", generator.choice([-3600 * 10**6, 7000]), generator.uniform(-80, 80))
        for n in range(1, 5)
    ]
    waited = ring(ranks, rounds=400, seed=seed)
    write_run(workspace, ranks, end=401 * 50_000)
    report = workspace.report()
    assert [-clock["drift_ppm"] for clock in report["clocks"]] == approx(
        [rank.ppm for rank in ranks], abs=2
    )
    assert waits_us(workspace) == approx(waited, rel=0.005)
    assert all(clock["uncertainty_s"] < 100e-6 for clock in report["clocks"])


@pytest.mark.parametrize("replies", [False, True])
def test_a_sender_that_is_always_late_is_not_mistaken_for_a_wrong_clock(workspace, replies):
    sender, receiver = Rank("left"), Rank("right", offset=-9000, ppm=50)
    for start in range(100_000, 30_000_000, 100_000):
        if replies:
            receiver.send(start - 2, start - 1, to=0)
            sender.receive(start + 39_998, start + 39_999, source=1)
        sender.send(start + 40_000, start + 40_001, to=1)
        receiver.receive(start, start + 40_010, source=0)
    write_run(workspace, [sender, receiver], end=30_100_000)
    assert waits_us(workspace) == approx([0, 299 * 40_000], rel=0.005)


def test_nodes_that_exchange_nothing_are_aligned_by_the_time_of_day(workspace):
    write_run(workspace, [Rank("left"), Rank("right", offset=300)], end=1000)
    report = workspace.report()
    assert [rank["start_s"] for rank in report["ranks"]] == approx([0, 300e-6])
    assert report["clocks"][1]["uncertainty_s"] is None
    assert "by the time of day" in workspace.gputrace("report", "--brief").stdout
