"""On a real Dask cluster of two worker processes, on the loopback address."""

import os
import signal
import socket

import pytest
from distributed import Client, LocalCluster
from site_log import site

from motewatch import InputError, scan
from motewatch.scanning.partitions import cluster


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    scratch = str(tmp_path_factory.mktemp("dask"))
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, local_directory=scratch, **options) as pair,
        Client(pair) as client,
    ):
        yield client


def test_the_command_scans_on_the_workers(cli, client, log, whole, tmp_path, assert_same):
    def tasks_done(dask_worker):
        return dask_worker.state.executed_count

    before = client.run(tasks_done)
    address = client.scheduler.address
    done = cli("scan", log.name, "--out", tmp_path, "--scheduler", address, cwd=log.parent)
    assert done.returncode == 0, done.stderr
    assert "of 48 nodes from 1 file" in done.stdout
    assert_same(tmp_path, whole)
    assert [count > before[name] for name, count in client.run(tasks_done).items()] == [True] * 2


def test_a_worker_is_killed_midway(client, log, whole, tmp_path, partitions, assert_same):
    workers, killed = client.run(os.getpid), []

    def kill_a_busy_worker(stage, share):
        if share > 0.45 and not killed:
            killed.extend([workers[name] for name, keys in client.processing().items() if keys][:1])
            for process in killed:
                os.kill(process, signal.SIGKILL)

    partitions()
    scan(log, out=tmp_path, client=client, progress=kill_a_busy_worker)
    assert killed
    assert_same(tmp_path, whole)


def test_refusals(client, world, tmp_path):
    with pytest.raises(InputError, match="not a frame or a pipe"):
        scan(world.readings, out=tmp_path, client=client)
    (tmp_path / "words.txt").write_text("only words\nand more words\n")
    with pytest.raises(InputError, match=r"words\.txt"):
        scan(tmp_path / "words.txt", out=tmp_path, client=client)
    with pytest.raises(InputError, match="need out"):
        scan(world.readings, client=client)
    with pytest.raises(InputError, match="must be a dask"):
        scan(world.readings, out=tmp_path, client="a word")


def test_a_wrong_address_gets_one_message(cli, log, tmp_path):
    done = cli("scan", log, "--out", tmp_path, "--scheduler", "nonsense://127.0.0.1:1")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_no_scheduler_listens(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(InputError, match="cannot reach"), cluster.connected(address):
            pass


def test_notes_filling_and_a_state_on_the_workers(client, tmp_path, assert_same):
    log = site.changed(site.log, site.during("n2", 5, 5.2), temp=None)
    notes = [site.note("calibrated", "n1", "temp", 9), site.note("accept", "n0", None, 7, 8)]
    notes += [site.note("reject", None, "hum", 7, 7.1)]
    for month, part in enumerate(log.sort("time").iter_slices(log.height // 2)):
        part.write_parquet(path := tmp_path / f"{month}.parquet")
        for name, workers in ("here", None), ("there", client):
            state, out = tmp_path / f"{name}.mw", tmp_path / name
            scan(path, notes=notes, fill=True, state=state, out=out, client=workers)
        assert_same(tmp_path / "there", tmp_path / "here")
