"""The report in a browser, as the tests use it."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

FAIL, SUSPECT, EVENT, LACKING = "#b8310a", "#eda712", "#1f7fc9", "#bfb3a0"
INK, BAND, NEIGHBOUR, NOTED, FILLED = "#1c2733", "#d9ece5", "#a4a0c8", "#7b3fa0", "#0a8f9e"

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
# Where an element is, once the scroll to it and any new layout have been drawn.
_CORNER = """
const [element, done] = arguments;
element.scrollIntoView({ block: "center" });
requestAnimationFrame(() => requestAnimationFrame(() => {
  const { left, top } = element.getBoundingClientRect();
  done([left, top]);
}));
"""


class Page:
    def __init__(self, browser, downloads):
        self.browser, self.downloads, self.errors, self.requests = browser, downloads, [], set()
        browser.script.add_javascript_error_handler(self.errors.append)
        browser.script.add_console_message_handler(self.errors.append)
        browser.network.add_event_handler("before_request_sent", self._note_request)

    def _note_request(self, event):
        url = event["request"]["url"].split("#")[0]
        if not url.startswith(("chrome", "data:", "blob:", "about:")):
            self.requests.add(url)

    def open(self, url, width=1280):
        browser = self.browser
        browser.get("about:blank")
        size = {"width": width, "height": 900}
        browser.browsing_context.set_viewport(browser.current_window_handle, size)
        browser.get(url)
        self.wait(lambda: self.all("body.ready"))

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def select(self, selector, text):
        Select(self.one(selector)).select_by_index(self.texts(f"{selector} option").index(text))

    def retype(self, selector, text):
        self.one(selector).send_keys(Keys.CONTROL, "a")
        self.one(selector).send_keys(text)

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def pixels(self, selector, colour):
        return self.browser.execute_async_script(_PIXELS, self.one(selector), colour)

    def overflows(self):
        script = "const e = document.documentElement; return e.scrollWidth > e.clientWidth"
        return self.browser.execute_script(script)

    def point_at(self, selector, x, y):
        """Actions that begin at a pixel of an element."""
        left, top = self.browser.execute_async_script(_CORNER, self.one(selector))
        actions = ActionChains(self.browser, 0)
        actions.w3c_actions.pointer_action.move_to_location(int(left + x + 0.5), int(top + y + 0.5))
        return actions

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def decide(self, within, button, reason, by=""):
        self.one(f"{within} [name=reason]").send_keys(reason)
        self.one(f"{within} [name=by]").send_keys(by)
        self.one(f"{within} [title='{button}']").click()

    def save_notes(self, path):
        saved = self.downloads / "notes.csv"
        self.one("[title='Save all notes']").click()
        self.wait(lambda: [*self.downloads.iterdir()] == [saved] and saved.stat().st_size)
        return saved.rename(path)
