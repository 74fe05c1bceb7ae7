"""From paths to the files behind them: folders, archives, workbooks and standard input."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from motewatch.errors import InputError
from motewatch.tables import limits

_PACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
_NETCDF = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
_WORKBOOKS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NEVER_LOGS = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/)|\.(md|html?|pdf|png|jpe?g|svg|py|ipynb|mw)$", re.I
)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


@dataclass(frozen=True)
class Source:
    """One table's bytes, which can be opened again and again."""

    name: str  # as shown to the user
    path: Path  # the file on disk that holds it
    open: Callable[[], IO[bytes]]
    size: int  # as stored
    packed: bool = False
    parquet: bool = False
    netcdf: bool = False
    encoding: str | None = None  # of text, where it is known
    spooled: bool = False  # whether `path` is a passing copy of a stream

    def check_unpacked(self, size: int) -> None:
        if size > max(limits.UNPACKED_FREE, limits.UNPACKED_RATIO * self.size):
            raise InputError(
                f"{self.name} unpacks to more than {limits.UNPACKED_RATIO} times its size, "
                "which is the limit: if you trust it, unpack it first"
            )


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Report a file that cannot be opened or unpacked as the user's to mend."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', '') or error}") from None


def find_sources(paths: Iterable[str | os.PathLike[str]], sheet: str | None) -> list[Source]:
    """Every table under the paths, once each, in the order given and by name within a folder."""
    sources: list[Source] = []
    seen = set()
    for path in (file for given in paths for file in _files(Path(given))):
        with readable(str(path)):
            source, identity = _on_disk(path)
            if identity not in seen:
                seen.add(identity)
                sources += (replace(t, spooled=source.spooled) for t in _tables(source, sheet))
    return sources


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path):
        # A folder with a model in it is an earlier scan's output, not more readings.
        inner = (name for name in folders if not Path(folder, name, "model.mw").exists())
        folders[:] = sorted((f for f in inner if not _NEVER_LOGS.search(f"{f}/")), key=_natural)
        logs = sorted((name for name in names if not _NEVER_LOGS.search(name)), key=_natural)
        yield from filter(Path.is_file, (Path(folder, name) for name in logs))


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _on_disk(path: Path) -> tuple[Source, object]:
    name = os.fsencode(path).decode(errors="replace")
    if name == "-":
        return _spooled("stdin", sys.stdin.buffer), name
    if not path.is_file():
        with path.open("rb") as pipe:
            return _spooled(name, pipe), name
    status = path.stat()
    source = Source(name, path, partial(_open, path), status.st_size)
    return source, (status.st_dev, status.st_ino or name)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _spooled(name: str, stream: IO[bytes]) -> Source:
    """A stream kept on disk for as long as it is needed, since it is read more than once."""
    with tempfile.NamedTemporaryFile(prefix="motewatch-", delete=False) as spool:
        path = Path(spool.name)
        opener = partial(_open, path)
        weakref.finalize(opener, path.unlink)
        shutil.copyfileobj(stream, spool)
    return Source(name, path, opener, path.stat().st_size, spooled=True)


def _tables(source: Source, sheet: str | None, depth: int = 0) -> list[Source]:
    with source.open() as stream:
        magic = stream.read(8)
    packer = next((p for start, p in _PACKERS.items() if magic.startswith(start)), None)
    if packer and depth < 2:
        inner = replace(source, open=lambda: _unpacking(packer, source), packed=True)
        return _tables(inner, sheet, depth + 1)
    if magic.startswith(b"PK\x03\x04") and depth < 2:
        return _archive(source, sheet, depth)
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        return _sheets(source, sheet)
    return [replace(source, parquet=magic.startswith(b"PAR1"), netcdf=magic.startswith(_NETCDF))]


def _unpacking(packer: Any, source: Source) -> IO[bytes]:
    return packer.open(io.BytesIO(contents(source)) if source.packed else source.path)


def contents(source: Source) -> bytes:
    """All of a source's bytes, within the limit on unpacked size."""
    whole = io.BytesIO()
    with readable(source.name), source.open() as stream:
        while whole.write(stream.read(limits.BLOCK_BYTES)):
            source.check_unpacked(whole.tell())
    return whole.getvalue()


def _archive(source: Source, sheet: str | None, depth: int) -> list[Source]:
    with _zip(source) as archive:
        members = {member.filename: member for member in archive.infolist()}
    source.check_unpacked(sum(member.file_size for member in members.values()))
    if _WORKBOOKS.intersection(members):
        return _sheets(source, sheet)
    if any(member.flag_bits & 1 for member in members.values()):
        raise InputError(f"{source.name} has a password: unpack it first")
    # An archive of many files stays open, but a folder of many archives must not.
    kept = _zip(source) if len(members) > 32 else None

    def opened(name: str) -> IO[bytes]:
        return (kept or _zip(source)).open(name)

    tables = []
    for name in sorted(members, key=_natural):
        if not name.endswith("/") and not _NEVER_LOGS.search(name.removeprefix("./")):
            size = members[name].compress_size
            inner = Source(f"{source.name}/{name}", source.path, partial(opened, name), size, True)
            tables += _tables(inner, sheet, depth + 1)
    return tables


def _zip(source: Source) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(contents(source)) if source.packed else source.path)


def _sheets(source: Source, sheet: str | None) -> list[Source]:
    from motewatch.tables.formats.workbooks import sheets_as_text

    sheets = sheets_as_text(source.name, contents(source), sheet)
    return [
        Source(
            f"{source.name}/{name}" if len(sheets) > 1 else source.name,
            source.path,
            partial(io.BytesIO, text),
            len(text),
            encoding="utf-8",
        )
        for name, text in sheets.items()
    ]
