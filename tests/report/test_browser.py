from collections import Counter
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from report.page import BAND, EVENT, FAIL, INK, NEIGHBOUR
from selenium.webdriver import ActionChains, Keys

from motewatch import scan
from motewatch.report import digest, payload
from motewatch.simulate import simulate

HOSTILE = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "<!--data--> $script &amp; ${x}",
    "__proto__",
]


def column(page, number):
    return page.texts(f"#list td:nth-child({number})")


def test_filtering_and_choosing_an_incident_shows_its_chart(show, result):
    page = show(result.findings)
    offsets = result.incidents.filter(kind="offset")
    page.select("#filter-kind", "offset")
    assert sorted(column(page, 4)) == sorted(offsets["node"])

    page.all("#list td:first-child")[-1].click()
    sentence = page.one("#incident .sentence").text
    chosen = offsets.row(by_predicate=pl.col("explanation") == sentence, named=True)
    assert chosen["node"] == column(page, 4)[-1]
    assert page.one("#incident figcaption").text == chosen["channel"]
    for colour in (FAIL, BAND, NEIGHBOUR):
        assert len(page.pixels("#incident canvas", colour)) > 50

    page.one("#search").send_keys("no such words")
    assert column(page, 4) == []
    assert page.one("#incident").text == "No incident matches."


def test_every_incident_can_be_reached_by_keyboard(show, result):
    page, seen = show(result.findings), []
    page.one("#list td:first-child").click()
    for _ in range(result.incidents.height):
        page.press(Keys.ENTER)
        seen += page.texts("#incident .sentence")
        page.press(Keys.DOWN)
    assert sorted(seen) == sorted(result.incidents["explanation"])


def test_incidents_sort_both_ways(show, result):
    page, kinds = show(result.findings), result.incidents["kind"].to_list()
    for reverse in (False, True):
        page.all("#list th button")[2].click()
        assert column(page, 3) == sorted(kinds, reverse=reverse)[:12]


def test_a_chart_tells_the_true_time_and_value_of_a_spike(show, result):
    spike = result.incidents.filter(kind="spike", readings=1).sort("score").row(-1, named=True)
    page = show(result.findings)
    page.one("#search").send_keys(spike["explanation"])
    x, y = np.mean(page.pixels("#incident canvas", FAIL), axis=0)
    page.point_at("#incident canvas", x, y).perform()
    when, what, verdict = page.texts("#tip")[0].splitlines()
    assert when == f"{spike['start'].day} {spike['start']:%b %Y %H:%M:%S}"
    assert float(what.split(",")[0]) == spike["value"]
    assert verdict == "fail: spike"


def test_a_series_zooms_by_keys_buttons_and_dragging(show, result):
    page = show(result.findings)
    node = page.texts("#ranking td.name")[2]
    page.all("#ranking td:first-child")[2].click()
    assert page.one("#charts .legend span").text == f"node {node}"

    def length():
        return page.one("#charts .controls span").text.split(" from")[0]

    canvas = page.one("#charts canvas")
    assert length() == "10 days"
    canvas.send_keys("+")
    assert length() == "5 days"
    page.one("#charts [title='Reset the zoom']").click()
    assert length() == "10 days"
    drag = ActionChains(page.browser, 0).click_and_hold(canvas)
    drag.move_by_offset(int(0.3 * canvas.size["width"]), 0).release().perform()
    assert length() == "3 days"


def test_the_maps_show_faults_and_lead_to_them(show, result):
    page = show(result.findings)
    assert page.one("#site canvas").is_displayed()
    assert page.pixels("#health canvas", EVENT)
    # Not the top row: where the canvas begins within a pixel, a pointer there is above it.
    x, y = [(x, y) for x, y in page.pixels("#health canvas", FAIL) if y > 0][5]
    page.select("#filter-kind", "event")
    page.point_at("#health canvas", x, y).click().perform()
    assert f"node {page.texts('#ranking td.name')[0]} " in page.one("#incident .sentence").text
    assert page.pixels("#incident canvas", FAIL)


def test_hostile_names_stay_text_even_on_a_phone(show, result, tmp_path):
    nodes = dict(zip(result.incidents["node"].unique().sort(), HOSTILE, strict=False))
    channels = {name: f"{HOSTILE[k]}{k}" for k, name in enumerate(result.model.channels)}
    log = result.source.table.with_columns(pl.col("node").replace(nodes)).rename(channels)
    path = tmp_path / "<img src=y>.csv"
    path.write_text(log.write_csv() + "<img src=z>,,,,\n")
    findings = replace(scan(path).findings, command=("motewatch", *HOSTILE))
    page = show(findings, width=360)
    for node in HOSTILE:
        page.select("#node", node)
        page.select("#filter-node", node)
        assert page.texts("#charts .legend span")[0] == f"node {node}"
        assert page.texts("#incident .sentence")[0] in findings.incidents["explanation"]
    assert page.texts("#charts figcaption") == list(channels.values())
    assert "<img src=z>" in page.texts("#account")[0]
    assert page.texts("header span") == [path.name]
    assert (page.all("img"), len(page.all("script"))) == ([], 2)
    assert page.browser.title.endswith("motewatch")
    assert not page.overflows()


def test_a_healthy_network_says_so(show):
    page = show(scan(simulate(nodes=5, days=6, faults=False, events=False).readings).findings, 360)
    assert page.one("h1").text == "All 5 nodes look healthy"
    assert page.one("#no-incidents").is_displayed()
    assert not page.one("#site").is_displayed()
    assert not page.overflows()


@pytest.mark.parametrize(
    "values", [[20.0], [20.0] * 500, [1e300, -1e300, 0.0] * 200, [1e-30, 2e-30, None] * 200]
)
def test_odd_logs_without_a_clock_are_drawn(show, values):
    log = pl.DataFrame({"time": range(len(values)), "level": values})
    page = show(scan(log, time="time", channels="level").findings)
    assert f"readings 0 to {len(values) - 1}" in page.one("#summary").text
    assert page.pixels("#charts canvas", INK) or len(values) == 1


def test_hundreds_of_channels_are_shown_a_few_at_a_time(show):
    noise = np.random.default_rng(0).normal(size=(300, 200))
    log = pl.DataFrame(noise, [f"c{k}" for k in range(200)]).with_row_index("time")
    page = show(scan(log, time="time", detector="quarter-sphere").findings)
    page.select("#channel", "c150")
    assert page.texts("#charts figcaption") == ["c150", "c151", "c152", "c153"]


def test_incidents_past_the_limit_are_counted_and_the_gravest_kept(show, result, monkeypatch):
    high = result.incidents.filter(severity="high").height
    monkeypatch.setattr(payload, "MOST_INCIDENTS", high)
    page = show(result.findings)
    assert page.one("#list .controls span").text.endswith(f"{high} incidents")
    assert f"{result.incidents.height - high:,} lesser incidents" in page.one("#list").text
    assert page.texts("#filter-severity option") == ["Severity", "high"]


def test_a_node_with_incidents_but_no_readings_left_is_silent(show, result):
    node = result.incidents["node"][0]
    rest = scan(result.source.table.filter(pl.col("node") != node), model=result.model).findings
    page = show(replace(rest, incidents=result.incidents, members=result.findings.members))
    page.select("#node", node)
    assert "Visit: silent throughout" in page.one("#choice").text


def test_a_node_without_a_position_is_named_below_the_map(show, result):
    page = show(
        replace(result.findings, positions=result.positions.filter(pl.col("node") != "n03"))
    )
    assert "for want of a position: n03" in page.one("#site").text


def test_a_phone_shows_every_column_and_whole_names(show, result):
    log = result.source.table.with_columns(pl.col("node").str.replace("n", "sensor-"))
    page = show(scan(log).findings, width=390)
    cut = """return [...document.querySelectorAll("#list :is(td, th), #ranking :is(td, th)")]
        .filter((cell) => !cell.offsetWidth || cell.scrollWidth > cell.clientWidth).length"""
    assert page.browser.execute_script(cut) == 0
    assert not page.overflows()
    lengths = column(page, 7)
    next(button for button in page.all("#list th button") if button.text == "Length").click()
    assert column(page, 7) != lengths


def test_an_event_is_charted_on_the_node_that_was_chosen(show, result):
    event = (
        result.incidents.filter(kind="event").sort(pl.col("nodes").list.len()).row(-1, named=True)
    )
    first, second = [node for node in event["nodes"] if node != event["node"]][:2]
    page = show(result.findings, fragment=f"#nodes={first}&incident={event['id']}")
    assert page.pixels("#incident canvas", EVENT)
    assert page.one("#incident .legend span").text == f"node {first}"
    page.select("#on", second)
    assert page.one("#incident .legend span").text == f"node {second}"


def test_the_band_never_fills_the_plot(show, result):
    page = show(result.findings)
    canvas = page.one("#charts canvas")
    for _ in range(8):
        rows = {y for _, y in page.pixels("#charts canvas", BAND)}
        columns = Counter(x for x, _ in page.pixels("#charts canvas", BAND))
        assert np.median([0, *columns.values()]) < 0.85 * (canvas.size["height"] - 30)
        assert rows or "too wide to draw" in page.one("#charts figcaption").text
        canvas.send_keys("+")


# Steps through a chart's readings as Shift and the right arrow do, and gives what is told of each.
STEPS = """
const told = [], tip = document.getElementById("tip");
for (;;) {
  arguments[0].dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight", shiftKey: true}));
  if (tip.textContent === told.at(-1)) return told;
  told.push(tip.textContent);
}"""


def test_an_hour_of_the_intel_lab_shows_every_reading(show, intel):
    start, end = datetime(2004, 3, 5, 10), datetime(2004, 3, 5, 11)
    page = show(intel.findings, fragment=f"#node=22&range={start.isoformat()}/{end.isoformat()}")
    hour = intel.readings.filter(pl.col("time").is_between(start, end), node="22").sort("time")
    assert hour.height > 50
    for canvas, channel in zip(page.all("#charts canvas"), intel.model.channels, strict=True):
        told = [text.splitlines() for text in page.browser.execute_script(STEPS, canvas)]
        assert [when[-8:] for when, *_ in told] == [f"{time:%H:%M:%S}" for time in hour["time"]]
        assert [float(what.split(",")[0]) for _, what, _ in told] == hour[channel].to_list()
    assert "thinned" not in page.one("#charts").text


def test_thinning_is_told_at_every_zoom(show, result, monkeypatch):
    for name, limit in {"WHOLE": 0, "_FEW": 2000, "_MANY": 2000}.items():
        monkeypatch.setattr(digest, name, limit)
    page = show(scan(result.source.table).findings)
    total = result.readings.filter(node=page.texts("#ranking td.name")[0]).height
    for _ in range(10):
        assert page.pixels("#charts canvas", INK)
        assert f"of its {total:,} values" in page.one("#charts figcaption").text
        page.one("#charts canvas").send_keys("+")


def test_a_detector_as_published_is_not_explained_by_other_channels(show, result):
    published = scan(result.source.table, as_published=True, detector="quarter-sphere")
    evidence = show(published.findings).one(".evidence").text
    assert "among the node's strangest" in evidence
    assert "contradict" not in evidence and "score is 1;" not in evidence


def test_a_long_reason_does_not_break_a_name(show, result):
    names = {name: f"{name} of the water at the upper weir" for name in result.model.channels}
    log = result.source.table.with_columns(pl.col("node").str.replace("n", "BlackSmithFork"))
    page = show(scan(log.rename(names)).findings)
    lines = """return [...document.querySelectorAll("#ranking td.name")].map((cell) => {
        const range = new Range();
        range.selectNodeContents(cell);
        return new Set([...range.getClientRects()].map(({ top }) => top)).size; })"""
    assert set(page.browser.execute_script(lines)) == {1}
