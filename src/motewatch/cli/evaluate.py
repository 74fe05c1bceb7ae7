"""`motewatch evaluate`: detectors side by side on labelled logs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from motewatch.cli.options.reading import Paths, reads_logs
from motewatch.errors import InputError
from motewatch.tables.options import ReadOptions

OUTPUTS = ("evaluation.json", "curves.png")


@reads_logs
def evaluate(
    paths: Paths,
    options: ReadOptions,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"Also write {' and '.join(OUTPUTS)} here.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Compare detectors with the labels in a column, named by --label."""
    if not options.label:
        raise InputError("name the column that says which readings are faulty: --label COLUMN")

    import msgspec
    from rich.console import Console
    from rich.progress import track

    from motewatch.atomic import atomic
    from motewatch.evaluation import compare
    from motewatch.evaluation.curves import draw_curves
    from motewatch.evaluation.tables import tables
    from motewatch.tables.account import print_account
    from motewatch.tables.names import resolve
    from motewatch.tables.read import read
    from motewatch.tables.write import protect_inputs

    readings = read(paths, options)
    label = resolve(options.label, {name: name for name in readings.table.columns}, "--label")[0]
    protect_inputs([out / name for name in OUTPUTS] if out else [], readings.paths)
    print_account(readings, file=sys.stderr if as_json else sys.stdout)

    status = Console(stderr=True)
    evaluation, curves = compare.evaluate(
        readings,
        label,
        progress=lambda names: track(
            names, "Comparing", console=status, transient=True, disable=not status.is_terminal
        ),
    )
    document = msgspec.json.format(msgspec.json.encode(evaluation))
    if as_json:
        typer.echo(document)
    else:
        Console().print(*tables(evaluation))
    if out is None:
        return

    numbers, picture = (out / name for name in OUTPUTS)
    with atomic(numbers) as draft:
        draft.write_bytes(document + b"\n")
    written = [numbers]
    try:
        figure = draw_curves(evaluation.detectors, curves)
    except InputError as reason:
        picture.unlink(missing_ok=True)  # an earlier run's curves would belie these numbers
        print(f"No curves were drawn: {reason}", file=sys.stderr)
    else:
        with atomic(picture) as draft:
            figure.savefig(draft)
        written.append(picture)
    print("Wrote", ", ".join(map(str, written)), file=sys.stderr if as_json else sys.stdout)
