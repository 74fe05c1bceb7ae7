"""`watch` against a real Mosquitto."""

import http.client
import json
import os
import random
import resource
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from motewatch.live.sources.broker import Broker, Publisher
from motewatch.live.sources.subscriber import Session, Subscriber


def publish(broker, messages):
    publisher = Publisher(Broker.at(f"{broker.url}/any"))
    publisher.publish(messages)
    publisher.close()


def get(port, path):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path)
    response = connection.getresponse()
    return response.status, response.read().decode()


def assert_all_told(alerts, site):
    """Each of the scan's incidents was told, and a repeated alert kept its id."""
    told = {(alert["start"], node) for alert in alerts for node in alert["nodes"]}
    incidents = site.scan.incidents.select("start", "nodes").rows()
    assert len(incidents) > 5
    assert {(start.isoformat(), nodes[0]) for start, nodes in incidents} <= told
    faults = [alert for alert in alerts if alert["kind"] not in ("event", "silent")]
    names = {(alert["start"], alert["node"], alert["channel"], alert["id"]) for alert in faults}
    assert len(names) == len({name[:3] for name in names})


def test_nothing_is_lost_to_kills_a_broker_restart_or_a_full_disk(
    mosquitto, watcher, site, reported, until
):
    broker, dice = mosquitto(), random.Random(7)
    watch = watcher(f"{broker.url}/motes/#", "--model", site.model)
    size = len(site.messages) // 22 + 1
    rounds = [site.messages[start : start + size] for start in range(0, len(site.messages), size)]
    for messages in rounds[:20]:
        publish(broker, messages[: size // 2])
        sender = threading.Thread(target=publish, args=(broker, messages[size // 2 :]))
        sender.start()
        time.sleep(dice.uniform(0, 0.6))
        watch.kill()
        sender.join()
        watch.start()

    publish(broker, rounds[20])
    broker.stop()
    broker.start()
    watch.reach(21 * size)

    unlimited = resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, (30_000, unlimited[1]))
    publish(broker, rounds[21])
    until(lambda: "waiting for room" in watch.log)
    assert watch.count("readings") == 21 * size
    resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, unlimited)
    watch.reach(len(site.messages))
    assert reported(watch.state).height == len(site.messages)  # while it runs
    watch.stop()

    site.check(reported(watch.state))
    assert_all_told(watch.lines, site)
    assert "lost the session" not in watch.log


def test_alerts_reach_a_topic_and_a_webhook_that_was_down(mosquitto, watcher, site, port, until):
    posted, answers = [], iter([500, 302])

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = self.rfile.read(int(self.headers["Content-Length"])), next(answers, 204)
            posted.extend([json.loads(body)] * (status == 204))
            self.send_response(status)
            self.end_headers()

        def log_message(self, *words):
            pass

    broker, heard = mosquitto(), []
    listener = Subscriber(Broker.at(broker.url), Session("listener", False, ["motes/alerts"]), [])
    until(lambda: listener.receive(0.05) or listener.connected)
    outputs = "--alert-topic", "motes/alerts", "--webhook", f"http://127.0.0.1:{port}/s3cret"
    watch = watcher(f"{broker.url}/motes/#", "--model", site.model, "--mqtt", "3.1.1", *outputs)
    publish(broker, site.messages)
    watch.reach(len(site.messages))
    watch.stop()

    with HTTPServer(("127.0.0.1", port), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        watch.start()
        until(lambda: len(posted) >= len(watch.lines))
        server.shutdown()
    until(lambda: heard.extend(listener.receive(0.05)) or len(heard) >= len(posted))
    watch.stop()
    assert posted == watch.lines == [json.loads(message.payload) for message in heard]
    assert_all_told(posted, site)
    assert "s3cret" not in watch.log
    assert watch.count("messages") == len(site.messages)  # its own alerts are no readings


def test_bare_numbers_metrics_and_health(mosquitto, watcher, reported, port, until):
    broker = mosquitto()
    watch = watcher(f"{broker.url}/home/#", "--metrics", port)
    publish(broker, [("home/hall/temperature", b"21.5")] * 3 + [("home/hall/door", b"open")])
    watch.reach(4, "messages")
    until(lambda: "motewatch_set_aside_total 1.0" in get(port, "/metrics")[1])
    assert get(port, "/health") == (200, "ok\n")
    broker.stop()
    until(lambda: get(port, "/health")[0] == 503)
    watch.stop()
    rows = reported(watch.state).select("node", "temperature", "qc_flag").rows()
    assert rows == [("hall", 21.5, 2)] * 3


def test_a_network_that_falls_silent_is_reported(mosquitto, watcher, until):
    broker, dice = mosquitto(), random.Random(1)
    watch = watcher(f"{broker.url}/m/+")
    for first in range(0, 2000, 100):
        readings = [{"time": 1.7e9 + k / 100, "x": dice.gauss()} for k in range(first, first + 100)]
        publish(broker, [("m/a", json.dumps(reading).encode()) for reading in readings])
        watch.reach(first + 100)
    until(lambda: any(alert["kind"] == "silent" for alert in watch.lines))


@pytest.fixture
def secured(mosquitto, program, tmp_path):
    key, certificate, users = (tmp_path / name for name in ("key.pem", "cert.pem", "users"))
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for command in (
        [program("openssl"), *request.split(), "-keyout", key, "-out", certificate],
        [program("mosquitto_passwd"), "-b", "-c", users, "gate", "s3cret"],
    ):
        subprocess.run(command, check=True, capture_output=True)
    broker = mosquitto(f"certfile {certificate}\nkeyfile {key}\npassword_file {users}")
    return f"mqtts://gate@127.0.0.1:{broker.port}/motes", certificate


def test_tls_is_verified_and_a_password_is_never_shown(secured, watcher, cli, tmp_path):
    url, certificate = secured
    right, wrong = (os.environ | {"MOTEWATCH_MQTT_PASSWORD": word} for word in ("s3cret", "s3cre"))
    state, trust = ("--state", tmp_path / "other.db"), ("--ca-file", certificate)
    for words, refused in [
        ("not trusted", cli("watch", url, *state, env=right)),
        ("refused the connection", cli("watch", url, *state, *trust, env=wrong)),
        ("--password-file", cli("watch", url.replace("gate", "gate:s3cret"), *state)),
    ]:
        assert refused.returncode == 2 and words in refused.stderr and "s3cre" not in refused.stderr

    (tmp_path / "password").write_text("s3cret\n")
    (tmp_path / "log.csv").write_text("time,node,x\n2025-01-01,a,1.5\n2025-01-02,a,2.5\n")
    watch = watcher(url, *trust, "--password-file", tmp_path / "password", "--emit", "readings")
    assert cli("replay", tmp_path / "log.csv", "--to", url, *trust, env=right).returncode == 0
    watch.reach(2)
    second = cli("watch", "-", "--state", watch.state, input="")
    assert second.returncode == 2 and "another motewatch watch" in second.stderr
    watch.stop()
    assert [line["x"] for line in watch.lines] == [1.5, 2.5]
