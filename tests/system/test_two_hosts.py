"""One job on two hosts, which are namespaces with their own names and clocks."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import LIBRARY, program
from made_up import RECEIVES, SENDS, read_lines, write_lines
from pytest import approx
from test_waits import wait_by_own_clock, wait_outside_finalize

TWO_HOSTS = Path(__file__).parent / "cluster" / "two-hosts"
HOUR = 3600


@pytest.fixture(autouse=True, scope="module")
def _namespaces():
    probe = ["unshare", "--net", "--mount", "--time", "--fork", "ip", "link", "add", "type", "veth"]
    if subprocess.run(probe, capture_output=True, check=False).returncode != 0:
        pytest.skip("needs root, iproute2, and network and time namespaces")


def run_job(workspace, ahead=(0, 0), options=(), operation="exchange", **variables):
    launcher = ["mpirun", "--mca", "plm_rsh_agent", workspace.path / "ssh", *options]
    job = [
        "--mca",
        "btl",
        "self,tcp",
        "--host",
        "alpha,beta",
        program("late_partner"),
        operation,
        0,
    ]
    return workspace.run(
        TWO_HOSTS, *ahead, *launcher, *job, PRELOAD_ON_ALPHA=LIBRARY.name, **variables
    )


@pytest.mark.parametrize("ahead", [(HOUR, 0), (0, HOUR)], ids=["alpha-ahead", "beta-ahead"])
@pytest.mark.parametrize("operation", ["exchange", "sender", "allreduce"])
def test_the_plain_line_gives_one_run_whichever_clock_is_ahead(workspace, ahead, operation):
    result = run_job(workspace, ahead, operation=operation)
    assert result.stderr.count("gputrace: ") == len(workspace.runs()) == 1
    assert "2 ranks on 2 nodes" in result.stderr
    report = workspace.report()
    assert [rank["host"] for rank in report["ranks"]] == ["alpha", "beta"]
    assert report["clocks"][1]["aligned_by"].endswith("messages")
    expected = wait_by_own_clock(result.stdout, early=1)
    assert wait_outside_finalize(report["ranks"][1]) == approx(expected, rel=0.05)


def test_settings_reach_the_other_host_beside_the_sites_own_list(workspace):
    run_job(workspace, options=["--mca", "mca_base_env_list", "A=b"], GPUTRACE_MODE="profile")
    assert workspace.report()["ranks_traced"] == 2
    assert list(workspace.runs()[0].glob("*.timeline")) == []


def test_a_launch_agent_of_the_users_is_kept(workspace):
    agent = workspace.path / "agent"
    agent.write_text(f'#!/bin/sh\ntouch {agent}.ran\nexec orted "$@"\n')
    agent.chmod(0o755)
    run_job(workspace, OMPI_MCA_orte_launch_agent=agent)
    assert agent.with_suffix(".ran").exists()
    assert workspace.report()["ranks_traced"] == 2


def test_files_gathered_from_a_host_with_its_own_disk_make_one_run(workspace):
    (workspace.path / "beta-disk").mkdir()
    summary = " ".join(run_job(workspace).stderr.split())
    assert "1 of 2 ranks" in summary
    assert "No files from rank 1" in summary
    assert "copy" in summary
    shutil.copytree(
        workspace.path / "beta-disk", workspace.path / "gputrace-runs", dirs_exist_ok=True
    )
    report = workspace.report()
    assert (report["ranks_traced"], report["wait_method"]) == (2, "matched")


def test_with_drift_in_one_hosts_files_no_receive_ends_before_its_send_starts(workspace):
    run_job(workspace, (0, HOUR))
    stems = sorted(path.with_suffix("") for path in workspace.runs()[0].glob("*.totals"))
    events = []
    for stem, rate in zip(stems, (1, 1 + 50e-6), strict=True):
        header, recorded = read_lines(stem)
        events.append(
            [e._replace(start=int(e.start * rate), end=int(e.end * rate)) for e in recorded]
        )
        write_lines(stem, header + [("event", *event) for event in events[-1]])
    report = workspace.report()

    def run_time(rank, ns):
        drift = report["clocks"][rank]["drift_ppm"] / 1e6
        return report["ranks"][rank]["start_s"] + ns / 1e9 * (1 + drift)

    for sender, receiver in ((0, 1), (1, 0)):
        starts = [run_time(sender, e.start) for e in events[sender] if e.flags & SENDS]
        ends = [
            run_time(receiver, e.end) for e in events[receiver] if e.flags & RECEIVES and e.received
        ]
        assert len(starts) == 8
        assert all(start < end for start, end in zip(starts, ends, strict=True))
