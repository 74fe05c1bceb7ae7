"""The reading options that every command on logs shares."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from motewatch.tables.options import ReadOptions

Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Log files, folders of them, or - for standard input."),
]


def _text(metavar: str, help: str) -> Any:
    return Annotated[str | None, typer.Option(metavar=metavar, help=help, show_default=False)]


_READING = {
    "time": _text("COLUMN", "The time column, or several that make one: date,clock."),
    "node": _text("COLUMN", "The column that names the node."),
    "channels": _text("A,B", "The columns to judge."),
    "label": _text("COLUMN", "Columns to carry along and never judge."),
    "date_order": _text("dmy|mdy|ymd", "How to read a date such as 10/03/24."),
    "timezone": _text("ZONE", "The zone of times that state none: Europe/Zurich, +01:00."),
    "wide": Annotated[bool, typer.Option("--wide", help="Each column is a node.")],
    "separator": _text("MARK", "The mark between fields, or tab, or space."),
    "decimal": _text(".|,", "The decimal mark."),
    "sheet": _text("NAME", "The one sheet of a workbook to read."),
    "missing": _text("A,B", "Numbers that mean no value, in place of the usual ones; or none."),
    "encoding": _text("NAME", "The encoding of text, if names come out garbled: cp1250, big5."),
    "names": _text("A,B", "A name for each column, in order, where the files have no header."),
}


def reads_logs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, gathered into its parameter `options: ReadOptions`."""
    signature = inspect.signature(command, eval_str=True)
    own = [parameter for name, parameter in signature.parameters.items() if name != "options"]
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=getattr(ReadOptions, name),
            annotation=annotation,
        )
        for name, annotation in _READING.items()
    ]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = ReadOptions(**{name: arguments.pop(name) for name in _READING})
        command(**arguments, options=options)

    run.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    return run
