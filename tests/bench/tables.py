"""Prints figures with their spread, and keeps those that have a target for the end."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

LABEL_WIDTH = 26
COLUMN_WIDTH = 26

Values = Sequence[float]


def summarise(values: Values, digits: int) -> str:
    median, least, most = statistics.median(values), min(values), max(values)
    spread = f" ({least:.{digits}f}..{most:.{digits}f})" if len(values) > 1 else ""
    return f"{median:.{digits}f}{spread}"


def paired(combine: Callable[[float, float], float], ours: Values, theirs: Values) -> list[float]:
    """Combines the figures of each round."""
    return [combine(one, other) for one, other in zip(ours, theirs, strict=True)]


def ratios(ours: Values, theirs: Values) -> list[float]:
    return paired(lambda one, other: one / other if other > 0 else float("inf"), ours, theirs)


def differences(ours: Values, theirs: Values, scale: float = 1) -> list[float]:
    return paired(lambda one, other: (one - other) * scale, ours, theirs)


def print_cells(label: str, cells: Sequence[str]) -> None:
    line = "".join(f" {cell:>{COLUMN_WIDTH - 1}}" for cell in cells)
    print(f"  {label:<{LABEL_WIDTH}}{line}", flush=True)


def print_row(label: str, columns: Mapping[str, Values], digits: int) -> None:
    print_cells(label, [summarise(v, digits) if any(v) else "-" for v in columns.values()])


@dataclass
class Targets:
    lines: list[str] = field(default_factory=list)

    def at_most(self, limit: float, what: str, values: Values, digits: int = 2) -> None:
        self.add(
            what, summarise(values, digits), f"<= {limit:g}", statistics.median(values) <= limit
        )

    def at_least(self, limit: float, what: str, values: Values, digits: int = 1) -> None:
        self.add(
            what, summarise(values, digits), f">= {limit:g}", statistics.median(values) >= limit
        )

    def add(self, what: str, figure: str, target: str, is_met: bool) -> None:
        self.lines.append(f"  {'met' if is_met else 'MISSED':<7}{figure:>24}  {target:<9} {what}")

    def print(self) -> None:
        print("\nTargets, by the median", *self.lines, sep="\n")
