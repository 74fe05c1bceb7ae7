"""The options on how to judge, and the telling of a result, which several commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from motewatch.cli.options.declaring import file, flag, option, path, together
from motewatch.detect.settings import DETECTORS

if TYPE_CHECKING:
    import polars as pl

out = option("--out", "DIR", "The folder for the outputs.", type=path, required=True)
model = file("--model", "Judge with this model.mw, and learn nothing.")
notes = file("--notes", "A table of what you know: see motewatch note.")
no_hindsight = flag("--no-hindsight", "Judge from the past alone, as watch does.")
settings = together(
    option("--sensitivity", "S", "2 flags more, 0.5 less.  [default: 1]", type=float),
    option("--detector", "NAME", f"What judges the channels together: {', '.join(DETECTORS)}."),
    flag("--as-published", "Judge by that detector alone, as its paper does."),
    option("--nu", "NU", "With --as-published: the share to flag.  [default: 0.05]", type=float),
    click.option(
        "--no-neighbours",
        "neighbours",
        flag_value=False,
        default=None,
        help="Judge each node alone.",
    ),
    file("--config", "A TOML file of ranges, angles and counters."),
)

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
