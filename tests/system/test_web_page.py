"""The web pages, in a browser. Each test also fails on a console message or a network request."""

import json
import re
import shutil

import pytest
from browser import BAND, GUTTER, LANE, RANK_GAP, Browser
from gpu_runs import KEPT
from harness import GPUTRACE, SOURCE, Workspace, program
from made_up import Rank, write_run
from selenium.webdriver import Keys

BEGIN, END, MARK, HOST_COMPUTE = 2, 3, 1, 6
MS = 1000

# The middles of rows, where each rank has a band, a lane of phases and one of MPI calls.
RANK_HEIGHT = RANK_GAP + BAND + 2 * LANE
BAND_Y = RANK_GAP // 2 + BAND // 2
PHASES_Y = RANK_GAP // 2 + BAND + LANE // 2
MPI_Y = PHASES_Y + LANE


def terminal_colour(state):
    """What the terminal's code for a state stands for, in xterm's cube of 6 x 6 x 6 colours."""
    source = (SOURCE / "src/report/export/terminal.c").read_text()
    code = int(re.search(rf'\[GT_{state.upper()}\] = "38;5;(\d+)"', source)[1])
    if code >= 232:
        return (8 + 10 * (code - 232),) * 3
    return tuple((0, 95, 135, 175, 215, 255)[(code - 16) // place % 6] for place in (36, 6, 1))


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.complaints() == []


def export(workspace, *arguments, name="page.html"):
    workspace.gputrace("export", "-o", name, *arguments)
    return workspace.path / name


def late_sender_run(workspace):
    """
    Ten steps of 100 ms, but for the seventh, of 200. Rank 0 sends in the last 10 ms of a step, and
    rank 1 is in MPI_Recv for the last 60. A barrier of 100 ms ends the run, at 1.2 s.
    """
    ranks = [Rank(), Rank()]
    start = 0
    for step in range(10):
        end = start + (200 if step == 6 else 100) * MS
        marks = [
            rank.paths.setdefault(("path", 0, MARK, HOST_COMPUTE, 0, "step"), 1) for rank in ranks
        ]
        for rank, mark in zip(ranks, marks, strict=True):
            rank.add(BEGIN, start, start, mark)
        ranks[0].send(end - 10 * MS, end, to=1, tag=7)
        ranks[1].receive(end - 60 * MS, end, source=0, tag=7)
        for rank, mark in zip(ranks, marks, strict=True):
            rank.add(END, end, end, mark, count=0)
        start = end
    for rank in ranks:
        rank.collective("MPI_Barrier", 1100 * MS, 1200 * MS, ranks=2)
    return write_run(workspace, ranks, 1200 * MS)


@pytest.fixture(scope="module")
def late_sender_page(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("late-sender"))
    late_sender_run(workspace)
    return export(workspace)


@pytest.fixture
def page(browser, late_sender_page):
    browser.open(late_sender_page)
    return browser


def test_the_top_gives_the_split_of_time(page):
    assert page.text("h1") == "gputrace made-up, 2 ranks on 1 node, 1.20 s"
    # Communication is 100 + 600 ms and two barriers, of 2 x 1200 ms: 37.5%.
    compute, transfer, communication, other = page.texts(".headline b")
    assert (compute, communication) in [("63%", "38%"), ("62%", "38%"), ("63%", "37%")]
    assert transfer == other == "0%"
    # Rank 1 waits for 50 ms in each of 10 steps.
    assert "waiting 21%" in page.text("#split")


def test_states_have_the_terminal_s_colours_in_both_themes(page):
    for _ in range(2):
        for state in page.driver.execute_script(
            "return JSON.parse(data.textContent).states.map((state) => state.key)"
        ):
            script = f"return getComputedStyle(document.body).getPropertyValue('--{state}').trim()"
            assert page.driver.execute_script(script) == "#" + bytes(terminal_colour(state)).hex()
        low_in_band = RANK_HEIGHT + BAND_Y + 10
        assert page.pixel("#rows", page.x_of(0.52), low_in_band) == terminal_colour("host_compute")
        assert page.pixel("#rows", page.x_of(0.56), low_in_band) == terminal_colour("communication")
        page.click("#theme")


def test_the_theme_follows_the_system_and_the_button(page):
    def is_dark():
        phase = page.pixel("#rows", page.x_of(0.07), PHASES_Y)
        background = page.find("body").value_of_css_property("background-color")
        assert (max(phase) < 128) == (int(re.search(r"\d+", background)[0]) < 128)
        return max(phase) < 128

    def set_system(scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        page.settle()

    assert not is_dark()
    set_system("dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()
    set_system("")


def test_hovering_gives_a_call_s_times_peer_and_bytes(page):
    sent = page.hover("#rows", page.x_of(0.295), MPI_Y)
    expected = {"title": "MPI_Send", "duration": "10.0 ms", "start": "0.290000000 s"}
    assert sent.items() >= (expected | {"to": "rank 1", "tag": "7", "sent": "8 B"}).items()
    received = page.hover("#rows", page.x_of(0.27), RANK_HEIGHT + MPI_Y)
    expected = {"title": "MPI_Recv", "duration": "60.0 ms", "from": "rank 0", "received": "8 B"}
    assert received.items() >= expected.items()
    assert page.hover("#rows", page.x_of(0.7), PHASES_Y)["duration"] == "200 ms"
    page.point("#rows", page.x_of(0.22), MPI_Y)
    assert not page.find("#tooltip").is_displayed()


def test_keys_zoom_pan_and_choose(page):
    assert page.shown_range() == (0, 1.2)
    page.press("w")
    assert page.shown_range() == (0.3, 0.9)
    page.press("d")
    assert page.shown_range() == (0.42, 1.02)
    page.press("ddd")
    assert page.shown_range() == (0.6, 1.2)
    page.press("0")
    page.point("#rows", page.x_of(0.05), PHASES_Y, clicks=1)
    page.press("..")
    assert page.details("#chosen")["start"] == "0.200000000 s"
    page.press("f")
    assert page.shown_range() == (0.19, 0.31)
    page.press(Keys.DOWN, ".")
    assert page.details("#chosen").items() >= {"title": "MPI_Send", "on": "rank 0, MPI"}.items()
    page.press("?")
    assert page.find("#help").is_displayed()


def test_the_mouse_zooms_and_pans(page):
    close = {"abs": 0.004}
    page.point("#axis", page.x_of(0.2), 10, drag_to=page.x_of(0.6))
    assert page.shown_range() == pytest.approx((0.2, 0.6), **close)
    page.point("#rows", page.x_of(0.5), BAND_Y, drag_to=page.x_of(0.4))
    assert page.shown_range() == pytest.approx((0.3, 0.7), **close)
    page.point("#rows", page.x_of(0.57), RANK_HEIGHT + MPI_Y, clicks=2)
    assert page.shown_range() == (0.534, 0.606)


def test_the_wheel_zooms_about_the_pointer_and_leaves_scrolling_alone(page):
    x = page.x_of(0.3)
    page.turn_wheel("#rows", x, BAND_Y, -100, with_control=False)
    assert page.shown_range() == (0, 1.2)
    page.turn_wheel("#rows", x, BAND_Y, -200, with_control=True)
    start, end = page.shown_range()
    assert end - start < 0.8
    assert page.x_of(0.3) == pytest.approx(x, abs=2)


def test_a_message_is_an_arrow_from_its_send_to_its_receive(page):
    assert page.text("#arrows") == "↘ 10 messages"
    page.point("#rows", page.x_of(0.295), MPI_Y, clicks=2)
    assert page.text("#arrows") == "↘ 1 message"
    # Three quarters of the way from 0.29 s on rank 0 to 0.30 s on rank 1, it crosses a phase.
    x, y = page.x_of(0.2975), MPI_Y + round(0.75 * RANK_HEIGHT)
    assert min(max(page.pixel("#rows", x, y + dy)) for dy in range(-2, 3)) < 100
    assert max(page.pixel("#rows", x - 150, y)) > 200


def test_search_counts_lights_up_and_steps_through_matches(page):
    page.press("/", "recv")
    assert page.text("#matches") == "10 found"
    colour = terminal_colour("communication")
    assert page.pixel("#rows", page.x_of(0.07), RANK_HEIGHT + MPI_Y + 6) == colour
    assert page.pixel("#rows", page.x_of(1.15), RANK_HEIGHT + MPI_Y + 6) != colour
    page.press(Keys.ENTER, Keys.ENTER, Keys.ENTER)
    assert page.text("#matches") == "3 of 10"
    assert page.details("#chosen")["start"] == "0.240000000 s"
    page.press(Keys.ESCAPE, "/", "step", Keys.ENTER, Keys.ENTER, Keys.ENTER)
    assert page.text("#matches") == "3 of 20"
    assert (
        page.details("#chosen").items()
        >= {"start": "0.100000000 s", "on": "rank 0, phases"}.items()
    )
    page.click("[title='Previous match']")
    page.press("pp")
    assert page.text("#matches") == "20 of 20"


def test_a_finding_jumps_to_an_instance(page):
    assert page.texts("#findings code")[0] == "late-sender"
    page.click("#findings ol button")
    chosen = page.details("#chosen")
    assert chosen.items() >= {"title": "MPI_Recv", "finding": "late-sender"}.items()
    start, end = page.shown_range()
    assert start <= float(chosen["start"].split()[0]) < end < start + 1


def test_tables_sort_by_value_and_not_by_their_text(page):
    def names():
        return [row["name"].removeprefix("MPI_") for row in page.table("#mpi")]

    # The means are 300, 100 and 50 ms.
    assert names() == ["Recv", "Barrier", "Send"]
    page.click("#mpi th button", "time")
    assert names() == ["Send", "Barrier", "Recv"]
    page.click("#mpi th button", "name")
    assert names() == ["Barrier", "Recv", "Send"]
    page.click("#totals option", "rank 1")
    expected = {"name": "MPI_Recv", "calls": "10", "time": "600 ms", "waiting": "500 ms"}
    assert page.table("#mpi")[0] == expected | {
        "received": "80 B",
        "sent": "\u2013",
        "each": "60.0 ms",
    }


def test_the_phase_tree_folds_and_leads_to_the_timeline(page):
    assert "step" in page.texts("#phases .link")
    page.click("#phases .link", "step")
    assert page.details("#chosen").items() >= {"title": "step", "duration": "100 ms"}.items()
    page.click("#phases [aria-expanded]")
    assert len(page.table("#phases")) == 1


def test_steps_and_the_matrix_give_their_figures(page):
    assert "10 steps of step on rank 0: first 100 ms, median 100 ms" in page.text("#steps header")
    heights = [
        float(bar.get_attribute("height"))
        for bar in page.find("#steps").find_elements("css selector", ".step")
    ]
    assert [round(height / heights[0], 3) for height in heights] == [1] * 6 + [2] + [1] * 3
    page.click("#steps button")
    assert page.shown_range() == (0.59, 0.81)
    expected = {"title": "rank 0 → rank 1", "messages": "10", "bytes": "80 B"}
    assert page.hover("#matrix canvas", 200, 50) == expected
    assert page.hover("#matrix canvas", 50, 200)["messages"] == "0"


def test_a_window_and_a_choice_of_ranks_narrow_the_page(browser, workspace):
    late_sender_run(workspace)
    browser.open(export(workspace, "--from", "0.2", "--to", "0.5", "--ranks", "1"))
    assert browser.shown_range() == (0.2, 0.5)
    assert browser.table("#mpi")[0].items() >= {"calls": "3", "time": "180 ms"}.items()
    assert browser.hover("#rows", browser.x_of(0.37), MPI_Y)["on"] == "rank 1, MPI"


def test_kernels_and_copies_of_a_real_gpu_are_on_their_stream(browser, workspace):
    browser.open(export(workspace, SOURCE / "tests/recorded/format-1/intervals"))
    browser.click("#kernels .link", "spin")
    # The recorded program spins for 0.6 s, in its phase "measured".
    expected = {"title": "spin", "duration": "600 ms", "on": "rank 0, GPU 0 stream 7"}
    chosen = browser.details("#chosen")
    assert chosen.items() >= expected.items()
    assert chosen["in"].startswith("measured")
    browser.click("#copies .link", "HtoD")
    assert browser.details("#chosen")["size"] == "67.1 MB"


def test_a_killed_run_says_where_it_was(browser, workspace):
    browser.open(export(workspace, SOURCE / "tests/recorded/format-1/killed"))
    assert browser.table("#ranks")[0]["ended"].startswith("unfinished")
    assert "in cuCtxSynchronize" in browser.texts("#stops li")[0]
    assert "No findings" not in browser.texts("#findings")[0]
    assert "\u221e" not in browser.texts("#cuda")[0]


def test_page_migrations_have_a_table(browser, workspace):
    browser.open(export(workspace, shutil.copytree(KEPT / "kinds", workspace.path / "run")))
    assert {row["name"] for row in browser.table("#migrations")} == {"HtoD", "DtoH"}


def test_many_ranks_are_a_heat_map_in_which_the_slow_one_shows(browser, workspace):
    workspace.run(program("large_run"), "run", 600, 4)
    browser.open(export(workspace, "run"))
    # In the first step rank 200 works until 24.5 ms, and all others are waiting from 24 ms.
    x, slow_y = browser.x_of(0.02425), int(256 * 200 / 600)
    assert browser.pixel("#heat", x, slow_y + 20) == terminal_colour("communication")
    assert min(browser.pixel("#heat", x, slow_y)) > 230
    assert browser.hover("#heat", x, slow_y)["title"] == "rank 200 on node3"
    # Zoomed in, it is drawn from the events and not from the overview.
    browser.point("#axis", browser.x_of(0.023), 10, drag_to=browser.x_of(0.025))
    x = browser.x_of(0.02425)
    assert browser.pixel("#heat", x, slow_y + 20) == terminal_colour("communication")
    assert min(browser.pixel("#heat", x, slow_y)) > 230
    browser.point("#heat", x, 255, clicks=1)
    browser.press(".")
    assert re.fullmatch(r"rank 59[789]", browser.details("#chosen")["on"])


def test_a_long_run_keeps_the_overview_and_a_window_and_says_so(browser, workspace):
    steps, spans_in_step, step_s = 70_000, 9, 4.52e-3
    workspace.run(program("large_run"), "run", 2, steps)
    path = export(workspace, "run")
    browser.open(path)
    notice = browser.text("#timeline .notice").replace(",", "")
    kept, total, start, end = re.search(r"(\d+) of (\d+) .* from (\S+) to (\S+) s", notice).groups()
    assert int(total) == 2 * (steps * spans_in_step + 2)
    assert int(kept) == pytest.approx(2**20, rel=0.001)
    assert float(end) - float(start) == pytest.approx(2**19 / spans_in_step * step_s, rel=0.01)
    assert "--from" in notice
    assert path.stat().st_size < 20e6
    # Outside the window the band still has the shares: rank 0 works for 4.5 ms of each 4.52.
    assert browser.hover("#rows", browser.x_of(5), BAND_Y)["host"] in ("99%", "100%")
    browser.press("/", "allreduce", Keys.ENTER)
    assert float(browser.details("#chosen")["start"].split()[0]) == pytest.approx(
        float(start), abs=1
    )


def test_a_run_with_totals_only_has_a_page_that_says_what_to_do(browser, workspace):
    workspace.trace_serial(program("marks"), "nest", GPUTRACE_MODE="profile")
    browser.open(export(workspace))
    assert "GPUTRACE_MODE=trace" in browser.text("#timeline .notice")
    assert "cg" in browser.texts("#phases .link")
    assert browser.pixel("#rows", GUTTER + 500, BAND_Y) == terminal_colour("host_compute")
    browser.click("#phases .link", "cg")
    assert "no single instance" in browser.text("#matches")


def test_a_timeline_that_was_kept_in_part_is_coarse_elsewhere(browser, workspace):
    workspace.trace_serial(program("marks"), "unclosed", GPUTRACE_WINDOW="0s..0.1s")
    browser.open(export(workspace))
    assert "kept no events where the rows are shaded" in browser.text("#timeline .notice")
    assert browser.pixel("#rows", browser.x_of(0.25), BAND_Y) == terminal_colour("host_compute")


HOSTILE_NAMES = {
    '</script><img src="x.png" onerror="document.title=1">': None,
    "<!--<script>": None,
    "</pre></title>&amp;'\"\\u0041\\": None,
    "=1+1x": None,
    "__proto__": None,
    "red\x1b[31m\nline\u202e!": "red?[31m?line?!",
    "bad\udcff\udcfe é": "bad\ufffd\ufffd é",
}


def test_names_stay_text(browser, workspace):
    named = workspace.path / "<b>&x"
    named.write_bytes(program("marks").read_bytes())
    named.chmod(0o755)
    script = [word for name in HOSTILE_NAMES for word in (name, "-")]
    for _ in range(2):
        workspace.trace_serial(named, "script", *script)
    path = export(workspace)
    text = path.read_text(encoding="utf-8", errors="strict")
    assert "\x1b" not in text and "<img" not in text and "<b>" not in text
    browser.open(path)
    assert browser.driver.title.startswith("gputrace: <b>&x, 1 rank")
    for name, shown in HOSTILE_NAMES.items():
        browser.click("#phases .link", shown or name)
        assert browser.details("#chosen")["title"] == (shown or name)
    assert browser.texts("img") == []
    workspace.gputrace("compare", "-o", "both.html", *workspace.runs())
    browser.open(workspace.path / "both.html")
    assert browser.text("h1") == "gputrace <b>&x, before and after"


def test_the_summary_shows_where_scripts_do_not_run(late_sender_page):
    (fallback,) = re.findall(r"<pre>(.*?)</pre>", late_sender_page.read_text(), re.S)
    assert "gputrace: made-up, 2 ranks on 1 node, 1.20 s" in fallback


def test_a_failed_export_leaves_the_old_page(workspace):
    late_sender_run(workspace)
    (workspace.path / "page.html").write_text("old")
    empty = workspace.gputrace("export", "-o", "page.html", "--from", "5", status=1)
    assert "choose an earlier --from" in empty.stderr
    for command in ("export", "compare gputrace-runs gputrace-runs"):
        script = f"ulimit -f 8 && {GPUTRACE} {command} -o page.html"
        assert "page.html" in workspace.run("sh", "-c", script, status=1).stderr
    assert (workspace.path / "page.html").read_text() == "old"
    assert sorted(path.name for path in workspace.path.iterdir()) == ["gputrace-runs", "page.html"]


def run_on(workspace, name, work_ms, end_ms):
    """Each rank works for its time, and then is in a barrier until the end."""
    ranks = [Rank() for _ in work_ms]
    for rank, time in zip(ranks, work_ms, strict=True):
        rank.collective("MPI_Barrier", time * MS, end_ms * MS, ranks=len(ranks))
    return write_run(workspace, ranks, end_ms * MS).rename(workspace.path / name)


def bar_parts(browser):
    """The heights of the parts of the plot's bars, by cause, where the first bar's is 1000."""
    script = """return JSON.stringify(Array.from(document.querySelectorAll('#losses [data-part]'),
                (part) => [part.dataset.part, part.height.baseVal.value]))"""
    parts = json.loads(browser.driver.execute_script(script))
    return [(cause, round(1000 * height / parts[0][1])) for cause, height in parts]


def test_a_comparison_stacks_the_causes_on_the_ideal_time(browser, workspace):
    one = run_on(workspace, "one", [1000], 1000)
    two = run_on(workspace, "two", [500, 700], 750)
    workspace.gputrace("compare", "-o", "scaling.html", one, two)
    browser.open(workspace.path / "scaling.html")
    # Work is 600 ms on average, for an ideal 500. The wait is 100 ms, and the barrier takes 50.
    losses = [("extra_work", 100), ("imbalance", 100), ("communication", 50)]
    assert bar_parts(browser) == [("ideal", 1000), ("ideal", 500), *losses]
    expected = {"ranks": "2", "ideal": "500 ms", "lost": "+250 ms", "speed-up": "1.33\u00d7"}
    assert browser.table("#runs")[1].items() >= expected.items()
    assert browser.hover("[data-part=imbalance]", 5, 5)["imbalance"] == "+100 ms"
    assert browser.text("#verdict h2").startswith("On 2 ranks it loses")
    workspace.gputrace("compare", "--json", "-o", "scaling.html", one, two, status=2)


def test_a_comparison_of_before_and_after_shows_what_was_saved(browser, workspace):
    before = run_on(workspace, "before", [600, 1000], 1000)
    after = run_on(workspace, "after", [800, 800], 800)
    workspace.gputrace("compare", "-o", "change.html", before, after)
    browser.open(workspace.path / "change.html")
    assert bar_parts(browser) == [("ideal", 1000), ("ideal", 800), ("imbalance", 200)]
    assert browser.table("#runs")[1]["change"] == "\u2212200 ms"
