"""Where host time goes, against the program's own CPU clock, and that sampling does no harm."""

import os

import pytest
from harness import compile_program, function_times, line_of, printed_values, summaries
from pytest import approx

STRESS_RUNS = int(os.environ.get("GPUTRACE_TEST_STRESS_RUNS", "3"))


@pytest.fixture(scope="module")
def host_work(tmp_path_factory):
    output = tmp_path_factory.mktemp("host_work") / "host_work"
    return compile_program(output, "host_work.c", "-g", "-fopenmp")


def test_functions_and_lines_get_their_share(workspace, host_work):
    printed = printed_values(workspace.trace_serial(host_work, "shares").stdout)
    report = workspace.report()
    times = function_times(report["ranks"][0])
    assert {name: times[name] for name in printed} == approx(printed, abs=0.08)
    hottest = report["hot_lines"][0]
    assert hottest["function"] == "heavy" and hottest["file"].endswith("host_work.c")
    assert hottest["line"] == line_of("host_work.c", "hottest line")
    assert hottest["time_s"] == approx(0.75 * printed["heavy"], abs=0.08)
    assert workspace.report("--phase", "light")["hot_lines"][0]["function"] == "light"


def test_sleep_is_blocked_time_and_no_function_is_charged_for_it(workspace, host_work):
    result = workspace.trace_serial(host_work, "sleep")
    printed = printed_values(result.stdout)
    rank = workspace.only_rank()
    # The library's own start and end lie outside what the program measures.
    outside = rank["wall_s"] - printed["on_core"] - printed["off_core"]
    assert rank["host_blocked_s"] == approx(printed["off_core"], abs=outside + 0.02)
    assert function_times(rank)["light"] == approx(printed["on_core"], abs=0.05)
    assert "off its core" in result.stderr


def test_openmp_workers_are_sampled_and_counted_as_busy(workspace, host_work):
    result = workspace.trace_serial(host_work, "openmp", OMP_WAIT_POLICY="passive")
    report = workspace.report()
    (rank,) = report["ranks"]
    cpu_s = printed_values(result.stdout)["cpu"]
    assert rank["busy_threads"] == approx(cpu_s / rank["wall_s"], rel=0.1)
    hottest = report["hot_lines"][0]
    assert hottest["function"] == "sweep"
    assert hottest["time_s"] == approx(0.25, rel=0.25)
    assert hottest["other_threads_s"] == approx(2 * 0.25, rel=0.25)


def test_a_rate_of_zero_takes_no_samples(workspace, host_work):
    workspace.trace_serial(host_work, "names", GPUTRACE_SAMPLE_HZ=0)
    report = workspace.report()
    assert report["hot_lines"] == report["ranks"][0]["phases"] == []


def test_the_highest_rate_changes_no_result(workspace, plugins):
    turmoil = compile_program(workspace.path / "turmoil", "turmoil.cpp", "-O1")
    # The two take turns at one address, and the tables of one must not be read as the other's.
    other_layout = ("-shared", "-fPIC", "-DROUTINE_NAME=other", "-Wl,-z,max-page-size=8192")
    libraries = (
        plugins[0],
        compile_program(workspace.path / "other.so", "plugin.c", *other_layout),
    )
    expected = [8000, 8000, 300, 300, sum(range(40)), 25 * 4000, 25 * 4000, 500 * 2]
    for _ in range(STRESS_RUNS):
        result = workspace.trace_serial(turmoil, *libraries, GPUTRACE_SAMPLE_HZ=10000)
        assert list(map(int, result.stdout.split())) == expected
        assert len(summaries(result.stderr)) == 1
    assert any(line["other_threads_s"] > 0 for line in workspace.report()["hot_lines"])
