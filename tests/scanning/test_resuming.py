import os
import subprocess
import sys

import pytest

from motewatch import InputError, scan

DIES = """
import os, sys
from motewatch import scan
from motewatch.scanning.partitions import partitioned, sizes
from motewatch.tables import limits
limits.HELD_CELLS, partitioned.SIZES = 0, sizes.Sizes(values=12_000, nodes=30, windows=2)
scan(sys.argv[1], out=sys.argv[2], progress=lambda stage, share: share > 0.55 and os._exit(9))
"""


def interrupted(log, out, at, **options):
    def stop(stage, share):
        if share >= at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scan(log, out=out, progress=stop, **options)


def checkpoints(out):
    found = (path for path in out.glob(".motewatch-work-*/done/**/[!.]*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in found}


def resumed(log, out):
    """Scans again, and gives the checkpoints that it had at the end."""
    last = {}
    scan(log, out=out, progress=lambda stage, share: share == 1 and last.update(checkpoints(out)))
    return last


@pytest.mark.parametrize("share", [0.1, 0.35, 0.9, 1.0])
def test_an_interrupted_scan_resumes(log, whole, tmp_path, partitions, assert_same, share):
    partitions()
    interrupted(log, tmp_path, share)
    assert not any(tmp_path.glob("[!.]*"))
    done = checkpoints(tmp_path)
    assert done.items() <= resumed(log, tmp_path).items()
    assert_same(tmp_path, whole)


def test_a_killed_scan_resumes(log, whole, tmp_path, partitions, assert_same):
    assert subprocess.run([sys.executable, "-c", DIES, log, tmp_path]).returncode == 9
    assert not any(tmp_path.glob("[!.]*"))
    done = checkpoints(tmp_path)
    assert any(path.parent.name == "judged" for path in done)
    partitions()
    assert done.items() < resumed(log, tmp_path).items()
    assert_same(tmp_path, whole)


@pytest.mark.parametrize("change", ["log", "option"])
def test_other_work_is_not_taken_up(world, whole, tmp_path, partitions, assert_same, change):
    path, out = tmp_path / "log.parquet", tmp_path / "out"
    partitions()
    world.readings[: 9000 if change == "log" else None].write_parquet(path)
    interrupted(path, out, 0.25, neighbours=change == "log")
    if change == "log":
        times = path.stat().st_atime_ns, path.stat().st_mtime_ns
        world.readings.write_parquet(path)
        os.utime(path, ns=times)
    scan(path, out=out)
    assert_same(out, whole)


def test_a_second_scan_is_refused_while_one_runs(log, whole, tmp_path, partitions, assert_same):
    refusals = []

    def start_another(stage, share):
        if share > 0.5 and not refusals:
            with pytest.raises(InputError, match="another scan is writing") as refusal:
                scan(log, out=tmp_path)
            refusals.append(refusal)

    partitions()
    scan(log, out=tmp_path, progress=start_another)
    assert refusals
    assert_same(tmp_path, whole)
