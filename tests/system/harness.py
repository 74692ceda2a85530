"""Runs real jobs under the library and reads their reports."""

import json
import os
import re
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUTRACE_TEST_BUILD", SOURCE / "build")).resolve()
GPUTRACE = BUILD / "gputrace"
LIBRARY = BUILD / "libgputrace.so"
FORTRAN_MODULE = SOURCE / "include" / "gputrace.f90"
STATES = (
    "gpu_compute",
    "host_compute",
    "transfer",
    "communication",
    "cuda_overhead",
    "io",
    "startup",
)


def program(name):
    """One of tests/programs, as built."""
    return BUILD / "tests" / "programs" / name


def compile_program(output, source, *flags):
    """Builds one of tests/programs with flags of the test's own choosing."""
    source = SOURCE / "tests" / "programs" / source
    compiler = {".c": "cc", ".cpp": "c++", ".f90": "gfortran"}[source.suffix]
    command = [compiler, "-O2", "-D_GNU_SOURCE", f"-I{SOURCE / 'include'}", *flags, source]
    subprocess.run([*command, "-o", output, "-pthread", "-ldl"], cwd=output.parent, check=True)
    return output


def mpirun(ranks, *command):
    return ["mpirun", "-n", ranks, *command]


def by_name(rows, key="name"):
    return {row[key]: row for row in rows}


def phases(rank, key="phases"):
    """A rank's phases by their paths, such as "solve/cg"."""
    return {"/".join(phase["path"]): phase for phase in rank[key]}


def total(figures):
    return sum(figures["time_s"].values())


def function_times(rank):
    """Each function's time, children included, wherever it was called from."""
    times = {}
    for phase in rank["functions"]:
        times[phase["path"][-1]] = times.get(phase["path"][-1], 0) + total(phase)
    return times


def line_of(source, comment):
    """The number of the line with this comment, in one of tests/programs."""
    lines = (SOURCE / "tests" / "programs" / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {comment} */" in line)


def printed_values(stdout):
    """The "name value" lines in which a test program gives its own measurements."""
    pairs = (line.split() for line in stdout.splitlines())
    return {pair[0]: float(pair[1]) for pair in pairs if len(pair) == 2}


def summaries(stderr):
    """The title line of each summary."""
    return re.findall(r"^gputrace: .* on \d+ nodes?\b.*$", stderr, re.MULTILINE)


def clean_environment():
    dropped = ("GPUTRACE_", "LD_PRELOAD", "SLURM_", "PMI", "NO_COLOR", "MALLOC_PERTURB_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
    search_path = [str(BUILD), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    return environment | {
        "LD_LIBRARY_PATH": ":".join(search_path),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }


@dataclass
class Workspace:
    """An empty folder in which commands run. Keyword arguments become environment variables."""

    path: Path
    started: list = field(default_factory=list)

    def start(self, *command, **variables):
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.path,
            env=clean_environment() | {k: str(v) for k, v in variables.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def stop_all(self):
        """A test that fails must not leave its endless job to slow the others."""
        for process in self.started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)

    def finish(self, process, status=0, timeout=180):
        """Waits for a started command. A status of None accepts any."""
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        assert status is None or process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *command, status=0, **variables):
        return self.finish(self.start(*command, **variables), status)

    def trace(self, *command, status=0, **variables):
        """Runs the command as the README does, with the library's bare name."""
        return self.run(*command, status=status, **({"LD_PRELOAD": LIBRARY.name} | variables))

    def gputrace(self, *arguments, status=0, **variables):
        return self.run(GPUTRACE, *arguments, status=status, **variables)

    def report(self, *arguments):
        """The newest run's JSON report, after checking what must hold for every run."""
        report = json.loads(self.gputrace("report", "--json", *arguments).stdout)
        for rank in report["ranks"]:
            assert set(rank["time_s"]) == set(STATES)
            assert rank["wait_s"] <= rank["time_s"]["communication"]
            assert rank["host_blocked_s"] <= rank["time_s"]["host_compute"]
            if "--phase" not in arguments:
                assert abs(total(rank) - rank["wall_s"]) < 1e-8
        return report

    def trace_serial(self, *command, status=0, **variables):
        """Traces a program that has no launcher, MPI or CUDA to make it a rank."""
        return self.gputrace("run", "--", *command, status=status, **variables)

    def only_rank(self, *arguments):
        (rank,) = self.report(*arguments)["ranks"]
        return rank

    def runs(self):
        return sorted((self.path / "gputrace-runs").glob("*"))
