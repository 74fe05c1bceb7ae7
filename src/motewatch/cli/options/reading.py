"""The reading options that every command on logs shares."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from motewatch.cli.options.declaring import flag, option, path, together
from motewatch.tables.options import ReadOptions

paths = click.argument(
    "paths",
    type=path,
    nargs=-1,
    required=True,
    metavar="PATH...",
    help="Log files, folders of them, or - for standard input.",
)
_reading = together(
    option("--time", "COLUMN", "The time column, or several that make one: date,clock."),
    option("--node", "COLUMN", "The column that names the node."),
    option("--channels", "A,B", "The columns to judge."),
    option("--label", "COLUMN", "Columns to carry along and never judge."),
    option("--date-order", "dmy|mdy|ymd", "How to read a date such as 10/03/24."),
    option("--timezone", "ZONE", "The zone of times that state none: Europe/Zurich, +01:00."),
    flag("--wide", "Each column is a node."),
    option("--separator", "MARK", "The mark between fields, or tab, or space."),
    option("--decimal", ".|,", "The decimal mark."),
    option("--sheet", "NAME", "The one sheet of a workbook to read."),
    option("--missing", "A,B", "Numbers that mean no value, in place of the usual ones; or none."),
    option("--encoding", "NAME", "The encoding of text, if names come out garbled: cp1250, big5."),
    option("--names", "A,B", "A name for each column, in order, where the files have no header."),
)


def reads_logs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, gathered into its parameter `options: ReadOptions`."""

    @_reading
    @functools.wraps(command)
    def run(**given: Any) -> None:
        options = ReadOptions(**{each.name: given.pop(each.name) for each in fields(ReadOptions)})
        command(**given, options=options)

    return run
