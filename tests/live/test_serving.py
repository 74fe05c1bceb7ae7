"""`--serve`, and the verdicts that other systems get."""

import http.client
import json
import re
import socket
import time
from contextlib import closing

import pytest
from live import yard
from live.test_mqtt import get, publish
from paho.mqtt.client import CallbackAPIVersion, Client
from prometheus_client.parser import text_string_to_metric_families
from report.conftest import chromium
from report.page import Page

from motewatch import InputError
from motewatch.live.serving.server import Response, host_and_port, listen

ODD = '<b>a/#+"é</b>'


@pytest.fixture
def page(program, tmp_path):
    with chromium(program, tmp_path) as browser:
        yield Page(browser, tmp_path)


@pytest.fixture
def listener(until):
    """Subscribes to a topic, and gives the list to which its messages are added."""
    clients = []

    def subscribe(broker, topic):
        client, heard, granted = Client(CallbackAPIVersion.VERSION2), [], []
        client.on_message = lambda _, __, message: heard.append((message.topic, message.payload))
        client.on_subscribe = lambda *_: granted.append(True)
        client.connect("127.0.0.1", broker.port)
        client.subscribe(topic, qos=1)
        client.loop_start()
        clients.append(client)
        until(lambda: granted)
        return heard

    yield subscribe
    for client in clients:
        client.disconnect()
        client.loop_stop()


def test_a_fault_appears_on_the_open_page_and_a_mute_takes_it_off(
    mosquitto, watcher, yard_model, port, page, cli, tmp_path, until, record_property
):
    broker, notes = mosquitto(), tmp_path / "notes.csv"
    options = "--model", yard_model, "--serve", port, "--notes", notes
    watch = watcher(f"{broker.url}/motes/#", *options)
    page.browser.get(f"http://127.0.0.1:{port}/")
    assert page.texts("#now h1") == ["No node has been heard yet"]
    publish(broker, yard.messages(yard.readings(0, 50)))
    until(lambda: page.all("body.ready"))
    assert page.texts("#now h1") == ["None of 5 nodes needs attention"]
    assert page.browser.execute_script("return document.querySelector('main section').id") == "now"

    sent = time.monotonic()
    publish(broker, yard.messages(yard.readings(50, 90, north=40)))
    until(lambda: page.texts(".attention .badge") == ["high"])
    record_property("seconds until the fault is shown", time.monotonic() - sent)
    assert page.texts(".attention a") == ["north"]
    until(lambda: page.texts("#summary h1") == ["1 of 5 nodes needs a visit"])
    until(lambda: page.all("body.ready"))

    page.one(".attention a").click()
    until(lambda: page.texts("#node :checked") == ["north"])
    place = page.browser.execute_script("return scrollY")
    assert place > 500
    assert cli("note", notes, "mute", "--node", "north", "--reason", "known").returncode == 0
    until(lambda: page.texts("#now h1") == ["None of 5 nodes needs attention"])
    assert not page.all(".attention") and "Muted: north (known)." in page.texts("#now p")

    until(lambda: page.all("#newer:not([hidden])"))  # the reader is busy, so it has not reloaded
    assert page.texts("#summary h1") == ["1 of 5 nodes needs a visit"]
    page.browser.execute_script("document.querySelector('#newer button').click()")
    until(lambda: page.all("body.ready #newer[hidden]"))
    assert "needs a visit" not in page.texts("#summary h1")[0]
    assert page.texts("#node :checked") == ["north"]
    assert page.browser.execute_script("return scrollY") > 500
    assert page.errors == []

    watch.stop()
    until(lambda: "has not answered" in page.texts("#lost")[0])


def test_the_server_only_reads_and_names_stay_text(mosquitto, watcher, yard_model, port, until):
    broker = mosquitto()
    options = "--model", yard_model, "--serve", port, "--metrics", port
    watch = watcher(f"{broker.url}/motes/#", *options)
    nodes = (*yard.NODES, ODD)
    rows = [*yard.readings(0, 20, nodes), *yard.readings(20, 60, nodes, **{ODD: 60})]
    publish(broker, [("motes/junk", b"password s3cret"), *yard.messages(rows)])
    until(lambda: '"high"' in get(port, "/status")[1])
    html = until(lambda: (html := get(port, "/")[1]) and 'id="data"' in html and html)
    assert "&lt;b&gt;a/#+" in html and ODD not in html
    assert "s3cret" not in html and str(watch.state.parent) not in html

    watch.reach(len(rows))
    until(lambda: yard.at(59) in get(port, "/status")[1])
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(get(port, "/metrics")[1])
        for sample in family.samples
    }
    assert [samples["motewatch_node_problem", node] for node in ("east", ODD)] == [0, 3]
    heard = samples["motewatch_node_last_heard_timestamp_seconds", ODD]
    assert heard == yard.START.timestamp() + 59 * 600
    assert samples["motewatch_sensor_value", "temperature", ODD] == rows[-1]["temperature"]
    assert samples["motewatch_sensor_flag", "humidity", ODD] == 1
    assert get(port, "/health") == (200, "ok\n")

    def status(method, path, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request(method, path, headers=headers)
            return connection.getresponse().status

    assert (status("POST", "/"), status("GET", "/state.db")) == (501, 404)
    hosts = "example.org", f"localhost:{port}"
    assert [status("GET", "/status", Host=host) for host in hosts] == [403, 200]
    assert status("GET", "/health", Host="example.org") == 200


def test_addresses():
    given = "80", ":80", "0.0.0.0:80", "[::1]:80"
    hosts = "127.0.0.1", "127.0.0.1", "0.0.0.0", "::1"
    assert [host_and_port(address) for address in given] == [(host, 80) for host in hosts]
    for address in "::1", "host", "70000", "host:-1", "":
        with pytest.raises(InputError, match="is not"):
            host_and_port(address)


def test_it_listens_on_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    url = listen("[::1]:0", {"/health": lambda: Response(b"ok")}, {})
    with closing(http.client.HTTPConnection(url.split("/")[2])) as connection:
        connection.request("GET", "/health")
        assert connection.getresponse().read() == b"ok"


def test_each_verdict_is_published_and_none_is_taken_for_a_reading(
    mosquitto, watcher, yard_model, listener, until
):
    broker, rows = mosquitto(), list(yard.readings(0, 30, (*yard.NODES, ODD)))
    heard = listener(broker, "motes/qc/+")
    options = "--model", yard_model, "--verdict-topic", "motes/qc", "--emit", "readings"
    watch = watcher(f"{broker.url}/motes/#", *options)
    publish(broker, yard.messages(rows))
    watch.reach(len(rows))
    until(lambda: len(heard) > 100)
    watch.stop()
    until(lambda: len(heard) >= len(rows))
    assert [json.loads(payload) for _, payload in heard] == watch.lines
    levels = {*yard.NODES, "%3Cb%3Ea%2F%23%2B%22%C3%A9%3C%2Fb%3E"}
    assert {topic for topic, _ in heard} == {f"motes/qc/{level}" for level in levels}
    assert (len(heard), watch.count("readings"), watch.count("set_aside")) == (len(rows),) * 2 + (
        0,
    )


def test_home_assistant_gets_a_problem_sensor_for_each_node(
    mosquitto, watcher, yard_model, listener, until, cli, tmp_path
):
    broker, notes = mosquitto(), tmp_path / "notes.csv"
    watch = watcher(f"{broker.url}/#", "--model", yard_model, "--home-assistant", "--notes", notes)
    rows = [*yard.readings(0, 20), *yard.readings(20, 30, north=40)]
    publish(broker, yard.messages(rows))
    watch.reach(len(rows))
    heard = listener(broker, "#")

    def sensors():
        retained = {topic: payload for topic, payload in dict(heard).items() if payload}
        form = r"homeassistant/binary_sensor/[\w-]+/[\w-]+/config"
        configs = [json.loads(retained[topic]) for topic in retained if re.fullmatch(form, topic)]
        assert all(config["device_class"] == "problem" for config in configs)
        assert len({config["unique_id"] for config in configs}) == len(configs)
        return {
            config["device"]["name"]: (
                json.loads(retained.get(config["state_topic"], "{}")).get("problem"),
                retained.get(config["availability_topic"]),
            )
            for config in configs
        }

    well = dict.fromkeys(yard.NODES, ("OFF", b"online"))
    until(lambda: sensors() == well | {"north": ("ON", b"online")})
    cli("note", notes, "mute", "--node", "north")
    cli("note", notes, "retired", "--node", "roof")
    del well["roof"]
    until(lambda: sensors() == well)
    watch.kill()
    until(lambda: sensors() == dict.fromkeys(well, ("OFF", b"offline")))
    assert (watch.count("readings"), watch.count("set_aside")) == (len(rows), 0)


def test_a_node_s_name_is_not_broken_beside_a_long_sentence(
    mosquitto, watcher, yard_model, port, page, until
):
    broker, name = mosquitto(), "BlackSmithFork"
    watcher(f"{broker.url}/motes/#", "--model", yard_model, "--serve", port)
    page.browser.get(f"http://127.0.0.1:{port}/")
    gone = yard.readings(0, 20, (*yard.NODES, name))
    publish(broker, yard.messages([*gone, *yard.readings(20, 200)]))
    until(lambda: page.all("body.ready") and page.texts(".attention a") == [name])
    lines = page.browser.execute_script(
        """const link = document.querySelector(".attention a"), range = new Range();
        link.closest("tr").lastChild.append("and so on ".repeat(60));
        range.selectNodeContents(link);
        return range.getClientRects().length"""
    )
    assert lines == 1
