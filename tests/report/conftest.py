import os

import pytest
from report.page import Page
from selenium import webdriver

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
def intel(data):
    return scan(data / "ibrl")


@pytest.fixture(scope="session")
def st_bernard(data):
    return scan(data / "sensorscope-stbernard")


def chromium(program, downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * root:
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.enable_bidi = True
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox(program, downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.enable_bidi = True
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


@pytest.fixture(scope="session", params=[chromium, firefox])
def page(request, program, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with request.param(program, downloads) as browser:
        yield Page(browser, downloads)


@pytest.fixture
def show(page, tmp_path):
    """Opens the report of some findings. Afterwards, it must have made no error and no request."""
    path = tmp_path / "report.html"

    def open_report(findings, width=1280, fragment=""):
        path.write_bytes(render(findings))
        page.open(path.as_uri() + fragment, width)
        return page

    page.errors.clear()
    page.requests.clear()
    yield open_report
    assert page.errors == []
    assert page.requests <= {path.as_uri()}
