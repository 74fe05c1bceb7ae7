"""The file of `--notes`, read again whenever it changes."""

import logging
import time
from pathlib import Path

import polars as pl

from motewatch.detect.model import Model
from motewatch.errors import InputError
from motewatch.live.payloads.parser import MessageParser
from motewatch.notes.reading import read_notes
from motewatch.notes.table import Note, Notes
from motewatch.tables.options import ReadOptions

log = logging.getLogger("motewatch")

_SAVING = 1.0  # seconds for which a file that has lost rows may be only half saved


class NotesFile:
    """With no `path` there are no notes. A file that cannot be read is refused only at the start.

    Later the notes in force then stay, since a slip in an editor must not wake anyone.
    """

    def __init__(self, path: Path | None = None, options: ReadOptions | None = None) -> None:
        self._path, self._options = path, options or ReadOptions()
        self._read: tuple[object, object] = (), None  # the file's stamp, and the type of times
        self._notes: Notes | None = None if path else Notes()
        self._spelt: tuple[object, int, int] | None = None
        self._named: set[Note] = set()
        if path and path.exists():
            read_notes(path, options=self._options)

    def has_changed(self) -> bool:
        """Whether `current` has yet to see the file as it is."""
        return self._stamp() != self._read[0]

    def current(self, held: Notes, parser: MessageParser) -> Notes:
        """The notes to go on with in place of those `held`, or the very same if nothing is new."""
        stated = parser.time_parser
        times = pl.Datetime("us", "UTC" if stated.aware else None) if stated.clock else pl.Int64()
        if (read := (self._stamp(), times)) != self._read:
            self._reread(read, len(held.rows))
        spelt = self._notes, len(parser.nodes), len(parser.channels)
        if self._notes is None or spelt == self._spelt:
            return held
        self._spelt, notes = (
            spelt,
            self._notes and self._notes.spelt_as(parser.nodes, parser.channels),
        )
        return held if notes.rows == held.rows else notes

    def name_unmatched(self, notes: Notes, model: Model) -> None:
        """Say, once, which notes speak of a node or a channel that has not been heard."""
        for field, known in ("node", {None, *model.nodes}), ("channel", {None, *model.channels}):
            for note in notes.rows:
                if (name := getattr(note, field)) not in known and note not in self._named:
                    self._named.add(note)
                    log.warning("%s:%d: no %s %r is known", self._path, note.line, field, name)

    def _reread(self, read: tuple[object, pl.DataType], held: int) -> None:
        if not (path := self._path):
            self._read = read
            return
        try:
            notes = read_notes(path, read[1], self._options)
            shorter = self._notes is not None and len(notes.rows) < held
            if shorter and abs(time.time() - path.stat().st_mtime) < _SAVING:
                return
        except (InputError, OSError) as error:
            log.warning("%s; the notes stay as they were", error)
        else:
            self._notes = notes
            log.info("notes read from %s: %d", path, len(notes.rows))
            for sentence in (*notes.problems, *notes.remarks):
                log.warning("%s", sentence)
        self._read = read

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            found = self._path.stat() if self._path else None
        except OSError:
            return None
        return found and (found.st_mtime_ns, found.st_size, found.st_ino)
