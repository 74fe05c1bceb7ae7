"""What a killed scan leaves behind is removed by the next, and a running one's work is not."""

import subprocess
import sys

import pytest

from motewatch.errors import InputError
from motewatch.scanning.outputs import Destination
from motewatch.scanning.scan import scan
from motewatch.simulate import simulate

LOG = simulate(nodes=2, days=1).readings
KILLED = """
import os, pathlib
from motewatch.atomic import atomic
from motewatch.scanning.outputs import Destination
with Destination(pathlib.Path("out")).drafting() as drafts, atomic("state") as state:
    (drafts / "readings.csv").write_text("half")
    state.write_text("half")
    os._exit(1)
"""


def test_drafts_of_a_killed_scan_are_removed(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED], cwd=tmp_path, check=False)
    (tmp_path / "out/.motewatch-work-of-a-large-scan").mkdir()
    (tmp_path / "out/.mine").write_text("kept")
    assert len(list(tmp_path.rglob(".motewatch-*"))) == 4
    scan(LOG, out=tmp_path / "out", state=tmp_path / "state")
    assert [path.name for path in tmp_path.rglob(".*")] == [".mine"]


def test_drafts_of_a_running_scan_are_not(tmp_path):
    with Destination(tmp_path).drafting() as drafts:
        with pytest.raises(InputError, match="another scan is writing"):
            scan(LOG, out=tmp_path)
        assert drafts.exists()
