"""Jobs under a real Slurm of one node."""

import json
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, GPUTRACE, LIBRARY, program

SLURM = Path(__file__).parent / "cluster" / "slurm"
PACKAGES = BUILD / "slurm"
SOLVER = f"{program('late_partner')} exchange 0"
PRELOAD = f"export LD_PRELOAD={LIBRARY.name}"


@pytest.fixture(autouse=True, scope="module")
def _slurm():
    if not (PACKAGES / "usr" / "sbin" / "slurmd-wlm").exists():
        pytest.skip("needs Slurm's packages, unpacked by tests/run")
    probe = ["unshare", "--net", "--mount", "--pid", "--fork", "ip", "link", "set", "lo", "up"]
    if subprocess.run(probe, capture_output=True, check=False).returncode != 0:
        pytest.skip("needs root, iproute2 and namespaces")


def under_slurm(workspace, script):
    loopback = {"OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"}
    result = workspace.run(SLURM, PACKAGES, "bash", "-c", script, **loopback)
    return result.stdout + result.stderr


def submit(workspace, body, options="", after=":"):
    (workspace.path / "job").write_text(f"#!/bin/bash\n{PRELOAD}\n{body}\n")
    drained = 'while [ -n "$(squeue --noheader)" ]; do sleep 0.3; done'
    under_slurm(workspace, f"sbatch -n 2 {options} job; {after}; {drained}")
    return "".join(path.read_text() for path in workspace.path.glob("slurm-*.out"))


def runs(workspace):
    """Each run's program, and its numbers of ranks: expected and traced."""
    found = []
    for run in workspace.runs():
        report = json.loads(workspace.run(GPUTRACE, "report", "--json", run).stdout)
        name = report["ranks"][0]["program"]
        found.append((name, report["ranks_expected"], report["ranks_traced"]))
    return sorted(found)


@pytest.mark.parametrize(
    "command",
    [f"{PRELOAD}; srun", f"srun --export=ALL,LD_PRELOAD={LIBRARY}"],
    ids=["srun-preloaded", "ranks-preloaded"],
)
def test_srun_gives_one_run_and_one_summary(workspace, command):
    output = under_slurm(workspace, f"{command} --mpi=pmix -n 2 {SOLVER}")
    assert output.count("gputrace: ") == 1
    assert runs(workspace) == [("late_partner", 2, 2)]


def test_each_launch_of_a_batch_script_is_a_run_named_after_the_job(workspace):
    serial = BUILD / "examples" / "aquifer"
    output = submit(workspace, f"mpirun -n 2 {SOLVER}\nsrun --mpi=pmix -n 1 {serial} 8 8 8 1")
    assert output.count("gputrace: ") == 2
    assert runs(workspace) == [("aquifer", 1, 1), ("late_partner", 2, 2)]
    assert all("-job1-" in run.name for run in workspace.runs())


def test_a_program_run_directly_in_a_batch_script_is_one_rank(workspace):
    output = submit(workspace, f"{program('serial_fortran')}\n{program('serial_fortran')}")
    assert output.count("gputrace: ") == 2
    assert runs(workspace) == [("serial_fortran", 1, 1)] * 2


def test_each_task_of_a_job_array_is_a_run(workspace):
    output = submit(workspace, f"srun -n 2 {program('serial_fortran')}", "--array=1-2")
    assert output.count("gputrace: ") == 2
    assert runs(workspace) == [("serial_fortran", 2, 2)] * 2


def test_runs_inside_one_interactive_shell_stay_apart(workspace):
    session = f"mpirun --oversubscribe -n 2 {SOLVER}; {program('serial_fortran')}"
    (workspace.path / "session").write_text(session)
    interactive = "srun -n 1 -c 2 --pty bash session"
    output = under_slurm(
        workspace, f"{PRELOAD}; mkfifo keys; script -qec '{interactive}' /dev/null 0<>keys"
    )
    assert output.count("gputrace: ") == 2
    assert runs(workspace) == [("late_partner", 2, 2), ("serial_fortran", 1, 1)]


def test_a_job_killed_at_its_time_limit_leaves_its_run(workspace):
    endless = f"srun --mpi=pmix -n 2 {BUILD / 'examples' / 'aquifer'} 64 64 64 1000000"
    # The shortest limit is a minute, so the job's end is brought forward once it runs.
    started = "until [ $(ls gputrace-runs/*/*.totals 2>/dev/null | wc -l) = 2 ]; do sleep 0.2; done"
    output = submit(
        workspace, endless, "--time=5", f"{started}; scontrol update job=1 EndTime=now+2"
    )
    assert "DUE TO TIME LIMIT" in output
    assert output.count("gputrace: ") <= 1
    assert runs(workspace) == [("aquifer", 2, 2)]
    assert [rank["complete"] for rank in workspace.report()["ranks"]] == [False, False]


def test_srun_says_so_when_its_own_option_keeps_the_library_from_the_ranks(workspace):
    output = under_slurm(
        workspace, f"{PRELOAD}; srun --export=NONE -n 2 {program('serial_fortran')}"
    )
    assert "no rank was traced" in output
    assert workspace.runs() == []
