from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from motewatch import scan
from motewatch.detect.codes import EVENT, FAIL
from motewatch.detect.engine import Verdicts
from motewatch.detect.readings.series import Series
from motewatch.report import digest
from motewatch.report.charts import closeups
from motewatch.report.charts.thinning import STATES
from motewatch.report.digest import Digest
from motewatch.report.page import render


@pytest.fixture
def verdicts(result, monkeypatch):
    """In input order, and with stretches long enough to thin them well."""
    monkeypatch.setattr(digest, "_FEW", 2000)
    monkeypatch.setattr(digest, "_MANY", 2000)
    series, cells = result.verdicts
    return Verdicts(series.take(order := series.ticket.argsort()), cells[order])


def digest_of(result, verdicts, rows=slice(None)):
    series, cells = verdicts
    rows = np.arange(len(cells))[rows]
    span = series.time.min(), series.time.max()
    return Digest.of(result.model, span, Verdicts(series.take(rows), cells[rows]))


def keys(points):
    return set(zip(points["series"].tolist(), points["time"].tolist(), strict=True))


def test_the_outline_is_the_lowest_highest_and_worst_of_each_stretch(result, verdicts):
    found, (series, cells) = digest_of(result, verdicts), verdicts
    width, wanted = cells.shape[1], set()
    stretches = {}
    for row in np.argsort(series.time, kind="stable"):
        stretch = (series.time[row] - found.grid.start) // found.grid.stretch
        stretches.setdefault((series.node[row], stretch), []).append(row)
    for (node, _), rows in stretches.items():
        for channel in range(width):
            values, judged = series.values[rows, channel], cells[rows, channel]
            kept = [values.argmin(), values.argmax()]
            if flagged := np.flatnonzero(judged["kind"]).tolist():
                gravity = [(c["flag"], c["kind"] != EVENT, c["score"]) for c in judged]
                kept.append(max(flagged, key=gravity.__getitem__))
            wanted |= {(node * width + channel, series.time[rows[k]]) for k in kept}
    assert keys(found.outline) == wanted
    assert len(found.outline) == len(wanted) < cells.size / 20


def test_the_counts_are_those_of_the_readings(result, verdicts):
    found = digest_of(result, verdicts)
    counts = dict(zip(STATES, found.by_time.sum(axis=(0, 1)), strict=True))
    flags = dict(result.readings["qc_flag"].value_counts().rows())
    assert flags == {1: counts["pass"], 3: counts["suspect"] + counts["event"], 4: counts["fail"]}
    failed = [(result.readings[f"{name}_qc"] == FAIL).sum() for name in result.model.channels]
    assert found.by_channel[..., STATES.index("fail")].sum(axis=0).tolist() == failed


@pytest.mark.parametrize("by", ["node", "time", "chance"])
def test_any_division_merges_to_the_same_digest(result, verdicts, by):
    series = verdicts.series
    shares = {
        "node": series.node % 4,
        "time": series.ticket * 4 // len(series.ticket),
        "chance": np.random.default_rng(0).integers(4, size=len(series.ticket)),
    }[by]
    a, b, c, d, empty = (digest_of(result, verdicts, shares == share) for share in range(5))
    merged = Digest.merged([d, Digest.merged([b, empty, a]), c])
    whole = digest_of(result, verdicts)
    for name in ("by_time", "by_channel", "latest"):
        np.testing.assert_array_equal(getattr(merged, name), getattr(whole, name))
    for name in whole.outline.dtype.names:
        np.testing.assert_array_equal(merged.outline[name], whole.outline[name])


def test_a_small_log_is_held_whole_however_it_was_divided(result, verdicts):
    (series, cells), channels = verdicts, len(result.model.channels)
    shares = np.random.default_rng(0).integers(3, size=len(cells))
    parts = (
        Verdicts(series.take(np.flatnonzero(shares == k)), cells[shares == k]) for k in range(4)
    )
    digests = (
        Digest.of(result.model, result.inventory.span, part, rows=len(cells)) for part in parts
    )
    points, (series, cells) = Digest.merged(digests).points, result.verdicts
    np.testing.assert_array_equal(points.time, series.time)
    np.testing.assert_array_equal(points.value.reshape(channels, -1).T, series.values)
    np.testing.assert_array_equal(points.marks.reshape(channels, -1).T // 8, cells["kind"])


def test_a_spike_keeps_every_reading_around_it_and_its_neighbours(result, verdicts):
    model, series, found = result.model, verdicts.series, digest_of(result, verdicts)
    spike = result.runs.filter(readings=1).row(0, named=True)
    near = abs(series.time - spike["start"]) < 20 * model.intervals[spike["node"]]
    for node in (spike["node"], *model.neighbours[spike["node"], :3]):
        number = node * len(model.channels) + spike["channel"]
        wanted = {(number, time) for time in series.time[near & (series.node == node)]}
        assert len(wanted) > 30
        assert wanted <= keys(found.closeups)


def test_closeups_stay_within_their_budget(result, verdicts, monkeypatch):
    monkeypatch.setattr(closeups, "BUDGET", 1000)
    one = digest_of(result, verdicts)
    assert 500 < len(one.closeups) <= len(Digest.merged([one] * 5).closeups) == 1000


def test_other_spans_are_refused(result, verdicts):
    nothing = Verdicts(Series.empty(3), verdicts.cells[:0])
    with pytest.raises(ValueError, match="one model and span"):
        Digest.merged([Digest.of(result.model, (0, end), nothing) for end in (1, 2)])


def test_a_digest_of_nothing_makes_a_page(result, verdicts):
    nothing = digest_of(result, verdicts, slice(0))
    cleared = {name: getattr(result.findings, name).clear() for name in ("incidents", "members")}
    findings = replace(result.findings, digest=nothing, **cleared)
    assert b"<h1>There are no readings yet</h1>" in render(findings)


def test_the_report_of_the_intel_lab_is_small(intel):
    assert intel.findings.digest.points.whole
    assert len(render(intel.findings)) < 8e6


def test_the_mixed_intel_set_gives_few_incidents(data):
    incidents = scan(data / "debruijn-2016/intel/injected_mixed").incidents
    assert 40 < incidents.filter(pl.col("kind") != "event").height <= incidents.height <= 300
