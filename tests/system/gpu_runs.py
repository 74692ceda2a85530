"""Runs on a real GPU, made now or kept from an earlier time, so that one test checks both.

With GPUTRACE_TEST_KEEP set to a folder, each new run is copied there, ready to be committed.
"""

import csv
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import SOURCE, Workspace, printed_values, program

KEPT = SOURCE / "tests" / "recorded" / "format-1" / "gpu"
SOURCES = SOURCE / "tests" / "programs" / "gpu"


@dataclass
class GpuRun:
    report: dict
    printed: dict
    nsys: dict
    places: dict
    summary: str
    is_kept: bool

    @property
    def rank(self):
        return self.report["ranks"][0]

    @property
    def costly(self):
        return [finding for finding in self.report["findings"] if not finding["note"]]


def gpu_program(name):
    binary = program(f"gpu/{name}")
    if not binary.exists():
        pytest.skip(f"{name} was not built")
    return binary


def cuda_aware_mpirun(ranks):
    prefix = os.environ.get("GPUTRACE_TEST_CUDA_MPI")
    if not prefix:
        pytest.skip("needs GPUTRACE_TEST_CUDA_MPI, the prefix of an Open MPI with CUDA support")
    path = (
        f"LD_LIBRARY_PATH={prefix}/lib:{program('../..')}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    )
    options = ["--mca", "opal_cuda_support", "1", "--mca", "pml", "ob1"]
    return [
        "env",
        path,
        f"{prefix}/bin/mpirun",
        *options,
        "--mca",
        "btl",
        "self,sm,smcuda",
        "-n",
        ranks,
    ]


def count_with_nsys(workspace, command):
    """Calls, seconds and bytes of each kernel, and of each kind of copy."""
    if not shutil.which("nsys"):
        pytest.skip("needs nsys on PATH")
    options = ["-t", "cuda", "-s", "none", "--cpuctxsw", "none", "--cuda-graph-trace", "node"]
    workspace.run("nsys", "profile", *options, "-o", "reference", *command)
    reports = ["-r", "cuda_gpu_trace", "-f", "csv:mem=B:dur=nsec", "-o", "reference"]
    workspace.run("nsys", "stats", *reports, "reference.nsys-rep")
    totals = {}
    with (workspace.path / "reference_cuda_gpu_trace.csv").open() as table:
        for row in csv.DictReader(table):
            sums = totals.setdefault(row["Name"], {"calls": 0, "time_s": 0, "bytes": 0})
            sums["calls"] += 1
            sums["time_s"] += int(row["Duration (ns)"]) / 1e9
            sums["bytes"] += round(float(row["Bytes (B)"] or 0))
    return totals


def marked_places():
    """The lines of each statement that ends in a comment with a finding's name."""
    places = {}
    for source in SOURCES.glob("*.cu"):
        lines = source.read_text().splitlines()
        for number, line in enumerate(lines, 1):
            if "; /* " in line:
                first = number - ("TIMED(" in lines[number - 2] and "TIMED(" not in line)
                names = [f"{source.name}:{at}" for at in range(first, number + 1)]
                places.setdefault(line.split("; /* ")[1].removesuffix(" */"), []).extend(names)
    return places


class GpuRuns:
    """Makes each run once."""

    def __init__(self, folders, is_kept):
        self.folders = folders
        self.is_kept = is_kept
        self.made = {}

    def get(self, name, command, with_nsys=False, **variables):
        """command is a function, so that a kept run needs none of its programs."""
        if name not in self.made:
            workspace = Workspace(self.folders.mktemp(name))
            run = workspace.path / "run"
            if self.is_kept:
                shutil.copytree(KEPT / name, run)
            else:
                self.make(workspace, command(), with_nsys, variables)
                self.keep(run, name)
            facts = json.loads((run / "facts.json").read_text())
            summary = workspace.gputrace("report", "--brief", run).stdout
            self.made[name] = GpuRun(
                workspace.report(run), **facts, summary=summary, is_kept=self.is_kept
            )
        return self.made[name]

    @staticmethod
    def make(workspace, command, with_nsys, variables):
        # Open MPI 5 prints a NUL with its CUDA warnings, traced or not.
        printed = printed_values(workspace.trace(*command, **variables).stdout.replace("\0", ""))
        (run,) = workspace.runs()
        nsys = count_with_nsys(workspace, command) if with_nsys else {}
        facts = {"printed": printed, "nsys": nsys, "places": marked_places()}
        (run / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
        workspace.report(run)
        run.rename(workspace.path / "run")

    @staticmethod
    def keep(run, name):
        if folder := os.environ.get("GPUTRACE_TEST_KEEP"):
            shutil.copytree(run, Path(folder) / name, ignore=shutil.ignore_patterns("summary.txt"))
