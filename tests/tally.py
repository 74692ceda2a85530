"""Runs the unit and system tests of a build, and counts their cases in one last line.

usage: tally.py BUILD [PYTEST_ARGUMENT...]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

SYSTEM_TESTS = Path(__file__).resolve().parent / "system"
UNIT_TIMEOUT_S = 300


def describe(outcomes: Counter[str]) -> str:
    return ", ".join(f"{outcomes[name]} {name}" for name in ("passed", "failed", "skipped"))


def with_exit_status(outcomes: Counter[str], status: int) -> Counter[str]:
    """A program that crashed, or ran nothing, has failed even if none of its cases says so."""
    if (status != 0 or not outcomes) and not outcomes["failed"]:
        outcomes["failed"] = 1
    return outcomes


def unit_programs(build: Path) -> list[str]:
    tests = json.loads((build / "meson-info" / "intro-tests.json").read_text())
    return [test["cmd"][0] for test in tests if "gputrace:unit" in test["suite"]]


def tap_outcome(line: str) -> str:
    if "# SKIP" in line:
        return "skipped"
    return "passed" if line.startswith("ok") else "failed"


def run_unit(program: str) -> Counter[str]:
    result = subprocess.run(
        ["timeout", str(UNIT_TIMEOUT_S), program],
        env=os.environ | {"CMOCKA_MESSAGE_OUTPUT": "TAP"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    cases = [line for line in result.stdout.splitlines() if line.startswith(("ok ", "not ok "))]
    outcomes = with_exit_status(Counter(map(tap_outcome, cases)), result.returncode)
    if set(outcomes) != {"passed"}:
        print(result.stdout, f"exit status {result.returncode}", sep="")
    verdict = "FAILED" if outcomes["failed"] else "ok"
    print(f"unit {Path(program).name:<20}{len(cases):4} cases  {verdict}", flush=True)
    return outcomes


def junit_outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


def run_system(build: Path, arguments: list[str]) -> Counter[str]:
    names_tests = any(word.startswith("tests/system") for word in arguments)
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.xml"
        # Twice quiet drops pytest's own count, which would be taken for the whole.
        options = ["-qq", "-rfEs", "--continue-on-collection-errors", f"--junitxml={results}"]
        selection = arguments if names_tests else [str(SYSTEM_TESTS), *arguments]
        status = subprocess.call(
            [sys.executable, "-m", "pytest", *options, *selection],
            env=os.environ | {"GPUTRACE_TEST_BUILD": str(build)},
        )
        cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    return with_exit_status(Counter(map(junit_outcome, cases)), status)


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    outcomes = sum(map(run_unit, unit_programs(build)), Counter[str]())
    outcomes += run_system(build, sys.argv[2:])
    print(describe(outcomes))
    return 1 if outcomes["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
