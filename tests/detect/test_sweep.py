"""The sweep in lanes and tiles, beside plain loops over one value at a time."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from detect.plain_evidence import clip, judge

from motewatch import ChannelFacts, scan
from motewatch.detect import codes
from motewatch.detect.codes import DRIFT, EVENT, HEALTHY, NOISE, SPIKE, STUCK
from motewatch.detect.days import DAY
from motewatch.detect.engine import Engine
from motewatch.detect.records import MEMORY, VERDICT
from motewatch.simulate import simulate


def plain(record):
    return SimpleNamespace(**{name: record[name] for name in record.dtype.names})


def around(series, other, time, interval):
    """A neighbour's rows on either side of a time, the nearer first."""
    rows = np.flatnonzero(series.node == other)
    ahead = series.time[rows] - time
    past = rows[(ahead < 0) & (ahead >= -10 * interval)][-1:]
    coming = rows[(ahead >= 0) & (ahead <= 2 * interval)][:1]
    return sorted([*past, *coming], key=lambda row: abs(series.time[row] - time))


def opinion(profile, company):
    heard = []
    for link, readings in company:
        trusted = [r for r in readings if r.flag == codes.PASS or r.kind == DRIFT][:1]
        if trusted and link.misfit < 4:
            value = link.bias + link.gain * trusted[0].value
            heard.append((value, link.misfit, float(trusted[0].loudness)))
    if not heard:
        return 0, math.nan, math.nan, 1.0
    values, misfits, loudness = map(sorted, zip(*heard, strict=True))
    quarter = len(heard) // 4
    slack = profile.apart * misfits[0] + (values[-1 - quarter] - values[quarter])
    return len(heard), np.median(values), slack, clip(2.5 * np.median(loudness), 0.8, 10.0)


def is_shared(company, value, expected, score, since, interval):
    def alike(link, theirs):
        if theirs.kind == HEALTHY:
            share = (link.bias + link.gain * theirs.value - expected) / (value - expected)
            return max(0.5, 0.8 / score) < share < 3
        coded = theirs.value == value and theirs.expected != expected
        if coded or theirs.kind in (STUCK, NOISE) or abs(theirs.since - since) > 20 * interval:
            return False
        return 0.3 < (theirs.value - theirs.expected) / (value - expected) < 3

    known = [(link, readings) for link, readings in company if link.misfit > 0]
    sharing = sum(any(alike(link, r) for r in readings) for link, readings in known)
    return sharing >= clip(len(known), 1, 2)


def verdict(profile, memory, time, value, company, interval):
    if math.isnan(value) or profile.interval == 0:
        memory.absences += memory.started
        gone = memory.absences * interval > max(30 * profile.interval, DAY / 2)
        flag = codes.MISSING if math.isnan(value) else codes.NOT_EVALUATED
        return math.nan, memory.time, math.nan, math.nan, flag, codes.ABSENT * gone
    memory.absences = 0
    count, predicted, slack, allowance = opinion(profile, company)
    slack = math.inf if count < 2 and memory.kind == HEALTHY else slack
    score, expected = judge(profile, memory, time, value, predicted, slack, allowance)
    possible = profile.least <= value <= profile.most
    if memory.kind in (HEALTHY, STUCK, NOISE) or not possible:
        memory.shared = False
    elif not memory.shared:
        memory.shared = is_shared(company, value, expected, score, memory.since, interval)
    kind = EVENT if memory.shared else memory.kind
    if kind == SPIKE and 0 < abs(value - memory.own) < slack:
        expected = memory.own
    agreed = count > 1 and abs(value - predicted) < 0.5 * profile.apart
    if memory.kind == DRIFT and possible and agreed:
        kind, expected = EVENT, clip(value, profile.low, profile.high)
    doubtful = kind == EVENT or (kind == DRIFT and score < 2.5)
    flag = codes.PASS if kind == HEALTHY else codes.SUSPECT if doubtful else codes.FAIL
    return expected, memory.since, score, memory.loudness, flag, kind


def plain_pass(model, series, alone=None):
    cells, said = np.empty(series.values.shape, VERDICT), {}
    for place in np.ndindex(cells.shape) if alone is not None else ():
        said[place] = SimpleNamespace(**vars(plain(alone[place])), value=series.values[place])
    for node, interval in enumerate(model.intervals):
        others = [] if alone is None else model.neighbours[node]
        memories = [plain(np.zeros(1, MEMORY)[0]) for _ in model.channels]
        profiles = list(map(plain, model.profiles[node]))
        for row in np.flatnonzero(series.node == node):
            time = series.time[row]
            near = [around(series, other, time, interval) for other in others]
            for channel, value in enumerate(series.values[row]):
                company = [
                    (plain(model.links[node, k, channel]), [said[r, channel] for r in rows])
                    for k, rows in enumerate(near)
                ]
                cells[row, channel] = verdict(
                    profiles[channel], memories[channel], time, value, company, interval
                )
    return cells


@pytest.mark.parametrize("nodes", [2, 10])
@np.errstate(all="ignore")
def test_every_field_of_every_verdict_has_the_same_bits(nodes):
    """With jitter, losses, nodes of unequal lengths, a dead channel, an angle and a limit."""
    row = pl.int_range(pl.len())
    log = simulate(nodes=10, days=5, interval=600, seed=3, loss=0.2).readings
    log = log.filter(
        pl.col("node").rank("dense") <= nodes, (row % 3 > 0) | (pl.col("node") > "n02")
    )
    log = log.with_columns(
        humidity=pl.when((row % 17 > 0) & ((row < pl.len() * 0.7) | (pl.col("node") > "n01"))).then(
            "humidity"
        ),
        pressure=pl.col("pressure")
        + pl.when(row.is_between(2000, 2600))
        .then(pl.col("node").eq("n05") * row.sin() * 3)
        .otherwise(0),
        wind=(pl.col("temperature") * 20) % 360,
    )
    facts = {"wind": ChannelFacts(angle=True), "temperature": ChannelFacts(max=24)}
    result = scan(log, config=facts)
    joints = result.model.joints.copy()
    joints["limit"] = np.inf
    model, series = replace(result.model, joints=joints), result.verdicts.series
    found = Engine(model).advance(series).cells
    expected = plain_pass(model, series, plain_pass(model, series))
    if nodes == 10:
        assert set(expected["kind"].ravel()) == set(range(len(codes.KINDS))) - {codes.UNUSUAL}
    for field in VERDICT.names:
        np.testing.assert_array_equal(found[field], expected[field], field)
