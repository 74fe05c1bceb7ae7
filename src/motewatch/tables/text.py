"""From bytes to pieces of text that end at the end of a line."""

import io
import re
from collections.abc import Iterator

from motewatch.errors import InputError
from motewatch.tables import limits
from motewatch.tables.block import NotALog
from motewatch.tables.sources import Source, readable

_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def pieces(source: Source) -> Iterator[tuple[int, str]]:
    """The source's text in bounded pieces, each with the number of its first line."""
    line, unpacked, last = 1, 0, ""
    with readable(source.name), source.open() as stream:
        encoding = _encoding(stream.read(1 << 20))
        stream.seek(0)
        decoded = io.TextIOWrapper(stream, encoding, errors="replace")
        while text := decoded.read(limits.BLOCK_CHARACTERS):
            line += last.count("\n")
            text += decoded.readline(limits.LINE_CHARACTERS + 1)
            text += _rest_of_quotation(text, decoded)
            unpacked += len(text)
            if source.packed:
                source.check_unpacked(unpacked)
            if line == 1 and len(_CONTROL.findall(text, 0, 2048)) > 64:
                raise NotALog("is not text, Parquet, a workbook or an archive")
            # Loggers that lose power leave runs of NUL.
            last = text.replace("\0", "").replace("\ufeff", "").removesuffix("\x1a")
            _check_lines(source.name, line, last)
            yield line, last


def _encoding(head: bytes) -> str:
    if head.isascii() and b"\0" not in head[:4]:  # spares most runs the library's import
        return "utf-8"
    from chardet import detect

    return detect(head, max_bytes=len(head), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _rest_of_quotation(text: str, decoded: io.TextIOWrapper) -> str:
    """The lines that finish a quoted cell which is still open at the end of the text."""
    rest = ""
    if '"' in text and text.count('"') % 2:
        for _ in range(limits.QUOTED_LINES):
            rest += decoded.readline(limits.LINE_CHARACTERS + 1)
            if rest.count('"') % 2:
                break
    return rest


def _check_lines(name: str, first: int, text: str) -> None:
    start = 0
    while len(text) - start > limits.LINE_CHARACTERS:
        end = text.rfind("\n", start, start + limits.LINE_CHARACTERS + 1)
        if end < 0:
            line = first + text.count("\n", 0, start)
            raise InputError(
                f"{name}:{line}: the line is longer than the limit of "
                f"{limits.LINE_CHARACTERS:,} characters"
            )
        start = end + 1
