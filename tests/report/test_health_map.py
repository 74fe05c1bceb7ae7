"""A click on a mark of the health map opens what the mark shows."""

from datetime import timedelta

import polars as pl
import pytest
from report.page import EVENT, FAIL, LACKING, SUSPECT

from motewatch import scan
from motewatch.simulate import simulate

MAP = "#health canvas"

# Clicks each pixel. Gives the time that the tip told, and the incident and node then shown.
CLICKS = """
const [canvas, pixels, pointerType] = arguments;
const text = (q) => document.querySelector(q).textContent;
history.pushState = history.replaceState = () => {};  // browsers allow only so many in a second
return pixels.map(([x, y]) => {
  const { left, top } = canvas.getBoundingClientRect();
  const at = { clientX: Math.round(left) + x, clientY: Math.round(top) + y, pointerType };
  canvas.dispatchEvent(new PointerEvent("pointerdown", at));
  canvas.dispatchEvent(new PointerEvent("pointermove", at));
  const tip = text("#tip");
  canvas.dispatchEvent(new MouseEvent("click", at));
  return [tip, text("#incident a"), text("#incident .legend span")];
});"""


def marks(page, colour):
    """A pixel of each patch of a colour: the middle of its foot."""
    pixels = set(map(tuple, page.pixels(MAP, colour)))
    feet = {(x, y) for x, y in pixels if (x, y + 1) not in pixels}
    found = []
    for x, y in sorted(feet):
        if (x - 1, y) not in feet:
            width = next(k for k in range(1, 2000) if (x + k, y) not in feet)
            found += [(x + width // 2, y)] if width != 3 or x > 60 else []  # not a node's label
    return found


@pytest.mark.parametrize(("log", "width"), [("intel", 1280), ("st_bernard", 1280), ("intel", 390)])
def test_every_mark_opens_an_incident_of_its_kind_node_and_time(show, request, log, width):
    result = request.getfixturevalue(log)
    page, nodes = show(result.findings, width), result.model.nodes
    rows = [nodes[standing.row] for standing in result.findings.ranking]
    pitch = (page.one(MAP).size["height"] - 22) / len(rows)
    near = timedelta(microseconds=3 * result.findings.digest.grid.column)
    clicked = 0
    for colour in (FAIL, SUSPECT, EVENT):
        pixels = marks(page, colour)
        opened = page.browser.execute_script(CLICKS, page.one(MAP), pixels, "mouse")
        for (_, y), (tip, title, charted) in zip(pixels, opened, strict=True):
            incident = result.incidents.row(int(title.split()[1]) - 1, named=True)
            node, start, end = rows[int(y / pitch)], incident["start"], incident["end"]
            when = start.strptime(tip.splitlines()[1].removesuffix(" UTC"), "%d %b %Y %H:%M")
            assert (incident["kind"] == "event") == (colour == EVENT), tip
            assert incident["kind"] not in ("silent", "missing"), tip
            assert node in incident["nodes"], tip
            assert charted == f"node {node}", tip
            assert start - near <= when.replace(tzinfo=start.tzinfo) <= end + near, tip
            if colour == FAIL:
                during = result.readings.filter(pl.col("time").is_between(start, end), node=node)
                assert (during["qc_flag"] == 4).any(), tip
        clicked += len(pixels)
    assert clicked > 50


def test_a_finger_hits_a_thin_mark_from_beside_it(show):
    log = simulate(nodes=6, days=20, faults=False, events=False).readings
    spike = pl.int_range(pl.len()) == log.height // 2
    result = scan(log.with_columns(pl.col("temperature") + 500 * spike))
    page = show(result.findings, 390)
    ((x, y),) = marks(page, FAIL)
    page.select("#node", "n1")
    ((tip, *_),) = page.browser.execute_script(CLICKS, page.one(MAP), [(x + 15, y - 15)], "touch")
    (wanted,) = result.incidents.filter(pl.col("value") > 400)["id"]
    assert tip.endswith(f"incident {wanted}: spike")


def test_a_dead_channel_is_no_green_bar(show, data):
    result = scan(data / "uci-air-quality")
    page = show(result.findings)
    columns = {x for x, _ in page.pixels(MAP, LACKING)}
    assert len(columns) > 0.6 * page.one(MAP).size["width"]
    page.point_at(MAP, *max(marks(page, LACKING))).click().perform()
    assert "had no value for" in page.one("#incident .sentence").text
