"""From bytes to pieces of text that end at the end of a line."""

import io
from codecs import getincrementaldecoder
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import IO, NamedTuple

import numpy as np

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.formats import foreign
from motewatch.tables.formats.sources import Source, readable

_CACHED = 1 << 16  # bytes compared at once
_NEAR_THE_TOP = 1 << 16  # bytes: names there outrank the garbage that a power cut leaves below
_WORDED_LINES = 1000  # from which an encoding is told
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_ENCODINGS += ["cp1252", "cp1251", "gb18030", "cp932"]  # more would be mistaken for each other


class Text(NamedTuple):
    """Whole lines in UTF-8, ended by line feeds; only a file's last line may lack one."""

    first_line: int
    data: bytes
    feeds: int
    encoding: str = "utf-8"  # that the file has

    @classmethod
    def of(cls, first_line: int, data: bytes, encoding: str = "utf-8") -> "Text":
        codes, cuts = np.frombuffer(data, np.uint8), range(0, len(data), _CACHED)
        feeds = sum(np.count_nonzero(codes[cut : cut + _CACHED] == ord("\n")) for cut in cuts)
        return cls(first_line, data, int(feeds), encoding)


def pieces(source: Source) -> Iterator[Text]:
    """The source's text in bounded pieces."""
    line, unpacked, rest = 1, 0, b""
    blocks = (block for block in _blocks(source) if block[0])
    for (block, encoding), (following, _) in pairwise(chain(blocks, [(b"", "")])):
        data = rest + block
        end = _end_of_rows(data) if following else len(data)
        if source.packed:
            source.check_unpacked(unpacked := unpacked + len(block))
        if line == 1:
            foreign.check_text(data)
        _check_lines(source.name, line, data)
        rest = data[end:]
        if end:
            yield (text := Text.of(line, data[:end], encoding))
            line += text.feeds


def _blocks(source: Source) -> Iterator[tuple[bytes, str]]:
    """The source as UTF-8 with line feeds, and its encoding. ASCII is passed on untouched."""
    with readable(source.name), source.open() as stream:
        foreign.check_bytes(stream.read(512))
        stream.seek(0)
        encoding, decoder = source.encoding, None
        ascii_suits = encoding in (None, "utf-8")
        lines = io.IncrementalNewlineDecoder(None, translate=True)
        while block := stream.read(limits.BLOCK_BYTES if source.packed else _to_line_end(stream)):
            if not (decoder or (ascii_suits and _is_ascii(block))):
                encoding = encoding or encoding_of(block)
                decoder = getincrementaldecoder(encoding)("replace")
            if decoder or b"\r" in block or lines.getstate()[1]:
                text = decoder.decode(block).replace("\ufeff", "") if decoder else block.decode()
                block = lines.decode(text).encode()
            yield _tidy(block), encoding or "utf-8"
        rest = decoder.decode(b"", final=True) if decoder else ""
        yield lines.decode(rest, final=True).encode(), encoding or "utf-8"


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


def encoding_of(head: bytes) -> str:
    """The encoding of text that starts so."""
    if _is_ascii(head):  # spares most runs the library's import
        return "utf-8"
    from chardet import detect

    if b"\0" not in head[:1024]:  # thousands of lines of numbers would drown the few of words
        lines = (head if head[:_NEAR_THE_TOP].isascii() else head[:_NEAR_THE_TOP]).splitlines()
        worded = (line for line in lines if not line.isascii())
        head = b"\n".join(islice(worded, _WORDED_LINES))
    return detect(head, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _is_ascii(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data[:4]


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
