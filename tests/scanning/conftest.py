import polars as pl
import pytest

from motewatch import scan
from motewatch.scanning.partitions import partitioned
from motewatch.scanning.partitions.sizes import Sizes
from motewatch.simulate import simulate
from motewatch.tables import limits

TINY = Sizes(values=12_000, nodes=30, windows=2)


@pytest.fixture
def partitions(monkeypatch):
    """From the call on, any log is too large for memory, and is cut into many small partitions."""

    def turn_on(sizes=TINY):
        monkeypatch.setattr(limits, "HELD_CELLS", 0)
        monkeypatch.setattr(partitioned, "SIZES", sizes)

    return turn_on


@pytest.fixture(scope="session")
def world():
    return simulate(nodes=48, days=3, seed=3)


@pytest.fixture(scope="session")
def log(world, tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "log.parquet"
    world.readings.write_parquet(path)
    return path


@pytest.fixture(scope="session")
def whole(log, tmp_path_factory):
    """The folder that a scan of the log in memory writes: the oracle."""
    out = tmp_path_factory.mktemp("whole")
    result = scan(log)
    assert {"spike", "stuck", "silent"} <= set(result.incidents["kind"])
    result.write(out)
    return out


@pytest.fixture(scope="session")
def assert_same():
    """Two folders hold the same files and no others, and but for the report the same bytes."""

    def check(out, oracle):
        names = sorted(path.name for path in oracle.iterdir())
        assert sorted(path.name for path in out.iterdir()) == names
        for name in names:
            if name.endswith(".parquet"):
                assert pl.read_parquet(out / name).equals(pl.read_parquet(oracle / name)), name
            elif name != "report.html":
                same = (out / name).read_bytes() == (oracle / name).read_bytes()
                assert same, name

    return check
