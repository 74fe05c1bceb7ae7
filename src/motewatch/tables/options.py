"""What a user may say about a log, where inference is not enough."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from motewatch.errors import InputError

DATE_ORDERS = ("dmy", "mdy", "ymd")
SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what is inferred. Column names match in any letter case.

    Parameters
    ----------
    time
        The column of times, or several that make one, such as ``"date,clock"``.
    node
        The column that names the node, or several that do so together.
    channels
        The columns to judge.
    label
        Columns to carry along and never judge.
    date_order
        ``"dmy"``, ``"mdy"`` or ``"ymd"``, for dates such as 10/03/24.
    timezone
        The zone of times that state none: a name such as ``"Europe/Zurich"``, or ``"+01:00"``.
    wide
        Each channel column is a node of its own.
    separator, decimal
        The character between fields, and the decimal mark.
    sheet
        The one sheet of a workbook to read.
    missing
        Numbers that mean "no value", in place of the usual ones; ``"none"`` for no such number.
    encoding
        That of text files, such as ``"cp1250"``, where the one that is detected is wrong.
    names
        A name for each column of delimited text, in order, such as ``"date,time,mote,temp"``.
    """

    time: Names = None
    node: Names = None
    channels: Names = None
    label: Names = None
    date_order: str | None = None
    timezone: str | None = None
    wide: bool = False
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    missing: Names = None
    encoding: str | None = None
    names: Names = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order is dmy, mdy or ymd, not {self.date_order!r}")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ',', not {self.decimal!r}")
        if self.separator is not None:
            mark = SEPARATORS.get(self.separator, self.separator)
            if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in "\"'\r\n\0":
                raise InputError(f"--separator is one mark, 'tab' or 'space', not {mark!r}")
            object.__setattr__(self, "separator", mark)
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, ValueError):
            raise InputError(
                f"--encoding is a name such as utf-8, cp1250 or big5, not {self.encoding!r}"
            ) from None
        if self.wide and self.node:
            raise InputError("--wide names the nodes from the header, so it cannot go with --node")


def listed(names: Names) -> list[str]:
    """An option's values as a list, whether it was given one, several or none."""
    return [names] if isinstance(names, str) else [str(name) for name in names or ()]
