"""The times that an alert states."""

import json

from live import yard


def test_a_drift_starts_at_the_time_of_a_reading(cli, yard_model, tmp_path):
    creeping = (yard.readings(step, step + 1, north=step / 60) for step in range(3 * yard.A_DAY))
    text = yard.lines(row for rows in creeping for row in rows)
    run = cli("watch", "-", "--state", tmp_path / "s", "--model", yard_model, input=text)
    alerts = [json.loads(line) for line in run.stdout.splitlines()]
    assert "drift" in {alert["kind"] for alert in alerts}
    assert {alert["start"] for alert in alerts} <= set(map(yard.at, range(3 * yard.A_DAY)))
