#!/usr/bin/python3
"""Measures how soon a full web page opens and redraws, beside a page with next to nothing on it.

Opening runs from the start of navigation until the first frame is painted. A redraw runs from a
key press until every canvas holds its pixels, less the wait for the next frame. Each round
zooms from the whole run to single calls, pans, and zooms out again. Times are medians of the
rounds. Those of the page's own thread on the processor still mean something on a busy machine.
"""

import argparse
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from selenium import webdriver  # type: ignore[import-not-found]

# Ranks and steps. Each but the first has more events than a page holds, so its page is full.
RUNS = ((2, 10), (2, 48_000), (64, 1_500), (1_024, 94))
KEYS = "wwwwwwwwwwwwwwddaassssssssssssss"
OPEN_TARGET_S = 2.0
REDRAW_TARGET_S = 0.05
DRIVER = "/usr/bin/chromedriver"

WATCH_OPENING = """
window.opened = new Promise((done) => addEventListener('load', () => {
  requestAnimationFrame(() => setTimeout(() => done(performance.now())));
}));
"""
REDRAW = """
const done = arguments[1];
const before = document.getElementById('range').textContent;
let began = 0;
requestAnimationFrame(() => (began = performance.now()));
const pressed = performance.now();
document.body.dispatchEvent(new KeyboardEvent('keydown', { key: arguments[0] }));
const handled = performance.now() - pressed;
requestAnimationFrame(() => {
  // Canvases draw lazily, and reading a pixel makes them finish.
  document.querySelectorAll('#plots canvas')
    .forEach((canvas) => canvas.getContext('2d').getImageData(0, 0, 1, 1));
  const hasMoved = document.getElementById('range').textContent !== before;
  done(hasMoved ? handled + performance.now() - began : null);
});
"""
EVENTS = "return JSON.parse(document.getElementById('data').textContent).timeline.detail.events"


@dataclass
class Times:
    """Seconds, on one clock."""

    opens: list[float] = field(default_factory=list)
    # By key press, then by round.
    presses: dict[int, list[float]] = field(default_factory=dict)

    def figures(self) -> tuple[float, float, float]:
        """To open, to redraw the median view, and to redraw the slowest."""
        views = [statistics.median(rounds) for rounds in self.presses.values()]
        return statistics.median(self.opens), statistics.median(views), max(views)


@dataclass
class Page:
    ranks: int
    path: Path
    events: int = 0
    wall: Times = field(default_factory=Times)
    processor: Times = field(default_factory=Times)


def make_page(build: Path, folder: Path, ranks: int, steps: int) -> Page:
    run = folder / f"{ranks}x{steps}"
    page = Page(ranks, run.with_suffix(".html"))
    for command in (
        [build / "tests/programs/large_run", run, ranks, steps, "gpu"],
        [build / "gputrace", "export", "-o", page.path, run],
    ):
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return page


def open_browser() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"):
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1400,1040")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    browser = webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(DRIVER))
    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCH_OPENING})
    browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
    return browser


def processor_s(browser: webdriver.Chrome) -> float:
    """Since the page began to load."""
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(float(metric["value"]) for metric in metrics if metric["name"] == "TaskDuration")


def measure(browser: webdriver.Chrome, page: Page) -> None:
    browser.get("about:blank")
    browser.get(page.path.as_uri())
    page.wall.opens.append(browser.execute_async_script("opened.then(arguments[0])") / 1000)
    page.processor.opens.append(processor_s(browser))
    for press, key in enumerate(KEYS):
        before_s = processor_s(browser)
        time_ms = browser.execute_async_script(REDRAW, key)
        if time_ms is not None:
            page.wall.presses.setdefault(press, []).append(time_ms / 1000)
            page.processor.presses.setdefault(press, []).append(processor_s(browser) - before_s)
    if not page.wall.presses:
        raise SystemExit(f"{page.path.name} did not zoom")
    page.events = browser.execute_script(EVENTS)


def print_table(clock: str, pages: list[Page], times: list[Times]) -> None:
    print(f"\n{clock}, and against the first row")
    print(f"ranks     events    MB{'opens':>20}{'median redraw':>20}{'slowest redraw':>20}")
    for page, own in zip(pages, times, strict=True):
        pairs = zip(own.figures(), times[0].figures(), strict=True)
        cells = "".join(f"{1000 * time:9,.0f} ms ({time / empty:4.1f}x)" for time, empty in pairs)
        open_s, _, slowest_s = own.figures()
        verdict = "  misses its target" * (open_s > OPEN_TARGET_S or slowest_s > REDRAW_TARGET_S)
        size = page.path.stat().st_size / 1e6
        print(f"{page.ranks:5,} {page.events:10,} {size:5.1f}{cells}{verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, open_browser() as browser:
        pages = [make_page(arguments.build, Path(folder), *run) for run in RUNS]
        for _ in range(arguments.rounds):
            for page in pages:
                measure(browser, page)
        print(f"Targets: open in {OPEN_TARGET_S:g} s, redraw in {1000 * REDRAW_TARGET_S:g} ms.")
        print_table("Wall clock", pages, [page.wall for page in pages])
        print_table("On the processor", pages, [page.processor for page in pages])


if __name__ == "__main__":
    main()
