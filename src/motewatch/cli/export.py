"""`motewatch export`: one node's detection as C for a microcontroller."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from motewatch.cli.options import judging


def _bytes(size: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,12}) *(ki?)?b?", size.strip().lower())):
        raise typer.BadParameter(f"{size!r} is not a size such as 512 or 8K")
    return int(match[1]) * (1024 if match[2] else 1)


def _budget(help: str) -> Any:
    return typer.Option(metavar="BYTES", parser=_bytes, help=help)


def export(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model.mw, or the state of a watch.")
    ],
    out: judging.Out,
    node: Annotated[
        str | None, typer.Option(metavar="ID", help="The node, if the model has several.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="PREFIX", help="Of the C names.  [default: node_ID]")
    ] = None,
    flash: Annotated[int | None, _budget("Reduce the detector to fit this flash: 8K.")] = None,
    ram: Annotated[int | None, _budget("Refuse a detector that needs more RAM: 512.")] = None,
    target: Annotated[
        Literal["avr", "cortex-m"], typer.Option(help="The chip for which bytes are counted.")
    ] = "avr",
    learn: Annotated[
        bool, typer.Option("--learn", help="Go on learning; needs scan --detector online.")
    ] = False,
) -> None:
    """Write one node's detection as C for a microcontroller."""
    from motewatch.export.exporting import export_c
    from motewatch.live.storage.model import model_at

    done = export_c(
        model_at(model), out, node=node, name=name, flash=flash, ram=ram, target=target, learn=learn
    )
    print(f"Call {done.name}_judge with", ", ".join(map(repr, done.channels)))
    if done.needs_doubles:
        print(f"32 bits cannot hold these values: on an AVR, call {done.name}_judge_centred")
    print(f"On {target}: at most {done.flash:,} bytes of flash and {done.ram:,} bytes of RAM")
    if done.centres < done.full_centres:
        print(
            f"Reduced from {done.full_centres:,} centres to {done.centres:,}: "
            f"{done.agreement:.1%} agreement with the full model on probes around its boundary"
        )
    else:
        print("Nothing was reduced: 100% agreement with the full model, but for rounding")
    print("Wrote", ", ".join(file.name for file in done.files), "in", out)
