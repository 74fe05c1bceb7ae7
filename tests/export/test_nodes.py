"""A node's export gives the verdicts of `scan --as-mote`, on every board."""

import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from detect.joint.stations import DURING, channels, departed, many_channels, station

import motewatch
from benchmarks import boards
from benchmarks.boards.logs import readings_of
from motewatch import ChannelFacts, export_c, load_model
from motewatch.export.footprint import TARGETS

scan = partial(motewatch.scan, as_mote=True)


def only_node(result):
    return readings_of(result, result.model.nodes[0])


def share_alike(flags, rows):
    return np.mean(flags == rows["qc_flag"].to_numpy()[: len(flags)])


def explained(export, times, values, *options):
    replay = boards.build_replay(export, *options)
    lines = boards.call(replay, "-v", input=boards.log_text(times, values))
    schema = {"flag": pl.Int8, "kind": pl.String, "channel": pl.Int64, "score": pl.Float64}
    return pl.read_csv(lines.replace(b"nan", b""), has_header=False, schema=schema)


@pytest.mark.parametrize(
    "path",
    [
        "ibrl/Node04.txt",
        "sensorscope-stbernard/stbernard-meteo-12.txt",  # has an angle
        "debruijn-2016/intel/injected_mixed",
        "suthaharan-2010/multihop-indoor-moteid3-data.txt",  # has no clock
        "logger-formats/arduino",  # whole numbers, which tie
        "logger-formats/toa5",  # many channels
    ],
)
def test_flags_kinds_channels_and_scores_on_real_logs(data, path, tmp_path):
    model = scan(data / path).model
    rows, times, values = only_node(scan(data / path, model=model))
    export = export_c(model, tmp_path, node=model.nodes[0], target="cortex-m")
    ours = explained(export, times, values, "-O1", *boards.SANITIZERS)
    assert share_alike(ours["flag"].to_numpy(), rows) >= 0.999
    assert rows["qc_kind"].is_not_null().any()
    blamed = pl.Series(model.channels).gather(ours["channel"])
    alike = ours["kind"].eq_missing(rows["qc_kind"]) & (blamed == rows["qc_channel"]).fill_null(
        True
    )
    assert alike.mean() >= 0.995
    scores = ours["score"].to_numpy(), rows["qc_score"].to_numpy()
    passed = rows["qc_flag"].to_numpy() == 1
    assert np.isclose(*scores, rtol=0.01, atol=0.01)[passed].mean() >= 0.99

    run = boards.on_cortex(export, times, values)
    assert share_alike(run.flags, rows) >= 0.999
    assert run.flash <= export.flash and run.ram <= export.ram


def test_three_channels_with_no_boundary_suit_an_atmega(data, tmp_path):
    result = scan(data / "ibrl/Node01.txt", channels="column_5,column_6,column_7", detector="none")
    dying = result.readings.select("time", "node", *result.model.channels).sort("time")
    dying = dying.filter(pl.col("time") > pl.datetime(2004, 3, 22)).head(3000)
    rows, times, values = only_node(scan(dying, model=result.model))
    export = export_c(result.model, tmp_path)
    run = boards.on_avr(export, times, values)
    assert {1, 4} <= set(run.flags)
    assert share_alike(run.flags, rows) >= 0.999
    assert run.flash <= export.flash <= 8 * 1024
    assert run.ram <= export.ram <= 512
    assert run.cycles.max() < 100_000


def test_three_channels_with_the_default_boundary_suit_an_atmega(tmp_path):
    rows, times, values = only_node(result := scan(station(departed(channels(), "x"))))
    export = export_c(result.model, tmp_path)
    assert share_alike(boards.on_host(export, times, values), rows) == 1
    near = slice(DURING.start - 600, DURING.stop)
    rows, times, values = only_node(scan(result.source.table[near], model=result.model))
    run = boards.on_avr(export, times, values)
    assert (rows["qc_kind"] == "unusual").sum() > 30 and share_alike(run.flags, rows) == 1
    assert run.flash <= export.flash <= 12 * 1024
    assert run.ram <= export.ram <= 640
    assert run.cycles.max() < 120_000


def test_a_boundary_that_cannot_alarm_is_left_out(tmp_path):
    log = station(channels())
    bare = export_c(scan(log, detector="none").model, tmp_path / "bare")
    kernel = scan(log, detector="svdd").model
    assert export_c(kernel, tmp_path / "full").centres
    dull = motewatch.scan(log, model=kernel, sensitivity=0.1).model
    assert dull.boundaries[0] and not dull.alarming[0]
    export = export_c(dull, tmp_path / "dull")
    assert (export.flash, export.centres) == (bare.flash, 0)
    assert not (tmp_path / "dull/mw_together.h").exists()


@pytest.mark.parametrize("detector", ["quarter-sphere", "svdd", "toeplitz", "online", "deep"])
def test_a_detector_as_published(detector, tmp_path):
    log = station(channels())[:800].with_columns(spare=None)
    log = log.select("time", "node", pl.col("spare").cast(float), "x", "humidity", "soil")
    result = motewatch.scan(log, channels=log.columns[2:], as_published=True, detector=detector)
    rows, times, values = only_node(result)
    export = export_c(result.model, tmp_path)
    assert export.name == "node_a" and export.channels == result.model.channels
    assert (rows["qc_flag"] == 3).sum() > 20
    assert share_alike(boards.on_host(export, times, values), rows) >= 0.995


def many_channels_with_a_departure():
    return scan(station(many_channels())).model, station(departed(many_channels(), "c7"))


def a_broken_relation_under_a_model_of_format_1():
    model = load_model(Path(__file__).parents[1] / "detect/format_1.mw")
    low, high = (model.profiles[end][0] for end in ("low", "high"))
    phases = np.arange(1000)[:, None] / [46, 61]
    values = (low + high) / 2 + 0.45 * (high - low) * np.sin(phases)
    log = station(dict(zip(model.channels, values.T, strict=True)), model.nodes[0])
    return scan(log, model=model, sensitivity=2).model, log


@pytest.mark.parametrize(
    "case", [many_channels_with_a_departure, a_broken_relation_under_a_model_of_format_1]
)
def test_a_boundary_around_the_readings_themselves(case, tmp_path):
    model, log = case()
    rows, times, values = only_node(scan(log, model=model))
    export = export_c(model, tmp_path, node=model.nodes[0], target="cortex-m")
    ours, unusual = explained(export, times, values, "-O1"), rows["qc_kind"].eq_missing("unusual")
    assert unusual.sum() > 20 and share_alike(ours["flag"].to_numpy(), rows) >= 0.999
    blamed = pl.Series(model.channels).gather(ours["channel"])
    assert (blamed == rows["qc_channel"]).filter(unusual).mean() > 0.95
    run = boards.on_cortex(export, times[:20], values[:20], "m0")
    assert run.flash <= export.flash and run.ram <= export.ram


def test_an_atmega_has_room_for_every_rule_at_once(weather, tmp_path):
    log = weather().with_columns(c1=(pl.col("c1") - 20).exp(), c2=(pl.col("c2") * 18) % 360)
    log = log.with_columns(c0=pl.col("c0").abs().cum_sum())
    facts = {"c0": ChannelFacts(max=9e4), "c2": ChannelFacts(angle=True)}
    result = scan(log, config=facts)
    rows, times, values = only_node(result)
    export = export_c(result.model, tmp_path)
    assert "_HAS_" in (source := export.files[1].read_text()) and "S 0\n" not in source
    run = boards.on_avr(export, times, values)
    assert share_alike(run.flags, rows) >= 0.999
    assert run.flash <= min(export.flash, 8192) and run.ram <= min(export.ram, 512)
    assert run.cycles.max() < 100_000


@pytest.mark.parametrize("detector", ["quarter-sphere", "svdd", "toeplitz", "online", "deep"])
def test_a_broken_correlation_under_each_detector(weather, detector, tmp_path):
    log = weather()[:3000]
    model = scan(log, detector=detector, sensitivity=1.5).model
    swing = pl.Series(np.clip(np.arange(3000) - 1000, 0, 400) / 200)
    crossed = log.with_columns(c0=20 + (pl.col("c0") - 20) * (1 - swing))
    rows, times, values = only_node(scan(crossed, model=model))
    assert (rows["qc_kind"] == "unusual").sum() > 50
    exports = [export_c(model, tmp_path / target, target=target) for target in TARGETS]
    runs = (
        boards.on_avr(exports[0], times[:40], values[:40]),
        boards.on_cortex(exports[1], times, values, "m0"),
    )
    for export, run in zip(exports, runs, strict=True):
        assert share_alike(run.flags, rows) >= 0.999
        assert run.flash <= export.flash and run.ram <= export.ram


@pytest.mark.parametrize("base", [20.0, 101_325.1, 1e9])
def test_large_values_are_centred_before_they_are_narrowed(weather, base, tmp_path):
    result = scan(weather(1, base))
    rows, times, values = only_node(result)
    assert {"spike", "stuck", "noise", "offset"} <= set(rows["qc_kind"])
    export = export_c(result.model, tmp_path)
    assert export.needs_doubles == (base == 1e9)
    assert share_alike(boards.on_host(export, times, values), rows) >= 0.999
    if export.needs_doubles:
        with pytest.raises(RuntimeError, match="implicit declaration"):
            boards.on_avr(export, times, values)
        values = values - result.model.profiles["centre"][0]
    run = boards.on_avr(export, times, values, centred=export.needs_doubles)
    assert share_alike(run.flags, rows) >= 0.999 and run.flash <= export.flash


def test_a_rest_is_still_a_rest_in_32_bits(tmp_path):
    minutes = np.arange(4000)
    noise = np.random.default_rng(0).normal(0, 0.5, 4000)
    humidity = np.minimum(np.round(85 + 25 * np.sin(minutes / 80) + noise, 1), 99.9)
    result = scan(pl.DataFrame({"time": 1_700_000_000 + 60 * minutes, "humidity": humidity}))
    _, times, values = only_node(result)
    values[1500:] = np.where(np.cumsum(values[1500:, 0] == 99.9)[:, None], 99.9, values[1500:])
    profiles = result.model.profiles
    profiles["end_band"] = 0  # so that only its exact value tells the rest
    assert profiles["high_end"].item() < profiles["rest_high"].item() == 99.9
    assert profiles["high_run"].item() > 10 * profiles["run"].item()
    flags = boards.on_avr(export_c(result.model, tmp_path), times, values).flags
    resting = flags[1500 + np.argmax(values[1500:, 0] == 99.9) :]
    limit = int(profiles["high_run"].item())  # which the level's evidence brings a little nearer
    assert set(resting[: int(0.9 * limit)]) == {1} and set(resting[limit + 1 :]) == {3}


def test_missing_late_and_wild_readings(scanned, tmp_path):
    replay = boards.build_replay(export_c(scanned.model, tmp_path), *boards.SANITIZERS)
    lines = {
        "1700000000.5,20,20,20\r": 1,
        "1700000060.5,,nan,ERR": 9,
        "1700000120.5, 20.1 ,inf,": 1,
        "1700000120.25,99,99,99": 2,
        "1700000100,,,": 9,
        "1700000120.5,20,20.1,20": 1,
        f"1700000180,20,20,{'1' * 2000}": 1,
        "1700000240,1e300,-1e300,20": 4,
        "1700000300,20,20,20": 1,
    }
    flags = boards.call(replay, input="\n\n".join(lines).encode())
    assert list(map(int, flags.split())) == list(lines.values())
    for bad in "time,a,b,c", "1,20,20", "1,20,20,20,20", "1e300,20,20,20":
        done = subprocess.run(replay, input=f"0,20,20,20\n{bad}\n", text=True, capture_output=True)
        assert (done.returncode, done.stdout) == (2, "1\n") and "line 2" in done.stderr


def test_a_node_that_learns_gets_used_to_a_new_relation(tmp_path):
    random, count = np.random.default_rng(0), 30_000
    common = 2 * np.sin(np.arange(count) / 40)
    sign = np.clip((4000 - np.arange(count)) / 200, -1, 1)
    values = np.column_stack([common, sign * common]) + random.normal(0, 0.1, (count, 2))
    times = 1_700_000_000 + 600 * np.arange(count)
    log = pl.DataFrame({"time": times, "a": values[:, 0], "b": values[:, 1]})
    model = scan(log[:3000], detector="online").model
    fixed = boards.on_host(export_c(model, tmp_path / "fixed"), times, values)
    export = export_c(model, tmp_path / "learning", learn=True)
    learning = boards.on_host(export, times, values)
    assert np.mean(fixed[-5000:] == 3) > 0.3 and np.mean(learning[4200:4400] == 3) > 0.3
    assert np.mean(learning[-5000:] != 1) < 0.01
    run = boards.on_avr(export, times[:300], values[:300])
    assert run.flash <= export.flash and run.ram <= export.ram


@pytest.mark.parametrize(("start", "coarse"), [(1e9, True), (1e3, False)])
def test_a_counter_whose_counts_32_bits_would_hide_needs_doubles(start, coarse, tmp_path):
    counts = start + np.random.default_rng(0).integers(1, 6, 4000).cumsum()
    log = pl.DataFrame({"time": 1_700_000_000 + 300 * np.arange(4000), "energy": counts})
    assert export_c(scan(log).model, tmp_path).needs_doubles == coarse
