#!/usr/bin/env python3
"""Fuzzes the trace reader or the settings parser. What it learns and finds stays in build/fuzz."""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
SEPARATOR = b"\n--part--"
HEADER_SIZE, SIZE_OFFSET, BLOCK = 56, 20, 4096
LONGEST_INPUT, LONGEST_CHUNK = 64 * 1024, 600  # a short chunk holds every kind of event too
# Reports of the whole, a window, one rank and one phase; the summary; each export; a comparison.
REQUESTS = (0, 3, 4, 8, 16, *range(32, 224, 32))
SETTINGS = ("1.5 GiB", "OFF", "profile", "250", "runs/", "~/r", "60s..90s", "GPUTRACE_MAXSIZE=1G")


def payloads(frames: bytes) -> Iterator[bytes]:
    while frames.startswith(b"gputrace"):
        end = HEADER_SIZE + struct.unpack_from("<I", frames, SIZE_OFFSET)[0]
        yield frames[HEADER_SIZE:end]
        frames = frames[end:]


def read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def parts_of(run: Path) -> Iterator[bytes]:
    """The payloads of a run's frames, each after the letter that fuzz_reader.c knows it by."""
    yield from (b"N" + payload for payload in payloads(read(run / "symbols")))
    for totals in sorted(run.glob("*.totals")):
        blocks = totals.read_bytes()
        slot = b"".join(blocks[at : at + BLOCK] for at in range(0, len(blocks), 2 * BLOCK))
        yield b"S" + next(payloads(slot), b"")
        for chunk in payloads(read(totals.with_suffix(".timeline"))):
            yield b"C" + chunk[:LONGEST_CHUNK]


def reader_seeds(folders: list[Path]) -> Iterator[bytes]:
    for run in sorted({totals.parent for folder in folders for totals in folder.rglob("*.totals")}):
        packed = SEPARATOR.join([b"", *parts_of(run)])
        yield from (bytes([request]) + packed for request in REQUESTS)
        totals = min(run.glob("*.totals"))
        files = [b"s" + totals.read_bytes(), b"c" + read(totals.with_suffix(".timeline"))]
        yield SEPARATOR.join([b"\0", *files])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["reader", "settings"])
    parser.add_argument("runs", nargs="*", type=Path, help="folders of more runs to start from")
    parser.add_argument("--seconds", type=int, default=1200)
    parser.add_argument("--inputs", type=int, help="try only this many, the same ones every time")
    options = parser.parse_args()

    kind = "address" if options.inputs else "fuzz"
    build = subprocess.check_output([SOURCE / "tests" / "sanitized", kind], text=True).strip()
    kept = SOURCE / "build" / "fuzz" / options.target
    (kept / "corpus").mkdir(parents=True, exist_ok=True)
    command = [f"{build}/tests/fuzz/fuzz_{options.target}", f"-artifact_prefix={kept}/"]
    command += ["-timeout=60", "-print_funcs=0", "-malloc_limit_mb=256", "-detect_leaks=0"]
    if options.target == "reader":
        seeds = list(reader_seeds([SOURCE / "tests" / "recorded", *options.runs]))
        command += [f"-max_len={LONGEST_INPUT}", "-len_control=0"]
    else:
        seeds = [text.encode() for text in SETTINGS]
    if options.inputs:
        command += ["-seed=1", f"-runs={options.inputs}"]
    else:
        # The reporter never frees its strings, so each process does a short stint.
        command += ["-fork=1", "-ignore_timeouts=0", "-ignore_ooms=0"]
        command += [f"-max_total_time={options.seconds}", f"{kept}/corpus"]

    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        (Path(scratch) / "seeds").mkdir()
        for number, seed in enumerate(seeds):
            (Path(scratch) / "seeds" / str(number)).write_bytes(seed)
        variables = {"ASAN_OPTIONS": "detect_leaks=0", "UBSAN_OPTIONS": "print_stacktrace=1"}
        return subprocess.call([*command, "seeds"], cwd=scratch, env=os.environ | variables)


if __name__ == "__main__":
    sys.exit(main())
