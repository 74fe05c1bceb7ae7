import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motewatch import InputError
from motewatch.detect.model import Model
from motewatch.detect.settings import Settings
from motewatch.live import limits
from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.parser import MessageParser
from motewatch.live.payloads.times import TimeParser
from motewatch.tables.messages.topics import Topics
from motewatch.tables.options import ReadOptions

NOW, THEN, ISO = 1_800_000_000 * 10**6, 1_700_000_000 * 10**6, "2023-11-14T22:13:20"


def read(*payloads, topic="", topics="#", **options):
    options = ReadOptions(**options)
    blank = Model.blank((), (), True, Settings())
    parser = MessageParser(options, TimeParser(options, True, None), blank, False, Topics([topics]))
    for payload in payloads:
        text = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        parser.add_message(Message(text, topic), NOW)
    batch = parser.batch()
    return [
        (
            parser.nodes[node],
            time,
            {c: v for c, v in zip(parser.channels, row, strict=True) if v == v},
        )
        for node, time, row in zip(*(column.tolist() for column in batch[:3]), strict=True)
    ]


@pytest.mark.parametrize(
    "payload",
    [
        {"time": ISO, "node": "a", "t": 1.5, "seq": 7, "label": 0, "note": "x", "ok": True},
        {"timestamp": 1_700_000_000_000, "device_id": "a", "t": "1.5"},
        {"ts": 1_700_000_000_000_000_123, "id": "a", "t": 1.5, "u": float("nan")},
        {"time": "14 Nov 2023 23:13:20 +0100", "node": " a", "t": 1.5, "u": 10**400},
        [{"bn": "a:", "bt": 1_699_999_990, "bv": 1, "n": "t", "t": 10, "v": 0.5}],
        [{"n": "a/t", "t": 1_700_000_000, "v": 1.5}, {"n": "a/name", "vs": "hall"}],
        {
            "end_device_ids": {"device_id": "a"},
            "received_at": ISO + ".000000001Z",
            "uplink_message": {"f_port": 1, "decoded_payload": {"t": 1.5}},
        },
        {"time": ISO + "+00:00", "deviceInfo": {"deviceName": "a"}, "dr": 5, "object": {"t": 1.5}},
    ],
)
def test_each_form_gives_the_same_reading(payload):
    assert read(payload) == [("a", THEN, {"t": 1.5})]


def test_the_topic_names_the_node_and_arrival_gives_the_time():
    assert read(b"21.5", topic="home/hall/t", topics="home/+/+") == [("hall", NOW, {"t": 21.5})]
    assert read(b"21.5", topic="home/hall/t", topics="home/#") == [("hall", NOW, {"t": 21.5})]


def test_tasmota(data):
    payload = (data / "logger-formats/tasmota/wemos-sensor-multi.json").read_bytes()
    ((node, _, values),) = read(payload, topic="tele/wemos/SENSOR", topics="tele/+/SENSOR")
    assert node == "wemos" and len(values) == 5 and "DS18x20.DS2.Temperature" in values


def test_nodes_are_spelt_as_given():
    names = [b'"007"', b"7", b"1.1", b"1.10", b"1e5", b'"NA"']
    found = read(*(b'{"node": %s, "t": 1}' % name for name in names))
    assert [node for node, _, _ in found] == ["007", "7", "1.1", "1.10", "1e5", "NA"]


def test_the_hour_that_autumn_repeats():
    clocks = ["01:50", "02:10", "02:30", "02:50", "02:10", "02:30", "02:50", "03:10"]
    found = read(*({"time": f"2024-10-27T{c}", "t": 1} for c in clocks), timezone="Europe/Zurich")
    assert [(time - found[0][1]) // 60_000_000 for _, time, _ in found] == list(range(0, 160, 20))


@pytest.mark.parametrize(
    ("payload", "words"),
    [
        (b"\xff\xfe", "not JSON"),
        (b"[" * 60_000, "not JSON"),
        (b'{"a":' * 40 + b"1" + b"}" * 40, "nested"),
        ({"t": 1, "pad": "x" * limits.PAYLOAD_BYTES}, "bytes"),
        ({f"c{k}": k for k in range(limits.MESSAGE_CHANNELS + 1)}, "256 channels"),
        ({"node": "a", "note": "hello"}, "no channel"),
        ({"time": "10/03/24 12:00", "t": 1}, "--date-order"),
        ({"time": 1e300, "t": 1}, "time"),
        ({"end_device_ids": {"device_id": "a"}, "join_accept": {"n": 1}}, "no decoded payload"),
    ],
    ids=range(9),
)
def test_bad_messages_are_refused_with_the_reason(payload, words):
    with pytest.raises(InputError, match=words):
        read(payload)


def test_the_limit_on_nodes(monkeypatch):
    monkeypatch.setattr(limits, "NODES", 2)
    with pytest.raises(InputError, match="2 nodes"):
        read(*({"node": name, "t": 1} for name in "abc"))


KEYS = st.sampled_from(["time", "node", "n", "v", "t", "bn", "object", "deviceInfo", "", "*", "T"])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)))
def test_any_json_is_read_or_refused(document):
    try:
        assert read(document, topic="a/b")
    except InputError as error:
        assert str(error).startswith(("it", "a name"))


def test_replay_sends_no_column_that_only_its_position_made_a_time(cli, tmp_path):
    lines = (f"2007 09 15 10 {i // 2:02} {i % 2 * 30:02} {5.42 + i / 7:.2f}\n" for i in range(60))
    (tmp_path / "station.txt").write_text("".join(lines))
    first = json.loads(cli("replay", tmp_path / "station.txt").stdout.splitlines()[0])
    assert first == {"time": "2007-09-15T10:00:00", "node": "station", "column_7": 5.42}
