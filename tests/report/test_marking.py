"""Accepting and rejecting on the page, and scanning again with what was saved."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from report.page import FILLED, NOTED

from motewatch import scan
from motewatch.notes.reading import read_notes
from motewatch.simulate import simulate

REASON = '=a "probe", checked; <b>ß</b>'


def flags_of(result):
    """A row for each value."""
    names = [f"{channel}_qc" for channel in result.model.channels]
    flags = result.readings.unpivot(
        names, index=["node", "time"], variable_name="channel", value_name="flag"
    )
    return flags.with_columns(pl.col("channel").str.strip_suffix("_qc"))


def flags_in(incident):
    during = pl.col("time").is_between(incident["start"], incident["end"])
    sensor = (pl.col("node") == incident["node"]) & (pl.col("channel") == incident["channel"])
    return sensor & during & pl.col("flag").is_in([3, 4])


@pytest.mark.parametrize(("button", "flag"), [("Accept the values", 1), ("Reject the values", 4)])
def test_marking_an_incident_changes_its_flags_and_no_others(show, intel, tmp_path, button, flag):
    """With one model for both scans, since notes also change what is learnt."""
    first = scan(intel.source.table, model=intel.model)
    members, before = first.findings.members, flags_of(first)
    scattered = members.filter(
        pl.len().over("incident") == 1,
        pl.col("resumed") > pl.col("first"),
        pl.col("readings") > 3,
        (pl.col("failed") < pl.col("readings")) if flag == 4 else (pl.col("failed") > 0),
        ~pl.col("interleaved"),
    )
    incident = first.incidents.row(scattered["incident"][0] - 1, named=True)
    page = show(first.findings, fragment=f"#incident={incident['id']}")
    page.decide("#incident", button, REASON, "Ana")
    notes = page.save_notes(tmp_path / "notes.csv")

    after = flags_of(scan(intel.source.table, model=intel.model, notes=notes))
    assert before.filter(flags_in(incident)).height == incident["readings"]
    wanted = before.with_columns(flag=pl.when(flags_in(incident)).then(flag).otherwise("flag"))
    assert wanted["flag"].to_list() != before["flag"].to_list()
    assert after.filter(after["flag"] != wanted["flag"]).rows() == []


def test_a_dragged_stretch_is_rejected_and_then_shown_as_a_note(show, result, tmp_path):
    page = show(result.findings, fragment="#node=n05")
    page.one("#charts [title^='Mark']").click()
    drag = page.point_at("#charts figure:nth-child(2) canvas", 400, 80).click_and_hold()
    drag.move_by_offset(60, 0).release().perform()
    page.one("#charts [title='Reject the values']").click()
    assert not page.one("#saving").is_displayed()  # there is no reason yet
    page.decide("#charts", "Reject the values", REASON, "Ana")
    page.browser.refresh()
    page.wait(lambda: page.all("body.ready"))
    path = page.save_notes(tmp_path / "notes.csv")
    assert "'=a" in path.read_text("utf-8")

    (note,) = read_notes(path, result.readings["time"].dtype).checked().rows
    channel = result.model.channels[1]
    assert (note.node, note.channel, *note[-3:]) == ("n05", channel, "reject", "Ana", REASON)
    assert timedelta(hours=10) < timedelta(microseconds=note.end - note.start) < timedelta(hours=15)
    again = scan(result.source.paths[0], model=result.model, notes=path)
    during = pl.col("time").to_physical().is_between(note.start, note.end)
    assert set(again.readings.filter(during, node="n05")[f"{channel}_qc"]) == {4}

    page = show(again.findings, fragment="#node=n05")
    assert page.texts("#noted td")[-3:] == ["Ana", REASON, "line 2"]
    assert not page.one("#saving").is_displayed()  # the browser has forgotten what was scanned
    assert "Notes: " in page.one("#account").text
    x, _ = np.mean(page.pixels("#charts figure:nth-child(2) canvas", NOTED), axis=0)
    assert x == pytest.approx(430, abs=3)
    page.point_at("#charts figure:nth-child(2) canvas", x, 80).perform()
    assert page.texts("#tip")[0].endswith(f"fail\nrejected by Ana: {REASON}")

    page.decide("#incident", "Accept the values", "real")
    both = read_notes(page.save_notes(path), result.readings["time"].dtype).checked().rows
    assert (both[0], {later.action for later in both[1:]}) == (note, {"accept"})


def test_an_accepted_gap_is_no_incident(show, result, tmp_path):
    silence = result.incidents.filter(kind="silent").row(0, named=True)
    page = show(result.findings, fragment=f"#incident={silence['id']}")
    page.decide("#incident", "Accept the gap", "in the workshop")
    notes = page.save_notes(tmp_path / "notes.csv")
    first, again = (
        scan(result.source.paths[0], model=result.model, notes=n) for n in (None, notes)
    )
    assert again.incidents.drop("id").equals(
        first.incidents.filter(pl.col("id") != silence["id"]).drop("id")
    )
    assert flags_of(again).equals(flags_of(first))


def test_filled_values_are_drawn_and_told(show):
    log = simulate(nodes=6, days=6, faults=False, events=False).readings
    hour = (pl.col("time") - pl.col("time").min()).dt.total_hours()
    gap = (pl.col("node") == "n2") & hour.is_between(70, 72)
    result = scan(log.with_columns(temperature=pl.when(~gap).then("temperature")), fill=True)
    filled = result.filled.filter(pl.col("temperature_fill").is_not_null(), node="n2")
    start, end = log.filter(gap)["time"][[0, -1]]
    page = show(result.findings, fragment=f"#node=n2&range={start.isoformat()}/{end.isoformat()}")
    assert page.texts("#account .counts td")[5] == str(result.filled["temperature_fill"].count())
    page.point_at(
        "#charts canvas", *np.mean(page.pixels("#charts canvas", FILLED), axis=0)
    ).perform()
    when, value, how = page.texts("#tip")[0].splitlines()
    row = filled.row(by_predicate=pl.col("time").dt.strftime("%-d %b %Y %T") == when, named=True)
    assert (float(value), how) == (
        pytest.approx(row["temperature"]),
        f"filled: {row['temperature_fill']}",
    )
