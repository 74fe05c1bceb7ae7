import subprocess
import sys

import pytest

from motewatch import InputError, scan
from motewatch.simulate import simulate

WORLD = simulate(nodes=12, days=1)
USUAL = ["flags.csv", "incidents.csv", "model.mw", "nodes_to_visit.csv", "proposed_notes.csv"]
USUAL += ["readings.csv", "report.html"]


@pytest.fixture(params=["in memory", "in partitions"])
def way(request, partitions):
    if request.param == "in partitions":
        partitions()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_an_earlier_scans_tables_are_set_aside(tmp_path, way):
    scan(WORLD.readings, out=tmp_path, format="parquet", clean=True)
    scan(WORLD.readings, out=tmp_path)
    assert names(tmp_path) == sorted([*USUAL, "clean.parquet.stale", "readings.parquet.stale"])


def test_other_files_stay(tmp_path, way):
    WORLD.readings.write_csv(tmp_path / "clean.csv")
    scan(WORLD.readings, out=tmp_path)
    scan(tmp_path / "clean.csv", out=tmp_path)
    assert names(tmp_path) == ["clean.csv", *USUAL]

    (tmp_path / "readings.parquet").mkdir()
    (tmp_path / "readings.parquet" / "mine").touch()
    with pytest.raises(InputError, match="is a folder"):
        scan(WORLD.readings, out=tmp_path, format="parquet")
    with pytest.raises(InputError, match="not a folder"):
        scan(WORLD.readings, out=tmp_path / "clean.csv" / "out")


@pytest.mark.parametrize("option", ["source", "positions", "config"])
def test_no_input_is_overwritten(tmp_path, way, option):
    text = {
        "source": WORLD.readings.write_csv(),
        "positions": WORLD.positions.write_csv(),
        "config": "[channels.humidity]\nmax = 100\n",
    }[option]
    (path := tmp_path / "incidents.csv").write_text(text)
    given = {"source": WORLD.readings, option: path}
    with pytest.raises(InputError, match="is an input"):
        scan(**given, out=tmp_path)
    with pytest.raises(InputError, match="is an input"):
        scan(**given).write(tmp_path)
    assert (names(tmp_path), path.read_text()) == (["incidents.csv"], text)


def test_a_model_is_written_back_only_unchanged(tmp_path, way):
    scan(WORLD.readings, out=tmp_path)
    stored = (model := tmp_path / "model.mw").read_bytes()
    scan(WORLD.readings, model=model, out=tmp_path)
    with pytest.raises(InputError, match="is an input"):
        scan(WORLD.readings, model=model, out=tmp_path, sensitivity=2)
    assert model.read_bytes() == stored


def test_positions_may_be_a_frame(tmp_path):
    WORLD.positions.write_csv(tmp_path / "positions.csv")
    given = tmp_path / "positions.csv", WORLD.positions, WORLD.positions.to_pandas(), None
    file, polars, pandas, none = (
        scan(WORLD.readings, positions=positions).model.neighbours.tolist() for positions in given
    )
    assert file == polars == pandas != none
    with pytest.raises(InputError, match=r"^the frame of positions needs three columns"):
        scan(WORLD.readings, positions=WORLD.positions.drop("y"))


def test_a_small_scan_loads_nothing_of_a_large_one(tmp_path):
    WORLD.readings.write_csv(tmp_path / "log.csv")
    code = "import sys, motewatch; motewatch.scan('log.csv', out='out'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert "motewatch.scanning.in_memory" in loaded
    assert not {"motewatch.scanning.partitions", "distributed"} & set(loaded)
