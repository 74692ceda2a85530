"""Drives gputrace's web pages in headless Chromium, as a reader would."""

import json
import re

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By

# The timeline's layout in pixels: the names at its left, a rank's band, and a lane beneath that.
GUTTER, BAND, LANE, RANK_GAP = 168, 30, 19, 6

PIXEL = """
const [canvas, x, y] = arguments;
const copy = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
copy.drawImage(canvas, -x, -y);
return Array.from(copy.getImageData(0, 0, 1, 1).data.slice(0, 3));
"""
TWO_FRAMES = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"):
            options.add_argument(f"--{flag}")
        options.add_argument("--window-size=1400,1200")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(options=options, service=Service("/usr/bin/chromedriver"))
        self.driver.get("about:blank")
        self.opened = set()
        self.complaints()

    def open(self, path):
        self.opened.add(path.as_uri())
        self.driver.get(path.as_uri())
        self.settle()

    def settle(self):
        self.driver.execute_async_script(TWO_FRAMES)

    def complaints(self):
        """What the console has had since the last call, and any request but for a page itself."""
        found = [entry["message"] for entry in self.driver.get_log("browser")]
        for entry in self.driver.get_log("performance"):
            message = json.loads(entry["message"])["message"]
            if message["method"] == "Network.requestWillBeSent":
                url = message["params"]["request"]["url"]
                if url not in self.opened and not url.startswith("data:"):
                    found.append(url)
        return found

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return Array.from(document.querySelectorAll(arguments[0]), (e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def click(self, selector, text=None):
        index = 0 if text is None else self.texts(selector).index(text)
        self.driver.find_elements(By.CSS_SELECTOR, selector)[index].click()
        self.settle()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()
        self.settle()

    def table(self, card):
        """Its rows, as the cells under each heading."""
        headings, cells = self.texts(f"{card} th"), self.texts(f"{card} td")
        starts = range(0, len(cells), len(headings))
        return [dict(zip(headings, cells[at:], strict=False)) for at in starts]

    def details(self, box):
        """The title and the entries of the tooltip, or of the chosen span."""
        entries = zip(self.texts(f"{box} dt"), self.texts(f"{box} dd"), strict=True)
        return {"title": self.text(f"{box} strong")} | dict(entries)

    def shown_range(self):
        return tuple(map(float, re.match(r"(\S+) to (\S+) s", self.text("#range")).groups()))

    def x_of(self, seconds):
        """Where a time is in the timeline's canvases."""
        start, end = self.shown_range()
        width = self.find("#axis").size["width"] - GUTTER
        return round(GUTTER + width * (seconds - start) / (end - start))

    def place(self, selector, x, y):
        """Scrolls to a point of an element, and gives its place in the window."""
        script = "arguments[0].scrollIntoView({block: 'nearest'}); "
        script += "return arguments[0].getBoundingClientRect().toJSON()"
        box = self.driver.execute_script(script, self.find(selector))
        self.settle()
        return round(box["left"] + x), round(box["top"] + y)

    def point(self, selector, x, y, clicks=0, drag_to=None):
        left, top = self.place(selector, x, y)
        actions = ActionBuilder(self.driver, duration=0)
        pointer = actions.pointer_action.move_to_location(left, top)
        for _ in range(clicks):
            pointer.click()
        if drag_to is not None:
            pointer.pointer_down().move_to_location(left + drag_to - x, top).pointer_up()
        actions.perform()
        self.settle()

    def hover(self, selector, x, y):
        self.point(selector, x, y)
        assert self.find("#tooltip").is_displayed()
        return self.details("#tooltip")

    def turn_wheel(self, selector, x, y, by, with_control):
        left, top = self.place(selector, x, y)
        event = {"type": "mouseWheel", "x": left, "y": top, "deltaX": 0, "deltaY": by}
        self.driver.execute_cdp_cmd(
            "Input.dispatchMouseEvent", event | {"modifiers": 2 * with_control}
        )
        self.settle()

    def pixel(self, selector, x, y):
        return tuple(self.driver.execute_script(PIXEL, self.find(selector), x, y))
