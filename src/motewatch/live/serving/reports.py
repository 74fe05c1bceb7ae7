"""The report under the served page: drawn only while someone looks, and by another process."""

import logging
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

from motewatch.live.fleet.status import Fleet

log = logging.getLogger("motewatch")

_ROUTINE = 60.0  # seconds between drawings that only add readings
_REST = 10  # times a drawing's processor time, before a new incident brings the next one sooner
_PATIENCE = 4.0  # seconds for which a page that is being opened waits for a drawing
_NICENESS = 19


class Report(NamedTuple):
    """`html` is empty until there are readings. `drawn` tells one report from another."""

    html: bytes = b""
    drawn: str = ""


class Reports:
    def __init__(self, state: Path) -> None:
        self._state, self._lock, self._report = state, threading.Lock(), Report()
        self._drawing: threading.Thread | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._shown: tuple[object, object, object] = None, None, None
        self._ended, self._took = float("-inf"), 0.0

    def latest(self, fleet: Fleet, wait: bool) -> Report:
        """The last report. Another is begun if the fleet has moved on, and it is time."""
        incidents = {(i.alert["id"], i.alert["kind"]) for i in fleet.incidents}
        shown = fleet.notes.rows, incidents, fleet.latest.heard.tobytes()
        with self._lock:
            rested, rests = time.monotonic() - self._ended, (0, _REST * self._took, _ROUTINE)
            changes = zip(shown, self._shown, rests, strict=True)
            due = any(new != old and rested >= min(rest, _ROUTINE) for new, old, rest in changes)
            if due and fleet.last_reading is not None and not self._drawing:
                self._shown = shown
                self._drawing = threading.Thread(target=self._draw, daemon=True)
                self._drawing.start()
            drawing = self._drawing
        if wait and drawing and (rested > _ROUTINE or not self._report.html):
            drawing.join(_PATIENCE)
        return self._report

    def close(self) -> None:
        if self._process:
            self._process.kill()

    def _draw(self) -> None:
        start = _children_seconds()
        try:
            self._report = Report(self._html(), str(time.time_ns()))
        except OSError as error:
            log.error("the page's charts could not be drawn: %s", error)
        finally:
            with self._lock:
                self._drawing, self._ended = None, time.monotonic()
                self._took = _children_seconds() - start

    def _html(self) -> bytes:
        """Its own process shares no interpreter lock with intake, and gives its memory back."""
        command = sys.executable, "-Pm", "motewatch.live.serving.drawing", self._state.resolve()
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        self._process = process = subprocess.Popen(command, stdin=nothing, stdout=pipe, stderr=pipe)
        if sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
        html, errors = process.communicate()
        if process.returncode:
            said = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise OSError(said or f"its process ended with status {process.returncode}")
        return html


def _children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
