"""`motewatch evaluate`: detectors side by side on labelled logs."""

import sys
from pathlib import Path

import click

from motewatch.cli.options import reading
from motewatch.cli.options.declaring import command, flag, option, path
from motewatch.errors import InputError
from motewatch.tables.options import ReadOptions

OUTPUTS = ("evaluation.json", "curves.png")


@command
@reading.paths
@option("--out", "DIR", f"Also write {' and '.join(OUTPUTS)} here.", type=path)
@flag("--json", "Print JSON.", "as_json")
@reading.reads_logs
def evaluate(
    paths: tuple[Path, ...], options: ReadOptions, out: Path | None, as_json: bool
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
        click.echo(document)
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
