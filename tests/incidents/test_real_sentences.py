"""Every sentence about the real logs, against the readings."""

import traceback

import numpy as np
import polars as pl
import pytest
from incidents.claims import Log

from motewatch import scan
from motewatch.detect.codes import KINDS

FIELD = ("river", "estuary", "weather", "city", "streams", "soil", "dust")
LOGS = ("ibrl", "sensorscope-stbernard", "uci-air-quality")


def flagged(result):
    """A row for each flagged value: readings.csv has the kind and expectation of only one a row."""
    (node, time, values, _), cells = result.verdicts
    rows, columns = np.nonzero(cells["kind"])
    flags = pl.DataFrame(
        {"node": node[rows], "channel": columns.astype(np.int32), "time": time[rows]}
        | {"value": values[rows, columns], "kind": np.array(KINDS)[cells["kind"][rows, columns]]}
        | {name: cells[name][rows, columns] for name in ("flag", "expected")},
        nan_to_null=True,
    )
    members = result.findings.members.select("node", "channel", "incident", "parts").explode(
        "parts"
    )
    runs = result.runs.select("code", "level", "first", "end")[members["parts"]].hstack(members)
    keys = ["node", "channel", "code", "level"]
    flags = flags.with_columns(
        code=cells["kind"][rows, columns], level=pl.when(kind="stuck").then("value").otherwise(0.0)
    )
    flags = flags.sort("time").join_asof(
        runs.sort("first"), left_on="time", right_on="first", by=keys, check_sortedness=False
    )
    return flags.with_columns(
        pl.Series("node", result.model.nodes).gather(flags["node"]),
        pl.Series("channel", result.model.channels).gather(flags["channel"]),
        pl.col("time").cast(result.readings["time"].dtype),
    )


@pytest.mark.parametrize("name", [*LOGS, *(f"field/{name}/log.parquet" for name in FIELD)])
def test_every_sentence_is_true(data, tmp_path, name):
    result = scan(data / name)
    result.readings.write_csv(tmp_path / "readings.csv")
    readings = pl.read_csv(tmp_path / "readings.csv", schema=result.readings.schema)
    log, untrue = Log(readings, flagged(result), result.source.units), []
    for incident in result.incidents.rows(named=True):
        try:
            log.check(incident)
        except Exception as error:
            claim = traceback.extract_tb(error.__traceback__)[-1].line
            untrue.append(f"{incident['id']}: {incident['explanation']} [{claim}]")
    assert result.incidents.height
    assert not untrue, f"{len(untrue)} of {result.incidents.height}:\n" + "\n".join(untrue[:8])
