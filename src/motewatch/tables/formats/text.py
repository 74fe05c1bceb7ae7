"""From bytes to pieces of text that end at the end of a line."""

import io
import re
from codecs import getincrementaldecoder
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import IO, NamedTuple

import numpy as np

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.block import NotALog
from motewatch.tables.formats.sources import Source, readable

_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_CACHED = 1 << 16  # bytes compared at once
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


class Text(NamedTuple):
    """Whole lines in UTF-8, ended by line feeds; only a file's last line may lack one."""

    first_line: int
    data: bytes
    feeds: int

    @classmethod
    def of(cls, first_line: int, data: bytes) -> "Text":
        codes, cuts = np.frombuffer(data, np.uint8), range(0, len(data), _CACHED)
        feeds = sum(np.count_nonzero(codes[cut : cut + _CACHED] == ord("\n")) for cut in cuts)
        return cls(first_line, data, int(feeds))


def pieces(source: Source) -> Iterator[Text]:
    """The source's text in bounded pieces."""
    line, unpacked, rest = 1, 0, b""
    for block, following in pairwise(chain(filter(None, _blocks(source)), [b""])):
        data = rest + block
        end = _end_of_rows(data) if following else len(data)
        if source.packed:
            source.check_unpacked(unpacked := unpacked + len(block))
        if line == 1 and len(_CONTROL.findall(data, 0, 2048)) > 64:
            raise NotALog("is not text, Parquet, a workbook or an archive")
        _check_lines(source.name, line, data)
        rest = data[end:]
        if end:
            yield (text := Text.of(line, data[:end]))
            line += text.feeds


def _blocks(source: Source) -> Iterator[bytes]:
    """The source as UTF-8 with line feeds. Plain ASCII already is, and is passed on untouched."""
    with readable(source.name), source.open() as stream:
        encoding = _encoding(stream.read(1 << 20))
        stream.seek(0)
        decoder = io.IncrementalNewlineDecoder(getincrementaldecoder(encoding)("replace"), True)
        plain = encoding == "utf-8"
        while block := stream.read(limits.BLOCK_BYTES if source.packed else _to_line_end(stream)):
            plain = plain and block.isascii() and b"\r" not in block
            yield _tidy(block if plain else decoder.decode(block).replace("\ufeff", "").encode())
        yield decoder.decode(b"", final=True).encode()


def _to_line_end(stream: IO[bytes]) -> int:
    """The size of a block that ends with a line, and so need not be copied to be cut."""
    start = stream.tell()
    stream.seek(start + limits.BLOCK_BYTES)
    rest = len(stream.readline(limits.LINE_BYTES))
    stream.seek(start)
    return limits.BLOCK_BYTES + rest


def _tidy(block: bytes) -> bytes:
    """Loggers that lose power leave runs of NUL, and old ones end a file with Ctrl-Z."""
    return (block.replace(b"\0", b"") if b"\0" in block else block).removesuffix(b"\x1a")


def _encoding(head: bytes) -> str:
    if head.isascii() and b"\0" not in head[:4]:  # spares most runs the library's import
        return "utf-8"
    from chardet import detect

    return detect(head, max_bytes=len(head), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _end_of_rows(data: bytes) -> int:
    """Where the last whole line ends; or the last before a quoted cell that is still open."""
    end = last = data.rfind(b"\n") + 1
    quotes = data.count(b'"', 0, end) if b'"' in data else 0
    for _ in range(limits.QUOTED_LINES):
        if quotes % 2 == 0:
            return end
        start = data.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', start, end), start
    return last


def _check_lines(name: str, first: int, data: bytes) -> None:
    start = 0
    while len(data) - start > limits.LINE_BYTES:
        end = data.rfind(b"\n", start, start + limits.LINE_BYTES + 1)
        if end < 0:
            line = first + data.count(b"\n", 0, start)
            raise InputError(
                f"{name}:{line}: the line is longer than the limit of {limits.LINE_BYTES:,} bytes"
            )
        start = end + 1
