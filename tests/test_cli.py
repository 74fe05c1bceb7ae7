"""The command line, as a process."""

import os
import re
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import polars as pl
import pytest

from motewatch.detect.settings import DETECTORS
from motewatch.simulate import simulate

QC = ["qc_flag", "qc_score", "qc_kind", "qc_channel", "qc_expected"]
CHANNELS = ["temperature", "humidity", "pressure"]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "log.csv"
    readings = simulate(nodes=5, days=4, seed=2).readings.sample(fraction=1, shuffle=True, seed=0)
    readings.with_columns(note=pl.lit("as it came")).write_csv(path)
    return path


def test_scan_gives_a_row_for_each_input_row_in_order(cli, log, tmp_path):
    run = cli("scan", log, "--out", tmp_path, "--clean")
    assert run.returncode == 0, run.stderr
    written = {"readings.csv", "incidents.csv", "report.html", "model.mw", "clean.csv"}
    assert {path.name for path in tmp_path.iterdir()} >= written
    given, judged = (pl.read_csv(p, try_parse_dates=True) for p in (log, tmp_path / "readings.csv"))
    assert judged.columns == [*given.columns, *QC, *(f"{name}_qc" for name in CHANNELS)]
    assert judged.select(given.columns).equals(given)
    assert f"{judged.filter(qc_flag=4).height:,}" in run.stdout


@pytest.mark.parametrize("detector", DETECTORS)
def test_every_detector_scans_without_scikit_learn(log, detector, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "motewatch", "scan", log]
    run = subprocess.run(
        [*command, "--out", tmp_path, "--detector", detector], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "sklearn" not in run.stderr and "pandas" not in run.stderr


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "motewatch", "--help"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert all(name in run.stdout for name in ("demo", "scan", "watch", "report", "export"))
    assert not any(name in run.stderr for name in ("numpy", "polars", "numba"))


def test_version_is_the_projects_and_imports_nothing_heavy():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    command = [sys.executable, "-X", "importtime", "-m", "motewatch", "--version"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, f"motewatch {project['project']['version']}\n")
    assert not any(name in run.stderr for name in ("numpy", "polars", "numba"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--channels", "wind"], "wind"),
        (["--model", "absent.mw"], "absent.mw"),
        (["--sensitivity", "-1"], "sensitivity"),
        (["--detector", "forest"], "quarter-sphere"),
        (["--positions", "absent.csv"], "absent.csv"),
        (["--label", "note", "--label=humidity"], "--label only once"),
        (["--state", ""], "'--state': it is empty"),
    ],
)
def test_bad_usage_is_one_message_and_status_2(cli, log, options, cause, tmp_path):
    run = cli("scan", log, "--out", tmp_path / "out", *options)
    assert run.returncode == 2
    assert cause in run.stderr and "Traceback" not in run.stderr
    assert not list(tmp_path.glob("out/*"))


def test_a_stray_argument_is_refused_and_not_printed(cli):
    run = cli("notify", "--notify", "json://127.0.0.1:9/a", "json://127.0.0.1:9/secret")
    assert run.returncode == 2 and "too many arguments" in run.stderr and "secret" not in run.stderr


def test_ctrl_c_gives_status_130(tmp_path):
    command = [sys.executable, "-m", "motewatch", "demo", "--out", tmp_path]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as demo:
        assert "compiling" in demo.stderr.readline()
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 130


def test_a_rehearsal_compiles_just_what_a_scan_then_loads(cli, log, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-m", "motewatch.cli.rehearsal"], env=environment, check=True)
    rehearsed = {path.name for path in tmp_path.rglob("*.nbc")}
    environment |= {"NUMBA_DEBUG_CACHE": "1", "NUMBA_NUM_THREADS": "1"}
    run = cli("scan", log, "--out", tmp_path / "out", env=environment)
    loaded = {Path(path).name for path in re.findall("data loaded from '(.*)'", run.stdout)}
    assert loaded == rehearsed
    for loop in "sweep", "measure", "_survey", "_revise", "_gather":
        assert any(f".{loop}-" in name for name in rehearsed)


def test_the_demo_compiles_once_says_so_and_finds_its_faults(cli, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (cli("demo", "--out", tmp_path, env=environment) for _ in range(2))
    assert "compiling" in first.stderr and "compiling" not in second.stderr
    assert "report.html" in second.stdout
    found, true = (
        pl.read_csv(tmp_path / name) for name in ("incidents.csv", "simulated/truth.csv")
    )
    assert set(found["kind"]) >= set(true["kind"])
