import os

import pytest
from report.page import Page
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

from motewatch import scan
from motewatch.report.page import render
from motewatch.simulate import simulate

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="session")
def result(tmp_path_factory):
    """The scan of a small network with faults, events and a silence."""
    world, folder = simulate(nodes=16, days=10), tmp_path_factory.mktemp("world")
    world.readings.write_csv(folder / "log.csv")
    world.positions.write_csv(folder / "positions.csv")
    return scan(folder / "log.csv", positions=folder / "positions.csv")


@pytest.fixture(scope="session")
def browser(program):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, Service(program("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of some findings. Afterwards, it must have made no error and no request."""
    page, path = Page(browser), tmp_path / "report.html"

    def open_report(findings, width=1280):
        path.write_bytes(render(findings))
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.get(path.as_uri())
        WebDriverWait(browser, 60, 0.05).until(lambda _: page.all("body.ready"))
        return page

    page.requests()
    yield open_report
    assert browser.get_log("browser") == []
    assert page.requests() == {path.as_uri()}
