"""Waits are traced to a rank and a phase. The runs are made up, with times in milliseconds."""

import pytest
from made_up import Rank, write_run
from pytest import approx

BEGIN, END, MARK, HOST_COMPUTE = 2, 3, 1, 6
LATENCY = 0.01


class Job:
    """Ranks that each keep their own time, and wait as MPI would make them."""

    def __init__(self, size):
        self.ranks = [MarkedRank() for _ in range(size)]
        self.now = [0.0] * size

    def work(self, phase, lengths):
        for number, length in enumerate(lengths):
            if length:
                self.ranks[number].mark(phase, self.now[number], self.now[number] + length)
                self.now[number] += length

    def meet(self, name="MPI_Allreduce"):
        end = max(self.now) + LATENCY
        for rank, start in zip(self.ranks, self.now, strict=True):
            rank.collective(name, start * 1000, end * 1000, len(self.ranks))
        self.now = [end] * len(self.ranks)

    def message(self, source, to):
        sent = self.now[source] + LATENCY
        end = max(sent, self.now[to] + LATENCY)
        self.ranks[source].send(self.now[source] * 1000, sent * 1000, to=to)
        self.ranks[to].receive(self.now[to] * 1000, end * 1000, source=source)
        self.now[source], self.now[to] = sent, end

    def report(self, workspace, method):
        folder = write_run(workspace, self.ranks, end=max(self.now) * 1000)
        if method == "estimated":
            for timeline in folder.glob("*.timeline"):
                timeline.unlink()
        report = workspace.report()
        assert report["wait_method"] == method
        return report


class MarkedRank(Rank):
    def mark(self, name, start, end):
        path = self.paths.setdefault(("path", 0, MARK, HOST_COMPUTE, 0, name), len(self.paths) + 1)
        self.add(BEGIN, start * 1000, start * 1000, path)
        self.add(END, end * 1000, end * 1000, path, count=0)


def costs(report):
    """Each finding's milliseconds, ranks and phase."""
    return {
        f["id"]: (approx(f["cost_s"] * 1000, rel=0.01), f["ranks"], f["phase"])
        for f in report["findings"]
    }


by_both_methods = pytest.mark.parametrize("method", ["matched", "estimated"])


@by_both_methods
def test_the_phase_named_is_where_the_rank_fell_behind_not_where_it_was_last(workspace, method):
    job = Job(4)
    for _ in range(10):
        job.work("spmv", [10, 10, 14, 10])
        job.work("update", [5] * 4)
        job.meet()
    report = job.report(workspace, method)
    # Three of four ranks wait 4 ms in each of 10 steps.
    assert costs(report) == {"load-imbalance": (30, [2], ["spmv"])}
    assert (
        "Ranks 0-1,3 wait in MPI_Allreduce for rank 2, which spends 1.4x as long in spmv"
        in (report["findings"][0]["text"])
    )
    wait = report["waits"][0]
    assert (wait["ranks"], wait["late_rank"], wait["late_phase"]) == ([0, 1, 3], 2, ["spmv"])


@by_both_methods
def test_a_serial_section_and_an_imbalance_each_get_their_own_seconds(workspace, method):
    job = Job(4)
    for _ in range(10):
        job.work("output", [20, 0, 0, 0])
        job.meet("MPI_Barrier")
        job.work("spmv", [10, 18, 10, 18.5])
        job.meet()
    # 3 x 20 ms at the barrier; 8.5 + 0.5 + 8.5 ms at the reduction; 10 steps, over 4 ranks.
    assert costs(job.report(workspace, method)) == {
        "serial-section": (150, [0], ["output"]),
        "load-imbalance": (43.75, [1, 3], ["spmv"]),
    }


@by_both_methods
def test_a_delay_that_passes_along_a_chain_is_traced_to_where_it_began(workspace, method):
    job = Job(4)
    for _ in range(10):
        job.work("spmv", [30, 10, 10, 10])
        for source in range(3):
            job.message(source, source + 1)
        job.meet()
    report = job.report(workspace, method)
    assert costs(report) == {"late-sender": (3 * 20 * 10 / 4, [0], ["spmv"])}
    assert (report["waits"][0]["ranks"], report["waits"][0]["late_rank"]) == ([1, 2, 3], 0)


@by_both_methods
@pytest.mark.parametrize("second_phase", ["relax", "consume"])
def test_ranks_that_work_in_turn_have_a_late_sender_and_no_more(workspace, method, second_phase):
    job = Job(2)
    for _ in range(10):
        job.work("relax", [10, 0])
        job.message(0, 1)
        job.work(second_phase, [0, 10])
        job.meet()
    assert costs(job.report(workspace, method)) == {"late-sender": (50, [0], ["relax"])}


def test_an_imbalance_that_moves_from_rank_to_rank_is_found_when_it_is_large(workspace):
    job = Job(2)
    for step in range(10):
        job.work("spmv", [10, 30] if step % 2 else [30, 10])
        job.meet()
    report = job.report(workspace, "matched")
    assert costs(report) == {"load-imbalance": (100, [0, 1], ["spmv"])}
    assert "each step" in report["findings"][0]["advice"]


@by_both_methods
def test_a_core_that_is_a_tenth_slower_raises_no_alarm(workspace, method):
    job = Job(2)
    for _ in range(10):
        job.work("spmv", [10, 11])
        job.meet()
    assert job.report(workspace, method)["findings"] == []
    assert "No findings" in workspace.gputrace("report", "--brief").stdout


def test_the_master_of_a_task_farm_waits_by_design(workspace):
    job = Job(4)
    for _ in range(10):
        job.work("task", [0, 10, 10, 10])
        for worker in (1, 2, 3):
            job.message(worker, 0)
    report = job.report(workspace, "matched")
    assert report["findings"] == []
    assert report["waits"][0]["reason"] == "task farm"


def test_many_findings_with_long_names_still_fit_one_screen(workspace):
    job = Job(40)
    for _ in range(3):
        job.work("o" * 200, [20] + [0] * 39)
        job.meet("MPI_Barrier")
        job.work("s" * 200, [10, 30] * 20)
        job.meet()
        job.work("p" * 200, [10] * 39 + [90])
        for receiver in range(39):
            job.message(39, receiver)
        for phase in range(20):
            job.work(f"phase {phase}x", [3] * 40)
        job.meet("MPI_Bcast")
    assert len(job.report(workspace, "matched")["findings"]) == 3
    lines = workspace.gputrace("report", "--brief").stdout.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 80
    assert sum(line.endswith("]") for line in lines) == 3
