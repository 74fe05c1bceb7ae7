"""Reaching a real Mosquitto, as gateways and network servers make one do it."""

import json
import re
import shlex
import socket
import socketserver
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import paho.mqtt.publish
import pytest
from live import yard
from live.test_mqtt import get, publish

from motewatch.live.sources.broker import Broker, Publisher
from motewatch.live.sources.subscriber import Session, Subscriber

PAGE = (Path(__file__).parents[2] / "docs/live.md").read_text("utf-8")
# Under each system's heading: the command, and messages as `mosquitto_sub -v` prints them.
RECIPES = re.findall(
    r"^### ([^\n]+)\n(?:(?!^#).)*?```sh\n(.*?)```\s*```text\n(.*?)```", PAGE, re.M | re.S
)


def test_the_page_has_a_recipe_for_each_system():
    assert len(RECIPES) == 7


@pytest.mark.parametrize(("system", "command", "shown"), RECIPES, ids=[one[0] for one in RECIPES])
def test_a_recipe_reads_its_system(system, command, shown, mosquitto, watcher, until):
    broker, (_, _, url, *options) = mosquitto(), shlex.split(command.replace("\\\n", ""))
    for option in {"--state", "--password-file"} & {*options}:
        del options[options.index(option) : options.index(option) + 2]
    watch = watcher(re.sub(r"mqtts?://[^/]+", broker.url, url), *options, "--emit", "readings")
    message, meaning = (part.strip() for part in shown.split("\n→"))
    topic, payload = message.split(" ", 1)
    publish(broker, [(topic, payload.encode())])
    [row] = until(lambda: watch.lines)
    values = (f"{key[:-3]} {row[key[:-3]]:g}" for key in row if key.endswith("_qc"))
    assert meaning == f"node {row['node']}: {', '.join(values)}"


def test_the_documented_broker_has_port_1883_and_keeps_qos_0(mosquitto, watcher, port):
    settings = re.search(r"```\n(# Keep sessions.*?)listener 8883", PAGE, re.S)[1]
    broker = mosquitto(settings.replace("listener 1883", f"listener {port}"))
    watch = watcher(f"mqtt://127.0.0.1:{port}/m/#")
    watch.stop()
    broker.stop()
    broker.start()
    paho.mqtt.publish.single("m/a/t", "1", qos=0, hostname="127.0.0.1", port=port)
    watch.start().reach(1)


def test_a_queue_of_days_is_judged_in_a_new_state(mosquitto, watcher, reported):
    broker = mosquitto()
    watch = watcher(f"{broker.url}/motes/#")
    watch.stop()
    rows = [
        *yard.readings(0, 1300),
        *yard.readings(1300, 1301, north=30),
        *yard.readings(1301, 1440),
    ]
    publish(broker, yard.messages(rows))
    watch.start().reach(len(rows))
    watch.stop()
    found = reported(watch.state)
    assert (found["qc_flag"] == 2).mean() < 0.07 and found["qc_flag"][1300 * 5] > 2


def test_a_changed_subscription_drops_the_old_one(mosquitto, watcher, reported):
    broker = mosquitto()
    watcher(f"{broker.url}/old/#", "--topic", "kept/#").stop()
    watch = watcher(broker.url, "--topic", "kept/#", "--topic", "new/#", "--exclude", "new/test/#")
    publish(broker, [("kept/first/t", b"1")])
    watch.reach(1)
    publish(broker, [(f"{path}/t", b"1") for path in ("old/a", "new/test", "new/b")])
    watch.reach(2)
    assert watch.count("messages") == 3
    assert reported(watch.state)["node"].to_list() == ["first", "b"]


def test_a_last_will_is_an_alert_at_once(mosquitto, watcher, until):
    broker = mosquitto()
    watch = watcher(f"{broker.url}/tele/#")
    device = Broker.at(broker.url).client()
    device.will_set("tele/plug/LWT", "Offline", qos=1, retain=True)
    device.connect("127.0.0.1", broker.port)
    device.publish("tele/plug/SENSOR", json.dumps({"ENERGY": {"Power": 5}}))
    until(lambda: device.loop(0.01) or watch.count("readings"))
    device.socket().close()
    [alert] = until(lambda: watch.lines)
    assert (alert["kind"], alert["node"], alert["severity"]) == ("silent", "plug", "high")


@pytest.fixture(params=[b"", b"\x20\x02\x00\x01"], ids=["hangs up", "refuses"])
def older(request, mosquitto):
    """The address of a broker that lets only version 3.1.1 through."""
    broker = mosquitto()

    def pipe(source, sink):
        with closing(sink):
            while chunk := source.recv(4096):
                sink.sendall(chunk)

    class Door(socketserver.BaseRequestHandler):
        def handle(self):
            if b"MQTT\x05" in (greeting := self.request.recv(4096)):
                return self.request.sendall(request.param)
            inner = socket.create_connection(("127.0.0.1", broker.port))
            inner.sendall(greeting)
            threading.Thread(target=pipe, args=(inner, self.request), daemon=True).start()
            return pipe(self.request, inner)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Door) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"mqtt://app@ttn@127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def test_a_broker_without_version_5_is_reached_untold(older, until):
    listener = Subscriber(Broker.at(older), Session("listener", False, ["up"]), [])
    until(lambda: listener.receive(0.05) or listener.connected)
    publisher = Publisher(Broker.at(older))
    publisher.publish([("up", b"1")])
    assert until(lambda: listener.receive(0.05))[0].payload == b"1"
    publisher.close()
    listener.close()


@pytest.fixture
def certificate(program, tmp_path):
    """Makes a self-signed one and its key, valid from a given year."""
    (tmp_path / "ca.cnf").write_text(
        "[ca]\ndefault_ca=own\n[own]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\n"
        "default_md=sha256\npolicy=any\ncopy_extensions=copy\n[any]\ncommonName=supplied\n"
    )
    (tmp_path / "index").touch()

    def make(name, year=2020):
        for words in (
            f"req -new -newkey rsa:2048 -nodes -subj /CN={name} -keyout {name}.key -out {name}.csr "
            "-addext subjectAltName=IP:127.0.0.1",
            f"ca -batch -config ca.cnf -selfsign -keyfile {name}.key -in {name}.csr "
            f"-out {name}.pem -startdate {year}0101000000Z -enddate 22000101000000Z",
        ):
            command = [program("openssl"), *words.split()]
            subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return tmp_path / f"{name}.pem", tmp_path / f"{name}.key"

    return make


def test_a_client_certificate(certificate, mosquitto, watcher, cli, tmp_path):
    (theirs, their_key), (ours, our_key) = certificate("broker"), certificate("client")
    broker = mosquitto(
        f"certfile {theirs}\nkeyfile {their_key}\ncafile {ours}\n"
        "require_certificate true\nuse_identity_as_username true"
    )
    url, trust = f"mqtts://127.0.0.1:{broker.port}/m", ("--ca-file", theirs, "--cert-file", ours)
    watcher(url, *trust, "--key-file", our_key).stop()
    wrong = cli("watch", url, "--state", tmp_path / "s", *trust, "--key-file", their_key)
    assert wrong.returncode == 2 and "a certificate and its key" in wrong.stderr


def test_a_certificate_that_is_not_yet_valid_is_tried_again(certificate, mosquitto, until, caplog):
    theirs, key = certificate("broker", 2100)
    broker = mosquitto(f"certfile {theirs}\nkeyfile {key}\nallow_anonymous true")
    address = Broker.at(f"mqtts://127.0.0.1:{broker.port}", ca_file=theirs)
    listener = Subscriber(address, Session("listener", False, ["m"]), [])
    until(lambda: listener.receive(0.05) or caplog.text.count("not yet valid") > 1)


def test_health_fails_while_nothing_arrives(mosquitto, watcher, port, until):
    broker = mosquitto()
    watcher(f"{broker.url}/m/#", "--metrics", port)
    status, words = until(lambda: (found := get(port, "/health"))[0] != 200 and found)
    assert status == 503 and "no reading has arrived" in words
    publish(broker, [("m/a/t", b"1")])
    until(lambda: get(port, "/health")[0] == 200)
