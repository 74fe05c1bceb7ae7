"""The messages of well-known systems, as their own documentation describes them."""

import json

import pytest

from motewatch import InputError, Monitor, scan
from motewatch.detect.settings import Settings
from motewatch.live import limits
from motewatch.live.payloads.decoding import Message
from motewatch.live.payloads.parser import MessageParser
from motewatch.live.payloads.times import TimeParser
from motewatch.live.stream.judged import as_dicts
from motewatch.live.stream.stream import Stream
from motewatch.tables.messages.systems import PassedOver
from motewatch.tables.messages.topics import Topics
from motewatch.tables.options import ReadOptions

NOW, THEN, ISO = 1_800_000_000, 1_700_000_000, "2023-11-14T22:13:20Z"


class Listener:
    def __init__(self, *wanted, excluded=(), facts=None):
        self.stream, options = Stream(Settings()), ReadOptions()
        times, topics = TimeParser(options, True, None), Topics(wanted or ["#"], excluded)
        self.parser = MessageParser(options, times, self.stream.model, False, topics, facts)

    def hear(self, topic, payload, now=NOW):
        """The node and the judged values of each reading."""
        parser, stream = self.parser, self.stream
        text = payload if isinstance(payload, str) else json.dumps(payload)
        parser.add_message(Message(text.encode(), topic), now * 10**6)
        stream.grow(parser.nodes, parser.channels, True)
        self.rows = as_dicts(stream.model, stream.take(parser.batch()), True)
        return [
            (row["node"], {name: row[name] for name in parser.channels if row[name] is not None})
            for row in self.rows
        ]

    def alerts(self):
        return [(a["status"], a["kind"], a["node"]) for a in self.stream.changes()]


def uplink(values, name="probe", key="decoded_payload"):
    return {
        "end_device_ids": {"device_id": name},
        "received_at": ISO,
        "uplink_message": {key: values},
    }


def chirp(eui, **more):
    return {"time": ISO, "deviceInfo": {"deviceName": "probe", "devEui": eui}} | more


NOTIFY = {"ts": THEN, "switch:1": {"id": 1, "apower": 7.5}}
UPKEEP = {
    "Time": ISO,
    "UptimeSec": 9,
    "Heap": 25,
    "LoadAvg": 19,
    "Wifi": {"RSSI": 80, "Channel": 1},
}
SENSED = [{"measurementId": 4097, "measurementValue": 2.5, "type": "report_telemetry"}]


@pytest.mark.parametrize(
    ("topic", "payload", "node", "values"),
    [
        ("z2m/a/b", {"temperature": 9, "linkquality": 80, "id": 3}, "z2m/a/b", {"temperature": 9}),
        ("z2m/a", {"battery": 90, "voltage": 2985, "last_seen": None}, "z2m/a", {"battery": 90}),
        ("z2m/a", {"voltage": 231, "current_heating_setpoint": 20}, "z2m/a", {"voltage": 231}),
        ("z2m/a", {"state": "ON", "brightness": 9, "color_temp": 300}, "z2m/a", {}),
        ("tele/a/SENSOR", {"ENERGY": {"Today": 1, "Power": [5]}}, "a", {"ENERGY.Power.1": 5}),
        ("a/tele/STATE", UPKEEP, "a", {}),
        (
            "stat/a/STATUS10",
            {"StatusSNS": {"AM2301": {"Humidity": 40}}},
            "a",
            {"AM2301.Humidity": 40},
        ),
        (
            "tele/hub/SENSOR",
            {"ZbReceived": {"0x01": {"Name": "a", "Humidity": 4}}},
            "a",
            {"Humidity": 4},
        ),
        ("a/status/temperature:0", {"id": 0, "tC": 5, "tF": 41}, "a", {"temperature:0.tC": 5}),
        (
            "a/events/rpc",
            {"src": "x", "method": "NotifyStatus", "params": NOTIFY},
            "a",
            {"switch:1.apower": 7.5},
        ),
        ("a/status/sys", {"time": "10:00", "unixtime": THEN, "ram_free": 9}, "a", {}),
        ("shellies/a/emeter/0/power", "12.5", "a", {"emeter.0.power": 12.5}),
        ("a/sensor/co2/state", "612", "a", {"co2": 612}),
        ("a/sensor/wifi_signal/state", "-70", "a", {}),
        ("homeassistant/sensor/a_humidity/state", "51", "a_humidity", {"humidity": 51}),
        (
            "rtl_433/x",
            {"model": "M", "id": 9, "channel": 2, "humidity": 4},
            "M/2/9",
            {"humidity": 4},
        ),
        ("a/t", "19.5 °C", "a", {"t": 19.5}),
        ("x", {"node": "a", "t": "19,5", "sats": 7, "hdop": 1.2, "free_heap": 9}, "a", {"t": 19.5}),
        ("x", uplink({"time": 60, "node": 4, "t": 1.5, "u": 327.67}), "probe", {"t": 1.5}),
        ("x", uplink([{"air": {"t": 1.5}}], key="normalized_payload"), "probe", {"air.t": 1.5}),
        ("x", uplink({"payload": "0101", "messages": SENSED}), "probe", {"measurement_4097": 2.5}),
        ("x", chirp("01", margin=9, batteryLevel=55.5), "probe", {"battery_percent": 55.5}),
        (
            "x",
            {"devEUI": "AAAAAAAAAAI=", "fCnt": 1, "objectJSON": '{"t": 1}'},
            f"{2:016}",
            {"t": 1},
        ),
        (
            "x",
            [{"bn": "urn:dev:mac:0a", "u": "%RH", "v": 9}, {"u": "lat", "v": 50}],
            "urn:dev:mac:0a",
            {"humidity": 9},
        ),
        ("x", [{"bn": "a/", "bs": 100, "n": "energy", "s": 5}], "a", {"energy.sum": 105}),
        ("x", [{"bn": "/3304/0/", "n": "5700", "v": 9}], "x", {"3304/0/5700": 9}),
        ("x", [{"node": "a", "time": THEN, "v": 3.3}], "a", {"v": 3.3}),
    ],
)
def test_a_message_gives_its_node_and_its_measurements(topic, payload, node, values):
    assert Listener().hear(topic, payload) == [(node, values)]


def test_an_envelope_keeps_its_time_and_housekeeping_is_carried():
    (listener := Listener()).hear("x", uplink({"time": 60, "rssi": -90, "t": 1}))
    assert [listener.rows[0][key] for key in ("time", "input_time", "rssi")] == [ISO, 60, -90]


@pytest.mark.parametrize(
    "topic",
    [
        *(
            "z2m/a/set",
            "z2m/a/set/brightness",
            "z2m/bridge/health",
            "cmnd/a/Dimmer",
            "stat/a/RESULT",
        ),
        *("homeassistant/sensor/a/t/config", "homeassistant/sensor/a/friendly_name", "a/rpc"),
        *("tasmota/discovery/AB/sensors", "shellies/a/relay/0/command", "a/number/level/state"),
        *("v3/x/devices/a/down/queued", "eu868/gateway/0a/event/stats", "$SYS/broker/uptime"),
    ],
)
def test_commands_and_descriptions_are_passed_over(topic):
    with pytest.raises(PassedOver):
        Listener().hear(topic, {"t": 1})


def test_what_is_asked_for_by_name_or_only_looks_like_a_bridge_s_is_read():
    assert Listener("boiler/set").hear("boiler/set", "60") == [("boiler", {"set": 60})]
    assert Listener("site/#").hear("site/bridge/strain", "3") == [("bridge", {"strain": 3})]


@pytest.mark.parametrize("more", [{"scale_": 2}, {"bver": 11}, {"v": "many"}])
def test_senml_that_cannot_be_understood_is_refused(more):
    with pytest.raises(InputError, match="SenML"):
        Listener().hear("x", [{"n": "t", "v": 1} | more])


def test_an_envelope_that_names_no_device_is_refused():
    with pytest.raises(InputError, match="a list or an object"):
        Listener().hear("x", uplink({"t": 1}, name=["a"]))


def test_templates_exclusions_and_several_topics():
    listener = Listener(
        "farm/{node}/+/{channel}/now", "barn/#", "barn/+/t", excluded=["barn/test/#"]
    )
    assert listener.hear("farm/a/x/t/now", "1") == [("a", {"t": 1})]
    assert listener.hear("farm/a/y/h/now", {"value": 2, "id": 7}) == [("a", {"h": 2})]
    for topic in "barn/test/t", "house/a/t":
        with pytest.raises(PassedOver):
            listener.hear(topic, "1")
    assert Topics(["barn/+/t", "barn/#", "{node}/x"]).subscriptions == ["+/x", "barn/#"]
    with pytest.raises(InputError, match="whole level"):
        Topics(["farm/n{node}"])


def test_devices_of_one_name_stay_apart_even_after_a_restart():
    messages = [
        *(("up", chirp(eui, object={"t": 1}, time=None)) for eui in ("01", "02")),
        *((topic, {"t": 1}) for topic in ("east/hall", "west/hall")),
        *((topic, {"id": 0, "t": 1}) for topic in ("east/a", "east/b")),
    ]
    first = Listener("east/+", "west/+", "up")
    nodes = [first.hear(*message)[0][0] for message in messages]
    assert nodes == ["probe", "probe/02", "hall", "west/hall", "0", "b/0"]
    again = Listener("east/+", "west/+", "up", facts=first.parser.register.facts)
    assert [again.hear(*message)[0][0] for message in messages[::-1]] == nodes[::-1]


def test_no_node_uses_up_the_channels_of_the_others():
    listener = Listener()
    for first in range(0, 600, 100):
        listener.hear("greedy", {f"c{k}": 1.5 for k in range(first, first + 100)})
    assert len(listener.parser.channels) == limits.CHANNELS // 2 and listener.rows[0]["c599"] == 1.5
    assert listener.hear("modest", {"t": 2}) == [("modest", {"t": 2})]


def test_a_unit_s_prefix_is_converted_and_another_unit_is_missing():
    listener = Listener()
    found = [
        listener.hear("a", {"p": text})[0][1] for text in ("976 W", "1.02 kW", "3 V", "1e400 kW")
    ]
    assert found == [{"p": 976}, {"p": 1020}, {}, {}]


@pytest.mark.parametrize(
    ("topic", "payload", "will", "words", "node"),
    [
        ("tele/a/SENSOR", {"t": 1}, "tele/a/LWT", "Offline", "a"),
        ("z2m/a", {"t": 1}, "z2m/a/availability", {"state": "offline"}, "z2m/a"),
        ("z2m/a", {"t": 1}, "z2m/bridge/state", {"state": "offline"}, "z2m/bridge"),
        ("a/status/em:0", {"t": 1}, "a/online", "false", "a"),
        ("shellies/a/sensor/t", "1", "shellies/a/online", "false", "a"),
        ("a/sensor/t/state", "1", "a/status", "offline", "a"),
        ("ha/sensor/a/state", "1", "ha/sensor/a/state", "unavailable", "a"),
        ("m/a/data", {"t": 1}, "m/a/status", "offline", "m/a/data"),
        ("m/all", {"node": "a", "t": 1}, "m/a/status", "offline", "a"),
        ("m/all", {"node": "a", "t": 1}, "m/all", {"node": "a", "status": "offline"}, "a"),
    ],
)
def test_a_last_will_opens_a_silence_at_once(topic, payload, will, words, node):
    listener = Listener()
    listener.hear(topic, payload)
    assert listener.hear(will, words) == []
    assert listener.alerts() == [("open", "silent", node)]
    listener.hear(topic, payload, NOW + 60)
    assert listener.alerts() == [("closed", "silent", node)] * ("bridge" not in node)


@pytest.mark.parametrize(("awake", "last"), [(300, "worse"), (0, "closed")])
def test_a_link_that_flaps_is_one_incident_and_a_sleeper_s_ends(awake, last):
    listener, alerts = Listener(), []
    for now in range(NOW, NOW + 40 * 600, 600):
        for when in now, now + awake:
            listener.hear("a/sensor/t/state", "1", when)
        listener.hear("a/status", "offline")
        alerts += listener.stream.changes()
    assert len({alert["id"] for alert in alerts}) == 1
    assert len(alerts) <= 4 and alerts[-1]["status"] == last


def test_a_device_s_own_word_on_its_battery():
    listener = Listener()
    for k, low in enumerate([False, True, True]):
        listener.hear("z2m/a", {"t": k, "battery_low": low})
    assert listener.alerts() == [("open", "battery", "z2m/a")]


def series(k, node):
    return {"time": THEN + 600 * k, "x": round(20 + 3 * node + (k * 7 + node) % 5 / 10, 1)}


FORMS = {
    "room": lambda k, n: {"room": f"n{n}"} | series(k, n),
    "unknown name": lambda k, n: {"sala": f"n{n}"} | series(k, n),
    "probes": lambda k, n: {"station": "s", "sensor_id": f"p{n}"} | series(k, n),
    "long": lambda k, n: {
        "time": THEN + 600 * k,
        "node": f"n{n // 2}",
        "measurement": "xy"[n % 2],
        "value": k % 7 / 2,
    },
    "zeit": lambda k, n: {
        "Zeit": f"2024-01-02 {k // 6:02}:{k % 6}0",
        "node": n,
        "x": k / 3,
        "rssi": -k,
    },
    "uplinks": lambda k, n: uplink(series(k, n), f"n{n}") | {"received_at": THEN + 600 * k},
    "units": lambda k, n: {"node": n} | series(k, n) | {"x": f"{k / 4} °C"},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_lines_mean_the_same_to_a_scan(form, tmp_path):
    records = [FORMS[form](k, node) for k in range(60) for node in range(4)]
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    scanned, monitor = scan(tmp_path / "log.jsonl"), Monitor()
    rows = monitor.update_many(records) + monitor.flush()
    assert set(monitor.model.nodes) == set(scanned.model.nodes) and len(scanned.model.nodes) > 1
    assert monitor.model.channels == scanned.model.channels
    live = {(row["node"], row["time"][:19], row["x"]) for row in rows if row["x"] is not None}
    assert live == {
        (n, t.isoformat()[:19], x)
        for n, t, x in scanned.readings["node", "time", "x"].drop_nulls().rows()
    }


def test_a_slow_feed_finds_its_node_field_after_a_few_readings():
    monitor = Monitor()
    rows = [
        row
        for k in range(9)
        for n in range(4)
        for row in monitor.update(FORMS["unknown name"](k, n))
    ]
    assert [row["node"] for row in rows[12:]] == ["n0", "n1", "n2", "n3"] * 6


def test_a_scan_reads_what_a_subscriber_prints(tmp_path):
    lines = [
        f"{topic} {json.dumps(payload)}\n"
        for k in range(40)
        for eui in ("01", "02")
        for topic, payload in [
            (
                f"application/x/device/{eui}/event/up",
                chirp(eui, object={"t": k / 3}, time=THEN + 60 * k),
            ),
            ("eu868/gateway/0a/event/stats", {"time": ISO, "rxPacketsReceived": k}),
        ]
    ]
    (tmp_path / "log.txt").write_text("".join(lines))
    model = scan(tmp_path / "log.txt").model
    assert (model.nodes, model.channels) == (("probe/01", "probe/02"), ("t",))
