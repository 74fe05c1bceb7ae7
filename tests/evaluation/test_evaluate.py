import json
import subprocess
import sys

import polars as pl
import pytest
from sklearn.metrics import f1_score

import motewatch
from motewatch.detect.settings import DETECTORS, PAPERS
from motewatch.evaluation import compare
from motewatch.evaluation.baselines import BASELINES
from motewatch.simulate import CHANNELS, simulate
from motewatch.tables.readings import Readings

WORLD = simulate(nodes=5, days=5, interval=600)
LOG = WORLD.readings.with_columns(verdict=WORLD.labels.replace("stuck", "[/b]"))


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("evaluate") / "log.csv"
    LOG.write_csv(path)
    return path


def test_json_scores_what_scan_flags(cli, log, tmp_path):
    run = cli("evaluate", log, "--label", "verdict", "--json", "--out", tmp_path)
    assert run.returncode == 0, run.stderr
    result = json.loads(run.stdout)
    assert result == json.loads((tmp_path / "evaluation.json").read_text())
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert (result["faulty"], result["channels"]) == (WORLD.labels.count(), list(CHANNELS))
    rows = {row["detector"]: row for row in result["detectors"]}
    assert list(rows) == [
        *(f"motewatch {name}" for name in DETECTORS),
        *(f"{name} as published" for name in PAPERS),
        *BASELINES,
    ]
    flags = motewatch.scan(WORLD.readings).readings["qc_flag"].is_in([3, 4])
    expected = f1_score(WORLD.labels.is_not_null().to_numpy(), flags.to_numpy())
    assert result["detectors"][0]["f1"] == pytest.approx(expected)
    assert rows["flag everything"]["incidents_found"] == result["incidents"]


def test_tables_need_no_matplotlib_and_show_labels_as_text(log, tmp_path):
    code = "import sys; sys.modules['matplotlib'] = None; import motewatch.cli.main as m; m.main()"
    command = [sys.executable, "-c", code, "evaluate", log, "--label", "verdict", "--out", tmp_path]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "[/b]" in run.stdout
    assert run.stdout.endswith(f"Wrote {tmp_path / 'evaluation.json'}\n")
    assert "…" not in run.stdout
    assert "'plot' extra" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["evaluation.json"]


def test_a_missing_label_column_is_one_message(cli, log):
    run = cli("evaluate", log, "--label", "absent")
    assert run.returncode == 2
    assert "absent" in run.stderr
    assert "Traceback" not in run.stderr


def test_labels_never_reach_a_detector_and_unlabelled_rows_are_not_counted(monkeypatch):
    seen = []

    def scan(readings, settings):
        seen.append(readings.table.columns)
        score = readings.table["x"].to_numpy()
        return score > 1, score

    monkeypatch.setattr(compare, "_scan", scan)
    table = pl.DataFrame({"time": range(4), "node": "a", "x": [0.0, 5, 5, 0], "y": [0, None, 1, 0]})
    result, _ = compare.evaluate(Readings(table, ("x",)), "y")
    assert seen == [["time", "node", "x"]] * len(compare.OURS)
    assert (result.unlabelled, result.detectors[0].f1, result.delay_unit) == (1, 1, "readings")
    with pytest.raises(motewatch.InputError, match="cannot be the label"):
        compare.evaluate(Readings(table, ("x", "y")), "y")
