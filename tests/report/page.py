"""The report in a browser, as the tests use it."""

import json

from selenium.webdriver.support.select import Select

FAIL, EVENT, BAND, NEIGHBOUR = "#b8310a", "#1f7fc9", "#d9ece5", "#a4a0c8"

# After a frame, in which new canvases are drawn: the pixels that are close to a colour.
_PIXELS = """
const [canvas, colour, done] = arguments;
const rgb = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
requestAnimationFrame(() => requestAnimationFrame(() => {
  const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  copy.drawImage(canvas, 0, 0);
  const { data } = copy.getImageData(0, 0, canvas.width, canvas.height), found = [];
  for (let k = 0; k < data.length; k += 4) {
    if (data[k + 3] > 100 && rgb.every((part, c) => Math.abs(data[k + c] - part) < 6)) {
      found.push([(k / 4) % canvas.width, Math.floor(k / 4 / canvas.width)]);
    }
  }
  done(found);
}));
"""


class Page:
    def __init__(self, browser):
        self.browser = browser

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def select(self, selector, text):
        Select(self.one(selector)).select_by_index(self.texts(f"{selector} option").index(text))

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def pixels(self, selector, colour):
        return self.browser.execute_async_script(_PIXELS, self.one(selector), colour)

    def overflows(self):
        script = "const e = document.documentElement; return e.scrollWidth > e.clientWidth"
        return self.browser.execute_script(script)

    def requests(self):
        """The addresses asked for since the last call, other than the browser's own pages."""
        log = self.browser.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        sent = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
        return {
            request["request"]["url"]
            for request in sent
            if not request["documentURL"].startswith(("chrome", "data:"))
            and request["request"]["url"] != "data:,"
        }
