"""The options on how to judge, and the telling of a result, which several commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from motewatch.detect.settings import DETECTORS

if TYPE_CHECKING:
    import polars as pl

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the outputs.")]
Format = Annotated[Literal["csv", "parquet"], typer.Option(help="The format of the readings.")]
ModelFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Judge with this model.mw, and learn nothing.")
]
Positions = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A table of node, x, y, to choose neighbours by."),
]
Sensitivity = Annotated[
    float | None, typer.Option(metavar="S", help="2 flags more, 0.5 less.  [default: 1]")
]
Detector = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"What judges the channels together: {', '.join(DETECTORS)}.",
    ),
]
AsPublished = Annotated[
    bool, typer.Option("--as-published", help="Judge by that detector alone, as its paper does.")
]
Nu = Annotated[
    float | None,
    typer.Option(
        "--nu", metavar="NU", help="With --as-published: the share to flag.  [default: 0.05]"
    ),
]
NoNeighbours = Annotated[bool, typer.Option("--no-neighbours", help="Judge each node alone.")]
NoHindsight = Annotated[
    bool, typer.Option("--no-hindsight", help="Judge from the past alone, as watch does.")
]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A TOML file of ranges, angles and counters.")
]

_FLAGS = {1: "pass", 2: "not evaluated", 3: "suspect", 4: "fail", 9: "missing"}


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal's standard error, moved by calling with a stage and the share done."""
    if not sys.stderr.isatty():
        yield lambda stage, share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda stage, share: bar.update(task, description=stage, completed=share)


def print_summary(flags: dict[int, int], incidents: "pl.DataFrame", written: list[Path]) -> None:
    """Print how many readings got each flag, the incidents by kind, and where the outputs are."""
    total = sum(flags.values())
    print(f"\n{'flag':<15}{'readings':>12}{'share':>9}")
    for code, count in sorted(flags.items()):
        print(f"{code} {_FLAGS[code]:<13}{count:>12,}{count / total:>9.2%}")
    kinds = incidents["kind"].value_counts().sort("count", "kind", descending=[True, False]).rows()
    print("\nIncidents:", ", ".join(f"{count:,} {kind}" for kind, count in kinds) or "none")
    print("Wrote", ", ".join(map(str, written)))
