"""Alerts on their way to webhooks, to people, and to standard output."""

import json
import os
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest
from live import yard
from live.test_mqtt import get, publish

from motewatch import InputError
from motewatch.live.alerts import notify, outbox
from motewatch.live.alerts.notify import Notifier, Recipient
from motewatch.live.alerts.outbox import Courier, post
from motewatch.live.alerts.printing import in_pieces
from motewatch.live.alerts.webhook import retry_after, webhook
from motewatch.live.alerts.wording import message
from motewatch.live.storage.database import Database


def alert(name, severity="high", status="open", node="a"):
    fields = {"id": name, "status": status, "severity": severity, "kind": "stuck", "nodes": [node]}
    said = f"x on node {node} read 5 for 3 h"
    return fields | {"channel": "x", "start": "2025-03-01T10:20:30Z", "explanation": said}


@pytest.fixture
def deliver(tmp_path, until):
    """Posts alerts for a courier, and keeps it supplied until it is `done`."""
    with closing(Database(tmp_path / "s", writer=True)) as database:

        def run(courier, alerts, done=None):
            post(database, courier.sink, (json.dumps(one).encode() + b"\n" for one in alerts))

            def turn():
                database.commit()
                courier.exchange(database)
                return done() if done else not courier.busy

            until(turn)
            database.commit()
            return database

        yield run


def test_none_is_lost_across_a_refusal_and_a_kill(
    mosquitto, watcher, yard_model, receiver, mailbox, tmp_path, until
):
    def first_try_fails(body):
        return 503 if "id" in body else 500

    receiver.answer, mailbox.answer, broker = first_try_fails, "451 try later", mosquitto()
    (tmp_path / "people").write_text(f"# the night shift\n{mailbox.url}\n\n")
    secrets = {"MOTEWATCH_NOTIFY": f"json://me:s3cret@{receiver.address}/s3cret"}
    secrets |= {"MOTEWATCH_WEBHOOK": f"http://{receiver.address}/s3cret"}
    secrets |= {"MOTEWATCH_WEBHOOK_AUTH": "Bearer s3cret"}
    options = "--model", yard_model, "--notify-file", tmp_path / "people"
    watch = watcher(f"{broker.url}/motes/#", *options, env=os.environ | secrets)
    faults = [*yard.readings(0, 20), *yard.readings(20, 70, north=40, roof=-60)]
    publish(broker, yard.messages(faults))
    watch.reach(len(faults))
    until(lambda: mailbox.refused and {500, 503} <= {r.status for r in receiver.requests})
    watch.kill()
    assert not (receiver.taken or mailbox.taken)

    receiver.answer, mailbox.answer = lambda body: 200, "250 OK"
    watch.start(env=os.environ | secrets)
    until(lambda: mailbox.taken and any("title" in body for body in receiver.taken))
    watch.stop()
    told = {(line["id"], line["status"], line["severity"]): line for line in watch.lines}
    assert [body for body in receiver.taken if "id" in body] == list(told.values())
    hooks = [request for request in receiver.requests if "id" in request.body]
    assert {request.headers["Authorization"] for request in hooks} == {"Bearer s3cret"}
    (burst,), (mail,) = [body for body in receiver.taken if "title" in body], mailbox.taken
    grave = [line for line in told.values() if line["severity"] == "high"]
    assert sorted(line["node"] for line in grave) == ["north", "roof"]
    for line in grave:
        assert f"High: {line['explanation']}" in burst["message"]
        assert f"High: {line['explanation']}" in mailbox.text
    assert mail["Subject"] == burst["title"] == "state: 2 incidents open"
    assert "left in the outbox" not in watch.log
    written = b"".join(path.read_bytes() for path in tmp_path.glob("state.db*"))
    assert b"s3cret" not in written and "s3cret" not in watch.log


def test_an_alert_that_is_refused_for_good_is_set_aside_and_counted(
    mosquitto, watcher, yard_model, receiver, port, until, cli
):
    receiver.answer = lambda body: 422 if body["node"] == "north" else 200
    broker, hook = mosquitto(), f"http://{receiver.address}"
    options = "--model", yard_model, "--webhook", hook, "--metrics", port
    watch = watcher(f"{broker.url}/motes/#", *options)
    publish(broker, yard.messages([*yard.readings(0, 20), *yard.readings(20, 25, north=40)]))
    until(lambda: receiver.requests)
    publish(broker, yard.messages(yard.readings(25, 35, roof=40)))
    until(lambda: receiver.taken)
    refused = [line for line in watch.lines if line["node"] == "north"]
    until(lambda: f"motewatch_refused_total {len(refused)}.0" in get(port, "/metrics")[1])
    watch.stop()
    assert receiver.taken == [line for line in watch.lines if line["node"] != "north"]
    with closing(sqlite3.connect(watch.state)) as database:
        rows = database.execute("SELECT reason, alert FROM refused").fetchall()
    assert [(why, json.loads(text)) for why, text in rows] == [
        ("HTTP status 422", line) for line in refused
    ]
    status = json.loads(cli("status", watch.state, "--json").stdout)
    assert (status["refused"], status["unsent"]) == (len(refused), 0)


def test_a_webhook_is_left_alone_for_as_long_as_it_asks(receiver, deliver):
    answers = iter([(429, {"Retry-After": "1"}), 408, 200])
    receiver.answer = lambda body: next(answers)
    deliver(Courier("webhook", webhook(f"http://{receiver.address}")), [alert("a")])
    first, second, _ = receiver.requests
    assert second.time - first.time >= 1 and receiver.taken == [alert("a")]


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("120", 120), ("Thu, 01 Jan 1970 00:17:10 GMT", 30), ("Thu, 01 Jan 1970 00:00:00 GMT", 0),
     ("9" * 30, 3600), ("-5", 0), ("soon", 0), ("", 0)],
)  # fmt: skip
def test_retry_after(header, seconds):
    assert retry_after(header, now=1000) == seconds


def test_alerts_that_are_stuck_or_all_refused_are_trouble(receiver, deliver, monkeypatch):
    monkeypatch.setattr(outbox, "_STUCK", 0.3)
    courier = Courier("webhook", webhook(f"http://{receiver.address}"))
    receiver.answer = lambda body: 503
    deliver(courier, [alert("a")], lambda: courier.failure and courier.trouble())
    assert courier.trouble() == "webhook takes no alerts (HTTP status 503)"
    receiver.answer = lambda body: 401
    deliver(courier, [alert("b"), alert("c")])
    assert courier.trouble() == "webhook has refused the last 3 alerts"
    receiver.answer = lambda body: 200
    deliver(courier, [alert("d")])
    assert courier.trouble() is None


def test_a_burst_is_one_message_though_it_is_longer_than_a_service_takes(receiver, deliver):
    courier = Notifier(Recipient(f"json://{receiver.address}", 1), "site")
    deliver(courier, [alert(str(n), "high" if n == 2400 else "low", node=n) for n in range(2500)])
    (sent,) = receiver.taken
    first, *others, last = sent["message"].splitlines()
    assert (sent["title"], sent["type"]) == ("site: 2,500 incidents open", "failure")
    assert first == "High: x on node 2400 read 5 for 3 h. It began at 2025-03-01 10:20 UTC."
    assert last == f"And {2499 - len(others):,} more: see motewatch status."
    assert len(sent["message"]) <= 32768


def test_a_message_that_a_service_keeps_blaming_blocks_no_later_one(receiver, deliver, monkeypatch):
    for name in "_LULL", "_LEAST_SPACING":
        monkeypatch.setattr(notify, name, 0)
    monkeypatch.setattr(notify, "_TRIES", 2)
    receiver.answer = lambda body: 400 if "node odd" in body["message"] else 200
    courier = Notifier(Recipient(f"json://{receiver.address}", 1), "site")
    deliver(courier, [alert("a", node="odd")])
    database = deliver(courier, [alert("b")])
    assert [request.status for request in receiver.requests] == [400, 400, 200]
    assert database.rows("SELECT sink FROM refused").fetchall() == [("notify 1",)]


def test_a_message_has_the_last_word_on_each_incident():
    alerts = [alert("a", "low"), alert("b", node="b"), alert("b", status="closed", node="b")]
    assert message([*alerts, alert("a", "medium", "worse")], "site", 1000) == (
        "site: 2 incidents, 1 still open",
        "Medium: x on node a read 5 for 3 h. It began at 2025-03-01 10:20 UTC.\n"
        "Closed: x on node b read 5 for 3 h. It began at 2025-03-01 10:20 UTC.",
        "medium",
    )
    title, body, _ = message([alert("a", node="a\r\nBcc: @everyone")], "site", 1000)
    assert "\n" not in title + body and "@everyone" not in title + body


def test_people_hear_only_of_the_least_severity_but_always_of_its_end(yard_model, tmp_path):
    with yard.running(tmp_path / "s", yard_model) as watch:
        watch.feed([*yard.readings(0, 20), *yard.readings(20, 21, roof=40)], 5)
        watch.feed([*yard.readings(21, 70, north=40), *yard.readings(70, 120)], 5)
        assert {"roof", "north"} <= {alert["node"] for alert in watch.sent()}
        told = [(alert["node"], alert["status"]) for alert in watch.sent("high")]
    assert told == [("north", "worse"), ("north", "closed")]


def test_a_test_message_says_who_took_it(cli, receiver, mailbox):
    receiver.answer = lambda body: 200 if "id" in body else 403
    people = "--notify", mailbox.url, "--notify", f"json://{receiver.address}/s3cret"
    run = cli("notify", *people, "--webhook", f"http://{receiver.address}")
    assert (run.returncode, run.stderr) == (1, "")
    assert run.stdout.splitlines() == [
        "notify 1, E-Mail: sent",
        "notify 2, JSON: failed (HTTP status 403)",
        "webhook: sent",
    ]
    assert "This is a test" in mailbox.text and receiver.taken[0]["kind"] == "test"


def test_bad_addresses_are_refused_without_being_repeated(cli, tmp_path):
    for option, value in ("--notify", "slak://s3cret"), ("--notify-file", "slack://s3cret"):
        run = cli("watch", "-", "--state", tmp_path / "s", option, value, input="")
        assert run.returncode == 2 and option in run.stderr and "s3cret" not in run.stderr
    with pytest.raises(InputError, match="one line"):
        webhook("http://127.0.0.1", "Bearer a\r\nHost: b")


def test_leaving_with_unsent_alerts_says_so(cli, yard_model, receiver, tmp_path):
    receiver.answer = lambda body: 503
    options = "--model", yard_model, "--webhook", f"http://{receiver.address}"
    faults = yard.lines([*yard.readings(0, 20), *yard.readings(20, 30, north=40)])
    run = cli("watch", "-", "--state", tmp_path / "s", *options, input=faults)
    assert run.stdout and "webhook has not taken all" in run.stderr


@pytest.mark.parametrize("unbuffered", ["1", ""])
def test_what_a_slow_reader_missed_at_a_stop_comes_at_the_next_start(
    unbuffered, cli, yard_model, tmp_path
):
    rows = list(yard.readings(0, 1000))
    (tmp_path / "input").write_text(yard.lines(rows))
    options = "watch", "-", "--state", tmp_path / "s", "--model", yard_model, "--emit", "readings"
    with (tmp_path / "input").open() as source:
        process = subprocess.Popen(
            [sys.executable, "-m", "motewatch", *options],
            stdin=source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            text=True,
        )
    first = process.stdout.readline()
    process.terminate()
    assert process.wait(60) == 0 and "stdout has not taken all" in process.stderr.read()
    before = (first + process.stdout.read()).splitlines()
    after = cli(*options, input=yard.lines(rows)).stdout.splitlines()
    assert 0 < len(before) < len(rows)
    got = Counter((line["time"], line["node"]) for line in map(json.loads, before + after))
    assert got == Counter((row["time"], row["node"]) for row in rows)


def test_a_reader_that_has_gone_ends_it(yard_model, tmp_path):
    command = [sys.executable, "-m", "motewatch", "watch", "-", "--state", tmp_path / "s"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([*command, "--emit", "readings"], **pipes)
    process.stdout.close()
    process.stdin.write(yard.lines(yard.readings(0, 10)).encode())
    process.stdin.flush()
    assert process.wait(120) == 1
    with closing(sqlite3.connect(tmp_path / "s")) as database:
        assert database.execute("SELECT count(*) FROM outbox").fetchone()[0]


def test_pieces_are_whole_lines():
    text = b"a" * 10 + b"\n" + b"b" * 5000 + b"\n" + (b"c" * 99 + b"\n") * 50
    assert list(map(len, in_pieces(text))) == [11, 5001, 4000, 1000]
