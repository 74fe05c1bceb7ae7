"""`motewatch demo`: simulate a network with faults, and scan it."""

from pathlib import Path

import click

from motewatch.cli.options.declaring import command, option, path
from motewatch.cli.scan import scan


@command
@option("--out", "DIR", "The folder for the outputs.", type=path, default="motewatch-demo")
@option("--seed", "N", "Another seed gives another network.", type=click.IntRange(0), default=0)
def demo(out: Path, seed: int) -> None:
    """Simulate a network with faults and events, scan it, and say where the report is."""
    from motewatch.simulate import simulate
    from motewatch.tables.write import write_table

    world = simulate(seed=seed)
    log, positions, truth = (
        out / "simulated" / f"{name}.csv" for name in ("log", "positions", "truth")
    )
    for table, to in (world.readings, log), (world.positions, positions), (world.truth, truth):
        write_table(table, to)
    print(f"Simulated {log}. What really happened is in {truth}.")
    click.get_current_context().invoke(scan, paths=[log], out=out, positions=positions)
    print(f"\nOpen {(out / 'report.html').resolve().as_uri()}")
