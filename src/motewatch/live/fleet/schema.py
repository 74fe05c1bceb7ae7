"""The tables that `status` reads, and the views that other programs may rely on.

A table with a row for each value would halve the rate of intake. So `verdicts` has a row for
each channel and hour of a batch, whose JSON the view unfolds. A small batch's rows travel in its
row of the journal, and cost no further page of the disk until the next checkpoint moves them.
"""

from motewatch.detect.codes import KINDS

HOUR = 3_600  # seconds, or reading numbers

_KIND = " ".join(f"WHEN {code} THEN '{kind}'" for code, kind in enumerate(KINDS) if kind)
_PIECE = ", ".join(
    f"json_extract(piece.value, '$[{place}]') AS {name}"
    for place, name in enumerate(("hour", "channel", "body"))
)


def _seconds(field: str) -> str:
    """Of a time in an alert, which is a date or a reading's number."""
    time = f"json_extract(alert, '$.{field}')"
    seconds = f"round((julianday({time}) - julianday('1970-01-01')) * 86400, 3)"
    return f"iif(typeof({time}) = 'text', {seconds}, {time})"


SCHEMA = f"""
CREATE TABLE nodes (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE channels (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
-- A body is a list of [node, seconds after the hour, value, flag, kind, expected].
CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY, stamp INTEGER, hour INTEGER, channel INTEGER, body TEXT
);
CREATE INDEX hours ON verdicts (hour);
-- Rows for `verdicts`, less id and stamp; and the nodes heard in this turn, with their last times.
ALTER TABLE journal ADD verdicts TEXT;
ALTER TABLE journal ADD heard TEXT;
ALTER TABLE journal ADD stamp INTEGER;
CREATE TRIGGER moving BEFORE DELETE ON journal BEGIN
    INSERT INTO verdicts SELECT NULL, old.stamp, {_PIECE} FROM json_each(old.verdicts) piece;
END;
CREATE VIEW pieces AS
    SELECT id, stamp, hour, channel, body FROM verdicts UNION ALL
    SELECT NULL, stamp, {_PIECE} FROM journal, json_each(journal.verdicts) piece;
-- The totals that each message moves ride in the journal too.
ALTER TABLE counts RENAME TO totals;
ALTER TABLE journal ADD messages INTEGER;
ALTER TABLE journal ADD readings INTEGER;
ALTER TABLE journal ADD judged INTEGER;
CREATE VIEW counts AS SELECT name, max(count, coalesce((
    SELECT CASE name WHEN 'messages' THEN messages WHEN 'readings' THEN readings
        WHEN 'judged' THEN judged END FROM journal ORDER BY id DESC LIMIT 1
), 0)) AS count FROM totals;
-- One row: each sensor's last value, as of these rows of `verdicts` and of the journal.
CREATE TABLE latest (id INTEGER PRIMARY KEY, verdict INTEGER, turn INTEGER, body BLOB NOT NULL);

-- The rank of the worst severity that was sent, and the reason of each node's mute, as JSON.
ALTER TABLE incidents ADD told INTEGER;
ALTER TABLE incidents ADD muted TEXT;
CREATE INDEX unclosed ON incidents (status) WHERE status != 'closed';
CREATE TABLE refused (number INTEGER PRIMARY KEY, sink TEXT, reason TEXT, alert TEXT);
CREATE TABLE notes (line, node, channel, start, "end", action, "by", reason);

CREATE VIEW readings_v1 AS SELECT
    pieces.hour + json_extract(verdict.value, '$[1]') AS time,
    pieces.hour AS hour,
    nodes.name AS node,
    channels.name AS channel,
    json_extract(verdict.value, '$[2]') AS value,
    json_extract(verdict.value, '$[3]') AS flag,
    CASE json_extract(verdict.value, '$[4]') {_KIND} END AS kind,
    json_extract(verdict.value, '$[5]') AS expected
FROM pieces CROSS JOIN channels ON channels.id = pieces.channel
    CROSS JOIN json_each(pieces.body) verdict
    CROSS JOIN nodes ON nodes.id = json_extract(verdict.value, '$[0]');

CREATE VIEW incidents_v1 AS SELECT
    id,
    iif(status = 'closed', 'closed', 'open') AS status,
    {_seconds("start")} AS start_time,
    {_seconds("end")} AS end_time,
    json_extract(alert, '$.kind') AS kind,
    json_extract(alert, '$.severity') AS severity,
    json_extract(alert, '$.node') AS node,
    json_extract(alert, '$.nodes') AS nodes,
    json_extract(alert, '$.channel') AS channel,
    (SELECT count(*) FROM json_each(muted)) = json_array_length(alert, '$.nodes') AS muted,
    json_extract(alert, '$.explanation') AS explanation
FROM incidents;
"""
