"""Links, reloads, Back and Forward, and the search."""

from datetime import datetime, timedelta

import polars as pl
import pytest
from selenium.webdriver import Keys


def shown(page):
    controls = page.browser.execute_script(
        "return [...document.querySelectorAll('select, #search')].map((e) => e.value)"
    )
    parts = "#incident > p:first-child, .controls > .muted, #list td:first-child"
    return controls, page.texts(parts)


def test_every_step_has_an_address(show, result):
    page = show(result.findings)
    steps = [
        lambda: page.select("#filter-kind", "spike"),
        lambda: page.all("#list td:first-child")[-1].click(),
        lambda: page.one("#incident canvas").send_keys("+"),
        lambda: page.one("#search").send_keys("temperature"),
        lambda: page.select("#node", "n07"),
        lambda: page.one("#charts [title='Zoom in']").click(),
    ]
    seen, addresses = [shown(page)], [page.browser.current_url]
    for step in steps:
        step()
        assert shown(page) not in seen
        seen.append(shown(page))
        addresses.append(page.browser.current_url)

    top = page.browser.execute_script("return scrollY")
    page.browser.refresh()
    page.wait(lambda: page.all("body.ready"))
    assert shown(page) == seen[-1]
    assert page.browser.execute_script("return scrollY") == pytest.approx(top, abs=40)
    for move, wanted in (page.browser.back, seen[-2::-1]), (page.browser.forward, seen[1:]):
        for state in wanted:
            move()
            page.wait(lambda state=state: shown(page) == state)
    for address, state in list(zip(addresses, seen, strict=True))[2::2]:
        page.open(address)
        assert shown(page) == state


def test_a_typed_address_shows_its_incident_or_says_that_there_is_none(show, result):
    page = show(result.findings, fragment="#incident=3")
    assert page.one("#incident .sentence").text == result.incidents["explanation"][2]
    assert page.one("#incident a").text == "Incident 3"
    assert page.browser.execute_script("return scrollY") > 0
    page.browser.execute_script("location.hash = 'incident=9999&zoom=x/y&node=%&range=5'")
    page.wait(lambda: page.one("#incident").text == "This report has no incident 9999.")
    assert "There is no node % here" in page.one("#choice").text


def test_the_zoom_outlasts_a_change_of_node_channel_and_section(show, st_bernard):
    page = show(st_bernard.findings)
    page.one("#charts canvas").send_keys("+", "+", Keys.LEFT)
    zoomed = page.one("#charts .controls span").text
    assert zoomed.startswith("11 days")
    page.select("#node", "8")
    page.select("#channel", "column_17")
    page.one("nav a").click()
    page.all("#ranking td:first-child")[2].click()
    assert page.one("#charts .controls span").text == zoomed
    assert page.one("#charts figcaption").text.startswith("column_17")


def test_search_finds_nodes_numbers_and_dates(show, intel):
    page, day = show(intel.findings), datetime(2004, 3, 21)
    on_four = pl.col("nodes").list.contains("4")
    that_day = (pl.col("start") < day + timedelta(1)) & (pl.col("end") >= day)
    searches = {
        "node 4": on_four,
        "Node 4 stuck": on_four & pl.concat_str("kind", "explanation").str.contains("stuck"),
        "node 5": pl.lit(False),
        "#17": pl.col("id") == 17,
        "incident 17": pl.col("id") == 17,
        "122.15": pl.col("explanation").str.contains(" 122.15", literal=True),
        "2004-03-21": that_day,
        "21 Mar": that_day,
        "March 21, 2004": that_day,
        "node 4 21 march": on_four & that_day,
        "21 Mar 2005": pl.lit(False),
        "april": pl.col("end") >= datetime(2004, 4, 1),
        "(*[\\": pl.lit(False),
    }
    for query, wanted in searches.items():
        page.retype("#search", query)
        ids = intel.incidents.filter(wanted)["id"].cast(pl.String)
        assert page.one("#list .controls span").text.split()[-2] == str(len(ids)), query
        assert set(page.texts("#list td:first-child")) <= set(ids), query
    page.retype("#search", "17")
    assert page.texts("#list td:first-child")[0] == "17"
