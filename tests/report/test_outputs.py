import html
import re
import shlex
import shutil
from copy import copy
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from motewatch import SVDD, InputError, scan
from motewatch.detect.joint.strangeness import alarming_distance, depth_at
from motewatch.detect.records import JOINT
from motewatch.report.page import render
from motewatch.report.provenance import scan_command
from motewatch.report.words import percent
from motewatch.simulate import simulate

OUTPUTS = ["readings.csv", "clean.csv", "flags.csv", "incidents.csv", "nodes_to_visit.csv"]
OUTPUTS += ["proposed_notes.csv", "model.mw", "report.html"]


def test_write_gives_every_output(result, tmp_path):
    assert result.write(tmp_path, clean=True) == [tmp_path / name for name in OUTPUTS]
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(OUTPUTS)


@pytest.mark.parametrize("name", OUTPUTS)
def test_nothing_is_written_if_any_output_is_an_input(result, tmp_path, name):
    (tmp_path / name).write_text("kept")
    threatened = copy(result)
    threatened.source = replace(result.source, paths=(tmp_path / name,))
    with pytest.raises(InputError, match="is an input"):
        threatened.write(tmp_path, clean=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "kept")]


def test_the_page_has_no_more_of_a_path_than_was_given(result, tmp_path, monkeypatch):
    shutil.copy(result.source.paths[0], tmp_path / "my log.csv")
    monkeypatch.chdir(tmp_path)
    page = render(scan("my log.csv").findings).decode()
    assert "motewatch scan &#x27;my log.csv&#x27; --out results" in page
    assert tmp_path.name not in page


def test_the_command_repeats_the_scan(result, cli, tmp_path):
    options = {"channels": ["humidity", "pressure"], "sensitivity": 1.5, "neighbours": False}
    shutil.copy(result.source.paths[0], tmp_path / "-log.csv")
    command = scan_command([Path("-log.csv")], **options, model=None, wide=False)
    assert cli(*command[1:], cwd=tmp_path).returncode == 0
    scan(tmp_path / "-log.csv", **options).write(tmp_path / "first")
    first, again = (tmp_path / folder / "readings.csv" for folder in ("first", "results"))
    assert first.read_bytes() == again.read_bytes()


def test_there_is_no_command_for_what_has_no_words(result):
    assert scan_command(result.source.table) == ()
    assert scan_command("log.csv", model=result.model) == ()


def test_nodes_are_ranked_by_what_is_wrong_now():
    log = simulate(nodes=6, days=8, faults=False, events=False).readings
    hour = (pl.col("time") - pl.col("time").min()).dt.total_hours()
    broken = (pl.col("node") == "n2") & (hour >= 186)
    mended = (pl.col("node") == "n3") & hour.is_between(100, 104)
    log = log.with_columns(pl.col("temperature") + 30 * (broken | mended))
    findings = scan(log.filter((pl.col("node") != "n5") | (hour < 168))).findings
    ranked = [(findings.model.nodes[s.row], s.need, s.reason) for s in findings.ranking]

    def at(node, rows, which):
        time = log.filter(rows, node=node)["time"][which]
        return f"{time.day} {time:%b %Y %H:%M}"

    assert ranked[:3] == [
        ("n2", "visit", f"temperature faulty since {at('n2', broken, 0)}"),
        ("n5", "visit", f"silent for 24 h, since {at('n5', hour < 168, -1)}"),
        ("n3", "watch", f"temperature offset; no serious trouble since {at('n3', mended, -1)}"),
    ]
    assert {need for _, need, _ in ranked[3:]} == {"healthy"}
    assert b"<h1>2 of 6 nodes need a visit</h1>" in render(findings)


def test_a_log_too_short_to_judge_is_not_called_healthy():
    result = scan(pl.DataFrame({"time": [1, 2], "level": [3.5, 4.5]}), time="time")
    assert "too few readings to judge" in repr(result)


def test_shares_are_not_rounded_to_none_or_all():
    shares = [percent(part, 100_000) for part in (0, 1, 50_000, 99_999, 100_000)]
    assert shares == ["0%", "<0.1%", "50.0%", ">99.9%", "100%"]


def test_a_notebook_shows_the_gravest_incidents_as_text(result):
    shown = scan(result.source.table.with_columns(node="<i>" + pl.col("node")))._repr_html_()
    assert "of 16 nodes" in shown
    assert "on node &lt;i&gt;n" in shown
    assert "<i>" not in shown


def test_the_plot_of_a_node_marks_its_failures(result):
    node, channel = result.incidents.filter(kind="offset").select("node", "channel").row(0)
    figure = result.plot_node(node, [channel])
    (failed,) = (line for line in figure.axes[0].lines if line.get_label() == "fail")
    wanted = result.readings.filter(pl.col("node") == node, pl.col(f"{channel}_qc") == 4)
    assert failed.get_ydata().tolist() == wanted[channel].to_list()
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_plotted_boundary_holds_most_healthy_readings(result):
    pair = scan(result.source.table.drop("pressure").rename({"humidity": r"$\frac$"}))
    figure = pair.plot_boundary("n01")
    (chart,) = figure.axes
    healthy, outer = chart.lines[0].get_xydata(), chart.collections[-1].get_paths()[0]
    across, up = healthy.T
    slope, level = np.polyfit(across, up, 1)
    offsets = outer.vertices[:, 1] - (slope * outer.vertices[:, 0] + level)
    assert offsets.min() < 0 < offsets.max()  # a band, along the line that the two follow
    assert np.median(np.abs(offsets)) > np.quantile(np.abs(up - slope * across - level), 0.85)
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("ceiling", [0, 1.3])
def test_the_outer_line_is_where_readings_become_unusual(ceiling):
    (joint,) = np.rec.array([(ceiling, 1.2, 4.0, False)], dtype=JOINT)
    assert depth_at(ceiling, alarming_distance(joint)) == pytest.approx(1.2 + 4.0)


@pytest.mark.parametrize(
    ("node", "channels", "message"),
    [("n99", None, "no node"), ("n01", ["wind"], "no channel"), ("n01", ["humidity"], "two of")],
)
def test_plots_name_what_they_cannot_find(result, node, channels, message):
    with pytest.raises(InputError, match=message):
        result.plot_boundary(node, channels)


def test_scikit_learn_draws_the_boundary_of_an_estimator():
    from matplotlib.figure import Figure
    from sklearn.inspection import DecisionBoundaryDisplay

    X = np.random.default_rng(0).normal(size=(200, 2))
    display = DecisionBoundaryDisplay.from_estimator(SVDD().fit(X), X, ax=Figure().subplots())
    assert display.response[50, 50] > 0 > display.response[0, 0]


@pytest.mark.parametrize("saved_model", [False, True])
def test_the_command_repeats_a_run_with_a_state_and_leaves_it_be(
    cli, tmp_path, monkeypatch, saved_model
):
    monkeypatch.chdir(tmp_path)
    world = simulate(nodes=5, days=9)
    world.positions.write_csv("places.csv")
    Path("facts.toml").write_text("[channels.humidity]\nmax = 100\n")
    for number, log in enumerate(
        world.readings.sort("time").iter_slices(world.readings.height // 3 + 1)
    ):
        log.write_csv(f"{number}.csv")
        model = "0/model.mw" if saved_model and number else None
        files = {"state": "nodes.mw", "positions": "places.csv", "config": "facts.toml"}
        scan(f"{number}.csv", out=str(number), model=model, **files)
    state = Path("nodes.mw").read_bytes()
    for folder in map(Path, "12"):
        page = html.unescape((folder / "report.html").read_text())
        assert cli(*shlex.split(re.search("<pre>motewatch (.*)</pre>", page)[1])).returncode == 0
        assert Path("results/readings.csv").read_bytes() == (folder / "readings.csv").read_bytes()
        assert Path("nodes.mw").read_bytes() == state
    for name, file in (files | {"model": model} if model else files).items():
        assert f"{name.capitalize()}: <code>{file}</code>" in page
    assert f"motewatch {version('motewatch')}" in page
