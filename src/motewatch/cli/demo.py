"""`motewatch demo`: simulate a network with faults, and scan it."""

from pathlib import Path
from typing import Annotated

import typer

from motewatch.cli.options import judging
from motewatch.cli.scan import scan
from motewatch.tables.options import ReadOptions


def demo(
    out: judging.Out = Path("motewatch-demo"),
    seed: Annotated[int, typer.Option(min=0, help="Another seed gives another network.")] = 0,
) -> None:
    """Simulate a network with faults and events, scan it, and say where the report is."""
    from motewatch.simulate import simulate
    from motewatch.tables.write import write_table

    world = simulate(seed=seed)
    log, positions, truth = (
        out / "simulated" / f"{name}.csv" for name in ("log", "positions", "truth")
    )
    for table, path in (world.readings, log), (world.positions, positions), (world.truth, truth):
        write_table(table, path)
    print(f"Simulated {log}. What really happened is in {truth}.")
    scan.__wrapped__([log], ReadOptions(), out, positions=positions)  # type: ignore[attr-defined]
    print(f"\nOpen {(out / 'report.html').resolve().as_uri()}")
