"""`motewatch export`: one node's detection as C for a microcontroller."""

import re
from pathlib import Path
from typing import Any

import click

from motewatch.cli.options import judging
from motewatch.cli.options.declaring import choice, command, flag, option, path


def _bytes(size: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,12}) *(ki?)?b?", size.strip().lower())):
        raise click.BadParameter(f"{size!r} is not a size such as 512 or 8K")
    return int(match[1]) * (1024 if match[2] else 1)


@command
@click.argument("model", type=path, help="A model.mw, or the state of a watch.")
@judging.out
@option("--node", "ID", "The node, if the model has several.")
@option("--name", "PREFIX", "Of the C names.  [default: node_ID]")
@option("--flash", "BYTES", "Reduce the detector to fit this flash: 8K.", type=_bytes)
@option("--ram", "BYTES", "Refuse a detector that needs more RAM: 512.", type=_bytes)
@choice("--target", ["avr", "cortex-m"], "The chip for which bytes are counted.", "avr")
@flag("--learn", "Go on learning; needs scan --detector online.")
def export(model: Path, out: Path, target: str, **asked: Any) -> None:
    """Write one node's detection as C for a microcontroller."""
    from motewatch.export.exporting import export_c
    from motewatch.live.storage.model import model_at

    done = export_c(model_at(model), out, target=target, **asked)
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
